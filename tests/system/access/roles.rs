//! Every route of the operator API, with every role and every limit on tenants.

use super::{actions, gate_run, new_key, new_operator, operations, with_test_url};
use crate::console::Visitor;
use crate::world::{Api, Reply, World, buy};
use protocol::operator::Role::{self, Act, Admin, Fund, Prices, Read};
use protocol::operator::{Operator, Proposal};
use serde_json::{Value, json};
use std::collections::BTreeSet;

const EVERYONE: &[Role] = &[Read, Fund, Prices, Act, Admin];
const READERS: &[Role] = &[Read, Act, Admin];
const PRICE_READERS: &[Role] = &[Read, Prices, Act, Admin];
const PRICE_SETTERS: &[Role] = &[Prices, Act, Admin];
const FUNDERS: &[Role] = &[Fund, Act, Admin];
const ACTORS: &[Role] = &[Act, Admin];
const ADMINS: &[Role] = &[Admin];

/// What a call concerns, and so which operators it is open to.
#[derive(Clone, Copy)]
enum About {
    /// Those tenants that the operator serves.
    TheirOwn,
    /// To another tenant's operator, it does not exist.
    Acme,
    WholeLedger,
}

/// An operation's id, who may call it, what it concerns, and the status that they then get. A 409 has passed every
/// check of the caller: its intent, incident or proposal is closed, or no history is lost.
#[rustfmt::skip]
const TABLE: &[(&str, &[Role], About, u16)] = {
    use About::{Acme, TheirOwn, WholeLedger};
    &[
        ("operator",              EVERYONE,      TheirOwn,    200),
        ("sign_in_link",          READERS,       TheirOwn,    200),
        ("status",                READERS,       TheirOwn,    200),
        ("actions",               READERS,       TheirOwn,    200),
        ("escalations",           READERS,       TheirOwn,    200),
        ("search",                READERS,       TheirOwn,    200),
        ("incidents",             READERS,       TheirOwn,    200),
        ("proposals",             READERS,       TheirOwn,    200),
        ("gates",                 READERS,       TheirOwn,    200),
        ("halts",                 READERS,       TheirOwn,    200),
        ("venues",                READERS,       TheirOwn,    200),
        ("sessions",              READERS,       TheirOwn,    200),
        ("tenant",                READERS,       Acme,        200),
        ("intent",                READERS,       Acme,        200),
        ("incident",              READERS,       Acme,        200),
        ("proposal",              READERS,       Acme,        200),
        ("proposed_intents",      READERS,       Acme,        200),
        ("reference_prices",      PRICE_READERS, Acme,        200),
        ("set_reference_prices",  PRICE_SETTERS, Acme,        200),
        ("fund",                  FUNDERS,       Acme,        200),
        ("transfer",              FUNDERS,       Acme,        200),
        ("enter_lost_withdrawal", ACTORS,        Acme,        409),
        ("adjust",                ACTORS,        Acme,        200),
        ("assign",                ACTORS,        Acme,        200),
        ("comment",               ACTORS,        Acme,        200),
        ("requery",               ACTORS,        Acme,        409),
        ("attest",                ACTORS,        Acme,        409),
        ("assign_many",           ACTORS,        Acme,        409),
        ("requery_many",          ACTORS,        Acme,        409),
        ("fence_many",            ACTORS,        Acme,        409),
        ("cancel",                ACTORS,        Acme,        409),
        ("resolve",               ACTORS,        Acme,        409),
        ("approve",               ACTORS,        Acme,        409),
        ("decline",               ACTORS,        Acme,        409),
        ("erase",                 ACTORS,        Acme,        200),
        ("halt_account",          ACTORS,        Acme,        200),
        ("resume_account",        ACTORS,        Acme,        200),
        ("halt_market",           ACTORS,        Acme,        200),
        ("resume_market",         ACTORS,        Acme,        200),
        ("halt_tenant",           ACTORS,        Acme,        200),
        ("resume_tenant",         ACTORS,        Acme,        200),
        ("halt_venue",            ACTORS,        WholeLedger, 200),
        ("resume_venue",          ACTORS,        WholeLedger, 200),
        // The venue has no FIX session.
        ("change_session",        ACTORS,        WholeLedger, 404),
        ("record_gate",           ACTORS,        WholeLedger, 200),
        ("record_venue_gate",     ACTORS,        WholeLedger, 200),
        ("accept_risk",           ACTORS,        Acme,        200),
        ("accept_risks",          ACTORS,        Acme,        200),
        ("withdraw_risks",        ACTORS,        Acme,        200),
        ("put_tenant",            ADMINS,        WholeLedger, 200),
        ("keys",                  ADMINS,        Acme,        200),
        ("create_key",            ADMINS,        Acme,        201),
        ("revoke_key",            ADMINS,        Acme,        200),
    ]
};

/// Makes valid requests about acme's things, so that only the caller can be at fault.
struct Requests {
    operations: Vec<(String, reqwest::Method, String)>,
    reference: String,
    key: i32,
    settings: Value,
    gate_run: Value,
}

impl Requests {
    /// Acme gets an intent, a key, the incident 1 and the proposal 1.
    async fn prepare(world: &World) -> Self {
        world.ledger.apply(&with_test_url(&world.venue.url_for_ledger())).await.unwrap();
        let refused = world.acme.submit(buy("1000", "60000")).await.expect_refusal("insufficient_funds");
        let requests = Self {
            operations: operations(include_str!("../../../schemas/operator.openapi.json")),
            reference: refused.reference.to_string(),
            key: new_key(world, "acme", json!({})).await.0,
            settings: world.operator.get("/v1/tenants/acme").await.expect(200).read(),
            gate_run: gate_run(world, &[9]),
        };
        let incident = "INSERT INTO incident (kind, cause, tenant_id, detail) \
                        SELECT 'record_conflict', '', id, '' FROM tenant WHERE name = 'acme'";
        sqlx::query(incident).execute(&world.db).await.unwrap();
        requests.send(&world.operator, "resolve").await.expect(200);
        assert_eq!(requests.send(&world.operator, "adjust").await.expect(200).read::<Proposal>().id, 1);
        requests.send(&world.operator, "decline").await.expect(200);
        requests
    }

    async fn send(&self, api: &Api, operation: &str) -> Reply {
        let (_, method, path) = self.operations.iter().find(|(id, ..)| id == operation).unwrap();
        let names = [
            ("keys/{id}", &*format!("keys/{}", self.key)),
            ("{id}", "1"),
            ("{ref}", &self.reference),
            ("{tenant}", "acme"),
            ("{venue}", "sandbox"),
            ("{instrument}", "BTC-USD"),
            ("{account}", "demo"),
            ("{control}", "9"),
        ];
        let mut path = names.iter().fold(path.clone(), |path, (gap, name)| path.replace(gap, name));
        if matches!(operation, "accept_risks" | "withdraw_risks") {
            path += "?tenant=acme";
        }
        let mut request = api.request(method.clone(), &path);
        if matches!(method.as_str(), "POST" | "PUT") {
            request = request.json(&self.body(operation));
        }
        Reply::to(request).await.unwrap()
    }

    fn body(&self, operation: &str) -> Value {
        match operation {
            "search" => json!({"id": "unused"}),
            "set_reference_prices" => json!({"BTC-USD": "64000"}),
            "fund" => json!({"funding_id": "in", "account": "demo", "asset": "USD", "amount": 1}),
            "enter_lost_withdrawal" => {
                json!({"funding_id": "out", "account": "demo", "asset": "USD", "amount": -1})
            }
            "transfer" => {
                json!({"transfer_id": "over", "from": "demo", "to": "ann", "asset": "USD", "amount": 1})
            }
            "adjust" => {
                json!({"account": "demo", "instrument": "BTC-USD", "quantity": 1, "evidence": "Seen."})
            }
            "assign" => json!({"assignee": "alice"}),
            "assign_many" | "requery_many" => json!({"select": {"all": true, "tenant": "acme"}}),
            "fence_many" => json!({"select": {"all": true, "tenant": "acme"}, "evidence": "Seen."}),
            "comment" => json!({"text": "Seen."}),
            "attest" => json!({"fence": true, "evidence": "Seen."}),
            "erase" => json!({"account": "ann", "reason": "Asked for."}),
            "change_session" => json!({"reset": true, "reason": "Agreed."}),
            "record_gate" | "record_venue_gate" => self.gate_run.clone(),
            "accept_risk" | "accept_risks" => json!({"control": 9, "reason": "Capped."}),
            "put_tenant" => self.settings.clone(),
            "create_key" => json!({"label": "App"}),
            _ => json!({"reason": "Agreed."}),
        }
    }
}

#[tokio::test]
async fn each_route_is_open_to_its_roles_and_tenants_alone() {
    let world = World::start().await;
    let requests = Requests::prepare(&world).await;
    assert_eq!(
        BTreeSet::from_iter(TABLE.iter().map(|(operation, ..)| *operation)),
        BTreeSet::from_iter(requests.operations.iter().map(|(id, ..)| id.as_str())),
        "the table must have every operation"
    );
    let (store, mut callers) = (world.store(), Vec::new());
    for &role in EVERYONE {
        for limit in [None, Some("acme"), Some("globex")] {
            let name = format!("{role}.{}", limit.unwrap_or("all"));
            let operator = Operator { name, role, tenants: limit.map(|tenant| vec![tenant.into()]) };
            let token = store.create_operator(&operator, None, None).await.unwrap();
            callers.push((role, limit, Api::new(&world.operator.url, &token)));
        }
    }

    let mut wrong = Vec::new();
    for &(operation, roles, about, when_allowed) in TABLE {
        for (role, limit, api) in &callers {
            let expected = match (about, limit) {
                _ if !roles.contains(role) => 403,
                (About::WholeLedger, Some(_)) => 403,
                (About::Acme, Some("globex")) => 404,
                _ => when_allowed,
            };
            if operation == "withdraw_risks" {
                requests.send(&world.operator, "accept_risks").await.expect(200);
            }
            // Each caller's halt is one of its own, and a resume that names none needs there to be at most one.
            sqlx::query("DELETE FROM halt WHERE id > (SELECT min(id) FROM halt)")
                .execute(&world.db)
                .await
                .unwrap();
            let Reply { status, text, .. } = requests.send(api, operation).await;
            if status != expected {
                wrong.push(format!("{operation} as {role} of {limit:?} is {status}, not {expected}: {text}"));
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    let record = actions(&world).await;
    let left_a_mark =
        BTreeSet::from_iter(record.iter().map(|it| &*it.operator).filter(|name| name.contains('.')));
    assert_eq!(Vec::from_iter(left_a_mark), ["act.acme", "act.all", "admin.acme", "admin.all", "fund.all"]);

    fund_and_prices_open_no_page(&world).await;
    an_expired_token_opens_nothing(&world, &requests).await;
}

async fn fund_and_prices_open_no_page(world: &World) {
    let token = new_operator(world, "dora").await;
    let dora = Visitor::sign_in(&token.url, &token.secret).await;
    for role in ["fund", "prices"] {
        world.ledger.run(&["operator", "change", "dora", "--role", role]).await.unwrap();
        for page in ["/", "/tenants/acme", "/markets", "/actions"] {
            dora.get(page).await.expect(403);
        }
        let price = [("act", "set_price"), ("tenant", "acme"), ("instrument", "BTC-USD"), ("price", "1")];
        dora.post("/markets", &price).await.expect(403);
    }
}

async fn an_expired_token_opens_nothing(world: &World, requests: &Requests) {
    let in_the_past = world.ledger.run(&["operator", "create", "eve", "--expires-at", "2020-01-01"]).await;
    assert!(in_the_past.unwrap_err().to_string().contains("must be in the future"));
    let expiring = new_operator(world, "eve --role admin --expires-in 1h").await;
    let lasting = Api::new(&expiring.url, &world.ledger.run(&["operator", "token", "eve"]).await.unwrap());
    let session = Visitor::sign_in(&expiring.url, &expiring.secret).await;
    let link: Value = requests.send(&expiring, "sign_in_link").await.expect(200).read();

    let an_hour_passes = "UPDATE operator_token SET expires_at = expires_at - interval '1 hour'";
    sqlx::query(an_hour_passes).execute(&world.db).await.unwrap();

    for (operation, ..) in TABLE {
        requests.send(&expiring, operation).await.expect_problem(401, "unauthorized");
    }
    assert!(session.get("/").await.expect(303).headers["location"].to_str().unwrap().starts_with("/sign-in"));
    let stranger = Visitor::signed_out(&expiring.url);
    stranger.get(link["path"].as_str().unwrap()).await.expect(403);
    stranger.post("/sign-in", &[("token", &expiring.secret)]).await.expect(403);
    lasting.get("/v1/status").await.expect(200);
}
