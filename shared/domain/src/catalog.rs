//! Tenants, markets and venues: the slowly changing facts that decisions depend on.

use crate::{AccountKey, IntentId, IntentKey, Market, Markets, Route, Salt, TenantId, Timestamp, Venue};
use chrono::TimeDelta;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

/// The database as one statement found it.
#[derive(Clone, Debug)]
pub struct DbState {
    pub catalog: Arc<Catalog>,
    pub now: Timestamp,
    /// PostgreSQL is on the recorded cluster and timeline, and no loss has been noticed (invariant 12).
    pub intact: bool,
    /// When this PostgreSQL process started.
    pub boot: Timestamp,
}

impl DbState {
    /// Whether every venue of the tenant is in sync, so that its balances lack no trade.
    pub fn is_in_sync_for(&self, tenant: TenantId) -> bool {
        self.intact && self.catalog.venues_are(tenant, &Route::default(), |venue| venue.is_in_sync(self))
    }
}

/// A copy shares the tenants with the original, so changing one tenant does not copy every market.
#[derive(Clone, Debug, Default)]
pub struct Catalog {
    tenants: BTreeMap<TenantId, Arc<Tenant>>,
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
    /// With this many UNKNOWN intents at a venue, new orders for it are refused and queued ones get no permit.
    pub max_unknown: u32,
    pub orders_per_second: u32,
    pub cancels_per_second: u32,
    /// The most orders of one account that can still trade, unsettled ones included.
    pub max_open_orders: Option<u32>,
    /// Of orders and amends, over all intakes.
    pub orders_per_second_per_account: Option<u32>,
    pub id_scope: IdScope,
    /// The web origins whose pages may call the client API with this tenant's keys.
    pub allowed_origins: Vec<String>,
    pub owners: Owners,
    pub retention: Retention,
    pub halted: bool,
    pub halted_accounts: HashSet<AccountKey>,
    pub markets: Markets,
}

/// Whom an intent id belongs to. An id must mean the same whichever key sends it, or a retry could become a second
/// order. So this is a setting of the tenant, and is fixed once the tenant has an intent.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, strum::Display, strum::EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum IdScope {
    #[default]
    Tenant,
    Account,
}

/// Where an id is looked up: in the tenant or, under [`IdScope::Account`], in one of its accounts.
#[derive(Clone, Copy)]
pub struct Namespace<'a> {
    pub tenant: &'a Tenant,
    pub account: Option<AccountKey>,
}

impl<'a> From<&'a Tenant> for Namespace<'a> {
    fn from(tenant: &'a Tenant) -> Self {
        Self { tenant, account: None }
    }
}

impl Namespace<'_> {
    pub fn key_of(self, id: &IntentId) -> IntentKey {
        let salt = &self.tenant.salt;
        let reference = self.account.map_or_else(|| salt.reference(id), |it| salt.reference_in(it, id));
        IntentKey { tenant: self.tenant.id, reference }
    }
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

impl Catalog {
    pub fn new(tenants: Vec<Tenant>, venues: Vec<Venue>) -> Self {
        let mut catalog = Self::default();
        tenants.into_iter().for_each(|tenant| catalog.put_tenant(tenant));
        catalog.set_venues(venues);
        catalog
    }

    pub fn put_tenant(&mut self, tenant: Tenant) {
        self.tenant_ids.insert(tenant.name.clone(), tenant.id);
        self.tenants.insert(tenant.id, Arc::new(tenant));
    }

    pub fn set_venues(&mut self, venues: Vec<Venue>) {
        self.venues = venues.into_iter().map(|venue| (venue.name.clone(), venue)).collect();
    }

    pub fn tenant(&self, id: TenantId) -> Option<&Tenant> {
        self.tenants.get(&id).map(Arc::as_ref)
    }

    pub fn tenant_named(&self, name: &str) -> Option<&Tenant> {
        self.tenant(*self.tenant_ids.get(name)?)
    }

    pub fn tenants(&self) -> impl Iterator<Item = &Tenant> {
        self.tenants.values().map(Arc::as_ref)
    }

    pub fn venue(&self, name: &str) -> Option<&Venue> {
        self.venues.get(name)
    }

    pub fn venues(&self) -> impl Iterator<Item = &Venue> {
        self.venues.values()
    }

    /// Those that are not retired.
    pub fn active_venues(&self) -> impl Iterator<Item = &Venue> {
        self.venues().filter(|venue| !venue.retired)
    }

    /// Whether anything can have been sent to this venue: it has answered, or a tenant has a market there.
    pub fn is_in_use(&self, venue: &Venue) -> bool {
        venue.journal.is_some() || self.tenants().any(|tenant| tenant.trades_at(&venue.name))
    }

    pub fn venue_of(&self, route: &Route) -> Option<&Venue> {
        self.venue(route.venue.as_ref()?)
    }

    pub fn market_of(&self, tenant: TenantId, route: &Route) -> Option<&Market> {
        self.tenant(tenant)?.markets.get(route.instrument.as_ref()?)
    }

    /// Whether `holds` is true of this route's venue or, where it has none, of all the tenant's venues.
    pub(crate) fn venues_are(&self, tenant: TenantId, route: &Route, holds: impl Fn(&Venue) -> bool) -> bool {
        let is_so = |name: &String| self.venue(name).is_some_and(&holds);
        match &route.venue {
            Some(name) => is_so(name),
            None => {
                self.tenant(tenant).is_some_and(|it| it.markets.values().all(|market| is_so(&market.venue)))
            }
        }
    }

    /// Whether the tenant, the account, the market or the venue is halted.
    pub(crate) fn is_halted(&self, tenant: TenantId, route: &Route) -> bool {
        let has_halted = |tenant: &Tenant| {
            tenant.halted
                || route.account_key.is_some_and(|account| tenant.halted_accounts.contains(&account))
        };
        self.tenant(tenant).is_some_and(has_halted)
            || self.market_of(tenant, route).is_some_and(|market| market.halted)
            || !self.venues_are(tenant, route, |venue| !venue.halted)
    }
}

impl Tenant {
    /// Outside the sandbox, a market takes orders only once it has passed the gate.
    pub fn disable_markets_without_gate(&mut self, has_passed: impl Fn(&str) -> bool) {
        for (instrument, market) in self.markets.iter_mut() {
            market.enabled &= self.sandbox || has_passed(instrument);
        }
    }

    /// `None` if ids belong to accounts, and none is given.
    pub fn namespace(&self, account: Option<AccountKey>) -> Option<Namespace<'_>> {
        match self.id_scope {
            IdScope::Tenant => Some(self.into()),
            IdScope::Account => account.is_some().then_some(Namespace { tenant: self, account }),
        }
    }

    pub fn trades_at(&self, venue: &str) -> bool {
        self.markets.values().any(|market| market.venue == venue)
    }
}
