//! A session under test, with the other end of its connection.

use chrono::{DateTime, TimeDelta, Utc};
use intent_ledger_fix::{Closed, Config, Event, Message, Numbers, Role, Session, Version, tag, timestamp};

pub use crate::any_input::{frame, messages_in, start};

pub fn config(role: Role) -> Config {
    Config::new(role, Version::Fix44, "LEDGER", "VENUE")
}

pub fn numbers(next_inbound: u64, next_outbound: u64) -> Numbers {
    Numbers { next_inbound, next_outbound }
}

pub fn order(id: &str) -> Message {
    Message::new("D").with(11, id)
}

pub struct Peer {
    pub session: Session,
    pub now: DateTime<Utc>,
    version: Version,
}

impl Peer {
    pub fn connect(config: Config, numbers: Numbers) -> Self {
        Self { version: config.version, session: Session::new(config, numbers, start()), now: start() }
    }

    /// An initiator whose next numbers are both 2.
    pub fn logged_on() -> Self {
        Self::logged_on_with(config(Role::Initiator))
    }

    pub fn logged_on_with(config: Config) -> Self {
        let mut peer = Self::connect(config, Numbers::default());
        peer.sends("A", 1, "98=0|108=30|1137=9|");
        assert_eq!(peer.session.take_events(), [Event::LoggedOn]);
        peer.session.take_output();
        peer
    }

    pub fn frame(&self, msg_type: &str, number: u64, rest: &str) -> Vec<u8> {
        let now = timestamp(self.now);
        frame(self.version, format!("35={msg_type}|34={number}|49=VENUE|52={now}|56=LEDGER|{rest}"))
    }

    pub fn sends(&mut self, msg_type: &str, number: u64, rest: &str) {
        self.sends_bytes(&self.frame(msg_type, number, rest));
    }

    pub fn resends(&mut self, msg_type: &str, number: u64, rest: &str) {
        self.sends(msg_type, number, &format!("43=Y|122={}|{rest}", timestamp(start())));
    }

    pub fn sends_body(&mut self, body: &str) {
        self.sends_bytes(&frame(self.version, body.replace("NOW", &timestamp(self.now).to_string())));
    }

    pub fn sends_bytes(&mut self, bytes: &[u8]) {
        self.session.receive(bytes, self.now);
    }

    /// Ticks as a driver would: only when the session asks for it.
    pub fn waits(&mut self, seconds: i64) {
        self.now += TimeDelta::seconds(seconds);
        while self.session.next_tick() <= self.now {
            self.session.tick(self.session.next_tick());
        }
    }

    /// The session's output, less the fields that never vary, and the times.
    pub fn hears(&mut self) -> Vec<String> {
        let is_shown = |field: &&str| !["8", "9", "10", "49", "52", "56", "122"].contains(&tag_of(field));
        let brief =
            |message: &Message| message.to_text().split('|').filter(is_shown).collect::<Vec<_>>().join("|");
        messages_in(&self.session.take_output()).iter().map(brief).collect()
    }

    #[track_caller]
    pub fn hears_nothing(&mut self) {
        assert_eq!(self.hears(), [""; 0]);
    }

    /// The session's events, with each message as its number.
    pub fn events(&mut self) -> Vec<String> {
        let brief = |event| match event {
            Event::Message(message) => message.get(tag::MSG_SEQ_NUM).unwrap().to_owned(),
            other => format!("{other:?}"),
        };
        self.session.take_events().into_iter().map(brief).collect()
    }

    /// The cause of the close, which must be the only event.
    #[track_caller]
    pub fn closed(&mut self) -> Closed {
        match self.session.take_events().as_slice() {
            [Event::Closed(closed)] if !self.session.is_logged_on() => closed.clone(),
            events => panic!("expected only a close, but got {events:?}"),
        }
    }
}

fn tag_of(field: &str) -> &str {
    field.split_once('=').unwrap().0
}
