//! Shows a setup, or a change to one, in the tenant file's own words.

use super::duration::{spell, spell_retention};
use crate::{Setup, TenantSetup, VenueSetup};
use domain::{Contract, Decimal, IdScope, Market, Settlement};
use std::collections::{BTreeMap, HashMap};
use toml::Value;

/// A table's keys, and the values of those that are set.
pub(crate) type Fields = Vec<(&'static str, Option<Value>)>;

/// Retired venues are left out, since applying the file would bring them back.
pub fn as_file(mut setup: Setup) -> String {
    setup.venues.retain(|_, venue| !venue.retired);
    let tables = tables(&setup).into_iter().map(|(_, header, fields)| whole("", &header, &fields));
    tables.collect::<Vec<_>>().join("\n")
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Subject {
    Venue(String),
    /// With its markets.
    Tenant(String),
}

/// The lines that differ, for each venue and tenant that has any.
pub fn between(before: &Setup, after: &Setup) -> BTreeMap<Subject, String> {
    let before = HashMap::<_, _>::from_iter(tables(before).into_iter().map(|(_, header, it)| (header, it)));
    let mut changes = BTreeMap::<_, String>::new();
    for (subject, header, fields) in tables(after) {
        let text = match before.get(&header) {
            None => whole("+ ", &header, &fields),
            Some(old) if *old == fields => continue,
            Some(old) => {
                let changed = old.iter().zip(&fields).filter(|(old, new)| old != new);
                let lines = changed.flat_map(|(old, new)| [line("- ", old), line("+ ", new)]).flatten();
                format!("  {header}\n{}", String::from_iter(lines))
            }
        };
        changes.entry(subject).or_default().extend([&text, "\n"]);
    }
    changes
}

fn whole(mark: &str, header: &str, fields: &Fields) -> String {
    format!("{mark}{header}\n{}", fields.iter().filter_map(|field| line(mark, field)).collect::<String>())
}

fn line(mark: &str, (key, value): &(&str, Option<Value>)) -> Option<String> {
    value.as_ref().map(|value| format!("{mark}{key} = {value}\n"))
}

fn tables(setup: &Setup) -> Vec<(Subject, String, Fields)> {
    let mut tables = Vec::new();
    for (name, it) in &setup.venues {
        tables.push((Subject::Venue(name.clone()), format!("[venues.{name}]"), venue(it)));
    }
    for (name, it) in &setup.tenants {
        let subject = Subject::Tenant(name.clone());
        tables.push((subject.clone(), format!("[tenants.{name}]"), tenant(it)));
        for (instrument, it) in setup.markets_of(name) {
            let is_bare = instrument.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
            // A JSON string with no control characters is also a TOML one.
            let key = if is_bare { instrument.clone() } else { serde_json::json!(instrument).to_string() };
            tables.push((subject.clone(), format!("[tenants.{name}.markets.{key}]"), market(instrument, it)));
        }
    }
    tables
}

fn set(value: impl Into<Value>) -> Option<Value> {
    Some(value.into())
}

fn venue(venue: &VenueSetup) -> Fields {
    vec![
        ("url", set(venue.url.as_str())),
        ("test_url", venue.test_url.as_deref().and_then(set)),
        ("token_env", venue.token_env.as_deref().and_then(set)),
        ("token_file", venue.token_file.as_deref().and_then(set)),
        ("allow_plain_http", venue.allow_plain_http.then_some(true).and_then(set)),
        ("fix", venue.fix.as_ref().map(super::fix::shown)),
        ("answer_timeout", set(spell(venue.answer_timeout))),
        ("escalate_after", set(spell(venue.escalate_after))),
        ("audit_interval", set(spell(venue.audit_interval))),
        ("commands_per_second", venue.commands_per_second.and_then(set)),
        ("retired", venue.retired.then_some(true).and_then(set)),
    ]
}

pub(crate) fn tenant(tenant: &TenantSetup) -> Fields {
    vec![
        ("sandbox", set(tenant.sandbox)),
        ("enforce_funds", set(tenant.enforce_funds)),
        ("max_unknown", set(tenant.max_unknown)),
        ("orders_per_second", set(tenant.orders_per_second)),
        ("cancels_per_second", set(tenant.cancels_per_second)),
        ("max_open_orders", tenant.max_open_orders.and_then(set)),
        ("orders_per_second_per_account", tenant.orders_per_second_per_account.and_then(set)),
        ("id_scope", set(tenant.id_scope.to_string()).filter(|_| tenant.id_scope != IdScope::Tenant)),
        (
            "allowed_origins",
            set(tenant.allowed_origins.clone()).filter(|_| !tenant.allowed_origins.is_empty()),
        ),
        ("data_owner", tenant.owners.data.as_deref().and_then(set)),
        ("on_call_owner", tenant.owners.on_call.as_deref().and_then(set)),
        ("order_state_owner", tenant.owners.order_state.as_deref().and_then(set)),
        ("retention.audit_detail", tenant.retention.audit_detail.map(spell_retention).and_then(set)),
        ("retention.personal_data", tenant.retention.personal_data.map(spell_retention).and_then(set)),
    ]
}

/// The keys that most markets leave at their defaults are shown only where they differ.
pub(crate) fn market(name: &str, market: &Market) -> Fields {
    let Contract { base, quote, multiplier, settlement } = &market.contract;
    let is_implied = name == format!("{base}-{quote}") && name.matches('-').count() == 1;
    let limits = market.limits.as_deref().cloned().unwrap_or_default();
    let amount = |amount: Option<Decimal>| set(amount?.to_string());
    vec![
        ("venue", set(market.venue.as_str())),
        ("symbol", market.symbol.as_deref().and_then(set)),
        ("base", set(base.as_str()).filter(|_| !is_implied)),
        ("quote", set(quote.as_str()).filter(|_| !is_implied)),
        ("multiplier", set(multiplier.to_string()).filter(|_| *multiplier != 1.into())),
        ("settlement", set(settlement.to_string()).filter(|_| *settlement != Settlement::Spot)),
        ("tick", set(market.tick.to_string())),
        ("lot", set(market.lot.to_string())),
        ("fee_allowance", set(market.fee_allowance.to_string())),
        ("min_notional", amount(limits.min_notional)),
        ("max_notional", amount(limits.max_notional)),
        ("max_quantity", amount(limits.max_quantity)),
        ("price_band", amount(limits.price_band)),
        ("enabled", set(market.enabled)),
    ]
}
