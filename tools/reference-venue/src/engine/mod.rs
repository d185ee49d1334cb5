//! The matching engine and the rules of the venue protocol.
//!
//! It is pure: no I/O, no clock and no randomness. The same calls always give the same records,
//! which is how the journal rebuilds it and how a simulation can drive it.

mod book;
mod commands;
mod expiry;
mod feed;
mod incoming;
mod interventions;
mod misreport;
mod order;
mod stops;
mod terms;
mod trading;
mod views;

pub use feed::Page;
pub use incoming::IncomingCommand;
pub use interventions::Intervention;
pub use misreport::misstate;
pub use terms::Rejection;

use book::Book;
use domain::{Decimal, PayloadHash, Record, Ref, Timestamp};
use feed::Feed;
use order::{Order, OrderId};
use protocol::faults::Misreport;
use serde::{Deserialize, Serialize};
use serde_json::value::{RawValue, to_raw_value};
use std::collections::{BTreeMap, BTreeSet, HashMap, VecDeque};

/// The holder of one bearer token. Members meet in the order books and share nothing else.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Member(pub u64);

/// The default is a correct venue with no house and no fees.
#[derive(Clone, Debug, Default)]
pub struct Rules {
    /// Endless liquidity at fixed prices, which belongs to no tenant.
    pub house: bool,
    /// The share of a fill's notional that each side pays.
    pub fee_rate: Decimal,
    /// The asset of the fees where a symbol is not a pair. With none, the venue trades only BASE-QUOTE. The first
    /// release did that, and its journals must replay to the same orders.
    pub fee_asset: Option<String>,
    pub no_dedup: bool,
    /// A cancel of an unseen order is `unknown_target`, and fences nothing.
    pub no_fence: bool,
    pub no_void: bool,
    pub ignore_fences: bool,
    pub ignore_expected_version: bool,
    pub ignore_features: bool,
    /// How many more records to leave out of the feeds.
    pub omit_records: u32,
    pub misreport: Option<Misreport>,
    pub omit_unchanged_fees: bool,
    pub respell_feed: bool,
}

#[derive(Default)]
pub struct Engine {
    /// They may change between any two calls.
    pub rules: Rules,
    journal_id: String,
    members: HashMap<Member, MemberState>,
    books: HashMap<String, Book>,
    orders: Vec<Order>,
    /// Stops that a trade has reached, and that are yet to be worked.
    triggered: VecDeque<OrderId>,
    /// The open `day` and `gtd` orders.
    expiries: BTreeSet<(Timestamp, OrderId)>,
    trades: u64,
    generations: u64,
}

/// All that belongs to one member.
#[derive(Default)]
struct MemberState {
    feed: Feed,
    generation: Option<String>,
    tenants: HashMap<String, Tenant>,
}

#[derive(Default)]
struct Tenant {
    // Ordered maps grow without the pause of a rehash, however many refs there are.
    intents: BTreeMap<Ref, Intent>,
    fences: BTreeSet<Ref>,
    open: BTreeSet<OrderId>,
    /// Net quantity by account and instrument.
    positions: BTreeMap<(String, String), Decimal>,
}

struct Intent {
    payload_hash: Option<PayloadHash>,
    claim_epoch: u32,
    effect: Effect,
}

/// What a command came to.
enum Effect {
    Order(OrderId),
    /// A cancel, an amend or a rejection: one version for ever.
    Final {
        record: Box<Record>,
        target: Option<Ref>,
    },
}

impl Engine {
    pub fn new(journal_id: impl Into<String>, rules: Rules) -> Self {
        Self { journal_id: journal_id.into(), rules, ..Self::default() }
    }

    pub fn journal_id(&self) -> &str {
        &self.journal_id
    }

    fn member_state(&mut self, member: Member) -> &mut MemberState {
        self.members.entry(member).or_default()
    }

    fn tenant(&self, member: Member, name: &str) -> Option<&Tenant> {
        self.members.get(&member)?.tenants.get(name)
    }

    fn tenant_mut(&mut self, member: Member, name: &str) -> &mut Tenant {
        self.member_state(member).tenants.entry(name.to_owned()).or_default()
    }

    fn intent(&self, member: Member, tenant: &str, reference: Ref) -> Option<&Intent> {
        self.tenant(member, tenant)?.intents.get(&reference)
    }

    fn move_position(&mut self, member: Member, tenant: &str, position_key: (String, String), by: &Decimal) {
        *self.tenant_mut(member, tenant).positions.entry(position_key).or_default() += by;
    }

    fn report(&mut self, member: Member, record: &Record) {
        match self.rules.omit_records.checked_sub(1) {
            Some(left) => self.rules.omit_records = left,
            None => {
                let json = if self.rules.respell_feed {
                    RawValue::from_string(misreport::respelled(record))
                } else {
                    to_raw_value(record)
                };
                self.member_state(member).feed.push(json.expect("a record is valid JSON"));
            }
        }
    }
}
