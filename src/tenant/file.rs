//! Reads a tenant file. Every mistake names its line.

use super::duration;
use super::values::{self, Checked};
use anyhow::{Error, Result, anyhow};
use chrono::TimeDelta;
use domain::{Owners, Retention};
use std::collections::BTreeMap;
use std::fmt::Display;
use store::tenants::{MarketSetup, Setup, TenantSetup, VenueSetup};
use toml::de::{DeTable, DeValue};

pub struct TenantFile {
    pub setup: Setup,
    source: Source,
    /// Where each market names its venue.
    bindings: BTreeMap<(String, String), usize>,
}

struct Source {
    name: String,
    text: String,
}

impl Source {
    fn mistake(&self, offset: usize, complaint: impl Display) -> Error {
        let line = 1 + self.text.bytes().take(offset).filter(|byte| *byte == b'\n').count();
        anyhow!("{}, line {line}: {complaint}", self.name)
    }
}

impl TenantFile {
    pub fn parse(name: &str, text: &str) -> Result<Self> {
        let source = Source { name: name.into(), text: text.into() };
        // The parser's own rendering would quote the line, and a secret with it.
        let entries = DeTable::parse(text)
            .map_err(|error| source.mistake(error.span().unwrap_or_default().start, error.message()))?;
        let file = Table { source: &source, entries: entries.get_ref(), offset: 0 };
        file.has_only(&["venues", "tenants"])?;

        let (mut setup, mut bindings) = (Setup::default(), BTreeMap::new());
        for (name, table) in file.named("venues", values::name)? {
            setup.venues.insert(name, venue(&table)?);
        }
        for (name, table) in file.named("tenants", values::name)? {
            setup.tenants.insert(name.clone(), tenant(&table)?);
            for (instrument, table) in table.named("markets", values::instrument)? {
                bindings.insert((name.clone(), instrument.clone()), table.offset_of("venue"));
                if !table.entries.contains_key("fee_allowance") {
                    setup.without_fee_allowance.insert((name.clone(), instrument.clone()));
                }
                setup.markets.insert((name.clone(), instrument), market(&table)?);
            }
        }
        anyhow::ensure!(
            !setup.venues.is_empty() || !setup.tenants.is_empty(),
            "{name} has no venue and no tenant"
        );
        Ok(Self { setup, source, bindings })
    }

    /// The file may name only the market's venue, and then the mistake has no line.
    pub fn mistake_in_market(&self, market: &(String, String), complaint: impl Display) -> Error {
        match self.bindings.get(market) {
            Some(offset) => self.source.mistake(*offset, complaint),
            None => anyhow!("{}: {complaint}", self.source.name),
        }
    }
}

fn venue(table: &Table) -> Result<VenueSetup> {
    table.has_only(&[
        "url",
        "test_url",
        "token_env",
        "token_file",
        "allow_plain_http",
        "answer_timeout",
        "escalate_after",
        "audit_interval",
        "commands_per_second",
    ])?;
    let timer =
        |key, usual| anyhow::Ok(table.optional(key, duration::timer)?.unwrap_or(TimeDelta::seconds(usual)));
    let venue = VenueSetup {
        url: table.required("url", values::url)?,
        test_url: table.optional("test_url", values::url)?,
        token_env: table.optional("token_env", values::variable)?,
        token_file: table.optional("token_file", values::absolute_path)?,
        allow_plain_http: table.optional("allow_plain_http", values::flag)?.unwrap_or(false),
        answer_timeout: timer("answer_timeout", 5)?,
        escalate_after: timer("escalate_after", 30)?,
        audit_interval: timer("audit_interval", 30)?,
        commands_per_second: table.optional("commands_per_second", values::limit)?,
        retired: false,
    };
    if venue.token_env.is_some() && venue.token_file.is_some() {
        return Err(table.mistake("token_file", "cannot be given together with `token_env`"));
    }
    Ok(venue)
}

fn tenant(table: &Table) -> Result<TenantSetup> {
    table.has_only(&[
        "sandbox",
        "enforce_funds",
        "max_unknown",
        "orders_per_second",
        "cancels_per_second",
        "data_owner",
        "on_call_owner",
        "order_state_owner",
        "retention",
        "markets",
    ])?;
    Ok(TenantSetup {
        sandbox: table.optional("sandbox", values::flag)?.unwrap_or(false),
        enforce_funds: table.optional("enforce_funds", values::flag)?.unwrap_or(true),
        max_unknown: table.optional("max_unknown", values::limit)?.unwrap_or(1000),
        orders_per_second: table.optional("orders_per_second", values::limit)?.unwrap_or(100_000),
        cancels_per_second: table.optional("cancels_per_second", values::limit)?.unwrap_or(100_000),
        owners: Owners {
            data: table.optional("data_owner", values::one_line)?,
            on_call: table.optional("on_call_owner", values::one_line)?,
            order_state: table.optional("order_state_owner", values::one_line)?,
        },
        retention: table.table("retention")?.as_ref().map(retention).transpose()?.unwrap_or_default(),
    })
}

fn retention(table: &Table) -> Result<Retention> {
    table.has_only(&["audit_detail", "personal_data"])?;
    Ok(Retention {
        audit_detail: table.optional("audit_detail", duration::retention)?,
        personal_data: table.optional("personal_data", duration::retention)?,
    })
}

fn market(table: &Table) -> Result<MarketSetup> {
    table.has_only(&["venue", "tick", "lot", "fee_allowance", "enabled"])?;
    Ok(MarketSetup {
        venue: table.required("venue", values::name)?,
        tick: table.required("tick", values::step)?,
        lot: table.required("lot", values::step)?,
        fee_allowance: table.optional("fee_allowance", values::share)?.unwrap_or_default(),
        enabled: table.optional("enabled", values::flag)?.unwrap_or(true),
    })
}

/// Its values are read as they were typed, so a number never passes through a float.
struct Table<'a> {
    source: &'a Source,
    entries: &'a DeTable<'a>,
    offset: usize,
}

impl Table<'_> {
    fn offset_of(&self, key: &str) -> usize {
        self.entries.get_key_value(key).map_or(self.offset, |(key, _)| key.span().start)
    }

    fn mistake(&self, key: &str, complaint: impl Display) -> Error {
        self.source.mistake(self.offset_of(key), format_args!("`{}` {complaint}", key.escape_debug()))
    }

    fn keys(&self) -> impl Iterator<Item = &str> {
        self.entries.keys().map(|key| key.get_ref().as_ref())
    }

    fn has_only(&self, known: &[&str]) -> Result<()> {
        match self.keys().find(|key| !known.contains(key)) {
            Some(key) => {
                Err(self.mistake(key, format_args!("does not belong here; these do: {}", known.join(", "))))
            }
            None => Ok(()),
        }
    }

    fn optional<T>(&self, key: &str, check: fn(&str) -> Checked<T>) -> Result<Option<T>> {
        let Some(value) = self.entries.get(key) else { return Ok(None) };
        let checked = match value.get_ref() {
            DeValue::String(text) => check(text.trim()),
            DeValue::Array(_) | DeValue::Table(_) => Err("must be a single value".into()),
            _ => check(&self.source.text[value.span()].replace('_', "")),
        };
        checked.map(Some).map_err(|complaint| self.mistake(key, complaint))
    }

    fn required<T>(&self, key: &str, check: fn(&str) -> Checked<T>) -> Result<T> {
        self.optional(key, check)?.ok_or_else(|| self.mistake(key, "is missing from this table"))
    }

    fn table(&self, key: &str) -> Result<Option<Self>> {
        match self.entries.get(key).map(|value| value.get_ref()) {
            None => Ok(None),
            Some(DeValue::Table(entries)) => Ok(Some(Self { entries, offset: self.offset_of(key), ..*self })),
            Some(_) => Err(self.mistake(key, "must be a table, with a header such as [tenants.acme]")),
        }
    }

    /// The tables under `key`, by their names.
    fn named(&self, key: &str, check: fn(&str) -> Checked<String>) -> Result<Vec<(String, Self)>> {
        let Some(parent) = self.table(key)? else { return Ok(Vec::new()) };
        let mut tables = Vec::new();
        for name in parent.keys() {
            let name = check(name).map_err(|complaint| parent.mistake(name, complaint))?;
            tables.extend(parent.table(&name)?.map(|table| (name, table)));
        }
        Ok(tables)
    }
}
