//! The load generator. A job is one request, and yields how many orders it got acknowledged.

use anyhow::{Context, Result, ensure};
use futures_util::future::try_join_all;
use futures_util::stream::{FuturesUnordered, StreamExt};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use std::cell::{Cell, RefCell};
use std::fmt;
use std::time::{Duration, Instant};
use tokio::sync::mpsc;
use tokio::task::unconstrained;
use tokio::time::{sleep, timeout_at};

const MAX_IN_FLIGHT: usize = 4096;
const DRAIN: Duration = Duration::from_secs(60);
const PAUSE_AFTER_REFUSAL: Duration = Duration::from_millis(10);

#[derive(Clone, Copy)]
pub enum Pace {
    /// Closed loop: each client sends its next request when it has the last one's answer.
    Clients(usize),
    /// Open loop, with Poisson arrivals. Latency counts from when a request was due, whether or not it could
    /// start then.
    PerSecond(u32),
}

impl fmt::Display for Pace {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Clients(1) => write!(f, "1 client"),
            Self::Clients(clients) => write!(f, "{clients} clients"),
            Self::PerSecond(rate) => write!(f, "{rate}/s offered"),
        }
    }
}

/// The time that counts. Load before it is warm-up.
#[derive(Clone, Copy)]
pub struct Window {
    pub from: Instant,
    pub until: Instant,
}

impl Window {
    pub fn after(warm_up: Duration, length: Duration) -> Self {
        let from = Instant::now() + warm_up;
        Self { from, until: from + length }
    }

    pub fn length(self) -> Duration {
        self.until - self.from
    }
}

pub struct Sample {
    /// Acknowledged within the window.
    pub orders: u64,
    /// Requests that were due within the window. In an open loop, chance decides how many.
    pub offered: u64,
    /// Requests turned away with 429.
    pub refused: u64,
    pub latencies: Latencies,
    window: Window,
}

impl Sample {
    pub fn rate(&self) -> f64 {
        self.orders as f64 / self.window.length().as_secs_f64()
    }

    fn offer(&mut self, due: Instant) {
        self.offered += u64::from(due >= self.window.from);
    }

    fn record(&mut self, due: Instant, orders: u64) {
        self.offer(due);
        let now = Instant::now();
        if now < self.window.from {
            return;
        }
        if orders == 0 {
            self.refused += 1;
            return;
        }
        self.latencies.push(now - due);
        if now < self.window.until {
            self.orders += orders;
        }
    }
}

#[derive(Default)]
pub struct Latencies {
    milliseconds: Vec<f32>,
}

impl Latencies {
    pub fn push(&mut self, latency: Duration) {
        self.milliseconds.push(latency.as_secs_f32() * 1e3);
    }

    pub fn p50(&self) -> f64 {
        self.percentile(50)
    }

    pub fn p99(&self) -> f64 {
        self.percentile(99)
    }

    pub fn max(&self) -> f64 {
        self.milliseconds.iter().copied().fold(f32::NAN, f32::max).into()
    }

    pub async fn time<T>(&mut self, job: impl Future<Output = Result<T>>) -> Result<T> {
        let started = Instant::now();
        let outcome = job.await?;
        self.push(started.elapsed());
        Ok(outcome)
    }

    fn percentile(&self, percent: usize) -> f64 {
        let mut all = self.milliseconds.clone();
        let rank = all.len() * percent / 100;
        if all.is_empty() { f64::NAN } else { (*all.select_nth_unstable_by(rank, f32::total_cmp).1).into() }
    }
}

/// Runs `job` until the window ends, and waits for what is then in flight. The first error ends it.
pub async fn drive(pace: Pace, window: Window, job: impl AsyncFn() -> Result<u64>) -> Result<Sample> {
    drive_scheduled(pace, window, async |_| job().await).await
}

/// As [`drive`], for a job that needs to know when it was due.
pub async fn drive_scheduled(
    pace: Pace,
    window: Window,
    job: impl AsyncFn(Instant) -> Result<u64>,
) -> Result<Sample> {
    let sample =
        RefCell::new(Sample { orders: 0, offered: 0, refused: 0, latencies: Latencies::default(), window });
    let timed = async |due| {
        let orders = job(due).await?;
        sample.borrow_mut().record(due, orders);
        Ok(orders)
    };
    let load = async {
        match pace {
            Pace::Clients(clients) => closed_loop(clients, window, timed).await,
            Pace::PerSecond(rate) => {
                for due in open_loop(rate, window, timed).await? {
                    let mut sample = sample.borrow_mut();
                    sample.offer(due);
                    sample.latencies.push(due.elapsed());
                }
                Ok(())
            }
        }
    };
    // All requests share one task, which Tokio's budget for a task would throttle.
    timeout_at((window.until + DRAIN).into(), unconstrained(load)).await.context("a request hung")??;
    let sample = sample.into_inner();
    ensure!(sample.latencies.p50().is_finite(), "no order was acknowledged");
    Ok(sample)
}

async fn closed_loop(
    clients: usize,
    window: Window,
    timed: impl AsyncFn(Instant) -> Result<u64>,
) -> Result<()> {
    let client = async |_| {
        while Instant::now() < window.until {
            if timed(Instant::now()).await? == 0 {
                sleep(PAUSE_AFTER_REFUSAL).await;
            }
        }
        Ok(())
    };
    try_join_all((0..clients).map(client)).await.map(drop)
}

/// Returns when the requests were due that an overloaded system left no room to start.
async fn open_loop(
    rate: u32,
    window: Window,
    timed: impl AsyncFn(Instant) -> Result<u64>,
) -> Result<Vec<Instant>> {
    let (tick, mut ticks) = mpsc::unbounded_channel();
    // Tokio's timer ticks once a millisecond, too coarse to pace with.
    std::thread::spawn(move || {
        for due in poisson_arrivals(rate, Instant::now()).take_while(|due| *due < window.until) {
            std::thread::sleep(due.saturating_duration_since(Instant::now()));
            if tick.send(due).is_err() {
                break;
            }
        }
    });
    let (mut in_flight, mut never_started) = (FuturesUnordered::new(), Vec::new());
    loop {
        tokio::select! {
            Some(done) = in_flight.next() => drop(done?),
            Some(due) = ticks.recv(), if in_flight.len() < MAX_IN_FLIGHT => {
                if Instant::now() < window.until { in_flight.push(timed(due)) } else { never_started.push(due) }
            }
            else => return Ok(never_started),
        }
    }
}

/// The rate is the seed, so that systems under the same load meet the same bursts, in every run.
fn poisson_arrivals(rate: u32, start: Instant) -> impl Iterator<Item = Instant> {
    let (mut random, mut due) = (StdRng::seed_from_u64(rate.into()), start);
    std::iter::repeat_with(move || {
        let exponential = -(1.0 - random.random::<f64>()).ln();
        due += Duration::from_secs_f64(exponential / f64::from(rate));
        due
    })
}

/// Times `job` again and again until `work` is done, and at least once.
pub async fn time_beside<T, U>(
    job: impl AsyncFn() -> Result<U>,
    work: impl Future<Output = Result<T>>,
) -> Result<(Latencies, T)> {
    let (is_done, mut latencies) = (Cell::new(false), Latencies::default());
    let repeat = async {
        while !is_done.get() {
            latencies.time(job()).await?;
        }
        Ok(())
    };
    let ((), outcome) = tokio::try_join!(repeat, async { work.await.inspect(|_| is_done.set(true)) })?;
    Ok((latencies, outcome))
}

/// Polls until `is_so`, and returns how long that took.
pub async fn wait_until(what: &str, is_so: impl AsyncFn() -> Result<bool>) -> Result<Duration> {
    let start = Instant::now();
    while !is_so().await? {
        ensure!(start.elapsed() < Duration::from_secs(120), "gave up waiting until {what}");
        sleep(Duration::from_millis(50)).await;
    }
    Ok(start.elapsed())
}
