//! Examples for the OpenAPI document, in the names of `dev`'s sandbox. `scripts/fuzz-api` sends each of them.

use protocol::gate::CONTROLS;
use serde_json::{Value, json};
use utoipa::openapi::RefOr;
use utoipa::openapi::path::{Operation, ParameterBuilder};

pub fn add_to(operation: &mut Operation) {
    for parameter in operation.parameters.iter_mut().flatten() {
        if let RefOr::T(parameter) = parameter {
            let example = parameter_example(&parameter.name);
            *parameter = ParameterBuilder::from(parameter.clone()).example(example).build();
        }
    }
    if let Some(RefOr::T(body)) = &mut operation.request_body {
        for content in body.content.values_mut() {
            if let RefOr::T(content) = content {
                content.example = body_example(operation.operation_id.as_deref().unwrap_or_default());
            }
        }
    }
}

fn parameter_example(name: &str) -> Option<Value> {
    Some(match name {
        "tenant" => json!("acme"),
        "venue" => json!("sandbox"),
        "instrument" => json!("BTC-USD"),
        "account" => json!("demo"),
        "id" => json!(1),
        "control" => json!(9),
        _ => return None,
    })
}

fn body_example(operation: &str) -> Option<Value> {
    Some(match operation {
        "search" => json!({"id": "order-1", "tenant": "acme"}),
        "fund" => json!({"funding_id": "deposit-1", "account": "demo", "asset": "USD", "amount": "1000"}),
        "enter_lost_withdrawal" => {
            json!({"funding_id": "withdrawal-1", "account": "demo", "asset": "USD", "amount": "-250"})
        }
        "transfer" => {
            json!({"transfer_id": "move-1", "from": "demo", "to": "savings", "asset": "USD", "amount": "50"})
        }
        "adjust" => json!({
            "account": "demo", "instrument": "BTC-USD", "quantity": "0.5", "balances": {"BTC": "0.5", "USD": "-32000"},
            "evidence": "The venue's statement has a trade that the ledger lacks.",
        }),
        "set_reference_prices" => json!({"BTC-USD": "64000"}),
        "assign" => json!({"assignee": "dev"}),
        "assign_many" => json!({"select": {"all": true, "assignee": "(nobody)"}, "assignee": "dev"}),
        "requery_many" => json!({"select": {"all": true, "kind": "cancel"}}),
        "fence_many" => json!({
            "select": {"all": true, "venue": "sandbox", "escalated_by": "2027-01-02T15:04:05Z"},
            "evidence": "The venue's desk confirmed it in ticket 4711.",
        }),
        "comment" => json!({"text": "The venue's desk is looking into it."}),
        "attest" => json!({"fence": true, "evidence": "The venue's desk confirmed it in ticket 4711."}),
        "erase" => json!({"account": "former-customer", "reason": "The customer asked for it."}),
        "change_session" => json!({"next_inbound": 1200, "reason": "Agreed with the venue's desk."}),
        "record_gate" | "record_venue_gate" => {
            let control =
                |number| json!({"number": number, "verdict": "go", "evidence": "What the drill saw."});
            let controls = Vec::from_iter((1..=CONTROLS.len()).map(control));
            json!({"url": "https://venue.example.com", "test_url": "https://test.example.com", "controls": controls})
        }
        "accept_risk" | "accept_risks" => {
            json!({"control": 9, "reason": "The desk calls the venue on each escalation."})
        }
        "create_key" => json!({"label": "Statements", "read_only": true, "account": "demo"}),
        // Its schema has one.
        "put_tenant" => return None,
        _ => json!({"reason": "See ticket 4711."}),
    })
}
