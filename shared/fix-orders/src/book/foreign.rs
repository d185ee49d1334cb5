//! ClOrdIDs that the link has no record of. Either the venue made the order, or the database has lost it. Each one
//! is stored, so that its intent is not sent if its client submits it again (invariant 12).

use super::{Book, Context};
use crate::order::Order;
use crate::report::{Event, Status};
use crate::request::{Body, Change, Owner};
use crate::{MessageLog, Report, Request};
use domain::{Incident, IncidentKind, IntentKey, Kind, OrderTerms, OrderType, Ref};

impl Book {
    pub(super) fn meet_unknown_id(&mut self, report: &Report, context: Context) {
        let tells_of_order = match report.event {
            Event::MessageRejected { .. } | Event::Unreadable(_) => false,
            Event::CancelRejected { .. } => self.find(report, context.resets).is_some(),
            Event::Rejected { is_inconclusive } => !is_inconclusive,
            Event::Status => report.status != Status::Rejected,
            _ => true,
        };
        if !tells_of_order {
            return;
        }
        // With no ClOrdID it may be about a closed order of the ledger's, whose earlier trades must not count again.
        let is_first_report =
            report.cum_qty.clone().unwrap_or_default() == report.last.clone().unwrap_or_default().0;
        let order_id = report.order_id.as_ref().filter(|_| is_first_report && !report.may_be_repeat);
        let first_id = report.orig_cl_ord_id.as_ref().or(report.cl_ord_id.as_ref()).or(order_id);
        if let (None, Some(id)) = (self.find(report, context.resets), first_id) {
            self.meet_order(id, report, context);
        }
        let Some(known) = self.find(report, context.resets) else { return };
        let (was_sent, order) = (known.sent.is_some() || known.is_answered(), known.order_id().to_owned());
        self.changes.has_unknown_id |= !was_sent;

        // A cancel or amend that was lost, or came from outside. The order's later reports may name only its ClOrdID.
        let kind = match report.event {
            Event::Replaced | Event::CancelRejected { of_amend: true, .. } => Kind::Amend,
            Event::Canceled | Event::CancelRejected { .. } => Kind::Cancel,
            _ => return,
        };
        if let Some(id) = report.cl_ord_id.as_ref().filter(|id| !self.requests.contains_key(*id)) {
            let Request { owner, account, .. } = self.requests[&order].clone();
            let change = Change { kind, order, quantity: None, price: None, verdict: None };
            let mut request = ownerless(id, Body::Change(change));
            // The ledger must adopt a lost one, or it could refuse the client's retry as never sent (invariant 4).
            if let (Some(owner), Ok(reference)) = (owner, id.parse()) {
                request.owner =
                    Some(Owner { key: IntentKey { reference, ..owner.key }, hash: None, ..owner });
                (request.account, request.messages) = (account, Some(MessageLog::default()));
            }
            self.insert(request);
            self.changes.has_unknown_id = true;
        }
    }

    fn meet_order(&mut self, id: &str, report: &Report, context: Context) {
        let (Some(symbol), Some(side)) = (&report.symbol, report.side) else { return };
        let order_type = if report.price.is_some() { OrderType::Limit } else { OrderType::Market };
        let mut terms = OrderTerms::new("", symbol, side, order_type, Default::default());
        (terms.quantity, terms.price) = (report.quantity.clone(), report.price.clone());
        let mut request = ownerless(id, Body::Order(Box::new(Order::new(terms))));

        let stated = report.account.as_deref().unwrap_or_default();
        let tenants = context.catalog.tenants().filter(|tenant| tenant.trades_at(context.venue));
        let accounts =
            tenants.filter_map(|it| Some((it, context.dialect.account.account_in(&it.name, stated)?)));
        if let [(tenant, account)] = Vec::from_iter(accounts)[..] {
            // A ClOrdID in the default form is the ref itself, so a lost intent returns under its own id. Another id
            // is unique only at its venue.
            let reference =
                id.parse().unwrap_or_else(|_| Ref::of_venues_own(&format!("{} {id}", context.venue)));
            let key = IntentKey { tenant: tenant.id, reference };
            request.owner = Some(Owner { key, tenant: tenant.name.clone(), hash: None });
            (request.account, request.messages) = (account.into(), Some(MessageLog::default()));
        } else {
            let detail = "The venue reports an order that the ledger does not have. Its Account names no one account, \
                          so it is not booked.";
            let incident = Incident::at_venue(
                IncidentKind::RecordUnreadable,
                context.venue,
                format_args!("order {id}"),
                detail,
            );
            self.changes.incidents.push(incident.with_evidence(&report.logged));
        }
        self.insert(request);
    }
}

fn ownerless(id: &str, body: Body) -> Request {
    Request {
        id: id.into(),
        owner: None,
        account: String::new(),
        sent: None,
        body,
        messages: None,
        is_stored: false,
    }
}
