//! Status requests. They keep to a rate of their own, and repeated questions about one intent share a request.

use domain::{IntentKey, Record};
use fix::Message;
use fix_orders::{Book, Context, StatusReply};
use std::collections::{HashMap, VecDeque};
use std::time::Duration;
use tokio::sync::oneshot;
use tokio::time::Instant;

const MAX_UNANSWERED: usize = 200;
/// Requests go in groups at least this far apart, since each group costs a commit.
const INTERVAL: Duration = Duration::from_millis(100);

#[derive(Clone, Copy, PartialEq)]
pub enum Priority {
    /// The intent is in doubt.
    Urgent,
    Routine,
}

#[derive(Clone)]
pub enum Reply {
    Record(Box<Record>),
    NotFound,
    Nothing,
}

pub struct Questions {
    /// Zero if the venue takes no status requests. The link then answers from what it knows.
    per_second: u32,
    answer_timeout: Duration,
    urgent: VecDeque<IntentKey>,
    routine: VecDeque<IntentKey>,
    open: HashMap<IntentKey, Question>,
    asked: Vec<Asked>,
    /// To be answered after the next commit, each with whether the venue said that it does not know it.
    resolved: Vec<(IntentKey, bool)>,
    next_group_at: Instant,
}

struct Question {
    /// `None` once it has had its turn.
    queued: Option<Priority>,
    replies: Vec<oneshot::Sender<Reply>>,
}

struct Asked {
    key: IntentKey,
    id: String,
    /// The replies that answer it.
    found: StatusReply,
    not_found: StatusReply,
    deadline: Instant,
}

impl Questions {
    pub fn new(per_second: u32, answer_timeout: Duration) -> Self {
        Self {
            per_second,
            answer_timeout,
            urgent: VecDeque::new(),
            routine: VecDeque::new(),
            open: HashMap::new(),
            asked: Vec::new(),
            resolved: Vec::new(),
            next_group_at: Instant::now(),
        }
    }

    pub fn add(&mut self, key: IntentKey, reply: Option<oneshot::Sender<Reply>>, priority: Priority) {
        let is_new = !self.open.contains_key(&key);
        let question = self.open.entry(key).or_insert(Question { queued: None, replies: Vec::new() });
        question.replies.retain(|reply| !reply.is_closed());
        question.replies.extend(reply);
        if is_new || (question.queued, priority) == (Some(Priority::Routine), Priority::Urgent) {
            question.queued = Some(priority);
            if priority == Priority::Urgent { &mut self.urgent } else { &mut self.routine }.push_back(key);
        }
    }

    pub fn next_wake(&self) -> Option<Instant> {
        let can_ask =
            self.asked.len() < MAX_UNANSWERED && !(self.urgent.is_empty() && self.routine.is_empty());
        can_ask
            .then_some(self.next_group_at)
            .into_iter()
            .chain(self.asked.first().map(|it| it.deadline))
            .min()
    }

    /// The intents whose turn it is. Load each, and then [`Self::ask`].
    pub fn take_due(&mut self) -> Vec<IntentKey> {
        let (now, mut keys) = (Instant::now(), Vec::new());
        if now < self.next_group_at {
            return keys;
        }
        let allowed = if self.per_second == 0 { usize::MAX } else { self.per_second.div_ceil(10) as usize };
        while keys.len() < allowed.min(MAX_UNANSWERED - self.asked.len())
            && let Some(key) = self.urgent.pop_front().or_else(|| self.routine.pop_front())
        {
            // One that became urgent is in both queues.
            keys.extend(self.open.get_mut(&key).and_then(|question| question.queued.take()).map(|_| key));
        }
        if !keys.is_empty() {
            let pause = Duration::from_secs(keys.len() as u64).checked_div(self.per_second);
            self.next_group_at = now + pause.unwrap_or_default().max(INTERVAL);
        }
        keys
    }

    /// The request to send as `seq_num`, if the venue need be asked.
    pub fn ask(
        &mut self,
        key: IntentKey,
        book: &mut Book,
        seq_num: u64,
        context: Context,
    ) -> Option<Message> {
        let Some(request) = book.request_of(key) else {
            self.resolved.push((key, false));
            return None;
        };
        let (id, found) = (request.id.clone(), StatusReply::Found(request.order_id().into()));
        let Some(asked_by) = book.id_to_ask_by(&id, context).filter(|_| self.per_second > 0) else {
            book.settle_if_moot(&id, context);
            self.resolved.push((key, false));
            return None;
        };
        let (message, deadline) = (book.ask(&id, seq_num, context), Instant::now() + self.answer_timeout);
        self.asked.push(Asked { key, id, found, not_found: StatusReply::NotFound(asked_by), deadline });
        message
    }

    /// Call it before each commit.
    pub fn resolve(&mut self, book: &mut Book, context: Context) {
        let (replies, now) = (book.changes().status_replies.clone(), Instant::now());
        if replies.contains(&StatusReply::Unsupported) && std::mem::take(&mut self.per_second) > 0 {
            tracing::warn!(
                venue = context.venue,
                "the venue takes no status requests, so lost reports stay lost"
            );
        }
        let is_over = |it: &mut Asked| {
            self.per_second == 0
                || it.deadline <= now
                || replies.contains(&it.found)
                || replies.contains(&it.not_found)
        };
        for Asked { key, id, not_found, .. } in self.asked.extract_if(.., is_over) {
            book.settle_if_moot(&id, context);
            self.resolved.push((key, replies.contains(&not_found)));
        }
    }

    /// Call it after each commit.
    pub fn answer(&mut self, book: &Book) {
        for (key, is_not_found) in self.resolved.drain(..) {
            let request = book.request_of(key);
            // Venues forget closed orders, and the link's own record then stands.
            let reply = match request.and_then(|request| book.record(&request.id)) {
                _ if is_not_found && request.is_some_and(|request| request.is_active()) => Reply::NotFound,
                Some(record) => Reply::Record(Box::new(record)),
                None => Reply::Nothing,
            };
            for asker in self.open.remove(&key).into_iter().flat_map(|question| question.replies) {
                asker.send(reply.clone()).ok();
            }
        }
    }

    pub fn ids(&self) -> impl Iterator<Item = &String> {
        self.asked.iter().map(|asked| &asked.id)
    }
}
