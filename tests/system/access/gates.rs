//! One run of the gate serves many markets. The runs here are made up: `crate::gate` has the drills.

use super::{actions, command, customer, delete, gate_run, markets, new_operator, put_tenant, with_test_url};
use crate::world::{World, buy, with};
use protocol::gate::{Gates, MarketGate};
use protocol::operator::Verb;
use serde_json::{Value, json};

const VENUES_GATE: &str = "/v1/venues/sandbox/gate";

/// A tenant that trades real money, and has named no owners and no retention.
fn careless(names: &[&str]) -> Value {
    json!({"id_scope": "account", "markets": markets(names)})
}

fn careful(names: &[&str]) -> Value {
    let duties = json!({
        "data_owner": "Legal", "on_call_owner": "Desk", "order_state_owner": "Gateway",
        "retention": {"audit_detail": "7y", "personal_data": "90d"},
    });
    with(careless(names), duties)
}

/// Checks a tenant's markets, in the order of their names.
async fn has(world: &World, tenant: &str, expected: &[&str]) {
    let describe = |market: &MarketGate| {
        let failures = market.result.iter().flat_map(|result| result.failures());
        let failures = String::from_iter(failures.map(|(control, _)| format!(" {}", control.number)));
        format!("{}, {}{failures}", if market.takes_orders { "open" } else { "closed" }, market.standing())
    };
    let Gates { mut markets } =
        world.operator.get(&format!("/v1/gates?tenant={tenant}")).await.expect(200).read();
    markets.sort_by_key(|market| market.instrument.clone());
    assert_eq!(Vec::from_iter(markets.iter().map(describe)), expected, "{tenant}");
}

#[tokio::test]
async fn a_venue_is_drilled_once_for_all_the_markets_whose_tenants_qualify() {
    let world = World::start().await;
    world.ledger.apply(&with_test_url(&world.venue.url_for_ledger())).await.unwrap();
    one_run_covers_a_tenant_or_a_venue(&world).await;
    a_new_market_gets_the_go_if_its_tenant_qualifies(&world).await;
    a_no_go_closes_all_until_its_risk_is_accepted(&world).await;
    a_go_does_not_outlast_the_venues_url(&world).await;
}

async fn one_run_covers_a_tenant_or_a_venue(world: &World) {
    put_tenant(world, "initech", &careful(&["BTC-USD", "ETH-USD"])).await;
    put_tenant(world, "stark", &careful(&["BTC-USD"])).await;
    put_tenant(world, "hooli", &careless(&["BTC-USD"])).await;
    let (go, for_initech) = (gate_run(world, &[]), format!("{VENUES_GATE}?tenant=initech"));
    let limited = new_operator(world, "ivy --role admin --tenant initech").await;
    for path in [VENUES_GATE, &for_initech, "/v1/tenants/initech/markets/BTC-USD/gate"] {
        limited.post(path, &go).await.expect_problem(403, "forbidden");
    }
    has(world, "initech", &["closed, No result"; 2]).await;

    world.operator.post(&for_initech, &go).await.expect(200);
    has(world, "initech", &["open, Go"; 2]).await;
    has(world, "stark", &["closed, No result"]).await;

    world.operator.post(VENUES_GATE, &go).await.expect(200);
    has(world, "stark", &["open, Go"]).await;
    has(world, "hooli", &["closed, No-Go 12 13"]).await;
    customer(world, "stark", "ann", "60000").await.rest(buy("1", "60000")).await;
    let refused = customer(world, "hooli", "ann", "60000").await.submit(buy("1", "60000")).await;
    refused.expect_refusal("market_not_enabled");

    // The evidence of a shared run is about another tenant's orders.
    assert!(world.operator.get("/v1/gates?tenant=initech").await.text.contains("Drilled as acme"));
    assert!(!limited.get("/v1/gates").await.expect(200).text.contains("acme"));
}

async fn a_new_market_gets_the_go_if_its_tenant_qualifies(world: &World) {
    put_tenant(world, "stark", &careful(&["BTC-USD", "ETH-USD"])).await;
    has(world, "stark", &["open, Go"; 2]).await;
    put_tenant(world, "wonka", &careful(&["BTC-USD"])).await;
    customer(world, "wonka", "ann", "60000").await.rest(buy("1", "60000")).await;

    put_tenant(world, "hooli", &careless(&["BTC-USD", "ETH-USD"])).await;
    has(world, "hooli", &["closed, No-Go 12 13", "closed, No result"]).await;
    put_tenant(world, "hooli", &careful(&["BTC-USD", "ETH-USD"])).await;
    has(world, "hooli", &["open, Go"; 2]).await;
}

async fn a_no_go_closes_all_until_its_risk_is_accepted(world: &World) {
    let run = async |line| command(world, &world.operator, line).await;
    let bob = customer(world, "initech", "bob", "60000").await;
    world.operator.post(VENUES_GATE, gate_run(world, &[9])).await.expect(200);
    put_tenant(world, "wonka", &careful(&["BTC-USD", "ETH-USD"])).await;
    has(world, "wonka", &["closed, No-Go 9", "closed, No result"]).await;
    bob.submit(buy("1", "60000")).await.expect_refusal("market_not_enabled");

    let risk = json!({"control": 9, "reason": "Capped."});
    world.operator.post("/v1/gates/accepted-risks", &risk).await.expect_problem(400, "invalid_request");
    let limited = new_operator(world, "sam --tenant stark").await;
    limited.post("/v1/gates/accepted-risks?venue=sandbox", &risk).await.expect(200);
    has(world, "stark", &["open, No-Go 9"; 2]).await;
    has(world, "initech", &["closed, No-Go 9"; 2]).await;

    run("gate accept --venue sandbox --control 9 --reason Capped").await.unwrap();
    has(world, "wonka", &["open, No-Go 9", "closed, No result"]).await;
    bob.rest(buy("0.5", "60000")).await;

    delete(&limited, "/v1/gates/accepted-risks/9?venue=sandbox").await.expect(200);
    has(world, "stark", &["closed, No-Go 9"; 2]).await;
    has(world, "initech", &["open, No-Go 9"; 2]).await;
    run("gate withdraw --venue sandbox --control 9").await.unwrap();
    has(world, "initech", &["closed, No-Go 9"; 2]).await;
    bob.submit(buy("0.5", "60000")).await.expect_refusal("market_not_enabled");
    assert!(
        run("gate withdraw --venue sandbox --control 9").await.unwrap_err().contains("no such accepted risk")
    );

    let initechs = actions(world).await.into_iter().filter(|it| it.tenant.as_deref() == Some("initech"));
    let about_risks = initechs.filter(|it| matches!(it.verb, Verb::AcceptRisk | Verb::WithdrawRisk));
    assert_eq!(
        Vec::from_iter(about_risks.map(|it| format!("{} {}", it.verb, it.subject))),
        ["accept_risk", "withdraw_risk"].map(|verb| format!("{verb} 2 markets at sandbox: control 9"))
    );
}

async fn a_go_does_not_outlast_the_venues_url(world: &World) {
    let move_to = async |url: &str| {
        let file = world.dir.path().join("moved.toml");
        std::fs::write(&file, with_test_url(url)).unwrap();
        world.ledger.run(&["tenant", "apply", file.to_str().unwrap(), "--void-gate-results"]).await.unwrap();
    };
    let (go, elsewhere) = (gate_run(world, &[]), rig::Port::reserve().unwrap());
    world.operator.post(VENUES_GATE, &go).await.expect(200);
    has(world, "wonka", &["open, Go"; 2]).await;

    move_to(&elsewhere.url()).await;
    world.operator.post(VENUES_GATE, &go).await.expect_problem(409, "conflict");
    put_tenant(world, "wonka", &careful(&["BTC-USD", "ETH-USD", "SOL-USD"])).await;
    has(world, "wonka", &["closed, No result"; 3]).await;

    move_to(&world.venue.url_for_ledger()).await;
    put_tenant(world, "tyrell", &careful(&["BTC-USD"])).await;
    has(world, "tyrell", &["closed, No result"]).await;
}
