//! The tables of a TOML file, with errors that name their line.

use super::values::Checked;
use anyhow::{Error, Result, anyhow};
use std::fmt::Display;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

pub struct Source {
    /// `None` for JSON, whose mistakes name a field and no line.
    pub file_name: Option<String>,
    pub text: String,
}

#[derive(Debug, thiserror::Error)]
#[error("`{field}` {complaint}")]
pub struct InvalidField {
    /// With dots between the levels.
    pub field: String,
    pub complaint: String,
}

impl Source {
    pub fn mistake(&self, offset: usize, complaint: impl Display) -> Error {
        let Some(name) = &self.file_name else { return anyhow!("{complaint}") };
        let line = 1 + self.text.bytes().take(offset).filter(|byte| *byte == b'\n').count();
        anyhow!("{name}, line {line}: {complaint}")
    }
}

/// Its values are read as they were typed, so a number never passes through a float.
pub struct Table<'a> {
    pub source: &'a Source,
    pub entries: &'a DeTable<'a>,
    offset: usize,
    /// The keys that lead to it.
    path: Vec<String>,
}

impl<'a> Table<'a> {
    pub fn root(source: &'a Source, entries: &'a DeTable<'a>) -> Self {
        Self { source, entries, offset: 0, path: Vec::new() }
    }

    pub fn offset_of(&self, key: &str) -> usize {
        self.entries.get_key_value(key).map_or(self.offset, |(key, _)| key.span().start)
    }

    pub fn mistake(&self, key: &str, complaint: impl Display) -> Error {
        if self.source.file_name.is_none() {
            // JSON has one tenant's table, without the two keys that lead to it.
            let keys = self.path.iter().skip(2).map(String::as_str).chain([key]);
            let field = Vec::from_iter(keys).join(".").chars().take(200).collect();
            return InvalidField { field, complaint: complaint.to_string() }.into();
        }
        self.source.mistake(self.offset_of(key), format_args!("`{}` {complaint}", key.escape_debug()))
    }

    pub fn keys(&self) -> impl Iterator<Item = &str> {
        self.entries.keys().map(|key| key.get_ref().as_ref())
    }

    pub fn has_only(&self, known: &[&str]) -> Result<()> {
        match self.keys().find(|key| !known.contains(key)) {
            Some(key) => {
                Err(self.mistake(key, format_args!("does not belong here; these do: {}", known.join(", "))))
            }
            None => Ok(()),
        }
    }

    pub fn optional<T>(&self, key: &str, check: fn(&str) -> Checked<T>) -> Result<Option<T>> {
        self.entries.get(key).map(|value| self.single(key, value, check)).transpose()
    }

    pub fn list<T>(&self, key: &str, check: fn(&str) -> Checked<T>) -> Result<Option<Vec<T>>> {
        let items = |value: &Spanned<DeValue>| match value.get_ref() {
            DeValue::Array(items) => items.iter().map(|item| self.single(key, item, check)).collect(),
            _ => Err(self.mistake(key, "must be a list, in square brackets")),
        };
        self.entries.get(key).map(items).transpose()
    }

    fn single<T>(&self, key: &str, value: &Spanned<DeValue>, check: fn(&str) -> Checked<T>) -> Result<T> {
        let checked = match value.get_ref() {
            DeValue::String(text) => check(text.trim()),
            DeValue::Array(_) | DeValue::Table(_) => Err("must be a single value".into()),
            _ => check(&self.source.text[value.span()].replace('_', "")),
        };
        checked.map_err(|complaint| self.mistake(key, complaint))
    }

    pub fn required<T>(&self, key: &str, check: fn(&str) -> Checked<T>) -> Result<T> {
        self.optional(key, check)?.ok_or_else(|| self.mistake(key, "is missing from this table"))
    }

    pub fn table(&self, key: &str) -> Result<Option<Self>> {
        match self.entries.get(key).map(|value| value.get_ref()) {
            None => Ok(None),
            Some(DeValue::Table(entries)) => {
                let path = [self.path.as_slice(), &[key.into()]].concat();
                Ok(Some(Self { source: self.source, entries, offset: self.offset_of(key), path }))
            }
            Some(_) if self.source.file_name.is_none() => Err(self.mistake(key, "must be an object")),
            Some(_) => Err(self.mistake(key, "must be a table, with a header such as [tenants.acme]")),
        }
    }

    /// The tables under `key`, by their names.
    pub fn named(&self, key: &str, check: fn(&str) -> Checked<String>) -> Result<Vec<(String, Self)>> {
        let Some(parent) = self.table(key)? else { return Ok(Vec::new()) };
        let mut tables = Vec::new();
        for name in parent.keys() {
            let name = check(name).map_err(|complaint| parent.mistake(name, complaint))?;
            tables.extend(parent.table(&name)?.map(|table| (name, table)));
        }
        Ok(tables)
    }
}
