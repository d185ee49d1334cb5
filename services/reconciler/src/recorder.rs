//! Consumes the `reports` topic, with one commit for each batch.

use crate::reports::{self, Recorded};
use crate::telemetry::{self, Latencies};
use bus::Bus;
use domain::{Incident, IncidentKind, IntentKey, Signal};
use protocol::topics::{Envelope, Report, Topic};
use runtime::{Backoff, Shutdown, trace};
use store::{News, Outcome, Session, Store};

/// In messages. One of them can be a page of the feed, with hundreds of records.
const BATCH: usize = 1_000;

pub async fn run(store: &Store, bus: &Bus, shutdown: &Shutdown) {
    let mut consumer = bus.consumer::<Report>(Topic::Reports, "reconciler", store.clone());
    let mut recorder =
        Recorder { session: store.session(), recorded: Recorded::default(), latencies: Latencies::new() };
    let mut backoff = Backoff::new("record reports");
    'consuming: while let Some(mut batch) = shutdown.run_until_cancelled(consumer.next_batch(BATCH)).await {
        let _hops = trace::consume(&Topic::Reports, &mut batch);
        for part in reports::in_parts(&batch, BATCH) {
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

struct Recorder {
    session: Session,
    recorded: Recorded,
    latencies: Latencies,
}

impl Recorder {
    async fn record(&mut self, reports: &[Envelope<Report>]) -> store::Result<()> {
        match self.session.hear(|book| reports::read(reports, book, &mut self.recorded)).await {
            Ok(outcome) => {
                self.recorded.committed();
                self.observe(&outcome);
                Ok(())
            }
            Err(error) if error.is_caused_by_data() => self.record_one_by_one(reports).await,
            Err(error) => Err(error),
        }
    }

    /// PostgreSQL refuses something in the batch, and always will. It is set aside, so that it stops nothing else.
    async fn record_one_by_one(&mut self, reports: &[Envelope<Report>]) -> store::Result<()> {
        let mut read = None;
        self.session
            .hear(|book| {
                read = Some((book.moment().boot, reports::read(reports, book, &mut Recorded::default())));
                News::default()
            })
            .await?;
        let Some((boot, News { signals, mut incidents, feeds })) = read else { return Ok(()) };

        for signal in signals {
            let alone = |_: &_| News { signals: vec![signal.clone()], ..News::default() };
            match self.session.hear(alone).await {
                Ok(outcome) => self.observe(&outcome),
                Err(error) if error.is_caused_by_data() => incidents.extend(set_aside(signal, &error)),
                Err(error) => return Err(error),
            }
        }
        for incident in incidents {
            let open = |incident: Incident| {
                move |_: &_| News { incidents: vec![incident.clone()], ..News::default() }
            };
            match self.session.hear(open(incident.clone())).await {
                Err(error) if error.is_caused_by_data() => {
                    self.session.hear(open(Incident { evidence: None, ..incident })).await?
                }
                other => other?,
            };
        }
        // After a failover in between, PostgreSQL may lack some of these records, so the feed is read again.
        let advance = |book: &domain::Book| News {
            feeds: if book.moment().boot == boot { feeds.clone() } else { Vec::new() },
            ..News::default()
        };
        self.session.hear(advance).await.map(drop)
    }

    fn observe(&self, outcome: &Outcome) {
        self.latencies.observe(outcome);
        telemetry::trace_doubts(outcome);
    }
}

/// Only evidence needs an incident. Any other signal is repeated by the sweep.
fn set_aside((key, signal): (IntentKey, Signal), error: &store::Error) -> Option<Incident> {
    let Signal::Evidence(evidence) = signal else { return None };
    let version = evidence.record.as_ref().map_or(0, |record| record.version);
    let detail = format!("A record was set aside, because it cannot be stored: {error}.");
    let incident =
        Incident::at_venue(IncidentKind::RecordUnreadable, &evidence.venue, version, detail).about(key);
    Some(Incident {
        evidence: evidence.record.and_then(|record| serde_json::to_string(&record).ok()),
        ..incident
    })
}
