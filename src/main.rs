//! The `intent-ledger` command: a module for each subcommand.

mod database;
mod dev;
mod migrate;
mod order;
mod recover;
mod tenant;

use clap::Parser;
use std::process::ExitCode;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// An order gateway that sends an order at most once and gives no verdict without evidence
#[derive(Parser)]
#[command(name = "intent-ledger", version)]
enum Command {
    /// Run the whole ledger on this machine, with sandbox tenants and a venue
    Dev,
    /// Bring the database's schema up to date, and create the topics
    Migrate(Box<migrate::Migrate>),
    /// Reconcile with the venues after the database was restored from a backup
    Recover(recover::Recover),
    /// Set up venues, tenants, markets and API keys
    Tenant(tenant::Tenant),
    /// Place, change and read orders
    Order(Box<order::Args>),
}

impl Command {
    async fn run(self) -> anyhow::Result<ExitCode> {
        let done = match self {
            Self::Dev => dev::DevInfo::find().map(drop),
            Self::Migrate(migrate) => migrate.run().await,
            Self::Recover(recover) => recover.run().await,
            Self::Tenant(tenant) => tenant.run().await,
            Self::Order(args) => return order::run(*args).await,
        };
        done.map(|()| ExitCode::SUCCESS)
    }
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    Command::parse().run().await.unwrap_or_else(|error| {
        eprintln!("error: {error:#}");
        ExitCode::FAILURE
    })
}
