//! A row may commit after one with a later time. A page that had only the later one would put its cursor beyond both.

use super::deposit;
use crate::world::{World, buy, until, with};
use client::Filter;
use domain::Timestamp;
use serde_json::json;
use sqlx::PgTransaction;
use std::collections::BTreeSet;

/// A transaction that writes as the ledger's do, and is slow to commit.
async fn slow_writer(world: &World, sql: &'static str) -> PgTransaction<'static> {
    let mut writer = world.db.begin().await.unwrap();
    for statement in ["SELECT pg_advisory_xact_lock_shared('entry'::regclass::oid::bigint)", sql] {
        sqlx::raw_sql(statement).execute(&mut *writer).await.unwrap();
    }
    writer
}

/// A listing that waits keeps asking which writers are open.
async fn commit_once_awaited(world: &World, writer: PgTransaction<'_>) {
    let latest_look = "SELECT max(query_start) FROM pg_stat_activity WHERE strpos(query, $1) > 0";
    let mut looks = BTreeSet::<Timestamp>::new();
    until("the listing waits for the writer", async || {
        let look = sqlx::query_scalar::<_, Option<Timestamp>>(latest_look).bind("virtualtransaction");
        looks.extend(look.fetch_one(&world.db).await.unwrap());
        looks.len() > 3
    })
    .await;
    writer.commit().await.unwrap();
}

pub async fn movements_wait_for_an_earlier_one(world: &World) {
    let (sdk, filter) = (world.acme.sdk(), Filter::default().from(chrono::Utc::now()).limit(2));
    deposit(world, "slow", "1").await;
    let fund = "INSERT INTO entry (at, tenant_id, kind, account_key, assets, amounts)
        SELECT clock_timestamp(), tenant_id, 'funding', account_key, '{USD}', '{2}' FROM account WHERE name = 'slow';
        UPDATE balance SET total = total + 2 WHERE account_key = (SELECT account_key FROM account WHERE name = 'slow')";
    let writer = slow_writer(world, fund).await;
    deposit(world, "quick", "3").await;
    deposit(world, "quick", "4").await;

    let (first, ()) = tokio::join!(sdk.movements(&filter), commit_once_awaited(world, writer));

    let first = first.unwrap();
    let second = sdk.movements(&filter.after(&first.next_cursor.unwrap())).await.unwrap();
    let amounts = first.movements.iter().chain(&second.movements).map(|it| it.amount.to_string());
    assert_eq!(Vec::from_iter(amounts), ["1", "2", "3", "4"]);
}

pub async fn intents_wait_for_an_earlier_one(world: &World) {
    let refuse = async |id: &str| {
        let order = with(buy("1", "60000"), json!({"intent_id": id, "account": "penniless"}));
        world.acme.submit(order).await.expect_refusal("insufficient_funds");
    };
    refuse("first").await;
    let copy = "INSERT INTO intent SELECT copy.* FROM intent i, jsonb_populate_record(i, jsonb_build_object(
          'ref', gen_random_uuid(), 'intent_id', 'second', 'received_at', clock_timestamp())) copy
        WHERE i.intent_id = 'first'";
    let writer = slow_writer(world, copy).await;
    refuse("third").await;
    refuse("fourth").await;

    let (sdk, filter) = (world.acme.sdk(), Filter::default().limit(2));
    let (listing, ()) = tokio::join!(sdk.list_all(&filter), commit_once_awaited(world, writer));

    let ids = listing.unwrap().intents.into_iter().filter_map(|intent| intent.intent_id);
    assert_eq!(Vec::from_iter(ids), ["first", "second", "third", "fourth"]);
}
