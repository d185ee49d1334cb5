//! `cancel`: an operator's cancel of one order.

use crate::escalation::find::find_intent;
use crate::operator::remote::{Console, any_case};
use anyhow::Result;

#[derive(clap::Args)]
pub struct Args {
    /// The order's ref, or the client's id
    order: String,
    /// Look only among this tenant's orders
    #[arg(long, value_parser = any_case::<String>)]
    tenant: Option<String>,
    /// Why, for the record
    #[arg(long)]
    reason: String,
}

pub async fn run(Args { order, tenant, reason }: Args, Console { api, out, .. }: &Console) -> Result<()> {
    let (tenant, reference) = find_intent(api, &order, tenant.as_deref()).await?;
    let order = api.cancel(&tenant, reference, &reason).await?;
    let outcome =
        if order.state.is_active() { "is being canceled" } else { "was stopped before it was sent" };
    out.show(&order, || vec![format!("The order to {} {outcome}.", order.terms())])
}
