//! The dead man's switch.

use super::caller::{Caller, named_in_path};
use super::{stored, without_byte_order_mark};
use crate::Intake;
use crate::openapi::AccountInPath;
use axum::extract::{Request, State};
use axum::http::StatusCode;
use axum::response::Response;
use domain::Tag;
use protocol::client::{
    CancelAllAfter, MAX_BODY_BYTES, MAX_SWITCH_SECONDS, MAX_SWITCHES_PER_ACCOUNT, Switch,
};
use protocol::problem::{Problem, ProblemCode};
use runtime::http::{ApiError, json, read_body};
use std::sync::Arc;

/// Cancel the account's orders unless this call is repeated in time
#[utoipa::path(
    put, path = "/v1/accounts/{account}/cancel-all-after", operation_id = "cancelAllAfter",
    params(AccountInPath),
    request_body = CancelAllAfter,
    responses(
        (status = 200, description = "The switch is stored, and outlasts any replica.", body = Switch),
        (status = 409, description = "`conflict`: the account has 1,000 switches already.",
            body = Problem, content_type = "application/problem+json"),
    ),
)]
pub async fn cancel_all_after(
    State(intake): State<Arc<Intake>>,
    caller: Caller,
    request: Request,
) -> Result<Response, ApiError> {
    let (tenant, (parts, body)) = (caller.trader()?, request.into_parts());
    let account = named_in_path(&parts.uri, "account")?;
    caller.account(&account)?;
    let body = read_body(body, MAX_BODY_BYTES, tenant.id).await?;
    let (seconds, tag) = read_request(without_byte_order_mark(&body))?;
    intake.load_shedder.count_as_cancel(tenant)?;

    let mut fires_at = None;
    if seconds == 0 {
        stored(intake.store.disarm_switch(tenant, &account, tag.as_ref())).await?;
    } else {
        let armed = stored(intake.store.arm_switch(tenant, &account, tag.as_ref(), seconds)).await?;
        let detail = || format!("The account has {MAX_SWITCHES_PER_ACCOUNT} switches, which is the limit.");
        fires_at = Some(armed.ok_or_else(|| Problem::new(ProblemCode::Conflict, detail()))?);
    }
    Ok(json(StatusCode::OK, &Switch { fires_at }))
}

fn read_request(body: &[u8]) -> Result<(u32, Option<Tag>), Problem> {
    let CancelAllAfter { seconds, tag } = serde_path_to_error::deserialize(
        &mut serde_json::Deserializer::from_slice(body),
    )
    .map_err(|error| match error.path().iter().next() {
        Some(field) => Problem::invalid(&field.to_string(), format_args!("is not valid: {}", error.inner())),
        None => {
            Problem::new(ProblemCode::InvalidRequest, format!("The body must be {{\"seconds\": …}}: {error}"))
        }
    })?;
    let seconds = u32::try_from(seconds).ok().filter(|seconds| *seconds <= MAX_SWITCH_SECONDS);
    Ok((
        seconds.ok_or_else(|| {
            Problem::invalid("seconds", format_args!("must be at most {MAX_SWITCH_SECONDS}"))
        })?,
        tag.as_deref().map(str::parse).transpose().map_err(|error| Problem::invalid("tag", error))?,
    ))
}
