//! `GET /v1/events`: server-sent events.

use super::caller::Caller;
use super::listing::{given, time};
use super::{headers, stored};
use crate::Intake;
use crate::openapi::{AccountFilter, EventsFrom, LastEventId};
use crate::streams::{Position, Scope, Stream};
use axum::body::Body;
use axum::extract::State;
use axum::http::header::{CACHE_CONTROL, CONTENT_TYPE};
use axum::http::{HeaderMap, Uri};
use axum::response::{IntoResponse, Response};
use bytes::Bytes;
use futures_util::{StreamExt, stream};
use protocol::problem::{Problem, ProblemCode};
use runtime::http::{ApiError, query};
use serde::Deserialize;
use std::convert::Infallible;
use std::future::ready;
use std::sync::Arc;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct EventsQuery {
    account: String,
    from: String,
}

/// Follow changes
#[utoipa::path(
    get, path = "/v1/events", operation_id = "streamEvents",
    params(AccountFilter, EventsFrom, LastEventId),
    responses((status = 200, body = String, content_type = "text/event-stream",
        description = "Server-sent events without end, whose `data` is an Intent. An event named `reset` means that \
            changes were missed: list again.")),
)]
pub async fn events(
    State(intake): State<Arc<Intake>>,
    caller: Caller,
    uri: Uri,
    headers: HeaderMap,
) -> Result<Response, ApiError> {
    let EventsQuery { account, from } = query(&uri)?;
    let (tenant, account) = (caller.tenant().id, caller.account_or_own(given(&account))?);
    // A browser that reconnects repeats the URL, so the id counts for more than the time.
    let position = match (headers::text(&headers, "last-event-id").and_then(given), time("from", &from)?) {
        (Some(id), _) => id
            .parse()
            .map_err(|()| Problem::invalid("Last-Event-ID", "must be an event's id or an `event_cursor`"))?,
        (None, Some(from)) => Position::after(stored(intake.store.event_before(tenant, from)).await?),
        (None, None) => Position::after(stored(intake.store.last_event(Some(tenant))).await?),
    };
    let too_many = |whose| {
        Problem::new(ProblemCode::Overloaded, format!("This {whose} has all the streams that it may have."))
    };
    let share =
        caller.own_account().map(|own| intake.account_streams.take(own).ok_or_else(|| too_many("account")));
    let share = share.transpose()?;
    let events = Stream::open(intake.clone(), Scope { tenant, account }, position)
        .ok_or_else(|| too_many("replica"))?;

    let key_ends = async move {
        caller.outlive_key(&intake).await;
        drop(share);
    };
    let chunks = stream::unfold(events, |mut events| async { Some((events.next().await?, events)) })
        .take_until(key_ends);
    // Some proxies hold the headers back until the body begins.
    let opening = Bytes::from_static(b":\n\n");
    let body = Body::from_stream(stream::once(ready(opening)).chain(chunks).map(Ok::<_, Infallible>));
    let head = [
        (CONTENT_TYPE.as_str(), "text/event-stream"),
        (CACHE_CONTROL.as_str(), "no-store"),
        ("x-accel-buffering", "no"),
    ];
    Ok((head, body).into_response())
}
