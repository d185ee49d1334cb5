//! A form that arrives twice, late, or after a colleague's.

use super::{alice_and_bob, shows, signed_in_browser};
use crate::operators::{alice, escalate, world_without_fences};
use crate::world::{World, buy};

#[tokio::test]
async fn a_double_tap_acts_once_and_a_reload_repeats_no_confirmation() {
    let world = world_without_fences().await;
    let ([visitor, bob], api) = (alice_and_bob(&world).await, alice(&world));
    let order = escalate(&world, &world.acme, buy("1", "60000")).await;
    let page = order.operator_path().replace("/v1", "");

    for _ in 0..2 {
        api.comment("acme", order.reference, "By the API.").await.unwrap();
    }
    let proposals = [world.attest_fence(&order).await.id, world.attest_fence(&order).await.id];
    assert_eq!(proposals, [1, 1]);
    api.decline(1, "Withdrawn.").await.unwrap();
    for (who, act, field, confirmation) in [
        (&visitor, "comment", "text", "Your comment is in the record"),
        (&visitor, "requery", "reason", "is queued"),
        (&visitor, "attest_fence", "evidence", "Proposal 2 is made"),
        (&bob, "approve", "reason", "approved and applied"),
    ] {
        let (form, typed) =
            (who.open_form(&page, &[&format!("value=\"{act}\"")]).await, [(field, "Typed once.")]);
        let (first, second) = tokio::join!(who.send(&form, &typed), who.send(&form, &typed));
        assert_eq!(first.expect(303).headers["location"], second.headers["location"]);
        shows(&who.follow(second.clone()).await, &[confirmation]);
        assert!(!who.follow(second).await.contains(confirmation), "{act}");
    }
    assert_eq!(world.count("SELECT count(*) FROM action WHERE note = 'Typed once.'").await, 4);
    assert_eq!(world.count("SELECT count(*) FROM action WHERE note = 'By the API.'").await, 1);
}

#[tokio::test]
async fn whoever_loses_a_race_is_told_and_keeps_their_text() {
    let world = world_without_fences().await;
    let [visitor, bob] = alice_and_bob(&world).await;
    let order = escalate(&world, &world.acme, buy("1", "60000")).await;
    let page = order.operator_path().replace("/v1", "");
    let (assign, fence) =
        (visitor.open_form(&page, &["\"assign\""]).await, visitor.open_form(&page, &["attest_fence"]).await);
    let proposal = world.attest_fence(&order).await;
    let withdraw = visitor.open_form(&page, &["decline"]).await;

    bob.send(&bob.open_form(&page, &["\"assign\""]).await, &[("assignee", "bob")]).await.expect(303);
    shows(
        &visitor.send(&assign, &[("assignee", "alice")]).await.expect(409).text,
        &["assigned to bob meanwhile"],
    );

    bob.post(&page, &[("act", "approve"), ("id", &proposal.id.to_string())]).await.expect(303);
    let late = visitor.send(&withdraw, &[("reason", "The desk rang back.")]).await.expect(409).text;
    shows(&late, &["bob has approved the proposal", "The desk rang back."]);
    let late = visitor.send(&fence, &[("evidence", "A long story.")]).await.expect(409).text;
    shows(&late, &["NOT_ACCEPTED_FENCED", "What you typed", "A long story."]);
}

#[tokio::test]
async fn text_outlasts_the_end_of_a_session() {
    const TEXT: &str = "The desk said \"no such order\",\nand <b>will</b> confirm.";
    let world: World = world_without_fences().await;
    let order = escalate(&world, &world.acme, buy("1", "60000")).await;
    let browser = signed_in_browser(&world, &order.operator_path().replace("/v1", "")).await;
    browser.click("#fence summary").await;
    browser.type_in("#fence textarea", TEXT).await;
    sqlx::query("UPDATE operator_pass SET expires_at = now()").execute(&world.db).await.unwrap();

    browser.click("#fence button").await;
    browser.sees(".notice", "Your session has ended").await;
    browser.enter("[name=token]", "ilo_mistyped").await;
    browser.sees(".notice", "That token is unknown").await;
    browser.enter("[name=token]", &world.operator.secret).await;
    browser.sees(".notice", "What you typed is kept").await;
    assert_eq!(world.count("SELECT count(*) FROM proposal").await, 0);

    browser.click("#fence button").await;
    browser.sees(".proposal", "another operator must approve").await;
    assert_eq!(alice(&world).proposal(1).await.unwrap().evidence, TEXT);
}
