//! The append-only record: who did what, when and why.

use crate::Result;
use crate::rows::{text, uuid};
use domain::{Ref, TenantId};
use protocol::operator::Verb;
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
