//! The venue in `tools/fix-venue`, as a child process.

use crate::{Port, Process};
use anyhow::{Context, Result, ensure};
use serde_json::Value;
use std::net::SocketAddr;
use std::ops::Deref;
use std::path::Path;
use std::process::Command;

pub struct FixVenue {
    process: Process,
    port: Port,
    control: Port,
    http: reqwest::Client,
}

impl FixVenue {
    /// `script` is `scripts/fix-venue`, and `options` are its own. It keeps its data and log under `dir`.
    pub async fn launch(script: &Path, dir: &Path, version: &str, options: &[&str]) -> Result<Self> {
        let (port, control) = (Port::reserve()?, Port::reserve()?);
        std::fs::create_dir_all(dir).with_context(|| format!("cannot make {}", dir.display()))?;
        let mut command = Command::new(script);
        command.args(["--version", version, "--port", &port.address().port().to_string()]);
        command.args(["--control-port", &control.address().port().to_string()]);
        command.arg("--data").arg(dir.join("fix-venue")).args(options);
        let http =
            reqwest::Client::builder().no_proxy().tls_certs_only([]).pool_max_idle_per_host(0).build()?;
        let venue = Self { process: Process::new(command, dir.join("fix-venue.log"))?, port, control, http };
        venue.start().await?;
        Ok(venue)
    }

    /// Starts it on the same ports and data unless it is running, and waits until it answers.
    pub async fn start(&self) -> Result<()> {
        self.spawn()?;
        self.answers(&format!("{}/session", self.control.url())).await
    }

    pub fn address(&self) -> SocketAddr {
        self.port.address()
    }

    /// A call of its control API.
    pub async fn get(&self, path: &str) -> Result<Value> {
        read(self.http.get(self.control.url() + path)).await
    }

    pub async fn post(&self, path: &str, body: Value) -> Result<Value> {
        read(self.http.post(self.control.url() + path).json(&body)).await
    }
}

async fn read(request: reqwest::RequestBuilder) -> Result<Value> {
    let response = request.send().await?;
    let (status, body) = (response.status(), response.text().await?);
    ensure!(status.is_success(), "the FIX venue answered {status}: {body}");
    Ok(if body.is_empty() { Value::Null } else { serde_json::from_str(&body)? })
}

impl Deref for FixVenue {
    type Target = Process;

    fn deref(&self) -> &Process {
        &self.process
    }
}
