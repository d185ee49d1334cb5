//! The escalation queue. It is a view of the UNKNOWN shelf, not a table, so an entry closes by itself
//! in the transaction that records the evidence.

use super::actions::Line;
use super::{Acted, ActionError, Page, Sight};
use crate::decide::Decision;
use crate::rows::{Columns, by_keys, intent_columns, uuid};
use crate::{Result, Store};
use domain::{Decimal, Intent, IntentKey, Kind, Signal, State};
use protocol::operator::{EscalationFilter, Escalations, Held, IntentSummary, Verb};
use sqlx::{PgConnection, query};

/// When an UNKNOWN intent `i` at the venue `v` is escalated.
macro_rules! escalates_at {
    () => {
        "(i.changed_at + v.escalate_after_ms * interval '1 ms')"
    };
}
pub(super) use escalates_at;

/// The columns that [`summary`] reads, for the intents `i` that the argument selects.
macro_rules! summaries {
    ($($intents:tt)*) => {
        concat!(
            "SELECT i.seq, ", intent_columns!(), ", (SELECT name FROM tenant WHERE id = i.tenant_id),
                CASE WHEN i.shelf = 'UNKNOWN' AND ", escalates_at!(), " <= now() THEN ", escalates_at!(), " END,
                coalesce((SELECT hold FROM intent WHERE (ref, tenant_id) = (i.target, i.tenant_id)), i.hold)::text,
                (SELECT operator FROM assignment WHERE (ref, tenant_id) = (i.ref, i.tenant_id)),
                EXISTS (SELECT FROM proposal
                        WHERE (ref, tenant_id, revision, status) = (i.ref, i.tenant_id, i.revision, 'pending'))
             FROM (", $($intents)*, ") i LEFT JOIN venue v ON v.name = i.venue ORDER BY i.seq"
        )
    };
}

/// The queue of the tenant `t`, at the venue `$2` and assigned to `$3` if those are given.
macro_rules! queue {
    () => {
        concat!(
            "FROM intent i JOIN venue v ON v.name = i.venue
             WHERE i.tenant_id = t.id AND i.shelf = 'UNKNOWN' AND ($2::text IS NULL OR i.venue = $2) AND ",
            escalates_at!(),
            " <= now() AND ($3::text IS NULL
                OR (i.ref, i.tenant_id) IN (SELECT ref, tenant_id FROM assignment WHERE operator = $3))"
        )
    };
}

impl Store {
    pub async fn escalations(
        &self,
        sight: &Sight,
        filter: &EscalationFilter,
        page: Page,
    ) -> Result<Escalations> {
        const PAGE: &str = summaries!(
            "SELECT i.* FROM unnest($1::int[]) t (id), LATERAL (SELECT i.* ",
            queue!(),
            " AND i.seq > coalesce($4::bigint, -1) ORDER BY i.seq LIMIT $5) i ORDER BY i.seq LIMIT $5"
        );
        const TOTAL: &str = concat!(
            "SELECT coalesce(sum(count), 0)::bigint FROM unnest($1::int[]) t (id), LATERAL (SELECT count(*) ",
            queue!(),
            ") each"
        );
        let select = |sql| sight.query(sql).bind(&filter.venue).bind(&filter.assignee);
        let rows = select(PAGE).bind(page.cursor).bind(page.rows()).fetch_all(&self.pool).await?;
        let (escalations, next_cursor) = page.read(&rows, |row| Ok(summary(row)?.1))?;
        let total = Columns::of(&select(TOTAL).fetch_one(&self.pool).await?).total()?;
        Ok(Escalations { escalations, total, next_cursor })
    }

    /// Those that exist, oldest first.
    pub async fn summaries(&self, keys: &[IntentKey]) -> Result<Vec<(Intent, IntentSummary)>> {
        const SQL: &str = summaries!(
            "SELECT i.* FROM unnest($1::int[], $2::uuid[]) k (tenant_id, ref),
             LATERAL (SELECT * FROM intent WHERE (ref, tenant_id) = (k.ref, k.tenant_id) LIMIT 1) i"
        );
        by_keys(SQL, keys, |key| *key)
            .fetch_all(&self.pool)
            .await?
            .iter()
            .map(Columns::of)
            .map(summary)
            .collect()
    }

    /// Has the venue asked about the intent now. It never sends the intent (invariant 3).
    pub async fn requery(&self, by: &str, key: IntentKey, note: &str) -> Acted<()> {
        decide!(self, |db| requery(self, db, Line::new(by, Verb::Requery, "").because(note), key))
    }

    pub async fn assign(&self, by: &str, key: IntentKey, assignee: Option<&str>) -> Result<()> {
        const SET: &str = "
            INSERT INTO assignment (ref, tenant_id, operator) VALUES ($1, $2, $3)
            ON CONFLICT (ref, tenant_id) DO UPDATE SET operator = $3";
        const CLEAR: &str = "DELETE FROM assignment WHERE (ref, tenant_id) = ($1, $2)";
        let statement = |sql| query(sql).bind(uuid(key.reference.0)).bind(key.tenant.0);
        let mut tx = self.pool.begin().await?;
        assignee.map_or_else(|| statement(CLEAR), |name| statement(SET).bind(name)).execute(&mut *tx).await?;
        let subject = format!("to {}", assignee.unwrap_or("nobody"));
        Line::new(by, Verb::Assign, subject).about(key).write(&mut tx).await?;
        crate::commit(tx).await
    }

    pub async fn comment(&self, by: &str, key: IntentKey, text: &str) -> Result<()> {
        Line::new(by, Verb::Comment, "")
            .about(key)
            .because(text)
            .write(&mut *self.pool.acquire().await?)
            .await
    }
}

async fn requery(store: &Store, db: &mut PgConnection, line: Line<'_>, key: IntentKey) -> Acted<()> {
    let mut decision = Decision::begin(store, db, []).await?;
    decision.hear(&[(key, Signal::Requery)]).await?;
    let intent = decision.book.intent(key).ok_or_else(|| ActionError::no_such("intent"))?;
    if intent.is_unsent() || intent.state == State::RejectedPreDispatch || intent.kind == Kind::CancelAll {
        return Err(ActionError::conflict("it has not gone to the venue, so there is nothing to ask"));
    }
    let venue = intent.route.venue.as_ref().and_then(|name| decision.book.catalog().venue(name));
    if !venue.is_some_and(|venue| venue.can_query || (venue.can_fence && intent.state == State::Unknown)) {
        return Err(ActionError::conflict("its venue answers no queries; ask the venue's staff"));
    }
    line.about(key).write(decision.db).await?;
    decision.commit().await?;
    Ok(())
}

fn summary(mut row: Columns) -> Result<(Intent, IntentSummary)> {
    let (_position, intent): (i64, _) = (row.get()?, row.intent()?);
    let (tenant, escalated_at, amount): (_, _, Decimal) = (row.get()?, row.get()?, row.parse()?);
    let (quantity, price) = match intent.payload.as_ref().map(|payload| &payload.action) {
        Some(domain::Action::Amend { quantity, price, .. }) => (quantity.as_ref(), price.as_ref()),
        _ => intent.terms(),
    };
    let doubt = intent.progress.doubt.clone().unwrap_or_default();
    let summary = IntentSummary {
        tenant,
        reference: intent.key.reference,
        kind: intent.kind,
        state: intent.state,
        venue: intent.route.venue.clone(),
        instrument: intent.route.instrument.clone(),
        side: intent.route.side,
        quantity: quantity.cloned(),
        price: price.cloned(),
        target: intent.target,
        payload_hash: intent.hash,
        claim_epoch: intent.claim_epoch(),
        received_at: intent.received_at,
        permit_at: intent.permit.map(|permit| permit.at),
        changed_at: intent.changed_at,
        escalated_at,
        queries: doubt.queries,
        signals: doubt.signals,
        held: intent.held_from().map(|balance| Held { asset: balance.of, amount }),
        assignee: row.get()?,
        awaits_approval: row.get()?,
    };
    Ok((intent, summary))
}
