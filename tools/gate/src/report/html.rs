//! The evidence report: one file that loads nothing and runs nothing.

use super::Report;
use maud::{DOCTYPE, Markup, PreEscaped, html};
use protocol::gate::Verdict;

const STYLE: &str = "
:root { color-scheme: light dark; font: 16px/1.5 system-ui, sans-serif }
body { max-width: 62rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: anywhere }
table { border-collapse: collapse; width: 100% }
th, td { text-align: left; vertical-align: top; padding: .4rem .6rem; border-bottom: 1px solid #8884; overflow-wrap: break-word }
td:last-child { overflow-wrap: anywhere }
section { margin-top: 2.5rem }
h2 { font-size: 1.15rem }
pre { white-space: pre-wrap; overflow-wrap: anywhere; font-size: .8rem; padding: .6rem; background: #8882 }
b { color: white; padding: .1em .5em; border-radius: .25em; white-space: nowrap }
.go { background: #17703a }
.no-go { background: #b3261e }
@media (max-width: 40rem) {
  tr { display: flex; flex-wrap: wrap; gap: .2rem .6rem; padding: .5rem 0; border-bottom: 1px solid #8884 }
  tr:first-child { display: none }
  td { padding: 0; border: none }
  td:last-child { width: 100% }
}
";

impl Report {
    pub fn html(&self) -> String {
        let controls = self.controls();
        let page = html! {
            (DOCTYPE)
            html lang="en" {
                head {
                    meta charset="utf-8";
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    title { (self.verdict().label()) ": " (self.subject) }
                    style { (PreEscaped(STYLE)) }
                }
                body {
                    h1 { "Order entry gate " (badge(self.verdict())) }
                    p {
                        (self.subject) ". Drilled on " (self.at.format("%Y-%m-%d at %H:%M UTC")) " in "
                        (self.took.as_secs()) " s, by intent-ledger " (env!("CARGO_PKG_VERSION")) "."
                    }
                    p {
                        "Every control is required. This shows how a test address behaved behind a scratch ledger. "
                        "It does not certify a production system, or compliance with any regulation."
                    }
                    @for warning in &self.warnings { p { strong { (warning) } } }
                    table {
                        tr { th { "#" } th { "Control" } th { "Verdict" } th { "Evidence" } }
                        @for (control, finding) in controls.iter().zip(&self.findings) {
                            tr {
                                td { (control.number) }
                                td { a href={ "#control-" (control.number) } { (control.title()) } }
                                td { (badge(control.verdict)) }
                                td { (finding.summary) }
                            }
                        }
                    }
                    @for (control, finding) in controls.iter().zip(&self.findings) {
                        section id={ "control-" (control.number) } {
                            h2 { (control.number) ". " (control.title()) " " (badge(control.verdict)) }
                            ol {
                                @for note in &finding.notes {
                                    li { (note.text) @if let Some(exhibit) = &note.exhibit { pre { (exhibit) } } }
                                }
                            }
                            p { strong { (finding.summary) } }
                            @if let Some(failure) = &finding.failure { pre { (failure) } }
                        }
                    }
                }
            }
        };
        page.into_string()
    }
}

fn badge(verdict: Verdict) -> Markup {
    html! { b class=(verdict.label().to_lowercase()) { (verdict.label()) } }
}
