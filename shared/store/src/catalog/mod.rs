//! Each process's copy of the catalog. A decision checks its version in its own transaction, so a halt or a new
//! limit binds from the next commit on.
//!
//! PostgreSQL logs what each version changed. Catching up reloads the venues and keys that did, and only marks a
//! changed tenant as stale. A decision loads the stale tenants that it is about, and a service's periodic refresh
//! loads the rest, so a large change does not hold up the orders of other tenants.

mod read;

pub(crate) use read::{tenant_ids, tenants, venues};

use crate::{Error, Result, Store, lock};
use domain::{AccountKey, Catalog, DbState, TenantId, Timestamp};
use sha2::{Digest, Sha256};
use sqlx::{PgConnection, query, query_file};
use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, Mutex};
use std::time::Duration;
use uuid::Uuid;

/// Other tasks get the thread and the connection between two loads of this many tenants.
const TENANTS_AT_ONCE: usize = 10;
const TIMEOUT: Duration = Duration::from_secs(5);

#[derive(Clone, Copy, Debug)]
pub struct ApiKey {
    pub id: i32,
    pub tenant: TenantId,
    pub can_trade: bool,
    /// The one account that it reaches, if it does not reach them all.
    pub account: Option<AccountKey>,
    pub expires_at: Option<Timestamp>,
}

/// Stands for a key's secret, which need then not be kept.
#[derive(Clone, Copy)]
pub struct KeyDigest([u8; 32]);

impl KeyDigest {
    pub fn of(secret: &str) -> Self {
        Self(digest(secret))
    }
}

/// By digest.
type Keys = HashMap<[u8; 32], ApiKey>;

#[derive(Clone, Default)]
pub(crate) struct Cached {
    version: Uuid,
    catalog: Arc<Catalog>,
    /// The tenants that are in `catalog` as they were before `version`, or without their markets.
    stale: BTreeSet<TenantId>,
    /// Changed in place, since a copy of them all would cost milliseconds. `None` in a process that checks no keys.
    keys: Option<Arc<Mutex<Keys>>>,
}

/// The tenants that must be up to date.
#[derive(Clone, Copy)]
pub(crate) enum Needed<'a> {
    None,
    All,
    Only(&'a BTreeSet<TenantId>),
}

/// How keys and tokens are stored. They are random and long, so a fast hash is enough.
pub(crate) fn digest(secret: &str) -> [u8; 32] {
    Sha256::digest(secret).into()
}

impl Store {
    /// As of the last refresh or decision. A tenant that has just changed may be out of date in it.
    pub fn catalog(&self) -> Arc<Catalog> {
        self.cached().catalog.clone()
    }

    /// From the next refresh on, [`Self::api_key`] knows the keys.
    pub fn cache_api_keys(&self) {
        *lock(&self.cache) = Arc::new(Cached { keys: Some(Arc::default()), ..Cached::default() });
    }

    /// The key as of the last refresh or decision, with a catalog that has its tenant. `None` once it has expired.
    pub fn api_key(&self, KeyDigest(digest): KeyDigest) -> Option<(ApiKey, Arc<Catalog>)> {
        let cached = self.cached();
        let key = *lock(cached.keys.as_ref()?).get(&digest)?;
        let is_valid = key.expires_at.is_none_or(|at| chrono::Utc::now() < at);
        (is_valid && cached.catalog.tenant(key.tenant).is_some()).then(|| (key, cached.catalog.clone()))
    }

    /// It changes whenever the cached catalog or a key does.
    pub fn catalog_version(&self) -> impl PartialEq + Send + Sync + use<> {
        self.cached().version
    }

    /// One small query, unless the catalog has changed.
    pub async fn refresh_catalog(&self) -> Result<DbState> {
        let state = self.refresh_venues().await?;
        loop {
            let cached = self.cached();
            let some = BTreeSet::from_iter(cached.stale.iter().copied().take(TENANTS_AT_ONCE));
            if some.is_empty() {
                return Ok(DbState { catalog: cached.catalog.clone(), ..state });
            }
            in_time(async { self.load_tenants(&mut *self.pool.acquire().await?, Needed::Only(&some)).await })
                .await?;
        }
    }

    /// A catalog in which this tenant is up to date.
    pub async fn catalog_for(&self, tenant: TenantId) -> Result<Arc<Catalog>> {
        Ok(self.db_state(&mut *self.pool.acquire().await?, Needed::Only(&[tenant].into())).await?.catalog)
    }

    /// For a caller that needs no tenant's settings or markets. The venues and the keys are up to date.
    pub async fn refresh_venues(&self) -> Result<DbState> {
        in_time(async { self.db_state(&mut *self.pool.acquire().await?, Needed::None).await }).await
    }

    /// The catalog is cached for the whole process, so `db` must not have changed it and left that uncommitted.
    pub(crate) async fn db_state(&self, db: &mut PgConnection, needed: Needed<'_>) -> Result<DbState> {
        let row = query!(
            r#"SELECT catalog_version AS "catalog_version!", now() AS "now!", is_intact AS "is_intact!",
                 pg_postmaster_start_time() AS "boot!", topic_key AS "topic_key!" FROM ledger_state"#
        )
        .fetch_one(&mut *db)
        .await?;
        self.keep_topic_key(row.topic_key)?;
        self.catch_up(db, row.catalog_version).await?;
        let catalog = self.load_tenants(db, needed).await?;
        Ok(DbState { catalog, now: row.now, intact: row.is_intact, boot: row.boot })
    }

    /// Brings the cache to `version`, which the caller has just read, or to a later one.
    pub(crate) async fn catch_up(&self, db: &mut PgConnection, version: Uuid) -> Result<()> {
        loop {
            let base = self.cached();
            if base.version == version {
                return Ok(());
            }
            let changes = query_file!("sql/catalog_changes.sql", base.version, base.keys.is_some());
            let changes = changes.fetch_one(&mut *db).await?;
            let Some(version) = changes.version else {
                let fresh = start_afresh(db, version, base.keys.is_some()).await?;
                if self.replace(&base, fresh, || ()) {
                    return Ok(());
                }
                continue;
            };

            let (mut catalog, mut stale) = (base.catalog.clone(), base.stale.clone());
            stale.extend(changes.tenant_ids.iter().copied().map(TenantId));
            let mut new_tenants = changes.tenant_ids;
            new_tenants.retain(|id| catalog.tenant(TenantId(*id)).is_none());
            if !new_tenants.is_empty() {
                let tenants = read::tenants_without_markets(db, &new_tenants).await?;
                tenants.into_iter().for_each(|tenant| Arc::make_mut(&mut catalog).put_tenant(tenant));
            }
            if changes.venues_changed {
                Arc::make_mut(&mut catalog).set_venues(venues(db).await?);
            }
            let digests = changes.key_digests;
            let valid = if digests.is_empty() { Keys::new() } else { read::keys(db, Some(&digests)).await? };
            let change_keys = || {
                if let Some(mut keys) = base.keys.as_deref().map(lock) {
                    for digest in &digests {
                        keys.remove(digest.as_slice());
                    }
                    keys.extend(valid);
                }
            };
            if self.replace(&base, Cached { version, catalog, stale, keys: base.keys.clone() }, change_keys) {
                return Ok(());
            }
        }
    }

    pub(crate) async fn load_tenants(
        &self,
        db: &mut PgConnection,
        needed: Needed<'_>,
    ) -> Result<Arc<Catalog>> {
        loop {
            let base = self.cached();
            let is_needed = |id: &&TenantId| match needed {
                Needed::None => false,
                Needed::All => true,
                Needed::Only(ids) => ids.contains(id),
            };
            let ids =
                Vec::from_iter(base.stale.iter().filter(is_needed).take(TENANTS_AT_ONCE).map(|id| id.0));
            if ids.is_empty() {
                return Ok(base.catalog.clone());
            }
            let mut next = Cached::clone(&base);
            next.stale.retain(|id| !ids.contains(&id.0));
            for tenant in read::gated_tenants(db, &ids).await? {
                Arc::make_mut(&mut next.catalog).put_tenant(tenant);
            }
            self.replace(&base, next, || ());
        }
    }

    /// False if another task has changed the cache since `base` was read. What it read may be newer, so this one
    /// starts again from there.
    fn replace(&self, base: &Arc<Cached>, next: Cached, together_with: impl FnOnce()) -> bool {
        let mut cache = lock(&self.cache);
        let is_unchanged = Arc::ptr_eq(&cache, base);
        if is_unchanged {
            together_with();
            *cache = Arc::new(next);
        }
        is_unchanged
    }

    fn cached(&self) -> Arc<Cached> {
        lock(&self.cache).clone()
    }
}

/// For a process that has just started, is far behind, or has met a restored database.
async fn start_afresh(db: &mut PgConnection, version: Uuid, with_keys: bool) -> Result<Cached> {
    let keys = if with_keys { Some(Arc::new(Mutex::new(read::keys(db, None).await?))) } else { None };
    let ids = tenant_ids(db, None).await?;
    let catalog = Catalog::new(read::tenants_without_markets(db, &ids).await?, venues(db).await?);
    Ok(Cached { version, catalog: Arc::new(catalog), stale: ids.into_iter().map(TenantId).collect(), keys })
}

async fn in_time<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    tokio::time::timeout(TIMEOUT, work).await.map_err(|_| Error::TimedOut)?
}
