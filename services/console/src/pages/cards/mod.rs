//! Larger pieces of pages.

pub mod halts;
pub mod incidents;
pub mod intent_acts;
pub mod intents;
pub mod plot;
pub mod proposal;
pub mod runbook;
pub mod timeline;
pub mod trail;
