//! Makes the catalog match a tenant file, in one transaction.

use super::checks::{shared_symbol, stopped_markets, unsafe_setting, voided_results};
use super::{MarketKey, Obstacle, Setup, TenantSetup, VenueSetup};
use crate::rows::{column, text};
use crate::{Error, Store};
use domain::{Decimal, Keep, Limits, Market};
use sqlx::postgres::PgArguments;
use sqlx::query::Query;
use sqlx::{PgConnection, Postgres, query, query_file};
use std::collections::BTreeMap;

const MARKETS_AT_ONCE: usize = 5_000;

#[derive(Clone, Copy, Default)]
pub struct ApplyOptions {
    /// Make the same checks, and write nothing.
    pub dry_run: bool,
    /// Go ahead even if markets lose their gate results.
    pub void_gate_results: bool,
}

pub struct Applied {
    pub before: Setup,
    pub after: Setup,
    /// The markets that lose their gate results.
    pub voided: Vec<MarketKey>,
    /// The markets that took orders before, and no longer do.
    pub stopped: Vec<MarketKey>,
}

/// Nothing was changed, unless it is a failure of the store.
#[derive(Debug, thiserror::Error)]
pub enum ApplyError {
    #[error("{}'s market {} {obstacle}", .market.0, .market.1)]
    Market { market: MarketKey, obstacle: Obstacle },
    #[error("the change would void the gate results of {} markets", .0.len())]
    WouldVoid(Vec<MarketKey>),
    #[error(transparent)]
    Store(#[from] Error),
}

impl From<sqlx::Error> for ApplyError {
    fn from(error: sqlx::Error) -> Self {
        Self::Store(error.into())
    }
}

impl Store {
    /// Writes only what differs.
    pub async fn apply(&self, file: Setup, options: ApplyOptions) -> Result<Applied, ApplyError> {
        let mut tx = self.begin_setup_change(None).await?;
        let before = Setup::read(&mut tx).await?;
        let after = before.clone().overlaid_with(file.clone());

        for (key, market) in changed(&before.markets, &after.markets) {
            let obstacle = match before.markets.get(key) {
                _ if !after.venues.contains_key(&market.venue) => {
                    Some(Obstacle::UnknownVenue(market.venue.clone()))
                }
                _ if market.enabled && after.venues[&market.venue].retired => {
                    Some(Obstacle::RetiredVenue(market.venue.clone()))
                }
                Some(old) if old.venue != market.venue => {
                    obstacle_to(&mut tx, key, format!("leave the venue `{}`", old.venue)).await?
                }
                Some(old) if old.contract != market.contract => {
                    obstacle_to(
                        &mut tx,
                        key,
                        "change its `base`, `quote`, `multiplier` or `settlement`".into(),
                    )
                    .await?
                }
                // A position survives a change of ticker, but the records of an open order would no longer match it.
                Some(old) if old.symbol != market.symbol => {
                    let obstacle = obstacle_to(&mut tx, key, "change its `symbol`".into()).await?;
                    obstacle.filter(|it| matches!(it, Obstacle::ActiveIntents(_)))
                }
                _ => None,
            };
            if let Some(obstacle) = obstacle {
                return Err(ApplyError::Market { market: key.clone(), obstacle });
            }
        }
        if let Some((market, obstacle)) =
            shared_symbol(&file, &after).or_else(|| unsafe_setting(&before, &file, &after))
        {
            return Err(ApplyError::Market { market, obstacle });
        }
        let results = query_file!("sql/gated_markets.sql").fetch_all(&mut *tx).await?;
        let gated = results.iter().map(|row| (row.tenant.clone(), row.instrument.clone())).collect();
        let cleared = results
            .into_iter()
            .filter(|row| row.is_cleared)
            .map(|row| (row.tenant, row.instrument))
            .collect();
        let voided = voided_results(&before, &after, &gated);
        if !voided.is_empty() && !options.void_gate_results && !options.dry_run {
            return Err(ApplyError::WouldVoid(voided));
        }
        let stopped = stopped_markets(&before, &after, &cleared, &voided);

        if !options.dry_run {
            let markets = Vec::from_iter(changed(&before.markets, &after.markets));
            let writes: Vec<_> = (changed(&before.venues, &after.venues).map(write_venue))
                .chain(changed(&before.tenants, &after.tenants).map(write_tenant))
                .chain(markets.chunks(MARKETS_AT_ONCE).map(write_markets))
                .chain([forget_open_orders(&before, &after)])
                .collect();
            for write in writes {
                write.execute(&mut *tx).await?;
            }
        }
        crate::commit(tx).await?;
        Ok(Applied { before, after, voided, stopped })
    }
}

fn changed<'a, K: Ord, V: PartialEq>(
    before: &'a BTreeMap<K, V>,
    after: &'a BTreeMap<K, V>,
) -> impl Iterator<Item = (&'a K, &'a V)> {
    after.iter().filter(|(key, value)| before.get(key) != Some(value))
}

/// `change` is one that only a market with no orders and no positions may have.
async fn obstacle_to(
    db: &mut PgConnection,
    (tenant, instrument): &(String, String),
    change: String,
) -> sqlx::Result<Option<Obstacle>> {
    let row = query_file!("sql/market_in_use.sql", tenant, instrument).fetch_one(db).await?;
    Ok(match (row.has_active_intents, row.has_positions) {
        (true, _) => Some(Obstacle::ActiveIntents(change)),
        (_, true) => Some(Obstacle::Positions(change)),
        (false, false) => None,
    })
}

fn write_venue((name, venue): (&String, &VenueSetup)) -> Query<'static, Postgres, PgArguments> {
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

fn write_tenant((name, tenant): (&String, &TenantSetup)) -> Query<'static, Postgres, PgArguments> {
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
        tenant.orders_per_second_per_account.map(i64::from)
    )
}

/// While a tenant has no `max_open_orders` nothing keeps its accounts' counts, so old ones must not be used again.
fn forget_open_orders(before: &Setup, after: &Setup) -> Query<'static, Postgres, PgArguments> {
    let had_no_limit =
        |name: &&String| before.tenants.get(*name).is_some_and(|it| it.max_open_orders.is_none());
    let limited = after.tenants.iter().filter(|(_, it)| it.max_open_orders.is_some()).map(|(name, _)| name);
    query!(
        "DELETE FROM account_usage WHERE tenant_id IN (SELECT id FROM tenant WHERE name = ANY ($1))",
        &Vec::from_iter(limited.filter(had_no_limit).cloned())
    )
}

fn write_markets(markets: &[(&MarketKey, &Market)]) -> Query<'static, Postgres, PgArguments> {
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
