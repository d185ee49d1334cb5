//! The two bare conditional updates: the claim, and the send permit (invariant 3).

use crate::rows::{bytes, column, key_columns, reference};
use crate::{Error, Result, Store};
use domain::{Command, Instruction, IntentKey, LATEST_FORMAT, PayloadHash, Ref, Submission};
use protocol::topics::{Announcement, Claimed, Envelope};
use sqlx::{PgConnection, query_file};
use uuid::Uuid;

/// The right to send once. It is not `Clone`, and only this crate makes one, after it saw the commit.
#[must_use = "a dropped permit leaves its intent UNKNOWN"]
pub struct SendPermit<T = Command> {
    /// Its place among the commands that were asked about.
    pub ordinal: usize,
    content: T,
}

impl<T> SendPermit<T> {
    pub(crate) fn committed(won: Vec<(usize, T)>) -> Vec<Self> {
        won.into_iter().map(|(ordinal, content)| Self { ordinal, content }).collect()
    }

    pub fn spend(self) -> T {
        self.content
    }
}

impl SendPermit {
    pub fn generation(&self) -> Option<&str> {
        self.content.generation.as_deref()
    }
}

/// A batch of messages as array parameters, in lock order.
struct Batch<'a, T> {
    envelopes: Vec<&'a Envelope<T>>,
    tenants: Vec<i32>,
    refs: Vec<Uuid>,
    /// A message with no epoch matches no intent.
    epochs: Vec<Option<i32>>,
    /// Each message's place in the order of arrival.
    ordinals: Vec<i32>,
}

impl<'a, T> Batch<'a, T> {
    fn new(messages: &'a [Envelope<T>], key: fn(&T) -> IntentKey) -> Self {
        let mut sorted = Vec::from_iter(messages.iter().zip(0..));
        sorted.sort_unstable_by_key(|(envelope, ordinal)| (key(&envelope.message), *ordinal));
        let (envelopes, ordinals): (Vec<_>, _) = sorted.into_iter().unzip();
        let (tenants, refs) = key_columns(envelopes.iter().map(|envelope| key(&envelope.message)));
        let epochs = column(&envelopes, |envelope| i32::try_from(envelope.claim_epoch?).ok());
        Self { envelopes, tenants, refs, epochs, ordinals }
    }
}

/// The columns of an intent from which its command is built.
pub(crate) struct StoredCommand {
    pub tenant: String,
    pub payload_hash: Vec<u8>,
    pub payload: String,
    pub account: Option<String>,
    pub target: Option<Uuid>,
    pub symbol: Option<String>,
}

impl Store {
    /// Returns how many claims were won.
    pub async fn claim(&self, announcements: &[Envelope<Announcement>]) -> Result<usize> {
        retry_on_conflict!(self, |db| claim(db, announcements))
    }

    /// The permits that were won, in the order of `commands`. After an error some may have been taken:
    /// those are never sent and never issued again, and their intents become UNKNOWN.
    pub async fn take_permits(
        &self,
        venue: &str,
        commands: &[Envelope<IntentKey>],
    ) -> Result<Vec<SendPermit>> {
        retry_on_conflict!(self, |db| take(db, venue, commands)).map(SendPermit::committed)
    }
}

async fn claim(db: &mut PgConnection, announcements: &[Envelope<Announcement>]) -> Result<usize> {
    let Batch { envelopes, tenants, refs, epochs, ordinals } = Batch::new(announcements, |it| it.intent);
    // Whatever is on a topic may be garbage, and PostgreSQL refuses a whole batch for one NUL.
    let venues =
        column(&envelopes, |it| Some(it.message.venue.as_str()).filter(|venue| !venue.contains('\0')));
    let commands = column(&envelopes, |announced| {
        let Envelope { claim_epoch, trace, message: Announcement { intent, lane, purpose, .. }, .. } =
            announced;
        let claim_epoch = claim_epoch.map(|epoch| epoch.saturating_add(1));
        let message = Claimed { intent: *intent, purpose: *purpose };
        let command = Envelope { lane: *lane, claim_epoch, trace: trace.clone(), message };
        serde_json::to_string(&command).expect("a command serializes")
    });
    let claim = query_file!("sql/claim.sql", &tenants, &refs, epochs as _, &ordinals, venues as _, &commands);
    Ok(claim.fetch_all(db).await?.iter().map(|row| row.won as usize).sum())
}

/// The commands that won a permit, in order, each with its place. They count once `db` has committed.
pub(crate) async fn take(
    db: &mut PgConnection,
    venue: &str,
    commands: &[Envelope<IntentKey>],
) -> Result<Vec<(usize, Command)>> {
    let Batch { tenants, refs, epochs, ordinals, .. } = Batch::new(commands, |key| *key);
    let statement =
        query_file!("sql/permit.sql", &tenants, &refs, epochs as _, &ordinals, LATEST_FORMAT, venue);
    let mut won = Vec::new();
    // `fetch_all` returns only after the commit; streamed rows could come before it.
    for row in crate::confirmed(statement.fetch_all(db)).await? {
        // The ref and the epoch are those that the row was found to have. All else comes from the row itself.
        let (ordinal, asked) = (row.ordinal as usize, &commands[row.ordinal as usize]);
        let (tenant, payload_hash, payload) = (row.tenant, row.payload_hash, row.payload);
        let stored = StoredCommand {
            tenant,
            payload_hash,
            payload,
            account: row.account,
            target: row.target,
            symbol: row.symbol,
        };
        match stored.into_command(asked.message.reference) {
            Ok(command) => {
                let claim_epoch = asked.claim_epoch.unwrap_or_default();
                won.push((
                    ordinal,
                    Command { claim_epoch, not_after: row.deadline, generation: row.generation, ..command },
                ));
            }
            Err(error) => {
                tracing::error!(r#ref = %asked.message.reference, %error, "a permit cannot be used")
            }
        }
    }
    won.sort_unstable_by_key(|(ordinal, _)| *ordinal);
    Ok(won)
}

impl StoredCommand {
    pub fn into_command(self, own: Ref) -> Result<Command> {
        let stored = Submission::parse(self.payload.as_bytes()).map_err(|_| Error::Corrupt("payload"))?;
        let instruction =
            Instruction::new(stored.payload.action, self.account, self.symbol, self.target.map(reference));
        Ok(Command {
            tenant: self.tenant,
            reference: own,
            payload_hash: PayloadHash(bytes(self.payload_hash)?),
            claim_epoch: 0,
            instruction: instruction.ok_or(Error::Corrupt("route"))?,
            not_after: None,
            generation: None,
            traceparent: None,
        })
    }
}
