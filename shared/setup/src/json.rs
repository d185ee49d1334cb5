//! One tenant's table as JSON, for the operator API.

use crate::table::Source;
use crate::{Setup, TenantFile, difference};
use anyhow::{Context, Result, bail, ensure};
use serde_json::value::RawValue;
use serde_json::{Value, json};
use std::collections::BTreeMap;

/// Deeper than any setting lies.
const MAX_DEPTH: usize = 4;

/// The JSON is rewritten as TOML, so that one reader has all the rules.
pub fn tenant_from_json(name: &str, json: &[u8]) -> Result<TenantFile> {
    let json = json.strip_prefix("\u{feff}".as_bytes()).unwrap_or(json);
    let table: &RawValue = serde_json::from_slice(json).context("the body is not JSON")?;
    ensure!(table.get().starts_with('{'), "the body must be a JSON object");
    let text = format!("tenants.{} = {}", quoted(name), as_toml(table, 0)?);
    TenantFile::read(Source { file_name: None, text })
}

/// A number becomes a string of its digits as they were written, which is how the reader takes every value.
fn as_toml(value: &RawValue, depth: usize) -> Result<String> {
    let json = value.get();
    Ok(match json.as_bytes()[0] {
        b'{' | b'[' if depth > MAX_DEPTH => bail!("the body is nested too deeply"),
        b'{' => {
            let members: BTreeMap<String, &RawValue> = serde_json::from_str(json)?;
            let given = members.into_iter().filter(|(_, value)| value.get() != "null");
            let pairs =
                given.map(|(key, value)| Ok(format!("{} = {}", quoted(&key), as_toml(value, depth + 1)?)));
            format!("{{ {} }}", pairs.collect::<Result<Vec<_>>>()?.join(", "))
        }
        b'[' => {
            let items = serde_json::from_str::<Vec<&RawValue>>(json)?.into_iter();
            format!(
                "[{}]",
                items.map(|item| as_toml(item, depth + 1)).collect::<Result<Vec<_>>>()?.join(", ")
            )
        }
        b'"' => quoted(&serde_json::from_str::<String>(json)?),
        _ => quoted(json),
    })
}

/// TOML's escapes are JSON's, except that it wants DEL escaped too.
fn quoted(text: &str) -> String {
    json!(text).to_string().replace('\u{7f}', "\\u007f")
}

/// `None` if there is no such tenant.
pub fn tenant_as_json(setup: &Setup, name: &str) -> Option<Value> {
    let mut table = object(difference::tenant(setup.tenants.get(name)?));
    let markets =
        setup.markets_of(name).map(|(name, it)| (name.clone(), object(difference::market(name, it))));
    table["markets"] = Value::Object(markets.collect());
    Some(table)
}

fn object(fields: difference::Fields) -> Value {
    let mut object = json!({});
    for (dotted_key, value) in fields.into_iter().filter(|(_, value)| value.is_some()) {
        *dotted_key.split('.').fold(&mut object, |table, key| &mut table[key]) = json!(value);
    }
    object
}
