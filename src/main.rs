//! The `intent-ledger` command: a module for each subcommand.

mod dev;
mod order;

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
    /// Place, change and read orders
    Order(Box<order::Args>),
}

impl Command {
    async fn run(self) -> anyhow::Result<ExitCode> {
        let done = match self {
            Self::Dev => dev::DevInfo::find().map(drop),
            Self::Order(args) => return order::run(*args).await,
        };
        done.map(|()| ExitCode::SUCCESS)
    }
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    match Command::parse().run().await {
        Ok(code) => code,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}
