//! Clients that keep ordering, and that repeat each order until the ledger has it.

use crate::stack::ACCOUNT;
use client::{Client, Intent, Request, Side};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;
use tokio::task::JoinSet;

/// The house's ask, so an order that arrives in time fills.
pub const PRICE: i64 = 64_000;
const TRADERS: usize = 4;
const PACE: Duration = Duration::from_millis(100);
/// For each trader. At their pace, that is more than the test has time for.
const MOST_ORDERS: usize = 20_000;

pub fn buy_one(account: &str) -> Request {
    Request::limit(account, "BTC-USD", Side::Buy, 1.into(), PRICE.into())
}

pub struct Traders {
    tasks: JoinSet<Vec<Intent>>,
    stopping: Arc<AtomicBool>,
}

impl Traders {
    pub fn start(client: &Client) -> Self {
        // Short attempts, so that a paused intake gets the same order several times.
        let client = client.attempt_timeout(Duration::from_secs(1)).deadline(crate::engine::TIMEOUT);
        let stopping = Arc::new(AtomicBool::new(false));
        let tasks = (0..TRADERS).map(|_| trade(client.clone(), stopping.clone())).collect();
        Self { tasks, stopping }
    }

    /// Returns each order as the ledger first showed it.
    pub async fn stop(self) -> Vec<Intent> {
        self.stopping.store(true, Ordering::Relaxed);
        self.tasks.join_all().await.concat()
    }
}

async fn trade(client: Client, stopping: Arc<AtomicBool>) -> Vec<Intent> {
    let mut receipts = Vec::new();
    while !stopping.load(Ordering::Relaxed) && receipts.len() < MOST_ORDERS {
        let outcome = client.submit(&buy_one(ACCOUNT)).await.outcome;
        receipts.push(outcome.intent().unwrap_or_else(|| panic!("no receipt: {outcome:?}")).clone());
        tokio::time::sleep(PACE).await;
    }
    receipts
}
