//! FIX sessions, and their sequence numbers.

use crate::pages::act::Act;
use crate::pages::form::Form;
use crate::pages::parts::{badge, code, facts, heading, text, time};
use crate::pages::visit::{Rendered, Shown, Visit};
use maud::{Markup, html};
use protocol::operator::{Session, SessionState};

pub async fn render(visit: &Visit) -> Rendered {
    let sessions = visit.service.sessions().await?.sessions;
    let about = "Orders go to a FIX venue only while its session is logged on. No number makes the ledger send an order twice.";
    let content = html! {
        (heading("FIX sessions", about, html! {}))
        @for session in &sessions { (card(visit, session)) }
        @if sessions.is_empty() { section.card { p.empty { "No venue speaks FIX." } } }
    };
    Ok(Shown::Page("FIX sessions".into(), content))
}

pub fn state(state: SessionState) -> Markup {
    match state {
        SessionState::LoggedOn => badge("good", "logged on"),
        SessionState::LoggingOn => badge("warn", "logging on"),
        SessionState::Down => badge("bad", "down"),
        SessionState::OutsideHours => badge("calm", "outside hours"),
        SessionState::Stopped => badge("bad", "stopped"),
    }
}

fn card(visit: &Visit, session: &Session) -> Markup {
    let [set, reset] = [Act::SetNumbers, Act::ResetSession]
        .map(|act| Form::new(visit, act, &[("venue", session.venue.clone())]));
    html! {
        section.card {
            header { h2 { (session.venue) " " (state(session.state)) } }
            div.padded {
                (facts(&[
                    ("Session", Some(code(&session.session_id))),
                    ("Why", session.detail.as_ref().map(|why| html! { span.words { (why) } })),
                    ("Next inbound number", Some(text(session.next_inbound))),
                    ("Next outbound number", Some(text(session.next_outbound))),
                    ("Next logon", session.reset_wanted.then(|| text("Resets both numbers"))),
                    ("As of", Some(time(session.checked_at))),
                ]))
                @if visit.service.may_act() && visit.service.is_unlimited() {
                    details open[set.is_refused || session.state == SessionState::Stopped] {
                        summary { "Set the numbers" }
                        p.hint { "Leave one blank to keep it. A lower inbound number has the venue resend its reports. A higher one skips them for good, fills included." }
                        (set.render("row grave", "Set and reconnect", html! {
                            (set.line("next_inbound", "Next inbound", false))
                            (set.line("next_outbound", "Next outbound", false))
                            (set.line("reason", "Why", true))
                        }))
                    }
                    details open[reset.is_refused] {
                        summary { "Reset the session" }
                        p.hint { "Both sides start again at 1. Reports that the ledger has not read are lost, so it then asks about each open order." }
                        (reset.render("row grave", "Reset and reconnect", reset.line("reason", "Why", true)))
                    }
                }
            }
        }
    }
}
