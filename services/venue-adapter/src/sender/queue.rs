//! The commands that wait for one venue, and which of them go next (invariants 9 and 10).
//!
//! Cancels go first. Tenants take turns, among cancels and among the rest, and each account's commands keep their
//! order. A cancel never overtakes its own order, nor, if it has a precondition, that order's amends.

use bus::Hold;
use domain::{IntentKey, Purpose, TenantId};
use protocol::topics::{Claimed, Envelope};
use runtime::FairQueue;
use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};

#[derive(Default)]
pub struct Queue {
    cancels: FairQueue<TenantId, IntentKey>,
    orders: FairQueue<TenantId, IntentKey>,
    /// Amends whose turn came when the call had a command for their order already, and their accounts' later commands.
    /// They go before all other orders.
    held_over: Vec<IntentKey>,
    /// Cancels whose turn came while they had to wait for their order, oldest first.
    blocked: Vec<IntentKey>,
    /// Every command from its arrival to the end of its call.
    pending: HashMap<IntentKey, Pending>,
    /// The latest pending amend of each order that has one.
    last_amends: HashMap<IntentKey, IntentKey>,
}

struct Pending {
    command: Envelope<Claimed>,
    is_taken: bool,
    /// On a cancel with a precondition: the last amend of its order that came before it.
    after_amend: Option<IntentKey>,
    _hold: Hold,
}

impl Queue {
    /// False if the intent is here already. It then keeps its place, and takes the later epoch.
    pub fn push(&mut self, command: Envelope<Claimed>, hold: &Hold) -> bool {
        let Claimed { intent, purpose } = command.message;
        let place = match self.pending.entry(intent) {
            Entry::Vacant(place) => place,
            Entry::Occupied(known) => {
                let known = &mut known.into_mut().command;
                if command.claim_epoch > known.claim_epoch {
                    (known.claim_epoch, known.trace) = (command.claim_epoch, command.trace);
                }
                return false;
            }
        };
        let mut after_amend = None;
        match purpose {
            Purpose::Place | Purpose::Cancel(_) => {}
            Purpose::Amend(reference) => {
                _ = self.last_amends.insert(IntentKey { reference, ..intent }, intent)
            }
            Purpose::ConditionalCancel(reference) => {
                after_amend = self.last_amends.get(&IntentKey { reference, ..intent }).copied();
            }
        }
        place.insert(Pending { command, is_taken: false, after_amend, _hold: hold.clone() });
        let is_cancel = matches!(purpose, Purpose::Cancel(_) | Purpose::ConditionalCancel(_));
        if is_cancel { &mut self.cancels } else { &mut self.orders }.push(intent.tenant, intent);
        true
    }

    pub fn len(&self) -> usize {
        self.pending.len()
    }

    /// At most how many commands [`Self::take`] would give.
    pub fn sendable(&self, only_cancels: bool) -> usize {
        let orders = if only_cancels { 0 } else { self.orders.len() + self.held_over.len() };
        self.cancels.len() + self.blocked.iter().filter(|cancel| !self.is_blocked(cancel)).count() + orders
    }

    /// The commands for the next call. They stay pending until [`Self::finish`].
    /// With `one_per_order`, a command with a precondition is never in the same call as an earlier one for its order.
    /// Its account then waits for the next call, and other accounts fill this one.
    pub fn take(
        &mut self,
        limit: usize,
        only_cancels: bool,
        one_per_order: bool,
    ) -> Vec<Envelope<IntentKey>> {
        let mut taken = Vec::new();
        let mut earlier = std::mem::take(&mut self.blocked).into_iter();
        while taken.len() < limit
            && let Some(cancel) = earlier.next().or_else(|| self.cancels.pop())
        {
            if self.is_blocked(&cancel) { &mut self.blocked } else { &mut taken }.push(cancel);
        }
        self.blocked.extend(earlier);
        let (mut orders_in_call, mut waiting_lanes) = (HashSet::new(), HashSet::new());
        let mut earlier = std::mem::take(&mut self.held_over).into_iter();
        while !only_cancels
            && taken.len() < limit
            && self.held_over.len() < limit
            && let Some(next) = earlier.next().or_else(|| self.orders.pop())
        {
            let lane = (next.tenant, self.pending[&next].command.lane);
            if one_per_order && (waiting_lanes.contains(&lane) || !orders_in_call.insert(self.order_of(next)))
            {
                waiting_lanes.insert(lane);
                self.held_over.push(next);
                continue;
            }
            taken.push(next);
            // A cancel that waits for this amend follows it at once, or the account's later commands would overtake it.
            let follows = |cancel: &IntentKey| self.pending[cancel].after_amend == Some(next);
            if one_per_order && self.blocked.iter().any(follows) {
                waiting_lanes.insert(lane);
                continue;
            }
            let room = limit - taken.len();
            taken.extend(self.blocked.extract_if(.., |cancel| follows(cancel)).take(room));
        }
        self.held_over.extend(earlier);
        let mark = |intent| {
            let pending = self.pending.get_mut(&intent).expect("what waits is pending");
            pending.is_taken = true;
            pending.command.clone().map(|_| intent)
        };
        taken.into_iter().map(mark).collect()
    }

    /// These commands got no permit, or their call has ended.
    pub fn finish(&mut self, intents: impl IntoIterator<Item = IntentKey>) {
        for intent in intents {
            let purpose = self.pending.remove(&intent).map(|pending| pending.command.message.purpose);
            if let Some(Purpose::Amend(reference)) = purpose
                && let Entry::Occupied(last) = self.last_amends.entry(IntentKey { reference, ..intent })
                && *last.get() == intent
            {
                last.remove();
            }
        }
    }

    /// How many cancels are waiting, and how many other commands each tenant has waiting.
    pub fn lengths(&self) -> (usize, Vec<(TenantId, usize)>) {
        (self.cancels.len(), self.orders.lengths().map(|(tenant, length)| (*tenant, length)).collect())
    }

    fn order_of(&self, intent: IntentKey) -> IntentKey {
        match self.pending[&intent].command.message.purpose {
            Purpose::Amend(reference) => IntentKey { reference, ..intent },
            _ => intent,
        }
    }

    /// An order that is pending but not taken is only a repeat of its message: intake stops an unsent order itself,
    /// and sends no cancel for it.
    fn is_blocked(&self, cancel: &IntentKey) -> bool {
        let Pending { command, after_amend, .. } = &self.pending[cancel];
        let (Purpose::Cancel(reference) | Purpose::ConditionalCancel(reference)) = command.message.purpose
        else {
            return false;
        };
        self.pending.get(&IntentKey { reference, ..*cancel }).is_some_and(|order| order.is_taken)
            || after_amend.is_some_and(|amend| self.pending.contains_key(&amend))
    }
}
