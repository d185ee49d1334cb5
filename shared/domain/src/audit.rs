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
    /// The sum of approved adjustments, which `net_quantity` includes.
    pub adjusted: Decimal,
    pub changed_at: Timestamp,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PositionGap {
    pub position_key: PositionKey,
    /// The venue's quantity less the ledger's.
    pub difference: Decimal,
    adjusted: Decimal,
}

/// A position that moved after `taken_at` cannot be compared with the snapshot, and waits for the next.
pub fn position_gaps(
    mut stated: BTreeMap<PositionKey, Decimal>,
    booked: Vec<BookedPosition>,
    taken_at: Timestamp,
) -> Vec<PositionGap> {
    let mut gaps = Vec::new();
    for BookedPosition { position_key, net_quantity, adjusted, changed_at } in booked {
        let difference = &stated.remove(&position_key).unwrap_or_default() - &net_quantity;
        if changed_at < taken_at {
            gaps.push(PositionGap { position_key, difference, adjusted });
        }
    }
    let unbooked =
        |(position_key, difference)| PositionGap { position_key, difference, adjusted: Decimal::zero() };
    gaps.extend(stated.into_iter().map(unbooked));
    gaps.retain(|gap| !gap.difference.is_zero());
    gaps
}

impl PositionGap {
    /// `account` is the name, if the venue's snapshot gave it.
    pub fn incident(&self, venue: &str, account: Option<&str>) -> Incident {
        let Self {
            position_key: PositionKey { tenant, account: account_key, instrument },
            difference,
            adjusted,
        } = self;
        let cause = format!("{}/{account_key}/{instrument}/{adjusted}/{difference}", tenant.0);
        let detail =
            format!("The venue's position in {instrument} differs from the ledger's by {difference}.");
        let evidence = serde_json::json!({
            "account": account, "account_key": account_key, "instrument": instrument, "difference": difference,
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
