//! Tenants. Their settings have no type here, since the tenant file's reader is the one place that knows them.

use serde::{Deserialize, Serialize};
use utoipa::IntoParams;

/// Room for about 100,000 markets.
pub const MAX_TENANT_BYTES: usize = 16 << 20;

#[derive(Clone, Debug, Default, Serialize, Deserialize, IntoParams)]
#[serde(default, deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct TenantOptions {
    /// Make the same checks, and change nothing.
    #[param(required = false)]
    pub dry_run: bool,
    /// Go ahead even though markets lose their gate results, and so take no orders until they pass again.
    #[param(required = false)]
    pub void_gate_results: bool,
}
