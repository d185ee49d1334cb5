//! Approving and declining.

use super::propose::leave_out_contested;
use super::read::{Stored, find};
use super::trial::{Trial, adjustment_postings, with_account};
use crate::Store;
use crate::decide::{Decision, post};
use crate::operator::{ActionError, ActionResult, NewAction, Visibility, incidents};
use crate::rows::{column, intent_key, key_columns, text, uuid};
use domain::{Decimal, IntentKey, PositionKey, Postings, Proof, Record};
use protocol::operator::{ProposalStatus, Proposed, Verb};
use protocol::problem::ProblemCode;
use sqlx::{PgConnection, query};

impl Store {
    /// Applies the proposal, in the transaction that records its approval.
    pub async fn approve(&self, by: &str, visibility: &Visibility, id: i64, note: &str) -> ActionResult<()> {
        let action = || NewAction::new(by, Verb::Approve, "").because(note);
        decide!(self, |db| approve(self, db, visibility, id, action()))
    }

    /// Whoever proposed it may decline it too, which withdraws it.
    pub async fn decline(&self, by: &str, visibility: &Visibility, id: i64, note: &str) -> ActionResult<()> {
        let mut tx = self.pool.begin().await?;
        close(&mut tx, visibility, id, NewAction::new(by, Verb::Decline, "").because(note)).await?;
        Ok(crate::commit(tx).await?)
    }
}

async fn approve(
    store: &Store,
    db: &mut PgConnection,
    visibility: &Visibility,
    id: i64,
    action: NewAction<'_>,
) -> ActionResult<()> {
    let (mut decision, by) = (Decision::begin(store, db).await?, action.by);
    let mut stored = close(decision.connection(), visibility, id, action).await?;
    let change = stored.proposal.change.clone();
    let applied = match change {
        Proposed::Fence => {
            let mut intents = proposed_intents(decision.connection(), id).await?;
            leave_out_contested(decision.connection(), &mut intents).await?;
            let fenced = decision.decider.attest_fences(&mut decision.tables, intents).await?;
            if fenced.is_empty() {
                return Err(overtaken());
            }
            column(&fenced, |(key, _)| *key)
        }
        Proposed::Record { record } => vec![book_record(&mut decision, &mut stored, &record).await?],
        Proposed::Adjustment { account_key, instrument, quantity, balances } => {
            let position = PositionKey { tenant: stored.tenants[0], account: account_key, instrument };
            lock_position(decision.connection(), &position).await?;
            check_effect(&mut decision, &mut stored).await?;
            if let Some(incident) = stored.proposal.incident {
                let note = format!("Adjusted by proposal {id}.");
                incidents::resolve(decision.connection(), by, visibility, incident, &note).await?;
            }
            let postings = adjustment_postings(&position, &quantity, &balances);
            book_adjustment(&mut decision, &position, &quantity, &postings).await?;
            Vec::new()
        }
    };
    let (tenants, refs) = key_columns(applied);
    // `+ 0` keeps the planner to the index on refs. From the proposal's, it would compare each intent with every other.
    query!(
        "UPDATE proposal_intent m SET is_applied = true FROM unnest($2::int[], $3::uuid[]) k (tenant_id, ref)
         WHERE (m.ref, m.tenant_id, m.proposal + 0) = (k.ref, k.tenant_id, $1)",
        id,
        &tenants,
        &refs,
    )
    .execute(decision.connection())
    .await?;
    decision.commit().await?;
    Ok(())
}

/// Each with the revision that the proposal holds for. Evidence can move an intent until it is locked.
async fn proposed_intents(db: &mut PgConnection, id: i64) -> ActionResult<Vec<(IntentKey, Option<u32>)>> {
    let rows =
        query!("SELECT tenant_id, ref AS reference, revision FROM proposal_intent WHERE proposal = $1", id);
    let rows = rows.fetch_all(db).await?;
    Ok(column(&rows, |row| (intent_key(row.tenant_id, row.reference), Some(row.revision.unsigned_abs()))))
}

fn overtaken() -> ActionError {
    ActionError::conflict("the proposal is overtaken")
}

async fn check_effect(decision: &mut Decision<'_>, stored: &mut Stored) -> ActionResult<()> {
    let catalog = decision.decider.db().catalog.clone();
    stored.work_out_effect(decision.connection(), &catalog).await?;
    let obstacle = stored.proposal.effect.take().and_then(|effect| effect.obstacle);
    obstacle.map_or(Ok(()), |obstacle| Err(ActionError::conflict(obstacle)))
}

async fn book_record(
    decision: &mut Decision<'_>,
    stored: &mut Stored,
    record: &Record,
) -> ActionResult<IntentKey> {
    let intents = proposed_intents(decision.connection(), stored.proposal.id).await?;
    let (key, revision) = intents.into_iter().next().ok_or_else(overtaken)?;
    let Decision { decider, tables } = decision;
    decider.lock(tables, vec![key]).await?;
    let intent =
        decider.intent(key).filter(|intent| Some(intent.revision) == revision).ok_or_else(overtaken)?;
    let (record, account) =
        (with_account(record, intent.route.account.as_deref().unwrap_or_default()), intent.route.account_key);
    let unusual_figures = decider.unusual_figures(key, &record);
    decider.attest::<_, ActionError>(tables, key, Proof::Record(Box::new(record))).await?;

    stored.trial.get_or_insert_with(|| Trial { unusual_figures, ..Trial::of(account, decider.postings()) });
    check_effect(decision, stored).await?;
    Ok(key)
}

/// Until the commit, no audit, fill or withdrawal then changes what the adjustment is checked against.
async fn lock_position(db: &mut PgConnection, position: &PositionKey) -> ActionResult<()> {
    let (tenant, account, instrument) = (position.tenant.0, uuid(position.account.0), &position.instrument);
    query!(
        "SELECT (SELECT count(*) FROM (SELECT FROM position_gap
                 WHERE (tenant_id, account_key, instrument) = ($1, $2, $3) FOR UPDATE) gaps) AS gaps,
           (SELECT count(*) FROM (SELECT FROM balance
            WHERE (tenant_id, account_key) = ($1, $2) ORDER BY asset FOR UPDATE) balances) AS balances,
           (SELECT count(*) FROM (SELECT FROM position
            WHERE (tenant_id, account_key, instrument) = ($1, $2, $3) FOR UPDATE) positions) AS positions",
        tenant,
        account,
        instrument,
    )
    .fetch_one(db)
    .await?;
    Ok(())
}

async fn book_adjustment(
    decision: &mut Decision<'_>,
    position: &PositionKey,
    quantity: &Decimal,
    postings: &Postings,
) -> ActionResult<()> {
    let now = decision.decider.db().now;
    post(decision.connection(), postings, now).await?;
    // With its gap gone, even a difference of the same size opens a new incident.
    query!(
        "WITH gap AS (
           DELETE FROM position_gap WHERE (tenant_id, account_key, instrument) = ($1, $2, $3) AND $4::text::numeric <> 0
             AND incident NOT IN (SELECT id FROM incident WHERE resolved_at IS NULL))
         UPDATE position SET adjusted = adjusted + $4::text::numeric WHERE (tenant_id, account_key, instrument) = ($1, $2, $3)",
        position.tenant.0,
        uuid(position.account.0),
        position.instrument,
        text(quantity),
    )
    .execute(decision.connection())
    .await?;
    Ok(())
}

/// Records `action`, an approval or a refusal, if the proposal is still pending. Returns it as it was.
async fn close(
    db: &mut PgConnection,
    visibility: &Visibility,
    id: i64,
    action: NewAction<'_>,
) -> ActionResult<Stored> {
    query!(
        "SELECT id FROM proposal WHERE tenant_ids <@ $1 AND id = $2 FOR UPDATE",
        &visibility.tenant_ids(),
        id
    )
    .fetch_optional(&mut *db)
    .await?;
    let stored = find(db, visibility, id).await?;
    match (stored.proposal.status, &stored.proposal.decided_by) {
        (ProposalStatus::Pending, _) => {}
        (status, Some(by)) => {
            return Err(ActionError::conflict(format!("{by} has {status} the proposal already")));
        }
        (_, None) => return Err(overtaken()),
    }
    let is_approval = action.verb == Verb::Approve;
    if is_approval && stored.proposal.proposed_by == action.by {
        return Err(ActionError::new(
            ProblemCode::Forbidden,
            "you proposed it, so another operator must approve",
        ));
    }
    let status = if is_approval { ProposalStatus::Approved } else { ProposalStatus::Declined };
    query!(
        "UPDATE proposal SET status = $2, decided_by = $3, decided_at = now(), note = $4 WHERE id = $1",
        id,
        text(&status),
        action.by,
        action.note
    )
    .execute(&mut *db)
    .await?;
    stored.record(db, action).await?;
    Ok(stored)
}
