//! A storm of escalations is worked in a few actions.

use super::{Browser, signed_in_browser};
use crate::isolation::{add_second_venue, buy_sol};
use crate::lost_history::is_in_sync;
use crate::operators::{alice, command, escalate, token};
use crate::world::{Api, Submitted, TenantFile, World, buy, patient, until, with};
use client::operator::{EscalationFilter, Proposal};
use domain::State;
use rig::Service;
use serde_json::{Value, json};
use std::time::Instant;

async fn world_for_a_storm() -> World {
    World::with(|setup| (setup.faults.no_fence, setup.file.max_unknown) = (true, 100_000)).await
}

/// Lost history puts every unsent intent in doubt: these orders, half of them globex's, and the cancel that is returned.
async fn storm(world: &World, orders: usize) -> Submitted {
    let resting = world.acme.rest(buy("1", "100")).await;
    world.stop(Service::VenueAdapter).await;
    for tenant in [&world.acme, &world.globex] {
        for _ in 0..orders / 100 {
            tenant.place_many(50, &patient(buy("0.1", "100"))).await;
        }
    }
    let cancel = resting.cancel().await;
    world.ledger.run(&["recover", "--no-wait"]).await.unwrap();
    cancel.reaches(State::Unknown).await;
    world.ledger.start().await.unwrap();
    is_in_sync(world).await;
    // The ledger cancels the order again, and that settles nothing about the first cancel.
    resting.reaches(State::VenueConfirmedCanceled).await;
    until("all are escalated", async || escalated(world).await == orders as u64 + 1).await;
    cancel
}

async fn escalated(world: &World) -> u64 {
    alice(world).escalations(&EscalationFilter { limit: Some(1), ..Default::default() }).await.unwrap().total
}

/// Each page that this browser has loaded, signing in included.
async fn page_loads(browser: &Browser) -> u64 {
    browser.evaluate("return history.length - 1").await.as_u64().unwrap()
}

#[tokio::test]
async fn three_hundred_are_fenced_and_approved_in_ten_page_loads() {
    let world = world_for_a_storm().await;
    let cancel = storm(&world, 300).await;
    let browser = signed_in_browser(&world, "/escalations").await;
    browser.sees("tbody tr", &format!("{:.12}", cancel.reference)).await;

    browser.choose(".filters [name=kind]", "place").await;
    browser.click(".filters button").await;
    browser.sees("h1", "300 escalations in this filter").await;
    browser.choose("[name=which]", "all").await;
    browser.click("#fence summary").await;
    browser.type_in("#fence textarea", "Their ticket 88 covers all of them.").await;
    browser.click("#fence button").await;
    browser.sees(".proposal", "300 intents").await;
    browser.sees(".proposal tbody", "-3,000").await;
    assert_eq!(escalated(&world).await, 301);

    let bob = token(&world, "create bob").await;
    browser.open(&command(&world, &bob, "console").await).await;
    browser.sees(".who", "bob").await;
    browser.click("nav a[href='/approvals']").await;
    browser.click(".review").await;
    browser.sees("#intents", "UNKNOWN").await;
    assert_eq!(browser.count("#intents tbody tr").await, 300);
    browser.click(".approve button").await;
    browser.sees(".notice", "approved and applied").await;
    assert!(page_loads(&browser).await <= 10, "{}", page_loads(&browser).await);
    assert_eq!(escalated(&world).await, 1);
    for tenant in [&world.acme, &world.globex] {
        tenant.has("USD", "1000000", "0").await;
    }

    browser.click("nav a[href='/escalations']").await;
    browser.click("[value=assign_many]").await;
    browser.sees(".notice", "tick some escalations").await;
    browser.click("tbody [type=checkbox]").await;
    browser.click("[value=assign_many]").await;
    browser.sees("tbody td:last-child", "bob").await;
}

/// `TEST_ESCALATIONS` sets their number, and `--nocapture` shows how long each action took.
#[tokio::test]
async fn thousands_are_assigned_queried_and_fenced_in_one_action_each() {
    let count =
        std::env::var("TEST_ESCALATIONS").map_or(1_200, |text| text.parse().expect("a multiple of 100"));
    let world = world_for_a_storm().await;
    let cancel = storm(&world, count).await;
    let (bob, gil) = (token(&world, "create bob").await, token(&world, "create gil --tenant globex").await);
    let timed = async |token: &str, words: &str| {
        let started = Instant::now();
        let output = command(&world, token, words).await;
        println!("{words}: {:?}", started.elapsed());
        output
    };
    let own = &world.operator.secret;

    assert_eq!(
        timed(own, "escalation bulk assign --all --kind place --to bob").await,
        format!("Assigned: {count}.")
    );
    assert_eq!(
        timed(own, "escalation bulk requery --all --assignee bob --reason Ticket").await,
        format!("Queries queued: {count}.")
    );
    let proposed = timed(own, "escalation bulk fence --all --venue sandbox --evidence Ticket --json").await;
    let proposal: Proposal = serde_json::from_str(&proposed).unwrap();
    assert_eq!((proposal.intents as usize, &proposal.tenant), (count + 1, &None));

    // It spans two tenants, so an operator of one can neither see nor approve it.
    let gil = Api::new(&world.operator.url, &gil);
    gil.approve(&proposal).await.expect(404);
    assert!(!gil.get("/v1/actions").await.text.contains("Ticket"));
    // One of its intents is settled meanwhile, and one more is escalated.
    Api::new(&world.operator.url, &bob).approve(&world.attest_fence(&cancel).await).await.expect(200);
    world.venue.inject(|faults| faults.hold_commands = 1).await;
    let later = world.acme.place(patient(buy("1", "100"))).await;
    until("it is escalated", async || escalated(&world).await == count as u64 + 1).await;

    timed(&bob, &format!("proposal approve {}", proposal.id)).await;
    assert_eq!((escalated(&world).await, later.now().await.state), (1, State::Unknown));
    world.globex.has("USD", "1000000", "0").await;
    assert_eq!(alice(&world).intent("acme", cancel.reference).await.unwrap().trail[0].attested_by.len(), 2);
}

#[tokio::test]
async fn a_selection_is_explicit_and_a_fence_covers_one_venue() {
    let world = world_for_a_storm().await;
    let second = add_second_venue(&world, TenantFile::default()).await;
    second.inject(|faults| faults.no_fence = true).await;
    until("the second venue cannot fence", async || {
        alice(&world).venues().await.unwrap().venues.iter().all(|venue| !venue.can_fence)
    })
    .await;
    let first = escalate(&world, &world.acme, buy("1", "100")).await;
    let escalated_by = alice(&world).status().await.unwrap().at;
    second.inject(|faults| faults.hold_commands = 1).await;
    world.acme.place(patient(buy_sol())).await;
    until("both are escalated", async || escalated(&world).await == 2).await;
    let fence = async |select: Value| {
        world
            .operator
            .post("/v1/escalations/fences", json!({"select": select, "evidence": "Their ticket."}))
            .await
    };

    for (select, status, words) in [
        (json!({}), 400, "needs `refs` or"),
        (json!({"all": true, "refs": []}), 400, "and not both"),
        (json!({"refs": []}), 409, "nothing in the escalation queue"),
        (json!({"all": true}), 400, "sandbox, second"),
    ] {
        super::shows(&fence(select).await.expect(status).text, &[words]);
    }
    for select in [
        json!({"all": true, "escalated_by": escalated_by}),
        json!({"refs": [first.reference, "0".repeat(32)]}),
    ] {
        assert_eq!(fence(select).await.expect(200).read::<Proposal>().reference, Some(first.reference));
    }

    // Someone says that the venue has the first, so a fence of many passes over it.
    let other = escalate(&world, &world.acme, buy("1", "100")).await;
    let both = json!({"all": true, "venue": "sandbox"});
    let earlier: Proposal = fence(both.clone()).await.expect(200).read();
    let draft = alice(&world).intent("acme", first.reference).await.unwrap().record_draft.unwrap();
    let live = json!({"status": "live", "version": 1, "at": escalated_by, "filled_quantity": "0", "filled_notional": "0"});
    let record = json!({"record": with(draft, live), "evidence": "Their ticket."});
    world.propose(&format!("{}/attestations", first.operator_path()), record).await;
    assert_eq!(fence(both).await.expect(200).read::<Proposal>().reference, Some(other.reference));
    world.second_operator().await.approve(&earlier).await.expect(200);
    assert_eq!(
        [first.now().await.state, other.now().await.state],
        [State::Unknown, State::NotAcceptedFenced]
    );
}
