//! The tenant and market under test, and the one address that may be drilled for them.

use anyhow::{Context, Result, anyhow, ensure};
use protocol::gate::GateScope;
use setup::{Setup, TenantFile, TenantSetup, VenueSetup};
use std::collections::BTreeMap;

pub struct Subject {
    pub name: String,
    pub instrument: String,
    /// `None` if the run stands for more than this one market.
    pub tenant: Option<TenantSetup>,
    pub market: domain::Market,
    pub venue: VenueSetup,
}

impl Subject {
    pub fn sandbox() -> Result<Self> {
        let setup = TenantFile::parse("the sandbox", include_str!("../dev/sandbox.toml"))?.setup;
        Ok(Self::all(&setup, &GateScope::market("acme", "BTC-USD"))?.remove(0))
    }

    /// One market at each venue in `scope`. The drills test the engine, which is the same for all of a venue's markets.
    pub fn all(setup: &Setup, scope: &GateScope) -> Result<Vec<Self>> {
        let missing = |what| anyhow!("there is no {what}; `intent-ledger tenant list` shows what there is");
        if let Some(name) = scope.tenant.as_ref().filter(|name| !setup.tenants.contains_key(*name)) {
            return Err(missing(format!("tenant `{name}`")));
        }
        if let Some(name) = scope.venue.as_ref().filter(|name| !setup.venues.contains_key(*name)) {
            return Err(missing(format!("venue `{name}`")));
        }
        let wanted = scope.instrument.as_deref();
        let any_market = GateScope { instrument: None, ..scope.clone() };
        let mut markets = Vec::from_iter(setup.markets.iter().filter(|((tenant, name), market)| {
            any_market.includes(tenant, name, &market.venue)
                && wanted.map_or(market.enabled, |it| it.eq_ignore_ascii_case(name))
        }));
        markets.sort_by_key(|((_, name), _)| wanted != Some(name));
        if wanted.is_some() {
            markets.truncate(1);
        }
        let mut by_venue = BTreeMap::new();
        for ((name, instrument), market) in markets {
            by_venue.entry(&market.venue).or_insert_with(|| Self {
                name: name.clone(),
                instrument: instrument.clone(),
                tenant: wanted.map(|_| setup.tenants[name].clone()),
                market: market.clone(),
                venue: setup.venues[&market.venue].clone(),
            });
        }
        if by_venue.is_empty() {
            let whose = scope.tenant.as_ref().map(|name| format!(" for `{name}`")).unwrap_or_default();
            return Err(missing(format!("market {}{whose}", wanted.unwrap_or("to drill"))));
        }
        Ok(by_venue.into_values().collect())
    }

    /// Fails if drilling it could trade real money, or void the generation of a ledger.
    pub fn test_url(&self, setup: &Setup, test_token: Option<&str>) -> Result<String> {
        let name = &self.market.venue;
        let url = self.venue.test_url.clone().with_context(|| {
            format!(
                "the venue `{name}` has no `test_url`; the gate places orders, so it drills no other address"
            )
        })?;
        for (other, venue) in &setup.venues {
            ensure!(
                venue.url != url || is_sandbox(setup, other),
                "the `test_url` of `{name}` is the production `url` of `{other}`; give it a test address"
            );
            let from_file = || std::fs::read_to_string(venue.token_file.as_ref()?).ok();
            let token = venue.token_env.as_ref().and_then(|name| std::env::var(name).ok()).or_else(from_file);
            ensure!(
                test_token.is_none() || test_token != token.as_deref().map(str::trim),
                "the test token is the ledger's own token for `{other}`; the gate needs one that no ledger uses"
            );
        }
        Ok(url)
    }
}

/// A venue at which a sandbox tenant trades has no real money.
fn is_sandbox(setup: &Setup, venue: &str) -> bool {
    setup.markets.iter().any(|((tenant, _), market)| market.venue == venue && setup.tenants[tenant].sandbox)
}
