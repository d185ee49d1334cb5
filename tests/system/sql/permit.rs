//! The claim, the permit and the presumption of a send are each written twice: in SQL for production, and in
//! `domain` for the simulation. These tests hold the two together (invariant 3).

use super::{copy_order, idle_world, run};
use crate::world::World;
use domain::{Intent, IntentKey, Ref, State, TenantId};
use protocol::topics::{Announcement, Envelope};
use sqlx::{query_as, raw_sql};

const EVERY_CASE: &str = "
    SELECT *, phase_of(state) AS phase, CASE WHEN cancel_requested THEN '{\"canceling\":{}}' END AS progress,
      array_fill(now(), ARRAY[epoch]) AS claims
    FROM unnest(enum_range(NULL::intent_kind)) kind,
      unnest('{RECEIVED,DISPATCHING,UNKNOWN,VENUE_CONFIRMED_LIVE}'::intent_state[]) state,
      unnest(ARRAY[NULL, now()]) permit_at,
      generate_series(0, 2) epoch,
      unnest(ARRAY[NULL, now() - interval '1 hour', now() + interval '1 hour']) deadline,
      unnest(ARRAY[false, true]) cancel_requested";

/// Stores every case afresh, and returns them.
async fn new_cases(world: &World) -> Vec<Intent> {
    let before = world.count("SELECT max(seq) FROM intent").await;
    copy_order(world, EVERY_CASE).await;
    let rows = query_as("SELECT tenant_id, uuid_send(ref) FROM intent WHERE seq > $1").bind(before);
    let rows: Vec<(i32, [u8; 16])> = rows.fetch_all(&world.db).await.unwrap();
    let keys =
        rows.into_iter().map(|(tenant, bytes)| IntentKey { tenant: TenantId(tenant), reference: Ref(bytes) });
    world.store().intents(&Vec::from_iter(keys)).await.unwrap()
}

fn at_epoch_1<T>(message: T) -> Envelope<T> {
    Envelope { lane: 0, claim_epoch: Some(1), trace: None, message }
}

fn keys(intents: &[Intent]) -> Vec<IntentKey> {
    intents.iter().map(|intent| intent.key).collect()
}

#[tokio::test]
async fn the_sql_grants_exactly_the_permits_that_the_domain_does() {
    let world = idle_world().await;
    let (store, acme) = (world.store(), "(SELECT id FROM tenant WHERE name = 'acme')");
    let halt = |scope: &str| {
        format!("INSERT INTO halt (venue, tenant_id, instrument, reason) VALUES ({scope}, 'test')")
    };
    let halt_account = |key: &str| {
        format!(
            "INSERT INTO halt (tenant_id, account_key, account, reason) SELECT tenant_id, {key}, 'demo', 'test' FROM intent LIMIT 1"
        )
    };
    // Of the cases that lack nothing else, 6 are cancels and 3 are not.
    for (change, expected) in [
        (String::new(), 9),
        (halt("'sandbox', NULL, NULL"), 6),
        (halt(&format!("NULL, {acme}, NULL")), 6),
        (halt(&format!("NULL, {acme}, 'BTC-USD'")), 6),
        (halt(&format!("NULL, {acme}, 'ETH-USD'")), 9),
        (halt("NULL, (SELECT id FROM tenant WHERE name = 'globex'), NULL"), 9),
        (halt_account("account_key"), 6),
        (halt_account("gen_random_uuid()"), 9),
        ("UPDATE tenant SET max_unknown = 1".into(), 6),
        ("UPDATE venue SET synced_boot = now()".into(), 0),
        ("UPDATE venue SET retired = true".into(), 0),
        ("UPDATE venue SET features = '{stop}'".into(), 0),
        ("UPDATE venue SET journal = NULL".into(), 0),
        ("UPDATE venue SET generation = NULL".into(), 0),
        ("UPDATE venue SET generation = NULL, can_void = false".into(), 9),
        ("UPDATE ledger SET lost_because = 'test'".into(), 0),
    ] {
        let reset = "DELETE FROM halt; UPDATE ledger SET lost_because = NULL; UPDATE tenant SET max_unknown = 1000000;
            UPDATE venue SET synced_boot = pg_postmaster_start_time(), journal = 1, generation = 'g', can_void = true,
              retired = false, features = '{day,stop}';";
        run(&world, format!("{reset} {change}")).await;
        let mut cases = new_cases(&world).await;
        let commands = Vec::from_iter(keys(&cases).into_iter().map(at_epoch_1));
        let (db, is_capped) = (store.refresh_catalog().await.unwrap(), change.contains("max_unknown"));
        cases.retain_mut(|intent| intent.take_permit(1, &db, is_capped));

        let permits = store.take_permits("sandbox", &commands).await.unwrap();
        let granted = Vec::from_iter(permits.iter().map(|permit| commands[permit.ordinal].message));
        assert_eq!((granted.len(), granted), (expected, keys(&cases)), "after `{change}`");
        assert!(store.take_permits("sandbox", &commands).await.unwrap().is_empty());
    }
}

#[tokio::test]
async fn the_sql_claims_and_presumes_sent_exactly_what_the_domain_does() {
    let world = idle_world().await;
    let store = world.store();
    let mut cases = new_cases(&world).await;
    let stored = async |cases: &[Intent]| store.intents(&keys(cases)).await.unwrap();

    let announce = |intent| {
        at_epoch_1(Announcement { intent, venue: "sandbox".into(), lane: 0, purpose: Default::default() })
    };
    let won = store.claim(&Vec::from_iter(keys(&cases).into_iter().map(announce))).await.unwrap();
    assert_eq!(won, 36);
    for (stored, case) in stored(&cases).await.into_iter().zip(&mut cases) {
        case.claim(1, chrono::Utc::now());
        let claimed = |intent: &Intent| (intent.state, intent.claim_epoch(), intent.revision);
        assert_eq!(claimed(&stored), claimed(case), "{case:?}");
    }

    store.declare_history_lost("test").await.unwrap();
    let db = store.refresh_catalog().await.unwrap();
    store.presume_sent(&keys(&cases)).await.unwrap();
    for (stored, case) in stored(&cases).await.into_iter().zip(&mut cases) {
        case.presume_sent(&db);
        assert_eq!(stored.permit.map(|it| it.journal), case.permit.map(|it| it.journal), "{case:?}");
        assert!(!stored.is_unsent() && (stored.state == State::Unknown || stored.state == case.state));
    }
}

#[tokio::test]
async fn postgres_refuses_to_change_a_permit_or_to_call_its_intent_unsent() {
    let world = idle_world().await;
    run(&world, "UPDATE intent SET permit_at = now(), permit_journal = 1").await;
    for (sql, refusal) in [
        ("UPDATE intent SET permit_at = NULL", "keeps its send permit"),
        ("UPDATE intent SET permit_at = permit_at + interval '1 s'", "keeps its send permit"),
        ("UPDATE intent SET permit_journal = 2", "keeps its send permit"),
        ("UPDATE intent SET state = 'REJECTED_PRE_DISPATCH'", "rejected_only_if_unsent"),
        ("DELETE FROM intent", "keeps its identity"),
    ] {
        let error = raw_sql(sql).execute(&world.db).await.unwrap_err().to_string();
        assert!(error.contains(refusal), "{sql}: {error}");
    }
}
