//! Garbage in reply to each call, under a cap on memory. It proves nothing (invariant 4).

use super::garbler::{Garbage, Garbler};
use super::memory::capped_world;
use super::{an_order_fills, deeply_nested, finish_alive};
use crate::world::{Api, Submitted, TenantFile, World, buy, until};
use domain::IncidentKind::RecordUnreadable;
use domain::{Basis, State};
use std::sync::Arc;

async fn world_and_garbler(change: impl FnOnce(&mut TenantFile)) -> (World, Arc<Garbler>) {
    // A call that times out before it is read never reaches the venue, and here two servers must read it.
    let mut file = TenantFile { answer_timeout: "10s", ..TenantFile::default() };
    change(&mut file);
    let world = capped_world(|setup| setup.file = file.clone()).await;
    let garbler = Garbler::before_venue(&world, &file).await;
    (world, garbler)
}

fn garbage_in_answers() -> impl Iterator<Item = Garbage> {
    [Garbage::NullLists].into_iter().chain(Garbage::IN_ANY_REPLY)
}

/// Each is a buy of 1 at 60000.
async fn all_are_unknown_and_held(world: &World, orders: &[Submitted]) {
    for order in orders {
        assert_eq!(order.now().await.state, State::Unknown);
    }
    world.acme.has("USD", "1000000", &(60_000 * orders.len()).to_string()).await;
}

#[tokio::test]
async fn garbage_for_commands_and_queries_leaves_orders_unknown_and_held() {
    let (world, garbler) = world_and_garbler(|file| file.audit_interval = "1h").await;
    world.venue.inject(|faults| faults.withhold_feed = true).await;

    let mut orders = Vec::new();
    for garbage in garbage_in_answers() {
        garbler.spoil(&["commands", "query"], garbage);
        let order = world.acme.place(buy("1", "60000")).await;
        order.reaches(State::Unknown).await;
        garbler.is_asked_again("query").await;
        orders.push(order);
        all_are_unknown_and_held(&world, &orders).await;
    }

    garbler.behave();
    for order in orders {
        order.reaches(State::VenueConfirmedLive).await;
        assert_eq!(order.basis().await, Basis::VenueQuery);
    }
    finish_alive(world, &[]).await;
}

#[tokio::test]
async fn garbage_for_a_fence_releases_no_hold() {
    let (world, garbler) = world_and_garbler(|_| {}).await;

    let mut orders = Vec::new();
    for garbage in garbage_in_answers() {
        garbler.spoil(&["fence"], garbage);
        // A query would tell of the fence that the venue has in fact set.
        world.venue.inject(|faults| (faults.hold_commands, faults.deny_queries) = (1, u32::MAX)).await;
        let order = world.acme.place(buy("1", "60000")).await;
        order.reaches(State::Unknown).await;
        garbler.is_asked_again("fence").await;
        orders.push(order);
        all_are_unknown_and_held(&world, &orders).await;
    }

    garbler.behave();
    for order in orders {
        order.reaches(State::NotAcceptedFenced).await;
    }
    world.venue.speak_again().await;
    an_order_fills(&world.acme).await;
    finish_alive(world, &[]).await;
}

#[tokio::test]
async fn garbage_for_info_takes_the_link_down_and_halts_nothing() {
    const LINKS_UP: &str = "SELECT count(link_up_since) FROM venue";
    let (world, garbler) = world_and_garbler(|_| {}).await;
    world.venue.accept_then_go_silent().await;
    let orders = [world.acme.place(buy("1", "60000")).await];
    orders[0].reaches(State::Unknown).await;

    for garbage in Garbage::IN_ANY_REPLY {
        garbler.spoil(&["info"], garbage);
        garbler.is_asked_again("info").await;
        until("the link is down", async || world.count(LINKS_UP).await == 0).await;
        all_are_unknown_and_held(&world, &orders).await;
    }

    garbler.behave();
    world.venue.speak_again().await;
    orders[0].reaches(State::VenueConfirmedLive).await;
    an_order_fills(&world.globex).await;
    finish_alive(world, &[]).await;
}

#[tokio::test]
async fn a_feed_that_stays_garbled_opens_one_incident_and_loses_no_fill() {
    let (world, garbler) = world_and_garbler(|file| file.audit_interval = "1h").await;
    let order = world.acme.rest(buy("1", "60000")).await;
    until("the feed is read", async || world.count("SELECT max(after) FROM feed").await > 0).await;

    garbler.spoil(&["reports"], Garbage::NotJson);
    world.venue.fill(&order, "0.25").await;
    let incident = world.incident(RecordUnreadable).await;
    assert!(incident.detail.contains("feed") && incident.detail.contains("line 1"), "{}", incident.detail);
    an_order_fills(&world.globex).await;
    for garbage in Garbage::IN_ANY_REPLY {
        garbler.spoil(&["reports"], garbage);
        garbler.is_asked_again("reports").await;
    }
    assert_eq!(world.incidents().await.len(), 1);
    assert!(order.fills().await.is_empty());

    // In a page that can be read, a record that cannot is set aside alone.
    Api::new(&world.venue.process.url(), "").post("/control/feed", deeply_nested()).await.expect(204);
    world.venue.fill(&order, "0.5").await;
    garbler.behave();
    until("both fills are booked", async || order.fills().await == ["0.25", "0.5"]).await;
    assert_eq!(world.incidents().await.len(), 2);
    finish_alive(world, &[RecordUnreadable]).await;
}

#[tokio::test]
async fn garbage_for_a_snapshot_fails_the_audit_and_changes_nothing() {
    let (world, garbler) = world_and_garbler(|file| file.audit_interval = "1s").await;
    // Some JSON libraries write an empty list so.
    garbler.spoil(&["snapshot", "reports"], Garbage::NullLists);
    world.is_audited().await;
    garbler.behave();
    world.acme.rest(buy("1", "60000")).await;
    an_order_fills(&world.globex).await;

    for garbage in Garbage::IN_ANY_REPLY {
        garbler.spoil(&["snapshot"], garbage);
        garbler.is_asked_again("snapshot").await;
    }
    world.counts(Garbage::IN_ANY_REPLY.len() as u32, "ledger_audits_total", &[("result", "failed")]).await;
    world.acme.has("USD", "1000000", "60000").await;

    garbler.behave();
    world.is_audited().await;
    finish_alive(world, &[]).await;
}
