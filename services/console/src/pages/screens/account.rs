//! One account's balances, positions and dead man's switches. Its address has its key, since a name must enter no URL.

use super::{Rendered, Shown};
use crate::pages::parts::{badge, grouped, heading, table, time};
use crate::pages::visit::Visit;
use domain::AccountKey;
use maud::html;

pub async fn render(visit: &Visit) -> Rendered {
    let (tenant, key): (_, AccountKey) = (visit.segments.text("tenant"), visit.segments.value("account")?);
    let account = visit.service.account(tenant, key).await?;
    let balances = account.balances.iter().map(|(asset, balance)| {
        html! {
            td { strong { (asset) } }
            @for amount in [&balance.total, &balance.held, &balance.available] { td.number { (grouped(amount)) } }
        }
    });
    let positions = account.positions.iter().map(|(market, position)| {
        html! { td { strong { (market) } } td.number { (grouped(&position.net_quantity)) } }
    });
    let switches = account.switches.iter().map(|(tag, fires_at)| {
        html! { td { @if tag.is_empty() { "All orders" } @else { code { (tag) } } } td { (time(*fires_at)) } }
    });
    let title = format!("Account {key:.12}");
    let content = html! {
        (heading(&title, &format!("An account of {tenant}."), html! { @if account.is_halted { (badge("bad", "frozen")) } }))
        section.card {
            header { h2 { "Balances" } }
            (table(&["Asset", ">Total", ">Held", ">Available"], balances.collect(), "It has no balances."))
        }
        section.card {
            header { h2 { "Positions" } }
            (table(&["Market", ">Net quantity"], positions.collect(), "It has never traded."))
        }
        section.card {
            header { h2 { "Dead man's switches" } }
            (table(&["Covers", "Fires unless renewed"], switches.collect(), "None is armed."))
        }
    };
    Ok(Shown::Page(title, content))
}
