//! Stop and stop-limit orders. One is live from its arrival, and enters the market when a trade reaches its price.

use super::Engine;
use super::order::{Order, OrderId};
use domain::{Decimal, Timestamp};

impl Engine {
    /// False if it is no stop, or the last trade has reached it already.
    pub(super) fn wait_for_stop_price(&mut self, id: OrderId) -> bool {
        let Order { terms, priority, awaits_trigger, .. } = &mut self.orders[id];
        let Some(stop_price) = &terms.stop_price else { return false };
        *priority =
            self.books.entry(terms.instrument.clone()).or_default().insert_stop(terms.side, stop_price, id);
        *awaits_trigger = priority.is_some();
        *awaits_trigger
    }

    pub(super) fn note_trade(&mut self, instrument: &str, price: &Decimal) {
        self.triggered.extend(self.books.entry(instrument.into()).or_default().note_trade(price));
    }

    /// Call it once the order that made the trades is done. A stop's own trades can trigger more.
    pub(super) fn work_triggered_stops(&mut self, now: Timestamp) {
        while let Some(id) = self.triggered.pop_front() {
            (self.orders[id].awaits_trigger, self.orders[id].priority) = (false, None);
            if self.orders[id].is_open() {
                self.enter_market(id, now);
            }
        }
    }
}
