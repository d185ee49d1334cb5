//! One intent, as its row in Postgres holds it.

use crate::discrepancy::Review;
use crate::{
    AccountId, AccountKey, Acknowledgment, Actor, Agreed, Basis, Canceling, Correction, Decimal, Format,
    IntentId, IntentKey, Journal, Kind, LATEST_FORMAT, Payload, PayloadHash, Permit, Reason, Records, Ref,
    Side, State, Step, Tag, Timestamp, Totals, TraceParent,
};
use serde::{Deserialize, Serialize};
use std::sync::Arc;
use utoipa::ToSchema;

#[derive(Clone, Debug)]
pub struct Intent {
    pub key: IntentKey,
    /// The order of arrival.
    pub seq: i64,
    pub id: Option<IntentId>,
    pub kind: Kind,
    pub payload: Option<Payload>,
    /// The payload's [canonical](Payload::canonical) text, which is what is hashed, stored and shown.
    pub payload_text: Option<Arc<str>>,
    pub hash: Option<PayloadHash>,
    /// The id, the tag and the account's name are gone for good.
    pub erased: bool,
    /// So are its terms, its history and its fills.
    pub expired: bool,
    /// `None` if the venue made it, or if the first release recorded it.
    pub actor: Option<Actor>,
    pub route: Route,
    /// The order that a cancel or amend is about.
    pub target: Option<Ref>,
    pub received_at: Timestamp,
    /// If still unsent by then, it is never sent. A cancel has none (invariant 10).
    pub deadline: Option<Timestamp>,
    pub traceparent: Option<TraceParent>,

    pub state: State,
    pub revision: u32,
    /// When each claim was won. Their number is the claim epoch.
    pub claims: Vec<Timestamp>,
    pub permit: Option<Permit>,
    /// When it took its present state, a claim aside.
    pub changed_at: Timestamp,
    /// The latest step stays in this row until a later one moves it to the history table, so most intents need no
    /// row of history.
    pub last_step_basis: Option<Basis>,
    /// In the quote asset for a buy and the base asset for a sell.
    pub hold: Decimal,
    /// When the sweep must next look at it.
    pub due_at: Option<Timestamp>,
    pub progress: Progress,
}

/// Whose money an intent moves, and where it goes. A cancel or amend has its target's.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Route {
    pub account_key: Option<AccountKey>,
    pub account: Option<String>,
    pub instrument: Option<String>,
    pub side: Option<Side>,
    pub venue: Option<String>,
}

/// What has been learned since the receipt. It is stored as JSON. A replica that met a later release's field
/// would drop it in rewriting the row, so an unknown field makes the row unreadable instead.
#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Progress {
    /// The number of the contract that its market had when it was received. See [`crate::Market::earlier_contracts`].
    #[serde(skip_serializing_if = "crate::is_default")]
    pub contract: usize,
    pub acknowledgment: Option<Acknowledgment>,
    /// The journal that the acknowledgment came from. Versions compare within one journal.
    pub journal: Option<Journal>,
    pub reason: Option<Reason>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub attested: bool,
    pub replaced_by: Option<Ref>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub amends: Vec<PendingAmend>,
    pub canceling: Option<Canceling>,
    #[serde(skip_serializing_if = "crate::is_default")]
    pub records: Records,
    #[serde(skip_serializing_if = "crate::is_default")]
    pub agreed: Agreed,
    pub correction: Option<Correction>,
    /// On a cancel that was refused as `target_never_sent`: whether the ledger had ever received its target.
    pub target_seen: Option<bool>,
    /// On a cancel: the client has abandoned it, or it is part of a pursuit already.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub starts_no_pursuit: bool,
    /// Set on an intent that has long been unsent: when its message is next repeated.
    pub repeat_at: Option<Timestamp>,
    /// Set while the intent is UNKNOWN.
    pub doubt: Option<Doubt>,
    /// Those of a doubt that has ended.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub signals: Vec<VenueSignal>,
    /// Who had it stopped before it was sent.
    pub stopped_by: Option<Actor>,
    /// The part of its totals that no fill has explained yet.
    #[serde(skip_serializing_if = "crate::is_default")]
    pub unreported: Totals,
}

/// An amend of this order that has no verdict yet, and so counts in its hold.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PendingAmend {
    #[serde(rename = "ref")]
    pub reference: Ref,
    pub quantity: Option<Decimal>,
    pub price: Option<Decimal>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Doubt {
    pub queries: u32,
    /// The last few, oldest first.
    pub signals: Vec<VenueSignal>,
}

/// Something that the venue said, or failed to say, which settled nothing.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct VenueSignal {
    #[schema(value_type = String, format = DateTime)]
    pub at: Timestamp,
    pub what: String,
}

impl Progress {
    /// The earliest format that can express it. The pattern names every field, so a new one does not compile until it
    /// has been given a format. A new field of a struct within it needs one too.
    fn format(&self) -> Format {
        let Self {
            contract: _,
            acknowledgment: _,
            journal: _,
            reason: _,
            attested: _,
            replaced_by: _,
            amends: _,
            canceling: _,
            records: _,
            agreed: _,
            correction: _,
            target_seen: _,
            starts_no_pursuit: _,
            repeat_at: _,
            doubt: _,
            signals: _,
            stopped_by: _,
            unreported: _,
        } = self;
        1
    }

    pub fn venue_order_id(&self) -> Option<&str> {
        self.acknowledgment.as_ref()?.venue_order_id.as_deref()
    }

    pub(crate) fn accept(&mut self, review: &Review) {
        self.correction = review.correction.clone();
        if let Some(merged) = &mut self.acknowledgment {
            merged.disputed = review.is_disputed();
        }
    }
}

impl Intent {
    /// The format that its row is stored in.
    pub fn format(&self) -> Format {
        let format = self.payload.as_ref().map_or(1, Payload::format).max(self.progress.format());
        debug_assert!(format <= LATEST_FORMAT, "a new format needs LATEST_FORMAT raised");
        format
    }

    /// The venue's record cannot be squared with the order, which therefore keeps its hold (invariant 7).
    pub fn is_disputed(&self) -> bool {
        self.progress.acknowledgment.as_ref().is_some_and(|merged| merged.disputed)
    }

    /// It is active, or the record that closed it is about something else and may be followed by the right one.
    pub(crate) fn may_still_trade(&self) -> bool {
        self.state.is_active() || !self.progress.records.subject.is_bookable()
    }

    /// The receipt of the oldest failed cancel that the ledger is pursuing for this order.
    pub fn cancel_pursued_since(&self) -> Option<Timestamp> {
        self.progress.canceling.as_ref()?.requests.iter().map(|request| request.received_at).min()
    }

    /// Of every doubt about it, oldest first.
    pub fn signals(&self) -> impl Iterator<Item = &VenueSignal> {
        self.progress.signals.iter().chain(self.progress.doubt.iter().flat_map(|doubt| &doubt.signals))
    }

    pub fn tag(&self) -> Option<&Tag> {
        self.payload.as_ref()?.tag.as_ref()
    }

    pub(crate) fn account(&self) -> Option<AccountId> {
        Some(AccountId { key: self.route.account_key?, tenant: self.key.tenant })
    }

    pub fn target_key(&self) -> Option<IntentKey> {
        self.target.map(|reference| IntentKey { reference, ..self.key })
    }

    /// Whether a `cancel_all` or an operator has marked this order.
    pub fn is_cancel_requested(&self) -> bool {
        self.progress.canceling.as_ref().is_some_and(Canceling::is_for_cancel_all)
    }

    pub fn lane(&self) -> u32 {
        self.route.account_key.map_or(0, AccountKey::lane)
    }

    pub fn sampled_traceparent(&self) -> Option<TraceParent> {
        self.traceparent.filter(|trace| trace.is_sampled)
    }

    pub(crate) fn latest_step(&self) -> Option<Step> {
        let (at, basis) = (self.changed_at, self.last_step_basis?);
        let version = self.progress.acknowledgment.as_ref().map(|acknowledgment| acknowledgment.version);
        Some(Step { at, state: self.state, claim_epoch: self.claim_epoch(), basis, version, fill: None })
    }

    /// The whole history, oldest first, given the archived steps in the order of their revisions.
    pub fn history(&self, archived: Vec<Step>) -> Vec<Step> {
        let usual =
            |at, state, claim_epoch, basis| Step { at, state, claim_epoch, basis, version: None, fill: None };
        let later: Vec<_> = archived.into_iter().chain(self.latest_step()).collect();
        // An intent that was refused or adopted on sight was never RECEIVED.
        let unusual_start =
            later.first().is_some_and(|step| step.at == self.received_at) && self.claims.is_empty();
        let receipt = (!unusual_start).then(|| usual(self.received_at, State::Received, 0, Basis::Receipt));
        let claims = self
            .claims
            .iter()
            .zip(1..)
            .map(|(at, epoch)| usual(*at, State::Dispatching, epoch, Basis::Claim));

        let mut steps: Vec<_> = receipt.into_iter().chain(claims).collect();
        for mut step in later {
            // A fill that was learned late takes the place that the venue gave it.
            let overtook = |other: &&Step| step.fill.is_some() && other.version > step.version;
            let place = steps.len() - steps.iter().rev().take_while(overtook).count();
            step.at = steps.get(place).map_or(step.at, |next| next.at);
            steps.insert(place, step);
        }
        steps
    }
}
