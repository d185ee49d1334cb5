//! Folds a report into the order that it is about. Whatever proves nothing changes nothing (invariant 4).

use super::{Book, Context};
use crate::order::{End, Order};
use crate::report::{Event, Status};
use crate::{Report, Request};
use domain::Kind;

impl Book {
    /// The request that a report names, if it is loaded.
    pub fn find(&self, report: &Report, resets: i32) -> Option<&Request> {
        // A refused request has no order for a report to be about.
        let by_id = |id: &str| self.request(id).filter(|it| it.refused().is_none());
        let named =
            [&report.cl_ord_id, &report.orig_cl_ord_id].into_iter().flatten().find_map(|id| by_id(id));
        let by_number = || {
            let number = (resets, report.ref_seq_num?);
            self.requests
                .values()
                .find(|it| it.sent.is_some_and(|sent| (sent.resets, sent.seq_num) == number))
        };
        // A report that no request of ours caused may have no ClOrdID, or one of the venue's own.
        let by_order_id = || {
            let order_id = report.order_id.as_deref()?;
            let adopted = by_id(order_id).filter(|_| report.cl_ord_id.is_none());
            adopted.or_else(|| self.requests.values().find(|it| it.venue_order_id() == Some(order_id)))
        };
        named.or_else(by_number).or_else(by_order_id)
    }

    /// The request that it names, and that order's [`Report::exec_ids`], must have been looked up.
    pub fn receive(&mut self, report: &Report, context: Context) {
        self.meet_unknown_id(report, context);
        let Some(request) = self.find(report, context.resets) else {
            return self.receive_unmatched(report, context);
        };
        let (id, order) = (request.id.clone(), request.order_id().to_owned());
        // The audit asks about every open order, and the replies would crowd out what happened to it.
        if report.event != Event::Status || !request.is_answered() {
            let about = if request.is_answered() { &order } else { &id };
            self.edit(about).log(context.now, true, &report.logged);
        }
        self.changes.heard.extend([id.clone(), order.clone()]);

        let folded = match &report.event {
            Event::Nothing => Ok(()),
            Event::Unreadable(why) => Err(why.clone()),
            Event::Rejected { .. } | Event::CancelRejected { .. } | Event::MessageRejected { .. } => {
                return self.receive_reject(&id, report, context);
            }
            Event::Status if !self.receive_status(&id, report) => Ok(()),
            _ => self.fold(&id, &order, report, context),
        };
        if let Err(why) = folded {
            self.set_aside(report, Some(&order), &why, context);
            if report.event != Event::Status {
                self.changes.in_doubt.push(order);
            }
        }
    }

    fn receive_unmatched(&mut self, report: &Report, context: Context) {
        match &report.event {
            Event::MessageRejected { .. } => self.note_refused_status(None, report),
            Event::Nothing | Event::Rejected { .. } | Event::CancelRejected { .. } => {}
            Event::Status if report.status == Status::Rejected => {}
            Event::Unreadable(why) => self.set_aside(report, None, why, context),
            _ => self.set_aside(report, None, "it names no order that the ledger can make out", context),
        }
    }

    /// The error says why the report cannot be used, and nothing has then changed.
    fn fold(&mut self, id: &str, order_id: &str, report: &Report, context: Context) -> Result<(), String> {
        let mut order = self.order(order_id).clone();
        if let Some(field) = order.contradiction(report) {
            return Err(format!("its {field} is not the order's"));
        }
        if self.is_repeat(order_id, report) {
            return Ok(());
        }
        let fill = self.fold_trades(order_id, &mut order, report, context)?;

        let change = self.requests[id].change().filter(|change| change.verdict.is_none());
        let amend = change.filter(|amend| {
            // A report that merely has the amend's ClOrdID may be about the order as it was.
            let shows_its_terms = (&report.quantity, &report.price) == (&amend.quantity, &amend.price)
                && report.status != Status::PendingReplace;
            amend.kind == Kind::Amend && (report.event == Event::Replaced || shows_its_terms)
        });
        let is_applied = amend.is_some()
            || change.is_some_and(|change| change.kind == Kind::Cancel && report.status == Status::Canceled);
        if let Some(amend) = amend {
            order.take_terms(amend.quantity.as_ref(), amend.price.as_ref());
            order.amended_as = Some(id.into());
            // It may have been filled only under its earlier terms.
            order.end.take_if(|end| *end == End::Filled);
        }
        let is_revision = amend.is_some() || matches!(report.event, Event::Replaced | Event::Restated);
        if is_revision || order.version == 0 {
            order.take_terms(report.quantity.as_ref(), report.price.as_ref());
        }
        order.revisions += u32::from(is_revision);
        order.follow(report);

        let at = report.at.unwrap_or(context.now);
        if order.count_change(self.order(order_id), fill, at) {
            self.advance(order_id, order);
        }
        if is_applied {
            self.settle(id, None, at);
        }
        Ok(())
    }

    pub(super) fn reject_order(&mut self, id: &str, report: &Report, context: Context) {
        let before = self.order(id);
        if before.end.is_none() {
            let mut order = Order { end: Some(End::Rejected(report.reason("rejected"))), ..before.clone() };
            order.count_change(before, None, report.at.unwrap_or(context.now));
            self.advance(id, order);
        }
    }
}
