//! What each kind of key may do, for how long, and from which pages.

use super::{EventStream, broker, customer, delete, new_key, put_tenant};
use crate::world::{Api, Reply, Tenant, World, buy, seconds_from_now, with};
use domain::State;
use protocol::client::{Intent, Listing};
use reqwest::Method;
use serde_json::{Value, json};

const OUR_PAGE: &str = "https://app.initech.example";
const THEIR_PAGE: &str = "https://app.hooli.example";

#[tokio::test]
async fn a_key_reaches_only_its_account_and_only_while_it_lasts() {
    let world = World::start().await;
    put_tenant(&world, "initech", &with(broker(), json!({"allowed_origins": [OUR_PAGE]}))).await;
    let real_money = json!({"sandbox": false, "allowed_origins": [THEIR_PAGE]});
    put_tenant(&world, "hooli", &with(broker(), real_money)).await;
    let ann = customer(&world, "initech", "ann", "1000000").await;
    let bob = customer(&world, "initech", "bob", "1000000").await;
    let (_, whole_tenant) = new_key(&world, "initech", json!({})).await;

    a_retry_through_another_key_is_a_replay(&world, &ann, &whole_tenant).await;
    a_tenants_key_must_say_whose_id_it_means(&ann, &whole_tenant).await;
    a_refusal_of_scope_stores_nothing(&world, &ann, &bob).await;
    where_ids_belong_to_the_tenant_an_accounts_key_only_reads(&world).await;
    revocation_and_expiry_end_a_keys_streams(&world, &ann).await;
    only_the_tenants_own_pages_may_read_replies(&ann.api).await;
    no_refusal_names_a_command(&world, &ann).await;
}

async fn a_retry_through_another_key_is_a_replay(world: &World, ann: &Tenant, whole_tenant: &Api) {
    let (_, second_key) = new_key(world, "initech", json!({"account": "ann"})).await;
    let order = ann.rest(buy("1", "60000")).await;
    let cancel = order.cancel().await;
    cancel.reaches(State::VenueConfirmedApplied).await;

    let with_account = with(cancel.body.clone(), json!({"account": "ann"}));
    for (key, path, body, first) in [
        (&second_key, "/v1/intents", &order.body, &order),
        (&second_key, "/v1/intents", &cancel.body, &cancel),
        (&second_key, "/v1/intents", &with_account, &cancel),
        (whole_tenant, "/v1/intents", &order.body, &order),
        (whole_tenant, "/v1/intents", &with_account, &cancel),
        (whole_tenant, "/v1/intents?account=ann", &order.body, &order),
        (whole_tenant, "/v1/intents?account=ann", &cancel.body, &cancel),
    ] {
        assert_eq!(key.post(path, body).await.expect_replay().reference, first.reference, "{path} {body}");
    }
    let batch = json!({"intents": [order.body, cancel.body]});
    let reply: Value = whole_tenant.post("/v1/intents/batch?account=ann", batch).await.expect(200).read();
    assert_eq!([0, 1].map(|item| &reply["results"][item]["status"]), [200, 200], "{reply}");
    assert_eq!(world.venue.arrivals_of(&order).await.commands, 1);
}

async fn a_tenants_key_must_say_whose_id_it_means(ann: &Tenant, whole_tenant: &Api) {
    let order = ann.rest(buy("1", "60000")).await;
    let path = format!("/v1/intents/{}", order.id);
    for reply in [
        whole_tenant.get(&path).await,
        whole_tenant.get(&format!("{path}/history")).await,
        whole_tenant.post(&format!("{path}/abandon"), "").await,
        whole_tenant.post("/v1/intents", ann.complete(order.cancellation())).await,
        whole_tenant.post("/v1/intents?account=bob", &order.body).await,
    ] {
        assert_eq!(reply.expect_problem(400, "invalid_request")["fields"], json!(["account"]));
    }
    whole_tenant.get(&format!("{path}?account=bob")).await.expect(404);
    for path in [format!("{path}?account=ann"), format!("/v1/refs/{}", order.reference)] {
        let found: Intent = whole_tenant.get(&path).await.expect(200).read();
        assert_eq!((found.reference, found.state), (order.reference, State::VenueConfirmedLive));
    }
}

async fn a_refusal_of_scope_stores_nothing(world: &World, ann: &Tenant, bob: &Tenant) {
    let stored = async || world.count("SELECT count(*) FROM intent").await;
    let (before, order) = (stored().await, with(buy("1", "60000"), json!({"intent_id": "wanted"})));
    let as_bob = ann.for_account("bob");
    for reply in [
        as_bob.submit(order.clone()).await,
        as_bob.submit(json!({"intent_id": "wanted", "kind": "cancel_all"})).await,
        ann.submit(json!({"intent_id": "wanted", "kind": "cancel", "target": "it", "account": "bob"})).await,
        ann.api.post("/v1/intents/wanted/abandon?account=bob", "").await,
    ] {
        reply.expect_problem(403, "forbidden");
    }
    assert_eq!(as_bob.submit_many(1, &order).await[0].0, 403);
    assert_eq!(stored().await, before);

    assert_ne!(ann.rest(order.clone()).await.reference, bob.rest(order).await.reference);
}

async fn where_ids_belong_to_the_tenant_an_accounts_key_only_reads(world: &World) {
    let trading = world.operator.post("/v1/tenants/acme/keys", json!({"account": "demo"})).await;
    assert_eq!(trading.expect_problem(400, "invalid_request")["fields"], json!(["account"]));
    let (_, reader) = new_key(world, "acme", json!({"account": "demo", "read_only": true})).await;
    let mut events = EventStream::open(&reader).await.unwrap();
    let neighbour = world.acme.for_account("neighbour");
    world.fund(&neighbour, "USD", "60000").await;
    let theirs = neighbour.rest(buy("1", "60000")).await;
    let own = world.acme.rest(buy("1", "60000")).await;

    assert!(events.read_to(&own.id).await.iter().all(|event| event["account"] == "demo"));
    let Listing { intents, .. } = reader.get("/v1/intents").await.expect(200).read();
    assert_eq!(Vec::from_iter(intents.iter().map(|it| it.reference)), [own.reference]);
    reader.get(&format!("/v1/intents/{}", own.id)).await.expect(200);
    for (used, unused) in [
        (format!("/v1/intents/{}", theirs.id), "/v1/intents/unused".to_owned()),
        (format!("/v1/refs/{}", theirs.reference), format!("/v1/refs/{}", "0".repeat(32))),
    ] {
        for rest in ["", "/history"] {
            let refusal = async |path| reader.get(&format!("{path}{rest}")).await.expect(404).text;
            assert_eq!(refusal(&used).await, refusal(&unused).await);
        }
    }
    for reply in [
        reader.get("/v1/accounts/neighbour/balances").await,
        reader.post("/v1/intents", &own.body).await,
        reader.post("/v1/intents/batch", json!({"intents": [own.body]})).await,
        reader.post("/v1/intents/unused/abandon", "").await,
        reader.put("/v1/accounts/demo/cancel-all-after", json!({"seconds": 1})).await,
    ] {
        reply.expect_problem(403, "forbidden");
    }
}

async fn revocation_and_expiry_end_a_keys_streams(world: &World, ann: &Tenant) {
    let mut lasting = EventStream::open(&ann.api).await.unwrap();
    let (id, revoked) = new_key(world, "initech", json!({"account": "ann"})).await;
    let stream = EventStream::open(&revoked).await.unwrap();
    delete(&world.operator, &format!("/v1/tenants/initech/keys/{id}")).await.expect(200);
    stream.ends().await;
    revoked.get("/v1/intents").await.expect_problem(401, "unauthorized");

    let (expired, stream) = stream_of_expiring_key(world).await;
    stream.ends().await;
    expired.get("/v1/intents").await.expect_problem(401, "unauthorized");

    ann.abandon("afterwards").await;
    lasting.read_to("afterwards").await;
}

/// A slow machine gets a longer lifetime.
async fn stream_of_expiring_key(world: &World) -> (Api, EventStream) {
    for seconds in [1, 4, 16, 64] {
        let settings = json!({"account": "ann", "expires_at": seconds_from_now(seconds)});
        let reply = world.operator.post("/v1/tenants/initech/keys", settings).await;
        if let Some(secret) = reply.read::<Value>()["key"].as_str() {
            let key = Api::new(&world.acme.api.url, secret);
            if let Some(stream) = EventStream::open(&key).await {
                return (key, stream);
            }
        }
    }
    panic!("no key with an expiry could open a stream");
}

async fn only_the_tenants_own_pages_may_read_replies(key: &Api) {
    let header = |reply: &Reply, name: &str| {
        reply.headers.get(format!("access-control-{name}")).map(|value| value.to_str().unwrap().to_owned())
    };
    let get = async |key: &Api, path, origin| {
        Reply::to(key.request(Method::GET, path).header("origin", origin)).await.unwrap()
    };
    let browser = reqwest::Client::builder().no_proxy().tls_certs_only([]).build().unwrap();
    let preflight = async |origin| {
        let request =
            browser.request(Method::OPTIONS, format!("{}/v1/intents", key.url)).header("origin", origin);
        Reply::to(request.header("access-control-request-method", "POST")).await.unwrap().expect(204)
    };

    let asked = preflight(OUR_PAGE).await;
    assert_eq!(header(&asked, "allow-origin").unwrap(), OUR_PAGE);
    assert_eq!(header(&asked, "allow-methods").unwrap(), "GET, POST, PUT");
    let allowed = header(&asked, "allow-headers").unwrap();
    assert!(["authorization", "idempotency-key", "prefer"].iter().all(|name| allowed.contains(name)));
    assert_eq!(header(&preflight("https://elsewhere.example").await, "allow-origin"), None);

    let unknown_key = Api::new(&key.url, "ilk_unknown");
    for (key, path, status) in
        [(key, "/v1/markets", 200), (key, "/v1/intents/unused", 404), (&unknown_key, "/v1/markets", 401)]
    {
        let reply = get(key, path, OUR_PAGE).await.expect(status);
        assert_eq!(header(&reply, "allow-origin").unwrap(), OUR_PAGE);
        assert!(header(&reply, "expose-headers").unwrap().contains("idempotent-replayed"));
        assert_eq!(
            (header(&reply, "allow-credentials"), &reply.headers["vary"]),
            (None, &"origin".parse().unwrap())
        );
    }
    for origin in [THEIR_PAGE, "http://app.initech.example", "https://app.initech.example.example", "null"] {
        assert_eq!(
            header(&get(key, "/v1/markets", origin).await.expect(200), "allow-origin"),
            None,
            "{origin}"
        );
    }
}

async fn no_refusal_names_a_command(world: &World, ann: &Tenant) {
    let ungated = customer(world, "hooli", "cy", "60000").await;
    let mut refusals = vec![
        (ungated.submit(buy("1", "60000")).await, "market_not_enabled"),
        (ann.submit(buy("1000", "60000")).await, "insufficient_funds"),
        (ann.submit(with(buy("1", "1"), json!({"instrument": "DOGE-USD"}))).await, "unknown_instrument"),
        (ann.for_account("bob").submit(buy("1", "1")).await, "forbidden"),
        (Api::new(&ann.api.url, "ilk_unknown").get("/v1/intents").await, "unauthorized"),
        (ann.api.get("/v1/nothing").await, "not_found"),
    ];
    world
        .operator
        .post("/v1/tenants/initech/halt", json!({"reason": "See `intent-ledger status`."}))
        .await
        .expect(200);
    refusals.push((ann.submit(buy("1", "60000")).await, "halted"));

    for (Reply { text, .. }, code) in refusals {
        assert!(text.contains(&format!(r#""code":"{code}""#)), "{text}");
        assert!(!["intent-ledger ", " --", "tenant file"].iter().any(|words| text.contains(words)), "{text}");
    }
}
