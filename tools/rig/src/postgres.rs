//! A private PostgreSQL server.
//!
//! Its directory holds `server.log` and `cluster/`, which has `data/`, `password` and `port`, and which
//! appears whole or not at all. Every process of the server inherits a lock on `cluster/`. So the lock
//! says whether one still lives, which a process id cannot: ids are reused, and zombies keep theirs.

mod cluster;

pub use cluster::lasting_port;

use anyhow::{Context, Result, bail, ensure};
use cluster::Cluster;
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use std::fs::{self, File};
use std::net::{Ipv4Addr, TcpStream};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::time::{Duration, Instant};

const POLL: Duration = Duration::from_millis(10);
/// Crash recovery can have gigabytes of log to replay.
const START_LIMIT: Duration = Duration::from_secs(300);
const STOP_LIMIT: Duration = Duration::from_secs(30);

const SETTINGS: &[(&str, &str)] = &[
    ("listen_addresses", "127.0.0.1"),
    ("unix_socket_directories", ""),
    ("max_connections", "300"),
    ("shared_buffers", "256MB"),
    ("max_wal_size", "4GB"),
    ("checkpoint_timeout", "15min"),
    // Errors, their details and their statements can all quote a row (invariant 11).
    ("log_min_messages", "log"),
    ("log_error_verbosity", "terse"),
    ("log_min_error_statement", "panic"),
];

/// Stops its server when dropped.
pub struct Postgres {
    cluster: Cluster,
    port: u16,
    password: String,
    pid: u32,
    /// `None` for an adopted server.
    child: Option<Child>,
}

impl Postgres {
    /// Makes a cluster in `dir` if there is none, and runs it, or adopts the server that already does.
    pub async fn start(dir: &Path) -> Result<Self> {
        Self::start_with(dir, &[]).await
    }

    /// An adopted server keeps the settings that it has.
    pub async fn start_with(dir: &Path, settings: &[(&str, &str)]) -> Result<Self> {
        let cluster = match Cluster::existing(dir)? {
            Some(cluster) => cluster,
            None => initialize(dir).await?,
        };
        let (port, password) = (cluster.read("port")?.parse()?, cluster.read("password")?);
        let mut server = Self { cluster, port, password, pid: 0, child: None };
        let log = dir.join("server.log");
        let deadline = Instant::now() + START_LIMIT;
        loop {
            if let Some(child) = &mut server.child {
                if child.try_wait()?.is_some() {
                    bail!("PostgreSQL did not start; {} ends:\n{}", log.display(), last_lines(&log));
                }
            } else if let Some(lock) = server.cluster.lock()? {
                server.spawn(lock, settings, &log)?;
            }
            if let Some((pid, true)) = server.postmaster()
                && TcpStream::connect((Ipv4Addr::LOCALHOST, port)).is_ok()
            {
                server.pid = pid;
                return Ok(server);
            }
            ensure!(Instant::now() < deadline, "PostgreSQL is not ready in time; see {}", log.display());
            tokio::time::sleep(POLL).await;
        }
    }

    /// The superuser's, to the database `postgres`.
    pub fn url(&self) -> String {
        format!("postgres://postgres:{}@127.0.0.1:{}/postgres", self.password, self.port)
    }

    pub fn port(&self) -> u16 {
        self.port
    }

    pub fn pid(&self) -> u32 {
        self.pid
    }

    pub fn data_dir(&self) -> PathBuf {
        self.cluster.path("data")
    }

    /// Ends the sessions and writes a checkpoint.
    pub async fn stop(mut self) -> Result<()> {
        tokio::task::spawn_blocking(move || self.end(Signal::SIGINT)).await?
    }

    /// Ends at once, so that the next start goes through crash recovery.
    pub async fn crash(mut self) -> Result<()> {
        tokio::task::spawn_blocking(move || self.end(Signal::SIGQUIT)).await?
    }

    /// Leaves a copy that `start(dir)` runs on a port of its own, on the same timeline.
    pub async fn backup_to(&self, dir: &Path) -> Result<()> {
        self.copy_to(dir).await?.publish().map(drop)
    }

    /// Leaves a copy that `start(dir)` runs as a standby named `standby`. It follows this server through
    /// the loopback port `via_port`, which is a proxy's or this server's own.
    pub async fn standby_in(&self, dir: &Path, via_port: u16) -> Result<()> {
        let copy = self.copy_to(dir).await?;
        let primary = format!("host=127.0.0.1 port={via_port} user=postgres password={}", self.password);
        let settings = copy.read("data/postgresql.auto.conf")?;
        let settings = format!("{settings}\nprimary_conninfo = '{primary} application_name=standby'\n");
        copy.write("data/postgresql.auto.conf", &settings)?;
        copy.write("data/standby.signal", "")?;
        copy.publish().map(drop)
    }

    /// Returns once this standby takes writes, on a new timeline.
    pub async fn promote(&self) -> Result<()> {
        self.run("pg_ctl", &["promote", "--wait"]).await.map(drop)
    }

    /// Runs a program such as `psql` against this server, as its user, and returns what it printed.
    pub async fn run(&self, program: &str, arguments: &[&str]) -> Result<String> {
        output_of(program, self.client(&self.cluster, program)?, arguments).await
    }

    fn client(&self, cluster: &Cluster, program: &str) -> Result<Command> {
        let mut command = cluster.command(program, cluster.open()?)?;
        command.env("PGHOST", "127.0.0.1").env("PGPORT", self.port.to_string());
        command.env("PGUSER", "postgres").env("PGPASSWORD", &self.password);
        Ok(command)
    }

    async fn copy_to(&self, dir: &Path) -> Result<Cluster> {
        let copy = Cluster::draft(dir, &self.password)?;
        let target = format!("--pgdata={}", copy.as_its_user_sees("data").display());
        output_of("pg_basebackup", self.client(&copy, "pg_basebackup")?, &[&target, "--checkpoint=fast"])
            .await?;
        Ok(copy)
    }

    fn spawn(&mut self, lock: File, settings: &[(&str, &str)], log: &Path) -> Result<()> {
        // No process of the last server lives, whatever has its id now.
        let _ = fs::remove_file(self.cluster.path("data/postmaster.pid"));
        let log = File::options().create(true).append(true).open(log)?;
        let mut command = self.cluster.command("postgres", lock)?;
        command.args(["-p", &self.port.to_string()]);
        command.args(SETTINGS.iter().chain(settings).map(|(name, value)| format!("--{name}={value}")));
        // A group of its own, so that Ctrl-C does not stop it before its clients.
        let child = command.stdout(log.try_clone()?).stderr(log).process_group(0).spawn()?;
        self.pid = child.id();
        self.child = Some(child);
        Ok(())
    }

    /// The id of the running server's first process, and whether it takes connections.
    fn postmaster(&self) -> Option<(u32, bool)> {
        let file = self.cluster.read("data/postmaster.pid").ok()?;
        let pid = file.lines().next()?.parse().ok()?;
        self.cluster.lock().ok()?.is_none().then_some((pid, file.ends_with("ready")))
    }

    fn is_running(&mut self) -> bool {
        match &mut self.child {
            Some(child) => matches!(child.try_wait(), Ok(None)),
            None => self.postmaster().is_some_and(|(pid, _)| pid == self.pid),
        }
    }

    fn end(&mut self, signal: Signal) -> Result<()> {
        if self.is_running() {
            // A frozen server would never see the signal.
            for signal in [signal, Signal::SIGCONT] {
                let _ = kill(Pid::from_raw(self.pid.cast_signed()), signal);
            }
        }
        let deadline = Instant::now() + STOP_LIMIT;
        while self.is_running() {
            ensure!(Instant::now() < deadline, "PostgreSQL, process {}, has not stopped", self.pid);
            std::thread::sleep(POLL);
        }
        Ok(())
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        if let Err(error) = self.end(Signal::SIGINT) {
            tracing::warn!("{error}");
        }
    }
}

async fn initialize(dir: &Path) -> Result<Cluster> {
    let draft = Cluster::draft(dir, &hex::encode(rand::random::<[u8; 16]>()))?;
    let password = format!("--pwfile={}", draft.as_its_user_sees("password").display());
    let arguments = ["--username=postgres", "--auth=password", "--locale=C", "--encoding=UTF8", &password];
    output_of("initdb", draft.command("initdb", draft.open()?)?, &arguments).await?;
    draft.publish()
}

async fn output_of(program: &str, command: Command, arguments: &[&str]) -> Result<String> {
    let output = tokio::process::Command::from(command).args(arguments).kill_on_drop(true).output().await;
    let output = output.with_context(|| format!("cannot run {program}"))?;
    ensure!(output.status.success(), "{program} failed: {}", String::from_utf8_lossy(&output.stderr).trim());
    Ok(String::from_utf8_lossy(&output.stdout).into())
}

fn last_lines(log: &Path) -> String {
    let log = fs::read_to_string(log).unwrap_or_default();
    let lines: Vec<_> = log.lines().collect();
    lines[lines.len().saturating_sub(5)..].join("\n")
}
