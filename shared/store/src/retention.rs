//! The retention clocks. An intent's last event is the one that closed it, so each clock walks the
//! tenant's events, and the intents need no index by age.

use crate::read::changes_in;
use crate::rows::{by_keys, column};
use crate::{Result, Session};
use chrono::TimeDelta;
use domain::{IntentKey, TenantId};
use sqlx::{Connection, PgConnection, Row, query, query_as};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Clock {
    /// Clients' intent ids and account names.
    PersonalData,
    /// Those, and the payloads, the history and the events.
    AuditDetail,
}

/// Erases those that are closed and, where a revision is given, still at it. Returns how many.
pub(crate) async fn erase(
    db: &mut PgConnection,
    intents: &[(IntentKey, Option<i32>)],
    clock: Clock,
) -> Result<u64> {
    let statement = by_keys(include_str!("sql/erase_intents.sql"), intents, |(key, _)| *key);
    let statement =
        statement.bind(column(intents, |(_, revision)| *revision)).bind(clock == Clock::AuditDetail);
    Ok(statement.fetch_one(db).await?.try_get::<i64, _>(0)?.unsigned_abs())
}

impl Session {
    /// Expires a batch of what is older than `keep`. False if no event was.
    pub async fn expire(&mut self, tenant: TenantId, clock: Clock, keep: TimeDelta) -> Result<bool> {
        attempt!(self, |db| expire(db, tenant, clock, keep.as_seconds_f64()))
    }
}

async fn expire(db: &mut PgConnection, tenant: TenantId, clock: Clock, seconds: f64) -> Result<bool> {
    const START: &str =
        "INSERT INTO expiry (tenant_id, of_audit_detail) VALUES ($1, $2) ON CONFLICT DO NOTHING";
    // The lock on the mark lets one replica at a time do this.
    const NEXT: &str = "
        SELECT seq, extract(epoch FROM now() - at) > $3, body FROM event
        WHERE tenant_id = $1
          AND seq > (SELECT seq FROM expiry WHERE (tenant_id, of_audit_detail) = ($1, $2) FOR UPDATE SKIP LOCKED)
        ORDER BY seq LIMIT 20";
    // The last row stays, emptied, so that a stream can tell what it has missed.
    const ADVANCE: &str = "
        WITH earlier AS (DELETE FROM event WHERE $2 AND tenant_id = $1 AND seq < $3),
             last AS (UPDATE event SET body = '[]', lanes = '{}' WHERE $2 AND seq = $3)
        UPDATE expiry SET seq = $3 WHERE (tenant_id, of_audit_detail) = ($1, $2)";
    const EVIDENCE: &str = "
        UPDATE incident SET evidence = CASE WHEN NOT $2 THEN without_names(evidence) END
        WHERE extract(epoch FROM now() - resolved_at) > $3 AND coalesce(tenant_id = $1,
            -- A record that was set aside has no known owner. It follows the clocks of the tenant that it names
            -- or, if it names none, the shortest clocks among its venue's tenants.
            coalesce((SELECT id = $1 FROM tenant WHERE name = substring(evidence FROM '\"tenant\"\\s*:\\s*\"([^\"]*)')),
                     venue IN (SELECT venue FROM market WHERE tenant_id = $1)))
          AND evidence IS DISTINCT FROM CASE WHEN NOT $2 THEN without_names(evidence) END";

    let is_audit = clock == Clock::AuditDetail;
    query(START).bind(tenant.0).bind(is_audit).execute(&mut *db).await?;
    let mut tx = db.begin().await?;
    let next = query_as::<_, (i64, bool, String)>(NEXT).bind(tenant.0).bind(is_audit).bind(seconds);
    let expired: Vec<_> =
        next.fetch_all(&mut *tx).await?.into_iter().take_while(|(_, is_old, _)| *is_old).collect();

    if let Some((last, ..)) = expired.last() {
        let mut closed = Vec::new();
        for (.., body) in &expired {
            let closing = changes_in(body)?.into_iter().filter(|change| !change.state.is_active());
            closed.extend(
                closing.map(|it| (IntentKey { tenant, reference: it.reference }, Some(it.revision as i32))),
            );
        }
        closed.sort_unstable();
        erase(&mut tx, &closed, clock).await?;
        query(ADVANCE).bind(tenant.0).bind(is_audit).bind(last).execute(&mut *tx).await?;
    } else {
        query(EVIDENCE).bind(tenant.0).bind(is_audit).bind(seconds).execute(&mut *tx).await?;
    }
    crate::commit(tx).await?;
    Ok(!expired.is_empty())
}
