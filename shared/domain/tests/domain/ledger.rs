//! One tenant's tables in memory. Each call is a transaction that has every row loaded.

use chrono::TimeDelta;
use intent_ledger_domain::*;
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::sync::Arc;

pub const START: Timestamp = Timestamp::from_timestamp_nanos(1_800_000_000_000_000_000);

pub fn decimal(text: &str) -> Decimal {
    text.parse().unwrap()
}

/// `body` with these fields set. A null removes one.
pub fn with(mut body: Value, fields: Value) -> Value {
    let members = body.as_object_mut().unwrap();
    members.extend(fields.as_object().unwrap().clone());
    members.retain(|_, value| !value.is_null());
    body
}

/// A limit order for 1 BTC-USD at 100.
pub fn order(side: &str) -> Value {
    json!({"account": "main", "instrument": "BTC-USD", "side": side, "order_type": "limit", "quantity": "1", "price": "100"})
}

/// The figures of a record whose only fill is this one.
pub fn traded(quantity: &str, price: &str) -> Value {
    json!({
        "status": if quantity == "1" { "filled" } else { "partial" },
        "filled_quantity": quantity, "filled_notional": &decimal(quantity) * &decimal(price),
        "last_fill": {"fill_id": "T1", "quantity": quantity, "price": price},
    })
}

/// The account `main` starts with 100 USD and 1 BTC.
#[derive(Clone)]
pub struct Ledger {
    pub tenant: Tenant,
    pub venue: Venue,
    pub now: Timestamp,
    pub intact: bool,
    pub boot: Timestamp,
    next_seq: i64,
    /// Intents whose rows this release cannot read.
    pub unreadable: Vec<IntentKey>,
    pub intents: BTreeMap<IntentKey, Intent>,
    pub balances: BTreeMap<BalanceKey, BalanceChange>,
    pub fills: Vec<(IntentKey, Fill)>,
    pub entries: Vec<Entry>,
    pub incidents: Vec<Incident>,
    /// From the last transaction.
    pub tasks: Vec<OutboxTask>,
}

impl Ledger {
    pub fn new() -> Self {
        let market =
            |base| Market::new("north", Contract::spot(base, "USD"), decimal("0.01"), decimal("0.01"));
        let tenant = Tenant {
            id: TenantId(1),
            name: "acme".into(),
            salt: Salt::new(b"salt"),
            sandbox: true,
            enforce_funds: true,
            max_unknown: 1_000,
            orders_per_second: 1_000,
            cancels_per_second: 1_000,
            max_open_orders: None,
            orders_per_second_per_account: None,
            id_scope: Default::default(),
            allowed_origins: Vec::new(),
            owners: Owners::default(),
            retention: Retention::default(),
            halted: false,
            halted_accounts: Default::default(),
            markets: ["BTC", "ETH"].into_iter().map(|base| (format!("{base}-USD"), market(base))).collect(),
        };
        let venue = Venue {
            name: "north".into(),
            url: String::new(),
            test_url: None,
            token_env: None,
            token_file: None,
            allow_plain_http: false,
            link_settings: None,
            answer_timeout: TimeDelta::seconds(5),
            escalate_after: TimeDelta::seconds(30),
            audit_interval: TimeDelta::seconds(30),
            commands_per_second: None,
            halted: false,
            retired: false,
            can_query: true,
            can_fence: true,
            can_void: false,
            features: [
                Feature::Stop,
                Feature::Gtd,
                Feature::Day,
                Feature::QuoteQuantity,
                Feature::ReduceOnly,
            ]
            .into(),
            generation: None,
            link_up_since: Some(START),
            journal_ids: vec!["first".into()],
            journal: Some(1),
            synced_boot: Some(START),
            sync_round: 0,
            replaying: false,
        };
        let funded = |(asset, total): (&str, i64)| {
            let balance =
                BalanceKey { tenant: tenant.id, account: tenant.salt.account("main"), asset: asset.into() };
            (balance, BalanceChange { total: total.into(), held: Decimal::zero() })
        };
        Self {
            balances: [("USD", 100), ("BTC", 1)].map(funded).into(),
            now: START,
            intact: true,
            boot: START,
            next_seq: 0,
            unreadable: Vec::new(),
            intents: BTreeMap::new(),
            fills: Vec::new(),
            entries: Vec::new(),
            incidents: Vec::new(),
            tasks: Vec::new(),
            tenant,
            venue,
        }
    }

    /// A ledger in which the order `o` has been sent, and no answer has come.
    pub fn having_sent(order: Value) -> Self {
        let mut ledger = Self::new();
        ledger.send("o", order);
        ledger
    }

    pub fn db(&self) -> DbState {
        let catalog = Arc::new(Catalog::new(vec![self.tenant.clone()], vec![self.venue.clone()]));
        DbState { catalog, now: self.now, intact: self.intact, boot: self.boot }
    }

    pub fn decide<T>(&mut self, work: impl FnOnce(&mut Decider) -> T) -> T {
        self.next_seq += 1_000;
        let mut decider = Decider::new(self.db(), self.next_seq, Default::default());
        for (key, intent) in &self.intents {
            let is_readable = !self.unreadable.contains(key);
            decider.load(if is_readable {
                Row::Readable(intent.clone().into())
            } else {
                Row::Unreadable(*key)
            });
        }
        self.fills.iter().for_each(|(order, fill)| decider.load_fill(*order, fill.clone()));
        self.balances
            .iter()
            .for_each(|(balance, it)| decider.load_available(balance.clone(), &it.total - &it.held));
        let result = work(&mut decider);

        let decided = decider.close();
        self.intents.extend(decided.intents.into_iter().map(|(key, entry)| (key, entry.intent)));
        self.fills.extend(decided.steps.into_iter().filter_map(|(key, _, step)| Some((key, step.fill?))));
        for (balance, movement) in decided.postings.balances {
            let sum = self.balances.entry(balance).or_default();
            sum.total += &movement.total;
            sum.held += &movement.held;
        }
        self.balances.retain(|_, it| *it != BalanceChange::default());
        self.entries.extend(decided.postings.entries);
        self.incidents.extend(decided.incidents);
        self.tasks = decided.tasks;
        self.intact &= !decided.history_lost;
        result
    }

    pub fn key(&self, id: &str) -> IntentKey {
        Namespace::from(&self.tenant).key_of(&id.parse().unwrap())
    }

    pub fn intent(&self, id: &str) -> &Intent {
        &self.intents[&self.key(id)]
    }

    pub fn request(&self, id: &str, body: Value) -> Request {
        let payload = Submission::parse(body.to_string().as_bytes()).unwrap().payload;
        Request::submit(&self.tenant, id.parse().unwrap(), payload)
    }

    pub fn submit(&mut self, id: &str, body: Value) -> Reply {
        let request = self.request(id, body);
        self.decide(|decider| decider.answer(&request))
    }

    pub fn abandon(&mut self, id: &str) -> Reply {
        let request = Request::abandon(&self.tenant, id.parse().unwrap());
        self.decide(|decider| decider.answer(&request))
    }

    /// Submits the intent, and gives it its claim and its permit.
    pub fn send(&mut self, id: &str, body: Value) -> IntentKey {
        assert_eq!(self.submit(id, body), Reply::Recorded);
        self.take_permit(self.key(id));
        self.key(id)
    }

    pub fn take_permit(&mut self, key: IntentKey) {
        let db = self.db();
        let intent = self.intents.get_mut(&key).unwrap();
        assert!(intent.claim(0, db.now) && intent.take_permit(1, &db, false), "{intent:?}");
    }

    /// The right record of an intent that has just arrived, with `fields` changed.
    pub fn record_of(&self, key: IntentKey, fields: Value) -> Value {
        let intent = &self.intents[&key];
        let common = json!({
            "tenant": "acme", "ref": key.reference, "payload_hash": intent.hash, "kind": intent.kind,
            "account": "main", "instrument": "BTC-USD", "version": 1, "at": START, "status": "applied",
        });
        let figures = intent.order().map_or(json!({}), |order| {
            json!({
                "status": "live", "venue_order_id": "7", "side": order.side, "quantity": order.quantity,
                "price": order.price, "filled_quantity": "0", "filled_notional": "0",
            })
        });
        with(with(common, figures), fields)
    }

    /// The venue reports on the order `o`.
    pub fn report(&mut self, version: u64, fields: Value) {
        self.receive(&self.record_of(self.key("o"), with(json!({"version": version}), fields)), Source::Feed);
    }

    pub fn receive(&mut self, record: &Value, source: Source) {
        let record = Record::parse(&record.to_string()).unwrap();
        let key = IntentKey { tenant: self.tenant.id, reference: record.reference };
        let evidence =
            Evidence { venue: "north".into(), journal: 1, source, proof: Proof::Record(record.into()) };
        self.signal(key, Signal::Evidence(evidence));
    }

    pub fn reject(&mut self, key: IntentKey, code: &str) {
        let rejection = self.record_of(key, json!({"status": "rejected", "reason": {"code": code}}));
        self.receive(&rejection, Source::Answer);
    }

    pub fn fence(&mut self, key: IntentKey) {
        let evidence =
            Evidence { venue: "north".into(), journal: 1, source: Source::Query, proof: Proof::Fence };
        self.signal(key, Signal::Evidence(evidence));
    }

    pub fn signal(&mut self, key: IntentKey, signal: Signal) {
        self.decide(|decider| decider.apply(key, &signal));
    }

    /// Moves the clock, and then runs the sweep once.
    pub fn pass(&mut self, time: TimeDelta) {
        self.now += time;
        let is_due = |intent: &&Intent| intent.due_at.is_some_and(|at| at <= self.now);
        let due = Vec::from_iter(self.intents.values().filter(is_due).map(|intent| intent.key));
        self.decide(|decider| due.iter().for_each(|key| decider.apply(*key, &Signal::Due)));
    }

    /// Such as "BTC 1, USD 100 (40 held)". Another account's balances have a star.
    pub fn money(&self) -> String {
        let show = |(balance, BalanceChange { total, held }): (&BalanceKey, &BalanceChange)| {
            let star = if balance.account == self.tenant.salt.account("main") { "" } else { "*" };
            let held = if held.is_zero() { String::new() } else { format!(" ({held} held)") };
            format!("{star}{} {total}{held}", balance.asset)
        };
        let mut lines = Vec::from_iter(self.balances.iter().map(show));
        lines.sort();
        lines.join(", ")
    }

    pub fn balance(&self, asset: &str) -> BalanceChange {
        let balance = BalanceKey {
            tenant: self.tenant.id,
            account: self.tenant.salt.account("main"),
            asset: asset.into(),
        };
        self.balances.get(&balance).cloned().unwrap_or_default()
    }

    pub fn has_incident(&self, kind: IncidentKind) -> bool {
        self.incidents.iter().any(|incident| incident.kind == kind)
    }
}
