//! The ledger's rules. Pure: no I/O and no clock, so time is always passed in.
//!
//! Start with [`Book`]: every decision is made there, on the intents that one transaction has locked.

mod agreed;
pub mod audit;
mod book;
mod catalog;
mod change;
mod decimal;
mod discrepancy;
pub mod funding;
mod ids;
mod incident;
mod intent;
pub mod lenient;
mod money;
mod payload;
mod record;
mod state;
mod submission;

pub use agreed::{Agreed, Term};
pub use book::{
    Book, CancelRequest, Canceling, Coverage, Decided, Entry, Evidence, Moment, Notice, Reply, Request,
    Signal, Want,
};
pub use catalog::{Catalog, Journal, Keep, Market, Owners, Retention, Tenant, Venue};
pub use change::{Change, Step};
pub use decimal::{Decimal, DecimalError};
pub use discrepancy::{Correction, Discrepancy};
pub use ids::{
    AccountKey, IntentId, IntentKey, InvalidName, PayloadHash, Ref, Salt, TenantId, check_account,
};
pub use incident::{Incident, IncidentKind};
pub use intent::{Doubt, Intent, PendingAmend, Permit, Progress, Route, VenueSignal};
pub use money::{Holding, Movement, Postings};
pub use payload::{Action, Kind, Order, OrderType, Payload, Side, TimeInForce};
pub use record::{
    Acknowledgment, Carried, Fill, FillTotals, Record, RecordStatus, Records, Subject, assets_of,
};
pub use state::{Basis, Reason, Refusal, State};
pub use submission::{InvalidSubmission, Submission};

pub type Timestamp = chrono::DateTime<chrono::Utc>;

/// Many languages write an empty list or an unset field as null.
pub fn null_as_default<'de, D: serde::Deserializer<'de>, T: Default + serde::Deserialize<'de>>(
    deserializer: D,
) -> Result<T, D::Error> {
    serde::Deserialize::deserialize(deserializer).map(Option::unwrap_or_default)
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
