//! A child process that can be killed, frozen and started again, and never outlives its parent.

use anyhow::{Context, Result, bail, ensure};
use nix::sys::signal::{Signal, kill};
use nix::sys::wait::{Id, WaitPidFlag, waitid};
use nix::unistd::Pid;
use std::fs::{self, File};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

const TIMEOUT: Duration = Duration::from_secs(60);
const POLL: Duration = Duration::from_millis(20);

pub struct Process {
    log: PathBuf,
    inner: Mutex<Inner>,
}

struct Inner {
    command: Command,
    child: Option<Child>,
    /// Leads the child's process group, and kills it when its input closes, as it does if we die.
    guard: Child,
}

impl Process {
    /// Does not start it. Both output streams of every run are appended to `log`.
    pub fn new(mut command: Command, log: PathBuf) -> Result<Self> {
        let output = File::options().create(true).append(true).open(&log);
        let output = output.with_context(|| format!("cannot write {}", log.display()))?;
        // A group that is orphaned while a member is frozen gets SIGHUP.
        let script = "trap '' HUP; read -r _; kill -KILL 0";
        let guard = Command::new("sh").args(["-c", script]).stdin(Stdio::piped()).process_group(0).spawn();
        let guard = guard.context("cannot run sh")?;
        command.process_group(guard.id() as i32).stdin(Stdio::null());
        command.stdout(output.try_clone()?).stderr(output);
        Ok(Self { log, inner: Mutex::new(Inner { command, child: None, guard }) })
    }

    /// Does nothing if it is running.
    pub fn spawn(&self) -> Result<()> {
        let mut inner = self.lock();
        if inner.pid().is_none() {
            let child = inner.command.spawn();
            inner.child =
                Some(child.with_context(|| format!("cannot run {:?}", inner.command.get_program()))?);
        }
        Ok(())
    }

    /// Holds from the next start.
    pub fn set_env(&self, name: &str, value: &str) {
        self.lock().command.env(name, value);
    }

    /// `None` unless it is running.
    pub fn pid(&self) -> Option<u32> {
        self.lock().pid()
    }

    /// `kill -9`. It is gone when this returns.
    pub fn kill(&self) {
        if let Some(mut child) = self.lock().child.take() {
            // Either fails only if it has ended already.
            let _ = child.kill();
            let _ = child.wait();
        }
    }

    /// SIGTERM, then waits for the exit.
    pub async fn terminate(&self) -> Result<ExitStatus> {
        self.signal(Signal::SIGTERM)?;
        self.until("exit", || async { self.exit_status() }).await
    }

    /// SIGSTOP. It returns once every thread has stopped.
    pub fn freeze(&self) -> Result<()> {
        self.signal(Signal::SIGSTOP)?;
        let pid = Pid::from_raw(self.pid().context("it has ended")?.try_into()?);
        waitid(Id::Pid(pid), WaitPidFlag::WSTOPPED | WaitPidFlag::WEXITED | WaitPidFlag::WNOWAIT)?;
        Ok(())
    }

    /// SIGCONT.
    pub fn thaw(&self) -> Result<()> {
        self.signal(Signal::SIGCONT)
    }

    /// How the latest run ended, unless it still runs or [`Self::kill`] ended it.
    pub fn exit_status(&self) -> Option<ExitStatus> {
        self.lock().child.as_mut()?.try_wait().ok()?
    }

    /// Waits until `url` answers with success. Fails at once if the process ends.
    pub async fn answers(&self, url: &str) -> Result<()> {
        let probe = || async {
            match self.pid() {
                Some(_) => crate::scrape::fetch(url).await.is_ok().then_some(true),
                None => Some(false),
            }
        };
        let answered = self.until(&format!("answer at {url}"), probe).await?;
        ensure!(answered, "{} is not running:\n{}", self.name(), self.log_tail(20));
        Ok(())
    }

    pub fn name(&self) -> String {
        self.log.file_stem().unwrap_or_default().display().to_string()
    }

    pub fn log_path(&self) -> &Path {
        &self.log
    }

    pub fn log(&self) -> String {
        String::from_utf8_lossy(&fs::read(&self.log).unwrap_or_default()).into_owned()
    }

    pub fn log_tail(&self, lines: usize) -> String {
        let log = self.log();
        let all = Vec::from_iter(log.lines());
        all[all.len().saturating_sub(lines)..].join("\n")
    }

    async fn until<T, F: Future<Output = Option<T>>>(&self, what: &str, probe: impl Fn() -> F) -> Result<T> {
        let started = Instant::now();
        while started.elapsed() < TIMEOUT {
            if let Some(outcome) = probe().await {
                return Ok(outcome);
            }
            tokio::time::sleep(POLL).await;
        }
        bail!("{} did not {what} within {TIMEOUT:?}:\n{}", self.name(), self.log_tail(20))
    }

    fn signal(&self, signal: Signal) -> Result<()> {
        // While the lock is held nobody reaps the child, so its id cannot pass to another process.
        let mut inner = self.lock();
        let pid = inner.pid().with_context(|| format!("{} is not running", self.name()))?;
        Ok(kill(Pid::from_raw(pid as i32), signal)?)
    }

    fn lock(&self) -> MutexGuard<'_, Inner> {
        self.inner.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Inner {
    fn pid(&mut self) -> Option<u32> {
        let child = self.child.as_mut()?;
        matches!(child.try_wait(), Ok(None)).then(|| child.id())
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.kill();
        // Waiting closes the guard's input first.
        let _ = self.lock().guard.wait();
    }
}
