//! Writes what a book decided, and commits.

use super::statement::{Rows, Statement};
use super::{Decision, Outcome, messages};
use crate::Result;
use crate::rows::{array_literal, column, shelf, text, uuid};
use domain::{Decided, Entry, Incident, Intent, IntentId, Payload, Postings, Progress, Timestamp};
use sqlx::{PgConnection, query_scalar, raw_sql};

impl Decision<'_> {
    pub async fn commit(self) -> Result<Outcome> {
        let Self { db, book, advances } = self;
        let (catalog, now) = (book.catalog().clone(), book.moment().now);
        let mut decided = book.close();
        decided.postings.deduct_holds(advances);

        let mut statement = Statement::default();
        add_intents(&mut statement, &decided);
        add_steps(&mut statement, &decided);
        add_postings(&mut statement, &decided.postings, now);
        let has_mail = messages::add(&mut statement, &catalog, &decided);
        statement.execute(db).await?;
        open_incidents(db, &decided.incidents).await?;
        if decided.history_lost {
            crate::recovery::declare_lost(
                db,
                "a venue has a record of an intent that the ledger has no send permit for",
            )
            .await?;
        }
        // NOTIFY holds a cluster-wide lock through its commit, so it gets a transaction of its own.
        crate::confirmed(raw_sql(if has_mail { "COMMIT; NOTIFY outbox" } else { "COMMIT" }).execute(db))
            .await?;

        for run in decided.changes.chunk_by(|one, next| one.state == next.state) {
            metrics::counter!("ledger_steps_total", "state" => run[0].state.to_string())
                .increment(run.len() as u64);
        }
        Ok(Outcome { catalog, decided })
    }
}

type IntentRows<'s, 'a> = Rows<'s, 'a, &'a Intent>;

fn add_intents(statement: &mut Statement, decided: &Decided) {
    let those = |wanted: fn(&Entry) -> bool| {
        let mut intents: Vec<_> =
            decided.intents.values().filter(|it| wanted(it)).map(|it| &it.intent).collect();
        intents.sort_unstable_by_key(|intent| intent.key);
        intents
    };
    // No ON CONFLICT: if another transaction recorded one of these ids first, the whole batch is decided
    // again, and then finds it.
    with_binding(progress(statement, &those(|entry| entry.is_new)))
        .with("seq", |it| it.seq)
        .with("received_at", |it| it.received_at)
        .with("payload_hash", |it| it.hash.as_ref().map(|hash| hash.0.as_slice()))
        .with("target", |it| it.target.map(|target| uuid(target.0)))
        .with("deadline", |it| it.deadline)
        .with("claims::timestamptz[]", |it| array_literal(it.claims.iter().map(|at| at.to_rfc3339())))
        .insert("intent", "");
    progress(statement, &those(|entry| entry.is_changed && !entry.is_new && !entry.is_rebound))
        .update("intent");
    with_binding(progress(statement, &those(|entry| entry.is_rebound && !entry.is_new))).update("intent");
}

/// The key, and the columns that change as an intent moves.
fn progress<'s, 'a>(statement: &'s mut Statement, intents: &'a [&'a Intent]) -> IntentRows<'s, 'a> {
    let json = |progress| serde_json::to_string(progress).expect("progress serializes");
    statement
        .rows(intents)
        .with("ref", |it| uuid(it.key.reference.0))
        .with("tenant_id", |it| it.key.tenant.0)
        .with("state::intent_state", |it| text(&it.state))
        .with("shelf::intent_state", |it| text(&shelf(it.state)))
        .with("revision", |it| it.revision as i32)
        .with("permit_at", |it| it.permit.map(|permit| permit.at))
        .with("permit_journal", |it| it.permit.and_then(|permit| permit.journal))
        .with("changed_at", |it| it.changed_at)
        .with("due_at", |it| it.due_at)
        .with("venue_version", |it| it.progress.acknowledgment.as_ref().map(|stated| stated.version as i64))
        .with("doomed", |it| it.is_doomed())
        .with("cancel_pursued_since", |it| it.cancel_pursued_since())
        .with("unfiled_basis", |it| it.unfiled_basis.as_ref().map(text))
        .with("hold::numeric", |it| text(&it.hold))
        .with("traceparent", |it| it.traceparent.as_deref())
        .with("progress", |it| (it.progress != Progress::default()).then(|| json(&it.progress)))
}

/// The columns that say what an intent is and whose.
fn with_binding<'s, 'a>(rows: IntentRows<'s, 'a>) -> IntentRows<'s, 'a> {
    rows.with("intent_id", |it| it.id.as_ref().map(IntentId::expose))
        .with("payload", |it| it.payload.as_ref().map(Payload::canonical))
        .with("kind::intent_kind", |it| text(&it.kind))
        .with("account_key", |it| it.route.account_key.map(|key| uuid(key.0)))
        .with("account", |it| it.route.account.as_deref())
        .with("instrument", |it| it.route.instrument.as_deref())
        .with("side::order_side", |it| it.route.side.as_ref().map(text))
        .with("venue", |it| it.route.venue.as_deref())
}

fn add_steps(statement: &mut Statement, Decided { steps, .. }: &Decided) {
    statement
        .rows(steps)
        .with("ref", |(key, ..)| uuid(key.reference.0))
        .with("tenant_id", |(key, ..)| key.tenant.0)
        .with("revision", |(_, revision, _)| *revision as i32)
        .with("at", |(.., step)| step.at)
        .with("state::intent_state", |(.., step)| text(&step.state))
        .with("claim_epoch", |(.., step)| step.claim_epoch as i32)
        .with("venue_version", |(.., step)| step.version.map(|version| version as i64))
        .with("basis", |(.., step)| text(&step.basis))
        .with("fill_id", |(.., step)| step.fill.as_ref().map(|fill| fill.fill_id.as_str()))
        .with("fill_quantity::numeric", |(.., step)| step.fill.as_ref().map(|fill| text(&fill.quantity)))
        .with("fill_price::numeric", |(.., step)| step.fill.as_ref().map(|fill| text(&fill.price)))
        .insert("step", "");
}

/// Adds to balances and positions, in lock order.
fn add_postings(statement: &mut Statement, postings: &Postings, now: Timestamp) {
    const ADD_TO_BALANCE: &str = "
        ON CONFLICT (account_key, tenant_id, asset)
        DO UPDATE SET total = balance.total + excluded.total, held = balance.held + excluded.held";
    const ADD_TO_POSITION: &str = "
        ON CONFLICT (tenant_id, account_key, instrument) DO UPDATE
        SET net_quantity = position.net_quantity + excluded.net_quantity,
            changed_at = greatest(position.changed_at, excluded.changed_at)";
    statement
        .rows(&Vec::from_iter(&postings.balances))
        .with("tenant_id", |(balance, _)| balance.tenant.0)
        .with("account_key", |(balance, _)| uuid(balance.account.0))
        .with("asset", |(balance, _)| balance.of.as_str())
        .with("total::numeric", |(_, movement)| text(&movement.total))
        .with("held::numeric", |(_, movement)| text(&movement.held))
        .insert("balance", ADD_TO_BALANCE);
    statement
        .rows(&Vec::from_iter(&postings.positions))
        .with("tenant_id", |(position, _)| position.tenant.0)
        .with("account_key", |(position, _)| uuid(position.account.0))
        .with("instrument", |(position, _)| position.of.as_str())
        .with("net_quantity::numeric", |(_, quantity)| text(quantity))
        .with("changed_at", |_| now)
        .insert("position", ADD_TO_POSITION);
}

pub(crate) async fn post(db: &mut PgConnection, postings: &Postings, now: Timestamp) -> Result<()> {
    let mut statement = Statement::default();
    add_postings(&mut statement, postings, now);
    statement.execute(db).await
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
