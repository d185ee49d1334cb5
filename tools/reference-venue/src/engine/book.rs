//! One instrument's resting orders, by price and then by time. Every change is O(log n).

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
        self.queue(side).remove(priority);
    }

    /// The orders on the other side from `taker`, best first.
    pub fn facing(&self, taker: Side) -> impl Iterator<Item = OrderId> {
        if taker == Side::Buy { &self.asks } else { &self.bids }.values().copied()
    }

    fn queue(&mut self, side: Side) -> &mut BTreeMap<Priority, OrderId> {
        if side == Side::Buy { &mut self.bids } else { &mut self.asks }
    }
}
