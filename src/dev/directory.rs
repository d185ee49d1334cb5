//! The data directory: its lock, what it keeps between runs, and `dev.json`.

use super::info::{self, DevInfo, INFO_FILE, LOCK_FILE};
use anyhow::{Context, Result, bail};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::fs::{self, DirBuilder, File, TryLockError};
use std::io::{ErrorKind, Write};
use std::net::SocketAddr;
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt, symlink};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

const KEPT_FILE: &str = "kept.json";

/// What stays the same across restarts.
#[derive(Default, Serialize, Deserialize)]
pub struct Kept {
    pub api_keys: BTreeMap<String, String>,
    pub operator_token: String,
    /// By the flag that sets each.
    pub addresses: BTreeMap<String, SocketAddr>,
    /// The address that the sandbox's venue was last given. `None` until the sandbox is made.
    pub venue_url: Option<String>,
}

/// `dev.json` is there only while this is held and the ledger is ready.
pub struct DevDirectory {
    path: PathBuf,
    _lock: File,
}

impl DevDirectory {
    pub async fn lock(path: &Path) -> Result<Self> {
        let open = || {
            DirBuilder::new().recursive(true).mode(0o700).create(path)?;
            File::create(path.join(LOCK_FILE))
        };
        let lock = open().with_context(|| format!("cannot use {} as the data directory", path.display()))?;
        // A command that looks for a running `dev` holds the lock for an instant, as does one just killed.
        let deadline = Instant::now() + Duration::from_secs(1);
        loop {
            match lock.try_lock() {
                Ok(()) => break,
                Err(TryLockError::WouldBlock) if Instant::now() < deadline => {
                    tokio::time::sleep(Duration::from_millis(5)).await;
                }
                Err(TryLockError::WouldBlock) => {
                    bail!(
                        "another `dev` is running in {}; stop it, or give another --data-dir",
                        path.display()
                    )
                }
                Err(TryLockError::Error(error)) => return Err(error.into()),
            }
        }
        let directory = Self { path: path.canonicalize()?, _lock: lock };
        directory.withdraw();
        Ok(directory)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn kept(&self) -> Result<Kept> {
        let path = self.path.join(KEPT_FILE);
        let kept = match fs::read(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Kept::default()),
            json => json.and_then(|json| Ok(serde_json::from_slice(&json)?)),
        };
        kept.with_context(|| format!("cannot read {}", path.display()))
    }

    pub fn keep(&self, kept: &Kept) -> Result<()> {
        self.write(KEPT_FILE, kept)
    }

    pub fn announce(&self, info: &DevInfo) -> Result<()> {
        // The link is a convenience, and there may be no home directory to hold it.
        if let Some(link) = info::pointer() {
            let _ = link.parent().map(fs::create_dir_all);
            let _ = fs::remove_file(&link);
            let _ = symlink(&self.path, link);
        }
        self.write(INFO_FILE, info)
    }

    pub fn withdraw(&self) {
        let _ = fs::remove_file(self.path.join(INFO_FILE));
    }

    /// Whole or not at all, and for its owner's eyes only.
    fn write(&self, name: &str, value: &impl Serialize) -> Result<()> {
        let (path, draft) = (self.path.join(name), self.path.join(format!("{name}.draft")));
        let write = || {
            let mut file =
                File::options().write(true).create(true).truncate(true).mode(0o600).open(&draft)?;
            writeln!(file, "{}", serde_json::to_string_pretty(value)?)?;
            file.sync_all()?;
            fs::rename(&draft, &path)
        };
        write().with_context(|| format!("cannot write {}", path.display()))
    }
}
