//! The ledger's rules. Pure: no I/O and no clock, so time is always passed in.
//!
//! Start with [`Book`]: every decision is made there, on the intents that one transaction has locked.

pub mod audit;
mod book;
mod catalog;
mod change;
mod decimal;
mod ids;
mod incident;
mod intent;
mod money;
mod payload;
mod record;
mod state;
mod submission;

pub use book::{Book, Coverage, Decided, Entry, Evidence, Moment, Notice, Reply, Request, Signal, Want};
pub use catalog::{Catalog, Journal, Keep, Market, Owners, Retention, Tenant, Venue};
pub use change::{Change, Step};
pub use decimal::{Decimal, DecimalError};
pub use ids::{
    AccountKey, IntentId, IntentKey, InvalidName, PayloadHash, Ref, Salt, TenantId, check_account,
};
pub use incident::{Incident, IncidentKind};
pub use intent::{Canceling, Doubt, Intent, PendingAmend, Permit, Progress, Route, VenueSignal};
pub use money::{Holding, Movement, Postings};
pub use payload::{Action, Kind, Order, OrderType, Payload, Side, TimeInForce};
pub use record::{Acknowledgment, Fill, Record, RecordStatus, assets_of};
pub use state::{Basis, Reason, Refusal, State};
pub use submission::{InvalidSubmission, Submission};

pub type Timestamp = chrono::DateTime<chrono::Utc>;

/// Many languages write an empty list or an unset field as null.
pub fn null_as_default<'de, D: serde::Deserializer<'de>, T: Default + serde::Deserialize<'de>>(
    deserializer: D,
) -> Result<T, D::Error> {
    serde::Deserialize::deserialize(deserializer).map(Option::unwrap_or_default)
}
