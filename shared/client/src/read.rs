//! The calls that only read. An error here is never a verdict, and that includes `not_found`.

use crate::transport::segment;
use crate::{Client, Doubt, Error, Filter, Outcome};
use domain::{Decimal, Ref, Step, Timestamp};
use protocol::client::{
    Balance, Balances, Exposure, Fills, History, Intent, Listing, Market, Markets, Movements, PastBalances,
    Position, Positions,
};
use reqwest::{Method, RequestBuilder, Response};
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::collections::BTreeMap;
use std::time::{Duration, Instant};

/// `Prefer: wait` does not hold a reply while the state is UNKNOWN, so that state is polled.
const POLL: Duration = Duration::from_millis(250);

/// A CSV file on its way.
pub struct Export(Response);

impl Export {
    /// `None` at its end. A file that is cut short ends with an error instead.
    pub async fn next(&mut self) -> Result<Option<Vec<u8>>, Error> {
        let chunk = tokio::time::timeout(crate::events::SILENCE, self.0.chunk()).await;
        Ok(chunk.map_err(|_| Error::NoReply("timed out".into()))??.map(Into::into))
    }
}

impl Client {
    pub async fn get(&self, id: &str) -> Result<Intent, Error> {
        self.read(&format!("intents/{}", segment(id)?), &()).await
    }

    /// Also reads an order that the venue made, and one whose names are erased.
    pub async fn get_ref(&self, reference: Ref) -> Result<Intent, Error> {
        self.read(&format!("refs/{reference}"), &()).await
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

    /// Its steps, and its whole trail.
    pub async fn trail(&self, id: &str) -> Result<History, Error> {
        self.whole_history(&format!("intents/{}/history", segment(id)?)).await
    }

    pub async fn trail_of_ref(&self, reference: Ref) -> Result<History, Error> {
        self.whole_history(&format!("refs/{reference}/history")).await
    }

    async fn whole_history(&self, path: &str) -> Result<History, Error> {
        let mut all: History = self.read(path, &()).await?;
        while let Some(cursor) = all.next_cursor.take() {
            let page: History = self.read(path, &[("cursor", cursor)]).await?;
            all.trail.extend(page.trail);
            all.next_cursor = page.next_cursor;
        }
        Ok(all)
    }

    /// One page.
    pub async fn fills(&self, filter: &Filter) -> Result<Fills, Error> {
        self.read("fills", filter).await
    }

    /// One page.
    pub async fn movements(&self, filter: &Filter) -> Result<Movements, Error> {
        self.read("movements", filter).await
    }

    /// All that match, as a CSV file.
    pub async fn export_fills(&self, filter: &Filter) -> Result<Export, Error> {
        self.export("fills", filter).await
    }

    pub async fn export_movements(&self, filter: &Filter) -> Result<Export, Error> {
        self.export("movements", filter).await
    }

    async fn export(&self, path: &str, filter: &Filter) -> Result<Export, Error> {
        let open = |call: RequestBuilder| call.query(filter).header("accept", "text/csv");
        self.attempts().open(path, open).await.map(Export)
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

    /// Each asset's total at that time.
    pub async fn balances_at(
        &self,
        account: &str,
        at: Timestamp,
    ) -> Result<BTreeMap<String, Decimal>, Error> {
        let past: PastBalances =
            self.read(&format!("accounts/{}/balances", segment(account)?), &[("at", at)]).await?;
        Ok(past.balances.into_iter().map(|(asset, balance)| (asset, balance.total)).collect())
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
