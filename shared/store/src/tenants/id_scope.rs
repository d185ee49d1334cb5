//! Every ref depends on the tenant's `id_scope`. If it changed under an intent, a retry of that intent would get another
//! ref, and be sent as a second order.

use super::ApplyError;
use crate::writers;
use domain::IdScope;
use setup::Setup;
use sqlx::{PgConnection, query_file};

pub(super) async fn check(db: &mut PgConnection, before: &Setup, after: &Setup) -> Result<(), ApplyError> {
    for (name, scope) in changes(before, after) {
        let row = query_file!("sql/id_scope_in_use.sql", name).fetch_one(&mut *db).await?;
        if row.has_intents {
            return Err(ApplyError::IdScope { tenant: name.clone(), because: "it has intents" });
        }
        if row.has_trading_account_keys && scope == IdScope::Tenant {
            return Err(ApplyError::IdScope {
                tenant: name.clone(),
                because: "it has keys that trade for one account",
            });
        }
    }
    Ok(())
}

/// Call it just before the commit, since a tenant's first intent may be on its way. One that comes later finds the new
/// scope in the catalog.
pub(super) async fn check_at_commit(
    db: &mut PgConnection,
    before: &Setup,
    after: &Setup,
) -> Result<(), ApplyError> {
    if changes(before, after).next().is_some() {
        writers::exclude(db).await?;
    }
    check(db, before, after).await
}

fn changes<'a>(before: &'a Setup, after: &'a Setup) -> impl Iterator<Item = (&'a String, IdScope)> {
    let scopes = after.tenants.iter().map(|(name, tenant)| (name, tenant.id_scope));
    scopes.filter(|(name, scope)| before.tenants.get(*name).is_some_and(|old| old.id_scope != *scope))
}
