use crate::rows::{self, Columns, intent_columns, uuid};
use crate::{Result, Store};
use domain::{AccountKey, Decimal, Kind, Side, State, TenantId};
use protocol::client::{Balance, Exposure};
use sqlx::query;
use std::collections::BTreeMap;

impl Store {
    pub async fn balances(&self, tenant: TenantId, account: AccountKey) -> Result<BTreeMap<String, Balance>> {
        const SQL: &str =
            "SELECT asset, total::text, held::text FROM balance WHERE (account_key, tenant_id) = ($1, $2)";
        let balance = |mut row: Columns| {
            let (asset, total, held): (_, Decimal, Decimal) = (row.get()?, row.parse()?, row.parse()?);
            Ok((asset, Balance { available: &total - &held, total, held }))
        };
        let rows = query(SQL).bind(uuid(account.0)).bind(tenant.0).fetch_all(&self.pool).await?;
        rows.iter().map(Columns::of).map(balance).collect()
    }

    pub async fn exposure(&self, tenant: TenantId, account: AccountKey) -> Result<Exposure> {
        const IN_DOUBT: &str = concat!(
            "WITH unknown AS (
                SELECT ref, kind, target FROM intent WHERE account_key = $1 AND shelf = 'UNKNOWN' AND tenant_id + 0 = $2)
             SELECT ",
            intent_columns!(),
            " FROM intent i WHERE tenant_id + 0 = $2
               AND ref = ANY (ARRAY (SELECT ref FROM unknown UNION SELECT target FROM unknown WHERE kind = 'amend'))"
        );
        let mut exposure = Exposure::default();
        for (asset, balance) in self.balances(tenant, account).await? {
            exposure.exposure.entry(asset).or_default().held = balance.held;
        }
        let rows = query(IN_DOUBT).bind(uuid(account.0)).bind(tenant.0).fetch_all(&self.pool).await?;
        for intent in rows::intents(&rows)? {
            exposure.unknown_intents += u64::from(intent.state == State::Unknown);
            if let Some(balance) = intent.held_from().filter(|_| intent.kind == Kind::Place) {
                exposure.unpriced_intents +=
                    u64::from(intent.route.side == Some(Side::Buy) && intent.terms().1.is_none());
                exposure.exposure.entry(balance.of).or_default().in_doubt += &intent.hold;
            }
        }
        Ok(exposure)
    }
}
