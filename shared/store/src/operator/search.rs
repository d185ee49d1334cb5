//! Finding intents and accounts by what an operator has at hand.

use super::Visibility;
use crate::rows::{column, intent_key, uuid};
use crate::{Result, Store};
use domain::{AccountId, IntentKey, Ref};
use sqlx::{PgConnection, query, query_scalar};
use std::ops::RangeInclusive;

const MOST_MATCHES: i64 = 50;

/// An account that has never had an entry has its name only in its intents.
pub(super) async fn known_name(db: &mut PgConnection, account: AccountId) -> Result<Option<String>> {
    let name = query_scalar!(
        "SELECT coalesce((SELECT name FROM account WHERE (account_key, tenant_id) = ($1, $2)),
           (SELECT account FROM intent WHERE account_key = $1 AND tenant_id + 0 = $2 AND phase < 'erased' ORDER BY phase LIMIT 1))",
        uuid(account.key.0),
        account.tenant.0,
    );
    Ok(name.fetch_one(db).await?)
}

impl Store {
    /// `None` if it is unknown or erased.
    pub async fn known_account_name(&self, account: AccountId) -> Result<Option<String>> {
        known_name(&mut *self.pool.acquire().await?, account).await
    }

    pub async fn intents_with_refs_in(
        &self,
        visibility: &Visibility,
        refs: RangeInclusive<Ref>,
    ) -> Result<Vec<IntentKey>> {
        let rows = query!(
            "SELECT tenant_id, ref AS reference FROM intent
             WHERE ref BETWEEN $2 AND $3 AND tenant_id + 0 = ANY ($1) ORDER BY ref LIMIT $4",
            &visibility.tenant_ids(),
            uuid(refs.start().0),
            uuid(refs.end().0),
            MOST_MATCHES,
        );
        Ok(column(&rows.fetch_all(&self.pool).await?, |row| intent_key(row.tenant_id, row.reference)))
    }

    /// Several venues may have used one id, and so may one venue on several days.
    pub async fn orders_with_venue_id(&self, visibility: &Visibility, id: &str) -> Result<Vec<IntentKey>> {
        let rows = query!(
            "SELECT DISTINCT tenant_id, ref AS reference FROM venue_order
             WHERE venue_order_id = $2 AND tenant_id = ANY ($1) LIMIT $3",
            &visibility.tenant_ids(),
            id,
            MOST_MATCHES,
        );
        Ok(column(&rows.fetch_all(&self.pool).await?, |row| intent_key(row.tenant_id, row.reference)))
    }

    /// The first of them that have a name in the books, or an intent that is not erased.
    pub async fn accounts_in_use(&self, mut accounts: Vec<AccountId>) -> Result<Vec<AccountId>> {
        let in_use = query_scalar!(
            r#"SELECT k.tenant_id AS "tenant_id!" FROM unnest($1::int[], $2::uuid[]) k (tenant_id, account_key)
               WHERE EXISTS (SELECT FROM account a WHERE (a.account_key, a.tenant_id) = (k.account_key, k.tenant_id))
                 OR (SELECT true FROM intent i WHERE i.account_key = k.account_key AND phase < 'erased' ORDER BY phase LIMIT 1)
               LIMIT $3"#,
            &column(&accounts, |account| account.tenant.0),
            &column(&accounts, |account| uuid(account.key.0)),
            MOST_MATCHES,
        );
        let in_use = in_use.fetch_all(&self.pool).await?;
        accounts.retain(|account| in_use.contains(&account.tenant.0));
        Ok(accounts)
    }

    /// The first few, oldest first.
    pub async fn unsettled_cancels_of(&self, order: IntentKey) -> Result<Vec<IntentKey>> {
        let refs = query_scalar!(
            "SELECT ref FROM intent WHERE target = $1 AND tenant_id + 0 = $2 AND kind::text = 'cancel'
               AND state IN ('RECEIVED', 'DISPATCHING', 'UNKNOWN') ORDER BY received_at, seq LIMIT 10",
            uuid(order.reference.0),
            order.tenant.0,
        );
        Ok(column(&refs.fetch_all(&self.pool).await?, |it| intent_key(order.tenant.0, *it)))
    }
}
