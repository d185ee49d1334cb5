//! Checks on what operators type.

use chrono::NaiveDateTime;
use domain::{Tenant, Timestamp, check_account, check_market_name, time_or_date};
use protocol::client::MAX_PAGE;
use protocol::operator::MAX_NOTE_CHARS;
use protocol::problem::Problem;
use store::operator::{ActionResult, Page};

/// Free text, which may be empty.
pub fn optional_note(field: &str, text: &str) -> ActionResult<String> {
    let text = text.trim().replace("\r\n", "\n");
    // A command prints it, and a terminal would obey the other control characters.
    if text.chars().count() > MAX_NOTE_CHARS || text.contains(|c: char| c.is_control() && !"\n\t".contains(c))
    {
        let complaint = format!("must be at most {MAX_NOTE_CHARS} characters, with no control characters");
        return Err(Problem::invalid(field, complaint).into());
    }
    Ok(text)
}

pub fn note(field: &str, text: &str) -> ActionResult<String> {
    let text = optional_note(field, text)?;
    if text.is_empty() { Err(Problem::invalid(field, "is needed, for the record").into()) } else { Ok(text) }
}

pub fn name(field: &str, name: &str) -> ActionResult<()> {
    Ok(check_account(name).map_err(|error| Problem::invalid(field, error))?)
}

pub fn optional_name(field: &str, value: &Option<String>) -> ActionResult<()> {
    value.as_ref().map_or(Ok(()), |value| name(field, value))
}

/// Any asset will do, as fees can be charged in any. But money booked to "usd" could never buy BTC-USD.
pub fn asset(field: &str, tenant: &Tenant, asset: &str) -> ActionResult<()> {
    // A venue can charge fees in an asset with a longer name than a market's may have.
    if check_market_name(asset).is_err() {
        name(field, asset)?;
    }
    let traded =
        tenant.markets.values().flat_map(|market| [market.contract.base.as_str(), &market.contract.quote]);
    let alike: Vec<_> = traded.filter(|known| known.eq_ignore_ascii_case(asset.trim())).collect();
    match alike.first() {
        Some(known) if !alike.contains(&asset) => {
            Err(Problem::invalid(field, format!("must be written {known}, as in the tenant's markets"))
                .into())
        }
        _ => Ok(()),
    }
}

/// As the API writes times, or as the console prints them, which is in UTC.
pub fn time(field: &str, text: &str) -> ActionResult<Timestamp> {
    let bare = text.trim().to_uppercase().trim_end_matches("UTC").trim_end().replacen('T', " ", 1);
    let as_printed =
        ["%F %T%.f", "%F %R"].iter().find_map(|form| NaiveDateTime::parse_from_str(&bare, form).ok());
    let parsed = time_or_date(&as_printed.map_or_else(|| text.into(), |time| time.and_utc().to_rfc3339()));
    let complaint = "must be a date or a time in UTC, such as 2027-01-02 or 2027-01-02 15:04:05";
    // With a short year, it could be the day that comes first.
    Ok(parsed.ok().filter(|_| bare.find('-') == Some(4)).ok_or_else(|| Problem::invalid(field, complaint))?)
}

pub fn page(cursor: &Option<String>, limit: Option<u32>) -> ActionResult<Page> {
    let limit = limit.unwrap_or(MAX_PAGE);
    if !(1..=MAX_PAGE).contains(&limit) {
        return Err(Problem::invalid("limit", format!("must be 1 to {MAX_PAGE}")).into());
    }
    let cursor = cursor.as_deref().map(str::parse).transpose();
    Ok(Page {
        cursor: cursor.map_err(|_| Problem::invalid("cursor", "must be a page's `next_cursor`"))?,
        limit,
    })
}
