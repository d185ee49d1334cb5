//! The numbered events that client streams follow.

use super::intents::read_intents;
use crate::rows::column;
use crate::{Error, Result, Store};
use domain::{Change, Intent, IntentKey, TenantId, Timestamp};
use protocol::topics::Envelope;
use sqlx::{PgConnection, query, query_file};

/// A row of events. The stamp tells it from a row that took its number after history was lost.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct EventCursor {
    pub seq: i64,
    pub stamp: i64,
}

impl EventCursor {
    fn new(seq: i64, at: Timestamp) -> Self {
        Self { seq, stamp: at.timestamp_micros() }
    }
}

pub struct EventRow {
    pub cursor: EventCursor,
    pub tenant: TenantId,
    /// Empty if the row has nothing that was asked for.
    pub changes: Vec<Change>,
}

pub enum EventPage {
    Rows(Vec<EventRow>),
    /// The cursor's row is gone: past retention, or from lost history.
    Lost,
}

impl Store {
    /// The latest row of one tenant, or of any.
    pub async fn last_event(&self, tenant: Option<TenantId>) -> Result<EventCursor> {
        let last = match tenant {
            // Written so, it can only use the tenant's index. With `=` the planner may walk back through all events.
            Some(tenant) => query!(
                "SELECT seq, at FROM event WHERE tenant_id = ANY (ARRAY[$1::int]) ORDER BY tenant_id DESC, seq DESC LIMIT 1",
                tenant.0,
            )
            .map(|row| EventCursor::new(row.seq, row.at))
            .fetch_optional(&self.pool)
            .await?,
            None => query!("SELECT seq, at FROM event ORDER BY seq DESC LIMIT 1")
                .map(|row| EventCursor::new(row.seq, row.at))
                .fetch_optional(&self.pool)
                .await?,
        };
        Ok(last.unwrap_or_default())
    }

    /// The row after which the tenant's events from this time on begin.
    pub async fn event_before(&self, tenant: TenantId, time: Timestamp) -> Result<EventCursor> {
        let row = query_file!("sql/event_before.sql", tenant.0, time).fetch_optional(&self.pool).await?;
        Ok(row.map(|row| EventCursor::new(row.seq, row.at)).unwrap_or_default())
    }

    /// One tenant's rows, beginning with the row at `from`, with the changes in `lane` if one is given.
    /// If `is_read`, that row's own changes are left out.
    pub async fn events_of(
        &self,
        tenant: TenantId,
        lane: Option<u32>,
        from: EventCursor,
        is_read: bool,
    ) -> Result<EventPage> {
        event_page(&mut *self.pool.acquire().await?, Some(tenant), from, &[tenant], lane, is_read).await
    }

    /// Every row after `after`, with the changes of `tenants`. Clients wait for it, so it runs as a batch does.
    pub async fn events_after(&self, tenants: &[TenantId], after: EventCursor) -> Result<EventPage> {
        let mut page = retry_on_conflict!(self, |db| event_page(db, None, after, tenants, None, true))?;
        if let EventPage::Rows(rows) = &mut page {
            rows.retain(|row| row.cursor != after);
        }
        Ok(page)
    }

    /// Like [`Self::intents`], and as quick as [`Self::events_after`].
    pub async fn intents_of_new_events(&self, keys: &[IntentKey]) -> Result<Vec<Intent>> {
        retry_on_conflict!(self, |db| read_intents(db, keys.iter().copied()))
    }
}

async fn event_page(
    db: &mut PgConnection,
    only_rows_of: Option<TenantId>,
    from: EventCursor,
    tenants: &[TenantId],
    lane: Option<u32>,
    is_read: bool,
) -> Result<EventPage> {
    let tenants = column(tenants, |tenant| tenant.0);
    let wanted_from = from.seq.saturating_add(is_read.into());
    let only_rows_of = only_rows_of.map(|tenant| tenant.0);
    let page = query_file!(
        "sql/read_events.sql",
        from.seq,
        &tenants,
        lane.map(i64::from),
        wanted_from,
        only_rows_of
    );
    let mut rows = Vec::new();
    for row in page.fetch_all(db).await? {
        if row.has_expired && row.seq >= wanted_from {
            return Ok(EventPage::Lost);
        }
        let changes = row.body.as_deref().map(changes_in).transpose()?.unwrap_or_default();
        rows.push(EventRow {
            cursor: EventCursor::new(row.seq, row.at),
            tenant: TenantId(row.tenant_id),
            changes,
        });
    }
    let is_there = from == EventCursor::default() || rows.first().is_some_and(|row| row.cursor == from);
    Ok(if is_there { EventPage::Rows(rows) } else { EventPage::Lost })
}

pub(crate) fn changes_in(body: &str) -> Result<Vec<Change>> {
    let envelopes: Vec<Envelope<Change>> = serde_json::from_str(body).map_err(|_| Error::Corrupt("event"))?;
    Ok(envelopes.into_iter().map(|envelope| envelope.message).collect())
}
