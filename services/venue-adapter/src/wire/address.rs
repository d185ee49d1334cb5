//! What a link is built from. When it changes, the link is built again.

use super::InDoubt;
use domain::Venue;
use std::time::Duration;

#[derive(Clone, PartialEq, Eq)]
pub struct Address {
    pub(super) url: String,
    /// A missing token keeps the link down, with this reason, and is looked for again.
    token: Result<Option<String>, String>,
    pub(super) answer_timeout: Duration,
    /// A FIX link's dialect, as JSON.
    pub link_settings: Option<String>,
    /// Only for a FIX link, whose status requests go at a share of it.
    pub(super) commands_per_second: Option<u32>,
}

impl Address {
    pub fn of(venue: &Venue) -> Self {
        let token = match (&venue.token_env, &venue.token_file) {
            (Some(name), _) => {
                std::env::var(name).map(Some).map_err(|_| format!("its token variable {name} is not set"))
            }
            (None, Some(path)) => std::fs::read_to_string(path)
                .map(Some)
                .map_err(|error| format!("its token file {path}: {error}")),
            (None, None) => Ok(None),
        };
        Self {
            url: venue.url.trim_end_matches('/').into(),
            token,
            answer_timeout: venue.answer_timeout.to_std().unwrap_or_default(),
            link_settings: venue.link_settings.clone(),
            commands_per_second: venue.commands_per_second.filter(|_| venue.link_settings.is_some()),
        }
    }

    /// The bearer token or, over FIX, the password.
    pub(super) fn token(&self) -> Result<Option<&str>, InDoubt> {
        self.token.as_ref().map(|token| token.as_deref().map(str::trim)).map_err(|why| InDoubt(why.clone()))
    }
}
