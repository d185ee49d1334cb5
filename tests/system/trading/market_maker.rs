//! The SDK's example bot, against `intent-ledger dev`.

#[expect(dead_code, reason = "its `main` is for the command line")]
#[path = "../../../shared/client/examples/market_maker.rs"]
mod example;

use crate::dev::{Home, acme};
use crate::world::{Tenant, decimal, eventually, sell, with};
use client::Filter;
use domain::State;
use serde_json::{Value, json};
use tokio::task::JoinHandle;

fn start_bot(client: &Tenant, tag: &str, middle: &str, switch_seconds: u64) -> JoinHandle<()> {
    let (account, market, tag) = (client.account.clone(), "BTC-USD".into(), tag.into());
    let bot = example::Bot {
        client: client.sdk(),
        account,
        market,
        tag,
        middle: decimal(middle),
        quantity: decimal("0.01"),
        switch_seconds,
    };
    tokio::spawn(async { bot.run().await.unwrap() })
}

async fn quotes_become(client: &Tenant, tag: &str, expected: &[&str]) {
    eventually(async || {
        let open = client.sdk().list_all(&Filter::default().tag(tag).open()).await.unwrap().intents;
        let price = |quote| json!(quote)["venue_acknowledgment"]["price"].clone();
        let prices = Value::from_iter(open.iter().map(price));
        if prices == json!(expected) {
            Ok(())
        } else {
            Err(format!("for {tag} to quote {expected:?}, not {prices}"))
        }
    })
    .await
}

#[tokio::test]
async fn a_killed_bots_quotes_are_canceled_and_those_of_another_on_its_account_are_not() {
    let home = Home::new();
    let dev = home.dev(&[]);
    let acme = acme(&home.start(&dev).await);
    home.run("fund acme taker 1 BTC");
    let (killed, survivor) =
        (start_bot(&acme, "first", "63996", 15), start_bot(&acme, "second", "63995", 600));
    quotes_become(&acme, "first", &["63994", "63998"]).await;
    quotes_become(&acme, "second", &["63993", "63997"]).await;

    let taker = acme.for_account("taker");
    taker
        .place(with(sell("0.01", "63994"), json!({"time_in_force": "ioc"})))
        .await
        .reaches(State::VenueConfirmedFilled)
        .await;
    quotes_become(&acme, "first", &["63993.8", "63997.8"]).await;

    killed.abort();

    quotes_become(&acme, "first", &[]).await;
    assert!(!survivor.is_finished());
    let is_live = |quote: &client::Intent| quote.state == State::VenueConfirmedLive;
    let others = acme.sdk().list_all(&Filter::default().tag("second").open()).await.unwrap().intents;
    assert_eq!(others.iter().filter(|quote| is_live(quote)).count(), 2);
    survivor.abort();
}
