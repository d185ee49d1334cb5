//! A batch must probe an index once for each of its items, in their order, because that is the lock order. The
//! planner decides that, so it is checked on small tables and on large ones.

use super::{copy_order, idle_world, run};
use crate::world::World;
use serde_json::Value;
use sqlx::{AssertSqlSafe, query_scalar, raw_sql};

/// A statement in `shared/store/sql`, a table, and the indexes through which the statement may read it.
const PLANS: &[(&str, &str, &[&str])] = &[
    ("lock_intents", "intent", &["intent_pkey"]),
    ("update_intents", "intent", &["intent_pkey"]),
    ("rebind_intents", "intent", &["intent_pkey"]),
    ("claim", "intent", &["intent_pkey"]),
    ("permit", "intent", &["intent_pkey", "intent_by_tenant"]),
    ("presume_sent", "intent", &["intent_pkey"]),
    ("take_due", "intent", &["intent_pkey"]),
    ("erase_intents", "intent", &["intent_pkey"]),
    ("begin_decision", "intent", &["intent_by_tenant"]),
    ("covered_orders", "intent", &["intent_by_account", "intent_by_tenant"]),
    ("count_open_orders", "intent", &["intent_by_account"]),
    ("pre_hold", "balance", &["balance_pkey"]),
    ("hold_funds", "balance", &["balance_pkey"]),
    ("read_fills", "step", &["fill_once"]),
];

fn nodes(plan: &Value) -> Vec<&Value> {
    let children = plan["Plans"].as_array().into_iter().flatten();
    [plan].into_iter().chain(children.flat_map(nodes)).collect()
}

async fn check_plans(world: &World, size: &str) {
    let read = |name: &str| {
        let path = format!("{}/shared/store/sql/{name}.sql", env!("CARGO_MANIFEST_DIR"));
        std::fs::read_to_string(path).unwrap()
    };
    let mut db = world.db.acquire().await.unwrap().detach();
    raw_sql(AssertSqlSafe(read("batch_settings"))).execute(&mut db).await.unwrap();
    for (name, table, indexes) in PLANS {
        raw_sql(AssertSqlSafe(format!("PREPARE {name} AS {}", read(name)))).execute(&mut db).await.unwrap();
        let count =
            query_scalar("SELECT cardinality(parameter_types) FROM pg_prepared_statements WHERE name = $1");
        let count: i32 = count.bind(name).fetch_one(&mut db).await.unwrap();
        // The plan is generic, so the values do not matter.
        let explain =
            format!("EXPLAIN (FORMAT JSON) EXECUTE {name}({})", vec!["NULL"; count as usize].join(", "));
        let plan: Value = query_scalar(AssertSqlSafe(explain)).fetch_one(&mut db).await.unwrap();

        let is_scan = |node: &&Value| node["Relation Name"] == *table && node["Node Type"] != "ModifyTable";
        let scans = Vec::from_iter(nodes(&plan[0]["Plan"]).into_iter().filter(is_scan));
        let probes =
            |scan: &&Value, index: &&str| scan["Index Name"] == *index && scan["Index Cond"].is_string();
        let uses_each = indexes.iter().all(|index| scans.iter().any(|scan| probes(scan, index)));
        let uses_no_other = scans.iter().all(|scan| indexes.iter().any(|index| probes(scan, index)));
        assert!(uses_each && uses_no_other, "{name} on {size} tables: {plan:#}");
    }
}

/// Adds closed orders, each with a fill, in 5,000 accounts at most.
async fn grow(world: &World, orders: u32) {
    let closed = format!(
        "SELECT md5((n % 5000)::text)::uuid AS account_key, 'VENUE_CONFIRMED_FILLED' AS state, 'filled' AS phase
         FROM generate_series(1, {orders}) n"
    );
    copy_order(world, &closed).await;
    let others = "
        INSERT INTO balance SELECT DISTINCT account_key, tenant_id, 'ETH', 1, 0 FROM intent ON CONFLICT DO NOTHING;
        INSERT INTO step (ref, tenant_id, revision, at, state, claim_epoch, basis, fill_id)
        SELECT ref, tenant_id, 3, now(), state, 1, 'venue_feed', 'T1' FROM intent ON CONFLICT DO NOTHING;
        ANALYZE";
    run(world, others).await;
}

#[tokio::test]
async fn batches_probe_their_indexes_in_tables_of_any_size() {
    let world = idle_world().await;
    check_plans(&world, "new").await;
    // Below about a hundred rows, reading the whole table costs as little as the probes, and the planner may do either.
    grow(&world, 500).await;
    check_plans(&world, "small").await;
    grow(&world, 50_000).await;
    check_plans(&world, "large").await;
}
