//! Requests that are too large, too deep, too slow or too many, at each server and under a cap on memory.

use super::memory::{HEADROOM, cap_venue, capped_world, limit};
use super::socket::{Endpoint, reply, reply_to_endless};
use super::{an_order_fills, deeply_nested, finish_alive};
use crate::world::{Api, World, buy};
use futures_util::future::join_all;
use protocol::{client, operator};
use rig::Service;
use serde_json::json;
use std::time::Duration;
use tokio::io::AsyncWriteExt;
use tokio::net::TcpStream;

const DRIP: Duration = Duration::from_millis(200);

/// The console's sign-in form comes last. It alone needs no secret, and takes no JSON.
async fn world_and_endpoints() -> (World, [Endpoint; 5]) {
    let world = capped_world(|_| {}).await;
    cap_venue(&world).await;
    let endpoint =
        |api: &Api, path, limit| Endpoint { url: api.url.clone(), path, secret: api.secret.clone(), limit };
    let endpoints = [
        endpoint(&world.acme.api, "/v1/intents", client::MAX_BODY_BYTES),
        endpoint(&world.acme.api, "/v1/intents/batch", client::MAX_BODY_BYTES),
        endpoint(&world.operator, "/v1/tenants/acme/fundings", operator::MAX_BODY_BYTES),
        endpoint(&Api::new(&world.venue.process.url(), "another-member"), "/v1/commands", 8 << 20),
        endpoint(&Api::new(&world.operator.url, ""), "/sign-in", operator::MAX_BODY_BYTES),
    ];
    (world, endpoints)
}

#[tokio::test]
async fn what_is_too_large_too_deep_or_badly_framed_is_refused() {
    let (world, endpoints) = world_and_endpoints().await;
    for endpoint in &endpoints {
        let announced = reply(endpoint.begin(&format!("content-length: {}\r\n\r\n", 1u64 << 40)).await).await;
        assert!(announced.starts_with("HTTP/1.1 413 "), "{endpoint:?}: {announced}");

        let chunked = endpoint.begin("transfer-encoding: chunked\r\n\r\n").await;
        let chunk = format!("10000\r\n{}\r\n", " ".repeat(0x10000));
        let endless = reply_to_endless(chunked, &chunk, Duration::ZERO).await;
        assert!(endless.starts_with("HTTP/1.1 413 "), "{endpoint:?}: {endless}");

        let long_header =
            reply(endpoint.begin(&format!("padding: {}\r\n\r\n", "x".repeat(1 << 20))).await).await;
        assert!(long_header.starts_with("HTTP/1.1 431 "), "{endpoint:?}: {long_header}");

        for framing in
            ["content-length: -1\r\n\r\n", "transfer-encoding: chunked\r\n\r\nzz\r\n", "\0\r\n\r\n"]
        {
            let refusal = reply(endpoint.begin(framing).await).await;
            assert!(refusal.starts_with("HTTP/1.1 400 "), "{endpoint:?}, {framing:?}: {refusal}");
        }
    }
    for endpoint in &endpoints[..4] {
        let nested = deeply_nested();
        for body in [format!(r#"{{"amount": {nested}}}"#), r#"{"a":"#.repeat(40_000)] {
            Api::new(&endpoint.url, &endpoint.secret)
                .post(endpoint.path, body)
                .await
                .expect_problem(400, "invalid_request");
        }
    }

    // Inside a batch, it is refused alone.
    let good = world.acme.complete(buy("0.01", "64000"));
    let batch = format!(r#"{{"intents": [{}, {good}]}}"#, deeply_nested());
    let judged: client::BatchResults =
        world.acme.api.post("/v1/intents/batch", batch).await.expect(200).read();
    assert_eq!(Vec::from_iter(judged.results.iter().map(|result| result.status)), [400, 202]);
    an_order_fills(&world.globex).await;
    finish_alive(world, &[]).await;
}

#[tokio::test]
async fn what_comes_too_slowly_is_cut_off() {
    let (world, endpoints) = world_and_endpoints().await;
    let drips = [
        ("padding: ", "x"),
        ("content-length: 10000\r\n\r\n", " "),
        ("transfer-encoding: chunked\r\n\r\n", "1\r\n \r\n"),
    ];
    let slow = endpoints.iter().flat_map(|endpoint| {
        drips.map(move |(beginning, drop)| async move {
            let refusal = reply_to_endless(endpoint.begin(beginning).await, drop, DRIP).await;
            assert!(refusal.starts_with("HTTP/1.1 408 "), "{endpoint:?}, {beginning:?}: {refusal}");
        })
    });
    let silent = endpoints.iter().map(async |endpoint| assert_eq!(reply(endpoint.connect().await).await, ""));

    tokio::join!(join_all(slow), join_all(silent), an_order_fills(&world.globex));
    finish_alive(world, &[]).await;
}

#[tokio::test]
async fn idle_connections_make_way_for_those_with_work() {
    const FILES: usize = 256;
    let (world, endpoints) = world_and_endpoints().await;
    for service in [Service::Intake, Service::Console] {
        limit(world.ledger.replica(service, 0), "nofile", FILES);
    }
    limit(&world.venue.process, "nofile", FILES);
    runtime::raise_open_file_limit();

    let mut idle = Vec::new();
    for endpoint in &endpoints[1..4] {
        for _ in 0..2 * FILES {
            // After a first request, a connection is normally kept for minutes.
            let mut socket = endpoint.connect().await;
            socket.write_all(b"GET /healthz HTTP/1.1\r\nhost: localhost\r\n\r\n").await.unwrap();
            idle.push(socket);
        }
    }

    world.fund(&world.globex, "USD", "1").await;
    an_order_fills(&world.globex).await;
    assert!(reply(&mut idle[0]).await.ends_with("\r\n\r\nok\n"));
    finish_alive(world, &[]).await;
}

#[tokio::test]
async fn more_large_bodies_than_fit_in_memory_are_shed_and_a_neighbours_are_not() {
    let (world, endpoints) = world_and_endpoints().await;
    runtime::raise_open_file_limit();

    for endpoint in &endpoints[1..] {
        let (mut flood, refusal) = fill(endpoint).await;
        assert!(refusal.starts_with("HTTP/1.1 429 "), "{endpoint:?}: {refusal}");

        let large = json!({"intents": [world.globex.complete(buy("0.01", "64000"))]}).to_string();
        world.globex.api.post("/v1/intents/batch", large + &" ".repeat(500_000)).await.expect(200);
        an_order_fills(&world.acme).await;

        for socket in &mut flood {
            socket.shutdown().await.ok();
        }
        join_all(flood.into_iter().map(reply)).await;
        assert!(endpoint.offer_largest().await.is_ok(), "{endpoint:?} has no room again");
    }
    finish_alive(world, &[]).await;
}

/// Sends bodies until one is refused. Each lacks its last byte, so the server has to keep them all.
async fn fill(endpoint: &Endpoint) -> (Vec<TcpStream>, String) {
    let (mut flood, body) = (Vec::new(), vec![b' '; endpoint.limit - 1]);
    while flood.len() * endpoint.limit < 2 * HEADROOM {
        match endpoint.offer_largest().await {
            Ok(mut socket) => {
                socket.write_all(&body).await.unwrap();
                flood.push(socket);
            }
            Err(refusal) => return (flood, refusal),
        }
    }
    panic!("{endpoint:?} takes bodies without limit");
}
