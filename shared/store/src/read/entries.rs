//! Fills and movements, which are two views of the same entries.

use super::{Period, SortKey, Span};
use crate::rows::{account_key, parse, parse_optional, reference, text, uuid};
use crate::{Error, Result, Store};
use chrono::TimeDelta;
use domain::{AccountId, AccountKey, Amounts, Entry, EntryKind, Execution, TenantId, Timestamp};
use protocol::client::{BookedFill, FillKind, Movement, MovementKind};
use sqlx::{PgConnection, query_file_as, raw_sql};
use strum::VariantArray;
use uuid::Uuid;

/// A fill is booked within this long of the venue's time, or else it is in the index `entry_booked_late`.
const USUAL_LAG: TimeDelta = TimeDelta::seconds(2);
const EXPORT_PAGE: u32 = 2_000;

#[derive(Clone)]
pub struct EntryFilter {
    pub tenant: TenantId,
    pub account: Option<AccountKey>,
    pub view: View,
    /// By the venue's time for fills, and by the ledger's for movements.
    pub period: Period,
}

#[derive(Clone)]
pub enum View {
    Fills { instrument: Option<String> },
    Movements { asset: Option<String> },
}

pub struct StoredEntry {
    pub key: SortKey,
    intent_id: Option<String>,
    entry: Entry,
}

impl StoredEntry {
    /// `None` unless it is an order's.
    pub fn fill(self) -> Option<BookedFill> {
        let Entry { account, account_name, kind, fees, execution, .. } = self.entry;
        let Execution { order, instrument, side, fill_id, quantity, price, notional, at } = execution?;
        Some(BookedFill {
            reference: order,
            intent_id: self.intent_id,
            account: account_name,
            account_key: account.key,
            instrument,
            side,
            fill_id,
            quantity,
            price,
            notional,
            fees,
            at,
            booked_at: self.key.at,
            kind: match kind {
                EntryKind::Trade => FillKind::Trade,
                EntryKind::Reversal => FillKind::Reversal,
                _ => FillKind::Unreported,
            },
        })
    }

    pub fn movements(self, only_asset: Option<&str>) -> Vec<Movement> {
        let Entry { account, account_name, kind, amounts, fees, execution } = self.entry;
        let kind = match kind {
            EntryKind::Opening => MovementKind::Opening,
            EntryKind::Funding => MovementKind::Funding,
            EntryKind::Transfer => MovementKind::Transfer,
            EntryKind::Adjustment => MovementKind::Adjustment,
            EntryKind::Trade | EntryKind::Reversal | EntryKind::Unreported => MovementKind::Trade,
        };
        let fees = fees.into_iter().map(|(asset, fee)| (asset, -&fee, MovementKind::Fee));
        let parts = amounts.into_iter().map(|(asset, amount)| (asset, amount, kind)).chain(fees);
        let movement = |(asset, amount, kind)| Movement {
            at: self.key.at,
            account: account_name.clone(),
            account_key: account.key,
            asset,
            amount,
            kind,
            reference: execution.as_ref().map(|it| it.order),
        };
        parts.filter(|(asset, ..)| only_asset.is_none_or(|only| only == asset)).map(movement).collect()
    }
}

pub(super) struct EntryRow {
    pub at: Timestamp,
    pub id: i64,
    pub tenant_id: i32,
    pub kind: String,
    pub account_key: Uuid,
    pub account: Option<String>,
    pub intent_id: Option<String>,
    pub reference: Option<Uuid>,
    pub venue_at: Option<Timestamp>,
    pub side: Option<String>,
    pub instrument: Option<String>,
    pub fill_id: Option<String>,
    pub quantity: Option<String>,
    pub price: Option<String>,
    pub notional: Option<String>,
    pub assets: Vec<String>,
    pub amounts: Option<Vec<String>>,
    pub fees: Option<Vec<String>>,
}

impl EntryRow {
    pub fn decode(self) -> Result<StoredEntry> {
        let kind = parse(&self.kind)?;
        let by_asset = |amounts: Option<Vec<String>>| {
            let pairs = self.assets.iter().zip(amounts.into_iter().flatten());
            let mut amounts: Amounts =
                pairs.map(|(asset, it)| Ok((asset.clone(), parse(&it)?))).collect::<Result<_>>()?;
            // An opening has each of the account's balances, even an empty one.
            amounts.retain(|_, amount| kind == EntryKind::Opening || !amount.is_zero());
            Ok::<_, Error>(amounts)
        };
        let (amounts, fees) = (by_asset(self.amounts)?, by_asset(self.fees)?);
        let execution = |order| {
            Ok::<_, Error>(Execution {
                order: reference(order),
                instrument: self.instrument.unwrap_or_default(),
                side: parse(&self.side.unwrap_or_default())?,
                fill_id: self.fill_id,
                quantity: parse(&self.quantity.unwrap_or_default())?,
                price: parse_optional(self.price)?,
                notional: parse(&self.notional.unwrap_or_default())?,
                at: self.venue_at.ok_or(Error::Corrupt("entry"))?,
            })
        };
        let execution = self.reference.map(execution).transpose()?;
        let account = AccountId { key: account_key(self.account_key), tenant: TenantId(self.tenant_id) };
        Ok(StoredEntry {
            key: SortKey { at: self.at, number: self.id },
            intent_id: self.intent_id,
            entry: Entry { account, account_name: self.account, kind, amounts, fees, execution },
        })
    }
}

/// Reads entries as of one moment, on a connection of its own.
pub struct Export {
    db: PgConnection,
    filter: EntryFilter,
    span: Span,
}

impl Export {
    /// Empty at the end. PostgreSQL ends the snapshot if the next call takes over a minute to come.
    pub async fn next_page(&mut self) -> Result<Vec<StoredEntry>> {
        let page = read_page(&mut self.db, &self.filter, self.span, EXPORT_PAGE).await?;
        self.span = page.last().map_or(self.span, |last| self.span.beyond(last.key));
        Ok(page)
    }
}

impl Store {
    pub async fn entries(&self, filter: &EntryFilter, span: Span, limit: u32) -> Result<Vec<StoredEntry>> {
        // The planner expects few rows to pass the filters, and would rather read them all and sort them.
        const BEGIN: &str = "BEGIN READ ONLY; SET LOCAL enable_sort = off";
        let read = |span| async move {
            let mut tx = self.pool.begin_with(BEGIN).await?;
            let page = read_page(&mut tx, filter, span, limit).await?;
            tx.commit().await?;
            Ok(page)
        };
        Ok(self.read_without_gaps(span, |entry: &StoredEntry| entry.key, read).await?.0)
    }

    pub async fn export(&self, filter: EntryFilter, span: Span) -> Result<Export> {
        const BEGIN: &str = "SET plan_cache_mode = force_custom_plan; SET enable_sort = off;
            SET idle_in_transaction_session_timeout = '1min';
            BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY";
        // A day that has just ended must have the rows that were still being committed.
        self.outlast_writers().await?;
        let mut db = self.connect().await?;
        raw_sql(BEGIN).execute(&mut db).await?;
        Ok(Export { db, filter, span })
    }
}

async fn read_page(
    db: &mut PgConnection,
    filter: &EntryFilter,
    span: Span,
    limit: u32,
) -> Result<Vec<StoredEntry>> {
    let (is_fills, instrument, asset) = match &filter.view {
        View::Fills { instrument } => (true, instrument.as_deref(), None),
        View::Movements { asset } => (false, None, asset.as_deref()),
    };
    let kinds =
        Vec::from_iter(EntryKind::VARIANTS.iter().filter(|kind| !is_fills || kind.is_of_order()).map(text));
    let at_venue = Some(filter.period).filter(|period| is_fills && *period != Period::ALL);

    // Each part is a stretch of the ledger's time, and says whether only fills that were booked late can lie in it.
    let mut parts = match at_venue.map(|period| period.widened(USUAL_LAG)) {
        None => vec![(filter.period, false)],
        Some(usual) => vec![
            (Period { to: usual.from, ..Period::ALL }, true),
            (usual, false),
            (Period { from: usual.to, ..Period::ALL }, true),
        ],
    };
    if span.is_descending {
        parts.reverse();
    }
    let mut page = Vec::new();
    for (part, is_late) in parts.into_iter().map(|(period, is_late)| (span.within(period), is_late)) {
        let room = i64::from(limit) - page.len() as i64;
        if room == 0 || part.is_empty() {
            continue;
        }
        let rows = query_file_as!(
            EntryRow,
            "sql/list_entries.sql",
            filter.tenant.0,
            filter.account.map(|account| uuid(account.0)),
            &kinds,
            instrument,
            asset,
            at_venue.map(|period| period.from),
            at_venue.map(|period| period.to),
            part.after.at,
            part.after.number,
            part.before.at,
            part.before.number,
            part.is_descending,
            room,
            !is_fills,
            is_late,
        );
        for row in rows.fetch_all(&mut *db).await? {
            page.push(row.decode()?);
        }
    }
    Ok(page)
}
