//! The reads and locks of a decision, in PostgreSQL.

use crate::rows::{IntentRow, account_key, column, intent_key, key_columns, parse, text, uuid};
use crate::{Error, Result};
use domain::{BalanceKey, Coverage, Covered, Decimal, Fill, IntentKey, Row, Tables, TenantId};
use sqlx::{PgConnection, query_file, query_file_as};
use std::collections::BTreeMap;

/// A connection within a decision's transaction.
pub(crate) struct PgTables<'a>(pub &'a mut PgConnection);

impl Tables for PgTables<'_> {
    type Error = Error;

    const COVERED_AT_ONCE: usize = 1_000;

    async fn lock_intents(&mut self, keys: &[IntentKey]) -> Result<Vec<Row>> {
        let (tenants, refs) = key_columns(keys.iter().copied());
        let rows = query_file_as!(IntentRow, "sql/lock_intents.sql", &tenants, &refs)
            .fetch_all(&mut *self.0)
            .await?;
        Ok(rows.into_iter().map(IntentRow::for_decision).collect())
    }

    async fn fills(&mut self, fills: &[(IntentKey, &str)]) -> Result<Vec<(IntentKey, Fill)>> {
        let (tenants, refs) = key_columns(fills.iter().map(|(order, _)| *order));
        let fill_ids = column(fills, |(_, fill_id)| *fill_id);
        let mut stored = Vec::new();
        for row in
            query_file!("sql/read_fills.sql", &tenants, &refs, fill_ids as _).fetch_all(&mut *self.0).await?
        {
            let fill =
                Fill { fill_id: row.fill_id, quantity: parse(&row.quantity)?, price: parse(&row.price)? };
            stored.push((intent_key(row.tenant_id, row.reference), fill));
        }
        Ok(stored)
    }

    async fn covered(&mut self, coverage: &Coverage, limit: usize) -> Result<Covered> {
        let Coverage { cancel_all, account, instrument, before_seq } = coverage;
        let (tenant, account) = (cancel_all.tenant.0, uuid(account.0));
        let row = query_file!(
            "sql/covered_orders.sql",
            tenant,
            account,
            instrument.as_deref(),
            before_seq,
            limit as i64
        )
        .fetch_one(&mut *self.0)
        .await?;
        Ok(Covered { any: row.any, unmarked: column(&row.unmarked, |order| intent_key(tenant, *order)) })
    }

    async fn pre_hold(
        &mut self,
        amounts: &BTreeMap<BalanceKey, Decimal>,
    ) -> Result<Vec<(BalanceKey, Decimal)>> {
        let rows = query_file!(
            "sql/pre_hold.sql",
            &Vec::from_iter(amounts.keys().map(|key| key.tenant.0)),
            &Vec::from_iter(amounts.keys().map(|key| uuid(key.account.0))),
            Vec::from_iter(amounts.keys().map(|key| key.asset.as_str())) as _,
            &Vec::from_iter(amounts.values().map(text)),
        )
        .fetch_all(&mut *self.0)
        .await?;
        let mut balances = Vec::new();
        for row in rows {
            let key = BalanceKey {
                tenant: TenantId(row.tenant_id),
                account: account_key(row.account_key),
                asset: row.asset,
            };
            balances.push((key, parse(&row.available)?));
        }
        Ok(balances)
    }
}
