//! The form for attesting a venue's record, and the record that it makes.

use super::fields::Fields;
use super::form::Form;
use crate::failure::Failure;
use crate::service::input;
use domain::{Acknowledgment, Kind, Record};
use maud::{Markup, html};
use protocol::operator::IntentDetail;
use protocol::problem::Problem;
use serde_json::{Map, Value, json};
use store::operator::ActionError;

const AMOUNTS: [(&str, &str); 4] = [
    ("quantity", "The order's quantity"),
    ("price", "The order's price"),
    ("filled_quantity", "Filled so far"),
    ("filled_notional", "Filled notional: quantity times price, over all fills"),
];
/// Begins the names of the fields about the order of a cancel or amend.
const TARGET: &str = "target.";

/// `order` is the intent itself, or its target. `assets` are those of its market.
pub fn fields(
    form: &Form,
    detail: &IntentDetail,
    draft: &Value,
    order: &IntentDetail,
    assets: &[&str],
) -> Markup {
    let of_order = ["live", "partial", "filled", "canceled", "rejected"];
    html! {
        @if detail.summary.kind == Kind::Place {
            (common(form, "", detail, "Choose…", &of_order))
            (figures(form, "", draft, assets))
        } @else {
            (common(form, "", detail, "Choose…", &["applied", "rejected"]))
            h3 { "Its order, after that" }
            (common(form, TARGET, order, "The venue did not say", &of_order))
            (figures(form, TARGET, &draft["target"], assets))
        }
    }
}

fn common(form: &Form, prefix: &str, detail: &IntentDetail, unset: &str, statuses: &[&str]) -> Markup {
    let choices = statuses.iter().map(|status| (status.to_string(), status.to_string()));
    let choices = Vec::from_iter([(String::new(), unset.into())].into_iter().chain(choices));
    // A correction takes the place of the record that it corrects.
    let next = |known: &Acknowledgment| known.version + u64::from(!detail.attested && !known.disputed);
    let version = detail.venue_acknowledgment.as_ref().map_or(1, next);
    html! {
        div.pairs {
            (form.select(&format!("{prefix}status"), "Status", "", &choices))
            (form.prefilled(&format!("{prefix}version"), "Version", &version.to_string()))
            (form.line(&format!("{prefix}at"), "The venue's time, in UTC, as 2027-01-02 15:04:05", prefix.is_empty()))
            (form.line(&format!("{prefix}rejection"), "The venue's reason, if it gave one", false))
        }
    }
}

fn figures(form: &Form, prefix: &str, draft: &Value, assets: &[&str]) -> Markup {
    let known = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    let charged = draft["fees"].as_object().into_iter().flat_map(Map::keys).map(String::as_str);
    let fee_assets = assets.iter().copied().chain(charged.filter(|asset| !assets.contains(asset)));
    html! {
        div.pairs {
            @for (name, label) in AMOUNTS { (form.prefilled(&format!("{prefix}{name}"), label, &known(&draft[name]))) }
            @for asset in fee_assets {
                (form.prefilled(&format!("{prefix}fee.{asset}"), &format!("Fees so far in {asset}"), &known(&draft["fees"][asset])))
            }
            (form.line(&format!("{prefix}other_fee"), "Fees in another asset", false))
            (form.line(&format!("{prefix}other_fee_asset"), "That asset", false))
            (form.prefilled(&format!("{prefix}venue_order_id"), "The venue's order id", &known(&draft["venue_order_id"])))
        }
    }
}

/// The record has the intent's identity, and the form's figures.
pub fn read(detail: IntentDetail, form: &Fields) -> Result<Box<Record>, Failure> {
    let settled =
        || ActionError::conflict(format!("the intent is now {}, and takes no record", detail.summary.state));
    let mut record = detail.record_draft.clone().ok_or_else(settled)?;
    fill_in(&mut record, form, "")?;
    match form.given("target.status") {
        Some(_) => fill_in(&mut record["target"], form, TARGET)?,
        None => record["target"] = Value::Null,
    }
    Record::parse_typed(&record.to_string()).map(Box::new).map_err(Failure::invalid)
}

fn fill_in(record: &mut Value, form: &Fields, prefix: &str) -> Result<(), Failure> {
    let name = |field: &str| format!("{prefix}{field}");
    let at = form.given(&name("at")).or_else(|| form.given("at")).unwrap_or_default();
    record["at"] = json!(input::time(&name("at"), &at)?);
    record["status"] = json!(form.text(&name("status")));
    record["version"] = json!(form.text(&name("version")).trim());
    record["reason"] =
        json!(form.given(&name("rejection")).map(|why| json!({"code": "attested", "message": why})));
    if record["kind"] != "place" {
        return Ok(());
    }
    record["venue_order_id"] = json!(form.given(&name("venue_order_id")));
    for (field, _) in AMOUNTS {
        record[field] = json!(form.amount(&name(field))?);
    }
    let has_traded = matches!(record["status"].as_str(), Some("partial" | "filled"));
    if !has_traded && record["filled_quantity"].is_null() && record["filled_notional"].is_null() {
        (record["filled_quantity"], record["filled_notional"]) = (json!("0"), json!("0"));
    }
    let (mut fees, fee_prefix) = (Map::new(), name("fee."));
    for asset in form.names_after(&fee_prefix) {
        fees.extend(form.amount(&format!("{fee_prefix}{asset}"))?.map(|fee| (asset.into(), json!(fee))));
    }
    match (form.amount(&name("other_fee"))?, form.given(&name("other_fee_asset"))) {
        (Some(fee), Some(asset)) if !fees.contains_key(&asset) => drop(fees.insert(asset, json!(fee))),
        (None, None) => {}
        _ => {
            return Err(
                Problem::invalid("other_fee", "needs an amount, and an asset that has no other fee").into()
            );
        }
    }
    record["fees"] = fees.into();
    Ok(())
}
