//! A JSON Schema for the value of each topic's records.

use domain::Change;
use protocol::topics::{Announcement, Claimed, Probe, Report};
use serde_json::{Map, Value, json};
use utoipa::ToSchema;

pub fn all() -> [(&'static str, Value); 5] {
    [
        ("intents.topic.json", topic::<Announcement>("intents", "intents that want a claim")),
        ("commands.topic.json", topic::<Claimed>("commands.<venue>", "claimed intents to send")),
        ("probes.topic.json", topic::<Probe>("probes.<venue>", "intents to query or fence")),
        ("reports.topic.json", topic::<Report>("reports", "what a venue said")),
        ("events.topic.json", topic::<Change>("events", "changes to intents")),
    ]
}

fn topic<Message: ToSchema>(name: &str, contents: &str) -> Value {
    let mut parts = vec![(Message::name().into_owned(), Message::schema())];
    Message::schemas(&mut parts);
    let definitions: Map<_, _> = parts.into_iter().map(|(name, schema)| (name, json!(schema))).collect();
    let mut schema = json!({
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": name,
        "description": format!("The value of one Kafka record: an array of {contents}."),
        "type": "array",
        "items": {"$ref": format!("#/$defs/{}", Message::name())},
        "$defs": definitions,
    });
    point_at_definitions(&mut schema);
    schema
}

/// The derived schemas refer to each other as they would in an OpenAPI document.
fn point_at_definitions(value: &mut Value) {
    match value {
        Value::String(text) => *text = text.replace("#/components/schemas/", "#/$defs/"),
        Value::Array(items) => items.iter_mut().for_each(point_at_definitions),
        Value::Object(members) => members.values_mut().for_each(point_at_definitions),
        Value::Null | Value::Bool(_) | Value::Number(_) => {}
    }
}
