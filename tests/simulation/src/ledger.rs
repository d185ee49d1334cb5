//! The loops of intake, the relay, the dispatcher and the reconciler.

use crate::Fault;
use crate::network::{Call, Message};
use crate::world::World;
use domain::report::{Report, ReportBatch};
use domain::{Decided, IntentKey, Reply, Task};

impl World<'_> {
    pub fn intake(&mut self, calls: Vec<Call>) {
        if calls.is_empty() {
            return;
        }
        if self.fires(Fault::WorkerCrashed) {
            tell!(self, "intake crashes before its commit");
            return calls.into_iter().for_each(|call| self.in_a_while(Message::Call(call.into())));
        }
        let (replies, decided) =
            self.db.answer(self.now, &Vec::from_iter(calls.iter().map(|it| it.request.clone())));
        for (call, reply) in calls.iter().zip(&replies) {
            tell!(self, "intake: {} is answered {reply:?}", self.name(call.request.key));
        }
        self.check_funds(&decided);
        self.commit(&decided);
        self.check_limits(&decided);
        let reply_arrives = !self.fires(Fault::CommitReplyLost);
        for (call, reply) in calls.into_iter().zip(replies) {
            self.check_reply(&call, &reply);
            if matches!(reply, Reply::Paused | Reply::RateLimited) || !reply_arrives {
                self.in_a_while(Message::Call(call.into()));
            }
        }
    }

    pub fn dispatch(&mut self, intent: IntentKey, epoch: u32) {
        if self.fires(Fault::WorkerCrashed) {
            self.in_a_while(Message::Announcement { intent, epoch });
        } else if self.db.claim(self.now, intent, epoch) {
            tell!(self, "dispatcher: {} is claimed, epoch {}", self.name(intent), epoch + 1);
            self.post(Message::Command { intent, epoch: epoch + 1 });
        }
    }

    pub fn reconcile(&mut self, reports: Vec<Report>) {
        if reports.is_empty() {
            return;
        }
        let has_crashed = self.fires(Fault::WorkerCrashed);
        let has_failed = has_crashed || self.fires(Fault::CommitReplyLost);
        if has_failed {
            tell!(self, "the reconciler fails {} its commit", if has_crashed { "before" } else { "after" });
            let again = self.now + self.dice.while_long();
            reports.iter().for_each(|report| self.network.deliver_at(again, Message::Report(report.clone())));
        }
        if has_crashed {
            return;
        }
        let batch = ReportBatch::read(&reports, &self.db.state(self.now), &mut self.recent);
        assert!(batch.incidents.is_empty(), "a record was set aside: {:?}", batch.incidents);
        for advance in &batch.feeds {
            let venue = self.db.venue_named(&advance.venue).expect("a known venue");
            let page = advance.from.after as usize..advance.to.after as usize;
            if self.db.venues[venue].journal == Some(advance.journal) && page.contains(&self.db.feeds[venue])
            {
                self.db.feeds[venue] = page.end;
            }
        }
        let decided = self.db.apply(self.now, &batch.signals);
        self.commit(&decided);
        if !has_failed {
            self.recent.committed();
        }
    }

    pub fn sweep(&mut self) {
        if let Some(decided) = self.db.sweep(self.now) {
            self.commit(&decided);
        }
    }

    pub fn commit(&mut self, decided: &Decided) {
        self.tally.transactions += 1;
        self.narrate(decided);
        self.check_transitions(decided);
        self.db.write(decided);
        self.check_tables(decided);
        self.check_entries(decided);
        for task in &decided.tasks {
            let intent = task.intent;
            self.post(match task.kind {
                Task::Claim => {
                    Message::Announcement { intent, epoch: self.db.intents[&intent].claim_epoch() }
                }
                Task::RepeatCommand => {
                    Message::Command { intent, epoch: self.db.intents[&intent].claim_epoch() }
                }
                Task::TimeOut => Message::Report(Report::timeout(intent)),
                Task::Query | Task::Fence => Message::Probe { intent, fence: task.kind == Task::Fence },
            });
        }
    }

    fn narrate(&self, decided: &Decided) {
        if self.listener.is_none() {
            return;
        }
        let mut changed = Vec::from_iter(decided.intents.values().map(|entry| &entry.intent));
        changed.sort_unstable_by_key(|intent| intent.seq);
        for intent in changed {
            let stored = self.db.intents.get(&intent.key);
            if stored.is_none_or(|stored| (stored.revision, &stored.hold) != (intent.revision, &intent.hold))
            {
                let progress = &intent.progress;
                let details = [
                    intent.target_key().map(|target| format!("of {}", self.name(target))),
                    Some(format!("is {}", intent.state)),
                    progress.reason.as_ref().map(|reason| format!("({})", reason.code)),
                    progress.acknowledgment.as_ref().map(|stated| format!("at version {}", stated.version)),
                    (!intent.hold.is_zero()).then(|| format!("and holds {}", intent.hold)),
                ];
                let details = Vec::from_iter(details.into_iter().flatten()).join(" ");
                tell!(self, "  ledger: {} {} {details}", intent.kind, self.name(intent.key));
            }
        }
    }
}
