//! A day's trading, as a back office reads it.

use super::{columns, pages, printed, rows, spelled, time};
use crate::world::{Submitted, World, buy, decimal, sell, with};
use chrono::TimeDelta;
use domain::{State, Timestamp};
use serde_json::{Value, json};

const HOUR_MS: i32 = 3_600_000;

pub struct Trades {
    /// By `demo`, in one fill.
    pub bought: Submitted,
    /// By `ann`, in four fills, of which the first is busted.
    pub sold: Submitted,
    /// Of each record that changed its totals.
    venue_times: Vec<Timestamp>,
}

pub async fn trade(world: &World) -> Trades {
    let bought = world.acme.place(with(buy("0.5", "64000"), json!({"intent_id": "bought"}))).await;
    let filled = bought.reaches(State::VenueConfirmedFilled).await;
    let mut venue_times = vec![filled.venue_acknowledgment.unwrap().at];

    let ann = world.acme.for_account("ann");
    world.fund(&ann, "ETH", "10").await;
    let sold = ann.rest(with(sell("2", "9000"), json!({"intent_id": "=1+1", "instrument": "ETH-USD"}))).await;
    let control = &world.venue.control;
    for (fill, skew) in [
        (Some(("0.5", "9000")), 0),
        (Some(("1", "9300")), 0),
        (None, 0),
        (Some(("0.2", "9000")), -HOUR_MS),
        (Some(("0.3", "9000")), HOUR_MS),
    ] {
        world.venue.inject(|faults| faults.clock_skew_ms = skew).await;
        let record = match fill {
            Some((quantity, price)) => {
                control.fill("acme", sold.reference, decimal(quantity), Some(decimal(price))).await.unwrap()
            }
            None => control.bust("acme", sold.reference, Some("T2")).await.unwrap(),
        };
        sold.reaches_version(record.version).await;
        venue_times.push(record.at);
    }
    world.venue.inject(|faults| faults.clock_skew_ms = 0).await;
    Trades { bought, sold, venue_times }
}

pub async fn fills_are_exact(world: &World, trades: &Trades) {
    let api = &world.acme.api;
    let fills = rows(api, "fills", "").await;
    assert_eq!(
        columns(&fills, "intent_id account instrument side kind fill_id quantity price notional fees/USD"),
        [
            "bought demo BTC-USD buy trade T1 0.5 64000 32000 32",
            "=1+1 ann ETH-USD sell trade T2 0.5 9000 4500 4.5",
            "=1+1 ann ETH-USD sell trade T3 1 9300 9300 9.3",
            "=1+1 ann ETH-USD sell reversal T2 -0.5 9000 -4500 -4.5",
            "=1+1 ann ETH-USD sell trade T4 0.2 9000 1800 1.8",
            "=1+1 ann ETH-USD sell trade T5 0.3 9000 2700 2.7",
        ]
    );
    assert_eq!(fills[0]["ref"], json!(trades.bought.reference));
    assert_eq!(
        Vec::from_iter(fills.iter().map(|fill| spelled(time(&fill["at"])))),
        Vec::from_iter(trades.venue_times.iter().copied().map(spelled))
    );
    let sold = json!(trades.sold.now().await);
    let totals =
        "venue_acknowledgment/filled_quantity venue_acknowledgment/filled_notional average_fill_price";
    assert_eq!(columns(&[sold], totals), ["1.5 13800 9200"]);

    assert_eq!(rows(api, "fills", "account=ann").await, fills[1..]);
    assert_eq!(rows(api, "fills", "instrument=BTC-USD").await, fills[..1]);
    assert_eq!(rows(api, "fills", "account=ann&instrument=BTC-USD").await, fills[..0]);
    assert_eq!(rows(&world.globex.api, "fills", "account=ann").await, fills[..0]);
    assert_eq!(rows(&world.globex.api, "fills", "").await, fills[..0]);
    for mistake in ["fills?acount=ann", "fills?asset=USD", "fills?from=yesterday", "movements?cursor=7"] {
        api.get(&format!("/v1/{mistake}")).await.expect_problem(400, "invalid_request");
    }
}

/// The last two were booked an hour after, and an hour before, the time that the venue gives them.
pub async fn fills_are_found_by_the_venues_time(world: &World) {
    let api = &world.acme.api;
    let fills = rows(api, "fills", "").await;
    let at = |index: usize| spelled(time(&fills[index]["at"]));
    let in_half_an_hour = spelled(time(&fills[5]["booked_at"]) + TimeDelta::minutes(30));
    for (query, mut expected) in [
        (format!("from={}&to={}", at(1), at(3)), vec![1, 2]),
        (format!("from={}&to={in_half_an_hour}", at(0)), vec![0, 1, 2, 3]),
        (format!("from={}&to={}", at(4), at(1)), vec![0, 4]),
        (format!("to={}", at(0)), vec![4]),
        (format!("from={}", at(3)), vec![3, 5]),
        (format!("from={in_half_an_hour}"), vec![5]),
        (format!("from={}&account=demo", at(4)), vec![0]),
        ("from=2000-01-01&to=2999-01-01".into(), vec![0, 1, 2, 3, 4, 5]),
        ("to=2000-01-01".into(), vec![]),
    ] {
        for order in ["asc", "desc"] {
            let found =
                pages(api, &format!("/v1/fills?{query}&order={order}&limit=2"), "fills").await.concat();
            let place = |fill: &Value| fills.iter().position(|it| it == fill).unwrap();
            assert_eq!(Vec::from_iter(found.iter().map(place)), expected, "{query}&order={order}");
            expected.reverse();
        }
    }
}

pub async fn movements_are_exact(world: &World, trades: &Trades) {
    let api = &world.acme.api;
    let bought = trades.bought.reference;
    assert_eq!(
        columns(&rows(api, "movements", "account=demo").await, "account kind asset amount ref"),
        [
            "demo funding USD 1000000 -".into(),
            "demo funding BTC 100 -".into(),
            format!("demo trade BTC 0.5 {bought}"),
            format!("demo trade USD -32000 {bought}"),
            format!("demo fee USD -32 {bought}"),
        ]
    );
    let ether = rows(api, "movements", "asset=ETH").await;
    assert_eq!(
        columns(&ether, "kind amount"),
        ["funding 10", "trade -0.5", "trade -1", "trade 0.5", "trade -0.2", "trade -0.3"]
    );
    assert_eq!(
        columns(&rows(api, "movements", "account=ann&asset=USD").await, "amount"),
        ["4500", "-4.5", "9300", "-9.3", "-4500", "4.5", "1800", "-1.8", "2700", "-2.7"]
    );
    let ann = world.acme.for_account("ann");
    ann.has("ETH", "8.5", "0.5").await;
    ann.has("USD", "13786.2", "0").await;

    let at = |index: usize| spelled(time(&ether[index]["at"]));
    assert_eq!(rows(api, "movements", &format!("asset=ETH&from={}&to={}", at(2), at(5))).await, ether[2..5]);
    assert_eq!(columns(&rows(&world.globex.api, "movements", "").await, "amount"), ["1000000", "100"]);
}

pub async fn pages_may_end_within_an_entry(world: &World) {
    let api = &world.acme.api;
    for (query, count) in [("account=", 21), ("asset=USD", 13)] {
        let mut all = rows(api, "movements", query).await;
        assert_eq!(all.len(), count);
        for order in ["asc", "desc"] {
            for limit in [1, 4] {
                let path = format!("/v1/movements?{query}&order={order}&limit={limit}");
                assert_eq!(pages(api, &path, "movements").await, Vec::from_iter(all.chunks(limit)), "{path}");
            }
            all.reverse();
        }
    }
}

/// A listing by asset treats each place among an entry's assets in its own way.
pub async fn each_of_many_assets_is_found(world: &World) {
    let balances = json!({"A": "1", "B": "2", "C": "3", "D": "4", "E": "-5"});
    let adjustment = json!({
        "account": "demo", "instrument": "BTC-USD", "quantity": "0", "balances": balances, "evidence": "A statement.",
        "confirm_unusual": true,
    });
    let proposal = world.propose("/v1/tenants/globex/adjustments", adjustment).await;
    world.second_operator().await.approve(&proposal).await.expect(200);

    for (asset, amount) in balances.as_object().unwrap() {
        for account in ["", "demo"] {
            let found =
                rows(&world.globex.api, "movements", &format!("asset={asset}&account={account}")).await;
            assert_eq!(columns(&found, "kind amount"), [format!("adjustment {}", amount.as_str().unwrap())]);
        }
    }
}

pub async fn past_balances_follow_the_movements(world: &World) {
    let ether = rows(&world.acme.api, "movements", "asset=ETH").await;
    let at = |index: usize| time(&ether[index]["at"]);
    let just = TimeDelta::microseconds(1);
    for (time, totals) in [
        (at(0) - just, "0 0"),
        (at(1) - just, "10 0"),
        (at(1), "9.5 4495.5"),
        (at(3), "9 9290.7"),
        (at(5) + TimeDelta::days(1), "8.5 13786.2"),
    ] {
        let reply = world.acme.api.get(&format!("/v1/accounts/ann/balances?at={}", spelled(time))).await;
        assert_eq!(columns(&[reply.expect(200).read()], "balances/ETH/total balances/USD/total"), [totals]);
    }
}

pub async fn commands_show_the_same(world: &World, trades: &Trades) {
    let api = &world.acme.api;
    let order = async |line: &str| printed(world, api, line).await;
    assert_eq!(
        order("fills --market BTC-USD").await,
        [
            "TIME (UTC) ACCOUNT ORDER KIND SIDE QUANTITY MARKET PRICE FEES",
            "demo bought trade buy 0.5 BTC-USD 64000 32 USD",
        ]
    );
    let bought = trades.bought.reference;
    assert_eq!(
        order("movements --account demo --asset USD --newest-first").await,
        [
            "TIME (UTC) ACCOUNT KIND AMOUNT ASSET REF".into(),
            format!("demo fee -32 USD {bought}"),
            format!("demo trade -32000 USD {bought}"),
            "demo funding 1000000 USD".into(),
        ]
    );
    assert_eq!(order("movements --csv").await.len(), 1 + 21);
    assert_eq!(
        order("list --state open").await,
        [
            "INTENT ID STATE PRICE FILLED AVERAGE REQUEST",
            "=1+1 VENUE_CONFIRMED_PARTIAL 9000 1.5 9200 sell 2 ETH-USD at 9000, limit gtc, account ann",
        ]
    );
    let first_sale = spelled(time(&rows(api, "fills", "account=ann").await[0]["booked_at"]));
    assert_eq!(
        order(&format!("balances --account ann --at {first_sale}")).await,
        ["ASSET TOTAL", "ETH 9.5", "USD 4495.5"]
    );
}

pub async fn verify_names_each_difference(world: &World, trades: &Trades) {
    let sound = world.ledger.run(&["verify"]).await.unwrap();
    assert_eq!(sound, "Balances: 6. Positions: 2. Orders: 2. Differences: 0.");
    let refusal = sqlx::raw_sql("UPDATE entry SET quantity = 1").execute(&world.db).await.unwrap_err();
    assert!(refusal.to_string().contains("an entry is never changed"), "{refusal}");

    let plant = "UPDATE balance SET total = total + 1, held = held + 7 WHERE asset = 'ETH';
        UPDATE position SET net_quantity = 3 WHERE instrument = 'BTC-USD';
        INSERT INTO entry (at, tenant_id, kind, account_key, ref, quantity, notional, assets)
        SELECT at, tenant_id, kind, account_key, ref, quantity, notional, '{}' FROM entry WHERE fill_id = 'T1'";
    let fills = rows(&world.acme.api, "fills", "").await;
    sqlx::raw_sql(plant).execute(&world.db).await.unwrap();

    let output = world.ledger.output(&["verify"]).await.unwrap();
    assert_eq!(output.status.code(), Some(1), "{output:?}");
    let mut lines = Vec::from_iter(str::from_utf8(&output.stdout).unwrap().lines());
    assert_eq!(lines.pop(), Some("Balances: 6. Positions: 2. Orders: 2. Differences: 4."));
    lines.sort_unstable();
    let keys = columns(&fills, "account_key");
    let (demo, ann) =
        (format!("acme, account demo ({})", keys[0]), format!("acme, account ann ({})", keys[1]));
    assert_eq!(
        lines,
        [
            format!("{ann}: 7.5 ETH is held, and the orders hold 0.5."),
            format!("{ann}: the ETH total is 9.5, and its movements add up to 8.5."),
            format!("{demo}: the BTC-USD position is 3, and its orders and adjustments add up to 0.5."),
            format!(
                "{demo}: the order {} has 0.5 worth 32000 with a fee of 32 USD, \
                 and its fills add up to 1 worth 64000 with a fee of 32 USD.",
                trades.bought.reference
            ),
        ]
    );
}
