//! What must hold once the faults have stopped.

use super::{is_covered, version};
use crate::setup::MEMBER;
use crate::world::World;
use domain::{Action, Decimal, IncidentKind, Intent, Kind, PositionKey, State};
use std::collections::BTreeMap;

impl World<'_> {
    /// `None` once nothing is left to wait for.
    pub fn unfinished_business(&self) -> Option<String> {
        let waiting =
            |intent: &Intent| Some(format!("{} {}", self.name(intent.key), self.complaint(intent)?));
        let is_read = self.exchanges.iter().zip(&self.db.feeds).all(|(it, read)| it.feed.len() == *read);
        (self.db.intents.values().find_map(waiting))
            .or_else(|| (!is_read).then(|| "a feed is unread".into()))
            .or_else(|| (!self.witness.awaiting_repeat.is_empty()).then(|| "a misreport stands".into()))
            .or_else(|| self.network.next_arrival().map(|_| "messages are still under way".into()))
    }

    fn complaint(&self, intent: &Intent) -> Option<&'static str> {
        let record = self.witness.latest(intent.key);
        if version(intent) != record.map(|record| record.version) {
            return Some("lags behind the venue's record");
        }
        match intent.state {
            State::Dispatching if intent.kind == Kind::CancelAll => {
                let left =
                    || self.db.intents.values().filter(|it| it.state.is_active() && is_covered(it, intent));
                let waits_on_doubt = left().next().is_some() && left().all(|it| it.state == State::Unknown);
                (!waits_on_doubt).then_some("has not got through")
            }
            State::Received | State::Dispatching => Some("is still in transit"),
            State::Unknown => {
                let venue = &self.db.venues[self.db.venue_of(intent.key).expect("it was sent to one")];
                let is_escalated = intent.changed_at + venue.escalate_after <= self.now;
                (venue.can_fence || !is_escalated).then_some("is still UNKNOWN")
            }
            state if state.is_open() => (intent.is_cancel_requested() || self.is_to_be_canceled(intent))
                .then_some("outlived a cancel"),
            _ => None,
        }
    }

    /// A client's cancel of this order was admitted and not abandoned, and would succeed now (invariant 10).
    fn is_to_be_canceled(&self, order: &Intent) -> bool {
        let cancels = self.db.intents.values().filter(|it| {
            it.target_key() == Some(order.key)
                && it.id.is_some()
                && it.state != State::RejectedPreDispatch
                && !self.witness.abandoned.contains(&it.key)
        });
        cancels.filter_map(|it| it.payload.as_ref()).any(|payload| match payload.action {
            Action::Cancel { expected_version: None, .. } => true,
            // Version 1 is the only one that cannot have been still to come.
            Action::Cancel { expected_version, .. } => {
                expected_version == Some(1) && version(order) == Some(1)
            }
            _ => false,
        })
    }

    pub fn check_final_accounts(&self) {
        self.check_money();
        for order in self.db.intents.values().filter(|intent| intent.kind == Kind::Place) {
            let (name, record) = (self.name(order.key), self.witness.latest(order.key));
            let fees = order.progress.acknowledgment.as_ref().and_then(|merged| merged.fees.clone());
            let mut stated = self.witness.records.get(&order.key).into_iter().flatten().rev();
            let due = stated.find_map(|record| record.fees.clone()).unwrap_or_default();
            // If the last record leaves the fees out, the one that had them may have been lost with its journal.
            if !(self.witness.in_lost_journal.contains(&order.key)
                && record.is_some_and(|it| it.fees.is_none()))
            {
                assert_eq!(fees.unwrap_or_default(), due, "invariant 6: the fees of {name}");
            }
            // Only operators can settle what a lost amend has left in dispute.
            assert!(
                !order.is_disputed() || self.witness.has_lost_history,
                "{name} is still disputed: {record:?}"
            );
        }
        let mut fills = BTreeMap::new();
        for (key, records) in &self.witness.records {
            assert!(self.db.intents.contains_key(key), "invariant 12: {} was not adopted", self.name(*key));
            let made = records.iter().filter_map(|record| record.last_fill.clone());
            fills.extend(made.map(|fill| ((*key, fill.fill_id.clone()), fill)));
        }
        // An attestation gives an order's totals, but not the single fills that were lost with a journal's feed.
        fills.retain(|fill, _| {
            self.db.fills.contains_key(fill) || !self.witness.in_lost_journal.contains(&fill.0)
        });
        assert_eq!(self.db.fills, fills, "invariant 6: the ledger's fills are not the venues'");
        for key in &self.witness.own_orders {
            let incidents = self.db.incidents.iter();
            let incidents = incidents
                .filter(|it| (it.kind, it.reference) == (IncidentKind::OrderAdopted, Some(key.reference)));
            assert_eq!(incidents.count(), 1, "incidents for the adoption of {}", self.name(*key));
        }

        let mut differences = self.db.positions.clone();
        let engines =
            self.exchanges.iter().flat_map(|exchange| exchange.lost.iter().chain([&exchange.engine]));
        for (engine, tenant) in
            engines.flat_map(|engine| self.db.tenants.iter().map(move |tenant| (engine, tenant)))
        {
            for position in engine.snapshot(MEMBER, &tenant.name, None).positions {
                let account = tenant.salt.account(&position.account);
                let mut markets = tenant.markets.iter();
                let (name, _) =
                    markets.find(|(name, it)| it.symbol_or(name) == position.instrument).expect("a market");
                let key = PositionKey { tenant: tenant.id, account, instrument: name.clone() };
                *differences.entry(key).or_default() -= &position.net_quantity;
            }
        }
        assert!(
            differences.values().all(Decimal::is_zero),
            "positions differ from the venues' by {differences:?}"
        );
    }
}
