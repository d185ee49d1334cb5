//! Rate limits and overload. Both refuse a request on arrival, before an order can expire in a queue, and both
//! shed new orders first: cancels have an allowance of their own (invariant 10).

use crate::{counters, lock};
use domain::{Decided, Kind, Ref, Request, Task, Tenant, TenantId};
use protocol::client::MAX_BATCH;
use protocol::problem::{Problem, ProblemCode};
use std::collections::{HashMap, VecDeque};
use std::sync::Mutex;
use std::time::{Duration, Instant};

/// Of one tenant's items waiting for their commit. Cancels may wait in twice the number.
const MAX_QUEUED: usize = 10_000;
/// New orders are refused while this many admitted ones have had no answer for [`SLOW`].
const SLOW_BACKLOG: usize = 5_000;
const SLOW: Duration = Duration::from_secs(2);
const MAX_BACKLOG: usize = 30_000;
/// By then an order has expired or is UNKNOWN, and if no event said so, Kafka lost it.
const FORGET_AFTER: Duration = Duration::from_secs(35);

#[derive(Default)]
pub struct LoadShedder(Mutex<State>);

#[derive(Default)]
struct State {
    tenants: HashMap<TenantId, Load>,
    markers: HashMap<Ref, TenantId>,
}

#[derive(Default)]
struct Load {
    orders: Allowance,
    cancels: Allowance,
    /// Intents are answered roughly in order, so one marker stands for each admitted batch.
    backlog: VecDeque<Marker>,
    unanswered: usize,
}

struct Marker {
    last: Ref,
    size: usize,
    at: Instant,
}

/// A token bucket that holds one second's worth, and always a whole batch.
#[derive(Default)]
struct Allowance {
    spent: f64,
    as_of: Option<Instant>,
}

impl Allowance {
    fn take(&mut self, per_second: u32, batch: usize, now: Instant) -> bool {
        let rate = f64::from(per_second);
        let elapsed = self.as_of.replace(now).map_or(0.0, |then| (now - then).as_secs_f64());
        self.spent = (self.spent - elapsed * rate).max(0.0);
        let is_allowed = self.spent + 1.0 <= rate.max(batch.min(MAX_BATCH) as f64);
        self.spent += f64::from(u8::from(is_allowed));
        is_allowed
    }
}

impl LoadShedder {
    /// Turns the items that may not enter into refusals. `queued` is the tenant's place in the queue.
    pub fn screen(&self, tenant: &Tenant, queued: usize, items: &mut [Result<Request, Problem>]) {
        let (now, batch) = (Instant::now(), items.len());
        let state = &mut *lock(&self.0);
        let load = state.tenants.entry(tenant.id).or_default();
        while let Some(lost) = load.backlog.pop_front_if(|marker| now - marker.at > FORGET_AFTER) {
            load.unanswered -= lost.size;
            state.markers.remove(&lost.last);
        }
        let is_slow = load.backlog.front().is_some_and(|oldest| now - oldest.at > SLOW);
        let is_behind = load.unanswered >= if is_slow { SLOW_BACKLOG } else { MAX_BACKLOG };

        for item in items {
            let Ok(request) = item else { continue };
            let (allowance, per_second, is_full) = if request.reduces_risk() {
                (&mut load.cancels, tenant.cancels_per_second, queued >= 2 * MAX_QUEUED)
            } else {
                (&mut load.orders, tenant.orders_per_second, queued >= MAX_QUEUED || is_behind)
            };
            let refusal = if is_full {
                Problem::new(ProblemCode::Overloaded, "The ledger is behind. Repeat with the same id.")
            } else if !allowance.take(per_second, batch, now) {
                Problem::new(
                    ProblemCode::RateLimited,
                    format!("The limit is {per_second} a second. Repeat with the same id."),
                )
            } else {
                continue;
            };
            counters::shed(tenant, refusal.code).increment(1);
            *item = Err(refusal);
        }
    }

    pub fn note_admitted(&self, decided: &Decided) {
        let mut batches: HashMap<TenantId, Marker> = HashMap::new();
        let at = Instant::now();
        for key in decided.tasks.iter().filter(|task| task.kind == Task::Claim).map(|task| task.intent) {
            // A cancel passes a halt, so its answer says nothing about the orders before it.
            if decided.intents[&key].intent.kind != Kind::Cancel {
                let marker = batches.entry(key.tenant).or_insert(Marker { last: key.reference, size: 0, at });
                (marker.last, marker.size) = (key.reference, marker.size + 1);
            }
        }
        let state = &mut *lock(&self.0);
        for (tenant, marker) in batches {
            state.markers.insert(marker.last, tenant);
            let load = state.tenants.entry(tenant).or_default();
            load.unanswered += marker.size;
            load.backlog.push_back(marker);
        }
    }

    pub fn note_answers(&self, intents: impl Iterator<Item = Ref>) {
        let state = &mut *lock(&self.0);
        for reference in intents {
            let Some(load) = state.markers.get(&reference).and_then(|tenant| state.tenants.get_mut(tenant))
            else {
                continue;
            };
            while state.markers.contains_key(&reference)
                && let Some(answered) = load.backlog.pop_front()
            {
                load.unanswered -= answered.size;
                state.markers.remove(&answered.last);
            }
        }
    }
}
