//! How long a new order would wait at a venue that has a `commands_per_second`. One that would expire there is turned
//! away with a 429, which leaves its id free.
//!
//! The estimate is what the venue's leader last saved of its queue, plus what this replica has admitted since. But
//! the leader cannot count orders that are still on their way to it, so the estimate is never less than what this
//! replica's own recent orders amount to.

use crate::{Intake, lock};
use domain::{Action, Catalog, Kind, Request, Task, TenantId, Timestamp};
use runtime::Backoff;
use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};
use store::{Committed, SendQueue};

const POLL: Duration = Duration::from_millis(500);
/// A leader saves a queue that is not empty more often than this.
const FRESH: Duration = Duration::from_secs(2);
/// How long an admitted order is allowed for reaching its venue's leader.
const IN_TRANSIT: Duration = Duration::from_secs(10);
/// The share of its rate that a venue is counted on to get.
const ACHIEVED: f64 = 0.9;

#[derive(Default)]
pub struct Backlogs(Mutex<State>);

#[derive(Default)]
struct State {
    /// PostgreSQL's time at an instant. Deadlines are by its clock.
    clock: Option<(Timestamp, Instant)>,
    saved: HashMap<String, SendQueue>,
    /// By venue, oldest first.
    admitted: HashMap<String, VecDeque<Admitted>>,
}

/// The part of a venue's queue that a command waits in.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Line {
    Cancels,
    OrdersOf(TenantId),
}

#[derive(Clone, Copy)]
struct Admitted {
    at: Timestamp,
    line: Line,
    commands: u32,
}

/// One venue's queue, as it probably is just now.
struct Estimate {
    per_second: f64,
    pause: Duration,
    total: f64,
    commands: HashMap<Line, f64>,
}

pub async fn follow(intake: Arc<Intake>) {
    let mut backoff = Backoff::new("read the venues' backlogs");
    loop {
        match intake.store.send_queues().await {
            Ok((now, mut saved)) => {
                backoff.succeeded();
                saved.retain(|_, queue| queue.as_of + FRESH > now);
                let state = &mut *lock(&intake.backlogs.0);
                for admitted in state.admitted.values_mut() {
                    admitted.retain(|admitted| admitted.at + IN_TRANSIT > now);
                }
                (state.clock, state.saved) = (Some((now, Instant::now())), saved);
            }
            Err(error) => backoff.failed(&error).await,
        }
        tokio::time::sleep(POLL).await;
    }
}

impl Backlogs {
    pub fn mark_those_that_would_expire(&self, catalog: &Catalog, requests: &mut [Request]) {
        let state = &*lock(&self.0);
        let Some(now) = state.clock.map(|(then, at)| then + at.elapsed()) else { return };
        let mut estimates = HashMap::new();
        for request in requests {
            let Some(Action::Place(order)) = request.action() else { continue };
            let tenant = request.key.tenant;
            let market = catalog.tenant(tenant).and_then(|tenant| tenant.markets.get(&order.instrument));
            let Some(venue) = market.and_then(|market| catalog.venue(&market.venue)) else { continue };
            let Some(rate) = venue.commands_per_second else { continue };
            let estimate =
                estimates.entry(&venue.name).or_insert_with(|| state.estimate(&venue.name, rate, now));
            let time_left = request.deadline(now).map_or(0.0, |deadline| (deadline - now).as_seconds_f64());
            request.would_expire = !estimate.try_add(tenant, time_left);
        }
    }

    pub fn note_admitted(&self, Committed { catalog, decided }: &Committed) {
        let state = &mut *lock(&self.0);
        for task in decided.tasks.iter().filter(|task| task.kind == Task::Claim) {
            let intent = &decided.intents[&task.intent].intent;
            let venue = catalog.venue_of(&intent.route).filter(|venue| venue.commands_per_second.is_some());
            let Some(admitted) = venue.map(|venue| state.admitted.entry(venue.name.clone()).or_default())
            else {
                continue;
            };
            let line =
                if intent.kind == Kind::Cancel { Line::Cancels } else { Line::OrdersOf(intent.key.tenant) };
            match admitted.back_mut().filter(|last| (last.at, last.line) == (intent.received_at, line)) {
                Some(last) => last.commands += 1,
                None => admitted.push_back(Admitted { at: intent.received_at, line, commands: 1 }),
            }
        }
    }
}

impl State {
    fn estimate(&self, venue: &str, rate: u32, now: Timestamp) -> Estimate {
        let (saved, per_second) = (self.saved.get(venue), f64::from(rate) * ACHIEVED);
        let in_queue = saved.into_iter().flat_map(|queue| {
            let orders = queue.orders.iter().map(|(tenant, count)| (Line::OrdersOf(*tenant), *count));
            let lines = orders.chain([(Line::Cancels, queue.cancels)]);
            lines.map(|(line, commands)| Admitted { at: queue.as_of, line, commands })
        });
        let own = self.admitted.get(venue).into_iter().flatten().copied();
        let since = own.clone().filter(|admitted| saved.is_none_or(|queue| admitted.at > queue.as_of));
        let pause = saved.map_or(Duration::ZERO, |queue| queue.pause);

        let by_leader = Estimate::of(in_queue.chain(since), per_second, pause, now);
        let by_own_count = Estimate::of(own, per_second, pause, now);
        if by_own_count.total > by_leader.total { by_own_count } else { by_leader }
    }
}

impl Estimate {
    /// What is left of these commands by `now`.
    fn of(
        admitted: impl Iterator<Item = Admitted>,
        per_second: f64,
        pause: Duration,
        now: Timestamp,
    ) -> Self {
        let (mut commands, mut total, mut as_of) = (HashMap::<_, f64>::new(), 0.0, Timestamp::UNIX_EPOCH);
        let drained = |total: f64, from: Timestamp, to: Timestamp| {
            (total - per_second * (to - from).as_seconds_f64().max(0.0)).max(0.0)
        };
        for Admitted { at, line, commands: count } in admitted {
            *commands.entry(line).or_default() += f64::from(count);
            (total, as_of) = (drained(total, as_of, at) + f64::from(count), at);
        }
        let total = drained(total, as_of, now);
        let share_left = total / commands.values().sum::<f64>().max(1.0);
        commands.values_mut().for_each(|count| *count *= share_left);
        Self { per_second, pause, total, commands }
    }

    /// Adds an order, unless it would wait longer than `seconds`. Every cancel goes ahead of it. But tenants take
    /// turns, so no other tenant gets more orders out ahead of it than its own tenant does, plus one.
    fn try_add(&mut self, tenant: TenantId, seconds: f64) -> bool {
        let room = (seconds - self.pause.as_secs_f64()) * self.per_second;
        let own = self.commands.get(&Line::OrdersOf(tenant)).copied().unwrap_or_default();
        let ahead =
            |(line, count): (&Line, &f64)| if *line == Line::Cancels { *count } else { count.min(own + 1.0) };
        let fits = self.total <= room || self.commands.iter().map(ahead).sum::<f64>() <= room;
        if fits {
            self.commands.insert(Line::OrdersOf(tenant), own + 1.0);
            self.total += 1.0;
        }
        fits
    }
}
