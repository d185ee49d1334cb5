//! The session layer, through its public API. Frames are written with `|` for SOH.

mod any_input;
mod closing;
mod framing;
mod gaps;
mod logon;
mod lossy_line;
mod messages;
mod peer;
mod rejects;
mod sending;
mod timers;

use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

#[test]
fn random_input_breaks_no_invariant() {
    let mut delivered = 0;
    for seed in 0..500 {
        let mut random = StdRng::seed_from_u64(seed);
        delivered += any_input::check(&(0..600).map(|_| random.random()).collect::<Vec<u8>>());
    }
    assert!(delivered > 500, "only {delivered} messages got past the logon");
}
