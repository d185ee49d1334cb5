//! An order as the venue holds it.

use super::Member;
use super::book::Priority;
use super::terms::Terms;
use domain::{Decimal, Fill, Kind, PayloadHash, Record, RecordStatus, Ref, Timestamp, assets_of};

/// An index into the engine's orders.
pub type OrderId = usize;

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
    /// Set while it is in the book.
    pub priority: Option<Priority>,
    pub executions: Vec<Execution>,
    pub filled: Decimal,
    notional: Decimal,
    fees: Decimal,
}

/// One side of a trade.
pub struct Execution {
    pub fill: Fill,
    pub fee: Decimal,
    /// `None` is the house.
    pub counterparty: Option<OrderId>,
}

impl Order {
    pub fn new(owner: Owner, terms: Terms, venue_order_id: String, at: Timestamp) -> Self {
        Self {
            owner,
            terms,
            venue_order_id,
            version: 0,
            at,
            canceled: false,
            priority: None,
            executions: Vec::new(),
            filled: Decimal::zero(),
            notional: Decimal::zero(),
            fees: Decimal::zero(),
        }
    }

    pub fn remaining(&self) -> Decimal {
        &self.terms.quantity - &self.filled
    }

    pub fn is_open(&self) -> bool {
        matches!(self.status(), RecordStatus::Live | RecordStatus::Partial)
    }

    fn status(&self) -> RecordStatus {
        if self.canceled {
            RecordStatus::Canceled
        } else if self.filled.is_zero() {
            RecordStatus::Live
        } else if self.filled < self.terms.quantity {
            RecordStatus::Partial
        } else {
            RecordStatus::Filled
        }
    }

    pub fn add(&mut self, execution: Execution) {
        self.filled += &execution.fill.quantity;
        self.notional += &(&execution.fill.quantity * &execution.fill.price);
        self.fees += &execution.fee;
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
        self.canceled |= !was_open && self.is_open();
    }

    pub fn record(&self) -> Record {
        let Self { owner, terms, .. } = self;
        let charged_in = assets_of(&terms.instrument).filter(|_| !self.fees.is_zero());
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
            reason: None,
            venue_order_id: Some(self.venue_order_id.clone()),
            side: Some(terms.side),
            quantity: Some(terms.quantity.clone()),
            price: terms.price.clone(),
            filled_quantity: Some(self.filled.clone()),
            filled_notional: Some(self.notional.clone()),
            fees: charged_in.map(|(_, quote)| [(quote.to_owned(), self.fees.clone())].into()),
            last_fill: self.executions.last().map(|execution| execution.fill.clone()),
            target: None,
        }
    }
}
