//! All that a page knows about the request for it.

use super::fields::{self, Fields};
use crate::failure::Failure;
use crate::service::OperatorService;
use axum::http::Uri;
use maud::Markup;
use protocol::operator::Status;
use protocol::problem::Problem;
use serde::de::DeserializeOwned;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use store::operator::new_secret;

const ROWS_PER_PAGE: &str = "50";

pub struct Visit {
    pub service: Arc<OperatorService>,
    pub status: Status,
    pub trace_url: Option<String>,
    pub form_token: String,
    /// Tells this page's forms from those of any other.
    pub once: String,
    pub path: String,
    pub segments: Fields,
    /// Without blank values, which is how a filter says "any".
    pub query: Fields,
    /// Empty unless this is a POST.
    pub form: Fields,
    /// Of the form that was sent just before.
    pub confirmation: Option<String>,
    /// Of a key that this request has made.
    pub secret: Option<String>,
    pub refusal: Option<Box<Problem>>,
    is_form_shown_again: AtomicBool,
}

pub enum Shown {
    /// A title, which a browser's history keeps and so holds no client's id, and the content.
    Page(String, Markup),
    Elsewhere(String),
}

pub type Rendered = Result<Shown, Failure>;

impl Visit {
    pub async fn new(service: OperatorService, uri: &Uri, form_token: String) -> Result<Self, Failure> {
        let mut query = Fields::parse(uri.query().unwrap_or_default().as_bytes());
        query.0.retain(|_, value| !value.is_empty());
        Ok(Self {
            status: service.status().await?,
            service: Arc::new(service),
            trace_url: None,
            form_token,
            once: new_secret("form"),
            path: uri.path().into(),
            segments: Fields::default(),
            query,
            form: Fields::default(),
            confirmation: None,
            secret: None,
            refusal: None,
            is_form_shown_again: AtomicBool::new(false),
        })
    }

    /// The query, as one of the API's filters.
    pub fn filter<T: DeserializeOwned>(&self) -> Result<T, Failure> {
        let query = fields::encode(self.query.with(&[("limit", ROWS_PER_PAGE)]));
        serde_urlencoded::from_str(&query).map_err(|error| Failure::invalid(error.to_string()))
    }

    pub fn is_filtered(&self) -> bool {
        !self.query.0.is_empty()
    }

    /// What an empty list says. `usual` would not be true of one that is filtered.
    pub fn if_empty(&self, usual: &'static str) -> &'static str {
        if self.is_filtered() { "Nothing matches this filter. Clear it to see the rest." } else { usual }
    }

    /// This page with some parameters changed. A blank value removes one.
    pub fn link(&self, changes: &[(&str, &str)]) -> String {
        fields::url(&self.path, self.query.with(changes))
    }

    pub fn note_form_shown_again(&self) {
        self.is_form_shown_again.store(true, Ordering::Relaxed);
    }

    /// The form that was refused, if the page no longer has it, as when a colleague was quicker.
    pub fn orphaned_form(&self) -> Option<&Fields> {
        (self.refusal.is_some() && !self.is_form_shown_again.load(Ordering::Relaxed)).then_some(&self.form)
    }
}
