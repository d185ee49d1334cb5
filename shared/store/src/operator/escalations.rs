//! The escalation queue. It is a view of the UNKNOWN intents, not a table, so an entry closes by itself
//! in the transaction that records the evidence.

use super::actions::NewAction;
use super::{ActionError, ActionResult, Page, Visibility};
use crate::decide::Decision;
use crate::read::read_intents;
use crate::rows::{column, intent_key, key_columns, parse, uuid};
use crate::{Result, Store};
use domain::{Catalog, Intent, IntentKey, Kind, Signal, State, Timestamp};
use protocol::operator::{EscalationFilter, Escalations, Held, IntentSummary, Verb};
use sqlx::{PgConnection, query, query_file, query_file_as, query_file_scalar};

struct SummaryRow {
    tenant: String,
    escalated_at: Option<Timestamp>,
    held: String,
    assignee: Option<String>,
    awaits_approval: bool,
}

impl Store {
    pub async fn escalations(
        &self,
        visibility: &Visibility,
        filter: &EscalationFilter,
        page: Page,
    ) -> Result<Escalations> {
        let (tenants, EscalationFilter { venue, assignee, .. }) = (visibility.tenant_ids(), filter);
        let (venue, assignee) = (venue.as_deref(), assignee.as_deref());
        let mut tx = self.snapshot().await?;
        let list =
            query_file!("sql/list_escalations.sql", &tenants, venue, assignee, page.cursor, page.rows());
        let mut rows = list.fetch_all(&mut *tx).await?;
        let next_cursor = page.cut(&mut rows, |row| row.seq);
        let listed = summaries(
            &mut tx,
            &self.catalog(),
            &column(&rows, |row| intent_key(row.tenant_id, row.reference)),
        )
        .await?;
        let total = query_file_scalar!("sql/count_escalations.sql", &tenants, venue, assignee)
            .fetch_one(&mut *tx)
            .await?;
        tx.commit().await?;
        let escalations = listed.into_iter().map(|(_, summary)| summary).collect();
        Ok(Escalations { escalations, total: total.unsigned_abs(), next_cursor })
    }

    /// Those that exist, oldest first.
    pub async fn summaries(&self, keys: &[IntentKey]) -> Result<Vec<(Intent, IntentSummary)>> {
        let mut tx = self.snapshot().await?;
        let mut found = summaries(&mut tx, &self.catalog(), keys).await?;
        tx.commit().await?;
        found.sort_by_key(|(intent, _)| intent.seq);
        Ok(found)
    }

    /// Has the venue asked about the intent now. It never sends the intent (invariant 3).
    pub async fn requery(&self, by: &str, key: IntentKey, note: &str) -> ActionResult<()> {
        decide!(self, |db| requery(self, db, NewAction::new(by, Verb::Requery, "").because(note), key))
    }

    pub async fn assign(&self, by: &str, key: IntentKey, assignee: Option<&str>) -> Result<()> {
        let (reference, tenant) = (uuid(key.reference.0), key.tenant.0);
        let statement = match assignee {
            Some(name) => query!(
                "INSERT INTO assignment (ref, tenant_id, operator) VALUES ($1, $2, $3)
                 ON CONFLICT (ref, tenant_id) DO UPDATE SET operator = $3",
                reference,
                tenant,
                name,
            ),
            None => query!("DELETE FROM assignment WHERE (ref, tenant_id) = ($1, $2)", reference, tenant),
        };
        let mut tx = self.pool.begin().await?;
        statement.execute(&mut *tx).await?;
        let subject = format!("to {}", assignee.unwrap_or("nobody"));
        NewAction::new(by, Verb::Assign, subject).about(key).write(&mut tx).await?;
        crate::commit(tx).await
    }

    pub async fn comment(&self, by: &str, key: IntentKey, text: &str) -> Result<()> {
        NewAction::new(by, Verb::Comment, "")
            .about(key)
            .because(text)
            .write(&mut *self.pool.acquire().await?)
            .await
    }
}

async fn requery(
    store: &Store,
    db: &mut PgConnection,
    action: NewAction<'_>,
    key: IntentKey,
) -> ActionResult<()> {
    let mut decision = Decision::begin(store, db).await?;
    decision.apply(&[(key, Signal::Requery)]).await?;
    let intent = decision.decider.intent(key).ok_or_else(|| ActionError::no_such("intent"))?;
    if intent.is_unsent() || intent.state == State::RejectedPreDispatch || intent.kind == Kind::CancelAll {
        return Err(ActionError::conflict("it has not gone to the venue, so there is nothing to ask"));
    }
    let venue = decision.decider.db().catalog.venue_of(&intent.route);
    if !venue.is_some_and(|venue| venue.can_query || (venue.can_fence && intent.state == State::Unknown)) {
        return Err(ActionError::conflict("its venue answers no queries; ask the venue's staff"));
    }
    action.about(key).write(decision.connection()).await?;
    decision.commit().await?;
    Ok(())
}

/// `db` must be in a snapshot, so that both statements find the same intents.
async fn summaries(
    db: &mut PgConnection,
    catalog: &Catalog,
    keys: &[IntentKey],
) -> Result<Vec<(Intent, IntentSummary)>> {
    let intents = read_intents(db, keys.iter().copied()).await?;
    let (tenants, refs) = key_columns(keys.iter().copied());
    let rows = query_file_as!(SummaryRow, "sql/intent_summaries.sql", &tenants, &refs).fetch_all(db).await?;
    intents.into_iter().zip(rows).map(|(intent, row)| summary(catalog, intent, row)).collect()
}

fn summary(catalog: &Catalog, intent: Intent, row: SummaryRow) -> Result<(Intent, IntentSummary)> {
    let SummaryRow { tenant, escalated_at, held, assignee, awaits_approval } = row;
    let amount = parse(&held)?;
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
        held: intent.held_from(catalog).map(|balance| Held { asset: balance.asset, amount }),
        assignee,
        awaits_approval,
    };
    Ok((intent, summary))
}
