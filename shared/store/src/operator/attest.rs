//! The venue's word out of band. It goes through the same transition function as any other evidence.

use super::{Acted, ActionError};
use crate::decide::Decision;
use domain::{Basis, Evidence, Intent, IntentKey, Kind, Record, RecordStatus, Signal, State};
use protocol::problem::Problem;

/// Decides on a record, or a fence if there is none, and refuses one that would change nothing. Returns the
/// intent as it was. A proposal runs this too and throws the result away, so that a mistake shows at once.
pub(super) async fn weigh(
    decision: &mut Decision<'_>,
    key: IntentKey,
    record: Option<&Record>,
) -> Acted<Intent> {
    decision.lock_intents(vec![key]).await?;
    let book = &decision.book;
    let intent = book.intent(key).ok_or_else(|| ActionError::no_such("intent"))?.clone();
    let venue = intent.route.venue.as_ref().and_then(|name| book.catalog().venue(name));
    let is_attestable = intent.state == State::Unknown
        || ((intent.state.is_open() || intent.is_disputed()) && record.is_some());
    let Some(venue) = venue.filter(|_| is_attestable) else {
        return Err(ActionError::conflict(format!(
            "the intent is {}; a record needs one that is UNKNOWN, open or disputed, and a fence one that is UNKNOWN",
            intent.state
        )));
    };
    if let Some(record) = record {
        let tenant = book.catalog().tenant(key.tenant).map_or("", |tenant| &tenant.name);
        let target = intent.target_key().and_then(|target| book.intent(target));
        check(record, tenant, &intent, target).map_err(|complaint| Problem::invalid("record", complaint))?;
    }

    let evidence = Evidence {
        venue: venue.name.clone(),
        // The present journal, so that a closing record closes an order that a lost one left open.
        journal: venue.journal.unwrap_or(1),
        basis: Basis::Attested,
        record: record.cloned().map(Box::new),
    };
    decision.hear(&[(key, Signal::Evidence(evidence))]).await?;
    let took_effect = |after: &Intent| {
        let version = after.progress.acknowledgment.as_ref().map(|merged| merged.version);
        after.revision > intent.revision && after.progress.attested && version == record.map(|it| it.version)
    };
    if !decision.book.intent(key).is_some_and(took_effect) {
        let known = intent.progress.acknowledgment.as_ref().map_or(0, |known| known.version);
        return Err(ActionError::conflict(format!(
            "the ledger has version {known}, and this record does not follow it; it needs a higher `version` \
             or, after a lost journal, a `status` that closes the order"
        )));
    }
    Ok(intent)
}

/// A venue's record that does not match its intent is disputed. An operator's is simply refused.
fn check(record: &Record, tenant: &str, intent: &Intent, target: Option<&Intent>) -> Result<(), String> {
    record.check().map_err(|complaint| format!("cannot be booked: {complaint}"))?;
    let is_about = |record: &Record, intent: &Intent, prefix: &str| {
        let route = &intent.route;
        let agreements = [
            ("tenant", record.tenant == tenant),
            ("ref", record.reference == intent.key.reference),
            ("payload_hash", record.payload_hash.is_none() || record.payload_hash == intent.hash),
            ("kind", record.kind == intent.kind),
            ("account", route.account.as_ref() == Some(&record.account)),
            ("instrument", route.instrument.as_ref() == Some(&record.instrument)),
            ("side", record.side.is_none() || record.side == route.side),
        ];
        match agreements.into_iter().find(|(_, agrees)| !agrees) {
            Some((field, _)) => Err(format!("is not about this intent: `{prefix}{field}` differs")),
            None => Ok(()),
        }
    };
    is_about(record, intent, "")?;
    match (&record.target, target) {
        (Some(stated), Some(order)) => is_about(stated, order, "target."),
        (Some(_), None) => Err("has a `target`, and this intent has none".into()),
        // Without one, an applied cancel says that the venue never saw the order.
        (None, Some(order))
            if record.status == RecordStatus::Applied
                && (record.kind == Kind::Amend || order.state.is_open()) =>
        {
            Err("needs `target`, the order's record after the change".into())
        }
        (None, _) => Ok(()),
    }
}

/// The record with another text for its account, and for its target's.
pub(super) fn with_account(record: &Record, account: &str) -> Record {
    let target = record.target.as_deref().map(|target| Box::new(with_account(target, account)));
    Record { account: account.into(), target, ..record.clone() }
}
