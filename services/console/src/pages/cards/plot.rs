//! The age of the oldest UNKNOWN intent over time, above each venue's link.

use crate::failure::Failure;
use crate::pages::visit::Visit;
use crate::pages::words::duration;
use maud::{Markup, html};
use std::time::Duration;

const SPANS: usize = 90;
const RANGES: [(&str, u64); 4] = [("15m", 900), ("1h", 3_600), ("6h", 21_600), ("24h", 86_400)];
/// Tops of the scale whose halves are round too, in seconds.
const SCALES: [i64; 10] = [60, 120, 240, 600, 1_200, 3_600, 7_200, 21_600, 43_200, 86_400];

pub async fn render(visit: &Visit) -> Result<Markup, Failure> {
    let service = &visit.service;
    let (range, seconds) =
        RANGES.into_iter().find(|(name, _)| *name == visit.query.text("range")).unwrap_or(RANGES[0]);
    let span = seconds / SPANS as u64;
    let plot = service.store.plot(&service.visibility(), Duration::from_secs(span), SPANS).await?;
    let venues = service.venues().venues;
    let limits = venues.iter().filter_map(|it| service.db_state.catalog.venue(&it.venue));
    let escalates = limits.map(|venue| venue.escalate_after.as_seconds_f64()).reduce(f64::min);

    let peak = plot.unknown_age.iter().flatten().copied().fold(0., f64::max) as i64;
    let top = SCALES.into_iter().find(|top| *top > peak).unwrap_or((peak / 172_800 + 1) * 172_800);
    let height = |age: f64| age / top as f64 * 100.;
    let ago = |index: usize| format!("{} ago", duration(((SPANS - index) as u64 * span) as i64));
    let x = |index: usize| format!("{index}.1");

    Ok(html! {
        section.card {
            header {
                h2 { "Age of the oldest UNKNOWN intent" }
                nav.choices aria-label="Range" {
                    @for (name, _) in RANGES {
                        a href=(visit.link(&[("range", name)])) aria-current=[(name == range).then_some("true")] { (name) }
                    }
                }
            }
            div.plot {
                div.scale { span { (duration(top)) } span { (duration(top / 2)) } span { "0" } }
                svg.ages viewBox={ "0 0 " (SPANS) " 100" } preserveAspectRatio="none" role="img"
                    aria-label={ "In the last " (range) ", the greatest age was " (duration(peak)) } {
                    @for y in [0, 50, 100] { line.grid x1="0" x2=(SPANS) y1=(y) y2=(y) {} }
                    @for (index, age) in plot.unknown_age.iter().enumerate() {
                        @if let Some(age) = *age {
                            @let tone = if escalates.is_some_and(|limit| age >= limit) { "warn" } else { "calm" };
                            @let bar = height(age).max(1.2);
                            rect.(tone) x=(x(index)) width="0.8" y=(format!("{:.1}", 100. - bar)) height=(format!("{bar:.1}")) {
                                title { (ago(index)) ": " (duration(age as i64)) }
                            }
                        }
                    }
                }
                @for venue in &venues {
                    @let link = plot.links.get(&venue.venue).map_or(&[None; SPANS][..], Vec::as_slice);
                    @let outages = link.iter().filter(|up| **up == Some(false)).count();
                    span.name title=(venue.venue) { (venue.venue) }
                    svg.link viewBox={ "0 0 " (SPANS) " 1" } preserveAspectRatio="none" role="img"
                        aria-label={ "The link was down in " (outages) " of " (SPANS) " spans" } {
                        @for (index, up) in link.iter().enumerate() {
                            @let (tone, word) = up.map_or(("none", "not sampled"), |up| if up { ("good", "link up") } else { ("bad", "link down") });
                            rect.(tone) x=(x(index)) width="0.8" height="1" { title { (ago(index)) ": " (word) } }
                        }
                    }
                }
                div.axis { span { (ago(0)) } span { (ago(SPANS / 2)) } span { "now" } }
            }
            p.legend {
                span.calm { "UNKNOWN" }
                @if let Some(limit) = escalates { span.warn { "Escalated, from " (duration(limit.ceil() as i64)) } }
                span.good { "Link up" } span.bad { "Link down" } span.none { "Not sampled" }
            }
        }
    })
}
