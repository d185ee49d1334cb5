//! What is done with a message as it arrives, whatever its number.

use super::{Session, State};
use crate::backlog::Arrival;
use crate::flaw::{self, Flaw, Reason};
use crate::timers::Timer;
use crate::{Closed, Fault, Message, Role, msg_type, parse_timestamp, tag};

impl Session {
    pub(super) fn on_message(&mut self, message: Message, flaw: Option<Flaw>) {
        if message.get(tag::BEGIN_STRING) != Some(self.config.version.begin_string()) {
            return self.fail(Fault::BeginString);
        }
        let Some(number) = message.seq_num() else { return self.fail(Fault::MsgSeqNum) };
        if self.has_wrong_comp_id(&message) {
            return self.reject_and_fail(&message, Reason::CompId, Fault::CompId);
        }
        let is_first = self.state == State::AwaitingLogon;
        // Before the other checks, since its text may say what is wrong, such as our clock.
        let is_logout = match message.msg_type() {
            msg_type::LOGOUT => !is_first || self.config.role == Role::Initiator,
            msg_type::REJECT => is_first && self.config.role == Role::Initiator,
            _ => false,
        };
        if is_logout {
            return self.on_logout(&message, number);
        }
        if self.is_clock_skewed(&message) {
            return self.reject_and_fail(&message, Reason::SendingTime, Fault::SendingTime);
        }
        self.timers.stop(Timer::Answer);
        self.timers.start(Timer::TestRequest);

        let flaw = flaw.or_else(|| flaw::check(&message).err());
        match (message.msg_type(), flaw) {
            (msg_type::LOGON, None) if is_first || !message.flag(tag::POSS_DUP_FLAG) => {
                self.on_logon(&message, number);
            }
            (msg_type::LOGON, Some(_)) => self.fail(Fault::InvalidLogon),
            _ if is_first => self.fail(Fault::NotLogon),
            // Without GapFillFlag, its own number means nothing.
            (msg_type::SEQUENCE_RESET, _) if !message.flag(tag::GAP_FILL_FLAG) => {
                match flaw {
                    Some(flaw) => self.reject(&message, flaw),
                    None => self.skip_inbound(&message, self.numbers.next_inbound),
                }
                self.deliver_backlog();
            }
            // Even behind a gap. Otherwise two sides that both have a gap would wait for each other.
            (msg_type::RESEND_REQUEST, None) => self.on_resend_request(&message, number),
            _ if number < self.numbers.next_inbound => self.on_low_number(&message, number),
            (_, Some(flaw)) => self.put_in_sequence(number, Arrival::Flawed(message, flaw)),
            (_, None) => self.put_in_sequence(number, Arrival::Valid(message)),
        }
    }

    /// A comp id that is absent or empty is a flaw instead.
    fn has_wrong_comp_id(&self, message: &Message) -> bool {
        let differs = |tag, id: &str| {
            message.get_bytes(tag).is_some_and(|value| !value.is_empty() && value != id.as_bytes())
        };
        differs(tag::SENDER_COMP_ID, &self.config.target_comp_id)
            || differs(tag::TARGET_COMP_ID, &self.config.sender_comp_id)
    }

    fn is_clock_skewed(&self, message: &Message) -> bool {
        let sent = message.get(tag::SENDING_TIME).and_then(parse_timestamp);
        let skew = sent.and_then(|sent| (self.timers.now() - sent).abs().to_std().ok());
        skew.is_some_and(|skew| skew > self.config.max_clock_skew)
    }

    fn on_resend_request(&mut self, request: &Message, number: u64) {
        let begin = request.number(tag::BEGIN_SEQ_NO).expect("checked on arrival");
        let last_sent = self.numbers.next_outbound - 1;
        if begin > last_sent {
            return self.logout_and_close(Closed::OutboundTooLow { expected: Some(begin) });
        }
        // Zero means no end, and some engines write a large number for that.
        let end = request.number(tag::END_SEQ_NO).filter(|end| (1..last_sent).contains(end));
        self.queue_gap_fill(begin, end.unwrap_or(last_sent));
        if number >= self.numbers.next_inbound {
            self.put_in_sequence(number, Arrival::Handled);
        }
    }

    fn on_low_number(&mut self, message: &Message, received: u64) {
        if !message.flag(tag::POSS_DUP_FLAG) {
            let expected = self.numbers.next_inbound;
            return self.logout_and_close(Closed::InboundTooLow { expected, received });
        }
        // Engines differ on whether a gap fill has an OrigSendingTime.
        if message.msg_type() == msg_type::SEQUENCE_RESET {
            return;
        }
        let time = |tag| flaw::required(message, tag, message.get(tag).and_then(parse_timestamp));
        match (time(tag::ORIG_SENDING_TIME), time(tag::SENDING_TIME)) {
            (Err(flaw), _) | (_, Err(flaw)) => self.reject(message, flaw),
            (Ok(first_sent), Ok(sent)) if first_sent > sent => {
                self.reject_and_fail(message, Reason::SendingTime, Fault::OrigSendingTime);
            }
            (Ok(_), Ok(_)) => {}
        }
    }

    fn reject_and_fail(&mut self, message: &Message, reason: Reason, fault: Fault) {
        if self.state != State::AwaitingLogon {
            self.reject(message, Flaw::of(reason));
        }
        self.fail(fault);
    }
}
