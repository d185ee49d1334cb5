//! Postgres restarts or goes back in time, and the ledger recovers (invariant 12).

use crate::Fault;
use crate::world::World;
use chrono::TimeDelta;
use domain::{Signal, Venue};
use std::mem;

impl World<'_> {
    pub fn threaten_history(&mut self) {
        if self.odds.may_lose_history() && self.older_copy.is_none() && self.dice.percent(20) {
            tell!(self, "a copy of the database is left behind");
            self.older_copy = Some(self.db.clone());
        } else if !self.dice.percent(25) {
            // Rarer than other faults, or little would get as far as a venue.
        } else if self.older_copy.is_some() && self.fires(Fault::LossyFailover) {
            tell!(self, "FAILOVER to that copy");
            self.go_back();
            self.db.intact = false;
        } else if self.older_copy.is_some() && self.fires(Fault::BackupRestored) {
            tell!(self, "THAT COPY IS RESTORED");
            self.go_back();
        } else if self.fires(Fault::DatabaseRestarted) {
            tell!(self, "Postgres restarts");
            self.restart();
        } else if self.fires(Fault::RecoveryRun) {
            tell!(self, "an operator declares history lost");
            self.db.intact = false;
        }
    }

    fn restart(&mut self) {
        self.db.boot += TimeDelta::microseconds(1);
        for (exchange, recorded) in self.exchanges.iter_mut().zip(&self.db.feeds) {
            exchange.forwarded = *recorded;
        }
    }

    /// Kafka, the venues and whatever is on the wire carry on.
    fn go_back(&mut self) {
        let lost = mem::replace(&mut self.db, self.older_copy.take().expect("a copy was left"));
        self.db.boot = lost.boot;
        self.db.configure(|tenants, venues| {
            tenants.clone_from_slice(&lost.tenants);
            venues.clone_from_slice(&lost.venues);
        });
        self.witness.lose_history();
        self.restart();
        for key in lost.intents.into_keys() {
            if !self.db.intents.contains_key(&key) && self.dice.percent(70) {
                self.retry(key);
            }
        }
    }

    /// Whatever is in transit may have been sent, and each venue is resynced before work resumes.
    pub fn recover(&mut self) {
        if self.db.intact {
            return;
        }
        let state = self.db.state(self.now);
        let mut signals = Vec::new();
        for intent in self.db.intents.values_mut().filter(|intent| intent.state.is_in_transit()) {
            intent.presume_sent(&state);
            signals.push((intent.key, Signal::HistoryLost));
        }
        let decided = self.db.apply(self.now, &signals);
        self.commit(&decided);
        self.db.intact = true;
        self.db.configure(|_, venues| venues.iter_mut().for_each(Venue::begin_replay));
    }
}
