//! What a submit accepts, and that what it refuses leaves no trace.

use super::in_time;
use crate::world::{Api, Reply, World, buy, with};
use domain::State;
use protocol::client::{BatchResults, Intent, MAX_BATCH, MAX_BODY_BYTES};
use reqwest::Method;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpStream;

const INTENTS: &str = "SELECT count(*) FROM intent";

async fn submit_with(api: &Api, header: &str, value: &str, body: &Value) -> Reply {
    Reply::to(api.request(Method::POST, "/v1/intents").header(header, value).json(body)).await.unwrap()
}

/// The status line of a request that announces a body and never sends it.
async fn status_before_body(api: &Api, path: &str, key: &str, length: usize) -> String {
    let mut socket = TcpStream::connect(api.url.trim_start_matches("http://")).await.unwrap();
    let head = format!(
        "POST {path} HTTP/1.1\r\nhost: ledger\r\nauthorization: Bearer {key}\r\ncontent-length: {length}\r\n\r\n"
    );
    socket.write_all(head.as_bytes()).await.unwrap();
    in_time(BufReader::new(socket).lines().next_line()).await.unwrap().unwrap()
}

#[tokio::test]
async fn bad_input_names_its_field_and_leaves_the_id_free() {
    let world = World::start().await;
    let good = world.acme.complete(buy("0.5", "60000"));
    let bad_values = [
        ("quantity", json!(["0", "-1", "0,5", "1e18", "1e-19", "1e999999999999", "NaN", true, null, ["1"]])),
        ("price", json!([null, ""])),
        ("side", json!(["long", 1])),
        ("kind", json!(["replace"])),
        ("post_only", json!(["yes"])),
        ("account", json!(["", "..", "a\u{0}b", "x".repeat(129)])),
        ("not_after", json!(["tomorrow", "2030-01-01T00:00:00"])),
        ("intent_id", json!(["", ".", "a b", "é", "x".repeat(129), 7, null])),
        ("target", json!(["another"])),
        ("colour", json!(["red"])),
    ];
    for (field, values) in bad_values {
        for value in values.as_array().unwrap() {
            let reply = world.acme.api.post("/v1/intents", with(good.clone(), json!({field: value}))).await;
            assert_eq!(reply.headers["content-type"], "application/problem+json", "{field}: {value}");
            assert_eq!(reply.expect_problem(400, "invalid_request")["fields"], json!([field]), "{value}");
        }
    }
    let text = good.to_string();
    let repeated = text.replacen('{', r#"{"price":"1","#, 1);
    for body in
        ["", "[]", "null", &text[..text.len() - 1], &format!("{text}{text}"), &"[".repeat(100_000), &repeated]
    {
        world.acme.api.post("/v1/intents", body).await.expect_problem(400, "invalid_request");
    }

    assert_eq!(world.count(INTENTS).await, 0);
    world.acme.has("USD", "1000000", "0").await;
    world.acme.rest(good).await;
    world.finish().await;
}

#[tokio::test]
async fn the_idempotency_key_header_carries_the_id_bare_or_quoted() {
    let world = World::start().await;
    let order = with(buy("0.5", "60000"), json!({"account": "demo"}));
    let under =
        async |key: &str, body: &Value| submit_with(&world.acme.api, "Idempotency-Key", key, body).await;
    let id = r#"a"b\c"#;

    assert_eq!(under(id, &order).await.expect(202).read::<Intent>().intent_id.unwrap(), id);
    under(r#""a\"b\\c""#, &order).await.expect_replay();
    under(id, &with(order.clone(), json!({"intent_id": id}))).await.expect_replay();
    world.acme.get(id).await.expect(200);

    under("another", &with(order.clone(), json!({"intent_id": id})))
        .await
        .expect_problem(400, "invalid_request");
    for key in [r#""unclosed"#, r#""a"b""#, r#""a\b""#, r#""""#, "a b", ".."] {
        under(key, &order).await.expect_problem(400, "invalid_request");
    }
    assert_eq!(world.count(INTENTS).await, 1);
}

#[tokio::test]
async fn awkward_ids_can_be_read_back() {
    let world = World::start().await;
    for id in ["batch", "a/history", "%2F", "a+b?c#d", "...", "Case", "case", &"x".repeat(128)] {
        let order = world.acme.place(with(buy("0.1", "60000"), json!({"intent_id": id}))).await;
        assert_eq!(order.now().await.intent_id.unwrap(), id);
        assert_eq!(order.history().await[0].state, State::Received);
        assert_eq!(world.acme.abandon(id).await.reference, order.reference);
    }
    let (theirs, nobodys) = (world.globex.get("batch").await, world.globex.get("unseen").await);
    assert_eq!(theirs.expect_problem(404, "not_found"), nobodys.expect_problem(404, "not_found"));
}

#[tokio::test]
async fn the_key_and_the_size_are_checked_before_the_body_is_read() {
    let world = World::start().await;
    let api = &world.acme.api;
    for path in ["/v1/intents", "/v1/intents/batch"] {
        for wrong in ["wrong", "", &world.operator.secret] {
            assert!(status_before_body(api, path, wrong, MAX_BODY_BYTES + 1).await.contains(" 401 "));
        }
        assert!(status_before_body(api, path, &api.secret, MAX_BODY_BYTES + 1).await.contains(" 413 "));
    }
    let too_many = json!({"intents": vec![world.acme.complete(buy("0.1", "1")); MAX_BATCH + 1]});
    api.post("/v1/intents/batch", too_many).await.expect_problem(400, "invalid_request");
    assert_eq!(world.count(INTENTS).await, 0);

    let order = world.acme.complete(buy("0.1", "1")).to_string();
    api.post("/v1/intents", " ".repeat(MAX_BODY_BYTES - order.len()) + &order).await.expect(202);
}

#[tokio::test]
async fn each_item_of_a_batch_is_judged_alone_and_in_order() {
    let world = World::start().await;
    let [first, too_dear, last] =
        ["10", "10", "1"].map(|quantity| world.acme.complete(buy(quantity, "60000")));
    let changed = with(first.clone(), json!({"price": "1"}));
    let repeated_field = last.to_string().replacen('{', r#"{"price":"1","#, 1);
    let batch =
        format!(r#"{{"intents": [{first}, 7, {first}, {changed}, {too_dear}, {repeated_field}, {last}]}}"#);
    let statuses = async || {
        let reply = world.acme.api.post("/v1/intents/batch", &batch).await.expect(200);
        Vec::from_iter(reply.read::<BatchResults>().results.iter().map(|result| result.status))
    };

    assert_eq!(statuses().await, [202, 400, 200, 409, 422, 400, 202]);
    assert_eq!(statuses().await, [200, 400, 200, 409, 422, 400, 200]);
    world.acme.has("USD", "1000000", "660000").await;

    for malformed in ["{}", r#"{"intents": {}}"#, r#"{"intents": [], "atomic": true}"#] {
        world.acme.api.post("/v1/intents/batch", malformed).await.expect_problem(400, "invalid_request");
    }
    world.finish().await;
}

#[tokio::test]
async fn prefer_wait_is_read_in_any_spelling_and_ends_without_a_verdict() {
    let world = World::start().await;
    let state_after = async |prefer: &str| {
        let order = world.acme.complete(buy("0.1", "60000"));
        submit_with(&world.acme.api, "Prefer", prefer, &order).await.expect(202).read::<Intent>().state
    };
    let endless = format!("wait={}", "9".repeat(30));
    for prefer in ["wait=60", "WAIT = 60", r#"wait="60""#, "respond-async, wait=60", "wait=60; x=y", &endless]
    {
        assert_eq!(state_after(prefer).await, State::VenueConfirmedLive, "{prefer}");
    }
    let crossing = world.acme.complete(with(buy("0.1", "65000"), json!({"post_only": true})));
    submit_with(&world.acme.api, "Prefer", "wait=60", &crossing).await.expect_refusal("would_cross");

    world.stop(rig::Service::Dispatcher).await;
    for prefer in ["wait=1", "wait=0", "wait=soon", "wait=-1", "return=minimal"] {
        assert_eq!(state_after(prefer).await, State::Received, "{prefer}");
    }
}

#[tokio::test]
async fn the_wait_for_an_immediate_order_lasts_until_it_closes() {
    let world = World::start().await;
    // The feed then tells of each fill before the answer tells of the last.
    world.venue.inject(|faults| faults.delay_ms = 200).await;
    for time_in_force in ["fok", "ioc"] {
        for price in ["63991", "63992", "63993"] {
            world.globex.rest(crate::world::sell("1", price)).await;
        }
        let order = world.acme.complete(with(buy("3", "63995"), json!({"time_in_force": time_in_force})));
        let request = world.acme.api.request(Method::POST, "/v1/intents").header("Prefer", "wait=60");

        let reply = Reply::to(request.json(&order)).await.unwrap().expect(202);

        assert_eq!(reply.read::<Intent>().state, State::VenueConfirmedFilled, "{time_in_force}");
    }
    world.finish().await;
}

#[tokio::test]
async fn a_compressed_body_gets_a_415_that_names_its_encoding() {
    let world = World::start().await;
    for (api, path) in [(&world.acme.api, "/v1/intents"), (&world.operator, "/v1/tenants/acme/fundings")] {
        let request =
            api.request(Method::POST, path).header("Content-Encoding", "GZIP").body(&b"\x1f\x8b"[..]);
        let problem = Reply::to(request).await.unwrap().expect_problem(415, "unsupported_encoding");
        assert!(problem["detail"].as_str().unwrap().contains("gzip"), "{problem}");
    }
    let plain = world.acme.api.request(Method::POST, "/v1/intents").header("Content-Encoding", "identity");
    Reply::to(plain.json(&world.acme.complete(buy("1", "1")))).await.unwrap().expect(202);
    world.finish().await;
}
