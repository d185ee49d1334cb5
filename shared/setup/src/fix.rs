//! A venue's `fix` table: reading it, and showing it in the same words.

use super::table::{Source, Table};
use super::values::{self, Checked};
use anyhow::{Result, ensure};
use domain::Feature;
use fix_orders::{Dialect, Reset, Schedule, Tags, WeekTime, tag};
use serde_json::json;
use std::fmt::Display;
use std::str::FromStr;
use toml::Value;
use toml::de::DeTable;

const KEYS: &[&str] = &[
    "version",
    "sender_comp_id",
    "target_comp_id",
    "username",
    "heartbeat_seconds",
    "reset",
    "schedule",
    "cl_ord_id",
    "account",
    "features",
    "post_only",
    "reduce_only",
    "fees",
    "final_business_rejects",
    "status_requests_per_second",
    "logon_tags",
    "header_tags",
    "order_tags",
    "symbol_tags",
    "certificate_file",
    "key_file",
];

/// For an option whose value is the inside of the table, as in `version = "4.4", sender_comp_id = "A"`. `None` for a
/// `url` that is no FIX address.
pub fn for_address(
    option: &str,
    url: &str,
    text: Option<&str>,
    base: Option<&Dialect>,
) -> Result<Option<Dialect>> {
    if !values::is_fix(url) {
        ensure!(text.is_none(), "{option} needs an address that begins with fix:// or fixs://");
        return Ok(None);
    }
    let example = r#"version = "4.4", sender_comp_id = "US", target_comp_id = "THEM""#;
    ensure!(text.is_some() || base.is_some(), "a FIX address needs {option}, as in {option} '{example}'");
    let text = text.unwrap_or_default();
    let source = Source { file_name: Some(option.into()), text: format!("fix = {{ {text} }}") };
    let entries = DeTable::parse(&source.text).map_err(|error| source.mistake(0, error.message()))?;
    let table = Table::root(&source, entries.get_ref()).table("fix")?;
    dialect(&table.expect("it was just written"), base).map(Some)
}

/// What the table leaves out comes from `base`, if there is one.
pub(crate) fn dialect(table: &Table, base: Option<&Dialect>) -> Result<Dialect> {
    table.has_only(KEYS)?;
    let mut it = match base {
        Some(base) => base.clone(),
        None => Dialect::new(
            table.required("version", version)?,
            &table.required("sender_comp_id", values::one_line)?,
            &table.required("target_comp_id", values::one_line)?,
        ),
    };
    fn set<T>(field: &mut T, value: Option<impl Into<T>>) {
        value.into_iter().for_each(|value| *field = value.into());
    }
    set(&mut it.version, table.optional("version", version)?);
    set(&mut it.sender_comp_id, table.optional("sender_comp_id", values::one_line)?);
    set(&mut it.target_comp_id, table.optional("target_comp_id", values::one_line)?);
    set(&mut it.username, table.optional("username", values::one_line)?);
    set(&mut it.heartbeat_seconds, table.optional("heartbeat_seconds", |text| number(text, 1, 3_600))?);
    set(&mut it.reset, table.optional("reset", |text| choice::<Reset>(text, "never, schedule or logon"))?);
    set(&mut it.schedule, table.table("schedule")?.as_ref().map(schedule).transpose()?);
    set(
        &mut it.cl_ord_id,
        table.optional("cl_ord_id", |text| {
            choice::<fix_orders::IdForm>(text, "hex, uuid, short or counter")
        })?,
    );
    set(&mut it.account, table.optional("account", parsed::<fix_orders::AccountTemplate>)?);
    let feature =
        |text: &str| choice(&text.to_lowercase(), "any of stop, gtd, day, quote_quantity and reduce_only");
    set(&mut it.features, table.list("features", feature)?.map(domain::Features::from_iter));
    set(
        &mut it.fees,
        table.optional("fees", |text| choice::<fix_orders::Fees>(text, "per_trade or cumulative"))?,
    );
    let rejects = table.list("final_business_rejects", |text| number(text, 0, 1_000_000))?;
    set(&mut it.final_business_rejects, rejects.map(std::collections::BTreeSet::from_iter));
    set(
        &mut it.status_requests_per_second,
        table.optional("status_requests_per_second", |text| number(text, 0, 100_000))?,
    );
    set(&mut it.certificate_file, table.optional("certificate_file", values::absolute_path)?);
    set(&mut it.key_file, table.optional("key_file", values::absolute_path)?);
    for (key, field) in [
        ("post_only", &mut it.post_only),
        ("reduce_only", &mut it.reduce_only),
        ("logon_tags", &mut it.logon_tags),
        ("header_tags", &mut it.header_tags),
        ("order_tags", &mut it.order_tags),
        ("symbol_tags", &mut it.symbol_tags),
    ] {
        set(field, table.table(key)?.as_ref().map(tags).transpose()?);
    }

    let mistakes = [
        (it.reset == Reset::Schedule && it.schedule.is_none(), "reset", "needs a `schedule`"),
        (
            it.post_only.is_empty(),
            "post_only",
            "needs a tag, or such an order would trade as an ordinary one",
        ),
        (
            it.features.contains(&Feature::ReduceOnly) && it.reduce_only.is_empty(),
            "features",
            "has reduce_only, for which FIX has no standard tag; give the venue's, as in reduce_only = { 18 = \"E\" }",
        ),
        (it.certificate_file.is_some() && it.key_file.is_none(), "certificate_file", "needs a `key_file`"),
        (it.certificate_file.is_none() && it.key_file.is_some(), "key_file", "needs a `certificate_file`"),
    ];
    match mistakes.into_iter().find(|(is_made, ..)| *is_made) {
        Some((_, key, complaint)) => Err(table.mistake(key, complaint)),
        None => Ok(it),
    }
}

fn schedule(table: &Table) -> Result<Schedule> {
    table.has_only(&["start", "end", "days", "time_zone"])?;
    let zone = |text: &str| choice(text, "the name of a time zone, such as \"America/New_York\"");
    let schedule = Schedule {
        start: table.required("start", parsed::<WeekTime>)?,
        end: table.required("end", parsed::<WeekTime>)?,
        days: table.list("days", |text| choice(text, "days such as \"Mon\""))?.unwrap_or_default(),
        time_zone: table.optional("time_zone", zone)?.unwrap_or_default(),
    };
    if schedule.start.day.is_some() != schedule.end.day.is_some() {
        return Err(table.mistake("end", "must name a day if `start` does, and only then"));
    }
    if schedule.start.day.is_some() && !schedule.days.is_empty() {
        return Err(table.mistake("days", "belongs only to a daily schedule"));
    }
    Ok(schedule)
}

fn tags(table: &Table) -> Result<Tags> {
    let entry = |key: &str| {
        let tag = number(key, 1, 999_999).map_err(|_| table.mistake(key, "is not the number of a tag"))?;
        if tag::is_secret(tag) {
            return Err(table.mistake(
                key,
                "is a secret, and this file is stored; a password goes in `token_env` or `token_file`",
            ));
        }
        if tag::is_set_by_link(tag) {
            return Err(table.mistake(key, "is a tag that the ledger sets itself"));
        }
        Ok((tag, table.required(key, values::one_line)?))
    };
    table.keys().map(entry).collect()
}

/// Also as a BeginString spells it.
fn version(text: &str) -> Checked<::fix::Version> {
    let plain = text.to_uppercase().replace(' ', "");
    choice(plain.trim_start_matches("FIX").trim_start_matches('.'), "4.2, 4.4 or 5.0SP2")
}

fn choice<T: FromStr>(text: &str, choices: &str) -> Checked<T> {
    text.parse().map_err(|_| format!("must be {choices}"))
}

fn parsed<T: FromStr<Err: Display>>(text: &str) -> Checked<T> {
    text.parse().map_err(|complaint: T::Err| complaint.to_string())
}

fn number(text: &str, least: u32, most: u32) -> Checked<u32> {
    let number = text.parse().ok().filter(|number| (least..=most).contains(number));
    number.ok_or_else(|| format!("must be a whole number from {least} to {most}"))
}

/// The table, less what is at its default.
pub fn shown(dialect: &Dialect) -> Value {
    let (mut all, usual) = (json!(dialect), json!(Dialect::new(dialect.version, "", "")));
    if let Some(Schedule { start, end, days, time_zone }) = &dialect.schedule {
        all["schedule"] =
            json!({"start": start.to_string(), "end": end.to_string(), "days": days, "time_zone": time_zone});
    }
    let is_shown = |key: &&&str| **key == "version" || all[**key] != usual[**key];
    Value::Table(
        KEYS.iter()
            .filter(is_shown)
            .filter_map(|key| Some((key.to_string(), Value::try_from(&all[*key]).ok()?)))
            .collect(),
    )
}
