//! One connection to the acceptor that the scripts assume: its numbers start at 1, and it echoes orders.

use std::collections::{HashSet, VecDeque};

use chrono::{DateTime, Utc};
use intent_ledger_fix::{Closed, Config, Event, Message, Numbers, Session, Version, tag};
use memchr::memmem;

const CL_ORD_ID: u32 = 11;
const BUSINESS_REJECT_REASON: u32 = 380;

pub struct Connection {
    session: Session,
    version: Version,
    order_ids: HashSet<String>,
    /// What the acceptor has sent, and the script has yet to expect.
    pub frames: VecDeque<Vec<u8>>,
    pub closed: Option<Closed>,
}

impl Connection {
    pub fn new(config: Config, now: DateTime<Utc>) -> Self {
        let version = config.version;
        let session = Session::new(config, Numbers::default(), now);
        Self { session, version, order_ids: HashSet::new(), frames: VecDeque::new(), closed: None }
    }

    pub fn is_logged_on(&self) -> bool {
        self.session.is_logged_on()
    }

    pub fn next_tick(&self) -> DateTime<Utc> {
        self.session.next_tick()
    }

    pub fn receive(&mut self, bytes: &[u8], now: DateTime<Utc>) {
        self.session.receive(bytes, now);
        self.run_application(now);
    }

    pub fn tick(&mut self, now: DateTime<Utc>) {
        self.session.tick(now);
        self.run_application(now);
    }

    /// A `Session` knows of no other connection. Refusing a second one for the same comp ids is the listener's job.
    pub fn refuse(&mut self, now: DateTime<Utc>) {
        self.session.logout("", now);
        self.run_application(now);
    }

    fn run_application(&mut self, now: DateTime<Utc>) {
        for event in self.session.take_events() {
            match event {
                Event::Message(message) => {
                    if let Some(answer) = self.answer(&message) {
                        self.session.send(answer, now);
                    }
                }
                Event::Closed(closed) => self.closed = Some(closed),
                _ => {}
            }
        }
        let output = self.session.take_output();
        let mut start = 0;
        for trailer in memmem::find_iter(&output, b"\x0110=") {
            let end = output.len().min(trailer + b"\x0110=000\x01".len());
            self.frames.push_back(output[start..end].to_vec());
            start = end;
        }
    }

    fn answer(&mut self, message: &Message) -> Option<Message> {
        match message.msg_type() {
            // Reject and BusinessMessageReject.
            "3" | "j" => None,
            // NewOrderSingle.
            "D" => {
                let is_new = self.order_ids.insert(message.get(CL_ORD_ID).unwrap_or_default().to_owned());
                (is_new || !message.flag(tag::POSS_RESEND)).then(|| echo(message))
            }
            // SecurityDefinition.
            "d" => Some(echo(message)),
            _ => self.unsupported(message),
        }
    }

    fn unsupported(&self, message: &Message) -> Option<Message> {
        let mut reject = Message::new("j")
            .with(tag::REF_SEQ_NUM, message.seq_num()?)
            .with(tag::TEXT, "Unsupported Message Type")
            .with(tag::REF_MSG_TYPE, message.msg_type())
            .with(BUSINESS_REJECT_REASON, 3);
        // QuickFIX's acceptor names its version here, so the scripts expect that.
        if self.version == Version::Fix50Sp2 {
            reject.push(tag::DEFAULT_APPL_VER_ID, 9);
        }
        Some(reject)
    }
}

/// The scripts expect fields in the order of their tags, as QuickFIX writes them.
fn echo(message: &Message) -> Message {
    let is_copied =
        |tag| !tag::is_set_by_session(tag) && ![tag::POSS_DUP_FLAG, tag::ORIG_SENDING_TIME].contains(&tag);
    let mut fields: Vec<_> = message.fields().filter(|&(tag, _)| is_copied(tag)).collect();
    fields.sort_by_key(|&(tag, _)| tag);
    let mut echo = Message::new(message.msg_type());
    for (tag, value) in fields {
        echo.push(tag, String::from_utf8_lossy(value));
    }
    echo
}
