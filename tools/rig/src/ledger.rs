//! A whole ledger as child processes on loopback, set up through its own commands.

use crate::{Port, Process, scrape};
use anyhow::{Context, Result, ensure};
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Service {
    Intake,
    Relay,
    Dispatcher,
    VenueAdapter,
    Reconciler,
    Console,
}

impl Service {
    pub const ALL: [Self; 6] =
        [Self::Intake, Self::Relay, Self::Dispatcher, Self::VenueAdapter, Self::Reconciler, Self::Console];

    /// As `serve` takes it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Intake => "intake",
            Self::Relay => "relay",
            Self::Dispatcher => "dispatcher",
            Self::VenueAdapter => "venue-adapter",
            Self::Reconciler => "reconciler",
            Self::Console => "console",
        }
    }
}

#[derive(Clone)]
pub struct LedgerPlan {
    /// The `intent-ledger` command.
    pub binary: PathBuf,
    /// For the logs and the tenant file.
    pub dir: PathBuf,
    pub database_url: String,
    pub kafka: String,
    pub topic_prefix: String,
    /// The text of the tenant file.
    pub tenant_file: String,
    /// Of each service.
    pub replicas: usize,
    /// More variables for every service and command.
    pub env: Vec<(String, String)>,
}

/// Dropping it kills its processes. The database and the topics are the caller's to remove.
pub struct Ledger {
    plan: LedgerPlan,
    replicas: Vec<Replica>,
}

/// One process of a service. It keeps its ports through restarts.
pub struct Replica {
    pub service: Service,
    process: Process,
    api: Option<Port>,
    ops: Port,
}

impl Ledger {
    /// Migrates the database and applies the tenant file. Nothing runs until [`Self::start`].
    pub async fn prepare(plan: LedgerPlan) -> Result<Self> {
        std::fs::create_dir_all(&plan.dir).with_context(|| format!("cannot make {}", plan.dir.display()))?;
        let all = Service::ALL.into_iter().flat_map(|service| (0..plan.replicas).map(move |n| (service, n)));
        let replicas = all.map(|(service, n)| Replica::new(&plan, service, n)).collect::<Result<_>>()?;
        let ledger = Self { plan, replicas };
        ledger.run(&["migrate"]).await?;
        ledger.apply(&ledger.plan.tenant_file).await?;
        Ok(ledger)
    }

    /// Starts every replica that is not running, and waits until all are ready.
    pub async fn start(&self) -> Result<()> {
        self.replicas.iter().try_for_each(|replica| replica.spawn())?;
        for replica in &self.replicas {
            replica.ready().await?;
        }
        Ok(())
    }

    pub fn plan(&self) -> &LedgerPlan {
        &self.plan
    }

    /// Runs `intent-ledger ARGS` on this ledger, whatever its exit status.
    pub async fn output(&self, args: &[&str]) -> Result<Output> {
        let mut command = tokio::process::Command::from(self.plan.command());
        let output = command.args(args).stdin(std::process::Stdio::null()).kill_on_drop(true).output().await;
        output.with_context(|| format!("cannot run {}", self.plan.binary.display()))
    }

    /// The standard output of `intent-ledger ARGS`, which must succeed.
    pub async fn run(&self, args: &[&str]) -> Result<String> {
        let Output { status, stdout, stderr } = self.output(args).await?;
        ensure!(status.success(), "`{}` failed: {}", args.join(" "), String::from_utf8_lossy(&stderr).trim());
        Ok(String::from_utf8(stdout)?.trim().into())
    }

    pub async fn apply(&self, tenant_file: &str) -> Result<()> {
        let path = self.plan.dir.join("tenants.toml");
        std::fs::write(&path, tenant_file)?;
        self.run(&["tenant", "apply", &path.to_string_lossy()]).await.map(drop)
    }

    pub async fn create_key(&self, tenant: &str) -> Result<String> {
        self.run(&["tenant", "key", "create", tenant]).await
    }

    /// The token of a new operator who may act.
    pub async fn create_operator(&self, name: &str) -> Result<String> {
        self.run(&["operator", "create", name, "--role", "act"]).await
    }

    pub fn replicas(&self) -> &[Replica] {
        &self.replicas
    }

    pub fn replicas_of(&self, service: Service) -> impl Iterator<Item = &Replica> {
        self.replicas.iter().filter(move |replica| replica.service == service)
    }

    /// Counts from 0, and panics past the plan's `replicas`.
    pub fn replica(&self, service: Service, number: usize) -> &Replica {
        self.replicas_of(service).nth(number).expect("the plan has that many replicas")
    }

    /// The sum over the running replicas of the samples that have all of `labels`. A replica's
    /// counters start again with it, and a frozen one makes this fail.
    pub async fn metric(&self, name: &str, labels: &[(&str, &str)]) -> Result<f64> {
        let mut sum = 0.0;
        for replica in self.replicas.iter().filter(|replica| replica.pid().is_some()) {
            sum += scrape::sum(&replica.metrics().await?, name, labels);
        }
        Ok(sum)
    }
}

impl LedgerPlan {
    fn command(&self) -> Command {
        let mut command = isolated(&self.binary);
        command.env("INTENT_LEDGER_DATABASE_URL", &self.database_url);
        command.env("INTENT_LEDGER_KAFKA", &self.kafka).env("INTENT_LEDGER_TOPIC_PREFIX", &self.topic_prefix);
        // So that every replica has work.
        command.env("INTENT_LEDGER_PARTITIONS", self.replicas.to_string());
        command.envs(self.env.iter().cloned());
        command
    }
}

/// The caller's own settings may name a real ledger or collector, so a child inherits none of them.
pub(crate) fn isolated(binary: &Path) -> Command {
    let mut command = Command::new(binary);
    for (name, _) in std::env::vars_os() {
        if ["INTENT_LEDGER_", "OTEL_"].iter().any(|ours| name.to_string_lossy().starts_with(ours)) {
            command.env_remove(name);
        }
    }
    command
}

impl Replica {
    fn new(plan: &LedgerPlan, service: Service, number: usize) -> Result<Self> {
        let ops = Port::reserve()?;
        let api = matches!(service, Service::Intake | Service::Console).then(Port::reserve).transpose()?;
        let mut command = plan.command();
        command.args(["serve", service.name(), "--ops-listen", &ops.address().to_string()]);
        if let Some(api) = &api {
            command.args(["--listen", &api.address().to_string()]);
        }
        let process = Process::new(command, plan.dir.join(format!("{}-{number}.log", service.name())))?;
        Ok(Self { service, process, api, ops })
    }

    /// Of the API of an intake or a console; of the other services, the same as [`Self::ops_url`].
    pub fn url(&self) -> String {
        self.api.as_ref().unwrap_or(&self.ops).url()
    }

    /// Serves `/healthz`, `/readyz` and `/metrics`.
    pub fn ops_url(&self) -> String {
        self.ops.url()
    }

    pub async fn ready(&self) -> Result<()> {
        self.answers(&format!("{}/readyz", self.ops_url())).await
    }

    /// Starts it unless it is running, and waits until it is ready.
    pub async fn start(&self) -> Result<()> {
        self.spawn()?;
        self.ready().await
    }

    /// `kill -9`, then [`Self::start`].
    pub async fn restart(&self) -> Result<()> {
        self.kill();
        self.start().await
    }

    pub async fn metrics(&self) -> Result<String> {
        scrape::fetch(&format!("{}/metrics", self.ops_url())).await
    }
}

impl Deref for Replica {
    type Target = Process;

    fn deref(&self) -> &Process {
        &self.process
    }
}
