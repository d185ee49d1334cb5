//! HTTP calls that remember what was sent and what came back, so that each can be shown as evidence.

use anyhow::{Result, anyhow, ensure};
use reqwest::header::CONTENT_TYPE;
use reqwest::{Client, Method, redirect};
use serde::de::DeserializeOwned;
use std::fmt::{self, Display};
use std::ops::Deref;
use std::time::Duration;

const TIMEOUT: Duration = Duration::from_secs(15);
const MAX_REPLY_BYTES: usize = 64 << 20;
const MAX_SHOWN_CHARS: usize = 2_000;

#[derive(Clone)]
pub struct Api {
    url: String,
    token: String,
    http: Client,
}

/// A call and its reply as people read them: clipped, on one line each, and without the token.
#[derive(Clone, Debug)]
pub struct Exchange {
    pub sent: String,
    pub came_back: String,
}

/// Something that a call showed.
pub struct Seen<T> {
    pub value: T,
    pub status: u16,
    pub exchange: Exchange,
}

#[derive(Debug)]
pub struct Mismatch {
    pub expected: String,
    pub exchange: Exchange,
}

impl Api {
    pub fn new(url: &str, token: &str) -> Result<Self> {
        // Nothing may repeat a command. No connection is kept, since its other end may be killed.
        let http = Client::builder().retry(reqwest::retry::never()).redirect(redirect::Policy::none());
        let http = http.no_proxy().pool_max_idle_per_host(0).timeout(TIMEOUT);
        // Loading the system's certificates is slow.
        let http = if url.starts_with("https:") { http } else { http.tls_certs_only([]) };
        Ok(Self { url: url.into(), token: token.into(), http: http.build()? })
    }

    pub fn url(&self) -> &str {
        &self.url
    }

    pub fn token(&self) -> &str {
        &self.token
    }

    pub async fn get(&self, path: &str) -> Result<Seen<String>> {
        self.call(Method::GET, path, String::new()).await
    }

    pub async fn post(&self, path: &str, body: &impl serde::Serialize) -> Result<Seen<String>> {
        self.call(Method::POST, path, serde_json::to_string(body)?).await
    }

    pub async fn call(&self, method: Method, path: &str, body: String) -> Result<Seen<String>> {
        let sent = shown(&format!("{method} {path} {body}"));
        let mut request = self.http.request(method, format!("{}{path}", self.url)).bearer_auth(&self.token);
        if !body.is_empty() {
            request = request.header(CONTENT_TYPE, "application/json").body(body);
        }
        let reply = async {
            let mut response = request.send().await?;
            let mut body = Vec::new();
            while let Some(chunk) = response.chunk().await? {
                body.extend(chunk);
                ensure!(body.len() <= MAX_REPLY_BYTES, "it is over {} MiB", MAX_REPLY_BYTES >> 20);
            }
            Ok((response.status().as_u16(), String::from_utf8(body)?))
        };
        match reply.await {
            Ok((status, value)) => {
                let came_back = shown(&format!("{status} {}", value.replace(&self.token, "<token>")));
                Ok(Seen { value, status, exchange: Exchange { sent, came_back } })
            }
            Err(error) => {
                let came_back = format!("no usable reply: {}", error.root_cause());
                Err(Exchange { sent, came_back }.expected("a reply"))
            }
        }
    }
}

/// A terminal would obey a venue's control characters.
pub fn shown(text: &str) -> String {
    let printable = text.trim().chars().map(|c| if c.is_control() { ' ' } else { c });
    let mut shown = String::from_iter(printable.take(MAX_SHOWN_CHARS));
    shown.extend(text.trim().chars().nth(MAX_SHOWN_CHARS).map(|_| '…'));
    shown
}

impl Exchange {
    pub fn expected(&self, expected: impl Display) -> anyhow::Error {
        anyhow!(Mismatch { expected: shown(&expected.to_string()), exchange: self.clone() })
    }
}

impl<T> Seen<T> {
    pub fn require(&self, holds: bool, expected: impl Display) -> Result<()> {
        if holds { Ok(()) } else { Err(self.exchange.expected(expected)) }
    }

    pub fn showing<U>(&self, value: U) -> Seen<U> {
        Seen { value, status: self.status, exchange: self.exchange.clone() }
    }
}

impl Seen<String> {
    /// The body, if the status is one of `statuses`.
    pub fn read<T: DeserializeOwned>(&self, statuses: &[u16]) -> Result<Seen<T>> {
        let wanted = Vec::from_iter(statuses.iter().map(u16::to_string)).join(" or ");
        self.require(statuses.contains(&self.status), format_args!("status {wanted}"))?;
        let unreadable =
            |error| self.exchange.expected(format_args!("a body as the protocol has it ({error})"));
        Ok(self.showing(serde_json::from_str(&self.value).map_err(unreadable)?))
    }
}

impl<T> Deref for Seen<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

impl Display for Exchange {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "Sent:      {}\nCame back: {}", self.sent, self.came_back)
    }
}

impl Display for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "Expected:  {}\n{}", self.expected, self.exchange)
    }
}

impl std::error::Error for Mismatch {}
