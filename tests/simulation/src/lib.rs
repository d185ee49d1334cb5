//! A deterministic simulation. Every rule is production code from `domain`: what a decision locks, the decisions,
//! the claim and the permit, what counts as evidence, and a venue's readiness. So is the reference venue's engine.
//! The tables, the services' loops, the network and the clock are stand-ins that one seed controls.
//!
//! A run trades under faults, with the invariants checked after every step. Then the faults stop,
//! and everything must settle. A violation is a panic.

/// Adds a line to the story, and costs nothing if nobody is listening.
macro_rules! tell {
    ($world:expr, $($line:tt)*) => {
        if let Some(listener) = &$world.listener {
            let elapsed = ($world.now - $crate::setup::START).as_seconds_f64();
            listener(&format!("{elapsed:8.3}  {}", format_args!($($line)*)));
        }
    };
}

mod adapter;
mod checks;
mod clients;
mod database;
mod dice;
mod disturbances;
mod faults;
mod history;
mod journals;
mod ledger;
mod network;
mod setup;
mod world;

pub use dice::Dice;
pub use faults::{Fault, Tally};

use strum::VariantArray;

#[derive(Clone, Copy)]
pub struct Scenario<'a> {
    /// Each seed enables its own subset of these.
    pub faults: &'a [Fault],
    /// How many times the clients, the venues and the operators act before the faults stop.
    pub turns: u32,
    /// Receives the story of the run, a line at a time.
    pub listener: Option<&'a dyn Fn(&str)>,
}

impl Default for Scenario<'_> {
    fn default() -> Self {
        Self { faults: Fault::VARIANTS, turns: 30, listener: None }
    }
}

impl Scenario<'_> {
    pub fn run(self, seed: u64) -> Tally {
        world::World::new(self, seed).run()
    }
}
