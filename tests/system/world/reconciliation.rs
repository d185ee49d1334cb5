//! The check that ends a test. What the ledger should show is worked out from the venue's orders alone.

use super::until;
use super::{World, decimal, eventually};
use domain::{Decimal, IncidentKind, Record, Side};
use std::collections::{BTreeMap, BTreeSet};

/// Tenant, account and asset.
type BalanceKey = (String, String, String);
pub(super) type Funding = (BalanceKey, Decimal);

#[derive(Debug, Default, PartialEq)]
struct Money {
    total: Decimal,
    held: Decimal,
}

#[derive(sqlx::FromRow)]
struct Market {
    tenant: String,
    symbol: String,
    base: String,
    quote: String,
    multiplier: String,
    is_spot: bool,
    fee_allowance: String,
}

impl World {
    /// Waits until ledger and venue agree, and checks that nothing arrived twice and no incident opened.
    pub async fn finish(self) {
        self.finish_with_incidents(&[]).await;
    }

    /// The same, with incidents of exactly these kinds.
    pub async fn finish_with_incidents(self, expected: &[IncidentKind]) {
        self.settles().await;
        self.balances_are_their_movements().await;
        for arrival in self.venue.control.arrivals().await.unwrap() {
            assert!(arrival.counts.commands <= 1, "sent more than once: {arrival:?}");
        }
        let incidents: Vec<(String, String)> =
            sqlx::query_as("SELECT kind, detail FROM incident").fetch_all(&self.db).await.unwrap();
        let kinds = BTreeSet::from_iter(incidents.iter().map(|(kind, _)| kind.clone()));
        assert_eq!(kinds, expected.iter().map(ToString::to_string).collect(), "{incidents:?}");
        for replica in self.ledger.replicas() {
            assert!(
                !replica.log().contains("panicked at"),
                "{} panicked:\n{}",
                replica.name(),
                replica.log()
            );
        }
    }

    /// Invariant 14, in one statement, since `intent-ledger verify` would add seconds to every test.
    async fn balances_are_their_movements(&self) {
        let sql = "SELECT asset, sum(amount)::text FROM (
                     SELECT tenant_id, account_key, asset COLLATE \"C\", total AS amount FROM balance
                     UNION ALL SELECT tenant_id, account_key, asset, -amount FROM entry_amount) both_sides
                   GROUP BY tenant_id, account_key, asset HAVING sum(amount) <> 0";
        let unexplained: Vec<(String, String)> = sqlx::query_as(sql).fetch_all(&self.db).await.unwrap();
        assert!(unexplained.is_empty(), "no movement explains {unexplained:?}");
    }

    /// Waits until nothing is unsettled, each order is as the venue has it, and the money is exact.
    pub async fn settles(&self) {
        // Each comparison has the venue list every order, which would hold up a backlog.
        let mut left = self.unsettled().await;
        while left > 20 {
            until("the backlog shrinks", async || self.unsettled().await < left).await;
            left = self.unsettled().await;
        }
        eventually(async || self.compare_with_venue().await).await;
    }

    pub async fn unsettled(&self) -> i64 {
        self.count("SELECT count(*) FROM intent WHERE state IN ('RECEIVED', 'DISPATCHING', 'UNKNOWN')").await
    }

    pub async fn compare_with_venue(&self) -> Result<(), String> {
        let orders = self.venue.control.orders().await.unwrap();
        self.compare_intents(&orders).await?;
        self.compare_money(&orders).await
    }

    async fn compare_intents(&self, orders: &[Record]) -> Result<(), String> {
        let sql = "SELECT replace(ref::text, '-', ''), state::text, coalesce(venue_version, 0) FROM intent \
                   WHERE state IN ('RECEIVED', 'DISPATCHING', 'UNKNOWN') \
                      OR kind = 'place' AND state::text LIKE 'VENUE_CONFIRMED%'";
        let ours = sqlx::query_as(sql).fetch_all(&self.db).await.map_err(|error| error.to_string())?;
        let ours = BTreeSet::<(String, String, i64)>::from_iter(ours);
        let placed = orders.iter().filter(|order| !order.status.state().is_negative());
        let theirs = BTreeSet::from_iter(
            placed.map(|it| (it.reference.to_string(), it.status.state().to_string(), it.version as i64)),
        );
        let some = |a: &BTreeSet<_>, b| format!("{:?}", Vec::from_iter(a.difference(b).take(5)));
        let complaint = || {
            format!("only the ledger has {}, only the venue {}", some(&ours, &theirs), some(&theirs, &ours))
        };
        if ours == theirs { Ok(()) } else { Err(complaint()) }
    }

    async fn compare_money(&self, orders: &[Record]) -> Result<(), String> {
        let sql = "SELECT name AS tenant, coalesce(symbol, instrument) AS symbol, base, quote, multiplier::text,
                     settlement = 'spot' AS is_spot, fee_allowance::text FROM market JOIN tenant ON id = tenant_id";
        let markets: Vec<Market> = sqlx::query_as(sql).fetch_all(&self.db).await.unwrap();
        let mut due = BTreeMap::<BalanceKey, Money>::new();
        for (balance_key, amount) in self.fundings.lock().unwrap().iter() {
            due.entry(balance_key.clone()).or_default().total += amount;
        }
        for order in orders {
            let is_its = |it: &&Market| (&it.tenant, &it.symbol) == (&order.tenant, &order.instrument);
            if let Some(market) = markets.iter().find(is_its) {
                book(&mut due, order, market);
            }
        }
        for ((tenant, account, asset), due) in due {
            let client = [&self.acme, &self.globex].into_iter().find(|client| client.name == tenant);
            let Some(client) = client else { continue };
            let shown = client.for_account(&account).balance(&asset).await;
            if (&shown.total, &shown.held) != (&due.total, &due.held) {
                return Err(format!("{asset} of {tenant}/{account} is {shown:?}, and should be {due:?}"));
            }
        }
        Ok(())
    }
}

fn book(due: &mut BTreeMap<BalanceKey, Money>, order: &Record, market: &Market) {
    let mut post = |asset: &str, total: Decimal, held: Decimal| {
        let money = due.entry((order.tenant.clone(), order.account.clone(), asset.into())).or_default();
        money.total += &total;
        money.held += &held;
    };
    let [quantity, price, filled, notional] =
        [&order.quantity, &order.price, &order.filled_quantity, &order.filled_notional]
            .map(|figure| figure.clone().unwrap_or_default());
    let unfilled = if order.status.state().is_open() { &quantity - &filled } else { Decimal::zero() };
    let (multiplier, with_fees) =
        (decimal(&market.multiplier), &Decimal::from(1) + &decimal(&market.fee_allowance));
    let cost = &notional * &multiplier;
    if market.is_spot && order.side == Some(Side::Buy) {
        post(&market.base, filled, Decimal::zero());
        post(&market.quote, -&cost, &(&(&unfilled * &price) * &multiplier) * &with_fees);
    } else if market.is_spot {
        post(&market.base, -&filled, unfilled);
        post(&market.quote, cost, Decimal::zero());
    }
    for (asset, fee) in order.fees.iter().flatten() {
        post(asset, -fee, Decimal::zero());
    }
}
