//! The runbook, from the same file as the docs.

use domain::IncidentKind;

const RUNBOOK: &str = include_str!("../../../../docs/runbook.md");

/// Each heading below the title, with the Markdown under it.
pub fn sections() -> impl Iterator<Item = (&'static str, &'static str)> {
    let sections = RUNBOOK.split("\n##").skip(1).filter_map(|section| section.split_once('\n'));
    sections.map(|(heading, text)| (heading.trim_start_matches(['#', ' ']), text.trim()))
}

pub fn about(kind: IncidentKind) -> Option<&'static str> {
    sections().find_map(|(heading, text)| (heading == kind.to_string()).then_some(text))
}
