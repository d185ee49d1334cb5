//! Writes what a book decided, and commits. Each statement takes arrays, so the number of round trips
//! does not grow with the batch.

use super::{Decision, Outcome, messages};
use crate::Result;
use crate::rows::{Query, by_holdings, by_keys, column, shelf, text, uuid};
use domain::{Decided, Entry, Incident, Intent, IntentId, Payload, Postings, Progress, Timestamp};
use sqlx::{PgConnection, query_scalar, raw_sql};

impl Decision<'_> {
    pub async fn commit(self) -> Result<Outcome> {
        let Self { db, book } = self;
        let (catalog, now) = (book.catalog().clone(), book.moment().now);
        let decided = book.close();

        write_intents(db, &decided).await?;
        write_steps(db, &decided).await?;
        post(db, &decided.postings, now).await?;
        open_incidents(db, &decided.incidents).await?;
        if decided.history_lost {
            crate::recovery::declare_lost(
                db,
                "a venue has a record of an intent that the ledger had not sent",
            )
            .await?;
        }
        let has_mail = messages::write(db, &catalog, &decided).await?;
        // NOTIFY holds a cluster-wide lock through its commit, so it gets a transaction of its own.
        raw_sql(if has_mail { "COMMIT; NOTIFY outbox" } else { "COMMIT" }).execute(db).await?;

        for run in decided.changes.chunk_by(|one, next| one.state == next.state) {
            metrics::counter!("ledger_steps_total", "state" => run[0].state.to_string())
                .increment(run.len() as u64);
        }
        Ok(Outcome { catalog, decided })
    }
}

async fn write_intents(db: &mut PgConnection, decided: &Decided) -> Result<()> {
    let those = |wanted: fn(&Entry) -> bool| {
        let mut intents: Vec<_> =
            decided.intents.values().filter(|it| wanted(it)).map(|it| &it.intent).collect();
        intents.sort_unstable_by_key(|intent| intent.key);
        Some(intents).filter(|intents| !intents.is_empty())
    };
    let statement = |sql, intents: &[&Intent]| by_keys(sql, intents, |intent| intent.key);

    if let Some(new) = those(|entry| entry.is_new) {
        let insert = statement(include_str!("../sql/insert_intents.sql"), &new);
        bind_binding(bind_progress(insert, &new), &new)
            .bind(column(&new, |it| it.seq))
            .bind(column(&new, |it| it.received_at))
            .bind(column(&new, |it| it.hash.as_ref().map(|hash| hash.0.as_slice())))
            .bind(column(&new, |it| it.target.map(|target| uuid(target.0))))
            .bind(column(&new, |it| it.deadline))
            .bind(column(&new, |it| !it.claims.is_empty()))
            .execute(&mut *db)
            .await?;
    }
    if let Some(changed) = those(|entry| entry.is_changed && !entry.is_new) {
        let update = statement(include_str!("../sql/update_intents.sql"), &changed);
        bind_progress(update, &changed).execute(&mut *db).await?;
    }
    if let Some(rebound) = those(|entry| entry.is_rebound && !entry.is_new) {
        let update = statement(include_str!("../sql/rebind_intents.sql"), &rebound);
        bind_binding(update, &rebound).execute(&mut *db).await?;
    }
    Ok(())
}

/// The columns that change as an intent moves.
fn bind_progress<'q>(statement: Query<'q>, intents: &[&Intent]) -> Query<'q> {
    let json = |progress| serde_json::to_string(progress).expect("progress serializes");
    statement
        .bind(column(intents, |it| text(&it.state)))
        .bind(column(intents, |it| text(&shelf(it.state))))
        .bind(column(intents, |it| it.revision as i32))
        .bind(column(intents, |it| it.permit.map(|permit| permit.at)))
        .bind(column(intents, |it| it.permit.and_then(|permit| permit.journal)))
        .bind(column(intents, |it| it.changed_at))
        .bind(column(intents, |it| it.due_at))
        .bind(column(intents, |it| it.progress.acknowledgment.as_ref().map(|stated| stated.version as i64)))
        .bind(column(intents, |it| it.is_doomed()))
        .bind(column(intents, |it| it.unfiled_basis.as_ref().map(text)))
        .bind(column(intents, |it| text(&it.hold)))
        .bind(column(intents, |it| it.traceparent.as_deref()))
        .bind(column(intents, |it| (it.progress != Progress::default()).then(|| json(&it.progress))))
}

/// The columns that say what an intent is and whose.
fn bind_binding<'q>(statement: Query<'q>, intents: &[&Intent]) -> Query<'q> {
    statement
        .bind(column(intents, |it| it.id.as_ref().map(IntentId::expose)))
        .bind(column(intents, |it| it.payload.as_ref().map(Payload::canonical)))
        .bind(column(intents, |it| text(&it.kind)))
        .bind(column(intents, |it| it.route.account_key.map(|key| uuid(key.0))))
        .bind(column(intents, |it| it.route.account.as_deref()))
        .bind(column(intents, |it| it.route.instrument.as_deref()))
        .bind(column(intents, |it| it.route.side.as_ref().map(text)))
        .bind(column(intents, |it| it.route.venue.as_deref()))
}

async fn write_steps(db: &mut PgConnection, Decided { steps, .. }: &Decided) -> Result<()> {
    const SQL: &str = "
        INSERT INTO step (tenant_id, ref, revision, at, state, claim_epoch, venue_version, basis,
                          fill_id, fill_quantity, fill_price)
        SELECT * FROM unnest($1::int[], $2::uuid[], $3::int[], $4::timestamptz[], $5::text[]::intent_state[],
            $6::int[], $7::bigint[], $8::text[], $9::text[], $10::text[]::numeric[], $11::text[]::numeric[])";
    if !steps.is_empty() {
        by_keys(SQL, steps, |(key, ..)| *key)
            .bind(column(steps, |(_, revision, _)| *revision as i32))
            .bind(column(steps, |(.., step)| step.at))
            .bind(column(steps, |(.., step)| text(&step.state)))
            .bind(column(steps, |(.., step)| step.claim_epoch as i32))
            .bind(column(steps, |(.., step)| step.version.map(|version| version as i64)))
            .bind(column(steps, |(.., step)| text(&step.basis)))
            .bind(column(steps, |(.., step)| step.fill.as_ref().map(|fill| fill.fill_id.as_str())))
            .bind(column(steps, |(.., step)| step.fill.as_ref().map(|fill| text(&fill.quantity))))
            .bind(column(steps, |(.., step)| step.fill.as_ref().map(|fill| text(&fill.price))))
            .execute(db)
            .await?;
    }
    Ok(())
}

/// Adds to balances and positions, in lock order.
pub(crate) async fn post(db: &mut PgConnection, postings: &Postings, now: Timestamp) -> Result<()> {
    const BALANCES: &str = "
        INSERT INTO balance AS b (tenant_id, account_key, asset, total, held)
        SELECT * FROM unnest($1::int[], $2::uuid[], $3::text[], $4::text[]::numeric[], $5::text[]::numeric[])
        ON CONFLICT (account_key, tenant_id, asset)
        DO UPDATE SET total = b.total + excluded.total, held = b.held + excluded.held";
    const POSITIONS: &str = "
        INSERT INTO position AS p (tenant_id, account_key, instrument, net_quantity, changed_at)
        SELECT *, $5 FROM unnest($1::int[], $2::uuid[], $3::text[], $4::text[]::numeric[])
        ON CONFLICT (tenant_id, account_key, instrument) DO UPDATE
        SET net_quantity = p.net_quantity + excluded.net_quantity, changed_at = greatest(p.changed_at, $5)";

    let balances = Vec::from_iter(&postings.balances);
    if !balances.is_empty() {
        by_holdings(BALANCES, &balances, |(balance, _)| balance)
            .bind(column(&balances, |(_, movement)| text(&movement.total)))
            .bind(column(&balances, |(_, movement)| text(&movement.held)))
            .execute(&mut *db)
            .await?;
    }
    let positions = Vec::from_iter(&postings.positions);
    if !positions.is_empty() {
        let quantities = column(&positions, |(_, quantity)| text(quantity));
        by_holdings(POSITIONS, &positions, |(position, _)| position)
            .bind(quantities)
            .bind(now)
            .execute(db)
            .await?;
    }
    Ok(())
}

/// A cause that already has an incident opens none.
pub(crate) async fn open_incidents(db: &mut PgConnection, incidents: &[Incident]) -> Result<()> {
    const SQL: &str = "
        INSERT INTO incident (kind, cause, venue, tenant_id, ref, detail, evidence)
        SELECT * FROM unnest($1::text[], $2::text[], $3::text[], $4::int[], $5::uuid[], $6::text[], $7::text[])
        ON CONFLICT (kind, cause) DO NOTHING RETURNING kind";
    if incidents.is_empty() {
        return Ok(());
    }
    let opened: Vec<String> = query_scalar(SQL)
        .bind(column(incidents, |it| text(&it.kind)))
        .bind(column(incidents, |it| it.cause.as_str()))
        .bind(column(incidents, |it| it.venue.as_deref()))
        .bind(column(incidents, |it| it.tenant.map(|tenant| tenant.0)))
        .bind(column(incidents, |it| it.reference.map(|reference| uuid(reference.0))))
        // It can quote a venue, and Postgres cannot store a NUL.
        .bind(column(incidents, |it| it.detail.replace('\0', "\\0")))
        .bind(column(incidents, |it| it.evidence.as_deref()))
        .fetch_all(db)
        .await?;
    for run in opened.chunk_by(|one, next| one == next) {
        tracing::warn!(kind = run[0], count = run.len(), "opening an incident");
    }
    Ok(())
}
