use clap::Parser;
use simulation::{Scenario, Tally};
use std::io::{self, Write};
use std::panic;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Instant;

/// Runs the ledger's rules under seeded faults, and stops at the first violation.
#[derive(Parser)]
#[command(name = "scripts/simulate", bin_name = "scripts/simulate")]
struct Options {
    /// How many seeds to run [default: 10000]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    seeds: Option<u64>,
    /// Replay this seed as a story or, with --seeds, start from it
    #[arg(long, value_name = "S")]
    seed: Option<u64>,
}

static SEED: AtomicU64 = AtomicU64::new(0);

fn main() {
    let Options { seeds, seed } = Options::parse();
    let is_replay = seed.is_some() && seeds.is_none();
    let seeds = seeds.unwrap_or(if is_replay { 1 } else { 10_000 });
    // A closed pipe, as under `head`, is no violation.
    let print = |line: &str| drop(writeln!(io::stdout(), "{line}"));
    let scenario = Scenario { listener: is_replay.then_some(&print), ..Scenario::default() };
    panic::set_hook(Box::new(|violation| {
        eprintln!("{violation}\n\nReplay it with: scripts/simulate --seed {}", SEED.load(Relaxed));
        std::process::exit(1);
    }));

    let (started, mut tally) = (Instant::now(), Tally::default());
    for index in 0..seeds {
        SEED.store(seed.unwrap_or(0).wrapping_add(index), Relaxed);
        tally.add(scenario.run(SEED.load(Relaxed)));
    }
    print(&format!("{tally}\nSeeds passed: {seeds}, in {:.1} s", started.elapsed().as_secs_f64()));
}
