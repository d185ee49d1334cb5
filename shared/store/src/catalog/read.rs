//! Reads the parts of the catalog.

use super::{ApiKey, Keys};
use crate::rows::{account_key, bytes, parse, parse_optional};
use crate::{Error, Result};
use chrono::TimeDelta;
use domain::{Contract, Keep, Limits, Market, Markets, Owners, Retention, Salt, Tenant, TenantId, Venue};
use sqlx::{PgConnection, query, query_file, query_scalar};
use std::collections::{HashMap, HashSet};

/// Those that are neither revoked nor expired: all of them, or those among `digests`.
pub(super) async fn keys(db: &mut PgConnection, digests: Option<&[Vec<u8>]>) -> Result<Keys> {
    let rows = query!(
        r#"SELECT digest AS "digest!", tenant_id AS "tenant_id!", can_trade AS "can_trade!", id AS "id!", account_key,
             expires_at FROM (
             SELECT * FROM api_key WHERE $1::bytea[] IS NULL UNION ALL SELECT * FROM api_key WHERE digest = ANY ($1)) keys
           WHERE revoked_at IS NULL AND coalesce(expires_at > now(), true)"#,
        digests
    );
    let rows = rows.fetch_all(db).await?.into_iter();
    rows.map(|row| {
        let key = ApiKey {
            id: row.id,
            tenant: TenantId(row.tenant_id),
            can_trade: row.can_trade,
            account: row.account_key.map(account_key),
            expires_at: row.expires_at,
        };
        Ok((bytes(row.digest)?, key))
    })
    .collect()
}

/// Of all tenants, or of those named.
pub(crate) async fn tenant_ids(db: &mut PgConnection, names: Option<&[String]>) -> Result<Vec<i32>> {
    Ok(query_scalar!("SELECT id FROM tenant WHERE $1::text[] IS NULL OR name = ANY ($1)", names)
        .fetch_all(db)
        .await?)
}

pub(super) async fn gated_tenants(db: &mut PgConnection, ids: &[i32]) -> Result<Vec<Tenant>> {
    let rows = query!(r#"SELECT tenant_id AS "tenant_id!", instrument AS "instrument!" FROM cleared_market WHERE tenant_id = ANY ($1)"#, ids)
        .fetch_all(&mut *db)
        .await?;
    let cleared: HashSet<_> =
        rows.iter().map(|row| (TenantId(row.tenant_id), row.instrument.as_str())).collect();
    let mut tenants = tenants(db, ids).await?;
    for tenant in &mut tenants {
        let id = tenant.id;
        tenant.disable_markets_without_gate(|instrument| cleared.contains(&(id, instrument)));
    }
    Ok(tenants)
}

/// As the tenant file declares them.
pub(crate) async fn tenants(db: &mut PgConnection, ids: &[i32]) -> Result<Vec<Tenant>> {
    let mut markets: HashMap<i32, Vec<(String, Market)>> = HashMap::new();
    for row in query_file!("sql/read_markets.sql", ids).fetch_all(&mut *db).await? {
        let limits = Limits {
            min_notional: parse_optional(row.min_notional)?,
            max_notional: parse_optional(row.max_notional)?,
            max_quantity: parse_optional(row.max_quantity)?,
            price_band: parse_optional(row.price_band)?,
        };
        let market = Market {
            venue: row.venue,
            symbol: row.symbol,
            contract: Contract {
                base: row.base,
                quote: row.quote,
                multiplier: parse(&row.multiplier)?,
                settlement: parse(&row.settlement)?,
            },
            earlier_contracts: serde_json::from_str(&row.earlier_contracts)
                .map_err(|_| Error::Corrupt("contract"))?,
            limits: limits.if_any(),
            tick: parse(&row.tick)?,
            lot: parse(&row.lot)?,
            fee_allowance: parse(&row.fee_allowance)?,
            enabled: row.enabled,
            halted: row.halted,
        };
        markets.entry(row.tenant_id).or_default().push((row.instrument, market));
    }
    let mut tenants = tenants_without_markets(db, ids).await?;
    for tenant in &mut tenants {
        tenant.markets = markets.remove(&tenant.id.0).into_iter().flatten().collect();
    }
    Ok(tenants)
}

pub(super) async fn tenants_without_markets(db: &mut PgConnection, ids: &[i32]) -> Result<Vec<Tenant>> {
    let rows = query_file!("sql/read_tenants.sql", ids).fetch_all(db).await?;
    let tenants = rows.into_iter().map(|row| {
        Ok(Tenant {
            id: TenantId(row.id),
            name: row.name,
            salt: Salt::new(&row.salt),
            sandbox: row.sandbox,
            enforce_funds: row.enforce_funds,
            max_unknown: row.max_unknown.unsigned_abs(),
            orders_per_second: row.orders_per_second.unsigned_abs(),
            cancels_per_second: row.cancels_per_second.unsigned_abs(),
            max_open_orders: row.max_open_orders.map(i32::unsigned_abs),
            orders_per_second_per_account: row.orders_per_second_per_account.map(i32::unsigned_abs),
            id_scope: parse(&row.id_scope)?,
            allowed_origins: row.allowed_origins,
            owners: Owners {
                data: row.data_owner,
                on_call: row.on_call_owner,
                order_state: row.order_state_owner,
            },
            retention: Retention {
                audit_detail: keep(row.audit_detail_seconds),
                personal_data: keep(row.personal_data_seconds),
            },
            halted: row.halted,
            halted_accounts: row.halted_accounts.into_iter().map(account_key).collect(),
            markets: Markets::default(),
        })
    });
    tenants.collect()
}

fn keep(seconds: Option<f64>) -> Option<Keep> {
    let finite = |seconds| Keep::For(TimeDelta::seconds(seconds as i64));
    seconds.map(|seconds| if seconds.is_finite() { finite(seconds) } else { Keep::Forever })
}

pub(crate) async fn venues(db: &mut PgConnection) -> Result<Vec<Venue>> {
    let rows = query_file!("sql/read_venues.sql").fetch_all(db).await?;
    let venues = rows.into_iter().map(|row| Venue {
        name: row.name,
        url: row.url,
        test_url: row.test_url,
        token_env: row.token_env,
        token_file: row.token_file,
        allow_plain_http: row.allow_plain_http,
        link_settings: row.fix,
        answer_timeout: TimeDelta::milliseconds(row.answer_timeout_ms.into()),
        escalate_after: TimeDelta::milliseconds(row.escalate_after_ms.into()),
        audit_interval: TimeDelta::milliseconds(row.audit_interval_ms.into()),
        commands_per_second: row.commands_per_second.map(i32::unsigned_abs),
        halted: row.halted,
        retired: row.retired,
        can_query: row.can_query,
        can_fence: row.can_fence,
        can_void: row.can_void,
        features: row.features.iter().filter_map(|feature| feature.parse().ok()).collect(),
        link_up_since: row.link_up_since,
        journal_ids: row.journal_ids,
        journal: row.journal,
        generation: row.generation,
        synced_boot: row.synced_boot,
        sync_round: row.sync_round,
        replaying: row.replaying,
    });
    Ok(venues.collect())
}
