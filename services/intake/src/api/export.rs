//! Fills and movements as a CSV file, streamed from one snapshot of the database.

use super::caller::Caller;
use super::{Reply, stored};
use crate::Intake;
use crate::quota::Quota;
use axum::body::Body;
use axum::http::header::{CACHE_CONTROL, CONTENT_DISPOSITION, CONTENT_TYPE};
use axum::response::IntoResponse;
use bytes::Bytes;
use chrono::SecondsFormat;
use domain::{TenantId, Timestamp};
use futures_util::{StreamExt, stream};
use protocol::client::{BookedFill, Movement};
use protocol::problem::{Problem, ProblemCode};
use std::sync::Arc;
use std::time::Duration;
use store::{EntryFilter, Span, StoredEntry};
use tokio::sync::{Semaphore, mpsc};
use tokio::time::timeout;

/// Each has a connection to PostgreSQL.
const AT_ONCE: usize = 6;
/// For its own keys, and as many again for those of its accounts, which so cannot lock out its back office.
const AT_ONCE_PER_TENANT: usize = 2;
/// A snapshot keeps PostgreSQL from cleaning up, so a client that stops reading loses its file.
const LONGEST_STALL: Duration = Duration::from_secs(30);
const LONGEST_EXPORT: Duration = Duration::from_mins(30);

pub struct Exports {
    slots: Arc<Semaphore>,
    by_tenant: Quota<(TenantId, bool)>,
    /// One for each account that has keys of its own.
    by_account: Quota<domain::AccountId>,
}

impl Default for Exports {
    fn default() -> Self {
        let slots = Arc::new(Semaphore::new(AT_ONCE));
        Self { slots, by_tenant: Quota::new(AT_ONCE_PER_TENANT), by_account: Quota::new(1) }
    }
}

pub trait CsvRow {
    const FILE_NAME: &str;
    const HEADER: &[&str];

    fn cells(self) -> Vec<String>;
}

pub async fn csv<T: CsvRow>(
    intake: Arc<Intake>,
    caller: Caller,
    (filter, span): (EntryFilter, Span),
    rows_of: impl Fn(StoredEntry) -> Vec<T> + Send + Sync + 'static,
) -> Reply {
    let Exports { slots, by_tenant, by_account } = &intake.exports;
    let busy =
        || Problem::new(ProblemCode::Overloaded, "Too many files are being exported. Try again shortly.");
    let shares = (
        caller.own_account().map(|account| by_account.take(account).ok_or_else(busy)).transpose()?,
        by_tenant.take((filter.tenant, caller.own_account().is_some())).ok_or_else(busy)?,
        slots.clone().try_acquire_owned().map_err(|_| busy())?,
    );
    let mut export = stored(intake.store.export(filter, span)).await?;
    let mut page = stored(export.next_page()).await?;

    // The body is not polled while the client does not read, so only a task of its own can give up on one.
    let (sender, mut chunks) = mpsc::channel(1);
    let write = async move {
        sender.send(Chunk::Rows(lines([T::HEADER]))).await.ok()?;
        while !page.is_empty() {
            let rows = lines(page.into_iter().flat_map(&rows_of).map(CsvRow::cells));
            timeout(LONGEST_STALL, sender.send(Chunk::Rows(rows))).await.ok()?.ok()?;
            page = stored(export.next_page()).await.ok().filter(|_| caller.is_valid(&intake))?;
        }
        drop((export, shares));
        sender.send(Chunk::End).await.ok()
    };
    tokio::spawn(timeout(LONGEST_EXPORT, write));

    // An error breaks the connection, so that a file that is cut short cannot pass for a whole one.
    let body = stream::poll_fn(move |context| {
        chunks.poll_recv(context).map(|chunk| match chunk {
            Some(Chunk::Rows(bytes)) => Some(Ok(bytes)),
            Some(Chunk::End) => None,
            None => Some(Err(std::io::Error::other("the export was cut short"))),
        })
    });
    let head = [
        (CONTENT_TYPE, "text/csv; charset=utf-8".to_owned()),
        (CONTENT_DISPOSITION, format!("attachment; filename=\"{}\"", T::FILE_NAME)),
        (CACHE_CONTROL, "no-store".to_owned()),
    ];
    Ok((head, Body::from_stream(body.fuse())).into_response())
}

enum Chunk {
    Rows(Bytes),
    End,
}

fn lines(rows: impl IntoIterator<Item: IntoIterator<Item: AsRef<[u8]>>>) -> Bytes {
    let mut writer = csv::WriterBuilder::new().terminator(csv::Terminator::CRLF).from_writer(Vec::new());
    rows.into_iter().for_each(|row| writer.write_record(row).expect("rows are of one length"));
    writer.into_inner().expect("memory takes any write").into()
}

/// A spreadsheet would run a cell that begins like a formula, and an apostrophe makes it text. One that begins with an
/// apostrophe gets another, so a program can always take the first away.
fn text(cell: impl Into<Option<String>>) -> String {
    let cell = cell.into().unwrap_or_default();
    if cell.trim_start().starts_with(['=', '+', '-', '@', '\'']) { format!("'{cell}") } else { cell }
}

fn time(at: Timestamp) -> String {
    at.to_rfc3339_opts(SecondsFormat::Micros, true)
}

fn or_blank(value: Option<impl ToString>) -> String {
    value.map(|value| value.to_string()).unwrap_or_default()
}

impl CsvRow for BookedFill {
    const FILE_NAME: &str = "fills.csv";
    #[rustfmt::skip]
    const HEADER: &[&str] = &[
        "ref", "intent_id", "account", "instrument", "side", "fill_id", "quantity", "price", "notional", "fees", "at",
        "kind", "fee", "fee_asset", "booked_at", "account_key",
    ];

    fn cells(self) -> Vec<String> {
        // A spreadsheet cannot add up JSON, so a fee in a single asset also gets columns of its own.
        let only_fee = self.fees.first_key_value().filter(|_| self.fees.len() == 1);
        vec![
            self.reference.to_string(),
            text(self.intent_id),
            text(self.account),
            text(self.instrument),
            self.side.to_string(),
            text(self.fill_id),
            self.quantity.to_string(),
            or_blank(self.price),
            self.notional.to_string(),
            serde_json::to_string(&self.fees).expect("amounts serialize"),
            time(self.at),
            self.kind.to_string(),
            or_blank(only_fee.map(|(_, fee)| fee)),
            text(only_fee.map(|(asset, _)| asset.clone())),
            time(self.booked_at),
            self.account_key.to_string(),
        ]
    }
}

impl CsvRow for Movement {
    const FILE_NAME: &str = "movements.csv";
    const HEADER: &[&str] = &["at", "account", "asset", "amount", "kind", "ref", "account_key"];

    fn cells(self) -> Vec<String> {
        vec![
            time(self.at),
            text(self.account),
            text(self.asset),
            self.amount.to_string(),
            self.kind.to_string(),
            or_blank(self.reference),
            self.account_key.to_string(),
        ]
    }
}
