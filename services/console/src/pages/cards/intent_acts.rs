//! What an operator can do about one intent. A form is offered only if it can succeed.

use crate::failure::Failure;
use crate::pages::act::Act;
use crate::pages::form::Form;
use crate::pages::record_form;
use crate::pages::visit::Visit;
use domain::{Kind, State};
use maud::{Markup, html};
use protocol::operator::IntentDetail;
use serde_json::Value;

const EVIDENCE: &str = "Evidence: who at the venue said so, when, and where a second operator can check";

pub async fn render(visit: &Visit, detail: &IntentDetail) -> Result<Markup, Failure> {
    let intent = &detail.summary;
    let subject = [("tenant", intent.tenant.clone()), ("ref", intent.reference.to_string())];
    let [requery, cancel, assign, comment, fence, record] =
        [Act::Requery, Act::Cancel, Act::Assign, Act::Comment, Act::AttestFence, Act::AttestRecord]
            .map(|act| Form::new(visit, act, &subject));
    let assign = assign.showing(intent.assignee.as_deref().unwrap_or_default());
    let colleagues = visit.service.colleagues().await?.into_iter().filter(|it| it.serves(&intent.tenant));
    let mut assignees = vec![(String::new(), "Nobody".into())];
    assignees.extend(colleagues.map(|it| (it.name.clone(), it.name)));
    let assignee = intent.assignee.as_ref().unwrap_or(&visit.service.operator.name);
    Ok(html! {
        @match &detail.obstacle_to_query {
            None => (requery.render("row", "Ask the venue now", requery.line("reason", "Why (optional)", false))),
            Some(obstacle) => p.hint { "The venue cannot be asked: " (obstacle) "." },
        }
        @if intent.state.is_active() {
            (assign.render("row", "Assign", assign.select("assignee", "Operator", assignee, &assignees)))
        }
        (comment.render("row", "Comment", comment.line("text", "For the record", true)))
        @if intent.kind == Kind::Place && intent.state.is_active() {
            details #cancel open[cancel.is_refused] {
                summary { "Cancel the order" }
                (cancel.render("row grave", "Cancel it", cancel.line("reason", "Why", true)))
            }
        }
        @if intent.state == State::Unknown {
            details #fence open[fence.is_refused] {
                summary { "Attest a fence" }
                (fence.render("tall main", "Propose the fence", html! {
                    p.hint { "Only if the venue has confirmed that it does not have this intent, and will refuse it for ever. “Not found” is not enough." }
                    (fence.area("evidence", EVIDENCE, true))
                }))
            }
        }
        @if let Some(draft) = &detail.record_draft { (attest_record(visit, &record, detail, draft).await?) }
    })
}

async fn attest_record(
    visit: &Visit,
    form: &Form<'_>,
    detail: &IntentDetail,
    draft: &Value,
) -> Result<Markup, Failure> {
    let intent = &detail.summary;
    let target = match intent.target {
        Some(order) => Some(visit.service.intent(&intent.tenant, order).await?),
        None => None,
    };
    let assets = visit.service.assets_of(&intent.tenant, intent.instrument.as_deref().unwrap_or_default());
    let assets = Vec::from_iter(assets.into_iter().map(|(_, asset)| asset));
    Ok(html! {
        details #record open[form.is_refused] {
            summary { @if detail.attested { "Correct the attestation" } @else { "Attest the venue's record" } }
            (form.render("tall main", "Propose the record", html! {
                p.hint { "Enter the figures as the venue stated them. They are the order's totals so far." }
                (record_form::fields(form, detail, draft, target.as_ref().unwrap_or(detail), &assets))
                (form.area("evidence", EVIDENCE, true))
                (form.confirmation_of_unusual())
            }))
        }
    })
}
