//! Reads of accounts, and of the markets that they trade in.

use super::caller::{Caller, named_in_path};
use super::listing::time;
use super::{Reply, stored};
use crate::Intake;
use crate::openapi::{AccountInPath, AsOf};
use axum::extract::State;
use axum::http::{StatusCode, Uri};
use protocol::client::{Balances, Exposure, Market, Markets, PastBalances, Positions};
use protocol::problem::{Problem, ProblemCode};
use runtime::http::{json, query};
use serde::Deserialize;
use std::sync::Arc;

#[derive(Default, Deserialize)]
#[serde(default)]
struct BalancesQuery {
    at: String,
}

/// An account's balances
#[utoipa::path(
    get, path = "/v1/accounts/{account}/balances", operation_id = "getBalances",
    params(AccountInPath, AsOf),
    responses(
        (status = 200, description = "By asset. Empty for an account never seen.", body = crate::openapi::Balances),
        (status = 410, description = "`movements_expired`: the account's movements begin after `at`.",
            body = Problem, content_type = "application/problem+json"),
    ),
)]
pub async fn balances(State(intake): State<Arc<Intake>>, caller: Caller, uri: Uri) -> Reply {
    let account = caller.account(&named_in_path(&uri, "account")?)?;
    let (tenant, BalancesQuery { at }) = (caller.tenant().id, query(&uri)?);
    let Some(at) = time("at", &at)? else {
        let balances = stored(intake.store.balances(tenant, account)).await?;
        return Ok(json(StatusCode::OK, &Balances { balances }));
    };
    let folded = "The movements of that time have been folded into the account's `opening`.";
    let balances = stored(intake.store.past_balances(tenant, account, at)).await?;
    let balances = balances.ok_or_else(|| Problem::new(ProblemCode::MovementsExpired, folded))?;
    Ok(json(StatusCode::OK, &PastBalances { balances }))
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
