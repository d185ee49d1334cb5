//! Each process's copy of the catalog. A decision checks its version in its own transaction, so a
//! halt or a new limit binds from the next commit on.

use crate::rows::Columns;
use crate::{Result, Store};
use chrono::TimeDelta;
use domain::{Catalog, Keep, Market, Owners, Retention, Salt, Tenant, TenantId, Timestamp, Venue};
use sha2::{Digest, Sha256};
use sqlx::{PgConnection, query, query_as};
use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::{Arc, PoisonError};
use uuid::Uuid;

#[derive(Clone, Copy, Debug)]
pub struct ApiKey {
    pub tenant: TenantId,
    pub can_trade: bool,
}

/// The database as of one refresh. See [`domain::Moment`].
#[derive(Clone, Debug)]
pub struct Condition {
    pub catalog: Arc<Catalog>,
    pub now: Timestamp,
    pub intact: bool,
    pub boot: Timestamp,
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
    pub async fn refresh_catalog(&self) -> Result<Condition> {
        const SQL: &str = "SELECT catalog_version, now(), is_intact, pg_postmaster_start_time(), topic_key FROM ledger_state";
        let refresh = async {
            let mut db = self.pool.acquire().await?;
            let row = query(SQL).fetch_one(&mut *db).await?;
            let mut row = Columns::of(&row);
            let catalog = self.catalog_at(&mut db, row.get()?).await?;
            let condition = Condition { catalog, now: row.get()?, intact: row.get()?, boot: row.get()? };
            self.keep_topic_key(row.get()?);
            Ok(condition)
        };
        tokio::time::timeout(std::time::Duration::from_secs(5), refresh)
            .await
            .map_err(|_| crate::Error::TimedOut)?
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
    let rows = query("SELECT digest, tenant_id, can_trade FROM api_key WHERE revoked_at IS NULL")
        .fetch_all(db)
        .await?;
    let key =
        |mut row: Columns| Ok((row.get()?, ApiKey { tenant: TenantId(row.get()?), can_trade: row.get()? }));
    rows.iter().map(Columns::of).map(key).collect()
}

/// Outside the sandbox, a market is enabled only once it has passed the gate.
async fn gated_tenants(db: &mut PgConnection) -> Result<Vec<Tenant>> {
    let cleared = query_as("SELECT tenant_id, instrument FROM cleared_market").fetch_all(&mut *db).await?;
    let cleared = HashSet::<(i32, String)>::from_iter(cleared);
    let mut tenants = tenants(db).await?;
    for tenant in tenants.iter_mut().filter(|tenant| !tenant.sandbox) {
        for (instrument, market) in &mut tenant.markets {
            market.enabled &= cleared.contains(&(tenant.id.0, instrument.clone()));
        }
    }
    Ok(tenants)
}

/// As the tenant file declares them.
pub(crate) async fn tenants(db: &mut PgConnection) -> Result<Vec<Tenant>> {
    const MARKETS: &str = "
        SELECT tenant_id, instrument, venue, tick::text, lot::text, fee_allowance::text, enabled,
               EXISTS (SELECT FROM halt WHERE (halt.tenant_id, halt.instrument) = (market.tenant_id, market.instrument))
        FROM market";
    const TENANTS: &str = "
        SELECT id, name, salt, sandbox, enforce_funds, max_unknown, orders_per_second, cancels_per_second,
               data_owner, on_call_owner, order_state_owner, audit_detail_seconds, personal_data_seconds,
               EXISTS (SELECT FROM halt WHERE tenant_id = tenant.id AND instrument IS NULL)
        FROM tenant";

    let mut markets: HashMap<i32, BTreeMap<String, Market>> = HashMap::new();
    for row in &query(MARKETS).fetch_all(&mut *db).await? {
        let mut row = Columns::of(row);
        let (tenant, instrument) = (row.get()?, row.get()?);
        let market = Market {
            venue: row.get()?,
            tick: row.parse()?,
            lot: row.parse()?,
            fee_allowance: row.parse()?,
            enabled: row.get()?,
            halted: row.get()?,
        };
        markets.entry(tenant).or_default().insert(instrument, market);
    }
    let tenant = |mut row: Columns| {
        let id = row.get()?;
        Ok(Tenant {
            id: TenantId(id),
            name: row.get()?,
            salt: Salt::new(row.get()?),
            sandbox: row.get()?,
            enforce_funds: row.get()?,
            max_unknown: row.count()?,
            orders_per_second: row.count()?,
            cancels_per_second: row.count()?,
            owners: Owners { data: row.get()?, on_call: row.get()?, order_state: row.get()? },
            retention: Retention { audit_detail: keep(row.get()?), personal_data: keep(row.get()?) },
            halted: row.get()?,
            markets: markets.remove(&id).unwrap_or_default(),
        })
    };
    query(TENANTS).fetch_all(db).await?.iter().map(Columns::of).map(tenant).collect()
}

fn keep(seconds: Option<f64>) -> Option<Keep> {
    let finite = |seconds| Keep::For(TimeDelta::seconds(seconds as i64));
    seconds.map(|seconds| if seconds.is_finite() { finite(seconds) } else { Keep::Forever })
}

pub(crate) async fn venues(db: &mut PgConnection) -> Result<Vec<Venue>> {
    const VENUES: &str = "
        SELECT name, url, test_url, token_env, token_file, allow_plain_http, answer_timeout_ms, escalate_after_ms, audit_interval_ms,
               EXISTS (SELECT FROM halt WHERE halt.venue = venue.name),
               can_query, can_fence, can_void AND generation IS NULL, link_up_since, journal_ids, journal,
               synced_boot, sync_round, replaying
        FROM venue";
    let venue = |mut row: Columns| {
        Ok(Venue {
            name: row.get()?,
            url: row.get()?,
            test_url: row.get()?,
            token_env: row.get()?,
            token_file: row.get()?,
            allow_plain_http: row.get()?,
            answer_timeout: TimeDelta::milliseconds(row.count()?.into()),
            escalate_after: TimeDelta::milliseconds(row.count()?.into()),
            audit_interval: TimeDelta::milliseconds(row.count()?.into()),
            halted: row.get()?,
            can_query: row.get()?,
            can_fence: row.get()?,
            needs_generation: row.get()?,
            link_up_since: row.get()?,
            journal_ids: row.get()?,
            journal: row.get()?,
            synced_boot: row.get()?,
            sync_round: row.get()?,
            replaying: row.get()?,
        })
    };
    query(VENUES).fetch_all(db).await?.iter().map(Columns::of).map(venue).collect()
}
