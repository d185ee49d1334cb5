//! Submit and abandon. A single submit is a batch of one.

use super::caller::{Caller, intent_id_in_path};
use super::{erased, headers, unavailable, without_byte_order_mark};
use crate::openapi::{BatchResults, Expired, IdAccount, IdempotencyKey, IntentIdInPath, Prefer};
use crate::waiters::{Awaited, Waiter};
use crate::{Intake, counters};
use axum::extract::{self, State};
use axum::http::{HeaderMap, HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use domain::{AccountKey, IdScope, IntentId, IntentKey, Reply, Request, Submission, Tenant, TraceParent};
use protocol::client::{self, MAX_BATCH, MAX_BODY_BYTES};
use protocol::problem::{Problem, ProblemCode};
use protocol::topics::Trace;
use runtime::http::{ApiError, json, read_body};
use runtime::trace::{self, Hop, SpanKind};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use std::sync::Arc;

/// So that one sampled batch cannot flood the trace exporter.
const TRACED_PER_REQUEST: usize = 100;

struct Answered {
    intent: Awaited,
    is_replay: bool,
}

impl Answered {
    fn status(&self) -> StatusCode {
        match self.is_replay {
            _ if self.intent.view.state.is_negative() => StatusCode::UNPROCESSABLE_ENTITY,
            true => StatusCode::OK,
            false => StatusCode::ACCEPTED,
        }
    }
}

/// Record one intent
#[utoipa::path(
    post, path = "/v1/intents", operation_id = "submitIntent",
    params(IdempotencyKey, Prefer, IdAccount),
    request_body(content = ref("#/components/schemas/Submission"), content_type = "application/json"),
    responses(
        (status = 200, description = "A replay: the intent as it now stands.", body = client::Intent,
            headers(("Idempotent-Replayed" = String, description = "`true` if the id was already known, and otherwise absent."))),
        (status = 202, description = "Newly recorded. This does not mean that an order was placed: read `state`.",
            body = client::Intent),
        (status = 409, description = "`payload_conflict`: the id is bound to other content, and `fields` names what differs.",
            body = Problem, content_type = "application/problem+json"),
        Expired,
        (status = 422, description = "The intent, in a negative verdict.", body = client::Intent,
            headers(("Idempotent-Replayed" = String, description = "`true` if the id was already known, and otherwise absent."))),
    ),
)]
pub async fn single(
    State(intake): State<Arc<Intake>>,
    caller: Caller,
    request: extract::Request,
) -> Response {
    let (parts, body) = request.into_parts();
    let hop = Hop::request("POST", "/v1/intents", headers::text(&parts.headers, "traceparent"));
    let reply = async {
        let tenant = caller.trader()?;
        let body = read_body(body, MAX_BODY_BYTES, tenant.id).await?;
        let mut submission = Submission::parse(without_byte_order_mark(&body)).map_err(Problem::from)?;
        let id = headers::intent_id(&parts.headers, submission.intent_id.take())?;
        let item = Ok(request_of(&caller, caller.account_in_query(&parts.uri)?, id, submission)?);
        let answered = record(&intake, tenant, &parts.headers, &hop, vec![item]).await?.remove(0)?;
        let mut response = json(answered.status(), &answered.intent.view);
        if answered.is_replay {
            response.headers_mut().insert("idempotent-replayed", HeaderValue::from_static("true"));
        }
        Ok(response)
    };
    finish(&hop, reply.await)
}

/// Record several intents, each judged alone
#[utoipa::path(
    post, path = "/v1/intents/batch", operation_id = "submitBatch",
    params(Prefer, IdAccount),
    request_body(content = ref("#/components/schemas/Batch"), content_type = "application/json"),
    responses((status = 200, description = "One result for each intent, in order.", body = BatchResults)),
)]
pub async fn batch(State(intake): State<Arc<Intake>>, caller: Caller, request: extract::Request) -> Response {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Batch<'a> {
        #[serde(borrow)]
        intents: Vec<&'a RawValue>,
    }
    /// [`client::BatchResult`], without rendering each body twice.
    #[derive(Serialize)]
    #[serde(untagged)]
    enum Judged<'a> {
        Intent { status: u16, body: &'a client::Intent },
        Problem { status: u16, body: &'a Problem },
    }
    #[derive(Serialize)]
    struct Results<'a> {
        results: Vec<Judged<'a>>,
    }

    let (parts, body) = request.into_parts();
    let hop = Hop::request("POST", "/v1/intents/batch", headers::text(&parts.headers, "traceparent"));
    let reply = async {
        let tenant = caller.trader()?;
        let body = read_body(body, MAX_BODY_BYTES, tenant.id).await?;
        let Batch { intents } = serde_json::from_slice(without_byte_order_mark(&body)).map_err(|error| {
            Problem::new(
                ProblemCode::InvalidRequest,
                format!("The body must be {{\"intents\": […]}}: {error}"),
            )
        })?;
        if intents.len() > MAX_BATCH {
            return Err(Problem::invalid(
                "intents",
                format_args!("has {} items; the limit is {MAX_BATCH}", intents.len()),
            )
            .into());
        }
        let in_query = caller.account_in_query(&parts.uri)?;
        let item = |raw: &RawValue| {
            let mut submission = Submission::parse(raw.get().as_bytes())?;
            let id =
                submission.intent_id.take().ok_or_else(|| Problem::invalid("intent_id", "is required"))?;
            request_of(&caller, in_query, id, submission)
        };
        let items = intents.into_iter().map(item).collect();
        // Orders that wait must not use up the room that a batch of cancels needs (invariant 10).
        drop(body);
        let answers = record(&intake, tenant, &parts.headers, &hop, items).await?;
        let results = answers.iter().map(|answer| match answer {
            Ok(answered) => {
                Judged::Intent { status: answered.status().as_u16(), body: &answered.intent.view }
            }
            Err(problem) => Judged::Problem { status: problem.status, body: problem },
        });
        Ok(json(StatusCode::OK, &Results { results: results.collect() }))
    };
    finish(&hop, reply.await)
}

/// Stop an id for good, unless it has already gone out
#[utoipa::path(
    post, path = "/v1/intents/{intent_id}/abandon", operation_id = "abandonIntent",
    params(IntentIdInPath, IdAccount),
    responses(
        (status = 200, description = "The intent as it now stands. REJECTED_PRE_DISPATCH means that it will never be sent.",
            body = client::Intent),
        Expired,
    ),
)]
pub async fn abandon(
    State(intake): State<Arc<Intake>>,
    caller: Caller,
    request: extract::Request,
) -> Response {
    let (parts, _) = request.into_parts();
    let hop =
        Hop::request("POST", "/v1/intents/{intent_id}/abandon", headers::text(&parts.headers, "traceparent"));
    let reply = async {
        let tenant = caller.trader()?;
        let ids = caller.namespace(caller.account_in_query(&parts.uri)?)?;
        let item = Ok(Request::abandon(ids, intent_id_in_path(&parts.uri)?).by(caller.actor()));
        let answered = record(&intake, tenant, &parts.headers, &hop, vec![item]).await?.remove(0)?;
        Ok(json(StatusCode::OK, &answered.intent.view))
    };
    finish(&hop, reply.await)
}

/// `outside_body` is the account of the query or of the key. A refusal here stores nothing under the id.
fn request_of(
    caller: &Caller,
    outside_body: Option<AccountKey>,
    id: IntentId,
    Submission { payload, id_account, .. }: Submission,
) -> Result<Request, Problem> {
    let tenant = caller.tenant();
    if tenant.id_scope == IdScope::Tenant {
        // Only a key of the whole tenant may submit here, so there is no account to check.
        return match id_account {
            Some(_) => Err(Problem::invalid("account", "does not belong to this kind of intent")),
            None => Ok(Request::submit(tenant, id, payload).by(caller.actor())),
        };
    }
    let in_body = payload.account().or(id_account.as_deref()).map(|name| caller.account(name)).transpose()?;
    if in_body.zip(outside_body).is_some_and(|(one, other)| one != other) {
        return Err(Problem::invalid("account", "differs between the body and the query"));
    }
    Ok(Request::submit(caller.namespace(in_body.or(outside_body))?, id, payload).by(caller.actor()))
}

fn finish(hop: &Hop, reply: Result<Response, ApiError>) -> Response {
    let response = reply.into_response();
    hop.set_status(response.status().as_u16());
    response
}

/// Judges each item alone, in order. The outer error is for all of them, and is no verdict.
async fn record(
    intake: &Intake,
    tenant: &Tenant,
    headers: &HeaderMap,
    hop: &Hop,
    mut items: Vec<Result<Request, Problem>>,
) -> Result<Vec<Result<Answered, Problem>>, Problem> {
    intake.load_shedder.screen(tenant, intake.queue.waiting(tenant.id), &mut items);
    let mut requests = Vec::with_capacity(items.len());
    let mut key_of = |request: Request| {
        let key = request.key;
        requests.push(request);
        key
    };
    let keys: Vec<Result<IntentKey, Problem>> = items.into_iter().map(|item| item.map(&mut key_of)).collect();
    if requests.is_empty() {
        return Ok(keys.into_iter().filter_map(Result::err).map(Err).collect());
    }

    let refs = || requests.iter().map(|request| request.key.reference).collect();
    let waiter = headers::wait(headers).map(|wait| Waiter::new(intake, refs(), wait));
    let can_linger = waiter.is_some() && !requests.iter().any(Request::reduces_risk);
    let hops = join_trace(tenant, headers, hop, &mut requests);
    let (replies, committed) =
        intake.queue.answer(tenant.id, requests, can_linger).await.ok_or_else(unavailable)?;
    drop(hops);

    let mut replies = replies.into_iter();
    let judge = |key: Result<IntentKey, Problem>| {
        let (key, reply) = (key?, replies.next().ok_or_else(unavailable)?);
        let is_replay = match reply {
            Reply::Recorded => false,
            Reply::Known => true,
            Reply::Conflict(fields) => return Err(conflict(tenant, fields)),
            Reply::Erased(state) => return Err(erased(state)),
            Reply::Paused => return Err(recovering()),
            Reply::Backlogged => return Err(backlogged(tenant)),
            Reply::RateLimited => return Err(account_rate_limited(tenant)),
        };
        Ok(Answered { intent: Awaited::of(&committed.decided.intents[&key].intent), is_replay })
    };
    let mut answers: Vec<_> = keys.into_iter().map(judge).collect();
    drop(committed);
    if let Some(waiter) = waiter {
        waiter
            .settle(tenant, answers.iter_mut().flatten().map(|answered| &mut answered.intent).collect())
            .await;
    }
    Ok(answers)
}

/// A sampled intent gets a span for its commit. An unsampled one keeps the client's trace, to join it
/// if it becomes UNKNOWN.
fn join_trace(tenant: &Tenant, headers: &HeaderMap, hop: &Hop, requests: &mut [Request]) -> Vec<Hop> {
    let clients = headers::text(headers, "traceparent").filter(|text| trace::is_valid(text));
    let mut unsampled = clients.and_then(|text| text.parse::<TraceParent>().ok());
    if let Some(trace) = &mut unsampled {
        trace.is_sampled = false;
    }
    for request in requests.iter_mut() {
        request.traceparent = unsampled;
    }
    let Some(traceparent) = hop.traceparent() else { return Vec::new() };
    let follow = |request: &mut Request| {
        let (traceparent, tenant) = (traceparent.clone(), tenant.name.clone());
        let mut trace = Some(Trace { traceparent, tenant, reference: request.key.reference });
        let hop = Hop::follow("commit intent and outbox entry", SpanKind::Internal, &mut trace, Some(0));
        request.traceparent = trace.and_then(|trace| trace.traceparent.parse().ok());
        hop
    };
    requests.iter_mut().take(TRACED_PER_REQUEST).map(follow).collect()
}

fn conflict(tenant: &Tenant, fields: Vec<String>) -> Problem {
    counters::conflicts(tenant).increment(1);
    let detail = "This id was used for other content, and that intent stands. A new intent needs a new id.";
    Problem { fields: Some(fields), ..Problem::new(ProblemCode::PayloadConflict, detail) }
}

fn backlogged(tenant: &Tenant) -> Problem {
    counters::shed(tenant, ProblemCode::Overloaded).increment(1);
    let detail = "The venue's rate and backlog would keep this order unsent past its deadline. Repeat with the same id.";
    Problem::new(ProblemCode::Overloaded, detail)
}

fn account_rate_limited(tenant: &Tenant) -> Problem {
    counters::shed(tenant, ProblemCode::RateLimited).increment(1);
    let detail = "The account has reached its `orders_per_second_per_account`. Repeat with the same id.";
    Problem::new(ProblemCode::RateLimited, detail)
}

fn recovering() -> Problem {
    let detail = "The ledger is checking its history with the venue, or the account's balance is locked. This is no \
                  verdict: repeat with the same id.";
    Problem::new(ProblemCode::Recovering, detail)
}
