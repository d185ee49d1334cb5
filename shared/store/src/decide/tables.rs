//! The reads and locks of a decision, in PostgreSQL.

use crate::rows::{IntentRow, account_key, column, intent_key, key_columns, parse, text, uuid};
use crate::{Error, Result};
use domain::{
    AccountId, BalanceKey, Coverage, Covered, Decimal, Fill, IntentKey, ReferencePrice, Row, Tables,
    TenantId, Usage,
};
use sqlx::postgres::PgRow;
use sqlx::{FromRow, PgConnection, query_file, query_file_as, query_file_scalar};
use std::collections::{BTreeMap, BTreeSet, HashMap};

/// A connection within a decision's transaction.
pub(crate) struct PgTables<'a> {
    pub db: &'a mut PgConnection,
    /// The intents that were locked as the transaction began, until the decision asks for them. `None` if unseen.
    locked: HashMap<IntentKey, Option<IntentRow>>,
}

impl<'a> PgTables<'a> {
    /// `rows` are what `lock_intents.sql` returned for `keys`.
    pub fn new(db: &'a mut PgConnection, keys: BTreeSet<IntentKey>, rows: &[PgRow]) -> Self {
        let mut locked = HashMap::from_iter(keys.into_iter().map(|key| (key, None)));
        for row in rows {
            // These rows come as text, in which the driver cannot read a deadline in the year 10000.
            let Ok(row) = IntentRow::from_row(row) else { return Self { db, locked: HashMap::new() } };
            locked.insert(intent_key(row.tenant_id, row.reference), Some(row));
        }
        Self { db, locked }
    }
}

struct FillRow {
    tenant_id: i32,
    reference: uuid::Uuid,
    fill_id: String,
    quantity: String,
    price: String,
}

impl FillRow {
    fn decode(self) -> Result<(IntentKey, Fill)> {
        let fill =
            Fill { fill_id: self.fill_id, quantity: parse(&self.quantity)?, price: parse(&self.price)? };
        Ok((intent_key(self.tenant_id, self.reference), fill))
    }
}

impl Tables for PgTables<'_> {
    type Error = Error;

    const COVERED_AT_ONCE: usize = 1_000;

    async fn lock_intents(&mut self, keys: &[IntentKey]) -> Result<Vec<Row>> {
        let (mut rows, mut others) = (Vec::new(), Vec::new());
        for key in keys {
            match self.locked.remove(key) {
                Some(row) => rows.extend(row),
                None => others.push(*key),
            }
        }
        if !others.is_empty() {
            let (tenants, refs) = key_columns(others);
            let lock = query_file_as!(IntentRow, "sql/lock_intents.sql", &tenants, &refs);
            rows.extend(lock.fetch_all(&mut *self.db).await?);
        }
        Ok(rows.into_iter().map(IntentRow::for_decision).collect())
    }

    async fn fills(&mut self, fills: &[(IntentKey, &str)]) -> Result<Vec<(IntentKey, Fill)>> {
        let (tenants, refs) = key_columns(fills.iter().map(|(order, _)| *order));
        let fill_ids = column(fills, |(_, fill_id)| *fill_id);
        let read = query_file_as!(FillRow, "sql/read_fills.sql", &tenants, &refs, fill_ids as _);
        read.fetch_all(&mut *self.db).await?.into_iter().map(FillRow::decode).collect()
    }

    async fn all_fills(&mut self, orders: &[IntentKey]) -> Result<Vec<(IntentKey, Fill)>> {
        let (tenants, refs) = key_columns(orders.iter().copied());
        let read = query_file_as!(FillRow, "sql/read_all_fills.sql", &tenants, &refs);
        read.fetch_all(&mut *self.db).await?.into_iter().map(FillRow::decode).collect()
    }

    async fn covered(&mut self, coverage: &Coverage, limit: usize) -> Result<Covered> {
        let Coverage { cancel_all, account, instrument, venue, tag, before_seq } = coverage;
        let tenant = cancel_all.tenant.0;
        let row = query_file!(
            "sql/covered_orders.sql",
            tenant,
            account.map(|account| uuid(account.0)),
            instrument.as_deref(),
            venue.as_deref(),
            tag.as_ref().map(|tag| tag.expose()),
            before_seq,
            limit as i64
        )
        .fetch_one(&mut *self.db)
        .await?;
        Ok(Covered { any: row.any, unmarked: column(&row.unmarked, |order| intent_key(tenant, *order)) })
    }

    async fn reference_prices(
        &mut self,
        markets: &BTreeSet<(TenantId, &str)>,
    ) -> Result<Vec<(TenantId, String, ReferencePrice)>> {
        let (tenants, names): (Vec<_>, Vec<_>) =
            markets.iter().map(|(tenant, name)| (tenant.0, *name)).unzip();
        let mut prices = Vec::new();
        for row in query_file!("sql/read_reference_prices.sql", &tenants, names as _)
            .fetch_all(&mut *self.db)
            .await?
        {
            let reference = ReferencePrice { price: parse(&row.price)?, at: row.at };
            prices.push((TenantId(row.tenant_id), row.instrument, reference));
        }
        Ok(prices)
    }

    async fn add_usage(
        &mut self,
        amounts: &BTreeMap<AccountId, Usage>,
        now: i64,
    ) -> Result<Vec<(AccountId, Usage)>> {
        let rows = query_file!(
            "sql/add_usage.sql",
            &Vec::from_iter(amounts.keys().map(|account| account.tenant.0)),
            &Vec::from_iter(amounts.keys().map(|account| uuid(account.key.0))),
            Vec::from_iter(amounts.values().map(|it| it.open_orders.map(u32::cast_signed))) as _,
            &Vec::from_iter(amounts.values().map(|it| it.rate_used_until)),
            now,
        )
        .fetch_all(&mut *self.db)
        .await?;
        let sums = rows.into_iter().map(|row| {
            let account = AccountId { key: account_key(row.account_key), tenant: TenantId(row.tenant_id) };
            (
                account,
                Usage {
                    open_orders: row.open_orders.map(i32::unsigned_abs),
                    rate_used_until: row.rate_used_until,
                },
            )
        });
        Ok(sums.collect())
    }

    async fn count_open_orders(&mut self, accounts: &[AccountId]) -> Result<Vec<(AccountId, u32)>> {
        let (tenants, keys) = (column(accounts, |it| it.tenant.0), column(accounts, |it| uuid(it.key.0)));
        let counts =
            query_file_scalar!("sql/count_open_orders.sql", &tenants, &keys).fetch_all(&mut *self.db).await?;
        Ok(accounts.iter().zip(counts).map(|(account, count)| (*account, count as u32)).collect())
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
        .fetch_all(&mut *self.db)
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
