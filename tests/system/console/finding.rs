//! From whatever an operator has at hand to an order or an account, in a browser.

use super::{fits_a_phone, signed_in_browser};
use crate::operators::{alice, command, escalate};
use crate::world::{World, buy, with};
use domain::{IncidentKind, State};
use serde_json::json;
use strum::VariantArray;

#[tokio::test]
async fn search_leads_to_an_order_with_its_trail_and_to_an_account_that_can_be_frozen() {
    let world = World::with(|setup| {
        (setup.faults.no_fence, setup.fee_rate, setup.file.answer_timeout) = (true, "0.001", "1h");
    })
    .await;
    let trader = world.acme.for_account("Ann Lee");
    world.fund(&trader, "USD", "100000").await;
    let order = trader.rest(with(buy("1", "60000"), json!({"post_only": true}))).await;
    order.amend(1, json!({"price": "61000"})).await.reaches(State::VenueConfirmedApplied).await;
    world.venue.fill(&order, "0.25").await;
    let venue_id = order
        .reaches(State::VenueConfirmedPartial)
        .await
        .venue_acknowledgment
        .unwrap()
        .venue_order_id
        .unwrap();
    escalate(&world, &trader, order.cancellation()).await;
    let browser = signed_in_browser(&world, "/halts").await;

    let short_ref = format!("{:.12}", order.reference);
    for text in [&venue_id, &short_ref, &format!(" {} ", short_ref.to_uppercase()), &order.id] {
        browser.click(".brand").await;
        browser.sees("h1", "a person").await;
        browser.enter("[type=search]", text).await;
        browser.sees("h1 + .hint", &order.reference.to_string()).await;
    }
    browser.sees("main > :nth-child(2)", "Its cancel is not confirmed").await;
    browser.sees("#moved", "+0.25 BTC\n-15,265.25 USD").await;
    for text in ["limit, gtc, post only", "Average price\n61,000"] {
        browser.sees(".columns > :last-child dl", text).await;
    }
    for text in ["buy 1 at 60,000", "at 61,000 if at version 1", "0.25 at 61,000, fee 15.25 USD", "UNKNOWN"] {
        browser.sees("#trail", text).await;
    }

    fits_a_phone(&browser, "cancel-in-doubt").await;

    browser.enter("[type=search]", "Ann Lee").await;
    browser.sees("h1", "Account Ann Lee").await;
    assert!(!browser.url().await.contains("Ann"));
    for (card, text) in [
        ("#balances", "84,734.75"),
        ("#positions", "0.25"),
        ("#orders", &short_ref),
        ("#movements", "-15.25 USD"),
    ] {
        browser.sees(card, text).await;
    }
    browser.choose("#freeze select", "leave").await;
    browser.enter("#freeze [name=reason]", "A stolen phone.").await;
    browser.sees("h1", "frozen").await;
    trader.submit(buy("0.1", "100")).await.expect_refusal("halted");

    browser.enter("[type=search]", "demo").await;
    browser.sees("h1", "2 matches").await;
    browser.enter("[type=search]", "nothing of the kind").await;
    browser.sees("h1", "0 matches").await;

    // A program that acts on what an id names must not be given an order that has it as another kind of id.
    assert!(alice(&world).search(&venue_id, None).await.unwrap().is_empty());
    let found = command(&world, &world.operator.secret, &format!("escalation find {venue_id}")).await;
    assert!(found.contains(&order.reference.to_string()), "{found}");
}

#[tokio::test]
async fn every_kind_of_incident_explains_itself() {
    let world = World::start().await;
    for kind in IncidentKind::VARIANTS {
        let open = "INSERT INTO incident (kind, cause, detail) VALUES ($1, '', '') RETURNING id";
        let id = sqlx::query_scalar(open).bind(kind.to_string()).fetch_one(&world.db).await.unwrap();
        let runbook = alice(&world).incident(id).await.unwrap().runbook.unwrap();
        super::shows(&runbook, &["**What happened.**", "**What the ledger did.**", "**What to do.**"]);
        assert!(include_str!("../../../docs/runbook.md").contains(&runbook));
    }
}
