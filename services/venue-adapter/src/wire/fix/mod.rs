//! The FIX link. One task owns the connection, the sequence numbers and the orders' state (`connection`), and the
//! calls of [`Wire`] are requests to it.
//!
//! A call of commands ends when the venue has reacted to the last of them, so the sender paces a FIX venue as it does
//! any other. Whatever the venue says later comes by the feed.

mod calls;
mod connection;
mod dial;
mod feed_tail;
mod questions;

use super::{Address, FeedPage, InDoubt, Pause, Permits, RawAnswers, RawRecord, Wire};
use connection::Task;
use domain::{IntentKey, Record};
use feed_tail::FeedTail;
use fix_orders::Dialect;
use futures_util::future::join_all;
use protocol::topics::{Envelope, TopicKeys};
use protocol::venue::{Answer, Answers, Generation, Info, Outcome, Question, Reports, Snapshot};
use questions::{Priority, Reply};
use runtime::Shutdown;
use std::sync::Mutex;
use std::time::Duration;
use store::Store;
use tokio::sync::{mpsc, oneshot, watch};
use tokio::time::{Instant, timeout, timeout_at};

/// How long a link check waits for a logon that is under way.
const LOGON_WAIT: Duration = Duration::from_secs(1);
const MAX_BATCH: u32 = 1_000;

pub struct Fix {
    venue: String,
    address: Address,
    dialect: Dialect,
    store: Store,
    state: watch::Sender<State>,
    /// `None` unless this replica has the session.
    feed_tail: watch::Sender<Option<FeedTail>>,
    attempts: Mutex<dial::Attempts>,
    started: Instant,
}

#[derive(Clone)]
enum State {
    /// With the reason.
    Down(String),
    LoggedOn(Handle),
}

#[derive(Clone)]
struct Handle {
    journal_id: String,
    tasks: mpsc::UnboundedSender<Task>,
}

impl Fix {
    pub fn new(venue: &str, address: Address, dialect: Dialect, store: Store) -> Self {
        Self {
            venue: venue.into(),
            address,
            dialect,
            store,
            state: watch::Sender::new(State::Down("it has not logged on yet".into())),
            feed_tail: watch::Sender::default(),
            attempts: Mutex::default(),
            started: Instant::now(),
        }
    }

    fn handle(&self) -> Result<Handle, InDoubt> {
        match &*self.state.borrow() {
            State::LoggedOn(handle) => Ok(handle.clone()),
            State::Down(why) => Err(InDoubt(why.clone())),
        }
    }

    fn page_from_tail(&self, after: u64) -> Option<Reports<RawRecord>> {
        let mut page = None;
        self.feed_tail.send_if_modified(|tail| {
            page = tail.as_mut().filter(|tail| tail.key == self.store.current()).and_then(|tail| {
                let reports = tail.take_after(after)?;
                Some(Reports { journal_id: tail.journal_id.clone(), reports, next: tail.end })
            });
            false
        });
        page
    }

    /// Returns the journal's id with the reply.
    async fn request<T>(
        &self,
        task: impl FnOnce(oneshot::Sender<T>) -> Task,
    ) -> Result<(String, T), InDoubt> {
        let (Handle { journal_id, tasks }, (reply, replied)) = (self.handle()?, oneshot::channel());
        tasks.send(task(reply)).ok();
        Ok((journal_id, replied.await?))
    }

    /// Returns the journal's id, and what becomes of each question.
    fn ask(
        &self,
        keys: &[IntentKey],
        priority: Priority,
    ) -> Result<(String, Vec<oneshot::Receiver<Reply>>), InDoubt> {
        let Handle { journal_id, tasks } = self.handle()?;
        let (questions, replies) = keys
            .iter()
            .map(|key| (key, oneshot::channel()))
            .map(|(key, (to, from))| ((*key, to), from))
            .unzip();
        tasks.send(Task::Ask(questions, priority)).ok();
        Ok((journal_id, replies))
    }
}

impl Wire for Fix {
    const IS_EXCLUSIVE: bool = true;
    const STATES_POSITIONS: bool = false;

    /// The commands are written as soon as their permits have committed, so only the answers are left to wait for.
    type Call = oneshot::Receiver<Result<RawAnswers, InDoubt>>;

    async fn stay_connected(&self, stop: &Shutdown) {
        dial::keep_dialing(self, stop).await;
    }

    fn pause(&self) -> Pause {
        Pause { until: self.started, is_rate_limit: false }
    }

    async fn info(&self) -> Result<Info, InDoubt> {
        let mut state = self.state.subscribe();
        timeout(LOGON_WAIT, async { state.wait_for(|it| matches!(it, State::LoggedOn(_))).await.map(drop) })
            .await
            .ok();
        Ok(Info {
            journal_id: self.handle()?.journal_id,
            // Where the venue takes no status requests, the link answers from the reports that it has.
            can_query: true,
            can_fence: false,
            can_void: false,
            features: self.dialect.features.clone(),
            max_batch: Some(MAX_BATCH),
        })
    }

    async fn new_generation(&self) -> Result<Generation, InDoubt> {
        Err(InDoubt("FIX has no generations".into()))
    }

    async fn take_permits(&self, commands: &[Envelope<IntentKey>]) -> anyhow::Result<Permits<Self::Call>> {
        Ok(self.request(|reply| Task::Send(commands.into(), reply)).await?.1)
    }

    async fn send(&self, call: Self::Call, _: Vec<Option<String>>) -> Result<RawAnswers, InDoubt> {
        call.await?
    }

    async fn query(&self, intents: Vec<Question>) -> Result<RawAnswers, InDoubt> {
        let catalog = self.store.catalog();
        let key = |it: &Question| {
            Some(IntentKey { tenant: catalog.tenant_named(&it.tenant)?.id, reference: it.reference })
        };
        let keys: Option<Vec<_>> = intents.iter().map(key).collect();
        let (journal_id, replies) =
            self.ask(&keys.ok_or_else(|| InDoubt("a tenant is unknown".into()))?, Priority::Urgent)?;
        // A question may wait for its turn, and then for its answer.
        let deadline = Instant::now() + 2 * self.address.answer_timeout;
        let answers =
            intents.into_iter().zip(replies).map(|(Question { tenant, reference, .. }, reply)| async move {
                let (outcome, record) = match timeout_at(deadline, reply).await {
                    Ok(Ok(Reply::Record(record))) => (Outcome::Found, Some(raw(&record))),
                    Ok(Ok(Reply::NotFound)) => (Outcome::NotFound, None),
                    Ok(Ok(Reply::Nothing) | Err(_)) | Err(_) => (Outcome::Pending, None),
                };
                Some(Answer { tenant, reference, outcome, record })
            });
        Ok(Answers { journal_id, answers: join_all(answers).await })
    }

    /// A gap fill is no fence: the venue may have acted on a message before it asked for it again.
    async fn fence(&self, _: Vec<Question>) -> Result<RawAnswers, InDoubt> {
        Err(InDoubt("FIX has no fences".into()))
    }

    async fn feed(&self, after: u64, wait: Duration) -> Result<FeedPage, InDoubt> {
        let mut tail = self.feed_tail.subscribe();
        let moves = tail.wait_for(|tail| tail.as_ref().is_none_or(|tail| tail.end != after));
        let has_moved = timeout(wait, moves).await.is_ok();
        if let Some(page) = self.page_from_tail(after) {
            return Ok(FeedPage::Records(page));
        }
        let page = self.store.fix_feed(&self.venue, after).await?;
        if has_moved && page.next == after {
            // With no session the end is not known, and the caller would ask again at once.
            timeout(wait, tail.changed()).await.ok();
        }
        Ok(FeedPage::Records(page))
    }

    /// The answer to a TestRequest follows all that the venue has sent before it.
    async fn present_position(&self, _: Option<&str>) -> Result<Option<(String, u64)>, InDoubt> {
        self.request(Task::CatchUp).await.map(Some)
    }

    /// The orders that the link has open, each asked for. One that the venue does not know is left out.
    async fn snapshot(&self, tenant: &str, cursor: Option<&str>) -> Result<Snapshot<RawRecord>, InDoubt> {
        let tenant = self.store.catalog().tenant_named(tenant).map(|tenant| tenant.id);
        let tenant = tenant.ok_or_else(|| InDoubt("the tenant is unknown".into()))?;
        let page = self.store.active_fix_orders(&self.venue, tenant, cursor.unwrap_or_default()).await?;
        let (journal_id, replies) =
            self.ask(&Vec::from_iter(page.iter().map(|(_, key)| *key)), Priority::Routine)?;
        let mut open_orders = Vec::new();
        for reply in replies {
            if let Reply::Record(record) = reply.await?
                && record.status.state().is_open()
            {
                open_orders.push(raw(&record));
            }
        }
        let as_of = self.feed_tail.borrow().as_ref().ok_or_else(disconnected)?.end;
        let next_cursor = page.into_iter().next_back().map(|(cursor, _)| cursor);
        Ok(Snapshot { journal_id, as_of, open_orders, positions: Vec::new(), next_cursor })
    }
}

fn raw(record: &Record) -> RawRecord {
    serde_json::value::to_raw_value(record).expect("a record serializes")
}

fn disconnected() -> InDoubt {
    InDoubt("the FIX connection has ended".into())
}

impl From<oneshot::error::RecvError> for InDoubt {
    fn from(_: oneshot::error::RecvError) -> Self {
        disconnected()
    }
}

impl From<store::Error> for InDoubt {
    fn from(error: store::Error) -> Self {
        Self(error.to_string())
    }
}
