//! Many intents that need the ledger's attention at once. All run on the reference venue.

use crate::bench::Bench;
use crate::load::wait_until;
use crate::systems::{Ledger, Setup, System, TENANT};
use crate::trader::{ACCOUNTS, Intent, account};
use anyhow::{Result, ensure};
use domain::State;
use hyper::StatusCode;
use std::cell::Cell;
use std::time::{Duration, Instant};
use uuid::Uuid;

pub async fn cancel_all(bench: &Bench) -> Result<()> {
    let (orders, took) = time_cancel_all(bench).await?;
    bench.report.finding("cancel_all", format!("{orders} open orders closed in {took:.2?}"));
    Ok(())
}

async fn time_cancel_all(bench: &Bench) -> Result<(u64, Duration)> {
    let ledger = Ledger::start(bench, Setup { reference_venue: true, ..Setup::default() }).await?;
    let (trader, orders) = (ledger.trader(), u64::from(bench.options.orders));
    // The warm-up's orders would be canceled too.
    let open = "SELECT count(*) FROM intent WHERE state = 'VENUE_CONFIRMED_LIVE' AND account = 'acct-0000'";
    trader.place_many(orders.saturating_sub(ledger.count(open).await?), || 0).await?;
    let orders = ledger.count(open).await?;

    let start = Instant::now();
    let body =
        format!(r#"{{"intent_id":"{}","kind":"cancel_all","account":"{}"}}"#, Uuid::new_v4(), account(0));
    let reply = trader.submit("/v1/intents", body).await?.expect(StatusCode::ACCEPTED)?;
    let took = start.elapsed();
    ensure!(
        reply.json::<Intent>()?.state == State::VenueConfirmedApplied,
        "not done in time: {}",
        reply.excerpt()
    );
    ensure!(ledger.count(open).await? == 0, "cancel_all left orders open");
    ledger.verify_with_unacknowledged(orders).await?;
    Ok((orders, took))
}

pub async fn halt_cancel(bench: &Bench) -> Result<()> {
    let (orders, of_one_account) = time_cancel_all(bench).await?;
    let accounts = (orders / 5) as u32;
    let ledger = Ledger::start(bench, Setup { reference_venue: true, ..Setup::default() }).await?;
    ledger.fund(TENANT, ACCOUNTS..accounts).await?;
    let open = "SELECT count(*) FROM intent WHERE state = 'VENUE_CONFIRMED_LIVE'";
    let turn = Cell::new(0);
    let next_account = || turn.replace(turn.get() + 1) % accounts;
    ledger.trader().place_many(orders.saturating_sub(ledger.count(open).await?), next_account).await?;
    let orders = ledger.count(open).await?;

    let start = Instant::now();
    let halt = r#"{"reason":"A drill.","cancel_open":true}"#;
    ledger.console()?.post(&format!("/v1/tenants/{TENANT}/halt"), halt).await?.expect(StatusCode::OK)?;
    let done = "SELECT count(*) FROM intent WHERE tenant_id > 0 AND kind = 'cancel_all' AND phase = 'active'";
    wait_until("the halt's cancel_all is applied", async || {
        // Asking more often would take a share of the cores.
        tokio::time::sleep(Duration::from_millis(200)).await;
        Ok(ledger.count(done).await? == 0)
    })
    .await?;
    let took = start.elapsed();
    ensure!(ledger.count(open).await? == 0, "the halt left orders open");
    ledger.verify_with_unacknowledged(orders).await?;
    let text = format!(
        "{orders} open orders of {accounts} accounts closed in {took:.2?}, {:.2}x one account's {of_one_account:.2?}",
        took.div_duration_f64(of_one_account)
    );
    bench.report.finding("halt_cancel", text);
    Ok(())
}

/// Half of the orders reached the venue, and need their record. The others were lost, and need a fence.
pub async fn unknown(bench: &Bench) -> Result<()> {
    let orders = bench.options.orders;
    let ledger = Ledger::start(
        bench,
        Setup { reference_venue: true, max_unknown: Some(2 * orders), ..Setup::default() },
    )
    .await?;
    let venue = ledger.venue_control()?;
    let outage = venue.inject(|faults| {
        (faults.hold_commands, faults.drop_share) = (orders / 2, 1.0);
        (faults.withhold_feed, faults.withhold_probes) = (true, true);
    });
    outage.await?;
    ledger.trader().post_many(orders as usize).await?;
    let unknown =
        async || ledger.count("SELECT count(*) FROM intent WHERE tenant_id > 0 AND phase = 'unknown'").await;
    wait_until("every order is UNKNOWN", async || Ok(unknown().await? == u64::from(orders))).await?;
    venue.discard().await?;
    venue.inject(|faults| faults.link_down = true).await?;
    // At the default length, long enough for the queries to have backed off all the way.
    tokio::time::sleep(bench.options.window() * 4).await;

    venue.heal().await?;
    let took = wait_until("no order is UNKNOWN", async || Ok(unknown().await? == 0)).await?;
    let fenced = ledger.count("SELECT count(*) FROM intent WHERE state = 'NOT_ACCEPTED_FENCED'").await?;
    ensure!(fenced == u64::from(orders / 2), "{fenced} orders were fenced, but {} were lost", orders / 2);
    ledger.verify_with_unacknowledged(orders.into()).await?;
    bench.report.finding(
        "unknown",
        format!("{orders} settled {took:.2?} after the venue's return, {fenced} by a fence"),
    );
    Ok(())
}
