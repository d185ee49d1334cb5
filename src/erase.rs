//! `erase`: personal data, on request.

use crate::operator::remote::{Console, any_case};
use anyhow::Result;
use client::operator::Erasure;

#[derive(clap::Args)]
#[group(id = "erase")]
pub struct Args {
    #[arg(value_parser = any_case::<String>)]
    tenant: String,
    /// One intent, and those that name it
    #[arg(long, required_unless_present = "account")]
    intent_id: Option<String>,
    /// Every intent of this account or, with --intent-id, the account that this id belongs to
    #[arg(long)]
    account: Option<String>,
    /// It goes into the record of actions, which is never erased: name the request, not the person
    #[arg(long)]
    reason: String,
}

pub async fn run(
    Args { tenant, intent_id, account, reason }: Args,
    Console { api, out, .. }: &Console,
) -> Result<()> {
    let done = api.erase(&tenant, &Erasure { intent_id, account, reason }).await?;
    out.show(&done, || {
        let kept =
            format!("Kept while unsettled, open or in force: {}. Ask again once they have ended.", done.kept);
        [format!("Intents erased: {}.", done.erased)]
            .into_iter()
            .chain((done.kept > 0).then_some(kept))
            .collect()
    })
}
