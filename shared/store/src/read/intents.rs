use crate::rows::{IntentRow, column, intent_key, key_columns, parse, parse_optional, text, uuid};
use crate::{Result, Store};
use domain::{AccountKey, Fill, Intent, IntentKey, Kind, State, Step, Tag, TenantId};
use sqlx::{PgConnection, PgTransaction, query_file, query_file_as, query_file_scalar};

pub struct ListFilter {
    pub tenant: TenantId,
    pub account: Option<AccountKey>,
    pub states: Vec<State>,
    pub kind: Option<Kind>,
    pub tag: Option<Tag>,
    pub after_seq: i64,
}

/// Those that exist, in the order of `keys`.
pub(crate) async fn read_intents(
    db: &mut PgConnection,
    keys: impl IntoIterator<Item = IntentKey>,
) -> Result<Vec<Intent>> {
    let (tenants, refs) = key_columns(keys);
    let rows = query_file_as!(IntentRow, "sql/read_intents.sql", &tenants, &refs).fetch_all(db).await?;
    rows.into_iter().map(IntentRow::for_reading).collect()
}

impl Store {
    /// For a read of several statements that must agree with each other.
    pub(crate) async fn snapshot(&self) -> Result<PgTransaction<'static>> {
        Ok(self.pool.begin_with("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY").await?)
    }

    pub async fn intent(&self, key: IntentKey) -> Result<Option<Intent>> {
        Ok(self.intents(&[key]).await?.pop())
    }

    /// Those that exist.
    pub async fn intents(&self, keys: &[IntentKey]) -> Result<Vec<Intent>> {
        read_intents(&mut *self.pool.acquire().await?, keys.iter().copied()).await
    }

    /// The history up to the revision of `intent`, oldest first.
    pub async fn history(&self, intent: &Intent) -> Result<Vec<Step>> {
        // A step that was still in the intent's row when that was read may have been archived since.
        let last_archived = intent.revision as i32 - i32::from(intent.last_step_basis.is_some());
        let steps = query_file!(
            "sql/read_steps.sql",
            uuid(intent.key.reference.0),
            intent.key.tenant.0,
            last_archived
        );
        let mut archived = Vec::new();
        for row in steps.fetch_all(&self.pool).await? {
            let fill =
                match (row.fill_id, parse_optional(row.fill_quantity)?, parse_optional(row.fill_price)?) {
                    (Some(fill_id), Some(quantity), Some(price)) => Some(Fill { fill_id, quantity, price }),
                    _ => None,
                };
            archived.push(Step {
                at: row.at,
                state: parse(&row.state)?,
                claim_epoch: row.claim_epoch.unsigned_abs(),
                basis: parse(&row.basis)?,
                version: row.venue_version.map(i64::unsigned_abs),
                fill,
            });
        }
        Ok(intent.history(archived))
    }

    /// Oldest first.
    pub async fn list(&self, filter: &ListFilter, limit: u32) -> Result<Vec<Intent>> {
        // The planner expects few rows to pass the filters, and would rather read a whole phase and sort it.
        const BEGIN: &str = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; SET LOCAL enable_sort = off";
        let mut tx = self.pool.begin_with(BEGIN).await?;
        let page = query_file_scalar!(
            "sql/list_intents.sql",
            filter.tenant.0,
            filter.account.map(|account| uuid(account.0)),
            &column(&filter.states, text),
            filter.after_seq,
            filter.kind.as_ref().map(text),
            i64::from(limit),
            filter.tag.as_ref().map(Tag::expose),
        )
        .fetch_all(&mut *tx)
        .await?;
        let intents =
            read_intents(&mut tx, column(&page, |listed| intent_key(filter.tenant.0, *listed))).await?;
        tx.commit().await?;
        Ok(intents)
    }
}
