//! An intent's history: its changes of state, and its trail.

use super::{BookedFill, Intent};
use domain::{Step, Timestamp, VenueSignal};
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use utoipa::ToSchema;

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct History {
    /// Its changes of state, oldest first.
    pub steps: Vec<Step>,
    /// The intent as it was sent, and then an order's amends, cancels and fills, oldest first.
    pub trail: Vec<TrailItem>,
    /// Null once both lists have ended.
    pub next_cursor: Option<String>,
}

/// It has `intent` if it is a request, and otherwise `fill`.
#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct TrailItem {
    /// When the ledger recorded it.
    #[schema(value_type = String, format = DateTime)]
    pub at: Timestamp,
    pub kind: TrailKind,
    /// Its `payload` has the terms, and its `state` and `reason` the outcome so far.
    pub intent: Option<Intent>,
    /// Who asked for it. Absent if the venue made it, or if the first release recorded it.
    pub by: Option<Actor>,
    /// Who had it stopped before it was sent.
    pub stopped_by: Option<Actor>,
    /// The operators who vouched for the venue's word on it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub attested_by: Vec<Actor>,
    /// What the venue said, or failed to say, while it was UNKNOWN. A key for one account sees only when.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub signals: Vec<VenueSignal>,
    pub fill: Option<BookedFill>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum TrailKind {
    Place,
    Amend,
    Cancel,
    CancelAll,
    Trade,
    Reversal,
    Unreported,
}

/// A key for one account sees only `kind`.
#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Actor {
    pub kind: ActorKind,
    pub key_id: Option<i32>,
    /// The key's label, or the operator's name.
    pub name: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum ActorKind {
    Key,
    Operator,
    DeadMansSwitch,
}

impl History {
    /// An end customer has no business with the platform's staff, its other keys, or the errors on its links.
    pub fn hide_internals(&mut self) {
        for item in &mut self.trail {
            item.signals.iter_mut().for_each(|signal| signal.what = "not confirmed yet".into());
            for actor in item.by.iter_mut().chain(&mut item.stopped_by).chain(&mut item.attested_by) {
                (actor.key_id, actor.name) = (None, None);
            }
        }
    }
}
