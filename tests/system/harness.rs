//! The other tests are worth only as much as the harness that they stand on.

use crate::world::{BINARY, World, buy, until};
use rig::{Postgres, ReferenceVenue, ScratchDir};
use std::net::{Ipv4Addr, TcpListener};
use std::path::Path;
use std::process::Stdio;
use tokio::io::{AsyncBufReadExt, BufReader};

#[tokio::test]
async fn the_final_check_sees_wrong_money_and_wrong_states() {
    let world = World::start().await;
    world.acme.rest(buy("1", "60000")).await;

    for (spoil, mend) in [
        ("UPDATE balance SET total = total + 0.01", "UPDATE balance SET total = total - 0.01"),
        ("UPDATE balance SET held = held * 2", "UPDATE balance SET held = held / 2"),
        ("UPDATE intent SET venue_version = 2", "UPDATE intent SET venue_version = 1"),
        ("UPDATE intent SET state = 'UNKNOWN'", "UPDATE intent SET state = 'VENUE_CONFIRMED_LIVE'"),
    ] {
        world.settles().await;
        sqlx::query(spoil).execute(&world.db).await.unwrap();
        assert!(world.compare_with_venue().await.is_err(), "{spoil}");
        sqlx::query(mend).execute(&world.db).await.unwrap();
    }
}

/// The test runs itself as the parent that is killed.
#[tokio::test]
async fn a_killed_parent_leaves_no_process_and_no_folder() {
    const IS_PARENT: &str = "TEST_IS_THE_PARENT";
    if std::env::var_os(IS_PARENT).is_some() {
        let dir = ScratchDir::new("orphans").unwrap();
        let postgres = Postgres::start(&dir.path().join("postgres")).await.unwrap();
        let venue = ReferenceVenue::launch(BINARY.as_ref(), dir.path(), &[]).await.unwrap();
        venue.freeze().unwrap();
        eprintln!("{} {} {}", postgres.port(), venue.address().port(), dir.path().display());
        return std::future::pending().await;
    }
    let mut parent = tokio::process::Command::new(std::env::current_exe().unwrap());
    parent.args(["a_killed_parent_leaves", "--nocapture"]).env(IS_PARENT, "1").kill_on_drop(true);
    let mut parent = parent.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    let line = BufReader::new(parent.stderr.take().unwrap()).lines().next_line().await.unwrap().unwrap();
    let [postgres, venue, dir] = line.splitn(3, ' ').collect::<Vec<_>>()[..] else { panic!("{line}") };
    let is_free = |port: &str| TcpListener::bind((Ipv4Addr::LOCALHOST, port.parse().unwrap())).is_ok();
    let gone = || [is_free(postgres), is_free(venue), !Path::new(dir).exists()];
    assert_eq!(gone(), [false; 3]);

    parent.kill().await.unwrap();

    until("all is gone", async || gone() == [true; 3]).await;
}
