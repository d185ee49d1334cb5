//! Matching: placing, amending and canceling orders, by price and then by time.

use super::Engine;
use super::order::{Execution, Order, OrderId, Owner};
use super::terms::{Rejection, Terms, can_rest, check_terms, is_within};
use domain::{Decimal, Fill, Reason, Side, TimeInForce, Timestamp};

/// Instrument, bid and ask.
const HOUSE_QUOTES: [(&str, i64, i64); 2] = [("BTC-USD", 63_990, 64_000), ("ETH-USD", 3_199, 3_200)];

/// Something to trade against.
pub struct Offer {
    /// `None` is the house, which never runs out.
    pub maker: Option<OrderId>,
    pub price: Decimal,
}

impl Engine {
    /// An order that trades on arrival has its first fill in its first record, so it is never
    /// reported as live without having rested.
    pub(super) fn place(&mut self, owner: Owner, terms: Terms, now: Timestamp) -> Result<OrderId, Reason> {
        check_terms(&terms)?;
        self.check_post_only(&terms, terms.price.as_ref())?;
        let is_killed = terms.time_in_force == TimeInForce::Fok && !self.can_fill(&terms);
        let id = self.orders.len();
        self.orders.push(Order::new(owner, terms, format!("{}-{}", self.journal_id, id + 1), now));
        if is_killed {
            self.cancel(id, now);
        } else {
            self.work(id, now);
        }
        if self.orders[id].version == 0 {
            self.publish(id, now);
        }
        Ok(id)
    }

    pub(super) fn cancel(&mut self, id: OrderId, now: Timestamp) {
        self.orders[id].canceled = true;
        self.publish(id, now);
    }

    /// A new price or a larger quantity goes to the back of the queue, and may trade.
    pub(super) fn amend(
        &mut self,
        id: OrderId,
        quantity: Option<&Decimal>,
        price: Option<&Decimal>,
        now: Timestamp,
    ) -> Result<(), Reason> {
        let Order { terms, filled, .. } = &self.orders[id];
        let quantity = quantity.unwrap_or(&terms.quantity).clone();
        let price = price.or(terms.price.as_ref()).cloned();
        Rejection::QuantityBelowFilled
            .unless(quantity > *filled, "the new quantity must be more than what has filled")?;
        self.check_post_only(terms, price.as_ref())?;

        let loses_priority = price != terms.price || quantity > terms.quantity;
        let terms = &mut self.orders[id].terms;
        (terms.quantity, terms.price) = (quantity, price);
        self.publish(id, now);
        if loses_priority {
            self.leave_book(id);
            self.work(id, now);
        }
        Ok(())
    }

    /// Takes what the order can, then rests or cancels what is left.
    fn work(&mut self, id: OrderId, now: Timestamp) {
        while self.orders[id].is_open() {
            let terms = &self.orders[id].terms;
            let Some(offer) = self.offers(terms, terms.price.as_ref()).next() else {
                return self.rest_or_cancel(id, now);
            };
            let wanted = self.orders[id].remaining();
            let quantity = match offer.maker {
                Some(maker) => wanted.min(self.orders[maker].remaining()),
                None => wanted,
            };
            self.trade(id, offer, quantity, now);
        }
    }

    fn rest_or_cancel(&mut self, id: OrderId, now: Timestamp) {
        let Order { terms, priority, .. } = &mut self.orders[id];
        match &terms.price {
            Some(price) if can_rest(terms) => {
                let book = self.books.entry(terms.instrument.clone()).or_default();
                *priority = Some(book.insert(terms.side, price, id));
            }
            _ => self.cancel(id, now),
        }
    }

    /// What an order could trade against within `limit`, best first. At one price, the house is last.
    fn offers<'a>(&'a self, terms: &'a Terms, limit: Option<&'a Decimal>) -> impl Iterator<Item = Offer> {
        let side = terms.side;
        let quote = HOUSE_QUOTES.iter().find(|(name, ..)| self.rules.house && *name == terms.instrument);
        let house = quote.map(|&(_, bid, ask)| Decimal::from(if side == Side::Buy { ask } else { bid }));
        let house_offer = house.clone().map(|price| Offer { maker: None, price });
        let resting = self.books.get(&terms.instrument).into_iter().flat_map(move |book| book.facing(side));
        resting
            .filter_map(|id| Some(Offer { maker: Some(id), price: self.orders[id].terms.price.clone()? }))
            .take_while(move |offer| is_within(side, &offer.price, house.as_ref()))
            .chain(house_offer)
            .take_while(move |offer| is_within(side, &offer.price, limit))
    }

    fn can_fill(&self, terms: &Terms) -> bool {
        let mut found = Decimal::zero();
        self.offers(terms, terms.price.as_ref()).any(|offer| {
            let Some(maker) = offer.maker else { return true };
            found += &self.orders[maker].remaining();
            found >= terms.quantity
        })
    }

    fn check_post_only(&self, terms: &Terms, price: Option<&Decimal>) -> Result<(), Reason> {
        let would_take = terms.post_only && self.offers(terms, price).next().is_some();
        Rejection::WouldCross.unless(!would_take, "a post-only order would trade at once at this price")
    }

    pub(super) fn trade(&mut self, taker: OrderId, offer: Offer, quantity: Decimal, now: Timestamp) {
        self.trades += 1;
        let fee = &(&quantity * &offer.price) * &self.rules.fee_rate;
        let fill = Fill { fill_id: format!("T{}", self.trades), quantity, price: offer.price };
        let maker_side = offer.maker.map(|maker| (maker, Some(taker)));
        for (id, counterparty) in maker_side.into_iter().chain([(taker, offer.maker)]) {
            self.orders[id].add(Execution { fill: fill.clone(), fee: fee.clone(), counterparty });
            self.publish_fill(id, &fill.quantity, now);
        }
    }

    /// The order's filled quantity has changed by `quantity`.
    pub(super) fn publish_fill(&mut self, id: OrderId, quantity: &Decimal, now: Timestamp) {
        let Order { owner, terms, .. } = &self.orders[id];
        let bought = if terms.side == Side::Buy { quantity.clone() } else { -quantity };
        let position_key = (terms.account.clone(), terms.instrument.clone());
        self.move_position(owner.member, &owner.tenant.clone(), position_key, &bought);
        self.publish(id, now);
    }

    /// Makes the order's next version, and takes it out of the book if it has closed.
    pub(super) fn publish(&mut self, id: OrderId, now: Timestamp) {
        let order = &mut self.orders[id];
        order.next_version(&self.rules, now);
        let (member, is_open, record) = (order.owner.member, order.is_open(), order.record());
        let open = &mut self.tenant_mut(member, &record.tenant).open;
        if is_open {
            open.insert(id);
        } else {
            open.remove(&id);
            self.leave_book(id);
        }
        self.report(member, &record);
    }

    fn leave_book(&mut self, id: OrderId) {
        let Order { terms, priority, .. } = &mut self.orders[id];
        if let Some(priority) = priority.take()
            && let Some(book) = self.books.get_mut(&terms.instrument)
        {
            book.remove(terms.side, &priority);
        }
    }
}
