//! Reads a tenant file. Every mistake names its line.

use super::duration;
use super::table::{Source, Table};
use super::values;
use crate::{Setup, TenantSetup, VenueSetup};
use anyhow::{Error, Result, anyhow};
use chrono::TimeDelta;
use domain::{Contract, Limits, Market, Owners, Retention, Settlement};
use std::collections::BTreeMap;
use std::fmt::Display;
use toml::de::DeTable;

const MAX_ORIGINS: usize = 100;

pub struct TenantFile {
    pub setup: Setup,
    source: Source,
    /// Where each market names its venue.
    bindings: BTreeMap<(String, String), usize>,
}

impl TenantFile {
    pub fn parse(name: &str, text: &str) -> Result<Self> {
        let file = Self::read(Source { file_name: Some(name.into()), text: text.into() })?;
        let Setup { venues, tenants, .. } = &file.setup;
        anyhow::ensure!(!venues.is_empty() || !tenants.is_empty(), "{name} has no venue and no tenant");
        Ok(file)
    }

    pub(crate) fn read(source: Source) -> Result<Self> {
        // The parser's own rendering would quote the line, and a secret with it.
        let entries = DeTable::parse(&source.text)
            .map_err(|error| source.mistake(error.span().unwrap_or_default().start, error.message()))?;
        let file = Table::root(&source, entries.get_ref());
        file.has_only(&["venues", "tenants"])?;

        let (mut setup, mut bindings) = (Setup::default(), BTreeMap::new());
        for (name, table) in file.named("venues", values::name)? {
            setup.venues.insert(name, venue(&table)?);
        }
        for (name, table) in file.named("tenants", values::name)? {
            setup.tenants.insert(name.clone(), tenant(&table)?);
            for (instrument, table) in table.named("markets", values::market_name)? {
                bindings.insert((name.clone(), instrument.clone()), table.offset_of("venue"));
                if !table.entries.contains_key("fee_allowance") {
                    setup.without_fee_allowance.insert((name.clone(), instrument.clone()));
                }
                let market = market(&instrument, &table)?;
                setup.markets.insert((name.clone(), instrument), market);
            }
        }
        drop(entries);
        Ok(Self { setup, source, bindings })
    }

    /// The file may name only the market's venue, and then the mistake has no line.
    pub fn mistake_in_market(&self, market: &(String, String), complaint: impl Display) -> Error {
        match self.bindings.get(market) {
            Some(offset) => self.source.mistake(*offset, complaint),
            None => anyhow!("{}: {complaint}", self.source.file_name.as_deref().unwrap_or("the tenant")),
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
        "fix",
    ])?;
    let timer =
        |key, usual| anyhow::Ok(table.optional(key, duration::timer)?.unwrap_or(TimeDelta::seconds(usual)));
    let venue = VenueSetup {
        url: table.required("url", values::url)?,
        test_url: table.optional("test_url", values::url)?,
        token_env: table.optional("token_env", values::variable)?,
        token_file: table.optional("token_file", values::absolute_path)?,
        allow_plain_http: table.optional("allow_plain_http", values::flag)?.unwrap_or(false),
        fix: table.table("fix")?.map(|table| super::fix::dialect(&table, None)).transpose()?,
        answer_timeout: timer("answer_timeout", 5)?,
        escalate_after: timer("escalate_after", 30)?,
        audit_interval: timer("audit_interval", 30)?,
        commands_per_second: table.optional("commands_per_second", values::limit)?,
        retired: false,
    };
    if venue.token_env.is_some() && venue.token_file.is_some() {
        return Err(table.mistake("token_file", "cannot be given together with `token_env`"));
    }
    let is_fix = values::is_fix(&venue.url);
    if is_fix && venue.fix.is_none() {
        return Err(table.mistake(
            "url",
            "is a FIX address, which needs `fix` with `version`, `sender_comp_id` and `target_comp_id`",
        ));
    }
    if !is_fix && venue.fix.is_some() {
        return Err(table.mistake("fix", "needs a `url` that begins with fix:// or fixs://"));
    }
    if venue.test_url.as_ref().is_some_and(|url| values::is_fix(url) != is_fix) {
        return Err(table.mistake("test_url", "must be a FIX address if `url` is, and only then"));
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
        "max_open_orders",
        "orders_per_second_per_account",
        "id_scope",
        "allowed_origins",
        "data_owner",
        "on_call_owner",
        "order_state_owner",
        "retention",
        "markets",
    ])?;
    let allowed_origins = table.list("allowed_origins", values::origin)?.unwrap_or_default();
    if allowed_origins.len() > MAX_ORIGINS {
        return Err(table.mistake("allowed_origins", format_args!("may list at most {MAX_ORIGINS} origins")));
    }
    Ok(TenantSetup {
        sandbox: table.optional("sandbox", values::flag)?.unwrap_or(false),
        enforce_funds: table.optional("enforce_funds", values::flag)?.unwrap_or(true),
        max_unknown: table.optional("max_unknown", values::limit)?.unwrap_or(1000),
        orders_per_second: table.optional("orders_per_second", values::limit)?.unwrap_or(100_000),
        cancels_per_second: table.optional("cancels_per_second", values::limit)?.unwrap_or(100_000),
        max_open_orders: table.optional("max_open_orders", values::limit)?,
        orders_per_second_per_account: table.optional("orders_per_second_per_account", values::limit)?,
        id_scope: table.optional("id_scope", values::id_scope)?.unwrap_or_default(),
        allowed_origins,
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

fn market(name: &str, table: &Table) -> Result<Market> {
    table.has_only(&[
        "venue",
        "symbol",
        "base",
        "quote",
        "multiplier",
        "settlement",
        "tick",
        "lot",
        "fee_allowance",
        "min_notional",
        "max_notional",
        "max_quantity",
        "price_band",
        "enabled",
    ])?;
    let venue = table.required("venue", values::name)?;
    let (tick, lot) = (table.required("tick", values::positive)?, table.required("lot", values::positive)?);
    Ok(Market {
        symbol: table.optional("symbol", values::market_name)?.filter(|symbol| symbol != name),
        fee_allowance: table.optional("fee_allowance", values::share)?.unwrap_or_default(),
        limits: limits(table)?.if_any(),
        enabled: table.optional("enabled", values::flag)?.unwrap_or(true),
        ..Market::new(&venue, contract(name, table)?, tick, lot)
    })
}

/// This is the only place that reads assets from a market's name.
fn contract(name: &str, table: &Table) -> Result<Contract> {
    let in_name = name.split_once('-').filter(|(_, quote)| !quote.contains('-'));
    let asset = |key, in_name: Option<&str>| {
        let implied = || values::market_name(in_name?.trim()).ok();
        let asset = table.optional(key, values::market_name)?.or_else(implied);
        asset.ok_or_else(|| table.mistake(key, "is missing, and the market's name is not BASE-QUOTE"))
    };
    let contract = Contract {
        base: asset("base", in_name.map(|(base, _)| base))?,
        quote: asset("quote", in_name.map(|(_, quote)| quote))?,
        multiplier: table.optional("multiplier", values::positive)?.unwrap_or(1.into()),
        settlement: table.optional("settlement", values::settlement)?.unwrap_or(Settlement::Spot),
    };
    if contract.base == contract.quote && contract.settlement == Settlement::Spot {
        return Err(table.mistake("quote", "must differ from `base`"));
    }
    Ok(contract)
}

fn limits(table: &Table) -> Result<Limits> {
    let limits = Limits {
        min_notional: table.optional("min_notional", values::positive)?,
        max_notional: table.optional("max_notional", values::positive)?,
        max_quantity: table.optional("max_quantity", values::positive)?,
        price_band: table.optional("price_band", values::band)?,
    };
    if limits.max_notional.is_some() && limits.min_notional > limits.max_notional {
        return Err(table.mistake("min_notional", "must not be above `max_notional`"));
    }
    Ok(limits)
}
