//! The `intent-ledger` command: a module for each subcommand.

mod dev;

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
}

impl Command {
    async fn run(self) -> anyhow::Result<()> {
        match self {
            Self::Dev => dev::DevInfo::find().map(drop),
        }
    }
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    match Command::parse().run().await {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}
