//! An intent as its own tenant sees it. Only here and in the operators' view of an intent do client ids
//! leave PostgreSQL.

use domain::{Change, Intent};
use protocol::client::{self, Receipt};
use serde_json::value::RawValue;

pub fn of(intent: &Intent) -> client::Intent {
    client::Intent {
        intent_id: intent.id.as_ref().map(|id| id.expose().into()),
        reference: intent.key.reference,
        kind: intent.kind,
        revision: intent.revision,
        state: intent.state,
        status_text: intent.state.status_text(intent.kind).into(),
        payload: intent.payload_text.as_ref().and_then(|text| RawValue::from_string(text.to_string()).ok()),
        payload_hash: intent.hash,
        intake_receipt: Receipt { received_at: intent.received_at },
        venue_acknowledgment: intent.progress.acknowledgment.clone(),
        reason: intent.progress.reason.clone(),
        target_seen: intent.progress.target_seen,
        attested: intent.progress.attested,
        fill: None,
    }
}

/// Shows the intent as `change` left it.
pub fn apply(view: &mut client::Intent, change: Change) {
    view.revision = change.revision;
    view.state = change.state;
    view.status_text = change.state.status_text(view.kind).into();
    view.venue_acknowledgment = change.venue_acknowledgment;
    view.reason = change.reason;
    view.attested = change.attested;
}
