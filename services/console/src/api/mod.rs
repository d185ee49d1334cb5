//! The operator API: each handler is its documentation and one call to the desk.

mod erasure;
pub mod extract;
mod gate;
mod halts;
mod intents;
mod ledger;
mod money;
mod reviews;

use crate::failure::Failure;
use axum::routing::{get, post};
use axum::{Json, Router};
use protocol::operator::{IncidentStatus, ProposalStatus};
use protocol::problem::Problem;
use store::Store;
use utoipa::OpenApi;
use utoipa::openapi::security::{Http, HttpAuthScheme, SecurityScheme};
use utoipa::openapi::{Content, Ref, ResponseBuilder};

type Reply<T> = Result<Json<T>, Failure>;

pub fn routes() -> Router<Store> {
    Router::new()
        .route("/v1/operator", get(ledger::operator))
        .route("/v1/status", get(ledger::status))
        .route("/v1/actions", get(ledger::actions))
        .route("/v1/sign-in-links", post(ledger::sign_in_link))
        .route("/v1/escalations", get(intents::escalations))
        .route("/v1/search", post(intents::search))
        .route("/v1/tenants/{tenant}/intents/{ref}", get(intents::intent))
        .route("/v1/tenants/{tenant}/intents/{ref}/requery", post(intents::requery))
        .route("/v1/tenants/{tenant}/intents/{ref}/assign", post(intents::assign))
        .route("/v1/tenants/{tenant}/intents/{ref}/comments", post(intents::comment))
        .route("/v1/tenants/{tenant}/intents/{ref}/attestations", post(intents::attest))
        .route("/v1/incidents", get(reviews::incidents))
        .route("/v1/incidents/{id}", get(reviews::incident))
        .route("/v1/incidents/{id}/resolve", post(reviews::resolve))
        .route("/v1/proposals", get(reviews::proposals))
        .route("/v1/proposals/{id}", get(reviews::proposal))
        .route("/v1/proposals/{id}/approve", post(reviews::approve))
        .route("/v1/proposals/{id}/decline", post(reviews::decline))
        .route("/v1/tenants/{tenant}/fundings", post(money::fund))
        .route("/v1/tenants/{tenant}/lost-withdrawals", post(money::enter_lost_withdrawal))
        .route("/v1/tenants/{tenant}/adjustments", post(money::adjust))
        .route("/v1/gates", get(gate::gates))
        .route("/v1/tenants/{tenant}/markets/{instrument}/gate", post(gate::record_gate))
        .route("/v1/tenants/{tenant}/markets/{instrument}/accepted-risks", post(gate::accept_risk))
        .route("/v1/tenants/{tenant}/erasures", post(erasure::erase))
        .route("/v1/venues", get(halts::venues))
        .route("/v1/halts", get(halts::halts))
        .route("/v1/venues/{venue}/halt", post(halts::halt_venue))
        .route("/v1/venues/{venue}/resume", post(halts::resume_venue))
        .route("/v1/tenants/{tenant}/halt", post(halts::halt_tenant))
        .route("/v1/tenants/{tenant}/resume", post(halts::resume_tenant))
        .route("/v1/tenants/{tenant}/markets/{instrument}/halt", post(halts::halt_market))
        .route("/v1/tenants/{tenant}/markets/{instrument}/resume", post(halts::resume_market))
}

#[derive(OpenApi)]
#[openapi(
    info(
        title = "Order Intent Ledger: operator API",
        version = "1",
        description = "Escalations, incidents, halts and fundings. No call sends an order or declares an outcome."
    ),
    security(("operator_token" = [])),
    components(schemas(Problem, IncidentStatus, ProposalStatus)),
    paths(
        ledger::operator,
        ledger::status,
        ledger::actions,
        ledger::sign_in_link,
        intents::escalations,
        intents::search,
        intents::intent,
        intents::requery,
        intents::assign,
        intents::comment,
        intents::attest,
        reviews::incidents,
        reviews::incident,
        reviews::resolve,
        reviews::proposals,
        reviews::proposal,
        reviews::approve,
        reviews::decline,
        money::fund,
        money::enter_lost_withdrawal,
        money::adjust,
        gate::gates,
        gate::record_gate,
        gate::accept_risk,
        erasure::erase,
        halts::venues,
        halts::halts,
        halts::halt_venue,
        halts::resume_venue,
        halts::halt_tenant,
        halts::resume_tenant,
        halts::halt_market,
        halts::resume_market,
    )
)]
struct Document;

pub fn openapi() -> utoipa::openapi::OpenApi {
    let mut document = Document::openapi();
    document.info.license = None;
    let bearer = SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer));
    document.components.get_or_insert_default().add_security_scheme("operator_token", bearer);
    let problem = ResponseBuilder::new()
        .description("A problem. Another tenant's things are 404, as if they did not exist.")
        .content("application/problem+json", Content::new(Some(Ref::from_schema_name("Problem"))))
        .build();
    for path in document.paths.paths.values_mut() {
        for operation in path.get.iter_mut().chain(&mut path.post) {
            operation.responses.responses.insert("default".into(), problem.clone().into());
        }
    }
    document
}
