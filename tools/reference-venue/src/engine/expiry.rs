//! `day` and `gtd` orders. The trading day ends at midnight UTC.

use super::Engine;
use super::order::OrderId;
use super::terms::{Rejection, Terms};
use chrono::{DurationRound, TimeDelta};
use domain::{TimeInForce, Timestamp};

/// For an order that arrives at `now`.
pub(super) fn expiry_of(terms: &Terms, now: Timestamp) -> Option<Timestamp> {
    let day = TimeDelta::days(1);
    let midnight = || Some(now.duration_trunc(day).ok()? + day);
    if terms.time_in_force == TimeInForce::Day { midnight() } else { terms.expires_at }
}

impl Engine {
    pub fn next_expiry(&self) -> Option<Timestamp> {
        self.expiries.first().map(|(at, _)| *at)
    }

    /// Commands and interventions call this first, so an order never trades after its time.
    pub fn expire_orders(&mut self, now: Timestamp) {
        while let Some(&(at, id)) = self.expiries.first()
            && at <= now
        {
            self.expire(id, now);
        }
    }

    pub(super) fn end_day(&mut self, now: Timestamp) {
        let is_for_the_day = |id: &OrderId| self.orders[*id].terms.time_in_force == TimeInForce::Day;
        for id in Vec::from_iter(self.expiries.iter().map(|(_, id)| *id).filter(is_for_the_day)) {
            self.expire(id, now);
        }
    }

    fn expire(&mut self, id: OrderId, now: Timestamp) {
        self.cancel_because(id, Rejection::Expired.because("its time in force has ended"), now);
    }
}
