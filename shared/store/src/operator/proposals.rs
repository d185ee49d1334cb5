//! Attestations and adjustments: proposed by one operator, and applied by another's approval.

use super::actions::Line;
use super::attest::{weigh, with_account};
use super::{Acted, ActionError, Page, Sight, incidents};
use crate::decide::{Decision, post};
use crate::rows::{Columns, text, uuid};
use crate::{Result, Store};
use domain::{Decimal, Holding, IntentKey, Movement, Postings, Record, TenantId};
use protocol::operator::{Proposal, ProposalFilter, ProposalStatus, Proposals, Proposed, Verb};
use protocol::problem::ProblemCode;
use sqlx::{PgConnection, query, query_scalar, raw_sql};
use std::collections::BTreeMap;

/// The status of the proposal `p` as it stands now.
macro_rules! present_status {
    () => {
        "CASE WHEN p.status = 'pending' AND (
            p.revision <> (SELECT revision FROM intent WHERE (ref, tenant_id) = (p.ref, p.tenant_id))
            OR EXISTS (SELECT FROM incident WHERE id = p.incident AND resolved_at IS NOT NULL))
         THEN 'overtaken' ELSE p.status END"
    };
}
pub(super) use present_status;

/// The columns that [`proposal`] reads, for the tenants `$1`.
macro_rules! select {
    ($($rest:tt)*) => {
        concat!(
            "SELECT p.id, t.name, p.ref, p.incident, change, evidence, proposed_by, proposed_at, ",
            present_status!(),
            ", decided_by, decided_at, note
             FROM proposal p JOIN tenant t ON t.id = p.tenant_id WHERE p.tenant_id = ANY ($1) AND ",
            $($rest)*
        )
    };
}

impl Store {
    pub async fn proposals(&self, sight: &Sight, filter: &ProposalFilter, page: Page) -> Result<Proposals> {
        const SQL: &str = select!(
            "($2::text IS NULL OR $2 = ",
            present_status!(),
            ") AND ($3::uuid IS NULL OR p.ref = $3) AND ($4::bigint IS NULL OR p.incident = $4)
             AND ($5::bigint IS NULL OR p.id < $5) ORDER BY p.id DESC LIMIT $6"
        );
        let select = sight.query(SQL).bind(filter.status.as_ref().map(text));
        let select = select.bind(filter.reference.map(|it| uuid(it.0))).bind(filter.incident);
        let rows = select.bind(page.cursor).bind(page.rows()).fetch_all(&self.pool).await?;
        let (proposals, next_cursor) = page.read(&rows, proposal)?;
        Ok(Proposals { proposals, next_cursor })
    }

    pub async fn proposal(&self, sight: &Sight, id: i64) -> Acted<Proposal> {
        find(&mut *self.pool.acquire().await?, sight, id).await
    }

    /// Proposes a record, or a fence if there is none, and returns the proposal's id.
    pub async fn attest(
        &self,
        by: &str,
        key: IntentKey,
        record: Option<&Record>,
        evidence: &str,
    ) -> Acted<i64> {
        decide!(self, |db| async {
            let mut decision = Decision::begin(self, db, []).await?;
            let intent = weigh(&mut decision, key, record).await?;
            let account = intent.route.account_key.as_ref().map(text).unwrap_or_default();
            let change = record.map_or(Proposed::Fence, |record| Proposed::Record {
                record: Box::new(with_account(record, &account)),
            });
            let line = Line::new(by, Verb::Propose, "").about(key).because(evidence);
            let id = insert(decision.db, line, Some(intent.revision), &change).await?;
            // Not the decision's own commit: what the book decided waits for the approval.
            crate::confirmed(raw_sql("COMMIT").execute(decision.db)).await?;
            Acted::Ok(id)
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
        let line =
            Line { tenant: Some(tenant), incident, ..Line::new(by, Verb::Propose, "").because(evidence) };
        let mut tx = self.pool.begin().await?;
        let id = insert(&mut tx, line, None, adjustment).await?;
        crate::commit(tx).await?;
        Ok(id)
    }

    /// Applies the proposal, in the transaction that records its approval.
    pub async fn approve(&self, by: &str, sight: &Sight, id: i64, note: &str) -> Acted<()> {
        decide!(self, |db| approve(self, db, sight, id, Line::new(by, Verb::Approve, "").because(note)))
    }

    /// Whoever proposed it may decline it too, which withdraws it.
    pub async fn decline(&self, by: &str, sight: &Sight, id: i64, note: &str) -> Acted<()> {
        let mut tx = self.pool.begin().await?;
        close(&mut tx, sight, id, Line::new(by, Verb::Decline, "").because(note)).await?;
        Ok(crate::commit(tx).await?)
    }
}

async fn insert(
    db: &mut PgConnection,
    line: Line<'_>,
    revision: Option<u32>,
    change: &Proposed,
) -> Result<i64> {
    const SQL: &str = "
        INSERT INTO proposal (tenant_id, ref, revision, incident, change, evidence, proposed_by)
        VALUES ($1, $2, $3, $4, $5, $6, $7) RETURNING id";
    let id = query_scalar(SQL)
        .bind(line.tenant.map(|tenant| tenant.0))
        .bind(line.reference.map(|reference| uuid(reference.0)))
        .bind(revision.map(|revision| revision as i32))
        .bind(line.incident)
        .bind(serde_json::to_string(change).expect("a proposal serializes"))
        .bind(line.note)
        .bind(line.by)
        .fetch_one(&mut *db)
        .await?;
    Line { subject: format!("proposal {id} ({change})"), ..line }.write(db).await?;
    Ok(id)
}

async fn approve(store: &Store, db: &mut PgConnection, sight: &Sight, id: i64, line: Line<'_>) -> Acted<()> {
    let mut decision = Decision::begin(store, db, []).await?;
    // The intent is locked before the proposal's status is read, so evidence cannot slip in between.
    let seen = find(decision.db, sight, id).await?;
    let tenant =
        decision.book.catalog().tenant_named(&seen.tenant).ok_or_else(|| ActionError::no_such("tenant"))?.id;
    let key = seen.reference.map(|reference| IntentKey { tenant, reference });
    decision.lock_intents(key.into_iter().collect()).await?;
    let by = line.by;
    let proposal = close(decision.db, sight, id, line).await?;

    match (proposal.change, key) {
        (Proposed::Adjustment { account_key, instrument, quantity, balances }, _) => {
            if let Some(incident) = proposal.incident {
                let note = format!("Adjusted by proposal {id}.");
                incidents::resolve(decision.db, by, sight, incident, &note).await?;
            }
            let position = Holding { tenant, account: account_key, of: instrument };
            book_adjustment(&mut decision, position, quantity, balances).await?;
        }
        (Proposed::Record { record }, Some(key)) => {
            let account = decision.book.intent(key).and_then(|intent| intent.route.account.as_deref());
            let record = with_account(&record, account.unwrap_or_default());
            weigh(&mut decision, key, Some(&record)).await?;
        }
        (Proposed::Fence, Some(key)) => drop(weigh(&mut decision, key, None).await?),
        (Proposed::Record { .. } | Proposed::Fence, None) => return Err(ActionError::no_such("intent")),
    }
    decision.commit().await?;
    Ok(())
}

async fn book_adjustment(
    decision: &mut Decision<'_>,
    position: Holding,
    quantity: Decimal,
    balances: BTreeMap<String, Decimal>,
) -> Result<()> {
    const SQL: &str = "
        UPDATE position SET adjusted = adjusted + $4::numeric
        WHERE (tenant_id, account_key, instrument) = ($1, $2, $3)";
    let mark = query(SQL).bind(position.tenant.0).bind(uuid(position.account.0));
    let mark = mark.bind(position.of.clone()).bind(text(&quantity));
    let movement =
        |(of, total)| (Holding { of, ..position.clone() }, Movement { total, held: Decimal::zero() });
    let balances = balances.into_iter().map(movement).collect();
    let postings = Postings { balances, positions: [(position, quantity)].into() };
    post(decision.db, &postings, decision.book.moment().now).await?;
    mark.execute(&mut *decision.db).await?;
    Ok(())
}

/// Records the approval or refusal that `line` tells of, if the proposal is still pending.
async fn close(db: &mut PgConnection, sight: &Sight, id: i64, line: Line<'_>) -> Acted<Proposal> {
    const LOCK: &str = "SELECT tenant_id FROM proposal WHERE tenant_id = ANY ($1) AND id = $2 FOR UPDATE";
    const CLOSE: &str =
        "UPDATE proposal SET status = $2, decided_by = $3, decided_at = now(), note = $4 WHERE id = $1";
    let locked = sight.query(LOCK).bind(id).fetch_optional(&mut *db).await?;
    let tenant = TenantId(Columns::of(&locked.ok_or_else(|| ActionError::no_such("proposal"))?).get()?);
    let proposal = find(db, sight, id).await?;
    if proposal.status != ProposalStatus::Pending {
        return Err(ActionError::conflict(format!("the proposal is {} already", proposal.status)));
    }
    let is_approval = line.verb == Verb::Approve;
    if is_approval && proposal.proposed_by == line.by {
        return Err(ActionError::new(
            ProblemCode::Forbidden,
            "you proposed it, so another operator must approve",
        ));
    }
    let status = if is_approval { ProposalStatus::Approved } else { ProposalStatus::Declined };
    query(CLOSE).bind(id).bind(text(&status)).bind(line.by).bind(line.note).execute(&mut *db).await?;
    let Proposal { reference, incident, ref change, .. } = proposal;
    let subject = format!("proposal {id} ({change})");
    Line { tenant: Some(tenant), reference, incident, subject, ..line }.write(db).await?;
    Ok(proposal)
}

async fn find(db: &mut PgConnection, sight: &Sight, id: i64) -> Acted<Proposal> {
    let row = sight.query(select!("p.id = $2")).bind(id).fetch_optional(db).await?;
    Ok(proposal(Columns::of(&row.ok_or_else(|| ActionError::no_such("proposal"))?))?)
}

fn proposal(mut row: Columns) -> Result<Proposal> {
    Ok(Proposal {
        id: row.get()?,
        tenant: row.get()?,
        reference: row.optional_ref()?,
        incident: row.get()?,
        change: serde_json::from_str(row.get()?).map_err(|error| sqlx::Error::Decode(error.into()))?,
        evidence: row.get()?,
        proposed_by: row.get()?,
        proposed_at: row.get()?,
        status: row.parse()?,
        decided_by: row.get()?,
        decided_at: row.get()?,
        note: row.get()?,
    })
}
