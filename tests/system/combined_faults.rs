//! Everything goes wrong at once, in two replicas, before a venue that does not deduplicate.

use crate::world::{World, decimal, seconds_from_now, until};
use client::{Client, Filter, Request, Side};
use domain::Ref;
use futures_util::future::join_all;
use rig::Service;
use std::collections::BTreeSet;
use std::time::Duration;

const WAVE: usize = 100;
const BATCH: usize = 5;

enum Blow {
    Kill(Service),
    WipeKafka,
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn eight_hundred_orders_outlast_lost_answers_killed_services_and_wiped_topics() {
    let world = World::with(|setup| {
        (setup.replicas, setup.fee_rate, setup.file.fee_allowance) = (2, "0.001", "0.001");
        setup.faults.drop_share = 0.25;
    })
    .await;
    let intakes = || world.ledger.replicas_of(Service::Intake).map(|intake| intake.url());
    let clients = [&world.acme, &world.globex].map(|tenant| {
        Client::with_urls(intakes(), &tenant.api.secret).unwrap().deadline(Duration::from_secs(120))
    });
    let blows =
        Service::ALL.map(Blow::Kill).into_iter().chain([Blow::WipeKafka, Blow::Kill(Service::VenueAdapter)]);

    let mut receipts = BTreeSet::new();
    for (wave, blow) in blows.enumerate() {
        // The first half of a wave shows that orders flow, and the blow falls among the second.
        let arrived =
            async || world.venue.control.arrivals().await.unwrap().iter().map(|it| it.counts.commands).sum();
        let before: u32 = arrived().await;
        let [first, second] =
            [0, 1].map(|half| Vec::from_iter((0..WAVE / 2).map(|n| order(wave + half + n))));
        receipts.extend(submit(&clients[0], &first).await);
        until("orders flow", async || arrived().await > before).await;
        receipts.extend(tokio::join!(submit(&clients[1], &second), strike(&world, blow)).0);
    }
    world.venue.speak_again().await;
    world.settles().await;

    let mut intents = Vec::new();
    for client in &clients {
        intents.extend(client.list_all(&Filter::default()).await.unwrap().intents);
    }
    assert_eq!(receipts.len(), 800);
    assert_eq!(BTreeSet::from_iter(intents.iter().map(|intent| intent.reference)), receipts);
    let confirmed = intents.iter().filter(|intent| !intent.state.is_negative()).count();
    assert!(confirmed > 400, "only {confirmed} orders reached the venue");
    assert_ne!(world.count("SELECT count(*) FROM step WHERE state = 'UNKNOWN'").await, 0);
    assert_ne!(world.count("SELECT count(fill_id) FROM step").await, 0);
    world.finish().await;
}

/// Some rest, some trade with each other, and some with the house.
fn order(n: usize) -> Request {
    let side = [Side::Buy, Side::Sell][n % 2];
    let price = decimal(["63980", "63993.33", "63995", "63997.77", "64010"][n % 5]);
    let quantity = decimal(["0.001", "0.00234567", "0.003"][n % 3]);
    Request::limit("demo", "BTC-USD", side, quantity, price).not_after(seconds_from_now(600))
}

async fn submit(client: &Client, requests: &[Request]) -> Vec<Ref> {
    let in_turn = async |requests: &[Request]| {
        let mut receipts = Vec::new();
        for batch in requests.chunks(BATCH) {
            for reply in client.submit_batch(batch).await {
                receipts.push(reply.outcome.intent().unwrap_or_else(|| panic!("{reply:?}")).reference);
            }
        }
        receipts
    };
    join_all(requests.chunks(requests.len() / 2).map(in_turn)).await.concat()
}

async fn strike(world: &World, blow: Blow) {
    let received = async || world.count("SELECT count(*) FROM intent").await;
    until("the second half is under way", async || received().await % WAVE as i64 != WAVE as i64 / 2).await;
    match blow {
        Blow::Kill(service) => {
            world.kill(service);
            world.ledger.start().await.unwrap();
        }
        Blow::WipeKafka => assert_eq!(world.kafka.delete_topics().await, 5),
    }
}
