//! A venue that replays its reports, behind a line that loses and garbles frames, and a driver that crashes.

use intent_ledger_fix::{Closed, Event, Message, Numbers, Role, tag};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use crate::peer::{Peer, config, messages_in};

struct World {
    random: StdRng,
    has_faults: bool,
    peer: Peer,
    /// For each message that the venue has sent, from number 1 on, whether it is a report.
    sent: Vec<bool>,
    committed: Numbers,
    booked: Vec<u64>,
}

impl World {
    fn happens(&mut self, probability: f64) -> bool {
        self.has_faults && self.random.random_bool(probability)
    }

    fn transmit(&mut self, mut frame: Vec<u8>) {
        if self.happens(0.05) {
            let position = self.random.random_range(..frame.len());
            frame[position] ^= 1 << self.random.random_range(0..8);
        }
        if !self.happens(0.05) {
            self.peer.sends_bytes(&frame);
        }
    }

    fn venue_sends(&mut self, msg_type: &str, rest: &str) {
        self.sent.push(msg_type == "8");
        self.transmit(self.peer.frame(msg_type, self.sent.len() as u64, rest));
    }

    fn venue_hears(&mut self, message: &Message) {
        match message.msg_type() {
            "A" => self.venue_sends("A", "98=0|108=30|"),
            "1" => self.venue_sends("0", "112=TEST|"),
            "2" => {
                for number in message.number(tag::BEGIN_SEQ_NO).unwrap()..=self.sent.len() as u64 {
                    self.transmit(match self.sent[number as usize - 1] {
                        true => self.peer.frame("8", number, "43=Y|122=20200101-00:00:00|"),
                        false => self.peer.frame("4", number, &format!("43=Y|36={}|123=Y|", number + 1)),
                    });
                }
            }
            _ => {}
        }
    }

    /// One round of the driver: commit, then write.
    fn drive(&mut self) {
        let mut is_over = self.happens(0.05);
        if !is_over {
            for event in self.peer.session.take_events() {
                match event {
                    Event::Message(report) => self.booked.push(report.seq_num().unwrap()),
                    Event::Closed(
                        closed @ (Closed::InboundTooLow { .. } | Closed::OutboundTooLow { .. }),
                    ) => {
                        panic!("{closed}")
                    }
                    Event::Closed(_) => is_over = true,
                    _ => {}
                }
            }
            self.committed = self.peer.session.numbers();
        }
        if is_over {
            self.peer = Peer::connect(config(Role::Initiator), self.committed);
            return;
        }
        for message in messages_in(&self.peer.session.take_output()) {
            if !self.happens(0.1) {
                self.venue_hears(&message);
            }
        }
    }
}

#[test]
fn every_report_is_booked_once_and_in_order() {
    for seed in 0..40 {
        let mut world = World {
            random: StdRng::seed_from_u64(seed),
            has_faults: true,
            peer: Peer::connect(config(Role::Initiator), Numbers::default()),
            sent: Vec::new(),
            committed: Numbers::default(),
            booked: Vec::new(),
        };
        for round in 0..300 {
            world.has_faults = round < 150;
            world.drive();
            if world.happens(0.6) {
                world.venue_sends("8", "");
            }
            world.peer.waits(1);
        }
        let reports = (1..).zip(&world.sent).filter_map(|(number, is_report)| is_report.then_some(number));
        assert_eq!(world.booked, reports.collect::<Vec<_>>(), "seed {seed}");
    }
}
