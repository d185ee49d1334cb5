//! The one writer. Whatever arrives during a commit is the next batch, and tenants take turns in it.

use crate::{Intake, lock};
use domain::{Reply, Request, TenantId};
use runtime::Backoff;
use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};
use store::Committed;
use tokio::sync::{Notify, oneshot};
use tokio::time::timeout_at;

const BATCH: usize = 1_000;
/// A batch costs each later stage about what it costs here, however small it is, and a stream of tiny batches would fill
/// the cores. So while this many are still unanswered, orders that wait for the venue anyway gather until one is.
const BATCHES_IN_FLIGHT: usize = 2;
/// A slow venue also leaves batches unanswered. So they gather for at most this many times as long as the last commit
/// took, which is short while the cores have room.
const GATHERING: u32 = 6;
const LONGEST_GATHERING: Duration = Duration::from_millis(10);

/// One HTTP request's items. They stay together, and in order (invariant 9).
struct Job {
    requests: Vec<Request>,
    answered: oneshot::Sender<(Vec<Reply>, Arc<Committed>)>,
}

struct TenantQueue {
    tenant: TenantId,
    jobs: VecDeque<Job>,
    items: usize,
}

#[derive(Default)]
pub struct Queue {
    /// The tenants that have something waiting, in the order of their turns.
    queues: Mutex<VecDeque<TenantQueue>>,
    has_work: Notify,
    is_urgent: AtomicBool,
}

impl Queue {
    pub fn waiting(&self, tenant: TenantId) -> usize {
        lock(&self.queues).iter().find(|queue| queue.tenant == tenant).map_or(0, |queue| queue.items)
    }

    /// `None` is no verdict: the commit failed, or its outcome is not known.
    pub async fn answer(
        &self,
        tenant: TenantId,
        requests: Vec<Request>,
        can_linger: bool,
    ) -> Option<(Vec<Reply>, Arc<Committed>)> {
        let (answered, answer) = oneshot::channel();
        {
            let mut queues = lock(&self.queues);
            let place = queues.iter().position(|queue| queue.tenant == tenant).unwrap_or_else(|| {
                queues.push_back(TenantQueue { tenant, jobs: VecDeque::new(), items: 0 });
                queues.len() - 1
            });
            queues[place].items += requests.len();
            self.is_urgent.fetch_or(!can_linger || queues[place].items >= BATCH / 2, Relaxed);
            queues[place].jobs.push_back(Job { requests, answered });
        }
        self.has_work.notify_one();
        answer.await.ok()
    }

    /// Returns at `until`, or as soon as the path has room, a batch is full, or something in it should not linger.
    async fn gather(&self, until: Instant, is_path_busy: impl Fn() -> bool) {
        while Instant::now() + Duration::from_millis(1) < until
            && !self.is_urgent.load(Relaxed)
            && is_path_busy()
        {
            timeout_at(until.into(), self.has_work.notified()).await.ok();
        }
    }

    /// The path may have room now.
    pub fn note_answers(&self) {
        self.has_work.notify_one();
    }

    fn take_batch(&self) -> Vec<Job> {
        let mut queues = lock(&self.queues);
        let (mut batch, mut items) = (Vec::new(), 0);
        while items < BATCH
            && let Some(mut queue) = queues.pop_front()
        {
            if let Some(job) = queue.jobs.pop_front() {
                queue.items -= job.requests.len();
                items += job.requests.len();
                batch.push(job);
            }
            if !queue.jobs.is_empty() {
                queues.push_back(queue);
            }
        }
        self.is_urgent.store(!queues.is_empty(), Relaxed);
        batch
    }
}

pub async fn run(intake: Arc<Intake>) {
    let mut backoff = Backoff::new("record intents");
    let commit_seconds = metrics::histogram!("ledger_stage_seconds", "stage" => "intake");
    let mut gather_until = Instant::now();
    loop {
        intake
            .queue
            .gather(gather_until, || intake.load_shedder.batches_in_flight() >= BATCHES_IN_FLIGHT)
            .await;
        let mut jobs = intake.queue.take_batch();
        if jobs.is_empty() {
            intake.queue.has_work.notified().await;
            continue;
        }
        let sizes: Vec<_> = jobs.iter().map(|job| job.requests.len()).collect();
        let mut requests: Vec<_> = jobs.iter_mut().flat_map(|job| job.requests.drain(..)).collect();
        intake.backlogs.mark_those_that_would_expire(&intake.store.catalog(), &mut requests);
        let started = Instant::now();
        match intake.store.answer(&requests).await {
            Ok((replies, committed)) => {
                backoff.succeeded();
                commit_seconds.record(started.elapsed());
                gather_until = Instant::now() + LONGEST_GATHERING.min(GATHERING * started.elapsed());
                intake.load_shedder.note_admitted(&committed.decided);
                intake.backlogs.note_admitted(&committed);
                let (mut replies, committed) = (replies.into_iter(), Arc::new(committed));
                for (job, size) in jobs.into_iter().zip(sizes) {
                    job.answered.send((replies.by_ref().take(size).collect(), committed.clone())).ok();
                }
            }
            Err(error) => {
                // Dropping a job answers it with a 503, which need not wait for the pause.
                drop(jobs);
                backoff.failed(&error).await;
            }
        }
    }
}
