//! Reading one command of a batch, so that a bad one is rejected alone.

use crate::engine::IncomingCommand;
use chrono::Utc;
use domain::{Kind, PayloadHash};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_json::{Value, json};

/// A command that names an intent, even if the rest of it is bad.
#[derive(Serialize, Deserialize)]
pub struct Received {
    pub command: IncomingCommand,
    /// Why only its identity could be read.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unreadable: Option<String>,
}

impl Received {
    /// What names no intent cannot be remembered. The error is then the whole answer to it.
    pub fn read(json: &RawValue) -> Result<Self, Value> {
        let why = match serde_json::from_str(json.get()) {
            Ok(command) => return Ok(Self { command, unreadable: None }),
            Err(error) => error.to_string(),
        };
        let fields: Value = serde_json::from_str(json.get()).unwrap_or_default();
        match identity(&fields) {
            Some(command) => Ok(Self { command, unreadable: Some(why) }),
            None => Err(nameless_rejection(&fields, &why)),
        }
    }
}

fn identity(fields: &Value) -> Option<IncomingCommand> {
    fn field<T: DeserializeOwned>(fields: &Value, name: &str) -> Option<T> {
        T::deserialize(&fields[name]).ok()
    }
    Some(IncomingCommand {
        tenant: field(fields, "tenant")?,
        reference: field(fields, "ref")?,
        payload_hash: field(fields, "payload_hash").unwrap_or(PayloadHash([0; 32])),
        claim_epoch: field(fields, "claim_epoch").unwrap_or_default(),
        kind: field(fields, "kind").unwrap_or(Kind::Place),
        account: field(fields, "account").unwrap_or_default(),
        instrument: field(fields, "instrument").unwrap_or_default(),
        generation: field(fields, "generation"),
        target_ref: field(fields, "target_ref"),
        traceparent: field(fields, "traceparent"),
        not_after: None,
        side: None,
        order_type: None,
        quantity: None,
        quote_quantity: None,
        price: None,
        stop_price: None,
        expires_at: None,
        reduce_only: None,
        time_in_force: None,
        post_only: None,
        expected_version: None,
    })
}

fn nameless_rejection(fields: &Value, why: &str) -> Value {
    let text = |name| fields[name].as_str().unwrap_or_default();
    let (tenant, reference) = (text("tenant"), text("ref"));
    let message = format!("a command needs a `tenant` and a `ref` of 32 hex digits: {why}");
    let record = json!({
        "tenant": tenant, "ref": reference, "kind": Kind::deserialize(&fields["kind"]).unwrap_or(Kind::Place),
        "account": text("account"), "instrument": text("instrument"),
        "version": 1, "at": Utc::now(), "status": "rejected",
        "reason": {"code": "invalid_command", "message": message},
    });
    json!({"tenant": tenant, "ref": reference, "outcome": "accepted", "record": record})
}
