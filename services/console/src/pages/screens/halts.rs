//! Halting and resuming.

use super::{Rendered, Shown};
use crate::pages::acts::Act;
use crate::pages::form::Form;
use crate::pages::parts::{account_link, age, heading, or_dash, table};
use crate::pages::visit::Visit;
use maud::html;
use protocol::operator::{Halt, Scope};

pub async fn render(visit: &Visit) -> Rendered {
    let service = &visit.service;
    let halts = service.halts().await?.halts;
    let is_ours = |scope: &Scope| service.is_unlimited() || !matches!(scope, Scope::Venue { .. });
    let value = |scope: &Scope| serde_json::json!(scope).to_string();

    let mut scopes: Vec<_> =
        service.venues().venues.into_iter().map(|it| Scope::Venue { venue: it.venue }).collect();
    for tenant in service.tenants() {
        let market = |instrument: &String| Scope::Market {
            tenant: tenant.name.clone(),
            instrument: instrument.clone(),
        };
        scopes.push(Scope::Tenant { tenant: tenant.name.clone() });
        scopes.extend(tenant.markets.keys().map(market));
    }
    scopes.retain(|scope| is_ours(scope) && halts.iter().all(|halt| halt.scope != *scope));
    // Nothing is chosen at first, so that a stray Enter halts nothing.
    let mut choices = vec![(String::new(), "Choose…".into())];
    choices.extend(scopes.iter().map(|scope| (value(scope), scope.to_string())));

    let row = |halt: &Halt| {
        let resume = Form::new(visit, Act::Resume, &[("scope", value(&halt.scope))]);
        html! {
            td { strong {
                @if let Scope::Account { tenant, account } = &halt.scope {
                    "account " (account_link(visit, tenant, account)) " of " (tenant)
                } @else {
                    (halt.scope)
                }
            } }
            td.number { (age(visit, halt.since)) }
            td.words { (or_dash(halt.reason.as_ref())) }
            td { @if is_ours(&halt.scope) { (resume.render("row", "Resume", resume.line("reason", "Why it is safe again", true))) } }
        }
    };
    let [halt, freeze] = [Act::Halt, Act::HaltAccount].map(|act| Form::new(visit, act, &[]));
    let tenants = Vec::from_iter(service.tenants().map(|tenant| (tenant.name.clone(), tenant.name.clone())));
    let fates = [("leave".into(), "Leave them".into()), ("cancel".into(), "Cancel them".into())];
    let about = "New orders and amends get `halted`, and unsent ones wait for the resume or their deadline. \
                 Cancels go on, and open orders can still fill unless they are canceled.";
    let content = html! {
        (heading("Halts", about, html! {}))
        section.card {
            header { h2 { "In force" } }
            (table(&["Halted", ">For", "Reason", ""], halts.iter().map(row).collect(), "Nothing is halted."))
        }
        @if service.may_act() {
            section.card {
                header { h2 { "Halt" } }
                div.padded {
                    (halt.render("row grave", "Halt", html! {
                        (halt.select("scope", "Venue, tenant or market", "", &choices))
                        (halt.select("open_orders", "Open orders", "leave", &fates))
                        (halt.line("reason", "Why", true))
                    }))
                }
            }
            section.card #freeze {
                header { h2 { "Freeze an account" } }
                div.padded {
                    p.hint { "Withdrawals from it are refused too. Type its name exactly as its orders have it." }
                    (freeze.render("row grave", "Freeze", html! {
                        (freeze.select("tenant", "Tenant", "", &tenants))
                        (freeze.line("account", "Account", true))
                        (freeze.select("open_orders", "Open orders", "cancel", &fates))
                        (freeze.line("reason", "Why", true))
                    }))
                }
            }
        }
    };
    Ok(Shown::Page("Halts".into(), content))
}
