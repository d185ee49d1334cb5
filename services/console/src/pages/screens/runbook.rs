//! The whole runbook.

use crate::pages::cards;
use crate::pages::parts::heading;
use crate::pages::visit::{Rendered, Shown};
use crate::service::runbook::sections;
use maud::html;

pub fn render() -> Rendered {
    let content = html! {
        (heading("Runbook", "In every case the ledger has already taken the safe course.", html! {}))
        @for (title, text) in sections() {
            section.card id=(anchor(title)) { header { h2 { (title.replace('`', "")) } } (cards::runbook::render(text)) }
        }
    };
    Ok(Shown::Page("Runbook".into(), content))
}

/// As the docs link to a heading.
fn anchor(title: &str) -> String {
    title
        .to_lowercase()
        .replace(' ', "-")
        .replace(|letter: char| !letter.is_alphanumeric() && !"-_".contains(letter), "")
}
