//! Reading and resolving incidents. A resolved one keeps its row, so its cause opens no other.

use super::actions::Line;
use super::{Acted, ActionError, Page, Sight};
use crate::rows::{Columns, text, uuid};
use crate::{Result, Store};
use domain::TenantId;
use protocol::operator::{IncidentFilter, IncidentReport, IncidentStatus, Incidents, Verb};
use sqlx::{PgConnection, query};

/// The columns that [`report`] reads.
macro_rules! columns {
    ($evidence:literal) => {
        concat!(
            "SELECT id, kind, venue, (SELECT name FROM tenant WHERE id = tenant_id), ref, detail, ",
            $evidence,
            ", opened_at, resolved_at, resolved_by, resolution"
        )
    };
}

macro_rules! in_sight {
    () => {
        " FROM incident WHERE coalesce(tenant_id = ANY ($1), $2)"
    };
}

macro_rules! filtered {
    () => {
        concat!(
            in_sight!(),
            " AND ($3 AND resolved_at IS NULL OR $4 AND resolved_at IS NOT NULL)
              AND ($5::text IS NULL OR kind = $5) AND ($6::text IS NULL OR venue = $6)
              AND ($7::uuid IS NULL OR ref = $7)"
        )
    };
}

impl Store {
    pub async fn incidents(&self, sight: &Sight, filter: &IncidentFilter, page: Page) -> Result<Incidents> {
        const PAGE: &str = concat!(
            columns!("substring(convert_to(evidence, 'UTF8') FOR 4000)"),
            filtered!(),
            " AND ($8::bigint IS NULL OR id < $8) ORDER BY id DESC LIMIT $9"
        );
        const TOTAL: &str = concat!("SELECT count(*)", filtered!());
        let status = filter.status.unwrap_or_default();
        let select = |sql| {
            let select = sight.query(sql).bind(sight.venue_wide);
            let select = select.bind(status != IncidentStatus::Resolved).bind(status != IncidentStatus::Open);
            let select = select.bind(filter.kind.as_ref().map(text)).bind(&filter.venue);
            select.bind(filter.reference.map(|it| uuid(it.0)))
        };
        let rows = select(PAGE).bind(page.cursor).bind(page.rows()).fetch_all(&self.pool).await?;
        let (incidents, next_cursor) = page.read(&rows, report)?;
        let total = Columns::of(&select(TOTAL).fetch_one(&self.pool).await?).total()?;
        Ok(Incidents { incidents, total, next_cursor })
    }

    pub async fn incident(&self, sight: &Sight, id: i64) -> Acted<IncidentReport> {
        const SQL: &str = concat!(columns!("convert_to(evidence, 'UTF8')"), in_sight!(), " AND id = $3");
        let row = sight.query(SQL).bind(sight.venue_wide).bind(id).fetch_optional(&self.pool).await?;
        Ok(report(Columns::of(&row.ok_or_else(|| ActionError::no_such("incident"))?))?)
    }

    pub async fn resolve_incident(&self, by: &str, sight: &Sight, id: i64, note: &str) -> Acted<()> {
        let mut tx = self.pool.begin().await?;
        resolve(&mut tx, by, sight, id, note).await?;
        Ok(crate::commit(tx).await?)
    }
}

pub(super) async fn resolve(
    db: &mut PgConnection,
    by: &str,
    sight: &Sight,
    id: i64,
    note: &str,
) -> Acted<()> {
    const LOCK: &str = concat!(
        "SELECT resolved_at IS NOT NULL, kind, tenant_id, ref",
        in_sight!(),
        " AND id = $3 FOR NO KEY UPDATE"
    );
    const RESOLVE: &str =
        "UPDATE incident SET resolved_at = now(), resolved_by = $2, resolution = $3 WHERE id = $1";
    let row = sight.query(LOCK).bind(sight.venue_wide).bind(id).fetch_optional(&mut *db).await?;
    let row = row.ok_or_else(|| ActionError::no_such("incident"))?;
    let mut row = Columns::of(&row);
    if row.get()? {
        return Err(ActionError::conflict("the incident is resolved already"));
    }
    let line = Line::new(by, Verb::Resolve, format!("incident {id} ({})", row.get::<&str>()?)).because(note);
    let (tenant, reference) = (row.get::<Option<i32>>()?.map(TenantId), row.optional_ref()?);
    query(RESOLVE).bind(id).bind(by).bind(note).execute(&mut *db).await?;
    Ok(Line { tenant, reference, incident: Some(id), ..line }.write(db).await?)
}

fn report(mut row: Columns) -> Result<IncidentReport> {
    Ok(IncidentReport {
        id: row.get()?,
        kind: row.parse()?,
        venue: row.get()?,
        tenant: row.get()?,
        reference: row.optional_ref()?,
        detail: row.get()?,
        // As bytes, because a listing cuts it short, perhaps within a character.
        evidence: row.get::<Option<&[u8]>>()?.map(|bytes| String::from_utf8_lossy(bytes).into()),
        opened_at: row.get()?,
        resolved_at: row.get()?,
        resolved_by: row.get()?,
        resolution: row.get()?,
    })
}
