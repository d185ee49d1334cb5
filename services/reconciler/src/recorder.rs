//! Consumes the `reports` topic, with one commit for each batch.

use crate::inbox::Inbox;
use crate::telemetry::{self, Latencies};
use bus::Bus;
use domain::report::{RecentRecords, ReportBatch};
use domain::{DbState, Incident, IntentKey, Signal};
use protocol::topics::{Envelope, Report, Topic, TopicKey, TopicKeys};
use runtime::{Backoff, Shutdown, trace};
use std::collections::HashMap;
use std::collections::hash_map::Entry;
use store::{Committed, Store};

/// In messages. One of them can be a part of the feed, with many records.
const READ_AT_ONCE: usize = 1_000;

pub async fn run(store: &Store, bus: &Bus, shutdown: &Shutdown) {
    let mut consumer = bus.consumer::<Report>(Topic::Reports, "reconciler", store.clone());
    let mut recorder =
        Recorder { store, recent: RecentRecords::default(), latencies: Latencies::new(), key: None };
    let (mut inbox, mut backoff) = (Inbox::default(), Backoff::new("record reports"));
    'consuming: loop {
        // Everything that has arrived is read first, so that it can take its turn.
        tokio::select! {
            biased;
            () = shutdown.cancelled() => break,
            reports = consumer.next_batch(READ_AT_ONCE), if inbox.has_room() => {
                if recorder.has_old_key() {
                    (inbox, recorder.key) = (Inbox::default(), store.current());
                }
                inbox.extend(reports, &consumer.hold());
                continue;
            }
            () = std::future::ready(()), if !inbox.is_empty() => {}
        }
        let (mut batch, holds) = inbox.take();
        let _hops = trace::consume(&Topic::Reports, &mut batch);
        while let Err(error) = recorder.record(&mut batch).await {
            if shutdown.is_cancelled() {
                break 'consuming;
            }
            backoff.failed(&error).await;
        }
        backoff.succeeded();
        drop(holds);
        consumer.done();
    }
    consumer.close().await;
}

fn read(reports: &[Envelope<Report>], db: &DbState, recent: &mut RecentRecords) -> ReportBatch {
    ReportBatch::read(reports.iter().map(|envelope| &envelope.message), db, recent)
}

struct Recorder<'a> {
    store: &'a Store,
    recent: RecentRecords,
    latencies: Latencies,
    /// The topics' key when the waiting reports were read.
    key: Option<TopicKey>,
}

impl Recorder<'_> {
    /// The key changes when PostgreSQL restarts, which may be a restore. A link that keeps its feed there then uses its
    /// positions and versions again, so a report from before must not count. Those on the topic fail their MAC.
    fn has_old_key(&self) -> bool {
        self.store.current() != self.key
    }

    async fn record(&mut self, reports: &mut Vec<Envelope<Report>>) -> store::Result<()> {
        self.leave_out_recorded_feed(reports).await;
        if reports.is_empty() {
            return Ok(());
        }
        let Self { store, recent, key, .. } = self;
        // Intents are locked in the order of their keys, so none is locked early unless all are known.
        let intents =
            Option::from_iter(reports.iter().map(|report| report.message.only_intent())).unwrap_or_default();
        let read = |db: &_| read(if store.current() == *key { reports } else { &[] }, db, recent);
        match store.record_about(&intents, read).await {
            Ok(committed) => {
                // A record that was left out must not be taken for a repeat when it comes again.
                if committed.decided.deferred_venues.is_empty() {
                    self.recent.committed();
                }
                self.observe(&committed);
                Ok(())
            }
            Err(error) if error.is_caused_by_data() => self.record_one_by_one(reports).await,
            Err(error) => Err(error),
        }
    }

    /// An adapter cannot tell a lost part of a feed from a late one, so it repeats the feed whenever this service is
    /// behind. Booking the repeats would leave it further behind each time.
    async fn leave_out_recorded_feed(&self, reports: &mut Vec<Envelope<Report>>) {
        let (catalog, mut positions) = (self.store.catalog(), HashMap::new());
        for report in &*reports {
            if let Report::Feed { venue, journal_id, to, .. } = &report.message
                && self.recent.has_seen_feed(venue, *to)
                && let Some(journal) = catalog.venue(venue).and_then(|venue| venue.journal_named(journal_id))
                && let Entry::Vacant(place) = positions.entry((venue.clone(), journal_id.clone()))
                && let Ok(position) = self.store.feed_position(venue, journal).await
            {
                place.insert(position);
            }
        }
        if !positions.is_empty() {
            reports.retain(|report| match &report.message {
                Report::Feed { venue, journal_id, to, .. } => {
                    positions.get(&(venue.clone(), journal_id.clone())).is_none_or(|recorded| to > recorded)
                }
                _ => true,
            });
        }
    }

    /// PostgreSQL refuses something in the batch, and always will. It is set aside, so that it stops nothing else.
    async fn record_one_by_one(&mut self, reports: &[Envelope<Report>]) -> store::Result<()> {
        let mut whole = None;
        self.store
            .record(|db| {
                let reports = if self.has_old_key() { &[] } else { reports };
                whole = Some((db.boot, read(reports, db, &mut RecentRecords::default())));
                ReportBatch::default()
            })
            .await?;
        let Some((boot, ReportBatch { signals, mut incidents, mut feeds, history_lost })) = whole else {
            return Ok(());
        };

        if history_lost {
            self.store.record(|_| ReportBatch { history_lost, ..ReportBatch::default() }).await?;
        }
        for signal in signals {
            let alone = |_: &_| ReportBatch { signals: vec![signal.clone()], ..ReportBatch::default() };
            match self.store.record(alone).await {
                Ok(committed) => {
                    feeds.retain(|feed| !committed.decided.deferred_venues.contains(&feed.venue));
                    self.observe(&committed);
                }
                Err(error) if error.is_caused_by_data() => incidents.extend(set_aside(signal, &error)),
                Err(error) => return Err(error),
            }
        }
        for incident in incidents {
            let open = |incident: Incident| {
                move |_: &_| ReportBatch { incidents: vec![incident.clone()], ..ReportBatch::default() }
            };
            match self.store.record(open(incident.clone())).await {
                Err(error) if error.is_caused_by_data() => {
                    self.store.record(open(Incident { evidence: None, ..incident })).await?
                }
                other => other?,
            };
        }
        // After a failover in between, PostgreSQL may lack some of these records, so the feed is read again.
        let advance = |db: &DbState| ReportBatch {
            feeds: if db.boot == boot { feeds.clone() } else { Vec::new() },
            ..ReportBatch::default()
        };
        self.store.record(advance).await.map(drop)
    }

    fn observe(&self, committed: &Committed) {
        self.latencies.observe(committed);
        telemetry::trace_doubts(committed);
    }
}

/// Only evidence needs an incident. Any other signal is repeated by the sweep.
fn set_aside((key, signal): (IntentKey, Signal), error: &store::Error) -> Option<Incident> {
    let Signal::Evidence(evidence) = signal else { return None };
    Some(evidence.set_aside(key, format_args!("it cannot be stored: {error}")))
}
