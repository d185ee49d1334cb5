//! What to start.

use std::borrow::Cow;
use std::collections::BTreeMap;
use testcontainers::core::{ImageReference, ImageSelection, WaitFor};
use testcontainers::{Image, TestcontainersError};

const IMAGE_VARIABLE: &str = "INTENT_LEDGER_SANDBOX_IMAGE";
const DEFAULT_IMAGE: &str = concat!("intent-ledger-sandbox:", env!("CARGO_PKG_VERSION"));

/// Each has the markets BTC-USD and ETH-USD.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tenant {
    Acme,
    Globex,
}

impl Tenant {
    pub fn name(self) -> &'static str {
        match self {
            Self::Acme => "acme",
            Self::Globex => "globex",
        }
    }
}

/// The `sandbox` target of the Dockerfile. Secrets that are not preset are random.
#[derive(Clone)]
#[must_use]
pub struct SandboxImage {
    reference: ImageReference,
    secrets: BTreeMap<String, String>,
}

impl SandboxImage {
    /// The image that `INTENT_LEDGER_SANDBOX_IMAGE` names, or else `intent-ledger-sandbox` at this version.
    pub fn from_env() -> Result<Self, TestcontainersError> {
        Self::named(&setting(IMAGE_VARIABLE).unwrap_or(DEFAULT_IMAGE.into()))
    }

    /// As `NAME:TAG` or `NAME@DIGEST`.
    pub fn named(image: &str) -> Result<Self, TestcontainersError> {
        let refuse = |error| TestcontainersError::other(format!("`{image}` names no image: {error}"));
        Ok(Self { reference: image.parse().map_err(refuse)?, secrets: BTreeMap::new() })
    }

    pub fn with_api_key(mut self, tenant: Tenant, key: &str) -> Self {
        self.secrets.insert(format!("INTENT_LEDGER_DEV_{}_KEY", tenant.name().to_uppercase()), key.into());
        self
    }

    pub fn with_operator_token(mut self, token: &str) -> Self {
        self.secrets.insert("INTENT_LEDGER_DEV_OPERATOR_TOKEN".into(), token.into());
        self
    }
}

impl Image for SandboxImage {
    fn name(&self) -> &str {
        self.reference.name()
    }

    fn image_selection(&self) -> ImageSelection {
        self.reference.selection().clone()
    }

    /// The banner, and not the health check, so that the error of a failed start quotes the cause.
    fn ready_conditions(&self) -> Vec<WaitFor> {
        vec![WaitFor::message_on_either_std("The Order Intent Ledger is ")]
    }

    fn env_vars(&self) -> impl IntoIterator<Item = (impl Into<Cow<'_, str>>, impl Into<Cow<'_, str>>)> {
        &self.secrets
    }
}

pub(crate) fn setting(variable: &str) -> Option<String> {
    std::env::var(variable).ok().filter(|value| !value.is_empty())
}
