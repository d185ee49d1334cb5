//! A venue, and when the ledger may trust that it knows all that the venue has done (invariant 12).
//!
//! A restored backup looks like a restart of PostgreSQL. After either, each venue is resynced: it voids the
//! commands that are still under way, and its feed is read to the end. Until then nothing is sent to it.

use crate::{DbState, Feature, Features, Incident, IncidentKind, Intent, Timestamp};
use chrono::TimeDelta;

/// One of a venue's journals, numbered from 1 in the order in which the ledger met them.
pub type Journal = i32;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Venue {
    pub name: String,
    pub url: String,
    /// The same engine with no real money, for drills.
    pub test_url: Option<String>,
    /// The environment variable, or else the file, from which the adapter reads the bearer token.
    pub token_env: Option<String>,
    pub token_file: Option<String>,
    /// The tenant file confirms that `url` is meant to be plain HTTP.
    pub allow_plain_http: bool,
    /// What is particular to its kind of link, as JSON. The rules know nothing of it.
    pub link_settings: Option<String>,
    pub answer_timeout: TimeDelta,
    pub escalate_after: TimeDelta,
    pub audit_interval: TimeDelta,
    /// The most commands that the ledger sends in any second.
    pub commands_per_second: Option<u32>,
    pub halted: bool,
    /// Out of use: it has no active intents, and nothing waits for it.
    pub retired: bool,

    pub can_query: bool,
    pub can_fence: bool,
    pub can_void: bool,
    /// As it last declared them.
    pub features: Features,
    pub link_up_since: Option<Timestamp>,
    pub journal_ids: Vec<String>,
    /// `None` until the venue has first answered.
    pub journal: Option<Journal>,
    /// Every command carries it. Asking the venue for a new one voids the commands that are still under way.
    pub generation: Option<String>,

    /// The start of the Postgres process for which old commands were voided and the feed was read to its end.
    pub synced_boot: Option<Timestamp>,
    /// Grows whenever that must be done afresh.
    pub sync_round: i32,
    /// History was lost, and the feed has not been replayed yet.
    pub replaying: bool,
}

impl Venue {
    /// The venue has no record of a send that PostgreSQL has forgotten. This is what a verdict of "never sent"
    /// and a withdrawal need.
    pub fn is_in_sync(&self, db: &DbState) -> bool {
        db.intact && (self.retired || self.synced_boot == Some(db.boot))
    }

    /// A permit also needs the journal that it is for and, where the venue can void, a generation.
    pub fn can_send(&self, db: &DbState) -> bool {
        !self.retired && self.is_in_sync(db) && self.journal.is_some() && !self.needs_generation()
    }

    /// While history is not intact a resync would not count, so it waits for [`Self::begin_replay`].
    pub fn needs_resync(&self, db: &DbState) -> bool {
        db.intact && !self.retired && (!self.is_in_sync(db) || self.needs_generation())
    }

    /// A feature that this order needs and that the venue has not declared.
    pub(crate) fn lacks_feature_for(&self, intent: &Intent) -> Option<Feature> {
        intent.order()?.features().find(|feature| !self.features.contains(feature))
    }

    fn needs_generation(&self) -> bool {
        self.can_void && self.generation.is_none()
    }

    /// PostgreSQL has restarted since the venue was last in sync, and no loss of history has been noticed yet.
    pub fn is_unchecked_since_restart(&self, db: &DbState) -> bool {
        self.synced_boot.is_some_and(|synced| synced != db.boot)
    }

    pub fn journal_named(&self, journal_id: &str) -> Option<Journal> {
        self.journal_ids.iter().zip(1..).find_map(|(id, journal)| (id == journal_id).then_some(journal))
    }

    pub fn is_on_journal(&self, journal_id: &str) -> bool {
        self.journal.is_some() && self.journal == self.journal_named(journal_id)
    }

    /// Takes `journal_id` as the venue's journal. If the venue had another, it has lost history: it is halted,
    /// and the incident is returned.
    #[must_use]
    pub fn meet_journal(&mut self, journal_id: &str) -> Option<Incident> {
        if self.is_on_journal(journal_id) {
            return None;
        }
        if self.journal_named(journal_id).is_none() {
            self.journal_ids.push(journal_id.into());
        }
        let earlier = self.journal;
        self.journal = self.journal_named(journal_id);
        let earlier = self.journal_ids.get(usize::try_from(earlier? - 1).ok()?)?;
        let detail = format!("The venue has lost history: its journal was {earlier}, and is {journal_id}.");
        Some(self.halt(IncidentKind::JournalChanged, detail))
    }

    /// The venue called a command void. If that was under the current generation, something else is using this
    /// ledger's token, or this is a stale copy of the ledger. The venue is then halted.
    #[must_use]
    pub fn notice_void(&mut self, generation: &str, db: &DbState) -> Option<Incident> {
        let is_current = self.generation.as_deref() == Some(generation) && self.synced_boot == Some(db.boot);
        // It names the generation, because a halt for the same reason as one in force would add none.
        let detail = format!(
            "The venue voided the ledger's current generation, {generation}. Something else may be using its token."
        );
        is_current.then(|| self.halt(IncidentKind::GenerationVoid, detail))
    }

    /// The database has lost history, so admissions wait too, until the feed has been replayed.
    pub fn begin_replay(&mut self) {
        self.replaying = true;
        self.begin_sync_round();
    }

    /// Takes the venue out of use. The caller has found no active intent at it, but that count can be trusted only
    /// if the venue is in sync. Otherwise the returned incident keeps its tenants' withdrawals waiting.
    #[must_use]
    pub fn retire(&mut self, db: &DbState) -> Option<Incident> {
        let detail = "The venue was retired while it was not in sync, so it may have orders or trades that the \
                      ledger lacks. Compare the balances with the venue's statement.";
        let incident = (!self.is_in_sync(db))
            .then(|| Incident::at_venue(IncidentKind::RetiredOutOfSync, &self.name, self.sync_round, detail));
        (self.retired, self.link_up_since) = (true, None);
        // The database may lose history while nobody reads this venue's feed, so a return starts with a replay.
        self.begin_replay();
        incident
    }

    /// Whether admissions wait for its feed to be replayed.
    pub(crate) fn holds_up_admissions(&self) -> bool {
        self.replaying && !self.retired
    }

    /// False if a later round has begun since the generation was asked for. That round will get its own.
    pub fn keep_generation(&mut self, generation: &str, round: i32) -> bool {
        if self.sync_round == round {
            self.generation = Some(generation.into());
        }
        self.sync_round == round
    }

    /// Old commands were voided and the feed was read to its end, in `round` and while the PostgreSQL process
    /// that started at `boot` ran. If anything was lost again meanwhile, that does not count.
    pub fn finish_sync(&mut self, round: i32, boot: Timestamp, db: &DbState) {
        if db.intact && (self.sync_round, db.boot) == (round, boot) {
            self.synced_boot = Some(boot);
            self.replaying = false;
        }
    }

    fn halt(&mut self, kind: IncidentKind, detail: String) -> Incident {
        let incident = Incident::at_venue(kind, &self.name, self.sync_round, detail);
        self.halted = true;
        self.begin_sync_round();
        incident
    }

    fn begin_sync_round(&mut self) {
        self.synced_boot = None;
        self.sync_round += 1;
    }
}
