//! What an amend does to its order: it raises the hold while it has no verdict, and changes the agreed terms
//! once the venue has applied it (invariant 7).

use super::Decider;
use crate::{
    Action, Basis, Incident, IncidentKind, Intent, IntentKey, PendingAmend, Purpose, Refusal, State,
};

impl Intent {
    pub(super) fn pending_amends(&self) -> impl Iterator<Item = IntentKey> {
        self.progress.amends.iter().map(|amend| IntentKey { reference: amend.reference, ..self.key })
    }

    pub(super) fn as_pending_amend(&self) -> Option<PendingAmend> {
        let Action::Amend { quantity, price, .. } = &self.payload.as_ref()?.action else { return None };
        Some(PendingAmend { reference: self.key.reference, quantity: quantity.clone(), price: price.clone() })
    }
}

impl Decider {
    pub(super) fn add_amend(&mut self, order: IntentKey, amend: PendingAmend, expected_version: u64) {
        self.change(order, |order| {
            // A client who amends this version has seen any trim or split in it, and accepts it.
            let merged = order.progress.acknowledgment.as_ref();
            if merged.is_some_and(|it| it.version == expected_version && !it.disputed) {
                order.progress.agreed = order.view().agree_to_stated();
            }
            order.progress.amends.push(amend);
        });
    }

    /// A cancel with no precondition goes ahead of its order's unsent amends, so they are stopped (invariant 9).
    /// One that cannot be stopped just now meets a closed order at the venue.
    pub(super) fn stop_overtaken_amends(&mut self, cancel: IntentKey) {
        let cancel = self.loaded(cancel);
        let Purpose::Cancel(reference) = cancel.purpose() else { return };
        let Some(order) = self.intent(IntentKey { reference, ..cancel.key }) else { return };
        for amend in Vec::from_iter(order.pending_amends()) {
            if self.intent(amend).is_some_and(Intent::is_unsent) {
                let reason =
                    Refusal::CanceledBeforeSend.because("Its order was canceled before it was sent.");
                self.reject_unsent(amend, reason);
            }
        }
    }

    /// The amend has just got its verdict, on the evidence of `basis`.
    pub(super) fn settle_amend(&mut self, key: IntentKey, basis: Basis) {
        let amend = self.loaded(key);
        let Some(order) = amend.target_key().and_then(|target| self.intent(target)) else { return };
        let is_applied = amend.state == State::VenueConfirmedApplied;
        let result = amend.progress.acknowledgment.as_ref().and_then(|it| it.target.as_deref());
        let agreed = match (amend.payload.as_ref().map(|payload| &payload.action), result) {
            (Some(Action::Amend { expected_version, quantity, price, .. }), _) if is_applied => {
                order.view().agree_to(quantity.as_ref(), price.as_ref(), expected_version.saturating_add(1))
            }
            // The amend was lost with the database's history, so only the venue knows its terms.
            (None, Some(result)) if is_applied && amend.hash.is_some() => {
                order.view().agree_to(result.quantity.as_ref(), result.price.as_ref(), result.version)
            }
            _ if order.progress.amends.iter().any(|it| it.reference == key.reference) => {
                order.progress.agreed.clone()
            }
            _ => return,
        };

        let (order_key, state, was_disputed) = (order.key, order.state, order.is_disputed());
        let before = self.review(order.view(), state);
        self.change(order_key, |order| {
            order.progress.amends.retain(|it| it.reference != key.reference);
            order.progress.agreed = agreed;
        });
        // The order's record may show terms that only this amend explained, or that it explains now.
        let order = self.loaded(order_key);
        if order.progress.attested {
            return;
        }
        let review = self.review(order.view(), state);
        let venue = order.route.venue.clone().unwrap_or_default();
        for found in review.discrepancies.iter().filter(|found| !before.discrepancies.contains(found)) {
            let cause = format_args!("{found:?} after {}", key.reference);
            let incident = Incident::at_venue(IncidentKind::RecordConflict, &venue, cause, found.to_string());
            self.open_incident(incident.about(order_key));
        }
        if review.is_disputed() == was_disputed {
            self.change(order_key, |order| order.progress.accept(&review));
        } else {
            // The state stays, but the client must be told that the dispute has begun or ended.
            self.add_step(order_key, basis, None, |order| order.progress.accept(&review));
            self.pursue_cancel(order_key);
        }
    }
}
