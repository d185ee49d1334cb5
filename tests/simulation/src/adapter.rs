//! The venue adapter's loops, and the wire to the venue.

use crate::Fault;
use crate::network::{Message, Report};
use crate::setup::MEMBER;
use crate::world::World;
use chrono::TimeDelta;
use domain::{Action, Basis, IntentKey, Record, Signal, Venue};
use protocol::venue::{Answer, Command, Outcome};

/// How long a page of the feed may stay unrecorded before the adapter reads it again.
const FEED_PATIENCE: TimeDelta = TimeDelta::seconds(2);

impl World<'_> {
    fn linked_venue(&self, intent: IntentKey) -> Option<usize> {
        self.db.venue_of(intent).filter(|venue| self.db.venues[*venue].link_up_since.is_some())
    }

    pub fn send(&mut self, intent: IntentKey, epoch: u32) {
        let Some(venue) = self.linked_venue(intent) else { return };
        if !self.db.take_permit(self.now, intent, epoch, venue) {
            tell!(self, "adapter: {} gets no permit for epoch {epoch}", self.name(intent));
            return;
        }
        tell!(self, "adapter: {} gets its permit", self.name(intent));
        let wire = Message::Wire { intent, venue, command: Box::new(self.command(intent, venue)) };
        if self.fires(Fault::WorkerCrashed) || self.fires(Fault::CommitReplyLost) {
            tell!(self, "  and the adapter fails before it sends");
            self.in_a_while(Message::Command { intent, epoch });
        } else if self.fires(Fault::CommandLost) {
            tell!(self, "  and the command is lost");
            self.give_up_on(intent);
        } else if self.fires(Fault::CommandHeldBack) {
            tell!(self, "  and the command is held back");
            self.give_up_on(intent);
            self.in_a_while(wire);
        } else {
            self.soon(wire);
        }
    }

    /// A broken link is noticed at once, and silence only by the sweep.
    fn give_up_on(&mut self, intent: IntentKey) {
        if self.dice.percent(50) {
            self.report(intent, Signal::SendInDoubt { why: "the link broke".into() });
        }
    }

    fn command(&self, key: IntentKey, venue: usize) -> Command {
        let row = &self.db.intents[&key];
        let (order, expected_version, quantity, price) =
            match &row.payload.as_ref().expect("a payload").action {
                Action::Place(order) => {
                    (Some(order), None, Some(order.quantity.clone()), order.price.clone())
                }
                Action::Cancel { expected_version, .. } => (None, *expected_version, None, None),
                Action::Amend { expected_version, quantity, price, .. } => {
                    (None, Some(*expected_version), quantity.clone(), price.clone())
                }
                Action::CancelAll { .. } => panic!("a cancel_all got a permit"),
            };
        Command {
            tenant: self.db.tenant(key.tenant).name.clone(),
            reference: key.reference,
            payload_hash: row.hash.expect("a hash"),
            claim_epoch: row.claim_epoch(),
            kind: row.kind,
            account: row.route.account.clone().expect("an account"),
            instrument: row.route.instrument.clone().expect("an instrument"),
            not_after: row.deadline,
            generation: self.db.generations.get(&venue).cloned(),
            side: order.map(|order| order.side),
            order_type: order.map(|order| order.order_type),
            time_in_force: order.map(|order| order.time_in_force),
            post_only: order.map(|order| order.post_only),
            target_ref: row.target,
            quantity,
            price,
            expected_version,
            traceparent: None,
        }
    }

    pub fn arrive(&mut self, intent: IntentKey, venue: usize, command: &Command) {
        let exchange = &mut self.exchanges[venue];
        let answer = exchange.engine.command(MEMBER, command, self.now + exchange.skew);
        tell!(self, "venue: {} arrives: {}", self.name(intent), answer.outcome);
        self.check_arrival(intent, answer.outcome);
        self.read_new_records(venue);
        self.pass_on(intent, venue, answer, Basis::VenueAnswer);
    }

    pub fn probe(&mut self, intent: IntentKey, fence: bool) {
        let is_able = |venue: &Venue| if fence { venue.can_fence } else { venue.can_query };
        let Some(venue) = self.linked_venue(intent).filter(|venue| is_able(&self.db.venues[*venue])) else {
            return self.report(intent, Signal::ProbeFailed { why: "no answer".into() });
        };
        let (engine, tenant) = (&mut self.exchanges[venue].engine, &self.db.tenant(intent.tenant).name);
        let mut answer = if fence {
            engine.fence(MEMBER, tenant, intent.reference)
        } else {
            engine.query(MEMBER, tenant, intent.reference)
        };
        if !fence && answer.outcome == Outcome::Found && self.fires(Fault::FalseNotFound) {
            (answer.outcome, answer.record) = (Outcome::NotFound, None);
        }
        tell!(
            self,
            "venue: {} of {}: {}",
            if fence { "fence" } else { "query" },
            self.name(intent),
            answer.outcome
        );
        self.pass_on(intent, venue, answer, Basis::VenueQuery);
    }

    fn pass_on(&mut self, intent: IntentKey, venue: usize, answer: Answer, basis: Basis) {
        if self.fires(Fault::AnswerLost) {
            tell!(self, "  and the answer is lost");
            return self.give_up_on(intent);
        }
        let signal = match answer.outcome {
            Outcome::Void => Signal::SendInDoubt { why: "void".into() },
            Outcome::NotFound => Signal::NotFound { journal: 1 },
            _ => self.evidence(venue, basis, answer.record),
        };
        self.report(intent, signal);
    }

    pub fn report(&mut self, intent: IntentKey, signal: Signal) {
        self.post(Message::Report(Report::About(intent, signal)));
    }

    pub fn read_new_records(&mut self, venue: usize) {
        let exchange = &self.exchanges[venue];
        let page = exchange.engine.reports(MEMBER, exchange.feed.len() as u64).expect("the feed is whole");
        for json in page.reports {
            let record = Record::parse(json.get()).expect("the venue's records are readable");
            let key = self.db.key_at_venue(&record);
            tell!(self, "  venue: {} is {} at version {}", self.name(key), record.status, record.version);
            self.witness.records.entry(key).or_default().push(record.clone());
            self.exchanges[venue].feed.push(record);
        }
        self.tend_link(venue);
    }

    /// Passes on the feed and, after a restart or a recovery, voids old commands and hears the venue out.
    pub fn tend_link(&mut self, venue: usize) {
        if self.db.venues[venue].link_up_since.is_none() {
            return;
        }
        let (exchange, boot) = (&mut self.exchanges[venue], self.db.boot);
        if self.db.venues[venue].synced_boot != Some(boot) {
            if exchange.resync_until.is_none() && !exchange.engine.rules.no_void {
                self.db.generations.insert(venue, exchange.engine.new_generation(MEMBER));
            }
            if self.db.feeds[venue] >= *exchange.resync_until.get_or_insert(exchange.feed.len()) {
                self.db.configure(|_, venues| {
                    (venues[venue].synced_boot, venues[venue].replaying) = (Some(boot), false)
                });
            }
        }
        let page = exchange.forwarded..exchange.feed.len();
        if !page.is_empty() && !exchange.withholds_feed {
            exchange.forwarded = page.end;
            self.network
                .deliver_at(self.now + FEED_PATIENCE, Message::FeedCheck { venue, forwarded: page.end });
            self.post(Message::Report(Report::Feed { venue, page }));
        }
    }

    pub fn check_feed(&mut self, venue: usize, forwarded: usize) {
        let exchange = &mut self.exchanges[venue];
        if exchange.forwarded == forwarded {
            exchange.forwarded = self.db.feeds[venue];
        }
    }
}
