//! Tenants and keys by API, by command and in the console, and the record of it all.

use super::{actions, broker, command, customer, delete, markets, new_key, new_operator, put_tenant};
use crate::console::Visitor;
use crate::world::{Api, TenantFile, World, buy, until, with};
use domain::{IncidentKind, State};
use protocol::operator::{Keys, Verb};
use serde_json::{Value, json};

/// Each account's name begins with it.
const CUSTOMER: &str = "customer-";

#[tokio::test]
async fn a_platform_runs_its_tenants_without_the_database_and_each_change_is_recorded() {
    let world = World::start().await;
    signs_up_and_trades_over_http(&world).await;
    putting_back_what_was_read_changes_nothing(&world).await;
    mistakes_name_their_field(&world).await;
    id_scope_is_fixed_by_the_first_intent(&world).await;
    the_commands_need_only_a_token(&world).await;
    the_pages_manage_tenants_and_keys(&world).await;
    changes_through_the_database_are_recorded(&world).await;
    a_halt_by_the_ledger_is_recorded(&world).await;

    let record = json!(actions(&world).await).to_string();
    assert!(!record.contains(CUSTOMER) && !record.contains("ilk_"), "{record}");
}

/// Who did what to which tenant, while `change` ran.
async fn recorded(world: &World, change: impl Future) -> Vec<String> {
    let earlier = actions(world).await.len();
    change.await;
    let later = actions(world).await.into_iter().skip(earlier);
    later.map(|it| format!("{} {} {}", it.operator, it.verb, it.tenant.unwrap_or(it.subject))).collect()
}

async fn signs_up_and_trades_over_http(world: &World) {
    let signing_up = async {
        world.operator.get("/v1/tenants/initech").await.expect_problem(404, "not_found");
        put_tenant(world, "initech", &broker()).await;
        let ann = customer(world, "initech", "customer-ann", "100000").await;

        ann.place(buy("0.5", "64000")).await.reaches(State::VenueConfirmedFilled).await;

        ann.has("USD", "68000", "0").await;
        ann.has("BTC", "0.5", "0").await;
    };
    assert_eq!(
        recorded(world, signing_up).await,
        ["alice change_tenant initech", "alice fund initech", "alice create_key initech"]
    );
}

async fn putting_back_what_was_read_changes_nothing(world: &World) {
    let market = json!({
        "venue": "sandbox", "base": "BRK.B", "quote": "USD", "symbol": "BRK/B", "tick": 0.01, "lot": "1",
        "fee_allowance": "0.001", "multiplier": 100, "settlement": "external", "min_notional": "10",
        "max_notional": "1e6", "max_quantity": "500", "price_band": "0.1", "enabled": false,
    });
    let settings = json!({
        "max_open_orders": 20, "allowed_origins": ["https://app.example.com"], "data_owner": "Légal \"EU\"",
        "retention": {"audit_detail": "7y", "personal_data": "forever"}, "markets": {"BRK B": market},
    });
    let stored = put_tenant(world, "hooli", &settings).await;
    assert_eq!((&stored["max_open_orders"], &stored["data_owner"]), (&json!(20), &settings["data_owner"]));
    assert_eq!(stored["markets"]["BRK B"]["max_notional"], "1000000");

    let round_trips = async {
        for name in ["acme", "initech", "hooli"] {
            let read: Value = world.operator.get(&format!("/v1/tenants/{name}")).await.expect(200).read();
            assert_eq!(put_tenant(world, name, &read).await, read);
        }
        let preview: Value =
            world.operator.put("/v1/tenants/hooli?dry_run=true", "{}").await.expect(200).read();
        assert_eq!(preview["max_open_orders"], Value::Null);
    };
    assert_eq!(recorded(world, round_trips).await, [""; 0]);
    assert_eq!(world.operator.get("/v1/tenants/hooli").await.read::<Value>(), stored);
}

async fn mistakes_name_their_field(world: &World) {
    let in_market = |fields| json!({"markets": {"BTC-USD": with(markets(&["it"])["it"].take(), fields)}});
    for (mistake, field) in [
        (json!({"max_unknown": 0}), "max_unknown"),
        (json!({"max_unkown": 5}), "max_unkown"),
        (json!({"id_scope": "key"}), "id_scope"),
        (json!({"sandbox": {}}), "sandbox"),
        (json!({"allowed_origins": ["*"]}), "allowed_origins"),
        (json!({"retention": {"audit_detail": "6M"}}), "retention.audit_detail"),
        (in_market(json!({"tick": "0,01"})), "markets.BTC-USD.tick"),
        (in_market(json!({"lot": null})), "markets.BTC-USD.lot"),
        (in_market(json!({"venue": "nowhere"})), "markets.BTC-USD.venue"),
        (in_market(json!({"fee_allowance": null})), "markets.BTC-USD.fee_allowance"),
    ] {
        let problem =
            world.operator.put("/v1/tenants/vandelay", mistake).await.expect_problem(400, "invalid_request");
        assert_eq!(problem["fields"], json!([field]), "{problem}");
    }
    for not_a_table in ["", "[]", "sandbox = true"] {
        world.operator.put("/v1/tenants/vandelay", not_a_table).await.expect_problem(400, "invalid_request");
    }
    world.operator.get("/v1/tenants/vandelay").await.expect(404);
    let problem =
        world.operator.put("/v1/tenants/Van%20Delay", broker()).await.expect_problem(400, "invalid_request");
    assert_eq!(problem["fields"], json!(["tenant"]));

    for (mistake, field) in [
        (json!({"label": "two\nlines"}), "label"),
        (json!({"account": ""}), "account"),
        (json!({"expires_at": "2020-01-01T00:00:00Z"}), "expires_at"),
    ] {
        let reply = world.operator.post("/v1/tenants/initech/keys", mistake).await;
        assert_eq!(reply.expect_problem(400, "invalid_request")["fields"], json!([field]));
    }
}

async fn id_scope_is_fixed_by_the_first_intent(world: &World) {
    let (path, by_tenant) = ("/v1/tenants/stark", with(broker(), json!({"id_scope": "tenant"})));
    let is_refused = async |settings: &Value, because: &str| {
        let problem = world.operator.put(path, settings).await.expect_problem(409, "conflict");
        assert!(problem["detail"].as_str().unwrap().contains(because), "{problem}");
    };
    put_tenant(world, "stark", &by_tenant).await;
    put_tenant(world, "stark", &broker()).await;
    let (id, _) = new_key(world, "stark", json!({"account": "customer-bob"})).await;
    is_refused(&by_tenant, "it has keys that trade for one account").await;
    delete(&world.operator, &format!("{path}/keys/{id}")).await.expect(200);
    put_tenant(world, "stark", &by_tenant).await;

    let (_, key) = new_key(world, "stark", json!({})).await;
    until("it has an intent", async || key.post("/v1/intents/first/abandon", "").await.status == 200).await;

    is_refused(&broker(), "it has intents").await;
    let by_file = world.ledger.apply("[tenants.stark]\nsandbox = true\nid_scope = 'account'").await;
    assert!(by_file.unwrap_err().to_string().contains("it has intents"));
}

async fn the_commands_need_only_a_token(world: &World) {
    let run = async |line: &str| command(world, &world.operator, line).await;
    let commands = async {
        std::fs::write(world.dir.path().join("wonka.json"), broker().to_string()).unwrap();
        run("tenant put wonka wonka.json --dry-run").await.unwrap();
        assert!(run("tenant show wonka").await.unwrap_err().contains("no such tenant"));
        let stored = run("tenant put Wonka wonka.json").await.unwrap();
        assert!(stored.contains(r#""id_scope": "account""#), "{stored}");
        assert_eq!(run("tenant show wonka").await.unwrap(), stored);

        let secret =
            run("tenant key create wonka --account customer-cy --label app --expires-in 90d").await.unwrap();
        let cy = Api::new(&world.acme.api.url, &secret);
        cy.get("/v1/accounts/customer-cy/balances").await.expect(200);
        run("tenant key create wonka --read-only").await.unwrap();
        let listed = run("tenant key list wonka --account customer-cy").await.unwrap();
        let [_, row] = Vec::from_iter(listed.lines())[..] else { panic!("{listed}") };
        let [id, "trade", _, "-", expiry, "customer-cy", "app"] = Vec::from_iter(row.split_whitespace())[..]
        else {
            panic!("{listed}")
        };
        assert_ne!(expiry, "-");

        assert!(run(&format!("tenant key revoke acme {id}")).await.unwrap_err().contains("no such key"));
        for _ in 0..2 {
            run(&format!("tenant key revoke wonka {id}")).await.unwrap();
        }
        until("the key is refused", async || cy.get("/v1/intents").await.status == 401).await;
    };
    let verbs = ["change_tenant", "create_key", "create_key", "revoke_key"];
    assert_eq!(recorded(world, commands).await, verbs.map(|verb| format!("alice {verb} wonka")));
}

async fn the_pages_manage_tenants_and_keys(world: &World) {
    let reader = new_operator(world, "rita --role read").await;
    let rita = Visitor::sign_in(&reader.url, &reader.secret).await;
    let alice = Visitor::sign_in(&world.operator.url, &world.operator.secret).await;
    let (page, settings) = ("/tenants/tyrell", broker().to_string());
    let add = [("act", "put_tenant"), ("is_new", "true"), ("tenant", "tyrell"), ("settings", &settings)];
    let make_key = [
        ("act", "create_key"),
        ("tenant", "tyrell"),
        ("label", "<b>App"),
        ("access", "trade"),
        ("account", "customer-di"),
        ("expires_at", "2999-12-31"),
    ];
    let visit = async {
        rita.post("/tenants", &add).await.expect(403);
        alice.post("/tenants", &add).await.expect(303);
        assert!(alice.post("/tenants", &add).await.expect(400).text.contains("a tenant that exists"));
        assert!(rita.get("/tenants").await.expect(200).text.contains(page));

        rita.post(page, &make_key).await.expect(403);
        let made = alice.post(page, &make_key).await.expect(200).text;
        let secret = made.split_once(r#"id="secret">"#).unwrap().1.split('<').next().unwrap();
        let di = Api::new(&world.acme.api.url, secret);
        di.get("/v1/accounts/customer-di/balances").await.expect(200);
        let shown = alice.get(page).await.expect(200).text;
        assert!(shown.contains("&lt;b&gt;App") && shown.contains("customer-di") && !shown.contains(secret));
        let shown = rita.get(page).await.expect(200).text;
        assert!(shown.contains("BTC-USD") && !shown.contains("customer-di"), "{shown}");

        let Keys { keys, .. } = world.operator.get("/v1/tenants/tyrell/keys").await.expect(200).read();
        assert_eq!(json!(keys[0].expires_at), "2999-12-31T00:00:00Z");
        let id = keys[0].id.to_string();
        alice.post(page, &[("act", "revoke_key"), ("tenant", "tyrell"), ("id", &id)]).await.expect(303);
        until("the key is refused", async || di.get("/v1/intents").await.status == 401).await;
    };
    let verbs = ["change_tenant", "create_key", "revoke_key"];
    assert_eq!(recorded(world, visit).await, verbs.map(|verb| format!("alice {verb} tyrell")));
}

async fn changes_through_the_database_are_recorded(world: &World) {
    let run = async |line: &str| world.ledger.run(&Vec::from_iter(line.split(' '))).await.unwrap();
    let nowhere = rig::Port::reserve().unwrap();
    let appendix = format!("[venues.spare]\nurl = '{}'", nowhere.url());
    let file = TenantFile { max_unknown: 7, appendix, ..TenantFile::default() };
    let changes = async {
        world.apply(&file).await;
        world.apply(&file).await;
        let key = run("tenant key create acme --read-only --account customer-ed --json").await;
        run(&format!("tenant key revoke acme {}", key.parse::<Value>().unwrap()["id"])).await;
        run("venue retire spare --force").await;
    };
    let expected = [
        "change_venue venue spare",
        "change_tenant acme",
        "change_tenant globex",
        "create_key acme",
        "revoke_key acme",
        "retire_venue venue spare",
    ];
    assert_eq!(recorded(world, changes).await, expected.map(|it| format!("(database) {it}")));

    let change = actions(world).await.into_iter().rfind(|it| it.verb == Verb::ChangeTenant).unwrap();
    assert!(change.note.as_ref().unwrap().contains("- max_unknown = 1000\n+ max_unknown = 7"), "{change:?}");
}

async fn a_halt_by_the_ledger_is_recorded(world: &World) {
    world.venue.process.forget().unwrap();
    world.venue.process.start().await.unwrap();
    let incident = world.incident(IncidentKind::JournalChanged).await;

    let halt = actions(world).await.into_iter().find(|it| it.verb == Verb::Halt).unwrap();
    assert_eq!((&*halt.operator, &*halt.subject), ("(ledger)", "venue sandbox"));
    assert_eq!(halt.note, Some(incident.detail));
}
