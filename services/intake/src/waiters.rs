//! `Prefer: wait`: holds a reply until its intents are neither RECEIVED nor DISPATCHING, and its `ioc` and
//! `fok` orders have closed.

use crate::{Intake, lock};
use domain::{Change, Intent, IntentKey, Ref, Tenant, TimeInForce};
use protocol::client;
use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::Mutex;
use std::time::Duration;
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};
use tokio::time::{Instant, timeout_at};

/// Kafka may lose the event, so a reply that is still held reads Postgres this often.
const REREAD: Duration = Duration::from_secs(1);

/// Changes are boxed because each channel makes room for 32 at once.
#[derive(Default)]
pub struct Waiters(Mutex<HashMap<Ref, Vec<UnboundedSender<Box<Change>>>>>);

/// Made before the intents are recorded or read, so that no event falls between.
pub struct Waiter<'a> {
    intake: &'a Intake,
    refs: Vec<Ref>,
    sender: UnboundedSender<Box<Change>>,
    changes: UnboundedReceiver<Box<Change>>,
    deadline: Instant,
}

/// An intent in a reply that is held.
pub struct Awaited {
    pub view: client::Intent,
    /// An `ioc` or `fok` order is open only for the instant in which it trades, so its open states say nothing.
    is_immediate: bool,
}

impl Awaited {
    pub fn of(intent: &Intent) -> Self {
        let is_immediate = intent
            .order()
            .is_some_and(|order| matches!(order.time_in_force, TimeInForce::Ioc | TimeInForce::Fok));
        Self { view: intent.into(), is_immediate }
    }

    fn is_pending(&self) -> bool {
        if self.is_immediate { self.view.state.is_active() } else { self.view.state.is_in_transit() }
    }
}

impl Waiters {
    pub fn wake(&self, changes: impl Iterator<Item = Change>) {
        let waiting = lock(&self.0);
        for change in changes {
            if let Some((last, others)) =
                waiting.get(&change.reference).and_then(|waiters| waiters.split_last())
            {
                others.iter().for_each(|waiter| drop(waiter.send(Box::new(change.clone()))));
                last.send(Box::new(change)).ok();
            }
        }
    }
}

impl<'a> Waiter<'a> {
    pub fn new(intake: &'a Intake, mut refs: Vec<Ref>, wait: Duration) -> Self {
        refs.sort_unstable();
        refs.dedup();
        let (sender, changes) = unbounded_channel();
        let mut waiting = lock(&intake.waiters.0);
        refs.iter().for_each(|reference| waiting.entry(*reference).or_default().push(sender.clone()));
        Self { intake, refs, sender, changes, deadline: Instant::now() + wait }
    }

    /// Brings `intents` up to date until none is pending, the time is up, or the service stops.
    pub async fn settle(mut self, tenant: &Tenant, mut intents: Vec<&mut Awaited>) {
        intents.retain(|intent| intent.is_pending());
        intents.sort_unstable_by_key(|intent| intent.view.reference);
        let mut pending = intents.len();
        let mut reread_at = Instant::now() + REREAD;
        while pending > 0 {
            let next = timeout_at(reread_at.min(self.deadline), self.changes.recv()).await;
            let Ok(Some(change)) = next else {
                Box::pin(self.reread(tenant, &mut intents)).await;
                if Instant::now() >= self.deadline || self.intake.shutdown.is_cancelled() {
                    return;
                }
                pending = intents.iter().filter(|intent| intent.is_pending()).count();
                reread_at = Instant::now() + REREAD;
                continue;
            };
            if change.state.is_negative() {
                // An event can be a leftover of lost history, so only Postgres may say no.
                reread_at = Instant::now();
                continue;
            }
            let first = intents.partition_point(|intent| intent.view.reference < change.reference);
            for intent in
                intents[first..].iter_mut().take_while(|intent| intent.view.reference == change.reference)
            {
                let is_this_one = (&change.tenant, change.received_at)
                    == (&tenant.name, intent.view.intake_receipt.received_at);
                if is_this_one && change.revision > intent.view.revision && !change.state.is_in_transit() {
                    pending -= usize::from(intent.is_pending());
                    intent.view.apply(Change::clone(&change));
                    pending += usize::from(intent.is_pending());
                }
            }
        }
    }

    /// A failure leaves the receipts as they are, which is still the truth.
    async fn reread(&self, tenant: &Tenant, intents: &mut [&mut Awaited]) {
        let pending = intents.iter().filter(|intent| intent.is_pending());
        let keys: Vec<_> =
            pending.map(|it| IntentKey { tenant: tenant.id, reference: it.view.reference }).collect();
        let Ok(Ok(stored)) = tokio::time::timeout(2 * REREAD, self.intake.store.intents(&keys)).await else {
            return;
        };
        let stored: HashMap<_, _> = stored.iter().map(|intent| (intent.key.reference, intent)).collect();
        for intent in intents {
            if let Some(latest) = stored.get(&intent.view.reference).filter(|latest| !latest.erased) {
                intent.view = (*latest).into();
            }
        }
    }
}

impl Drop for Waiter<'_> {
    fn drop(&mut self) {
        let mut waiting = lock(&self.intake.waiters.0);
        for reference in &self.refs {
            if let Entry::Occupied(mut waiters) = waiting.entry(*reference) {
                waiters.get_mut().retain(|waiter| !waiter.same_channel(&self.sender));
                if waiters.get().is_empty() {
                    waiters.remove();
                }
            }
        }
    }
}
