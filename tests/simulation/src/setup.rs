//! The tenants, markets and venues that a seed draws.

use crate::Dice;
use chrono::TimeDelta;
use domain::{
    BalanceKey, Contract, Decimal, Feature, Limits, Market, Record, Salt, Settlement, Tenant, TenantId,
    Timestamp, Venue,
};
use protocol::faults::Misreport;
use reference_venue::engine::{Engine, Member, Rules};
use std::collections::BTreeMap;
use strum::VariantArray;

pub const START: Timestamp = Timestamp::from_timestamp_nanos(1_800_000_000_000_000_000);
pub const MEMBER: Member = Member(0);
pub const ACCOUNTS: [&str; 2] = ["main", "side"];
/// A plain market, one with a symbol of its own and perhaps a multiplier, and one that is settled externally.
pub const INSTRUMENTS: [&str; 3] = ["BTC-USD", "ETH/USD", "BTC perp"];
pub const TAGS: [&str; 2] = ["#quotes", "#hedges"];
const TENANTS: [&str; 3] = ["acme", "globex", "initech"];
const VENUES: [&str; 2] = ["north", "south"];

/// A venue, with what the adapter knows of it.
pub struct Exchange {
    pub engine: Engine,
    /// The engines of the journals that it has lost.
    pub lost: Vec<Engine>,
    pub skew: TimeDelta,
    pub withholds_feed: bool,
    pub misreport: Option<Misreport>,
    /// Every record of its present journal, in order.
    pub feed: Vec<Record>,
    /// How much of the feed the adapter has passed on.
    pub forwarded: usize,
    pub resync: Option<Resync>,
}

/// A resync under way, which ends when the feed is recorded up to `end`.
#[derive(Clone, Copy)]
pub struct Resync {
    pub round: i32,
    pub boot: Timestamp,
    pub end: usize,
}

pub fn decimal(text: &str) -> Decimal {
    text.parse().expect("a decimal")
}

/// Once history or a journal is lost, the promise holds only at venues that can void.
pub fn venues(must_void: bool, dice: &mut Dice) -> (Vec<Venue>, Vec<Exchange>) {
    let venue = |name: &str| {
        let rules = Rules {
            fee_rate: decimal(dice.pick(&["0", "0.001"])),
            fee_asset: Some("USD".into()),
            no_dedup: dice.percent(60),
            no_fence: dice.percent(50),
            no_void: !must_void && dice.percent(75),
            omit_unchanged_fees: dice.percent(20),
            respell_feed: dice.percent(20),
            ..Rules::default()
        };
        let venue = Venue {
            name: name.into(),
            url: String::new(),
            test_url: None,
            token_env: None,
            token_file: None,
            allow_plain_http: false,
            link_settings: None,
            answer_timeout: TimeDelta::seconds(5),
            escalate_after: TimeDelta::seconds(30),
            audit_interval: TimeDelta::seconds(30),
            commands_per_second: None,
            halted: false,
            retired: false,
            can_query: dice.percent(70),
            can_fence: !rules.no_fence,
            can_void: !rules.no_void,
            features: Feature::VARIANTS.iter().copied().filter(|_| dice.percent(90)).collect(),
            generation: None,
            link_up_since: Some(START),
            journal_ids: vec![name.into()],
            journal: Some(1),
            synced_boot: None,
            sync_round: 0,
            replaying: false,
        };
        let engine = Engine::new(name, rules);
        (
            venue,
            Exchange {
                engine,
                lost: Vec::new(),
                skew: TimeDelta::zero(),
                withholds_feed: false,
                misreport: None,
                feed: Vec::new(),
                forwarded: 0,
                resync: None,
            },
        )
    };
    VENUES.into_iter().map(venue).unzip()
}

/// A tenant's id is its index.
pub fn tenants(dice: &mut Dice) -> Vec<Tenant> {
    let count = dice.pick(&[1, 2, 2, 3]);
    let tenant = |(name, id): (&str, i32)| Tenant {
        id: TenantId(id),
        name: name.into(),
        salt: Salt::new(&dice.below(1 << 30).to_be_bytes()),
        enforce_funds: dice.percent(80),
        max_unknown: dice.pick(&[2, 1_000, 1_000]),
        orders_per_second: u32::MAX,
        cancels_per_second: u32::MAX,
        max_open_orders: dice.maybe(30, &[2, 4]),
        orders_per_second_per_account: dice.maybe(20, &[2, 5]),
        sandbox: false,
        id_scope: Default::default(),
        allowed_origins: Vec::new(),
        owners: Default::default(),
        retention: Default::default(),
        halted: false,
        halted_accounts: Default::default(),
        markets: INSTRUMENTS.into_iter().map(|name| (name.into(), market(name, dice))).collect(),
    };
    TENANTS.into_iter().zip(0..).take(count).map(tenant).collect()
}

fn market(name: &str, dice: &mut Dice) -> Market {
    let (symbol, contract) = match name {
        "BTC-USD" => (None, Contract::spot("BTC", "USD")),
        "ETH/USD" => (
            Some("ETHUSD"),
            Contract { multiplier: dice.pick(&[1, 2]).into(), ..Contract::spot("ETH", "USD") },
        ),
        _ => {
            (Some("BTC-PERP"), Contract { settlement: Settlement::External, ..Contract::spot("BTC", "USD") })
        }
    };
    let [min_notional, max_notional, max_quantity, price_band] =
        ["20", "203", "2", "0.015"].map(|limit| dice.maybe(15, &[limit]).map(decimal));
    Market {
        symbol: symbol.map(Into::into),
        fee_allowance: decimal(dice.pick(&["0", "0.002"])),
        limits: Limits { min_notional, max_notional, max_quantity, price_band }.if_any(),
        ..Market::new(dice.pick(&VENUES), contract, decimal("0.25"), decimal("0.005"))
    }
}

pub fn fundings(tenants: &[Tenant], dice: &mut Dice) -> BTreeMap<BalanceKey, Decimal> {
    let mut fundings = BTreeMap::new();
    for (tenant, account) in tenants.iter().flat_map(|tenant| ACCOUNTS.map(|account| (tenant, account))) {
        let (account, units) = (tenant.salt.account(account), dice.pick(&[3, 50]));
        for (asset, amount) in [("BTC", units), ("ETH", units), ("USD", units * 100)] {
            fundings.insert(BalanceKey { tenant: tenant.id, account, asset: asset.into() }, amount.into());
        }
    }
    fundings
}
