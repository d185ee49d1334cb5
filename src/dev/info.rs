//! `dev.json`, and how other commands find a running `dev` with no set-up.

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::env;
use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};

pub const DEFAULT_DIR: &str = ".dev";
pub const DIR_VARIABLE: &str = "INTENT_LEDGER_DEV_DIR";
pub const INFO_FILE: &str = "dev.json";
/// Locked for as long as `dev` runs.
pub const LOCK_FILE: &str = "lock";

/// Holds secrets, so it has no `Debug`.
#[derive(Clone, Serialize, Deserialize)]
pub struct DevInfo {
    pub api_url: String,
    pub console_url: String,
    pub venue_url: String,
    pub operator_token: String,
    pub database_url: String,
    pub tenants: BTreeMap<String, DevTenant>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct DevTenant {
    pub api_key: String,
}

impl DevInfo {
    /// Of the `dev` that the variable names; else of one in this directory or above; else of the last started.
    pub fn find() -> Result<Self> {
        if let Some(dir) = env::var_os(DIR_VARIABLE).filter(|dir| !dir.is_empty()).map(PathBuf::from) {
            anyhow::ensure!(
                is_running(&dir),
                "no `intent-ledger dev` runs in {DIR_VARIABLE}={}",
                dir.display()
            );
            return Self::read(&dir);
        }
        let here = env::current_dir().unwrap_or_default();
        let mut dirs = here.ancestors().map(|directory| directory.join(DEFAULT_DIR)).chain(pointer());
        let dir = dirs.find(|dir| is_running(dir));
        Self::read(&dir.context("no `intent-ledger dev` is running")?)
    }

    fn read(dir: &Path) -> Result<Self> {
        let path = dir.join(INFO_FILE);
        let json = fs::read(&path).context("`intent-ledger dev` is still starting")?;
        serde_json::from_slice(&json).with_context(|| format!("cannot read {}", path.display()))
    }
}

/// A symbolic link to the directory of the `dev` that started last.
pub fn pointer() -> Option<PathBuf> {
    let state = env::var_os("XDG_STATE_HOME").map(PathBuf::from).filter(|state| state.is_absolute());
    Some(state.or_else(|| Some(env::home_dir()?.join(".local/state")))?.join("intent-ledger/dev"))
}

fn is_running(dir: &Path) -> bool {
    File::open(dir.join(LOCK_FILE))
        .is_ok_and(|lock| matches!(lock.try_lock_shared(), Err(TryLockError::WouldBlock)))
}
