//! The client API as an OpenAPI document. Replies come from the types that intake sends.

mod requests;

use protocol::client::{Balances, Exposure, History, Intent, Listing, MAX_BATCH, MAX_PAGE, MAX_WAIT_SECONDS};
use protocol::problem::Problem;
use requests::schema;
use serde_json::{Map, Value, json};
use utoipa::OpenApi;

#[derive(OpenApi)]
#[openapi(components(schemas(Intent, History, Listing, Balances, Exposure, Problem)))]
struct Replies;

pub fn openapi() -> Value {
    let mut schemas = json!(Replies::openapi().components)["schemas"].take();
    for (name, schema) in requests::schemas().into_iter().chain(batch_schemas()) {
        schemas[name] = schema;
    }
    json!({
        "openapi": "3.1.0",
        "info": {
            "title": "Order Intent Ledger: client API",
            "version": "1",
            "description": "Each intent is sent to its venue at most once. A 429, a 5xx or no reply is no verdict: \
                repeat the request under the same intent id.",
        },
        "security": [{"api_key": []}],
        "paths": {
            "/v1/intents": {"post": submit(), "get": list()},
            "/v1/intents/batch": {"post": submit_batch()},
            "/v1/intents/{intent_id}": {"get": get()},
            "/v1/intents/{intent_id}/history": {"get": history()},
            "/v1/intents/{intent_id}/abandon": {"post": abandon()},
            "/v1/events": {"get": events()},
            "/v1/accounts/{account}/balances": {"get": of_account("getBalances", "An account's balances", "Balances")},
            "/v1/accounts/{account}/exposure": {
                "get": of_account("getExposure", "What an account's intents in doubt could cost", "Exposure"),
            },
        },
        "components": {
            "schemas": schemas,
            "securitySchemes": {"api_key": {"type": "http", "scheme": "bearer", "description": "Names the tenant."}},
        },
    })
}

fn submit() -> Value {
    let replayed = |mut reply: Value| {
        reply["headers"] = json!({"Idempotent-Replayed": {
            "description": "Present if the id was already known.",
            "schema": {"type": "string", "enum": ["true"]},
        }});
        reply
    };
    let key = "The intent id, instead of `intent_id`: bare or, if it begins with `\"`, as a quoted string.";
    let key = parameter("header", "Idempotency-Key", key, json!({"type": "string", "pattern": "^[!-~]+$"}));
    let replies = [
        (200, replayed(reply("A replay: the intent as it now stands.", "Intent"))),
        (202, reply("Newly recorded. This does not mean that an order was placed: read `state`.", "Intent")),
        (
            409,
            problem("`payload_conflict`: the id is bound to other content, and `fields` names what differs."),
        ),
        (410, expired()),
        (422, replayed(reply("The intent, in a negative verdict.", "Intent"))),
    ];
    with_body(operation("submitIntent", "Record one intent", [key, prefer()], replies), "Submission")
}

fn submit_batch() -> Value {
    let replies = [(200, reply("One result for each intent, in order.", "BatchResults"))];
    with_body(
        operation("submitBatch", "Record several intents, each judged alone", [prefer()], replies),
        "Batch",
    )
}

fn get() -> Value {
    let replies =
        [(200, reply("The intent, whatever its state.", "Intent")), (404, unseen()), (410, expired())];
    operation("getIntent", "Read an intent", [intent_id(), prefer()], replies)
}

fn history() -> Value {
    let replies = [(200, reply("Its steps, oldest first.", "History")), (404, unseen()), (410, expired())];
    operation("getHistory", "Read an intent's steps and fills", [intent_id()], replies)
}

fn abandon() -> Value {
    let stands = "The intent as it now stands. REJECTED_PRE_DISPATCH means that it will never be sent.";
    let replies = [(200, reply(stands, "Intent")), (410, expired())];
    operation("abandonIntent", "Stop an id for good, unless it has already gone out", [intent_id()], replies)
}

fn list() -> Value {
    let states =
        domain::State::ALL.iter().map(ToString::to_string).chain(["open".into()]).collect::<Vec<_>>();
    let state = "A state, or `open` for every order that can still trade, unsettled ones included.";
    let limit = json!({"type": "integer", "minimum": 1, "default": 100});
    let parameters = [
        account_filter(),
        parameter("query", "state", state, json!({"type": "string", "enum": states})),
        parameter("query", "cursor", "The previous page's `next_cursor`.", json!({"type": "string"})),
        parameter("query", "limit", &format!("The most intents on the page, cut to {MAX_PAGE}."), limit),
    ];
    operation("listIntents", "List intents, oldest first", parameters, [(200, reply("One page.", "Listing"))])
}

fn events() -> Value {
    let resume = "An event's id, or a listing's `event_cursor`. Without it the stream begins now.";
    let resume = parameter("header", "Last-Event-ID", resume, json!({"type": "string"}));
    let stream = json!({
        "description": "Server-sent events without end, whose `data` is an Intent. An event named `reset` means \
            that changes were missed: list again.",
        "content": {"text/event-stream": {"schema": {"type": "string"}}},
    });
    operation("streamEvents", "Follow changes", [account_filter(), resume], [(200, stream)])
}

fn of_account(id: &str, summary: &str, body: &str) -> Value {
    let account = parameter("path", "account", "Percent-encoded.", schema("Account"));
    operation(id, summary, [account], [(200, reply("By asset. Empty for an account never seen.", body))])
}

fn batch_schemas() -> [(&'static str, Value); 3] {
    let list_of = |name: &str, items: Value| json!({"type": "object", "required": [name], "properties": {name: {"type": "array", "items": items}}});
    let mut batch = list_of("intents", schema("Submission"));
    batch["properties"]["intents"]["maxItems"] = MAX_BATCH.into();
    batch["additionalProperties"] = false.into();
    let result = json!({
        "type": "object",
        "description": "What a single submit would have answered: an intent with 200, 202 or 422, else a problem.",
        "required": ["status", "body"],
        "properties": {"status": {"type": "integer"}, "body": {"oneOf": [schema("Intent"), schema("Problem")]}},
    });
    [("Batch", batch), ("BatchResult", result), ("BatchResults", list_of("results", schema("BatchResult")))]
}

fn operation<const P: usize, const R: usize>(
    id: &str,
    summary: &str,
    parameters: [Value; P],
    replies: [(u16, Value); R],
) -> Value {
    let with_header = |mut reply: Value, name: &str, description: &str, kind: &str| {
        reply["headers"] = json!({name: {"description": description, "schema": {"type": kind}}});
        reply
    };
    let later = |why| with_header(problem(why), "Retry-After", "Seconds to wait.", "integer");
    let no_key = problem("`unauthorized`: the API key is missing or wrong.");
    let of_any_call = [
        (400, problem("`invalid_request`: this request recorded nothing.")),
        (401, with_header(no_key, "WWW-Authenticate", "`Bearer`.", "string")),
        (403, problem("`forbidden`: the key may only read.")),
        (429, later("`rate_limited` or `overloaded`. No verdict: repeat under the same id.")),
        (503, later("`unavailable` or `recovering`. No verdict: repeat under the same id.")),
    ];
    let responses: Map<_, _> =
        of_any_call.into_iter().chain(replies).map(|(status, reply)| (status.to_string(), reply)).collect();
    json!({
        "operationId": id,
        "tags": ["ledger"],
        "summary": summary,
        "parameters": parameters.as_slice(),
        "responses": responses,
    })
}

fn with_body(mut operation: Value, body: &str) -> Value {
    operation["requestBody"] =
        json!({"required": true, "content": {"application/json": {"schema": schema(body)}}});
    operation["responses"]["408"] = problem("`request_timeout`: the request came too slowly.");
    operation["responses"]["413"] = problem("`too_large`: this request recorded nothing.");
    operation["responses"]["415"] = problem("`unsupported_encoding`: the body is compressed.");
    operation
}

fn parameter(place: &str, name: &str, description: &str, schema: Value) -> Value {
    let mut parameter = json!({"in": place, "name": name, "required": place == "path", "description": description, "schema": schema});
    if place == "query" {
        // One that is left empty counts as absent.
        parameter["allowEmptyValue"] = true.into();
    }
    parameter
}

fn intent_id() -> Value {
    parameter("path", "intent_id", "Percent-encoded.", schema("IntentId"))
}

fn account_filter() -> Value {
    parameter("query", "account", "Only this account's intents.", schema("Account"))
}

fn prefer() -> Value {
    let description = format!(
        "`wait=SECONDS` holds the reply until the state is neither RECEIVED nor DISPATCHING, for at most \
         {MAX_WAIT_SECONDS} s. Other preferences are ignored."
    );
    parameter("header", "Prefer", &description, json!({"type": "string", "examples": ["wait=1"]}))
}

fn reply(description: &str, body: &str) -> Value {
    json!({"description": description, "content": {"application/json": {"schema": schema(body)}}})
}

fn problem(description: &str) -> Value {
    json!({"description": description, "content": {"application/problem+json": {"schema": schema("Problem")}}})
}

fn unseen() -> Value {
    problem("`not_found`. No verdict: a submit of this id may still be on its way.")
}

fn expired() -> Value {
    problem(
        "`intent_expired`: the id was used, its details have passed retention, and `state` is the outcome.",
    )
}
