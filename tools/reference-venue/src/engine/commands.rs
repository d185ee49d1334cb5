//! Commands, queries, fences and generations: which arrivals count, and what each is told.

use super::order::{OrderId, Owner};
use super::terms::{Rejection, check_amounts, is_amount, required, terms_of};
use super::{Effect, Engine, IncomingCommand, Intent, Member};
use domain::{Decimal, Kind, Reason, Record, RecordStatus, Ref, Timestamp};
use protocol::venue::{Answer, Outcome};
use std::cmp::Ordering;

impl Engine {
    pub fn command(&mut self, member: Member, command: &IncomingCommand, now: Timestamp) -> Answer {
        self.expire_orders(now);
        let answer = self.arrive(member, command, now, |engine| engine.carry_out(member, command, now));
        self.work_triggered_stops(now);
        answer
    }

    /// A command of which only the identity could be read. It has the usual outcomes, because the
    /// refusal of a second arrival must not pass for a verdict on the first.
    pub fn unreadable(
        &mut self,
        member: Member,
        command: &IncomingCommand,
        why: &str,
        now: Timestamp,
    ) -> Answer {
        self.arrive(member, command, now, |_| Err(Rejection::InvalidCommand.because(why)))
    }

    pub fn query(&self, member: Member, tenant: &str, reference: Ref) -> Answer {
        let record = self.record(member, tenant, reference);
        let outcome = match record {
            Some(_) => Outcome::Found,
            None if self.is_fenced(member, tenant, reference) => Outcome::Fenced,
            None => Outcome::NotFound,
        };
        Answer { tenant: tenant.to_owned(), reference, outcome, record }
    }

    /// Refuses the intent for ever, unless it has already arrived.
    pub fn fence(&mut self, member: Member, tenant: &str, reference: Ref) -> Answer {
        if self.intent(member, tenant, reference).is_none() {
            self.tenant_mut(member, tenant).fences.insert(reference);
        }
        self.query(member, tenant, reference)
    }

    /// Voids the member's earlier generations, and those of any other journal.
    pub fn new_generation(&mut self, member: Member) -> String {
        self.generations += 1;
        let generation = format!("{}-{}", self.journal_id, self.generations);
        self.member_state(member).generation.insert(generation).clone()
    }

    fn is_fenced(&self, member: Member, tenant: &str, reference: Ref) -> bool {
        self.tenant(member, tenant).is_some_and(|tenant| tenant.fences.contains(&reference))
    }

    /// `carry_out` gives the order that it made, if it made one.
    fn arrive(
        &mut self,
        member: Member,
        command: &IncomingCommand,
        now: Timestamp,
        carry_out: impl FnOnce(&mut Self) -> Result<Option<OrderId>, Reason>,
    ) -> Answer {
        let &IncomingCommand { ref tenant, reference, payload_hash, claim_epoch, .. } = command;
        let answer = |outcome, record| Answer { tenant: tenant.clone(), reference, outcome, record };

        let is_old =
            command.generation.is_some() && command.generation != self.member_state(member).generation;
        if is_old && !self.rules.no_void {
            return answer(Outcome::Void, None);
        }
        if self.is_fenced(member, tenant, reference) && !self.rules.ignore_fences {
            return answer(Outcome::Fenced, None);
        }
        if !self.rules.no_dedup
            && let Some(known) = self.tenant_mut(member, tenant).intents.get_mut(&reference)
        {
            let outcome = match claim_epoch.cmp(&known.claim_epoch) {
                _ if known.payload_hash != Some(payload_hash) => Outcome::Conflict,
                Ordering::Less => Outcome::StaleEpoch,
                Ordering::Equal | Ordering::Greater => {
                    known.claim_epoch = claim_epoch;
                    Outcome::Duplicate
                }
            };
            return answer(outcome, self.record(member, tenant, reference));
        }

        let effect = match carry_out(self) {
            Ok(Some(order)) => Effect::Order(order),
            other => Effect::Final {
                record: Box::new(final_record(command, other.err(), now)),
                target: command.target_ref.filter(|_| command.kind != Kind::Place),
            },
        };
        let record = self.record_of(member, &effect);
        if let Effect::Final { .. } = effect {
            self.report(member, &record);
        }
        // Without deduplication a ref may come twice. It goes on naming its first arrival.
        let intent = Intent { payload_hash: Some(payload_hash), claim_epoch, effect };
        self.tenant_mut(member, tenant).intents.entry(reference).or_insert(intent);
        answer(Outcome::Accepted, Some(record))
    }

    fn carry_out(
        &mut self,
        member: Member,
        command: &IncomingCommand,
        now: Timestamp,
    ) -> Result<Option<OrderId>, Reason> {
        // No deadline stops a cancel (invariant 10).
        let is_in_time = command.kind == Kind::Cancel || command.not_after.is_none_or(|last| now <= last);
        Rejection::Expired.unless(is_in_time, "it arrived after its `not_after`")?;
        let (quantity, price) = (command.quantity.as_ref(), command.price.as_ref());
        match command.kind {
            Kind::Place => {
                let &IncomingCommand { ref tenant, reference, payload_hash, .. } = command;
                let owner =
                    Owner { member, tenant: tenant.clone(), reference, payload_hash: Some(payload_hash) };
                return self.place(owner, terms_of(command)?, now).map(Some);
            }
            Kind::Cancel => match self.target_of(member, command)? {
                Target::Open(order) => self.cancel(order, now),
                Target::Unseen(_) if self.rules.no_fence => return Err(unknown_target()),
                Target::Unseen(target) => drop(self.fence(member, &command.tenant, target)),
            },
            Kind::Amend => {
                required("expected_version", command.expected_version)?;
                Rejection::InvalidCommand
                    .unless(quantity.or(price).is_some(), "an amend needs `quantity` or `price`")?;
                check_amounts(quantity, price)?;
                match self.target_of(member, command)? {
                    Target::Open(order) => self.amend(order, quantity, price, now)?,
                    Target::Unseen(_) => return Err(unknown_target()),
                }
            }
            Kind::CancelAll => {
                return Err(Rejection::InvalidCommand.because("`kind` must be place, cancel or amend"));
            }
        }
        Ok(None)
    }

    /// Checks the preconditions that a cancel and an amend share.
    fn target_of(&self, member: Member, command: &IncomingCommand) -> Result<Target, Reason> {
        let target = required("target_ref", command.target_ref)?;
        let not_an_order = || Rejection::TargetNotAnOrder.because("the target is a cancel or an amend");
        let id = match self.intent(member, &command.tenant, target).map(|intent| &intent.effect) {
            _ if target == command.reference => return Err(not_an_order()),
            None => return Ok(Target::Unseen(target)),
            Some(Effect::Order(id)) => *id,
            Some(Effect::Final { record, .. }) if record.kind == Kind::Place => {
                return Err(Rejection::OrderClosed.because("the order was rejected"));
            }
            Some(Effect::Final { .. }) => return Err(not_an_order()),
        };
        let order = &self.orders[id];
        Rejection::OrderClosed.unless(order.is_open(), "the order is filled or canceled")?;
        match command.expected_version {
            Some(expected) if expected != order.version && !self.rules.ignore_expected_version => {
                let message = format!("the order is at version {}, not {expected}", order.version);
                Err(Rejection::VersionMismatch.because(message))
            }
            _ => Ok(Target::Open(id)),
        }
    }
}

enum Target {
    Open(OrderId),
    Unseen(Ref),
}

fn unknown_target() -> Reason {
    Rejection::UnknownTarget.because("the venue has not seen the order")
}

/// The record of a command that made no order: applied, or rejected for `reason`.
fn final_record(command: &IncomingCommand, reason: Option<Reason>, now: Timestamp) -> Record {
    let is_place = command.kind == Kind::Place;
    let asked = |amount: &Option<Decimal>| amount.clone().filter(|amount| is_place && is_amount(amount));
    Record {
        tenant: command.tenant.clone(),
        reference: command.reference,
        payload_hash: Some(command.payload_hash),
        kind: command.kind,
        account: command.account.clone(),
        instrument: command.instrument.clone(),
        version: 1,
        at: now,
        status: if reason.is_some() { RecordStatus::Rejected } else { RecordStatus::Applied },
        reason,
        venue_order_id: None,
        side: command.side.filter(|_| is_place),
        quantity: asked(&command.quantity),
        price: asked(&command.price),
        filled_quantity: is_place.then(Decimal::zero),
        filled_notional: is_place.then(Decimal::zero),
        fees: None,
        last_fill: None,
        target: None,
    }
}
