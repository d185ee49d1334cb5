//! The escalation queue. It is a view of the UNKNOWN intents, not a table, so an entry closes by itself
//! in the transaction that records the evidence.

use super::actions::{NewAction, take_turn};
use super::{ActionError, ActionResult, Page, Visibility};
use crate::decide::Decision;
use crate::read::read_intents;
use crate::rows::{column, intent_key, key_columns, parse, text, uuid};
use crate::{Result, Store};
use domain::{Catalog, Intent, IntentKey, Signal, Timestamp};
use protocol::operator::{Escalations, Held, IntentSummary, MAX_SELECTED, Selection, Verb};
use protocol::problem::Problem;
use sqlx::{PgConnection, query, query_file_as, query_file_scalar, query_scalar};
use std::collections::BTreeSet;
use uuid::Uuid;

/// In one transaction, which keeps evidence about them waiting.
const REQUERIES_AT_ONCE: usize = 1_000;

struct SummaryRow {
    tenant: String,
    escalated_at: Option<Timestamp>,
    held: String,
    assignee: Option<String>,
    awaits_approval: bool,
}

struct EscalationRow {
    tenant_id: i32,
    reference: Uuid,
    venue: String,
    place: i64,
}

impl Store {
    pub async fn escalations(
        &self,
        visibility: &Visibility,
        selection: &Selection,
        page: Page,
    ) -> Result<Escalations> {
        let mut tx = self.snapshot().await?;
        let mut rows = list(&mut tx, visibility, selection, page).await?;
        let next_cursor = page.cut(&mut rows, |row| row.place);
        let keys = column(&rows, |row| intent_key(row.tenant_id, row.reference));
        let listed = summaries(&mut tx, &self.catalog(), &keys).await?;
        let count = query_file_scalar!(
            "sql/count_escalations.sql",
            &visibility.tenant_ids(),
            selection.venue,
            selection.kind.as_ref().map(text),
            selection.assignee,
        );
        let total = count.fetch_one(&mut *tx).await?.unsigned_abs();
        tx.commit().await?;
        let escalations = listed.into_iter().map(|(_, summary)| summary).collect();
        Ok(Escalations { escalations, total, next_cursor })
    }

    /// Each with its venue. There is at least one.
    pub async fn selected_escalations(
        &self,
        visibility: &Visibility,
        selection: &Selection,
    ) -> ActionResult<Vec<(IntentKey, String)>> {
        let page = Page { cursor: None, limit: MAX_SELECTED };
        let rows = list(&mut *self.pool.acquire().await?, visibility, selection, page).await?;
        if rows.is_empty() {
            return Err(ActionError::conflict("nothing in the escalation queue matches the selection"));
        }
        if rows.len() > MAX_SELECTED as usize {
            let complaint =
                format!("matches over {MAX_SELECTED} escalations; narrow it by tenant, kind or time");
            return Err(Problem::invalid("select", complaint).into());
        }
        Ok(rows.into_iter().map(|row| (intent_key(row.tenant_id, row.reference), row.venue)).collect())
    }

    /// Those that exist, in the order of `keys`.
    pub async fn summaries(&self, keys: &[IntentKey]) -> Result<Vec<(Intent, IntentSummary)>> {
        if keys.is_empty() {
            return Ok(Vec::new());
        }
        let mut tx = self.snapshot().await?;
        let found = summaries(&mut tx, &self.catalog(), keys).await?;
        tx.commit().await?;
        Ok(found)
    }

    /// Has the venue asked now about those of the intents that it can be asked about, and returns how many those are.
    /// It never sends an intent (invariant 3).
    pub async fn requery(&self, by: &str, keys: &[IntentKey], note: &str) -> ActionResult<u64> {
        let (mut count, mut obstacle) = (0, None);
        // The words may be about any of the tenants, so with several they are recorded once, for none.
        let is_shared = keys.iter().any(|key| key.tenant != keys[0].tenant);
        if is_shared && !note.is_empty() {
            let action = NewAction::new(by, Verb::Requery, "about intents of several tenants").because(note);
            action.write(&mut *self.pool.acquire().await?).await?;
        }
        for batch in keys.chunks(REQUERIES_AT_ONCE) {
            let action = || NewAction::new(by, Verb::Requery, "").because(if is_shared { "" } else { note });
            let obstacles: ActionResult<_> = decide!(self, |db| requery(self, db, action(), batch));
            let obstacles = obstacles?;
            count += batch.len() - obstacles.len();
            obstacle = obstacle.or(obstacles.first().copied());
        }
        match obstacle.filter(|_| count == 0) {
            Some(obstacle) => Err(ActionError::conflict(obstacle)),
            None => Ok(count as u64),
        }
    }

    pub async fn assign(&self, by: &str, keys: &[IntentKey], assignee: Option<&str>) -> Result<()> {
        // In one order, so that two operators' assignments cannot deadlock.
        let (tenants, refs) = key_columns(BTreeSet::from_iter(keys.iter().copied()));
        let statement = match assignee {
            Some(name) => query!(
                "INSERT INTO assignment (tenant_id, ref, operator) SELECT *, $3 FROM unnest($1::int[], $2::uuid[])
                 ON CONFLICT (ref, tenant_id) DO UPDATE SET operator = $3",
                &tenants,
                &refs,
                name,
            ),
            None => query!(
                "DELETE FROM assignment WHERE (tenant_id, ref) IN (SELECT * FROM unnest($1::int[], $2::uuid[]))",
                &tenants,
                &refs
            ),
        };
        let mut tx = self.pool.begin().await?;
        statement.execute(&mut *tx).await?;
        let subject = format!("to {}", assignee.unwrap_or("nobody"));
        NewAction::new(by, Verb::Assign, subject).write_about_each(&mut tx, keys).await?;
        crate::commit(tx).await
    }

    /// The same words again within a minute are taken for a repeated request, and are not recorded.
    pub async fn comment(&self, by: &str, key: IntentKey, text: &str) -> Result<()> {
        let mut tx = self.pool.begin().await?;
        take_turn(&mut tx, by).await?;
        let is_repeat = query_scalar!(
            r#"SELECT EXISTS (SELECT FROM action WHERE (ref, tenant_id, operator, verb, note) = ($1, $2, $3, 'comment', $4)
                 AND at > now() - interval '1 min') AS "yes!""#,
            uuid(key.reference.0),
            key.tenant.0,
            by,
            text,
        );
        if !is_repeat.fetch_one(&mut *tx).await? {
            NewAction::new(by, Verb::Comment, "").about(key).because(text).write(&mut tx).await?;
        }
        crate::commit(tx).await
    }
}

async fn list(
    db: &mut PgConnection,
    visibility: &Visibility,
    selection: &Selection,
    page: Page,
) -> Result<Vec<EscalationRow>> {
    let refs = selection.refs.as_ref().map(|refs| column(refs, |it| uuid(it.0)));
    let rows = query_file_as!(
        EscalationRow,
        "sql/list_escalations.sql",
        &visibility.tenant_ids(),
        selection.venue,
        selection.kind.as_ref().map(text),
        selection.assignee,
        refs.as_deref(),
        selection.escalated_by,
        page.cursor,
        page.rows(),
    );
    Ok(rows.fetch_all(db).await?)
}

/// Returns the obstacle of each intent that could not be asked about.
async fn requery(
    store: &Store,
    db: &mut PgConnection,
    action: NewAction<'_>,
    keys: &[IntentKey],
) -> ActionResult<Vec<&'static str>> {
    let mut decision = Decision::begin(store, db).await?;
    decision.decider.lock(&mut decision.tables, keys.into()).await?;
    let (mut asked, mut obstacles) = (Vec::new(), Vec::new());
    for &key in keys {
        let intent = decision.decider.intent(key).ok_or_else(|| ActionError::no_such("intent"))?;
        match intent.obstacle_to_query(&decision.decider.db().catalog) {
            Some(obstacle) => obstacles.push(obstacle),
            None => asked.push(key),
        }
    }
    decision.apply(&column(&asked, |key| (*key, Signal::Requery))).await?;
    action.write_about_each(decision.connection(), &asked).await?;
    decision.commit().await?;
    Ok(obstacles)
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
