//! Who asked for an intent.

use serde::{Deserialize, Serialize};

/// A cancel that the ledger issues has the actor whose request it carries out.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Actor {
    /// An API key, by its id.
    Key(i32),
    Operator(String),
    DeadMansSwitch,
}
