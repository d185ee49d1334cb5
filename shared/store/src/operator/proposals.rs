//! Attestations and adjustments: proposed by one operator, and applied by another's approval.

use super::actions::NewAction;
use super::{ActionError, ActionResult, Page, Visibility, incidents};
use crate::decide::{Decision, post};
use crate::rows::{parse, reference, text, uuid};
use crate::{Error, Result, Store};
use domain::{
    AccountId, Decimal, Entry, EntryKind, Intent, IntentKey, PositionKey, Postings, Proof, Record, TenantId,
    Timestamp,
};
use protocol::operator::{Proposal, ProposalFilter, ProposalStatus, Proposals, Proposed, Verb};
use protocol::problem::ProblemCode;
use sqlx::{PgConnection, query, query_file_as, query_scalar, raw_sql};
use std::collections::BTreeMap;
use uuid::Uuid;

impl Store {
    pub async fn proposals(
        &self,
        visibility: &Visibility,
        filter: &ProposalFilter,
        page: Page,
    ) -> Result<Proposals> {
        let mut rows = query_file_as!(
            ProposalRow,
            "sql/list_proposals.sql",
            &visibility.tenant_ids(),
            filter.status.as_ref().map(text),
            filter.reference.map(|it| uuid(it.0)),
            filter.incident,
            page.cursor,
            page.rows(),
        )
        .fetch_all(&self.pool)
        .await?;
        let next_cursor = page.cut(&mut rows, |row| row.id);
        Ok(Proposals {
            proposals: rows.into_iter().map(ProposalRow::decode).collect::<Result<_>>()?,
            next_cursor,
        })
    }

    pub async fn proposal(&self, visibility: &Visibility, id: i64) -> ActionResult<Proposal> {
        find(&mut *self.pool.acquire().await?, visibility, id).await
    }

    /// Proposes an attestation, and returns the proposal's id. It is tried out at once, so that a mistake shows now.
    pub async fn attest(&self, by: &str, key: IntentKey, proof: &Proof, evidence: &str) -> ActionResult<i64> {
        decide!(self, |db| async {
            let mut decision = Decision::begin(self, db).await?;
            let intent = attest(&mut decision, key, proof.clone()).await?;
            let account = intent.route.account_key.as_ref().map(text).unwrap_or_default();
            let change = proof.record().map_or(Proposed::Fence, |record| Proposed::Record {
                record: Box::new(with_account(record, &account)),
            });
            let action = NewAction::new(by, Verb::Propose, "").about(key).because(evidence);
            let id = insert(decision.connection(), action, Some(intent.revision), &change).await?;
            // Not the decision's own commit: what was decided waits for the approval.
            crate::confirmed(raw_sql("COMMIT").execute(decision.connection())).await?;
            ActionResult::Ok(id)
        })
    }

    /// Proposes a [`Proposed::Adjustment`], and returns the proposal's id.
    pub async fn adjust(
        &self,
        by: &str,
        tenant: TenantId,
        incident: Option<i64>,
        adjustment: &Proposed,
        evidence: &str,
    ) -> Result<i64> {
        let action = NewAction {
            tenant: Some(tenant),
            incident,
            ..NewAction::new(by, Verb::Propose, "").because(evidence)
        };
        let mut tx = self.pool.begin().await?;
        let id = insert(&mut tx, action, None, adjustment).await?;
        crate::commit(tx).await?;
        Ok(id)
    }

    /// Applies the proposal, in the transaction that records its approval.
    pub async fn approve(&self, by: &str, visibility: &Visibility, id: i64, note: &str) -> ActionResult<()> {
        decide!(self, |db| approve(
            self,
            db,
            visibility,
            id,
            NewAction::new(by, Verb::Approve, "").because(note)
        ))
    }

    /// Whoever proposed it may decline it too, which withdraws it.
    pub async fn decline(&self, by: &str, visibility: &Visibility, id: i64, note: &str) -> ActionResult<()> {
        let mut tx = self.pool.begin().await?;
        close(&mut tx, visibility, id, NewAction::new(by, Verb::Decline, "").because(note)).await?;
        Ok(crate::commit(tx).await?)
    }
}

async fn insert(
    db: &mut PgConnection,
    action: NewAction<'_>,
    revision: Option<u32>,
    change: &Proposed,
) -> Result<i64> {
    let id = query_scalar!(
        "INSERT INTO proposal (tenant_id, ref, revision, incident, change, evidence, proposed_by)
         VALUES ($1, $2, $3, $4, $5, $6, $7) RETURNING id",
        action.tenant.map(|tenant| tenant.0),
        action.reference.map(|reference| uuid(reference.0)),
        revision.map(|revision| revision as i32),
        action.incident,
        serde_json::to_string(change).expect("a proposal serializes"),
        action.note,
        action.by,
    )
    .fetch_one(&mut *db)
    .await?;
    NewAction { subject: format!("proposal {id} ({change})"), ..action }.write(db).await?;
    Ok(id)
}

async fn approve(
    store: &Store,
    db: &mut PgConnection,
    visibility: &Visibility,
    id: i64,
    action: NewAction<'_>,
) -> ActionResult<()> {
    let mut decision = Decision::begin(store, db).await?;
    // The intent is locked before the proposal's status is read, so evidence cannot slip in between.
    let seen = find(decision.connection(), visibility, id).await?;
    let tenant = decision
        .decider
        .db()
        .catalog
        .tenant_named(&seen.tenant)
        .ok_or_else(|| ActionError::no_such("tenant"))?
        .id;
    let key = seen.reference.map(|reference| IntentKey { tenant, reference });
    decision.decider.lock(&mut decision.tables, key.into_iter().collect()).await?;
    let by = action.by;
    let proposal = close(decision.connection(), visibility, id, action).await?;

    match (proposal.change, key) {
        (Proposed::Adjustment { account_key, instrument, quantity, balances }, _) => {
            if let Some(incident) = proposal.incident {
                let note = format!("Adjusted by proposal {id}.");
                incidents::resolve(decision.connection(), by, visibility, incident, &note).await?;
            }
            let position = PositionKey { tenant, account: account_key, instrument };
            book_adjustment(&mut decision, position, quantity, balances).await?;
        }
        (Proposed::Record { record }, Some(key)) => {
            let account = decision.decider.intent(key).and_then(|intent| intent.route.account.as_deref());
            let record = with_account(&record, account.unwrap_or_default());
            attest(&mut decision, key, Proof::Record(Box::new(record))).await?;
        }
        (Proposed::Fence, Some(key)) => {
            attest(&mut decision, key, Proof::Fence).await?;
        }
        (Proposed::Record { .. } | Proposed::Fence, None) => return Err(ActionError::no_such("intent")),
    }
    decision.commit().await?;
    Ok(())
}

async fn attest(decision: &mut Decision<'_>, key: IntentKey, proof: Proof) -> ActionResult<Intent> {
    decision.decider.attest(&mut decision.tables, key, proof).await
}

/// The record with another text for its account, and for its target's. A proposal is kept for ever, so it holds the
/// account's key in place of its name.
fn with_account(record: &Record, account: &str) -> Record {
    let target = record.target.as_deref().map(|target| Box::new(with_account(target, account)));
    Record { account: account.into(), target, ..record.clone() }
}

async fn book_adjustment(
    decision: &mut Decision<'_>,
    position: PositionKey,
    quantity: Decimal,
    mut balances: BTreeMap<String, Decimal>,
) -> Result<()> {
    let mark = query!(
        "UPDATE position SET adjusted = adjusted + $4::text::numeric WHERE (tenant_id, account_key, instrument) = ($1, $2, $3)",
        position.tenant.0,
        uuid(position.account.0),
        position.instrument,
        text(&quantity),
    );
    balances.retain(|_, amount| !amount.is_zero());
    let mut postings = Postings::default();
    let account = AccountId { key: position.account, tenant: position.tenant };
    postings.add(Entry::new(account, None, EntryKind::Adjustment, balances));
    postings.positions.insert(position, quantity);
    let now = decision.decider.db().now;
    post(decision.connection(), &postings, now).await?;
    mark.execute(decision.connection()).await?;
    Ok(())
}

/// Records `action`, an approval or a refusal, if the proposal is still pending.
async fn close(
    db: &mut PgConnection,
    visibility: &Visibility,
    id: i64,
    action: NewAction<'_>,
) -> ActionResult<Proposal> {
    let lock = query_scalar!(
        "SELECT tenant_id FROM proposal WHERE tenant_id = ANY ($1) AND id = $2 FOR UPDATE",
        &visibility.tenant_ids(),
        id
    );
    let tenant =
        TenantId(lock.fetch_optional(&mut *db).await?.ok_or_else(|| ActionError::no_such("proposal"))?);
    let proposal = find(db, visibility, id).await?;
    if proposal.status != ProposalStatus::Pending {
        return Err(ActionError::conflict(format!("the proposal is {} already", proposal.status)));
    }
    let is_approval = action.verb == Verb::Approve;
    if is_approval && proposal.proposed_by == action.by {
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
    let Proposal { reference, incident, ref change, .. } = proposal;
    let subject = format!("proposal {id} ({change})");
    NewAction { tenant: Some(tenant), reference, incident, subject, ..action }.write(db).await?;
    Ok(proposal)
}

async fn find(db: &mut PgConnection, visibility: &Visibility, id: i64) -> ActionResult<Proposal> {
    let row = query_file_as!(ProposalRow, "sql/read_proposal.sql", &visibility.tenant_ids(), id)
        .fetch_optional(db)
        .await?;
    Ok(row.ok_or_else(|| ActionError::no_such("proposal"))?.decode()?)
}

struct ProposalRow {
    id: i64,
    tenant: String,
    reference: Option<Uuid>,
    incident: Option<i64>,
    change: String,
    evidence: String,
    proposed_by: String,
    proposed_at: Timestamp,
    status: String,
    decided_by: Option<String>,
    decided_at: Option<Timestamp>,
    note: Option<String>,
}

impl ProposalRow {
    fn decode(self) -> Result<Proposal> {
        Ok(Proposal {
            id: self.id,
            tenant: self.tenant,
            reference: self.reference.map(reference),
            incident: self.incident,
            change: serde_json::from_str(&self.change).map_err(|_| Error::Corrupt("proposal"))?,
            evidence: self.evidence,
            proposed_by: self.proposed_by,
            proposed_at: self.proposed_at,
            status: parse(&self.status)?,
            decided_by: self.decided_by,
            decided_at: self.decided_at,
            note: self.note,
        })
    }
}
