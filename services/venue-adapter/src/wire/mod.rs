//! All that the adapter asks of a venue. A venue that speaks the venue protocol has records, versions and a feed of
//! its own, and the FIX link makes them.

mod address;
mod fix;
mod http;
mod retry_after;

pub use self::fix::Fix;
pub use address::Address;
pub use http::Http;

use domain::IntentKey;
use protocol::topics::Envelope;
use protocol::venue::{Answer, Answers, Generation, Info, Question, Reports, Snapshot};
use runtime::Shutdown;
use serde_json::value::RawValue;
use std::time::Duration;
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

/// The send permits that some commands have won.
pub struct Permits<C> {
    /// The places of those commands among all that were offered, in order.
    pub ordinals: Vec<usize>,
    pub generation: Option<String>,
    pub call: C,
}

pub trait Wire: Send + Sync + 'static {
    /// The venue takes one connection, which the leader has. The link then keeps the feed itself, and can check a
    /// precondition only once the order's earlier commands have been answered.
    const IS_EXCLUSIVE: bool;
    /// Whether its snapshots have positions.
    const STATES_POSITIONS: bool;

    /// Commands that have their permits. It is not `Clone`.
    type Call: Send;

    /// The leader runs it. It returns at `stop`, or when another replica should try.
    fn stay_connected(&self, stop: &Shutdown) -> impl Future<Output = ()> + Send;

    /// No command may be sent before it ends. The calls that can be repeated wait by themselves.
    fn pause(&self) -> Pause;

    fn info(&self) -> impl Future<Output = Result<Info, InDoubt>> + Send;

    fn new_generation(&self) -> impl Future<Output = Result<Generation, InDoubt>> + Send;

    /// After an error some permits may have been taken, and their intents become UNKNOWN.
    fn take_permits(
        &self,
        commands: &[Envelope<IntentKey>],
    ) -> impl Future<Output = anyhow::Result<Permits<Self::Call>>> + Send;

    /// Each command is written at most once (invariant 3). No error hands the call back, so there is nothing to retry
    /// with. There is a `traceparent` for each command that is traced.
    fn send(
        &self,
        call: Self::Call,
        traceparents: Vec<Option<String>>,
    ) -> impl Future<Output = Result<RawAnswers, InDoubt>> + Send;

    fn query(&self, intents: Vec<Question>) -> impl Future<Output = Result<RawAnswers, InDoubt>> + Send;

    fn fence(&self, intents: Vec<Question>) -> impl Future<Output = Result<RawAnswers, InDoubt>> + Send;

    fn feed(&self, after: u64, wait: Duration) -> impl Future<Output = Result<FeedPage, InDoubt>> + Send;

    /// A journal's id, and a position in its feed that is close to the present, if the link can tell. `tenant` is one
    /// that trades there.
    fn present_position(
        &self,
        tenant: Option<&str>,
    ) -> impl Future<Output = Result<Option<(String, u64)>, InDoubt>> + Send;

    fn snapshot(
        &self,
        tenant: &str,
        cursor: Option<&str>,
    ) -> impl Future<Output = Result<Snapshot<RawRecord>, InDoubt>> + Send;
}

/// Counts the connections that ended after their logon. Only a link that keeps one open has any.
pub fn disconnects(venue: &str) -> metrics::Counter {
    metrics::counter!("ledger_venue_disconnects_total", "venue" => venue.to_owned())
}
