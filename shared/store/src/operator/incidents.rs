//! Reading and resolving incidents. A resolved one keeps its row, so its cause opens no other. For a position, the
//! table `position_gap` decides that.

use super::actions::NewAction;
use super::{ActionError, ActionResult, Page, Visibility};
use crate::rows::{account_key, column, intent_key, parse, parse_optional, reference, text, uuid};
use crate::{Result, Store};
use domain::{Decimal, IntentKey, TenantId, Timestamp};
use protocol::operator::{IncidentFilter, IncidentReport, IncidentStatus, Incidents, PositionGap, Verb};
use sqlx::{PgConnection, query, query_file, query_file_as, query_file_scalar, query_scalar};
use std::collections::HashMap;
use uuid::Uuid;

struct IncidentRow {
    id: i64,
    kind: String,
    venue: Option<String>,
    tenant: Option<String>,
    reference: Option<Uuid>,
    detail: String,
    /// As bytes, because a listing cuts it short, perhaps within a character.
    evidence: Option<Vec<u8>>,
    opened_at: Timestamp,
    resolved_at: Option<Timestamp>,
    resolved_by: Option<String>,
    resolution: Option<String>,
}

impl IncidentRow {
    fn decode(self) -> Result<IncidentReport> {
        Ok(IncidentReport {
            id: self.id,
            kind: parse(&self.kind)?,
            venue: self.venue,
            tenant: self.tenant,
            reference: self.reference.map(reference),
            detail: self.detail,
            evidence: self.evidence.map(|bytes| String::from_utf8_lossy(&bytes).into()),
            opened_at: self.opened_at,
            resolved_at: self.resolved_at,
            resolved_by: self.resolved_by,
            resolution: self.resolution,
            position: None,
            runbook: None,
            orders: Vec::new(),
        })
    }
}

impl Store {
    pub async fn incidents(
        &self,
        visibility: &Visibility,
        filter: &IncidentFilter,
        page: Page,
    ) -> Result<Incidents> {
        let (tenants, venue_wide) = (visibility.tenant_ids(), visibility.venue_wide);
        let is_open = match filter.status.unwrap_or_default() {
            IncidentStatus::Open => Some(true),
            IncidentStatus::Resolved => Some(false),
            IncidentStatus::All => None,
        };
        let (kind, venue) = (filter.kind.as_ref().map(text), filter.venue.as_deref());
        let about = filter.reference.map(|it| uuid(it.0));
        let mut rows = query_file_as!(
            IncidentRow,
            "sql/list_incidents.sql",
            &tenants,
            venue_wide,
            is_open,
            kind,
            venue,
            about,
            page.cursor,
            page.rows()
        )
        .fetch_all(&self.pool)
        .await?;
        let next_cursor = page.cut(&mut rows, |row| row.id);
        let incidents = self.with_positions(rows).await?;
        let count =
            query_file_scalar!("sql/count_incidents.sql", &tenants, venue_wide, is_open, kind, venue, about);
        Ok(Incidents { incidents, total: count.fetch_one(&self.pool).await?.unsigned_abs(), next_cursor })
    }

    pub async fn incident(&self, visibility: &Visibility, id: i64) -> ActionResult<IncidentReport> {
        let row = query_file_as!(
            IncidentRow,
            "sql/read_incident.sql",
            &visibility.tenant_ids(),
            visibility.venue_wide,
            id
        )
        .fetch_optional(&self.pool)
        .await?;
        self.with_positions(row).await?.pop().ok_or_else(|| ActionError::no_such("incident"))
    }

    async fn with_positions(
        &self,
        rows: impl IntoIterator<Item = IncidentRow>,
    ) -> Result<Vec<IncidentReport>> {
        let mut incidents = rows.into_iter().map(IncidentRow::decode).collect::<Result<Vec<_>>>()?;
        let mut gaps =
            position_gaps(&mut *self.pool.acquire().await?, &column(&incidents, |it| it.id)).await?;
        incidents.iter_mut().for_each(|incident| incident.position = gaps.remove(&incident.id));
        Ok(incidents)
    }

    /// The first intents from before an incident that are still open or in doubt, at its venue if it has one.
    pub async fn intents_at_stake(
        &self,
        visibility: &Visibility,
        incident: &IncidentReport,
        limit: u32,
    ) -> Result<Vec<IntentKey>> {
        let tenants = visibility.tenant_ids();
        let rows = query_file!(
            "sql/intents_at_stake.sql",
            &tenants,
            incident.venue,
            incident.opened_at,
            i64::from(limit)
        );
        Ok(column(&rows.fetch_all(&self.pool).await?, |row| intent_key(row.tenant_id, row.reference)))
    }

    pub async fn resolve_incident(
        &self,
        by: &str,
        visibility: &Visibility,
        id: i64,
        note: &str,
        seen_difference: Option<&Decimal>,
    ) -> ActionResult<()> {
        let mut tx = self.pool.begin().await?;
        // An audit locks the gap before its incident.
        let difference = query_scalar!(
            r#"SELECT (at_venue - in_ledger)::text AS "difference!" FROM position_gap WHERE incident = $1 FOR UPDATE"#,
            id
        );
        let difference: Option<Decimal> = parse_optional(difference.fetch_optional(&mut *tx).await?)?;
        resolve(&mut tx, by, visibility, id, note).await?;
        if let Some((now, seen)) = difference.as_ref().zip(seen_difference).filter(|(now, seen)| now != seen)
        {
            return Err(ActionError::conflict(format!(
                "it stays open, since the difference is now {now} and not {seen}"
            )));
        }
        Ok(crate::commit(tx).await?)
    }
}

/// By incident, for those of these that are open and about a position.
pub(super) async fn position_gaps(
    db: &mut PgConnection,
    incidents: &[i64],
) -> Result<HashMap<i64, PositionGap>> {
    let rows = query_file!("sql/read_position_gaps.sql", incidents).fetch_all(db).await?;
    let gaps = rows.into_iter().map(|row| {
        // Only the venue has named an account that has never had an entry.
        let as_stated = || {
            let evidence: serde_json::Value = row.evidence?.parse().ok()?;
            evidence["account"].as_str().filter(|name| *name != "erased").map(Into::into)
        };
        let gap = PositionGap {
            account_key: account_key(row.account_key),
            account: row.account.or_else(as_stated),
            instrument: row.instrument,
            at_venue: parse(&row.at_venue)?,
            in_ledger: parse(&row.in_ledger)?,
            compared_at: row.compared_at,
            in_ledger_now: parse(&row.in_ledger_now)?,
        };
        Ok((row.incident, gap))
    });
    gaps.collect()
}

pub(super) async fn resolve(
    db: &mut PgConnection,
    by: &str,
    visibility: &Visibility,
    id: i64,
    note: &str,
) -> ActionResult<()> {
    let row = query!(
        "SELECT resolved_at, resolved_by, kind, tenant_id, ref AS reference FROM incident
         WHERE coalesce(tenant_id = ANY ($1), $2) AND id = $3 FOR NO KEY UPDATE",
        &visibility.tenant_ids(),
        visibility.venue_wide,
        id,
    )
    .fetch_optional(&mut *db)
    .await?;
    let row = row.ok_or_else(|| ActionError::no_such("incident"))?;
    if row.resolved_at.is_some() {
        let by = row.resolved_by.unwrap_or_else(|| "someone".into());
        return Err(ActionError::conflict(format!("{by} has resolved the incident already")));
    }
    query!(
        "UPDATE incident SET resolved_at = now(), resolved_by = $2, resolution = $3 WHERE id = $1",
        id,
        by,
        note
    )
    .execute(&mut *db)
    .await?;
    let action = NewAction::new(by, Verb::Resolve, format!("incident {id} ({})", row.kind)).because(note);
    let (tenant, reference) = (row.tenant_id.map(TenantId), row.reference.map(reference));
    Ok(NewAction { tenant, reference, incident: Some(id), ..action }.write(db).await?)
}
