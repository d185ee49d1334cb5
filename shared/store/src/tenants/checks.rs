//! What `tenant apply` refuses, or warns of, because it would be unsafe or would stop trading.

use domain::Market;
use protocol::gate::unmet_controls;
use setup::{MarketKey, Setup};
use std::collections::{BTreeSet, HashMap};
use url::{Host, Url};

/// Why a market cannot be set up as the file has it.
#[derive(Debug, thiserror::Error)]
pub enum Obstacle {
    #[error("names the venue `{0}`, which is neither in the file nor in the ledger")]
    UnknownVenue(String),
    #[error("is at the venue `{0}`, which is retired. Put that venue in the file to bring it back into use")]
    RetiredVenue(String),
    #[error("cannot {0} while it has open orders or unsettled intents")]
    ActiveIntents(String),
    #[error("cannot {0} while an account has a position in it")]
    Positions(String),
    #[error("has the same `symbol` at its venue as the market {0}, so the venue's records could mean either")]
    SharedSymbol(String),
    #[error(
        "must state `fee_allowance`, since its tenant is no sandbox. If it is too low, fees take a fully spent \
         account below zero; write \"0\" if the venue charges none"
    )]
    FeeAllowanceUnstated,
    #[error(
        "trades real money at the venue `{0}`, whose `url` is plain http:// or fix://, so its token and its orders \
         would travel in the clear. Use https:// or fixs://, or set `allow_plain_http = true` on the venue if the network protects them"
    )]
    PlainHttp(String),
}

/// The first unsafe setting that `file` would bring about or leave in place, among the things that it names.
pub(super) fn unsafe_setting(before: &Setup, file: &Setup, after: &Setup) -> Option<(MarketKey, Obstacle)> {
    let mut real_markets = after.markets.iter().filter(|((tenant, _), _)| after.trades_real_money(tenant));
    real_markets.find_map(|(key, market)| {
        let keeps_its_zero = before.trades_real_money(&key.0)
            && before.markets.get(key).is_some_and(|known| known.fee_allowance.is_zero());
        // A market that the file does not list must not carry the sandbox's default into real trading.
        let is_unstated = file.without_fee_allowance.contains(key)
            || (!file.markets.contains_key(key) && market.fee_allowance.is_zero());
        if is_unstated && !keeps_its_zero {
            return Some((key.clone(), Obstacle::FeeAllowanceUnstated));
        }
        let venue = after.venues.get(&market.venue)?;
        let is_named = file.markets.contains_key(key) || file.venues.contains_key(&market.venue);
        (is_named && !venue.allow_plain_http && is_plain_off_loopback(&venue.url))
            .then(|| (key.clone(), Obstacle::PlainHttp(market.venue.clone())))
    })
}

/// A market of the file that has the symbol of another. A disabled market counts, since its orders still get records.
pub(super) fn shared_symbol(file: &Setup, after: &Setup) -> Option<(MarketKey, Obstacle)> {
    let mut owners = HashMap::new();
    after.markets.iter().find_map(|(key, market)| {
        let other = owners.insert((&key.0, &market.venue, market.symbol_or(&key.1)), key)?;
        let (listed, other) = if file.markets.contains_key(key) { (key, other) } else { (other, key) };
        Some((listed.clone(), Obstacle::SharedSymbol(other.1.clone())))
    })
}

fn is_plain_off_loopback(url: &str) -> bool {
    Url::parse(url).is_ok_and(|url| {
        let is_loopback = match url.host() {
            // Under a scheme other than HTTP's, an IPv4 address is not told from a name.
            Some(Host::Domain(name)) => {
                name == "localhost" || name.parse().is_ok_and(|it: std::net::Ipv4Addr| it.is_loopback())
            }
            Some(Host::Ipv4(address)) => address.is_loopback(),
            Some(Host::Ipv6(address)) => address.is_loopback(),
            None => false,
        };
        matches!(url.scheme(), "http" | "fix") && !is_loopback
    })
}

/// Of the markets with a gate result, those that would lose it. A result vouches for one engine.
pub(super) fn voided_results(before: &Setup, after: &Setup, gated: &BTreeSet<MarketKey>) -> Vec<MarketKey> {
    let engine = |setup: &Setup, key| {
        let venue = &setup.markets.get(key)?.venue;
        Some((venue.clone(), setup.venues.get(venue)?.url.clone()))
    };
    gated.iter().filter(|key| engine(before, key) != engine(after, key)).cloned().collect()
}

/// The markets that are new at a venue with a Go, or whose tenant has only now come to need one and to meet its own
/// controls. A market that was merely never drilled stays closed.
pub(super) fn inheriting_markets(
    before: &Setup,
    after: &Setup,
    venues_with_go: &[String],
) -> BTreeSet<MarketKey> {
    let qualifies = |setup: &Setup, tenant: &String| {
        setup
            .tenants
            .get(tenant)
            .is_some_and(|it| !it.sandbox && unmet_controls(&it.owners, it.retention).is_empty())
    };
    let has_go = |venue: &String| {
        venues_with_go.contains(venue)
            && before.venues.get(venue).map(|it| &it.url) == Some(&after.venues[venue].url)
    };
    let mut inheriting = BTreeSet::new();
    for tenant in after.tenants.keys().filter(|tenant| qualifies(after, tenant)) {
        let is_new_tenant = !qualifies(before, tenant);
        for (name, market) in after.markets_of(tenant).filter(|(_, it)| it.enabled && has_go(&it.venue)) {
            let key = (tenant.clone(), name.clone());
            let is_same = |old: &Market| old.enabled && old.venue == market.venue;
            if is_new_tenant || !before.markets.get(&key).is_some_and(is_same) {
                inheriting.insert(key);
            }
        }
    }
    inheriting
}

/// The markets that take orders now, and would not afterwards. `cleared` are those that have passed the gate.
pub(super) fn stopped_markets(
    before: &Setup,
    after: &Setup,
    cleared: &BTreeSet<MarketKey>,
    voided: &[MarketKey],
) -> Vec<MarketKey> {
    let trades = |setup: &Setup, key: &MarketKey, is_cleared: bool| {
        setup.markets.get(key).is_some_and(|market| market.enabled)
            && (is_cleared || !setup.trades_real_money(&key.0))
    };
    let stops = |key: &&MarketKey| {
        let is_cleared = cleared.contains(*key);
        trades(before, key, is_cleared)
            && !trades(after, key, is_cleared && voided.binary_search(key).is_err())
    };
    before.markets.keys().filter(stops).cloned().collect()
}
