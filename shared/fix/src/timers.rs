//! When a session must next act by itself.

use std::time::Duration;

use chrono::{DateTime, Utc};

const LOGON_TIMEOUT: Duration = Duration::from_secs(10);
const LOGOUT_TIMEOUT: Duration = Duration::from_secs(5);
const FRAME_TIMEOUT: Duration = Duration::from_secs(10);
const RESEND_TIMEOUT: Duration = Duration::from_secs(10);
/// The longest heartbeat interval, and the wait when no timer runs.
const LONGEST_WAIT: Duration = Duration::from_secs(24 * 60 * 60);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Timer {
    Logon,
    Logout,
    /// A frame has begun and not ended.
    Frame,
    /// Our TestRequest has gone unanswered.
    Answer,
    /// The peer has been silent.
    TestRequest,
    /// A gap has not shrunk.
    Resend,
    Heartbeat,
}

impl Timer {
    /// Of timers that are due together, the first here fires first.
    const ALL: [Self; 7] = [
        Self::Logon,
        Self::Logout,
        Self::Frame,
        Self::Answer,
        Self::TestRequest,
        Self::Resend,
        Self::Heartbeat,
    ];
}

pub struct Timers {
    now: DateTime<Utc>,
    /// Counts only the clock's steps forward, so that a step back delays no timer.
    elapsed: Duration,
    /// Zero stops the timers that depend on it.
    heartbeat: Duration,
    deadlines: [Option<Duration>; Timer::ALL.len()],
}

impl Timers {
    pub fn new(now: DateTime<Utc>) -> Self {
        Self { now, elapsed: Duration::ZERO, heartbeat: Duration::ZERO, deadlines: Default::default() }
    }

    pub fn now(&self) -> DateTime<Utc> {
        self.now
    }

    pub fn set_now(&mut self, now: DateTime<Utc>) {
        self.elapsed += (now - self.now).to_std().unwrap_or_default();
        self.now = now;
    }

    pub fn start_heartbeats(&mut self, seconds: u64) {
        self.heartbeat = Duration::from_secs(seconds).min(LONGEST_WAIT);
        self.start(Timer::Heartbeat);
        self.start(Timer::TestRequest);
    }

    pub fn start(&mut self, timer: Timer) {
        let wait = match timer {
            Timer::Logon => LOGON_TIMEOUT,
            Timer::Logout => LOGOUT_TIMEOUT,
            Timer::Frame => FRAME_TIMEOUT,
            Timer::Resend => RESEND_TIMEOUT,
            Timer::Answer | Timer::Heartbeat => self.heartbeat,
            // The peer's Heartbeat needs time to travel.
            Timer::TestRequest => self.heartbeat + self.heartbeat / 5,
        };
        self.deadlines[timer as usize] = (!wait.is_zero()).then(|| self.elapsed + wait);
    }

    pub fn is_running(&self, timer: Timer) -> bool {
        self.deadlines[timer as usize].is_some()
    }

    pub fn stop(&mut self, timer: Timer) {
        self.deadlines[timer as usize] = None;
    }

    pub fn stop_all(&mut self) {
        self.deadlines = Default::default();
    }

    /// Stops the timer that it returns.
    pub fn take_due(&mut self) -> Option<Timer> {
        let is_due = |timer: &Timer| self.deadlines[*timer as usize].is_some_and(|at| at <= self.elapsed);
        Timer::ALL.into_iter().find(is_due).inspect(|&timer| self.stop(timer))
    }

    pub fn next_due(&self) -> DateTime<Utc> {
        let deadline = self.deadlines.iter().flatten().min();
        self.now + deadline.map_or(LONGEST_WAIT, |at| at.saturating_sub(self.elapsed))
    }
}
