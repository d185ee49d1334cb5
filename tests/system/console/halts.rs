//! Each halt stands until it is itself lifted, and the pages say what is so while one does.

use super::{Visitor, alice_and_bob, shows};
use crate::lost_history::is_in_sync;
use crate::operators::{alice, command, escalate, token, world_without_fences};
use crate::world::{World, buy, until};
use client::operator::{ActionFilter, Scope, Verb};
use domain::IncidentKind;
use serde_json::json;

#[tokio::test]
async fn resume_on_an_old_page_is_refused_and_shows_the_new_halt() {
    let world = World::start().await;
    let ([visitor, bob], api) = (alice_and_bob(&world).await, alice(&world));
    let acme = Scope::Tenant { tenant: "acme".into() };
    let halt =
        [("act", "halt"), ("scope", r#"{"scope": "tenant", "tenant": "acme"}"#), ("reason", "A stolen key.")];
    let first = api.halt(&acme, "A drill.").await.unwrap().halts[0].id;
    let old_page = visitor.open_form("/halts", &["resume"]).await;
    bob.post("/halts", &halt).await.expect(303);

    // The first halt is still in force, and then it is not.
    for in_force in [2, 1] {
        let refused = visitor.send(&old_page, &[("reason", "The drill is over.")]).await.expect(409).text;
        shows(&refused, &["bob has halted it since", "A stolen key.", "The drill is over."]);
        assert_eq!(api.halts().await.unwrap().halts.len(), in_force);
        let by_api =
            world.operator.post("/v1/tenants/acme/resume", json!({"reason": "Over.", "halt": first})).await;
        shows(&by_api.expect(if in_force == 2 { 200 } else { 409 }).text, &["A stolen key."]);
    }
    world.acme.submit(buy("1", "60000")).await.expect_refusal("halted");
    visitor
        .send(&visitor.open_form("/halts", &["resume"]).await, &[("reason", "Revoked.")])
        .await
        .expect(303);
    world.acme.rest(buy("1", "60000")).await;
}

#[tokio::test]
async fn a_journal_that_is_lost_during_a_halt_adds_a_halt_of_its_own() {
    let world = World::start().await;
    let ([visitor, _], api) = (alice_and_bob(&world).await, alice(&world));
    let resting = world.acme.rest(buy("1", "60000")).await;
    let venue = Scope::Venue { venue: "sandbox".into() };
    for _ in 0..2 {
        api.halt(&venue, "Their maintenance.").await.unwrap();
    }
    world.venue.process.forget().unwrap();
    world.venue.process.start().await.unwrap();
    let incident = world.incident(IncidentKind::JournalChanged).await;
    is_in_sync(&world).await;

    let halts = api.halts().await.unwrap().halts;
    assert_eq!(Vec::from_iter(halts.iter().map(|halt| &*halt.set_by)), ["alice", "(ledger)"]);
    shows(
        &visitor.get("/halts").await.text,
        &[">alice<", "Their maintenance.", ">(ledger)<", "has lost history"],
    );
    assert_eq!(api.resume(&venue, "Over.").await.unwrap_err().status(), Some(409));
    let lifted = visitor.send(&visitor.open_form("/halts", &["resume"]).await, &[("reason", "Over.")]).await;
    shows(&visitor.follow(lifted).await, &["Another one still stands"]);
    world.acme.submit(buy("1", "60000")).await.expect_refusal("halted");

    let explained = visitor.get(&format!("/incidents/{}", incident.id)).await.text;
    shows(
        &explained,
        &[
            "What happened",
            "What the ledger did",
            "Get the venue's statement",
            &resting.reference.to_string(),
        ],
    );
    command(
        &world,
        &world.operator.secret,
        &format!("resume sandbox --halt {} --reason checked", halts[1].id),
    )
    .await;
    world.acme.rest(buy("1", "60000")).await;

    // A tenant's view has the venue's halts, without words that may be about another tenant.
    let gil = Visitor::sign_in(&world.operator.url, &token(&world, "create gil --tenant globex").await).await;
    let limited = gil.get("/actions?verb=halt").await.expect(200).text;
    assert!(
        limited.matches("halted venue sandbox").count() == 3 && !limited.contains("maintenance"),
        "{limited}"
    );
    let count = async |filter| api.actions(&filter).await.unwrap().actions.len();
    let halts = || ActionFilter { tenant: Some("acme".into()), verb: Some(Verb::Halt), ..Default::default() };
    assert_eq!(count(ActionFilter { operator: Some("(ledger)".into()), ..halts() }).await, 1);
    assert_eq!(count(ActionFilter { from: Some(incident.opened_at.to_string()), ..halts() }).await, 1);
    assert_eq!(count(ActionFilter { to: Some(incident.opened_at.to_rfc3339()), ..halts() }).await, 2);
    shows(&visitor.get("/actions?operator=bob&to=2020-01-01").await.text, &["Nothing matches this filter"]);
    shows(&visitor.get("/actions?from=02/01/2027").await.expect(400).text, &["2027-01-02 15:04:05"]);
}

#[tokio::test]
async fn no_page_says_what_is_not_so_during_a_halt_or_with_the_link_down() {
    let world = world_without_fences().await;
    let ([visitor, _], api) = (alice_and_bob(&world).await, alice(&world));
    let order = escalate(&world, &world.acme, buy("1", "60000")).await;
    let page = order.operator_path().replace("/v1", "");
    let open_markets = async || visitor.get("/gate").await.text.matches(">Yes<").count();
    assert_eq!(open_markets().await, 4);

    api.halt(&Scope::Tenant { tenant: "acme".into() }, "A drill.").await.unwrap();
    assert_eq!(open_markets().await, 2);
    assert!(api.gates().await.unwrap().markets.iter().all(|it| it.takes_orders == (it.tenant == "globex")));

    let requery = visitor.open_form(&page, &["requery"]).await;
    world.venue.process.kill();
    until("the link is down", async || api.venues().await.unwrap().venues[0].link_up_since.is_none()).await;
    assert_eq!(open_markets().await, 0);
    shows(&visitor.send(&requery, &[]).await.expect(409).text, &["the link to its venue is down"]);
    for page in [&page, "/escalations"] {
        let text = visitor.get(page).await.text;
        assert!(!text.contains("Ask the venue now") && !text.contains("being asked"), "{text}");
    }
}
