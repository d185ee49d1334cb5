//! An order's terms. The parser, the hash, storage, the venue's command, the SDK and the OpenAPI documents
//! all use this one type. `docs/adding-an-order-field.md` has the steps for a new field.

use crate::{Decimal, Timestamp};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// The version of the stored form of an intent. A replica leaves a row alone if the row's format is later
/// than [`LATEST_FORMAT`], so during an upgrade or after a rollback it cannot drop a term that it does not know.
pub type Format = i16;

pub const LATEST_FORMAT: Format = 1;

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Hash,
    Serialize,
    Deserialize,
    ToSchema,
    strum::Display,
    strum::EnumString,
    strum::VariantArray,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Side {
    Buy,
    Sell,
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema, strum::Display, strum::EnumString,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum OrderType {
    Limit,
    Market,
    /// A market order once the price reaches `stop_price`.
    Stop,
    /// A limit order once the price reaches `stop_price`.
    StopLimit,
}

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    ToSchema,
    strum::Display,
    strum::EnumString,
    strum::VariantArray,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum TimeInForce {
    Gtc,
    Ioc,
    Fok,
    /// Until the end of the venue's trading day.
    Day,
    /// Until `expires_at`.
    Gtd,
}

/// What an order asks for.
// A new field must be an `Option` or a `bool`. `None` and `false` are left out of the hash, so the orders that
// are stored already keep theirs.
#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[cfg_attr(not(feature = "exhaustive-terms"), non_exhaustive)]
pub struct OrderTerms {
    pub account: String,
    pub instrument: String,
    pub side: Side,
    pub order_type: OrderType,
    /// In the base asset. Every order has this or `quote_quantity`.
    pub quantity: Option<Decimal>,
    /// In place of `quantity` on a market buy: the most that it may spend, fees aside.
    pub quote_quantity: Option<Decimal>,
    /// The limit or, on a market or stop order, the worst acceptable price.
    pub price: Option<Decimal>,
    /// A stop or stop-limit order is triggered when the market trades at this price, or beyond it.
    pub stop_price: Option<Decimal>,
    pub time_in_force: TimeInForce,
    /// When a `gtd` order expires.
    #[schema(value_type = Option<String>, format = DateTime)]
    pub expires_at: Option<Timestamp>,
    /// The venue rejects the order if it would trade at once.
    #[serde(default)]
    pub post_only: bool,
    /// The venue lets it make the account's position smaller, and never larger.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub reduce_only: bool,
}

impl OrderType {
    pub fn default_time_in_force(self) -> TimeInForce {
        match self {
            Self::Limit | Self::Stop | Self::StopLimit => TimeInForce::Gtc,
            Self::Market => TimeInForce::Ioc,
        }
    }

    /// Whether it must have a price, at which it can rest in the book.
    pub fn has_limit(self) -> bool {
        matches!(self, Self::Limit | Self::StopLimit)
    }

    pub fn is_stop(self) -> bool {
        matches!(self, Self::Stop | Self::StopLimit)
    }
}

impl OrderTerms {
    /// An order with no price, and with every other term at its default.
    pub fn new(
        account: &str,
        instrument: &str,
        side: Side,
        order_type: OrderType,
        quantity: Decimal,
    ) -> Self {
        Self {
            account: account.into(),
            instrument: instrument.into(),
            side,
            order_type,
            quantity: Some(quantity),
            quote_quantity: None,
            price: None,
            stop_price: None,
            time_in_force: order_type.default_time_in_force(),
            expires_at: None,
            post_only: false,
            reduce_only: false,
        }
    }

    /// A market buy that spends at most `sum` of the quote asset.
    pub fn buy_for(account: &str, instrument: &str, sum: Decimal) -> Self {
        let market = Self::new(account, instrument, Side::Buy, OrderType::Market, Decimal::zero());
        Self { quantity: None, quote_quantity: Some(sum), ..market }
    }

    pub fn limit(account: &str, instrument: &str, side: Side, quantity: Decimal, price: Decimal) -> Self {
        Self { price: Some(price), ..Self::new(account, instrument, side, OrderType::Limit, quantity) }
    }

    /// Whether the terms fit together. The error is a field, and the rest of a sentence that begins with its name.
    pub fn check(&self) -> Result<(), (&'static str, &'static str)> {
        let (is_stop, is_gtd) = (self.order_type.is_stop(), self.time_in_force == TimeInForce::Gtd);
        let is_for_a_sum = self.quote_quantity.is_some();
        let is_market_buy = (self.order_type, self.side) == (OrderType::Market, Side::Buy);
        let mistakes = [
            (
                is_for_a_sum && self.quantity.is_some(),
                "quote_quantity",
                "cannot be given together with `quantity`",
            ),
            (is_for_a_sum && !is_market_buy, "quote_quantity", "belongs only to a market buy"),
            (!is_for_a_sum && self.quantity.is_none(), "quantity", "is required"),
            (self.order_type.has_limit() && self.price.is_none(), "price", "is required"),
            (is_stop && self.stop_price.is_none(), "stop_price", "is required in a stop or stop_limit order"),
            (
                !is_stop && self.stop_price.is_some(),
                "stop_price",
                "needs the `order_type` stop or stop_limit",
            ),
            (is_gtd && self.expires_at.is_none(), "expires_at", "is required when `time_in_force` is gtd"),
            (!is_gtd && self.expires_at.is_some(), "expires_at", "needs the `time_in_force` gtd"),
        ];
        let first = mistakes.into_iter().find(|(is_made, ..)| *is_made);
        first.map_or(Ok(()), |(_, field, complaint)| Err((field, complaint)))
    }

    /// The earliest format that can express these terms. The patterns name every field and value, so a new one
    /// does not compile until it has been given a format.
    pub(crate) fn format(&self) -> Format {
        match self {
            Self {
                account: _,
                instrument: _,
                side: Side::Buy | Side::Sell,
                order_type: OrderType::Limit | OrderType::Market | OrderType::Stop | OrderType::StopLimit,
                quantity: _,
                quote_quantity: _,
                price: _,
                stop_price: _,
                time_in_force:
                    TimeInForce::Gtc | TimeInForce::Ioc | TimeInForce::Fok | TimeInForce::Day | TimeInForce::Gtd,
                expires_at: _,
                post_only: _,
                reduce_only: _,
            } => 1,
        }
    }
}
