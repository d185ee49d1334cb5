//! Each process's copy of the catalog. A decision checks its version in its own transaction, so a
//! halt or a new limit binds from the next commit on.

use crate::rows::{bytes, parse};
use crate::{Result, Store};
use chrono::TimeDelta;
use domain::{Catalog, DbState, Keep, Market, Owners, Retention, Salt, Tenant, TenantId, Venue};
use sha2::{Digest, Sha256};
use sqlx::{PgConnection, query, query_file};
use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::{Arc, PoisonError};
use uuid::Uuid;

#[derive(Clone, Copy, Debug)]
pub struct ApiKey {
    pub tenant: TenantId,
    pub can_trade: bool,
}

#[derive(Default)]
pub(crate) struct Cached {
    version: Uuid,
    catalog: Arc<Catalog>,
    keys: HashMap<[u8; 32], ApiKey>,
}

/// How keys and tokens are stored. They are random and long, so a fast hash is enough.
pub(crate) fn digest(secret: &str) -> [u8; 32] {
    Sha256::digest(secret).into()
}

impl Store {
    /// As of the last refresh or decision.
    pub fn catalog(&self) -> Arc<Catalog> {
        self.cached().catalog.clone()
    }

    /// As of the last refresh or decision.
    pub fn api_key(&self, secret: &str) -> Option<ApiKey> {
        self.cached().keys.get(&digest(secret)).copied()
    }

    /// One small query, unless the catalog has changed.
    pub async fn refresh_catalog(&self) -> Result<DbState> {
        let refresh = async { self.db_state(&mut *self.pool.acquire().await?).await };
        tokio::time::timeout(std::time::Duration::from_secs(5), refresh)
            .await
            .map_err(|_| crate::Error::TimedOut)?
    }

    /// The catalog is cached for the whole process, so `db` must not have changed it and left that uncommitted.
    pub(crate) async fn db_state(&self, db: &mut PgConnection) -> Result<DbState> {
        let row = query!(
            r#"SELECT catalog_version AS "catalog_version!", now() AS "now!", is_intact AS "is_intact!",
                 pg_postmaster_start_time() AS "boot!", topic_key AS "topic_key!" FROM ledger_state"#
        )
        .fetch_one(&mut *db)
        .await?;
        let catalog = self.catalog_at(db, row.catalog_version).await?;
        self.keep_topic_key(row.topic_key)?;
        Ok(DbState { catalog, now: row.now, intact: row.is_intact, boot: row.boot })
    }

    pub(crate) async fn catalog_at(&self, db: &mut PgConnection, version: Uuid) -> Result<Arc<Catalog>> {
        let cached = self.cached();
        if cached.version == version {
            return Ok(cached.catalog.clone());
        }
        // Venues come last, so that every market's venue is there.
        let (keys, tenants) = (keys(db).await?, gated_tenants(db).await?);
        let catalog = Arc::new(Catalog::new(tenants, venues(db).await?));
        let fresh = Arc::new(Cached { version, catalog: catalog.clone(), keys });
        *self.cache.write().unwrap_or_else(PoisonError::into_inner) = fresh;
        Ok(catalog)
    }

    fn cached(&self) -> Arc<Cached> {
        self.cache.read().unwrap_or_else(PoisonError::into_inner).clone()
    }
}

async fn keys(db: &mut PgConnection) -> Result<HashMap<[u8; 32], ApiKey>> {
    let rows = query!("SELECT digest, tenant_id, can_trade FROM api_key WHERE revoked_at IS NULL")
        .fetch_all(db)
        .await?;
    rows.into_iter()
        .map(|row| {
            Ok((bytes(row.digest)?, ApiKey { tenant: TenantId(row.tenant_id), can_trade: row.can_trade }))
        })
        .collect()
}

async fn gated_tenants(db: &mut PgConnection) -> Result<Vec<Tenant>> {
    let rows = query!(r#"SELECT tenant_id AS "tenant_id!", instrument AS "instrument!" FROM cleared_market"#)
        .fetch_all(&mut *db)
        .await?;
    let cleared: HashSet<_> =
        rows.iter().map(|row| (TenantId(row.tenant_id), row.instrument.as_str())).collect();
    let mut tenants = tenants(db).await?;
    for tenant in &mut tenants {
        let id = tenant.id;
        tenant.disable_markets_without_gate(|instrument| cleared.contains(&(id, instrument)));
    }
    Ok(tenants)
}

/// As the tenant file declares them.
pub(crate) async fn tenants(db: &mut PgConnection) -> Result<Vec<Tenant>> {
    let mut markets: HashMap<i32, BTreeMap<String, Market>> = HashMap::new();
    for row in query_file!("sql/read_markets.sql").fetch_all(&mut *db).await? {
        let market = Market {
            venue: row.venue,
            tick: parse(&row.tick)?,
            lot: parse(&row.lot)?,
            fee_allowance: parse(&row.fee_allowance)?,
            enabled: row.enabled,
            halted: row.halted,
        };
        markets.entry(row.tenant_id).or_default().insert(row.instrument, market);
    }
    let rows = query_file!("sql/read_tenants.sql").fetch_all(db).await?;
    let tenants = rows.into_iter().map(|row| Tenant {
        id: TenantId(row.id),
        name: row.name,
        salt: Salt::new(&row.salt),
        sandbox: row.sandbox,
        enforce_funds: row.enforce_funds,
        max_unknown: row.max_unknown.unsigned_abs(),
        orders_per_second: row.orders_per_second.unsigned_abs(),
        cancels_per_second: row.cancels_per_second.unsigned_abs(),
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
        markets: markets.remove(&row.id).unwrap_or_default(),
    });
    Ok(tenants.collect())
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
        answer_timeout: TimeDelta::milliseconds(row.answer_timeout_ms.into()),
        escalate_after: TimeDelta::milliseconds(row.escalate_after_ms.into()),
        audit_interval: TimeDelta::milliseconds(row.audit_interval_ms.into()),
        halted: row.halted,
        can_query: row.can_query,
        can_fence: row.can_fence,
        can_void: row.can_void,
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
