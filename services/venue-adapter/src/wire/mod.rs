//! All that the adapter asks of a venue. It has the shape of the HTTP venue protocol.

mod http;

pub use http::{Address, Http};

use protocol::venue::{Answer, Answers, Generation, Info, Question, Reports, Snapshot};
use serde_json::value::RawValue;
use std::time::Duration;
use store::SendPermit;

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

pub trait Wire: Send + Sync + 'static {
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
