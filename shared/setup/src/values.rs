//! The rules for single values of a tenant file. No complaint quotes a value, which could be a secret.

use domain::{Decimal, IdScope, Settlement};

/// A value, or the rest of a sentence that begins with its name.
pub type Checked<T> = Result<T, String>;

fn accept(text: &str, is_valid: bool, complaint: &str) -> Checked<String> {
    if is_valid { Ok(text.into()) } else { Err(complaint.into()) }
}

fn is_word(text: &str, max_length: usize, is_allowed: impl Fn(char) -> bool) -> bool {
    text.len() <= max_length && text.starts_with(char::is_alphanumeric) && text.chars().all(is_allowed)
}

/// Of a tenant or venue. It becomes a path segment, and part of a topic's name.
pub fn name(text: &str) -> Checked<String> {
    let is_valid = is_word(text, 63, |c| matches!(c, 'a'..='z' | '0'..='9' | '-' | '_'));
    accept(text, is_valid, "must be 1 to 63 of a-z, 0-9, `-` and `_`, and begin with a letter or digit")
}

/// The name of a market or an asset, or a venue's symbol.
pub fn market_name(text: &str) -> Checked<String> {
    domain::check_market_name(text).map_err(|error| error.to_string())?;
    accept(text, text == text.trim(), "must not begin or end with a space")
}

pub fn settlement(text: &str) -> Checked<Settlement> {
    text.to_ascii_lowercase().parse().map_err(|_| "must be spot or external".into())
}

pub fn id_scope(text: &str) -> Checked<IdScope> {
    text.to_ascii_lowercase().parse().map_err(|_| "must be tenant or account".into())
}

/// As a browser spells it in `Origin`.
pub fn origin(text: &str) -> Checked<String> {
    let is_origin = |url: &url::Url| {
        matches!(url.scheme(), "http" | "https")
            && url.as_str().trim_end_matches('/') == url.origin().ascii_serialization()
            && !text.contains('*')
    };
    let url = url::Url::parse(text).ok().filter(is_origin);
    let url =
        url.ok_or("must list origins such as \"https://app.example.com\", with no path and no wildcard")?;
    Ok(url.origin().ascii_serialization())
}

/// Without a slash at its end.
pub fn url(text: &str) -> Checked<String> {
    let is_known = |url: &url::Url| matches!(url.scheme(), "http" | "https" | "fix" | "fixs");
    let url = url::Url::parse(text).ok().filter(is_known);
    let url = url.ok_or("must be a URL that begins with http://, https://, fix:// or fixs://")?;
    if is_fix(url.as_str()) && (url.port().is_none() || url.path().len() > 1) {
        return Err("must have a port and no path, as in fixs://HOST:PORT".into());
    }
    let is_bare = url.username().is_empty() && url.password().or(url.query()).or(url.fragment()).is_none();
    let complaint =
        "must have no user, password, query or fragment; a token goes in `token_env` or `token_file`";
    accept(url.as_str().trim_end_matches('/'), is_bare, complaint)
}

/// Of a checked URL.
pub fn is_fix(url: &str) -> bool {
    url.starts_with("fix")
}

pub fn variable(text: &str) -> Checked<String> {
    let is_valid = is_word(text, 200, |c| c.is_ascii_alphanumeric() || c == '_')
        && text.starts_with(char::is_alphabetic);
    accept(text, is_valid, "must be the name of an environment variable, such as \"VENUE_TOKEN\"")
}

pub fn absolute_path(text: &str) -> Checked<String> {
    accept(&one_line(text)?, text.starts_with('/'), "must be an absolute path, as the venue adapter sees it")
}

pub fn one_line(text: &str) -> Checked<String> {
    let is_valid = (1..=500).contains(&text.chars().count()) && !text.contains(char::is_control);
    accept(text, is_valid, "must be one line of 1 to 500 characters")
}

pub fn flag(text: &str) -> Checked<bool> {
    text.to_ascii_lowercase().parse().map_err(|_| "must be true or false".into())
}

pub fn limit(text: &str) -> Checked<u32> {
    let limit = text.parse().ok().filter(|limit| (1..=1_000_000_000).contains(limit));
    Ok(limit.ok_or("must be a whole number from 1 to 1000000000")?)
}

pub fn positive(text: &str) -> Checked<Decimal> {
    Ok(Some(decimal(text)?).filter(Decimal::is_positive).ok_or("must be greater than zero")?)
}

pub fn share(text: &str) -> Checked<Decimal> {
    let share = Some(decimal(text)?).filter(|share| !share.is_negative() && *share < Decimal::from(1));
    Ok(share.ok_or("must be at least 0 and below 1; 0.1% is \"0.001\"")?)
}

pub fn band(text: &str) -> Checked<Decimal> {
    let band = Some(decimal(text)?).filter(|band| band.is_positive() && *band <= Decimal::from(1));
    Ok(band.ok_or("must be above 0 and at most 1; 10% is \"0.1\"")?)
}

fn decimal(text: &str) -> Checked<Decimal> {
    Decimal::parse(text, 18).map_err(|error| error.to_string())
}
