//! The ledger's rules. Pure: no I/O and no clock, so time is always passed in.

mod change;
mod decimal;
mod ids;
mod payload;
mod record;
mod state;
mod submission;

pub use change::{Change, Step};
pub use decimal::{Decimal, DecimalError};
pub use ids::{
    AccountKey, IntentId, IntentKey, InvalidName, PayloadHash, Ref, Salt, TenantId, check_account,
};
pub use payload::{Action, Kind, Order, OrderType, Payload, Side, TimeInForce};
pub use record::{Acknowledgment, Fill, Record, RecordStatus, assets_of};
pub use state::{Basis, Reason, Refusal, State};
pub use submission::{InvalidSubmission, Submission};

pub type Timestamp = chrono::DateTime<chrono::Utc>;
