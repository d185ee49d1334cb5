//! Runs one script. The clock moves only while the script waits for the acceptor.

use std::collections::BTreeMap;

use chrono::{DateTime, TimeDelta, Utc};
use intent_ledger_fix::{Config, Message, parse_timestamp};

use crate::acceptor::Connection;
use crate::script::{self, Action, SOH, Script, Step};

const LONGEST_WAIT: TimeDelta = TimeDelta::minutes(2);
/// OrigTime, SendingTime, TransactTime and OrigSendingTime. A script has placeholders for their values.
const TIME_TAGS: [&str; 4] = ["42", "52", "60", "122"];

pub fn play(script: &Script, config: Config) -> Result<(), String> {
    let steps = script.steps();
    if !steps.iter().any(|step| matches!(step.action, Action::Expect(_) | Action::ExpectDisconnect)) {
        return Err("the script expects nothing".into());
    }
    let now = parse_timestamp("20260105-12:00:00").expect("a valid time");
    let mut player = Player { config, now, connections: BTreeMap::new() };
    steps.iter().try_for_each(|step| player.run(step).map_err(|cause| format!("line {}: {cause}", step.line)))
}

struct Player {
    config: Config,
    now: DateTime<Utc>,
    connections: BTreeMap<u32, Connection>,
}

impl Player {
    fn run(&mut self, step: &Step) -> Result<(), String> {
        let (id, now) = (step.connection, self.now);
        match &step.action {
            Action::Connect => drop(self.connections.insert(id, Connection::new(self.config.clone(), now))),
            Action::Disconnect => drop(self.connections.remove(&id)),
            Action::Send(message) => {
                let frame = script::to_frame(&script::with_times(message, now)?);
                let is_taken =
                    self.connections.iter().any(|(&other, link)| other != id && link.is_logged_on());
                let connection = self.connection(id)?;
                if is_taken { connection.refuse(now) } else { connection.receive(&frame, now) }
            }
            Action::Expect(expected) => {
                let cause = |cause| format!("{cause}\n  expected {}", shown(expected));
                let connection = self.wait_for(id).map_err(cause)?;
                match (connection.frames.pop_front(), &connection.closed) {
                    (Some(frame), _) => compare(expected, &frame).map_err(|difference| {
                        format!("{}\n  received {}", cause(difference), shown(&script::to_chars(&frame)))
                    })?,
                    (None, Some(closed)) => return Err(cause(format!("disconnected: {closed}"))),
                    (None, None) => unreachable!("the wait ends with a frame or a disconnect"),
                }
            }
            Action::ExpectDisconnect => {
                if let Some(frame) = self.wait_for(id)?.frames.pop_front() {
                    let received = shown(&script::to_chars(&frame));
                    return Err(format!("expected a disconnect\n  received {received}"));
                }
            }
            Action::Unknown => return Err("not a step that an acceptor's script can have".into()),
        }
        Ok(())
    }

    fn connection(&mut self, id: u32) -> Result<&mut Connection, String> {
        self.connections.get_mut(&id).ok_or_else(|| format!("connection {id} is not open"))
    }

    /// Lets time pass until the connection has a frame or is closed.
    fn wait_for(&mut self, id: u32) -> Result<&mut Connection, String> {
        let deadline = self.now + LONGEST_WAIT;
        while self
            .connection(id)
            .map(|connection| connection.frames.is_empty() && connection.closed.is_none())?
        {
            let next_tick = self.connections.values().map(Connection::next_tick).min();
            self.now = next_tick.filter(|&at| at <= deadline).ok_or("nothing happened")?;
            for connection in self.connections.values_mut() {
                connection.tick(self.now);
            }
        }
        self.connection(id)
    }
}

/// The same fields must come in the same order. BodyLength and CheckSum must be right for the frame itself,
/// since they vary with its times.
fn compare(expected: &str, frame: &[u8]) -> Result<(), String> {
    Message::parse(frame).map_err(|error| error.to_string())?;
    let received = script::to_chars(frame);
    let compared = |message| script::fields(message).filter(|(tag, _)| !["9", "10"].contains(tag));
    let mut received = compared(&received);
    for (tag, value) in compared(expected) {
        let (other_tag, other_value) = received.next().ok_or_else(|| format!("{tag}={value} is missing"))?;
        let is_match = if TIME_TAGS.contains(&tag) {
            parse_timestamp(other_value).is_some()
        } else {
            other_value == value
        };
        if other_tag != tag || !is_match {
            return Err(format!("{other_tag}={other_value} in place of {tag}={value}"));
        }
    }
    received.next().map_or(Ok(()), |(tag, value)| Err(format!("{tag}={value} is not expected")))
}

fn shown(message: &str) -> String {
    message.replace(SOH, "|")
}
