//! What rests on the SQL itself: the claim, the permit, their constraints, and the plans of the batches.

mod migrations;
mod permit;
mod plans;
mod unreadable_rows;

use crate::world::{World, buy, with};
use rig::Service;
use serde_json::json;
use sqlx::{AssertSqlSafe, raw_sql};

/// A ledger in which only intake runs, with one unsent order for the tests to copy.
async fn idle_world() -> World {
    let world = World::start().await;
    for service in Service::ALL.into_iter().filter(|service| *service != Service::Intake) {
        world.kill(service);
    }
    world.acme.place(with(buy("0.5", "60000"), json!({"time_in_force": "day"}))).await;
    world
}

async fn run(world: &World, sql: impl Into<String>) {
    raw_sql(AssertSqlSafe(sql.into())).execute(&world.db).await.unwrap();
}

/// Copies the oldest intent once for each row of `cases`, whose columns replace its own.
async fn copy_order(world: &World, cases: &str) {
    let sql = format!(
        "INSERT INTO intent
         SELECT copy.* FROM (SELECT * FROM intent ORDER BY seq LIMIT 1) original,
           (SELECT gen_random_uuid() AS ref, nextval('intent_block') AS seq, * FROM ({cases}) cases) changes,
           jsonb_populate_record(original::intent, to_jsonb(changes)) copy"
    );
    run(world, sql).await;
}
