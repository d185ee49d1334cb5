//! An order's way to the venue and back.

use crate::world::{
    TenantFile, World, buy, decimal, eventually, patient, seconds_from_now, sell, until, with,
};
use client::{Outcome, Request, Side};
use domain::{Basis, Ref, State, Timestamp};
use futures_util::future::join_all;
use rig::Service;
use serde_json::json;
use std::collections::HashMap;
use std::time::Duration;

#[tokio::test]
async fn an_order_fills_and_moves_the_money() {
    let world = World::start().await;
    let order = world.acme.place(buy("0.5", "64000.10")).await;

    order.reaches(State::VenueConfirmedFilled).await;

    world.acme.has("USD", "968000", "0").await;
    world.acme.has("BTC", "100.5", "0").await;
    assert_eq!(world.venue.arrivals_of(&order).await.commands, 1);
    let history = order.history().await;
    assert_eq!([history[0].basis, history[1].basis], [Basis::Receipt, Basis::Claim]);
    world.finish().await;
}

#[tokio::test]
async fn the_venue_decides_what_rests_and_what_is_rejected() {
    let world = World::start().await;
    let acme = &world.acme;

    let taker = acme.place(with(buy("1", "64000"), json!({"post_only": true}))).await;
    let fleeting = acme.place(with(buy("1", "60000"), json!({"time_in_force": "ioc"}))).await;
    let market = acme.place(with(sell("1", "1"), json!({"order_type": "market", "price": null}))).await;

    taker.is_refused(State::VenueRejected, "would_cross").await;
    taker.submit_again().await.expect_refusal("would_cross");
    fleeting.reaches(State::VenueConfirmedCanceled).await;
    market.reaches(State::VenueConfirmedFilled).await;
    acme.has("USD", "1063990", "0").await;
    world.finish().await;
}

#[tokio::test]
async fn concurrent_duplicates_through_two_intakes_make_one_order() {
    let world = World::with(|setup| setup.replicas = 2).await;
    let clients = [0, 1].map(|n| world.acme.via(&world.ledger.replica(Service::Intake, n).url()));
    let body = world.acme.complete(buy("1", "60000"));

    let replies = join_all((0..40).map(|n| clients[n % 2].submit(body.clone()))).await;

    let with_status = |status| replies.iter().filter(|reply| reply.status == status).count();
    assert_eq!((with_status(202), with_status(200)), (1, 39));
    world.acme.track(body, &replies[0].read()).reaches(State::VenueConfirmedLive).await;
    world.acme.has("USD", "1000000", "60000").await;
    world.finish().await;
}

#[tokio::test]
async fn one_accounts_intents_reach_the_venue_in_order() {
    let world = World::with(|setup| setup.replicas = 2).await;
    // Order is not promised across a rebalance, and a second member could still be joining.
    for service in [Service::Dispatcher, Service::VenueAdapter] {
        world.ledger.replica(service, 1).terminate().await.unwrap();
    }
    let mut sent = vec![world.acme.rest(buy("1", "1")).await.reference];
    let order = |n: i64| Request::limit("demo", "BTC-USD", Side::Buy, 1.into(), (n + 1).into());
    let batch = Vec::from_iter((0..150).map(order));
    let intakes = [0, 1].map(|n| world.acme.via(&world.ledger.replica(Service::Intake, n).url()));

    let in_turn = async {
        let replies = world.acme.sdk().submit_batch(&batch).await;
        sent.extend(replies.iter().map(|reply| reply.outcome.intent().unwrap().reference));
        for n in 0..50 {
            sent.push(intakes[n % 2].place(buy("1", "2")).await.reference);
        }
    };
    tokio::join!(in_turn, join_all((0..30).map(|_| world.globex.place(buy("1", "3")))));

    world.settles().await;
    let orders = world.venue.control.orders().await.unwrap();
    let arrived = orders.iter().filter(|order| order.tenant == "acme").map(|order| order.reference);
    let turn_of = |reference| sent.iter().position(|it| *it == reference).expect("it was submitted");
    let turns = Vec::from_iter(arrived.map(turn_of));
    assert_eq!(turns.len(), sent.len());
    let held_up = may_be_overtaken(&world).await;
    for (place, &turn) in turns.iter().enumerate() {
        for &overtaker in turns[..place].iter().filter(|&&other| other >= turn) {
            assert!(held_up(sent[turn], sent[overtaker]), "{overtaker} overtook {turn}: {turns:?}");
        }
    }
    world.finish().await;
}

/// A stall is a fault too. It lets one intent pass another that had to be claimed again, or whose call
/// had been under way for the half second after which the next goes out beside it.
async fn may_be_overtaken(world: &World) -> impl Fn(Ref, Ref) -> bool + use<> {
    let sql = "SELECT replace(ref::text, '-', ''), cardinality(claims), permit_at FROM intent";
    let rows: Vec<(String, i32, Timestamp)> = sqlx::query_as(sql).fetch_all(&world.db).await.unwrap();
    let sends: HashMap<_, _> =
        rows.into_iter().map(|(reference, claims, at)| (reference, (claims, at))).collect();
    move |first, second| {
        let [(claims, first_at), (_, second_at)] = [first, second].map(|it| sends[&it.to_string()]);
        claims > 1 || (second_at - first_at).num_milliseconds() >= 500
    }
}

#[tokio::test]
async fn a_command_with_a_stale_epoch_is_dropped_and_counted() {
    let world = World::start().await;
    world.stop(Service::VenueAdapter).await;
    let order = world.acme.place(patient(buy("1", "60000"))).await;
    order.reaches(State::Dispatching).await;
    until("its command is in Kafka", async || world.count("SELECT count(*) FROM outbox").await == 0).await;

    // With no relay, the command of the next claim stays in the outbox.
    world.stop(Service::Relay).await;
    let epoch = async || order.history().await.pop().unwrap().claim_epoch;
    let stale = epoch().await;
    world.announce_again(&order, stale).await;
    until("it is claimed again", async || epoch().await > stale).await;
    world.ledger.replica(Service::VenueAdapter, 0).start().await.unwrap();

    world.counts(1, "ledger_commands_dropped_total", &[]).await;
    assert_eq!(world.count("SELECT count(permit_at) FROM intent").await, 0);
    world.ledger.start().await.unwrap();
    order.reaches(State::VenueConfirmedLive).await;
    world.finish().await;
}

#[tokio::test]
async fn running_services_follow_a_new_tenant_file() {
    let world = World::start().await;
    let solana = || with(buy("1", "150"), json!({"instrument": "SOL-USD"}));
    world.acme.submit(solana()).await.expect_refusal("unknown_instrument");

    let (url, market) = (world.venue.url_for_ledger(), "venue = 'sandbox'\ntick = '1'\nlot = '1'");
    let appendix = format!(
        "[tenants.acme.markets.SOL-USD]\n{market}\n\
         [tenants.initech]\nsandbox = true\nenforce_funds = false\n[tenants.initech.markets.SOL-USD]\n{market}\n"
    );
    world.ledger.apply(&TenantFile { appendix, ..TenantFile::default() }.text(&url)).await.unwrap();
    let key = world.ledger.create_key("initech").await.unwrap();

    let initech = client::Client::new(&world.acme.api.url, &key).unwrap().waiting(Duration::from_secs(30));
    let order = Request::limit("desk", "SOL-USD", Side::Sell, 1.into(), 150.into());
    eventually(async || match initech.submit(&order).await.outcome {
        Outcome::Confirmed(_) => Ok(()),
        other => Err(format!("for the new tenant's order: {other:?}")),
    })
    .await;
    world.acme.place(solana()).await.reaches(State::VenueConfirmedFilled).await;
    world.globex.submit(solana()).await.expect_refusal("unknown_instrument");
    world.finish().await;
}

#[tokio::test]
async fn numbers_are_read_exactly() {
    let world = World::start().await;
    let submit = async |id: &str, quantity: &str| {
        let body = world.acme.complete(with(buy("QUANTITY", "2.05"), json!({"intent_id": id})));
        world.acme.api.post("/v1/intents", body.to_string().replace("\"QUANTITY\"", quantity)).await
    };

    let half: client::Intent = submit("half", "\"0.50\"").await.expect(202).read();
    for spelling in ["0.5", "5e-1"] {
        assert_eq!(submit("half", spelling).await.expect_replay().payload_hash, half.payload_hash);
    }
    submit("float", "0.30000000000000004").await.expect_refusal("off_lot");
    submit("tiny", "1e-8").await.expect(202);
    submit("huge", "1e999999999").await.expect_problem(400, "invalid_request");

    world.settles().await;
    world.acme.has("USD", "1000000", "1.0250000205").await;
    assert_eq!(world.venue.control.orders().await.unwrap()[0].price, Some(decimal("2.05")));
    world.finish().await;
}

#[tokio::test]
async fn clock_drift_expires_orders_and_never_cancels() {
    let world = World::start().await;
    let resting = world.acme.rest(buy("1", "60000")).await;
    let past = || json!({"not_after": seconds_from_now(-60)});

    let stale = world.acme.submit(with(buy("1", "60000"), past())).await.expect_refusal("expired");
    world.venue.inject(|faults| faults.clock_skew_ms = 60_000).await;
    world.acme.place(buy("1", "60000")).await.is_refused(State::VenueRejected, "expired").await;
    world.acme.place(with(resting.cancellation(), past())).await.reaches(State::VenueConfirmedApplied).await;

    assert_eq!(world.venue.control.arrivals_of(stale.reference).await.unwrap().commands, 0);
    world.acme.has("USD", "1000000", "0").await;
    world.finish().await;
}

#[tokio::test]
async fn a_coarser_lot_does_not_trap_a_live_order() {
    let world = World::start().await;
    let order = world.acme.rest(buy("0.123", "100")).await;

    world.apply(&TenantFile { lot: "0.1", ..TenantFile::default() }).await;
    eventually(async || {
        let reply = world.acme.submit(buy("0.123", "100")).await;
        if reply.status == 202 { Err("for the new lot".into()) } else { Ok(reply.expect_refusal("off_lot")) }
    })
    .await;

    order.submit_again().await.expect_replay();
    order.amend(1, json!({"price": "101"})).await.reaches(State::VenueConfirmedApplied).await;
    order.cancel().await.reaches(State::VenueConfirmedApplied).await;
    world.finish().await;
}

#[tokio::test]
async fn an_order_with_the_latest_possible_deadline_is_answered_and_can_be_repeated() {
    let world = World::start().await;
    let body = with(buy("1", "60000"), json!({"intent_id": "late", "not_after": "9999-12-31T23:59:60Z"}));

    world.acme.rest(body.clone()).await;

    world.acme.submit(body).await.expect(200);
    world.finish().await;
}
