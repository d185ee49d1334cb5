//! Matching: placing, amending and canceling orders, by price and then by time.

use super::Engine;
use super::order::{Execution, Order, OrderId, Owner};
use super::terms::{Rejection, Terms, can_rest, is_within, without_features};
use domain::{Decimal, Fill, Reason, Side, TimeInForce, Timestamp};

/// Instrument, bid and ask.
const HOUSE_QUOTES: [(&str, i64, i64); 2] = [("BTC-USD", 63_990, 64_000), ("ETH-USD", 3_199, 3_200)];

const NOTHING_TO_REDUCE: &str = "the account has no position that this order would reduce";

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
        self.rules.check_terms(&terms)?;
        let terms = if self.rules.ignore_features { without_features(terms) } else { terms };
        Rejection::Expired
            .unless(terms.expires_at.is_none_or(|at| at > now), "it arrived after its `expires_at`")?;
        self.check_post_only(&terms, terms.price.as_ref())?;
        let id = self.orders.len();
        let fee_asset = self.rules.fee_asset(&terms.instrument).unwrap_or_default().to_owned();
        let order = Order::new(owner, terms, format!("{}-{}", self.journal_id, id + 1), &fee_asset, now);
        Rejection::ReduceOnly.unless(!self.has_nothing_to_reduce(&order), NOTHING_TO_REDUCE)?;
        self.expiries.extend(order.expires_at.map(|at| (at, id)));
        self.orders.push(order);
        if !self.wait_for_stop_price(id) {
            self.enter_market(id, now);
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

    pub(super) fn cancel_because(&mut self, id: OrderId, reason: Reason, now: Timestamp) {
        self.orders[id].closed_because = Some((reason, false));
        self.cancel(id, now);
    }

    /// A new price or a larger quantity goes to the back of the queue, and may trade.
    pub(super) fn amend(
        &mut self,
        id: OrderId,
        quantity: Option<&Decimal>,
        price: Option<&Decimal>,
        now: Timestamp,
    ) -> Result<(), Reason> {
        let Order { terms, filled, awaits_trigger, .. } = &self.orders[id];
        let quantity = quantity.or(terms.quantity.as_ref()).cloned();
        let price = price.or(terms.price.as_ref()).cloned();
        Rejection::QuantityBelowFilled
            .unless(quantity.as_ref() > Some(filled), "the new quantity must be more than what has filled")?;
        self.check_post_only(terms, price.as_ref())?;

        let loses_priority = !awaits_trigger && (price != terms.price || quantity > terms.quantity);
        let terms = &mut self.orders[id].terms;
        (terms.quantity, terms.price) = (quantity, price);
        self.publish(id, now);
        if loses_priority {
            self.leave_book(id);
            self.work(id, now);
        }
        Ok(())
    }

    pub(super) fn enter_market(&mut self, id: OrderId, now: Timestamp) {
        let order = &self.orders[id];
        if order.terms.time_in_force == TimeInForce::Fok && !self.can_fill(order) {
            self.cancel(id, now);
        } else {
            self.work(id, now);
        }
    }

    /// Takes what the order can, then rests or cancels what is left.
    fn work(&mut self, id: OrderId, now: Timestamp) {
        while self.orders[id].is_open() {
            let terms = &self.orders[id].terms;
            let offer = self.offers(terms, terms.price.as_ref()).next();
            let mut parties = [id].into_iter().chain(offer.as_ref().and_then(|offer| offer.maker));
            if let Some(spent) = parties.find(|party| self.has_nothing_to_reduce(&self.orders[*party])) {
                self.cancel_because(spent, Rejection::ReduceOnly.because(NOTHING_TO_REDUCE), now);
                continue;
            }
            let Some(offer) = offer else { return self.rest_or_cancel(id, now) };
            let wanted = self.tradable(&self.orders[id], &offer.price);
            if wanted.is_zero() {
                // What is left of its sum buys nothing at this price.
                let order = &mut self.orders[id];
                (order.is_spent, order.canceled) = (true, order.filled.is_zero());
                return self.publish(id, now);
            }
            let quantity = match offer.maker {
                Some(maker) => wanted.min(self.tradable(&self.orders[maker], &offer.price)),
                None => wanted,
            };
            self.trade(id, offer, quantity, now);
        }
    }

    fn tradable(&self, order: &Order, price: &Decimal) -> Decimal {
        let remaining = order.remaining_at(price);
        self.reducible(order).map_or(remaining.clone(), |position| remaining.min(position))
    }

    /// For a `reduce_only` order, the size of the position on the other side.
    fn reducible(&self, Order { owner, terms, .. }: &Order) -> Option<Decimal> {
        terms.reduce_only.then(|| {
            let key = (terms.account.clone(), terms.instrument.clone());
            let tenant = self.tenant(owner.member, &owner.tenant);
            let long = tenant.and_then(|tenant| tenant.positions.get(&key)).cloned().unwrap_or_default();
            (if terms.side == Side::Sell { long } else { -&long }).max(Decimal::zero())
        })
    }

    fn has_nothing_to_reduce(&self, order: &Order) -> bool {
        self.reducible(order).is_some_and(|position| position.is_zero())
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

    fn can_fill(&self, order: &Order) -> bool {
        let terms = &order.terms;
        let (mut quantity, mut notional) = (Decimal::zero(), Decimal::zero());
        let is_offered = self.offers(terms, terms.price.as_ref()).any(|offer| {
            let Some(maker) = offer.maker else { return true };
            let offered = self.tradable(&self.orders[maker], &offer.price);
            notional += &(&offered * &offer.price);
            quantity += &offered;
            let has = |wanted: &Option<Decimal>, found| wanted.as_ref().is_none_or(|wanted| found >= wanted);
            has(&terms.quantity, &quantity) && has(&terms.quote_quantity, &notional)
        });
        is_offered && self.reducible(order).is_none_or(|position| Some(position) >= terms.quantity)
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
        self.note_trade(&self.orders[taker].terms.instrument.clone(), &fill.price);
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
            if let Some(at) = self.orders[id].expires_at {
                self.expiries.remove(&(at, id));
            }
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
