//! Finding an intent or an account.

use super::IntentSummary;
use domain::AccountKey;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// It travels in a body, so that a client's id never enters a URL. It has no `Debug`, for the same reason.
#[derive(Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Search {
    /// A ref or its first 8 or more digits, a client's intent id, a venue's order id, or an account's name.
    pub id: String,
    pub tenant: Option<String>,
    /// The account that the id belongs to, for a tenant whose `id_scope` is `account`.
    pub account: Option<String>,
}

/// Each reading of the text has its own list, so that a program never takes one kind of id for another. A list has at
/// most 50.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct Matches {
    /// By whole ref, or by a client's id. Several tenants can have used one id.
    pub intents: Vec<IntentSummary>,
    #[serde(default)]
    pub by_short_ref: Vec<IntentSummary>,
    #[serde(default)]
    pub by_venue_order_id: Vec<IntentSummary>,
    #[serde(default)]
    pub accounts: Vec<AccountMatch>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct AccountMatch {
    pub tenant: String,
    pub account_key: AccountKey,
    /// Its latest 20, newest first.
    pub orders: Vec<IntentSummary>,
}

impl Matches {
    /// The intents that the text names, each with the way in which it does.
    pub fn named(&self) -> impl Iterator<Item = (&'static str, &IntentSummary)> {
        let lists = [
            ("ref or client id", &self.intents),
            ("short ref", &self.by_short_ref),
            ("venue's order id", &self.by_venue_order_id),
        ];
        lists.into_iter().flat_map(|(way, intents)| intents.iter().map(move |intent| (way, intent)))
    }
}
