//! How things stand: doubt, venues and halts.

use domain::{Decimal, Route, Timestamp};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::fmt;
use utoipa::ToSchema;

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Status {
    /// By the database's clock.
    #[schema(value_type = String, format = DateTime)]
    pub at: Timestamp,
    /// Postgres restarted or either side lost history, and orders wait until a venue's feed is read to its end.
    pub recovering: bool,
    /// A standby streams from PostgreSQL and none is synchronous, so a failover could lose commits.
    #[serde(default)]
    pub standby_is_asynchronous: bool,
    pub tenants: Vec<TenantStatus>,
    /// By kind.
    pub open_incidents: BTreeMap<String, u64>,
    pub pending_proposals: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct TenantStatus {
    pub tenant: String,
    pub unknown_intents: u64,
    pub escalations: u64,
    #[schema(value_type = Option<String>, format = DateTime)]
    pub oldest_unknown_since: Option<Timestamp>,
    /// The receipt of the oldest cancel that has no verdict, or that failed and is being pursued.
    #[schema(value_type = Option<String>, format = DateTime)]
    pub oldest_unsettled_cancel_since: Option<Timestamp>,
    /// The holds of UNKNOWN orders and of orders with an UNKNOWN amend, for each asset that has any.
    pub held_in_doubt: BTreeMap<String, Decimal>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Venues {
    pub venues: Vec<VenueStatus>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct VenueStatus {
    pub venue: String,
    /// Null while the link is down.
    #[schema(value_type = Option<String>, format = DateTime)]
    pub link_up_since: Option<Timestamp>,
    pub halted: bool,
    /// It is out of use, until a tenant file names it again.
    #[serde(default)]
    pub retired: bool,
    /// Old commands are void and the feed is read to its end. Nothing is sent until then.
    pub in_sync: bool,
    pub can_query: bool,
    pub can_fence: bool,
    pub journal_id: Option<String>,
}

/// What a halt covers.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(tag = "scope", rename_all = "snake_case")]
pub enum Scope {
    Venue { venue: String },
    Tenant { tenant: String },
    Market { tenant: String, instrument: String },
    Account { tenant: String, account: String },
}

impl Scope {
    /// `None` for a venue.
    pub fn tenant(&self) -> Option<&str> {
        match self {
            Self::Venue { .. } => None,
            Self::Tenant { tenant } | Self::Market { tenant, .. } | Self::Account { tenant, .. } => {
                Some(tenant)
            }
        }
    }

    /// What the covered orders have in common, besides their tenant.
    pub fn route(&self) -> Route {
        match self.clone() {
            Self::Venue { venue } => Route { venue: Some(venue), ..Route::default() },
            Self::Tenant { .. } => Route::default(),
            Self::Market { instrument, .. } => Route { instrument: Some(instrument), ..Route::default() },
            Self::Account { account, .. } => Route { account: Some(account), ..Route::default() },
        }
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct HaltRequest {
    /// `note` is another name for it.
    #[serde(alias = "note")]
    pub reason: String,
    /// Also cancel the open orders that the halt covers. That goes on even if the halt is lifted.
    pub cancel_open: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Resumption {
    /// `note` is another name for it.
    #[serde(alias = "note")]
    pub reason: String,
    /// The id of the halt to lift. It may be left out if there is only one at this level.
    pub halt: Option<i64>,
}

impl fmt::Display for Scope {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Venue { venue } => write!(f, "venue {venue}"),
            Self::Tenant { tenant } => write!(f, "tenant {tenant}"),
            Self::Market { tenant, instrument } => write!(f, "market {instrument} of {tenant}"),
            Self::Account { tenant, account } => write!(f, "account {account} of {tenant}"),
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Halt {
    pub id: i64,
    #[serde(flatten)]
    pub scope: Scope,
    /// An operator, or `(ledger)`.
    pub set_by: String,
    /// A venue's is withheld from an operator who is limited to some tenants.
    pub reason: Option<String>,
    #[schema(value_type = String, format = DateTime)]
    pub since: Timestamp,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Halts {
    /// All that are in force, oldest first. A market trades only when none covers it.
    pub halts: Vec<Halt>,
}
