//! Checking what a command asks for, and the reasons to reject it.

use super::IncomingCommand;
use domain::{Decimal, OrderType, Reason, Side, TimeInForce, assets_of, check_account};
use serde::{Deserialize, Serialize};

/// The most digits of a quantity or price on each side of the point.
const AMOUNT_DIGITS: u32 = 18;

/// An order's terms. Only a market order may lack a price, and it never rests.
pub type Terms = domain::OrderTerms;

/// The `code` of a rejection's reason.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display, strum::EnumString)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Rejection {
    InvalidCommand,
    Expired,
    WouldCross,
    UnknownTarget,
    TargetNotAnOrder,
    OrderClosed,
    VersionMismatch,
    QuantityBelowFilled,
}

impl Rejection {
    pub(super) fn because(self, message: impl Into<String>) -> Reason {
        Reason { code: self.to_string(), message: message.into() }
    }

    pub(super) fn unless(self, holds: bool, message: &str) -> Result<(), Reason> {
        if holds { Ok(()) } else { Err(self.because(message)) }
    }
}

pub fn required<T>(name: &str, field: Option<T>) -> Result<T, Reason> {
    field.ok_or_else(|| Rejection::InvalidCommand.because(format!("`{name}` is missing")))
}

pub fn is_amount(amount: &Decimal) -> bool {
    amount.is_positive() && amount.fits(AMOUNT_DIGITS)
}

pub fn check_amounts(quantity: Option<&Decimal>, price: Option<&Decimal>) -> Result<(), Reason> {
    for (name, amount) in [("quantity", quantity), ("price", price)] {
        if !amount.is_none_or(is_amount) {
            return Err(Rejection::InvalidCommand.because(format!(
                "`{name}` must be positive, with at most {AMOUNT_DIGITS} digits on each side of the point"
            )));
        }
    }
    Ok(())
}

pub fn check_holding(account: &str, instrument: &str) -> Result<(), Reason> {
    let invalid = Rejection::InvalidCommand;
    check_account(account).map_err(|error| invalid.because(format!("`account` {error}")))?;
    invalid.unless(assets_of(instrument).is_some(), "`instrument` must be BASE-QUOTE")
}

pub fn check_terms(terms: &Terms) -> Result<(), Reason> {
    check_holding(&terms.account, &terms.instrument)?;
    check_amounts(Some(&terms.quantity), terms.price.as_ref())?;
    if terms.order_type == OrderType::Limit {
        required("price", terms.price.as_ref())?;
    }
    Rejection::InvalidCommand
        .unless(!terms.post_only || can_rest(terms), "`post_only` needs a `gtc` limit order")
}

pub fn terms_of(command: &IncomingCommand) -> Result<Terms, Reason> {
    let order_type = required("order_type", command.order_type)?;
    let side = required("side", command.side)?;
    let quantity = required("quantity", command.quantity.clone())?;
    let mut terms = Terms::new(&command.account, &command.instrument, side, order_type, quantity);
    terms.price = command.price.clone();
    terms.time_in_force = command.time_in_force.unwrap_or(terms.time_in_force);
    terms.post_only = command.post_only.unwrap_or(false);
    Ok(terms)
}

pub fn can_rest(terms: &Terms) -> bool {
    (terms.order_type, terms.time_in_force) == (OrderType::Limit, TimeInForce::Gtc)
}

/// Whether `price` is as good as `limit`, or better, for an order on this side.
pub fn is_within(side: Side, price: &Decimal, limit: Option<&Decimal>) -> bool {
    limit.is_none_or(|limit| if side == Side::Buy { price <= limit } else { price >= limit })
}
