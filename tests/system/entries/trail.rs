//! An order's trail, and reads by ref.

use super::{columns, pages, printed};
use crate::world::{Api, Submitted, Tenant, World, buy, decimal, eventually, until};
use domain::{Ref, Side, State};
use protocol::faults::OwnOrder;
use protocol::operator::CreatedKey;
use serde_json::{Value, json};

async fn history(world: &World, order: Ref) -> Value {
    world.acme.api.get(&format!("/v1/refs/{order}/history")).await.expect(200).read()
}

async fn trail(world: &World, order: Ref) -> Vec<Value> {
    serde_json::from_value(history(world, order).await["trail"].take()).unwrap()
}

async fn client_labeled(world: &World, label: &str) -> Tenant {
    let created = world.operator.post("/v1/tenants/acme/keys", json!({"label": label})).await;
    let api = Api::new(&world.acme.api.url, &created.expect(201).read::<CreatedKey>().key);
    until("intake knows the key", async || api.get("/v1/markets").await.status == 200).await;
    Tenant::new("acme", api)
}

/// It is in doubt, amended, amended in vain, filled twice, busted once, and canceled by an operator.
pub async fn eventful_order(world: &World) -> Submitted {
    let (router, desk) = (client_labeled(world, "router").await, client_labeled(world, "desk").await);
    world.venue.accept_then_go_silent().await;
    let order = router.place(buy("1", "60000")).await;
    order.reaches(State::Unknown).await;
    let signals = async || trail(world, order.reference).await[0]["signals"].take();
    until("the doubt has a signal", async || signals().await.is_array()).await;
    let first_signal = signals().await[0].take();
    world.venue.speak_again().await;
    let live = order.reaches(State::VenueConfirmedLive).await;
    assert_eq!(signals().await[0], first_signal, "a signal stays after the doubt has settled");
    assert_eq!((live.price, live.average_fill_price), (Some(decimal("60000")), None));

    let amend = desk.place(order.amendment(1, json!({"price": "60100"}))).await;
    amend.reaches(State::VenueConfirmedApplied).await;
    let stale = router.place(order.amendment(1, json!({"quantity": "2"}))).await;
    stale.is_refused(State::VenueRejected, "version_mismatch").await;

    let control = &world.venue.control;
    world.venue.fill(&order, "0.25").await;
    control.fill("acme", order.reference, decimal("0.5"), Some(decimal("59800"))).await.unwrap();
    let traded = order.reaches_version(4).await;
    assert_eq!((traded.price, traded.average_fill_price), (Some(decimal("60100")), Some(decimal("59900"))));
    control.bust("acme", order.reference, Some("T1")).await.unwrap();
    assert_eq!(order.reaches_version(5).await.average_fill_price, Some(decimal("59800")));

    let cancel = format!("{}/cancel", order.operator_path());
    world.operator.post(&cancel, json!({"reason": "A margin call."})).await.expect(200);
    order.reaches(State::VenueConfirmedCanceled).await;
    world.settles().await;
    order
}

pub async fn tells_who_did_what(world: &World, order: &Submitted) {
    let trail = trail(world, order.reference).await;
    assert_eq!(
        columns(&trail, "kind by/kind by/name fill/fill_id fill/quantity fill/price"),
        [
            "place key router - - -",
            "amend key desk - - -",
            "amend key router - - -",
            "trade - - T1 0.25 60100",
            "trade - - T2 0.5 59800",
            "reversal - - T1 -0.25 60100",
            "cancel operator alice - - -",
        ]
    );
    let requests = Vec::from_iter(trail.iter().filter_map(|item| item.get("intent").cloned()));
    assert_eq!(
        columns(&requests, "payload/quantity payload/price state"),
        [
            "1 60000 VENUE_CONFIRMED_CANCELED",
            "- 60100 VENUE_CONFIRMED_APPLIED",
            "2 - VENUE_REJECTED",
            "- - VENUE_CONFIRMED_APPLIED",
        ]
    );
    assert_eq!(requests[2]["reason"]["code"], "version_mismatch");

    let lines = printed(world, &world.acme.api, &format!("history --ref {}", order.reference)).await;
    let lines = Vec::from_iter(lines.into_iter().skip_while(|line| !line.is_empty()).skip(1));
    let (signals, lines): (Vec<_>, Vec<_>) = lines.into_iter().partition(|line| line.starts_with("signal "));
    assert_eq!(signals.len(), trail[0]["signals"].as_array().unwrap().len());
    let (router, desk, id) = (&trail[0]["by"]["key_id"], &trail[1]["by"]["key_id"], &order.id);
    assert_eq!(
        lines,
        [
            "TIME (UTC) TRAIL BY WHAT".into(),
            format!("place key {router} router buy 1 BTC-USD at 60000, limit gtc, account demo: Canceled"),
            format!("amend key {desk} desk amend {id}, price 60100: Applied"),
            format!("amend key {router} router amend {id}, quantity 2: Rejected, version_mismatch"),
            "trade 0.25 at 60100".into(),
            "trade 0.5 at 59800".into(),
            "reversal -0.25 at 60100".into(),
            format!("cancel alice cancel {id}: Applied"),
        ]
    );
}

pub async fn reads_the_same_in_pages(world: &World, order: &Submitted) {
    let whole = history(world, order.reference).await;
    assert_eq!(whole["next_cursor"], Value::Null);
    for limit in [1, 3] {
        for list in ["steps", "trail"] {
            let pages =
                pages(&world.acme.api, &format!("/v1/intents/{}/history?limit={limit}", order.id), list)
                    .await;
            assert!(pages.iter().all(|page| page.len() <= limit), "{pages:?}");
            assert_eq!(json!(pages.concat()), whole[list], "{list} in pages of {limit}");
        }
    }
}

pub async fn a_liquidation_is_read_by_its_ref(world: &World) {
    let liquidation = OwnOrder {
        tenant: "acme".into(),
        account: "demo".into(),
        instrument: "BTC-USD".into(),
        side: Side::Sell,
        quantity: decimal("0.1"),
        price: None,
    };
    let order = world.venue.control.place_own(&liquidation).await.unwrap().reference;

    let path = format!("/v1/refs/{order}");
    let intent = eventually(async || {
        let intent: Value = world.acme.api.get(&path).await.read();
        if intent["state"] == "VENUE_CONFIRMED_FILLED" { Ok(intent) } else { Err(intent.to_string()) }
    })
    .await;
    assert_eq!(
        columns(&[intent], "intent_id account instrument side average_fill_price"),
        ["- demo BTC-USD sell 63990"]
    );
    assert_eq!(
        columns(&trail(world, order).await, "kind by fill/account fill/side fill/quantity fill/price"),
        ["place - - - - -", "trade - demo sell 0.1 63990"]
    );
    for path in [format!("{path}/history"), path] {
        world.globex.api.get(&path).await.expect_problem(404, "not_found");
    }
}
