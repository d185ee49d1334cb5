//! `GET /v1/events`: server-sent events.

use super::caller::Caller;
use super::{headers, stored};
use crate::Intake;
use crate::openapi::{AccountFilter, LastEventId};
use crate::streams::{Position, Scope, Stream};
use axum::body::Body;
use axum::extract::State;
use axum::http::header::{CACHE_CONTROL, CONTENT_TYPE};
use axum::http::{HeaderMap, Uri};
use axum::response::{IntoResponse, Response};
use bytes::Bytes;
use futures_util::{StreamExt, stream};
use protocol::problem::{Problem, ProblemCode};
use runtime::http::{ApiError, bearer, query};
use serde::Deserialize;
use std::convert::Infallible;
use std::future::ready;
use std::sync::Arc;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct EventsQuery {
    account: String,
}

/// Follow changes
#[utoipa::path(
    get, path = "/v1/events", operation_id = "streamEvents",
    params(AccountFilter, LastEventId),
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
    let EventsQuery { account } = query(&uri)?;
    let tenant = caller.tenant().id;
    let account = (!account.is_empty()).then(|| caller.account(&account)).transpose()?;
    let position = match headers::text(&headers, "last-event-id").filter(|id| !id.is_empty()) {
        Some(id) => id
            .parse()
            .map_err(|()| Problem::invalid("Last-Event-ID", "must be an event's id or an `event_cursor`"))?,
        None => Position::after(stored(intake.store.last_event(Some(tenant))).await?),
    };
    let events = Stream::open(intake.clone(), Scope { tenant, account }, position).ok_or_else(|| {
        Problem::new(ProblemCode::Overloaded, "This replica has all the streams that it takes.")
    })?;

    let secret = bearer(&headers).unwrap_or_default().to_owned();
    let chunks = stream::unfold(events, |mut events| async { Some((events.next().await?, events)) })
        .take_while(move |_| ready(intake.store.api_key(&secret).is_some()));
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
