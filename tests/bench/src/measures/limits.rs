//! What the limits before the send cost.

use super::full_load;
use crate::bench::Bench;
use crate::load::{Pace, Window, drive};
use crate::systems::{Ledger, Setup, System};
use crate::trader::any_account;
use anyhow::Result;
use std::time::Duration;

const WARM_UP: Duration = Duration::from_millis(500);
const TURN: Duration = Duration::from_millis(1_500);
const TURNS_PER_ROUND: usize = 4;

/// A machine's speed drifts by more than the difference, so two ledgers take short turns.
pub async fn limits(bench: &Bench) -> Result<()> {
    for (kind, pace, batch) in [("single", full_load(bench), None), ("batch", Pace::Clients(16), Some(100))] {
        let without = Ledger::start(bench, Setup::default()).await?;
        let with = Ledger::start(bench, Setup { every_limit: true, ..Setup::default() }).await?;
        let mut rounds: Vec<[u64; 2]> = Vec::new();
        for _ in 0..bench.options.rounds {
            with.set_reference_price().await?;
            let mut orders = [0, 0];
            for turn in [0, 1, 1, 0].into_iter().cycle().take(2 * TURNS_PER_ROUND) {
                let trader = [&without, &with][turn].trader();
                let job = async || match batch {
                    Some(size) => trader.place_batch(size, any_account).await,
                    None => trader.place().await,
                };
                orders[turn] += drive(pace, Window::after(WARM_UP, TURN), job).await?.orders;
            }
            rounds.push(orders);
        }
        tokio::try_join!(without.verify(), with.verify())?;
        let ratio = |[without, with]: [u64; 2]| format!("{:.2}", with as f64 / without as f64);
        let overall = ratio([0, 1].map(|ledger| rounds.iter().map(|orders| orders[ledger]).sum()));
        let each = Vec::from_iter(rounds.into_iter().map(ratio)).join(", ");
        bench
            .report
            .finding("limits", format!("{kind}: {overall}x the throughput with none (by round: {each})"));
    }
    Ok(())
}
