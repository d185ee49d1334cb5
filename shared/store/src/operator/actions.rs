//! The append-only record: who did what, when and why.

use super::{Page, Sight};
use crate::rows::{Columns, text, uuid};
use crate::{Result, Store};
use domain::{IntentKey, Ref, TenantId};
use protocol::operator::{Action, ActionFilter, Actions, Verb};
use sqlx::{PgConnection, query};

/// A line that is about to be written. It never holds a client's id or an account's name.
pub(super) struct Line<'a> {
    pub by: &'a str,
    pub verb: Verb,
    pub tenant: Option<TenantId>,
    pub reference: Option<Ref>,
    pub incident: Option<i64>,
    pub subject: String,
    pub note: Option<&'a str>,
}

impl<'a> Line<'a> {
    pub fn new(by: &'a str, verb: Verb, subject: impl Into<String>) -> Self {
        Self { by, verb, tenant: None, reference: None, incident: None, subject: subject.into(), note: None }
    }

    pub fn about(self, intent: IntentKey) -> Self {
        Self { tenant: Some(intent.tenant), reference: Some(intent.reference), ..self }
    }

    pub fn because(self, note: &'a str) -> Self {
        Self { note: Some(note).filter(|note| !note.is_empty()), ..self }
    }

    pub async fn write(self, db: &mut PgConnection) -> Result<()> {
        const SQL: &str = "
            INSERT INTO action (operator, verb, tenant_id, ref, incident, subject, note)
            VALUES ($1, $2, $3, $4, $5, $6, $7)";
        let insert = query(SQL).bind(self.by).bind(text(&self.verb)).bind(self.tenant.map(|tenant| tenant.0));
        let insert = insert.bind(self.reference.map(|reference| uuid(reference.0))).bind(self.incident);
        insert.bind(self.subject).bind(self.note).execute(db).await?;
        Ok(())
    }
}

impl Store {
    pub async fn actions(&self, sight: &Sight, filter: &ActionFilter, page: Page) -> Result<Actions> {
        const SQL: &str = "
            SELECT a.id, at, operator, verb, t.name, ref, incident, subject, note
            FROM action a LEFT JOIN tenant t ON t.id = tenant_id
            WHERE coalesce(tenant_id = ANY ($1), $2) AND ($3::text IS NULL OR operator = $3)
              AND ($4::uuid IS NULL OR ref = $4) AND ($5::bigint IS NULL OR incident = $5)
              AND ($6::bigint IS NULL OR a.id < $6)
            ORDER BY a.id DESC LIMIT $7";
        let select = sight.query(SQL).bind(sight.venue_wide).bind(&filter.operator);
        let select = select.bind(filter.reference.map(|it| uuid(it.0))).bind(filter.incident);
        let rows = select.bind(page.cursor).bind(page.rows()).fetch_all(&self.pool).await?;
        let action = |mut row: Columns| {
            Ok(Action {
                id: row.get()?,
                at: row.get()?,
                operator: row.get()?,
                verb: row.parse()?,
                tenant: row.get()?,
                reference: row.optional_ref()?,
                incident: row.get()?,
                subject: row.get()?,
                note: row.get()?,
            })
        };
        let (actions, next_cursor) = page.read(&rows, action)?;
        Ok(Actions { actions, next_cursor })
    }
}
