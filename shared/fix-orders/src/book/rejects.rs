//! Which rejects are verdicts. A reject settles a request only if it shows that the venue has not acted on it.

use super::{Book, Context};
use crate::Report;
use crate::report::{Event, Status};
use domain::Kind;
use fix::Version;

/// The values of SessionRejectReason up to here are faults in the message, found before it is processed.
const LAST_FORMAT_FAULT: u32 = 18;

impl Book {
    pub(super) fn receive_reject(&mut self, id: &str, report: &Report, context: Context) {
        let request = &self.requests[id];
        // A reject that was matched by its OrigClOrdID is about some other request.
        let is_about_it = report.ref_seq_num.is_some()
            || report.cl_ord_id.as_deref().map_or(report.orig_cl_ord_id.is_none(), |named| named == id);
        // FIX 4.2 cannot mark the answer to a status request.
        let may_answer_status =
            context.dialect.version == Version::Fix42 && request.is_answered() && self.asked.contains_key(id);
        let closes_order = report.status == Status::Rejected && !may_answer_status;
        let code = match &report.event {
            Event::Rejected { is_inconclusive: false }
                if is_about_it && (closes_order || request.kind() != Kind::Place) =>
            {
                "rejected"
            }
            Event::CancelRejected { reason, .. } if request.kind() != Kind::Place && is_about_it => {
                match reason {
                    Some(0) => "order_closed",
                    // The venue does not know the order, or another request for it is pending. The ledger cancels again.
                    Some(1 | 3) if self.order(request.order_id()).end.is_some() => "order_closed",
                    Some(1 | 3) => "unknown_target",
                    // The ClOrdID is a duplicate, which says nothing about its first arrival.
                    Some(6) => return,
                    _ => "rejected",
                }
            }
            Event::MessageRejected { is_business, reason: Some(reason), msg_type }
                if !request.is_answered() =>
            {
                let own_type = match request.kind() {
                    Kind::Amend => "G",
                    Kind::Cancel => "F",
                    Kind::Place | Kind::CancelAll => "D",
                };
                // A gap fill goes under the number of the first request that it skips, and a status request has the
                // ClOrdID of its order.
                let is_of_request = match msg_type {
                    Some(msg_type) => msg_type == own_type,
                    None => request
                        .sent
                        .is_some_and(|it| !it.is_gap_filled && Some(it.seq_num) == report.ref_seq_num),
                };
                let is_final = if *is_business {
                    context.dialect.final_business_rejects.contains(reason)
                } else {
                    *reason <= LAST_FORMAT_FAULT
                };
                if !(is_of_request && is_final) {
                    return self.note_refused_status(Some(id), report);
                }
                "rejected"
            }
            // FIX 4.2 has no status report for an order that it does not know, so some venues answer with these.
            _ => return self.note_refused_status(Some(id), report),
        };
        if request.kind() == Kind::Place {
            self.reject_order(id, report, context);
        } else {
            self.settle(id, Some(report.reason(code)), context.now);
        }
    }
}
