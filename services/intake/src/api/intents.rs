//! Reads of intents. An intent that the caller may not see is just not found.

use super::caller::{Caller, intent_id_in_path, named_in_path};
use super::listing::{self, USUAL_PAGE, bad_cursor, given};
use super::{Reply, erased, headers, stored};
use crate::Intake;
use crate::openapi::{
    AccountFilter, Expired, HistoryPaging, IdAccount, InstrumentFilter, IntentFilter, IntentIdInPath, Paging,
    Prefer, RefInPath, Unseen,
};
use crate::streams::Position;
use crate::waiters::{Awaited, Waiter};
use axum::extract::State;
use axum::http::{HeaderMap, StatusCode, Uri};
use domain::{AccountKey, Intent, IntentKey, Kind, Ref};
use protocol::client::{self, History, Listing};
use protocol::problem::{Problem, ProblemCode};
use runtime::http::{ApiError, json, query};
use serde::Deserialize;
use std::sync::Arc;
use store::{ListFilter, SortKey};

/// The intent that a path names.
struct Named {
    key: IntentKey,
    /// The account that it must be of.
    account: Option<AccountKey>,
    is_by_id: bool,
}

impl Named {
    fn by_id(caller: &Caller, uri: &Uri) -> Result<Self, ApiError> {
        let ids = caller.namespace(caller.account_in_query(uri)?)?;
        // An id that belongs to an account can name nothing else.
        let account = caller.account_or_own(None)?.filter(|_| ids.account.is_none());
        Ok(Self { key: ids.key_of(&intent_id_in_path(uri)?), account, is_by_id: true })
    }

    fn by_ref(caller: &Caller, uri: &Uri) -> Result<Self, ApiError> {
        let reference = Ref::echoed(&named_in_path(uri, "ref")?);
        let reference =
            reference.ok_or_else(|| Problem::invalid("ref", "must be an intent's `ref`: 32 hex digits"))?;
        let key = IntentKey { tenant: caller.tenant().id, reference };
        Ok(Self { key, account: caller.account_or_own(None)?, is_by_id: false })
    }

    async fn find(&self, intake: &Intake) -> Result<Intent, Problem> {
        let is_visible = |it: &Intent| self.account.is_none() || self.account == it.route.account_key;
        let detail = if self.is_by_id {
            "No intent has this id yet. That is no verdict: a request for it may still be on its way."
        } else {
            "No intent has this ref."
        };
        let intent = stored(intake.store.intent(self.key)).await?.filter(is_visible);
        let intent = intent.ok_or_else(|| Problem::new(ProblemCode::NotFound, detail))?;
        if intent.expired || (intent.erased && self.is_by_id) {
            Err(erased(intent.state))
        } else {
            Ok(intent)
        }
    }

    async fn intent(self, intake: &Intake, caller: &Caller, headers: &HeaderMap) -> Reply {
        let waiter = headers::wait(headers).map(|wait| Waiter::new(intake, vec![self.key.reference], wait));
        let mut intent = Awaited::of(&self.find(intake).await?);
        if let Some(waiter) = waiter {
            waiter.settle(caller.tenant(), vec![&mut intent]).await;
        }
        Ok(json(StatusCode::OK, &intent.view))
    }

    async fn history(self, intake: &Intake, caller: &Caller, uri: &Uri) -> Reply {
        #[derive(Default, Deserialize)]
        #[serde(default)]
        struct HistoryQuery {
            cursor: String,
            limit: String,
        }
        let HistoryQuery { cursor, limit } = query(uri)?;
        let cursor = given(&cursor).map(str::parse).transpose().map_err(|()| bad_cursor())?;
        let limit = listing::limit(&limit)?;
        let mut history = stored(intake.store.history(&self.find(intake).await?, cursor, limit)).await?;
        if caller.own_account().is_some() {
            history.hide_internals();
        }
        Ok(json(StatusCode::OK, &history))
    }
}

/// Read an intent
#[utoipa::path(
    get, path = "/v1/intents/{intent_id}", operation_id = "getIntent",
    params(IntentIdInPath, IdAccount, Prefer),
    responses((status = 200, description = "The intent, whatever its state.", body = client::Intent), Unseen, Expired),
)]
pub async fn by_id(State(intake): State<Arc<Intake>>, caller: Caller, uri: Uri, headers: HeaderMap) -> Reply {
    Named::by_id(&caller, &uri)?.intent(&intake, &caller, &headers).await
}

/// Read an intent by its ref, also one that has no id
#[utoipa::path(
    get, path = "/v1/refs/{ref}", operation_id = "getIntentByRef",
    params(RefInPath, Prefer),
    responses((status = 200, description = "The intent, whatever its state.", body = client::Intent), Unseen, Expired),
)]
pub async fn by_ref(
    State(intake): State<Arc<Intake>>,
    caller: Caller,
    uri: Uri,
    headers: HeaderMap,
) -> Reply {
    Named::by_ref(&caller, &uri)?.intent(&intake, &caller, &headers).await
}

/// Read an intent's steps and its trail
#[utoipa::path(
    get, path = "/v1/intents/{intent_id}/history", operation_id = "getHistory",
    params(IntentIdInPath, IdAccount, HistoryPaging),
    responses((status = 200, description = "Oldest first.", body = History), Unseen, Expired),
)]
pub async fn history_by_id(State(intake): State<Arc<Intake>>, caller: Caller, uri: Uri) -> Reply {
    Named::by_id(&caller, &uri)?.history(&intake, &caller, &uri).await
}

/// Read an intent's steps and its trail, by its ref
#[utoipa::path(
    get, path = "/v1/refs/{ref}/history", operation_id = "getHistoryByRef",
    params(RefInPath, HistoryPaging),
    responses((status = 200, description = "Oldest first.", body = History), Unseen, Expired),
)]
pub async fn history_by_ref(State(intake): State<Arc<Intake>>, caller: Caller, uri: Uri) -> Reply {
    Named::by_ref(&caller, &uri)?.history(&intake, &caller, &uri).await
}

/// A parameter that is misspelled must not widen the listing.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct ListQuery {
    account: String,
    instrument: String,
    state: String,
    kind: String,
    tag: String,
    from: String,
    to: String,
    order: String,
    cursor: String,
    limit: String,
}

/// List intents
#[utoipa::path(
    get, path = "/v1/intents", operation_id = "listIntents",
    params(AccountFilter, InstrumentFilter, IntentFilter, Paging),
    responses((status = 200, description = "One page, in the order of receipt.", body = Listing)),
)]
pub async fn list(State(intake): State<Arc<Intake>>, caller: Caller, uri: Uri) -> Reply {
    let asked: ListQuery = query(&uri)?;
    let (states, are_orders) = states(&asked.state)?;
    let tag = given(&asked.tag).map(str::parse).transpose();
    let filter = ListFilter {
        tenant: caller.tenant().id,
        account: caller.account_or_own(given(&asked.account))?,
        states,
        kind: given(&asked.kind).map(kind).transpose()?.or(are_orders.then_some(Kind::Place)),
        tag: tag.map_err(|error| Problem::invalid("tag", error))?,
        instrument: listing::name("instrument", &asked.instrument)?,
        period: listing::period(&asked.from, &asked.to)?,
    };
    let (span, limit) =
        (listing::whole_span(&asked.order)?, listing::limit(&asked.limit)?.unwrap_or(USUAL_PAGE));
    // The place in the stream is taken before the first page, and every later page repeats it.
    let (span, events) = match given(&asked.cursor) {
        Some(cursor) => {
            read_cursor(cursor).map(|(last, events)| (span.beyond(last), events)).ok_or_else(bad_cursor)?
        }
        None => (span, Position::after(stored(intake.store.last_event(Some(filter.tenant))).await?)),
    };

    let (page, next) = stored(intake.store.list(&filter, span, limit)).await?;
    let next_cursor = next.map(|next| format!("{next}.{events}"));
    let intents = page.iter().map(Into::into).collect();
    Ok(json(StatusCode::OK, &Listing { intents, next_cursor, event_cursor: events.to_string() }))
}

fn read_cursor(cursor: &str) -> Option<(SortKey, Position)> {
    let (last, events) = cursor.split_once('.')?;
    Some((last.parse().ok()?, events.parse().ok()?))
}

fn kind(asked: &str) -> Result<Kind, Problem> {
    let kind = asked.trim().to_ascii_lowercase().replace('-', "_").parse();
    kind.map_err(|_| Problem::invalid("kind", "must be place, cancel, amend or cancel_all"))
}

/// Also returns whether `open` or `closed` is among them, which speak of orders unless `kind` says otherwise.
fn states(asked: &str) -> Result<(Vec<domain::State>, bool), Problem> {
    let all = domain::State::ALL;
    let (mut states, mut are_orders) = (Vec::new(), false);
    for name in asked.to_ascii_uppercase().split([',', ' ']).filter(|name| !name.is_empty()) {
        if matches!(name, "OPEN" | "CLOSED") {
            states.extend(all.into_iter().filter(|state| state.is_active() == (name == "OPEN")));
            are_orders = true;
        } else {
            let names = || all.map(|it| it.to_string()).join(", ");
            let complaint =
                |_| Problem::invalid("state", format_args!("must be open, closed or among {}", names()));
            states.push(name.parse().map_err(complaint)?);
        }
    }
    let wanted = all.into_iter().filter(|state| states.is_empty() || states.contains(state));
    Ok((wanted.collect(), are_orders))
}
