//! The Kafka topics. Nothing here holds a client's id (invariant 11), and nothing here is trusted
//! to arrive (invariant 8).
//!
//! | Topic | Message | From | To |
//! |---|---|---|---|
//! | `intents` | [`Announcement`] | outbox | dispatcher |
//! | `commands.<venue>` | [`Claimed`] | outbox | venue adapter |
//! | `probes.<venue>` | [`Probe`] | outbox | venue adapter |
//! | `reports` | [`Report`] | venue adapter; timeouts from the outbox | reconciler |
//! | `events` | [`domain::Change`] | outbox | intake, and anyone else |

pub use domain::report::{Call, FeedPosition, Report};

use domain::{IntentKey, Purpose, Ref};
use serde::{Deserialize, Serialize};
use std::fmt;
use std::pin::Pin;
use utoipa::ToSchema;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Topic {
    Intents,
    Commands(String),
    Probes(String),
    Reports,
    Events,
}

impl Topic {
    /// Every topic of a ledger with these venues.
    pub fn all<'a>(venues: impl IntoIterator<Item = &'a str>) -> Vec<Self> {
        let of_venues =
            venues.into_iter().flat_map(|name| [Self::Commands(name.into()), Self::Probes(name.into())]);
        [Self::Intents, Self::Reports, Self::Events].into_iter().chain(of_venues).collect()
    }

    pub fn named(name: &str) -> Option<Self> {
        match name.split_once('.') {
            Some(("commands", venue)) => Some(Self::Commands(venue.into())),
            Some(("probes", venue)) => Some(Self::Probes(venue.into())),
            _ => [Self::Intents, Self::Reports, Self::Events]
                .into_iter()
                .find(|topic| topic.to_string() == name),
        }
    }
}

impl fmt::Display for Topic {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Intents => f.write_str("intents"),
            Self::Commands(venue) => write!(f, "commands.{venue}"),
            Self::Probes(venue) => write!(f, "probes.{venue}"),
            Self::Reports => f.write_str("reports"),
            Self::Events => f.write_str("events"),
        }
    }
}

/// The secret behind the MAC on each record.
#[derive(Clone, PartialEq, Eq)]
pub struct TopicKey(pub [u8; 32]);

pub type KeyRefresh<'a> = Pin<Box<dyn Future<Output = Result<(), String>> + Send + 'a>>;

/// Where producers and consumers get the key. It is kept in PostgreSQL, and changes when that restarts.
pub trait TopicKeys: Send + Sync + 'static {
    /// As of the last refresh, if there has been one.
    fn current(&self) -> Option<TopicKey>;

    fn refresh(&self) -> KeyRefresh<'_>;
}

/// A message with what becomes its Kafka partition and headers.
#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Envelope<T> {
    /// A hash of (tenant, account). Messages of one lane share a partition, and keep their order.
    pub lane: u32,
    /// The `claim_epoch` header.
    pub claim_epoch: Option<u32>,
    /// On a sampled intent.
    pub trace: Option<Trace>,
    pub message: T,
}

impl<T> Envelope<T> {
    /// Another message about the same intent.
    pub fn map<U>(self, change: impl FnOnce(T) -> U) -> Envelope<U> {
        let Self { lane, claim_epoch, trace, message } = self;
        Envelope { lane, claim_epoch, trace, message: change(message) }
    }
}

/// The `traceparent`, `tenant` and `ref` headers: all that a stage needs to add its span.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Trace {
    pub traceparent: String,
    pub tenant: String,
    #[serde(rename = "ref")]
    pub reference: Ref,
}

/// An intent wants a claim. The header has the epoch that the claim must still find.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Announcement {
    pub intent: IntentKey,
    pub venue: String,
    /// The lane on which its command travels.
    pub lane: u32,
    #[serde(default)]
    pub purpose: Purpose,
}

/// An intent may be sent, if it still has the epoch in the header.
#[derive(Clone, Copy, Debug, Serialize, Deserialize, ToSchema)]
pub struct Claimed {
    #[serde(flatten)]
    pub intent: IntentKey,
    #[serde(default)]
    pub purpose: Purpose,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Probe {
    pub intent: IntentKey,
    /// Ask for a fence, instead of only asking what the venue has.
    pub fence: bool,
}
