//! Where injected faults meet commands, probes and the feed. With none set, these pass straight through.

use crate::engine::{Member, Page};
use crate::received::Received;
use crate::state::State;
use domain::Ref;
use protocol::faults::{Faults, Garble, Released};
use protocol::venue::{Answer, Outcome};
use rand::RngExt;
use std::mem;
use std::time::Duration;

/// What is to become of the answer to a call.
pub enum Delivery {
    Dropped,
    Sent { answers: Vec<Answer>, garble: Option<Garble>, delay: Duration },
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Probe {
    Query,
    Fence,
}

impl Probe {
    pub fn verb(self) -> &'static str {
        if self == Self::Query { "query" } else { "fence" }
    }

    pub fn is_lacking(self, faults: &Faults) -> bool {
        if self == Self::Query { faults.no_query } else { faults.no_fence }
    }
}

/// Whether a counted fault fires, which uses up one of its count.
fn fires(count: &mut u32) -> bool {
    mem::replace(count, count.saturating_sub(1)) > 0
}

impl State {
    /// How long a call takes before its commands are applied. `None` if it is over the rate limit.
    pub fn admit(&mut self, commands: &[Received]) -> Option<Duration> {
        let is_early = self.throttle.is_early();
        let is_admitted =
            self.faults.commands_per_second.is_none_or(|rate| self.throttle.admits(commands.len(), rate));
        for Received { command, .. } in commands.iter().filter(|_| is_early || !is_admitted) {
            self.tally.count(&command.tenant, command.reference, |counts| {
                counts.early += u32::from(is_early);
                counts.refused += u32::from(!is_admitted);
            });
        }
        let Faults { call_ms, command_ms, .. } = self.faults;
        let milliseconds = call_ms.saturating_add(command_ms.saturating_mul(commands.len() as u64));
        is_admitted.then(|| Duration::from_millis(milliseconds))
    }

    pub fn receive(&mut self, member: Member, mut commands: Vec<Received>) -> Delivery {
        let faults = &mut self.faults;
        let held: Vec<_> = commands
            .extract_if(.., |Received { command, .. }| {
                faults.hold_kind.is_none_or(|kind| kind == command.kind) && fires(&mut faults.hold_commands)
            })
            .collect();
        let answers = self.commands(member, commands);
        if !held.is_empty() {
            held.into_iter().for_each(|received| self.hold(member, received));
            return Delivery::Dropped;
        }
        let faults = &mut self.faults;
        if fires(&mut faults.drop_answers)
            || faults.drop_share > 0.0 && self.dice.random_bool(faults.drop_share)
        {
            return Delivery::Dropped;
        }
        Delivery::Sent {
            answers,
            garble: faults.garble.take(),
            delay: Duration::from_millis(faults.delay_ms),
        }
    }

    fn hold(&mut self, member: Member, received: Received) {
        self.tally.count(&received.command.tenant, received.command.reference, |counts| {
            counts.held += 1;
            counts.commands += 1;
        });
        self.held.push((member, received));
    }

    /// Applies the held commands, or discards them.
    pub fn release(&mut self, deliver: bool) -> Released {
        let mut released = Released { commands: self.held.len(), answers: Vec::new() };
        for (member, received) in mem::take(&mut self.held) {
            self.tally.count(&received.command.tenant, received.command.reference, |counts| {
                counts.held -= 1;
                // One that is delivered is counted afresh, by its outcome.
                counts.commands -= u32::from(deliver);
            });
            if deliver {
                released.answers.extend(self.commands(member, vec![received]));
            }
        }
        released
    }

    /// `None` if the call is to go unanswered.
    pub fn probe(
        &mut self,
        member: Member,
        probe: Probe,
        intents: Vec<(String, Ref)>,
    ) -> Option<Vec<Answer>> {
        for (tenant, reference) in &intents {
            self.tally.count(tenant, *reference, |counts| {
                *if probe == Probe::Query { &mut counts.queries } else { &mut counts.fences } += 1;
                counts.early += u32::from(self.throttle.is_early());
            });
        }
        (!self.faults.withhold_probes).then(|| match probe {
            Probe::Query => self.query(member, intents),
            Probe::Fence => self.fence(member, intents),
        })
    }

    pub fn reports(&self, member: Member, after: u64) -> Result<Page, Page> {
        if self.faults.withhold_feed {
            return Ok(Page {
                journal_id: self.engine().journal_id().to_owned(),
                reports: Vec::new(),
                next: after,
            });
        }
        self.engine().reports(member, after)
    }

    fn query(&mut self, member: Member, intents: Vec<(String, Ref)>) -> Vec<Answer> {
        let answer = |(tenant, reference): (String, Ref)| {
            if fires(&mut self.faults.deny_queries) {
                Answer { tenant, reference, outcome: Outcome::NotFound, record: None }
            } else {
                self.engine().query(member, &tenant, reference)
            }
        };
        intents.into_iter().map(answer).collect()
    }
}
