//! The fold, the messages and the settings, with no I/O. The system tests run them against a real engine.

mod dialects;
mod link;
mod money;
mod random;
mod verdicts;

use rand::rngs::StdRng;
use rand::{Rng, SeedableRng};

#[test]
fn arbitrary_reports_keep_the_records_sound() {
    for seed in 0..300 {
        let mut choices = [0; 600];
        StdRng::seed_from_u64(seed).fill_bytes(&mut choices);
        random::play(&choices);
    }
}
