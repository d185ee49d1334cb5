//! Loads a book with the requests that a step needs.

use crate::permit::StoredCommand;
use crate::rows::{bytes, column, intent_key, key_columns, reference, uuid};
use crate::{Error, Result, Store};
use chrono::TimeDelta;
use domain::{Command, Incident, IncidentKind, IntentKey, PayloadHash, Ref, TenantId};
use fix_orders::{Book, Context, Execution, LoggedMessage, MessageLog, Owner, Report, Request};
use protocol::operator::FixMessage;
use sqlx::{PgConnection, query, query_file, query_scalar};
use std::collections::{HashMap, HashSet};
use std::ops::RangeInclusive;

const OPEN_ORDERS_PER_PAGE: i64 = 200;

/// Requests by their ClOrdIDs, and by their intents.
#[derive(Default)]
pub(super) struct Lookup {
    pub ids: Vec<String>,
    pub keys: Vec<IntentKey>,
}

impl Store {
    pub async fn load_fix_intents(
        &self,
        book: &mut Book,
        keys: &[IntentKey],
        context: Context<'_>,
    ) -> Result<()> {
        let lookup = Lookup { ids: Vec::new(), keys: keys.into() };
        retry_on_conflict!(self, |db| read_for_sending(db, book, &lookup, context))
    }

    /// All that these reports are about. `skipped` are outbound numbers that have had a gap fill.
    pub async fn load_fix_reports(
        &self,
        book: &mut Book,
        reports: &[Report],
        skipped: &[RangeInclusive<u64>],
        context: Context<'_>,
    ) -> Result<()> {
        // The usual report acknowledges a request that the book still has.
        let is_loaded = |report: &Report| {
            report.cl_ord_id.as_ref().is_some_and(|id| book.request(id).is_some())
                && report.exec_ids().next().is_none()
        };
        if skipped.is_empty() && reports.iter().all(is_loaded) {
            return Ok(());
        }
        retry_on_conflict!(self, |db| async {
            read_for_reports(db, book, reports, skipped, context).await?;
            read_executions(db, book, reports, context).await
        })
    }

    /// The command that went out under this ClOrdID.
    pub async fn fix_command(&self, venue: &str, cl_ord_id: &str) -> Result<Option<Command>> {
        let mut db = self.pool.acquire().await?;
        let find = query_scalar!(
            "SELECT ref FROM fix_request WHERE (cl_ord_id, venue) = ($1, $2)",
            cl_ord_id,
            venue
        );
        let Some(own) = find.fetch_optional(&mut *db).await?.flatten().map(reference) else {
            return Ok(None);
        };
        Ok(find_intents(&mut db, venue, &[own..=own]).await?.pop().map(|(_, command, _)| command))
    }

    /// The intents that are unanswered or open.
    pub async fn active_fix_intents(&self, venue: &str) -> Result<Vec<IntentKey>> {
        let rows = query!(
            r#"SELECT tenant_id AS "tenant_id!", ref AS "reference!" FROM fix_request
               WHERE venue = $1 AND is_active AND tenant_id IS NOT NULL"#,
            venue
        );
        Ok(column(&rows.fetch_all(&self.pool).await?, |row| intent_key(row.tenant_id, row.reference)))
    }

    /// A page of a tenant's active orders, each with the cursor that follows it.
    pub async fn active_fix_orders(
        &self,
        venue: &str,
        tenant: TenantId,
        after: &str,
    ) -> Result<Vec<(String, IntentKey)>> {
        let rows = query!(
            r#"SELECT cl_ord_id, ref AS "reference!" FROM fix_request
               WHERE (venue, tenant_id) = ($1, $2) AND is_active AND cl_ord_id > $3 AND order_id IS NULL AND seq_num IS NULL
               ORDER BY cl_ord_id LIMIT $4"#,
            venue,
            tenant.0,
            after,
            OPEN_ORDERS_PER_PAGE,
        );
        let rows = rows.fetch_all(&self.pool).await?.into_iter();
        Ok(rows.map(|row| (row.cl_ord_id, intent_key(tenant.0, row.reference))).collect())
    }

    /// Opens an incident for each order whose trades have been missing for longer than `patience`.
    pub async fn report_missing_trades(&self, venue: &str, patience: TimeDelta) -> Result<()> {
        let mut tx = self.pool.begin().await?;
        let rows = query!(
            "UPDATE fix_request SET estimated_since = NULL
             WHERE venue = $1 AND estimated_since < now() - make_interval(secs => $2) RETURNING tenant_id, ref AS reference",
            venue,
            patience.as_seconds_f64(),
        );
        let detail = "The venue's CumQty includes trades that it has not reported. They are booked at its AvgPx, \
                      which is rounded, and without fees.";
        let incident = |(tenant, own)| {
            Incident::at_venue(IncidentKind::RecordConflict, venue, "missing trades", detail)
                .about(intent_key(tenant, own))
        };
        let owners =
            rows.fetch_all(&mut *tx).await?.into_iter().filter_map(|row| row.tenant_id.zip(row.reference));
        crate::decide::open_incidents(&mut tx, &Vec::from_iter(owners.map(incident))).await?;
        crate::commit(tx).await
    }

    /// The messages that are kept of these intents, oldest first.
    pub async fn fix_messages(&self, keys: &[IntentKey]) -> Result<Vec<FixMessage>> {
        let (tenants, refs) = key_columns(keys.iter().copied());
        let kept = query_scalar!(
            "SELECT messages FROM unnest($1::int[], $2::uuid[]) k (tenant_id, ref) JOIN fix_request USING (tenant_id, ref)",
            &tenants,
            &refs
        );
        let mut messages = Vec::new();
        for log in kept.fetch_all(&self.pool).await?.into_iter().flatten().map(MessageLog) {
            for LoggedMessage { at, is_inbound, text } in log.messages() {
                messages.push(FixMessage { at, is_inbound, text: text.into() });
            }
        }
        messages.sort_by_key(|message| message.at);
        Ok(messages)
    }
}

fn from_json<T: serde::de::DeserializeOwned>(json: &str) -> Result<T> {
    serde_json::from_str(json).map_err(|_| Error::Corrupt("FIX request"))
}

/// An intent among the keys that has a permit and no request is presumed sent.
pub(super) async fn read_for_sending(
    db: &mut PgConnection,
    book: &mut Book,
    lookup: &Lookup,
    context: Context<'_>,
) -> Result<()> {
    read(db, book, lookup, context.venue).await?;
    let missing = Vec::from_iter(lookup.keys.iter().filter(|key| book.request_of(**key).is_none()));
    let ranges = column(&missing, |key| key.reference..=key.reference);
    let mut intents = find_intents(db, context.venue, &ranges).await?;
    intents.retain(|(key, _, has_permit)| *has_permit && missing.contains(&key));
    presume_sent(db, book, intents, context).await
}

async fn read(
    db: &mut PgConnection,
    book: &mut Book,
    Lookup { ids, keys }: &Lookup,
    venue: &str,
) -> Result<()> {
    let ids = Vec::from_iter(ids.iter().map(String::as_str).filter(|id| book.request(id).is_none()));
    let (tenants, refs) = key_columns(keys.iter().copied().filter(|key| book.request_of(*key).is_none()));
    if ids.is_empty() && refs.is_empty() {
        return Ok(());
    }
    for row in
        query_file!("sql/read_fix_requests.sql", venue, ids as _, &tenants, &refs).fetch_all(db).await?
    {
        let mut request: Request = from_json(&row.state)?;
        (request.id, request.account) = (row.cl_ord_id, row.account);
        (request.messages, request.is_stored) = (row.messages.map(MessageLog), true);
        if let (Some(tenant_id), Some(own), Some(tenant)) = (row.tenant_id, row.reference, row.tenant) {
            let hash = row.payload_hash.map(bytes).transpose()?.map(PayloadHash);
            request.owner = Some(Owner { key: intent_key(tenant_id, own), tenant, hash });
        }
        book.load(request);
    }
    Ok(())
}

/// The intents whose refs lie in these ranges, each with its command and whether it has a permit.
async fn find_intents(
    db: &mut PgConnection,
    venue: &str,
    ranges: &[RangeInclusive<Ref>],
) -> Result<Vec<(IntentKey, Command, bool)>> {
    if ranges.is_empty() {
        return Ok(Vec::new());
    }
    let (low, high) = (column(ranges, |it| uuid(it.start().0)), column(ranges, |it| uuid(it.end().0)));
    let rows = query_file!("sql/find_fix_intents.sql", venue, &low, &high).fetch_all(db).await?;
    let readable = rows.into_iter().filter_map(|row| {
        let (key, tenant, payload_hash) =
            (intent_key(row.tenant_id, row.reference), row.tenant, row.payload_hash);
        let stored = StoredCommand {
            tenant,
            payload_hash,
            payload: row.payload,
            account: row.account,
            target: row.target,
            symbol: row.symbol,
        };
        Some((key, stored.into_command(key.reference).ok()?, row.has_permit))
    });
    Ok(readable.collect())
}

/// Makes requests of these intents, and of the orders that they are about if those have none either.
async fn presume_sent(
    db: &mut PgConnection,
    book: &mut Book,
    intents: Vec<(IntentKey, Command, bool)>,
    context: Context<'_>,
) -> Result<()> {
    let targets = intents
        .iter()
        .filter_map(|(key, command, _)| Some(IntentKey { reference: command.instruction.target()?, ..*key }));
    let mut targets = Lookup { ids: Vec::new(), keys: targets.collect() };
    read(db, book, &targets, context.venue).await?;
    targets.keys.retain(|key| book.request_of(*key).is_none());
    let mut all =
        find_intents(db, context.venue, &column(&targets.keys, |key| key.reference..=key.reference)).await?;
    all.retain(|(key, _, has_permit)| *has_permit && targets.keys.contains(key));
    all.extend(intents);
    // The ClOrdID may have a row already, under the ref that the ledger adopted it by.
    let ids = column(&all, |(key, ..)| context.dialect.cl_ord_id.of(key.reference));
    read(db, book, &Lookup { ids, keys: Vec::new() }, context.venue).await?;
    all.into_iter().for_each(|(key, command, _)| book.presume_sent(key, &command, context));
    Ok(())
}

async fn read_for_reports(
    db: &mut PgConnection,
    book: &mut Book,
    reports: &[Report],
    skipped: &[RangeInclusive<u64>],
    context: Context<'_>,
) -> Result<()> {
    let named = Vec::from_iter(reports.iter().flat_map(Report::ids).cloned());
    let lookup = Lookup { ids: named, keys: Vec::new() };
    read(db, book, &lookup, context.venue).await?;

    // After a restore the ledger may have an intent that the link has no record of sending.
    let form = context.dialect.cl_ord_id;
    let unknown = HashSet::<_>::from_iter(lookup.ids.iter().filter(|id| book.request(id).is_none()));
    let ranges = Vec::from_iter(unknown.iter().filter_map(|id| form.refs_of(id)));
    let mut intents = find_intents(db, context.venue, &ranges).await?;
    intents.retain(|(key, ..)| unknown.contains(&form.of(key.reference)));
    presume_sent(db, book, intents, context).await?;

    // These are rare, so they have no index, and are looked for among the active requests.
    let unmatched =
        Vec::from_iter(reports.iter().filter(|report| book.find(report, context.resets).is_none()));
    let numbers = unmatched.iter().filter_map(|report| report.ref_seq_num);
    let numbers =
        Vec::from_iter(numbers.chain(skipped.iter().flat_map(|range| [*range.start(), *range.end()])));
    let order_ids = Vec::from_iter(unmatched.iter().filter_map(|report| report.order_id.clone()));
    if numbers.is_empty() && order_ids.is_empty() {
        return Ok(());
    }
    let find = query_scalar!(
        "SELECT cl_ord_id FROM fix_request
         WHERE venue = $1 AND is_active AND (seq_num BETWEEN $2 AND $3 OR venue_order_id = ANY ($4))",
        context.venue,
        numbers.iter().min().map(|number| *number as i64),
        numbers.iter().max().map(|number| (*number).min(i64::MAX as u64) as i64),
        &order_ids,
    );
    let ids = find.fetch_all(&mut *db).await?;
    read(db, book, &Lookup { ids, keys: Vec::new() }, context.venue).await
}

async fn read_executions(
    db: &mut PgConnection,
    book: &mut Book,
    reports: &[Report],
    context: Context<'_>,
) -> Result<()> {
    let (mut orders, mut exec_ids) = (Vec::new(), Vec::new());
    // A report may have only a ClOrdID that an earlier one of these ties to its order.
    let mut orders_by_id = HashMap::new();
    for report in reports {
        let order = book.find(report, context.resets).map(Request::order_id);
        if let Some(order) = order.or_else(|| orders_by_id.get(report.cl_ord_id.as_ref()?).copied()) {
            orders_by_id.extend(report.cl_ord_id.iter().map(|id| (id, order)));
            exec_ids.extend(report.exec_ids().cloned());
            orders.resize(exec_ids.len(), order.to_owned());
        }
    }
    if orders.is_empty() {
        return Ok(());
    }
    let rows = query!(
        "SELECT e.order_id, e.exec_id, e.trade FROM unnest($2::text[], $3::text[]) k (order_id, exec_id)
         JOIN fix_execution e ON (e.order_id, e.exec_id, e.venue) = (k.order_id, k.exec_id, $1)",
        context.venue,
        &orders,
        &exec_ids,
    );
    for row in rows.fetch_all(db).await? {
        let trade = row.trade.as_deref().map(from_json).transpose()?;
        book.load_execution(Execution { order: row.order_id, exec_id: row.exec_id, trade });
    }
    Ok(())
}
