//! Reading and resolving incidents. A resolved one keeps its row, so its cause opens no other.

use super::actions::NewAction;
use super::{ActionError, ActionResult, Page, Visibility};
use crate::rows::{parse, reference, text, uuid};
use crate::{Result, Store};
use domain::{TenantId, Timestamp};
use protocol::operator::{IncidentFilter, IncidentReport, IncidentStatus, Incidents, Verb};
use sqlx::{PgConnection, query, query_file_as, query_file_scalar};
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
        let incidents = rows.into_iter().map(IncidentRow::decode).collect::<Result<_>>()?;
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
        Ok(row.ok_or_else(|| ActionError::no_such("incident"))?.decode()?)
    }

    pub async fn resolve_incident(
        &self,
        by: &str,
        visibility: &Visibility,
        id: i64,
        note: &str,
    ) -> ActionResult<()> {
        let mut tx = self.pool.begin().await?;
        resolve(&mut tx, by, visibility, id, note).await?;
        Ok(crate::commit(tx).await?)
    }
}

pub(super) async fn resolve(
    db: &mut PgConnection,
    by: &str,
    visibility: &Visibility,
    id: i64,
    note: &str,
) -> ActionResult<()> {
    let row = query!(
        "SELECT resolved_at, kind, tenant_id, ref AS reference FROM incident
         WHERE coalesce(tenant_id = ANY ($1), $2) AND id = $3 FOR NO KEY UPDATE",
        &visibility.tenant_ids(),
        visibility.venue_wide,
        id,
    )
    .fetch_optional(&mut *db)
    .await?;
    let row = row.ok_or_else(|| ActionError::no_such("incident"))?;
    if row.resolved_at.is_some() {
        return Err(ActionError::conflict("the incident is resolved already"));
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
