//! A PostgreSQL of its own for each world. It is copied from one that has the schema and nothing else, since `initdb`
//! and the migrations take seconds.

use super::BINARY;
use rig::{Port, Postgres};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use tokio::process::Command;
use tokio::sync::OnceCell;

const TEMPLATES: &str = concat!(env!("CARGO_TARGET_TMPDIR"), "/postgres-templates");

pub async fn start_new(dir: &Path, port: &Port) -> Postgres {
    static TEMPLATE: OnceCell<PathBuf> = OnceCell::const_new();
    let template = TEMPLATE.get_or_init(template).await;
    assert!(Command::new("cp").arg("-Rp").arg(template).arg(dir).status().await.unwrap().success());
    start_on(dir, port).await
}

/// With no schema, and with a password that SCRAM can check.
pub async fn start_empty(dir: &Path, port: &Port) -> Postgres {
    Postgres::start(dir).await.unwrap().stop().await.unwrap();
    start_on(dir, port).await
}

async fn start_on(dir: &Path, port: &Port) -> Postgres {
    std::fs::write(dir.join("cluster/port"), port.address().port().to_string()).unwrap();
    Postgres::start(dir).await.unwrap()
}

/// There is one for the present build, whose migrations may differ from the last one's.
async fn template() -> PathBuf {
    let template = Path::new(TEMPLATES).join(std::fs::metadata(BINARY).unwrap().mtime().to_string());
    if template.exists() {
        return template;
    }
    let draft = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    // Checking a SCRAM hash for each new connection took a tenth of the tests' time.
    let postgres = Postgres::start_with(draft.path(), &[("password_encryption", "md5")]).await.unwrap();
    let password = std::fs::read_to_string(draft.path().join("cluster/password")).unwrap();
    let rehash = format!("ALTER ROLE postgres PASSWORD '{}'", password.trim());
    postgres.run("psql", &["--command", &rehash]).await.unwrap();
    store::Store::new(&store::Settings { database_url: postgres.url() }).unwrap().migrate().await.unwrap();
    postgres.stop().await.unwrap();

    std::fs::remove_dir_all(TEMPLATES).ok();
    std::fs::create_dir_all(TEMPLATES).unwrap();
    std::fs::rename(draft.path(), &template).unwrap();
    template
}
