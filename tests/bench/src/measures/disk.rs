//! What a closed order with one fill keeps on disk: how much the database's files grow for each, once space that
//! is freed gets used again. It names no table, so that nothing is left out.

use super::scores::Target;
use crate::bench::{Bench, settle};
use crate::load::wait_until;
use crate::systems::{Ledger, Setup, System, TENANT};
use anyhow::{Result, ensure};
use futures_util::{TryStreamExt, stream};
use protocol::client::Listing;
use sqlx::{query_as, raw_sql};
use std::collections::BTreeMap;
use std::time::Duration;
use tokio::time::sleep;

/// Counted, and as many before them, in which the tables that reuse their space reach their size.
const STEPS: u32 = 3;
/// Few, because large batches share rows that the orders of a quiet day have to themselves.
const CLIENTS: usize = 16;

pub async fn disk(bench: &Bench) -> Result<()> {
    for (when, expires, target) in [("closed", false, 1_000.0), ("past retention", true, 250.0)] {
        let mut tables = bytes_per_order(bench, expires).await?;
        let total: f64 = tables.iter().map(|(_, bytes)| bytes).sum();
        tables.retain(|(_, bytes)| bytes.abs() >= 1.0);
        tables.sort_by(|(_, one), (_, other)| other.total_cmp(one));
        let shares =
            Vec::from_iter(tables.iter().map(|(table, bytes)| format!("{table} {bytes:.0}"))).join(", ");
        let verdict = Target::AtMost(target).verdict(total, " bytes");
        bench.report.finding("disk", format!("{when}: {total:.0} bytes an order ({shares}); {verdict}"));
    }
    Ok(())
}

/// By table.
async fn bytes_per_order(bench: &Bench, expires: bool) -> Result<Vec<(String, f64)>> {
    let ledger = Ledger::start(bench, Setup::default()).await?;
    ledger.stub()?.fill_on_arrival();
    if expires {
        let table = format!("[tenants.{TENANT}]");
        let clock = format!("{table}\nretention.audit_detail = '1s'");
        ledger.services.apply(&ledger.services.plan().tenant_file.replace(&table, &clock)).await?;
    }
    let sizes_after_steps = async || {
        for _ in 0..STEPS {
            step(bench, &ledger, expires).await?;
        }
        sizes(&ledger).await
    };
    let (before, after) = (sizes_after_steps().await?, sizes_after_steps().await?);
    ledger.verify().await?;
    let orders = f64::from(STEPS) * f64::from(bench.options.orders);
    let growth = |(table, size): (String, i64)| {
        let grown = size - before.get(&table).unwrap_or(&0);
        (table, grown as f64 / orders)
    };
    Ok(after.into_iter().map(growth).collect())
}

/// Places orders, lets the ledger finish with them, and vacuums as autovacuum would in time. Nothing is rewritten.
async fn step(bench: &Bench, ledger: &Ledger, expires: bool) -> Result<()> {
    let place = async |_| {
        ensure!(ledger.trader().place_filling().await? == 1, "the ledger refused an order");
        Ok(())
    };
    stream::iter((0..bench.options.orders).map(Ok)).try_for_each_concurrent(CLIENTS, place).await?;
    sleep(bench.options.window()).await;
    if expires {
        retention_has_passed(ledger).await?;
    }
    settle(&ledger.processes()).await?;
    raw_sql("VACUUM").execute(&ledger.database).await?;
    Ok(())
}

/// A listing leaves out the orders that have expired.
async fn retention_has_passed(ledger: &Ledger) -> Result<()> {
    let closed = async || ledger.trader().http.get("/v1/intents?state=closed&order=desc&limit=1").await;
    let none_is_left = async || {
        // Asking more often would take a share of the cores.
        sleep(Duration::from_secs(1)).await;
        let Listing { intents, next_cursor, .. } = closed().await?.json()?;
        Ok(intents.is_empty() && next_cursor.is_none())
    };
    wait_until("the orders have expired", none_is_left).await.map(drop)
}

/// Each with its indexes and its TOAST table.
async fn sizes(ledger: &Ledger) -> Result<BTreeMap<String, i64>> {
    const SIZES: &str = "SELECT relname::text, pg_total_relation_size(relid) FROM pg_stat_user_tables";
    Ok(query_as(SIZES).fetch_all(&ledger.database).await?.into_iter().collect())
}
