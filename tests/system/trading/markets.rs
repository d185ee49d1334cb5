//! Markets with their own assets, symbols, multipliers and settlement.

use super::{market, position};
use crate::order_command::json_of;
use crate::world::{TenantFile, World, buy, decimal, eventually, sell, with};
use domain::{IncidentKind, Side, State};
use protocol::faults::OwnOrder;
use serde_json::{Value, json};

const OPTION: &str = "BTC-26MAR27-90000-C";
const PERPETUAL: &str = "symbol = 'XBTUSD'\nbase = 'BTC'\nquote = 'USD'\nsettlement = 'external'";

fn at(name: &str, order: Value) -> Value {
    with(order, json!({"instrument": name}))
}

#[tokio::test]
async fn markets_of_any_name_trade_and_an_options_hold_equals_its_cost() {
    let markets = [
        ("小熊猫-USDT", "", "小熊猫", "USDT"),
        ("BRK B", "symbol = 'BRK.B'\nbase = 'BRK B'\nquote = 'EUR'", "BRK B", "EUR"),
        ("M&M/INR", "base = 'M&M'\nquote = 'INR'", "M&M", "INR"),
    ];
    let world = World::with(|setup| {
        setup.file.appendix = markets.iter().map(|(name, settings, ..)| market(name, settings)).collect();
        setup.file.appendix += &market(OPTION, "base = 'CALL'\nquote = 'USD'\nmultiplier = 100");
    })
    .await;
    let acme = &world.acme;
    for (name, _, base, quote) in markets {
        world.fund(acme, quote, "100").await;
        let order = acme.rest(at(name, buy("2", "30"))).await;
        world.venue.fill(&order, "1.5").await;
        order.reaches(State::VenueConfirmedPartial).await;
        acme.has(quote, "55", "15").await;
        acme.has(base, "1.5", "0").await;
        assert_eq!(position(acme, name).await, "1.5");
        order.cancel().await.reaches(State::VenueConfirmedApplied).await;
    }

    let option = acme.rest(at(OPTION, buy("3", "12.5"))).await;
    acme.has("USD", "1000000", "3750").await;
    world.venue.fill(&option, "3").await;
    option.reaches(State::VenueConfirmedFilled).await;
    acme.has("USD", "996250", "0").await;
    acme.has("CALL", "3", "0").await;
    acme.submit(at(OPTION, buy("800", "12.5"))).await.expect_refusal("insufficient_funds");

    world
        .operator
        .post("/v1/tenants/acme/markets/M%26M%2FINR/halt", json!({"reason": "A drill."}))
        .await
        .expect(200);
    let listed = json_of(&world, 0, "markets").await;
    let shown = |name: &str| {
        listed["markets"].as_array().unwrap().iter().find(|it| it["name"] == name).unwrap().clone()
    };
    assert_eq!((&shown("M&M/INR")["status"], &shown("BRK B")["status"]), (&json!("halted"), &json!("open")));
    let expected = json!({
        "name": OPTION, "status": "open", "base": "CALL", "quote": "USD", "multiplier": "100", "settlement": "spot",
        "tick": "0.01", "lot": "0.00000001", "fee_allowance": "0", "features": ["stop", "gtd", "day", "reduce_only"],
        "min_notional": null, "max_notional": null, "max_quantity": null, "price_band": null,
    });
    assert_eq!(shown(OPTION), expected);
    assert_eq!(world.globex.sdk().markets().await.unwrap().len(), 2);

    // What `tenant list` prints is a file that changes nothing.
    let path = world.dir.path().join("listed.toml");
    std::fs::write(&path, world.ledger.run(&["tenant", "list"]).await.unwrap()).unwrap();
    assert_eq!(
        world.ledger.run(&["tenant", "apply", path.to_str().unwrap()]).await.unwrap().trim(),
        "No changes."
    );
    world.finish_with_one_incident_each(&[]).await;
}

#[tokio::test]
async fn a_perpetual_moves_a_position_and_fees_and_no_coins() {
    let world =
        World::with(|setup| (setup.fee_rate, setup.file.appendix) = ("0.001", market("BTC perp", PERPETUAL)))
            .await;
    let acme = &world.acme;

    let short = acme.rest(at("BTC perp", sell("500", "64000"))).await;
    acme.has("BTC", "100", "0").await;
    world.venue.fill(&short, "500").await;
    short.reaches(State::VenueConfirmedFilled).await;
    assert_eq!(
        json_of(&world, 0, "positions").await,
        json!({"positions": {"BTC perp": {"net_quantity": "-500"}}})
    );
    acme.has("BTC", "100", "0").await;
    acme.has("USD", "968000", "0").await;

    let reduce_only = json!({"reduce_only": true});
    let enlarging = acme.place(with(at("BTC perp", sell("1", "64000")), reduce_only.clone())).await;
    enlarging.is_refused(State::VenueRejected, "reduce_only").await;
    world.globex.submit(at("BTC perp", sell("1", "1"))).await.expect_refusal("unknown_instrument");

    // The venue's own order names the symbol, and has no id to cancel it by.
    let (tenant, account, instrument) = ("acme".into(), "demo".into(), "XBTUSD".into());
    let own = OwnOrder {
        tenant,
        account,
        instrument,
        side: Side::Buy,
        quantity: decimal("600"),
        price: Some(decimal("10")),
    };
    let own = world.venue.control.place_own(&own).await.unwrap().reference;
    world.incident(IncidentKind::OrderAdopted).await;
    world.venue.control.fill("acme", own, decimal("100"), None).await.unwrap();
    eventually(async || {
        Some(position(acme, "BTC perp").await).filter(|it| it == "-400").ok_or("the fill".into())
    })
    .await;
    assert_eq!(json_of(&world, 0, &format!("cancel --ref {own}")).await["state"], "VENUE_CONFIRMED_APPLIED");
    world.finish_with_one_incident_each(&[IncidentKind::OrderAdopted]).await;
}

#[tokio::test]
async fn a_contract_changes_only_without_orders_and_positions_and_an_old_trade_keeps_its_own() {
    let file =
        |settings: &str| TenantFile { appendix: market("GOLD-USD", settings), ..TenantFile::default() };
    let world = World::with(|setup| setup.file = file("")).await;
    let apply =
        async |settings| world.ledger.apply(&file(settings).text(&world.venue.url_for_ledger())).await;
    let refusal = async |settings| format!("{:#}", apply(settings).await.unwrap_err());
    let acme = &world.acme;

    let bought = acme.rest(at("GOLD-USD", buy("1", "100"))).await;
    assert!(
        refusal("multiplier = 10").await.contains("`multiplier` or `settlement` while it has open orders")
    );
    assert!(refusal("symbol = 'XAU'").await.contains("`symbol` while it has open orders"));
    world.venue.fill(&bought, "1").await;
    bought.reaches(State::VenueConfirmedFilled).await;
    assert!(refusal("quote = 'EUR'").await.contains("while an account has a position"));
    assert!(refusal("symbol = 'BTC-USD'").await.contains("has the same `symbol`"));
    let sold = acme.rest(at("GOLD-USD", sell("1", "110"))).await;
    world.venue.fill(&sold, "1").await;
    sold.reaches(State::VenueConfirmedFilled).await;

    apply("multiplier = 10").await.unwrap();
    world.venue.control.bust("acme", sold.reference, None).await.unwrap();
    sold.reaches(State::VenueConfirmedCanceled).await;
    acme.rest(at("GOLD-USD", buy("1", "100"))).await;

    acme.has("USD", "999900", "1000").await;
}
