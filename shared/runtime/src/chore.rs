//! Pacing work whose cost is usually small, and can grow without bound.

use std::time::{Duration, Instant};

/// It rests this many times as long as it worked, which is half a percent of the time.
const REST: u32 = 200;
const LONGEST_REST: Duration = Duration::from_secs(60);

pub struct Chore {
    shortest_rest: Duration,
    due_at: Instant,
    last_took: Duration,
}

impl Chore {
    /// It is due at once.
    pub fn resting_at_least(shortest_rest: Duration) -> Self {
        Self { shortest_rest, due_at: Instant::now(), last_took: Duration::ZERO }
    }

    pub fn is_due(&self) -> bool {
        Instant::now() >= self.due_at
    }

    pub async fn run<T>(&mut self, work: impl Future<Output = T>) -> T {
        let started = Instant::now();
        let outcome = work.await;
        // Work that has grown slows every run, and a stall slows only one.
        let took = started.elapsed();
        let cost = took.min(std::mem::replace(&mut self.last_took, took));
        self.due_at = Instant::now() + self.shortest_rest.max(cost * REST).min(LONGEST_REST);
        outcome
    }
}
