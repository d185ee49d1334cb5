//! The fields of a form, a query or a path.

use super::words::grouped;
use crate::failure::Failure;
use domain::Decimal;
use protocol::operator::MAX_AMOUNT_DIGITS;
use protocol::problem::Problem;
use std::collections::BTreeMap;
use std::fmt::Display;
use std::str::FromStr;

/// It has no `Debug`, as it may hold a token or a client's id.
#[derive(Clone, Default, serde::Deserialize)]
#[serde(transparent)]
pub struct Fields(pub BTreeMap<String, String>);

impl Fields {
    pub fn parse(encoded: &[u8]) -> Self {
        // Any bytes can be read as pairs of strings.
        serde_urlencoded::from_bytes(encoded).unwrap_or_default()
    }

    /// Blank if it is absent.
    pub fn text(&self, name: &str) -> &str {
        self.0.get(name).map_or("", String::as_str)
    }

    /// `None` if it is blank.
    pub fn given(&self, name: &str) -> Option<String> {
        Some(self.text(name).trim()).filter(|text| !text.is_empty()).map(Into::into)
    }

    pub fn value<T: FromStr<Err: Display>>(&self, name: &str) -> Result<T, Failure> {
        Ok(self
            .text(name)
            .parse()
            .map_err(|error| Problem::invalid(name, format!("is not valid: {error}")))?)
    }

    /// `None` if it is blank. It may have its thousands set apart, as the pages print it.
    pub fn amount(&self, name: &str) -> Result<Option<Decimal>, Failure> {
        let Some(typed) = self.given(name) else { return Ok(None) };
        let typed = typed.trim_start_matches('+').replace('−', "-");
        let plain = typed.replace(',', "");
        if plain != typed && (grouped(&plain) != typed || plain.trim_start_matches('-').starts_with('0')) {
            return Err(Problem::invalid(
                name,
                "may have commas only between thousands, and a point before decimals",
            )
            .into());
        }
        Ok(Some(Decimal::parse(&plain, MAX_AMOUNT_DIGITS).map_err(|error| Problem::invalid(name, error))?))
    }

    /// The rest of each name that begins with `prefix`.
    pub fn names_after<'a>(&'a self, prefix: &'a str) -> impl Iterator<Item = &'a str> {
        self.0.keys().filter_map(move |name| name.strip_prefix(prefix))
    }

    pub fn with<'a>(&'a self, changes: &[(&'a str, &'a str)]) -> BTreeMap<&'a str, &'a str> {
        let present = self.0.iter().map(|(name, value)| (name.as_str(), value.as_str()));
        present.chain(changes.iter().copied()).collect()
    }
}

/// Leaves out blank values.
pub fn encode<'a>(query: impl IntoIterator<Item = (&'a str, &'a str)>) -> String {
    let given: Vec<_> = query.into_iter().filter(|(_, value)| !value.is_empty()).collect();
    serde_urlencoded::to_string(given).expect("pairs of strings can be encoded")
}

pub fn url<'a>(path: &str, query: impl IntoIterator<Item = (&'a str, &'a str)>) -> String {
    let query = encode(query);
    if query.is_empty() { path.into() } else { format!("{path}?{query}") }
}
