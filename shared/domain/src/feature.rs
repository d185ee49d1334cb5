//! The terms that a venue must declare before an order may use them. A venue skips fields that it does not know,
//! so it would otherwise run a stop as a market order.

use crate::{OrderTerms, OrderType, TimeInForce};
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use utoipa::ToSchema;

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    ToSchema,
    strum::Display,
    strum::EnumString,
    strum::VariantArray,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Feature {
    /// Both `stop` and `stop_limit`.
    Stop,
    Gtd,
    Day,
    QuoteQuantity,
    ReduceOnly,
}

pub type Features = BTreeSet<Feature>;

impl Feature {
    /// The field of an order that asks for it.
    pub(crate) fn field(self) -> &'static str {
        match self {
            Self::Stop => "order_type",
            Self::Gtd | Self::Day => "time_in_force",
            Self::QuoteQuantity => "quote_quantity",
            Self::ReduceOnly => "reduce_only",
        }
    }
}

impl OrderTerms {
    /// The pattern names every field, so a new one does not compile until it has been considered here.
    pub fn features(&self) -> impl Iterator<Item = Feature> + use<> {
        let Self {
            account: _,
            instrument: _,
            side: _,
            order_type,
            quantity: _,
            quote_quantity,
            price: _,
            stop_price: _,
            time_in_force,
            expires_at: _,
            post_only: _,
            reduce_only,
        } = self;
        let of_type = match order_type {
            OrderType::Limit | OrderType::Market => None,
            OrderType::Stop | OrderType::StopLimit => Some(Feature::Stop),
        };
        let of_time = match time_in_force {
            TimeInForce::Gtc | TimeInForce::Ioc | TimeInForce::Fok => None,
            TimeInForce::Day => Some(Feature::Day),
            TimeInForce::Gtd => Some(Feature::Gtd),
        };
        let for_a_sum = quote_quantity.is_some().then_some(Feature::QuoteQuantity);
        [of_type, of_time, for_a_sum, reduce_only.then_some(Feature::ReduceOnly)].into_iter().flatten()
    }
}
