//! What PostgreSQL has confirmed, it keeps.

use super::{is_in_sync, retry};
use crate::world::{World, buy, until};
use domain::State;
use rig::{Postgres, Service};
use sqlx::{Connection, PgConnection, query_scalar, raw_sql};

#[tokio::test]
async fn a_crash_of_postgres_loses_nothing_and_opens_no_incident() {
    let mut world = World::with(|setup| setup.file.audit_interval = "300ms").await;
    let resting = world.acme.rest(buy("1", "60000")).await;
    world.venue.inject(|faults| faults.hold_commands = 1).await;
    let under_way = world.acme.place(buy("0.5", "64000")).await;
    world.venue.receives(&under_way).await;
    let mut receipts = Vec::new();
    for _ in 0..10 {
        receipts.push(world.globex.place(buy("0.1", "64000")).await);
    }

    world.crash_postgres().await;
    world.venue.fill(&resting, "0.25").await;
    world.start_postgres().await;

    for order in &receipts {
        until("the receipt is found", async || world.globex.get(&order.id).await.status == 200).await;
        retry(order).await;
    }
    is_in_sync(&world).await;
    resting.reaches(State::VenueConfirmedPartial).await;
    world.venue.release().await;
    assert_eq!(world.venue.arrivals_of(&under_way).await.voided, 1);
    under_way.reaches(State::NotAcceptedFenced).await;
    world.acme.place(buy("0.5", "64000")).await.reaches(State::VenueConfirmedFilled).await;
    world.finish_with_one_incident_each(&[]).await;
}

#[tokio::test]
async fn services_commit_synchronously_and_refuse_a_database_without_fsync() {
    const WITNESS: &str = "
        ALTER DATABASE postgres SET synchronous_commit = off;
        CREATE TABLE witness (written name, setting text);
        CREATE FUNCTION witness() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
            INSERT INTO witness VALUES (TG_TABLE_NAME, current_setting('synchronous_commit')); RETURN NULL;
        END $$;
        CREATE TRIGGER witness AFTER INSERT OR UPDATE OF permit_at, hold ON intent EXECUTE FUNCTION witness();
        CREATE TRIGGER witness AFTER INSERT OR UPDATE ON funding EXECUTE FUNCTION witness();
        CREATE TRIGGER witness AFTER INSERT OR UPDATE ON venue EXECUTE FUNCTION witness()";
    let mut world = World::start().await;
    for service in Service::ALL {
        world.stop(service).await;
    }
    raw_sql(WITNESS).execute(&world.db).await.unwrap();
    let data = world.dir.path().join("postgres");
    world.postgres.take().unwrap().stop().await.unwrap();

    let careless = Postgres::start_with(&data, &[("fsync", "off")]).await.unwrap();
    for replica in world.ledger.replicas() {
        replica.spawn().unwrap();
        until("the service gives up", async || replica.exit_status().is_some()).await;
        assert!(!replica.exit_status().unwrap().success());
        assert!(replica.log().contains("fsync off"), "{}", replica.log());
    }
    careless.stop().await.unwrap();

    world.start_postgres().await;
    world.ledger.start().await.unwrap();
    world.fund(&world.acme, "USD", "1").await;
    world.acme.place(buy("0.5", "64000")).await.reaches(State::VenueConfirmedFilled).await;

    let mut plain = PgConnection::connect(&world.postgres.as_ref().unwrap().url()).await.unwrap();
    let default: String = query_scalar("SHOW synchronous_commit").fetch_one(&mut plain).await.unwrap();
    assert_eq!(default, "off");
    assert_eq!(world.count("SELECT count(DISTINCT written) FROM witness").await, 3);
    assert_eq!(world.count("SELECT count(*) FROM witness WHERE setting <> 'on'").await, 0);
    world.finish().await;
}
