//! Fills and movements, as pages of JSON or as one CSV file.

use super::caller::Caller;
use super::listing::{self, USUAL_PAGE, bad_cursor, given};
use super::{Reply, export, headers, stored};
use crate::Intake;
use crate::openapi::{AccountFilter, AssetFilter, InstrumentFilter, Paging};
use axum::extract::State;
use axum::http::{HeaderMap, StatusCode, Uri};
use protocol::client::{Fills, Movements};
use protocol::problem::Problem;
use runtime::http::{json, query};
use serde::Deserialize;
use std::sync::Arc;
use store::{EntryFilter, SortKey, Span, StoredEntry, View};

/// A parameter that is misspelled must not widen the listing.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct EntryQuery {
    account: String,
    instrument: String,
    asset: String,
    from: String,
    to: String,
    order: String,
    cursor: String,
    limit: String,
}

/// List fills, reversals, and what no fill explains
#[utoipa::path(
    get, path = "/v1/fills", operation_id = "listFills",
    params(AccountFilter, InstrumentFilter, Paging),
    responses((status = 200, description = "One page or, with `Accept: text/csv`, all rows as of one moment.",
        content((Fills = "application/json"), (String = "text/csv")))),
)]
pub async fn fills(State(intake): State<Arc<Intake>>, caller: Caller, uri: Uri, headers: HeaderMap) -> Reply {
    let asked: EntryQuery = query(&uri)?;
    if !asked.asset.is_empty() {
        return Err(Problem::invalid("asset", "filters movements; fills take `instrument`").into());
    }
    let view = View::Fills { instrument: listing::name("instrument", &asked.instrument)? };
    let (reader, rows_of) = (asked.reader(&caller, view)?, |entry: StoredEntry| Vec::from_iter(entry.fill()));
    if headers::wants_csv(&headers) {
        return export::csv(intake, caller, reader.for_export()?, rows_of).await;
    }
    let (fills, next_cursor) = reader.page(&intake, rows_of).await?;
    Ok(json(StatusCode::OK, &Fills { fills, next_cursor }))
}

/// List the changes to balances
#[utoipa::path(
    get, path = "/v1/movements", operation_id = "listMovements",
    params(AccountFilter, AssetFilter, Paging),
    responses((status = 200, description = "One page or, with `Accept: text/csv`, all rows as of one moment.",
        content((Movements = "application/json"), (String = "text/csv")))),
)]
pub async fn movements(
    State(intake): State<Arc<Intake>>,
    caller: Caller,
    uri: Uri,
    headers: HeaderMap,
) -> Reply {
    let asked: EntryQuery = query(&uri)?;
    if !asked.instrument.is_empty() {
        return Err(Problem::invalid("instrument", "filters fills; movements take `asset`").into());
    }
    let asset = listing::name("asset", &asked.asset)?;
    let reader = asked.reader(&caller, View::Movements { asset: asset.clone() })?;
    let rows_of = move |entry: StoredEntry| entry.movements(asset.as_deref());
    if headers::wants_csv(&headers) {
        return export::csv(intake, caller, reader.for_export()?, rows_of).await;
    }
    let (movements, next_cursor) = reader.page(&intake, rows_of).await?;
    Ok(json(StatusCode::OK, &Movements { movements, next_cursor }))
}

struct Reader {
    filter: EntryFilter,
    span: Span,
    /// An entry can make several rows, so a page may end within one. This has how many of them were read.
    cursor: Option<(SortKey, usize)>,
    limit: u32,
}

impl EntryQuery {
    fn reader(&self, caller: &Caller, view: View) -> Result<Reader, Problem> {
        let read_cursor = |text: &str| {
            let (entry, rows) = text.split_once('.')?;
            entry.parse().ok().zip(rows.parse().ok())
        };
        let (account, period) =
            (caller.account_or_own(given(&self.account))?, listing::period(&self.from, &self.to)?);
        Ok(Reader {
            filter: EntryFilter { tenant: caller.tenant().id, account, view, period },
            span: listing::whole_span(&self.order)?,
            cursor: given(&self.cursor).map(|text| read_cursor(text).ok_or_else(bad_cursor)).transpose()?,
            limit: listing::limit(&self.limit)?.unwrap_or(USUAL_PAGE),
        })
    }
}

impl Reader {
    fn for_export(self) -> Result<(EntryFilter, Span), Problem> {
        match self.cursor {
            Some(_) => Err(Problem::invalid("cursor", "has no meaning for a CSV file, which has every row")),
            None => Ok((self.filter, self.span)),
        }
    }

    /// Returns the next cursor with the rows.
    async fn page<T>(
        self,
        intake: &Intake,
        rows_of: impl Fn(StoredEntry) -> Vec<T>,
    ) -> Result<(Vec<T>, Option<String>), Problem> {
        let Self { filter, span, cursor, limit } = self;
        let span = cursor.map_or(span, |(entry, _)| span.starting_with(entry));
        // The cursor's entry may have no row left, and one more shows whether another page follows.
        let entries = stored(intake.store.entries(&filter, span, limit + 2)).await?;
        let (mut page, mut last) = (Vec::new(), cursor);
        for entry in entries {
            let (key, mut rows) = (entry.key, rows_of(entry));
            if span.is_descending {
                rows.reverse();
            }
            let read = cursor.filter(|(entry, _)| *entry == key).map_or(0, |(_, read)| read);
            for (row, count) in rows.into_iter().zip(1..).skip(read) {
                if page.len() == limit as usize {
                    return Ok((page, last.map(|(entry, count)| format!("{entry}.{count}"))));
                }
                page.push(row);
                last = Some((key, count));
            }
        }
        Ok((page, None))
    }
}
