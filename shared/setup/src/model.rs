//! The part of the catalog that a tenant file declares.

use chrono::TimeDelta;
use domain::{IdScope, Market, Owners, Retention, Tenant, Venue};
use std::collections::{BTreeMap, BTreeSet};

/// A tenant's name and an instrument.
pub type MarketKey = (String, String);

#[derive(Clone, Debug, Default)]
pub struct Setup {
    pub venues: BTreeMap<String, VenueSetup>,
    pub tenants: BTreeMap<String, TenantSetup>,
    /// With no halts and no earlier contracts, since a file has neither.
    pub markets: BTreeMap<MarketKey, Market>,
    /// The markets of a file that leave `fee_allowance` at its default.
    pub without_fee_allowance: BTreeSet<MarketKey>,
}

/// See [`Venue`].
#[derive(Clone, Debug, PartialEq)]
pub struct VenueSetup {
    pub url: String,
    pub test_url: Option<String>,
    pub token_env: Option<String>,
    pub token_file: Option<String>,
    pub allow_plain_http: bool,
    pub fix: Option<fix_orders::Dialect>,
    pub answer_timeout: TimeDelta,
    pub escalate_after: TimeDelta,
    pub audit_interval: TimeDelta,
    pub commands_per_second: Option<u32>,
    /// Never in a file, which therefore brings each venue that it names back into use.
    pub retired: bool,
}

/// See [`Tenant`].
#[derive(Clone, Debug, PartialEq)]
pub struct TenantSetup {
    pub sandbox: bool,
    pub enforce_funds: bool,
    pub max_unknown: u32,
    pub orders_per_second: u32,
    pub cancels_per_second: u32,
    pub max_open_orders: Option<u32>,
    pub orders_per_second_per_account: Option<u32>,
    pub id_scope: IdScope,
    pub allowed_origins: Vec<String>,
    pub owners: Owners,
    pub retention: Retention,
}

impl Setup {
    /// Nothing is deleted, since intents refer to it for ever.
    pub fn overlaid_with(mut self, file: Self) -> Self {
        for ((tenant, _), market) in &mut self.markets {
            market.enabled &= !file.tenants.contains_key(tenant);
        }
        self.venues.extend(file.venues);
        self.tenants.extend(file.tenants);
        self.markets.extend(file.markets);
        self
    }

    pub fn trades_real_money(&self, tenant: &str) -> bool {
        self.tenants.get(tenant).is_some_and(|tenant| !tenant.sandbox)
    }

    /// By name.
    pub fn markets_of<'a>(&'a self, tenant: &'a str) -> impl Iterator<Item = (&'a String, &'a Market)> {
        let from_first = self.markets.range((tenant.to_owned(), String::new())..);
        from_first
            .take_while(move |((owner, _), _)| owner == tenant)
            .map(|((_, name), market)| (name, market))
    }

    pub fn add_tenant(&mut self, tenant: Tenant) {
        for (instrument, market) in tenant.markets.into_map() {
            let market = Market { halted: false, earlier_contracts: Vec::new(), ..market };
            self.markets.insert((tenant.name.clone(), instrument), market);
        }
        let setup = TenantSetup {
            sandbox: tenant.sandbox,
            enforce_funds: tenant.enforce_funds,
            max_unknown: tenant.max_unknown,
            orders_per_second: tenant.orders_per_second,
            cancels_per_second: tenant.cancels_per_second,
            max_open_orders: tenant.max_open_orders,
            orders_per_second_per_account: tenant.orders_per_second_per_account,
            id_scope: tenant.id_scope,
            allowed_origins: tenant.allowed_origins,
            owners: tenant.owners,
            retention: tenant.retention,
        };
        self.tenants.insert(tenant.name, setup);
    }

    pub fn add_venue(&mut self, venue: Venue) -> serde_json::Result<()> {
        let fix = venue.link_settings.as_deref().map(serde_json::from_str).transpose();
        let setup = VenueSetup {
            url: venue.url,
            test_url: venue.test_url,
            token_env: venue.token_env,
            token_file: venue.token_file,
            allow_plain_http: venue.allow_plain_http,
            fix: fix?,
            answer_timeout: venue.answer_timeout,
            escalate_after: venue.escalate_after,
            audit_interval: venue.audit_interval,
            commands_per_second: venue.commands_per_second,
            retired: venue.retired,
        };
        self.venues.insert(venue.name, setup);
        Ok(())
    }
}
