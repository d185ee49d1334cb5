//! A rate limit like a real venue's, for the fault `commands_per_second`.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

/// Also the `Retry-After` of every refusal.
const SECOND: Duration = Duration::from_secs(1);

#[derive(Default)]
pub struct Throttle {
    /// When each command of the last second was admitted.
    admitted: VecDeque<Instant>,
    refused_at: Option<Instant>,
}

impl Throttle {
    /// A call is admitted or refused as a whole.
    pub fn admits(&mut self, commands: usize, per_second: u32) -> bool {
        let now = Instant::now();
        while self.admitted.pop_front_if(|at| now - *at >= SECOND).is_some() {}
        let has_room = self.admitted.len() + commands <= per_second as usize;
        if has_room {
            self.admitted.extend(std::iter::repeat_n(now, commands));
        } else {
            self.refused_at = Some(now);
        }
        has_room
    }

    pub fn is_early(&self) -> bool {
        self.refused_at.is_some_and(|at| at.elapsed() < SECOND)
    }
}
