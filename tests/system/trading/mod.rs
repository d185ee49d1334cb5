//! Markets, order types, limits and kill switches, as a platform uses them.

mod kill_switches;
mod limits;
mod market_maker;
mod markets;
mod order_types;

use crate::world::Tenant;

/// A table for the tenant file's appendix: a market of `acme` at the venue `sandbox`.
fn market(name: &str, settings: &str) -> String {
    format!(
        "[tenants.acme.markets.'{name}']\nvenue = 'sandbox'\ntick = '0.01'\nlot = '0.00000001'\n{settings}\n"
    )
}

async fn position(client: &Tenant, market: &str) -> String {
    client
        .sdk()
        .positions(&client.account)
        .await
        .unwrap()
        .remove(market)
        .unwrap_or_default()
        .net_quantity
        .to_string()
}
