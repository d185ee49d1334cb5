//! All that a page knows about the request for it.

use super::form::Fields;
use super::session::Session;
use super::{Site, parts};
use crate::failure::Failure;
use crate::service::OperatorService;
use axum::http::Uri;
use protocol::operator::Status;
use protocol::problem::Problem;
use serde::de::DeserializeOwned;

const ROWS_PER_PAGE: &str = "50";

pub struct Visit {
    pub service: OperatorService,
    pub status: Status,
    pub trace_url: Option<String>,
    pub form_token: String,
    pub segments: Fields,
    /// Without blank values, which is how a filter says "any".
    pub query: Fields,
    /// Empty unless this is a POST.
    pub form: Fields,
    /// The act that the request before this one performed.
    pub done: Option<String>,
    /// Of a key that this request has made.
    pub secret: Option<String>,
    pub refusal: Option<Box<Problem>>,
    path: String,
}

impl Visit {
    pub async fn new(
        site: Site,
        session: Session,
        uri: &Uri,
        segments: Fields,
        form: Fields,
    ) -> Result<Self, Failure> {
        let mut query = Fields::parse(uri.query().unwrap_or_default().as_bytes());
        query.0.retain(|_, value| !value.is_empty());
        let form_token = session.form_token();
        let service = OperatorService::open(&site.store, session.operator).await?;
        Ok(Self {
            status: service.status().await?,
            service,
            trace_url: site.trace_url,
            form_token,
            segments,
            done: query.0.remove("done"),
            query,
            form,
            secret: None,
            refusal: None,
            path: uri.path().into(),
        })
    }

    /// The query, as one of the API's filters.
    pub fn filter<T: DeserializeOwned>(&self) -> Result<T, Failure> {
        let query = parts::encode(self.query.with(&[("limit", ROWS_PER_PAGE)]));
        serde_urlencoded::from_str(&query).map_err(|error| Failure::invalid(error.to_string()))
    }

    /// This page with some parameters changed. A blank value removes one.
    pub fn link(&self, changes: &[(&str, &str)]) -> String {
        parts::url(&self.path, self.query.with(changes))
    }
}
