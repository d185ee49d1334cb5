//! Reading proposals.

use super::effect::Plan;
use super::trial::{Trial, adjustment_postings};
use crate::operator::{ActionError, ActionResult, NewAction, Page, Visibility};
use crate::rows::{column, intent_key, parse, reference, text, uuid};
use crate::{Error, Result, Store};
use domain::{Catalog, IntentKey, PositionKey, TenantId, Timestamp};
use protocol::operator::{Proposal, ProposalFilter, ProposalStatus, Proposals, Proposed};
use sqlx::{PgConnection, query, query_file_as};
use uuid::Uuid;

/// A proposal with what only the store needs of it.
pub(super) struct Stored {
    pub proposal: Proposal,
    pub tenants: Vec<TenantId>,
    /// `None` for an attestation of the first release.
    pub trial: Option<Trial>,
}

impl Store {
    /// A proposal is visible to whoever sees all of its tenants. It is listed if one of them is `wanted`.
    pub async fn proposals(
        &self,
        visibility: &Visibility,
        wanted: &Visibility,
        filter: &ProposalFilter,
        page: Page,
    ) -> Result<Proposals> {
        let mut db = self.pool.acquire().await?;
        let mut found = list(&mut db, [visibility, wanted], None, filter, page).await?;
        let next_cursor = page.cut(&mut found, |it| it.proposal.id);
        for stored in &mut found {
            stored.work_out_effect(&mut db, &self.catalog()).await?;
        }
        Ok(Proposals { proposals: found.into_iter().map(|it| it.proposal).collect(), next_cursor })
    }

    pub async fn proposal(&self, visibility: &Visibility, id: i64) -> ActionResult<Proposal> {
        let mut db = self.pool.acquire().await?;
        let mut stored = find(&mut db, visibility, id).await?;
        stored.work_out_effect(&mut db, &self.catalog()).await?;
        Ok(stored.proposal)
    }

    /// A page of the intents that a proposal is about, and the next cursor.
    pub async fn proposed_intents(
        &self,
        visibility: &Visibility,
        id: i64,
        page: Page,
    ) -> ActionResult<(Vec<IntentKey>, Option<String>)> {
        let mut db = self.pool.acquire().await?;
        find(&mut db, visibility, id).await?;
        let rows = query!(
            "SELECT place, tenant_id, ref AS reference FROM proposal_intent
             WHERE proposal = $1 AND place > coalesce($2::bigint, 0) ORDER BY place LIMIT $3",
            id,
            page.cursor,
            page.rows(),
        );
        let mut rows = rows.fetch_all(&mut *db).await?;
        let next_cursor = page.cut(&mut rows, |row| row.place.into());
        Ok((column(&rows, |row| intent_key(row.tenant_id, row.reference)), next_cursor))
    }
}

impl Stored {
    pub async fn work_out_effect(&mut self, db: &mut PgConnection, catalog: &Catalog) -> Result<()> {
        let Proposal { status, intents, incident, ref change, .. } = self.proposal;
        if status == ProposalStatus::Pending {
            let untried = Trial::default();
            let trial = self.trial.as_ref().unwrap_or(&untried);
            let plan = Plan { tenant: self.tenants[0], intents, incident, change, trial };
            self.proposal.effect = Some(plan.effect(db, catalog).await?);
        }
        Ok(())
    }

    /// Writes the action once for each tenant. Its words may be about any of them, so with several they stay with the
    /// proposal, which only an operator of all can read.
    pub async fn record(&self, db: &mut PgConnection, action: NewAction<'_>) -> Result<()> {
        let Proposal { id, reference, intents, incident, ref change, .. } = self.proposal;
        let is_shared = self.tenants.len() > 1;
        let of_many =
            if intents > 1 && !is_shared { format!(" of {intents} intents") } else { String::new() };
        for &tenant in &self.tenants {
            let subject = format!("proposal {id} ({change}{of_many})");
            let note = action.note.filter(|_| !is_shared);
            NewAction { tenant: Some(tenant), reference, incident, subject, note, ..action }
                .write(db)
                .await?;
        }
        Ok(())
    }
}

pub(super) async fn find(db: &mut PgConnection, visibility: &Visibility, id: i64) -> ActionResult<Stored> {
    let page = Page { cursor: None, limit: 1 };
    let mut found = list(db, [visibility; 2], Some(id), &ProposalFilter::default(), page).await?;
    found.pop().ok_or_else(|| ActionError::no_such("proposal"))
}

async fn list(
    db: &mut PgConnection,
    [visibility, wanted]: [&Visibility; 2],
    id: Option<i64>,
    filter: &ProposalFilter,
    page: Page,
) -> Result<Vec<Stored>> {
    let rows = query_file_as!(
        ProposalRow,
        "sql/list_proposals.sql",
        &visibility.tenant_ids(),
        &wanted.tenant_ids(),
        id,
        filter.status.as_ref().map(text),
        filter.reference.map(|it| uuid(it.0)),
        filter.incident,
        page.cursor,
        page.rows(),
    );
    rows.fetch_all(db).await?.into_iter().map(ProposalRow::decode).collect()
}

struct ProposalRow {
    id: i64,
    tenant_ids: Vec<i32>,
    tenant: Option<String>,
    reference: Option<Uuid>,
    intents: i32,
    incident: Option<i64>,
    change: String,
    trial: Option<String>,
    evidence: String,
    proposed_by: String,
    proposed_at: Timestamp,
    status: String,
    decided_by: Option<String>,
    decided_at: Option<Timestamp>,
    note: Option<String>,
}

impl ProposalRow {
    fn decode(self) -> Result<Stored> {
        let corrupt = |_| Error::Corrupt("proposal");
        let tenants = column(&self.tenant_ids, |id| TenantId(*id));
        let change = serde_json::from_str(&self.change).map_err(corrupt)?;
        let trial = match (self.trial, &change) {
            (Some(json), _) => Some(serde_json::from_str(&json).map_err(corrupt)?),
            (None, Proposed::Adjustment { account_key, instrument, quantity, balances }) => {
                let position =
                    PositionKey { tenant: tenants[0], account: *account_key, instrument: instrument.clone() };
                Some(Trial::of(Some(*account_key), &adjustment_postings(&position, quantity, balances)))
            }
            (None, _) => None,
        };
        let proposal = Proposal {
            id: self.id,
            tenant: self.tenant,
            reference: self.reference.map(reference),
            intents: self.intents.unsigned_abs(),
            incident: self.incident,
            change,
            effect: None,
            evidence: self.evidence,
            proposed_by: self.proposed_by,
            proposed_at: self.proposed_at,
            status: parse(&self.status)?,
            decided_by: self.decided_by,
            decided_at: self.decided_at,
            note: self.note,
        };
        Ok(Stored { proposal, tenants, trial })
    }
}
