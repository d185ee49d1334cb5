//! `/control`: faults and interventions for tests. No fault affects these routes.

use super::{App, Caller};
use crate::engine::{Intervention, Rejection};
use crate::state::State;
use axum::Router;
use axum::body::Body;
use axum::http::{StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use domain::Ref;
use protocol::faults::{Arrivals, Faults, Orders, OwnOrder};
use protocol::problem::{Problem, ProblemCode};
use runtime::http::{ApiError, json, query};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_json::{Map, Value};
use std::sync::Arc;

type Reply = Result<Response, ApiError>;

pub fn routes() -> Router<Arc<App>> {
    Router::new()
        .route("/control/faults", get(faults).patch(change_faults).delete(heal))
        .route("/control/release", post(|caller| show(caller, |state| state.release(true))))
        .route("/control/discard", post(|caller| show(caller, |state| state.release(false))))
        .route("/control/arrivals", get(arrivals))
        .route("/control/orders", get(orders).post(|caller, body| with_body(caller, body, own_order)))
        .route("/control/fill", post(|caller, body| with_body(caller, body, Intervention::Fill)))
        .route("/control/bust", post(|caller, body| with_body(caller, body, Intervention::Bust)))
        .route("/control/close", post(|caller, body| with_body(caller, body, Intervention::Close)))
        .route("/control/trim", post(|caller, body| with_body(caller, body, Intervention::Trim)))
        .route("/control/correct", post(|caller| intervene(caller, Intervention::Correct)))
        .route("/control/price", post(|caller, body| with_body(caller, body, Intervention::Price)))
        .route("/control/end-day", post(|caller| intervene(caller, Intervention::EndDay)))
        .route("/control/shift", post(|caller, body| with_body(caller, body, Intervention::Shift)))
        .route(
            "/control/feed",
            post(append_to_feed).delete(|caller| intervene(caller, Intervention::TrimFeed)),
        )
}

async fn show<T: Serialize>(caller: Caller, work: impl FnOnce(&mut State) -> T) -> Reply {
    Ok(json(StatusCode::OK, &caller.app.venue.with(work).await?))
}

async fn faults(caller: Caller) -> Reply {
    show(caller, |state| state.faults_in_force()).await
}

async fn change_faults(caller: Caller, body: Body) -> Reply {
    let patch = caller.read_json(body).await?;
    let change = |state: &mut State| {
        state.set_faults(patched(state.faults_in_force(), patch)?);
        Ok(json(StatusCode::OK, &state.faults))
    };
    caller.app.venue.with(change).await?
}

async fn heal(caller: Caller) -> Reply {
    let heal = |state: &mut State| {
        state.set_faults(Faults::default());
        state.faults_in_force()
    };
    show(caller, heal).await
}

/// Applies one field at a time, so that an error can name it. Null restores the default.
fn patched(mut faults: Faults, patch: Map<String, Value>) -> Result<Faults, ApiError> {
    let defaults = serde_json::json!(Faults::default());
    for (name, value) in patch {
        let mut fields = serde_json::json!(faults);
        fields[&name] = if value.is_null() { defaults[&name].clone() } else { value };
        faults = serde_json::from_value(fields)
            .map_err(|error| Problem::invalid(&name, format!("cannot be set: {error}")))?;
    }
    if !(0.0..=1.0).contains(&faults.drop_share) {
        return Err(Problem::invalid("drop_share", "must be from 0 to 1").into());
    }
    Ok(faults)
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ArrivalsFilter {
    #[serde(rename = "ref")]
    reference: Option<Ref>,
}

async fn arrivals(caller: Caller, uri: Uri) -> Reply {
    let ArrivalsFilter { reference } = query(&uri)?;
    show(caller, |state| Arrivals { arrivals: state.tally.arrivals(reference) }).await
}

async fn orders(caller: Caller) -> Reply {
    let member = caller.member;
    show(caller, |state| Orders { orders: state.engine().orders(member).collect() }).await
}

fn own_order(order: OwnOrder) -> Intervention {
    Intervention::Place(Ref(rand::random()), order)
}

async fn append_to_feed(caller: Caller, body: Body) -> Reply {
    let json: Box<RawValue> = caller.read_json(body).await?;
    intervene(caller, Intervention::AppendToFeed(json.get().to_owned())).await
}

async fn with_body<T: DeserializeOwned>(caller: Caller, body: Body, make: fn(T) -> Intervention) -> Reply {
    let intervention = make(caller.read_json(body).await?);
    intervene(caller, intervention).await
}

async fn intervene(caller: Caller, intervention: Intervention) -> Reply {
    match caller.app.venue.with(|state| state.intervene(caller.member, intervention)).await? {
        Ok(Some(record)) => Ok(json(StatusCode::OK, &record)),
        Ok(None) => Ok(StatusCode::NO_CONTENT.into_response()),
        Err(reason) => {
            let code = match reason.code.parse() {
                Ok(Rejection::UnknownTarget) => ProblemCode::NotFound,
                Ok(Rejection::OrderClosed) => ProblemCode::Conflict,
                _ => ProblemCode::InvalidRequest,
            };
            Err(Problem::new(code, reason.message).into())
        }
    }
}
