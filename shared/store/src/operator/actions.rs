//! The append-only record: who did what, when and why.

use super::{Page, Visibility};
use crate::rows::{key_columns, parse, reference, text, uuid};
use crate::{Period, Result, Store};
use domain::{IntentKey, Ref, TenantId};
use protocol::operator::{Action, ActionFilter, Actions, Verb};
use sqlx::{PgConnection, query, query_file};

/// In the record, whoever holds the database's own credentials. No operator can have this name, or the next.
pub const ADMINISTRATOR: &str = "(database)";
pub const LEDGER: &str = "(ledger)";

/// An action that is about to be written. It never holds a client's id or an account's name.
pub(crate) struct NewAction<'a> {
    pub by: &'a str,
    pub verb: Verb,
    pub tenant: Option<TenantId>,
    pub reference: Option<Ref>,
    pub incident: Option<i64>,
    pub subject: String,
    pub note: Option<&'a str>,
}

impl<'a> NewAction<'a> {
    pub fn new(by: &'a str, verb: Verb, subject: impl Into<String>) -> Self {
        Self { by, verb, tenant: None, reference: None, incident: None, subject: subject.into(), note: None }
    }

    pub fn of(self, tenant: TenantId) -> Self {
        Self { tenant: Some(tenant), ..self }
    }

    pub fn about(self, intent: IntentKey) -> Self {
        Self { tenant: Some(intent.tenant), reference: Some(intent.reference), ..self }
    }

    pub fn because(self, note: &'a str) -> Self {
        Self { note: Some(note).filter(|note| !note.is_empty()), ..self }
    }

    pub async fn write(self, db: &mut PgConnection) -> Result<()> {
        query!(
            "INSERT INTO action (operator, verb, tenant_id, ref, incident, subject, note) VALUES ($1, $2, $3, $4, $5, $6, $7)",
            self.by,
            text(&self.verb),
            self.tenant.map(|tenant| tenant.0),
            self.reference.map(|reference| uuid(reference.0)),
            self.incident,
            self.subject,
            self.note,
        )
        .execute(db)
        .await?;
        Ok(())
    }

    /// Writes it once about each of these intents.
    pub async fn write_about_each(self, db: &mut PgConnection, intents: &[IntentKey]) -> Result<()> {
        let (tenants, refs) = key_columns(intents.iter().copied());
        query!(
            "INSERT INTO action (operator, verb, subject, note, tenant_id, ref)
             SELECT $1, $2, $3, $4, * FROM unnest($5::int[], $6::uuid[])",
            self.by,
            text(&self.verb),
            self.subject,
            self.note,
            &tenants,
            &refs,
        )
        .execute(db)
        .await?;
        Ok(())
    }
}

/// Has an operator's transactions take turns, so that a request that arrives twice finds its first arrival.
pub(super) async fn take_turn(db: &mut PgConnection, operator: &str) -> Result<()> {
    query!("SELECT name FROM operator WHERE name = $1 FOR NO KEY UPDATE", operator)
        .fetch_optional(db)
        .await?;
    Ok(())
}

impl Store {
    pub async fn actions(
        &self,
        visibility: &Visibility,
        filter: &ActionFilter,
        period: Period,
        page: Page,
    ) -> Result<Actions> {
        let mut rows = query_file!(
            "sql/read_actions.sql",
            &visibility.tenant_ids(),
            visibility.venue_wide,
            filter.operator,
            filter.verb.as_ref().map(text),
            period.from,
            period.to,
            filter.reference.map(|it| uuid(it.0)),
            filter.incident,
            page.cursor,
            page.rows(),
        )
        .fetch_all(&self.pool)
        .await?;
        let next_cursor = page.cut(&mut rows, |row| row.id);
        let actions = rows.into_iter().map(|row| {
            Ok(Action {
                id: row.id,
                at: row.at,
                operator: row.operator,
                verb: parse(&row.verb)?,
                tenant: row.tenant,
                reference: row.reference.map(reference),
                incident: row.incident,
                subject: row.subject,
                note: row.note,
            })
        });
        Ok(Actions { actions: actions.collect::<Result<_>>()?, next_cursor })
    }
}
