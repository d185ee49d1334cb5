//! One instrument's resting orders and waiting stops, by price and then by time. Every change is O(log n).

use super::order::OrderId;
use domain::{Decimal, Side};
use std::collections::BTreeMap;

/// An order's place in its queue; lower is sooner. Bids have their price negated.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Priority {
    price: Decimal,
    arrival: u64,
}

#[derive(Default)]
pub struct Book {
    bids: BTreeMap<Priority, OrderId>,
    asks: BTreeMap<Priority, OrderId>,
    /// In the order in which a rising price reaches them.
    buy_stops: BTreeMap<Priority, OrderId>,
    /// In the order in which a falling price reaches them, so their prices are negated.
    sell_stops: BTreeMap<Priority, OrderId>,
    last_price: Option<Decimal>,
    arrivals: u64,
}

impl Book {
    pub fn insert(&mut self, side: Side, price: &Decimal, order: OrderId) -> Priority {
        self.arrivals += 1;
        let price = if side == Side::Buy { -price } else { price.clone() };
        let priority = Priority { price, arrival: self.arrivals };
        self.queue(side).insert(priority.clone(), order);
        priority
    }

    pub fn remove(&mut self, side: Side, priority: &Priority) {
        // No two priorities are equal, so at most one of these has it.
        self.queue(side).remove(priority);
        self.stops(side).remove(priority);
    }

    /// `None` if the last trade has reached the stop price already.
    pub fn insert_stop(&mut self, side: Side, stop_price: &Decimal, order: OrderId) -> Option<Priority> {
        let price = along_stops(side, stop_price);
        if self.last_price.as_ref().is_some_and(|last| price <= along_stops(side, last)) {
            return None;
        }
        self.arrivals += 1;
        let priority = Priority { price, arrival: self.arrivals };
        self.stops(side).insert(priority.clone(), order);
        Some(priority)
    }

    /// Takes out the stops that a trade at this price reaches.
    pub fn note_trade(&mut self, price: &Decimal) -> Vec<OrderId> {
        self.last_price = Some(price.clone());
        let mut reached = Vec::new();
        for side in [Side::Buy, Side::Sell] {
            while let Some(first) = self.stops(side).first_entry()
                && first.key().price <= along_stops(side, price)
            {
                reached.push(first.remove());
            }
        }
        reached
    }

    fn stops(&mut self, side: Side) -> &mut BTreeMap<Priority, OrderId> {
        if side == Side::Buy { &mut self.buy_stops } else { &mut self.sell_stops }
    }

    /// The orders on the other side from `taker`, best first.
    pub fn facing(&self, taker: Side) -> impl Iterator<Item = OrderId> {
        if taker == Side::Buy { &self.asks } else { &self.bids }.values().copied()
    }

    fn queue(&mut self, side: Side) -> &mut BTreeMap<Priority, OrderId> {
        if side == Side::Buy { &mut self.bids } else { &mut self.asks }
    }
}

fn along_stops(side: Side, price: &Decimal) -> Decimal {
    if side == Side::Buy { price.clone() } else { -price }
}
