//! What narrows a listing.

use domain::{Kind, State, Timestamp};
use serde::Serialize;

/// Which intents, fills or movements to list. The default is all that the key may see, oldest first.
#[derive(Clone, Debug, Default, Serialize)]
#[must_use]
pub struct Filter {
    account: Option<String>,
    state: Option<String>,
    tag: Option<String>,
    instrument: Option<String>,
    kind: Option<Kind>,
    asset: Option<String>,
    from: Option<Timestamp>,
    to: Option<Timestamp>,
    order: Option<&'static str>,
    cursor: Option<String>,
    limit: Option<u32>,
}

impl Filter {
    pub fn account(self, account: &str) -> Self {
        Self { account: Some(account.into()), ..self }
    }

    pub fn state(self, state: State) -> Self {
        Self { state: Some(state.to_string()), ..self }
    }

    /// Every order that can still trade, unsettled ones included.
    pub fn open(self) -> Self {
        Self { state: Some("open".into()), ..self }
    }

    /// Every other order.
    pub fn closed(self) -> Self {
        Self { state: Some("closed".into()), ..self }
    }

    /// Any of these.
    pub fn states(self, states: &[State]) -> Self {
        Self { state: Some(Vec::from_iter(states.iter().map(State::to_string)).join(",")), ..self }
    }

    pub fn kind(self, kind: Kind) -> Self {
        Self { kind: Some(kind), ..self }
    }

    /// For intents and fills.
    pub fn instrument(self, instrument: &str) -> Self {
        Self { instrument: Some(instrument.into()), ..self }
    }

    /// For movements.
    pub fn asset(self, asset: &str) -> Self {
        Self { asset: Some(asset.into()), ..self }
    }

    pub fn from(self, time: Timestamp) -> Self {
        Self { from: Some(time), ..self }
    }

    /// Only before this time.
    pub fn to(self, time: Timestamp) -> Self {
        Self { to: Some(time), ..self }
    }

    pub fn newest_first(self) -> Self {
        Self { order: Some("desc"), ..self }
    }

    pub fn tag(self, tag: &str) -> Self {
        Self { tag: Some(tag.into()), ..self }
    }

    /// Continues from a page's `next_cursor`.
    pub fn after(self, cursor: &str) -> Self {
        Self { cursor: Some(cursor.into()), ..self }
    }

    /// The most rows on one page.
    pub fn limit(self, limit: u32) -> Self {
        Self { limit: Some(limit), ..self }
    }
}
