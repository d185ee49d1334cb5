//! The numbered events that client streams follow.

use crate::rows::{Columns, column};
use crate::{Error, Result, Store};
use domain::{Change, TenantId, Timestamp};
use protocol::topics::Envelope;
use sqlx::{query, query_as};

/// A row of events. The stamp tells it from a row that took its number after history was lost.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct EventCursor {
    pub seq: i64,
    pub stamp: i64,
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

/// The cursor's own row comes first, to show that it is still there. Bodies stop at about 500 kB.
macro_rules! page {
    ($scope:literal) => {
        concat!(
            "SELECT seq, at, tenant_id, octet_length(body) = length('[]'), CASE WHEN is_wanted THEN body END FROM (
                SELECT *, sum(CASE WHEN is_wanted THEN octet_length(body) ELSE 0 END)
                    OVER (ORDER BY seq ROWS BETWEEN UNBOUNDED PRECEDING AND 2 PRECEDING) AS bytes_before
                FROM (SELECT seq, at, tenant_id, body,
                             tenant_id = ANY ($2) AND ($3::bigint IS NULL OR $3 = ANY (lanes)) AND seq >= $4 AS is_wanted
                      FROM event WHERE seq >= $1 AND ",
            $scope,
            " ORDER BY seq LIMIT 1000) e) e
             WHERE coalesce(bytes_before, 0) < 500000 ORDER BY seq"
        )
    };
}

impl Store {
    /// The latest row of one tenant, or of any.
    pub async fn last_event(&self, tenant: Option<TenantId>) -> Result<EventCursor> {
        const SQL: &str =
            "SELECT seq, at FROM event WHERE $1::int IS NULL OR tenant_id = $1 ORDER BY seq DESC LIMIT 1";
        const OF_TENANT: &str = "
            SELECT seq, at FROM event WHERE tenant_id = ANY (ARRAY[$1::int]) ORDER BY tenant_id DESC, seq DESC LIMIT 1";
        let last =
            query_as(if tenant.is_some() { OF_TENANT } else { SQL }).bind(tenant.map(|tenant| tenant.0));
        let last: Option<(i64, Timestamp)> = last.fetch_optional(&self.pool).await?;
        Ok(last.map(|(seq, at)| EventCursor { seq, stamp: at.timestamp_micros() }).unwrap_or_default())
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
        self.event_page(page!("tenant_id = ($2)[1]"), from, &[tenant], lane, is_read).await
    }

    /// Every row after `after`, with the changes of `tenants`.
    pub async fn events_after(&self, tenants: &[TenantId], after: EventCursor) -> Result<EventPage> {
        let mut page = self.event_page(page!("true"), after, tenants, None, true).await?;
        if let EventPage::Rows(rows) = &mut page {
            rows.retain(|row| row.cursor != after);
        }
        Ok(page)
    }

    async fn event_page(
        &self,
        sql: &'static str,
        from: EventCursor,
        tenants: &[TenantId],
        lane: Option<u32>,
        is_read: bool,
    ) -> Result<EventPage> {
        let tenants = column(tenants, |tenant| tenant.0);
        let wanted_from = from.seq.saturating_add(is_read.into());
        let page = query(sql).bind(from.seq).bind(tenants).bind(lane.map(i64::from)).bind(wanted_from);
        let mut rows = Vec::new();
        for row in &page.fetch_all(&self.pool).await? {
            let mut row = Columns::of(row);
            let cursor = EventCursor { seq: row.get()?, stamp: row.get::<Timestamp>()?.timestamp_micros() };
            let (tenant, has_expired) = (TenantId(row.get()?), row.get::<bool>()?);
            if has_expired && cursor.seq >= wanted_from {
                return Ok(EventPage::Lost);
            }
            let changes = row.get::<Option<&str>>()?.map(changes_in).transpose()?.unwrap_or_default();
            rows.push(EventRow { cursor, tenant, changes });
        }
        let is_there = from == EventCursor::default() || rows.first().is_some_and(|row| row.cursor == from);
        Ok(if is_there { EventPage::Rows(rows) } else { EventPage::Lost })
    }
}

pub(crate) fn changes_in(body: &str) -> Result<Vec<Change>> {
    let envelopes: Vec<Envelope<Change>> =
        serde_json::from_str(body).map_err(|_| Error::Link("a stored event is unreadable".into()))?;
    Ok(envelopes.into_iter().map(|envelope| envelope.message).collect())
}
