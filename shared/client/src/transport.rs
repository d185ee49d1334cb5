//! Connections, and the one retry loop.

use crate::Error;
use crate::error::is_transient;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use protocol::client::MAX_WAIT_SECONDS;
use protocol::problem::Problem;
use reqwest::header::{AUTHORIZATION, HeaderMap, HeaderValue, RETRY_AFTER};
use reqwest::{Method, RequestBuilder, Response, Url, redirect, retry};
use serde::de::DeserializeOwned;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(3);
pub(crate) const FIRST_PAUSE: Duration = Duration::from_millis(50);
const LONGEST_PAUSE: Duration = Duration::from_secs(2);

/// One tenant's connection to the ledger. Clones share their connections.
#[derive(Clone)]
pub struct Client {
    http: reqwest::Client,
    urls: Arc<[String]>,
    /// Counts failures; it picks the URL in use.
    turn: Arc<AtomicUsize>,
    deadline: Duration,
    attempt_timeout: Duration,
    retries: bool,
    wait_seconds: u64,
    id_account: Option<Arc<str>>,
}

impl Client {
    pub fn new(url: &str, api_key: &str) -> Result<Self, Error> {
        Self::with_urls([url], api_key)
    }

    /// Several intakes of one ledger. Calls go to the first, and move on when one fails.
    pub fn with_urls(urls: impl IntoIterator<Item: AsRef<str>>, api_key: &str) -> Result<Self, Error> {
        let urls = urls.into_iter().map(|url| base_url(url.as_ref())).collect::<Result<Arc<[_]>, _>>()?;
        if urls.is_empty() {
            return Err(Error::Invalid("a client needs the URL of an intake".into()));
        }
        let mut bearer = HeaderValue::try_from(format!("Bearer {}", api_key.trim()))
            .map_err(|_| Error::Invalid("the API key has a control character".into()))?;
        bearer.set_sensitive(true);
        let http = reqwest::Client::builder()
            .default_headers(HeaderMap::from_iter([(AUTHORIZATION, bearer)]))
            .redirect(redirect::Policy::none())
            .retry(retry::never())
            .no_proxy()
            .connect_timeout(CONNECT_TIMEOUT)
            .build()?;
        Ok(Self {
            http,
            urls,
            turn: Arc::default(),
            deadline: Duration::from_secs(30),
            attempt_timeout: Duration::from_secs(10),
            retries: true,
            wait_seconds: 0,
            id_account: None,
        })
    }

    /// A client whose calls end after this long, retries included, plus any wait. The default is 30 s.
    pub fn deadline(&self, deadline: Duration) -> Self {
        Self { deadline, ..self.clone() }
    }

    /// A client that gives up on one attempt after this long, plus any wait. The default is 10 s.
    pub fn attempt_timeout(&self, attempt_timeout: Duration) -> Self {
        Self { attempt_timeout, ..self.clone() }
    }

    /// A client that makes one attempt for each call.
    pub fn without_retries(&self) -> Self {
        Self { retries: false, ..self.clone() }
    }

    /// A client whose submits and reads wait this long for an intent to leave RECEIVED and DISPATCHING.
    pub fn waiting(&self, wait: Duration) -> Self {
        Self { wait_seconds: (wait.as_secs_f64().ceil() as u64).min(MAX_WAIT_SECONDS), ..self.clone() }
    }

    /// A client whose ids belong to this account. A key of the whole tenant needs it if the tenant's `id_scope` is `account`.
    pub fn ids_of(&self, account: &str) -> Self {
        Self { id_account: Some(account.into()), ..self.clone() }
    }

    pub(crate) fn attempts(&self) -> Attempts<'_> {
        Attempts { client: self, began: Instant::now(), turn: 0, failures: 0, retry_after: Duration::ZERO }
    }
}

fn base_url(text: &str) -> Result<String, Error> {
    let url = Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    let url =
        url.ok_or_else(|| Error::Invalid("the ledger's URL must begin with http:// or https://".into()))?;
    Ok(url.as_str().trim_end_matches('/').into())
}

/// An id or an account as one segment of a path.
pub(crate) fn segment(name: &str) -> Result<String, Error> {
    // URL parsers collapse dot segments even when they are encoded, which would make this another call.
    if matches!(name, "" | "." | "..") {
        return Err(Error::Invalid("an id or an account cannot be empty, \".\" or \"..\"".into()));
    }
    Ok(utf8_percent_encode(name, NON_ALPHANUMERIC).to_string())
}

/// A reply that was read to its end.
#[derive(Clone)]
pub(crate) struct Answer {
    pub status: u16,
    pub replayed: bool,
    pub body: Vec<u8>,
}

impl Answer {
    pub async fn of(response: Response) -> Result<Self, Error> {
        let replayed = response.headers().get("idempotent-replayed").is_some_and(|value| value == "true");
        Ok(Self { status: response.status().as_u16(), replayed, body: response.bytes().await?.into() })
    }

    pub fn read<T: DeserializeOwned>(&self) -> Result<T, Error> {
        let value = matches!(self.status, 200..=202 | 422).then(|| serde_json::from_slice(&self.body).ok());
        value.flatten().ok_or_else(|| self.error())
    }

    pub fn error(&self) -> Error {
        serde_json::from_slice::<Box<Problem>>(&self.body)
            .map_or(Error::Unexpected(self.status), Error::Problem)
    }
}

/// The attempts of one call.
pub(crate) struct Attempts<'a> {
    client: &'a Client,
    began: Instant,
    turn: usize,
    failures: u32,
    retry_after: Duration,
}

impl Attempts<'_> {
    /// Repeats a call until it gets a reply that repeating would not change, or time is up.
    pub async fn call(
        &mut self,
        method: Method,
        path: &str,
        finish: impl Fn(RequestBuilder) -> RequestBuilder,
    ) -> Result<Answer, Error> {
        loop {
            let request = finish(self.request(method.clone(), path)).timeout(self.timeout());
            let answer = match self.send(request).await {
                Ok(response) => Answer::of(response).await,
                Err(error) => Err(error),
            };
            let passing = answer.as_ref().map_or(true, |answer| is_transient(answer.status));
            if !passing || !self.pause().await {
                return answer;
            }
        }
    }

    /// Like [`Self::call`], for a GET whose body is streamed, and so has no time limit.
    pub async fn open(
        &mut self,
        path: &str,
        finish: impl Fn(RequestBuilder) -> RequestBuilder,
    ) -> Result<Response, Error> {
        loop {
            let request = finish(self.request(Method::GET, path));
            let opened = tokio::time::timeout(self.timeout(), async {
                let response = self.send(request).await?;
                if response.status() == 200 { Ok(response) } else { Err(Answer::of(response).await?.error()) }
            });
            match opened.await.unwrap_or_else(|_| Err(Error::NoReply("timed out".into()))) {
                Err(error) if error.is_transient() && self.pause().await => {}
                opened => return opened,
            }
        }
    }

    fn request(&mut self, method: Method, path: &str) -> RequestBuilder {
        let Client { http, urls, turn, wait_seconds, id_account, .. } = self.client;
        self.turn = turn.load(Ordering::Relaxed);
        let names_ids = path.starts_with("intents/") || (path == "intents" && method == Method::POST);
        let request = http.request(method, format!("{}/v1/{path}", urls[self.turn % urls.len()]));
        let request = request.query(&[("account", id_account.as_deref().filter(|_| names_ids))]);
        if *wait_seconds == 0 { request } else { request.header("prefer", format!("wait={wait_seconds}")) }
    }

    async fn send(&mut self, request: RequestBuilder) -> Result<Response, Error> {
        let response = request.send().await?;
        let seconds = response.headers().get(RETRY_AFTER).and_then(|value| value.to_str().ok()?.parse().ok());
        self.retry_after = Duration::from_secs(seconds.unwrap_or(0));
        Ok(response)
    }

    /// Notes a failure and sleeps until the next attempt is due. False if there is to be none.
    pub async fn pause(&mut self) -> bool {
        // Calls that fail together move on by one URL, not by one each.
        let _ =
            self.client.turn.compare_exchange(self.turn, self.turn + 1, Ordering::Relaxed, Ordering::Relaxed);
        let backoff = (FIRST_PAUSE * 2u32.pow(self.failures.min(8))).min(LONGEST_PAUSE);
        let pause = backoff.mul_f64(rand::random_range(0.5..1.0)).max(std::mem::take(&mut self.retry_after));
        self.failures += 1;
        let again = self.client.retries && pause < self.time_left();
        if again {
            tokio::time::sleep(pause).await;
        }
        again
    }

    /// An attempt before the last one has failed.
    pub fn in_doubt(&self) -> bool {
        self.failures > 0
    }

    fn timeout(&self) -> Duration {
        self.client.attempt_timeout.saturating_add(self.wait()).min(self.time_left())
    }

    fn time_left(&self) -> Duration {
        self.client.deadline.saturating_add(self.wait()).saturating_sub(self.began.elapsed())
    }

    fn wait(&self) -> Duration {
        Duration::from_secs(self.client.wait_seconds)
    }
}
