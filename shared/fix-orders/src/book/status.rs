//! Queries. "Unknown order" is no rejection, since the order may still be on its way (invariant 4).

use super::{Book, Context};
use crate::Report;
use crate::report::{Event, Status};
use domain::{Kind, Reason};
use fix::Message;

/// BusinessRejectReason.
const UNKNOWN_ID: u32 = 1;
const UNSUPPORTED_MESSAGE_TYPE: u32 = 3;
/// SessionRejectReason.
const INVALID_MSG_TYPE: u32 = 11;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum StatusReply {
    /// About the order with this first ClOrdID.
    Found(String),
    /// About this ClOrdID.
    NotFound(String),
    /// The venue takes no status requests.
    Unsupported,
}

impl Book {
    /// The ClOrdID by which to ask about a request. `None` for a cancel or amend that has its verdict.
    pub fn id_to_ask_by(&self, id: &str, context: Context) -> Option<String> {
        let request = self.request(id).filter(|it| it.kind() == Kind::Place || !it.is_answered())?;
        let about = self.about(request.order_id(), context.dialect);
        Some(if request.kind() == Kind::Amend { id } else { about.last_id() }.into())
    }

    /// The status request about a request, to go out as `seq_num`.
    pub fn ask(&mut self, id: &str, seq_num: u64, context: Context) -> Option<Message> {
        let (asked_by, order) = (self.id_to_ask_by(id, context)?, self.requests[id].order_id().to_owned());
        let revisions = self.order(&order).revisions;
        let message =
            self.about(&order, context.dialect).status_request(&asked_by, &format!("{revisions}-{seq_num}"));
        self.asked.entry(order).or_insert(revisions);
        Some(message)
    }

    /// Call it once the request's status has been asked for, if it can be. A cancel or amend that was lost gets its
    /// verdict when its order has closed. On the same connection an amend may yet be applied and open it again.
    pub fn settle_if_moot(&mut self, id: &str, context: Context) {
        let request = &self.requests[id];
        if request.is_answered() {
            return;
        }
        let is_lost = request.sent.is_none_or(|sent| sent.connection != context.connection);
        if (is_lost || request.kind() == Kind::Cancel) && self.order(request.order_id()).end.is_some() {
            let message = "The order is closed, and the venue has not confirmed this request.".into();
            self.settle(id, Some(Reason { code: "order_closed".into(), message }), context.now);
        }
    }

    /// Returns whether the reply is fit to be folded.
    pub(super) fn receive_status(&mut self, id: &str, report: &Report) -> bool {
        let order_id = self.requests[id].order_id().to_owned();
        let echoed = report.status_req_id.as_ref().and_then(|id| id.split_once('-')?.0.parse().ok());
        let revisions_then = echoed.or(self.asked.remove(&order_id)).unwrap_or_default();
        let order = self.order(&order_id);
        let is_current = revisions_then == order.revisions
            && report.cum_qty.as_ref().is_some_and(|it| *it >= order.totals.filled().quantity);
        let is_unknown = report.status == Status::Rejected;
        let reply = if is_unknown { StatusReply::NotFound(id.into()) } else { StatusReply::Found(order_id) };
        self.changes.status_replies.push(reply);
        is_current && !is_unknown && report.status != Status::PendingNew
    }

    /// For a reject that is no verdict. It may answer a status request.
    pub(super) fn note_refused_status(&mut self, id: Option<&str>, report: &Report) {
        let reply = match (&report.event, id) {
            (Event::MessageRejected { is_business, reason: Some(reason), msg_type: Some(msg_type) }, _)
                if msg_type == "H" =>
            {
                match (is_business, *reason, id) {
                    (true, UNSUPPORTED_MESSAGE_TYPE, _) | (false, INVALID_MSG_TYPE, _) => {
                        StatusReply::Unsupported
                    }
                    (true, UNKNOWN_ID, Some(id)) => StatusReply::NotFound(id.into()),
                    _ => return,
                }
            }
            (Event::Rejected { .. }, Some(id)) if report.status == Status::Rejected => {
                StatusReply::NotFound(id.into())
            }
            _ => return,
        };
        self.changes.status_replies.push(reply);
    }
}
