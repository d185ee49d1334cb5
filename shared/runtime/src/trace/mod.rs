//! One trace for each sampled intent, although every stage works on batches.
//!
//! An intent carries its `traceparent` from stage to stage, and each stage adds a [`Hop`] under it.
//! An unsampled intent carries nothing, and costs a stage one comparison.

mod backfill;
mod hop;
mod traceparent;

pub use backfill::backfill;
pub(crate) use hop::TARGET;
pub use hop::{Hop, consume, publish};
pub use opentelemetry::trace::SpanKind;
pub use traceparent::{is_sampled, is_valid};

use domain::Ref;
use opentelemetry::KeyValue;

fn intent_attributes(tenant: &str, reference: Ref, claim_epoch: Option<u32>) -> Vec<KeyValue> {
    let mut attributes =
        vec![KeyValue::new("tenant", tenant.to_owned()), KeyValue::new("ref", reference.to_string())];
    attributes.extend(claim_epoch.map(|epoch| KeyValue::new("claim_epoch", i64::from(epoch))));
    attributes
}
