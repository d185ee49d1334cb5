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
        broker.spawn()?;
        wait_until("Kafka has started", async || Ok(broker.log().contains("Kafka Server started")))
            .await
            .with_context(|| broker.log_tail(20))?;
        Ok(Self { broker, is_warm: Cell::new(false), _data: data })
    }

    pub fn address(&self) -> String {
        format!("127.0.0.1:{PORT}")
    }
}
