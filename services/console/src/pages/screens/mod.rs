//! One module for each page.

mod account;
mod actions;
mod approvals;
mod escalations;
mod gate;
mod halts;
mod incidents;
mod intent;
mod markets;
mod overview;
mod sessions;
mod tenants;
mod timeline;

use super::visit::Visit;
use crate::failure::Failure;
use maud::Markup;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Screen {
    Overview,
    Escalations,
    Search,
    Intent,
    Account,
    Incidents,
    Incident,
    Approvals,
    Halts,
    Sessions,
    Tenants,
    Tenant,
    Markets,
    Gate,
    Actions,
}

pub enum Shown {
    /// A title, which a browser's history keeps and so holds no client's id, and the content.
    Page(String, Markup),
    Elsewhere(String),
}

type Rendered = Result<Shown, Failure>;

impl Screen {
    pub const ROUTES: [(&str, Self); 15] = [
        ("/", Self::Overview),
        ("/escalations", Self::Escalations),
        ("/search", Self::Search),
        ("/tenants/{tenant}/intents/{ref}", Self::Intent),
        ("/tenants/{tenant}/accounts/{account}", Self::Account),
        ("/incidents", Self::Incidents),
        ("/incidents/{id}", Self::Incident),
        ("/approvals", Self::Approvals),
        ("/halts", Self::Halts),
        ("/sessions", Self::Sessions),
        ("/tenants", Self::Tenants),
        ("/tenants/{tenant}", Self::Tenant),
        ("/markets", Self::Markets),
        ("/gate", Self::Gate),
        ("/actions", Self::Actions),
    ];

    pub async fn render(self, visit: &Visit) -> Rendered {
        match self {
            Self::Overview => overview::render(visit).await,
            Self::Escalations => escalations::queue(visit).await,
            Self::Search => escalations::search(visit).await,
            Self::Intent => intent::render(visit).await,
            Self::Account => account::render(visit).await,
            Self::Incidents => incidents::list(visit).await,
            Self::Incident => incidents::one(visit).await,
            Self::Approvals => approvals::render(visit).await,
            Self::Halts => halts::render(visit).await,
            Self::Sessions => sessions::render(visit).await,
            Self::Tenants => tenants::list(visit),
            Self::Tenant => tenants::one(visit).await,
            Self::Markets => markets::render(visit).await,
            Self::Gate => gate::render(visit).await,
            Self::Actions => actions::render(visit).await,
        }
    }
}
