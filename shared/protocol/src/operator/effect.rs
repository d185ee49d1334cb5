//! What approving a proposal would do.

use domain::{AccountKey, Decimal};
use serde::{Deserialize, Serialize};
use std::fmt;
use utoipa::ToSchema;

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Effect {
    /// In words.
    pub summary: String,
    /// Null if the proposal is about several accounts.
    pub account_key: Option<AccountKey>,
    /// Also null if the name is unknown or erased.
    pub account: Option<String>,
    pub figures: Vec<Figure>,
    /// What is unusual about it. Its proposer has confirmed that with `confirm_unusual`.
    pub warnings: Vec<String>,
    /// Why it cannot be approved as things stand.
    pub obstacle: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Figure {
    pub measure: Measure,
    /// The asset, or the market of a position.
    pub name: String,
    pub change: Decimal,
    /// As it is now. Null, like `after`, if the proposal is about several accounts.
    pub before: Option<Decimal>,
    pub after: Option<Decimal>,
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema, strum::Display,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Measure {
    Balance,
    Hold,
    Position,
}

impl fmt::Display for Figure {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { measure, name, change, .. } = self;
        match (&self.before, &self.after) {
            (Some(before), Some(after)) => write!(f, "The {name} {measure} goes from {before} to {after}."),
            _ => write!(f, "The {name} {measure}s change by {change} in all."),
        }
    }
}
