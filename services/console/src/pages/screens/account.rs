//! One account. Its address has its key, since a name must enter no URL.

use crate::pages::act::Act;
use crate::pages::cards::{halts, intents};
use crate::pages::form::Form;
use crate::pages::parts::{badge, intent_link, or_dash, pager, table, time};
use crate::pages::visit::{Rendered, Shown, Visit};
use crate::pages::words::{grouped, signed};
use crate::service::{AccountOverview, OPEN_ORDERS_SHOWN};
use domain::AccountKey;
use maud::{Markup, html};

pub async fn render(visit: &Visit) -> Rendered {
    let (tenant, key): (_, AccountKey) = (visit.segments.text("tenant"), visit.segments.value("account")?);
    let account = visit.service.account(tenant, key).await?;
    let (movements, next_cursor) = visit.service.movements(tenant, key, visit.query.given("cursor")).await?;
    let balances = account.balances.iter().map(|(asset, balance)| {
        html! {
            td { strong { (asset) } }
            @for amount in [&balance.total, &balance.held, &balance.available] { td.number { (grouped(amount)) } }
        }
    });
    let positions = account.positions.iter().map(|(market, position)| {
        html! { td { strong { (market) } } td.number { (grouped(&position.net_quantity)) } }
    });
    let movements = movements.iter().map(|movement| {
        html! {
            td { (time(movement.at)) }
            td { (movement.kind) }
            td.number { (signed(&movement.amount)) " " (movement.asset) }
            td { (or_dash(movement.reference.map(|order| intent_link(tenant, order)))) }
        }
    });
    let switches = account.switches.iter().map(|(tag, fires_at)| {
        html! { td { @if tag.is_empty() { "All orders" } @else { code { (tag) } } } td { (time(*fires_at)) } }
    });
    let short_key = format!("{key:.12}");
    let content = html! {
        div {
            h1 { "Account " (account.name.as_ref().unwrap_or(&short_key)) @if !account.freezes.is_empty() { (badge("bad", "frozen")) } }
            p.hint { (tenant) " · " code { (key) } }
        }
        (freezing(visit, tenant, &account))
        div.columns {
            section.card #balances {
                header { h2 { "Balances" } }
                (table(&["Asset", ">Total", ">Held", ">Available"], balances.collect(), "It has no balances."))
            }
            section.card #positions {
                header { h2 { "Positions" } }
                (table(&["Market", ">Net quantity"], positions.collect(), "It has never traded."))
            }
        }
        section.card #orders {
            header {
                h2 { "Open orders" }
                @if account.open_orders.len() >= OPEN_ORDERS_SHOWN as usize { span.dim { "The latest " (OPEN_ORDERS_SHOWN) } }
            }
            (intents::rows(&account.open_orders, "None is open, in transit or in doubt."))
        }
        section.card #movements {
            header { h2 { "Movements" } span.dim { "Newest first" } }
            (table(&["Time", "Kind", ">Amount", "Order"], movements.collect(), "No money has moved."))
        }
        (pager(visit, &next_cursor))
        section.card {
            header { h2 { "Dead man's switches" } }
            (table(&["Covers", "Fires unless renewed"], switches.collect(), "None is armed."))
        }
    };
    Ok(Shown::Page(format!("Account {short_key}"), content))
}

fn freezing(visit: &Visit, tenant: &str, account: &AccountOverview) -> Markup {
    html! {
        @if !account.freezes.is_empty() { section.card { (halts::rows(visit, &account.freezes)) } }
        @if let Some(name) = account.name.as_ref().filter(|_| visit.service.may_act()) {
            @let freeze = Form::new(visit, Act::HaltAccount, &[("tenant", tenant.into()), ("account", name.clone())]);
            section.card.padded #freeze {
                (freeze.render("row grave", "Freeze", html! {
                    (freeze.line("reason", "Why freeze it", true))
                    (halts::open_orders_choice(&freeze, "cancel"))
                }))
            }
        }
    }
}
