//! No admitted order passes a limit, and none is refused for a limit that it has not reached.

use super::reason;
use crate::world::World;
use chrono::TimeDelta;
use domain::{AccountId, Decided, Intent, OrderTerms, Side};

impl World<'_> {
    /// After the commit of an admission.
    pub fn check_limits(&self, decided: &Decided) {
        for intent in decided.intents.values().filter(|entry| entry.is_new).map(|entry| &entry.intent) {
            let (Some(order), Some(key)) = (intent.order(), intent.route.account_key) else { continue };
            let (name, tenant) = (self.name(intent.key), self.db.tenant(intent.key.tenant));
            let open = self.db.open_orders(AccountId { key, tenant: tenant.id });
            if intent.state.is_active() {
                assert!(
                    tenant.max_open_orders.is_none_or(|most| open <= most),
                    "{name} is open order {open}"
                );
                assert!(self.is_within_limits(intent, order), "{name} was admitted beyond a limit");
            } else if reason(intent) == Some("too_many_open_orders") && decided.intents.len() == 1 {
                assert!(Some(open) >= tenant.max_open_orders, "{name} was refused with {open} open orders");
            }

            // The allowance holds one second's worth, and gains as much each second.
            let is_recent = |it: &&Intent| {
                (it.key.tenant, it.route.account_key) == (tenant.id, Some(key))
                    && it.order().is_some()
                    && !it.claims.is_empty()
                    && self.now - it.received_at < TimeDelta::seconds(1)
            };
            let recent = self.db.intents.values().filter(is_recent).count() as u32;
            assert!(
                tenant.orders_per_second_per_account.is_none_or(|rate| recent <= 2 * rate),
                "{name} is too soon"
            );
        }
    }

    fn is_within_limits(&self, intent: &Intent, order: &OrderTerms) -> bool {
        let market = &self.db.tenant(intent.key.tenant).markets[&order.instrument];
        let Some(limits) = &market.limits else { return true };
        let priced = order.quantity.as_ref().zip(order.price.as_ref());
        let notional = priced.map(|(quantity, price)| &(quantity * price) * &market.contract.multiplier);
        let notional = notional.or(order.quote_quantity.clone());
        let reference = self.db.reference_prices.get(&(intent.key.tenant, order.instrument.clone()));
        let reference = reference.filter(|it| self.now - it.at <= TimeDelta::seconds(60)).map(|it| &it.price);
        let is_in_band = |band| {
            let (Some(price), Some(reference)) = (&order.price, reference) else { return false };
            [reference].into_iter().chain(&order.stop_price).any(|from| {
                let excess = if order.side == Side::Buy { price - from } else { from - price };
                excess <= from * band
            })
        };
        limits.min_notional <= notional
            && limits.max_notional.as_ref().is_none_or(|most| notional.as_ref().is_some_and(|it| it <= most))
            && limits.max_quantity.as_ref().is_none_or(|most| order.quantity.as_ref() <= Some(most))
            && limits.price_band.as_ref().is_none_or(is_in_band)
    }
}
