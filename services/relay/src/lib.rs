//! Moves the outbox to Kafka. Replicas take turns, so that entries keep their order (invariant 9).

mod published;

use bus::{Bus, Producer};
use protocol::topics::{Envelope, Topic};
use published::Published;
use runtime::{Backoff, Shutdown, trace};
use serde_json::value::RawValue;
use std::collections::BTreeMap;
use std::time::Duration;
use store::{DbConnection, Lease, OutboxEntry, Store};
use tokio::sync::Notify;
use tokio::time::{sleep, timeout};

const ENTRIES_AT_ONCE: usize = 64;
/// A hint can be lost, so the outbox is read at least this often.
const POLL: Duration = Duration::from_millis(250);
const TOPIC_CHECK: Duration = Duration::from_secs(2);

pub async fn run(store: Store, bus: Bus, shutdown: Shutdown) -> anyhow::Result<()> {
    let mut relay = Relay {
        connection: store.connection(),
        lease: store.lease("relay"),
        producer: bus.producer(store.clone()),
    };
    runtime::telemetry::mark_running("relay");
    let (hints, mut published) = (Notify::new(), Published::default());
    let mut backoff = Backoff::new("relay the outbox");
    while !shutdown.is_cancelled() {
        let turn = async {
            if !relay.lease.hold().await? {
                sleep(POLL).await;
                return Ok(());
            }
            let ended = tokio::select! {
                ended = relay.take_turn(&published, &hints, &mut backoff) => ended?,
                failure = published.keep_retiring(&store) => return Ok(failure?),
                never = listen(&store, &hints) => never,
                never = keep_topics(&store, &bus) => never,
            };
            published.retire(&mut relay.connection).await?;
            match ended {
                TurnEnded::LeaseLost => Ok(()),
                TurnEnded::KafkaFailed(error) => Err(error),
            }
        };
        if let Some(Err(error)) = shutdown.run_until_cancelled(turn).await {
            // Postgres may now be another one, where the same ids mean other entries.
            published = Published::default();
            backoff.failed(&error).await;
        }
    }
    // Failing here only makes the next relay wait out the lease and repeat some entries.
    let hand_over = async {
        published.retire(&mut relay.connection).await?;
        relay.lease.release().await
    };
    timeout(Duration::from_secs(2), hand_over).await.ok();
    Ok(())
}

/// In both cases PostgreSQL still answers, so what was published can be retired.
enum TurnEnded {
    LeaseLost,
    KafkaFailed(anyhow::Error),
}

struct Relay {
    connection: DbConnection,
    lease: Lease,
    producer: Producer,
}

impl Relay {
    /// Relays until the lease is lost, or until Kafka or PostgreSQL fails.
    async fn take_turn(
        &mut self,
        published: &Published,
        hints: &Notify,
        backoff: &mut Backoff,
    ) -> store::Result<TurnEnded> {
        while self.lease.hold().await? {
            let entries = self.connection.read_outbox(&published.ids(), ENTRIES_AT_ONCE).await?;
            let is_drained = entries.len() < ENTRIES_AT_ONCE;
            if let Err(error) = self.publish(entries, published).await {
                return Ok(TurnEnded::KafkaFailed(error));
            }
            backoff.succeeded();
            if is_drained {
                timeout(POLL, hints.notified()).await.ok();
            }
        }
        Ok(TurnEnded::LeaseLost)
    }

    /// One topic's failure does not hold back the others' entries in this batch.
    async fn publish(&mut self, entries: Vec<OutboxEntry>, published: &Published) -> anyhow::Result<()> {
        let mut topics: BTreeMap<_, (Vec<_>, Vec<Envelope<&RawValue>>)> = BTreeMap::new();
        for entry in &entries {
            let topic = Topic::named(&entry.topic)
                .ok_or_else(|| anyhow::anyhow!("no topic is called {}", entry.topic))?;
            let (ids, envelopes) = topics.entry(topic).or_default();
            ids.push((entry.id, entry.body.len()));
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
                Ok(()) => published.add(ids),
                Err(error) => result = Err(error.into()),
            }
        }
        result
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
