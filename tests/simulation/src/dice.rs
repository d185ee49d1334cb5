//! The only source of chance.

use chrono::TimeDelta;
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

pub struct Dice(StdRng);

impl Dice {
    pub fn new(seed: u64) -> Self {
        Self(StdRng::seed_from_u64(seed))
    }

    pub fn below(&mut self, limit: usize) -> usize {
        self.0.random_range(0..limit)
    }

    pub fn percent(&mut self, chance: usize) -> bool {
        self.below(100) < chance
    }

    pub fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())].clone()
    }

    pub fn pick_any<T: Clone>(&mut self, choices: &[T]) -> Option<T> {
        (!choices.is_empty()).then(|| self.pick(choices))
    }

    pub fn maybe<T: Clone>(&mut self, chance: usize, choices: &[T]) -> Option<T> {
        self.percent(chance).then(|| self.pick(choices))
    }

    /// Some outlast a claim's lease, the wait for an answer, or an order's deadline.
    pub(crate) fn while_long(&mut self) -> TimeDelta {
        let longest = self.pick(&[50, 1_000, 8_000, 8_000, 40_000]);
        TimeDelta::milliseconds(1 + self.below(longest) as i64)
    }
}
