#![no_main]

extern crate fix as intent_ledger_fix;

// The checks live with the session's tests, which keep them compiling and run them on seeded input.
#[path = "../../shared/fix/tests/session/any_input.rs"]
mod any_input;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    any_input::check(bytes);
});
