//! Works out balances, holds and positions afresh from the entries and the orders (invariants 7 and 14).
//!
//! Account keys are hashes, so equal ranges of them have about equal work. Each range is read in a snapshot of its own,
//! which is enough because no sum spans two accounts.

use crate::catalog::Needed;
use crate::read::{SortKey, read_intents};
use crate::rows::{account_key, column, intent_key, key_columns, parse};
use crate::{Error, Result, Store};
use domain::{AccountId, BalanceKey, Catalog, Decimal, Intent, PositionKey, TenantId, Totals};
use sqlx::{PgConnection, query, query_file, raw_sql};
use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use uuid::Uuid;

pub const PARTS: u64 = 256;

#[derive(Default)]
pub struct Findings {
    pub balances: u64,
    pub positions: u64,
    pub orders: u64,
    pub differences: Vec<Difference>,
}

pub struct Difference {
    pub account: AccountId,
    pub words: String,
}

impl Store {
    /// Checks one of the [`PARTS`] of the accounts, and adds to `findings`.
    pub async fn verify(&self, part: u64, findings: &mut Findings) -> Result<()> {
        let size = u128::MAX / u128::from(PARTS) + 1;
        let first = u128::from(part) * size;
        let accounts = Uuid::from_u128(first)..=Uuid::from_u128(first + (size - 1));

        let mut tx = self.snapshot().await?;
        // One account can have any number of entries.
        raw_sql("SET LOCAL statement_timeout = '1h'; SET LOCAL idle_in_transaction_session_timeout = '1min'")
            .execute(&mut *tx)
            .await?;
        let catalog = self.db_state(&mut tx, Needed::All).await?.catalog;
        let mut check =
            Check { catalog: &catalog, findings, holds: BTreeMap::new(), positions: BTreeMap::new() };
        check.orders(&mut tx, &accounts).await?;
        check.balances(&mut tx, &accounts).await?;
        check.positions(&mut tx, &accounts).await?;
        Ok(tx.commit().await?)
    }
}

struct Check<'a> {
    catalog: &'a Catalog,
    findings: &'a mut Findings,
    /// What the orders add up to.
    holds: BTreeMap<BalanceKey, Decimal>,
    positions: BTreeMap<PositionKey, Decimal>,
}

impl Check<'_> {
    async fn orders(&mut self, db: &mut PgConnection, accounts: &RangeInclusive<Uuid>) -> Result<()> {
        let (mut account, mut phase, mut after) = (*accounts.start(), "active".to_owned(), SortKey::FIRST);
        loop {
            let page =
                query_file!("sql/verify_orders.sql", account, phase, after.at, after.number, accounts.end());
            let page = page.fetch_all(&mut *db).await?;
            let Some(last) = page.last() else { return Ok(()) };
            (account, phase) = (last.account_key, last.phase.clone());
            after = SortKey { at: last.received_at, number: last.seq };

            let orders =
                read_intents(db, column(&page, |row| intent_key(row.tenant_id, row.reference))).await?;
            let (tenants, refs) = key_columns(orders.iter().map(|order| order.key));
            let sums = query_file!("sql/verify_fills.sql", &tenants, &refs).fetch_all(&mut *db).await?;
            for (order, sums) in orders.iter().zip(sums) {
                let fees = serde_json::from_str(&sums.fees).map_err(|_| Error::Corrupt("entry"))?;
                self.order(
                    order,
                    Totals { quantity: parse(&sums.quantity)?, notional: parse(&sums.notional)?, fees },
                );
            }
        }
    }

    fn order(&mut self, order: &Intent, fills: Totals) {
        self.findings.orders += 1;
        let (Some(position), Some(side)) = (order.position_key(), order.route.side) else { return };
        let account = AccountId { key: position.account, tenant: position.tenant };
        let (totals, name) = (order.totals(), order.key.reference);
        if totals != fills && !order.expired {
            self.differs(account, format!("the order {name} has {totals}, and its fills add up to {fills}"));
        }
        if !order.hold.is_zero() && !order.state.is_active() && !order.is_disputed() {
            self.differs(account, format!("the order {name} is closed, and holds {}", order.hold));
        }
        if let Some(balance) = order.held_from(self.catalog) {
            *self.holds.entry(balance).or_default() += &order.hold;
        }
        *self.positions.entry(position).or_default() += &side.signed(&totals.quantity);
    }

    async fn balances(&mut self, db: &mut PgConnection, accounts: &RangeInclusive<Uuid>) -> Result<()> {
        let mut stored = BTreeMap::new();
        for row in
            query_file!("sql/verify_balances.sql", accounts.start(), accounts.end()).fetch_all(db).await?
        {
            let account = AccountId { key: account_key(row.account_key), tenant: TenantId(row.tenant_id) };
            let (total, moved): (Decimal, Decimal) = (parse(&row.total)?, parse(&row.moved)?);
            if total != moved {
                self.differs(
                    account,
                    format!("the {} total is {total}, and its movements add up to {moved}", row.asset),
                );
            }
            stored.insert(
                BalanceKey { account: account.key, tenant: account.tenant, asset: row.asset },
                parse(&row.held)?,
            );
        }
        self.findings.balances += stored.len() as u64;
        for (BalanceKey { account: key, tenant, asset }, held, due) in
            differences(stored, std::mem::take(&mut self.holds))
        {
            self.differs(
                AccountId { key, tenant },
                format!("{held} {asset} is held, and the orders hold {due}"),
            );
        }
        Ok(())
    }

    async fn positions(&mut self, db: &mut PgConnection, accounts: &RangeInclusive<Uuid>) -> Result<()> {
        let rows = query!(
            r#"SELECT tenant_id, account_key, instrument, net_quantity::text AS "net_quantity!", adjusted::text AS "adjusted!"
               FROM position WHERE tenant_id = ANY (ARRAY (SELECT id FROM tenant)) AND account_key BETWEEN $1 AND $2"#,
            accounts.start(),
            accounts.end(),
        );
        let mut stored = BTreeMap::new();
        for row in rows.fetch_all(db).await? {
            let (account, tenant) = (account_key(row.account_key), TenantId(row.tenant_id));
            let position = PositionKey { account, tenant, instrument: row.instrument };
            *self.positions.entry(position.clone()).or_default() += &parse(&row.adjusted)?;
            stored.insert(position, parse(&row.net_quantity)?);
        }
        self.findings.positions += stored.len() as u64;
        for (position, net, due) in differences(stored, std::mem::take(&mut self.positions)) {
            let PositionKey { account: key, tenant, instrument } = position;
            let words =
                format!("the {instrument} position is {net}, and its orders and adjustments add up to {due}");
            self.differs(AccountId { key, tenant }, words);
        }
        Ok(())
    }

    fn differs(&mut self, account: AccountId, words: String) {
        self.findings.differences.push(Difference { account, words });
    }
}

/// Each key with its two values, if they differ. A missing value counts as zero.
fn differences<K: Ord>(
    stored: BTreeMap<K, Decimal>,
    mut due: BTreeMap<K, Decimal>,
) -> Vec<(K, Decimal, Decimal)> {
    let paired = |(key, stored)| {
        let due = due.remove(&key).unwrap_or_default();
        (key, stored, due)
    };
    let mut all = Vec::from_iter(stored.into_iter().map(paired));
    all.extend(due.into_iter().map(|(key, due)| (key, Decimal::zero(), due)));
    all.retain(|(_, stored, due)| stored != due);
    all
}
