//! All that the adapter asks of a venue. It has the shape of the HTTP venue protocol.

mod http;
mod retry_after;

pub use http::{Address, Http};

use protocol::venue::{Answer, Answers, Generation, Info, Question, Reports, Snapshot};
use serde_json::value::RawValue;
use std::time::Duration;
use store::SendPermit;
use tokio::time::Instant;

/// A record as the venue wrote it. The reconciler reads it, and sets it aside if it cannot.
pub type RawRecord = Box<RawValue>;
/// `None` is an answer that could not be read.
pub type RawAnswers = Answers<Option<Answer<RawRecord>>>;

/// The call may or may not have had its effect. The text never quotes the venue, a URL or a token.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct InDoubt(pub String);

pub enum FeedPage {
    Records(Reports<RawRecord>),
    /// The position asked for is out of range. `next` is just before the oldest record.
    Gap(Reports<RawRecord>),
}

/// The venue's latest request to be left alone for a while.
#[derive(Clone, Copy)]
pub struct Pause {
    pub until: Instant,
    /// It refused a call for coming too fast, and not for being out of order itself.
    pub is_rate_limit: bool,
}

impl Pause {
    /// Whether a rate limit is in force just now.
    pub fn is_for_rate(self) -> bool {
        self.is_rate_limit && !self.remaining().is_zero()
    }

    pub fn remaining(self) -> Duration {
        self.until.saturating_duration_since(Instant::now())
    }
}

pub trait Wire: Send + Sync + 'static {
    /// No command may be sent before it ends. The calls that can be repeated wait by themselves.
    fn pause(&self) -> Pause;

    fn info(&self) -> impl Future<Output = Result<Info, InDoubt>> + Send;

    fn new_generation(&self) -> impl Future<Output = Result<Generation, InDoubt>> + Send;

    /// Writes each command at most once (invariant 3). No error hands the permits back, so there is
    /// nothing to retry with.
    fn send(&self, permits: Vec<SendPermit>) -> impl Future<Output = Result<RawAnswers, InDoubt>> + Send;

    fn query(&self, intents: Vec<Question>) -> impl Future<Output = Result<RawAnswers, InDoubt>> + Send;

    fn fence(&self, intents: Vec<Question>) -> impl Future<Output = Result<RawAnswers, InDoubt>> + Send;

    fn feed(&self, after: u64, wait: Duration) -> impl Future<Output = Result<FeedPage, InDoubt>> + Send;

    fn snapshot(
        &self,
        tenant: &str,
        cursor: Option<&str>,
    ) -> impl Future<Output = Result<Snapshot<RawRecord>, InDoubt>> + Send;
}
