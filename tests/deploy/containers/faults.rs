//! Orders flow while each container in turn is paused, and then killed.

use crate::engine::kill;
use crate::stack::{ACCOUNT, ANSWER_TIMEOUT, FUNDS, Stack};
use crate::traders::{PRICE, Traders, buy_one};
use client::{Balance, Filter, Intent, State};
use std::collections::{BTreeMap, HashMap};
use std::time::{Duration, Instant};

const OUTAGE: Duration = ANSWER_TIMEOUT.saturating_mul(2);

#[tokio::test(flavor = "multi_thread")]
async fn every_order_settles_and_none_arrives_twice() {
    let stack = Stack::start().await;
    // So that only the ledger stands between a repeat and a second trade.
    stack
        .until("the venue answers", async || stack.venue.inject(|it| it.no_dedup = true).await.is_ok())
        .await;
    a_new_order_fills(&stack, "the start").await;

    let traders = Traders::start(&stack.client);
    for (name, container) in &stack.containers {
        container.pause().await.unwrap();
        tokio::time::sleep(OUTAGE).await;
        container.unpause().await.unwrap();
        a_new_order_fills(&stack, &format!("the pause of {name}")).await;

        kill(container).await;
        tokio::time::sleep(OUTAGE).await;
        container.start().await.unwrap();
        a_new_order_fills(&stack, &format!("the restart of {name}")).await;
    }
    let receipts = traders.stop().await;

    let intents = settled_intents(&stack).await;
    receipts_are_kept(&receipts, &intents);
    the_venue_agrees(&stack, &intents).await;
    the_books_agree(&stack, &intents).await;
    let incidents = stack.operator.incidents(&Default::default()).await.unwrap().incidents;
    assert!(incidents.is_empty(), "{incidents:?}");
    for (name, container) in &stack.containers {
        assert!(container.is_running().await.unwrap(), "{name} has exited");
    }

    let mut tally = BTreeMap::<_, u32>::new();
    for Intent { state, reason, .. } in &intents {
        let cause = reason.as_ref().map_or(String::new(), |reason| format!(" {}", reason.code));
        *tally.entry(format!("{state:?}{cause}")).or_default() += 1;
    }
    println!("{} orders: {tally:?}", intents.len());
}

async fn a_new_order_fills(stack: &Stack, after: &str) {
    let fills = async || {
        let order = buy_one(ACCOUNT);
        let recorded = stack.client.submit(&order).await.outcome.intent().is_some();
        recorded && {
            let verdict = stack.client.verdict(order.id(), Duration::from_secs(5)).await;
            verdict.intent().is_some_and(is_filled)
        }
    };
    let began = Instant::now();
    stack.until(&format!("an order fills after {after}"), fills).await;
    println!("An order filled {:.1?} after {after}", began.elapsed());
}

async fn settled_intents(stack: &Stack) -> Vec<Intent> {
    let list = async |filter| stack.client.list_all(&filter).await.unwrap().intents;
    stack.until("every order is settled", async || list(Filter::default().open()).await.is_empty()).await;
    list(Filter::default()).await
}

fn receipts_are_kept(receipts: &[Intent], intents: &[Intent]) {
    assert!(!receipts.is_empty());
    let by_id: HashMap<_, _> = intents.iter().map(|intent| (&intent.intent_id, intent)).collect();
    assert_eq!(by_id.len(), intents.len(), "an id has two intents");
    for receipt in receipts {
        let intent = by_id.get(&receipt.intent_id).unwrap_or_else(|| panic!("lost: {receipt:?}"));
        assert_eq!(intent.reference, receipt.reference);
        assert!(
            receipt.state.is_unsettled() || receipt.state == intent.state,
            "{receipt:?} became {intent:?}"
        );
    }
}

async fn the_venue_agrees(stack: &Stack, intents: &[Intent]) {
    let arrivals = stack.venue.arrivals().await.unwrap();
    let mut arrivals: HashMap<_, _> = arrivals.into_iter().map(|it| (it.reference, it.counts)).collect();
    for intent in intents {
        let counts = arrivals.remove(&intent.reference).unwrap_or_default();
        let most = u32::from(intent.state != State::RejectedPreDispatch);
        assert!(counts.commands + counts.voided <= most, "{counts:?} of {intent:?}");
        assert!(is_filled(intent) || intent.state.is_negative(), "{intent:?}");
        assert_eq!(counts.orders, u32::from(is_filled(intent)), "{intent:?}");
    }
    assert!(arrivals.is_empty(), "only the venue knows of {arrivals:?}");
}

async fn the_books_agree(stack: &Stack, intents: &[Intent]) {
    let bought = i64::try_from(intents.iter().filter(|intent| is_filled(intent)).count()).unwrap();
    let unheld = |total: i64| Balance { total: total.into(), held: 0.into(), available: total.into() };
    let balances = stack.client.balances(ACCOUNT).await.unwrap();
    assert_eq!(balances["BTC"], unheld(bought));
    assert_eq!(balances["USD"], unheld(FUNDS - bought * PRICE));
}

fn is_filled(intent: &Intent) -> bool {
    intent.state == State::VenueConfirmedFilled
}
