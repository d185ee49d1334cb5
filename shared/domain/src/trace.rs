//! W3C trace context, which is stored with an intent so that every stage can add its span.

use crate::Ref;
use std::{fmt, str::FromStr};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TraceParent {
    trace_id: u128,
    span_id: u64,
    pub is_sampled: bool,
}

#[derive(Debug, thiserror::Error)]
#[error("not a W3C traceparent")]
pub struct InvalidTraceParent;

impl TraceParent {
    /// For an intent whose client began no trace. The trace's id is the ref, so either finds the other.
    pub(crate) fn of(reference: Ref) -> Self {
        let trace_id = u128::from_be_bytes(reference.0);
        Self { trace_id, span_id: (trace_id >> 64) as u64, is_sampled: false }
    }

    pub fn trace_id(self) -> String {
        format!("{:032x}", self.trace_id)
    }
}

impl FromStr for TraceParent {
    type Err = InvalidTraceParent;

    fn from_str(text: &str) -> Result<Self, InvalidTraceParent> {
        let mut parts = text.split('-').skip(1);
        let mut next =
            || parts.next().and_then(|hex| u128::from_str_radix(hex, 16).ok()).ok_or(InvalidTraceParent);
        Ok(Self { trace_id: next()?, span_id: next()? as u64, is_sampled: next()? & 1 == 1 })
    }
}

impl fmt::Display for TraceParent {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "00-{:032x}-{:016x}-{:02x}", self.trace_id, self.span_id, u8::from(self.is_sampled))
    }
}
