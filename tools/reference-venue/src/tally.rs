//! Counts of what has arrived about each intent, kept only for the control endpoint.

use domain::Ref;
use protocol::faults::{Arrival, Counts};
use protocol::venue::{Answer, Outcome};
use std::collections::BTreeMap;

pub struct Tally {
    is_on: bool,
    counts: BTreeMap<(Ref, String), Counts>,
}

impl Tally {
    pub fn new(is_on: bool) -> Self {
        Self { is_on, counts: BTreeMap::new() }
    }

    pub fn count(&mut self, tenant: &str, reference: Ref, change: impl FnOnce(&mut Counts)) {
        if self.is_on {
            change(self.counts.entry((reference, tenant.to_owned())).or_default());
        }
    }

    /// A command has reached the engine.
    pub fn answered(&mut self, answer: &Answer) {
        let is_order = answer.record.as_ref().is_some_and(|record| record.venue_order_id.is_some());
        self.count(&answer.tenant, answer.reference, |counts| match answer.outcome {
            Outcome::Void => counts.voided += 1,
            outcome => {
                counts.commands += 1;
                counts.orders += u32::from(outcome == Outcome::Accepted && is_order);
            }
        });
    }

    pub fn arrivals(&self, only: Option<Ref>) -> Vec<Arrival> {
        let from = (only.unwrap_or(Ref([0; 16])), String::new());
        self.counts
            .range(from..)
            .take_while(|((reference, _), _)| only.is_none_or(|only| only == *reference))
            .map(|((reference, tenant), &counts)| Arrival {
                tenant: tenant.clone(),
                reference: *reference,
                counts,
            })
            .collect()
    }
}
