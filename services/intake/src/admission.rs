//! The one writer. Whatever arrives during a commit is the next batch, and tenants take turns in it.

use crate::{Intake, lock};
use domain::{Reply, Request, TenantId};
use runtime::Backoff;
use std::collections::VecDeque;
use std::sync::{Arc, Mutex};
use store::Outcome;
use tokio::sync::{Notify, oneshot};

const BATCH: usize = 1_000;

/// One HTTP request's items. They stay together, and in order (invariant 9).
struct Job {
    requests: Vec<Request>,
    answered: oneshot::Sender<(Vec<Reply>, Arc<Outcome>)>,
}

struct Line {
    tenant: TenantId,
    jobs: VecDeque<Job>,
    items: usize,
}

#[derive(Default)]
pub struct Queue {
    /// The tenants that have something waiting, in the order of their turns.
    lines: Mutex<VecDeque<Line>>,
    has_work: Notify,
}

impl Queue {
    pub fn waiting(&self, tenant: TenantId) -> usize {
        lock(&self.lines).iter().find(|line| line.tenant == tenant).map_or(0, |line| line.items)
    }

    /// `None` is no verdict: the commit failed, or its outcome is not known.
    pub async fn answer(
        &self,
        tenant: TenantId,
        requests: Vec<Request>,
    ) -> Option<(Vec<Reply>, Arc<Outcome>)> {
        let (answered, answer) = oneshot::channel();
        {
            let mut lines = lock(&self.lines);
            let place = lines.iter().position(|line| line.tenant == tenant).unwrap_or_else(|| {
                lines.push_back(Line { tenant, jobs: VecDeque::new(), items: 0 });
                lines.len() - 1
            });
            lines[place].items += requests.len();
            lines[place].jobs.push_back(Job { requests, answered });
        }
        self.has_work.notify_one();
        answer.await.ok()
    }

    fn take_batch(&self) -> Vec<Job> {
        let mut lines = lock(&self.lines);
        let (mut batch, mut items) = (Vec::new(), 0);
        while items < BATCH
            && let Some(mut line) = lines.pop_front()
        {
            if let Some(job) = line.jobs.pop_front() {
                line.items -= job.requests.len();
                items += job.requests.len();
                batch.push(job);
            }
            if !line.jobs.is_empty() {
                lines.push_back(line);
            }
        }
        batch
    }
}

pub async fn run(intake: Arc<Intake>) {
    let mut session = intake.store.session();
    let mut backoff = Backoff::new("record intents");
    let commit_seconds = metrics::histogram!("ledger_stage_seconds", "stage" => "intake");
    loop {
        let mut jobs = intake.queue.take_batch();
        if jobs.is_empty() {
            intake.queue.has_work.notified().await;
            continue;
        }
        let sizes: Vec<_> = jobs.iter().map(|job| job.requests.len()).collect();
        let requests: Vec<_> = jobs.iter_mut().flat_map(|job| job.requests.drain(..)).collect();
        let started = std::time::Instant::now();
        match session.answer(&requests).await {
            Ok((replies, outcome)) => {
                backoff.succeeded();
                commit_seconds.record(started.elapsed());
                intake.door.note_admitted(&outcome.decided);
                let (mut replies, outcome) = (replies.into_iter(), Arc::new(outcome));
                for (job, size) in jobs.into_iter().zip(sizes) {
                    job.answered.send((replies.by_ref().take(size).collect(), outcome.clone())).ok();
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
