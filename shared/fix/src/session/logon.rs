//! The exchange of Logons, and the reset of sequence numbers.

use super::{Numbers, Session, State};
use crate::backlog::{Arrival, Backlog};
use crate::timers::Timer;
use crate::{Closed, Event, Fault, Message, Role, Version, msg_type, tag};

/// The ApplVerID of FIX 5.0 SP2.
const FIX_50_SP2: &str = "9";

impl Session {
    pub(super) fn initiate(&mut self) {
        if self.config.reset_on_logon {
            self.reset();
        }
        self.queue_logon(self.configured_heartbeat(), self.config.reset_on_logon);
    }

    /// The Logon's comp ids and time have been verified.
    pub(super) fn on_logon(&mut self, logon: &Message, number: u64) {
        if let Err(closed) = self.apply_reset(logon, number) {
            return match closed {
                Closed::Fault(fault) => self.fail(fault),
                _ => self.logout_and_close(closed),
            };
        }
        let Numbers { next_inbound, next_outbound } = self.numbers;
        let expected = logon.number(tag::NEXT_EXPECTED_MSG_SEQ_NUM).filter(|&expected| expected > 0);
        if number < next_inbound {
            return self.logout_and_close(Closed::InboundTooLow { expected: next_inbound, received: number });
        }
        if expected > Some(next_outbound) {
            return self.logout_and_close(Closed::OutboundTooLow { expected });
        }

        let heartbeat = match self.config.role {
            Role::Initiator => self.configured_heartbeat(),
            Role::Acceptor => {
                let heartbeat = logon.number(tag::HEART_BT_INT).expect("checked on arrival");
                self.queue_logon(heartbeat, logon.flag(tag::RESET_SEQ_NUM_FLAG));
                heartbeat
            }
        };
        self.timers.stop(Timer::Logon);
        self.timers.start_heartbeats(heartbeat);
        if self.state == State::AwaitingLogon {
            self.state = State::LoggedOn;
            self.events.push(Event::LoggedOn);
        }
        // A peer that states what it expects may send no ResendRequest.
        if let Some(begin) = expected.filter(|&expected| expected < next_outbound) {
            self.queue_gap_fill(begin, self.numbers.next_outbound - 1);
        }
        self.put_in_sequence(number, Arrival::Handled);
    }

    /// Decides whether the Logon may be taken at all, and restarts the numbers if it calls for that.
    fn apply_reset(&mut self, logon: &Message, number: u64) -> Result<(), Closed> {
        let is_first = self.state == State::AwaitingLogon;
        let asks_reset = logon.flag(tag::RESET_SEQ_NUM_FLAG);
        if !is_first && !asks_reset {
            return Err(Closed::Fault(Fault::SecondLogon));
        }
        match self.config.role {
            Role::Initiator => {
                // We asked for the reset, or the session is new. Either way there is nothing to lose.
                let is_at_start = is_first && self.numbers == Numbers { next_inbound: 1, next_outbound: 2 };
                if asks_reset && !is_at_start && !(is_first && self.config.reset_on_logon) {
                    return Err(Closed::ResetRefused);
                }
            }
            Role::Acceptor => {
                let resets = asks_reset || self.config.reset_on_logon;
                let lacks_version =
                    self.config.version == Version::Fix50Sp2 && logon.get(tag::DEFAULT_APPL_VER_ID).is_none();
                if lacks_version || (resets && number != 1) {
                    return Err(Closed::Fault(Fault::InvalidLogon));
                }
                if resets {
                    self.reset();
                }
            }
        }
        Ok(())
    }

    fn reset(&mut self) {
        self.numbers = Numbers::default();
        self.backlog = Backlog::default();
        self.resend_request = None;
        self.skip_to = 0;
        self.events.push(Event::Reset);
    }

    fn configured_heartbeat(&self) -> u64 {
        self.config.heartbeat.as_secs().saturating_add((self.config.heartbeat.subsec_nanos() > 0).into())
    }

    fn queue_logon(&mut self, heartbeat: u64, resets: bool) {
        let mut logon =
            Message::new(msg_type::LOGON).with(tag::ENCRYPT_METHOD, 0).with(tag::HEART_BT_INT, heartbeat);
        if resets {
            logon.push(tag::RESET_SEQ_NUM_FLAG, 'Y');
        }
        if self.config.version == Version::Fix50Sp2 {
            logon.push(tag::DEFAULT_APPL_VER_ID, FIX_50_SP2);
        }
        for (tag, value) in self.config.logon_fields.iter().filter(|(tag, _)| !tag::is_set_by_session(*tag)) {
            logon.push(*tag, value);
        }
        self.queue(&logon);
    }
}
