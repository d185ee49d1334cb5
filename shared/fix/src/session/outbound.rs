//! Gives a message its header and number, and queues it. Nothing here keeps a message once it is queued.

use std::fmt::Display;

use chrono::{DateTime, Utc};

use super::Session;
use crate::flaw::Flaw;
use crate::frame::{self, SOH};
use crate::timers::Timer;
use crate::{Config, Event, Message, Version, msg_type, tag, time, timestamp};

/// Each routing tag of a reply, and the tag whose value it takes.
const REVERSE_ROUTE: [(u32, u32); 6] = [
    (tag::ON_BEHALF_OF_COMP_ID, tag::DELIVER_TO_COMP_ID),
    (tag::ON_BEHALF_OF_SUB_ID, tag::DELIVER_TO_SUB_ID),
    (tag::DELIVER_TO_COMP_ID, tag::ON_BEHALF_OF_COMP_ID),
    (tag::DELIVER_TO_SUB_ID, tag::ON_BEHALF_OF_SUB_ID),
    (tag::ON_BEHALF_OF_LOCATION_ID, tag::DELIVER_TO_LOCATION_ID),
    (tag::DELIVER_TO_LOCATION_ID, tag::ON_BEHALF_OF_LOCATION_ID),
];

impl Session {
    pub(super) fn queue(&mut self, message: &Message) {
        self.queue_as(self.numbers.next_outbound, message);
        self.numbers.next_outbound += 1;
    }

    /// The only message that ever reuses a number.
    pub(super) fn queue_gap_fill(&mut self, begin: u64, end: u64) {
        let gap_fill = Message::new(msg_type::SEQUENCE_RESET)
            .with(tag::POSS_DUP_FLAG, 'Y')
            .with(tag::ORIG_SENDING_TIME, timestamp(self.timers.now()))
            .with(tag::NEW_SEQ_NO, end + 1)
            .with(tag::GAP_FILL_FLAG, 'Y');
        self.queue_as(begin, &gap_fill);
        self.events.push(Event::GapFillSent { begin, end });
    }

    pub(super) fn reject(&mut self, message: &Message, flaw: Flaw) {
        let value = |tag| message.get(tag).filter(|value| !value.is_empty());
        let mut reject = Message::new(msg_type::REJECT);
        for (tag, source) in REVERSE_ROUTE {
            push_some(&mut reject, tag, value(source));
        }
        push_some(&mut reject, tag::REF_SEQ_NUM, message.seq_num());
        reject.push(tag::TEXT, flaw.reason.text());
        push_some(&mut reject, tag::REF_TAG_ID, flaw.tag);
        push_some(&mut reject, tag::REF_MSG_TYPE, value(tag::MSG_TYPE));
        push_some(&mut reject, tag::SESSION_REJECT_REASON, flaw.reason.code(self.config.version));
        self.queue(&reject);
    }

    fn queue_as(&mut self, number: u64, message: &Message) {
        self.encoder.encode(message, number, self.timers.now(), &mut self.output);
        self.timers.start(Timer::Heartbeat);
    }
}

fn push_some(message: &mut Message, tag: u32, value: Option<impl Display>) {
    if let Some(value) = value {
        message.push(tag, value);
    }
}

pub struct Encoder {
    version: Version,
    /// The comp ids and the configured header fields. As a `Message`, they are free of SOH.
    header: Message,
    /// Scratch space, since BodyLength comes before the body.
    body: Vec<u8>,
}

impl Encoder {
    pub fn new(config: &Config) -> Self {
        let mut header = Message::new("")
            .with(tag::SENDER_COMP_ID, &config.sender_comp_id)
            .with(tag::TARGET_COMP_ID, &config.target_comp_id);
        for (tag, value) in config.header_fields.iter().filter(|(tag, _)| !tag::is_set_by_session(*tag)) {
            header.push(*tag, value);
        }
        Self { version: config.version, header, body: Vec::new() }
    }

    fn encode(&mut self, message: &Message, number: u64, now: DateTime<Utc>, output: &mut Vec<u8>) {
        let Self { header, body, .. } = self;
        copy_first(body, message, tag::MSG_TYPE);
        write_field(body, tag::MSG_SEQ_NUM, itoa::Buffer::new().format(number).as_bytes());
        copy_first(body, message, tag::POSS_DUP_FLAG);
        copy_first(body, header, tag::SENDER_COMP_ID);
        write_field(body, tag::SENDING_TIME, &time::digits(now));
        copy_first(body, header, tag::TARGET_COMP_ID);

        let is_left = |tag| !tag::is_in_every_message(tag) && tag != tag::POSS_DUP_FLAG;
        copy_all(body, header, |tag| is_left(tag) && message.get_bytes(tag).is_none());
        copy_all(body, message, |tag| tag::is_header(tag) && is_left(tag));
        copy_all(body, message, |tag| !tag::is_header(tag) && is_left(tag));
        frame::write(output, self.version.begin_string(), body);
        body.clear();
    }
}

fn copy_first(body: &mut Vec<u8>, message: &Message, tag: u32) {
    if let Some(value) = message.get_bytes(tag) {
        write_field(body, tag, value);
    }
}

fn copy_all(body: &mut Vec<u8>, message: &Message, is_wanted: impl Fn(u32) -> bool) {
    for (tag, value) in message.fields().filter(|&(tag, _)| is_wanted(tag)) {
        write_field(body, tag, value);
    }
}

fn write_field(body: &mut Vec<u8>, tag: u32, value: &[u8]) {
    frame::write_tag(body, tag);
    body.extend_from_slice(value);
    body.push(SOH);
}
