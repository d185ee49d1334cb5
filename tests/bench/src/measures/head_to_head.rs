//! The ledger against Restate, in alternating windows.

use super::CLIENTS;
use crate::bench::{Bench, Trial};
use crate::load::{Pace, Window, drive};
use crate::options::Measure;
use crate::plot::{Curve, Point, write_svg};
use crate::report::Row;
use crate::systems::{Ledger, Restate, Setup, System};
use crate::trader::any_account;
use anyhow::{Context, Result, ensure};
use std::collections::BTreeMap;
use std::time::Duration;

const BATCH_CLIENTS: [usize; 2] = [8, 32];
const LOADS: [u32; 14] =
    [50, 100, 250, 500, 1_000, 1_500, 2_000, 3_000, 5_000, 7_500, 10_000, 15_000, 20_000, 30_000];

/// Ours over Restate's, by measure.
pub type Ratios = BTreeMap<&'static str, f64>;

struct Pair<'a> {
    bench: &'a Bench,
    ledger: Ledger,
    restate: Option<Restate>,
}

impl<'a> Pair<'a> {
    async fn start(bench: &'a Bench) -> Result<Self> {
        let ledger = Ledger::start(bench, Setup::default()).await?;
        let mut restate = None;
        if bench.options.needs_restate() {
            let restate = restate.insert(Restate::start(&bench.options).await?);
            let warm_up = Window::after(Duration::ZERO, bench.options.window().min(Duration::from_secs(3)));
            drive(Pace::Clients(CLIENTS[0]), warm_up, async || restate.place().await).await?;
        }
        Ok(Self { bench, ledger, restate })
    }

    async fn ours(&self, trial: Trial<'_>, job: impl AsyncFn() -> Result<u64>) -> Result<Row> {
        let resting = self.restate.as_ref().map(System::processes);
        self.bench.time_job(&self.ledger, Trial { resting: resting.as_ref(), ..trial }, job).await
    }

    async fn theirs(&self, trial: Trial<'_>) -> Result<Option<Row>> {
        let Some(restate) = &self.restate else { return Ok(None) };
        self.bench.time(restate, Trial { resting: Some(&self.ledger.processes()), ..trial }).await.map(Some)
    }

    async fn both(&self, trial: Trial<'_>) -> Result<(Row, Option<Row>)> {
        let theirs = self.theirs(trial).await?;
        Ok((self.ours(trial, async || self.ledger.place().await).await?, theirs))
    }
}

/// One round's result for one measure.
struct Score {
    ours: f64,
    theirs: Option<f64>,
}

impl Score {
    fn ratio(&self) -> Option<f64> {
        Some(self.ours / self.theirs?)
    }
}

#[derive(Default)]
struct Scores {
    single: Vec<Score>,
    batch: Vec<Score>,
    lone_p50: Vec<Score>,
    p99_at_1000: Vec<Score>,
}

/// One stall of the disk decides a window, so each measure reports its median round.
pub async fn four(bench: &Bench, ratios: &mut Ratios) -> Result<()> {
    let mut scores = Scores::default();
    if bench.options.wants_any(&[Measure::Single, Measure::Batch]) {
        for _ in 0..bench.options.rounds {
            // New systems, so that no round inherits another's orders.
            throughput(&Pair::start(bench).await?, &mut scores).await?;
        }
    }
    // Last, because Kafka's JVM compiles anew after each kind of load that it has not seen.
    if bench.options.wants_any(&[Measure::LoneP50, Measure::P99At1000]) {
        let pair = Pair::start(bench).await?;
        for _ in 0..bench.options.rounds {
            latency(&pair, &mut scores).await?;
        }
    }
    for (name, unit, digits, mut rounds) in [
        ("single", "orders/s", 0, scores.single),
        ("batch", "orders/s", 0, scores.batch),
        ("lone_p50", "ms", 2, scores.lone_p50),
        ("p99_at_1000", "ms", 2, scores.p99_at_1000),
    ] {
        let each = Vec::from_iter(rounds.iter().filter_map(Score::ratio).map(|ratio| format!("{ratio:.2}")));
        let rank = |score: &Score| score.ratio().unwrap_or(score.ours);
        rounds.sort_by(|one, other| rank(one).total_cmp(&rank(other)));
        let Some(median) = rounds.get(rounds.len() / 2) else { continue };
        let mut text = format!("{:.digits$} {unit}", median.ours);
        if let Some((ratio, theirs)) = median.ratio().zip(median.theirs) {
            text += &format!(", {ratio:.2}x Restate's {theirs:.digits$} (by round: {})", each.join(", "));
            ratios.insert(name, (1000.0 * ratio).round() / 1000.0);
        }
        bench.report.finding(name, text);
    }
    Ok(())
}

async fn latency(pair: &Pair<'_>, scores: &mut Scores) -> Result<()> {
    let (bench, options) = (pair.bench, &pair.bench.options);
    if options.wants(Measure::LoneP50) {
        let (ours, theirs) = pair.both(bench.trial("lone_p50", Pace::Clients(1))).await?;
        scores.lone_p50.push(Score { ours: ours.p50(), theirs: theirs.map(|row| row.p50()) });
    }
    if options.wants(Measure::P99At1000) {
        let (ours, theirs) = pair.both(bench.trial("p99_at_1000", Pace::PerSecond(1_000))).await?;
        ensure!(ours.sample.refused == 0, "the ledger refused orders at 1,000 a second");
        scores.p99_at_1000.push(Score { ours: ours.p99(), theirs: theirs.map(|row| row.p99()) });
    }
    Ok(())
}

async fn throughput(pair: &Pair<'_>, scores: &mut Scores) -> Result<()> {
    let (bench, options) = (pair.bench, &pair.bench.options);
    let (mut ours, mut theirs) = (0.0, None);
    for clients in options.sweep(&CLIENTS) {
        let trial = bench.trial("single", Pace::Clients(clients));
        if let Some(row) = pair.theirs(trial).await? {
            theirs = Some(row.rate().max(theirs.unwrap_or_default()));
        }
        if options.wants(Measure::Single) {
            let rate = pair.ours(trial, async || pair.ledger.place().await).await?.rate();
            if rate > ours {
                ours = rate;
                bench.best_clients.set(Some(clients));
            }
        }
    }
    if options.wants(Measure::Single) {
        scores.single.push(Score { ours, theirs });
    }
    if options.wants(Measure::Batch) {
        let mut ours = 0.0;
        for clients in BATCH_CLIENTS {
            let job = async || pair.ledger.trader().place_batch(100, any_account).await;
            ours = pair.ours(bench.trial("batch", Pace::Clients(clients)), job).await?.rate().max(ours);
        }
        scores.batch.push(Score { ours, theirs });
    }
    Ok(())
}

/// Each curve ends with the first load that its system cannot keep up with.
pub async fn curve(bench: &Bench) -> Result<()> {
    let pair = Pair::start(bench).await?;
    let mut curves = ["Ledger", "Restate"].map(|system| Curve { system, points: Vec::new() });
    let mut keeps_up = [true; 2];
    for offered in LOADS {
        // A light load takes longer to yield enough orders for a p99: 1,000 at the default length.
        let window = bench.options.window();
        let length = (window * 3 / 5).max(window * 200 / offered);
        let trial = Trial { length, ..bench.trial("curve", Pace::PerSecond(offered)) };
        let theirs = if keeps_up[1] { pair.theirs(trial).await? } else { None };
        let ours = if keeps_up[0] {
            Some(pair.ours(trial, async || pair.ledger.place().await).await?)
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
    write_svg(&mut svg, &curves[..1 + usize::from(pair.restate.is_some())])?;
    std::fs::write(path, svg).with_context(|| format!("cannot write {}", path.display()))?;
    bench.report.finding("curve", format!("plotted in {}", path.display()));
    Ok(())
}
