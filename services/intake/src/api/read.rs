//! Reads. Each is scoped by the caller's salt and tenant, so another tenant's id is just not found.

use super::caller::{Caller, intent_id_in_path, named_in_path};
use super::{erased, headers, stored};
use crate::openapi::{AccountFilter, AccountInPath, Expired, IntentIdInPath, Paging, Prefer, Unseen};
use crate::streams::Position;
use crate::waiters::{Awaited, Waiter};
use crate::{Intake, view};
use axum::extract::State;
use axum::http::{HeaderMap, StatusCode, Uri};
use axum::response::Response;
use domain::{Intent, IntentKey, Kind};
use protocol::client::{self, Balances, Exposure, History, Listing, MAX_PAGE, Market, Markets, Positions};
use protocol::problem::{Problem, ProblemCode};
use runtime::http::{ApiError, json, query};
use serde::Deserialize;
use std::num::{IntErrorKind, NonZeroU32};
use std::sync::Arc;
use store::ListFilter;

const USUAL_PAGE: u32 = 100;

type Reply = Result<Response, ApiError>;

async fn find(intake: &Intake, key: IntentKey) -> Result<Intent, Problem> {
    let detail = "No intent has this id yet. That is no verdict: a request for it may still be on its way.";
    let intent =
        stored(intake.store.intent(key)).await?.ok_or_else(|| Problem::new(ProblemCode::NotFound, detail))?;
    if intent.erased { Err(erased(intent.state)) } else { Ok(intent) }
}

/// Read an intent
#[utoipa::path(
    get, path = "/v1/intents/{intent_id}", operation_id = "getIntent",
    params(IntentIdInPath, Prefer),
    responses((status = 200, description = "The intent, whatever its state.", body = client::Intent), Unseen, Expired),
)]
pub async fn intent(
    State(intake): State<Arc<Intake>>,
    caller: Caller,
    uri: Uri,
    headers: HeaderMap,
) -> Reply {
    let key = caller.tenant().key_of(&intent_id_in_path(&uri)?);
    let waiter = headers::wait(&headers).map(|wait| Waiter::new(&intake, vec![key.reference], wait));
    let mut intent = Awaited::of(&find(&intake, key).await?);
    if let Some(waiter) = waiter {
        waiter.settle(caller.tenant(), vec![&mut intent]).await;
    }
    Ok(json(StatusCode::OK, &intent.view))
}

/// Read an intent's steps and fills
#[utoipa::path(
    get, path = "/v1/intents/{intent_id}/history", operation_id = "getHistory",
    params(IntentIdInPath),
    responses((status = 200, description = "Its steps, oldest first.", body = History), Unseen, Expired),
)]
pub async fn history(State(intake): State<Arc<Intake>>, caller: Caller, uri: Uri) -> Reply {
    let intent = find(&intake, caller.tenant().key_of(&intent_id_in_path(&uri)?)).await?;
    Ok(json(StatusCode::OK, &History { steps: stored(intake.store.history(&intent)).await? }))
}

/// An account's balances
#[utoipa::path(
    get, path = "/v1/accounts/{account}/balances", operation_id = "getBalances",
    params(AccountInPath),
    responses((status = 200, description = "By asset. Empty for an account never seen.", body = Balances)),
)]
pub async fn balances(State(intake): State<Arc<Intake>>, caller: Caller, uri: Uri) -> Reply {
    let account = caller.account(&named_in_path(&uri, "account")?)?;
    Ok(json(
        StatusCode::OK,
        &Balances { balances: stored(intake.store.balances(caller.tenant().id, account)).await? },
    ))
}

/// An account's positions
#[utoipa::path(
    get, path = "/v1/accounts/{account}/positions", operation_id = "getPositions",
    params(AccountInPath),
    responses((status = 200, description = "By market. Empty for an account that has never traded.", body = Positions)),
)]
pub async fn positions(State(intake): State<Arc<Intake>>, caller: Caller, uri: Uri) -> Reply {
    let account = caller.account(&named_in_path(&uri, "account")?)?;
    let positions = stored(intake.store.positions(caller.tenant().id, account)).await?;
    Ok(json(StatusCode::OK, &Positions { positions }))
}

/// The tenant's markets, with their steps and limits
#[utoipa::path(
    get, path = "/v1/markets", operation_id = "listMarkets",
    responses((status = 200, description = "All of them, disabled ones included.", body = Markets)),
)]
pub async fn markets(State(intake): State<Arc<Intake>>, caller: Caller) -> Reply {
    let catalog = stored(intake.store.catalog_for(caller.tenant().id)).await?;
    let tenant = catalog.tenant(caller.tenant().id).ok_or_else(super::unavailable)?;
    Ok(json(StatusCode::OK, &Markets { markets: Market::all_of(tenant, &catalog).collect() }))
}

/// What an account's intents in doubt could cost
#[utoipa::path(
    get, path = "/v1/accounts/{account}/exposure", operation_id = "getExposure",
    params(AccountInPath),
    responses((status = 200, description = "By asset. Empty for an account never seen.", body = Exposure)),
)]
pub async fn exposure(State(intake): State<Arc<Intake>>, caller: Caller, uri: Uri) -> Reply {
    let account = caller.account(&named_in_path(&uri, "account")?)?;
    Ok(json(StatusCode::OK, &stored(intake.store.exposure(caller.tenant().id, account)).await?))
}

/// A parameter that is left empty counts as absent. One that is misspelled must not widen the listing.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct ListQuery {
    account: String,
    state: String,
    tag: String,
    cursor: String,
    limit: String,
}

fn given(parameter: &str) -> Option<&str> {
    Some(parameter).filter(|text| !text.is_empty())
}

/// List intents, oldest first
#[utoipa::path(
    get, path = "/v1/intents", operation_id = "listIntents",
    params(AccountFilter, Paging),
    responses((status = 200, description = "One page.", body = Listing)),
)]
pub async fn list(State(intake): State<Arc<Intake>>, caller: Caller, uri: Uri) -> Reply {
    let asked: ListQuery = query(&uri)?;
    let tenant = caller.tenant().id;
    let account = given(&asked.account).map(|name| caller.account(name)).transpose()?;
    let (states, kind) = states(&asked.state)?;
    let tag =
        given(&asked.tag).map(str::parse).transpose().map_err(|error| Problem::invalid("tag", error))?;
    let limit = given(&asked.limit).map_or(Ok(USUAL_PAGE), page_size)?;
    // The place in the stream is taken before the first page, and every later page repeats it.
    let (after_seq, events) = match given(&asked.cursor) {
        Some(cursor) => read_cursor(cursor)
            .ok_or_else(|| Problem::invalid("cursor", "must be a listing's `next_cursor`"))?,
        None => (i64::MIN, Position::after(stored(intake.store.last_event(Some(tenant))).await?)),
    };

    let filter = ListFilter { tenant, account, states, kind, tag, after_seq };
    let found = stored(intake.store.list(&filter, limit + 1)).await?;
    let page = &found[..found.len().min(limit as usize)];
    let next_cursor =
        page.last().filter(|_| found.len() > page.len()).map(|last| format!("{}.{events}", last.seq));
    let intents = page.iter().map(view::of).collect();
    Ok(json(StatusCode::OK, &Listing { intents, next_cursor, event_cursor: events.to_string() }))
}

fn page_size(text: &str) -> Result<u32, Problem> {
    match text.parse::<NonZeroU32>() {
        Ok(limit) => Ok(limit.get().min(MAX_PAGE)),
        Err(error) if *error.kind() == IntErrorKind::PosOverflow => Ok(MAX_PAGE),
        Err(_) => Err(Problem::invalid("limit", "must be a whole number, 1 or more")),
    }
}

fn read_cursor(cursor: &str) -> Option<(i64, Position)> {
    let (seq, events) = cursor.split_once('.')?;
    Some((seq.parse().ok()?, events.parse().ok()?))
}

fn states(asked: &str) -> Result<(Vec<domain::State>, Option<Kind>), Problem> {
    let all = domain::State::ALL;
    match asked.trim().to_ascii_uppercase().as_str() {
        "" => Ok((all.into(), None)),
        "OPEN" => Ok((all.into_iter().filter(|state| state.is_active()).collect(), Some(Kind::Place))),
        name => name.parse().map(|state| (vec![state], None)).map_err(|_| {
            Problem::invalid(
                "state",
                format_args!("must be open or one of {}", all.map(|it| it.to_string()).join(", ")),
            )
        }),
    }
}
