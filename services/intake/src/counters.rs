//! Each tenant's counters.

use domain::Tenant;
use metrics::{Counter, counter};
use protocol::problem::ProblemCode;

pub fn conflicts(tenant: &Tenant) -> Counter {
    counter!("ledger_payload_conflicts_total", "tenant" => tenant.name.clone())
}

pub fn shed(tenant: &Tenant, code: ProblemCode) -> Counter {
    counter!("ledger_requests_shed_total", "tenant" => tenant.name.clone(), "code" => code.to_string())
}

/// An alert on an increase would miss the first count of a counter that appears with it.
pub fn start_at_zero(tenant: &Tenant) {
    let all =
        [conflicts(tenant), shed(tenant, ProblemCode::Overloaded), shed(tenant, ProblemCode::RateLimited)];
    all.iter().for_each(|counter| counter.increment(0));
}
