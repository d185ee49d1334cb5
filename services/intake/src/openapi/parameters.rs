//! The parameters of the client API. These types only describe them: the handlers read them with clearer errors.

#![expect(dead_code, reason = "only the derived descriptions are used")]

use domain::{Kind, State};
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
#[into_params(parameter_in = Path)]
pub struct RefInPath {
    #[param(rename = "ref", pattern = "^[0-9a-f]{32}$")]
    reference: String,
}

#[derive(IntoParams)]
#[into_params(parameter_in = Query)]
pub struct IdAccount {
    /// The account that the id belongs to, if the tenant's `id_scope` is `account` and neither the key nor the body says.
    account: Option<Account>,
}

#[derive(IntoParams)]
#[into_params(parameter_in = Query)]
pub struct AccountFilter {
    /// Only this account's.
    account: Option<Account>,
}

#[derive(IntoParams)]
#[into_params(parameter_in = Query)]
pub struct InstrumentFilter {
    /// Only those in this market.
    instrument: Option<Instrument>,
}

#[derive(IntoParams)]
#[into_params(parameter_in = Query)]
pub struct AssetFilter {
    /// Only those in this asset.
    #[param(max_length = 64, pattern = r"^[^\x00-\x1f\x7f-\x9f]+$", example = "USD")]
    asset: Option<String>,
}

#[derive(IntoParams)]
#[into_params(parameter_in = Query)]
pub struct IntentFilter {
    /// States, with commas between them. `open` is every order that can still trade, unsettled ones included, and
    /// `closed` is every other order.
    #[param(inline)]
    state: Option<States>,
    kind: Option<Kind>,
    /// Only the intents with this tag.
    tag: Option<Tag>,
}

#[derive(IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Paging {
    /// Only from this time on.
    #[param(inline)]
    from: Option<Time>,
    /// Only before this time.
    #[param(inline)]
    to: Option<Time>,
    /// By default `asc`, the oldest first.
    #[param(inline)]
    order: Option<Order>,
    /// The previous page's `next_cursor`. The other parameters must stay as they were.
    cursor: Option<String>,
    /// The most rows on the page, cut to 1000.
    #[param(minimum = 1, default = 100)]
    limit: Option<usize>,
}

#[derive(IntoParams)]
#[into_params(parameter_in = Query)]
pub struct HistoryPaging {
    /// The previous page's `next_cursor`.
    cursor: Option<String>,
    /// The most items of each list on the page, cut to 1000. Without it, the first page has all steps.
    #[param(minimum = 1)]
    limit: Option<usize>,
}

#[derive(IntoParams)]
#[into_params(parameter_in = Query)]
pub struct AsOf {
    /// The totals as they stood at this time.
    #[param(inline)]
    at: Option<Time>,
}

#[derive(IntoParams)]
#[into_params(parameter_in = Query)]
pub struct EventsFrom {
    /// Begin with the changes made at this time, unless `Last-Event-ID` is given.
    #[param(inline)]
    from: Option<Time>,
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
    /// An event's id, or a listing's `event_cursor`. Without it or `from`, the stream begins now.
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
#[derive(ToSchema)]
struct Instrument(String);

#[derive(ToSchema)]
#[schema(rename_all = "lowercase")]
enum Order {
    Asc,
    Desc,
}

struct States;

impl ToSchema for States {}

impl PartialSchema for States {
    fn schema() -> RefOr<Schema> {
        let names = State::ALL.iter().map(ToString::to_string).chain(["open".into(), "closed".into()]);
        let name = Vec::from_iter(names).join("|");
        ObjectBuilder::new().schema_type(Type::String).pattern(Some(format!("^({name})(,({name}))*$"))).into()
    }
}

struct Time;

impl ToSchema for Time {}

impl PartialSchema for Time {
    fn schema() -> RefOr<Schema> {
        let description = "An RFC 3339 time, or a date, which stands for its start in UTC.";
        ObjectBuilder::new()
            .schema_type(Type::String)
            .description(Some(description))
            .examples(["2027-01-02"])
            .into()
    }
}
