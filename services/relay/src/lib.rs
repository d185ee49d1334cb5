//! Moves the outbox to Kafka. Replicas take turns, so that entries keep their order (invariant 9).

use bus::{Bus, Producer};
use protocol::topics::{Envelope, Topic};
use runtime::{Backoff, Shutdown, trace};
use serde_json::value::RawValue;
use std::collections::BTreeMap;
use std::time::Duration;
use store::{Lease, OutboxEntry, Session, Store};
use tokio::sync::Notify;
use tokio::time::{Instant, sleep, sleep_until, timeout};

const ENTRIES_AT_ONCE: usize = 64;
/// A hint can be lost, so the outbox is read at least this often.
const POLL: Duration = Duration::from_millis(250);
/// Published entries are deleted together, off the path of the next order. Client streams wait this long.
const RETIRE_AFTER: Duration = Duration::from_millis(15);
const VACUUM_EVERY: usize = 4_000;
const TOPIC_CHECK: Duration = Duration::from_secs(2);

pub async fn run(store: Store, bus: Bus, shutdown: Shutdown) -> anyhow::Result<()> {
    let mut relay = Relay {
        session: store.session(),
        lease: store.lease("relay"),
        producer: bus.producer(),
        published: Vec::new(),
        retire_at: None,
        dead_rows: 0,
    };
    runtime::telemetry::mark_running("relay");
    let hints = Notify::new();
    let mut backoff = Backoff::new("relay the outbox");
    while !shutdown.is_cancelled() {
        let turn = async {
            if !relay.lease.hold().await? {
                sleep(POLL).await;
                return Ok(());
            }
            tokio::select! {
                ended = relay.take_turn(&hints, &mut backoff) => ended,
                never = listen(&store, &hints) => never,
                never = keep_topics(&store, &bus) => never,
            }
        };
        if let Some(Err(error)) = shutdown.run_until_cancelled(turn).await {
            backoff.failed(&error).await;
        }
    }
    // Failing here only makes the next relay wait out the lease and repeat some entries.
    let hand_over = async {
        relay.retire().await?;
        relay.lease.release().await
    };
    timeout(Duration::from_secs(2), hand_over).await.ok();
    Ok(())
}

struct Relay {
    session: Session,
    lease: Lease,
    producer: Producer,
    /// Entries that Kafka has and the outbox still holds.
    published: Vec<i64>,
    retire_at: Option<Instant>,
    dead_rows: usize,
}

impl Relay {
    async fn take_turn(&mut self, hints: &Notify, backoff: &mut Backoff) -> anyhow::Result<()> {
        // After a failure Postgres may be another one, where the same ids mean other entries.
        self.published.clear();
        while self.lease.hold().await? {
            let entries = self.session.read_outbox(&self.published, ENTRIES_AT_ONCE).await?;
            let is_drained = entries.len() < ENTRIES_AT_ONCE;
            let sent = self.publish(entries).await;
            if sent.is_err() || self.retire_at.is_some_and(|at| at <= Instant::now()) {
                self.retire().await?;
            }
            sent?;
            backoff.succeeded();

            let poll_at = Instant::now() + POLL;
            while is_drained && Instant::now() < poll_at {
                tokio::select! {
                    () = hints.notified() => break,
                    () = sleep_until(self.retire_at.unwrap_or(poll_at)) => self.retire().await?,
                }
            }
        }
        Ok(self.retire().await?)
    }

    /// One topic's failure does not hold back the others' entries in this batch.
    async fn publish(&mut self, entries: Vec<OutboxEntry>) -> anyhow::Result<()> {
        let mut topics: BTreeMap<_, (Vec<i64>, Vec<Envelope<&RawValue>>)> = BTreeMap::new();
        for entry in &entries {
            let topic = Topic::named(&entry.topic)
                .ok_or_else(|| anyhow::anyhow!("no topic is called {}", entry.topic))?;
            let (ids, envelopes) = topics.entry(topic).or_default();
            ids.push(entry.id);
            envelopes.append(&mut serde_json::from_str(&entry.body)?);
        }

        let mut result = Ok(());
        let mut deliveries = Vec::new();
        for (topic, (ids, mut envelopes)) in topics {
            if timeout(TOPIC_CHECK, self.producer.ready(&topic)).await.is_ok() {
                let hops = trace::publish(&topic, &mut envelopes);
                deliveries.push((ids, hops, self.producer.send(&topic, &envelopes)));
            } else {
                result = Err(anyhow::anyhow!("Kafka has no topic {topic} yet"));
            }
        }
        for (ids, _hops, delivery) in deliveries {
            match delivery.await {
                Ok(()) => {
                    self.published.extend(ids);
                    self.retire_at.get_or_insert_with(|| Instant::now() + RETIRE_AFTER);
                }
                Err(error) => result = Err(error.into()),
            }
        }
        result
    }

    async fn retire(&mut self) -> store::Result<()> {
        self.retire_at = None;
        let published = std::mem::take(&mut self.published);
        if !published.is_empty() {
            self.session.retire_outbox(&published).await?;
            self.dead_rows += published.len();
        }
        if self.dead_rows >= VACUUM_EVERY {
            self.dead_rows = 0;
            self.session.vacuum_outbox().await?;
        }
        Ok(())
    }
}

async fn listen<T>(store: &Store, hints: &Notify) -> T {
    let mut backoff = Backoff::new("listen to the outbox");
    loop {
        let mut listener = runtime::retry("listen to the outbox", || store.listen_to_outbox()).await;
        let error = loop {
            hints.notify_one();
            if let Err(error) = listener.hint().await {
                break error;
            }
        };
        backoff.failed(&error).await;
    }
}

/// Wiping Kafka costs only time (invariant 8).
async fn keep_topics<T>(store: &Store, bus: &Bus) -> T {
    loop {
        runtime::retry("create missing topics", || async {
            let catalog = store.refresh_catalog().await?.catalog;
            let topics = Topic::all(catalog.venues().map(|venue| venue.name.as_str()));
            anyhow::Ok(bus.ensure_topics(&topics).await?)
        })
        .await;
        sleep(TOPIC_CHECK).await;
    }
}
