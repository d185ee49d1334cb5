//! Checks on what operators type.

use domain::{Tenant, check_account, check_market_name};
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
