//! The benchmark. `measures` says what is timed, `bench` how, and `systems` runs what is under test.

mod bench;
mod events;
mod http;
mod load;
mod measures;
mod options;
mod plot;
mod report;
mod stub;
mod systems;
mod trader;
mod usage;

use anyhow::{Context, Result};
use bench::Bench;
use clap::Parser;
use options::Options;
use std::process::ExitCode;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    match run(Options::parse()).await {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

async fn run(options: Options) -> Result<()> {
    if options.name_peer {
        println!("{}", if options.needs_restate() { "restate" } else { "" });
        return Ok(());
    }
    let shutdown = runtime::shutdown_on_signals();
    runtime::raise_open_file_limit();
    // Dropping either future stops every process that it started.
    let bench = shutdown.run_until_cancelled(Bench::start(options)).await.context("interrupted")??;
    let outcome = shutdown.run_until_cancelled(measures::run(&bench)).await;
    bench.report.print_findings();
    let ratios = outcome.context("interrupted")??;
    if bench.options.json {
        println!("{}", serde_json::to_string(&ratios)?);
    }
    Ok(())
}
