//! Opens a decision and locks what it needs: intents by key, then balances by key. A target that only
//! a loaded row names is locked out of turn; the rare deadlock from that is retried.

use crate::rows::{self, Columns, by_holdings, by_keys, column, intent_columns, text, uuid};
use crate::{Result, Store};
use domain::{Book, Coverage, Decimal, Holding, Intent, IntentKey, Moment, Signal, TenantId};
use sqlx::{AssertSqlSafe, PgConnection, query, raw_sql};
use std::collections::{BTreeMap, BTreeSet};

/// The most orders that one transaction marks for one `cancel_all`.
const COVERED_AT_ONCE: usize = 1_000;

pub(crate) struct Decision<'a> {
    pub db: &'a mut PgConnection,
    pub book: Book,
    /// What was added to each balance's `held` in locking it.
    pub(super) advances: BTreeMap<Holding, Decimal>,
}

impl<'a> Decision<'a> {
    /// The cap on UNKNOWN intents is looked up for `tenants` only.
    pub async fn begin(
        store: &Store,
        db: &'a mut PgConnection,
        tenants: impl IntoIterator<Item = TenantId>,
    ) -> Result<Self> {
        let tenants: Vec<_> =
            BTreeSet::from_iter(tenants).iter().map(|tenant| tenant.0.to_string()).collect();
        let begin = format!("BEGIN; EXECUTE moment('{{{}}}')", tenants.join(","));
        let rows = raw_sql(AssertSqlSafe(begin)).fetch_all(&mut *db).await?;
        // There is no row while a dump is being restored.
        let mut row = Columns::of(rows.first().ok_or(sqlx::Error::RowNotFound)?);
        let moment = Moment {
            now: row.get()?,
            intact: row.get()?,
            boot: row.get()?,
            first_seq: row.get()?,
            capped: row.get::<Vec<i32>>()?.into_iter().map(TenantId).collect(),
        };
        let catalog = store.catalog_at(db, row.get()?).await?;
        Ok(Self { db, book: Book::new(catalog, moment), advances: BTreeMap::new() })
    }

    /// Locks what the signals name, and decides each in turn.
    pub async fn hear(&mut self, signals: &[(IntentKey, Signal)]) -> Result<()> {
        let mut keys = column(signals, |(key, _)| *key);
        let mut fills = Vec::new();
        for (key, signal) in signals {
            let Signal::Evidence(evidence) = signal else { continue };
            for (key, record) in evidence.records(*key) {
                keys.push(key);
                fills.extend(record.last_fill.as_ref().map(|fill| (key, fill.fill_id.as_str())));
            }
        }
        self.lock_intents(keys).await?;
        self.load_fills(fills).await?;
        for (key, signal) in signals {
            self.book.hear(*key, signal);
        }
        Ok(())
    }

    pub async fn lock_intents(&mut self, keys: Vec<IntentKey>) -> Result<()> {
        if keys.is_empty() {
            return Ok(());
        }
        self.lock(keys).await?;
        self.lock(self.book.missing_targets()).await
    }

    async fn lock(&mut self, mut keys: Vec<IntentKey>) -> Result<()> {
        const SQL: &str = concat!(
            "SELECT i.* FROM unnest($1::int[], $2::uuid[]) k (tenant_id, ref), LATERAL (SELECT ",
            intent_columns!(),
            " FROM intent i WHERE (i.ref, i.tenant_id) = (k.ref, k.tenant_id) FOR NO KEY UPDATE) i"
        );
        keys.retain(|key| self.book.intent(*key).is_none());
        keys.sort_unstable();
        keys.dedup();
        if !keys.is_empty() {
            let rows = by_keys(SQL, &keys, |key| *key).fetch_all(&mut *self.db).await?;
            rows::intents(&rows)?.into_iter().for_each(|intent| self.book.load_intent(intent));
        }
        Ok(())
    }

    /// In a statement after the locks, because waiting for a lock does not renew a snapshot.
    async fn load_fills(&mut self, mut fills: Vec<(IntentKey, &str)>) -> Result<()> {
        const SQL: &str = "
            SELECT s.tenant_id, s.ref, s.fill_id, s.fill_quantity::text, s.fill_price::text
            FROM unnest($1::int[], $2::uuid[], $3::text[]) k (tenant_id, ref, fill_id)
            JOIN step s USING (tenant_id, ref, fill_id)";
        fills.retain(|(order, _)| {
            self.book.intent(*order).is_some_and(|it| it.progress.acknowledgment.is_some())
        });
        if fills.is_empty() {
            return Ok(());
        }
        let known = by_keys(SQL, &fills, |(order, _)| *order).bind(column(&fills, |(_, fill_id)| *fill_id));
        for row in &known.fetch_all(&mut *self.db).await? {
            let mut row = Columns::of(row);
            if let (order, Some(fill)) = (row.key()?, row.fill()?) {
                self.book.load_fill(order, fill);
            }
        }
        Ok(())
    }

    /// Locks each balance by holding its likely amount in advance. The commit posts only the difference,
    /// so a balance whose orders are all admitted is visited once.
    pub async fn lock_balances(&mut self, likely_holds: Vec<(Holding, Decimal)>) -> Result<()> {
        const SQL: &str = "
            UPDATE balance b SET held = b.held + k.amount
            FROM (SELECT unnest($1::int[]), unnest($2::uuid[]), unnest($3::text[]), unnest($4::text[])::numeric)
              AS k (tenant_id, account_key, asset, amount)
            WHERE (b.account_key, b.tenant_id, b.asset) = (k.account_key, k.tenant_id, k.asset)
            RETURNING b.tenant_id, b.account_key, b.asset, (b.total - b.held + k.amount)::text";
        let mut amounts = BTreeMap::<_, Decimal>::new();
        for (balance, amount) in likely_holds {
            *amounts.entry(balance).or_default() += &amount;
        }
        if amounts.is_empty() {
            return Ok(());
        }
        let advance = by_holdings(SQL, &Vec::from_iter(amounts.keys()), |balance| balance);
        for row in &advance.bind(Vec::from_iter(amounts.values().map(text))).fetch_all(&mut *self.db).await? {
            let mut row = Columns::of(row);
            let balance = row.holding()?;
            self.advances.extend(amounts.remove_entry(&balance));
            self.book.load_available(balance, row.parse()?);
        }
        Ok(())
    }

    /// Loads the orders that each `cancel_all` has yet to mark, and finds out whether any order is left.
    pub async fn lock_covered(&mut self, coverage: Vec<Coverage>) -> Result<()> {
        const SQL: &str = "
            WITH covered AS NOT MATERIALIZED (
                SELECT ref, doomed FROM intent
                WHERE account_key = $2 AND shelf IN ('RECEIVED', 'UNKNOWN') AND seq < $4
                  AND tenant_id + 0 = $1 AND kind = 'place' AND ($3::text IS NULL OR instrument = $3))
            SELECT EXISTS (SELECT FROM covered), ARRAY (SELECT ref FROM covered WHERE NOT doomed LIMIT $5)";
        let mut unmarked = Vec::new();
        for Coverage { cancel_all, account, instrument, before_seq } in coverage {
            let room = COVERED_AT_ONCE.saturating_sub(unmarked.len()).max(1) as i64;
            let covered = query(SQL).bind(cancel_all.tenant.0).bind(uuid(account.0)).bind(instrument);
            let row = covered.bind(before_seq).bind(room).fetch_one(&mut *self.db).await?;
            let mut row = Columns::of(&row);
            if row.get()? {
                self.book.load_unfinished(cancel_all);
            }
            let key =
                |order: uuid::Uuid| IntentKey { reference: domain::Ref(order.into_bytes()), ..cancel_all };
            unmarked.extend(row.get::<Vec<_>>()?.into_iter().map(key));
        }
        self.lock(unmarked).await
    }

    /// Takes timers that have run out, and locks those of their intents that are still due, in the order
    /// of arrival. `None` if no timer was free to take.
    pub async fn lock_due(&mut self) -> Result<Option<Vec<IntentKey>>> {
        let now = self.book.moment().now;
        let rows = query(include_str!("../sql/take_due.sql")).bind(now).fetch_all(&mut *self.db).await?;
        let mut keys = Vec::new();
        for row in &rows {
            let mut row = Columns::of(row);
            let tenant = TenantId(row.get()?);
            let key = |due: uuid::Uuid| IntentKey { tenant, reference: domain::Ref(due.into_bytes()) };
            keys.extend(row.get::<Vec<_>>()?.into_iter().map(key));
        }
        self.lock_intents(keys.clone()).await?;

        let is_due = |intent: &&Intent| intent.due_at.is_some_and(|due_at| due_at <= now);
        let mut due: Vec<_> = keys.iter().filter_map(|key| self.book.intent(*key)).filter(is_due).collect();
        due.sort_unstable_by_key(|intent| intent.seq);
        due.dedup_by_key(|intent| intent.key);
        let coverage = due.iter().filter_map(|intent| intent.coverage()).collect();
        let due = column(&due, |intent| intent.key);
        self.lock_covered(coverage).await?;
        Ok((!rows.is_empty()).then_some(due))
    }
}
