//! One connection, from its Logon to its end. Each step feeds the session, commits what that has changed, and only
//! then writes to the venue or answers a caller. If a commit fails the connection ends, and the next one starts from
//! what is stored.

use super::calls::Calls;
use super::feed_tail::FeedTail;
use super::questions::{Priority, Questions, Reply};
use super::{Fix, Handle, State};
use crate::wire::{Permits, RawRecord, Wire};
use anyhow::{Result, ensure};
use chrono::Utc;
use domain::{Catalog, IntentKey, Timestamp};
use fix::{Closed, Event, Session};
use fix_orders::{Book, Context, Report};
use futures_util::FutureExt;
use protocol::operator::SessionState;
use protocol::topics::{Envelope, TopicKey, TopicKeys};
use runtime::Shutdown;
use runtime::tcp::Stream;
use std::ops::RangeInclusive;
use std::time::Duration;
use store::{FixRequest, FixSession, FixStep};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::sync::{mpsc, oneshot};
use tokio::time::{Instant, sleep_until, timeout};

const READ_BYTES: usize = 256 << 10;
/// New commands wait until all output is written, so only a venue that asks without reading can cause this much.
const MAX_UNWRITTEN_BYTES: usize = 8 << 20;
/// An idle connection commits this often, to learn that it still owns the session and that PostgreSQL is there.
const OWNERSHIP_CHECK: Duration = Duration::from_secs(2);
/// A TestRequest that falls in a gap fill is never answered.
const REPEAT_TEST_REQUEST: Duration = Duration::from_secs(1);
const LAST_WRITE: Duration = Duration::from_secs(1);

pub enum Task {
    Send(Vec<Envelope<IntentKey>>, oneshot::Sender<Permits<<Fix as Wire>::Call>>),
    Ask(Vec<(IntentKey, oneshot::Sender<Reply>)>, Priority),
    /// Gets the end of the feed, once the venue has sent all that it has so far.
    CatchUp(oneshot::Sender<u64>),
}

pub struct Ending {
    pub had_logged_on: bool,
    pub cause: Result<Closed>,
}

pub struct Connection<'a> {
    link: &'a Fix,
    session: Session,
    /// As last committed.
    stored: FixSession,
    committed_at: Instant,
    topic_key: Option<TopicKey>,
    book: Book,
    calls: Calls,
    questions: Questions,
    closes_at: Option<Timestamp>,
    test_requests: TestRequests,
}

/// Their ids count up.
#[derive(Default)]
struct TestRequests {
    sent: u64,
    answered: u64,
    due_at: Option<Instant>,
    /// Each with the first id that will do.
    waiting: Vec<(u64, oneshot::Sender<u64>)>,
}

impl<'a> Connection<'a> {
    pub fn new(
        link: &'a Fix,
        stored: FixSession,
        password: Option<&str>,
        closes_at: Option<Timestamp>,
    ) -> Self {
        let mut config = link.dialect.session_config(password);
        config.reset_on_logon |= stored.reset_wanted;
        let rate = link.dialect.status_rate(link.address.commands_per_second);
        Self {
            link,
            session: Session::new(config, stored.numbers, Utc::now()),
            committed_at: Instant::now(),
            topic_key: link.store.current(),
            book: Book::default(),
            calls: Calls::new(&stored.journal_id, link.address.answer_timeout),
            questions: Questions::new(rate, link.address.answer_timeout),
            closes_at,
            test_requests: TestRequests::default(),
            stored,
        }
    }

    pub async fn run(mut self, stream: Stream, stop: &Shutdown) -> Ending {
        let cause = self.exchange(stream, stop).await;
        self.calls.abandon();
        Ending { had_logged_on: self.stored.state == SessionState::LoggedOn, cause }
    }

    async fn exchange(&mut self, stream: Stream, stop: &Shutdown) -> Result<Closed> {
        let ((mut reader, mut writer), (handle, mut tasks)) =
            (tokio::io::split(stream), mpsc::unbounded_channel());
        let (mut input, mut output) = (vec![0; READ_BYTES], Vec::new());
        let (mut handle, mut is_leaving) = (Some(handle), false);
        loop {
            let closed = self.commit().await?;
            output.append(&mut self.session.take_output());
            if let Some(closed) = closed {
                timeout(LAST_WRITE, writer.write_all(&output)).await.ok();
                return Ok(closed);
            }
            ensure!(output.len() <= MAX_UNWRITTEN_BYTES, "the venue does not read what it is sent");
            if let Some(tasks) = handle.take_if(|_| self.stored.state == SessionState::LoggedOn) {
                self.open(tasks).await?;
            }

            // A step can take long, so none comes between a commit and the writing of its messages.
            while !output.is_empty()
                && let Some(written) = writer.write(&output).now_or_never()
            {
                output.drain(..written?);
            }

            let wake_at = self.next_wake();
            tokio::select! {
                written = writer.write(&output), if !output.is_empty() => drop(output.drain(..written?)),
                () = stop.cancelled(), if !is_leaving => {
                    is_leaving = true;
                    self.session.logout("The ledger is handing the session over", Utc::now());
                }
                () = sleep_until(wake_at) => {
                    // After a slow commit, the venue would otherwise seem to have fallen silent.
                    if let Some(read) = reader.read(&mut input).now_or_never() {
                        self.receive(&input[..read?])?;
                    }
                    self.on_timer().await?;
                }
                Some(task) = tasks.recv(), if output.is_empty() => self.perform(task).await?,
                read = reader.read(&mut input) => self.receive(&input[..read?])?,
            }
        }
    }

    fn receive(&mut self, bytes: &[u8]) -> Result<()> {
        ensure!(!bytes.is_empty(), "the venue closed the connection");
        self.session.receive(bytes, Utc::now());
        Ok(())
    }

    /// For when reports may have been lost, since a venue need not resend them.
    async fn ask_about_active_intents(&mut self) -> Result<()> {
        for key in self.link.store.active_fix_intents(&self.link.venue).await? {
            self.questions.add(key, None, Priority::Routine);
        }
        Ok(())
    }

    /// Lets the other tasks in.
    async fn open(&mut self, tasks: mpsc::UnboundedSender<Task>) -> Result<()> {
        let Fix { venue, state, feed_tail, .. } = self.link;
        tracing::info!(venue, "logged on over FIX");
        self.ask_about_active_intents().await?;
        feed_tail.send_replace(Some(self.empty_feed_tail()));
        state.send_replace(State::LoggedOn(Handle { journal_id: self.stored.journal_id.clone(), tasks }));
        Ok(())
    }

    fn empty_feed_tail(&self) -> FeedTail {
        FeedTail::at(&self.stored.journal_id, self.stored.feed_end, self.topic_key.clone())
    }

    fn next_wake(&self) -> Instant {
        let tick = self.closes_at.into_iter().fold(self.session.next_tick(), Timestamp::min);
        let tick = Instant::now() + (tick - Utc::now()).to_std().unwrap_or_default().min(OWNERSHIP_CHECK);
        let timers = [self.calls.next_deadline(), self.questions.next_wake(), self.test_requests.due_at];
        timers.into_iter().flatten().fold(tick.min(self.committed_at + OWNERSHIP_CHECK), Instant::min)
    }

    async fn on_timer(&mut self) -> Result<()> {
        let now = Utc::now();
        if self.closes_at.take_if(|at| *at <= now).is_some() {
            self.session.logout("The session's hours are over", now);
        }
        self.session.tick(now);
        if self.test_requests.due_at.is_some_and(|at| at <= Instant::now()) {
            self.test_requests.sent += 1;
            self.test_requests.due_at = Some(Instant::now() + REPEAT_TEST_REQUEST);
            self.session.test_request(&self.test_requests.sent.to_string(), now);
        }

        let keys = self.questions.take_due();
        if !keys.is_empty() {
            let catalog = self.link.store.catalog();
            let context = self.link.context(&self.stored, &catalog);
            self.link.store.load_fix_intents(&mut self.book, &keys, context).await?;
            for key in keys {
                let seq_num = self.session.numbers().next_outbound;
                if let Some(request) = self.questions.ask(key, &mut self.book, seq_num, context) {
                    self.link.messages("out").increment(1);
                    self.session.send(request, now);
                }
            }
        }
        Ok(())
    }

    async fn perform(&mut self, task: Task) -> Result<()> {
        match task {
            // The caller sees that its reply was dropped, and takes no permit for now.
            Task::Send(..) if !self.session.is_logged_on() => {}
            Task::Send(commands, reply) => {
                let catalog = self.link.store.catalog();
                let context = self.link.context(&self.stored, &catalog);
                let FixStep { session, book, permits } =
                    self.link.store.take_fix_permits(&self.stored, &self.book, &commands, context).await?;
                (self.stored, self.book, self.committed_at) = (session, book, Instant::now());

                let (mut ordinals, mut requests, now) = (Vec::new(), Vec::new(), Utc::now());
                for permit in permits {
                    ordinals.push(permit.ordinal);
                    let key = commands[permit.ordinal].message;
                    let FixRequest { tenant, cl_ord_id, message } = permit.spend();
                    requests.push((key, tenant, cl_ord_id, message.is_some()));
                    message.into_iter().for_each(|message| _ = self.session.send(message, now));
                }
                self.link
                    .messages("out")
                    .increment(requests.iter().filter(|(.., is_sent)| *is_sent).count() as u64);
                let call = self.calls.begin(requests, &self.book);
                reply.send(Permits { ordinals, generation: None, call }).ok();
                self.announce(Vec::new());
            }
            Task::Ask(questions, priority) => {
                questions.into_iter().for_each(|(key, reply)| self.questions.add(key, Some(reply), priority));
            }
            Task::CatchUp(reply) => {
                self.test_requests.waiting.push((self.test_requests.sent + 1, reply));
                self.test_requests.due_at = Some(Instant::now());
            }
        }
        Ok(())
    }

    /// Folds what the session has delivered, and commits that with its numbers. Returns why it has closed, if it has.
    async fn commit(&mut self) -> Result<Option<Closed>> {
        let (mut reports, mut skipped, mut closed) = (Vec::new(), Vec::new(), None);
        let mut has_missed_some = false;
        for event in self.session.take_events() {
            match event {
                Event::Message(message) => reports.extend(Report::read(&message)),
                Event::Unreadable { text, why } => reports.push(Report::unreadable(text, why)),
                Event::GapFillSent { begin, end } => skipped.push(begin..=end),
                Event::LoggedOn => self.test_requests.due_at = Some(Instant::now()),
                Event::TestRequestAnswered(id) => self.test_requests.note_answer(&id),
                Event::Closed(why) => closed = Some(why),
                Event::InboundSkipped { .. } => has_missed_some = true,
                Event::Reset => {}
            }
        }
        if has_missed_some && self.stored.state == SessionState::LoggedOn {
            self.ask_about_active_intents().await?;
        }
        if !reports.is_empty() || !skipped.is_empty() {
            self.fold(&reports, &skipped).await?;
        }
        let catalog = self.link.store.catalog();
        self.questions.resolve(&mut self.book, self.link.context(&self.stored, &catalog));

        let mut next = self.stored.clone();
        next.numbers = self.session.numbers();
        if self.test_requests.answered > 0 {
            next.state = SessionState::LoggedOn;
        }
        let is_changed = (next.numbers, next.state) != (self.stored.numbers, self.stored.state)
            || !self.book.changes().requests.is_empty();
        let mut records = Vec::new();
        if is_changed || self.committed_at.elapsed() >= OWNERSHIP_CHECK {
            (self.stored, records) = self.link.store.save_fix(&next, &self.book).await?;
            self.committed_at = Instant::now();
        }
        self.announce(records);
        self.book.keep_only(self.calls.ids().chain(self.questions.ids()));
        Ok(closed)
    }

    async fn fold(&mut self, reports: &[Report], skipped: &[RangeInclusive<u64>]) -> Result<()> {
        let (link, store) = (self.link, &self.link.store);
        link.messages("in").increment(reports.len() as u64);
        let mut catalog = store.catalog();
        store
            .load_fix_reports(&mut self.book, reports, skipped, link.context(&self.stored, &catalog))
            .await?;
        // The adapter does not otherwise follow tenants and their markets.
        if reports.iter().any(|it| it.has_fees() || self.book.find(it, self.stored.resets).is_none()) {
            catalog = store.refresh_catalog().await?.catalog;
        }
        let context = link.context(&self.stored, &catalog);
        for range in skipped {
            metrics::counter!("ledger_fix_gap_fills_total", "venue" => link.venue.clone()).increment(1);
            self.book.note_gap_fill(*range.start(), *range.end(), context);
        }
        reports.iter().for_each(|report| self.book.receive(report, context));
        Ok(())
    }

    /// Tells those who wait what has been committed. `serialized` are its records, if they are at hand.
    fn announce(&mut self, serialized: Vec<RawRecord>) {
        let changes = self.book.take_changes();
        if !changes.records.is_empty() {
            self.link.feed_tail.send_modify(|tail| {
                tail.get_or_insert_with(|| self.empty_feed_tail()).extend(self.stored.feed_end, &serialized);
            });
        }
        for key in changes.in_doubt.iter().filter_map(|id| self.book.request(id)?.key()) {
            self.questions.add(key, None, Priority::Urgent);
        }
        let records = changes.records.iter().zip(serialized);
        let records = records.map(|(record, raw)| (record.reference, (record.tenant.as_str(), raw)));
        self.calls.note(&changes.heard, records.collect(), &self.book);
        self.questions.answer(&self.book);
        let TestRequests { answered, waiting, .. } = &mut self.test_requests;
        for (_, reply) in waiting.extract_if(.., |(id, _)| id <= answered) {
            reply.send(self.stored.feed_end).ok();
        }
    }
}

impl TestRequests {
    fn note_answer(&mut self, id: &str) {
        if let Some(id) = id.parse().ok().filter(|id| *id <= self.sent) {
            self.answered = self.answered.max(id);
            self.due_at.take_if(|_| self.waiting.iter().all(|(first, _)| *first <= id));
        }
    }
}

impl Fix {
    fn context<'a>(&'a self, session: &FixSession, catalog: &'a Catalog) -> Context<'a> {
        let (venue, dialect) = (&self.venue, &self.dialect);
        Context {
            venue,
            dialect,
            catalog,
            now: Utc::now(),
            connection: session.connection,
            resets: session.resets,
        }
    }

    fn messages(&self, direction: &'static str) -> metrics::Counter {
        metrics::counter!("ledger_fix_messages_total", "venue" => self.venue.clone(), "direction" => direction)
    }
}
