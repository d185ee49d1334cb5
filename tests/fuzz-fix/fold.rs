//! The property test of the fold, with libFuzzer making its choices.

#![no_main]

#[path = "../../shared/fix-orders/tests/orders/link.rs"]
#[expect(dead_code, reason = "other tests use the rest")]
mod link;
#[path = "../../shared/fix-orders/tests/orders/random.rs"]
mod random;

libfuzzer_sys::fuzz_target!(|choices: &[u8]| random::play(choices));
