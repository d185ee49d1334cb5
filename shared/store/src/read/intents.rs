use crate::rows::{self, Columns, by_keys, column, intent_columns, shelf, text, uuid};
use crate::{Result, Store};
use domain::{AccountKey, Intent, IntentKey, Kind, State, Step, TenantId};
use sqlx::query;

pub struct ListFilter {
    pub tenant: TenantId,
    pub account: Option<AccountKey>,
    pub states: Vec<State>,
    pub kind: Option<Kind>,
    pub after_seq: i64,
}

/// Each shelf is a sorted range of an index, so a page costs the same in a ledger of any size.
macro_rules! list {
    ($owner:literal) => {
        concat!(
            "SELECT ",
            intent_columns!(),
            " FROM unnest($3::text[]::intent_state[]) s (shelf), LATERAL (
                SELECT * FROM intent WHERE ",
            $owner,
            " AND shelf = s.shelf AND seq > $4 AND NOT erased
                  AND state::text = ANY ($5) AND ($6::text IS NULL OR kind::text = $6)
                ORDER BY seq LIMIT $7) i
              ORDER BY i.seq LIMIT $7"
        )
    };
}

impl Store {
    pub async fn intent(&self, key: IntentKey) -> Result<Option<Intent>> {
        const SQL: &str =
            concat!("SELECT ", intent_columns!(), " FROM intent i WHERE (ref, tenant_id) = ($1, $2)");
        let row =
            query(SQL).bind(uuid(key.reference.0)).bind(key.tenant.0).fetch_optional(&self.pool).await?;
        row.map(|row| Columns::of(&row).intent()).transpose()
    }

    /// Those that exist, in no order.
    pub async fn intents(&self, keys: &[IntentKey]) -> Result<Vec<Intent>> {
        const SQL: &str = concat!(
            "SELECT i.* FROM unnest($1::int[], $2::uuid[]) k (tenant_id, ref), LATERAL (SELECT ",
            intent_columns!(),
            " FROM intent i WHERE (i.ref, i.tenant_id) = (k.ref, k.tenant_id) LIMIT 1) i"
        );
        rows::intents(&by_keys(SQL, keys, |key| *key).fetch_all(&self.pool).await?)
    }

    /// The history up to the revision of `intent`, oldest first.
    pub async fn history(&self, intent: &Intent) -> Result<Vec<Step>> {
        const SQL: &str = "
            SELECT at, state::text, claim_epoch, basis, venue_version, fill_id, fill_quantity::text, fill_price::text
            FROM step WHERE (ref, tenant_id) = ($1, $2) AND revision <= $3 ORDER BY revision";
        // A step that was unfiled when `intent` was read may have been filed since.
        let last_filed = intent.revision as i32 - i32::from(intent.unfiled_basis.is_some());
        let steps = query(SQL).bind(uuid(intent.key.reference.0)).bind(intent.key.tenant.0).bind(last_filed);
        let step = |mut row: Columns| {
            Ok(Step {
                at: row.get()?,
                state: row.parse()?,
                claim_epoch: row.count()?,
                basis: row.parse()?,
                version: row.get::<Option<i64>>()?.map(|version| version as u64),
                fill: row.fill()?,
            })
        };
        let filed =
            steps.fetch_all(&self.pool).await?.iter().map(Columns::of).map(step).collect::<Result<_>>()?;
        Ok(intent.history(filed))
    }

    /// Oldest first.
    pub async fn list(&self, filter: &ListFilter, limit: u32) -> Result<Vec<Intent>> {
        let mut shelves = column(&filter.states, |state| text(&shelf(*state)));
        shelves.sort_unstable();
        shelves.dedup();
        // `+ 0` keeps the planner from the tenant's index where the account's is the narrower.
        let sql = if filter.account.is_some() {
            list!("account_key = $2 AND tenant_id + 0 = $1")
        } else {
            list!("tenant_id = $1")
        };
        let page = query(sql)
            .bind(filter.tenant.0)
            .bind(filter.account.map(|account| uuid(account.0)))
            .bind(shelves)
            .bind(filter.after_seq)
            .bind(column(&filter.states, text))
            .bind(filter.kind.as_ref().map(text))
            .bind(i64::from(limit));
        // Otherwise the planner, which expects few rows to pass the filters, reads a whole shelf and sorts it.
        let mut tx = self.pool.begin_with("BEGIN; SET LOCAL enable_sort = off").await?;
        let rows = page.fetch_all(&mut *tx).await?;
        tx.commit().await?;
        rows::intents(&rows)
    }
}
