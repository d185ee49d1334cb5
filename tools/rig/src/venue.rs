//! The reference venue as a child process.

use crate::{Port, Process};
use anyhow::{Context, Result};
use std::net::SocketAddr;
use std::ops::Deref;
use std::path::{Path, PathBuf};

pub struct ReferenceVenue {
    process: Process,
    port: Port,
    data_dir: PathBuf,
}

impl ReferenceVenue {
    /// Keeps its journal and log under `dir`. `options` are those of `serve reference-venue`, such as `--control`.
    pub async fn launch(binary: &Path, dir: &Path, options: &[&str]) -> Result<Self> {
        let (port, data_dir) = (Port::reserve()?, dir.join("venue"));
        std::fs::create_dir_all(dir).with_context(|| format!("cannot make {}", dir.display()))?;
        let mut command = crate::ledger::isolated(binary);
        command.args(["serve", "reference-venue", "--listen", &port.address().to_string()]);
        command.arg("--data-dir").arg(&data_dir).args(options);
        let venue = Self { process: Process::new(command, dir.join("reference-venue.log"))?, port, data_dir };
        venue.start().await?;
        Ok(venue)
    }

    /// Starts it on the same port and journal unless it is running, and waits until it answers.
    pub async fn start(&self) -> Result<()> {
        self.spawn()?;
        self.answers(&format!("{}/healthz", self.url())).await
    }

    /// Kills it and deletes its journal, so that it next starts with no history.
    pub fn forget(&self) -> Result<()> {
        self.kill();
        Ok(std::fs::remove_dir_all(&self.data_dir)?)
    }

    pub fn url(&self) -> String {
        self.port.url()
    }

    pub fn address(&self) -> SocketAddr {
        self.port.address()
    }
}

impl Deref for ReferenceVenue {
    type Target = Process;

    fn deref(&self) -> &Process {
        &self.process
    }
}
