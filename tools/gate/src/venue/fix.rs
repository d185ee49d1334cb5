//! A FIX venue under test. The gate has one session with it, and makes records of its reports as the ledger does.

use crate::api::{Exchange, Seen, shown};
use anyhow::{Context as _, Result, anyhow};
use chrono::Utc;
use domain::{Catalog, Command, Instruction, IntentKey, OrderType, Record, Ref, TenantId, TimeInForce};
use fix::{Event, Message, Numbers, Session};
use fix_orders::{Book, Context, Dialect, Report, StatusReply, tag};
use protocol::venue::{Answer, Outcome};
use rig::FixJob;
use std::collections::HashMap;
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError};
use std::time::Duration;
use tokio::sync::{OnceCell, mpsc, watch};
use tokio::time::timeout;

const TIMEOUT: Duration = Duration::from_secs(15);
static NO_CATALOG: LazyLock<Catalog> = LazyLock::new(Catalog::default);

pub struct FixVenue {
    url: String,
    password: Option<String>,
    pub dialect: Dialect,
    jobs: OnceCell<mpsc::UnboundedSender<FixJob>>,
    state: Mutex<State>,
    /// It changes with `state`.
    changed: watch::Sender<()>,
}

#[derive(Default)]
struct State {
    is_logged_on: bool,
    ended: Option<String>,
    book: Book,
    counter: i64,
    received: Vec<Message>,
    records: Vec<Record>,
    /// The ClOrdID of each message that was sent, by its number.
    sent: HashMap<u64, String>,
    /// Replies about this ClOrdID are only looked at, since its message is one that a ledger would never send.
    diverted: Option<String>,
    tap: Option<mpsc::UnboundedSender<(Message, Option<String>)>>,
}

impl FixVenue {
    pub fn new(url: &str, password: Option<&str>, dialect: Dialect) -> Arc<Self> {
        let (url, password) = (url.into(), password.map(Into::into));
        Arc::new(Self {
            url,
            password,
            dialect,
            jobs: OnceCell::new(),
            state: Mutex::default(),
            changed: Default::default(),
        })
    }

    /// Logs on the first time. The gate stores no numbers, so it asks for a reset.
    pub async fn log_on(self: &Arc<Self>) -> Result<Seen<()>> {
        let start = async || {
            let stream = runtime::tcp::connect(&self.url, self.dialect.client_certificate()).await?;
            let mut config = self.dialect.session_config(self.password.as_deref());
            config.reset_on_logon = true;
            let ((jobs, mut waiting), venue) = (mpsc::unbounded_channel(), self.clone());
            tokio::spawn(async move {
                let mut session = Session::new(config, Numbers::default(), Utc::now());
                let ended =
                    rig::run_fix_session(&mut session, stream, &mut waiting, |event, _| venue.note(event))
                        .await;
                venue.state().ended =
                    Some(ended.map_or_else(|error| error.to_string(), |closed| closed.to_string()));
                venue.changed.send_replace(());
            });
            anyhow::Ok(jobs)
        };
        self.jobs.get_or_try_init(start).await?;
        self.wait("a Logon with ResetSeqNumFlag", None, 0, "a Logon", |state| {
            state.is_logged_on.then_some(())
        })
        .await
    }

    pub async fn log_out(&self) {
        self.enqueue(Box::new(|session| session.logout("The test is over", Utc::now())));
        self.wait("", None, 0, "", |_| None::<()>).await.ok();
    }

    fn note(&self, event: Event) {
        let state = &mut *self.state();
        match event {
            Event::LoggedOn => state.is_logged_on = true,
            Event::Message(message) => {
                let id = state.subject_of(&message).map(str::to_owned);
                if id.is_none() || id != state.diverted {
                    Report::read(&message)
                        .iter()
                        .for_each(|report| state.book.receive(report, self.context()));
                    state.collect();
                    state.tap.iter().for_each(|tap| _ = tap.send((message.clone(), id.clone())));
                }
                state.received.push(message);
            }
            _ => {}
        }
        self.changed.send_replace(());
    }

    /// Every message from now on, with the ClOrdID that it is about.
    pub fn tap(&self) -> mpsc::UnboundedReceiver<(Message, Option<String>)> {
        let (tap, tapped) = mpsc::unbounded_channel();
        self.state().tap = Some(tap);
        tapped
    }

    /// Sends a message of the scratch ledger's. An order is remembered, so that it can be canceled in the end.
    pub fn relay(self: &Arc<Self>, message: Message, command: Option<&Command>) {
        let order = command.filter(|command| matches!(command.instruction, Instruction::Place(_)));
        if let Some((order, id)) = order.zip(message.get(tag::CL_ORD_ID)) {
            self.state().book.send(id, key(order.reference), order, 0, self.context());
        }
        self.write(move |_, _| Some(message));
    }

    /// The venue's first record of a command or, for an order that must not rest, the one that closes it.
    pub async fn send(self: &Arc<Self>, command: &Command) -> Result<Seen<Answer>> {
        let (id, from) = (self.new_id(command.reference), self.state().received.len());
        let (sent, written) = tokio::sync::oneshot::channel();
        let (venue, (own_id, own_command)) = (self.clone(), (id.clone(), command.clone()));
        self.write(move |state, seq_num| {
            let message =
                state.book.send(&own_id, key(own_command.reference), &own_command, seq_num, venue.context());
            state.collect();
            sent.send(message.as_ref().map_or("nothing".into(), Message::to_text)).ok();
            message
        });
        let sent = written.await.context("the FIX session has ended")?;
        let must_close = matches!(&command.instruction, Instruction::Place(terms) if terms.reduce_only
            || terms.order_type == OrderType::Market || terms.time_in_force == TimeInForce::Ioc);
        let record =
            |state: &State| state.book.record(&id).filter(|it| !(must_close && it.status.state().is_open()));
        let expected =
            if must_close { "a report that closes the order" } else { "a report that settles the request" };
        let record = self.wait(&sent, Some(&id), from, expected, record).await?;
        Ok(record.showing(answer(command, Outcome::Accepted, Some(record.value.clone()))))
    }

    pub async fn query(self: &Arc<Self>, order: &Command) -> Result<Seen<Answer>> {
        let mut book = self.state().book.clone();
        book.presume_sent(key(order.reference), order, self.context());
        let id = book.request_of(key(order.reference)).context("it was just added")?.id.clone();
        let request = book
            .ask(&id, rand::random::<u32>().into(), self.context())
            .context("only an order is asked about")?;
        let replies = self.exchange(request).await?;
        replies.iter().filter_map(Report::read).for_each(|report| book.receive(&report, self.context()));
        let outcome = match book.changes().status_replies.last() {
            Some(StatusReply::Found(_)) => Outcome::Found,
            Some(StatusReply::NotFound(_)) => Outcome::NotFound,
            _ => return Err(replies.exchange.expected("a status report")),
        };
        Ok(replies.showing(answer(order, outcome, book.record(&id))))
    }

    /// The message that a command would have now. An order that it is about need not have been sent.
    pub fn draft(&self, command: &Command, order: Option<&Command>) -> Result<Message> {
        let (id, mut book) = (self.new_id(command.reference), self.state().book.clone());
        order.iter().for_each(|order| book.presume_sent(key(order.reference), order, self.context()));
        book.send(&id, key(command.reference), command, 0, self.context())
            .context("the command has no message")
    }

    /// Sends a message whose replies change no record, and returns them up to the first that is not pending.
    pub async fn exchange(self: &Arc<Self>, message: Message) -> Result<Seen<Vec<Message>>> {
        let (id, sent) = (message.get(tag::CL_ORD_ID).unwrap_or_default().to_owned(), message.to_text());
        let from = self.state().received.len();
        self.state().diverted = Some(id.clone());
        self.write(move |_, _| Some(message));
        let replies = |state: &State| {
            let replies = Vec::from_iter(state.about(Some(&id), from).cloned());
            let is_final = |reply: &Message| !matches!(reply.get(tag::EXEC_TYPE), Some("A" | "6" | "E"));
            replies.iter().any(is_final).then_some(replies)
        };
        let replies = self.wait(&sent, Some(&id), from, "an answer", replies).await;
        self.state().diverted = None;
        replies
    }

    /// Whether the venue refuses a message that it should.
    pub async fn refuses(self: &Arc<Self>, message: Message) -> Result<Seen<bool>> {
        let replies = self.exchange(message).await?;
        // Some venues answer a repeated order with the status of the first.
        let is_refusal = |reply: &Message| {
            reply.msg_type() != "8"
                || matches!(reply.get(tag::EXEC_TYPE), Some("8" | "I"))
                || reply.get(tag::EXEC_TRANS_TYPE) == Some("3")
        };
        Ok(replies.showing(replies.iter().any(is_refusal)))
    }

    /// Every version of an order so far.
    pub fn versions(&self, order: Ref) -> Seen<Vec<Record>> {
        let state = self.state();
        let id = state.book.request_of(key(order)).map(|request| request.id.as_str());
        let versions = state.records.iter().filter(|record| record.reference == order).cloned().collect();
        Seen { value: versions, status: 0, exchange: state.exchange("", id, 0) }
    }

    pub fn open_orders(&self, among: impl Iterator<Item = Ref>) -> Seen<Vec<Record>> {
        let state = self.state();
        let records = among.filter_map(|order| state.book.record(&state.book.request_of(key(order))?.id));
        let open = records.filter(|record| record.status.state().is_open()).collect();
        Seen {
            value: open,
            status: 0,
            exchange: state.exchange("", None, state.received.len().saturating_sub(3)),
        }
    }

    async fn wait<T>(
        &self,
        sent: &str,
        id: Option<&str>,
        from: usize,
        expected: &str,
        find: impl Fn(&State) -> Option<T>,
    ) -> Result<Seen<T>> {
        let mut changed = self.changed.subscribe();
        let is_over = || {
            let state = self.state();
            find(&state).is_some() || state.ended.is_some()
        };
        let wait = async {
            while !is_over() {
                changed.changed().await.ok();
            }
        };
        timeout(TIMEOUT, wait).await.ok();
        let state = self.state();
        let exchange = state.exchange(sent, id, from);
        match (find(&state), &state.ended) {
            (Some(value), None) => Ok(Seen { value, status: 0, exchange }),
            (None, None) => Err(exchange.expected(expected)),
            (_, Some(why)) => {
                let why =
                    self.password.iter().fold(why.clone(), |why, password| why.replace(password, "***"));
                Err(anyhow!("The FIX session has ended: {}", shown(&why)))
            }
        }
    }

    fn write(self: &Arc<Self>, make: impl FnOnce(&mut State, u64) -> Option<Message> + Send + 'static) {
        let venue = self.clone();
        self.enqueue(Box::new(move |session| {
            let (state, seq_num) = (&mut *venue.state(), session.numbers().next_outbound);
            if let Some(message) = make(state, seq_num) {
                state.sent.extend(message.get(tag::CL_ORD_ID).map(|id| (seq_num, id.into())));
                session.send(message, Utc::now());
            }
        }));
    }

    fn enqueue(&self, job: FixJob) {
        self.jobs.get().into_iter().zip([job]).for_each(|(jobs, job)| _ = jobs.send(job));
    }

    fn new_id(&self, reference: Ref) -> String {
        self.dialect.cl_ord_id.next(reference, &mut self.state().counter, Utc::now())
    }

    fn context(&self) -> Context<'_> {
        Context {
            venue: "",
            dialect: &self.dialect,
            catalog: &NO_CATALOG,
            now: Utc::now(),
            connection: 0,
            resets: 0,
        }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl State {
    fn collect(&mut self) {
        self.records.extend(self.book.take_changes().records);
    }

    fn subject_of<'a>(&'a self, message: &'a Message) -> Option<&'a str> {
        message
            .get(tag::CL_ORD_ID)
            .or_else(|| self.sent.get(&message.number(tag::REF_SEQ_NUM)?).map(String::as_str))
    }

    fn about<'a>(&'a self, id: Option<&'a str>, from: usize) -> impl Iterator<Item = &'a Message> {
        // A status report has the order's latest ClOrdID, which may be that of its cancel.
        let is_about = move |it: &&Message| {
            id.is_none() || [self.subject_of(it), it.get(tag::ORIG_CL_ORD_ID)].contains(&id)
        };
        self.received[from..].iter().filter(is_about)
    }

    fn exchange(&self, sent: &str, id: Option<&str>, from: usize) -> Exchange {
        let replies = Vec::from_iter(self.about(id, from).map(Message::to_text));
        let came_back = if replies.is_empty() { "nothing".into() } else { shown(&replies.join("   ")) };
        Exchange { sent: shown(sent), came_back }
    }
}

fn key(reference: Ref) -> IntentKey {
    IntentKey { tenant: TenantId(0), reference }
}

fn answer(command: &Command, outcome: Outcome, record: Option<Record>) -> Answer {
    Answer { tenant: command.tenant.clone(), reference: command.reference, outcome, record }
}
