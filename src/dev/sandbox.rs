//! The sandbox's tenants, funds, keys and operator. Each step can be repeated, and undoes nothing
//! that the user has changed since.

use super::directory::Kept;
use anyhow::{Context, Result, ensure};
use domain::funding::FundingKind;
use fix_orders::Dialect;
use protocol::operator::{Funding, NewKey, Operator, Role};
use setup::TenantFile;
use store::Store;
use store::operator::ADMINISTRATOR;
use store::tenants::ApplyOptions;

pub const VENUE: &str = "sandbox";
pub const ACCOUNT: &str = "demo";
const OPERATOR: &str = "dev";
const ATTEMPTS: u32 = 10;
const FUNDS: [(&str, i64); 3] = [("USD", 1_000_000_000_000), ("BTC", 10_000_000), ("ETH", 100_000_000)];

/// On a busy machine, a server that has just started can be too slow for the first attempt.
pub async fn create(store: &Store, kept: &Kept, venue_url: &str, dialect: Option<&Dialect>) -> Result<()> {
    for _ in 1..ATTEMPTS {
        if attempt(store, kept, venue_url, dialect).await.is_ok() {
            return Ok(());
        }
    }
    attempt(store, kept, venue_url, dialect).await
}

async fn attempt(store: &Store, kept: &Kept, venue_url: &str, dialect: Option<&Dialect>) -> Result<()> {
    let present = store.setup().await?;
    let mut setup = TenantFile::parse("the sandbox", include_str!("sandbox.toml"))?.setup;
    for name in setup.tenants.keys() {
        let is_real = present.tenants.get(name).is_some_and(|tenant| !tenant.sandbox);
        ensure!(
            !is_real || kept.venue_url.is_some(),
            "this database has a tenant `{name}` that is no sandbox, so `dev` will not fund it or add keys"
        );
    }
    setup.tenants.retain(|name, _| !present.tenants.contains_key(name));
    setup.markets.retain(|(tenant, _), _| !present.tenants.contains_key(tenant));

    let venue = setup.venues.get_mut(VENUE).expect("the sandbox has its venue");
    let known = present.venues.get(VENUE);
    if let Some(known) = known {
        venue.clone_from(known);
    }
    if known.is_none() || kept.venue_url.as_deref() != Some(venue_url) {
        (venue.url, venue.test_url) = (venue_url.into(), Some(venue_url.into()));
    }
    if venue.url == venue_url {
        venue.fix = dialect.cloned();
    }
    // A tenant that tries out the gate here is no sandbox, but the venue still trades no real money.
    venue.allow_plain_http |= present.tenants.values().any(|tenant| !tenant.sandbox);
    store
        .apply(ADMINISTRATOR, setup, ApplyOptions { void_gate_results: true, ..ApplyOptions::default() })
        .await?;

    let catalog = store.refresh_catalog().await?.catalog;
    for (name, secret) in &kept.api_keys {
        let tenant = catalog.tenant_named(name).with_context(|| format!("there is no tenant `{name}`"))?;
        let key = NewKey { label: OPERATOR.into(), ..NewKey::default() };
        store.create_key(ADMINISTRATOR, tenant, &key, Some(secret)).await?;
        for (asset, amount) in FUNDS {
            let funding_id = format!("sandbox-{asset}");
            let funding =
                Funding { funding_id, account: ACCOUNT.into(), asset: asset.into(), amount: amount.into() };
            store.fund(OPERATOR, tenant, funding, FundingKind::New).await?;
        }
    }
    let operator = Operator::unlimited(OPERATOR);
    store.create_operator(&operator, Some(&kept.operator_token), None).await?;
    // A directory from the first release has the operator with the highest role that there was.
    if store.operator_with_token(&kept.operator_token).await?
        == Some(Operator { role: Role::Act, ..operator.clone() })
    {
        store.change_operator(&operator).await?;
    }
    Ok(())
}
