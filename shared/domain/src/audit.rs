//! What counts as a difference between a venue's snapshot and the ledger.
//!
//! The ledger is read only after its feed has passed the snapshot, so a report that was merely in
//! flight has landed by then, and whatever still differs was missed.

use crate::{Decimal, Incident, IncidentKind, IntentKey, PositionKey, Timestamp};
use std::collections::BTreeMap;

/// The ledger's side of a position.
#[derive(Clone, Debug)]
pub struct BookedPosition {
    pub position_key: PositionKey,
    pub net_quantity: Decimal,
    pub changed_at: Timestamp,
}

/// One position, as both sides had it at the same time.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ComparedPosition {
    pub position_key: PositionKey,
    pub at_venue: Decimal,
    pub in_ledger: Decimal,
}

/// A position that moved after `taken_at` cannot be compared with the snapshot, and waits for the next.
pub fn compare_positions(
    mut stated: BTreeMap<PositionKey, Decimal>,
    booked: Vec<BookedPosition>,
    taken_at: Timestamp,
) -> Vec<ComparedPosition> {
    let mut compared = Vec::new();
    for BookedPosition { position_key, net_quantity: in_ledger, changed_at } in booked {
        let at_venue = stated.remove(&position_key).unwrap_or_default();
        if changed_at < taken_at {
            compared.push(ComparedPosition { position_key, at_venue, in_ledger });
        }
    }
    let unbooked =
        |(position_key, at_venue)| ComparedPosition { position_key, at_venue, in_ledger: Decimal::zero() };
    compared.extend(stated.into_iter().map(unbooked));
    compared
}

impl ComparedPosition {
    pub fn difference(&self) -> Decimal {
        &self.at_venue - &self.in_ledger
    }

    /// `account` is the name, if the venue's snapshot gave it. A difference can end and return, so the time is part of
    /// the cause, and the store keeps to one open incident for each position.
    pub fn incident(&self, venue: &str, account: Option<&str>, at: Timestamp) -> Incident {
        let Self {
            position_key: PositionKey { tenant, account: account_key, instrument },
            at_venue,
            in_ledger,
        } = self;
        let difference = self.difference();
        let cause = format!("{}/{account_key}/{instrument}/{}", tenant.0, at.timestamp_micros());
        let detail = if difference.is_zero() {
            format!(
                "The position in {instrument} agrees again: the venue and the ledger both have {at_venue}."
            )
        } else {
            format!(
                "The venue's position in {instrument} differs from the ledger's by {difference}: the venue has \
                 {at_venue}, and the ledger {in_ledger}."
            )
        };
        let evidence = serde_json::json!({
            "account": account, "account_key": account_key, "instrument": instrument, "at_venue": at_venue,
            "in_ledger": in_ledger, "difference": difference,
        });
        let incident = Incident::at_venue(IncidentKind::PositionMismatch, venue, cause, detail);
        Incident { tenant: Some(*tenant), ..incident }.with_evidence(evidence.to_string())
    }
}

/// The ledger has an order at version `booked`; the snapshot has it at a later one, or not as open.
pub fn missed_record(venue: &str, order: IntentKey, booked: u64, stated: Option<u64>) -> Incident {
    let detail = match stated {
        Some(stated) => {
            format!("The venue has version {stated} of this order, and its feed gave only {booked}.")
        }
        None => "The venue no longer has this order open, and its feed did not say so.".into(),
    };
    Incident::at_venue(IncidentKind::PositionMismatch, venue, booked, detail).about(order)
}
