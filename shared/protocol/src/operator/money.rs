//! The amounts that an operator enters: fundings, transfers, adjustments and reference prices.

use crate::client::Balance;
use domain::{AccountKey, Decimal, Timestamp};
use serde::{Deserialize, Deserializer, Serialize, de};
use serde_json::value::RawValue;
use std::collections::BTreeMap;
use utoipa::openapi::schema::SchemaType;
use utoipa::openapi::{ObjectBuilder, RefOr, Schema, Type};
use utoipa::{PartialSchema, ToSchema};

/// On each side of the point.
pub const MAX_AMOUNT_DIGITS: u32 = 100;

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Funding {
    /// Repeating a funding under the same id moves no more money.
    pub funding_id: String,
    pub account: String,
    pub asset: String,
    /// A negative amount is a withdrawal.
    #[serde(deserialize_with = "amount")]
    #[schema(value_type = Amount)]
    pub amount: Decimal,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Funded {
    pub funding_id: String,
    pub account: String,
    pub asset: String,
    pub amount: Decimal,
    /// It had been booked before.
    pub replayed: bool,
    /// As it stands now.
    pub balance: Balance,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Transfer {
    /// Repeating a transfer under the same id moves no more money.
    pub transfer_id: String,
    pub from: String,
    /// It is created if need be.
    pub to: String,
    pub asset: String,
    /// Above zero.
    #[serde(deserialize_with = "amount")]
    #[schema(value_type = Amount)]
    pub amount: Decimal,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Transferred {
    pub transfer_id: String,
    pub from: String,
    pub to: String,
    pub asset: String,
    pub amount: Decimal,
    /// It had been booked before.
    pub replayed: bool,
    /// As they stand now.
    pub from_balance: Balance,
    pub to_balance: Balance,
}

/// Proposes to close a difference between the ledger's position and the venue's.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Adjustment {
    /// Give this or `account_key`.
    pub account: Option<String>,
    /// As an incident's evidence has it.
    pub account_key: Option<AccountKey>,
    pub instrument: String,
    /// Added to the position: the venue's quantity less the ledger's.
    #[serde(deserialize_with = "amount")]
    #[schema(value_type = Amount)]
    pub quantity: Decimal,
    /// Added to the account's totals, by asset.
    #[serde(default, deserialize_with = "amounts")]
    #[schema(value_type = BTreeMap<String, Amount>)]
    pub balances: BTreeMap<String, Decimal>,
    /// The incident that the approval resolves. The default is the position's open one.
    pub incident: Option<i64>,
    pub evidence: String,
    /// Takes an adjustment that was refused because it leaves a balance below zero. The approver is warned.
    #[serde(default)]
    pub confirm_unusual: bool,
}

/// Prices by market. A market that is left out keeps the price that it has.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[schema(value_type = BTreeMap<String, Amount>)]
pub struct NewPrices(#[serde(deserialize_with = "amounts")] pub BTreeMap<String, Decimal>);

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct ReferencePrices {
    /// By market.
    pub prices: BTreeMap<String, ReferencePrice>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct ReferencePrice {
    pub price: Decimal,
    /// A price band uses it until then.
    #[schema(value_type = String, format = DateTime)]
    pub expires_at: Timestamp,
}

/// An amount in a request.
#[derive(Deserialize)]
struct Amount(#[serde(deserialize_with = "amount")] Decimal);

impl PartialSchema for Amount {
    fn schema() -> RefOr<Schema> {
        ObjectBuilder::new()
            .schema_type(SchemaType::from_iter([Type::String, Type::Number]))
            .description(Some(format!("A decimal with at most {MAX_AMOUNT_DIGITS} digits on each side of the point. It is read exactly.")))
            .examples(["64000.1"])
            .into()
    }
}

impl ToSchema for Amount {}

/// Reads a string or a number, never through a float.
fn amount<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Decimal, D::Error> {
    let raw = Box::<RawValue>::deserialize(deserializer)?;
    Decimal::from_json(&raw, MAX_AMOUNT_DIGITS).map_err(de::Error::custom)
}

fn amounts<'de, D: Deserializer<'de>>(deserializer: D) -> Result<BTreeMap<String, Decimal>, D::Error> {
    let amounts = BTreeMap::<String, Amount>::deserialize(deserializer)?;
    Ok(amounts.into_iter().map(|(asset, Amount(amount))| (asset, amount)).collect())
}
