//! Finding intents: by filter, by time, and as they change.

use super::{columns, pages, spelled};
use crate::client_api::in_time;
use crate::world::{BINARY, Reply, World, buy, patient, with};
use client::{Event, Intent};
use domain::State;
use reqwest::Method;
use rig::Service;
use serde_json::{Value, json};
use std::process::Stdio;
use std::time::Instant;
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::Command;

fn named(id: &str, body: Value) -> Value {
    with(body, json!({"intent_id": id}))
}

pub async fn a_resting_day_order_ends_a_wait(world: &World) {
    const SECONDS: u64 = 30;
    let order = world.acme.rest(with(buy("1", "50000"), json!({"time_in_force": "day"}))).await;

    let (request, started) =
        (world.acme.api.request(Method::GET, &format!("/v1/intents/{}", order.id)), Instant::now());
    let reply = Reply::to(request.header("prefer", format!("wait={SECONDS}"))).await.unwrap();

    assert!(started.elapsed().as_secs() < SECONDS, "the wait ran out");
    assert_eq!(reply.expect(200).read::<Intent>().state, State::VenueConfirmedLive);
    order.cancel().await.reaches(State::VenueConfirmedApplied).await;
}

pub async fn the_stream_starts_from_a_time(world: &World) {
    let acme = &world.acme;
    acme.rest(named("before", buy("1", "50000"))).await;
    let from = chrono::Utc::now();
    acme.rest(named("missed", buy("1", "50000"))).await;

    let mut events = acme.sdk().events_from(None, from).await.unwrap();
    acme.rest(named("followed", buy("1", "50000"))).await;

    let mut live = Vec::new();
    while live.len() < 2 {
        let Event::Intent(intent) = in_time(events.next()).await.unwrap() else {
            panic!("the stream was reset")
        };
        live.extend(intent.intent_id.filter(|_| intent.state == State::VenueConfirmedLive));
    }
    assert_eq!(live, ["missed", "followed"]);

    let mut watch = Command::new(BINARY);
    watch.env_clear().env("INTENT_LEDGER_URL", &acme.api.url).env("INTENT_LEDGER_API_KEY", &acme.api.secret);
    watch.args(["order", "watch", "--from", &spelled(from)]).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut watch = watch.kill_on_drop(true).spawn().unwrap();
    let mut lines = BufReader::new(watch.stdout.take().unwrap()).lines();
    let first = in_time(lines.next_line()).await.unwrap().unwrap();
    assert!(first.starts_with("missed "), "{first}");
}

pub async fn intents_are_filtered(world: &World) {
    let globex = &world.globex;
    globex.place(named("filled", buy("0.1", "64000"))).await.reaches(State::VenueConfirmedFilled).await;
    let partial = globex.rest(named("partial", buy("1", "60000"))).await;
    world.venue.fill(&partial, "0.5").await;
    let from = spelled(partial.reaches(State::VenueConfirmedPartial).await.intake_receipt.received_at);
    globex.rest(named("live", with(buy("1", "100"), json!({"instrument": "ETH-USD"})))).await;
    let canceled = globex.rest(named("canceled", buy("1", "60000"))).await;
    world.venue.fill(&canceled, "0.5").await;
    let cancel = globex.place(named("cancel", canceled.cancellation())).await;
    let to = spelled(cancel.reaches(State::VenueConfirmedApplied).await.intake_receipt.received_at);
    canceled.reaches(State::VenueConfirmedCanceled).await;
    let penniless = globex.for_account("penniless");
    penniless.submit(named("refused", buy("1", "60000"))).await.expect_refusal("insufficient_funds");
    world.stop(Service::Relay).await;
    let received = globex.place(named("received", patient(buy("1", "50000")))).await;

    for (query, expected) in [
        ("state=", "filled partial live canceled cancel refused received"),
        ("state=open", "partial live received"),
        ("state=closed", "filled canceled refused"),
        ("state=closed&kind=cancel", "cancel"),
        ("state=RECEIVED", "received"),
        ("state=RECEIVED&account=penniless", ""),
        ("state=RECEIVED&instrument=ETH-USD", ""),
        ("state=VENUE_CONFIRMED_PARTIAL", "partial"),
        ("state=VENUE_CONFIRMED_LIVE", "live"),
        ("state=RECEIVED,VENUE_CONFIRMED_PARTIAL,VENUE_CONFIRMED_FILLED", "filled partial received"),
        ("state=VENUE_CONFIRMED_LIVE,VENUE_CONFIRMED_PARTIAL,REJECTED_PRE_DISPATCH", "partial live refused"),
        ("kind=cancel", "cancel"),
        ("kind=amend", ""),
        ("kind=place&instrument=BTC-USD&account=demo", "filled partial canceled received"),
        ("instrument=ETH-USD", "live"),
        (&format!("from={from}&to={to}"), "partial live canceled"),
        (&format!("from={to}&state=open"), "received"),
        (&format!("to={to}&state=RECEIVED"), ""),
        ("from=2000-01-01&to=2999-01-01&account=penniless", "refused"),
        ("to=2000-01-01", ""),
    ] {
        let mut expected = Vec::from_iter(expected.split_whitespace());
        for order in ["asc", "desc"] {
            let path = format!("/v1/intents?{query}&order={order}&limit=2");
            let found = pages(&globex.api, &path, "intents").await.concat();
            assert_eq!(columns(&found, "intent_id"), expected, "{path}");
            expected.reverse();
        }
    }
    for mistake in ["state=open,shut", "kind=order", "order=newest", "from=02-01-2027"] {
        globex.api.get(&format!("/v1/intents?{mistake}")).await.expect_problem(400, "invalid_request");
    }

    world.ledger.start().await.unwrap();
    received.reaches(State::VenueConfirmedLive).await;
}
