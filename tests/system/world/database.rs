//! A PostgreSQL of its own for each world, copied from an empty one, since `initdb` takes seconds.

use rig::{Port, Postgres};
use std::path::Path;
use tokio::process::Command;

const EMPTY: &str = concat!(env!("CARGO_TARGET_TMPDIR"), "/empty-postgres");

pub async fn start_new(dir: &Path, port: &Port) -> Postgres {
    if !Path::new(EMPTY).exists() {
        let draft = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
        Postgres::start(draft.path()).await.unwrap().stop().await.unwrap();
        // It fails if another test was quicker.
        let _ = std::fs::rename(draft.path(), EMPTY);
    }
    assert!(Command::new("cp").args(["-Rp", EMPTY]).arg(dir).status().await.unwrap().success());
    std::fs::write(dir.join("cluster/port"), port.address().port().to_string()).unwrap();
    Postgres::start(dir).await.unwrap()
}
