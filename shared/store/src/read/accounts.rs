use super::read_intents;
use crate::rows::{column, intent_key, parse, uuid};
use crate::{Result, Store};
use domain::{AccountId, AccountKey, Decimal, Kind, State, TenantId, Timestamp};
use protocol::client::{Balance, Exposure, PastBalance, Position};
use sqlx::{PgConnection, query, query_file, query_file_scalar, query_scalar};
use std::collections::BTreeMap;

pub(crate) async fn read_balances(
    db: &mut PgConnection,
    tenant: TenantId,
    account: AccountKey,
) -> Result<BTreeMap<String, Balance>> {
    let rows = query!(
        r#"SELECT asset, total::text AS "total!", held::text AS "held!" FROM balance WHERE (account_key, tenant_id) = ($1, $2)"#,
        uuid(account.0),
        tenant.0,
    )
    .fetch_all(db)
    .await?;
    let balances = rows.into_iter().map(|row| {
        let (total, held): (Decimal, Decimal) = (parse(&row.total)?, parse(&row.held)?);
        Ok((row.asset, Balance { available: &total - &held, total, held }))
    });
    balances.collect()
}

pub(crate) async fn read_positions(
    db: &mut PgConnection,
    tenant: TenantId,
    account: AccountKey,
) -> Result<BTreeMap<String, Position>> {
    let rows = query!(
        r#"SELECT instrument, net_quantity::text AS "net_quantity!" FROM position WHERE (tenant_id, account_key) = ($1, $2)"#,
        tenant.0,
        uuid(account.0),
    );
    let rows = rows.fetch_all(db).await?.into_iter();
    rows.map(|row| Ok((row.instrument, Position { net_quantity: parse(&row.net_quantity)? }))).collect()
}

impl Store {
    pub async fn balances(&self, tenant: TenantId, account: AccountKey) -> Result<BTreeMap<String, Balance>> {
        read_balances(&mut *self.pool.acquire().await?, tenant, account).await
    }

    /// `None` if it is unknown or erased.
    pub async fn account_name(&self, account: AccountId) -> Result<Option<String>> {
        let name = query_scalar!(
            "SELECT name FROM account WHERE (account_key, tenant_id) = ($1, $2)",
            uuid(account.key.0),
            account.tenant.0
        );
        Ok(name.fetch_optional(&self.pool).await?)
    }

    /// `None` if retention has folded the movements that this needs.
    pub async fn past_balances(
        &self,
        tenant: TenantId,
        account: AccountKey,
        at: Timestamp,
    ) -> Result<Option<BTreeMap<String, PastBalance>>> {
        let rows =
            query_file!("sql/past_balances.sql", uuid(account.0), tenant.0, at).fetch_all(&self.pool).await?;
        if rows.iter().any(|row| row.is_folded) {
            return Ok(None);
        }
        let totals = rows.into_iter().map(|row| Ok((row.asset, PastBalance { total: parse(&row.total)? })));
        totals.collect::<Result<_>>().map(Some)
    }

    /// By market.
    pub async fn positions(
        &self,
        tenant: TenantId,
        account: AccountKey,
    ) -> Result<BTreeMap<String, Position>> {
        read_positions(&mut *self.pool.acquire().await?, tenant, account).await
    }

    pub async fn exposure(&self, tenant: TenantId, account: AccountKey) -> Result<Exposure> {
        let mut tx = self.snapshot().await?;
        let balances = read_balances(&mut tx, tenant, account).await?;
        let refs = query_file_scalar!("sql/account_in_doubt.sql", uuid(account.0), tenant.0)
            .fetch_all(&mut *tx)
            .await?;
        let in_doubt = read_intents(&mut tx, column(&refs, |it| intent_key(tenant.0, *it))).await?;
        tx.commit().await?;
        let catalog = self.catalog_for(tenant).await?;

        let mut exposure = Exposure::default();
        for (asset, balance) in balances {
            exposure.exposure.entry(asset).or_default().held = balance.held;
        }
        for intent in in_doubt {
            exposure.unknown_intents += u64::from(intent.state == State::Unknown);
            if let Some(balance) = intent.held_from(&catalog).filter(|_| intent.kind == Kind::Place) {
                exposure.unpriced_intents += u64::from(intent.has_unbounded_cost());
                exposure.exposure.entry(balance.asset).or_default().in_doubt += &intent.hold;
            }
        }
        Ok(exposure)
    }
}
