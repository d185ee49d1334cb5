use clap::Parser;
use std::path::PathBuf;

/// Fills a ledger with a released binary, upgrades it, and checks it.
#[derive(Parser)]
struct Options {
    #[arg(long, value_name = "FILE")]
    released: PathBuf,
    /// The working tree's
    #[arg(long, value_name = "FILE")]
    binary: PathBuf,
    #[arg(long, env = "TEST_KAFKA", value_name = "HOST:PORT")]
    kafka: String,
    /// Also save the filled ledger here, for the quick form in the system tests
    #[arg(long, value_name = "DIR")]
    save: Option<PathBuf>,
}

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    let Options { released, binary, kafka, save } = Options::parse();
    intent_ledger_upgrade::from_release(&released, &binary, &kafka, save.as_deref()).await?;
    println!(
        "Everything reads the same, retries are replays, old replicas do nothing, and open work goes on."
    );
    Ok(())
}
