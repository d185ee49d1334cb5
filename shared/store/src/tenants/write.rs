//! The statements that write a setup.

use crate::rows::{column, text};
use domain::{Decimal, Keep, Limits, Market};
use setup::{MarketKey, Setup, TenantSetup, VenueSetup};
use sqlx::postgres::PgArguments;
use sqlx::query::Query;
use sqlx::{Postgres, query, query_file};

pub(super) fn inherit_gate_results(markets: &[MarketKey]) -> Query<'static, Postgres, PgArguments> {
    let (tenants, names): (Vec<_>, Vec<_>) = markets.iter().cloned().unzip();
    query_file!("sql/inherit_gate_results.sql", &tenants, &names)
}

pub(super) fn write_venue((name, venue): (&String, &VenueSetup)) -> Query<'static, Postgres, PgArguments> {
    query_file!(
        "sql/upsert_venue.sql",
        name,
        venue.url,
        venue.test_url,
        venue.token_env,
        venue.token_file,
        venue.answer_timeout.num_milliseconds(),
        venue.escalate_after.num_milliseconds(),
        venue.audit_interval.num_milliseconds(),
        venue.allow_plain_http,
        venue.commands_per_second.map(i64::from),
        venue.fix.as_ref().map(|dialect| serde_json::json!(dialect).to_string()),
    )
}

pub(super) fn write_tenant((name, tenant): (&String, &TenantSetup)) -> Query<'static, Postgres, PgArguments> {
    let seconds = |keep| match keep {
        Keep::For(time) => time.as_seconds_f64(),
        Keep::Forever => f64::INFINITY,
    };
    query_file!(
        "sql/upsert_tenant.sql",
        name,
        tenant.sandbox,
        tenant.enforce_funds,
        i64::from(tenant.max_unknown),
        i64::from(tenant.orders_per_second),
        i64::from(tenant.cancels_per_second),
        tenant.owners.data,
        tenant.owners.on_call,
        tenant.owners.order_state,
        tenant.retention.audit_detail.map(seconds),
        tenant.retention.personal_data.map(seconds),
        tenant.max_open_orders.map(i64::from),
        tenant.orders_per_second_per_account.map(i64::from),
        text(&tenant.id_scope),
        &tenant.allowed_origins,
    )
}

/// While a tenant has no `max_open_orders` nothing keeps its accounts' counts, so old ones must not be used again.
pub(super) fn forget_open_orders(before: &Setup, after: &Setup) -> Query<'static, Postgres, PgArguments> {
    let had_no_limit =
        |name: &&String| before.tenants.get(*name).is_some_and(|it| it.max_open_orders.is_none());
    let limited = after.tenants.iter().filter(|(_, it)| it.max_open_orders.is_some()).map(|(name, _)| name);
    query!(
        "DELETE FROM account_usage WHERE tenant_id IN (SELECT id FROM tenant WHERE name = ANY ($1))",
        &Vec::from_iter(limited.filter(had_no_limit).cloned())
    )
}

pub(super) fn write_markets(markets: &[(&MarketKey, &Market)]) -> Query<'static, Postgres, PgArguments> {
    let limit = |which: fn(&Limits) -> &Option<Decimal>| {
        column(markets, |(_, market)| which(market.limits.as_ref()?).as_ref().map(text))
    };
    query_file!(
        "sql/upsert_markets.sql",
        &column(markets, |((tenant, _), _)| tenant.clone()),
        &column(markets, |((_, instrument), _)| instrument.clone()),
        &column(markets, |(_, market)| market.venue.clone()),
        column(markets, |(_, market)| market.symbol.clone()) as _,
        &column(markets, |(_, market)| market.contract.base.clone()),
        &column(markets, |(_, market)| market.contract.quote.clone()),
        &column(markets, |(_, market)| text(&market.contract.multiplier)),
        &column(markets, |(_, market)| text(&market.contract.settlement)),
        &column(markets, |(_, market)| text(&market.tick)),
        &column(markets, |(_, market)| text(&market.lot)),
        &column(markets, |(_, market)| text(&market.fee_allowance)),
        limit(|it| &it.min_notional) as _,
        limit(|it| &it.max_notional) as _,
        limit(|it| &it.max_quantity) as _,
        limit(|it| &it.price_band) as _,
        &column(markets, |(_, market)| market.enabled)
    )
}
