//! The `intent-ledger` command: a module for each subcommand.

mod database;
mod dev;
mod door;
mod migrate;
mod order;
mod recover;
mod schemas;
mod serve;
mod tenant;

use clap::Parser;
use std::process::ExitCode;
use std::time::Duration;
use tokio::runtime::{Builder, Runtime};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// An order gateway that sends an order at most once and gives no verdict without evidence
#[derive(Parser)]
#[command(name = "intent-ledger", version)]
enum Command {
    /// Run the whole ledger on this machine, with sandbox tenants and a venue
    Dev(Box<dev::Dev>),
    /// Run one service
    Serve(Box<serve::Serve>),
    /// Bring the database's schema up to date, and create the topics
    Migrate(Box<migrate::Migrate>),
    /// Reconcile with the venues after the database was restored from a backup
    Recover(recover::Recover),
    /// Set up venues, tenants, markets and API keys
    Tenant(tenant::Tenant),
    /// Place, change and read orders
    Order(Box<order::Args>),
    /// Write the OpenAPI documents, topic schemas and hash vectors
    Schemas(schemas::Args),
}

impl Command {
    async fn run(self) -> anyhow::Result<ExitCode> {
        let done = match self {
            Self::Dev(dev) => dev.run().await,
            Self::Serve(serve) => serve.run().await,
            Self::Migrate(migrate) => migrate.run().await,
            Self::Recover(recover) => recover.run().await,
            Self::Tenant(tenant) => tenant.run().await,
            Self::Order(args) => return order::run(*args).await,
            Self::Schemas(args) => schemas::run(args),
        };
        done.map(|()| ExitCode::SUCCESS)
    }

    /// One thread unless more are asked for: every stage works on batches, and waking a task on
    /// another thread costs more than it gains.
    fn runtime(&self) -> std::io::Result<Runtime> {
        let threads = match self {
            Self::Serve(serve) => serve.threads.get(),
            Self::Dev(dev) => dev.threads.get(),
            _ => 1,
        };
        let mut builder =
            if threads == 1 { Builder::new_current_thread() } else { Builder::new_multi_thread() };
        builder.worker_threads(threads.into()).enable_all().build()
    }
}

fn main() -> ExitCode {
    run(Command::parse()).unwrap_or_else(|error| {
        eprintln!("error: {error:#}");
        ExitCode::FAILURE
    })
}

fn run(command: Command) -> anyhow::Result<ExitCode> {
    let runtime = command.runtime()?;
    let result = runtime.block_on(command.run());
    // A blocking call to a Kafka that is down must not hold up the exit.
    runtime.shutdown_timeout(Duration::from_secs(2));
    result
}
