//! Writes what was decided, and commits.

use super::statement::Statement;
use super::{Committed, Decision, messages, postings};
use crate::rows::{array_literal, column, text, uuid};
use crate::{Error, Result};
use domain::{Decided, Incident, Intent, IntentId, LockedIntent, Progress, Tag, is_name};
use sqlx::{AssertSqlSafe, PgConnection, query_file_scalar, raw_sql};

impl Decision<'_> {
    pub async fn commit(self) -> Result<Committed> {
        let (db, state) = (self.tables.db, self.decider.db().clone());
        let decided = self.decider.close();

        forget_open_orders(db, &decided).await?;
        let mut statement = Statement::default();
        postings::add_assumed_holds(&mut statement, &decided.assumed_holds);
        add_intents(&mut statement, &decided);
        add_steps(&mut statement, &decided);
        add_venue_orders(&mut statement, &decided);
        add_usage(&mut statement, &decided);
        postings::add_sums(&mut statement, &decided.postings, state.now);
        postings::add_entries(&mut statement, &decided.postings.entries);
        messages::add(&mut statement, &state.catalog, &decided);
        let returned = statement.execute(db).await?;
        if returned.get(postings::COVERED_HOLDS)?.len() < decided.assumed_holds.len() {
            return Err(Error::FundsFellShort);
        }
        rebind_intents(db, &decided).await?;
        open_incidents(db, &decided.incidents).await?;
        if decided.history_lost {
            let because = "a venue has a record of an intent that the ledger has no send permit for";
            crate::recovery::declare_lost(db, because).await?;
        }
        // A notification holds a cluster-wide lock through its commit, so it gets a transaction of its own. That one
        // must not fail in a way that makes the decision run again.
        let commit = match returned.get(messages::OUTBOX_IDS)? {
            ids if ids.is_empty() => "COMMIT".into(),
            ids => {
                format!("COMMIT; SET LOCAL lock_timeout = 0; EXECUTE notify_relay('{}')", array_literal(ids))
            }
        };
        crate::confirmed(raw_sql(AssertSqlSafe(commit)).execute(db)).await?;

        for run in decided.changes.chunk_by(|one, next| one.state == next.state) {
            metrics::counter!("ledger_steps_total", "state" => run[0].state.to_string())
                .increment(run.len() as u64);
        }
        Ok(Committed { catalog: state.catalog, decided })
    }
}

/// In lock order.
fn intents_where(decided: &Decided, wanted: fn(&LockedIntent) -> bool) -> Vec<&Intent> {
    let mut intents = Vec::from_iter(decided.intents.values().filter(|it| wanted(it)).map(|it| &it.intent));
    intents.sort_unstable_by_key(|intent| intent.key);
    intents
}

fn venue_version(intent: &Intent) -> Option<i64> {
    intent.progress.acknowledgment.as_ref().map(|merged| merged.version as i64)
}

fn progress(Intent { progress, .. }: &Intent) -> Option<String> {
    (*progress != Progress::default()).then(|| serde_json::to_string(progress).expect("progress serializes"))
}

fn features(intent: &Intent) -> Option<String> {
    let mut features = intent.order()?.features().peekable();
    features.peek().is_some().then(|| array_literal(features))
}

fn add_intents(statement: &mut Statement, decided: &Decided) {
    add_part!(statement, "sql/insert_intents.sql", it in intents_where(decided, |entry| entry.is_new), {
        "ref": uuid(it.key.reference.0),
        "tenant_id": it.key.tenant.0,
        "seq": it.seq,
        "received_at": it.received_at,
        "payload_hash": it.hash.as_ref().map(|hash| hash.0.as_slice()),
        "target": it.target.map(|target| uuid(target.0)),
        "deadline": it.deadline,
        "claims": array_literal(it.claims.iter().map(|at| at.to_rfc3339())),
        "intent_id": it.id.as_ref().map(IntentId::expose),
        "payload": it.payload_text.as_deref(),
        "kind": text(&it.kind),
        "account_key": it.route.account_key.map(|key| uuid(key.0)),
        "account": it.route.account.as_deref(),
        "instrument": it.route.instrument.as_deref(),
        "side": it.route.side.as_ref().map(text),
        "venue": it.route.venue.as_deref(),
        "state": text(&it.state),
        "revision": it.revision as i32,
        "changed_at": it.changed_at,
        "due_at": it.due_at,
        "venue_version": venue_version(it),
        "cancel_requested": it.is_cancel_requested(),
        "cancel_pursued_since": it.cancel_pursued_since(),
        "last_step_basis": it.last_step_basis.as_ref().map(text),
        "hold": text(&it.hold),
        "traceparent": it.traceparent.as_ref().map(text),
        "progress": progress(it),
        "format": it.format(),
        "tag": it.tag().map(Tag::expose),
        "features": features(it),
        "actor": it.actor.as_ref().map(|actor| serde_json::to_string(actor).expect("an actor serializes")),
    });
    add_part!(statement, "sql/update_intents.sql", it in intents_where(decided, |entry| entry.is_changed && !entry.is_new), {
        "ref": uuid(it.key.reference.0),
        "tenant_id": it.key.tenant.0,
        "state": text(&it.state),
        "revision": it.revision as i32,
        "changed_at": it.changed_at,
        "due_at": it.due_at,
        "venue_version": venue_version(it),
        "cancel_requested": it.is_cancel_requested(),
        "cancel_pursued_since": it.cancel_pursued_since(),
        "last_step_basis": it.last_step_basis.as_ref().map(text),
        "hold": text(&it.hold),
        "traceparent": it.traceparent.as_ref().map(text),
        "progress": progress(it),
        "format": it.format(),
    });
}

/// In a statement of its own, since the main one has updated the same rows.
async fn rebind_intents(db: &mut PgConnection, decided: &Decided) -> Result<()> {
    let mut statement = Statement::default();
    add_part!(statement, "sql/rebind_intents.sql", it in intents_where(decided, |entry| entry.is_rebound && !entry.is_new), {
        "ref": uuid(it.key.reference.0),
        "tenant_id": it.key.tenant.0,
        "intent_id": it.id.as_ref().map(IntentId::expose),
        "payload": it.payload_text.as_deref(),
        "kind": text(&it.kind),
        "account_key": it.route.account_key.map(|key| uuid(key.0)),
        "account": it.route.account.as_deref(),
        "instrument": it.route.instrument.as_deref(),
        "side": it.route.side.as_ref().map(text),
        "venue": it.route.venue.as_deref(),
        "tag": it.tag().map(Tag::expose),
    });
    statement.execute(db).await.map(drop)
}

fn add_steps(statement: &mut Statement, decided: &Decided) {
    add_part!(statement, "sql/insert_steps.sql", (key, revision, step) in &decided.steps, {
        "ref": uuid(key.reference.0),
        "tenant_id": key.tenant.0,
        "revision": *revision as i32,
        "at": step.at,
        "state": text(&step.state),
        "claim_epoch": step.claim_epoch as i32,
        "venue_version": step.version.map(|version| version as i64),
        "basis": text(&step.basis),
        "fill_id": step.fill.as_ref().map(|fill| fill.fill_id.as_str()),
        "fill_quantity": step.fill.as_ref().map(|fill| text(&fill.quantity)),
        "fill_price": step.fill.as_ref().map(|fill| text(&fill.price)),
    });
}

fn add_venue_orders(statement: &mut Statement, decided: &Decided) {
    // An id that nobody could type need not be found, and might not fit the index.
    let ids = Vec::from_iter(decided.venue_order_ids.iter().filter(|(_, id)| is_name(id)));
    add_part!(statement, "sql/insert_venue_orders.sql", (key, id) in ids, {
        "venue_order_id": id.as_str(),
        "tenant_id": key.tenant.0,
        "ref": uuid(key.reference.0),
    });
}

fn add_usage(statement: &mut Statement, decided: &Decided) {
    add_part!(statement, "sql/update_usage.sql", (account, usage) in &decided.usage, {
        "tenant_id": account.tenant.0,
        "account_key": uuid(account.key.0),
        "open_orders": usage.open_orders.map(u32::cast_signed),
        "rate_used_until": usage.rate_used_until,
    });
}

/// In a statement of its own, ahead of the main one, because an admission locks an account's usage before its balances.
async fn forget_open_orders(db: &mut PgConnection, decided: &Decided) -> Result<()> {
    let mut statement = Statement::default();
    add_part!(statement, "sql/forget_open_orders.sql", account in &decided.accounts_to_recount, {
        "tenant_id": account.tenant.0,
        "account_key": uuid(account.key.0),
    });
    statement.execute(db).await.map(drop)
}

pub(crate) async fn open_incidents(db: &mut PgConnection, incidents: &[Incident]) -> Result<()> {
    if incidents.is_empty() {
        return Ok(());
    }
    let opened = query_file_scalar!(
        "sql/open_incidents.sql",
        &column(incidents, |it| text(&it.kind)),
        column(incidents, |it| it.cause.as_str()) as _,
        column(incidents, |it| it.venue.as_deref()) as _,
        column(incidents, |it| it.tenant.map(|tenant| tenant.0)) as _,
        column(incidents, |it| it.reference.map(|reference| uuid(reference.0))) as _,
        // It can quote a venue, and PostgreSQL cannot store a NUL.
        &column(incidents, |it| it.detail.replace('\0', "\\0")),
        column(incidents, |it| it.evidence.as_deref()) as _,
    )
    .fetch_all(db)
    .await?;
    for run in opened.chunk_by(|one, next| one == next) {
        tracing::warn!(kind = run[0], count = run.len(), "opening an incident");
    }
    Ok(())
}
