//! A real broker, from `scripts/kafka`.

use crate::load::wait_until;
use anyhow::{Context, Result};
use rig::{Process, ScratchDir};
use std::cell::Cell;
use std::path::Path;
use std::process::Command;

/// The network namespace is ours alone, so no port is taken.
const PORT: &str = "19092";

pub struct Kafka {
    pub broker: Process,
    /// Whether its JVM has had load yet.
    pub is_warm: Cell<bool>,
    _data: ScratchDir,
}

impl Kafka {
    pub async fn start(repository: &Path) -> Result<Self> {
        let data = ScratchDir::new("bench-kafka")?;
        let mut command = Command::new(repository.join("scripts/kafka"));
        command.arg(PORT).env("KAFKA_DATA", data.path()).env("KAFKA_OPTIMIZE", "1");
        let broker = Process::new(command, data.path().join("kafka.log"))?;
        let kafka = Self { broker, is_warm: Cell::new(false), _data: data };
        kafka.run().await?;
        Ok(kafka)
    }

    /// Starts the broker, which must not be running, and waits until it is up.
    pub async fn run(&self) -> Result<()> {
        let starts = || self.broker.log().matches("Kafka Server started").count();
        let before = starts();
        self.is_warm.set(false);
        self.broker.spawn()?;
        let started = wait_until("Kafka has started", async || Ok(starts() > before)).await;
        started.map(drop).with_context(|| self.broker.log_tail(20))
    }

    pub fn address(&self) -> String {
        format!("127.0.0.1:{PORT}")
    }
}
