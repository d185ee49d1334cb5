//! Tags, the dead man's switch, and operators' cancels and halts.

use crate::console::Visitor;
use crate::operators::{alice, command};
use crate::order_command::json_of;
use crate::world::{Submitted, World, buy, new_id, until, with};
use client::Filter;
use client::operator::{ActionFilter, Erasure, Scope, Verb};
use domain::State;
use rig::Service;
use serde_json::{Value, json};

const SWITCH: &str = "/v1/accounts/demo/cancel-all-after";

fn tagged(tag: &str) -> Value {
    with(buy("0.01", "100"), json!({"tag": tag}))
}

async fn is_live(order: &Submitted) -> bool {
    order.now().await.state == State::VenueConfirmedLive
}

#[tokio::test]
async fn a_tag_narrows_a_listing_and_a_cancel_all_and_is_erased_with_its_order() {
    let world = World::start().await;
    let acme = &world.acme;
    let (quote, hedge) = (acme.rest(tagged("qüotes")).await, acme.rest(tagged("hedges")).await);
    let (untagged, strangers) = (acme.rest(buy("1", "100")).await, world.globex.rest(tagged("qüotes")).await);
    let retagged = acme.submit(with(quote.body.clone(), json!({"tag": "other"}))).await;
    assert_eq!(retagged.expect_problem(409, "payload_conflict")["fields"], json!(["tag"]));
    let listed = acme.sdk().list(&Filter::default().tag("qüotes")).await.unwrap().intents;
    assert_eq!(Vec::from_iter(listed.iter().map(|it| it.reference)), [quote.reference]);

    assert_eq!(json_of(&world, 0, "cancel-all --tag qüotes").await["state"], "VENUE_CONFIRMED_APPLIED");

    assert_eq!([is_live(&quote).await, is_live(&hedge).await, is_live(&untagged).await], [false, true, true]);
    assert!(is_live(&strangers).await);

    // A ref reaches only the tenant's own orders, and an unseen one is not stopped in advance as an id is.
    let by_ref = |order: &Submitted| json!({"kind": "cancel", "target_ref": order.reference});
    let intents = world.count("SELECT count(*) FROM intent").await;
    acme.submit(by_ref(&strangers)).await.expect_refusal("target_not_found");
    assert_eq!(world.count("SELECT count(*) FROM intent").await, intents + 1);
    let amend = with(by_ref(&hedge), json!({"kind": "amend", "expected_version": 1, "price": "101"}));
    acme.place(amend).await.reaches(State::VenueConfirmedApplied).await;
    acme.place(by_ref(&hedge)).await.reaches(State::VenueConfirmedApplied).await;
    world.settles().await;

    let erasure = Erasure { intent_id: Some(hedge.id.clone()), account: None, reason: "Asked for.".into() };
    assert_eq!(alice(&world).erase("acme", &erasure).await.unwrap().erased, 1);
    assert_eq!(world.count("SELECT count(*) FROM intent WHERE intent::text LIKE '%hedges%'").await, 0);
    world.finish().await;
}

#[tokio::test]
async fn a_switch_outlasts_an_outage_fires_once_and_leaves_no_rows() {
    let world = World::with(|setup| setup.replicas = 2).await;
    let acme = &world.acme;
    for (bad, field) in [
        (json!({"seconds": -1}), "seconds"),
        (json!({"seconds": 86_401}), "seconds"),
        (json!({"seconds": 1, "tag": ""}), "tag"),
    ] {
        assert_eq!(
            acme.api.put(SWITCH, bad).await.expect_problem(400, "invalid_request")["fields"],
            json!([field])
        );
    }
    let mut orders = Vec::new();
    for tag in ["abandoned", "renewed", "disarmed"] {
        orders.push(acme.rest(tagged(tag)).await);
    }
    let rows = "SELECT (SELECT count(*) FROM intent) + (SELECT count(*) FROM dead_mans_switch)";
    for _ in 0..20 {
        acme.sdk().cancel_all_after("demo", Some("renewed"), 600).await.unwrap().unwrap();
    }
    assert_eq!(world.count(rows).await, 4);

    world.stop(Service::Reconciler).await;
    for tag in ["abandoned", "renewed", "disarmed"] {
        assert!(json_of(&world, 0, &format!("cancel-all-after 1 --tag {tag}")).await["fires_at"].is_string());
    }
    let overdue = "SELECT count(*) FROM dead_mans_switch WHERE fires_at < now()";
    until("all three have run out", async || world.count(overdue).await == 3).await;
    acme.api.put(SWITCH, json!({"seconds": "600", "tag": "renewed"})).await.expect(200);
    let disarmed = acme.api.put(SWITCH, json!({"seconds": 0, "tag": "disarmed"})).await.expect(200);
    assert_eq!(disarmed.read::<Value>(), json!({"fires_at": null}));
    world.kill(Service::Intake);
    world.ledger.start().await.unwrap();

    orders[0].reaches(State::VenueConfirmedCanceled).await;
    let later = acme.rest(tagged("abandoned")).await;
    world.settles().await;
    assert_eq!([is_live(&orders[1]).await, is_live(&orders[2]).await, is_live(&later).await], [true; 3]);
    assert_eq!(world.count("SELECT count(*) FROM intent WHERE kind = 'cancel_all'").await, 1);
    assert_eq!(world.count("SELECT count(*) FROM dead_mans_switch").await, 1);

    acme.sdk().cancel_all_after("idle", None, 600).await.unwrap();
    let erasure = Erasure { intent_id: None, account: Some("idle".into()), reason: "Asked for.".into() };
    assert_eq!(alice(&world).erase("acme", &erasure).await.unwrap().kept, 1);
    world.finish().await;
}

#[tokio::test]
async fn an_account_with_a_stolen_key_is_frozen_in_one_call() {
    let world = World::start().await;
    let (victim, neighbour) = (world.acme.for_account("victim@example"), &world.acme);
    world.fund(&victim, "USD", "1000").await;
    let (open, neighbours) = (victim.rest(buy("1", "100")).await, neighbour.rest(buy("1", "100")).await);
    world.stop(Service::Dispatcher).await;
    let unsent = victim.place(buy("1", "100")).await;

    let freeze = json!({"reason": "The key was stolen.", "cancel_open": true});
    world.operator.post("/v1/tenants/acme/accounts/victim%40example/halt", freeze).await.expect(200);
    world.ledger.start().await.unwrap();

    victim.submit(buy("1", "100")).await.expect_refusal("halted");
    open.reaches(State::VenueConfirmedCanceled).await;
    unsent.is_refused(State::RejectedPreDispatch, "canceled_before_send").await;
    let withdrawal =
        json!({"funding_id": new_id(), "account": victim.account, "asset": "USD", "amount": "-1"});
    world.operator.post("/v1/tenants/acme/fundings", &withdrawal).await.expect_problem(409, "halted");
    world.fund(&victim, "USD", "1").await;
    victim.has("USD", "1001", "0").await;
    neighbour.rest(buy("1", "100")).await;
    world
        .globex
        .for_account(&victim.account)
        .submit(buy("1", "100"))
        .await
        .expect_refusal("insufficient_funds");
    assert!(is_live(&neighbours).await);

    let listed = command(
        &world,
        &world.operator.secret,
        "resume --tenant acme --account victim@example --reason Rotated",
    )
    .await;
    assert_eq!(listed.trim(), "Nothing is halted.");
    victim.rest(buy("1", "100")).await;
    let mut actions = alice(&world).actions(&ActionFilter::default()).await.unwrap().actions;
    actions.retain(|action| action.subject.contains("of acme"));
    assert_eq!(Vec::from_iter(actions.iter().map(|it| it.verb)), [Verb::Resume, Verb::Cancel, Verb::Halt]);
    assert!(!json!(actions).to_string().contains("victim"), "{actions:?}");
    world.finish().await;
}

#[tokio::test]
async fn operators_cancel_an_order_and_each_halt_cancels_just_what_it_covers() {
    let world = World::start().await;
    let (acme, second, alice) = (&world.acme, world.acme.for_account("second"), alice(&world));
    world.fund(&second, "USD", "1000").await;
    let ether = with(buy("1", "100"), json!({"instrument": "ETH-USD"}));
    let orders = [
        acme.rest(buy("1", "100")).await,
        acme.rest(buy("1", "100")).await,
        acme.rest(ether.clone()).await,
        second.rest(ether).await,
        second.rest(buy("1", "100")).await,
        acme.rest(buy("1", "100")).await,
        world.globex.rest(buy("1", "100")).await,
    ];
    let has_closed_the_first = async |count: usize| {
        orders[count - 1].reaches(State::VenueConfirmedCanceled).await;
        world.settles().await;
        for (index, order) in orders.iter().enumerate() {
            assert_eq!(is_live(order).await, index >= count, "order {index}, when {count} should be closed");
        }
    };
    let (token, visitor) =
        (&world.operator.secret, Visitor::sign_in(&world.operator.url, &world.operator.secret).await);

    // The venue loses the first cancel, and the ledger issues another.
    world.venue.inject(|faults| faults.hold_commands = 1).await;
    command(&world, token, &format!("cancel {} --reason Mistaken", orders[0].id)).await;
    has_closed_the_first(1).await;
    let cancel_path = format!("{}/cancel", orders[0].operator_path());
    world.operator.post(&cancel_path, json!({"reason": "Again."})).await.expect_problem(409, "conflict");
    world.operator.post(&cancel_path, json!({})).await.expect(400);
    let of_the_order = ActionFilter { reference: Some(orders[0].reference), ..Default::default() };
    let recorded = alice.actions(&of_the_order).await.unwrap().actions;
    assert_eq!(
        Vec::from_iter(recorded.iter().map(|it| (it.verb, it.note.as_deref()))),
        [(Verb::Cancel, Some("Mistaken"))]
    );

    let reference = orders[1].reference.to_string();
    let page = format!("/tenants/acme/intents/{reference}");
    assert!(visitor.get(&page).await.text.contains("Cancel the order"));
    visitor
        .post(&page, &[("act", "cancel"), ("tenant", "acme"), ("ref", &reference), ("reason", "x")])
        .await
        .expect(303);
    has_closed_the_first(2).await;

    command(&world, token, "halt --tenant acme --market ETH-USD --cancel-open --reason Delisted").await;
    has_closed_the_first(4).await;

    let freeze = [
        ("act", "halt_account"),
        ("tenant", "acme"),
        ("account", "second"),
        ("open_orders", "cancel"),
        ("reason", "x"),
    ];
    visitor.post("/halts", &freeze).await.expect(303);
    has_closed_the_first(5).await;
    second.sdk().cancel_all_after("second", Some("<quotes>"), 600).await.unwrap();
    let halts = visitor.get("/halts").await.text;
    let (_, link) = halts.split_once(r#"account <a href=""#).unwrap();
    let account = visitor.get(link.split('"').next().unwrap()).await.expect(200).text;
    assert!([">frozen<", ">1,000<", "&lt;quotes&gt;"].iter().all(|part| account.contains(part)), "{account}");

    alice.halt_and_cancel(&Scope::Tenant { tenant: "acme".into() }, "A drill.").await.unwrap();
    has_closed_the_first(6).await;

    let venue = Scope::Venue { venue: "sandbox".into() };
    alice.halt_and_cancel(&venue, "A drill.").await.unwrap();
    alice.resume(&venue, "It is over.").await.unwrap();
    world.globex.rest(buy("1", "100")).await;
    has_closed_the_first(7).await;
    assert_eq!(world.count("SELECT count(*) FROM intent WHERE state = 'VENUE_CONFIRMED_LIVE'").await, 1);
    world.finish().await;
}
