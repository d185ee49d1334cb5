//! The `intent-ledger` command: a module for each subcommand.

mod actions;
mod cancel;
mod completions;
mod database;
mod dev;
mod erase;
mod escalation;
mod expiry;
mod fund;
mod gate;
mod incident;
mod migrate;
mod operator;
mod order;
mod prices;
mod proposal;
mod recover;
mod schemas;
mod serve;
mod settings;
mod sign_in;
mod startup_listener;
mod tenant;
mod transfer;
mod venue;
mod verify;

use clap::Parser;
use operator::remote::Remote;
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
    Tenant(Box<tenant::Tenant>),
    /// Drill the 13 go/no-go controls against a venue's test address
    Gate(Box<Remote<gate::Args>>),
    /// Place, change and read orders, and list fills and movements
    Order(Box<order::Args>),
    /// Add operators, and issue and revoke their tokens
    Operator(operator::Args),
    /// Open the operators' console in a browser, signed in
    Console(Remote<sign_in::Args>),
    /// Deposit to an account, or withdraw from it
    Fund(Remote<fund::Args>),
    /// Move money between two accounts of a tenant
    Transfer(Remote<transfer::Args>),
    /// Work out every balance, hold and position afresh, and name any that differs
    Verify(verify::Args),
    /// Erase a client's id, or an account's name and ids
    Erase(Remote<erase::Args>),
    /// Work on intents that have stayed UNKNOWN
    Escalation(Remote<escalation::Args>),
    /// Work on disagreements with a venue, and on lost data
    Incident(Remote<incident::Args>),
    /// Approve or decline another operator's attestation or adjustment
    Proposal(Remote<proposal::Args>),
    /// Stop new orders and amends at a venue, for a tenant, in a market or for an account. Cancels go on
    Halt(Remote<venue::halt::HaltArgs>),
    /// Lift a halt
    Resume(Remote<venue::halt::ResumeArgs>),
    /// Cancel a client's order, as an operator
    Cancel(Remote<cancel::Args>),
    /// Show or set the reference prices from which price bands are measured
    Prices(Remote<prices::Args>),
    /// Check, show, halt and resume venues
    #[command(subcommand)]
    Venue(venue::Venue),
    /// Show the record of what operators did
    Actions(Remote<actions::Args>),
    /// Write the OpenAPI documents, topic schemas and hash vectors
    Schemas(schemas::Args),
    /// Print the reference of all settings, as Markdown
    Settings,
    /// Print a script that completes commands and flags in a shell
    Completions(completions::Args),
}

impl Command {
    async fn run(self) -> anyhow::Result<ExitCode> {
        let done = match self {
            Self::Dev(dev) => dev.run().await,
            Self::Serve(serve) => serve.run().await,
            Self::Migrate(migrate) => migrate.run().await,
            Self::Recover(recover) => recover.run().await,
            Self::Tenant(tenant) => tenant.run().await,
            Self::Gate(remote) => return gate::run(*remote).await,
            Self::Order(args) => return order::run(*args).await,
            Self::Operator(args) => operator::run(args).await,
            Self::Console(remote) => remote.run(sign_in::run).await,
            Self::Erase(remote) => remote.run(erase::run).await,
            Self::Fund(remote) => remote.run(fund::run).await,
            Self::Transfer(remote) => remote.run(transfer::run).await,
            Self::Verify(args) => return verify::run(args).await,
            Self::Escalation(remote) => remote.run(escalation::run).await,
            Self::Incident(remote) => remote.run(incident::run).await,
            Self::Proposal(remote) => remote.run(proposal::run).await,
            Self::Halt(remote) => remote.run(venue::halt::halt).await,
            Self::Resume(remote) => remote.run(venue::halt::resume).await,
            Self::Cancel(remote) => remote.run(cancel::run).await,
            Self::Prices(remote) => remote.run(prices::run).await,
            Self::Venue(venue) => venue.run().await,
            Self::Actions(remote) => remote.run(actions::run).await,
            Self::Schemas(args) => schemas::run(args),
            Self::Settings => settings::run(),
            Self::Completions(args) => completions::run(args),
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
