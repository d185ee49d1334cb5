//! The calls of commands that wait for the venue to react.

use super::{disconnected, raw};
use crate::wire::{InDoubt, RawAnswers, RawRecord};
use domain::{IntentKey, Ref};
use fix_orders::Book;
use protocol::venue::{Answer, Answers, Outcome};
use std::collections::HashMap;
use std::time::Duration;
use tokio::sync::oneshot;
use tokio::time::Instant;

/// A venue often reports a request as pending, or reports a fill of its order, just before its verdict. If the call ended
/// there, an amend that waits for that verdict would be checked against the order's old version, and refused.
const WAIT_FOR_VERDICT: Duration = Duration::from_secs(1);

pub struct Calls {
    journal_id: String,
    answer_timeout: Duration,
    /// Oldest first.
    under_way: Vec<Call>,
}

struct Call {
    /// In the order of the commands. An answer without a record is still pending.
    answers: Vec<Option<Answer<RawRecord>>>,
    /// The place of each request that was sent, by its ClOrdID.
    places: HashMap<String, usize>,
    /// The order that the last of those is about, until the venue has said something of it. A venue answers roughly in
    /// order, so waiting for each request would only let one that it ignores hold up all later calls.
    awaited: Option<String>,
    /// The ClOrdID of the last request that was sent.
    last_sent: Option<String>,
    is_heard: bool,
    deadline: Instant,
    reply: oneshot::Sender<Result<RawAnswers, InDoubt>>,
}

impl Calls {
    pub fn new(journal_id: &str, answer_timeout: Duration) -> Self {
        Self { journal_id: journal_id.into(), answer_timeout, under_way: Vec::new() }
    }

    /// Each request comes with its tenant's name, its ClOrdID, and with whether a message was sent for it.
    pub fn begin(
        &mut self,
        requests: Vec<(IntentKey, String, String, bool)>,
        book: &Book,
    ) -> oneshot::Receiver<Result<RawAnswers, InDoubt>> {
        let (reply, replied) = oneshot::channel();
        let deadline = Instant::now() + self.answer_timeout;
        let mut call = Call {
            answers: Vec::new(),
            places: HashMap::new(),
            awaited: None,
            last_sent: None,
            is_heard: false,
            deadline,
            reply,
        };
        for (key, tenant, id, is_sent) in requests {
            let own = book.request(&id).filter(|request| request.key() == Some(key));
            let mut answer =
                Answer { tenant, reference: key.reference, outcome: Outcome::Pending, record: None };
            if is_sent {
                call.awaited = own.map(|request| request.order_id().into());
                call.last_sent = Some(id.clone());
                call.places.insert(id, call.answers.len());
            } else if own.is_some() {
                fill(&mut answer, &id, book);
            }
            call.answers.push(Some(answer));
        }
        self.under_way.push(call);
        replied
    }

    /// Call it after each commit, with the requests that the venue has reacted to. `records` has the latest that
    /// the commit made, each with its tenant, which spares making them again.
    pub fn note(&mut self, heard: &[String], mut records: HashMap<Ref, (&str, RawRecord)>, book: &Book) {
        let now = Instant::now();
        for call in &mut self.under_way {
            let mut places = Vec::from_iter(heard.iter().filter_map(|id| Some((*call.places.get(id)?, id))));
            places.sort_unstable();
            places.dedup();
            for (place, id) in places {
                call.is_heard = true;
                let Some(answer) = &mut call.answers[place] else { continue };
                match records.remove(&answer.reference).filter(|(tenant, _)| *tenant == answer.tenant) {
                    Some((_, record)) => (answer.outcome, answer.record) = (Outcome::Accepted, Some(record)),
                    None => fill(answer, id, book),
                }
            }
            if call.awaited.take_if(|order| heard.contains(order)).is_some() {
                call.deadline = call.deadline.min(now + WAIT_FOR_VERDICT);
            }
        }
        for call in self.under_way.extract_if(.., |call| call.has_last_verdict(book) || call.deadline <= now)
        {
            call.end(&self.journal_id, InDoubt("no answer in time".into()));
        }
    }

    pub fn abandon(&mut self) {
        self.under_way.drain(..).for_each(|call| call.end(&self.journal_id, disconnected()));
    }

    pub fn next_deadline(&self) -> Option<Instant> {
        self.under_way.iter().map(|call| call.deadline).min()
    }

    pub fn ids(&self) -> impl Iterator<Item = &String> {
        self.under_way.iter().flat_map(|call| call.places.keys())
    }
}

impl Call {
    fn has_last_verdict(&self, book: &Book) -> bool {
        let last = self.last_sent.as_ref().and_then(|id| book.request(id));
        self.awaited.is_none() && last.is_none_or(|request| request.is_answered())
    }

    /// If it is cut short, what has no record is in doubt at once. Otherwise that may still come by the feed.
    fn end(mut self, journal_id: &str, if_cut_short: InDoubt) {
        if self.awaited.is_some() {
            self.answers.iter_mut().for_each(|answer| _ = answer.take_if(|answer| answer.record.is_none()));
        }
        let is_silent = self.awaited.is_some() && !self.is_heard;
        let answers = Answers { journal_id: journal_id.into(), answers: self.answers };
        self.reply.send(if is_silent { Err(if_cut_short) } else { Ok(answers) }).ok();
    }
}

fn fill(answer: &mut Answer<RawRecord>, id: &str, book: &Book) {
    if let Some(record) = book.record(id) {
        (answer.outcome, answer.record) = (Outcome::Accepted, Some(raw(&record)));
    }
}
