//! The parameters of the client API. These types only describe them: the handlers read them with clearer errors.

#![expect(dead_code, reason = "only the derived descriptions are used")]

use domain::State;
use utoipa::openapi::{ObjectBuilder, RefOr, Schema, Type};
use utoipa::{IntoParams, PartialSchema, ToSchema};

#[derive(IntoParams)]
#[into_params(parameter_in = Path)]
pub struct IntentIdInPath {
    /// Percent-encoded.
    intent_id: IntentId,
}

#[derive(IntoParams)]
#[into_params(parameter_in = Path)]
pub struct AccountInPath {
    /// Percent-encoded.
    account: Account,
}

#[derive(IntoParams)]
#[into_params(parameter_in = Query)]
pub struct AccountFilter {
    /// Only this account's intents.
    account: Option<Account>,
}

#[derive(IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Paging {
    /// A state, or `open` for every order that can still trade, unsettled ones included.
    #[param(inline)]
    state: Option<StateOrOpen>,
    /// Only the intents with this tag.
    tag: Option<Tag>,
    /// The previous page's `next_cursor`.
    cursor: Option<String>,
    /// The most intents on the page, cut to 1000.
    #[param(minimum = 1, default = 100)]
    limit: Option<usize>,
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

// These stand for the schemas of the same names in `requests`.
#[derive(ToSchema)]
struct IntentId(String);
#[derive(ToSchema)]
struct Account(String);
#[derive(ToSchema)]
struct Tag(String);

struct StateOrOpen;

impl ToSchema for StateOrOpen {}

impl PartialSchema for StateOrOpen {
    fn schema() -> RefOr<Schema> {
        let names = State::ALL.iter().map(ToString::to_string).chain(["open".into()]);
        ObjectBuilder::new().schema_type(Type::String).enum_values(Some(names)).into()
    }
}
