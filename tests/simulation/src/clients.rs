//! Clients, which submit every kind of intent, repeat themselves and make mistakes.

use crate::network::{Call, Message};
use crate::setup::{ACCOUNTS, INSTRUMENTS, TAGS, decimal};
use crate::world::World;
use chrono::TimeDelta;
use domain::{
    Action, Decimal, IntentId, IntentKey, OrderTerms, OrderType, Payload, Request, Side, Target, TenantId,
    TimeInForce,
};

/// Every client id starts with it, so that a leak shows (invariant 11).
pub const ID_PREFIX: &str = "#";
pub const PRICES: [&str; 6] = ["98", "99.25", "99.75", "100", "100.5", "102"];
pub const QUANTITIES: [&str; 5] = ["0.165", "0.5", "1", "1", "2.05"];

#[derive(Default)]
pub struct Clients(Vec<(IntentKey, IntentId, Payload)>);

impl Clients {
    pub fn id_of(&self, key: IntentKey) -> Option<&IntentId> {
        self.0.iter().find_map(|(used, id, _)| (*used == key).then_some(id))
    }

    fn used_by(&self, tenant: TenantId) -> impl Iterator<Item = &(IntentKey, IntentId, Payload)> {
        self.0.iter().filter(move |(key, ..)| key.tenant == tenant)
    }

    /// Tenants count alike, so their ids collide.
    fn unused_id(&self, tenant: TenantId, skip: usize) -> IntentId {
        format!("{ID_PREFIX}{}", self.used_by(tenant).count() + skip).parse().expect("a valid id")
    }
}

impl World<'_> {
    pub fn call(&mut self) {
        let tenant = TenantId(self.dice.below(self.db.tenants.len()) as i32);
        let earlier = self.dice.pick_any(&Vec::from_iter(self.clients.used_by(tenant))).cloned();
        let (id, payload) = match (self.dice.below(100), earlier) {
            (0..6, Some((_, id, payload))) => (id, Some(payload)),
            // A lost id is free again, and other content under it is a client's bug that nothing can catch.
            (6..9, Some((_, id, _))) if !self.odds.may_lose_history() => {
                (id, Some(self.draw_payload(tenant)))
            }
            (9..15, _) => (self.draw_target(tenant), None),
            _ => {
                let (id, payload) = (self.clients.unused_id(tenant, 0), self.draw_payload(tenant));
                self.clients.0.push((self.db.key_of(tenant, &id), id.clone(), payload.clone()));
                (id, Some(payload))
            }
        };
        self.request(tenant, id, payload);
    }

    pub fn retry(&mut self, key: IntentKey) {
        if let Some((_, id, payload)) = self.clients.0.iter().find(|(used, ..)| *used == key).cloned() {
            self.request(key.tenant, id, Some(payload));
        }
    }

    fn request(&mut self, tenant: TenantId, id: IntentId, payload: Option<Payload>) {
        let tenant = self.db.tenant(tenant);
        let wish = || payload.as_ref().map_or("abandon".into(), Payload::canonical);
        tell!(self, "client: {}/{} {}", tenant.name, id.expose(), wish());
        let request = match &payload {
            Some(payload) => Request::submit(tenant, id, payload.clone()),
            None => Request::abandon(tenant, id),
        };
        self.post(Message::Call(Box::new(Call { request, payload })));
    }

    fn draw_payload(&mut self, tenant: TenantId) -> Payload {
        let account = ACCOUNTS[usize::from(self.dice.percent(20))].to_owned();
        let instrument =
            self.dice.maybe(3, &["XRP-USD"]).unwrap_or(INSTRUMENTS[self.dice.pick(&[0, 0, 0, 1, 1, 2])]);
        let quantity = decimal(self.dice.maybe(2, &["0.0001"]).unwrap_or(self.dice.pick(&QUANTITIES)));
        let price = decimal(self.dice.maybe(2, &["100.01"]).unwrap_or(self.dice.pick(&PRICES)));
        let target = self.draw_target(tenant);
        let key = self.db.key_of(tenant, &target);
        let target = if self.dice.percent(20) { Target::Ref(key.reference) } else { Target::Id(target) };
        let known = self.db.intents.get(&key);
        let version = known.and_then(|it| it.progress.acknowledgment.as_ref()).map_or(1, |it| it.version);
        let version = version + u64::from(self.dice.percent(10));

        let action = match self.dice.below(if self.clients.0.len() < 2 { 55 } else { 100 }) {
            0..55 => Action::Place(self.draw_order(&account, instrument, quantity, price)),
            55..73 => Action::Cancel { target, expected_version: self.dice.maybe(25, &[version]) },
            73..93 => {
                let changes =
                    [(Some(&quantity), None), (None, Some(&price)), (Some(&quantity), Some(&price))];
                let (quantity, price) = self.dice.pick(&changes);
                Action::Amend {
                    target,
                    expected_version: version,
                    quantity: quantity.cloned(),
                    price: price.cloned(),
                }
            }
            _ => {
                Action::CancelAll { account, instrument: self.dice.maybe(40, &[instrument]).map(Into::into) }
            }
        };
        let lifetime = self.dice.maybe(10, &[-1, 2, 4, 3_000]).map(TimeDelta::milliseconds);
        let refused = self.db.intents.values().filter(|it| it.key.tenant == tenant && it.state.is_negative());
        let mut replaceable = Vec::from_iter(refused.filter_map(|it| it.id.clone()));
        replaceable.push(self.draw_target(tenant));
        let can_be_tagged = matches!(action, Action::Place(_) | Action::CancelAll { .. });
        Payload {
            tag: self.dice.maybe(40, &TAGS).filter(|_| can_be_tagged).and_then(|tag| tag.parse().ok()),
            action,
            not_after: lifetime.map(|it| self.now + it),
            replaces: self.dice.maybe(8, &replaceable),
        }
    }

    fn draw_order(
        &mut self,
        account: &str,
        instrument: &str,
        quantity: Decimal,
        price: Decimal,
    ) -> OrderTerms {
        use {OrderType::*, TimeInForce::*};
        let dice = &mut self.dice;
        let order_type = dice.maybe(30, &[Market, Market, Stop, StopLimit]).unwrap_or(Limit);
        let side = dice.pick(&[Side::Buy, Side::Sell]);
        let mut terms = OrderTerms::new(account, instrument, side, order_type, quantity);
        if (order_type, side) == (Market, Side::Buy) && dice.percent(60) {
            terms = OrderTerms::buy_for(account, instrument, dice.pick(&[25, 100, 250]).into());
        }
        terms.price = (order_type.has_limit() || dice.percent(60)).then_some(price);
        terms.stop_price = order_type.is_stop().then(|| decimal(dice.pick(&PRICES)));
        terms.time_in_force = dice.maybe(25, &[Ioc, Fok, Day, Gtd]).unwrap_or(Gtc);
        let lifetime = TimeDelta::milliseconds(dice.pick(&[-1, 5, 2_000, 20_000]));
        terms.expires_at = (terms.time_in_force == Gtd).then_some(self.now + lifetime);
        (terms.post_only, terms.reduce_only) = (dice.percent(6), dice.percent(6));
        terms
    }

    /// Mostly a recent order that may still trade; otherwise any id, even one that is yet to be used.
    fn draw_target(&mut self, tenant: TenantId) -> IntentId {
        let is_careful = self.dice.percent(85);
        let may_trade = |(key, _, payload): &&(IntentKey, IntentId, Payload)| {
            matches!(payload.action, Action::Place(_))
                && self.db.intents.get(key).is_none_or(|it| it.state.is_active())
        };
        let mut ids = Vec::from_iter(
            self.clients.used_by(tenant).filter(|it| !is_careful || may_trade(it)).map(|it| it.1.clone()),
        );
        if is_careful {
            ids.drain(..ids.len().saturating_sub(3));
        }
        if !is_careful || ids.is_empty() {
            ids.push(self.clients.unused_id(tenant, self.dice.below(2)));
        }
        self.dice.pick(&ids)
    }
}
