//! What a search found. A single match is opened at once.

use crate::pages::cards::intents;
use crate::pages::parts::{self, account_path, intent_link, intent_path, table};
use crate::pages::visit::{Rendered, Shown, Visit};
use crate::pages::words::counted;
use maud::html;
use protocol::operator::{IntentSummary, Search};

pub async fn render(visit: &Visit) -> Rendered {
    let id = visit.form.text("id").trim();
    if id.is_empty() {
        return Ok(Shown::Elsewhere("/".into()));
    }
    let found = visit.service.search(&Search { id: id.into(), tenant: None, account: None }).await?;
    let named = Vec::from_iter(found.named());
    match (&named[..], &found.accounts[..]) {
        ([(_, only)], []) => return Ok(Shown::Elsewhere(intent_path(&only.tenant, only.reference))),
        ([], [only]) => return Ok(Shown::Elsewhere(account_path(&only.tenant, only.account_key))),
        _ => {}
    }
    let row = |(way, intent): &(&str, &IntentSummary)| {
        html! {
            td { (intent_link(&intent.tenant, intent.reference)) }
            td { (way) }
            td { (intent.tenant) }
            td.words { (intent.terms()) }
            td { (parts::state(intent.state)) }
            td { (parts::time(intent.received_at)) }
        }
    };
    let heads = ["Ref", "Found by", "Tenant", "Intent", "State", "Intake receipt"];
    let nothing = "No intent has this ref, client id or venue's order id, and no account has this name. That is no \
                   verdict: a request may still be on its way.";
    let count = (named.len() + found.accounts.len()) as u64;
    let content = html! {
        div { h1 { (counted(count, "match", "matches")) } p.hint.words { "For " code { (id) } } }
        @if !named.is_empty() || count == 0 { section.card { (table(&heads, named.iter().map(row).collect(), nothing)) } }
        @for account in &found.accounts {
            section.card {
                header {
                    h2 { "The latest orders of this account of " (account.tenant) }
                    a.account href=(account_path(&account.tenant, account.account_key)) { "Its page" }
                }
                (intents::rows(&account.orders, "It has no orders."))
            }
        }
    };
    Ok(Shown::Page("Search".into(), content))
}
