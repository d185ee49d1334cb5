//! A tenant's table in the OpenAPI document. These types only describe it: the tenant file's reader has the rules.

#![expect(dead_code, reason = "only the derived descriptions are used")]

use domain::{Decimal, Settlement};
use std::collections::BTreeMap;
use utoipa::ToSchema;

#[derive(ToSchema)]
#[schema(examples(json!({
    "sandbox": true,
    "id_scope": "account",
    "markets": {"BTC-USD": {"venue": "sandbox", "tick": "0.01", "lot": "0.0001"}},
})))]
pub struct TenantSettings {
    /// It trades no real money, so its markets need not pass the gate. By default false.
    sandbox: Option<bool>,
    /// By default true.
    enforce_funds: Option<bool>,
    #[schema(minimum = 1, maximum = 1_000_000_000)]
    max_unknown: Option<u32>,
    #[schema(minimum = 1, maximum = 1_000_000_000)]
    orders_per_second: Option<u32>,
    #[schema(minimum = 1, maximum = 1_000_000_000)]
    cancels_per_second: Option<u32>,
    /// For each account.
    #[schema(minimum = 1, maximum = 1_000_000_000)]
    max_open_orders: Option<u32>,
    #[schema(minimum = 1, maximum = 1_000_000_000)]
    orders_per_second_per_account: Option<u32>,
    id_scope: Option<IdScope>,
    /// The web origins whose pages may call the client API, such as `https://app.example.com`.
    #[schema(max_items = 100)]
    allowed_origins: Option<Vec<String>>,
    data_owner: Option<String>,
    on_call_owner: Option<String>,
    order_state_owner: Option<String>,
    retention: Option<RetentionSettings>,
    /// By name.
    markets: Option<BTreeMap<String, MarketSettings>>,
}

/// Whom an intent id belongs to; by default the tenant. It cannot change once the tenant has an intent.
#[derive(ToSchema)]
#[schema(rename_all = "lowercase")]
enum IdScope {
    Tenant,
    Account,
}

/// Each is `forever`, or a duration such as `90d` or `7y`.
#[derive(ToSchema)]
struct RetentionSettings {
    audit_detail: Option<String>,
    personal_data: Option<String>,
}

#[derive(ToSchema)]
struct MarketSettings {
    venue: String,
    /// What the venue calls it. By default its name.
    symbol: Option<String>,
    /// With `quote`, it may be left out if the name has exactly one `-`.
    base: Option<String>,
    quote: Option<String>,
    multiplier: Option<Decimal>,
    settlement: Option<Settlement>,
    tick: Decimal,
    lot: Decimal,
    /// Required outside the sandbox.
    fee_allowance: Option<Decimal>,
    min_notional: Option<Decimal>,
    max_notional: Option<Decimal>,
    max_quantity: Option<Decimal>,
    price_band: Option<Decimal>,
    enabled: Option<bool>,
}
