//! Delivers inbound messages in the order of their numbers, and asks for those that are missing.

use super::Session;
use crate::backlog::Arrival;
use crate::flaw::{Flaw, Reason};
use crate::timers::Timer;
use crate::{Closed, Event, Message, msg_type, tag};

/// How many ResendRequests in a row may bring nothing.
const MAX_ATTEMPTS: u32 = 3;

/// Our ResendRequest that has yet to be met.
pub struct ResendRequest {
    /// The highest number seen when it was sent. Its answer need not reach further.
    through: u64,
    attempts: u32,
}

impl Session {
    /// `number` is not below the next inbound number.
    pub(super) fn put_in_sequence(&mut self, number: u64, arrival: Arrival) {
        if number > self.numbers.next_inbound {
            return self.backlog.hold(number, arrival);
        }
        let is_resent = |message: &Message| message.flag(tag::POSS_DUP_FLAG);
        if let Some(request) = &mut self.resend_request
            && matches!(&arrival, Arrival::Valid(message) if is_resent(message))
        {
            request.attempts = 0;
            self.timers.start(Timer::Resend);
        }
        self.deliver(arrival);
        self.deliver_backlog();
    }

    /// A held message is delivered even if a SequenceReset covers its number. A peer that cannot replay skips
    /// everything, including reports that have already reached us.
    pub(super) fn deliver_backlog(&mut self) {
        loop {
            let next = self.numbers.next_inbound;
            if let Some(arrival) = self.backlog.take(next) {
                self.deliver(arrival);
            } else if next < self.skip_to {
                let resume = self.backlog.lowest_held().map_or(self.skip_to, |held| held.min(self.skip_to));
                self.events.push(Event::InboundSkipped { begin: next, end: resume - 1 });
                self.numbers.next_inbound = resume;
            } else {
                return;
            }
        }
    }

    fn deliver(&mut self, arrival: Arrival) {
        match arrival {
            // A gap fill has the number of a message that it replaces. So that number is skipped, not counted.
            Arrival::Valid(message) if message.msg_type() == msg_type::SEQUENCE_RESET => {
                return self.skip_inbound(&message, self.numbers.next_inbound + 1);
            }
            Arrival::Flawed(message, flaw) if message.msg_type() == msg_type::SEQUENCE_RESET => {
                return self.reject(&message, flaw);
            }
            Arrival::Valid(message) => self.act_on(message),
            Arrival::Flawed(message, flaw) => {
                self.reject(&message, flaw);
                if msg_type::is_for_application(message.msg_type()) {
                    self.events.push(Event::Unreadable { text: message.to_text(), why: flaw.to_string() });
                }
            }
            Arrival::Handled => {}
        }
        self.numbers.next_inbound += 1;
    }

    fn act_on(&mut self, message: Message) {
        if msg_type::is_for_application(message.msg_type()) {
            return self.events.push(Event::Message(message));
        }
        match (message.msg_type(), message.get(tag::TEST_REQ_ID)) {
            (msg_type::TEST_REQUEST, Some(id)) => {
                self.queue(&Message::new(msg_type::HEARTBEAT).with(tag::TEST_REQ_ID, id));
            }
            (msg_type::HEARTBEAT, Some(id)) => self.events.push(Event::TestRequestAnswered(id.to_owned())),
            _ => {}
        }
    }

    /// Obeys a SequenceReset whose NewSeqNo is at least `lowest`.
    pub(super) fn skip_inbound(&mut self, reset: &Message, lowest: u64) {
        match reset.number(tag::NEW_SEQ_NO).filter(|&new| new >= lowest) {
            Some(new) => self.skip_to = self.skip_to.max(new),
            None => self.reject(reset, Flaw::of(Reason::OutOfRange)),
        }
    }

    /// Asks once for each gap, however many messages pile up behind it.
    pub(super) fn request_missing(&mut self) {
        if self.resend_request.take_if(|request| request.through < self.numbers.next_inbound).is_some() {
            self.timers.stop(Timer::Resend);
        }
        if self.has_gap() && self.resend_request.is_none() {
            self.queue_resend_request(1);
        }
    }

    /// The request may have been lost, or its answer garbled.
    pub(super) fn request_missing_again(&mut self) {
        match self.resend_request.as_ref().map(|request| request.attempts) {
            Some(MAX_ATTEMPTS) => {
                self.logout_and_close(Closed::ResendTimeout { expected: self.numbers.next_inbound });
            }
            Some(attempts) => self.queue_resend_request(attempts + 1),
            None => {}
        }
    }

    fn queue_resend_request(&mut self, attempts: u32) {
        let request = Message::new(msg_type::RESEND_REQUEST)
            .with(tag::BEGIN_SEQ_NO, self.numbers.next_inbound)
            .with(tag::END_SEQ_NO, 0);
        self.queue(&request);
        self.resend_request = Some(ResendRequest { through: self.backlog.highest_seen(), attempts });
        self.timers.start(Timer::Resend);
    }
}
