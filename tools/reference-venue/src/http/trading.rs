//! The routes of the venue protocol.

use super::spoiled::{garbled, no_answer};
use super::{App, Caller};
use crate::engine::IncomingCommand;
use crate::faults::{Delivery, Probe};
use crate::received::Received;
use crate::state::State;
use axum::Router;
use axum::body::Body;
use axum::http::{StatusCode, Uri};
use axum::response::Response;
use axum::routing::{get, post};
use domain::Feature;
use domain::{Record, Ref};
use protocol::problem::{Problem, ProblemCode};
use protocol::topics::Trace;
use protocol::venue::{Answer, Answers, Command, Commands, Generation, Info, Questions, Reports, Snapshot};
use runtime::http::{self, ApiError, json};
use runtime::trace::{Hop, SpanKind};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;
use std::sync::Arc;
use std::time::Duration;
use strum::VariantArray;
use utoipa::{IntoParams, OpenApi};

const MAX_BATCH: u32 = 1_000;
const MAX_WAIT_MS: u64 = 60_000;

type Reply = Result<Response, ApiError>;

#[derive(OpenApi)]
#[openapi(
    info(
        title = "Order Intent Ledger: venue protocol",
        version = "1",
        description = "What a matching engine serves to the ledger. It answers only once the effect is durable."
    ),
    paths(info, generation, commands, query, fence, reports, snapshot),
    security(("token" = []), ())
)]
pub struct Document;

pub fn routes() -> Router<Arc<App>> {
    Router::new()
        .route("/v1/info", get(info))
        .route("/v1/generation", post(generation))
        .route("/v1/commands", post(commands))
        .route("/v1/query", post(query))
        .route("/v1/fence", post(fence))
        .route("/v1/reports", get(reports))
        .route("/v1/snapshot", get(snapshot))
}

impl Caller {
    /// Runs `work` unless the link is down, and gives the journal's id with its result.
    async fn call<T>(
        &self,
        work: impl FnOnce(&mut State) -> Result<T, ApiError>,
    ) -> Result<(String, T), ApiError> {
        let on_live_link = |state: &mut State| {
            if state.faults.link_down {
                return Err(Problem::new(ProblemCode::Unavailable, "the link is down").into());
            }
            Ok((state.engine().journal_id().to_owned(), work(state)?))
        };
        self.app.venue.with(on_live_link).await?
    }
}

fn unless_lacking(is_lacking: bool, ability: &str) -> Result<(), ApiError> {
    if is_lacking {
        return Err(Problem::new(ProblemCode::NotImplemented, format!("this venue cannot {ability}")).into());
    }
    Ok(())
}

fn check_batch(items: usize) -> Result<(), ApiError> {
    if items > MAX_BATCH as usize {
        return Err(
            Problem::new(ProblemCode::TooLarge, format!("a call takes at most {MAX_BATCH} items")).into()
        );
    }
    Ok(())
}

/// The span of a sampled item.
fn hop(name: &str, traceparent: Option<String>, tenant: &str, reference: Ref, epoch: Option<u32>) -> Hop {
    let mut trace =
        traceparent.map(|traceparent| Trace { traceparent, tenant: tenant.to_owned(), reference });
    Hop::follow(name, SpanKind::Server, &mut trace, epoch)
}

/// What the venue can do. It is also the link check.
#[utoipa::path(get, path = "/v1/info", responses((status = 200, description = "The venue's abilities", body = Info)))]
async fn info(caller: Caller) -> Reply {
    let (journal_id, faults) = caller.call(|state| Ok(state.faults.clone())).await?;
    let info = Info {
        journal_id,
        can_query: !faults.no_query,
        can_fence: !faults.no_fence,
        can_void: !faults.no_void,
        features: Feature::VARIANTS
            .iter()
            .copied()
            .filter(|it| !faults.undeclared_features.contains(it))
            .collect(),
        max_batch: Some(faults.max_batch.unwrap_or(MAX_BATCH)).filter(|stated| *stated > 0),
    };
    Ok(json(StatusCode::OK, &info))
}

/// Void every command that names an earlier generation of this token.
#[utoipa::path(post, path = "/v1/generation", responses(
    (status = 200, description = "The new generation", body = Generation),
    (status = 501, description = "The venue cannot void"),
))]
async fn generation(caller: Caller) -> Reply {
    let renew = |state: &mut State| {
        unless_lacking(state.faults.no_void, "void")?;
        Ok(state.new_generation(caller.member))
    };
    let (journal_id, generation) = caller.call(renew).await?;
    Ok(json(StatusCode::OK, &Generation { journal_id, generation }))
}

#[derive(Serialize)]
#[serde(untagged)]
enum AnyAnswer<'a> {
    Named(&'a Answer),
    Nameless(Value),
}

/// Apply commands, in order. A bad one is rejected alone.
#[utoipa::path(post, path = "/v1/commands", request_body = inline(Commands<Command>), responses(
    (status = 200, description = "An answer for each command, in order", body = Answers<Answer<Record>>),
    (status = "default", description = "The outcome of every command is unknown"),
))]
async fn commands(caller: Caller, body: Body) -> Reply {
    let Commands::<Box<RawValue>> { commands } = caller.read_json(body).await?;
    check_batch(commands.len())?;
    let (mut named, mut nameless, mut hops) = (Vec::new(), Vec::new(), Vec::new());
    for (index, json) in commands.iter().enumerate() {
        match Received::read(json) {
            Ok(mut received) => {
                let IncomingCommand { traceparent, tenant, reference, claim_epoch, .. } =
                    &mut received.command;
                hops.push(hop("venue command", traceparent.take(), tenant, *reference, Some(*claim_epoch)));
                named.push(received);
            }
            Err(rejection) => nameless.push((index, rejection)),
        }
    }

    let (_, admitted) = caller.call(|state| Ok(state.admit(&named))).await?;
    let wait =
        admitted.ok_or_else(|| Problem::new(ProblemCode::RateLimited, "too many commands a second"))?;
    if !wait.is_zero() {
        tokio::time::sleep(wait).await;
    }
    let (journal_id, delivery) = caller.call(|state| Ok(state.receive(caller.member, named))).await?;
    drop(hops);
    let Delivery::Sent { answers, garble, delay } = delivery else {
        return Ok(no_answer(&caller.app.venue).await);
    };
    if !delay.is_zero() {
        tokio::time::sleep(delay).await;
    }
    let mut answers: Vec<_> = answers.iter().map(AnyAnswer::Named).collect();
    for (index, rejection) in nameless {
        answers.insert(index, AnyAnswer::Nameless(rejection));
    }
    let reply = Answers { journal_id, answers };
    Ok(match garble {
        None => json(StatusCode::OK, &reply),
        Some(garble) => garbled(serde_json::json!(reply), garble),
    })
}

/// Look intents up. `not_found` proves nothing: the command may still be on its way.
#[utoipa::path(post, path = "/v1/query", request_body = Questions, responses(
    (status = 200, description = "`found`, `fenced` or `not_found` for each", body = Answers<Answer<Record>>),
    (status = 501, description = "The venue cannot query"),
))]
async fn query(caller: Caller, body: Body) -> Reply {
    probe(caller, body, Probe::Query).await
}

/// Refuse intents for ever and for every epoch, unless they have already arrived.
#[utoipa::path(post, path = "/v1/fence", request_body = Questions, responses(
    (status = 200, description = "`found` or `fenced` for each", body = Answers<Answer<Record>>),
    (status = 501, description = "The venue cannot fence"),
))]
async fn fence(caller: Caller, body: Body) -> Reply {
    probe(caller, body, Probe::Fence).await
}

async fn probe(caller: Caller, body: Body, probe: Probe) -> Reply {
    let Questions { intents: questions } = caller.read_json(body).await?;
    check_batch(questions.len())?;
    let name = format!("venue {}", probe.verb());
    let (_hops, intents): (Vec<_>, Vec<_>) = questions
        .into_iter()
        .map(|asked| {
            let hop = hop(&name, asked.traceparent, &asked.tenant, asked.reference, asked.claim_epoch);
            (hop, (asked.tenant, asked.reference))
        })
        .unzip();
    let ask = |state: &mut State| {
        unless_lacking(probe.is_lacking(&state.faults), probe.verb())?;
        Ok(state.probe(caller.member, probe, intents))
    };
    Ok(match caller.call(ask).await? {
        (journal_id, Some(answers)) => json(StatusCode::OK, &Answers { journal_id, answers }),
        (_, None) => no_answer(&caller.app.venue).await,
    })
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct FeedPosition {
    /// 0 at first, then the last reply's `next`.
    #[serde(default)]
    after: u64,
    /// How long to wait if there is no record yet.
    #[serde(default)]
    wait_ms: u64,
}

/// Every record made after a position in this token's feed, in order.
#[utoipa::path(get, path = "/v1/reports", params(FeedPosition), responses(
    (status = 200, description = "The next records, if any", body = Reports<Record>),
    (status = 410, description = "Out of range: `next` is just before the oldest record", body = Reports<Record>),
))]
async fn reports(caller: Caller, uri: Uri) -> Reply {
    let FeedPosition { after, wait_ms } = http::query(&uri)?;
    let has_new_records = |state: &mut State| {
        let is_quiet = state.faults.withhold_feed || state.engine().feed_end(caller.member) == after;
        (!is_quiet || state.faults.link_down).then_some(())
    };
    if wait_ms > 0 {
        let wait = Duration::from_millis(wait_ms.min(MAX_WAIT_MS));
        let _ = tokio::time::timeout(wait, caller.app.venue.watch(has_new_records)).await;
    }
    Ok(match caller.call(|state| Ok(state.reports(caller.member, after))).await? {
        (_, Ok(page)) => json(StatusCode::OK, &page),
        (_, Err(gap)) => json(StatusCode::GONE, &gap),
    })
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct SnapshotPage {
    /// The tenant's name.
    tenant: String,
    /// Absent or empty at first, then the last reply's `next_cursor`.
    cursor: Option<String>,
}

/// A tenant's open orders and positions.
#[utoipa::path(get, path = "/v1/snapshot", params(SnapshotPage), responses(
    (status = 200, description = "One page", body = Snapshot<Record>),
))]
async fn snapshot(caller: Caller, uri: Uri) -> Reply {
    let SnapshotPage { tenant, cursor } = http::query(&uri)?;
    let cursor = cursor.filter(|cursor| !cursor.is_empty()).map(|cursor| cursor.parse()).transpose();
    let cursor = cursor.map_err(|_| Problem::invalid("cursor", "must be a `next_cursor` of this venue"))?;
    let read = |state: &mut State| {
        if state.faults.withhold_probes {
            return Err(Problem::new(ProblemCode::Unavailable, "snapshots are withheld").into());
        }
        Ok(state.engine().snapshot(caller.member, &tenant, cursor))
    };
    let (_, page) = caller.call(read).await?;
    Ok(json(StatusCode::OK, &page))
}
