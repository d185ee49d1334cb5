//! From a form to `OperatorService`. A form that has gone stale is refused here, by what it says that its page showed.

use super::act::Act;
use super::fields::Fields;
use super::record_form;
use super::words::counted;
use crate::api::extract::read_json;
use crate::failure::Failure;
use crate::service::{OperatorService, input};
use protocol::gate::{GateScope, RiskAcceptance};
use protocol::operator::{
    Adjustment, Attestation, BulkAssignment, BulkFence, BulkRequery, HaltRequest, NewKey, NewPrices,
    Proposal, Resolution, Resumption, Scope, Selection, SessionChange, TenantOptions,
};
use protocol::problem::Problem;
use sha2::{Digest, Sha256};
use store::operator::ActionError;

pub struct Done {
    /// It is stored for a day, so it has no client's id and no account's name.
    pub confirmation: String,
    /// It is shown on the page that answers the form, since it is stored nowhere.
    pub secret: Option<String>,
}

pub async fn perform(service: &OperatorService, form: &Fields) -> Result<Done, Failure> {
    let act = form.value("act")?;
    let (tenant, reason, evidence) = (form.text("tenant"), form.text("reason"), form.text("evidence"));
    let escalations = |count| counted(count, "escalation", "escalations");
    let mut secret = None;
    let confirmation = match act {
        Act::Requery => {
            service.requery(tenant, form.value("ref")?, reason).await?;
            "A query for the venue is queued. The intent is not sent again.".into()
        }
        Act::Cancel => {
            service.cancel(tenant, form.value("ref")?, reason).await?;
            "The ledger pursues the cancel until the order closes.".into()
        }
        Act::Assign => assign(service, form).await?,
        Act::Comment => {
            service.comment(tenant, form.value("ref")?, form.text("text")).await?;
            "Your comment is in the record.".into()
        }
        Act::AttestFence | Act::AttestRecord => {
            let (reference, fence) = (form.value("ref")?, act == Act::AttestFence);
            let record = if fence {
                None
            } else {
                Some(record_form::read(service.intent(tenant, reference).await?, form)?)
            };
            let attestation =
                Attestation { record, fence, evidence: evidence.into(), confirm_unusual: confirms(form) };
            proposed(service.attest(tenant, reference, &attestation).await?)
        }
        Act::AssignMany => {
            let request = BulkAssignment { select: selection(form)?, assignee: form.given("assignee") };
            format!("Assigned {}.", escalations(service.assign_many(&request).await?.count))
        }
        Act::RequeryMany => {
            let done = service
                .requery_many(&BulkRequery { select: selection(form)?, reason: reason.into() })
                .await?;
            format!("Queries are queued for {}. None is sent again.", escalations(done.count))
        }
        Act::FenceMany => proposed(
            service.fence_many(&BulkFence { select: selection(form)?, evidence: evidence.into() }).await?,
        ),
        Act::Adjust => proposed(adjust(service, form).await?),
        Act::Approve => {
            format!(
                "Proposal {} is approved and applied.",
                service.approve(form.value("id")?, reason).await?.id
            )
        }
        Act::Decline => {
            format!("Proposal {} is declined.", service.decline(form.value("id")?, reason).await?.id)
        }
        Act::Resolve => {
            let request = Resolution { reason: reason.into(), difference: form.amount("seen")? };
            format!("Incident {} is resolved.", service.resolve(form.value("id")?, &request).await?.id)
        }
        Act::AcceptRisk => {
            let risk = RiskAcceptance { control: form.value("control")?, reason: reason.into() };
            service.accept_risk(&gate_scope(form), &risk).await?;
            "The risk is accepted in your name. The verdict stays No-Go.".into()
        }
        Act::WithdrawRisk => {
            service.withdraw_risk(&gate_scope(form), form.value("control")?).await?;
            "The acceptance is withdrawn.".into()
        }
        Act::PutTenant => put_tenant(service, form).await?,
        Act::CreateKey => {
            let key = service.create_key(tenant, &new_key(form)?).await?;
            secret = Some(key.key);
            "The key is made. It is shown only once, so if you do not see it here, revoke it and make another.".into()
        }
        Act::RevokeKey => {
            service.revoke_key(tenant, form.value("id")?).await?;
            "The key is revoked.".into()
        }
        Act::Halt | Act::HaltAccount => {
            let account =
                || Ok(Scope::Account { tenant: tenant.into(), account: form.text("account").into() });
            service
                .halt(&if act == Act::Halt { scope(form) } else { account() }?, &halt_request(form))
                .await?;
            "Halted. Cancels still go through.".into()
        }
        Act::Resume => resume(service, form).await?,
        Act::SetNumbers | Act::ResetSession => {
            let number = |name| {
                let typed = Some(form.text(name).replace([',', ' '], "")).filter(|typed| !typed.is_empty());
                typed
                    .map(|typed| typed.parse().map_err(|_| Problem::invalid(name, "must be a whole number")))
                    .transpose()
            };
            let (next_inbound, next_outbound) = (number("next_inbound")?, number("next_outbound")?);
            let reset = act == Act::ResetSession;
            let change = SessionChange { next_inbound, next_outbound, reset, reason: reason.into() };
            service.change_session(form.text("venue"), change).await?;
            "The change is saved, and the next logon uses it.".into()
        }
        Act::SetPrice => {
            let price = form.amount("price")?.ok_or_else(|| Problem::invalid("price", "is needed"))?;
            service
                .set_reference_prices(tenant, NewPrices([(form.text("market").into(), price)].into()))
                .await?;
            "The reference price counts for the next 60 s.".into()
        }
    };
    Ok(Done { confirmation, secret })
}

fn proposed(Proposal { id, .. }: Proposal) -> String {
    format!(
        "Proposal {id} is made. Check its effect below. Nothing changes until a second operator approves."
    )
}

fn stale(detail: String) -> Failure {
    ActionError::conflict(detail).into()
}

/// Whether the form says that its page showed something other than this.
fn showed_other_than(form: &Fields, now: &str) -> bool {
    form.0.get("seen").is_some_and(|seen| seen != now)
}

/// What a form carries in place of a long text that its page showed.
pub fn fingerprint(text: &str) -> String {
    hex::encode(Sha256::digest(text))
}

fn confirms(form: &Fields) -> bool {
    form.given("confirm_unusual").is_some()
}

async fn assign(service: &OperatorService, form: &Fields) -> Result<String, Failure> {
    let (tenant, reference) = (form.text("tenant"), form.value("ref")?);
    let now = service.find(tenant, reference).await?.1.assignee;
    if showed_other_than(form, now.as_deref().unwrap_or_default()) {
        return Err(stale(format!(
            "it has been assigned to {} meanwhile",
            now.as_deref().unwrap_or("nobody")
        )));
    }
    service.assign(tenant, reference, form.given("assignee").as_deref()).await?;
    Ok("Assigned.".into())
}

fn selection(form: &Fields) -> Result<Selection, Failure> {
    if form.text("which") != "all" {
        let refs = Vec::from_iter(form.names_after("pick.").filter_map(|text| text.parse().ok()));
        if refs.is_empty() {
            return Err(Failure::invalid("tick some escalations, or choose all that match".into()));
        }
        return Ok(Selection { refs: Some(refs), ..Selection::default() });
    }
    read_json(form.text("matching").as_bytes())
}

async fn adjust(service: &OperatorService, form: &Fields) -> Result<Proposal, Failure> {
    let incident = service.incident(form.value("id")?).await?;
    let closing = incident.adjustment();
    let (tenant, mut closing) =
        closing.ok_or_else(|| stale("the incident is no longer open for a position".into()))?;
    // The balances were typed for the difference that the page showed.
    closing.quantity = form.amount("seen")?.unwrap_or(closing.quantity);
    for (field, asset) in service.assets_of(tenant, &closing.instrument) {
        closing.balances.extend(form.amount(field)?.map(|amount| (asset.into(), amount)));
    }
    let (evidence, confirm_unusual) = (form.text("evidence").into(), confirms(form));
    Ok(service.adjust(tenant, Adjustment { evidence, confirm_unusual, ..closing }).await?)
}

async fn resume(service: &OperatorService, form: &Fields) -> Result<String, Failure> {
    let (scope, halt) = (scope(form)?, form.given("halt").map(|_| form.value("halt")).transpose()?);
    let newest =
        service.halts().await?.halts.into_iter().filter(|it| it.scope == scope).max_by_key(|it| it.id);
    if let Some(new) = newest.filter(|it| form.text("seen").parse().is_ok_and(|seen: i64| it.id > seen)) {
        let why = new.reason.unwrap_or_default();
        return Err(stale(format!(
            "nothing was lifted, because {} has halted it since your page was loaded: {why}",
            new.set_by
        )));
    }
    let left = service.resume(&scope, &Resumption { reason: form.text("reason").into(), halt }).await?.halts;
    let still_stands = left.iter().any(|halt| halt.scope == scope);
    Ok(format!(
        "That halt is lifted.{}",
        if still_stands { " Another one still stands, so it stays halted." } else { "" }
    ))
}

async fn put_tenant(service: &OperatorService, form: &Fields) -> Result<String, Failure> {
    let name = form.text("tenant").trim().to_lowercase();
    if service.tenants().any(|it| it.name == name) {
        if form.text("is_new") == "true" {
            return Err(Problem::invalid("tenant", "is the name of a tenant that exists").into());
        }
        if showed_other_than(form, &fingerprint(&format!("{:#}", service.tenant_settings(&name).await?))) {
            return Err(stale("someone has changed these settings since your page was loaded".into()));
        }
    }
    service.put_tenant(&name, form.text("settings").as_bytes(), &TenantOptions::default()).await?;
    Ok("The tenant's settings are saved.".into())
}

fn gate_scope(form: &Fields) -> GateScope {
    GateScope {
        venue: form.given("venue"),
        tenant: form.given("tenant"),
        instrument: form.given("instrument"),
    }
}

fn new_key(form: &Fields) -> Result<NewKey, Failure> {
    let expires_at = form.given("expires_at").map(|text| input::time("expires_at", &text)).transpose()?;
    Ok(NewKey {
        label: form.text("label").into(),
        read_only: form.text("access") != "trade",
        account: form.given("account"),
        expires_at,
    })
}

fn scope(form: &Fields) -> Result<Scope, Failure> {
    let scope = read_json(form.text("scope").as_bytes());
    Ok(scope.map_err(|_| Problem::invalid("scope", "must be a venue, a tenant or a market"))?)
}

fn halt_request(form: &Fields) -> HaltRequest {
    HaltRequest { reason: form.text("reason").into(), cancel_open: form.text("open_orders") == "cancel" }
}
