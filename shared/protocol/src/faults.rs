//! The reference venue's control endpoint: faults to inject, things to make happen, and counts.

use crate::venue::Answer;
use domain::{Decimal, Feature, Kind, Record, Ref, Side};
use serde::{Deserialize, Serialize};

/// `/control/faults`. The default is a healthy venue. A count runs down as its fault fires.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Faults {
    /// Apply the next N calls to `/v1/commands`, and do not answer them.
    pub drop_answers: u32,
    /// The same for this share of all calls, from 0 to 1.
    pub drop_share: f64,
    /// Decides which calls `drop_share` picks.
    pub seed: u64,
    /// Apply the next call to `/v1/commands`, and spoil its answer.
    pub garble: Option<Garble>,
    /// Keep the next N commands unapplied until `/control/release`. Their calls get no answer.
    pub hold_commands: u32,
    /// Hold only commands of this kind.
    pub hold_kind: Option<Kind>,
    /// Apply commands at once, and answer this much later with the records as they were.
    pub delay_ms: u64,
    /// Each call to `/v1/commands` waits this long before it is applied.
    pub call_ms: u64,
    /// And this much longer for each of its commands.
    pub command_ms: u64,
    /// How a call goes unanswered.
    pub silence: Silence,

    /// The feed shows nothing new, and catches up afterwards.
    pub withhold_feed: bool,
    /// Leave the next N records out of the feed for good.
    pub omit_records: u32,
    /// Queries and requests for a fence have no effect and get no answer, and snapshots get a 503.
    pub withhold_probes: bool,
    /// Answer the next N items of queries with `not_found`, whatever the truth.
    pub deny_queries: u32,
    /// The venue protocol answers 503.
    pub link_down: bool,
    /// Every new version of an order is wrong in this way, until `/control/correct` or its next version.
    pub misreport: Option<Misreport>,
    /// A new version of an order leaves `fees` out unless they have changed.
    pub omit_unchanged_fees: bool,
    /// The feed writes amounts as bare numbers, versions as strings, and enum values in upper case.
    pub respell_feed: bool,

    /// A second arrival of a ref is carried out again. Fences and generations still hold.
    pub no_dedup: bool,
    pub no_query: bool,
    pub no_fence: bool,
    pub no_void: bool,
    /// Confirm fences, and carry out fenced commands all the same.
    pub ignore_fences: bool,
    pub ignore_expected_version: bool,
    /// Leave these out of the `features` that `/v1/info` states.
    pub undeclared_features: Vec<Feature>,
    /// Skip `stop_price`, `expires_at` and `reduce_only`, as a venue that does not know them would.
    pub ignore_features: bool,
    /// How far the venue's clock is ahead; negative if behind.
    pub clock_skew_ms: i32,
    /// Refuse a call that would make more than N commands within a second, with 429 and `Retry-After: 1`.
    pub commands_per_second: Option<u32>,
    /// The `max_batch` that `/v1/info` states, in place of 1,000. With 0, it states none.
    pub max_batch: Option<u32>,
}

impl Faults {
    /// The faults that make this another kind of venue. They alone outlast a restart.
    pub fn lasting(&self) -> Self {
        Self {
            no_dedup: self.no_dedup,
            no_query: self.no_query,
            no_fence: self.no_fence,
            no_void: self.no_void,
            ignore_fences: self.ignore_fences,
            ignore_expected_version: self.ignore_expected_version,
            undeclared_features: self.undeclared_features.clone(),
            ignore_features: self.ignore_features,
            clock_skew_ms: self.clock_skew_ms,
            commands_per_second: self.commands_per_second,
            max_batch: self.max_batch,
            ..Self::default()
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Silence {
    /// Close the connection at once.
    #[default]
    Close,
    /// Keep it open until the caller gives up or this setting changes.
    Hang,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Garble {
    /// A 200 whose records have no `version`.
    NoVersion,
    /// A 200 without its last answer.
    TooFew,
    /// A 200 with a web page.
    Html,
    /// A 500.
    ServerError,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Misreport {
    /// `XBTC-ZUSD` for `BTC-USD`.
    Instrument,
    Account,
    Side,
    ZeroNotional,
    ZeroPrice,
}

impl Misreport {
    pub const ALL: [Self; 5] =
        [Self::Instrument, Self::Account, Self::Side, Self::ZeroNotional, Self::ZeroPrice];
}

/// `GET /control/arrivals`.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Arrivals {
    pub arrivals: Vec<Arrival>,
}

/// What has reached the venue about one intent.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Arrival {
    pub tenant: String,
    #[serde(rename = "ref")]
    pub reference: Ref,
    #[serde(flatten)]
    pub counts: Counts,
}

/// Commands that reached the engine are counted over the whole journal, the rest since the start.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Counts {
    /// Every command but the void ones: held, discarded, fenced and repeated ones too.
    pub commands: u32,
    pub voided: u32,
    /// Commands that now wait for `/control/release`.
    pub held: u32,
    /// Orders made. A rejection makes none.
    pub orders: u32,
    pub queries: u32,
    pub fences: u32,
    /// Commands whose call got a 429.
    #[serde(default)]
    pub refused: u32,
    /// Commands, queries and requests for a fence that came before a `Retry-After` had passed.
    #[serde(default)]
    pub early: u32,
}

/// `GET /control/orders`: the latest record of every order, oldest order first.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Orders {
    pub orders: Vec<Record>,
}

/// `POST /control/release` and `/control/discard`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Released {
    /// How many commands were held.
    pub commands: usize,
    /// What the venue would have answered. Empty after a discard.
    pub answers: Vec<Answer>,
}

/// `POST /control/fill`: trade an open order against the house. More than remains is an overfill.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct FillOrder {
    pub tenant: String,
    #[serde(rename = "ref")]
    pub reference: Ref,
    /// By default, all that remains.
    pub quantity: Option<Decimal>,
    /// By default, the order's own.
    pub price: Option<Decimal>,
}

/// `POST /control/bust`: undo a trade, on both of its sides.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct BustTrade {
    pub tenant: String,
    #[serde(rename = "ref")]
    pub reference: Ref,
    /// By default, the order's last fill.
    pub fill_id: Option<String>,
}

/// `POST /control/close`: cancel an open order unasked, or reject it after all.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CloseOrder {
    pub tenant: String,
    #[serde(rename = "ref")]
    pub reference: Ref,
    /// The code of the record's `reason`, such as `self_trade`.
    pub reason: String,
    /// The record's status is `rejected`, in place of `canceled`.
    #[serde(default)]
    pub reject: bool,
}

/// `POST /control/trim`: lower an open order's quantity unasked.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TrimOrder {
    pub tenant: String,
    #[serde(rename = "ref")]
    pub reference: Ref,
    /// The new total, which must be above what has filled.
    pub quantity: Decimal,
}

/// `POST /control/orders`: an order of the venue's own making, such as a liquidation.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct OwnOrder {
    pub tenant: String,
    pub account: String,
    pub instrument: String,
    pub side: Side,
    pub quantity: Decimal,
    /// With a price it is a `gtc` limit order, without one a market order.
    pub price: Option<Decimal>,
}

/// `POST /control/shift`: move a position, and make no record of it.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ShiftPosition {
    pub tenant: String,
    pub account: String,
    pub instrument: String,
    pub by: Decimal,
}

/// `POST /control/price`: someone else trades at this price, which triggers the stops that it reaches.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LastPrice {
    pub instrument: String,
    pub price: Decimal,
}
