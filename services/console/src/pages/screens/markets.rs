//! One tenant's markets, with their limits and reference prices.

use crate::pages::act::Act;
use crate::pages::form::Form;
use crate::pages::parts::{badge, heading, or_dash, table};
use crate::pages::visit::{Rendered, Shown, Visit};
use crate::pages::words::grouped;
use domain::{Contract, Decimal, Limits};
use maud::html;
use protocol::client::{Market, MarketStatus};

pub async fn render(visit: &Visit) -> Rendered {
    let service = &visit.service;
    let asked = visit.query.text("tenant");
    let Some(tenant) = service.tenants().find(|tenant| asked.is_empty() || tenant.name == asked) else {
        return Ok(Shown::Page("Markets".into(), heading("Markets", "There is no such tenant.", html! {})));
    };
    let prices = service.reference_prices(&tenant.name).await?.prices;
    let row = |market: Market| {
        let Contract { base, quote, multiplier, settlement } = &market.contract;
        let Limits { min_notional, max_notional, max_quantity, price_band } = &market.limits;
        let amount = |amount: &Option<Decimal>| or_dash(amount.as_ref().map(grouped));
        let (stored, price) = (&tenant.markets[&market.name], prices.get(&market.name));
        let is_stale = price.is_none_or(|price| price.expires_at < visit.status.at);
        html! {
            td { strong { (market.name) } }
            td { (badge(if market.status == MarketStatus::Open { "good" } else { "bad" }, market.status.to_string())) }
            td { code { (stored.symbol_or(&market.name)) } " at " (stored.venue) }
            td { (base) " for " (quote) ", " (settlement) @if *multiplier != 1.into() { ", × " (multiplier) } }
            td.number { (amount(min_notional)) }
            td.number { (amount(max_notional)) }
            td.number { (amount(max_quantity)) }
            td.number { (or_dash(price_band.as_ref().map(|band| format!("{}%", band * &100.into())))) }
            td.number {
                (or_dash(price.map(|it| grouped(&it.price))))
                @if is_stale && price_band.is_some() { " " (badge("bad", "stale")) }
            }
        }
    };
    let heads = [
        "Market",
        "Status",
        "Symbol",
        "Trades",
        ">Least notional",
        ">Most notional",
        ">Most quantity",
        ">Band",
        ">Reference price",
    ];
    let rows = Market::all_of(tenant, &service.db_state.catalog).map(row).collect();
    let set_price = Form::new(visit, Act::SetPrice, &[("tenant", tenant.name.clone())]);
    let markets = Vec::from_iter(tenant.markets.keys().map(|name| (name.clone(), name.clone())));
    let chooser = html! {
        form.filters {
            label {
                span { "Tenant" }
                select name="tenant" { @for it in service.tenants() { option selected[it.id == tenant.id] { (it.name) } } }
            }
            button { "Show" }
        }
    };
    let about = "The tenant's settings have these. A market with a band takes no orders while its reference price is stale.";
    let content = html! {
        (heading("Markets", about, chooser))
        section.card { (table(&heads, rows, "This tenant has no markets.")) }
        @if service.may_act() && !markets.is_empty() {
            section.card {
                header { h2 { "Set a reference price" } }
                div.padded {
                    (set_price.render("row", "Set", html! {
                        (set_price.select("market", "Market", "", &markets))
                        (set_price.line("price", "Price", true))
                    }))
                }
            }
        }
    };
    Ok(Shown::Page("Markets".into(), content))
}
