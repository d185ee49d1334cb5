//! An account's key acts as if its tenant had no other account.
//!
//! Ann and Bob share one tenant and the same ids. Each also has a twin who is alone in another tenant and makes the
//! same calls, and every reply must equal the twin's.

use super::{EventStream, broker, customer, operations, put_tenant};
use crate::world::{Reply, Tenant, World, buy, decimal, patient, until, with};
use protocol::client::Listing;
use rand::rngs::StdRng;
use rand::seq::{IndexedRandom, SliceRandom};
use rand::{RngExt, SeedableRng};
use reqwest::Method;
use serde_json::{Value, json};
use std::collections::BTreeSet;
use std::sync::LazyLock;

const SEED: u64 = 1;
const ROUNDS: usize = 2;

static OPERATIONS: LazyLock<Vec<(String, Method, String)>> =
    LazyLock::new(|| operations(include_str!("../../../schemas/client.openapi.json")));

#[derive(Clone, Copy, strum::VariantArray)]
enum Move {
    Place,
    Repeat,
    Overspend,
    Replace,
    Amend,
    Cancel,
    CancelAll,
    Abandon,
    Batch,
    Switch,
    GetFilled,
    TargetTheOthersRef,
    NameTheOther,
    Look,
}

#[tokio::test]
async fn an_account_sees_the_same_whether_or_not_another_exists() {
    // No answer may be late in one tenant alone.
    let world = World::with(|setup| setup.file.answer_timeout = "60s").await;
    put_tenant(&world, "shared", &broker()).await;
    let mut ann = Twins::new(&world, "ann", "900000").await;
    let mut bob = Twins::new(&world, "bob", "800000").await;
    let mut rng = StdRng::seed_from_u64(SEED);

    let moves = <Move as strum::VariantArray>::VARIANTS;
    for _ in 0..ROUNDS {
        let mut deck = Vec::from_iter(moves.iter().flat_map(|it| [(true, *it), (false, *it)]));
        deck.shuffle(&mut rng);
        let opening = [(true, Move::Place), (false, Move::Place)].repeat(2);
        for (is_anns, next) in opening.into_iter().chain(deck) {
            let (own, other) = if is_anns { (&mut ann, &bob) } else { (&mut bob, &ann) };
            own.play(next, other, &mut rng).await;
        }
    }
    bob.play(Move::Place, &ann, &mut rng).await;
    ann.lets_the_switch_fire().await;
    assert!(!open_orders(&bob.crowded).await.intents.is_empty());
    ann.look(&bob, &mut rng).await;
    bob.look(&ann, &mut rng).await;

    for mut twins in [ann, bob] {
        twins.compare_streams().await;
        assert_eq!(twins.called, OPERATIONS.iter().map(|(id, ..)| id.as_str()).collect());
        let outcomes = [
            "payload_conflict",
            "target_not_found",
            "not_replaceable",
            "abandoned",
            "forbidden",
            "not_found",
            "VENUE_CONFIRMED_APPLIED",
            "VENUE_CONFIRMED_CANCELED",
            "trade",
        ];
        let is_missing = |outcome: &&str| !twins.transcript.contains(&format!("\"{outcome}\""));
        assert_eq!(Vec::from_iter(outcomes.into_iter().filter(is_missing)), [""; 0], "the run was too tame");
    }
}

#[derive(Clone, Debug, Default)]
struct Call {
    operation: &'static str,
    /// For the gap in the path.
    name: String,
    query: String,
    body: String,
    wants_csv: bool,
}

impl Call {
    fn to(operation: &'static str) -> Self {
        Self { operation, ..Self::default() }
    }

    fn about(self, name: &str) -> Self {
        Self { name: name.into(), ..self }
    }

    fn query(self, query: &str) -> Self {
        Self { query: query.into(), ..self }
    }

    fn body(self, body: Value) -> Self {
        Self { body: body.to_string(), ..self }
    }

    fn route(&self) -> (&'static Method, &'static str) {
        let (_, method, path) = OPERATIONS.iter().find(|(id, ..)| id == self.operation).unwrap();
        (method, path)
    }

    /// Every page of the reply.
    async fn by(&self, client: &Tenant) -> Value {
        let (method, path) = self.route();
        let segments = path.split('/').map(|it| if it.starts_with('{') { self.name.as_str() } else { it });
        let path = format!("{}?{}", Vec::from_iter(segments).join("/"), self.query);
        let accept = if self.wants_csv { "text/csv" } else { "application/json" };
        let (mut pages, mut cursor) = (Vec::new(), Some(String::new()));
        while let Some(more) = cursor {
            let request =
                client.api.request(method.clone(), &format!("{path}{more}")).header("accept", accept);
            let reply = Reply::to(request.body(self.body.clone())).await.unwrap();
            assert!(reply.status < 500 && reply.status != 400, "{self:?}: {reply:?}");
            let body =
                if self.wants_csv && reply.status == 200 { rows_of(&reply.text) } else { reply.read() };
            cursor = body["next_cursor"].as_str().map(|cursor| format!("&cursor={cursor}"));
            let is_replay = reply.headers.contains_key("idempotent-replayed");
            pages.push(json!({"status": reply.status, "is_replay": is_replay, "body": body}));
        }
        pages.into()
    }
}

/// One account, in both of its tenants.
struct Twins<'a> {
    world: &'a World,
    crowded: Tenant,
    alone: Tenant,
    streams: [EventStream; 2],
    ids_used: usize,
    /// Each order that got a receipt.
    orders: Vec<Order>,
    called: BTreeSet<&'static str>,
    transcript: String,
}

struct Order {
    body: Value,
    id: String,
    crowded_ref: String,
    alone_ref: String,
}

impl<'a> Twins<'a> {
    async fn new(world: &'a World, account: &str, dollars: &str) -> Self {
        put_tenant(world, account, &broker()).await;
        let crowded = customer(world, "shared", account, dollars).await;
        let alone = customer(world, account, account, dollars).await;
        let streams =
            [EventStream::open(&crowded.api).await.unwrap(), EventStream::open(&alone.api).await.unwrap()];
        let (orders, called, transcript) = Default::default();
        Self { world, crowded, alone, streams, ids_used: 0, orders, called, transcript }
    }

    async fn play(&mut self, next: Move, other: &Twins<'_>, rng: &mut StdRng) {
        let account = self.crowded.account.clone();
        let tag = *["red", "blue"].choose(rng).unwrap();
        let price = rng.random_range(50_000..60_000).to_string();
        let order = patient(with(buy("1", &price), json!({"account": account, "tag": tag})));
        match next {
            Move::Place => self.submit(order).await,
            Move::Repeat => {
                let earlier = self.orders.choose(rng).unwrap().body.clone();
                self.submit(earlier.clone()).await;
                self.submit(with(earlier, json!({"quantity": "2"}))).await;
            }
            Move::Overspend => self.submit(with(order, json!({"quantity": "15"}))).await,
            Move::Replace => {
                let stopped = self.any_id(other, rng);
                self.call(Call::to("abandonIntent").about(&stopped)).await;
                for earlier in [stopped, self.any_id(other, rng)] {
                    self.submit(with(order.clone(), json!({"replaces": earlier}))).await;
                }
            }
            Move::Amend => {
                let amend = patient(json!({"kind": "amend", "expected_version": 1, "price": price}));
                self.submit(with(amend, self.any_target(other, rng))).await;
            }
            Move::Cancel => self.submit(with(json!({"kind": "cancel"}), self.any_target(other, rng))).await,
            Move::CancelAll => {
                self.submit(json!({"kind": "cancel_all", "account": account, "tag": tag})).await
            }
            Move::Abandon => {
                // Neither has used this id yet.
                let id = id_number(self.ids_used.max(other.ids_used) + rng.random_range(1..4));
                self.call(Call::to("abandonIntent").about(&id)).await;
            }
            Move::Batch => {
                let theirs = with(order.clone(), json!({"account": other.crowded.account}));
                let cancel = with(json!({"kind": "cancel"}), self.any_target(other, rng));
                let [order, theirs, cancel] = [order, theirs, cancel].map(|body| self.with_id(body));
                self.call(Call::to("submitBatch").body(json!({"intents": [order, theirs, order, cancel]})))
                    .await;
            }
            Move::Switch => {
                let switch = json!({"seconds": if rng.random() { 600 } else { 0 }, "tag": tag});
                self.call(Call::to("cancelAllAfter").about(&account).body(switch)).await;
            }
            Move::GetFilled => {
                self.submit(order).await;
                self.get_filled().await;
            }
            Move::TargetTheOthersRef => {
                let amend = patient(json!({"kind": "amend", "expected_version": 1, "price": price}));
                let theirs = json!({"target_ref": other.orders.last().unwrap().crowded_ref});
                for request in [amend, json!({"kind": "cancel"})] {
                    self.submit(with(request, theirs.clone())).await;
                }
            }
            Move::NameTheOther => self.name_the_other(other, order).await,
            Move::Look => self.look(other, rng).await,
        }
    }

    /// Both accounts count their ids from the same start.
    fn with_id(&mut self, body: Value) -> Value {
        self.ids_used += 1;
        with(json!({"intent_id": id_number(self.ids_used)}), body)
    }

    /// One that either account has used, or is about to.
    fn any_id(&self, other: &Twins<'_>, rng: &mut StdRng) -> String {
        id_number(rng.random_range(1..self.ids_used.max(other.ids_used) + 3))
    }

    fn any_target(&self, other: &Twins<'_>, rng: &mut StdRng) -> Value {
        let own = self.orders.last().unwrap();
        match rng.random_range(0..4) {
            0 => json!({"target": own.id}),
            1 => json!({"target_ref": own.crowded_ref}),
            2 => json!({"target": other.orders.last().unwrap().id}),
            _ => json!({"target": self.any_id(other, rng)}),
        }
    }

    async fn submit(&mut self, body: Value) {
        let body = self.with_id(body);
        let [crowded, alone] = self.call(Call::to("submitIntent").body(body.clone())).await;
        if crowded[0]["status"] == 202 && crowded[0]["body"]["kind"] == "place" {
            let text = |value: &Value| value.as_str().unwrap().to_owned();
            let [crowded_ref, alone_ref] = [crowded, alone].map(|pages| text(&pages[0]["body"]["ref"]));
            self.orders.push(Order { id: text(&body["intent_id"]), body, crowded_ref, alone_ref });
        }
    }

    /// The venue trades a part of the oldest open order.
    async fn get_filled(&self) {
        for client in [&self.crowded, &self.alone] {
            let Some(order) = open_orders(client).await.intents.into_iter().next() else { continue };
            self.world
                .venue
                .control
                .fill(&client.name, order.reference, decimal("0.25"), None)
                .await
                .unwrap();
            let version = order.venue_acknowledgment.as_ref().unwrap().version;
            client.track(Value::Null, &order).reaches_version(version + 1).await;
        }
    }

    async fn name_the_other(&mut self, other: &Twins<'_>, order: Value) {
        let (them, their_id) = (&other.crowded.account, &other.orders.last().unwrap().id);
        let mut calls = vec![
            Call::to("submitIntent").body(self.with_id(with(order, json!({"account": them})))),
            Call::to("submitIntent").body(self.with_id(json!({"kind": "cancel_all", "account": them}))),
            Call::to("cancelAllAfter").about(them).body(json!({"seconds": 1})),
        ];
        calls.extend(["getBalances", "getExposure", "getPositions"].map(|it| Call::to(it).about(them)));
        let in_query = [
            "getIntent",
            "getHistory",
            "abandonIntent",
            "listIntents",
            "listFills",
            "listMovements",
            "streamEvents",
        ];
        calls.extend(in_query.map(|it| Call::to(it).about(their_id).query(&format!("account={them}"))));
        for call in calls {
            assert_eq!(self.call(call.clone()).await[0][0]["status"], 403, "{call:?}");
        }
    }

    async fn look(&mut self, other: &Twins<'_>, rng: &mut StdRng) {
        let account = &self.crowded.account;
        let mut calls = Vec::from_iter(
            ["getBalances", "getExposure", "getPositions"].map(|it| Call::to(it).about(account)),
        );
        calls.push(Call::to("listMarkets"));
        let filters = ["limit=1000", "state=open", "tag=red&kind=place", "kind=place&order=desc&limit=5"];
        calls.extend(filters.map(|filter| Call::to("listIntents").query(filter)));
        for listing in ["listFills", "listMovements"].map(Call::to) {
            calls.extend([listing.clone().query("limit=2"), Call { wants_csv: true, ..listing }]);
        }
        for orders in [&self.orders, &other.orders] {
            let (order, id) = (orders.choose(rng).unwrap(), self.any_id(other, rng));
            for by_id in ["getIntent", "getHistory"] {
                calls.extend([&order.id, &id].map(|id| Call::to(by_id).about(id)));
            }
            calls.extend(
                ["getIntentByRef", "getHistoryByRef"].map(|it| Call::to(it).about(&order.crowded_ref)),
            );
        }
        for call in calls {
            self.call(call).await;
        }
    }

    async fn lets_the_switch_fire(&mut self) {
        let account = self.crowded.account.clone();
        self.submit(patient(with(buy("1", "1"), json!({"intent_id": "last", "account": account})))).await;
        self.call(Call::to("cancelAllAfter").about(&account).body(json!({"seconds": 1}))).await;
        for client in [&self.crowded, &self.alone] {
            until("the switch has fired", async || open_orders(client).await.intents.is_empty()).await;
        }
        self.settles().await;
    }

    async fn compare_streams(&mut self) {
        self.call(Call::to("abandonIntent").about("the-end")).await;
        let mut seen = Vec::new();
        for stream in &mut self.streams {
            let mut events = Vec::from_iter(stream.read_to("the-end").await.into_iter().map(comparable));
            // The venue's answer and its feed race, so changes to different intents come in either order.
            events.sort_by_key(Value::to_string);
            seen.push(events);
        }
        assert!(seen[0].len() > self.orders.len());
        for (crowded, alone) in seen[0].iter().zip(&seen[1]) {
            assert_eq!(crowded, alone);
        }
        assert_eq!(seen[0].len(), seen[1].len());
    }

    /// Makes the call in both tenants, and compares the replies. The other account's refs go to both as they are.
    async fn call(&mut self, call: Call) -> [Value; 2] {
        let translate = |text: &String| {
            self.orders.iter().fold(text.clone(), |text, it| text.replace(&it.crowded_ref, &it.alone_ref))
        };
        let twin = Call { name: translate(&call.name), body: translate(&call.body), ..call.clone() };
        let replies: [Value; 2] = tokio::join!(call.by(&self.crowded), twin.by(&self.alone)).into();
        let [crowded, alone] = replies.clone().map(comparable);
        assert!(crowded == alone, "{call:?} by {}\n{crowded}\n{alone}", self.crowded.account);
        self.called.insert(call.operation);
        self.transcript += &crowded.to_string();
        if *call.route().0 != Method::GET {
            self.settles().await;
        }
        replies
    }

    async fn settles(&self) {
        until("nothing is unsettled", async || self.world.unsettled().await == 0).await;
    }
}

fn id_number(number: usize) -> String {
    format!("id-{number}")
}

async fn open_orders(client: &Tenant) -> Listing {
    client.api.get("/v1/intents?state=open&order=asc").await.expect(200).read()
}

fn rows_of(csv: &str) -> Value {
    let mut lines = csv.lines().map(|line| line.split(','));
    let header = lines.next().unwrap();
    lines.map(|cells| Value::from_iter(header.clone().zip(cells))).collect()
}

/// Blanks what differs between any two runs.
fn comparable(value: Value) -> Value {
    const VARYING: &[&str] = &[
        "next_cursor",
        "event_cursor",
        "at",
        "received_at",
        "booked_at",
        "fires_at",
        "ref",
        "target_ref",
        "account_key",
        "venue_order_id",
        "fill_id",
        "revision",
        "claim_epoch",
    ];
    match value {
        Value::Array(mut items) => {
            // A busy ledger claims an intent again, which also adds to its revision.
            items.retain(|step| step["basis"] != "claim");
            // A `cancel_all` issues its cancels, which have no ids, in the order of their refs.
            let is_issued = |it: &Value| it["kind"] == "cancel" && it.get("intent_id") == Some(&Value::Null);
            let (mut issued, rest): (Vec<_>, Vec<_>) = items.into_iter().map(comparable).partition(is_issued);
            issued.sort_by_key(Value::to_string);
            [rest, issued].concat().into()
        }
        Value::Object(members) => {
            let hashes_a_ref = members.get("payload").is_some_and(|it| !it["target_ref"].is_null());
            let blank = |(name, value): (String, Value)| {
                let is_varying = VARYING.contains(&&*name) || (name == "payload_hash" && hashes_a_ref);
                let value = match value {
                    Value::String(_) | Value::Number(_) if is_varying => json!("*"),
                    // It is a matter of which came first.
                    Value::String(basis) if basis == "venue_feed" => json!("venue_answer"),
                    other => comparable(other),
                };
                (name, value)
            };
            members.into_iter().map(blank).collect()
        }
        other => other,
    }
}
