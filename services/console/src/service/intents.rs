//! One intent, and what an operator can do about it. Nothing here sends it or declares its outcome.

use super::{OperatorService, input};
use domain::{Catalog, Intent, IntentKey, Kind, Ref, TraceParent};
use protocol::operator::{
    ActionFilter, Attestation, IncidentFilter, IncidentStatus, IntentDetail, IntentSummary, Proposal,
    ProposalFilter,
};
use protocol::problem::Problem;
use serde_json::{Value, json};
use store::operator::{ActionError, ActionResult, Proposer};

impl OperatorService {
    pub async fn intent(&self, tenant: &str, reference: Ref) -> ActionResult<IntentDetail> {
        let (intent, summary) = self.find(tenant, reference).await?;
        let record_draft = if intent.takes_attested_record() {
            let mut draft = record_draft(tenant, &intent, &self.db_state.catalog);
            if let Some(target) = intent.target {
                draft["target"] =
                    record_draft(tenant, &self.find(tenant, target).await?.0, &self.db_state.catalog);
            }
            Some(draft)
        } else {
            None
        };
        let (tenant, reference) = (Some(tenant.to_owned()), Some(reference));
        let proposals = ProposalFilter { tenant: tenant.clone(), reference, ..Default::default() };
        let actions = ActionFilter { tenant: tenant.clone(), reference, ..Default::default() };
        let incidents =
            IncidentFilter { status: Some(IncidentStatus::All), tenant, reference, ..Default::default() };
        let keys = Vec::from_iter([Some(intent.key), intent.target_key()].into_iter().flatten());
        let fix_messages = self.store.fix_messages(&keys).await?;
        let history = self.store.history(&intent, None, None).await?;
        let cancels = if intent.state.is_active() {
            self.store.unsettled_cancels_of(intent.key).await?
        } else {
            Vec::new()
        };
        let catalog = &self.db_state.catalog;
        Ok(IntentDetail {
            summary,
            fix_messages,
            steps: history.steps,
            trail: history.trail,
            average_fill_price: intent.totals().average_price(),
            money_moved: intent.money_moved(catalog),
            unsettled_cancels: self.summaries(&cancels).await?,
            is_being_canceled: intent.state.is_active() && intent.progress.canceling.is_some(),
            obstacle_to_query: intent.obstacle_to_query(catalog).map(Into::into),
            proposals: self.proposals(&proposals).await?.proposals,
            incidents: self.incidents(&incidents).await?.incidents,
            actions: self.actions(&actions).await?.actions,
            record_draft,
            intent_id: intent.id.as_ref().map(|id| id.expose().into()),
            payload: intent.payload_text.as_ref().and_then(|text| text.parse().ok()),
            status_text: intent.state.status_text(intent.kind).into(),
            trace_id: intent.sampled_traceparent().map(TraceParent::trace_id),
            account: intent.route.account,
            venue_acknowledgment: intent.progress.acknowledgment,
            reason: intent.progress.reason,
            attested: intent.progress.attested,
        })
    }

    pub async fn requery(&self, tenant: &str, reference: Ref, reason: &str) -> ActionResult<IntentSummary> {
        let (by, key) = self.act_on(tenant, reference).await?;
        self.store.requery(by, &[key], &input::optional_note("reason", reason)?).await?;
        Ok(self.find(tenant, reference).await?.1)
    }

    pub async fn cancel(&self, tenant: &str, reference: Ref, reason: &str) -> ActionResult<IntentSummary> {
        let (by, key) = self.act_on(tenant, reference).await?;
        self.store.cancel_order(by, key, &input::note("reason", reason)?).await?;
        Ok(self.find(tenant, reference).await?.1)
    }

    pub async fn assign(
        &self,
        tenant: &str,
        reference: Ref,
        assignee: Option<&str>,
    ) -> ActionResult<IntentSummary> {
        let (by, key) = self.act_on(tenant, reference).await?;
        self.assign_each(by, &[key], assignee).await?;
        Ok(self.find(tenant, reference).await?.1)
    }

    pub async fn comment(&self, tenant: &str, reference: Ref, text: &str) -> ActionResult<IntentSummary> {
        let (by, key) = self.act_on(tenant, reference).await?;
        self.store.comment(by, key, &input::note("text", text)?).await?;
        Ok(self.find(tenant, reference).await?.1)
    }

    pub async fn attest(
        &self,
        tenant: &str,
        reference: Ref,
        attestation: &Attestation,
    ) -> ActionResult<Proposal> {
        let (name, key) = self.act_on(tenant, reference).await?;
        let evidence = &input::note("evidence", &attestation.evidence)?;
        let by = Proposer { name, evidence, confirms_unusual: attestation.confirm_unusual };
        let id = match (&attestation.record, attestation.fence) {
            (Some(record), false) => self.store.propose_record(by, key, record).await?,
            (None, true) => self.store.propose_fences(by, &[key]).await?,
            _ => {
                return Err(Problem::invalid("record", "or `\"fence\": true` is needed, and not both").into());
            }
        };
        self.proposal(id).await
    }

    async fn act_on(&self, tenant: &str, reference: Ref) -> ActionResult<(&str, IntentKey)> {
        Ok((self.actor()?, self.find(tenant, reference).await?.0.key))
    }

    pub async fn find(&self, tenant: &str, reference: Ref) -> ActionResult<(Intent, IntentSummary)> {
        let key = IntentKey { tenant: self.tenant(tenant)?.id, reference };
        self.store.summaries(&[key]).await?.pop().ok_or_else(|| ActionError::no_such("intent"))
    }
}

/// What only the venue can say is left blank, so that a draft is never a valid record.
fn record_draft(tenant: &str, intent: &Intent, catalog: &Catalog) -> Value {
    let mut draft = json!({
        "tenant": tenant, "ref": intent.key.reference, "kind": intent.kind, "account": intent.route.account,
        "instrument": intent.symbol(catalog), "status": "", "version": null, "at": "",
    });
    if intent.kind == Kind::Place {
        let (known, (quantity, price)) = (intent.progress.acknowledgment.as_ref(), intent.terms());
        draft["side"] = json!(intent.route.side);
        draft["quantity"] = json!(quantity);
        draft["price"] = json!(price);
        draft["venue_order_id"] = json!(known.map(|it| &it.venue_order_id));
        // Records are cumulative: one that left these out would undo what is booked.
        draft["filled_quantity"] = json!(known.map(|it| &it.filled_quantity));
        draft["filled_notional"] = json!(known.map(|it| &it.filled_notional));
        draft["fees"] = json!(known.and_then(|it| it.fees.clone()).unwrap_or_default());
    }
    draft
}
