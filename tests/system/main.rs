//! The whole ledger as processes, on real PostgreSQL and Kafka. Each test has a [`world::World`] of its own.

mod placing;
mod world;
