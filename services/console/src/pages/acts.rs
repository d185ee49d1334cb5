//! From a form to `OperatorService`.

use super::form::Fields;
use crate::api::extract::read_json;
use crate::failure::Failure;
use crate::service::OperatorService;
use domain::Decimal;
use protocol::gate::{GateScope, RiskAcceptance};
use protocol::operator::{
    Adjustment, Attestation, HaltRequest, MAX_AMOUNT_DIGITS, NewKey, NewPrices, Scope, SessionChange,
    TenantOptions,
};
use protocol::problem::Problem;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Serialize, Deserialize, strum::Display, strum::EnumString)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Act {
    Requery,
    Cancel,
    Assign,
    Comment,
    AttestFence,
    AttestRecord,
    Adjust,
    Approve,
    Decline,
    Resolve,
    Halt,
    HaltAccount,
    Resume,
    AcceptRisk,
    WithdrawRisk,
    PutTenant,
    CreateKey,
    RevokeKey,
    SetPrice,
    SetNumbers,
    ResetSession,
}

impl Act {
    pub fn confirmation(self) -> &'static str {
        match self {
            Self::Requery => "The venue is being asked. The intent is not sent again.",
            Self::Cancel => "The ledger pursues the cancel until the order closes.",
            Self::SetPrice => "The reference price counts for the next 60 s.",
            Self::SetNumbers | Self::ResetSession => "The ledger logs on again in a moment.",
            Self::Assign => "Assigned.",
            Self::Comment => "Your comment is in the record.",
            Self::AttestFence | Self::AttestRecord | Self::Adjust => {
                "Proposed. Nothing changes until a second operator approves."
            }
            Self::Approve => "Approved and applied.",
            Self::Decline => "Declined.",
            Self::Resolve => "The incident is resolved.",
            Self::Halt | Self::HaltAccount => "Halted. Cancels still go through.",
            Self::Resume => "That halt is lifted.",
            Self::AcceptRisk => "The risk is accepted in your name. The verdict stays No-Go.",
            Self::WithdrawRisk => "The acceptance is withdrawn.",
            Self::PutTenant => "The tenant's settings are saved.",
            Self::CreateKey => "The key is made. Copy it now, since it cannot be shown again.",
            Self::RevokeKey => "The key is revoked.",
        }
    }
}

pub struct Done {
    pub act: Act,
    /// It is shown on the page that answers the form, since a redirect could carry it only in a URL.
    pub secret: Option<String>,
}

pub async fn perform(service: &OperatorService, form: &Fields) -> Result<Done, Failure> {
    let act = form.value("act")?;
    let (tenant, reason, evidence) = (form.text("tenant"), form.text("reason"), form.text("evidence"));
    match act {
        Act::Requery => drop(service.requery(tenant, form.value("ref")?, reason).await?),
        Act::Cancel => drop(service.cancel(tenant, form.value("ref")?, reason).await?),
        Act::Assign => {
            let assignee = Some(form.text("assignee")).filter(|name| !name.is_empty());
            service.assign(tenant, form.value("ref")?, assignee).await?;
        }
        Act::Comment => drop(service.comment(tenant, form.value("ref")?, form.text("text")).await?),
        Act::AttestFence | Act::AttestRecord => {
            let fence = matches!(act, Act::AttestFence);
            let record = (!fence).then(|| read_json(form.text("record").as_bytes())).transpose()?;
            service
                .attest(tenant, form.value("ref")?, &Attestation { record, fence, evidence: evidence.into() })
                .await?;
        }
        Act::Adjust => adjust(service, form).await?,
        Act::Approve => drop(service.approve(form.value("id")?, reason).await?),
        Act::Decline => drop(service.decline(form.value("id")?, reason).await?),
        Act::Resolve => drop(service.resolve(form.value("id")?, reason).await?),
        Act::AcceptRisk => {
            let risk = RiskAcceptance { control: form.value("control")?, reason: reason.into() };
            service.accept_risk(&gate_scope(form), &risk).await?;
        }
        Act::WithdrawRisk => drop(service.withdraw_risk(&gate_scope(form), form.value("control")?).await?),
        Act::PutTenant => {
            let (name, json) = (tenant.trim().to_lowercase(), form.text("settings").as_bytes());
            if form.text("is_new") == "true" && service.tenants().any(|it| it.name == name) {
                return Err(Problem::invalid("tenant", "is the name of a tenant that exists").into());
            }
            service.put_tenant(&name, json, &TenantOptions::default()).await?;
        }
        Act::CreateKey => {
            let key = service.create_key(tenant, &new_key(form)?).await?;
            return Ok(Done { act, secret: Some(key.key) });
        }
        Act::RevokeKey => drop(service.revoke_key(tenant, form.value("id")?).await?),
        Act::Halt => drop(service.halt(&scope(form)?, &halt_request(form)).await?),
        Act::HaltAccount => {
            let account = Scope::Account { tenant: tenant.into(), account: form.text("account").into() };
            service.halt(&account, &halt_request(form)).await?;
        }
        Act::Resume => drop(service.resume(&scope(form)?, reason).await?),
        Act::SetNumbers | Act::ResetSession => {
            let number = |name| {
                let typed = Some(form.text(name).replace([',', ' '], "")).filter(|typed| !typed.is_empty());
                typed
                    .map(|typed| typed.parse().map_err(|_| Problem::invalid(name, "must be a whole number")))
                    .transpose()
            };
            let (next_inbound, next_outbound) = (number("next_inbound")?, number("next_outbound")?);
            let reset = matches!(act, Act::ResetSession);
            let change = SessionChange { next_inbound, next_outbound, reset, reason: reason.into() };
            service.change_session(form.text("venue"), change).await?;
        }
        Act::SetPrice => {
            let price = Decimal::parse(form.text("price").trim(), MAX_AMOUNT_DIGITS);
            let price = price.map_err(|error| Problem::invalid("price", error))?;
            service
                .set_reference_prices(tenant, NewPrices([(form.text("market").into(), price)].into()))
                .await?;
        }
    }
    Ok(Done { act, secret: None })
}

fn gate_scope(form: &Fields) -> GateScope {
    GateScope {
        venue: form.given("venue"),
        tenant: form.given("tenant"),
        instrument: form.given("instrument"),
    }
}

fn new_key(form: &Fields) -> Result<NewKey, Failure> {
    let expires_at = form.given("expires_at").map(|text| domain::time_or_date(&text)).transpose();
    Ok(NewKey {
        label: form.text("label").into(),
        read_only: form.text("access") != "trade",
        account: form.given("account"),
        expires_at: expires_at.map_err(|complaint| Problem::invalid("expires_at", complaint))?,
    })
}

fn scope(form: &Fields) -> Result<Scope, Failure> {
    let scope = read_json(form.text("scope").as_bytes());
    Ok(scope.map_err(|_| Problem::invalid("scope", "must be a venue, a tenant or a market"))?)
}

fn halt_request(form: &Fields) -> HaltRequest {
    HaltRequest { reason: form.text("reason").into(), cancel_open: form.text("open_orders") == "cancel" }
}

async fn adjust(service: &OperatorService, form: &Fields) -> Result<(), Failure> {
    let incident = service.incident(form.value("id")?).await?;
    let closing = incident.adjustment();
    let (tenant, mut closing) = closing.ok_or_else(|| Problem::invalid("id", "is not about a position"))?;
    for (field, asset) in service.assets_of(tenant, &closing.instrument) {
        let typed = form.text(field).trim().trim_start_matches('+');
        if !typed.is_empty() {
            let amount =
                Decimal::parse(typed, MAX_AMOUNT_DIGITS).map_err(|error| Problem::invalid(asset, error))?;
            closing.balances.insert(asset.into(), amount);
        }
    }
    service.adjust(tenant, Adjustment { evidence: form.text("evidence").into(), ..closing }).await?;
    Ok(())
}
