//! Following the pages books no wrong money.

use super::{alice_and_bob, shift_position, shows};
use crate::operators::{alice, escalate, world_without_fences};
use crate::world::{Reply, Submitted, World, buy, eventually, sell, with};
use client::operator::{IncidentReport, Proposal};
use domain::State;
use serde_json::{Value, json};

/// With its quotes, since a filter has the value `approved`.
const APPROVE: &str = "\"approve\"";

const CONFIRM: (&str, &str) = ("confirm_unusual", "on");

async fn world_audited_often() -> World {
    World::with(|setup| setup.file.audit_interval = "200ms").await
}

/// Waits until the only open incident shows these quantities at the venue and in the ledger.
async fn open_gap(world: &World, figures: [i64; 2]) -> IncidentReport {
    eventually(async || {
        let mut open = alice(world).incidents(&Default::default()).await.unwrap().incidents;
        let shown =
            open.iter().flat_map(|it| &it.position).map(|gap| [gap.at_venue.clone(), gap.in_ledger.clone()]);
        if open.len() == 1 && shown.eq([figures.map(Into::into)]) {
            Ok(open.remove(0))
        } else {
            Err(format!("{open:?}"))
        }
    })
    .await
}

#[tokio::test]
async fn a_position_has_one_incident_and_an_adjustment_is_checked_against_its_current_figures() {
    let world = world_audited_often().await;
    let [alice, bob] = alice_and_bob(&world).await;
    let position = async || world.count("SELECT coalesce(sum(net_quantity), 0)::bigint FROM position").await;
    shift_position(&world, "acme", 2).await;
    let page = format!("/incidents/{}", open_gap(&world, [2, 0]).await.id);
    let older_form = alice.open_form(&page, &["adjust"]).await;
    alice.send(&alice.open_form(&page, &["adjust"]).await, &[("evidence", "By two.")]).await.expect(303);
    let older_approval = bob.open_form(&page, &[APPROVE]).await;

    shift_position(&world, "acme", 1).await;
    assert_eq!(format!("/incidents/{}", open_gap(&world, [3, 0]).await.id), page);
    shows(
        &alice.send(&older_form, &[("evidence", "Late.")]).await.expect(409).text,
        &["3 and not 2", "Late."],
    );
    let refused = bob.send(&older_approval, &[]).await.expect(409).text;
    assert!(
        refused.contains("It cannot be approved") && !refused.contains(r#"value="approve""#),
        "{refused}"
    );

    // The venue corrects itself while an adjustment waits.
    alice.send(&alice.open_form(&page, &["adjust"]).await, &[("evidence", "By three.")]).await.expect(303);
    let approval = bob.open_form(&page, &[APPROVE]).await;
    shift_position(&world, "acme", -3).await;
    open_gap(&world, [0, 0]).await;
    let refused = bob.send(&approval, &[]).await.expect(409).text;
    assert!(
        refused.contains("the difference has gone") && !refused.contains("Propose the adjustment"),
        "{refused}"
    );
    assert_eq!(position().await, 0);

    // Without an incident named, an adjustment still belongs to the position's, and so only one is booked.
    shift_position(&world, "acme", 4).await;
    open_gap(&world, [4, 0]).await;
    let adjust = async |evidence| {
        let body = json!({"account": "demo", "instrument": "BTC-USD", "quantity": 4, "evidence": evidence});
        world.propose("/v1/tenants/acme/adjustments", body).await.id.to_string()
    };
    for (id, status) in [(adjust("One.").await, 303), (adjust("Two.").await, 409)] {
        bob.post("/approvals", &[("act", "approve"), ("id", &id)]).await.expect(status);
    }
    world.is_audited().await;
    assert_eq!((position().await, world.incidents().await.len()), (4, 1));
}

#[tokio::test]
async fn a_difference_that_returns_opens_a_new_incident_and_an_accepted_one_does_not() {
    let world = world_audited_often().await;
    shift_position(&world, "acme", 2).await;
    let first = open_gap(&world, [2, 0]).await;
    shift_position(&world, "acme", -2).await;
    open_gap(&world, [0, 0]).await;
    let [visitor, _] = alice_and_bob(&world).await;
    let old_page = visitor.open_form(&format!("/incidents/{}", first.id), &["\"resolve\""]).await;
    shift_position(&world, "acme", 5).await;
    open_gap(&world, [5, 0]).await;
    shows(
        &visitor.send(&old_page, &[("reason", "It is gone.")]).await.expect(409).text,
        &["now 5 and not 0", "It is gone."],
    );
    shift_position(&world, "acme", -5).await;
    open_gap(&world, [0, 0]).await;
    alice(&world).resolve(first.id, "The venue mended it.").await.unwrap();

    shift_position(&world, "acme", 2).await;
    let second = open_gap(&world, [2, 0]).await;
    assert_ne!(first.id, second.id);

    alice(&world).resolve(second.id, "It is known, and harmless.").await.unwrap();
    world.is_audited().await;
    assert_eq!(world.incidents().await.len(), 2);
    shift_position(&world, "acme", 1).await;
    open_gap(&world, [3, 0]).await;
}

#[tokio::test]
async fn an_adjustment_shows_its_effect_and_one_that_overdraws_is_refused_unless_confirmed() {
    let world = world_audited_often().await;
    let [alice, bob] = alice_and_bob(&world).await;
    shift_position(&world, "acme", 1).await;
    let page = format!("/incidents/{}", open_gap(&world, [1, 0]).await.id);
    let form = alice.open_form(&page, &["adjust"]).await;
    let typed = |usd| [("base", "+1"), ("quote", usd), ("evidence", "Their statement.")];

    let refused = alice.send(&form, &typed("−6,400,000")).await.expect(400).text;
    shows(&refused, &["below zero, at -5400000", "−6,400,000", r#"name="confirm_unusual""#]);
    shows(&alice.send(&form, &typed("-640,00")).await.expect(400).text, &["commas only between thousands"]);
    let proposed = alice.follow(alice.send(&form, &typed("-640,000")).await).await;
    for page in [proposed, bob.get("/approvals").await.text] {
        shows(&page, &[">demo</a>", "BTC-USD moves by 1", ">1,000,000<", ">-640,000<", ">360,000<", ">101<"]);
    }

    // The account spends its money before the approval.
    let approval = bob.open_form("/approvals", &[APPROVE]).await;
    world.fund(&world.acme, "USD", "-900000").await;
    shows(&bob.send(&approval, &[]).await.expect(409).text, &["below zero, at -540000"]);

    alice.send(&form, &[&typed("-640,000")[..], &[CONFIRM]].concat()).await.expect(303);
    shows(&bob.get("/approvals").await.text, &["Unusual: "]);
    bob.send(&bob.open_form("/approvals", &[APPROVE]).await, &[]).await.expect(303);
    world.acme.has("USD", "-540000", "0").await;
}

async fn attest(world: &World, order: &Submitted, figures: Value) -> Reply {
    let draft = alice(world).intent("acme", order.reference).await.unwrap().record_draft.unwrap();
    let usual = json!({
        "status": "filled", "version": 2, "at": "2027-01-02T15:04:05Z", "filled_quantity": "1", "filled_notional": "60000",
    });
    let body = json!({"record": with(with(draft, usual), figures), "evidence": "Their ticket."});
    world.operator.post(&format!("{}/attestations", order.operator_path()), body).await
}

#[tokio::test]
async fn impossible_figures_and_unknown_fields_are_refused() {
    let world = world_without_fences().await;
    let (bought, sold) = (
        escalate(&world, &world.acme, buy("1", "60000")).await,
        escalate(&world, &world.acme, sell("1", "60000")).await,
    );
    for (order, figures, complaint) in [
        (&bought, json!({"filled_quantity": "10", "filled_notional": "600000"}), "the order is for 1"),
        (
            &bought,
            json!({"quantity": "10", "filled_quantity": "10", "filled_notional": "600000"}),
            "not those of the order",
        ),
        (&bought, json!({"filled_notional": "600000"}), "beyond the order's limit"),
        (&bought, json!({"filled_notional": "6000"}), "far from"),
        (&sold, json!({"filled_notional": "600000"}), "far from"),
        (&sold, json!({"filled_notional": "6000"}), "beyond the order's limit"),
        (&bought, json!({"price": "600000", "filled_notional": "600000"}), "not those of the order"),
        (&bought, json!({"filled_quantity": "0.1", "filled_notional": "6000"}), "only 0.1 of 1"),
        (&bought, json!({"filled_quantity": "0", "filled_notional": "0"}), "`filled_quantity` is zero"),
        (&bought, json!({"status": "canceled", "filled_quantity": "0"}), "has a `filled_notional`"),
        (&bought, json!({"fees": {"USD": "60000"}}), "over a tenth"),
        (&bought, json!({"fees": {"usd": "60"}}), "writes `USD`"),
        (&bought, json!({"fee": {"USD": "60"}}), "`fee` is not a field"),
        (
            &bought,
            json!({"last_fill": {"fill_id": "1", "quantity": "1", "price": "60000", "fee": "1"}}),
            "`last_fill.fee`",
        ),
    ] {
        let problem = attest(&world, order, figures.clone()).await.expect_problem(400, "invalid_request");
        assert!(problem["detail"].as_str().unwrap().contains(complaint), "{figures} gives {problem}");
    }
    assert_eq!(world.count("SELECT count(*) FROM proposal").await, 0);

    let proposal: Proposal = attest(&world, &sold, json!({"fees": {"USD": "60"}})).await.expect(200).read();
    let effect = proposal.effect.unwrap();
    assert_eq!((effect.account.as_deref(), effect.warnings.len(), effect.obstacle), (Some("demo"), 0, None));
    assert_eq!(
        Vec::from_iter(effect.figures.iter().map(ToString::to_string)),
        [
            "The BTC balance goes from 100 to 99.",
            "The USD balance goes from 1000000 to 1059940.",
            "The BTC hold goes from 1 to 0.",
            "The BTC-USD position goes from 0 to -1.",
        ]
    );
}

#[tokio::test]
async fn a_record_is_attested_in_a_form_and_a_wrong_one_is_corrected_by_another() {
    let world = World::with(|setup| (setup.faults.no_fence, setup.file.audit_interval) = (true, "1h")).await;
    let [alice, bob] = alice_and_bob(&world).await;
    let order = escalate(&world, &world.acme, buy("1", "60000")).await;
    let attest = async |intent: &Submitted, figures: &[(&str, &str)], outcome: &[&str]| {
        let page = intent.operator_path().replace("/v1", "");
        let usual = [("at", " 2027-01-02 15:04:05 "), ("evidence", "Their ticket.")];
        let form = alice.open_form(&page, &["attest_record"]).await;
        shows(&alice.follow(alice.send(&form, &[&usual[..], figures].concat()).await).await, outcome);
        bob.send(&bob.open_form(&page, &[APPROVE]).await, &[]).await.expect(303);
    };

    let filled =
        [("status", "filled"), ("filled_quantity", "1"), ("filled_notional", "59,000"), ("fee.USD", "59")];
    attest(&order, &filled, &["1 filled at an average price of 59000", ">940,941<"]).await;
    world.acme.has("USD", "940941", "0").await;
    let stated_at = order.now().await.venue_acknowledgment.unwrap().at;
    assert_eq!(stated_at.to_rfc3339(), "2027-01-02T15:04:05+00:00");

    attest(&order, &[("status", "filled"), ("filled_notional", "60,000"), ("fee.USD", "")], &[">940,000<"])
        .await;
    world.acme.has("USD", "940000", "0").await;
    let partial = [("status", "partial"), ("filled_quantity", "0.5"), ("filled_notional", "30000"), CONFIRM];
    attest(&order, &partial, &["VENUE_CONFIRMED_PARTIAL"]).await;
    world.acme.has("USD", "970000", "30000").await;

    let cancel = escalate(&world, &world.acme, order.cancellation()).await;
    let page = cancel.operator_path().replace("/v1", "");
    let form = alice.open_form(&page, &["attest_record"]).await;
    let raise = [("status", "partial"), ("version", "5")];
    attest(&order, &raise, &["VENUE_CONFIRMED_PARTIAL"]).await;
    let late =
        [("status", "applied"), ("target.status", "canceled"), ("at", "2027-01-02"), ("evidence", "Late.")];
    shows(&alice.send(&form, &late).await.expect(409).text, &["the ledger has version 5"]);
    attest(
        &cancel,
        &[("status", "applied"), ("target.status", "canceled")],
        &["gives its order as VENUE_CONFIRMED_CANCELED"],
    )
    .await;
    world.acme.has("USD", "970000", "0").await;
    attest(
        &order,
        &[("status", "rejected"), ("filled_quantity", ""), ("filled_notional", ""), CONFIRM],
        &["becomes VENUE_REJECTED"],
    )
    .await;
    assert!(order.reaches(State::VenueRejected).await.attested);
    world.acme.has("USD", "1000000", "0").await;
    assert_eq!(world.incidents().await.len(), 0);
    world.ledger.run(&["verify"]).await.unwrap();
}
