//! Everything that is under way, in the order in which it will arrive.

use crate::Fault;
use crate::world::World;
use chrono::TimeDelta;
use domain::report::Report;
use domain::{Command, IntentKey, Payload, Request, Timestamp};
use std::collections::BTreeMap;

const HOP: TimeDelta = TimeDelta::milliseconds(1);

#[derive(Clone)]
pub struct Call {
    pub request: Request,
    /// `None` abandons the id.
    pub payload: Option<Payload>,
}

#[derive(Clone)]
pub enum Message {
    Call(Box<Call>),
    Announcement {
        intent: IntentKey,
        epoch: u32,
    },
    Command {
        intent: IntentKey,
        epoch: u32,
    },
    Probe {
        intent: IntentKey,
        fence: bool,
    },
    Report(Report),
    /// A command on its way to the venue. Nothing repeats it.
    Wire {
        intent: IntentKey,
        venue: usize,
        command: Box<Command>,
    },
    /// The adapter looks whether the feed was recorded as far as it had passed it on.
    FeedCheck {
        venue: usize,
        forwarded: usize,
    },
    /// The adapter asks the venue which journal it is on.
    LinkCheck {
        venue: usize,
    },
    LinkRestored {
        venue: usize,
    },
    FeedReleased {
        venue: usize,
    },
    ReportsMended {
        venue: usize,
    },
    Resume,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Worker {
    Intake,
    Dispatcher,
    Adapter,
    Reconciler,
}

impl Message {
    fn worker(&self) -> Option<Worker> {
        match self {
            Self::Call(_) => Some(Worker::Intake),
            Self::Announcement { .. } => Some(Worker::Dispatcher),
            Self::Command { .. } | Self::Probe { .. } => Some(Worker::Adapter),
            Self::Report(_) => Some(Worker::Reconciler),
            _ => None,
        }
    }
}

#[derive(Default)]
pub struct Network {
    under_way: BTreeMap<(Timestamp, u64), Message>,
    sent: u64,
    pub stalled_until: BTreeMap<Worker, Timestamp>,
}

impl Network {
    pub fn deliver_at(&mut self, at: Timestamp, message: Message) {
        self.sent += 1;
        self.under_way.insert((at, self.sent), message);
    }

    pub fn next_arrival(&self) -> Option<Timestamp> {
        self.under_way.keys().next().map(|(at, _)| *at)
    }

    /// A stalled worker gets its messages when it wakes, as one batch.
    pub fn take_arrived(&mut self, now: Timestamp) -> Vec<Message> {
        let mut arrived = Vec::new();
        while let Some(first) = self.under_way.first_entry().filter(|first| first.key().0 <= now) {
            let message = first.remove();
            match message.worker().and_then(|worker| self.stalled_until.get(&worker)) {
                Some(wakes_at) if *wakes_at > now => self.deliver_at(*wakes_at, message),
                _ => arrived.push(message),
            }
        }
        arrived
    }

    pub fn wipe_topics(&mut self) {
        self.under_way.retain(|_, message| matches!(message.worker(), None | Some(Worker::Intake)));
    }
}

impl World<'_> {
    /// Through Kafka, or from a client.
    pub fn post(&mut self, message: Message) {
        if self.fires(Fault::MessageRepeated) {
            let pause = if self.dice.percent(50) { HOP } else { self.dice.while_long() };
            self.network.deliver_at(self.now + pause, message.clone());
        }
        if self.fires(Fault::MessageLost) {
            tell!(self, "a message to the {:?} is lost", message.worker().expect("workers get messages"));
        } else if self.fires(Fault::MessageDelayed) {
            self.in_a_while(message);
        } else {
            let hops = if self.fires(Fault::MessageReordered) { 2 + self.dice.below(8) } else { 1 };
            self.network.deliver_at(self.now + HOP * hops as i32, message);
        }
    }

    pub fn soon(&mut self, message: Message) {
        self.network.deliver_at(self.now + HOP, message);
    }

    pub fn in_a_while(&mut self, message: Message) {
        self.network.deliver_at(self.now + self.dice.while_long(), message);
    }
}
