use super::{Period, SortKey, Span};
use crate::rows::{IntentRow, column, intent_key, key_columns, text, uuid};
use crate::{Result, Store};
use domain::{AccountKey, Intent, IntentKey, Kind, State, Tag, TenantId};
use sqlx::{PgConnection, PgTransaction, query_file_as, query_file_scalar, query_scalar};

/// With more, so much is in transit that reading the whole phase soon fills a page.
const MOST_TIMERS: usize = 10_000;

pub struct ListFilter {
    pub tenant: TenantId,
    pub account: Option<AccountKey>,
    pub states: Vec<State>,
    pub kind: Option<Kind>,
    pub tag: Option<Tag>,
    pub instrument: Option<String>,
    /// Of the receipt.
    pub period: Period,
}

pub(super) fn sort_key(intent: &Intent) -> SortKey {
    SortKey { at: intent.received_at, number: intent.seq }
}

/// Those that exist, in the order of `keys`.
pub(crate) async fn read_intents(
    db: &mut PgConnection,
    keys: impl IntoIterator<Item = IntentKey>,
) -> Result<Vec<Intent>> {
    let (tenants, refs) = key_columns(keys);
    let rows = query_file_as!(IntentRow, "sql/read_intents.sql", &tenants, &refs).fetch_all(db).await?;
    rows.into_iter().map(IntentRow::for_reading).collect()
}

impl Store {
    /// For a read of several statements that must agree with each other.
    pub(crate) async fn snapshot(&self) -> Result<PgTransaction<'static>> {
        Ok(self.pool.begin_with("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY").await?)
    }

    pub async fn intent(&self, key: IntentKey) -> Result<Option<Intent>> {
        Ok(self.intents(&[key]).await?.pop())
    }

    /// Those that exist.
    pub async fn intents(&self, keys: &[IntentKey]) -> Result<Vec<Intent>> {
        read_intents(&mut *self.pool.acquire().await?, keys.iter().copied()).await
    }

    /// A page and, unless it is the last, the key beyond which the next begins.
    pub async fn list(
        &self,
        filter: &ListFilter,
        span: Span,
        limit: u32,
    ) -> Result<(Vec<Intent>, Option<SortKey>)> {
        let read = |span| self.list_now(filter, span, limit + 1);
        let (mut page, read_through) =
            self.read_without_gaps(span.within(filter.period), sort_key, read).await?;
        let has_more = page.len() > limit as usize;
        page.truncate(limit as usize);
        let next = page.last().filter(|_| has_more).map(sort_key).or(read_through);
        Ok((page, next))
    }

    async fn list_now(&self, filter: &ListFilter, span: Span, limit: u32) -> Result<Vec<Intent>> {
        // The planner expects few rows to pass the filters, and would rather read a whole phase and sort it.
        const BEGIN: &str = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; SET LOCAL enable_sort = off";
        let mut tx = self.pool.begin_with(BEGIN).await?;
        let mut states = filter.states.clone();
        states.retain(|state| filter.kind != Some(Kind::Place) || *state != State::VenueConfirmedApplied);

        // Three more states share a phase with the live orders, of which there may be millions. Unless those are wanted
        // too, partly filled orders are found by their own index, and intents in transit by their timers.
        let mut timed = Vec::new();
        let mut skips_live = !states.contains(&State::VenueConfirmedLive);
        if skips_live && states.iter().any(|state| state.is_in_transit()) {
            let timers = query_scalar!(
                r#"SELECT unnest(refs) AS "reference!" FROM watch WHERE tenant_id = $1 LIMIT $2"#,
                filter.tenant.0,
                MOST_TIMERS as i64 + 1,
            );
            timed = timers.fetch_all(&mut *tx).await?;
            skips_live = timed.len() <= MOST_TIMERS;
        }
        let page = query_file_scalar!(
            "sql/list_intents.sql",
            filter.tenant.0,
            filter.account.map(|account| uuid(account.0)),
            &column(&states, text),
            filter.kind.as_ref().map(text),
            filter.tag.as_ref().map(Tag::expose),
            filter.instrument,
            span.after.at,
            span.after.number,
            span.before.at,
            span.before.number,
            span.is_descending,
            i64::from(limit),
            skips_live,
            &timed,
        )
        .fetch_all(&mut *tx)
        .await?;
        let intents =
            read_intents(&mut tx, column(&page, |listed| intent_key(filter.tenant.0, *listed))).await?;
        tx.commit().await?;
        Ok(intents)
    }
}
