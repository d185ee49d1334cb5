//! Checking what a command asks for, and the reasons to reject it.

use super::{IncomingCommand, Rules};
use domain::{Decimal, OrderType, Reason, Side, TimeInForce, check_account, is_name};
use serde::{Deserialize, Serialize};

/// The most digits of a quantity or price on each side of the point.
const AMOUNT_DIGITS: u32 = 18;

/// An order's terms. A market or stop order may lack a price, and never rests in the book.
pub type Terms = domain::OrderTerms;

/// The `code` of a rejection's reason.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display, strum::EnumString)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Rejection {
    InvalidCommand,
    Expired,
    WouldCross,
    ReduceOnly,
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

fn check_amount(name: &str, amount: Option<&Decimal>) -> Result<(), Reason> {
    if amount.is_none_or(is_amount) {
        return Ok(());
    }
    let complaint =
        format!("`{name}` must be positive, with at most {AMOUNT_DIGITS} digits on each side of the point");
    Err(Rejection::InvalidCommand.because(complaint))
}

pub fn check_amounts(quantity: Option<&Decimal>, price: Option<&Decimal>) -> Result<(), Reason> {
    check_amount("quantity", quantity)?;
    check_amount("price", price)
}

impl Rules {
    /// The asset in which a symbol's fees are charged. `None` if the venue does not trade it.
    pub(super) fn fee_asset<'a>(&'a self, symbol: &'a str) -> Option<&'a str> {
        let quote = |(base, quote)| (is_name(base) && is_name(quote)).then_some(quote);
        let Some(otherwise) = &self.fee_asset else { return symbol.split_once('-').and_then(quote) };
        let pair =
            symbol.split_once(['-', '/']).filter(|(_, rest)| !rest.contains(['-', '/']) && *rest != "PERP");
        is_name(symbol).then(|| pair.and_then(quote).unwrap_or(otherwise))
    }

    pub(super) fn check_holding(&self, account: &str, symbol: &str) -> Result<(), Reason> {
        let invalid = Rejection::InvalidCommand;
        check_account(account).map_err(|error| invalid.because(format!("`account` {error}")))?;
        invalid
            .unless(self.fee_asset(symbol).is_some(), "`instrument` is no symbol that this venue can trade")
    }

    pub(super) fn check_terms(&self, terms: &Terms) -> Result<(), Reason> {
        let invalid = Rejection::InvalidCommand;
        self.check_holding(&terms.account, &terms.instrument)?;
        check_amounts(terms.quantity.as_ref(), terms.price.as_ref())?;
        check_amount("quote_quantity", terms.quote_quantity.as_ref())?;
        check_amount("stop_price", terms.stop_price.as_ref())?;
        terms.check().map_err(|(field, complaint)| invalid.because(format!("`{field}` {complaint}")))?;
        // `day` and `gtd` will do too. The words stay, because a journal must replay to the records that were sent.
        invalid.unless(
            !terms.post_only || (terms.order_type == OrderType::Limit && can_rest(terms)),
            "`post_only` needs a `gtc` limit order",
        )
    }
}

pub fn terms_of(command: &IncomingCommand) -> Result<Terms, Reason> {
    let order_type = required("order_type", command.order_type)?;
    let side = required("side", command.side)?;
    let mut terms = Terms::new(&command.account, &command.instrument, side, order_type, Decimal::zero());
    terms.quantity = command.quantity.clone();
    terms.quote_quantity = command.quote_quantity.clone();
    terms.price = command.price.clone();
    terms.stop_price = command.stop_price.clone();
    terms.time_in_force = command.time_in_force.unwrap_or(terms.time_in_force);
    terms.expires_at = command.expires_at;
    terms.post_only = command.post_only.unwrap_or(false);
    terms.reduce_only = command.reduce_only.unwrap_or(false);
    Ok(terms)
}

/// The order as a venue that knows no stops, expiries or `reduce_only` would take it.
pub fn without_features(mut terms: Terms) -> Terms {
    terms.order_type = if terms.order_type.has_limit() { OrderType::Limit } else { OrderType::Market };
    if terms.expires_at.is_some() {
        terms.time_in_force = TimeInForce::Gtc;
    }
    (terms.stop_price, terms.expires_at, terms.reduce_only) = (None, None, false);
    terms
}

pub fn can_rest(terms: &Terms) -> bool {
    terms.order_type.has_limit() && !matches!(terms.time_in_force, TimeInForce::Ioc | TimeInForce::Fok)
}

/// Whether `price` is as good as `limit`, or better, for an order on this side.
pub fn is_within(side: Side, price: &Decimal, limit: Option<&Decimal>) -> bool {
    limit.is_none_or(|limit| if side == Side::Buy { price <= limit } else { price >= limit })
}
