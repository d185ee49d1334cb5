//! The calls that only read. An error here is never a verdict, and that includes `not_found`.

use crate::transport::segment;
use crate::{Client, Doubt, Error, Outcome};
use domain::{State, Step};
use protocol::client::{
    Balance, Balances, Exposure, History, Intent, Listing, Market, Markets, Position, Positions,
};
use reqwest::Method;
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::collections::BTreeMap;
use std::time::{Duration, Instant};

/// `Prefer: wait` does not hold a reply while the state is UNKNOWN, so that state is polled.
const POLL: Duration = Duration::from_millis(250);

/// Which intents to list. The default is all of the tenant's.
#[derive(Clone, Debug, Default, Serialize)]
#[must_use]
pub struct Filter {
    account: Option<String>,
    state: Option<String>,
    tag: Option<String>,
    cursor: Option<String>,
    limit: Option<u32>,
}

impl Filter {
    pub fn account(self, account: &str) -> Self {
        Self { account: Some(account.into()), ..self }
    }

    pub fn state(self, state: State) -> Self {
        Self { state: Some(state.to_string()), ..self }
    }

    /// Every order that can still trade, unsettled ones included.
    pub fn open(self) -> Self {
        Self { state: Some("open".into()), ..self }
    }

    pub fn tag(self, tag: &str) -> Self {
        Self { tag: Some(tag.into()), ..self }
    }

    /// Continues from a page's `next_cursor`.
    pub fn after(self, cursor: &str) -> Self {
        Self { cursor: Some(cursor.into()), ..self }
    }

    /// The most intents on one page.
    pub fn limit(self, limit: u32) -> Self {
        Self { limit: Some(limit), ..self }
    }
}

impl Client {
    pub async fn get(&self, id: &str) -> Result<Intent, Error> {
        self.read(&format!("intents/{}", segment(id)?), &()).await
    }

    /// Reads an intent until it has a verdict, through UNKNOWN too, for at most `timeout`.
    pub async fn verdict(&self, id: &str, timeout: Duration) -> Outcome {
        let began = Instant::now();
        loop {
            let left = timeout.saturating_sub(began.elapsed());
            let outcome = Outcome::of(self.waiting(left).get(id).await, true);
            if !matches!(outcome, Outcome::NoVerdict(Doubt::Recorded(_))) || began.elapsed() + POLL >= timeout
            {
                return outcome;
            }
            tokio::time::sleep(POLL).await;
        }
    }

    /// Oldest step first.
    pub async fn history(&self, id: &str) -> Result<Vec<Step>, Error> {
        Ok(self.read::<History>(&format!("intents/{}/history", segment(id)?), &()).await?.steps)
    }

    /// One page.
    pub async fn list(&self, filter: &Filter) -> Result<Listing, Error> {
        self.read("intents", filter).await
    }

    /// Every page as one, with the first page's `event_cursor`.
    pub async fn list_all(&self, filter: &Filter) -> Result<Listing, Error> {
        let mut all = self.list(filter).await?;
        while let Some(cursor) = all.next_cursor.take() {
            let page = self.list(&filter.clone().after(&cursor)).await?;
            all.intents.extend(page.intents);
            all.next_cursor = page.next_cursor;
        }
        Ok(all)
    }

    /// By asset.
    pub async fn balances(&self, account: &str) -> Result<BTreeMap<String, Balance>, Error> {
        Ok(self.read::<Balances>(&format!("accounts/{}/balances", segment(account)?), &()).await?.balances)
    }

    /// By market.
    pub async fn positions(&self, account: &str) -> Result<BTreeMap<String, Position>, Error> {
        Ok(self.read::<Positions>(&format!("accounts/{}/positions", segment(account)?), &()).await?.positions)
    }

    pub async fn markets(&self) -> Result<Vec<Market>, Error> {
        Ok(self.read::<Markets>("markets", &()).await?.markets)
    }

    pub async fn exposure(&self, account: &str) -> Result<Exposure, Error> {
        self.read(&format!("accounts/{}/exposure", segment(account)?), &()).await
    }

    async fn read<T: DeserializeOwned>(
        &self,
        path: &str,
        query: &(impl Serialize + Sync),
    ) -> Result<T, Error> {
        self.attempts().call(Method::GET, path, |call| call.query(query)).await?.read()
    }
}
