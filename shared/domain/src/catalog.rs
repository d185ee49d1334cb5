//! Tenants, markets and venues: the slowly changing facts that decisions depend on.

use crate::{Decimal, IntentId, IntentKey, Salt, TenantId, Timestamp};
use chrono::TimeDelta;
use std::collections::{BTreeMap, HashMap};

#[derive(Debug, Default)]
pub struct Catalog {
    tenants: BTreeMap<TenantId, Tenant>,
    tenant_ids: HashMap<String, TenantId>,
    venues: BTreeMap<String, Venue>,
}

#[derive(Clone, Debug)]
pub struct Tenant {
    pub id: TenantId,
    pub name: String,
    pub salt: Salt,
    /// It trades no real money, so its markets need not pass the gate.
    pub sandbox: bool,
    /// Off for a tenant whose own risk system holds the funds. Holds are kept either way.
    pub enforce_funds: bool,
    /// With this many UNKNOWN intents, new orders are refused and queued ones get no permit.
    pub max_unknown: u32,
    pub orders_per_second: u32,
    pub cancels_per_second: u32,
    pub owners: Owners,
    pub retention: Retention,
    pub halted: bool,
    pub markets: BTreeMap<String, Market>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Owners {
    pub data: Option<String>,
    pub on_call: Option<String>,
    /// The one owner of an order's state from end to end.
    pub order_state: Option<String>,
}

/// `None` is "not stated", under which nothing expires.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Retention {
    pub audit_detail: Option<Keep>,
    /// Clients' intent ids and account names.
    pub personal_data: Option<Keep>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Keep {
    For(TimeDelta),
    Forever,
}

#[derive(Clone, Debug)]
pub struct Market {
    pub venue: String,
    pub tick: Decimal,
    pub lot: Decimal,
    /// The share of a buy's cost that is held on top of it, for fees.
    pub fee_allowance: Decimal,
    pub enabled: bool,
    pub halted: bool,
}

/// One of a venue's journals, numbered from 1 in the order in which the ledger met them.
pub type Journal = i32;

#[derive(Clone, Debug)]
pub struct Venue {
    pub name: String,
    pub url: String,
    /// The same engine with no real money, for drills.
    pub test_url: Option<String>,
    /// The environment variable, or else the file, from which the adapter reads the bearer token.
    pub token_env: Option<String>,
    pub token_file: Option<String>,
    /// The tenant file confirms that `url` is meant to be plain HTTP.
    pub allow_plain_http: bool,
    pub answer_timeout: TimeDelta,
    pub escalate_after: TimeDelta,
    pub audit_interval: TimeDelta,
    pub halted: bool,

    pub can_query: bool,
    pub can_fence: bool,
    /// It can void old commands, and the ledger has not yet asked it for a generation.
    pub needs_generation: bool,
    pub link_up_since: Option<Timestamp>,
    pub journal_ids: Vec<String>,
    /// `None` until the venue has first answered.
    pub journal: Option<Journal>,

    /// The start of the Postgres process for which old commands were voided and the feed was read out.
    pub synced_boot: Option<Timestamp>,
    /// Grows whenever that must be done afresh.
    pub sync_round: i32,
    /// History was lost, and the feed has not been replayed yet.
    pub replaying: bool,
}

impl Catalog {
    pub fn new(tenants: Vec<Tenant>, venues: Vec<Venue>) -> Self {
        Self {
            tenant_ids: tenants.iter().map(|tenant| (tenant.name.clone(), tenant.id)).collect(),
            tenants: tenants.into_iter().map(|tenant| (tenant.id, tenant)).collect(),
            venues: venues.into_iter().map(|venue| (venue.name.clone(), venue)).collect(),
        }
    }

    pub fn tenant(&self, id: TenantId) -> Option<&Tenant> {
        self.tenants.get(&id)
    }

    pub fn tenant_named(&self, name: &str) -> Option<&Tenant> {
        self.tenant(*self.tenant_ids.get(name)?)
    }

    pub fn tenants(&self) -> impl Iterator<Item = &Tenant> {
        self.tenants.values()
    }

    pub fn venue(&self, name: &str) -> Option<&Venue> {
        self.venues.get(name)
    }

    pub fn venues(&self) -> impl Iterator<Item = &Venue> {
        self.venues.values()
    }
}

impl Tenant {
    pub fn key_of(&self, id: &IntentId) -> IntentKey {
        IntentKey { tenant: self.id, reference: self.salt.reference(id) }
    }

    pub fn trades_at(&self, venue: &str) -> bool {
        self.markets.values().any(|market| market.venue == venue)
    }
}

impl Venue {
    /// PostgreSQL has restarted since the venue was last in sync, and no loss of history has been noticed yet.
    pub fn awaits_resync(&self, boot: Timestamp) -> bool {
        self.synced_boot.is_some_and(|synced| synced != boot)
    }

    pub fn journal_named(&self, journal_id: &str) -> Option<Journal> {
        self.journal_ids.iter().zip(1..).find_map(|(id, journal)| (id == journal_id).then_some(journal))
    }

    pub fn is_on_journal(&self, journal_id: &str) -> bool {
        self.journal.is_some() && self.journal == self.journal_named(journal_id)
    }
}
