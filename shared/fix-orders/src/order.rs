//! One order, as its reports so far describe it. Its version counts the changes to that.

use crate::report::{Event, Report, Status};
use crate::totals::Totals;
use domain::{Decimal, Fill, OrderTerms, Reason, RecordStatus, TimeInForce, Timestamp};
use serde::{Deserialize, Serialize};

#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Order {
    /// With the quantity and price that the venue last accepted, and without the account's name.
    pub terms: OrderTerms,
    /// The ClOrdID of the last amend that the venue accepted.
    pub amended_as: Option<String>,
    pub venue_order_id: Option<String>,
    /// Zero until the venue has acknowledged or rejected it.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub version: u64,
    pub changed_at: Option<Timestamp>,
    pub end: Option<End>,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub totals: Totals,
    /// The trade that made this version, if one did.
    pub last_fill: Option<Fill>,
    /// Counts the busts, corrections and changes of terms. A status that was asked for before one may not show it.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub revisions: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum End {
    Filled,
    Canceled(Option<Reason>),
    Rejected(Reason),
}

impl Order {
    pub fn new(mut terms: OrderTerms) -> Self {
        terms.account.clear();
        Self {
            terms,
            amended_as: None,
            venue_order_id: None,
            version: 0,
            changed_at: None,
            end: None,
            totals: Totals::default(),
            last_fill: None,
            revisions: 0,
        }
    }

    pub fn status(&self) -> (RecordStatus, Option<Reason>) {
        match &self.end {
            None if self.totals.filled().quantity.is_zero() => (RecordStatus::Live, None),
            None => (RecordStatus::Partial, None),
            Some(End::Filled) => (RecordStatus::Filled, None),
            Some(End::Canceled(reason)) => (RecordStatus::Canceled, reason.clone()),
            Some(End::Rejected(reason)) => (RecordStatus::Rejected, Some(reason.clone())),
        }
    }

    /// The field in which the report contradicts what the order is, if there is one.
    pub fn contradiction(&self, report: &Report) -> Option<&'static str> {
        let has_other_symbol =
            report.symbol.as_ref().is_some_and(|it| !it.eq_ignore_ascii_case(&self.terms.instrument));
        let has_other_side = report.side.is_some_and(|side| side != self.terms.side);
        has_other_symbol.then_some("Symbol").or(has_other_side.then_some("Side"))
    }

    /// For an order that has no quantity or no price, venues state an estimate, a collar or zero.
    pub fn take_terms(&mut self, quantity: Option<&Decimal>, price: Option<&Decimal>) {
        for (term, stated) in [(&mut self.terms.quantity, quantity), (&mut self.terms.price, price)] {
            if let (Some(term), Some(stated)) = (term, stated) {
                *term = stated.clone();
            }
        }
    }

    /// Follows the report's CumQty and OrdStatus. Only a bust, a correction or a replace opens an order again.
    pub fn follow(&mut self, report: &Report) {
        if let Some(quantity) = &report.cum_qty {
            let price = report.last.as_ref().map(|(_, price)| price).or(self.terms.price.as_ref());
            self.totals.raise_to(quantity, report.avg_px.as_ref(), price);
        }
        if self.venue_order_id.is_none() || report.event == Event::Replaced {
            self.venue_order_id = report.order_id.clone().or(self.venue_order_id.take());
        }
        let is_reversal = matches!(report.event, Event::Bust | Event::Correction);
        let is_complete = self.terms.quantity.as_ref().is_some_and(|it| self.totals.filled().quantity >= *it);
        let outlasts_the_day = matches!(self.terms.time_in_force, TimeInForce::Gtc | TimeInForce::Gtd);
        let has_nothing_left = report.leaves_qty.as_ref().is_some_and(Decimal::is_zero);
        let canceled = || End::Canceled((!report.text.is_empty()).then(|| report.reason("canceled")));
        let stated = match report.status {
            Status::Canceled => Some(canceled()),
            Status::Expired => Some(End::Canceled(Some(report.reason("expired")))),
            // The venue may have applied a larger quantity that the link has yet to learn of.
            _ if is_complete && !report.leaves_qty.as_ref().is_some_and(Decimal::is_positive) => {
                Some(End::Filled)
            }
            Status::DoneForDay if !outlasts_the_day => Some(End::Canceled(Some(report.reason("expired")))),
            // The venue has taken a trade back, and has not put its quantity in the book again.
            _ if is_reversal
                && self.terms.quantity.is_some()
                && (has_nothing_left || report.status == Status::Filled) =>
            {
                Some(canceled())
            }
            Status::Filled => Some(End::Filled),
            _ => None,
        };
        let stays_canceled = matches!((&self.end, &stated), (Some(End::Canceled(_)), Some(_)));
        if self.end.is_none() || ((is_reversal || report.event == Event::Replaced) && !stays_canceled) {
            self.end = stated;
        }
    }

    /// Starts a new version if anything that a record shows differs from `before`, and returns whether it did.
    pub fn count_change(&mut self, before: &Self, fill: Option<Fill>, at: Timestamp) -> bool {
        let is_changed = self.version == 0
            || fill.is_some()
            || (&self.terms, &self.end, &self.totals, &self.venue_order_id, &self.amended_as)
                != (&before.terms, &before.end, &before.totals, &before.venue_order_id, &before.amended_as);
        if is_changed {
            (self.version, self.changed_at, self.last_fill) = (self.version + 1, Some(at), fill);
        }
        is_changed
    }
}
