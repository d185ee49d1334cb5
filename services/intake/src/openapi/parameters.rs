//! The parameters of the client API. These types only describe them: the handlers read them with clearer errors.

#![expect(dead_code, reason = "only the derived descriptions are used")]

use domain::State;
use utoipa::IntoParams;
use utoipa::openapi::{Object, ObjectBuilder, Ref, Type};

#[derive(IntoParams)]
#[into_params(parameter_in = Path)]
pub struct IntentIdInPath {
    /// Percent-encoded.
    #[param(schema_with = intent_id)]
    intent_id: String,
}

#[derive(IntoParams)]
#[into_params(parameter_in = Path)]
pub struct AccountInPath {
    /// Percent-encoded.
    #[param(schema_with = account)]
    account: String,
}

#[derive(IntoParams)]
#[into_params(parameter_in = Query)]
pub struct AccountFilter {
    /// Only this account's intents.
    #[param(schema_with = account)]
    account: Option<String>,
}

#[derive(IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Paging {
    /// A state, or `open` for every order that can still trade, unsettled ones included.
    #[param(schema_with = state)]
    state: Option<String>,
    /// The previous page's `next_cursor`.
    cursor: Option<String>,
    /// The most intents on the page, cut to 1000.
    #[param(minimum = 1, default = 100)]
    limit: Option<i64>,
}

#[derive(IntoParams)]
#[into_params(parameter_in = Header)]
pub struct IdempotencyKey {
    /// The intent id, instead of `intent_id`: bare or, if it begins with `"`, as a quoted string.
    #[param(rename = "Idempotency-Key", pattern = "^[!-~]+$", nullable = false)]
    key: Option<String>,
}

#[derive(IntoParams)]
#[into_params(parameter_in = Header)]
pub struct Prefer {
    /// `wait=SECONDS` holds the reply until the state is neither RECEIVED nor DISPATCHING, for at most 120 s. Other
    /// preferences are ignored.
    #[param(rename = "Prefer", example = "wait=1", nullable = false)]
    prefer: Option<String>,
}

#[derive(IntoParams)]
#[into_params(parameter_in = Header)]
pub struct LastEventId {
    /// An event's id, or a listing's `event_cursor`. Without it the stream begins now.
    #[param(rename = "Last-Event-ID", nullable = false)]
    id: Option<String>,
}

fn intent_id() -> Ref {
    Ref::from_schema_name("IntentId")
}

fn account() -> Ref {
    Ref::from_schema_name("Account")
}

fn state() -> Object {
    let names = State::ALL.iter().map(ToString::to_string).chain(["open".into()]);
    ObjectBuilder::new().schema_type(Type::String).enum_values(Some(names)).build()
}
