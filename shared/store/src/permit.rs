//! The two bare conditional updates: the claim, and the send permit (invariant 3).

use crate::rows::{Columns, Query, by_keys, column};
use crate::{Error, Result, Session};
use domain::{Action, IntentKey, PayloadHash, Ref, Submission};
use protocol::topics::{Announcement, Envelope};
use protocol::venue::Command;
use sqlx::postgres::PgRow;
use sqlx::{PgConnection, Row, raw_sql};
use uuid::Uuid;

/// The right to send once. It is not `Clone`, and only this module makes one, after it saw the commit.
#[must_use = "a dropped permit leaves its intent UNKNOWN"]
pub struct SendPermit {
    /// Its place among the commands that were asked about.
    pub ordinal: usize,
    command: Command,
}

impl SendPermit {
    pub fn spend(self) -> Command {
        self.command
    }

    pub fn generation(&self) -> Option<&str> {
        self.command.generation.as_deref()
    }

    pub fn continue_trace(&mut self, traceparent: Option<String>) {
        self.command.traceparent = traceparent;
    }
}

/// Binds key, epoch and order of arrival, in lock order. A message with no epoch matches no intent.
fn in_lock_order<'a, T>(
    sql: &'static str,
    batch: &'a [Envelope<T>],
    key: fn(&T) -> IntentKey,
) -> (Query<'static>, Vec<&'a Envelope<T>>) {
    let mut sorted: Vec<_> = batch.iter().zip(0..).collect();
    sorted.sort_unstable_by_key(|(envelope, ordinal)| (key(&envelope.message), *ordinal));
    let statement = by_keys(sql, &sorted, |(envelope, _)| key(&envelope.message))
        .bind(column(&sorted, |(envelope, _)| {
            envelope.claim_epoch.and_then(|epoch| i32::try_from(epoch).ok())
        }))
        .bind(column(&sorted, |(_, ordinal): &(_, i32)| *ordinal));
    (statement, column(&sorted, |(envelope, _)| *envelope))
}

impl Session {
    /// Returns how many claims were won.
    pub async fn claim(&mut self, announcements: &[Envelope<Announcement>]) -> Result<usize> {
        attempt!(self, |db| claim(db, announcements))
    }

    /// The permits that were won, in the order of `commands`. After an error some may have been taken:
    /// those are never sent and never issued again, and their intents become UNKNOWN.
    pub async fn take_permits(
        &mut self,
        venue: &str,
        commands: &[Envelope<IntentKey>],
    ) -> Result<Vec<SendPermit>> {
        let rows = attempt!(self, |db| async {
            let (statement, _) = in_lock_order(include_str!("sql/permit.sql"), commands, |key| *key);
            // `fetch_all` returns only after the commit; streamed rows could come before it.
            crate::confirmed(statement.bind(venue).fetch_all(db)).await
        })?;
        let mut permits = rows.iter().map(|row| permit(row, commands)).collect::<Result<Vec<_>>>()?;
        permits.sort_unstable_by_key(|permit| permit.ordinal);
        Ok(permits)
    }
}

async fn claim(db: &mut PgConnection, announcements: &[Envelope<Announcement>]) -> Result<usize> {
    let command = |announced: &&Envelope<Announcement>| {
        let Envelope { claim_epoch, trace, message: Announcement { intent, lane, .. }, .. } = announced;
        let claim_epoch = claim_epoch.map(|epoch| epoch.saturating_add(1));
        let command = Envelope { lane: *lane, claim_epoch, trace: trace.clone(), message: intent };
        serde_json::to_string(&command).expect("a command serializes")
    };
    let (statement, sorted) = in_lock_order(include_str!("sql/claim.sql"), announcements, |it| it.intent);
    // Whatever is on a topic may be garbage, and Postgres refuses a whole batch for one NUL.
    let venues = column(&sorted, |it| Some(it.message.venue.as_str()).filter(|venue| !venue.contains('\0')));
    let rows = statement.bind(venues).bind(column(&sorted, command)).fetch_all(&mut *db).await?;
    let won: i64 = rows[0].try_get(0)?;
    if won > 0 {
        raw_sql("NOTIFY outbox").execute(db).await?;
    }
    Ok(won as usize)
}

/// What goes to the venue comes from the row that the permit returned, never from Kafka.
fn permit(row: &PgRow, commands: &[Envelope<IntentKey>]) -> Result<SendPermit> {
    let mut row = Columns::of(row);
    let ordinal = row.count()? as usize;
    let (tenant, payload_hash) = (row.get()?, PayloadHash(row.get()?));
    let stored = Submission::parse(row.get::<&str>()?.as_bytes());
    let payload = stored.map_err(|_| Error::Link("a stored payload is unreadable".into()))?.payload;
    let common = Command {
        tenant,
        reference: commands[ordinal].message.reference,
        payload_hash,
        claim_epoch: commands[ordinal].claim_epoch.unwrap_or_default(),
        kind: payload.kind(),
        account: row.get()?,
        instrument: row.get()?,
        not_after: row.get()?,
        target_ref: row.get::<Option<Uuid>>()?.map(|target| Ref(target.into_bytes())),
        generation: row.get()?,
        side: None,
        order_type: None,
        quantity: None,
        price: None,
        time_in_force: None,
        post_only: None,
        expected_version: None,
        traceparent: None,
    };
    let command = match payload.action {
        Action::Place(order) => Command {
            side: Some(order.side),
            order_type: Some(order.order_type),
            quantity: Some(order.quantity),
            price: order.price,
            time_in_force: Some(order.time_in_force),
            post_only: Some(order.post_only),
            ..common
        },
        Action::Cancel { expected_version, .. } => Command { expected_version, ..common },
        Action::Amend { expected_version, quantity, price, .. } => {
            Command { expected_version: Some(expected_version), quantity, price, ..common }
        }
        Action::CancelAll { .. } => unreachable!("a cancel_all has no deadline, so it never gets a permit"),
    };
    Ok(SendPermit { ordinal, command })
}
