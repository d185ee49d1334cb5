//! An order as the venue holds it.

use super::book::Priority;
use super::misreport::misstate;
use super::terms::Terms;
use super::{Member, Rules};
use domain::{Decimal, Fill, Kind, PayloadHash, Reason, Record, RecordStatus, Ref, Timestamp};
use protocol::faults::Misreport;

/// An index into the engine's orders.
pub type OrderId = usize;

/// An order for a sum buys quantities with this many decimals.
const QUANTITY_PLACES: i64 = 8;

pub struct Owner {
    pub member: Member,
    pub tenant: String,
    pub reference: Ref,
    pub payload_hash: Option<PayloadHash>,
}

pub struct Order {
    pub owner: Owner,
    pub terms: Terms,
    pub venue_order_id: String,
    /// 0 until its first record.
    pub version: u64,
    pub at: Timestamp,
    pub canceled: bool,
    /// Set if the venue closed it unasked: why, and whether it calls that a rejection.
    pub closed_because: Option<(Reason, bool)>,
    /// How its latest version is wrong.
    pub misreport: Option<Misreport>,
    /// Set while it is in the book, or among the book's stops.
    pub priority: Option<Priority>,
    pub awaits_trigger: bool,
    pub expires_at: Option<Timestamp>,
    /// For an order for a sum: what is left of it buys nothing more.
    pub is_spent: bool,
    fee_asset: String,
    pub executions: Vec<Execution>,
    pub filled: Decimal,
    notional: Decimal,
    fees: Decimal,
    /// The fees as of its latest version, and whether that version states them.
    published_fees: (Decimal, bool),
}

/// One side of a trade.
pub struct Execution {
    pub fill: Fill,
    pub fee: Decimal,
    /// `None` is the house.
    pub counterparty: Option<OrderId>,
}

impl Order {
    pub fn new(owner: Owner, terms: Terms, venue_order_id: String, fee_asset: &str, at: Timestamp) -> Self {
        Self {
            expires_at: super::expiry::expiry_of(&terms, at),
            owner,
            terms,
            venue_order_id,
            version: 0,
            at,
            canceled: false,
            closed_because: None,
            misreport: None,
            priority: None,
            awaits_trigger: false,
            is_spent: false,
            fee_asset: fee_asset.into(),
            executions: Vec::new(),
            filled: Decimal::zero(),
            notional: Decimal::zero(),
            fees: Decimal::zero(),
            published_fees: Default::default(),
        }
    }

    /// The most that it can still trade at this price.
    pub fn remaining_at(&self, price: &Decimal) -> Decimal {
        match (&self.terms.quantity, &self.terms.quote_quantity) {
            (Some(quantity), _) => quantity - &self.filled,
            (None, Some(sum)) => (sum - &self.notional).divide_down(price, QUANTITY_PLACES),
            (None, None) => Decimal::zero(),
        }
    }

    pub fn is_open(&self) -> bool {
        matches!(self.status(), RecordStatus::Live | RecordStatus::Partial)
    }

    fn status(&self) -> RecordStatus {
        if self.closed_because.as_ref().is_some_and(|(_, is_rejection)| *is_rejection) {
            RecordStatus::Rejected
        } else if self.canceled {
            RecordStatus::Canceled
        } else if self.filled.is_zero() {
            RecordStatus::Live
        } else if self.terms.quantity.as_ref().map_or(!self.is_spent, |quantity| self.filled < *quantity) {
            RecordStatus::Partial
        } else {
            RecordStatus::Filled
        }
    }

    pub fn add(&mut self, execution: Execution) {
        self.filled += &execution.fill.quantity;
        self.notional += &(&execution.fill.quantity * &execution.fill.price);
        self.fees += &execution.fee;
        self.is_spent =
            self.terms.quantity.is_none() && !self.remaining_at(&execution.fill.price).is_positive();
        self.executions.push(execution);
    }

    /// A closed order stays closed: if it is no longer filled, it is canceled.
    pub fn undo(&mut self, fill_id: &str) {
        let index = self.executions.iter().rposition(|execution| execution.fill.fill_id == fill_id);
        let was_open = self.is_open();
        let execution = self.executions.remove(index.expect("both sides of a trade have its fill"));
        self.filled -= &execution.fill.quantity;
        self.notional -= &(&execution.fill.quantity * &execution.fill.price);
        self.fees -= &execution.fee;
        self.is_spent = false;
        self.canceled |= !was_open && self.is_open();
        // A rejection cannot take a trade back, so the bust comes as a cancel.
        if let Some((_, is_rejection)) = &mut self.closed_because {
            *is_rejection = false;
        }
    }

    pub fn next_version(&mut self, rules: &Rules, now: Timestamp) {
        let is_correction = self.misreport.is_some();
        (self.version, self.at, self.misreport) = (self.version + 1, now, rules.misreport);
        let (last_fees, was_stated) = &self.published_fees;
        // Fees that are left out count as unchanged, so an order that has had some must say when it has none.
        let is_stated = self.fees != *last_fees
            || is_correction
            || (!rules.omit_unchanged_fees && (*was_stated || !self.fees.is_zero()));
        self.published_fees = (self.fees.clone(), is_stated);
    }

    /// What the venue tells its member.
    pub fn record(&self) -> Record {
        let mut record = self.true_record();
        record.fees = self.published_fees.1.then(|| record.fees.unwrap_or_default());
        if let Some(how) = self.misreport {
            misstate(&mut record, how);
        }
        record
    }

    pub fn true_record(&self) -> Record {
        let Self { owner, terms, .. } = self;
        Record {
            tenant: owner.tenant.clone(),
            reference: owner.reference,
            payload_hash: owner.payload_hash,
            kind: Kind::Place,
            account: terms.account.clone(),
            instrument: terms.instrument.clone(),
            version: self.version,
            at: self.at,
            status: self.status(),
            reason: self.closed_because.as_ref().map(|(reason, _)| reason.clone()),
            venue_order_id: Some(self.venue_order_id.clone()),
            side: Some(terms.side),
            quantity: terms.quantity.clone(),
            price: terms.price.clone(),
            filled_quantity: Some(self.filled.clone()),
            filled_notional: Some(self.notional.clone()),
            fees: (!self.fees.is_zero()).then(|| [(self.fee_asset.clone(), self.fees.clone())].into()),
            last_fill: self.executions.last().map(|execution| execution.fill.clone()),
            target: None,
        }
    }
}
