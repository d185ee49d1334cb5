//! The escalation queue, and the form that works on many of its entries at once.

use crate::pages::act::Act;
use crate::pages::cards::intents::escalation_rows;
use crate::pages::form::{Form, filters, tenant_choice};
use crate::pages::parts::{heading, pager};
use crate::pages::visit::{Rendered, Shown, Visit};
use crate::pages::words::{counted, grouped};
use domain::Kind;
use maud::{Markup, html};
use protocol::operator::{EscalationFilter, Escalations, IntentSummary, NOBODY, Selection, VenueStatus};

pub async fn render(visit: &Visit) -> Rendered {
    let filter: EscalationFilter = visit.filter()?;
    let (queue, mut venues) = (visit.service.escalations(&filter).await?, visit.service.venues().venues);
    let colleagues = Vec::from_iter(visit.service.colleagues().await?.into_iter().map(|it| it.name));
    let choices = [
        tenant_choice(visit),
        ("venue", "Venue", "All", venues.iter().map(|it| it.venue.clone()).collect()),
        ("kind", "Kind", "All", [Kind::Cancel, Kind::Place, Kind::Amend].map(|it| it.to_string()).into()),
        ("assignee", "Assignee", "Anyone", [&[NOBODY.into()], &colleagues[..]].concat()),
    ];
    venues.retain(|it| filter.venue.as_ref().is_none_or(|wanted| *wanted == it.venue));
    let about = "Intents that have stayed UNKNOWN: cancels first, and then the oldest. An entry closes by itself when \
                 evidence arrives.";
    let title = counted(queue.total, "escalation", "escalations")
        + if visit.is_filtered() { " in this filter" } else { "" };
    let content = html! {
        (heading(&title, about, filters(visit, &choices, &[])))
        @if visit.service.may_act() && !queue.escalations.is_empty() {
            (bulk_form(visit, filter, &queue, &venues, colleagues))
        } @else {
            section.card { (escalation_rows(visit, &queue.escalations, |_| html! {})) }
        }
        (pager(visit, &queue.next_cursor))
    };
    Ok(Shown::Page("Escalations".into(), content))
}

fn bulk_form(
    visit: &Visit,
    filter: EscalationFilter,
    queue: &Escalations,
    venues: &[VenueStatus],
    colleagues: Vec<String>,
) -> Markup {
    let form = Form::for_several_acts(visit, &[("form", "bulk".into())]);
    // What escalates after the form was first shown is left out, since the evidence may not cover it.
    let matching =
        serde_json::json!(Selection { escalated_by: Some(visit.status.at), ..filter.into() }).to_string();
    let all = if form.is_refused {
        "All that matched before".into()
    } else {
        format!("All {} that match", grouped(queue.total))
    };
    let which = [("ticked".into(), "The ticked ones".into()), ("all".into(), all)];
    let mut assignees = vec![(String::new(), "Nobody".into())];
    assignees.extend(colleagues.into_iter().map(|name| (name.clone(), name)));
    let can_ask = venues.iter().any(|it| it.link_up_since.is_some() && (it.can_query || it.can_fence));
    let tick = |intent: &IntentSummary| {
        let name = format!("pick.{}", intent.reference);
        html! { input type="checkbox" name=(name) checked[!form.typed(&name, "").is_empty()] aria-label="Select"; }
    };
    let content = html! {
        input type="hidden" name="matching" value=(form.typed("matching", &matching));
        section.card #bulk {
            div.padded {
                div.row {
                    (form.select("which", "Work on", "ticked", &which))
                    (form.select("assignee", "Operator", &visit.service.operator.name, &assignees))
                    button name="act" value=(Act::AssignMany) { "Assign" }
                    @if can_ask { button name="act" value=(Act::RequeryMany) { "Ask the venue now" } }
                }
                details #fence open[!form.typed("evidence", "").is_empty()] {
                    summary { "Attest a fence for them" }
                    div.tall {
                        p.hint {
                            "Only if their venue has confirmed that it has none of them, and will refuse each for ever. "
                            "“Not found” is not enough. They must all be at one venue."
                        }
                        (form.area("evidence", "Evidence: who at the venue said so, when, and where a second operator can check", false))
                        button.primary name="act" value=(Act::FenceMany) { "Propose the fences" }
                    }
                }
            }
        }
        section.card { (escalation_rows(visit, &queue.escalations, tick)) }
    };
    form.render_with_buttons("stack", content)
}
