//! A client's requests: submit and abandon (invariants 1, 2, 5 and 10).

use super::checks::Refused;
use super::{Decider, Task};
use crate::{
    AccountKey, Action, Actor, BalanceKey, Cause, Decimal, IdScope, Intent, IntentId, IntentKey, Kind,
    Namespace, OrderTerms, Payload, PayloadHash, Reason, Refusal, Route, State, Target, Tenant, Timestamp,
    TraceParent,
};
use chrono::TimeDelta;
use std::collections::HashMap;
use std::sync::Arc;

/// How long an order or amend with no `not_after` may stay unsent.
const USUAL_LIFETIME: TimeDelta = TimeDelta::seconds(30);

/// A request, with the hashes worked out before any lock is taken.
#[derive(Clone, Debug)]
pub struct Request {
    pub key: IntentKey,
    id: IntentId,
    /// Of the salt that the hashes were made with.
    salt_fingerprint: u64,
    /// The account that its ids belong to, if they do not belong to the tenant.
    pub(super) scope: Option<AccountKey>,
    actor: Option<Actor>,
    /// `None` abandons the id.
    submitted: Option<Submitted>,
    pub(super) account_key: Option<AccountKey>,
    pub(super) target: Option<IntentKey>,
    pub(super) replaces: Option<IntentKey>,
    pub traceparent: Option<TraceParent>,
    /// Its venue's backlog would outlast its deadline, so it is turned away unless its id is known.
    pub would_expire: bool,
}

#[derive(Clone, Debug)]
struct Submitted {
    payload: Payload,
    text: Arc<str>,
    hash: PayloadHash,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Reply {
    /// Newly recorded, perhaps as a rejection.
    Recorded,
    /// The id was known already.
    Known,
    /// The id is bound to content that differs in these fields.
    Conflict(Vec<String>),
    /// The id was used, and its details are gone.
    Erased(State),
    /// Nothing was recorded, because the ledger cannot yet vouch for its history, this replica cannot read a
    /// row that the request needs, or the account is locked.
    Paused,
    /// Nothing was recorded, because it [would expire](Request::would_expire) unsent.
    Backlogged,
    /// Nothing was recorded, because the account has used up its rate.
    RateLimited,
}

impl Request {
    pub fn submit<'a>(ids: impl Into<Namespace<'a>>, id: IntentId, payload: Payload) -> Self {
        let ids @ Namespace { tenant, .. } = ids.into();
        let text = payload.canonical();
        Self {
            account_key: payload.account().map(|name| tenant.salt.account(name)),
            target: payload.target().map(|target| match target {
                Target::Id(id) => ids.key_of(id),
                Target::Ref(reference) => IntentKey { tenant: tenant.id, reference: *reference },
            }),
            replaces: payload.replaces.as_ref().map(|id| ids.key_of(id)),
            submitted: Some(Submitted { payload, hash: PayloadHash::of(&text), text: text.into() }),
            ..Self::abandon(ids, id)
        }
    }

    pub fn abandon<'a>(ids: impl Into<Namespace<'a>>, id: IntentId) -> Self {
        let ids = ids.into();
        Self {
            key: ids.key_of(&id),
            id,
            salt_fingerprint: ids.tenant.salt.fingerprint(),
            scope: ids.account,
            actor: None,
            submitted: None,
            account_key: None,
            target: None,
            replaces: None,
            traceparent: None,
            would_expire: false,
        }
    }

    pub fn by(self, actor: Actor) -> Self {
        Self { actor: Some(actor), ..self }
    }

    /// The intents that must be locked for this request.
    pub fn keys(&self) -> impl Iterator<Item = IntentKey> {
        [Some(self.key), self.target, self.replaces].into_iter().flatten()
    }

    pub(super) fn payload(&self) -> Option<&Payload> {
        self.submitted.as_ref().map(|submitted| &submitted.payload)
    }

    pub fn action(&self) -> Option<&Action> {
        self.payload().map(|payload| &payload.action)
    }

    /// For an order or amend that is received at `now`, the time after which it is never sent.
    pub fn deadline(&self, now: Timestamp) -> Option<Timestamp> {
        let payload = self.payload().filter(|_| !self.reduces_risk())?;
        let deadline = payload.not_after.unwrap_or(now + USUAL_LIFETIME);
        match &payload.action {
            Action::Place(OrderTerms { expires_at: Some(expiry), .. }) => Some(deadline.min(*expiry)),
            _ => Some(deadline),
        }
    }

    /// It can only lower the account's risk, so it is the last thing to be shed.
    pub fn reduces_risk(&self) -> bool {
        !matches!(self.action(), Some(Action::Place(_) | Action::Amend { .. }))
    }
}

impl Decider {
    /// The balance that must be loaded, under its lock, before this request is answered, and a guess at
    /// what the request will hold there.
    pub(super) fn funds_needed(&self, request: &Request) -> Option<(BalanceKey, Decimal)> {
        let tenant = self.tenant_of(request)?;
        if !tenant.enforce_funds || self.intent(request.key).is_some() {
            return None;
        }
        match request.action()? {
            Action::Place(order) => {
                let market = tenant.markets.get(&order.instrument)?;
                let asset = market.contract.held_asset(order.side)?.into();
                let quantity = order.quantity.clone().unwrap_or_default();
                let priced = order.price.as_ref().map(|price| &quantity * price);
                let notional = order.quote_quantity.clone().or(priced).unwrap_or_default();
                let hold = market.contract.hold(order.side, quantity, &notional, &market.fee_allowance);
                Some((BalanceKey { tenant: tenant.id, account: request.account_key?, asset }, hold))
            }
            // A target that is not loaded may be an order earlier in this batch. That order needs the same balance,
            // so the balance is locked in any case.
            Action::Amend { .. } => {
                Some((self.intent(request.target?)?.held_from(&self.db.catalog)?, Decimal::zero()))
            }
            Action::Cancel { .. } | Action::CancelAll { .. } => None,
        }
    }

    /// `None` if a restore has taken the tenant away since intake checked its key. Another tenant may even
    /// have its number by now. Also `None` if its `id_scope` has changed since, and the refs with it.
    pub(super) fn tenant_of(&self, request: &Request) -> Option<&Tenant> {
        self.db
            .catalog
            .tenant(request.key.tenant)
            .filter(|it| it.salt.fingerprint() == request.salt_fingerprint)
            .filter(|it| (it.id_scope == IdScope::Account) == request.scope.is_some())
    }

    /// An amend of an order that was just turned away is turned away too. Otherwise it would be refused for good as
    /// `target_not_found`, and the order would go out unamended when the client repeats both.
    pub(super) fn answer_in_order(&mut self, requests: &[Request]) -> Vec<Reply> {
        let mut turned_away = HashMap::<IntentKey, Reply>::new();
        let answer = |request: &Request| {
            let is_new_amend =
                matches!(request.action(), Some(Action::Amend { .. })) && self.intent(request.key).is_none();
            let unseen_order = request.target.filter(|order| is_new_amend && self.intent(*order).is_none());
            let reply = unseen_order.and_then(|order| turned_away.get(&order)).cloned();
            let reply = reply.unwrap_or_else(|| self.answer(request));
            if matches!(reply, Reply::Paused | Reply::Backlogged | Reply::RateLimited) {
                turned_away.insert(request.key, reply.clone());
            }
            reply
        };
        requests.iter().map(answer).collect()
    }

    pub fn answer(&mut self, request: &Request) -> Reply {
        let mut needed = request.keys().chain(self.retry_to_abandon(request));
        if self.tenant_of(request).is_none() || needed.any(|key| self.needs_unreadable_row(key)) {
            return Reply::Paused;
        }
        match (self.intent(request.key), &request.submitted) {
            (Some(known), _) if known.erased => Reply::Erased(known.state),
            (Some(_), Some(submitted)) => self.replay(request, submitted),
            (None, Some(submitted)) => self.admit(request, submitted),
            (_, None) => self.abandon(request),
        }
    }

    /// A known id is answered before any business check (invariant 1).
    fn replay(&mut self, request: &Request, Submitted { payload, text, hash }: &Submitted) -> Reply {
        let known = self.loaded(request.key);
        if known.hash.is_some_and(|bound| bound != *hash) {
            return Reply::Conflict(
                known.payload.as_ref().map(|it| it.differences(payload)).unwrap_or_default(),
            );
        }
        if known.payload.is_none() && known.hash.is_some() {
            // An intent adopted from the venue gets its name back.
            self.rebind(request.key, |adopted| {
                adopted.id = Some(request.id.clone());
                adopted.payload = Some(payload.clone());
                adopted.payload_text = Some(text.clone());
            });
        }
        Reply::Known
    }

    fn abandon(&mut self, request: &Request) -> Reply {
        let reason = Refusal::Abandoned.because("The client abandoned it before it was sent.");
        match self.intent(request.key).filter(|known| !known.is_unsent()).map(|known| known.kind) {
            Some(Kind::Cancel) if !self.abandon_cancel(request.key) => Reply::Paused,
            Some(_) => Reply::Known,
            None if self.stop(request, request.key, &request.id, reason) => Reply::Recorded,
            None => Reply::Paused,
        }
    }

    /// Rejects an id that is unseen or unsent, for good. False if no verdict may be given just now.
    fn stop(&mut self, by: &Request, key: IntentKey, id: &IntentId, reason: Reason) -> bool {
        let route = Route { account_key: by.scope, ..Route::default() };
        if self.intent(key).is_none() && self.may_give_verdict(key, &route) {
            self.insert(Intent { id: Some(id.clone()), route, ..self.blank(key, Kind::Place) });
        }
        self.intent(key).is_some() && self.stop_unsent(key, reason, by.actor.clone())
    }

    /// Like [`Self::reject_unsent`], at someone's request.
    pub(super) fn stop_unsent(&mut self, key: IntentKey, reason: Reason, by: Option<Actor>) -> bool {
        let is_stopped = self.reject_unsent(key, reason);
        if is_stopped {
            self.change(key, |intent| intent.progress.stopped_by = by);
        }
        is_stopped
    }

    /// This transaction holds the row's lock, so `permit.sql` either came first, and the intent is not unsent, or
    /// will come later and find it rejected (invariant 4). False if no verdict may be given just now.
    pub(super) fn reject_unsent(&mut self, key: IntentKey, reason: Reason) -> bool {
        let allowed = self.may_give_verdict(key, &self.loaded(key).route);
        if allowed {
            self.advance(key, State::RejectedPreDispatch, Cause::NeverSent, Some(reason));
        }
        allowed
    }

    fn admit(&mut self, request: &Request, Submitted { payload, text, hash }: &Submitted) -> Reply {
        let (key, target) = (request.key, self.visible_target(request));
        let mut intent = Intent {
            id: Some(request.id.clone()),
            payload: Some(payload.clone()),
            payload_text: Some(text.clone()),
            hash: Some(*hash),
            actor: request.actor.clone(),
            route: self.route(request, &payload.action, target),
            target: target.map(|target| target.reference),
            deadline: request.deadline(self.db.now),
            traceparent: request.traceparent,
            ..self.blank(key, payload.kind())
        };
        intent.progress.contract = self.present_contract(key.tenant, &intent.route);
        let refusal = self.check_request(request, &intent, &payload.action).err();
        if !self.may_admit(&intent) || (refusal.is_some() && !self.may_give_verdict(key, &intent.route)) {
            return Reply::Paused;
        }
        if refusal.is_none() && request.would_expire {
            return Reply::Backlogged;
        }
        // A refusal is stored too, so it counts against the rate.
        if !self.use_rate(&intent) {
            return Reply::RateLimited;
        }
        if let Some(Refused { refusal, message }) = refusal {
            if let (Action::Cancel { target: named, .. }, Some(target)) = (&payload.action, target)
                && refusal == Refusal::TargetNeverSent
            {
                // An id that was only ever stopped has a row, but no hash.
                intent.progress.target_seen =
                    Some(self.intent(target).is_some_and(|order| order.hash.is_some()));
                if self.intent(target).is_none_or(Intent::is_unsent) {
                    let reason = super::cancel::canceled_before_send();
                    match named {
                        Target::Id(id) => self.stop(request, target, id, reason),
                        // An unseen ref was refused as `target_not_found`, so this order exists.
                        Target::Ref(_) => self.stop_unsent(target, reason, request.actor.clone()),
                    };
                }
            }
            self.insert(intent);
            self.advance(key, State::RejectedPreDispatch, Cause::NeverSent, Some(refusal.because(message)));
            return Reply::Recorded;
        }

        if let Some(earlier) = request.replaces {
            self.change(earlier, |earlier| earlier.progress.replaced_by = Some(key.reference));
        }
        if let (Some(amend), Some(order), Action::Amend { expected_version, .. }) =
            (intent.as_pending_amend(), target, &payload.action)
        {
            self.add_amend(order, amend, *expected_version);
        }
        self.receive(intent);
        Reply::Recorded
    }

    /// The receipt, the hold and the outbox entry, together (invariant 2).
    pub(super) fn receive(&mut self, intent: Intent) {
        let (key, kind, now) = (intent.key, intent.kind, self.db.now);
        let due_at = self.next_timer_of_unsent(&intent, now + super::signals::REPEAT_AFTER);
        self.insert(Intent { revision: 1, ..intent });
        if kind == Kind::CancelAll {
            // It goes to no venue, so there is no claim to win.
            self.edit(key, None, |intent| {
                intent.move_to(State::Dispatching, Cause::Claim);
                intent.claims.push(now);
            });
            self.pursue_cancel_all(key);
        } else {
            self.change(key, |intent| intent.due_at = Some(due_at));
            self.notify(key, Task::Claim);
            self.stop_overtaken_amends(key);
        }
    }

    /// Where ids belong to accounts, a ref that names no order of this account names nothing.
    fn visible_target(&self, request: &Request) -> Option<IntentKey> {
        let is_by_ref = matches!(request.payload()?.target()?, Target::Ref(_));
        let is_own =
            |target: &IntentKey| self.intent(*target).is_some_and(|it| it.route.account_key == request.scope);
        request.target.filter(|target| !is_by_ref || request.scope.is_none() || is_own(target))
    }

    fn route(&self, request: &Request, action: &Action, target: Option<IntentKey>) -> Route {
        let (account, instrument, side) = match action {
            Action::Place(order) => (&order.account, Some(&order.instrument), Some(order.side)),
            Action::CancelAll { account, instrument } => (account, instrument.as_ref(), None),
            Action::Cancel { .. } | Action::Amend { .. } => {
                let unrouted = || Route { account_key: request.scope, ..Route::default() };
                return target.and_then(|it| self.intent(it)).map_or_else(unrouted, |it| it.route.clone());
            }
        };
        let market = instrument.and_then(|name| self.tenant(request.key).markets.get(name));
        Route {
            account_key: request.account_key,
            account: Some(account.clone()),
            instrument: instrument.cloned(),
            side,
            venue: market.map(|market| market.venue.clone()),
        }
    }
}
