//! From a form to `OperatorService`.

use super::form::Fields;
use crate::api::extract::read_json;
use crate::failure::Failure;
use crate::service::OperatorService;
use domain::Decimal;
use protocol::gate::RiskAcceptance;
use protocol::operator::{
    Adjustment, Attestation, HaltRequest, MAX_AMOUNT_DIGITS, NewPrices, Scope, SessionChange,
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
        }
    }
}

pub async fn perform(service: &OperatorService, form: &Fields) -> Result<Act, Failure> {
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
            service.accept_risk(tenant, form.text("instrument"), &risk).await?;
        }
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
    Ok(act)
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
