//! The whole ledger as processes, on real PostgreSQL and Kafka. Each test has a [`world::World`] of its own.

// The SDK's example, which `trading` includes, knows the crate by its published name.
extern crate client as intent_ledger_client;

mod abandoning;
mod access;
mod alerts;
mod amending;
mod audit;
mod bad_input;
mod canceling;
mod client_api;
mod client_guide;
mod combined_faults;
mod connections;
mod console;
mod delivery;
mod dev;
mod entries;
mod escalation;
mod fix;
mod gate;
mod harness;
mod identity;
mod isolation;
mod lost_history;
mod misreports;
mod money;
mod operators;
mod order_command;
mod outages;
mod placing;
mod privacy;
mod record_order;
mod restarts;
mod schemas;
mod sdk;
mod serve;
mod settings;
mod sql;
mod tenancy;
mod tenant_file;
mod traces;
mod trading;
mod unknown;
mod unknown_cap;
mod upgrade;
mod world;
