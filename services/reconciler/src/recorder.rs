//! Consumes the `reports` topic, with one commit for each batch.

use crate::telemetry::{self, Latencies};
use bus::Bus;
use domain::report::{RecentRecords, ReportBatch};
use domain::{DbState, Incident, IntentKey, Signal};
use protocol::topics::{Envelope, Report, Topic};
use runtime::{Backoff, Shutdown, trace};
use store::{Committed, DbConnection, Store};

/// In messages. One of them can be a page of the feed, with hundreds of records.
const BATCH: usize = 1_000;

pub async fn run(store: &Store, bus: &Bus, shutdown: &Shutdown) {
    let mut consumer = bus.consumer::<Report>(Topic::Reports, "reconciler", store.clone());
    let mut recorder = Recorder {
        connection: store.connection(),
        recent: RecentRecords::default(),
        latencies: Latencies::new(),
    };
    let mut backoff = Backoff::new("record reports");
    'consuming: while let Some(mut batch) = shutdown.run_until_cancelled(consumer.next_batch(BATCH)).await {
        let _hops = trace::consume(&Topic::Reports, &mut batch);
        for part in in_parts(&batch, BATCH) {
            while let Err(error) = recorder.record(part).await {
                if shutdown.is_cancelled() {
                    break 'consuming;
                }
                backoff.failed(&error).await;
            }
            backoff.succeeded();
        }
        consumer.done();
    }
    consumer.close().await;
}

/// Cuts a batch into runs of about `records` records, to keep each transaction short.
fn in_parts(mut batch: &[Envelope<Report>], records: usize) -> impl Iterator<Item = &[Envelope<Report>]> {
    std::iter::from_fn(move || {
        let mut so_far = 0;
        let has_room = |report: &&Envelope<Report>| {
            let size = if let Report::Feed { records, .. } = &report.message { records.len() } else { 1 };
            so_far += size;
            so_far - size < 2 * records
        };
        batch.split_off(..batch.iter().take_while(has_room).count()).filter(|part| !part.is_empty())
    })
}

fn read(reports: &[Envelope<Report>], db: &DbState, recent: &mut RecentRecords) -> ReportBatch {
    ReportBatch::read(reports.iter().map(|envelope| &envelope.message), db, recent)
}

struct Recorder {
    connection: DbConnection,
    recent: RecentRecords,
    latencies: Latencies,
}

impl Recorder {
    async fn record(&mut self, reports: &[Envelope<Report>]) -> store::Result<()> {
        match self.connection.apply(|db| read(reports, db, &mut self.recent)).await {
            Ok(committed) => {
                self.recent.committed();
                self.observe(&committed);
                Ok(())
            }
            Err(error) if error.is_caused_by_data() => self.record_one_by_one(reports).await,
            Err(error) => Err(error),
        }
    }

    /// PostgreSQL refuses something in the batch, and always will. It is set aside, so that it stops nothing else.
    async fn record_one_by_one(&mut self, reports: &[Envelope<Report>]) -> store::Result<()> {
        let mut whole = None;
        self.connection
            .apply(|db| {
                whole = Some((db.boot, read(reports, db, &mut RecentRecords::default())));
                ReportBatch::default()
            })
            .await?;
        let Some((boot, ReportBatch { signals, mut incidents, feeds, history_lost })) = whole else {
            return Ok(());
        };

        if history_lost {
            self.connection.apply(|_| ReportBatch { history_lost, ..ReportBatch::default() }).await?;
        }
        for signal in signals {
            let alone = |_: &_| ReportBatch { signals: vec![signal.clone()], ..ReportBatch::default() };
            match self.connection.apply(alone).await {
                Ok(committed) => self.observe(&committed),
                Err(error) if error.is_caused_by_data() => incidents.extend(set_aside(signal, &error)),
                Err(error) => return Err(error),
            }
        }
        for incident in incidents {
            let open = |incident: Incident| {
                move |_: &_| ReportBatch { incidents: vec![incident.clone()], ..ReportBatch::default() }
            };
            match self.connection.apply(open(incident.clone())).await {
                Err(error) if error.is_caused_by_data() => {
                    self.connection.apply(open(Incident { evidence: None, ..incident })).await?
                }
                other => other?,
            };
        }
        // After a failover in between, PostgreSQL may lack some of these records, so the feed is read again.
        let advance = |db: &DbState| ReportBatch {
            feeds: if db.boot == boot { feeds.clone() } else { Vec::new() },
            ..ReportBatch::default()
        };
        self.connection.apply(advance).await.map(drop)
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
