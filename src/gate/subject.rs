//! The tenant and market under test, and the one address that may be drilled for them.

use crate::tenant::file::TenantFile;
use anyhow::{Context, Result, ensure};
use store::tenants::{Setup, TenantSetup, VenueSetup};

pub struct Subject {
    pub name: String,
    pub instrument: String,
    pub tenant: TenantSetup,
    pub market: domain::Market,
    pub venue: VenueSetup,
    setup: Setup,
}

impl Subject {
    pub fn sandbox() -> Result<Self> {
        let setup = TenantFile::parse("the sandbox", include_str!("../dev/sandbox.toml"))?.setup;
        Self::among(setup, "acme", "BTC-USD")
    }

    pub fn among(setup: Setup, name: &str, instrument: &str) -> Result<Self> {
        let missing = |what| format!("there is no {what}; `intent-ledger tenant list` shows what there is");
        let tenant = setup.tenants.get(name).with_context(|| missing(format!("tenant `{name}`")))?.clone();
        let markets = || setup.markets.iter().filter(|((tenant, _), _)| tenant == name);
        let ((_, instrument), market) = markets()
            .find(|((_, it), _)| it == instrument)
            .or_else(|| markets().find(|((_, it), _)| it.eq_ignore_ascii_case(instrument)))
            .with_context(|| missing(format!("market {instrument} for `{name}`")))?;
        let (instrument, market, venue) =
            (instrument.clone(), market.clone(), setup.venues[&market.venue].clone());
        Ok(Self { name: name.into(), instrument, tenant, market, venue, setup })
    }

    /// Fails if drilling it could trade real money, or void the generation of a ledger.
    pub fn test_url(&self, test_token: Option<&str>) -> Result<String> {
        let name = &self.market.venue;
        let url = self.venue.test_url.clone().with_context(|| {
            format!(
                "the venue `{name}` has no `test_url`; the gate places orders, so it drills no other address"
            )
        })?;
        for (other, venue) in &self.setup.venues {
            ensure!(
                venue.url != url || self.is_sandbox(other),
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

    /// A venue at which a sandbox tenant trades has no real money.
    fn is_sandbox(&self, venue: &str) -> bool {
        let mut markets = self.setup.markets.iter();
        markets.any(|((tenant, _), market)| market.venue == venue && self.setup.tenants[tenant].sandbox)
    }
}
