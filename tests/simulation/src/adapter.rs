//! The venue adapter's loops, and the wire to the venue.

use crate::Fault;
use crate::network::Message;
use crate::setup::{MEMBER, Resync};
use crate::world::World;
use chrono::TimeDelta;
use domain::report::{Call, FeedPosition, Outcome, Report};
use domain::{Command, Instruction, IntentKey, Record, Venue};
use protocol::venue::Answer;
use reference_venue::engine::misstate;
use serde_json::value::{RawValue, to_raw_value};
use std::ops::Range;

/// How long a page of the feed may stay unrecorded before the adapter reads it again.
const FEED_TIMEOUT: TimeDelta = TimeDelta::seconds(2);

impl World<'_> {
    fn linked_venue(&self, intent: IntentKey) -> Option<usize> {
        self.db.venue_of(intent).filter(|venue| self.db.venues[*venue].link_up_since.is_some())
    }

    pub fn send(&mut self, intent: IntentKey, epoch: u32) {
        let Some(venue) = self.linked_venue(intent) else { return };
        if !self.db.take_permit(self.now, intent, epoch) {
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
            self.give_up_on(intent, Call::Command);
        } else if self.fires(Fault::CommandHeldBack) {
            tell!(self, "  and the command is held back");
            self.give_up_on(intent, Call::Command);
            self.in_a_while(wire);
        } else {
            self.soon(wire);
        }
    }

    /// A broken link is noticed at once, and silence only by the sweep.
    fn give_up_on(&mut self, intent: IntentKey, call: Call) {
        if self.dice.percent(50) {
            self.post(Message::Report(Report::NoAnswer { intent, call, why: "the link broke".into() }));
        }
    }

    fn command(&self, key: IntentKey, venue: usize) -> Command {
        let row = self.db.intents[&key].clone();
        let symbol = self.db.symbol_of(&row);
        let action = row.payload.clone().expect("a payload").action;
        Command {
            tenant: self.db.tenant(key.tenant).name.clone(),
            reference: key.reference,
            payload_hash: row.hash.expect("a hash"),
            claim_epoch: row.claim_epoch(),
            instruction: Instruction::new(action, row.route.account, symbol, row.target)
                .expect("it has a route"),
            not_after: row.deadline,
            generation: self.db.venues[venue].generation.clone(),
            traceparent: None,
        }
    }

    pub fn arrive(&mut self, intent: IntentKey, venue: usize, command: &Command) {
        if let Instruction::Place(order) = &command.instruction {
            let declared = &self.db.venues[venue].features;
            assert!(
                order.features().all(|it| declared.contains(&it)),
                "{} has an undeclared term",
                self.name(intent)
            );
        }
        let exchange = &mut self.exchanges[venue];
        let json = serde_json::to_string(command).expect("a command serializes");
        let incoming = serde_json::from_str(&json).expect("the venue can read it");
        let answer = exchange.engine.command(MEMBER, &incoming, self.now + exchange.skew);
        tell!(self, "venue: {} arrives: {}", self.name(intent), answer.outcome);
        self.check_arrival(intent, answer.outcome);
        self.read_new_records(venue);
        self.pass_on(intent, venue, Call::Command, answer);
    }

    pub fn probe(&mut self, intent: IntentKey, fence: bool) {
        let call = if fence { Call::Fence } else { Call::Query };
        let is_able = |venue: &Venue| if fence { venue.can_fence } else { venue.can_query };
        let Some(venue) = self.linked_venue(intent).filter(|venue| is_able(&self.db.venues[*venue])) else {
            return self.post(Message::Report(Report::NoAnswer { intent, call, why: "no answer".into() }));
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
        tell!(self, "venue: {call} of {}: {}", self.name(intent), answer.outcome);
        self.pass_on(intent, venue, call, answer);
    }

    fn pass_on(&mut self, intent: IntentKey, venue: usize, call: Call, answer: Answer) {
        if self.fires(Fault::AnswerLost) {
            tell!(self, "  and the answer is lost");
            return self.give_up_on(intent, call);
        }
        self.meet_journal(venue);
        let record = answer.record.map(|record| self.as_written(venue, record));
        let (venue, journal_id) = self.origin(venue);
        self.post(Message::Report(Report::Answer {
            venue,
            journal_id,
            intent,
            call,
            outcome: answer.outcome,
            record,
        }));
    }

    pub fn report_feed(&mut self, venue: usize, page: Range<usize>, records: Vec<Record>) {
        let records = records.into_iter().map(|record| self.as_written(venue, record)).collect();
        let (venue, journal_id) = self.origin(venue);
        let [from, to] = [page.start, page.end].map(|after| FeedPosition { after: after as u64, skip: 0 });
        self.post(Message::Report(Report::Feed { venue, journal_id, from, to, records }));
    }

    /// The venue's name, and the id of its present journal.
    fn origin(&self, venue: usize) -> (String, String) {
        (self.db.venues[venue].name.clone(), self.exchanges[venue].engine.journal_id().into())
    }

    /// The record as the venue sends it just now, which may be wrong.
    fn as_written(&mut self, venue: usize, mut record: Record) -> Box<RawValue> {
        if let Some(how) = self.exchanges[venue].misreport {
            let order = match &mut record {
                Record { target: Some(target), .. } => &mut **target,
                order => order,
            };
            let key = self.db.key_at_venue(order);
            // An adopted order has no terms but those of its first record, so nothing could show that wrong.
            if self.db.intents.get(&key).is_some_and(|known| known.order().is_some()) {
                misstate(order, how);
                self.witness.misreported.insert(key);
                self.witness.awaiting_repeat.insert(key);
            }
        }
        to_raw_value(&record).expect("a record serializes")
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

    /// Passes on the feed and, after a restart or a recovery, voids old commands and reads the feed to its end.
    pub fn tend_link(&mut self, venue: usize) {
        let (known, exchange) = (&self.db.venues[venue], &mut self.exchanges[venue]);
        if known.link_up_since.is_none() || !known.is_on_journal(exchange.engine.journal_id()) {
            return;
        }
        let state = self.db.state(self.now);
        if known.needs_resync(&state) {
            let (round, can_void) = (known.sync_round, known.can_void);
            let under_way =
                exchange.resync.filter(|resync| (resync.round, resync.boot) == (round, state.boot));
            if under_way.is_none() && can_void {
                let generation = exchange.engine.new_generation(MEMBER);
                self.db.configure(|_, venues| assert!(venues[venue].keep_generation(&generation, round)));
            }
            let resync = *exchange.resync.insert(under_way.unwrap_or(Resync {
                round,
                boot: state.boot,
                end: exchange.feed.len(),
            }));
            if self.db.feeds[venue] >= resync.end {
                self.db.configure(|_, venues| venues[venue].finish_sync(resync.round, resync.boot, &state));
            }
        }
        let page = exchange.forwarded..exchange.feed.len();
        if !page.is_empty() && !exchange.withholds_feed {
            exchange.forwarded = page.end;
            let records = exchange.feed[page.clone()].to_vec();
            self.network
                .deliver_at(self.now + FEED_TIMEOUT, Message::FeedCheck { venue, forwarded: page.end });
            self.report_feed(venue, page, records);
        }
    }

    pub fn check_feed(&mut self, venue: usize, forwarded: usize) {
        let exchange = &mut self.exchanges[venue];
        if exchange.forwarded == forwarded {
            exchange.forwarded = self.db.feeds[venue];
        }
    }
}
