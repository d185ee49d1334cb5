//! The whole ledger as processes, on real PostgreSQL and Kafka. Each test has a [`world::World`] of its own.

mod amending;
mod audit;
mod canceling;
mod client_api;
mod client_guide;
mod console;
mod dev;
mod escalation;
mod failure_patterns;
mod field;
mod gate;
mod harness;
mod lost_history;
mod money;
mod operators;
mod order_command;
mod outages;
mod placing;
mod schemas;
mod sdk;
mod second_thoughts;
mod serve;
mod storm;
mod tenant_file;
mod unknown_cap;
mod world;
