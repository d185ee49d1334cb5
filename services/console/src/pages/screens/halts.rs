//! Halting and resuming.

use crate::pages::act::Act;
use crate::pages::cards::halts::{may_halt, open_orders_choice, rows, scope_value};
use crate::pages::form::Form;
use crate::pages::parts::heading;
use crate::pages::visit::{Rendered, Shown, Visit};
use maud::html;
use protocol::operator::Scope;

pub async fn render(visit: &Visit) -> Rendered {
    let service = &visit.service;
    let halts = service.halts().await?.halts;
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
    scopes.retain(|scope| may_halt(visit, scope));
    // Nothing is chosen at first, so that a stray Enter halts nothing.
    let mut choices = vec![(String::new(), "Choose…".into())];
    choices.extend(scopes.iter().map(|scope| (scope_value(scope), scope.to_string())));

    let [halt, freeze] = [Act::Halt, Act::HaltAccount].map(|act| Form::new(visit, act, &[]));
    let tenants = Vec::from_iter(service.tenants().map(|tenant| (tenant.name.clone(), tenant.name.clone())));
    let about = "New orders and amends get `halted`, and unsent ones wait for the resume or their deadline. \
                 Cancels go on, and open orders can still fill unless they are canceled. Each halt stands until it is \
                 itself lifted.";
    let content = html! {
        (heading("Halts", about, html! {}))
        section.card {
            header { h2 { "In force" } }
            (rows(visit, &halts))
        }
        @if service.may_act() {
            section.card {
                header { h2 { "Halt" } }
                div.padded {
                    (halt.render("row grave", "Halt", html! {
                        (halt.select("scope", "Venue, tenant or market", "", &choices))
                        (open_orders_choice(&halt, "leave"))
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
                        (open_orders_choice(&freeze, "cancel"))
                        (freeze.line("reason", "Why", true))
                    }))
                }
            }
        }
    };
    Ok(Shown::Page("Halts".into(), content))
}
