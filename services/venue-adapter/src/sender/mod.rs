//! Commands: take the permit, then send, once (invariant 3). There is no retry policy here.
//!
//! A permit is taken only when its command can go at once. Until then the intent is unsent, so it can still be
//! canceled or expire. `queue` decides which commands go next, `rate` when, and `call_size` how many.

mod call_size;
mod queue;
mod rate;

use crate::link::{LARGEST_BATCH, Link};
use crate::reporter::is_void;
use crate::wire::{Permits, Wire};
use call_size::CallSize;
use domain::IntentKey;
use protocol::topics::{Call, Claimed, Envelope, Topic};
use queue::Queue;
use rate::Rate;
use runtime::trace::{self, Hop, SpanKind};
use runtime::{Backoff, Shutdown};
use std::sync::Arc;
use std::time::Duration;
use store::Lease;
use tokio::task::JoinSet;
use tokio::time::{Instant, MissedTickBehavior, interval, sleep_until};
use tokio_util::task::TaskTracker;

/// Calls go one after another, which keeps an account's order (invariant 9). But a call that hangs must not hold up
/// cancels, so they go beside it after this long, or after twice as long as the last answer took.
const CANCELS_GO_AFTER: Duration = Duration::from_millis(500);
/// The pause after a failed call doubles from the first to the second.
const PAUSE_AFTER_FAILURE: (Duration, Duration) = (Duration::from_millis(100), Duration::from_secs(2));
/// Further commands wait in Kafka.
const MAX_WAITING: usize = 200_000;
const SAVE_QUEUE_EVERY: Duration = Duration::from_millis(500);

struct Sender<'a, W> {
    link: &'a Arc<Link<W>>,
    queue: Queue,
    rate: Rate,
    call_size: CallSize,
    calls: JoinSet<Ended>,
    last_call_at: Instant,
    failures: u32,
    paused_until: Instant,
    /// Reports being published, and the queue being saved.
    errands: TaskTracker,
    dropped: metrics::Counter,
}

/// A call that is over.
struct Ended {
    intents: Vec<IntentKey>,
    duration: Duration,
    is_answered: bool,
}

pub async fn run<W: Wire>(link: &Arc<Link<W>>, lease: &Lease<'_>, stop: &Shutdown) {
    let topic = Topic::Commands(link.name.clone());
    let mut consumer = link.bus.leader::<Claimed>(topic.clone(), "venue-adapter", link.store.clone());
    let Some(mut sender) = stop.run_until_cancelled(Sender::new(link)).await else { return };
    let mut save_queue = interval(SAVE_QUEUE_EVERY);
    save_queue.set_missed_tick_behavior(MissedTickBehavior::Delay);

    while lease.is_held() {
        let (only_cancels, pause) = (!sender.calls.is_empty(), sender.pause());
        let wanted = sender.queue.sendable(only_cancels).min(sender.call_size.limit(only_cancels));
        tokio::select! {
            biased;
            () = stop.cancelled() => break,
            Some(ended) = sender.calls.join_next() => sender.note(ended.expect("a call does not panic")),
            _ = save_queue.tick() => sender.save_queue(),
            mut batch = consumer.next_batch(LARGEST_BATCH), if sender.queue.len() < MAX_WAITING => {
                let (_hops, hold) = (trace::consume(&topic, &mut batch), consumer.hold());
                for command in batch {
                    let is_new = sender.queue.push(command, &hold);
                    sender.dropped.increment(u64::from(!is_new));
                }
            }
            size = next_turn(link, &sender.rate, pause, wanted), if wanted > 0 => {
                let commands = sender.queue.take(size, only_cancels, W::IS_EXCLUSIVE);
                sender.start_call(commands, lease, stop).await;
            }
        }
        consumer.done();
    }

    // If the lease ran out, a late renewal must not keep the turn going without a sender.
    stop.cancel();
    while let Some(ended) = sender.calls.join_next().await {
        sender.note(ended.expect("a call does not panic"));
    }
    consumer.done();
    // The next leader finds these commands in Kafka.
    sender.queue = Queue::default();
    sender.save_queue();
    sender.errands.close();
    tokio::join!(consumer.close(), sender.errands.wait());
}

/// Waits until a call can go at once, and returns how many of the `wanted` commands it may have.
async fn next_turn(link: &Link<impl Wire>, rate: &Rate, paused_until: Instant, wanted: usize) -> usize {
    loop {
        // An outage should end in intents that were never sent, not in a pile of unknowns.
        let max_batch = link
            .when(|info, venue, db| {
                // The permit compares an order with the stored features, so they must be those of this link.
                venue.is_on_journal(&info.journal_id) && venue.features == info.features && venue.can_send(db)
            })
            .await;
        let now = Instant::now();
        let (allowed_at, size) = rate.plan(link.commands_per_second(), wanted.min(max_batch), now);
        match allowed_at.max(paused_until).max(link.wire.pause().until) {
            at if at > now => sleep_until(at).await,
            _ => return size,
        }
    }
}

impl<'a, W: Wire> Sender<'a, W> {
    async fn new(link: &'a Arc<Link<W>>) -> Self {
        let (_, queues) = runtime::retry("read a venue's pause", || link.store.send_queues()).await;
        Self {
            link,
            queue: Queue::default(),
            rate: Rate::new(),
            call_size: CallSize::new(),
            calls: JoinSet::new(),
            last_call_at: Instant::now(),
            failures: 0,
            // The venue may have asked the last leader to wait.
            paused_until: Instant::now() + queues.get(&link.name).map_or(Duration::ZERO, |queue| queue.pause),
            errands: TaskTracker::new(),
            dropped: metrics::counter!("ledger_commands_dropped_total", "venue" => link.name.clone()),
        }
    }

    /// No call starts before then.
    fn pause(&self) -> Instant {
        let beside_a_call = (!self.calls.is_empty())
            .then(|| self.last_call_at + CANCELS_GO_AFTER.max(2 * self.rate.last_duration()));
        beside_a_call.map_or(self.paused_until, |at| at.max(self.paused_until))
    }

    /// From the permits to the wire nothing is cancelled, not even by a shutdown.
    async fn start_call(&mut self, commands: Vec<Envelope<IntentKey>>, lease: &Lease<'_>, stop: &Shutdown) {
        let Some(permits) = self.take_permits(&commands, lease, stop).await else { return };
        let mut commands = Vec::from_iter(commands.into_iter().map(Some));
        let sent = Vec::from_iter(permits.ordinals.iter().filter_map(|ordinal| commands[*ordinal].take()));
        self.dropped.increment((commands.len() - sent.len()) as u64);
        self.queue.finish(commands.into_iter().flatten().map(|command| command.message));
        if !sent.is_empty() {
            self.last_call_at = Instant::now();
            self.rate.note_sent(self.link.commands_per_second(), sent.len(), self.last_call_at);
            let refs = Vec::from_iter(sent.iter().map(|command| command.message.reference));
            self.link.answers.send_modify(|answers| answers.expect(&refs));
            self.calls.spawn(send(self.link.clone(), permits, sent, self.errands.clone()));
        }
    }

    /// `None` if the turn ends first. The next leader then finds the commands in Kafka.
    async fn take_permits(
        &self,
        commands: &[Envelope<IntentKey>],
        lease: &Lease<'_>,
        stop: &Shutdown,
    ) -> Option<Permits<W::Call>> {
        let (link, mut backoff) = (self.link, Backoff::new("take send permits"));
        while !commands.is_empty() && lease.is_held() {
            match link.wire.take_permits(commands).await {
                // The venue may have ceased to be ready just now. Dropping the commands for that would reorder them.
                Ok(permits) if permits.ordinals.is_empty() && link.has_ceased_to_be_ready().await => {}
                Ok(permits) => return Some(permits),
                // Asking again is safe: a permit that did commit is not issued twice.
                Err(error) => backoff.failed(&error).await,
            }
            stop.run_until_cancelled(next_turn(link, &self.rate, self.paused_until, commands.len())).await?;
        }
        None
    }

    fn note(&mut self, Ended { intents, duration, is_answered }: Ended) {
        let (link, size, pause) = (self.link, intents.len(), self.link.wire.pause());
        self.queue.finish(intents);
        if is_answered {
            let answer_timeout = link.venue().and_then(|venue| venue.answer_timeout.to_std().ok());
            self.call_size.note_answer(size, duration, answer_timeout.unwrap_or_default());
            self.rate.note_answer(duration);
            self.failures = 0;
        } else {
            let (first, longest) = PAUSE_AFTER_FAILURE;
            let backoff = longest.min(first * 2u32.pow(self.failures.min(8)));
            self.paused_until = self.paused_until.max(Instant::now() + backoff);
            self.call_size.note_failure(size);
            self.failures += 1;
            if pause.is_for_rate() {
                link.refusals().increment(1);
                self.rate.note_refusal(size, pause.until);
            }
        }
    }

    /// For intake, which turns away orders that would expire in the queue, and for the next leader.
    fn save_queue(&mut self) {
        let (link, pause) = (self.link.clone(), self.link.wire.pause().remaining());
        let (waiting, (cancels, orders)) = (self.queue.len(), self.queue.lengths());
        metrics::gauge!("ledger_commands_waiting", "venue" => link.name.clone()).set(waiting as f64);
        let is_busy = waiting > 0 || self.last_call_at.elapsed() < 2 * SAVE_QUEUE_EVERY;
        if !pause.is_zero() || (is_busy && link.commands_per_second().is_some()) {
            // It is only advice, and whatever stops it shows elsewhere.
            self.errands.spawn(async move {
                _ = link.store.save_send_queue(&link.name, pause, cancels, &orders).await
            });
        }
    }
}

impl<W: Wire> Link<W> {
    fn commands_per_second(&self) -> Option<u32> {
        self.db_state.borrow().catalog.venue(&self.name)?.commands_per_second
    }

    async fn has_ceased_to_be_ready(&self) -> bool {
        !self
            .refresh()
            .await
            .is_ok_and(|db| db.catalog.venue(&self.name).is_some_and(|venue| venue.can_send(&db)))
    }
}

async fn send<W: Wire>(
    link: Arc<Link<W>>,
    Permits { generation, call, .. }: Permits<W::Call>,
    mut sent: Vec<Envelope<IntentKey>>,
    errands: TaskTracker,
) -> Ended {
    let mut hops = Vec::new();
    for command in sent.iter_mut().filter(|command| command.trace.is_some()) {
        hops.push(Hop::follow("venue command", SpanKind::Client, &mut command.trace, command.claim_epoch));
    }
    let traceparents = sent.iter().map(|command| Some(command.trace.as_ref()?.traceparent.clone())).collect();
    let (asked, started) = (link.asking(), Instant::now());
    let reply = link.wire.send(call, traceparents).await;
    let (duration, is_answered) = (started.elapsed(), reply.is_ok());
    drop(hops);
    if !is_answered && !link.wire.pause().is_for_rate() {
        link.suspect();
    }

    let intents = Vec::from_iter(sent.iter().map(|command| command.message));
    let refs = Vec::from_iter(intents.iter().map(|intent| intent.reference));
    let records = reply.iter().flat_map(|it| it.answers.iter().flatten()).filter_map(|it| it.record.as_ref());
    link.answers.send_modify(|answers| answers.note(&refs, records));
    let reports = link.reports_of(Call::Command, sent, reply).await;
    if let Some(generation) = generation.filter(|_| reports.iter().any(is_void))
        && let Err(error) = link.store.generation_was_void(&link.name, &generation).await
    {
        tracing::warn!(venue = link.name, %error, "could not check a void generation");
    }
    errands.spawn(async move { link.publish_or_warn(&asked, &reports).await });
    Ended { intents, duration, is_answered }
}
