//! A market's limits on the size and the price of one order. An order whose worst case is not known fails any
//! limit that depends on it.

use super::checks::{Refused, require};
use super::{Decider, Request};
use crate::{Action, Decimal, Intent, Limits, Market, Refusal, Side, TenantId, Timestamp};
use chrono::TimeDelta;

pub const REFERENCE_PRICE_LIFETIME: TimeDelta = TimeDelta::seconds(60);

/// The price that an operator last gave for a market.
#[derive(Clone, Debug)]
pub struct ReferencePrice {
    pub price: Decimal,
    pub at: Timestamp,
}

impl ReferencePrice {
    pub fn is_fresh(&self, now: Timestamp) -> bool {
        now - self.at <= REFERENCE_PRICE_LIFETIME
    }
}

/// The terms that an order has, or would have after an amend.
struct Candidate<'a> {
    side: Side,
    quantity: Option<&'a Decimal>,
    sum: Option<&'a Decimal>,
    price: Option<&'a Decimal>,
    stop_price: Option<&'a Decimal>,
}

impl Decider {
    /// The market whose reference price must be loaded before this request is answered.
    pub(super) fn reference_needed<'a>(&'a self, request: &'a Request) -> Option<(TenantId, &'a str)> {
        let instrument = match request.action()? {
            Action::Place(order) => &order.instrument,
            // A target that is not loaded may be an order earlier in this batch, which needs the same price.
            Action::Amend { .. } => self.intent(request.target?)?.route.instrument.as_ref()?,
            Action::Cancel { .. } | Action::CancelAll { .. } => return None,
        };
        let has_limits = self.tenant_of(request)?.markets.get(instrument)?.limits.is_some();
        has_limits.then_some((request.key.tenant, instrument))
    }

    pub fn load_reference_price(&mut self, tenant: TenantId, instrument: String, reference: ReferencePrice) {
        if reference.is_fresh(self.db.now) {
            self.reference_prices.entry(tenant).or_default().insert(instrument, reference.price);
        }
    }

    /// `quantity` and `price` are those that an amend sets. A term that it leaves alone may still be changed by an
    /// earlier amend that has no verdict yet, so the least and the greatest that it could become are both checked.
    pub(super) fn check_limits(
        &self,
        order: &Intent,
        market: &Market,
        (quantity, price): (Option<&Decimal>, Option<&Decimal>),
    ) -> Result<(), Refused> {
        let (Some(limits), Some(side), Some(instrument)) =
            (&market.limits, order.route.side, &order.route.instrument)
        else {
            return Ok(());
        };
        let reference =
            self.reference_prices.get(&order.key.tenant).and_then(|prices| prices.get(instrument));
        let (view, amends) = (order.view(), &order.progress.amends);
        let (sum, stop_price) = (view.sum(), order.order().and_then(|it| it.stop_price.as_ref()));
        let prices = extremes(price, view.price().present(), amends.iter().map(|it| it.price.as_ref()));
        for quantity in
            extremes(quantity, view.quantity().present(), amends.iter().map(|it| it.quantity.as_ref()))
        {
            for price in prices.clone() {
                let candidate = Candidate { side, quantity, sum, price, stop_price };
                candidate.check_size(limits, market, reference)?;
                candidate.check_price(limits, reference)?;
            }
        }
        Ok(())
    }
}

fn extremes<'a>(
    asked: Option<&'a Decimal>,
    present: Option<&'a Decimal>,
    pending: impl Iterator<Item = Option<&'a Decimal>> + Clone,
) -> impl Iterator<Item = Option<&'a Decimal>> + Clone {
    let possible = pending.filter(Option::is_some).chain([present]);
    let (least, greatest) = (asked.or(possible.clone().min().flatten()), asked.or(possible.max().flatten()));
    [least].into_iter().chain((greatest != least).then_some(greatest))
}

impl Candidate<'_> {
    /// Where the market will be when the order trades. A stop trades only once the market has reached its stop price.
    fn market_price<'a>(&'a self, reference: Option<&'a Decimal>) -> Result<&'a Decimal, Refused> {
        let reference = reference.ok_or_else(|| Refused {
            refusal: Refusal::NoReferencePrice,
            message: "This market's limits need a reference price, and it has none from the last 60 s."
                .into(),
        })?;
        let stop_price = self.stop_price.unwrap_or(reference);
        Ok(if self.side == Side::Buy { stop_price.max(reference) } else { stop_price.min(reference) })
    }

    fn check_size(
        &self,
        limits: &Limits,
        market: &Market,
        reference: Option<&Decimal>,
    ) -> Result<(), Refused> {
        let (multiplier, quote) = (&market.contract.multiplier, &market.contract.quote);
        let notional_at = |price: Option<&Decimal>| {
            self.sum.cloned().or_else(|| Some(&(self.quantity? * price?) * multiplier))
        };
        let complaint = |notional: Option<Decimal>, bound: &str, limit: &Decimal| match notional {
            Some(notional) => {
                format!("It is worth {notional} {quote}, and this market's `{bound}` is {limit}.")
            }
            None => format!("It needs `price`, the worst acceptable, since this market has a `{bound}`."),
        };
        if let Some(most) = &limits.max_notional {
            // A sell's price is only its floor, so a low one must not make a large order look small.
            let likely = self.market_price(reference).ok().filter(|_| self.side == Side::Sell);
            let notional = notional_at(self.price.map(|price| price.max(likely.unwrap_or(price))));
            let is_within = notional.as_ref().is_some_and(|notional| notional <= most);
            require(is_within, Refusal::AboveMaxNotional, || complaint(notional, "max_notional", most))?;
        }
        if let Some(least) = &limits.min_notional {
            let notional = notional_at(self.price);
            let is_within = notional.as_ref().is_some_and(|notional| notional >= least);
            require(is_within, Refusal::BelowMinNotional, || complaint(notional, "min_notional", least))?;
        }
        let Some(most) = &limits.max_quantity else { return Ok(()) };
        let Some(sum) = self.sum else {
            return require(self.quantity.is_some_and(|it| it <= most), Refusal::AboveMaxQuantity, || {
                format!("`quantity` must be at most {most}.")
            });
        };
        // Only the venue knows how much a sum will buy. The order's own price alone would give the least.
        let likely = self.market_price(reference)?;
        let price = self.price.unwrap_or(likely).min(likely);
        require(*sum <= most * price, Refusal::AboveMaxQuantity, || {
            format!("At {price}, `quote_quantity` buys more than the limit of {most}.")
        })
    }

    fn check_price(&self, limits: &Limits, reference: Option<&Decimal>) -> Result<(), Refused> {
        let Some(band) = &limits.price_band else { return Ok(()) };
        let from = self.market_price(reference)?;
        let (bound, worst) = match self.side {
            Side::Buy => ("at most", from + &(from * band)),
            Side::Sell => ("at least", from - &(from * band)),
        };
        let is_within =
            |price: &Decimal| if self.side == Side::Buy { *price <= worst } else { *price >= worst };
        require(self.price.is_some_and(is_within), Refusal::OutsidePriceBand, || {
            format!("It needs a `price` of {bound} {worst}, the end of the band around {from}.")
        })
    }
}
