//! The promise that what a release stored opens, whole, in every later one.
//!
//! The released binary [`fill`]s a ledger and notes what its users can read. The working tree's binary then
//! migrates it, and [`check`]s that everything reads the same and that open work goes on. Both speak plain JSON
//! over HTTP, so no type of the working tree can hide a change.

mod check;
mod dev;
mod fill;
mod stage;

use anyhow::{Context, Result};
use rig::{Postgres, ScratchDir};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use sqlx::{AssertSqlSafe, Connection, PgConnection, raw_sql};
use stage::Stage;
use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

/// What the users of the filled ledger know.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Notes {
    /// API keys and operators' tokens, by a name for each.
    secrets: BTreeMap<String, String>,
    /// The body of each of acme's intents, by its id.
    submitted: BTreeMap<String, Value>,
    /// By the secret's name and the path: the status and the body.
    reads: Vec<(String, String, u16, Value)>,
    /// The output of each command.
    listings: BTreeMap<String, String>,
    cursor: String,
    /// The id and the data of each event after the cursor.
    events: Vec<(String, Value)>,
}

/// The whole test, in place. With `fixture`, it also saves the filled ledger there for [`from_fixture`].
pub async fn from_release(released: &Path, binary: &Path, kafka: &str, fixture: Option<&Path>) -> Result<()> {
    let dir = ScratchDir::new("upgrade")?;
    let postgres = Postgres::start(&dir.path().join("postgres")).await?;
    let venue = stage::launch_venue(released, dir.path()).await?;
    let mut old = Stage::new(released, &dir.path().join("old"), &postgres, &venue, kafka, Notes::default());
    let old_ledger = fill::fill(&mut old).await?;
    if let Some(fixture) = fixture {
        let dump = postgres.run("pg_dump", &["--inserts", "--no-owner"]).await?;
        let is_statement =
            |line: &&str| !(line.is_empty() || line.starts_with("--") || line.starts_with('\\'));
        fs::write(
            fixture.join("dump.sql"),
            Vec::from_iter(dump.lines().filter(is_statement)).join("\n") + "\n",
        )?;
        fs::copy(dir.path().join("venue/journal"), fixture.join("journal"))?;
        fs::write(fixture.join("notes.json"), serde_json::to_string(&old.notes)? + "\n")?;
    }

    let mut new = old.upgraded(binary, &dir.path().join("new"));
    let ledger = check::migrate_and_compare(&mut new).await?;
    check::old_replicas_can_do_nothing(&old, old_ledger, &new).await?;
    check::open_work_goes_on(&new, ledger).await?;
    dev::directory_opens(released, binary, &dir.path().join("dev")).await
}

/// The quick form, from the files that [`from_release`] saved.
pub async fn from_fixture(fixture: &Path, binary: &Path, kafka: &str) -> Result<()> {
    let dir = ScratchDir::new("upgrade")?;
    let postgres = Postgres::start(&dir.path().join("postgres")).await?;
    fs::create_dir(dir.path().join("venue"))?;
    fs::copy(fixture.join("journal"), dir.path().join("venue/journal"))?;
    let venue = stage::launch_venue(binary, dir.path()).await?;

    let dump = fs::read_to_string(fixture.join("dump.sql")).context("cannot read the dump")?;
    // An upgrade keeps its cluster and its venue's address, so the ledger must not see that both are new here.
    let as_if_in_place = format!(
        "RESET search_path; SET session_replication_role = replica;
         UPDATE ledger SET history = present_history(); UPDATE venue SET url = '{0}', test_url = '{0}/test'",
        venue.url()
    );
    let mut db = PgConnection::connect(&postgres.url()).await?;
    raw_sql(AssertSqlSafe(dump + &as_if_in_place)).execute(&mut db).await?;

    let notes = serde_json::from_slice(&fs::read(fixture.join("notes.json"))?)?;
    let mut stage = Stage::new(binary, dir.path(), &postgres, &venue, kafka, notes);
    let ledger = check::migrate_and_compare(&mut stage).await?;
    check::open_work_goes_on(&stage, ledger).await
}
