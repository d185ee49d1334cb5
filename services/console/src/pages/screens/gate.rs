//! Each market's gate result, and accepting the risk of a failed control.

use crate::pages::act::Act;
use crate::pages::form::Form;
use crate::pages::parts::{badge, heading, or_dash, prose, table, time};
use crate::pages::visit::{Rendered, Shown, Visit};
use maud::{Markup, html};
use protocol::gate::{AcceptedRisk, Control, GateResult, GateScope, MarketGate, Verdict};

pub async fn render(visit: &Visit) -> Rendered {
    let markets = visit.service.gates(&GateScope::default()).await?.markets;
    let row = |market: &MarketGate| {
        let tone = match market.result.as_ref().map(|result| result.verdict) {
            Some(Verdict::Go) => "good",
            None if market.sandbox => "plain",
            Some(Verdict::NoGo) | None => "bad",
        };
        html! {
            td { strong { (market.tenant) } }
            td { (market.instrument) }
            td { (market.venue) }
            td { (badge(tone, market.standing())) }
            td { (takes_orders(visit, market)) }
            td { (or_dash(market.result.as_ref().map(|it| html! { (time(it.at)) " by " (it.operator) }))) }
        }
    };
    let about = "Outside the sandbox, a market takes orders only with a Go from `intent-ledger gate`, or with \
                 the risk of each failed control accepted. A change of the venue's `url` voids both.";
    let heads = ["Tenant", "Market", "Venue", "Gate", "Takes orders", "Recorded"];
    let content = html! {
        (heading("Gate", about, html! {}))
        section.card { (table(&heads, markets.iter().map(row).collect(), "There are no markets.")) }
        @for market in &markets {
            @if let Some(result) = market.result.as_ref().filter(|result| result.verdict == Verdict::NoGo) {
                (failures(visit, market, result))
            }
        }
    };
    Ok(Shown::Page("Gate".into(), content))
}

fn takes_orders(visit: &Visit, market: &MarketGate) -> &'static str {
    let state = &visit.service.db_state;
    let can_send =
        state.catalog.venue(&market.venue).is_some_and(|it| it.link_up_since.is_some() && it.can_send(state));
    match (market.takes_orders, market.halted) {
        (_, true) => "No, it is halted",
        (false, _) => "No",
        _ if can_send => "Yes",
        _ => "None can be sent now",
    }
}

fn failures(visit: &Visit, market: &MarketGate, result: &GateResult) -> Markup {
    let row = |(control, risk): (&Control, Option<&AcceptedRisk>)| {
        let subject = [
            ("tenant", market.tenant.clone()),
            ("instrument", market.instrument.clone()),
            ("control", control.number.to_string()),
        ];
        let accept = Form::new(visit, Act::AcceptRisk, &subject);
        html! {
            td { strong { (control.number) ". " (control.title()) } }
            td.words { (prose(control.evidence.lines().next().unwrap_or_default())) }
            td.words {
                @if let Some(risk) = risk {
                    "Accepted by " strong { (risk.operator) } " at " (time(risk.at)) ": " (risk.reason)
                    (Form::new(visit, Act::WithdrawRisk, &subject).render("row grave", "Withdraw", html! {}))
                } @else if visit.service.may_act() {
                    (accept.render("row grave", "Accept the risk", accept.line("reason", "Why it is acceptable", true)))
                } @else {
                    "Not accepted"
                }
            }
        }
    };
    html! {
        section.card {
            header { h2 { "Failed controls of " (market.tenant) " " (market.instrument) } }
            (table(&["Control", "Evidence", "Risk"], result.failures().map(row).collect(), ""))
        }
    }
}
