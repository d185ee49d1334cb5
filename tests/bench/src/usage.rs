//! CPU time and memory, read from /proc.

use crate::load::Window;
use anyhow::{Context, Result};
use std::fs::{read_dir, read_link, read_to_string};
use std::path::{Path, PathBuf};
use std::time::Duration;
use tokio::time::sleep_until;

/// Linux reports CPU time in hundredths of a second on every architecture.
const TICK: Duration = Duration::from_millis(10);

#[derive(Clone)]
pub enum Part {
    Process(u32),
    /// A process and its children, which share memory.
    Family(u32),
    /// A thread of the benchmark itself, by its directory.
    Thread(PathBuf),
}

impl Part {
    /// No process has the id 0, so watching one that has exited fails.
    pub fn of(process: &rig::Process) -> Self {
        Self::Process(process.pid().unwrap_or(0))
    }

    pub fn this_thread() -> Result<Self> {
        Ok(Self::Thread(Path::new("/proc").join(read_link("/proc/thread-self")?)))
    }

    fn directories(&self) -> Result<Vec<PathBuf>> {
        let of = |pid: &u32| PathBuf::from(format!("/proc/{pid}"));
        Ok(match self {
            Self::Process(pid) => vec![of(pid)],
            Self::Thread(directory) => vec![directory.clone()],
            Self::Family(pid) => {
                let is_child = |path: &PathBuf| stat(path).is_some_and(|stat| stat.parent == u64::from(*pid));
                let all = read_dir("/proc")?.flatten().map(|entry| entry.path());
                [of(pid)].into_iter().chain(all.filter(is_child)).collect()
            }
        })
    }

    fn cpu(&self) -> Result<Duration> {
        let ticks = |stat: Stat| stat.own + if matches!(self, Self::Family(_)) { stat.reaped } else { 0 };
        let directories = self.directories()?;
        stat(&directories[0]).context("it has exited")?;
        Ok(TICK * directories.iter().filter_map(|path| stat(path)).map(ticks).sum::<u64>() as u32)
    }

    /// A process's peak resident size. For a family, its proportional size now, so that shared pages count once.
    fn memory_mib(&self) -> Option<f64> {
        let (file, field) = match self {
            Self::Process(_) => ("status", "\nVmHWM:"),
            Self::Family(_) => ("smaps_rollup", "\nPss:"),
            Self::Thread(_) => return None,
        };
        let kib = |directory: &PathBuf| {
            let text = read_to_string(directory.join(file)).ok()?;
            text.split_once(field)?.1.split_whitespace().next()?.parse::<f64>().ok()
        };
        self.directories().ok()?.iter().filter_map(kib).reduce(|a, b| a + b).map(|kib| kib / 1024.0)
    }
}

struct Stat {
    parent: u64,
    own: u64,
    /// Ticks of children that have exited.
    reaped: u64,
}

fn stat(directory: &Path) -> Option<Stat> {
    let text = read_to_string(directory.join("stat")).ok()?;
    let fields: Vec<_> = text.rsplit_once(')')?.1.split_whitespace().collect();
    let field = |index: usize| fields.get(index)?.parse::<u64>().ok();
    Some(Stat { parent: field(1)?, own: field(11)? + field(12)?, reaped: field(13)? + field(14)? })
}

#[derive(Clone, Default)]
pub struct Parts(pub Vec<(&'static str, Part)>);

pub struct Usage {
    pub name: &'static str,
    pub cpu: Duration,
    pub memory_mib: Option<f64>,
}

impl Parts {
    pub fn with_venue_and_load(mut self, venue: Part) -> Self {
        let main_thread = format!("/proc/self/task/{}", std::process::id());
        self.0.extend([("venue", venue), ("load", Part::Thread(main_thread.into()))]);
        self
    }

    /// The CPU time that each part takes within the window, in order.
    pub async fn cpu_during(&self, window: Window) -> Result<Vec<Duration>> {
        let read = || -> Result<Vec<Duration>> {
            self.0
                .iter()
                .map(|(name, part)| part.cpu().with_context(|| format!("cannot watch {name}")))
                .collect()
        };
        sleep_until(window.from.into()).await;
        let before = read()?;
        sleep_until(window.until.into()).await;
        Ok(read()?.into_iter().zip(before).map(|(after, before)| after.saturating_sub(before)).collect())
    }

    /// The CPU time that all the parts have taken so far.
    pub fn cpu(&self) -> Result<Duration> {
        self.0.iter().map(|(_, part)| part.cpu()).sum()
    }

    /// How many cores the parts keep busy within the window.
    pub async fn cores_during(&self, window: Window) -> Result<f64> {
        Ok(self.cpu_during(window).await?.iter().sum::<Duration>().div_duration_f64(window.length()))
    }

    pub fn memory_mib(&self) -> f64 {
        self.0.iter().filter_map(|(_, part)| part.memory_mib()).sum()
    }

    /// Reading a family's memory is slow, so this is for after the load.
    pub fn with_memory(&self, cpu: Vec<Duration>) -> Vec<Usage> {
        let usage = |((name, part), cpu): (&(&'static str, Part), _)| Usage {
            name,
            cpu,
            memory_mib: part.memory_mib(),
        };
        self.0.iter().zip(cpu).map(usage).collect()
    }
}
