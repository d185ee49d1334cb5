//! Finding intents from the command line.

use crate::operator::remote::{Console, or_blank, time};
use crate::order::print::table;
use anyhow::{Result, bail};
use client::operator::{IntentSummary, OperatorClient};
use domain::Ref;

pub async fn run(text: &str, tenant: Option<&str>, Console { api, out, .. }: &Console) -> Result<()> {
    let found = api.find(text, tenant).await?;
    let of_accounts = found.accounts.iter().flat_map(|account| &account.orders);
    let intents = Vec::from_iter(found.named().map(|(_, intent)| intent).chain(of_accounts).cloned());
    out.show(&found, || if intents.is_empty() { vec!["No intent matches.".into()] } else { lines(&intents) })
}

/// The tenant and the ref of the one intent that has this ref or id.
pub async fn find_intent(api: &OperatorClient, id: &str, tenant: Option<&str>) -> Result<(String, Ref)> {
    match api.search(id, tenant).await?.as_slice() {
        [] => bail!("no intent has this ref or id"),
        [only] => Ok((only.tenant.clone(), only.reference)),
        several => {
            let names: Vec<_> =
                several.iter().map(|it| format!("{} of {}", it.reference, it.tenant)).collect();
            bail!("this id names several intents, so give a ref: {}", names.join(", "))
        }
    }
}

pub fn lines(intents: &[IntentSummary]) -> Vec<String> {
    let row = |it: &IntentSummary| {
        let (venue, received) = (or_blank(it.venue.as_ref()), time(it.received_at));
        [it.reference.to_string(), it.tenant.clone(), venue, it.terms(), it.state.to_string(), received]
    };
    table(["REF", "TENANT", "VENUE", "INTENT", "STATE", "RECEIVED"], intents.iter().map(row))
}
