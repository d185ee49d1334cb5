//! Rate limits and overload. Both refuse a request on arrival, before an order can expire in a queue, and both
//! shed new orders first: cancels have an allowance of their own (invariant 10).

use crate::{counters, lock};
use domain::{Action, Decided, Kind, Market, Ref, Request, Task, Tenant, TenantId};
use protocol::client::MAX_BATCH;
use protocol::problem::{Problem, ProblemCode};
use std::collections::{HashMap, VecDeque};
use std::sync::Mutex;
use std::time::{Duration, Instant};

/// Of one tenant's items waiting for their commit. Cancels may wait in twice the number.
const MAX_QUEUED: usize = 10_000;
/// A tenant's new orders for a venue are refused while this many admitted ones have had no answer for [`SLOW`].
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
    markers: HashMap<Ref, (TenantId, String)>,
}

#[derive(Default)]
struct Load {
    orders: Allowance,
    cancels: Allowance,
    /// By venue.
    backlogs: HashMap<String, Backlog>,
}

#[derive(Default)]
struct Backlog {
    /// Intents are answered roughly in order, so one marker stands for each admitted batch.
    markers: VecDeque<Marker>,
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

impl Backlog {
    /// Forgets the oldest batch if `is_over`, and returns its marker.
    fn pop_if(&mut self, is_over: impl FnOnce(&mut Marker) -> bool) -> Option<Ref> {
        let marker = self.markers.pop_front_if(is_over)?;
        self.unanswered -= marker.size;
        Some(marker.last)
    }

    fn is_full(&self, now: Instant) -> bool {
        let is_slow = self.markers.front().is_some_and(|oldest| now - oldest.at > SLOW);
        self.unanswered >= if is_slow { SLOW_BACKLOG } else { MAX_BACKLOG }
    }
}

impl LoadShedder {
    /// Turns the items that may not enter into refusals. `queued` is the tenant's place in the queue.
    pub fn screen(&self, tenant: &Tenant, queued: usize, items: &mut [Result<Request, Problem>]) {
        let (now, batch) = (Instant::now(), items.len());
        let state = &mut *lock(&self.0);
        let load = state.tenants.entry(tenant.id).or_default();
        for backlog in load.backlogs.values_mut() {
            while let Some(lost) = backlog.pop_if(|marker| now - marker.at > FORGET_AFTER) {
                state.markers.remove(&lost);
            }
        }
        let is_full_at = |market: &Market| load.backlogs.get(&market.venue).is_some_and(|it| it.is_full(now));
        // An amend does not name its market, so it is refused only if every venue is behind.
        let is_behind = |request: &Request| match request.action() {
            Some(Action::Place(order)) => tenant.markets.get(&order.instrument).is_some_and(is_full_at),
            _ => !tenant.markets.is_empty() && tenant.markets.values().all(is_full_at),
        };

        for item in items {
            let Ok(request) = item else { continue };
            let (allowance, per_second, is_full) = if request.reduces_risk() {
                (&mut load.cancels, tenant.cancels_per_second, queued >= 2 * MAX_QUEUED)
            } else {
                (&mut load.orders, tenant.orders_per_second, queued >= MAX_QUEUED || is_behind(request))
            };
            let refusal = if is_full {
                Problem::new(ProblemCode::Overloaded, "The ledger is behind. Repeat with the same id.")
            } else if !allowance.take(per_second, batch, now) {
                rate_limited(per_second)
            } else {
                continue;
            };
            counters::shed(tenant, refusal.code).increment(1);
            *item = Err(refusal);
        }
    }

    /// For a request that is no intent.
    pub fn count_as_cancel(&self, tenant: &Tenant) -> Result<(), Problem> {
        let per_second = tenant.cancels_per_second;
        if lock(&self.0).tenants.entry(tenant.id).or_default().cancels.take(per_second, 1, Instant::now()) {
            return Ok(());
        }
        counters::shed(tenant, ProblemCode::RateLimited).increment(1);
        Err(rate_limited(per_second))
    }

    pub fn note_admitted(&self, decided: &Decided) {
        let mut batches: HashMap<(TenantId, &String), Marker> = HashMap::new();
        let at = Instant::now();
        for key in decided.tasks.iter().filter(|task| task.kind == Task::Claim).map(|task| task.intent) {
            let intent = &decided.intents[&key].intent;
            // A cancel passes a halt and a queue, so its answer says nothing about the orders before it.
            if let Some(venue) = intent.route.venue.as_ref().filter(|_| intent.kind != Kind::Cancel) {
                let marker =
                    batches.entry((key.tenant, venue)).or_insert(Marker { last: key.reference, size: 0, at });
                (marker.last, marker.size) = (key.reference, marker.size + 1);
            }
        }
        let state = &mut *lock(&self.0);
        for ((tenant, venue), marker) in batches {
            state.markers.insert(marker.last, (tenant, venue.clone()));
            let backlog = state.tenants.entry(tenant).or_default().backlogs.entry(venue.clone()).or_default();
            backlog.unanswered += marker.size;
            backlog.markers.push_back(marker);
        }
    }

    /// The admitted batches that have had no answer. One counts once for each of its tenants and venues.
    pub fn batches_in_flight(&self) -> usize {
        lock(&self.0).markers.len()
    }

    pub fn note_answers(&self, intents: impl Iterator<Item = Ref>) {
        let state = &mut *lock(&self.0);
        for reference in intents {
            let Some((tenant, venue)) = state.markers.get(&reference) else { continue };
            let Some(backlog) = state.tenants.get_mut(tenant).and_then(|load| load.backlogs.get_mut(venue))
            else {
                continue;
            };
            while state.markers.contains_key(&reference)
                && let Some(answered) = backlog.pop_if(|_| true)
            {
                state.markers.remove(&answered);
            }
        }
    }
}

fn rate_limited(per_second: u32) -> Problem {
    Problem::new(
        ProblemCode::RateLimited,
        format!("The limit is {per_second} a second. Repeat with the same id."),
    )
}
