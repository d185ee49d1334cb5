//! The event stream.

use super::in_time;
use crate::world::{Submitted, Tenant, World, buy, with};
use client::{Client, Event, Events, Filter, Intent};
use domain::State;
use protocol::client::MAX_BATCH;
use reqwest::Method;
use rig::Service;
use serde_json::json;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpSocket;

fn client_of(tenant: &Tenant) -> Client {
    Client::new(&tenant.api.url, &tenant.api.secret).unwrap()
}

/// The next event that a stream may not skip.
async fn next_change(events: &mut Events) -> Intent {
    loop {
        match in_time(events.next()).await.unwrap() {
            Event::Intent(intent) if intent.state.is_in_transit() => {}
            Event::Intent(intent) => return *intent,
            Event::Reset => panic!("the stream was reset"),
        }
    }
}

async fn next_fill(events: &mut Events, order: &Submitted) -> (State, String) {
    loop {
        let intent = next_change(events).await;
        assert_eq!(intent.intent_id.as_ref(), Some(&order.id));
        if let Some(fill) = intent.fill {
            return (intent.state, fill.quantity.to_string());
        }
    }
}

#[tokio::test]
async fn listing_and_then_following_misses_no_fill_across_an_intake_restart() {
    let world = World::start().await;
    let client = client_of(&world.acme);
    let order = world.acme.rest(buy("1", "60000")).await;
    let listing = client.list_all(&Filter::default().open()).await.unwrap();
    assert_eq!(listing.intents[0].state, State::VenueConfirmedLive);

    world.venue.fill(&order, "0.1").await;
    order.reaches_version(2).await;
    world.globex.rest(buy("1", "50000")).await;
    world.acme.for_account("another").submit(buy("1", "1")).await.expect(422);
    let mut events = client.events(Some("demo"), Some(&listing.event_cursor)).await.unwrap();
    assert_eq!(next_fill(&mut events, &order).await, (State::VenueConfirmedPartial, "0.1".into()));

    world.kill(Service::Intake);
    world.venue.fill(&order, "0.2").await;
    world.venue.fill(&order, "0.3").await;
    world.ledger.start().await.unwrap();
    world.venue.fill(&order, "0.4").await;

    assert_eq!(next_fill(&mut events, &order).await, (State::VenueConfirmedPartial, "0.2".into()));
    assert_eq!(next_fill(&mut events, &order).await, (State::VenueConfirmedPartial, "0.3".into()));
    assert_eq!(next_fill(&mut events, &order).await, (State::VenueConfirmedFilled, "0.4".into()));
    world.finish().await;
}

#[tokio::test]
async fn a_cursor_past_retention_gets_a_reset_and_nonsense_gets_a_400() {
    let world = World::start().await;
    let client = client_of(&world.acme);
    let mut events = client.events(None, None).await.unwrap();
    world.acme.rest(buy("1", "60000")).await;
    next_change(&mut events).await;
    let old_cursor = events.cursor().unwrap().to_owned();
    let older: i64 = world.count("SELECT max(seq) FROM event").await;
    world.acme.rest(buy("1", "60000")).await;
    next_change(&mut events).await;

    sqlx::query("DELETE FROM event WHERE seq <= $1").bind(older).execute(&world.db).await.unwrap();
    world.ledger.replica(Service::Intake, 0).restart().await.unwrap();
    let mut late = client.events(None, Some(&old_cursor)).await.unwrap();
    assert!(matches!(in_time(late.next()).await.unwrap(), Event::Reset));

    let nonsense = world.acme.api.request(Method::GET, "/v1/events").header("Last-Event-ID", "nonsense");
    assert_eq!(nonsense.send().await.unwrap().status(), 400);
}

#[tokio::test]
async fn a_reader_that_stalls_delays_nobody() {
    // About 8 MB of events, which is more than the kernel buffers for one connection.
    const BATCHES: usize = 8;
    let world = World::start().await;
    let api = &world.acme.api;
    let socket = TcpSocket::new_v4().unwrap();
    socket.set_recv_buffer_size(4096).unwrap();
    let mut stalled =
        BufReader::new(socket.connect(api.url["http://".len()..].parse().unwrap()).await.unwrap());
    let request =
        format!("GET /v1/events HTTP/1.1\r\nhost: ledger\r\nauthorization: Bearer {}\r\n\r\n", api.secret);
    stalled.write_all(request.as_bytes()).await.unwrap();
    assert!(in_time(stalled.fill_buf()).await.unwrap().starts_with(b"HTTP/1.1 200"));

    let mut events = client_of(&world.acme).events(None, None).await.unwrap();
    for batch in 0..BATCHES {
        let ids: Vec<_> = (0..MAX_BATCH).map(|item| format!("{:x>128}", batch * MAX_BATCH + item)).collect();
        let off_tick = |id| with(buy("1", "0.001"), json!({"intent_id": id, "account": "x".repeat(128)}));
        api.post("/v1/intents/batch", json!({"intents": Vec::from_iter(ids.iter().map(off_tick))}))
            .await
            .expect(200);
        for id in ids {
            assert_eq!(next_change(&mut events).await.intent_id, Some(id));
        }
    }
    let order = world.acme.rest(buy("1", "60000")).await;
    assert_eq!(next_change(&mut events).await.reference, order.reference);
}
