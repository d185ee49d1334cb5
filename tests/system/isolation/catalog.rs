//! A large catalog, and changes to it while orders flow.

use crate::world::{Api, Tenant, TenantFile, World, buy, until, with};
use domain::State;
use rig::Service;
use serde_json::json;
use sqlx::{Connection, raw_sql};

#[tokio::test]
async fn halts_keys_and_orders_work_while_a_tenant_file_is_being_applied() {
    let world = World::start().await;
    let mut appendix = String::new();
    for tenant in 0..30 {
        appendix += &format!("[tenants.t{tenant}]\nsandbox = true\nenforce_funds = false\n");
        appendix.extend(
            (0..200).map(|market| {
                format!("markets.A{market}-USD = {{ venue = 'sandbox', tick = 1, lot = 1 }}\n")
            }),
        );
    }
    // The file is written in the order of its names, so this stops it with nearly all of it written.
    let mut psql = world.db.acquire().await.unwrap().detach();
    let stop_at_last_market = "
        CREATE FUNCTION wait_for_the_test() RETURNS trigger LANGUAGE plpgsql AS $$
        BEGIN PERFORM pg_advisory_xact_lock_shared(7, 7); RETURN NULL; END $$;
        CREATE TRIGGER held AFTER INSERT ON market FOR EACH ROW WHEN (NEW.instrument = 'LAST-USD')
          EXECUTE FUNCTION wait_for_the_test();
        CREATE FUNCTION lift_the_time_limit() RETURNS trigger LANGUAGE plpgsql AS $$
        BEGIN PERFORM set_config('statement_timeout', '0', true); RETURN NULL; END $$;
        CREATE TRIGGER patient AFTER INSERT ON tenant EXECUTE FUNCTION lift_the_time_limit();
        SELECT pg_advisory_lock(7, 7)";
    raw_sql(stop_at_last_market).execute(&mut psql).await.unwrap();
    appendix += "[tenants.t9.markets.LAST-USD]\nvenue = 'sandbox'\ntick = 1\nlot = 1\n";
    let file =
        TenantFile { appendix, tenant_lines: "data_owner = 'someone'".into(), ..TenantFile::default() };

    tokio::join!(world.apply(&file), async {
        let is_waiting = "SELECT count(*) FROM pg_locks WHERE (classid, objid) = (7, 7) AND NOT granted";
        until("the file is nearly written", async || world.count(is_waiting).await == 1).await;
        world.operator.post("/v1/tenants/acme/halt", json!({"reason": "A stolen key."})).await.expect(200);
        world.acme.submit(buy("1", "60000")).await.expect_refusal("halted");
        let key = world.ledger.create_key("globex").await.unwrap();
        Tenant::new("globex", Api::new(&world.globex.api.url, &key)).rest(buy("1", "60000")).await;
        psql.close().await.unwrap();
    });

    let key = world.ledger.create_key("t9").await.unwrap();
    let newest = Tenant::new("t9", Api::new(&world.acme.api.url, &key));
    newest.rest(with(buy("1", "1"), json!({"instrument": "LAST-USD"}))).await;
    world.acme.submit(buy("1", "60000")).await.expect_refusal("halted");
    let metrics = world.ledger.replica(Service::Console, 0).metrics().await.unwrap();
    assert!(!metrics.contains("ledger_held_in_doubt{"), "zeros are exported");
    world.finish().await;
}

#[tokio::test]
async fn a_service_that_has_missed_more_changes_than_are_kept_reloads_everything() {
    let world = World::start().await;
    world.acme.rest(buy("1", "60000")).await;

    let unlogged = "BEGIN; UPDATE market SET tick = 1000;
        UPDATE api_key SET revoked_at = now() WHERE tenant_id = (SELECT id FROM tenant WHERE name = 'globex');
        SET CONSTRAINTS ALL IMMEDIATE; DELETE FROM catalog_change; COMMIT";
    raw_sql(unlogged).execute(&world.db).await.unwrap();

    world.acme.submit(buy("1", "60001")).await.expect_refusal("off_tick");
    world.globex.submit(buy("1", "60000")).await.expect(401);
    world.acme.place(buy("1", "64000")).await.reaches(State::VenueConfirmedFilled).await;
}
