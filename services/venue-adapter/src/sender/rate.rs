//! Keeps the commands to a venue within a rate.
//!
//! Venues count in different ways, so both usual ways are obeyed. No span of one second has more than the rate. And
//! calls are spread over that second, so that a cancel never finds it used up by one burst.

use std::collections::VecDeque;
use std::time::Duration;
use tokio::time::Instant;

/// A second, and room for the network to bring two calls closer together than they left.
const WINDOW: Duration = Duration::from_millis(1_050);
/// The least and the most time, in seconds, whose allowance one call may use.
const SAVED_UP: (f64, f64) = (0.1, 1.0);
/// After a 429, the rate doubles in this time, until the next refusal or [`FORGET_AFTER`].
const DOUBLING: Duration = Duration::from_secs(10);
const FORGET_AFTER: Duration = Duration::from_secs(60);
/// A stray 429 in a quiet second says little about the venue's limit.
const LEAST_LEARNED: f64 = 10.0;

pub struct Rate {
    /// When each call of the last [`WINDOW`] left, and its size.
    recent: VecDeque<(Instant, usize)>,
    /// The last leader may have used up the rate until then.
    starts_at: Instant,
    /// How many commands had been saved up when the last call left, and when that was.
    allowance: (f64, Instant),
    last_duration: Duration,
    /// What the venue took in the second before its latest 429, and when the pause after that ended.
    learned: Option<(f64, Instant)>,
}

impl Rate {
    pub fn new() -> Self {
        let now = Instant::now();
        let (allowance, starts_at) = ((0.0, now), now + WINDOW);
        Self { recent: VecDeque::new(), starts_at, allowance, last_duration: Duration::ZERO, learned: None }
    }

    /// When the next call may leave, and how many of `wanted` it may then have.
    pub fn plan(&self, setting: Option<u32>, wanted: usize, now: Instant) -> (Instant, usize) {
        let Some(rate) = self.per_second(setting, now) else { return (now, wanted) };
        let saved = self.saved_up(rate, now);
        let size = wanted.min(saved as usize).max(1);
        let has_saved_one = now + Duration::from_secs_f64((1.0 - saved).max(0.0) / rate);

        let room_at = |size: usize| {
            let mut total = size;
            let is_too_many = |(_, count): &&(Instant, usize)| {
                total += count;
                total as f64 > rate
            };
            self.recent.iter().rev().find(is_too_many).map_or(now, |(at, _)| now.max(*at + WINDOW))
        };
        // A small call takes a slow venue as long as a full one, so a full one is worth a short wait.
        let worth_waiting_until = room_at(1) + self.last_duration / 2;
        let sizes = Vec::from_iter(1..=size);
        let size = sizes.partition_point(|size| room_at(*size) <= worth_waiting_until);
        (has_saved_one.max(room_at(size)).max(self.starts_at), size)
    }

    pub fn note_sent(&mut self, setting: Option<u32>, size: usize, now: Instant) {
        let saved = self.per_second(setting, now).map_or(0.0, |rate| self.saved_up(rate, now) - size as f64);
        self.allowance = (saved, now);
        self.recent.push_back((now, size));
        while self.recent.pop_front_if(|(at, _)| now - *at > WINDOW).is_some() {}
    }

    pub fn last_duration(&self) -> Duration {
        self.last_duration
    }

    pub fn note_answer(&mut self, duration: Duration) {
        self.last_duration = duration;
    }

    /// The venue has a limit that is not set, or is lower than the setting. Each refused command is lost to its
    /// client, so the calls after the pause stay below what the venue took.
    pub fn note_refusal(&mut self, size: usize, pause_ends_at: Instant) {
        let taken = self.recent.iter().map(|(_, count)| count).sum::<usize>().saturating_sub(size);
        self.learned = Some(((0.8 * taken.max(size / 2) as f64).max(LEAST_LEARNED), pause_ends_at));
    }

    fn per_second(&self, setting: Option<u32>, now: Instant) -> Option<f64> {
        let learned = self.learned.filter(|(_, since)| now - *since < FORGET_AFTER);
        let learned = learned.map(|(rate, since)| rate * (now - since).div_duration_f64(DOUBLING).exp2());
        setting.map(f64::from).into_iter().chain(learned).reduce(f64::min)
    }

    /// Calls go one after another, so at a slow venue each must carry what accrued during the last one.
    fn saved_up(&self, rate: f64, now: Instant) -> f64 {
        let (saved, since) = self.allowance;
        let seconds = (1.5 * self.last_duration.as_secs_f64()).clamp(SAVED_UP.0, SAVED_UP.1);
        (saved + rate * (now - since).as_secs_f64()).min((rate * seconds).max(1.0))
    }
}
