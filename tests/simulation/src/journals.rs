//! A venue loses its journal, and operators attest what its staff tell them (invariants 4 and 12).

use crate::Fault;
use crate::network::Message;
use crate::setup::MEMBER;
use crate::world::World;
use domain::{AttestationRefusal, Intent, IntentKey, Proof, Record, RecordStatus, State};
use reference_venue::engine::Engine;
use std::mem;

impl World<'_> {
    pub fn threaten_journal(&mut self) {
        // Rarer than other faults, or little would get as far as a venue.
        if self.dice.percent(25) && self.fires(Fault::JournalLost) {
            let venue = self.dice.below(self.exchanges.len());
            self.lose_journal(venue);
        }
        let attestable =
            self.db.intents.values().filter(|it| it.state == State::Unknown || it.state.is_open());
        if let Some(key) = self.dice.pick_any(&Vec::from_iter(attestable.map(|intent| intent.key)))
            && self.fires(Fault::Attested)
        {
            self.attest(key);
        }
    }

    fn lose_journal(&mut self, venue: usize) {
        tell!(self, "{} LOSES ITS JOURNAL", self.db.venues[venue].name);
        let exchange = &mut self.exchanges[venue];
        let journal_id = format!("{}+", exchange.engine.journal_id());
        let empty = Engine::new(journal_id, exchange.engine.rules.clone());
        exchange.lost.push(mem::replace(&mut exchange.engine, empty));
        exchange.forwarded = 0;
        for record in mem::take(&mut exchange.feed) {
            let key = self.db.key_at_venue(&record);
            self.witness.in_lost_journal.insert(key);
            // The order is gone. Only the venue's staff can say so, since the new journal has no record of it.
            if let Some(last) = self.witness.latest(key).filter(|last| last.status.state().is_open()) {
                let canceled = Record {
                    version: last.version + 1,
                    status: RecordStatus::Canceled,
                    last_fill: None,
                    ..last.clone()
                };
                self.witness.records.entry(key).or_default().push(canceled);
            }
        }
        self.in_a_while(Message::LinkCheck { venue });
    }

    /// Any reply can be the first from a new journal.
    pub fn meet_journal(&mut self, venue: usize) {
        let journal_id = self.exchanges[venue].engine.journal_id();
        if self.db.venues[venue].is_on_journal(journal_id) {
            return;
        }
        self.db.configure(|_, venues| {
            assert!(venues[venue].meet_journal(journal_id).is_some(), "it is not halted")
        });
        (self.db.feeds[venue], self.exchanges[venue].forwarded) = (0, 0);
        tell!(self, "adapter: {} is on a new journal, and is halted", self.db.venues[venue].name);
        self.in_a_while(Message::Resume);
    }

    /// Nothing but an attestation can settle what was sent to a journal that is lost.
    pub fn attest_what_journals_lost(&mut self) {
        let is_stranded = |intent: &&Intent| {
            let journal = self.db.venue_of(intent.key).and_then(|venue| self.db.venues[venue].journal);
            let was_sent_to_lost = intent.permit.is_some_and(|permit| permit.journal != journal);
            (intent.state == State::Unknown || intent.state.is_open())
                && (was_sent_to_lost || self.witness.in_lost_journal.contains(&intent.key))
        };
        for key in Vec::from_iter(self.db.intents.values().filter(is_stranded).map(|intent| intent.key)) {
            self.attest(key);
        }
    }

    /// The venue's staff give their latest record or, if they have none, fence the intent.
    fn attest(&mut self, key: IntentKey) {
        // A new journal applies the cancel of an order that it has never seen, and names no target. While the ledger
        // has that order open, it takes such a record only once the order's own fate has been attested.
        let is_applied_to_nothing = |it: &Record| it.status == RecordStatus::Applied && it.target.is_none();
        if self.witness.latest(key).is_some_and(is_applied_to_nothing)
            && let Some(order) = self.db.intents[&key].target_key()
            && self.db.intents[&order].state.is_open()
        {
            self.attest(order);
        }
        let proof = match self.witness.latest(key) {
            Some(latest) => {
                let fees = self.witness.records[&key].iter().rev().find_map(|record| record.fees.clone());
                Proof::Record(Box::new(Record { fees, ..latest.clone() }))
            }
            None => {
                let venue = self.db.venue_of(key).expect("it was sent to one");
                self.exchanges[venue].engine.fence(MEMBER, &self.db.tenant(key.tenant).name, key.reference);
                Proof::Fence
            }
        };
        tell!(
            self,
            "operators attest {}: version {:?}",
            self.name(key),
            proof.record().map(|record| record.version)
        );
        match self.db.attest(self.now, key, proof) {
            Ok(decided) => self.commit(&decided),
            // An earlier attestation or a record may have settled it, or the ledger has this version already.
            Err(AttestationRefusal::NotInDoubt(_) | AttestationRefusal::Outdated(_)) => {}
            Err(refusal) => panic!("a true attestation of {} was refused: {refusal}", self.name(key)),
        }
    }
}
