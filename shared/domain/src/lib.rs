//! The ledger's rules. Pure: no I/O and no clock, so time is always passed in.
//!
//! `permit` says when an intent may be sent, `report` what counts as evidence, and `transition` which change of
//! state needs what. A [`Decider`] makes every decision, on the intents that one transaction has locked.
//! `docs/promise.md` walks through them.

mod actor;
mod agreed;
pub mod audit;
mod catalog;
mod change;
mod command;
mod decide;
mod decimal;
mod discrepancy;
mod entry;
mod evidence;
mod feature;
pub mod funding;
mod ids;
mod incident;
mod intent;
pub mod lenient;
mod market;
mod money;
mod payload;
mod permit;
mod plausibility;
mod record;
pub mod report;
mod state;
mod submission;
mod terms;
mod time;
mod trace;
mod transition;
mod venue;

pub use actor::Actor;
pub use agreed::{Agreed, Term};
pub use catalog::{Catalog, DbState, IdScope, Keep, Namespace, Owners, Retention, Tenant};
pub use change::{Change, Step};
pub use command::{Command, Instruction, Purpose};
pub use decide::{
    AttestationRefusal, CancelRequest, Canceling, Coverage, Covered, Decided, Decider, LockedIntent,
    NotCancelable, Obstacles, OutboxTask, REFERENCE_PRICE_LIFETIME, ReferencePrice, Reply, Request, Row,
    Signal, Tables, Task, Usage,
};
pub use decimal::{Decimal, DecimalError};
pub use discrepancy::{Correction, Discrepancy};
pub use entry::{Amounts, Entry, EntryKind, Execution, Totals};
pub use evidence::{Evidence, Proof, Source};
pub use feature::{Feature, Features};
pub use ids::{
    AccountId, AccountKey, IntentId, IntentKey, InvalidName, PayloadHash, Ref, Salt, Tag, TenantId,
    check_account, check_market_name,
};
pub use incident::{Incident, IncidentKind};
pub use intent::{Doubt, Intent, PendingAmend, Progress, Route, VenueSignal};
pub use market::{Contract, Limits, Market, Markets, Settlement};
pub use money::{BalanceChange, BalanceKey, PositionKey, Postings};
pub use payload::{Action, Kind, Payload, Target};
pub use permit::Permit;
pub use record::{
    Acknowledgment, Carried, Fill, FillTotals, Record, RecordStatus, Records, Subject, is_name,
};
pub use state::{Basis, Reason, Refusal, State};
pub use submission::{InvalidSubmission, Submission};
pub use terms::{Format, LATEST_FORMAT, OrderTerms, OrderType, Side, TimeInForce};
pub use time::time_or_date;
pub use trace::{InvalidTraceParent, TraceParent};
pub use transition::Cause;
pub use venue::{Journal, Venue};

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
