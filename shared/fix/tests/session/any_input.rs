//! Reads any bytes as a series of calls on a session, and checks what must always hold. The fuzzer runs this too.

use std::collections::HashSet;
use std::time::Duration;

use chrono::{DateTime, TimeDelta, Utc};
use intent_ledger_fix::{
    Config, Event, MAX_BACKLOG_BYTES, MAX_BODY_BYTES, Message, Numbers, Role, Session, Version, tag,
    timestamp,
};

const CL_ORD_ID: u32 = 11;
const MSG_TYPES: [&str; 12] = ["8", "8", "8", "8", "0", "1", "2", "3", "4", "4", "5", "A"];
const EXTRA_FIELDS: [&str; 12] = [
    "43=Y|122=20200101-00:00:00|",
    "43=Y|122=20990101-00:00:00|",
    "43=Y|",
    "141=Y|",
    "789=3|",
    "112=id|",
    "115=broker|",
    "58=MsgSeqNum too low, expecting 7|",
    "58=|",
    "95=3|96=a|b|",
    "95=200|96=a|",
    "no tag|",
];

pub fn start() -> DateTime<Utc> {
    DateTime::from_timestamp(1_800_000_000, 0).unwrap()
}

/// Puts BeginString, BodyLength and CheckSum around a body that has `|` for SOH.
pub fn frame(version: Version, body: impl AsRef<[u8]>) -> Vec<u8> {
    let mut frame = format!("8={}\x019={}\x01", version.begin_string(), body.as_ref().len()).into_bytes();
    frame.extend(body.as_ref().iter().map(|&byte| if byte == b'|' { 1 } else { byte }));
    let sum = frame.iter().fold(0u8, |sum, &byte| sum.wrapping_add(byte));
    frame.extend(format!("10={sum:03}\x01").bytes());
    frame
}

/// Panics unless the output is a series of sound frames.
pub fn messages_in(mut output: &[u8]) -> Vec<Message> {
    let mut messages = Vec::new();
    while !output.is_empty() {
        let end = memchr::memmem::find(output, b"\x0110=").unwrap() + b"\x0110=000\x01".len();
        messages.push(Message::parse(&output[..end]).unwrap());
        output = &output[end..];
    }
    messages
}

/// Returns how many messages were delivered.
pub fn check(bytes: &[u8]) -> usize {
    let mut input = Input(bytes);
    let mut run = Run::new(&mut input);
    while !input.0.is_empty() {
        run.step(&mut input);
    }
    // Reaching the memory caps is slow. The sum picks few inputs, and few of their mutations.
    if run.session.is_logged_on() && bytes.iter().map(|&byte| usize::from(byte)).sum::<usize>() % 509 == 0 {
        run.flood();
    }
    run.delivered
}

struct Input<'a>(&'a [u8]);

impl<'a> Input<'a> {
    fn below(&mut self, limit: usize) -> usize {
        usize::from(self.0.split_off_first().copied().unwrap_or(0)) % limit
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    fn bytes(&mut self) -> &'a [u8] {
        let length = self.below(64).min(self.0.len());
        self.0.split_off(..length).unwrap()
    }

    fn number_near(&mut self, number: u64) -> u64 {
        match self.below(32) {
            0 => self.pick(&[0, 1, 10u64.pow(18) - 1, u64::MAX]),
            1 => number.saturating_sub(1 + self.below(3) as u64),
            2..12 => number + self.below(6) as u64,
            _ => number,
        }
    }
}

struct Run {
    config: Config,
    session: Session,
    now: DateTime<Utc>,
    /// As of the last check.
    numbers: Numbers,
    is_closed: bool,
    orders: u64,
    orders_written: HashSet<String>,
    delivered: usize,
}

impl Run {
    fn new(input: &mut Input) -> Self {
        let role = input.pick(&[Role::Initiator, Role::Acceptor]);
        let mut config = Config::new(role, input.pick(&Version::ALL), "US", "PEER");
        config.heartbeat = Duration::from_secs(input.pick(&[30, 1, 0]));
        config.reset_on_logon = input.below(4) == 0;
        let numbers = Numbers { next_inbound: input.pick(&[1, 5]), next_outbound: input.pick(&[1, 5]) };
        let mut run = Self {
            session: Session::new(config.clone(), numbers, start()),
            config,
            now: start(),
            numbers,
            is_closed: false,
            orders: 0,
            orders_written: HashSet::new(),
            delivered: 0,
        };
        run.check();
        run
    }

    fn step(&mut self, input: &mut Input) {
        match input.below(32) {
            0 => self.receive(input.bytes()),
            1 => self.receive(&frame(self.config.version, input.bytes())),
            2 => self.session.test_request("id", self.now),
            3 => self.session.logout(&String::from_utf8_lossy(input.bytes()), self.now),
            4..7 => {
                self.now += TimeDelta::seconds(input.pick(&[1, 1, 10, 40, -100]));
                self.session.tick(self.now);
                assert!(self.session.next_tick() > self.now, "the driver would spin");
            }
            7..11 => {
                self.orders += 1;
                let order = Message::new("D").with(CL_ORD_ID, self.orders);
                assert_eq!(self.session.send(order, self.now), self.numbers.next_outbound);
            }
            _ if self.is_closed => {
                self.session = Session::new(self.config.clone(), self.numbers, self.now);
                self.is_closed = false;
            }
            _ => {
                let frame = self.any_frame(input);
                let (head, tail) = frame.split_at(input.below(frame.len()));
                self.receive(head);
                self.receive(tail);
            }
        }
        self.check();
    }

    /// Most are nearly valid, so that they reach the session's logic.
    fn any_frame(&self, input: &mut Input) -> Vec<u8> {
        let Numbers { next_inbound, next_outbound } = self.numbers;
        let logs_on = !self.session.is_logged_on() && input.below(8) > 0;
        let msg_type = if logs_on { "A" } else { input.pick(&MSG_TYPES) };
        let number = input.number_near(if logs_on && self.config.reset_on_logon { 1 } else { next_inbound });
        let mut body = self.header(msg_type, number).into_bytes();
        for _ in 0..input.pick(&[0, 0, 0, 1, 2]) {
            body.extend(if input.below(8) == 0 {
                input.bytes()
            } else {
                input.pick(&EXTRA_FIELDS).as_bytes()
            });
        }
        let rest = match msg_type {
            "A" => format!("98=0|108={}|1137=9|", input.number_near(30)),
            "1" => "112=id|".to_owned(),
            "2" => format!("7={}|16={}|", input.number_near(next_outbound / 2), input.number_near(0)),
            "4" => {
                format!("36={}|123={}|", input.number_near(next_inbound + 1), input.pick(&['Y', 'Y', 'N']))
            }
            _ => String::new(),
        };
        body.extend(rest.bytes());
        let mut frame = frame(self.config.version, body);
        if input.below(16) == 0 {
            let position = input.below(frame.len());
            frame[position] = input.below(256) as u8;
        }
        frame
    }

    fn header(&self, msg_type: &str, number: u64) -> String {
        format!("35={msg_type}|34={number}|49=PEER|52={}|56=US|", timestamp(self.now))
    }

    /// More than the backlog may hold, and then a frame that never ends.
    fn flood(&mut self) {
        let text = "x".repeat(MAX_BODY_BYTES - 100);
        for ahead in 1..(MAX_BACKLOG_BYTES / MAX_BODY_BYTES) as u64 + 4 {
            let header = self.header("8", self.numbers.next_inbound + ahead);
            self.receive(&frame(self.config.version, format!("{header}58={text}|")));
        }
        self.receive(format!("8=FIX.4.4\x019=5\x01{}", text.repeat(3)).as_bytes());
    }

    fn receive(&mut self, bytes: &[u8]) {
        self.session.receive(bytes, self.now);
        self.check();
    }

    fn check(&mut self) {
        assert!(self.session.buffered_bytes() <= MAX_BACKLOG_BYTES + MAX_BODY_BYTES + 64);
        let (events, output) = (self.session.take_events(), messages_in(&self.session.take_output()));
        assert!(!self.is_closed || output.is_empty(), "output after the close");
        let was_reset = events.contains(&Event::Reset);
        self.check_events(events);
        self.check_output(&output, was_reset);

        let numbers = self.session.numbers();
        assert!(numbers.next_inbound >= self.numbers.next_inbound, "the inbound number went back");
        assert!(numbers.next_outbound >= self.numbers.next_outbound, "the outbound number went back");
        self.numbers = numbers;
    }

    fn check_events(&mut self, events: Vec<Event>) {
        for event in events {
            assert!(!self.is_closed, "an event after the close");
            let (begin, end) = match event {
                Event::Message(message) => {
                    assert!(!message.to_text().contains(['\0', '\x01']));
                    self.delivered += 1;
                    (message.seq_num().unwrap(), message.seq_num().unwrap())
                }
                Event::InboundSkipped { begin, end } => (begin, end),
                Event::Reset => {
                    self.numbers = Numbers::default();
                    continue;
                }
                other => {
                    self.is_closed = matches!(other, Event::Closed(_));
                    continue;
                }
            };
            assert!(self.numbers.next_inbound <= begin && begin <= end, "an inbound number came twice");
            self.numbers.next_inbound = end + 1;
        }
    }

    fn check_output(&mut self, output: &[Message], was_reset: bool) {
        for message in output {
            if let Some(id) = message.get(CL_ORD_ID) {
                assert!(self.orders_written.insert(id.to_owned()), "an order was written twice");
            }
            let number = message.seq_num().unwrap();
            if message.msg_type() == "4" {
                let resume = message.number(tag::NEW_SEQ_NO).unwrap();
                assert!(number < resume && (was_reset || resume <= self.numbers.next_outbound));
            } else if !was_reset {
                assert!(number >= self.numbers.next_outbound, "an outbound number was used twice");
                self.numbers.next_outbound = number + 1;
            }
        }
    }
}
