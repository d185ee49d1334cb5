//! The venue protocol: JSON over HTTP.

use super::retry_after::RetryAfter;
use super::{FeedPage, InDoubt, Pause, RawAnswers, RawRecord, Wire};
use domain::Venue;
use protocol::venue::{Answers, Commands, Generation, Info, Question, Questions, Snapshot};
use reqwest::{Client, Method, RequestBuilder, Response, StatusCode, redirect};
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;
use std::time::Duration;
use store::SendPermit;

/// Many calls can be under way at once, so a reply may be only as long as its call gives cause for.
const REPLY_BYTES: usize = 4 << 20;
const REPLY_BYTES_PER_ITEM: usize = 256 << 10;
const MAX_REPLY_BYTES: usize = 64 << 20;
const LINK_TIMEOUT: Duration = Duration::from_secs(2);
/// For a page of the feed or of a snapshot, which can be long.
const PAGE_TIMEOUT: Duration = Duration::from_secs(15);
/// Below any usual server's limit: a connection that closes as a command is written leaves it UNKNOWN.
const IDLE_CONNECTION: Duration = Duration::from_secs(2);
const UNTRUSTED: &str = "its certificate must name the host in `url`, and come from an authority that the \
                         system trusts or SSL_CERT_FILE holds";

/// What a link is built from. When it changes, the link is built again.
#[derive(Clone, PartialEq, Eq)]
pub struct Address {
    url: String,
    /// A missing token keeps the link down, with this reason, and is looked for again.
    token: Result<Option<String>, String>,
    answer_timeout: Duration,
}

impl Address {
    pub fn of(venue: &Venue) -> Self {
        let token = match (&venue.token_env, &venue.token_file) {
            (Some(name), _) => {
                std::env::var(name).map(Some).map_err(|_| format!("its token variable {name} is not set"))
            }
            (None, Some(path)) => std::fs::read_to_string(path)
                .map(Some)
                .map_err(|error| format!("its token file {path}: {error}")),
            (None, None) => Ok(None),
        };
        let answer_timeout = venue.answer_timeout.to_std().unwrap_or_default();
        Self { url: venue.url.trim_end_matches('/').into(), token, answer_timeout }
    }
}

pub struct Http {
    client: Client,
    address: Address,
    /// After any call was refused.
    refusals: RetryAfter,
    /// The link check and the feed wait only after one of them was refused, so that fills are booked while
    /// commands have to pause.
    polling_refusals: RetryAfter,
}

impl Http {
    pub fn new(address: Address) -> reqwest::Result<Self> {
        // Retries, redirects and proxies could each repeat a command (invariant 3).
        let client = Client::builder()
            .retry(reqwest::retry::never())
            .redirect(redirect::Policy::none())
            .no_proxy()
            .timeout(address.answer_timeout)
            .pool_idle_timeout(IDLE_CONNECTION)
            .build()?;
        Ok(Self { client, address, refusals: RetryAfter::new(), polling_refusals: RetryAfter::new() })
    }

    fn request(&self, method: Method, path: &str) -> Result<RequestBuilder, InDoubt> {
        let request = self.client.request(method, format!("{}/v1/{path}", self.address.url));
        match &self.address.token {
            Ok(Some(token)) => Ok(request.bearer_auth(token.trim())),
            Ok(None) => Ok(request),
            Err(why) => Err(InDoubt(why.clone())),
        }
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

    async fn send(&self, permits: Vec<SendPermit>) -> Result<RawAnswers, InDoubt> {
        let commands = Vec::from_iter(permits.into_iter().map(SendPermit::spend));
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
