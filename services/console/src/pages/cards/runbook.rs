//! A section of the runbook, as HTML.

use maud::{Markup, PreEscaped, html};
use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

/// The console serves no other document, so a link to one becomes its file's name. The runbook is part of the program,
/// so its HTML is trusted.
pub fn render(markdown: &str) -> Markup {
    let mut other_document = None;
    let events = Parser::new_ext(markdown, Options::ENABLE_TABLES).filter_map(|event| match event {
        Event::Start(Tag::Link { link_type, dest_url, title, id }) if dest_url.starts_with('#') => {
            Some(Event::Start(Tag::Link {
                link_type,
                dest_url: format!("/runbook{dest_url}").into(),
                title,
                id,
            }))
        }
        Event::Start(Tag::Link { dest_url, .. }) => {
            other_document = dest_url.split('#').next().map(|file| format!(" (docs/{file})"));
            None
        }
        Event::End(TagEnd::Link) => {
            Some(other_document.take().map_or(event, |file| Event::Text(file.into())))
        }
        other => Some(other),
    });
    let mut text = String::new();
    pulldown_cmark::html::push_html(&mut text, events);
    html! { div.padded.prose { (PreEscaped(text)) } }
}
