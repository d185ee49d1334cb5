//! Scratch ledgers on one machine, for `dev`, the gate, the tests and the benchmark.

mod postgres;

pub use postgres::{Postgres, lasting_port};
