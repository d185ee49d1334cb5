//! Latencies and late spans, both read off the times in an intent's row.

use domain::{Intent, Timestamp};
use metrics::{Histogram, histogram};
use runtime::trace;
use store::Committed;

const STAGES: [&str; 3] = ["await claim", "await permit", "await venue"];

/// When each of [`STAGES`] began and ended, for those that the intent has passed.
fn stages(intent: &Intent) -> [Option<(Timestamp, Timestamp)>; 3] {
    let (claimed_at, permit_at) = (intent.claims.first().copied(), intent.permit.map(|permit| permit.at));
    [
        Some(intent.received_at).zip(claimed_at),
        claimed_at.zip(permit_at),
        permit_at.zip(Some(intent.changed_at)),
    ]
}

pub struct Latencies([Histogram; 3]);

impl Latencies {
    pub fn new() -> Self {
        for state in domain::State::ALL.into_iter().filter(|state| !state.is_in_transit()) {
            metrics::counter!("ledger_steps_total", "state" => state.to_string()).increment(0);
        }
        Self(["claim", "permit", "venue"].map(|stage| histogram!("ledger_stage_seconds", "stage" => stage)))
    }

    pub fn observe(&self, committed: &Committed) {
        let changed =
            committed.decided.intents.values().filter(|entry| entry.is_changed).map(|entry| &entry.intent);
        // The receipt, the claims and one more step: this is the first word from the venue.
        let is_first_answer =
            |intent: &&Intent| intent.revision == intent.claim_epoch() + 2 && !intent.state.is_unsettled();
        for intent in changed.filter(is_first_answer) {
            for (histogram, (start, end)) in self.0.iter().zip(stages(intent).into_iter().flatten()) {
                histogram.record((end - start).as_seconds_f64());
            }
        }
    }
}

/// An intent that becomes UNKNOWN gets a trace and a log line, even if it was not sampled.
pub fn trace_doubts(Committed { catalog, decided }: &Committed) {
    for (key, continues_client_trace) in &decided.newly_traced {
        let intent = &decided.intents[key].intent;
        let (Some(tenant), Some(traceparent)) = (catalog.tenant(key.tenant), &intent.traceparent) else {
            continue;
        };
        let passed = STAGES
            .into_iter()
            .zip(stages(intent))
            .filter_map(|(name, times)| Some((name, times?.0, times?.1)));
        let steps: Vec<_> =
            [("receive", intent.received_at, intent.received_at)].into_iter().chain(passed).collect();
        trace::backfill(
            &traceparent.to_string(),
            *continues_client_trace,
            &tenant.name,
            key.reference,
            intent.claim_epoch(),
            &steps,
        );
    }
    for change in decided.changes.iter().filter(|change| change.state == domain::State::Unknown) {
        let Some(tenant) = catalog.tenant_named(&change.tenant) else { continue };
        let intent =
            &decided.intents[&domain::IntentKey { tenant: tenant.id, reference: change.reference }].intent;
        let trace_id = intent.traceparent.map(domain::TraceParent::trace_id);
        tracing::warn!(tenant = tenant.name, r#ref = %change.reference, trace_id, "an intent became UNKNOWN");
    }
}
