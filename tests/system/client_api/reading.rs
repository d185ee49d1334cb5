//! Listings and exposure.

use crate::world::{Tenant, World, buy, sell, with};
use domain::State;
use protocol::client::Listing;
use serde_json::{Value, json};

/// The ids on every page of a listing.
async fn listed(tenant: &Tenant, query: &str) -> Vec<String> {
    let (mut ids, mut cursor) = (Vec::new(), String::new());
    loop {
        let page: Listing =
            tenant.api.get(&format!("/v1/intents?limit=2&{query}{cursor}")).await.expect(200).read();
        assert!(page.intents.len() <= 2);
        ids.extend(page.intents.into_iter().map(|intent| intent.intent_id.unwrap()));
        let Some(next) = page.next_cursor else { return ids };
        cursor = format!("&cursor={next}");
    }
}

#[tokio::test]
async fn listings_filter_by_account_and_state_and_page_without_gaps() {
    // Otherwise the ledger would add a cancel of its own to the listings.
    let world = World::with(|setup| setup.file.escalate_after = "1h").await;
    let (acme, other) = (&world.acme, &world.acme.for_account("a&b c"));
    world.fund(other, "USD", "100000").await;
    let named = |id: &str, price| with(buy("0.1", price), json!({"intent_id": id}));
    acme.rest(named("live", "60000")).await;
    other.rest(named("other", "60000")).await;
    acme.place(named("filled", "64000")).await.reaches(State::VenueConfirmedFilled).await;
    acme.submit(named("refused", "0.001")).await.expect_refusal("off_tick");
    world.globex.rest(named("theirs", "60000")).await;
    world.venue.accept_then_go_silent().await;
    acme.place(named("unknown", "60000")).await.reaches(State::Unknown).await;
    let cancel = json!({"intent_id": "cancel", "kind": "cancel", "target": "live"});
    acme.place(cancel).await.reaches(State::Unknown).await;

    let all = ["live", "other", "filled", "refused", "unknown", "cancel"];
    assert_eq!(listed(acme, "").await, all);
    assert_eq!(listed(acme, "account=&state=").await, all);
    assert_eq!(listed(acme, "account=a%26b+c").await, ["other"]);
    assert_eq!(listed(acme, "state=open").await, ["live", "other", "unknown"]);
    assert_eq!(listed(acme, "state=open&account=demo").await, ["live", "unknown"]);
    assert_eq!(listed(acme, "state=UNKNOWN").await, ["unknown", "cancel"]);
    assert_eq!(listed(acme, "state=venue_confirmed_filled").await, ["filled"]);
    assert!(listed(acme, "account=nobody").await.is_empty());
    assert_eq!(listed(&world.globex, "").await, ["theirs"]);
    for query in ["state=pending", "cursor=nonsense", "limit=0", "limit=many", "acount=demo"] {
        acme.api.get(&format!("/v1/intents?{query}")).await.expect_problem(400, "invalid_request");
    }
}

#[tokio::test]
async fn with_enforcement_off_nothing_is_refused_for_funds_and_doubt_is_exposure() {
    let world = World::with(|setup| setup.file.enforce_funds = false).await;
    let unfunded = world.acme.for_account("margin");
    let exposure =
        async || unfunded.api.get("/v1/accounts/margin/exposure").await.expect(200).read::<Value>();
    unfunded.rest(buy("1", "60000")).await;

    world.venue.accept_then_go_silent().await;
    let unpriced = with(buy("1", "1"), json!({"order_type": "market", "price": null}));
    let mut in_doubt = Vec::new();
    for order in [buy("2", "50000"), sell("3", "70000"), unpriced] {
        in_doubt.push(unfunded.place(order).await);
    }
    for order in &in_doubt {
        order.reaches(State::Unknown).await;
    }
    let by_asset =
        json!({"USD": {"in_doubt": "100000", "held": "160000"}, "BTC": {"in_doubt": "3", "held": "3"}});
    assert_eq!(exposure().await, json!({"unknown_intents": 3, "unpriced_intents": 1, "exposure": by_asset}));

    world.venue.speak_again().await;
    world.settles().await;
    let by_asset = json!({"USD": {"in_doubt": "0", "held": "160000"}, "BTC": {"in_doubt": "0", "held": "3"}});
    assert_eq!(exposure().await, json!({"unknown_intents": 0, "unpriced_intents": 0, "exposure": by_asset}));
    world.finish().await;
}
