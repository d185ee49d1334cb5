//! The operator API: each handler is its documentation and one call to `OperatorService`.

mod erasure;
mod escalations;
mod examples;
pub mod extract;
mod gate;
mod halts;
mod intents;
mod ledger;
mod markets;
mod money;
mod reviews;
mod sessions;
mod tenant_schema;
mod tenants;

use crate::failure::Failure;
use axum::{Json, Router};
use protocol::operator::{IncidentStatus, ProposalStatus};
use protocol::problem::Problem;
use store::Store;
use utoipa::OpenApi;
use utoipa::openapi::security::{Http, HttpAuthScheme, SecurityScheme};
use utoipa::openapi::{Content, Ref, ResponseBuilder};
use utoipa_axum::{router::OpenApiRouter, routes};

type Reply<T> = Result<Json<T>, Failure>;

pub fn routes() -> Router<Store> {
    documented_routes().into()
}

/// Each handler's attribute gives both its route and its entry in the OpenAPI document.
fn documented_routes() -> OpenApiRouter<Store> {
    OpenApiRouter::with_openapi(Document::openapi())
        .routes(routes!(ledger::operator))
        .routes(routes!(ledger::status))
        .routes(routes!(ledger::actions))
        .routes(routes!(ledger::sign_in_link))
        .routes(routes!(escalations::escalations))
        .routes(routes!(escalations::assign_many))
        .routes(routes!(escalations::requery_many))
        .routes(routes!(escalations::fence_many))
        .routes(routes!(intents::search))
        .routes(routes!(intents::intent))
        .routes(routes!(intents::requery))
        .routes(routes!(intents::cancel))
        .routes(routes!(intents::assign))
        .routes(routes!(intents::comment))
        .routes(routes!(intents::attest))
        .routes(routes!(reviews::incidents))
        .routes(routes!(reviews::incident))
        .routes(routes!(reviews::resolve))
        .routes(routes!(reviews::proposals))
        .routes(routes!(reviews::proposal))
        .routes(routes!(reviews::proposed_intents))
        .routes(routes!(reviews::approve))
        .routes(routes!(reviews::decline))
        .routes(routes!(money::fund))
        .routes(routes!(money::transfer))
        .routes(routes!(money::enter_lost_withdrawal))
        .routes(routes!(money::adjust))
        .routes(routes!(gate::gates))
        .routes(routes!(gate::record_gate))
        .routes(routes!(gate::accept_risk))
        .routes(routes!(gate::record_venue_gate))
        .routes(routes!(gate::accept_risks))
        .routes(routes!(gate::withdraw_risks))
        .routes(routes!(tenants::tenant, tenants::put_tenant))
        .routes(routes!(tenants::keys, tenants::create_key))
        .routes(routes!(tenants::revoke_key))
        .routes(routes!(erasure::erase))
        .routes(routes!(halts::venues))
        .routes(routes!(halts::halts))
        .routes(routes!(halts::halt_venue))
        .routes(routes!(halts::resume_venue))
        .routes(routes!(halts::halt_tenant))
        .routes(routes!(halts::resume_tenant))
        .routes(routes!(halts::halt_market))
        .routes(routes!(halts::resume_market))
        .routes(routes!(halts::halt_account))
        .routes(routes!(halts::resume_account))
        .routes(routes!(sessions::sessions))
        .routes(routes!(sessions::change_session))
        .routes(routes!(markets::reference_prices, markets::set_reference_prices))
}

#[derive(OpenApi)]
#[openapi(
    info(
        title = "Order Intent Ledger: operator API",
        version = "1",
        description = "Tenants, keys, fundings, escalations, incidents and halts. No call sends an order or declares an outcome."
    ),
    security(("operator_token" = [])),
    components(schemas(Problem, IncidentStatus, ProposalStatus)),
)]
struct Document;

pub fn openapi() -> utoipa::openapi::OpenApi {
    let mut document = documented_routes().into_openapi();
    document.info.license = None;
    let bearer = SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer));
    document.components.get_or_insert_default().add_security_scheme("operator_token", bearer);
    let problem = ResponseBuilder::new()
        .description("A problem. Another tenant's things are 404, as if they did not exist.")
        .content("application/problem+json", Content::new(Some(Ref::from_schema_name("Problem"))))
        .build();
    for path in document.paths.paths.values_mut() {
        for operation in
            path.get.iter_mut().chain(&mut path.post).chain(&mut path.put).chain(&mut path.delete)
        {
            operation.responses.responses.insert("default".into(), problem.clone().into());
            examples::add_to(operation);
        }
    }
    document
}
