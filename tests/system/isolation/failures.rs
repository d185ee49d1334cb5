//! A dead venue, a refused topic, a replica with no link, lag, and a locked row.

use super::{add_second_venue, buy_sol};
use crate::world::{TenantFile, World, buy, eventually, patient, until};
use axum::extract::Request;
use axum::http::StatusCode;
use domain::State;
use rig::Service;
use sqlx::{Connection, raw_sql};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

async fn every_replica_is_ready(world: &World) {
    for replica in world.ledger.replicas() {
        replica.ready().await.unwrap();
    }
}

#[tokio::test]
async fn the_cap_and_the_backlog_at_one_venue_refuse_nothing_at_another() {
    let world = World::start().await;
    let second = add_second_venue(&world, TenantFile { max_unknown: 1, ..TenantFile::default() }).await;
    second.accept_then_go_silent().await;
    world.acme.place(buy_sol()).await.reaches(State::Unknown).await;
    world.acme.submit(buy_sol()).await.expect_refusal("too_many_unknown");
    world.acme.rest(buy("1", "60000")).await;

    second.process.kill();
    world.apply(&super::with_second_venue(TenantFile::default(), &second.url_for_ledger())).await;
    let links_up = "SELECT count(link_up_since) FROM venue";
    until("the link is seen to be down", async || world.count(links_up).await == 1).await;
    let order = patient(buy_sol());
    futures_util::future::join_all((0..5).map(|_| world.acme.place_many(1_000, &order))).await;
    until("the dead venue's backlog is full", async || world.acme.submit(buy_sol()).await.status == 429)
        .await;

    world.acme.rest(buy("1", "60000")).await;
    every_replica_is_ready(&world).await;
}

#[tokio::test]
async fn a_refused_topic_holds_up_only_its_own_venue_and_clears_in_order() {
    let world = World::start().await;
    let second = add_second_venue(&world, TenantFile::default()).await;
    let mut orders = vec![world.acme.rest(buy_sol()).await];
    let resting = world.globex.rest(buy("1", "60000")).await;
    let (broker, topic) = (&world.kafka.broker, format!("{}commands.second", world.kafka.prefix));

    rig::forbid_topic(broker, &topic).await.unwrap();
    let stuck = "SELECT count(*) FROM outbox WHERE topic = 'commands.second'";
    while world.count(stuck).await < 70 {
        orders.push(world.acme.place(patient(buy_sol())).await);
        orders.last().unwrap().reaches_any(&[State::Dispatching, State::VenueConfirmedLive]).await;
    }

    resting.cancel().await.reaches(State::VenueConfirmedApplied).await;
    world.acme.rest(buy("1", "60000")).await;
    every_replica_is_ready(&world).await;
    rig::allow_topic(broker, &topic).await.unwrap();
    orders.last().unwrap().reaches(State::VenueConfirmedLive).await;
    let arrived = second.control.orders().await.unwrap();
    assert!(arrived.iter().map(|it| it.reference).eq(orders.iter().map(|it| it.reference)));
}

/// The address of a proxy before the venue. While `is_cut`, it turns away the caller whose token is `cut-off`.
async fn proxy_that_cuts_off_one_caller(venue_url: String, is_cut: Arc<AtomicBool>) -> String {
    let client = reqwest::Client::builder().no_proxy().build().unwrap();
    let forward = move |request: Request| {
        let (head, body) = request.into_parts();
        let is_refused = is_cut.load(Relaxed) && head.headers["authorization"] == "Bearer cut-off";
        let request = client.request(head.method, format!("{venue_url}{}", head.uri));
        async move {
            if is_refused {
                return (StatusCode::BAD_GATEWAY, Default::default());
            }
            let body = axum::body::to_bytes(body, usize::MAX).await.unwrap();
            let reply = request.body(body).send().await.unwrap();
            (reply.status(), reply.bytes().await.unwrap())
        }
    };
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    tokio::spawn(axum::serve(listener, axum::Router::new().fallback(forward)).into_future());
    url
}

#[tokio::test]
async fn a_leader_that_cannot_reach_the_venue_leaves_it_to_a_replica_that_can() {
    let world = World::with(|setup| setup.replicas = 2).await;
    let is_cut = Arc::new(AtomicBool::new(false));
    let url = proxy_that_cuts_off_one_caller(world.venue.url_for_ledger(), is_cut.clone()).await;
    world.stop(Service::VenueAdapter).await;
    let file = TenantFile::default().text(&url).replacen("\n", "\ntoken_env = 'VENUE_TOKEN'\n", 1);
    world.ledger.apply(&file).await.unwrap();
    let [leader, standby] = [0, 1].map(|number| world.ledger.replica(Service::VenueAdapter, number));
    leader.set_env("VENUE_TOKEN", "cut-off");
    standby.set_env("VENUE_TOKEN", "healthy");
    leader.start().await.unwrap();
    let order = world.acme.rest(buy("1", "60000")).await;
    standby.start().await.unwrap();

    is_cut.store(true, Relaxed);
    until("the leader has noticed", async || leader.log().contains("reach a venue")).await;
    world.venue.fill(&order, "1").await;

    order.reaches(State::VenueConfirmedFilled).await;
    world.acme.rest(buy("1", "60000")).await;
    world.finish().await;
}

#[tokio::test]
async fn an_answer_that_waits_for_the_reconciler_is_never_taken_for_a_timeout() {
    let world = World::with(|setup| setup.file.answer_timeout = "10s").await;
    world.stop(Service::Reconciler).await;
    let order = world.acme.place(buy("1", "60000")).await;
    world.venue.receives(&order).await;
    let overdue =
        "SELECT count(*) FROM intent WHERE greatest(permit_at + '10 s', due_at) < now() - interval '1 s'";
    until("its answer is overdue", async || world.count(overdue).await == 1).await;

    world.ledger.start().await.unwrap();

    order.reaches(State::VenueConfirmedLive).await;
    assert!(!order.was_ever(State::Unknown).await);
    world.finish().await;
}

#[tokio::test]
async fn a_balance_that_is_locked_from_outside_holds_up_only_its_account() {
    let world = World::start().await;
    let (locked, other) =
        (world.acme.rest(buy("1", "60000")).await, world.globex.rest(buy("1", "60000")).await);
    let mut psql = world.db.acquire().await.unwrap().detach();
    let lock =
        "BEGIN; SELECT FROM balance WHERE tenant_id = (SELECT id FROM tenant WHERE name = 'acme') FOR UPDATE";
    raw_sql(lock).execute(&mut psql).await.unwrap();

    let body = world.acme.complete(buy("1", "60000"));
    world.acme.submit(body.clone()).await.expect_problem(503, "recovering");
    world.venue.fill(&locked, "0.5").await;
    world.venue.fill(&other, "1").await;
    other.reaches(State::VenueConfirmedFilled).await;
    world.globex.rest(buy("1", "60000")).await;

    psql.close().await.unwrap();
    eventually(async || {
        Some(world.acme.submit(body.clone()).await).filter(|it| it.status == 202).ok_or("202".into())
    })
    .await;
    locked.reaches(State::VenueConfirmedPartial).await;
    world.finish().await;
}
