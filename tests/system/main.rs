//! The whole ledger as processes, on real PostgreSQL and Kafka. Each test has a [`world::World`] of its own.

mod amending;
mod canceling;
mod dev;
mod failure_patterns;
mod field;
mod harness;
mod money;
mod outages;
mod placing;
mod second_thoughts;
mod serve;
mod storm;
mod tenant_file;
mod unknown_cap;
mod world;
