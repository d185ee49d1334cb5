//! The requests that have been loaded for one step, and what that step has changed.

mod foreign;
mod receive;
mod rejects;
mod send;
mod status;
mod trades;

use crate::encode::About;
use crate::order::Order;
use crate::report::Event;
use crate::request::{Body, Verdict};
use crate::{Dialect, Report, Request, Trade};
use domain::{
    Catalog, Incident, IncidentKind, IntentKey, Kind, PayloadHash, Reason, Record, RecordStatus, Ref,
    Timestamp,
};
use std::collections::{BTreeSet, HashMap, HashSet};

pub use status::StatusReply;

#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub venue: &'a str,
    pub dialect: &'a Dialect,
    /// For the asset of a fee, and the owner of an order that only the venue knows.
    pub catalog: &'a Catalog,
    pub now: Timestamp,
    /// See [`crate::Sent`].
    pub connection: i64,
    pub resets: i32,
}

#[derive(Clone, Default)]
pub struct Book {
    /// By ClOrdID. A cancel or amend is here only together with its order.
    requests: HashMap<String, Request>,
    ids: HashMap<IntentKey, String>,
    /// By their order's first ClOrdID, and their ExecID.
    executions: HashMap<(String, String), Option<Trade>>,
    /// The orders whose status has been asked for, each with its count of revisions at that time.
    asked: HashMap<String, u32>,
    changes: Changes,
}

/// An ExecID that has been folded, so that a repeat is skipped.
#[derive(Clone, Debug)]
pub struct Execution {
    pub order: String,
    pub exec_id: String,
    /// Its trade, for as long as that stands.
    pub trade: Option<Trade>,
}

/// The first six fields must be committed together with the sequence numbers.
#[derive(Clone, Default)]
pub struct Changes {
    /// By ClOrdID.
    pub requests: BTreeSet<String>,
    /// Those of them that had no owner, and have one now.
    pub newly_owned: Vec<String>,
    pub executions: Vec<Execution>,
    /// The next records of the feed.
    pub records: Vec<Record>,
    pub incidents: Vec<Incident>,
    /// The venue named a ClOrdID that the link has no record of sending.
    pub has_unknown_id: bool,
    /// The requests that the venue has reacted to, if only to say that they are pending.
    pub heard: Vec<String>,
    pub status_replies: Vec<StatusReply>,
    /// The orders of which a report could not be used, so that their status should be asked for.
    pub in_doubt: Vec<String>,
}

impl Book {
    /// What is here already is at least as new, and stays.
    pub fn load(&mut self, request: Request) {
        if !self.requests.contains_key(&request.id) {
            self.ids.extend(request.key().map(|key| (key, request.id.clone())));
            self.requests.insert(request.id.clone(), request);
        }
    }

    pub fn load_execution(&mut self, Execution { order, exec_id, trade }: Execution) {
        self.executions.entry((order, exec_id)).or_insert(trade);
    }

    pub fn request(&self, id: &str) -> Option<&Request> {
        self.requests.get(id)
    }

    pub fn request_of(&self, key: IntentKey) -> Option<&Request> {
        self.request(self.ids.get(&key)?)
    }

    pub fn changes(&self) -> &Changes {
        &self.changes
    }

    /// Call it once they are stored.
    pub fn take_changes(&mut self) -> Changes {
        for id in &self.changes.requests {
            self.requests.get_mut(id).into_iter().for_each(|request| request.is_stored = true);
        }
        std::mem::take(&mut self.changes)
    }

    /// Forgets all but these requests and their orders. Whatever else has changed must have been stored.
    pub fn keep_only<'a>(&mut self, ids: impl Iterator<Item = &'a String>) {
        let kept = HashSet::<&String>::from_iter(ids);
        let changes = self.requests.values().filter(|it| it.change().is_some() && kept.contains(&it.id));
        let their_orders = HashSet::<String>::from_iter(changes.map(|it| it.order_id().into()));
        let count = self.requests.len();
        self.requests.retain(|id, _| kept.contains(id) || their_orders.contains(id));
        if self.requests.len() < count {
            self.ids.retain(|_, id| self.requests.contains_key(id));
        }
        self.executions = HashMap::new();
        self.asked.retain(|order, _| self.requests.contains_key(order));
    }

    /// The request's latest record. `None` if the venue has not answered it, or it has no owner.
    pub fn record(&self, id: &str) -> Option<Record> {
        let request = self.request(id).filter(|request| request.is_answered())?;
        let owner = request.owner.as_ref().map(|it| (it.tenant.as_str(), it.key.reference, it.hash))?;
        if let Some(refused) = request.refused() {
            let message = "Its order was not sent to the venue, so neither was this.".into();
            let verdict = (RecordStatus::Rejected, Some(Reason { code: "unknown_target".into(), message }));
            let names = (&*request.account, &*refused.symbol);
            return Some(bare_record(owner, refused.kind, names, (1, refused.at), verdict));
        }
        let order = self.order(request.order_id());
        let names = (&*request.account, &*order.terms.instrument);
        let bare = |version, at, verdict| bare_record(owner, request.kind(), names, (version, at), verdict);
        Some(match request.change() {
            Some(change) => {
                let Verdict { at, rejection } = change.verdict.clone()?;
                let status = if rejection.is_some() { RecordStatus::Rejected } else { RecordStatus::Applied };
                Record {
                    target: self.record(&change.order).map(Box::new),
                    ..bare(1, at, (status, rejection))
                }
            }
            None => Record {
                venue_order_id: order.venue_order_id.clone(),
                side: Some(order.terms.side),
                quantity: order.terms.quantity.clone(),
                price: order.terms.price.clone(),
                filled_quantity: Some(order.totals.filled().quantity.clone()),
                filled_notional: Some(order.totals.filled().notional.clone()),
                fees: Some(order.totals.fees.clone()),
                last_fill: order.last_fill.clone(),
                ..bare(order.version, order.changed_at?, order.status())
            },
        })
    }

    fn insert(&mut self, request: Request) {
        let id = request.id.clone();
        self.load(request);
        self.edit(&id);
    }

    fn edit(&mut self, id: &str) -> &mut Request {
        // An order that is only presumed sent may have no row yet, and a cancel or amend must not be stored without it.
        if let Some(change) = self.requests[id].change()
            && !self.requests[&change.order].is_stored
        {
            self.changes.requests.insert(change.order.clone());
        }
        self.changes.requests.insert(id.into());
        self.requests.get_mut(id).expect("the request is loaded")
    }

    fn order(&self, id: &str) -> &Order {
        self.requests[id].order().expect("a cancel or amend is about an order")
    }

    fn about<'a>(&'a self, order: &str, dialect: &'a Dialect) -> About<'a> {
        About { dialect, request: &self.requests[order], order: self.order(order) }
    }

    /// Replaces an order with its next version.
    fn advance(&mut self, id: &str, order: Order) {
        self.edit(id).body = Body::Order(Box::new(order));
        self.changes.records.extend(self.record(id));
    }

    /// Gives a cancel or amend its verdict, unless it has one.
    fn settle(&mut self, id: &str, rejection: Option<Reason>, at: Timestamp) {
        if !self.requests[id].is_answered()
            && let Body::Change(change) = &mut self.edit(id).body
        {
            change.verdict = Some(Verdict { at, rejection });
            self.changes.records.extend(self.record(id));
        }
    }

    /// Keeps a report that cannot be used in an incident.
    fn set_aside(&mut self, report: &Report, order: Option<&str>, why: &str, context: Context) {
        // The order is asked about again and again, and one incident serves all of those replies.
        let cause = PayloadHash::of(if report.event == Event::Status { why } else { &report.logged });
        let detail = format!("A FIX report was set aside, because {why}.");
        let incident = Incident::at_venue(IncidentKind::RecordUnreadable, context.venue, cause, detail);
        let key = order.and_then(|id| self.requests[id].key());
        let incident = key.into_iter().fold(incident, Incident::about);
        self.changes.incidents.push(incident.with_evidence(&report.logged));
    }
}

/// A record with no figures.
fn bare_record(
    (tenant, reference, payload_hash): (&str, Ref, Option<PayloadHash>),
    kind: Kind,
    (account, symbol): (&str, &str),
    (version, at): (u64, Timestamp),
    (status, reason): (RecordStatus, Option<Reason>),
) -> Record {
    Record {
        tenant: tenant.into(),
        reference,
        payload_hash,
        kind,
        account: account.into(),
        instrument: symbol.into(),
        version,
        at,
        status,
        reason,
        venue_order_id: None,
        side: None,
        quantity: None,
        price: None,
        filled_quantity: None,
        filled_notional: None,
        fees: None,
        last_fill: None,
        target: None,
    }
}
