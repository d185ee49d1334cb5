//! What an intent asks for, and the canonical text that its hash binds it to (invariant 1).

use crate::{Decimal, Format, IntentId, OrderTerms, Ref, Tag, Timestamp};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use std::collections::BTreeSet;
use utoipa::ToSchema;

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Hash,
    Serialize,
    Deserialize,
    ToSchema,
    strum::Display,
    strum::EnumString,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Kind {
    Place,
    Cancel,
    Amend,
    CancelAll,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Action {
    Place(OrderTerms),
    Cancel { target: Target, expected_version: Option<u64> },
    Amend { target: Target, expected_version: u64, quantity: Option<Decimal>, price: Option<Decimal> },
    CancelAll { account: String, instrument: Option<String> },
}

/// How a cancel or amend names its order.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Target {
    Id(IntentId),
    Ref(Ref),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Payload {
    pub action: Action,
    pub not_after: Option<Timestamp>,
    pub replaces: Option<IntentId>,
    /// On an order, or on a `cancel_all` that covers only the orders that have it. No venue gets it.
    pub tag: Option<Tag>,
}

impl From<Action> for Payload {
    fn from(action: Action) -> Self {
        Self { action, not_after: None, replaces: None, tag: None }
    }
}

impl Payload {
    pub fn kind(&self) -> Kind {
        match self.action {
            Action::Place(_) => Kind::Place,
            Action::Cancel { .. } => Kind::Cancel,
            Action::Amend { .. } => Kind::Amend,
            Action::CancelAll { .. } => Kind::CancelAll,
        }
    }

    /// A cancel or amend has none of its own.
    pub fn account(&self) -> Option<&str> {
        match &self.action {
            Action::Place(OrderTerms { account, .. }) | Action::CancelAll { account, .. } => Some(account),
            Action::Cancel { .. } | Action::Amend { .. } => None,
        }
    }

    pub fn target(&self) -> Option<&Target> {
        match &self.action {
            Action::Cancel { target, .. } | Action::Amend { target, .. } => Some(target),
            Action::Place(_) | Action::CancelAll { .. } => None,
        }
    }

    pub(crate) fn format(&self) -> Format {
        match &self.action {
            Action::Place(terms) => terms.format(),
            Action::Cancel { .. } | Action::Amend { .. } | Action::CancelAll { .. } => 1,
        }
    }

    /// JSON with sorted keys and no spaces. Stored hashes depend on this text, so it must never change for a
    /// payload that can be submitted today. It holds client ids, so it is for PostgreSQL and the owning tenant only.
    pub fn canonical(&self) -> String {
        serde_json::to_string(&self.fields()).expect("strings and numbers serialize")
    }

    /// The names of the fields whose meaning differs, in alphabetical order.
    pub fn differences(&self, other: &Self) -> Vec<String> {
        let (ours, theirs) = (self.fields(), other.fields());
        let names: BTreeSet<_> = ours.keys().chain(theirs.keys()).collect();
        names.into_iter().filter(|name| ours.get(*name) != theirs.get(*name)).cloned().collect()
    }

    fn fields(&self) -> Map<String, Value> {
        let Self { action, not_after, replaces, tag } = self;
        let mut object = match action {
            Action::Place(terms) => json!(terms),
            Action::Cancel { target: _, expected_version } => json!({"expected_version": expected_version}),
            Action::Amend { target: _, expected_version, quantity, price } => {
                json!({"expected_version": expected_version, "quantity": quantity, "price": price})
            }
            Action::CancelAll { account, instrument } => {
                json!({"account": account, "instrument": instrument})
            }
        };
        match self.target() {
            Some(Target::Id(id)) => object["target"] = json!(id.expose()),
            Some(Target::Ref(reference)) => object["target_ref"] = json!(reference),
            None => {}
        }
        object["tag"] = json!(tag.as_ref().map(Tag::expose));
        object["kind"] = json!(self.kind());
        object["not_after"] = json!(not_after);
        object["replaces"] = json!(replaces.as_ref().map(IntentId::expose));

        let Value::Object(mut fields) = object else { unreachable!("each arm above makes an object") };
        // A field at its default is left out, so that adding a field changes no existing hash. `post_only` is the
        // exception, because the first release hashed it even when false.
        fields
            .retain(|name, value| !matches!(value, Value::Null | Value::Bool(false)) || name == "post_only");
        fields.sort_keys();
        fields
    }
}
