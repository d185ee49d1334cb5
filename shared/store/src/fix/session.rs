//! A session's owner and its sequence numbers. A number is committed before its message is written, and a report
//! before the inbound number passes it.

use super::requests::{self, Lookup};
use crate::decide::open_incidents;
use crate::permit::{self, SendPermit};
use crate::rows::{column, text, uuid};
use crate::{Error, Result, Store, confirmed};
use ::fix::{Message, Numbers};
use domain::{Incident, IncidentKind, IntentKey, Timestamp};
use fix_orders::{Book, Context, Dialect, Owner, Request, Reset};
use protocol::operator::SessionState;
use protocol::topics::Envelope;
use serde_json::value::{RawValue, to_raw_value};
use sqlx::{Connection, PgConnection, query, query_file, query_file_scalar, query_scalar};
use std::collections::HashMap;

/// One connection's hold on a session.
#[derive(Clone)]
pub struct FixSession {
    pub venue: String,
    pub journal_id: String,
    pub connection: i64,
    step: i64,
    pub numbers: Numbers,
    pub resets: i32,
    pub reset_wanted: bool,
    pub state: SessionState,
    last_cl_ord_id: i64,
    pub feed_end: u64,
}

/// What a permit is for. Without a message, the link has refused the request or has met its ClOrdID before.
pub struct FixRequest {
    pub tenant: String,
    pub cl_ord_id: String,
    pub message: Option<Message>,
}

/// A commit that has taken permits. Their messages have the outbound numbers before the session's next one, in order.
pub struct FixStep {
    pub session: FixSession,
    pub book: Book,
    pub permits: Vec<SendPermit<FixRequest>>,
}

impl Store {
    /// Says why there is no connection. Returns false if the session is stopped, which this does not change.
    pub async fn note_fix_state(
        &self,
        venue: &str,
        dialect: &Dialect,
        state: SessionState,
        detail: Option<&str>,
    ) -> Result<bool> {
        let note = query_scalar!(
            r#"INSERT INTO fix_session AS old (venue, session_id, state, detail) VALUES ($1, $2, $3, $4)
               ON CONFLICT (venue) DO UPDATE SET checked_at = now(),
                 state = CASE WHEN old.state = 'stopped' AND old.session_id = $2 THEN old.state ELSE $3 END,
                 detail = CASE WHEN old.state = 'stopped' THEN old.detail ELSE coalesce($4, old.detail) END
               RETURNING state <> 'stopped' AS "may_connect!""#,
            venue,
            dialect.session_id(),
            text(&state),
            detail,
        );
        Ok(note.fetch_one(&self.pool).await?)
    }

    /// Takes the session from any earlier owner. `None` if it is stopped. `period` is the start of the schedule's.
    pub async fn claim_fix_session(
        &self,
        venue: &str,
        dialect: &Dialect,
        period: Option<Timestamp>,
    ) -> Result<Option<FixSession>> {
        let (connection, mut tx) = (rand::random::<i64>(), self.pool.begin().await?);
        let claim = query_file!(
            "sql/claim_fix_session.sql",
            venue,
            connection,
            dialect.session_id(),
            period.filter(|_| dialect.reset == Reset::Schedule),
            dialect.reset == Reset::Logon,
        );
        let Some(row) = claim.fetch_optional(&mut *tx).await? else { return Ok(None) };
        if row.is_reset {
            // Only a venue that goes on from the stored numbers shows that a restart was no restore.
            suspect_loss(&mut tx, venue, "PostgreSQL restarted, and a FIX session's numbers were reset")
                .await?;
        }
        crate::commit(tx).await?;
        Ok(Some(FixSession {
            venue: venue.into(),
            journal_id: row.journal_id,
            connection,
            step: 0,
            numbers: Numbers {
                next_inbound: row.next_inbound as u64,
                next_outbound: row.next_outbound as u64,
            },
            resets: row.resets,
            reset_wanted: row.reset_wanted,
            state: SessionState::LoggingOn,
            last_cl_ord_id: row.last_cl_ord_id,
            feed_end: row.feed_end as u64,
        }))
    }

    /// The two sides disagree about the numbers, so nobody connects until an operator has set them. If the venue has
    /// had numbers from us that the database does not know of, the database has lost history (invariant 12).
    pub async fn stop_fix_session(
        &self,
        session: &FixSession,
        why: &str,
        venue_is_ahead: bool,
    ) -> Result<()> {
        const LOSS: &str = "a FIX venue has had messages that the database does not know of";
        let (venue, mut tx) = (&session.venue, self.pool.begin().await?);
        let stop = query_scalar!(
            "UPDATE fix_session SET state = 'stopped', detail = $3, connection = NULL, checked_at = now()
             WHERE (venue, connection) = ($1, $2) RETURNING has_logged_on",
            venue,
            session.connection,
            why,
        );
        let Some(has_logged_on) = stop.fetch_optional(&mut *tx).await? else { return Ok(()) };
        let detail = format!("The FIX session is stopped until an operator sets its numbers, because {why}.");
        let incident = Incident::at_venue(IncidentKind::SequenceMismatch, venue, session.connection, detail);
        open_incidents(&mut tx, &[incident]).await?;
        match (venue_is_ahead, has_logged_on) {
            (true, true) => crate::recovery::declare_lost(&mut tx, LOSS).await?,
            // The session may have been in use before this ledger had it.
            (true, false) => suspect_loss(&mut tx, venue, LOSS).await?,
            (false, _) => {}
        }
        crate::commit(tx).await
    }

    /// Commits the session's numbers with the book's changes, and returns their records as the feed has them. After an
    /// error the connection must be given up.
    pub async fn save_fix(
        &self,
        session: &FixSession,
        book: &Book,
    ) -> Result<(FixSession, Vec<Box<RawValue>>)> {
        retry_on_conflict!(self, |db| async {
            let changes = book.changes();
            if changes.incidents.is_empty() && !changes.has_unknown_id {
                return save(db, session, book).await;
            }
            let mut tx = db.begin().await?;
            let saved = save(&mut tx, session, book).await?;
            crate::commit(tx).await.map(|()| saved)
        })
    }

    /// Like [`Self::take_permits`], and commits each permit with its ClOrdID and its sequence number.
    pub async fn take_fix_permits(
        &self,
        session: &FixSession,
        book: &Book,
        commands: &[Envelope<IntentKey>],
        context: Context<'_>,
    ) -> Result<FixStep> {
        // A new ClOrdID has a row only after lost history. That row fails the commit, so only a retry looks for it.
        let mut is_retry = false;
        retry_on_conflict!(self, |db| {
            let looks_up_ids = std::mem::replace(&mut is_retry, true);
            take_permits(db, session.clone(), book.clone(), commands, looks_up_ids, context)
        })
    }
}

async fn take_permits(
    db: &mut PgConnection,
    mut session: FixSession,
    mut book: Book,
    commands: &[Envelope<IntentKey>],
    looks_up_ids: bool,
    context: Context<'_>,
) -> Result<FixStep> {
    let mut tx = db.begin().await?;
    let won = permit::take(&mut tx, &session.venue, commands).await?;
    let (mut ids, mut targets) = (Vec::new(), Vec::new());
    for (ordinal, command) in &won {
        let key = commands[*ordinal].message;
        ids.push(context.dialect.cl_ord_id.next(key.reference, &mut session.last_cl_ord_id, context.now));
        targets.extend(command.instruction.target().map(|reference| IntentKey { reference, ..key }));
    }
    let lookup = Lookup { ids: if looks_up_ids { ids.clone() } else { Vec::new() }, keys: targets };
    requests::read_for_sending(&mut tx, &mut book, &lookup, context).await?;

    let mut requests = Vec::new();
    for ((ordinal, command), cl_ord_id) in won.into_iter().zip(ids) {
        let next_outbound = &mut session.numbers.next_outbound;
        let message = book.send(&cl_ord_id, commands[ordinal].message, &command, *next_outbound, context);
        *next_outbound += u64::from(message.is_some());
        requests.push((ordinal, FixRequest { tenant: command.tenant, cl_ord_id, message }));
    }
    for request in book.changes().newly_owned.iter().filter_map(|id| book.request(id)) {
        save_owner(&mut tx, &session.venue, request).await?;
    }
    let (session, _) = save(&mut tx, &session, &book).await?;
    crate::commit(tx).await?;
    Ok(FixStep { session, book, permits: SendPermit::committed(requests) })
}

async fn save_owner(db: &mut PgConnection, venue: &str, request: &Request) -> Result<()> {
    let Some(Owner { key, hash, .. }) = &request.owner else { return Ok(()) };
    query!(
        "UPDATE fix_request SET ref = $3, tenant_id = $4, payload_hash = $5, account = $6, messages = ''
         WHERE (cl_ord_id, venue) = ($1, $2)",
        request.id,
        venue,
        uuid(key.reference.0),
        key.tenant.0,
        hash.as_ref().map(|hash| &hash.0[..]),
        request.account,
    )
    .execute(db)
    .await?;
    Ok(())
}

async fn save(
    db: &mut PgConnection,
    session: &FixSession,
    book: &Book,
) -> Result<(FixSession, Vec<Box<RawValue>>)> {
    fn json(value: &impl serde::Serialize) -> String {
        serde_json::to_string(value).expect("the link's state serializes")
    }
    fn unanswered_number(request: &&Request) -> Option<i64> {
        request.sent.filter(|_| !request.is_answered()).map(|sent| sent.seq_num as i64)
    }
    fn messages<'a>(request: &&'a Request) -> Option<&'a str> {
        Some(&request.messages.as_ref()?.0)
    }
    let changes = book.changes();
    let feed_end = session.feed_end + changes.records.len() as u64;
    let records = column(&changes.records, |record| to_raw_value(record).expect("a record serializes"));
    let (changed, new): (Vec<_>, Vec<_>) =
        changes.requests.iter().filter_map(|id| book.request(id)).partition(|request| request.is_stored);
    // A statement can write a row only once, so the last change to each counts.
    let executions =
        HashMap::<_, _>::from_iter(changes.executions.iter().map(|it| ((&it.order, &it.exec_id), it)));
    let executions = Vec::from_iter(executions.into_values());
    let statement = query_file_scalar!(
        "sql/save_fix.sql",
        session.venue,
        session.connection,
        session.step,
        session.numbers.next_inbound as i64,
        session.numbers.next_outbound as i64,
        session.last_cl_ord_id,
        feed_end as i64,
        text(&session.state),
        (!records.is_empty()).then(|| json(&records)),
        column(&new, |it| it.id.as_str()) as _,
        column(&new, |it| it.key().map(|key| uuid(key.reference.0))) as _,
        column(&new, |it| it.key().map(|key| key.tenant.0)) as _,
        column(&new, |it| Some(&it.owner.as_ref()?.hash.as_ref()?.0[..])) as _,
        column(&new, |it| Some(it.order_id()).filter(|order| *order != it.id)) as _,
        column(&new, |it| it.account.as_str()) as _,
        &column(&new, |it| it.is_active()),
        column(&new, unanswered_number) as _,
        column(&new, |it| it.venue_order_id()) as _,
        &column(&new, |it| it.is_estimated()),
        &column(&new, json),
        column(&new, messages) as _,
        column(&changed, |it| it.id.as_str()) as _,
        &column(&changed, |it| it.is_active()),
        column(&changed, unanswered_number) as _,
        column(&changed, |it| it.venue_order_id()) as _,
        &column(&changed, |it| it.is_estimated()),
        &column(&changed, json),
        column(&changed, messages) as _,
        column(&executions, |it| it.order.as_str()) as _,
        column(&executions, |it| it.exec_id.as_str()) as _,
        column(&executions, |it| it.trade.as_ref().map(json)) as _,
    );
    // `fetch_all` returns only after the commit.
    if confirmed(statement.fetch_all(&mut *db)).await? != [true] {
        return Err(Error::NotOwner);
    }
    open_incidents(db, &changes.incidents).await?;
    if changes.has_unknown_id {
        suspect_loss(
            db,
            &session.venue,
            "PostgreSQL restarted, and a FIX venue names a ClOrdID that it lacks",
        )
        .await?;
    }
    Ok((FixSession { step: session.step + 1, feed_end, ..session.clone() }, records))
}

/// Declares history lost if PostgreSQL has restarted since the venue was last in sync.
async fn suspect_loss(db: &mut PgConnection, venue: &str, because: &str) -> Result<()> {
    query!(
        "UPDATE ledger SET lost_because = $2 WHERE lost_because IS NULL
           AND (SELECT synced_boot <> pg_postmaster_start_time() FROM venue WHERE name = $1)",
        venue,
        because
    )
    .execute(db)
    .await?;
    Ok(())
}
