//! What venues, operators and machines do unasked.

use crate::Fault;
use crate::clients::{PRICES, QUANTITIES};
use crate::network::{Message, Worker};
use crate::setup::{ACCOUNTS, INSTRUMENTS, MEMBER, TAGS, decimal};
use crate::world::World;
use chrono::TimeDelta;
use domain::{Decimal, IntentKey, Record, Ref, ReferencePrice, Route, Side, Signal};
use protocol::faults::{BustTrade, CloseOrder, FillOrder, LastPrice, Misreport, OwnOrder, TrimOrder};
use reference_venue::engine::Intervention;

impl World<'_> {
    pub fn disturb(&mut self) {
        let venue = self.dice.below(self.exchanges.len());
        if self.fires(Fault::TopicsWiped) {
            tell!(self, "Kafka's topics are wiped");
            self.network.wipe_topics();
        }
        if self.fires(Fault::WorkerStalled) {
            let worker =
                self.dice.pick(&[Worker::Intake, Worker::Dispatcher, Worker::Adapter, Worker::Reconciler]);
            let pause = self.dice.while_long();
            tell!(self, "the {worker:?} stalls for {:.3} s", pause.as_seconds_f64());
            self.network.stalled_until.insert(worker, self.now + pause);
        }
        if self.fires(Fault::VenueClockSkewed) {
            let skew = self.dice.pick(&[-60, -1, 0, 0, 1, 60]);
            tell!(self, "the clock of {} is {skew} s ahead", self.db.venues[venue].name);
            self.exchanges[venue].skew = TimeDelta::seconds(skew);
        }
        if !self.exchanges[venue].feed.is_empty() && self.fires(Fault::RecordReplayed) {
            let record = self.dice.pick(&self.exchanges[venue].feed);
            self.repeat(venue, record);
        }
        if !self.odds.may_lose_history() && self.fires(Fault::RecordsMisreported) {
            let how = self.dice.pick(&Misreport::ALL);
            tell!(self, "{} misreports its orders for a while: {how:?}", self.db.venues[venue].name);
            self.exchanges[venue].misreport = Some(how);
            self.in_a_while(Message::ReportsMended { venue });
        }
        self.meddle_with_an_order();
        self.move_markets(venue);
        if self.dice.percent(40) && self.fires(Fault::KillSwitch) {
            self.use_a_kill_switch(venue);
        }
        if self.fires(Fault::FeedWithheld) {
            tell!(self, "{} withholds its feed for a while", self.db.venues[venue].name);
            self.exchanges[venue].withholds_feed = true;
            self.in_a_while(Message::FeedReleased { venue });
        }
        if self.dice.percent(8)
            && let Some(intent) = self.dice.pick_any(&Vec::from_iter(self.db.intents.keys().copied()))
        {
            tell!(self, "an operator asks again about {}", self.name(intent));
            let decided = self.db.apply(self.now, &[(intent, Signal::Requery)]);
            self.commit(&decided);
        }
        if self.fires(Fault::VenueOwnOrder) {
            self.place_own_order();
        }
        let has_traded = |order: &Record| order.last_fill.is_some();
        if let Some((venue, order)) = self.some_order(has_traded)
            && self.fires(Fault::TradeBusted)
        {
            tell!(self, "venue: a trade of {} is busted", self.name(self.db.key_at_venue(&order)));
            self.witness.has_busts = true;
            let bust = BustTrade { tenant: order.tenant, reference: order.reference, fill_id: None };
            self.intervene(venue, Intervention::Bust(bust));
        }
        // Rarer than the rest, or little would get as far as a venue.
        if self.dice.percent(25) {
            self.interrupt(venue);
        }
    }

    fn move_markets(&mut self, venue: usize) {
        if self.dice.percent(30) {
            let reference = ReferencePrice { price: 100.into(), at: self.now };
            let markets =
                self.db.tenants.iter().flat_map(|tenant| INSTRUMENTS.map(|name| (tenant.id, name.into())));
            self.db.reference_prices = markets.map(|market| (market, reference.clone())).collect();
        }
        if self.dice.percent(15) {
            let name = self.dice.pick(&INSTRUMENTS);
            let instrument = self.db.tenants[0].markets[name].symbol_or(name).to_owned();
            let price = decimal(self.dice.pick(&PRICES));
            tell!(self, "venue: {instrument} trades at {price} at {}", self.db.venues[venue].name);
            self.intervene(venue, Intervention::Price(LastPrice { instrument, price }));
        }
        if self.dice.percent(3) {
            tell!(self, "venue: the day ends at {}", self.db.venues[venue].name);
            self.intervene(venue, Intervention::EndDay);
        }
    }

    fn use_a_kill_switch(&mut self, venue: usize) {
        if self.dice.percent(30) {
            let Some(key) = self.dice.pick_any(&Vec::from_iter(self.db.intents.keys().copied())) else {
                return;
            };
            tell!(self, "an operator cancels {}", self.name(key));
            return self.db.cancel_order(self.now, key).iter().for_each(|decided| self.commit(decided));
        }
        let (mut route, mut tag) = (Route::default(), None);
        match self.dice.below(5) {
            0 => {}
            1 => route.venue = Some(self.db.venues[venue].name.clone()),
            2 => route.instrument = Some(self.dice.pick(&INSTRUMENTS).into()),
            _ => {
                route.account = Some(self.dice.pick(&ACCOUNTS).into());
                tag = self.dice.maybe(50, &TAGS).and_then(|tag| tag.parse().ok());
            }
        }
        let tenant = self.db.tenants[self.dice.below(self.db.tenants.len())].id;
        tell!(self, "the ledger issues a cancel_all for {}: {route:?}", self.db.tenant(tenant).name);
        let decided = self.db.issue_cancel_all(self.now, tenant, route, tag);
        self.commit(&decided);
    }

    fn repeat(&mut self, venue: usize, record: Record) {
        self.report_feed(venue, 0..0, vec![record]);
    }

    /// Once the venue is mended, it sends the right records of the orders that it misreported.
    pub fn have_misreports_repeated(&mut self) {
        for key in std::mem::take(&mut self.witness.awaiting_repeat) {
            let venue = self.db.venue_of(key).expect("it was sent to one");
            self.witness.records[&key].clone().into_iter().for_each(|record| self.repeat(venue, record));
        }
    }

    fn meddle_with_an_order(&mut self) {
        let Some((venue, order)) = self.some_order(|order| order.status.state().is_open()) else { return };
        let (name, tenant, reference) =
            (self.name(self.db.key_at_venue(&order)), order.tenant, order.reference);
        let trimmed = &order.quantity.unwrap_or_default() - &decimal("0.005");
        if self.fires(Fault::OrderClosedByVenue) {
            // After a bust, a rejection's zero totals would leave the ledger's figures as they were.
            let reject = !self.witness.has_busts && self.dice.percent(50);
            tell!(self, "venue: {name} is {} unasked", if reject { "rejected" } else { "canceled" });
            let close = CloseOrder { tenant, reference, reason: "self_trade".into(), reject };
            self.intervene(venue, Intervention::Close(close));
        } else if Some(&trimmed) > order.filled_quantity.as_ref() && self.fires(Fault::OrderTrimmed) {
            tell!(self, "venue: {name} is trimmed to {trimmed}");
            self.intervene(venue, Intervention::Trim(TrimOrder { tenant, reference, quantity: trimmed }));
        }
    }

    fn interrupt(&mut self, venue: usize) {
        if self.fires(Fault::LinkDown) {
            tell!(self, "the link to {} goes down", self.db.venues[venue].name);
            self.db.configure(|_, venues| venues[venue].link_up_since = None);
            self.in_a_while(Message::LinkRestored { venue });
        }
        if self.fires(Fault::Halted) {
            let (scope, tenant) = (
                self.dice.pick(&["venue", "tenant", "account", "market"]),
                self.dice.below(self.db.tenants.len()),
            );
            tell!(self, "an operator halts a {scope}");
            self.db.configure(|tenants, venues| match scope {
                "venue" => venues[venue].halted = true,
                "tenant" => tenants[tenant].halted = true,
                "account" => {
                    tenants[tenant].halted_accounts = [tenants[tenant].salt.account(ACCOUNTS[0])].into()
                }
                _ => tenants[tenant].markets.iter_mut().take(1).for_each(|(_, market)| market.halted = true),
            });
            self.in_a_while(Message::Resume);
        }
    }

    pub fn restore_link(&mut self, venue: usize) {
        tell!(self, "the link to {} is up", self.db.venues[venue].name);
        self.db.configure(|_, venues| venues[venue].link_up_since = Some(self.now));
    }

    pub fn resume(&mut self) {
        tell!(self, "an operator lifts every halt");
        self.db.configure(|tenants, venues| {
            venues.iter_mut().for_each(|venue| venue.halted = false);
            for tenant in tenants {
                tenant.halted = false;
                tenant.halted_accounts.clear();
                tenant.markets.iter_mut().for_each(|(_, market)| market.halted = false);
            }
        });
    }

    /// Someone outside trades with an open order, at its price or a better one.
    pub fn fill_an_order(&mut self) {
        let Some((venue, order)) = self.some_order(|order| order.status.state().is_open()) else { return };
        let unfilled = &order.quantity.unwrap_or_default() - &order.filled_quantity.unwrap_or_default();
        let quantity = match self.fires(Fault::Overfill) {
            true => &unfilled + &decimal("0.1"),
            false => unfilled.min(decimal(self.dice.pick(&["0.005", "0.165", "0.165", "1"]))),
        };
        let improvement =
            Decimal::from(self.dice.pick(&[0, 1]) * if order.side == Some(Side::Buy) { -1 } else { 1 });
        let price = Some(&order.price.unwrap_or(100.into()) + &improvement);
        let fill =
            FillOrder { tenant: order.tenant, reference: order.reference, quantity: Some(quantity), price };
        self.intervene(venue, Intervention::Fill(fill));
    }

    fn place_own_order(&mut self) {
        let tenant = &self.db.tenants[self.dice.below(self.db.tenants.len())];
        let instrument = self.dice.pick(&INSTRUMENTS);
        let venue = self.db.venue_named(&tenant.markets[instrument].venue).expect("a known venue");
        let reference = Ref(std::array::from_fn(|_| self.dice.below(256) as u8));
        let order = OwnOrder {
            tenant: tenant.name.clone(),
            account: ACCOUNTS[0].into(),
            instrument: tenant.markets[instrument].symbol_or(instrument).into(),
            side: self.dice.pick(&[Side::Buy, Side::Sell]),
            quantity: decimal(self.dice.pick(&QUANTITIES)),
            price: self.dice.maybe(80, &PRICES).map(decimal),
        };
        tell!(self, "venue: an order of its own making");
        self.witness.own_orders.insert(IntentKey { tenant: tenant.id, reference });
        self.intervene(venue, Intervention::Place(reference, order));
    }

    /// The venue and the latest record of any order that is `wanted`.
    fn some_order(&mut self, wanted: impl Fn(&Record) -> bool) -> Option<(usize, Record)> {
        for venue in 0..self.exchanges.len() {
            let exchange = &mut self.exchanges[venue];
            let now = self.now + exchange.skew;
            if exchange.engine.next_expiry().is_some_and(|expiry| expiry <= now) {
                exchange.engine.expire_orders(now);
                self.read_new_records(venue);
            }
        }
        let latest = self.witness.records.values().filter_map(|records| records.last());
        let order = self.dice.pick_any(&Vec::from_iter(latest.filter(|order| wanted(order))))?;
        let mut markets = self.db.tenant(self.db.key_at_venue(order).tenant).markets.iter();
        let (_, market) = markets.find(|(name, market)| market.symbol_or(name) == order.instrument)?;
        Some((self.db.venue_named(&market.venue)?, order.clone()))
    }

    fn intervene(&mut self, venue: usize, intervention: Intervention) {
        let exchange = &mut self.exchanges[venue];
        exchange
            .engine
            .intervene(MEMBER, &intervention, self.now + exchange.skew)
            .expect("the venue can do it");
        self.read_new_records(venue);
    }
}
