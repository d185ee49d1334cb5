//! The parameters that listings share. One that is left empty counts as absent.

use domain::Timestamp;
use protocol::client::MAX_PAGE;
use protocol::problem::Problem;
use std::num::{IntErrorKind, NonZeroU32};
use store::{Period, Span};

pub const USUAL_PAGE: u32 = 100;

pub fn given(parameter: &str) -> Option<&str> {
    Some(parameter).filter(|text| !text.is_empty())
}

pub fn limit(text: &str) -> Result<Option<u32>, Problem> {
    let read = |text: &str| match text.parse::<NonZeroU32>() {
        Ok(limit) => Ok(limit.get().min(MAX_PAGE)),
        Err(error) if *error.kind() == IntErrorKind::PosOverflow => Ok(MAX_PAGE),
        Err(_) => Err(Problem::invalid("limit", "must be a whole number, 1 or more")),
    };
    given(text).map(read).transpose()
}

pub fn time(name: &str, text: &str) -> Result<Option<Timestamp>, Problem> {
    given(text).map(domain::time_or_date).transpose().map_err(|complaint| Problem::invalid(name, complaint))
}

pub fn period(from: &str, to: &str) -> Result<Period, Problem> {
    let from = time("from", from)?.unwrap_or(Period::ALL.from);
    Ok(Period { from, to: time("to", to)?.unwrap_or(Period::ALL.to) })
}

pub fn whole_span(order: &str) -> Result<Span, Problem> {
    match order.trim().to_ascii_lowercase().as_str() {
        "" | "asc" => Ok(Span::all(false)),
        "desc" => Ok(Span::all(true)),
        _ => Err(Problem::invalid("order", "must be asc or desc")),
    }
}

/// The name of a market or an asset, which need not be one of the tenant's: a venue can trade and charge in others.
pub fn name(field: &str, text: &str) -> Result<Option<String>, Problem> {
    match given(text) {
        Some(name) if !domain::is_name(name) => {
            Err(Problem::invalid(field, "must be at most 256 bytes, with no control characters"))
        }
        name => Ok(name.map(Into::into)),
    }
}

pub fn bad_cursor() -> Problem {
    Problem::invalid("cursor", "must be this listing's `next_cursor`")
}
