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
mod runbook;
mod search;
mod sessions;
mod tenants;

use super::visit::{Rendered, Visit};

#[derive(Clone, Copy)]
pub enum Screen {
    Overview,
    Escalations,
    Search,
    Intent,
    Account,
    Incidents,
    Incident,
    Approvals,
    Proposal,
    Halts,
    Sessions,
    Tenants,
    Tenant,
    Markets,
    Gate,
    Actions,
    Runbook,
}

impl Screen {
    pub const ROUTES: [(&str, Self); 17] = [
        ("/", Self::Overview),
        ("/escalations", Self::Escalations),
        ("/search", Self::Search),
        ("/tenants/{tenant}/intents/{ref}", Self::Intent),
        ("/tenants/{tenant}/accounts/{account}", Self::Account),
        ("/incidents", Self::Incidents),
        ("/incidents/{id}", Self::Incident),
        ("/approvals", Self::Approvals),
        ("/approvals/{id}", Self::Proposal),
        ("/halts", Self::Halts),
        ("/sessions", Self::Sessions),
        ("/tenants", Self::Tenants),
        ("/tenants/{tenant}", Self::Tenant),
        ("/markets", Self::Markets),
        ("/gate", Self::Gate),
        ("/actions", Self::Actions),
        ("/runbook", Self::Runbook),
    ];

    pub async fn render(self, visit: &Visit) -> Rendered {
        match self {
            Self::Overview => overview::render(visit).await,
            Self::Escalations => escalations::render(visit).await,
            Self::Search => search::render(visit).await,
            Self::Intent => intent::render(visit).await,
            Self::Account => account::render(visit).await,
            Self::Incidents => incidents::list(visit).await,
            Self::Incident => incidents::one(visit).await,
            Self::Approvals => approvals::list(visit).await,
            Self::Proposal => approvals::one(visit).await,
            Self::Halts => halts::render(visit).await,
            Self::Sessions => sessions::render(visit).await,
            Self::Tenants => tenants::list(visit),
            Self::Tenant => tenants::one(visit).await,
            Self::Markets => markets::render(visit).await,
            Self::Gate => gate::render(visit).await,
            Self::Actions => actions::render(visit).await,
            Self::Runbook => runbook::render(),
        }
    }
}
