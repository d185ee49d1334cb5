//! The schema of a submitted intent. [`domain::Submission`] reads one by hand, and these schemas state
//! its limits. An order's fields come from [`OrderTerms`].

use domain::{Kind, OrderTerms, OrderType, Side, TimeInForce};
use protocol::client::MAX_BATCH;
use serde_json::{Value, json};
use utoipa::PartialSchema;

fn schema(name: &str) -> Value {
    json!({"$ref": format!("#/components/schemas/{name}")})
}

pub fn schemas() -> Vec<(&'static str, Value)> {
    let kinds = [("Place", place()), ("Cancel", cancel()), ("Amend", amend()), ("CancelAll", cancel_all())];
    let submission = json!({
        "description": "One intent. The ledger also takes enum values in any letter case, amounts with an \
            exponent, and null for a field that may be left out. None of these changes the hash.",
        "oneOf": kinds.iter().map(|(name, _)| schema(name)).collect::<Vec<_>>(),
    });
    let intent_id = json!({
        "type": "string",
        "description": "1 to 128 visible ASCII characters, and not `.` or `..`. Make it random.",
        "maxLength": 128,
        "pattern": r"^(\.{0,2}[!-\-/-~]|\.{3})[!-~]*$",
        "examples": ["7f0c2b1e-5a34-4c1d-9e86-0b7d3a6f9c12"],
    });
    let amount = json!({
        "type": ["string", "number"],
        "description": "A positive decimal with at most 18 digits on each side of the point. It is read exactly; \
            a string keeps it from your own JSON library's floats.",
        "pattern": r"^([1-9][0-9]{0,17}(\.[0-9]{1,18})?|0\.[0-9]{0,17}[1-9]0*)$",
        "exclusiveMinimum": 0,
        "exclusiveMaximum": 10u64.pow(18),
        "examples": ["0.5"],
    });
    let batch = json!({
        "type": "object",
        "required": ["intents"],
        "properties": {"intents": {"type": "array", "items": schema("Submission"), "maxItems": MAX_BATCH}},
        "additionalProperties": false,
    });
    let parts = [
        ("Batch", batch),
        ("Submission", submission),
        ("IntentId", intent_id),
        ("Amount", amount),
        ("Account", name("At most 128 bytes of UTF-8, and not `.` or `..`.", 128, "demo")),
        ("Instrument", name("A market's name, as `/v1/markets` lists it.", 64, "BTC-USD")),
        ("Tag", name("A label for a group of orders. It is as private as an intent id.", 64, "quotes")),
    ];
    kinds.into_iter().chain(parts).collect()
}

fn place() -> Value {
    let mut fields = json!(OrderTerms::schema())["properties"].take();
    for field in fields.as_object_mut().into_iter().flat_map(|fields| fields.values_mut()) {
        // An optional field is described as "null or a value". Here it is simply not required.
        if let Some(value) = field
            .get("oneOf")
            .and_then(Value::as_array)
            .and_then(|it| it.iter().find(|it| it["type"] != "null"))
        {
            *field = value.clone();
        }
        if field.get("$ref") == schema("Decimal").get("$ref") {
            field["$ref"] = schema("Amount")["$ref"].take();
        }
    }
    fields["account"] = schema("Account");
    fields["instrument"] = schema("Instrument");
    fields["time_in_force"]["description"] = "By default `gtc`, or `ioc` on a market order.".into();
    fields["tag"] = schema("Tag");
    let mut place =
        intent(Kind::Place, "An order.", &["account", "instrument", "side", "order_type"], fields);
    let is =
        |field: &str, values: Value| json!({"properties": {field: {"enum": values}}, "required": [field]});
    let has = |field: &str| json!({"required": [field]});
    let only_if =
        |condition: Value, field| json!({"if": condition, "then": has(field), "else": {"not": has(field)}});
    let is_market_buy = [is("order_type", json!([OrderType::Market])), is("side", json!([Side::Buy]))];
    // These follow `OrderTerms::check`. Code generators take `allOf` at the top for inheritance, so it is nested.
    place["if"] = has("account");
    place["then"] = json!({"allOf": [
        {"if": is("order_type", json!([OrderType::Limit, OrderType::StopLimit])), "then": has("price")},
        only_if(is("order_type", json!([OrderType::Stop, OrderType::StopLimit])), "stop_price"),
        only_if(is("time_in_force", json!([TimeInForce::Gtd])), "expires_at"),
        only_if(json!({"not": has("quote_quantity")}), "quantity"),
        {"if": has("quote_quantity"), "then": {"allOf": is_market_buy}},
    ]});
    place
}

fn cancel() -> Value {
    let mut cancel = intent(Kind::Cancel, "Cancels an order.", &["kind"], about_an_order());
    cancel["if"] = json!({"required": ["kind"]});
    cancel["then"] = one_target();
    cancel
}

fn amend() -> Value {
    let mut fields = about_an_order();
    fields["price"] = schema("Amount");
    fields["quantity"] = described("Amount", "The new total, fills included.");
    let description = "Changes an order's price, its quantity or both.";
    let mut amend = intent(Kind::Amend, description, &["kind", "expected_version"], fields);
    amend["if"] = json!({"required": ["kind"]});
    amend["then"] =
        json!({"allOf": [one_target(), {"anyOf": [{"required": ["price"]}, {"required": ["quantity"]}]}]});
    amend
}

fn cancel_all() -> Value {
    let fields =
        json!({"account": schema("Account"), "instrument": schema("Instrument"), "tag": schema("Tag")});
    let description = "Closes every order of the account that was received before it, or those in one market or with one tag.";
    intent(Kind::CancelAll, description, &["kind", "account"], fields)
}

fn one_target() -> Value {
    json!({"oneOf": [{"required": ["target"]}, {"required": ["target_ref"]}]})
}

fn about_an_order() -> Value {
    json!({
        "target": described("IntentId", "The order's intent id."),
        "account": described("Account", "Only if the tenant's `id_scope` is `account`: the account that the ids belong to."),
        "target_ref": {"type": "string", "pattern": "^[0-9a-f]{32}$", "description": "In place of `target`: the order's `ref`."},
        "expected_version": {
            "type": "integer",
            "format": "int64",
            "minimum": 1,
            "exclusiveMaximum": 10u64.pow(18),
            "description": "The `venue_acknowledgment.version` that the order must still have.",
        },
    })
}

fn intent(kind: Kind, description: &str, required: &[&str], mut fields: Value) -> Value {
    fields["kind"] = json!({"type": "string", "enum": [kind]});
    fields["intent_id"] = described("IntentId", "Required, unless the `Idempotency-Key` header carries it.");
    fields["replaces"] = described("IntentId", "An intent with a negative verdict and no other replacement.");
    fields["not_after"] = json!({
        "type": "string",
        "format": "date-time",
        "description": "An order or amend still unsent by then is never sent. By default 30 s after the receipt.",
    });
    json!({
        "type": "object",
        "description": description,
        "required": required,
        "properties": fields,
        "additionalProperties": false,
    })
}

fn name(description: &str, max_length: u32, example: &str) -> Value {
    json!({
        "type": "string",
        "description": description,
        "minLength": 1,
        "maxLength": max_length,
        "pattern": r"^[^\x00-\x1f\x7f-\x9f]+$",
        "examples": [example],
    })
}

fn described(name: &str, description: &str) -> Value {
    let mut schema = schema(name);
    schema["description"] = description.into();
    schema
}
