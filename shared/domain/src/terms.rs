//! An order's terms. The parser, the hash, storage, the venue's command, the SDK and the OpenAPI documents
//! all use this one type. `docs/adding-an-order-field.md` has the steps for a new field.

use crate::Decimal;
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
}

/// What an order asks for.
// A new field must be an `Option` or a `bool`. `None` and `false` are left out of the hash, so the orders that
// are stored already keep theirs.
#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[non_exhaustive]
pub struct OrderTerms {
    pub account: String,
    pub instrument: String,
    pub side: Side,
    pub order_type: OrderType,
    pub quantity: Decimal,
    /// The limit or, on a market order, the worst acceptable price.
    pub price: Option<Decimal>,
    pub time_in_force: TimeInForce,
    /// The venue rejects the order if it would trade at once.
    #[serde(default)]
    pub post_only: bool,
}

impl OrderType {
    pub fn default_time_in_force(self) -> TimeInForce {
        match self {
            Self::Limit => TimeInForce::Gtc,
            Self::Market => TimeInForce::Ioc,
        }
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
            quantity,
            price: None,
            time_in_force: order_type.default_time_in_force(),
            post_only: false,
        }
    }

    pub fn limit(account: &str, instrument: &str, side: Side, quantity: Decimal, price: Decimal) -> Self {
        Self { price: Some(price), ..Self::new(account, instrument, side, OrderType::Limit, quantity) }
    }

    /// The earliest format that can express these terms. The patterns name every field and value, so a new one
    /// does not compile until it has been given a format.
    pub(crate) fn format(&self) -> Format {
        match self {
            Self {
                account: _,
                instrument: _,
                side: Side::Buy | Side::Sell,
                order_type: OrderType::Limit | OrderType::Market,
                quantity: _,
                price: _,
                time_in_force: TimeInForce::Gtc | TimeInForce::Ioc | TimeInForce::Fok,
                post_only: _,
            } => 1,
        }
    }
}
