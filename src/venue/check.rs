//! `venue check`: whether a venue keeps to the venue protocol.

use crate::gate::settings::{self, TestSettings};
use anyhow::{Context, Result, anyhow, ensure};
use domain::Decimal;
use setup::values;

#[derive(clap::Args)]
pub struct Check {
    /// The venue's test address. The check places orders there, and cancels them
    url: String,
    /// The tenant that places the test orders
    #[arg(long, default_value = "acme", value_parser = settings::tenant_name)]
    tenant: String,
    /// Their market, by the venue's symbol
    #[arg(long, default_value = "BTC-USD", value_parser = values::market_name)]
    market: String,
    /// The market's price step
    #[arg(long, default_value = "0.01", value_parser = values::positive)]
    tick: Decimal,
    /// The market's quantity step
    #[arg(long, default_value = "0.00000001", value_parser = values::positive)]
    lot: Decimal,
    #[command(flatten)]
    test: TestSettings,
}

impl Check {
    pub async fn run(self) -> Result<()> {
        let url = settings::url("the venue's address", &self.url)?;
        let dialect = self.test.dialect(&url, None)?;
        let venue = self.test.venue(&url, dialect, &self.tenant, &self.market, &self.tick, &self.lot)?;
        let (mut checks, mut failures) = (0, 0);
        let tell = |rule: &str, outcome: Result<()>| {
            checks += 1;
            println!("{:<6}{rule}", if outcome.is_ok() { "ok" } else { "FAIL" });
            if let Err(error) = outcome {
                failures += 1;
                explained(&error).lines().for_each(|line| println!("{:8}{line}", ""));
            }
        };
        let stop = runtime::shutdown_on_signals();
        let checked = stop.run_until_cancelled(gate::conformance::check(&venue, tell)).await;
        if let Err(error) = venue.cancel_leftovers().await {
            eprintln!("warning: Some test orders may still be open: {error:#}");
        }
        let notes = checked.context("interrupted")?.map_err(|error| anyhow!(explained(&error)))?;
        println!("\n{}", notes.join("\n"));
        ensure!(failures == 0, "{failures} of {checks} checks failed");
        println!("All {checks} checks passed.");
        Ok(())
    }
}

/// A cause on each line, so that what was expected, sent and returned line up.
fn explained(error: &anyhow::Error) -> String {
    Vec::from_iter(error.chain().map(ToString::to_string)).join("\n")
}
