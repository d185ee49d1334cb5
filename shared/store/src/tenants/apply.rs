//! Makes the catalog match a tenant file, in one transaction.

use super::checks::{stopped_markets, unsafe_setting, voided_results};
use super::{MarketKey, MarketSetup, Obstacle, Setup, TenantSetup, VenueSetup};
use crate::rows::{Query, text};
use crate::{Error, Store};
use domain::Keep;
use sqlx::{PgConnection, query, query_as, raw_sql};
use std::collections::BTreeMap;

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
        // One file at a time; and venues before the ledger's row, as in every change to a venue.
        const LOCK: &str = "
            SELECT pg_advisory_xact_lock('tenant'::regclass::oid::bigint);
            SELECT FROM venue ORDER BY name FOR NO KEY UPDATE;
            SELECT FROM ledger FOR UPDATE";
        const GATED: &str = "SELECT name, instrument FROM gate_result JOIN tenant ON id = tenant_id";
        const CLEARED: &str = "SELECT name, instrument FROM cleared_market JOIN tenant ON id = tenant_id";
        let mut tx = self.pool.begin().await?;
        raw_sql(LOCK).execute(&mut *tx).await?;
        let before = Setup::read(&mut tx).await?;
        let after = before.clone().overlaid_with(file.clone());

        for (key, market) in changed(&before.markets, &after.markets) {
            let obstacle = match before.markets.get(key) {
                _ if !after.venues.contains_key(&market.venue) => {
                    Some(Obstacle::UnknownVenue(market.venue.clone()))
                }
                Some(old) if old.venue != market.venue => {
                    obstacle_to_leaving(&mut tx, key, &old.venue).await?
                }
                _ => None,
            };
            if let Some(obstacle) = obstacle {
                return Err(ApplyError::Market { market: key.clone(), obstacle });
            }
        }
        if let Some((market, obstacle)) = unsafe_setting(&before, &file, &after) {
            return Err(ApplyError::Market { market, obstacle });
        }
        let gated = query_as(GATED).fetch_all(&mut *tx).await?.into_iter().collect();
        let cleared = query_as(CLEARED).fetch_all(&mut *tx).await?.into_iter().collect();
        let voided = voided_results(&before, &after, &gated);
        if !voided.is_empty() && !options.void_gate_results && !options.dry_run {
            return Err(ApplyError::WouldVoid(voided));
        }
        let stopped = stopped_markets(&before, &after, &cleared, &voided);

        if !options.dry_run {
            let writes: Vec<_> = (changed(&before.venues, &after.venues).map(write_venue))
                .chain(changed(&before.tenants, &after.tenants).map(write_tenant))
                .chain(changed(&before.markets, &after.markets).map(write_market))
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

async fn obstacle_to_leaving(
    db: &mut PgConnection,
    (tenant, instrument): &(String, String),
    venue: &str,
) -> sqlx::Result<Option<Obstacle>> {
    const SQL: &str = "
        SELECT EXISTS (SELECT FROM intent WHERE tenant_id = tenant.id AND shelf IN ('RECEIVED', 'UNKNOWN') AND instrument = $2),
               EXISTS (SELECT FROM position WHERE tenant_id = tenant.id AND instrument = $2 AND net_quantity <> 0)
        FROM tenant WHERE name = $1";
    Ok(match query_as(SQL).bind(tenant).bind(instrument).fetch_one(db).await? {
        (true, _) => Some(Obstacle::ActiveIntents(venue.into())),
        (_, true) => Some(Obstacle::Positions(venue.into())),
        (false, false) => None,
    })
}

fn write_venue((name, venue): (&String, &VenueSetup)) -> Query<'static> {
    const SQL: &str = "
        INSERT INTO venue (name, url, test_url, token_env, token_file, answer_timeout_ms, escalate_after_ms, audit_interval_ms, allow_plain_http)
        VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)
        ON CONFLICT (name) DO UPDATE SET url = $2, test_url = $3, token_env = $4, token_file = $5,
            answer_timeout_ms = $6, escalate_after_ms = $7, audit_interval_ms = $8, allow_plain_http = $9";
    query(SQL)
        .bind(name)
        .bind(&venue.url)
        .bind(&venue.test_url)
        .bind(&venue.token_env)
        .bind(&venue.token_file)
        .bind(venue.answer_timeout.num_milliseconds())
        .bind(venue.escalate_after.num_milliseconds())
        .bind(venue.audit_interval.num_milliseconds())
        .bind(venue.allow_plain_http)
}

fn write_tenant((name, tenant): (&String, &TenantSetup)) -> Query<'static> {
    const SQL: &str = "
        INSERT INTO tenant (name, sandbox, enforce_funds, max_unknown, orders_per_second, cancels_per_second,
            data_owner, on_call_owner, order_state_owner, audit_detail_seconds, personal_data_seconds)
        VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11)
        ON CONFLICT (name) DO UPDATE SET sandbox = $2, enforce_funds = $3, max_unknown = $4,
            orders_per_second = $5, cancels_per_second = $6, data_owner = $7, on_call_owner = $8,
            order_state_owner = $9, audit_detail_seconds = $10, personal_data_seconds = $11";
    let seconds = |keep| match keep {
        Keep::For(time) => time.as_seconds_f64(),
        Keep::Forever => f64::INFINITY,
    };
    query(SQL)
        .bind(name)
        .bind(tenant.sandbox)
        .bind(tenant.enforce_funds)
        .bind(i64::from(tenant.max_unknown))
        .bind(i64::from(tenant.orders_per_second))
        .bind(i64::from(tenant.cancels_per_second))
        .bind(&tenant.owners.data)
        .bind(&tenant.owners.on_call)
        .bind(&tenant.owners.order_state)
        .bind(tenant.retention.audit_detail.map(seconds))
        .bind(tenant.retention.personal_data.map(seconds))
}

fn write_market(((tenant, instrument), market): (&(String, String), &MarketSetup)) -> Query<'static> {
    const SQL: &str = "
        INSERT INTO market (tenant_id, instrument, venue, tick, lot, fee_allowance, enabled)
        VALUES ((SELECT id FROM tenant WHERE name = $1), $2, $3, $4::numeric, $5::numeric, $6::numeric, $7)
        ON CONFLICT (tenant_id, instrument) DO UPDATE SET
            venue = $3, tick = $4::numeric, lot = $5::numeric, fee_allowance = $6::numeric, enabled = $7";
    query(SQL)
        .bind(tenant)
        .bind(instrument)
        .bind(&market.venue)
        .bind(text(&market.tick))
        .bind(text(&market.lot))
        .bind(text(&market.fee_allowance))
        .bind(market.enabled)
}
