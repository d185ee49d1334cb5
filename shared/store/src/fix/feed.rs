//! The feed that the link makes. It is in the ledger's own database, so what has been booked is never read again.

use crate::{Error, Result, Store};
use protocol::venue::Reports;
use serde_json::value::RawValue;
use sqlx::query;

impl Store {
    pub async fn fix_feed(&self, venue: &str, after: u64) -> Result<Reports<Box<RawValue>>> {
        let rows = query!(
            r#"SELECT journal_id::text AS "journal_id!", ends_at AS "ends_at?", records AS "records?"
               FROM fix_session LEFT JOIN (
                 SELECT ends_at, records FROM fix_feed WHERE venue = $1 AND ends_at > $2 ORDER BY ends_at LIMIT 50) page ON true
               WHERE venue = $1 ORDER BY ends_at"#,
            venue,
            after as i64,
        );
        let rows = rows.fetch_all(&self.pool).await?;
        let last = rows.last().ok_or(sqlx::Error::RowNotFound)?;
        let next = last.ends_at.map_or(after, |end| end as u64);
        let mut page = Reports { journal_id: last.journal_id.clone(), reports: Vec::new(), next };
        for records in rows.iter().filter_map(|row| row.records.as_ref()) {
            page.reports
                .extend(serde_json::from_str::<Vec<_>>(records).map_err(|_| Error::Corrupt("FIX feed"))?);
        }
        Ok(page)
    }

    pub async fn prune_fix_feed(&self, venue: &str) -> Result<()> {
        query!(
            "DELETE FROM fix_feed WHERE venue = $1 AND ends_at <= (
               SELECT after FROM feed JOIN fix_session USING (venue) JOIN venue ON name = feed.venue
               WHERE name = $1 AND journal_ids[feed.journal] = journal_id::text)",
            venue
        )
        .execute(&self.pool)
        .await?;
        Ok(())
    }
}
