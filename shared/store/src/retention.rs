//! The retention clocks. An intent's last event is the one that closed it, so each clock walks the
//! tenant's events, and the intents need no index by age.

use crate::read::changes_in;
use crate::rows::{column, key_columns, uuid};
use crate::{Result, Store};
use chrono::TimeDelta;
use domain::{IntentKey, TenantId};
use sqlx::{Connection, PgConnection, query, query_file, query_file_scalar};

/// Of names and of entries, in their statements.
const FULL_BATCH: i64 = 1_000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Clock {
    /// Clients' intent ids and account names.
    PersonalData,
    /// Those, and the payloads, the history, the events and the entries.
    AuditDetail,
}

/// Erases those that are closed and, where a revision is given, still at it. Returns how many.
pub(crate) async fn erase(
    db: &mut PgConnection,
    intents: &[(IntentKey, Option<i32>)],
    clock: Clock,
) -> Result<u64> {
    let (tenants, refs) = key_columns(intents.iter().map(|(key, _)| *key));
    let revisions = column(intents, |(_, revision)| *revision);
    let erase = query_file_scalar!(
        "sql/erase_intents.sql",
        &tenants,
        &refs,
        revisions as _,
        clock == Clock::AuditDetail
    );
    Ok(erase.fetch_one(db).await?.unsigned_abs())
}

impl Store {
    /// Expires a batch of what is older than `keep`. True if there may be more.
    pub async fn expire(&self, tenant: TenantId, clock: Clock, keep: TimeDelta) -> Result<bool> {
        retry_on_conflict!(self, |db| expire(db, tenant, clock, keep.as_seconds_f64()))
    }
}

async fn expire(db: &mut PgConnection, tenant: TenantId, clock: Clock, seconds: f64) -> Result<bool> {
    let is_audit = clock == Clock::AuditDetail;
    query!(
        "INSERT INTO expiry (tenant_id, of_audit_detail) VALUES ($1, $2) ON CONFLICT DO NOTHING",
        tenant.0,
        is_audit
    )
    .execute(&mut *db)
    .await?;
    let mut tx = db.begin().await?;
    let next =
        query_file!("sql/next_events_to_expire.sql", tenant.0, is_audit, seconds).fetch_all(&mut *tx).await?;
    let expired = Vec::from_iter(next.into_iter().take_while(|event| event.is_old));

    let mut closed = Vec::new();
    if let Some(last) = expired.last() {
        for event in &expired {
            let closing = changes_in(&event.body)?.into_iter().filter(|change| !change.state.is_active());
            closed.extend(
                closing.map(|it| (IntentKey { tenant, reference: it.reference }, Some(it.revision as i32))),
            );
        }
        closed.sort_unstable();
        erase(&mut tx, &closed, clock).await?;
        query_file!("sql/advance_expiry.sql", tenant.0, is_audit, last.seq).execute(&mut *tx).await?;
    } else {
        query_file!("sql/expire_evidence.sql", tenant.0, is_audit, seconds).execute(&mut *tx).await?;
    }
    let mut others =
        query_file_scalar!("sql/expire_names.sql", tenant.0, seconds).fetch_one(&mut *tx).await?;
    if is_audit {
        let orders = column(&closed, |(key, _)| uuid(key.reference.0));
        others += query_file_scalar!("sql/fold_entries.sql", tenant.0, &orders, seconds)
            .fetch_one(&mut *tx)
            .await?;
    }
    crate::commit(tx).await?;
    Ok(!expired.is_empty() || others >= FULL_BATCH)
}
