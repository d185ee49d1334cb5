//! Puts what a venue said on the `reports` topic. A lost report costs only time: it is asked for again.

use crate::link::Link;
use crate::wire::{InDoubt, RawAnswers, RawRecord, Wire};
use domain::IntentKey;
use protocol::topics::{Call, Envelope, Report, Topic, TopicKey, TopicKeys};
use protocol::venue::{Answer, Outcome};
use std::time::Duration;

/// A longer record would not fit a Kafka message beside its envelope.
pub const MAX_RECORD_BYTES: usize = 256 << 10;
const KAFKA_TIMEOUT: Duration = Duration::from_secs(5);

/// The topics' key when a call began. It changes when PostgreSQL restarts, which may be a restore. A link that makes its
/// own records then uses their versions again, so those from before must not be published under the new key.
pub struct Asked(Option<TopicKey>);

impl<W: Wire> Link<W> {
    pub fn calls(&self, call: Call) -> metrics::Counter {
        metrics::counter!("ledger_venue_calls_total", "venue" => self.name.clone(), "call" => call.to_string())
    }

    pub fn refusals(&self) -> metrics::Counter {
        metrics::counter!("ledger_venue_refusals_total", "venue" => self.name.clone())
    }

    pub fn audits(&self, result: &'static str) -> metrics::Counter {
        metrics::counter!("ledger_audits_total", "venue" => self.name.clone(), "result" => result)
    }

    /// One report for each intent that the call was about.
    pub async fn reports_of(
        &self,
        call: Call,
        asked: Vec<Envelope<IntentKey>>,
        reply: Result<RawAnswers, InDoubt>,
    ) -> Vec<Envelope<Report>> {
        self.calls(call).increment(asked.len() as u64);
        let mut reply = match reply {
            Ok(reply) if reply.answers.len() != asked.len() => {
                Err("the reply has the wrong number of answers".into())
            }
            Ok(reply) => match self.notice_journal(&reply.journal_id).await {
                Ok(()) => Ok((reply.journal_id, reply.answers.into_iter())),
                Err(error) => Err(error.to_string()),
            },
            Err(InDoubt(why)) => Err(why),
        };
        if let Err(why) = &reply {
            tracing::warn!(venue = self.name, %call, intents = asked.len(), why, "a call to the venue is in doubt");
        }

        let catalog = self.store.catalog();
        let report = |Envelope { lane, claim_epoch, trace, message: intent }: Envelope<IntentKey>| {
            let is_for_it = |answer: &Answer<RawRecord>| {
                answer.reference == intent.reference
                    && catalog.tenant(intent.tenant).is_some_and(|tenant| tenant.name == answer.tenant)
                    && answer.record.as_ref().is_none_or(|record| record.get().len() <= MAX_RECORD_BYTES)
            };
            let message = match &mut reply {
                Ok((journal_id, answers)) => match answers.next().flatten().filter(is_for_it) {
                    Some(Answer { outcome, record, .. }) => {
                        let (venue, journal_id) = (self.name.clone(), journal_id.clone());
                        Report::Answer { venue, journal_id, intent, call, outcome, record }
                    }
                    None => Report::NoAnswer {
                        intent,
                        call,
                        why: "its answer is missing, unreadable or out of order".into(),
                    },
                },
                Err(why) => Report::NoAnswer { intent, call, why: why.clone() },
            };
            Envelope { lane, claim_epoch, trace, message }
        };
        asked.into_iter().map(report).collect()
    }

    /// Take it before asking the venue, and publish what the venue said with it.
    pub fn asking(&self) -> Asked {
        Asked(self.store.current())
    }

    pub async fn publish(&self, asked: &Asked, reports: &[Envelope<Report>]) -> anyhow::Result<()> {
        let ready = tokio::time::timeout(KAFKA_TIMEOUT, self.producer.ready(&Topic::Reports)).await;
        ready.map_err(|_| anyhow::anyhow!("Kafka has no reports topic yet"))?;
        anyhow::ensure!(
            !W::IS_EXCLUSIVE || asked.0 == self.store.current(),
            "PostgreSQL has restarted since the link made these records"
        );
        Ok(self.producer.send(&Topic::Reports, reports).await?)
    }

    pub async fn publish_or_warn(&self, asked: &Asked, reports: &[Envelope<Report>]) {
        if let Err(error) = self.publish(asked, reports).await {
            tracing::warn!(venue = self.name, %error, "reports were lost, and will be asked for again");
        }
    }
}

pub fn is_void(report: &Envelope<Report>) -> bool {
    matches!(report.message, Report::Answer { outcome: Outcome::Void, .. })
}
