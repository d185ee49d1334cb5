//! A ledger that has traded for days. Its closed intents and their books are written in SQL, and its open orders go
//! through the API.

use super::neighbours::{NO_AUDIT, feed_is_recorded};
use crate::bench::Bench;
use crate::systems::{Ledger, Setup, System, TENANT};
use crate::trader::{account, any_account};
use anyhow::Result;
use chrono::{DateTime, SecondsFormat, Utc};
use sqlx::{AssertSqlSafe, query_as, query_scalar, raw_sql};
use std::time::Instant;

/// Few enough for each to have full pages among 100,000 intents.
const TRADING_ACCOUNTS: u32 = 200;
/// In a ledger of any size.
const PARTLY_FILLED: usize = 200;
/// `plan.sql` needs some to share out.
const FEWEST_CLOSED: u64 = 1_000;

pub struct Past {
    pub ledger: Ledger,
    pub intents: u64,
    /// Of closed orders, from all over the past.
    refs: Vec<String>,
    began: DateTime<Utc>,
    ended: DateTime<Utc>,
}

impl Past {
    /// A fiftieth of the intents are open, or more if the warm-up left more.
    pub async fn seed(bench: &Bench, intents: u64) -> Result<Self> {
        let ledger = Ledger::start(bench, Setup::default()).await?;
        let (started, open) = (Instant::now(), ledger.trader().acknowledged().count);
        let more_open = (intents / 50).saturating_sub(open);
        let closed = intents.saturating_sub(open + more_open).max(FEWEST_CLOSED).next_multiple_of(10);
        let run = async |sql: &str| {
            let sql = sql
                .replace(":intents", &closed.to_string())
                .replace(":accounts", &TRADING_ACCOUNTS.to_string());
            raw_sql(AssertSqlSafe(sql)).execute(&ledger.database).await
        };

        let market = |base| {
            format!("[tenants.{TENANT}.markets.{base}-USD]\nvenue = 'bench'\ntick = '0.01'\nlot = '0.0001'\n")
        };
        // The stub venue's snapshot shows no fills, so an audit would dispute them.
        ledger.apply(NO_AUDIT, &["ETH", "UNCOMMON", "RARE"].map(market).concat()).await?;
        ledger.stop().await?;
        run(include_str!("plan.sql")).await?;
        tokio::try_join!(run(include_str!("intents.sql")), run(include_str!("books.sql")))?;

        const REFS: &str =
            "SELECT replace(ref::text, '-', '') FROM past WHERE phase <> 'applied' ORDER BY ref LIMIT 10000";
        const PERIOD: &str = "SELECT min(at), max(at) FROM past";
        let refs = query_scalar(REFS).fetch_all(&ledger.database).await?;
        let (began, ended) = query_as(PERIOD).fetch_one(&ledger.database).await?;
        // A ledger that grew by itself would have been vacuumed along the way.
        run("DROP TABLE past").await?;
        tokio::try_join!(run("VACUUM intent"), run("VACUUM entry, step, event, balance, position"))?;

        ledger.services.start().await?;
        ledger.trader().place_many(more_open, any_account).await?;
        feed_is_recorded(&ledger, ledger.stub()?.fill(PARTLY_FILLED, 1..2)?).await?;
        run("ANALYZE").await?;
        run("CHECKPOINT").await?;
        eprintln!("Seeded a ledger with {intents} intents in {:.0?}", started.elapsed());
        Ok(Self { ledger, intents, refs, began, ended })
    }

    pub fn any_ref(&self) -> &str {
        &self.refs[rand::random_range(0..self.refs.len())]
    }

    /// The time by which this much of the past had gone by.
    pub fn time_at(&self, percent: i32) -> DateTime<Utc> {
        self.began + (self.ended - self.began) * percent / 100
    }
}

pub fn any_trading_account() -> String {
    account(rand::random_range(0..TRADING_ACCOUNTS))
}

pub fn in_query(time: DateTime<Utc>) -> String {
    time.to_rfc3339_opts(SecondsFormat::Secs, true)
}
