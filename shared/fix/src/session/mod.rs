//! The session's state, and the calls that its driver makes.

mod inbound;
mod logon;
mod logout;
mod outbound;
mod sequence;

use std::mem;

use chrono::{DateTime, Utc};

use crate::backlog::Backlog;
use crate::frame::Framer;
use crate::timers::{Timer, Timers};
use crate::{Closed, Config, Event, Fault, MAX_BODY_BYTES, Message, Role, msg_type, tag};
use outbound::Encoder;
use sequence::ResendRequest;

/// Input is framed in pieces of this size, so that one large read does not grow the buffer.
const PIECE_BYTES: usize = 64 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Numbers {
    pub next_inbound: u64,
    pub next_outbound: u64,
}

impl Default for Numbers {
    fn default() -> Self {
        Self { next_inbound: 1, next_outbound: 1 }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    AwaitingLogon,
    LoggedOn,
    AwaitingLogout,
    Closed,
}

/// The session on one connection. Only its [`Numbers`] carry over to the next.
pub struct Session {
    config: Config,
    state: State,
    numbers: Numbers,
    timers: Timers,
    framer: Framer,
    encoder: Encoder,
    backlog: Backlog,
    resend_request: Option<ResendRequest>,
    /// The peer's SequenceReset skips the inbound numbers below this.
    skip_to: u64,
    output: Vec<u8>,
    events: Vec<Event>,
}

impl Session {
    /// An initiator queues its Logon. With `reset_on_logon`, its numbers restart now, before the peer has agreed.
    pub fn new(config: Config, numbers: Numbers, now: DateTime<Utc>) -> Self {
        let mut session = Self {
            encoder: Encoder::new(&config),
            config,
            state: State::AwaitingLogon,
            numbers,
            timers: Timers::new(now),
            framer: Framer::default(),
            backlog: Backlog::default(),
            resend_request: None,
            skip_to: 0,
            output: Vec::new(),
            events: Vec::new(),
        };
        session.timers.start(Timer::Logon);
        if session.config.role == Role::Initiator {
            session.initiate();
        }
        session
    }

    pub fn receive(&mut self, bytes: &[u8], now: DateTime<Utc>) {
        self.timers.set_now(now);
        for piece in bytes.chunks(PIECE_BYTES) {
            if self.state != State::Closed {
                self.framer.extend(piece);
                self.read_frames();
            }
        }
        if self.state != State::Closed {
            self.request_missing();
        }
    }

    fn read_frames(&mut self) {
        while self.state != State::Closed {
            // Before the Logon, nothing can be asked for again.
            let max_discarded = if self.state == State::AwaitingLogon { 0 } else { MAX_BODY_BYTES };
            match self.framer.next_frame(max_discarded).map(|frame| frame.map(Message::split)) {
                Ok(Some((message, flaw))) => {
                    self.timers.stop(Timer::Frame);
                    self.on_message(message, flaw);
                }
                Ok(None) => return self.time_partial_frame(),
                Err(fault) => self.fail(fault),
            }
        }
    }

    /// A BodyLength that is too large would otherwise hold up every later message until the heartbeat timeout.
    fn time_partial_frame(&mut self) {
        if self.framer.buffered_bytes() == 0 {
            self.timers.stop(Timer::Frame);
        } else if !self.timers.is_running(Timer::Frame) {
            self.timers.start(Timer::Frame);
        }
    }

    /// Pass any waiting input to `receive` first, or a stalled driver makes the peer look late.
    pub fn tick(&mut self, now: DateTime<Utc>) {
        self.timers.set_now(now);
        while let Some(timer) = self.timers.take_due() {
            match timer {
                Timer::Logon => self.close(Closed::LogonTimeout),
                Timer::Logout => self.close(Closed::LogoutTimeout),
                Timer::Frame => self.fail(Fault::FrameIncomplete),
                Timer::Answer => self.close(Closed::HeartbeatTimeout),
                Timer::TestRequest => {
                    self.test_request("TEST", now);
                    self.timers.start(Timer::Answer);
                }
                Timer::Resend => self.request_missing_again(),
                Timer::Heartbeat => self.queue(&Message::new(msg_type::HEARTBEAT)),
            }
        }
    }

    /// When `tick` next has work. Any other call may change it.
    pub fn next_tick(&self) -> DateTime<Utc> {
        self.timers.next_due()
    }

    /// Returns the message's MsgSeqNum, which is always the `next_outbound` of just before. The session writes the
    /// mandatory header fields itself, and moves any other header field in front of the body.
    ///
    /// Unless the session is logged on, the number is used up and the message is dropped. The peer sees a gap.
    pub fn send(&mut self, message: Message, now: DateTime<Utc>) -> u64 {
        self.timers.set_now(now);
        let number = self.numbers.next_outbound;
        if self.is_logged_on() {
            self.queue(&message);
        } else {
            self.numbers.next_outbound += 1;
        }
        number
    }

    /// Does nothing unless the session is logged on. An answer that is garbled is never resent.
    pub fn test_request(&mut self, id: &str, now: DateTime<Utc>) {
        self.timers.set_now(now);
        if self.is_logged_on() {
            self.queue(&Message::new(msg_type::TEST_REQUEST).with(tag::TEST_REQ_ID, id));
        }
    }

    /// Messages are still delivered until the peer answers. Before the logon, this closes the session at once.
    pub fn logout(&mut self, text: &str, now: DateTime<Utc>) {
        self.timers.set_now(now);
        match self.state {
            State::AwaitingLogon => self.close(Closed::LoggedOut { text: String::new() }),
            State::LoggedOn => {
                self.queue_logout(text);
                self.state = State::AwaitingLogout;
                self.timers.start(Timer::Logout);
            }
            State::AwaitingLogout | State::Closed => {}
        }
    }

    /// `next_inbound` never passes a message that has yet to be put in the events.
    pub fn numbers(&self) -> Numbers {
        self.numbers
    }

    /// False again once either side has sent a Logout.
    pub fn is_logged_on(&self) -> bool {
        self.state == State::LoggedOn
    }

    /// Whether the peer is known to have sent a message that has yet to be delivered or skipped.
    pub fn has_gap(&self) -> bool {
        self.backlog.highest_seen() >= self.numbers.next_inbound
    }

    /// The input that is held: an incomplete frame, and the messages behind a gap.
    pub fn buffered_bytes(&self) -> usize {
        self.framer.buffered_bytes() + self.backlog.bytes()
    }

    pub fn take_output(&mut self) -> Vec<u8> {
        mem::take(&mut self.output)
    }

    pub fn take_events(&mut self) -> Vec<Event> {
        mem::take(&mut self.events)
    }

    fn close(&mut self, closed: Closed) {
        self.state = State::Closed;
        self.timers.stop_all();
        self.events.push(Event::Closed(closed));
    }
}
