//! The one reader of new events in a replica. It reads only while some stream is open.

use super::Scope;
use super::frames::{self, Frame};
use crate::{Intake, lock};
use runtime::Backoff;
use std::collections::{BTreeSet, HashMap};
use std::mem;
use std::sync::{Arc, Mutex};
use std::time::Duration;
use store::{EventCursor, EventPage, Store};
use tokio::sync::{Notify, Semaphore, mpsc, oneshot};
use tokio::time::timeout;

const MAX_STREAMS: usize = 10_000;
/// Events that may wait for one stream before it has to catch up by itself.
const BACKLOG: usize = 2_048;
/// Streams that catch up at once, so that they leave connections for other requests.
const CATCHING_UP: usize = 1;
/// The relay numbers an event while Kafka carries it, so one that is not there yet when the topic has it soon will be.
const QUICKEST_POLL: Duration = Duration::from_millis(1);
/// The topic may lose an event. So when it is quiet, the table is read after this long, and then ever more rarely.
const USUAL_POLL: Duration = Duration::from_millis(20);
const SLOWEST_POLL: Duration = Duration::from_millis(500);

/// The channel gets every event after the cursor, until it is closed.
type Subscription = (EventCursor, mpsc::Receiver<Frame>);
type Subscribers = HashMap<Scope, Vec<mpsc::Sender<Frame>>>;

pub struct Hub {
    pub(super) seats: Arc<Semaphore>,
    pub(super) catching_up: Semaphore,
    joining: Mutex<Vec<(Scope, oneshot::Sender<Subscription>)>>,
    wake: Notify,
}

impl Hub {
    pub fn new() -> Self {
        let (seats, catching_up) = (Arc::new(Semaphore::new(MAX_STREAMS)), Semaphore::new(CATCHING_UP));
        Self { seats, catching_up, joining: Mutex::default(), wake: Notify::new() }
    }

    pub fn expect_events(&self) {
        if self.seats.available_permits() < MAX_STREAMS {
            self.wake.notify_one();
        }
    }

    pub(super) async fn subscribe(&self, scope: Scope) -> Subscription {
        let (admit, admitted) = oneshot::channel();
        lock(&self.joining).push((scope, admit));
        self.wake.notify_one();
        admitted.await.unwrap_or_else(|_| (EventCursor::default(), mpsc::channel(1).1))
    }
}

pub async fn follow_events(intake: Arc<Intake>) {
    let mut backoff = Backoff::new("follow events");
    loop {
        if lock(&intake.streams.joining).is_empty() {
            intake.streams.wake.notified().await;
            continue;
        }
        match follow_while_wanted(&intake.streams, &intake.store).await {
            Ok(()) => backoff.succeeded(),
            Err(error) => backoff.failed(&error).await,
        }
    }
}

/// Returning closes every channel, and each stream then checks its own position against Postgres.
async fn follow_while_wanted(hub: &Hub, store: &Store) -> store::Result<()> {
    let mut cursor: EventCursor = store.last_event(None).await?;
    let mut subscribers = Subscribers::new();
    let mut poll = USUAL_POLL;
    loop {
        // Only between reads: one that is under way was not asked for the newcomer's tenant.
        for (scope, admit) in mem::take(&mut *lock(&hub.joining)) {
            let (sender, receiver) = mpsc::channel(BACKLOG);
            subscribers.entry(scope).or_default().push(sender);
            admit.send((cursor, receiver)).ok();
        }
        subscribers.retain(|_, streams| {
            streams.retain(|stream| !stream.is_closed());
            !streams.is_empty()
        });
        if subscribers.is_empty() {
            return Ok(());
        }

        let tenants = Vec::from_iter(BTreeSet::from_iter(subscribers.keys().map(|scope| scope.tenant)));
        let EventPage::Rows(rows) = store.events_after(&tenants, cursor).await? else { return Ok(()) };
        if let Some(last) = rows.last() {
            (cursor, poll) = (last.cursor, USUAL_POLL);
        }
        // A page that was cut short has several rows.
        let may_have_more = rows.len() > 1;
        let is_wanted =
            |tenant, _, account| scopes(tenant, account).any(|scope| subscribers.contains_key(&scope));
        for frame in
            frames::render(rows, is_wanted, async |keys| store.intents_of_new_events(&keys).await).await?
        {
            for scope in frame.owner.into_iter().flat_map(|(tenant, account)| scopes(tenant, account)) {
                subscribers
                    .entry(scope)
                    .and_modify(|streams| streams.retain(|it| it.try_send(frame.clone()).is_ok()));
            }
        }
        if !may_have_more {
            let is_expected = timeout(poll, hub.wake.notified()).await.is_ok();
            poll = if is_expected { QUICKEST_POLL } else { SLOWEST_POLL.min(2 * poll) };
        }
    }
}

/// The scopes that an event belongs to: its tenant's, and its account's.
fn scopes(tenant: domain::TenantId, account: Option<domain::AccountKey>) -> impl Iterator<Item = Scope> {
    [Some(None), account.map(Some)].into_iter().flatten().map(move |account| Scope { tenant, account })
}
