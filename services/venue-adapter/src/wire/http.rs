//! The venue protocol: JSON over HTTP.

use super::retry_after::RetryAfter;
use super::{Address, FeedPage, InDoubt, Pause, Permits, RawAnswers, RawRecord, Wire};
use domain::{Command, IntentKey};
use protocol::topics::Envelope;
use protocol::venue::{Answers, Commands, Generation, Info, Question, Questions, Snapshot};
use reqwest::{Client, Method, RequestBuilder, Response, StatusCode, redirect};
use runtime::Shutdown;
use runtime::tcp::UNTRUSTED;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;
use std::time::Duration;
use store::{SendPermit, Store};

/// Many calls can be under way at once, so a reply may be only as long as its call gives cause for.
const REPLY_BYTES: usize = 4 << 20;
const REPLY_BYTES_PER_ITEM: usize = 256 << 10;
const MAX_REPLY_BYTES: usize = 64 << 20;
const LINK_TIMEOUT: Duration = Duration::from_secs(2);
/// For a page of the feed or of a snapshot, which can be long.
const PAGE_TIMEOUT: Duration = Duration::from_secs(15);
/// Below any usual server's limit: a connection that closes as a command is written leaves it UNKNOWN.
const IDLE_CONNECTION: Duration = Duration::from_secs(2);

pub struct Http {
    venue: String,
    store: Store,
    client: Client,
    address: Address,
    /// After any call was refused.
    refusals: RetryAfter,
    /// The link check and the feed wait only after one of them was refused, so that fills are booked while
    /// commands have to pause.
    polling_refusals: RetryAfter,
}

impl Http {
    pub fn new(venue: &str, address: Address, store: Store) -> reqwest::Result<Self> {
        // Retries, redirects and proxies could each repeat a command (invariant 3).
        let client = Client::builder()
            .retry(reqwest::retry::never())
            .redirect(redirect::Policy::none())
            .no_proxy()
            .timeout(address.answer_timeout)
            .pool_idle_timeout(IDLE_CONNECTION)
            .build()?;
        Ok(Self {
            venue: venue.into(),
            store,
            client,
            address,
            refusals: RetryAfter::new(),
            polling_refusals: RetryAfter::new(),
        })
    }

    fn request(&self, method: Method, path: &str) -> Result<RequestBuilder, InDoubt> {
        let request = self.client.request(method, format!("{}/v1/{path}", self.address.url));
        Ok(self.address.token()?.into_iter().fold(request, RequestBuilder::bearer_auth))
    }

    async fn exchange(&self, request: RequestBuilder) -> Result<Response, InDoubt> {
        Ok(request.send().await.inspect(|response| self.refusals.note(response))?)
    }

    async fn poll(&self, request: RequestBuilder) -> Result<Response, InDoubt> {
        self.polling_refusals.wait().await;
        self.exchange(request).await.inspect(|response| self.polling_refusals.note(response))
    }

    async fn call<T: DeserializeOwned>(&self, request: RequestBuilder, limit: usize) -> Result<T, InDoubt> {
        self.refusals.wait().await;
        parse(&body_of(self.exchange(request).await?, limit).await?)
    }

    async fn answers(
        &self,
        path: &str,
        items: usize,
        body: &(impl serde::Serialize + Sync),
    ) -> Result<RawAnswers, InDoubt> {
        let limit = (REPLY_BYTES + items * REPLY_BYTES_PER_ITEM).min(MAX_REPLY_BYTES);
        let body = body_of(self.exchange(self.request(Method::POST, path)?.json(body)).await?, limit).await?;
        let Answers::<&RawValue> { journal_id, answers } = parse(&body)?;
        let answers = answers.into_iter().map(|answer| serde_json::from_str(answer.get()).ok()).collect();
        Ok(Answers { journal_id, answers })
    }
}

impl Wire for Http {
    const IS_EXCLUSIVE: bool = false;
    const STATES_POSITIONS: bool = true;

    type Call = Vec<SendPermit>;

    async fn stay_connected(&self, stop: &Shutdown) {
        stop.cancelled().await;
    }

    fn pause(&self) -> Pause {
        self.refusals.pause()
    }

    async fn info(&self) -> Result<Info, InDoubt> {
        let response = self.poll(self.request(Method::GET, "info")?.timeout(LINK_TIMEOUT)).await?;
        parse(&body_of(response, REPLY_BYTES).await?)
    }

    async fn new_generation(&self) -> Result<Generation, InDoubt> {
        self.call(self.request(Method::POST, "generation")?.json(&serde_json::Map::new()), REPLY_BYTES).await
    }

    async fn take_permits(&self, commands: &[Envelope<IntentKey>]) -> anyhow::Result<Permits<Self::Call>> {
        let call = self.store.take_permits(&self.venue, commands).await?;
        let generation = call.first().and_then(SendPermit::generation).map(str::to_owned);
        Ok(Permits { ordinals: call.iter().map(|permit| permit.ordinal).collect(), generation, call })
    }

    async fn send(
        &self,
        permits: Self::Call,
        traceparents: Vec<Option<String>>,
    ) -> Result<RawAnswers, InDoubt> {
        let traced = |(permit, traceparent): (SendPermit, _)| Command { traceparent, ..permit.spend() };
        let commands = Vec::from_iter(permits.into_iter().zip(traceparents).map(traced));
        self.answers("commands", commands.len(), &Commands { commands }).await
    }

    async fn query(&self, intents: Vec<Question>) -> Result<RawAnswers, InDoubt> {
        self.refusals.wait().await;
        self.answers("query", intents.len(), &Questions { intents }).await
    }

    async fn fence(&self, intents: Vec<Question>) -> Result<RawAnswers, InDoubt> {
        self.refusals.wait().await;
        self.answers("fence", intents.len(), &Questions { intents }).await
    }

    async fn feed(&self, after: u64, wait: Duration) -> Result<FeedPage, InDoubt> {
        let request = self
            .request(Method::GET, "reports")?
            .query(&[("after", after), ("wait_ms", wait.as_millis() as u64)]);
        let response = self.poll(request.timeout(wait + PAGE_TIMEOUT)).await?;
        if response.status() == StatusCode::GONE {
            return parse(&read(response, MAX_REPLY_BYTES).await?).map(FeedPage::Gap);
        }
        parse(&body_of(response, MAX_REPLY_BYTES).await?).map(FeedPage::Records)
    }

    /// A feed that lags behind the engine looks as if it had ended, so the snapshot is asked.
    async fn present_position(&self, tenant: Option<&str>) -> Result<Option<(String, u64)>, InDoubt> {
        let Some(tenant) = tenant else { return Ok(None) };
        self.snapshot(tenant, None).await.map(|snapshot| Some((snapshot.journal_id, snapshot.as_of)))
    }

    async fn snapshot(&self, tenant: &str, cursor: Option<&str>) -> Result<Snapshot<RawRecord>, InDoubt> {
        let request =
            self.request(Method::GET, "snapshot")?.query(&[("tenant", Some(tenant)), ("cursor", cursor)]);
        self.call(request.timeout(PAGE_TIMEOUT), MAX_REPLY_BYTES).await
    }
}

async fn body_of(response: Response, limit: usize) -> Result<Vec<u8>, InDoubt> {
    match response.status() {
        StatusCode::OK => read(response, limit).await,
        status => Err(InDoubt(format!("the venue answered {status}"))),
    }
}

async fn read(mut response: Response, limit: usize) -> Result<Vec<u8>, InDoubt> {
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await? {
        if body.len() + chunk.len() > limit {
            return Err(InDoubt(format!("the reply is over {} MiB", limit >> 20)));
        }
        if body.len() + chunk.len() > REPLY_BYTES {
            // Doubling on would take up to three times the limit.
            body.reserve_exact(limit - body.len());
        }
        body.extend_from_slice(&chunk);
    }
    Ok(body)
}

/// A parser's message can quote the reply, so only the place is kept.
fn parse<'a, T: serde::Deserialize<'a>>(body: &'a [u8]) -> Result<T, InDoubt> {
    serde_json::from_slice(body).map_err(|error| {
        InDoubt(format!("the reply breaks the protocol at line {}, column {}", error.line(), error.column()))
    })
}

impl From<reqwest::Error> for InDoubt {
    fn from(error: reqwest::Error) -> Self {
        if error.is_timeout() {
            return Self("no answer in time".into());
        }
        let cause = anyhow::Error::from(error.without_url()).root_cause().to_string();
        if cause.contains("certificate verify failed") {
            return Self(format!("{UNTRUSTED}: {cause}"));
        }
        Self(cause)
    }
}
