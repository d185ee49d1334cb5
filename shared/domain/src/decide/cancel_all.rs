//! `cancel_all`: marks each order that it covers for cancellation, and ends when all of them are closed. A halt
//! and a dead man's switch cancel by having the ledger issue one.

use super::{Decider, Request, Tables};
use crate::{
    AccountKey, Action, Actor, Cause, Intent, IntentKey, Kind, Payload, PayloadHash, Route, State, Tag,
    TenantId,
};
use chrono::TimeDelta;

/// The orders that a `cancel_all` is about. Each of the options narrows it.
#[derive(Clone, Debug)]
pub struct Coverage {
    pub cancel_all: IntentKey,
    pub account: Option<AccountKey>,
    pub instrument: Option<String>,
    pub venue: Option<String>,
    pub tag: Option<Tag>,
    pub before_seq: i64,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum NotCancelable {
    #[error("there is no such intent")]
    NoSuchIntent,
    #[error("only an order can be canceled, and this intent is a {0}")]
    NotAnOrder(Kind),
    #[error("the order is already {0}")]
    Closed(State),
}

impl Coverage {
    pub fn includes(&self, intent: &Intent) -> bool {
        let route = &intent.route;
        (intent.kind, intent.key.tenant) == (Kind::Place, self.cancel_all.tenant)
            && (self.account.is_none() || self.account == route.account_key)
            && (self.instrument.is_none() || self.instrument == route.instrument)
            && (self.venue.is_none() || self.venue == route.venue)
            && (self.tag.is_none() || self.tag.as_ref() == intent.tag() || intent.has_lost_its_tag())
            && (intent.seq < self.before_seq || intent.is_recovered())
            && intent.state.is_active()
    }
}

impl Intent {
    /// The ledger sent it, forgot it with lost history, and has adopted it since. It is older than its `seq` says.
    fn is_recovered(&self) -> bool {
        self.hash.is_some() && self.claims.is_empty() && self.progress.acknowledgment.is_some()
    }

    /// A client sent it, and its payload is lost or erased. It may have had any tag.
    fn has_lost_its_tag(&self) -> bool {
        self.hash.is_some() && (self.payload.is_none() || self.erased)
    }

    /// For a `cancel_all` that is still at work.
    pub fn coverage(&self) -> Option<Coverage> {
        if self.kind != Kind::CancelAll || !self.state.is_unsettled() {
            return None;
        }
        Some(Coverage {
            cancel_all: self.key,
            account: self.route.account_key,
            instrument: self.route.instrument.clone(),
            // A market's orders are covered at any venue, since the market may have moved.
            venue: self.route.venue.clone().filter(|_| self.route.instrument.is_none()),
            tag: self.tag().cloned(),
            before_seq: self.seq,
        })
    }
}

impl Decider {
    /// For a new `cancel_all`, the orders to load before the request is answered.
    pub(super) fn coverage_needed(&self, request: &Request) -> Option<Coverage> {
        let Payload { action: Action::CancelAll { instrument, .. }, tag, .. } = request.payload()? else {
            return None;
        };
        self.intent(request.key).is_none().then_some(Coverage {
            cancel_all: request.key,
            account: Some(request.account_key?),
            instrument: instrument.clone(),
            venue: None,
            tag: tag.clone(),
            before_seq: i64::MAX,
        })
    }

    /// A `cancel_all` of the ledger's own, for the account, market or venue in `route`, or for the whole tenant if it
    /// has none. It locks no order, so it cannot be held up. The sweep marks them.
    pub fn issue_cancel_all(
        &mut self,
        tenant: TenantId,
        mut route: Route,
        tag: Option<Tag>,
        actor: Actor,
    ) -> Option<IntentKey> {
        let salt = &self.db.catalog.tenant(tenant)?.salt;
        let key = IntentKey { tenant, reference: salt.issued_cancel_all(self.next_seq, self.db.now) };
        route.account_key = route.account.as_ref().map(|name| salt.account(name));
        if let Some(market) = self.db.catalog.market_of(tenant, &route) {
            route.venue = Some(market.venue.clone());
        }
        // A client can ask only about one account, so a wider one has no payload.
        let payload = route.account.clone().map(|account| Payload {
            tag,
            ..Action::CancelAll { account, instrument: route.instrument.clone() }.into()
        });
        let text = payload.as_ref().map(Payload::canonical);
        self.unfinished.insert(key);
        self.receive(Intent {
            hash: text.as_deref().map(PayloadHash::of),
            payload_text: text.map(Into::into),
            payload,
            route,
            actor: Some(actor),
            ..self.blank(key, Kind::CancelAll)
        });
        Some(key)
    }

    /// An operator's cancel of one order. Like a `cancel_all`, the client cannot abandon it.
    pub async fn cancel_order<T, E>(&mut self, tables: &mut T, key: IntentKey, actor: Actor) -> Result<(), E>
    where
        T: Tables,
        E: From<T::Error> + From<NotCancelable>,
    {
        self.lock(tables, vec![key]).await?;
        match self.intent(key).ok_or(NotCancelable::NoSuchIntent)? {
            other if other.kind != Kind::Place => return Err(NotCancelable::NotAnOrder(other.kind).into()),
            order if !order.may_still_trade() => return Err(NotCancelable::Closed(order.state).into()),
            _ => self.mark_for_cancellation(key, Some(actor)),
        }
        Ok(())
    }

    fn mark_for_cancellation(&mut self, key: IntentKey, actor: Option<Actor>) {
        self.change(key, |order| {
            // It takes over from any client's cancel, and does not wait out that one's back-off.
            let canceling = order.progress.canceling.get_or_insert_default();
            (canceling.requests, canceling.expected_version, canceling.not_before) = Default::default();
            canceling.actor = actor;
        });
        self.pursue_cancel(key);
    }

    /// Marks the covered orders that are loaded. The sweep comes back for the rest, and for the end.
    pub(super) fn pursue_cancel_all(&mut self, key: IntentKey) {
        let Some(coverage) = self.loaded(key).coverage() else { return };
        let unmarked =
            self.intents().filter(|order| coverage.includes(order) && !order.is_cancel_requested());
        let mut unmarked: Vec<_> = unmarked.map(|order| (order.seq, order.key)).collect();
        unmarked.sort_unstable();
        for (_, order) in &unmarked {
            self.mark_for_cancellation(*order, self.loaded(key).actor.clone());
        }

        let intent = self.loaded(key);
        let is_done =
            !self.unfinished.contains(&key) && !self.intents().any(|order| coverage.includes(order));
        if is_done && self.may_give_verdict(key, &intent.route) {
            self.advance(key, State::VenueConfirmedApplied, Cause::OrdersClosed, None);
        } else {
            let pause =
                if unmarked.is_empty() { (self.db.now - intent.received_at) / 10 } else { TimeDelta::zero() };
            let due_at = self.db.now + pause.clamp(TimeDelta::milliseconds(1), TimeDelta::seconds(1));
            self.change(key, |intent| intent.due_at = Some(due_at));
        }
    }
}
