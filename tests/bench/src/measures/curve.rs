//! Latency against offered load, for the ledger and Restate.

use super::rivals::Rivals;
use crate::bench::{Bench, Trial};
use crate::load::Pace;
use crate::plot::{Curve, Point, write_svg};
use crate::systems::System;
use anyhow::{Context, Result};

const LOADS: [u32; 14] =
    [50, 100, 250, 500, 1_000, 1_500, 2_000, 3_000, 5_000, 7_500, 10_000, 15_000, 20_000, 30_000];

/// Each curve ends with the first load that its system cannot keep up with.
pub async fn curve(bench: &Bench) -> Result<()> {
    let rivals = Rivals::start(bench).await?;
    let mut curves = ["Ledger", "Restate"].map(|system| Curve { system, points: Vec::new() });
    let mut keeps_up = [true; 2];
    for offered in LOADS {
        // A light load takes longer to yield enough orders for a p99: 1,000 at the default length.
        let window = bench.options.window();
        let length = (window * 3 / 5).max(window * 200 / offered);
        let trial = Trial { length, ..bench.trial("curve", Pace::PerSecond(offered)) };
        let theirs = if keeps_up[1] { rivals.theirs(trial).await? } else { None };
        let ours = if keeps_up[0] {
            Some(rivals.ours(trial, async || rivals.ledger.place().await).await?)
        } else {
            None
        };
        for (index, row) in [ours, theirs].into_iter().enumerate() {
            let Some(row) = row else { continue };
            curves[index].points.push(Point { offered: offered.into(), p50: row.p50(), p99: row.p99() });
            keeps_up[index] = 10 * row.sample.orders > 9 * row.sample.offered && row.sample.refused == 0;
        }
    }
    let (mut svg, path) = (String::new(), &bench.options.plot);
    write_svg(&mut svg, &curves[..1 + usize::from(rivals.restate.is_some())])?;
    std::fs::write(path, svg).with_context(|| format!("cannot write {}", path.display()))?;
    bench.report.finding("curve", format!("plotted in {}", path.display()));
    Ok(())
}
