//! What one tenant's keys and traffic can do, and what they cannot do to another tenant.

use crate::world::{Api, World, buy, sell, until, with};
use domain::State;
use futures_util::StreamExt;
use protocol::client::{Balances, BatchResults, Exposure, Listing};
use reqwest::Method;
use serde_json::{Value, json};
use std::collections::BTreeSet;

#[tokio::test]
async fn every_client_route_tells_another_tenant_nothing() {
    let world = World::start().await;
    let acme = world.acme.for_account("vault");
    world.fund(&acme, "USD", "100000").await;
    let events = world.globex.api.request(Method::GET, "/v1/events").send().await.unwrap();
    let order = acme.rest(with(buy("1", "60000"), json!({"intent_id": "secret"}))).await;
    world.venue.fill(&order, "0.5").await;
    order.reaches(State::VenueConfirmedPartial).await;
    acme.sdk().cancel_all_after("vault", None, 600).await.unwrap();
    world
        .operator
        .post("/v1/tenants/acme/markets/BTC-USD/halt", json!({"reason": "A drill."}))
        .await
        .expect(200);
    acme.abandon("second").await;
    let acmes_cursor = acme.api.get("/v1/intents?limit=1").await.read::<Listing>().next_cursor.unwrap();
    let api = &world.globex.api;
    let mut walked = BTreeSet::from(["/v1/events"]);

    for route in ["/v1/intents/{intent_id}", "/v1/intents/{intent_id}/history"] {
        let taken = api.get(&route.replace("{intent_id}", "secret")).await.expect(404);
        assert_eq!(taken.text, api.get(&route.replace("{intent_id}", "unused")).await.text);
        walked.insert(route);
    }
    for query in ["", "?account=vault", "?state=open", &format!("?cursor={acmes_cursor}")] {
        assert!(
            api.get(&format!("/v1/intents{query}")).await.expect(200).read::<Listing>().intents.is_empty()
        );
    }
    for route in ["/v1/refs/{ref}", "/v1/refs/{ref}/history"] {
        let taken = api.get(&route.replace("{ref}", &order.reference.to_string())).await.expect(404);
        assert_eq!(taken.text, api.get(&route.replace("{ref}", &"0".repeat(32))).await.text);
        walked.insert(route);
    }
    for (route, rows) in [("/v1/fills", "fills"), ("/v1/movements", "movements")] {
        let path = format!("{route}?account=vault");
        assert_ne!(acme.api.get(&path).await.expect(200).read::<Value>()[rows], json!([]));
        assert_eq!(api.get(&path).await.expect(200).read::<Value>()[rows], json!([]));
        walked.insert(route);
    }
    assert!(api.get("/v1/accounts/vault/balances").await.read::<Balances>().balances.is_empty());
    assert!(api.get("/v1/accounts/vault/exposure").await.read::<Exposure>().exposure.is_empty());
    assert!(world.globex.sdk().positions("vault").await.unwrap().is_empty());
    assert!(!api.get("/v1/markets").await.expect(200).text.contains("halted"));
    api.put("/v1/accounts/vault/cancel-all-after", json!({"seconds": 0})).await.expect(200);
    assert_eq!(world.count("SELECT count(*) FROM dead_mans_switch").await, 1);
    walked.extend([
        "/v1/accounts/{account}/positions",
        "/v1/accounts/{account}/cancel-all-after",
        "/v1/markets",
    ]);
    let amend =
        json!({"intent_id": "a", "kind": "amend", "target": "secret", "expected_version": 1, "price": "1"});
    api.post("/v1/intents", amend).await.expect_refusal("target_not_found");
    let cancels = json!({"intents": [
        {"intent_id": "b", "kind": "cancel", "target": "secret"},
        {"intent_id": "c", "kind": "cancel_all", "account": "vault"},
    ]});
    let results = api.post("/v1/intents/batch", cancels).await.read::<BatchResults>().results;
    assert_eq!((results[0].status, results[1].status), (422, 202));
    assert_ne!(world.globex.abandon("secret").await.reference, order.reference);
    walked.extend(["/v1/intents", "/v1/intents/batch", "/v1/intents/{intent_id}/abandon"]);
    walked.extend(["/v1/accounts/{account}/balances", "/v1/accounts/{account}/exposure"]);

    // Its own last event shows that the stream has passed all of acme's.
    let (mut chunks, mut streamed) = (events.bytes_stream(), String::new());
    while !streamed.contains(r#""intent_id":"c""#) {
        streamed += &String::from_utf8_lossy(&chunks.next().await.unwrap().unwrap());
    }
    assert!(!streamed.contains(&order.reference.to_string()), "{streamed}");
    assert_eq!(order.now().await.state, State::VenueConfirmedPartial);
    let document = serde_json::to_value(intake::openapi()).unwrap();
    let routes = document["paths"].as_object().unwrap().keys().map(String::as_str);
    assert_eq!(walked, routes.filter(|route| route.starts_with("/v1/")).collect());
    world.finish().await;
}

#[tokio::test]
async fn keys_overlap_for_rotation_and_can_be_read_only_or_revoked() {
    let world = World::start().await;
    let create = async |options: &[&str]| {
        let key = world.ledger.run(&[&["tenant", "key", "create", "acme"], options].concat()).await.unwrap();
        Api::new(&world.acme.api.url, &key)
    };
    let (reader, second) = (create(&["--read-only"]).await, create(&["--label", "second"]).await);
    let order = world.acme.rest(buy("1", "60000")).await;

    second.post("/v1/intents", &order.body).await.expect_replay();
    reader.get(&format!("/v1/intents/{}", order.id)).await.expect(200);
    reader.post("/v1/intents", world.acme.complete(buy("1", "60000"))).await.expect_problem(403, "forbidden");
    reader
        .put("/v1/accounts/demo/cancel-all-after", json!({"seconds": 1}))
        .await
        .expect_problem(403, "forbidden");
    reader.post("/v1/intents/other/abandon", "").await.expect_problem(403, "forbidden");

    let listed = world.ledger.run(&["tenant", "key", "list", "acme"]).await.unwrap();
    assert!(!listed.contains(&second.secret));
    let id = listed.lines().find(|line| line.contains("second")).unwrap().split_whitespace().next().unwrap();
    world.ledger.run(&["tenant", "key", "revoke", "acme", id]).await.unwrap();
    until("the key is refused", async || second.get("/v1/intents").await.status == 401).await;
    order.now().await;
    world.finish().await;
}

#[tokio::test]
async fn a_rate_limit_records_nothing_and_spares_cancels_and_other_tenants() {
    let world = World::with(|setup| setup.file.tenant_lines = "orders_per_second = 1".into()).await;
    let order = world.acme.rest(buy("1", "60000")).await;
    let (mut last, mut reply) = (Value::Null, None);

    until("an order is over the limit", async || {
        last = world.acme.complete(buy("0.001", "60000"));
        reply.insert(world.acme.api.post("/v1/intents", &last).await).status == 429
    })
    .await;

    let reply = reply.unwrap();
    assert!(reply.headers.contains_key("retry-after"));
    reply.expect_problem(429, "rate_limited");
    order.cancel().await.reaches(State::VenueConfirmedApplied).await;
    world.globex.rest(buy("1", "60000")).await;
    world.acme.get(last["intent_id"].as_str().unwrap()).await.expect(404);
    until("the same id is taken later", async || {
        world.acme.api.post("/v1/intents", &last).await.status == 202
    })
    .await;
    world.finish().await;
}

#[tokio::test]
async fn two_tenants_ids_do_not_collide() {
    let world = World::start().await;
    let first = world.acme.rest(with(buy("1", "60000"), json!({"intent_id": "1"}))).await;
    let (taken, unused) = (world.globex.get("1").await, world.globex.get("2").await);
    assert_eq!(taken.expect(404).text, unused.text);

    let second = world.globex.rest(with(sell("2", "70000"), json!({"intent_id": "1"}))).await;
    second.cancel().await.reaches(State::VenueConfirmedApplied).await;

    assert_ne!(first.reference, second.reference);
    assert_eq!(second.now().await.state, State::VenueConfirmedCanceled);
    assert_eq!(first.now().await.state, State::VenueConfirmedLive);
    world.finish().await;
}
