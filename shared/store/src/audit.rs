//! The ledger's side of an audit.

use crate::decide::open_incidents;
use crate::rows::{Columns, by_keys, text};
use crate::{Result, Store};
use domain::audit::BookedPosition;
use domain::{AccountKey, Holding, Incident, IntentKey, Journal, State, TenantId, Timestamp};
use sqlx::postgres::PgRow;
use sqlx::query;
use std::collections::HashSet;

pub struct BookedOrder {
    pub key: IntentKey,
    pub seq: i64,
    pub state: State,
    /// 0 if the venue has no record yet.
    pub version: u64,
    pub changed_at: Timestamp,
    /// The journal that it was sent to, unless it was adopted.
    pub journal: Option<Journal>,
    /// The position that it trades in.
    pub holding: Option<Holding>,
}

macro_rules! booked_columns {
    () => {
        "SELECT tenant_id, ref, seq, state::text, coalesce(venue_version, 0), changed_at, permit_journal,
                account_key, instrument "
    };
}

fn booked(rows: &[PgRow]) -> Result<Vec<BookedOrder>> {
    let order = |mut row: Columns| {
        let key = row.key()?;
        let holding = |(account, of): (uuid::Uuid, String)| Holding {
            tenant: key.tenant,
            account: AccountKey(account.into_bytes()),
            of,
        };
        Ok(BookedOrder {
            key,
            seq: row.get()?,
            state: row.parse()?,
            version: row.get::<i64>()? as u64,
            changed_at: row.get()?,
            journal: row.get()?,
            holding: row.get::<Option<_>>()?.zip(row.get()?).map(holding),
        })
    };
    rows.iter().map(Columns::of).map(order).collect()
}

impl Store {
    pub async fn booked_orders(&self, keys: &[IntentKey]) -> Result<Vec<BookedOrder>> {
        const SQL: &str = concat!(
            "SELECT i.* FROM unnest($1::int[], $2::uuid[]) k (tenant, reference), LATERAL (",
            booked_columns!(),
            "FROM intent WHERE (ref, tenant_id) = (k.reference, k.tenant) LIMIT 1) i"
        );
        booked(&by_keys(SQL, keys, |key| *key).fetch_all(&self.pool).await?)
    }

    /// A page of the tenant's intents at a venue that are open or in transit or, with `unknown`, UNKNOWN.
    pub async fn active_intents(
        &self,
        tenant: TenantId,
        venue: &str,
        unknown: bool,
        after_seq: i64,
    ) -> Result<Vec<BookedOrder>> {
        const SQL: &str = concat!(
            booked_columns!(),
            "FROM intent WHERE tenant_id = $1 AND shelf = $2::intent_state AND seq > $3 AND venue = $4
             ORDER BY seq LIMIT 2000"
        );
        let shelf = text(if unknown { &State::Unknown } else { &State::Received });
        booked(
            &query(SQL).bind(tenant.0).bind(shelf).bind(after_seq).bind(venue).fetch_all(&self.pool).await?,
        )
    }

    pub async fn booked_positions(&self, tenant: TenantId) -> Result<Vec<BookedPosition>> {
        const SQL: &str = "
            SELECT tenant_id, account_key, instrument, net_quantity::text, adjusted::text, changed_at
            FROM position WHERE tenant_id = $1";
        let position = |mut row: Columns| {
            let (holding, net_quantity, adjusted) = (row.holding()?, row.parse()?, row.parse()?);
            Ok(BookedPosition { holding, net_quantity, adjusted, changed_at: row.get()? })
        };
        query(SQL).bind(tenant.0).fetch_all(&self.pool).await?.iter().map(Columns::of).map(position).collect()
    }

    /// The positions at a venue that an unsettled intent may have moved.
    pub async fn positions_in_doubt(&self, tenant: TenantId, venue: &str) -> Result<HashSet<Holding>> {
        const SQL: &str = "
            SELECT DISTINCT tenant_id, account_key, instrument FROM intent
            WHERE tenant_id = $1 AND shelf IN ('RECEIVED', 'UNKNOWN') AND state <= 'UNKNOWN' AND venue = $2
              AND account_key IS NOT NULL AND instrument IS NOT NULL";
        let rows = query(SQL).bind(tenant.0).bind(venue).fetch_all(&self.pool).await?;
        rows.iter().map(|row| Columns::of(row).holding()).collect()
    }

    pub async fn open_incidents(&self, incidents: &[Incident]) -> Result<()> {
        open_incidents(&mut *self.pool.acquire().await?, incidents).await
    }
}
