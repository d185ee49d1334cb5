//! Tenants and their API keys.

use super::{OperatorService, input};
use protocol::operator::{CreatedKey, Key, KeyFilter, Keys, NewKey, Role, TenantOptions};
use protocol::problem::{Problem, ProblemCode};
use serde_json::Value;
use setup::{InvalidField, Setup, values};
use std::time::Duration;
use store::operator::{ActionError, ActionResult};
use store::tenants::{ApplyError, ApplyOptions, Obstacle};

/// Waiting out a long `tenant apply` would occupy a connection that a halt may need.
const LONGEST_WAIT: Duration = Duration::from_secs(3);

impl OperatorService {
    pub async fn tenant_settings(&self, tenant: &str) -> ActionResult<Value> {
        shown(&self.store.setup_of(&self.tenant(tenant)?.name).await?, tenant)
    }

    /// The operator's name, if they may create and change tenants.
    pub fn tenant_administrator(&self) -> ActionResult<&str> {
        let by = self.in_role(Role::Admin)?;
        self.require_unlimited("a tenant's settings choose its venues and its limits")?;
        Ok(by)
    }

    /// Returns the settings as they then are.
    pub async fn put_tenant(&self, name: &str, json: &[u8], options: &TenantOptions) -> ActionResult<Value> {
        let by = self.tenant_administrator()?;
        values::name(name).map_err(|complaint| Problem::invalid("tenant", complaint))?;
        let file =
            setup::tenant_from_json(name, json).map_err(|error| match error.downcast::<InvalidField>() {
                Ok(InvalidField { field, complaint }) => Problem::invalid(&field, complaint),
                Err(other) => Problem::new(ProblemCode::InvalidRequest, format!("{other:#}")),
            })?;
        let TenantOptions { dry_run, void_gate_results } = *options;
        let options = ApplyOptions { dry_run, void_gate_results, longest_wait: Some(LONGEST_WAIT) };
        shown(&self.store.apply(by, file.setup, options).await.map_err(refusal)?.after, name)
    }

    pub async fn create_key(&self, tenant: &str, key: &NewKey) -> ActionResult<CreatedKey> {
        self.store.create_key(self.in_role(Role::Admin)?, self.tenant(tenant)?, key, None).await
    }

    pub async fn keys(&self, tenant: &str, filter: &KeyFilter) -> ActionResult<Keys> {
        self.in_role(Role::Admin)?;
        let tenant = self.tenant(tenant)?;
        input::optional_name("account", &filter.account)?;
        let account = filter.account.as_ref().map(|name| tenant.salt.account(name));
        Ok(self.store.keys(tenant.id, account, input::page(&filter.cursor, filter.limit)?).await?)
    }

    pub async fn revoke_key(&self, tenant: &str, id: i32) -> ActionResult<Key> {
        self.store.revoke_key(self.in_role(Role::Admin)?, self.tenant(tenant)?.id, id).await
    }
}

fn shown(setup: &Setup, tenant: &str) -> ActionResult<Value> {
    setup::tenant_as_json(setup, tenant).ok_or_else(|| ActionError::no_such("tenant"))
}

/// A 400 if the table is wrong in itself, and a 409 if what the ledger holds stands in its way.
fn refusal(error: ApplyError) -> ActionError {
    let (code, advice) = match error {
        ApplyError::Store(error) => return error.into(),
        ApplyError::Busy => (ProblemCode::Unavailable, ""),
        ApplyError::WouldVoid(_) => {
            (ProblemCode::Conflict, "; add `void_gate_results=true` if that is meant")
        }
        ApplyError::IdScope { .. }
        | ApplyError::Market {
            obstacle: Obstacle::ActiveIntents(_) | Obstacle::Positions(_) | Obstacle::RetiredVenue(_),
            ..
        } => (ProblemCode::Conflict, ""),
        ApplyError::Market { market: (_, ref name), ref obstacle } => {
            let key = match obstacle {
                Obstacle::SharedSymbol(_) => "symbol",
                Obstacle::FeeAllowanceUnstated => "fee_allowance",
                _ => "venue",
            };
            let problem = Problem::new(ProblemCode::InvalidRequest, error.to_string());
            return Problem { fields: Some(vec![format!("markets.{name}.{key}")]), ..problem }.into();
        }
    };
    ActionError::new(code, format!("{error}{advice}"))
}
