//! From a command to its message. Each ClOrdID is sent at most once, even if the ledger has forgotten its intent.

use super::{Book, Context};
use crate::order::Order;
use crate::request::{Body, Change, Owner, Refused};
use crate::{MessageLog, Request, Sent};
use domain::{Command, Incident, IncidentKind, Instruction, IntentKey, Reason, Timestamp};
use fix::Message;

impl Book {
    /// The message for a command that has its permit, to go out as `seq_num`. The command's target must have
    /// been looked up, and so must `id` unless a row with that ClOrdID fails the commit. `None` if nothing may be sent: the
    /// request then has a verdict, or an incident.
    pub fn send(
        &mut self,
        id: &str,
        key: IntentKey,
        command: &Command,
        seq_num: u64,
        context: Context,
    ) -> Option<Message> {
        let Context { dialect, now, connection, resets, .. } = context;
        let request = self.new_request(id, key, command, now);
        if self.requests.contains_key(id) {
            self.collide(request, context);
            return None;
        }
        let (order, is_refused) = (request.order_id().to_owned(), request.refused().is_some());
        self.insert(request);
        if is_refused {
            self.changes.records.extend(self.record(id));
            return None;
        }
        if let Some(refusal) = self.failed_precondition(&order, &command.instruction) {
            self.settle(id, Some(refusal), now);
            return None;
        }

        let about = self.about(&order, dialect);
        let message = match &command.instruction {
            Instruction::Place(_) => about.new_order(now),
            Instruction::Cancel { .. } => about.cancel(id, now),
            Instruction::Amend { quantity, price, .. } => {
                let mut terms = about.order.terms.clone();
                (terms.quantity, terms.price) =
                    (quantity.clone().or(terms.quantity), price.clone().or(terms.price));
                about.replace(id, &terms, now)
            }
        };
        let request = self.edit(id);
        request.sent = Some(Sent { connection, resets, seq_num, is_gap_filled: false });
        request.log(now, false, format_args!("34={seq_num}|{}", message.to_text()));
        Some(message)
    }

    /// For an intent that may have been sent although the link has no record of it, as after a restore. Its target
    /// must have been looked up. It is stored only if the venue turns out to know it.
    pub fn presume_sent(&mut self, key: IntentKey, command: &Command, context: Context) {
        let request =
            self.new_request(&context.dialect.cl_ord_id.of(key.reference), key, command, context.now);
        if request.refused().is_none() {
            self.load(request);
        }
    }

    /// The venue asked for these numbers again, and got a gap fill. That is no verdict, but an operator should know.
    pub fn note_gap_fill(&mut self, begin: u64, end: u64, context: Context) {
        let was_skipped = |request: &&Request| {
            !request.is_answered()
                && request
                    .sent
                    .is_some_and(|it| it.resets == context.resets && (begin..=end).contains(&it.seq_num))
        };
        for id in Vec::from_iter(self.requests.values().filter(was_skipped).map(|it| it.id.clone())) {
            let request = self.edit(&id);
            request.sent.iter_mut().for_each(|sent| sent.is_gap_filled = true);
            request.log(context.now, false, format_args!("34={begin}|35=4|123=Y|36={}", end + 1));
        }
    }

    /// A cancel or amend is refused if its order has not gone through this link.
    fn new_request(&self, id: &str, key: IntentKey, command: &Command, now: Timestamp) -> Request {
        let kind = command.instruction.kind();
        let change = |target_ref, symbol: &str, quantity: &Option<_>, price: &Option<_>| {
            let target = self.request_of(IntentKey { reference: target_ref, ..key });
            let Some((target, terms)) = target.and_then(|it| Some((it, &it.order()?.terms))) else {
                return Body::Refused(Refused { kind, symbol: symbol.into(), at: now });
            };
            Body::Change(Change {
                kind,
                order: target.id.clone(),
                quantity: quantity.clone().or(terms.quantity.clone()),
                price: price.clone().or(terms.price.clone()),
                verdict: None,
            })
        };
        let (account, body) = match &command.instruction {
            Instruction::Place(terms) => (&terms.account, Body::Order(Box::new(Order::new(terms.clone())))),
            Instruction::Cancel { account, instrument, target_ref, .. } => {
                (account, change(*target_ref, instrument, &None, &None))
            }
            Instruction::Amend { account, instrument, target_ref, quantity, price, .. } => {
                (account, change(*target_ref, instrument, quantity, price))
            }
        };
        let owner = Owner { key, tenant: command.tenant.clone(), hash: Some(command.payload_hash) };
        Request {
            id: id.into(),
            owner: Some(owner),
            account: account.clone(),
            sent: None,
            body,
            messages: Some(MessageLog::default()),
            is_stored: false,
        }
    }

    /// FIX has no version of an order, so the link checks it. The venue checks only the OrigClOrdID.
    fn failed_precondition(&self, order: &str, instruction: &Instruction) -> Option<Reason> {
        let expected = match instruction {
            Instruction::Place(_) => None,
            Instruction::Cancel { expected_version, .. } => *expected_version,
            Instruction::Amend { expected_version, .. } => Some(*expected_version),
        }?;
        let (code, why) = match self.order(order) {
            Order { version, .. } if *version == expected => return None,
            Order { version: 0, .. } => ("unknown_target", "has not acknowledged the order".into()),
            Order { end: Some(_), .. } => ("order_closed", "has closed the order".into()),
            Order { version, .. } => {
                ("version_mismatch", format!("has taken the order to version {version}"))
            }
        };
        Some(Reason { code: code.into(), message: format!("The venue {why}, so this was not sent to it.") })
    }

    /// The venue has had this ClOrdID, so the database lost the intent and its client has submitted it again.
    fn collide(&mut self, new: Request, context: Context) {
        let (known, key) = (&self.requests[&new.id], new.key().expect("it was made from a command"));
        let mut detail = "The venue already has this intent's ClOrdID, so it was not sent again.".to_owned();
        match known.key() {
            None if (known.kind(), known.order_id()) == (new.kind(), new.order_id()) => {
                let known = self.edit(&new.id);
                (known.owner, known.account, known.messages) = (new.owner, new.account, new.messages);
                self.ids.insert(key, new.id.clone());
                self.changes.newly_owned.push(new.id.clone());
                self.changes.records.extend(self.record(&new.id));
            }
            Some(other) if other != key => {
                detail += &format!(" The ledger has adopted it as {}.", other.reference)
            }
            _ => {}
        }
        let incident = Incident::at_venue(IncidentKind::RecordConflict, context.venue, "sent before", detail);
        self.changes.incidents.push(incident.about(key));
    }
}
