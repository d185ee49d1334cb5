//! Commands: take the permit, then send, once (invariant 3). There is no retry policy here.

use crate::link::{LARGEST_BATCH, Link};
use crate::reporter::is_void;
use crate::wire::Wire;
use bus::Bus;
use domain::IntentKey;
use protocol::topics::{Call, Envelope, Topic};
use runtime::trace::{self, Hop, SpanKind};
use runtime::{Backoff, Shutdown};
use std::sync::Arc;
use std::time::Duration;
use store::SendPermit;
use tokio::sync::oneshot;
use tokio::task::JoinSet;

/// Calls go one after another, which keeps an account's order (invariant 9). But a call that hangs
/// must not hold up the cancels behind it, so the next one follows after this long.
const NEXT_CALL_AFTER: Duration = Duration::from_millis(500);

pub async fn run(link: &Arc<Link<impl Wire>>, bus: &Bus, stop: &Shutdown) {
    let topic = Topic::Commands(link.name.clone());
    let mut consumer = bus.consumer::<IntentKey>(topic.clone(), "venue-adapter", link.store.clone());
    let mut connection = link.store.connection();
    let mut backoff = Backoff::new("take send permits");
    let mut calls = JoinSet::new();
    let dropped = metrics::counter!("ledger_commands_dropped_total", "venue" => link.name.clone());

    'consuming: while let Some(mut batch) = stop.run_until_cancelled(consumer.next_batch(LARGEST_BATCH)).await
    {
        let _hops = trace::consume(&topic, &mut batch);
        let mut waiting = batch.as_slice();
        while !waiting.is_empty() {
            // An outage should end in intents that were never sent, not in a pile of unknowns.
            let ready =
                link.when(|info, venue, db| venue.is_on_journal(&info.journal_id) && venue.can_send(db));
            let Some(limit) = stop.run_until_cancelled(ready).await else { break 'consuming };
            let (commands, rest) = waiting.split_at(limit.min(waiting.len()));
            // From here to the wire nothing is cancelled, not even by a shutdown.
            match connection.take_permits(&link.name, commands).await {
                Ok(permits) => {
                    backoff.succeeded();
                    dropped.increment((commands.len() - permits.len()) as u64);
                    if !permits.is_empty() {
                        let sent = permits.iter().map(|permit| commands[permit.ordinal].clone()).collect();
                        let (answered, answer) = oneshot::channel();
                        calls.spawn(send(link.clone(), permits, sent, answered));
                        tokio::time::timeout(NEXT_CALL_AFTER, answer).await.ok();
                    }
                    waiting = rest;
                }
                // Asking again is safe: a permit that did commit is not issued twice.
                Err(error) => backoff.failed(&error).await,
            }
            while calls.try_join_next().is_some() {}
        }
        consumer.done();
    }
    consumer.close().await;
    calls.join_all().await;
}

async fn send(
    link: Arc<Link<impl Wire>>,
    mut permits: Vec<SendPermit>,
    mut sent: Vec<Envelope<IntentKey>>,
    answered: oneshot::Sender<()>,
) {
    let mut hops = Vec::new();
    for (permit, command) in permits.iter_mut().zip(&mut sent).filter(|(_, command)| command.trace.is_some())
    {
        hops.push(Hop::follow("venue command", SpanKind::Client, &mut command.trace, command.claim_epoch));
        permit.continue_trace(command.trace.as_ref().map(|trace| trace.traceparent.clone()));
    }
    let generation = permits[0].generation().map(str::to_owned);
    let reply = link.wire.send(permits).await;
    drop(hops);
    if reply.is_err() {
        link.suspect();
    }

    let reports = link.reports_of(Call::Command, sent, reply).await;
    if let Some(generation) = generation.filter(|_| reports.iter().any(is_void))
        && let Err(error) = link.store.generation_was_void(&link.name, &generation).await
    {
        tracing::warn!(venue = link.name, %error, "could not check a void generation");
    }
    answered.send(()).ok();
    link.publish_or_warn(&reports).await;
}
