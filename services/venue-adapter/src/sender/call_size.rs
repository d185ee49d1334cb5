//! How many commands a call can have and still be answered in time. A venue does not say how long it takes for each,
//! so calls start small, and grow as their answers allow.

use crate::link::LARGEST_BATCH;
use std::time::{Duration, Instant};

const FIRST: usize = 10;
/// After this long with no call, calls start small again. If the venue refuses a burst, it then refuses only a part.
const IDLE: Duration = Duration::from_secs(1);

pub struct CallSize {
    limit: usize,
    /// The shortest call so far. That much is the cost of any call, which a smaller one would not save.
    shortest: Duration,
    answered_at: Instant,
}

impl CallSize {
    pub fn new() -> Self {
        Self { limit: FIRST, shortest: Duration::MAX, answered_at: Instant::now() }
    }

    /// A call that is under way is no idle time, however long it takes.
    pub fn limit(&mut self, is_call_under_way: bool) -> usize {
        if !is_call_under_way && self.answered_at.elapsed() > IDLE {
            self.limit = self.limit.min(FIRST);
        }
        self.limit
    }

    /// The aim is a third of the time to spare, so the venue may become three times slower without a timeout.
    pub fn note_answer(&mut self, size: usize, duration: Duration, answer_timeout: Duration) {
        (self.shortest, self.answered_at) = (self.shortest.min(duration), Instant::now());
        let aim = self.shortest + answer_timeout.saturating_sub(self.shortest) / 3;
        let fitting = (size as f64 * aim.div_duration_f64(duration)) as usize;
        let limit = if duration > aim { fitting } else { self.limit.max(fitting.min(2 * size)) };
        self.limit = limit.clamp(1, LARGEST_BATCH);
    }

    /// Every command of a failed call is in doubt, so the next call risks fewer.
    pub fn note_failure(&mut self, size: usize) {
        self.limit = (size / 4).clamp(1, FIRST);
    }
}
