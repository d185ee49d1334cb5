//! Dead man's switches. Each is one row, so any intake can renew it and any reconciler can fire it.

use crate::catalog::Needed;
use crate::decide::Decision;
use crate::rows::{parse, uuid};
use crate::{Result, Store};
use domain::{AccountKey, Actor, Route, Tag, Tenant, TenantId, Timestamp};
use protocol::client::MAX_SWITCHES_PER_ACCOUNT;
use sqlx::{PgConnection, query, query_file, query_file_scalar, query_scalar};

impl Store {
    /// Returns when it will fire. `None` if it is new, and the account has too many switches.
    pub async fn arm_switch(
        &self,
        tenant: &Tenant,
        account: &str,
        tag: Option<&Tag>,
        seconds: u32,
    ) -> Result<Option<Timestamp>> {
        let arm = query_file_scalar!(
            "sql/arm_switch.sql",
            tenant.id.0,
            uuid(tenant.salt.account(account).0),
            tag.map_or("", Tag::expose),
            account,
            seconds as i32,
            i64::from(MAX_SWITCHES_PER_ACCOUNT),
        );
        Ok(crate::confirmed(arm.fetch_all(&self.pool)).await?.pop())
    }

    pub async fn disarm_switch(&self, tenant: &Tenant, account: &str, tag: Option<&Tag>) -> Result<()> {
        let disarm = query!(
            "DELETE FROM dead_mans_switch WHERE (account_key, tenant_id, tag) = ($1, $2, $3)",
            uuid(tenant.salt.account(account).0),
            tenant.id.0,
            tag.map_or("", Tag::expose),
        );
        crate::confirmed(disarm.execute(&self.pool)).await.map(drop)
    }

    /// The tag of each of the account's switches, empty for one that has none, and when it fires.
    pub async fn switches(&self, tenant: TenantId, account: AccountKey) -> Result<Vec<(String, Timestamp)>> {
        let armed = query!(
            "SELECT tag, fires_at FROM dead_mans_switch WHERE (account_key, tenant_id) = ($1, $2) ORDER BY tag",
            uuid(account.0),
            tenant.0,
        );
        Ok(armed.map(|row| (row.tag, row.fires_at)).fetch_all(&self.pool).await?)
    }

    /// Issues the `cancel_all`s of a batch of the switches that have run out, and returns how many. `None` if no
    /// switch needed a look.
    pub async fn fire_switches(&self) -> Result<Option<usize>> {
        retry_on_conflict!(self, |db| fire(self, db))
    }
}

async fn fire(store: &Store, db: &mut PgConnection) -> Result<Option<usize>> {
    let is_any_due = query_scalar!("SELECT min(check_at) <= now() FROM dead_mans_switch");
    if is_any_due.fetch_one(&mut *db).await? != Some(true) {
        return Ok(None);
    }
    let mut decision = Decision::begin_for(store, db, Default::default(), Default::default()).await?;
    let take = query_file!("sql/take_due_switches.sql", decision.decider.db().now);
    let due = take.fetch_all(decision.connection()).await?;
    decision
        .load_tenants(store, Needed::Only(&due.iter().map(|it| TenantId(it.tenant_id)).collect()))
        .await?;
    for switch in &due {
        let tag = (!switch.tag.is_empty()).then(|| parse(&switch.tag)).transpose()?;
        let route = Route { account: Some(switch.account.clone()), ..Route::default() };
        decision.decider.issue_cancel_all(TenantId(switch.tenant_id), route, tag, Actor::DeadMansSwitch);
    }
    decision.commit().await?;
    Ok(Some(due.len()))
}
