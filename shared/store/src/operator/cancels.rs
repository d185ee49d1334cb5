//! An operator's cancels: of one order, and of all that a halt covers.

use super::actions::NewAction;
use super::{ActionError, ActionResult};
use crate::Store;
use crate::decide::Decision;
use domain::{Actor, IntentKey};
use protocol::operator::{Scope, Verb};
use sqlx::PgConnection;

impl Store {
    pub async fn cancel_order(&self, by: &str, order: IntentKey, reason: &str) -> ActionResult<()> {
        decide!(self, |db| cancel_order(
            self,
            db,
            NewAction::new(by, Verb::Cancel, "").because(reason),
            order
        ))
    }

    /// Call it once the halt is committed. Every order that the halt came too late to stop is then older than the
    /// `cancel_all`s that this issues, and so is covered.
    pub async fn cancel_open_orders(&self, by: &str, scope: &Scope, reason: &str) -> ActionResult<()> {
        decide!(self, |db| cancel_open_orders(self, db, by, scope, reason))
    }
}

async fn cancel_order(
    store: &Store,
    db: &mut PgConnection,
    action: NewAction<'_>,
    order: IntentKey,
) -> ActionResult<()> {
    let mut decision = Decision::begin(store, db).await?;
    decision
        .decider
        .cancel_order::<_, ActionError>(&mut decision.tables, order, Actor::Operator(action.by.into()))
        .await?;
    action.about(order).write(decision.connection()).await?;
    decision.commit().await?;
    Ok(())
}

async fn cancel_open_orders(
    store: &Store,
    db: &mut PgConnection,
    by: &str,
    scope: &Scope,
    reason: &str,
) -> ActionResult<()> {
    let mut decision = Decision::begin(store, db).await?;
    let catalog = decision.decider.db().catalog.clone();
    for tenant in catalog.tenants() {
        let is_covered = match scope {
            Scope::Venue { venue } => tenant.trades_at(venue),
            _ => scope.tenant() == Some(&tenant.name),
        };
        if is_covered
            && let Some(cancel_all) =
                decision.decider.issue_cancel_all(tenant.id, scope.route(), None, Actor::Operator(by.into()))
        {
            let mut action = NewAction::on(by, Verb::Cancel, scope, Some(tenant)).about(cancel_all);
            action.subject.insert_str(0, "the open orders: ");
            // The words for a venue may be about any tenant, so they stay with its halt.
            action
                .because(if scope.tenant().is_some() { reason } else { "" })
                .write(decision.connection())
                .await?;
        }
    }
    decision.commit().await?;
    Ok(())
}
