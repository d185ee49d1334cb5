//! Finding an intent, and what an operator can do about one. Nothing here sends it or declares its outcome.

use super::{OperatorService, input};
use domain::{Catalog, IdScope, Intent, IntentId, IntentKey, Kind, Proof, Ref, State, TraceParent};
use protocol::operator::{
    ActionFilter, Attestation, EscalationFilter, Escalations, IncidentFilter, IncidentStatus, IntentDetail,
    IntentSummary, Matches, Proposal, ProposalFilter, Role, Search,
};
use protocol::problem::Problem;
use serde_json::{Value, json};
use store::operator::{ActionError, ActionResult};

impl OperatorService {
    pub async fn escalations(&self, filter: &EscalationFilter) -> ActionResult<Escalations> {
        input::optional_name("venue", &filter.venue)?;
        input::optional_name("assignee", &filter.assignee)?;
        let page = input::page(&filter.cursor, filter.limit)?;
        Ok(self.store.escalations(&self.visibility_of(&filter.tenant)?, filter, page).await?)
    }

    /// A client's id can look like a ref, so both readings are tried.
    pub async fn search(&self, search: &Search) -> ActionResult<Matches> {
        // No id has a space, so a search box can take an account before the id that belongs to it.
        let has_scoped_ids = self.tenants().any(|tenant| tenant.id_scope == IdScope::Account);
        let (account, text) = match search.id.trim().rsplit_once(' ') {
            Some((account, id)) if has_scoped_ids && search.account.is_none() => (Some(account.trim()), id),
            _ => (search.account.as_deref(), search.id.trim()),
        };
        let id: IntentId = text.parse().map_err(|error| Problem::invalid("id", error))?;
        // Postgres shows a ref with the hyphens of a UUID.
        let reference = text.replace('-', "").parse::<Ref>().ok();
        let visibility = self.visibility_of(&search.tenant)?;
        let mut keys = Vec::new();
        for tenant in self.tenants().filter(|tenant| visibility.tenants.contains(&tenant.id)) {
            let ids = tenant.namespace(account.map(|name| tenant.salt.account(name)));
            keys.extend(ids.map(|ids| ids.key_of(&id)));
            keys.extend(reference.map(|reference| IntentKey { tenant: tenant.id, reference }));
        }
        let found = self.store.summaries(&keys).await?;
        Ok(Matches { intents: found.into_iter().map(|(_, summary)| summary).collect() })
    }

    pub async fn intent(&self, tenant: &str, reference: Ref) -> ActionResult<IntentDetail> {
        let (intent, summary) = self.find(tenant, reference).await?;
        let record_draft = if intent.state == State::Unknown || intent.state.is_open() || intent.is_disputed()
        {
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
        Ok(IntentDetail {
            summary,
            fix_messages,
            steps: self.store.steps(&intent).await?,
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

    /// The operators to whom this tenant's intents can be assigned.
    pub async fn colleagues(&self, tenant: &str) -> ActionResult<Vec<String>> {
        let tenant = self.tenant(tenant)?;
        let members = self.store.operators().await?.into_iter().filter(|member| !member.tokens.is_empty());
        let able =
            members.map(|it| it.operator).filter(|it| it.role.includes(Role::Act) && it.serves(&tenant.name));
        Ok(able.map(|operator| operator.name).collect())
    }

    pub async fn requery(&self, tenant: &str, reference: Ref, reason: &str) -> ActionResult<IntentSummary> {
        let (by, key) = self.act_on(tenant, reference).await?;
        self.store.requery(by, key, &input::optional_note("reason", reason)?).await?;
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
        let assignee = assignee.map(|name| name.trim().to_lowercase());
        if let Some(name) = &assignee
            && !self.colleagues(tenant).await?.contains(name)
        {
            return Err(
                Problem::invalid("assignee", "must be an operator who can act for this tenant").into()
            );
        }
        self.store.assign(by, key, assignee.as_deref()).await?;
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
        let (by, key) = self.act_on(tenant, reference).await?;
        let proof = match (&attestation.record, attestation.fence) {
            (Some(record), false) => Proof::Record(record.clone()),
            (None, true) => Proof::Fence,
            _ => {
                return Err(Problem::invalid("record", "or `\"fence\": true` is needed, and not both").into());
            }
        };
        let evidence = input::note("evidence", &attestation.evidence)?;
        self.proposal(self.store.attest(by, key, &proof, &evidence).await?).await
    }

    async fn act_on(&self, tenant: &str, reference: Ref) -> ActionResult<(&str, IntentKey)> {
        Ok((self.actor()?, self.find(tenant, reference).await?.0.key))
    }

    async fn find(&self, tenant: &str, reference: Ref) -> ActionResult<(Intent, IntentSummary)> {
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
