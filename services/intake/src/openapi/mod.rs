//! The client API as an OpenAPI document. Each operation is described on its handler, and this adds what they share.

mod parameters;
mod replies;
mod requests;

pub use parameters::*;
pub use replies::{Balances, BatchResults, Expired, Unseen};

use replies::{OfAnyBody, OfAnyCall};
use serde_json::{Value, json};
use utoipa::openapi::security::{HttpAuthScheme, HttpBuilder, SecurityScheme};
use utoipa::openapi::{RefOr, Required};
use utoipa::{IntoResponses, OpenApi};

#[derive(OpenApi)]
#[openapi(
    info(
        title = "Order Intent Ledger: client API",
        version = "1",
        description = "Each intent is sent to its venue at most once. A 429, a 5xx or no reply is no verdict: \
            repeat the request under the same intent id."
    ),
    security(("api_key" = [])),
    components(schemas(domain::OrderTerms)),
)]
struct Document;

pub fn openapi() -> Value {
    let mut document = Document::openapi().merge_from(crate::api::documented_routes().into_openapi());
    document.info.license = None;
    let bearer = HttpBuilder::new()
        .scheme(HttpAuthScheme::Bearer)
        .description(Some("Names the tenant, and perhaps one account."))
        .build();
    document.components.get_or_insert_default().add_security_scheme("api_key", SecurityScheme::Http(bearer));
    for path in document.paths.paths.values_mut() {
        for operation in path.get.iter_mut().chain(&mut path.post).chain(&mut path.put) {
            operation.tags = Some(vec!["ledger".into()]);
            operation.responses.responses.extend(OfAnyCall::responses());
            if let Some(RefOr::T(body)) = &mut operation.request_body {
                body.required = Some(Required::True);
                operation.responses.responses.extend(OfAnyBody::responses());
            }
        }
    }

    let mut document = json!(document);
    for (name, schema) in requests::schemas() {
        document["components"]["schemas"][name] = schema;
    }
    // Python's generator would use one variable for an object and for its member of the same name, which fails mypy.
    for (name, schema) in document["components"]["schemas"].as_object_mut().into_iter().flatten() {
        if schema["properties"].get(name.to_lowercase()).is_some() {
            schema["title"] = format!("{name}Reply").into();
        }
    }
    // A query parameter that is left empty counts as absent. utoipa has no attribute for that.
    let paths = document["paths"].as_object_mut().into_iter().flat_map(|paths| paths.values_mut());
    let operations = paths.filter_map(Value::as_object_mut).flat_map(|path| path.values_mut());
    for parameters in operations.filter_map(|operation| operation.get_mut("parameters")?.as_array_mut()) {
        for parameter in parameters.iter_mut().filter(|parameter| parameter["in"] == "query") {
            parameter["allowEmptyValue"] = true.into();
        }
    }
    document
}
