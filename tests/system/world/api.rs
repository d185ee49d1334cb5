//! Plain HTTP with no retries, so that a test sees every status as a client would.

use super::wait::TIMEOUT;
use protocol::client::Intent;
use reqwest::header::{CONTENT_TYPE, HeaderMap};
use reqwest::{Method, RequestBuilder};
use serde::de::DeserializeOwned;
use serde_json::Value;
use std::sync::LazyLock;

/// It keeps no connection, since the other end may be killed between two calls.
static HTTP: LazyLock<reqwest::Client> = LazyLock::new(|| {
    reqwest::Client::builder().no_proxy().pool_max_idle_per_host(0).timeout(TIMEOUT * 2).build().unwrap()
});

#[derive(Clone)]
pub struct Api {
    pub url: String,
    /// The API key or the operator's token.
    pub secret: String,
}

#[derive(Clone, Debug)]
pub struct Reply {
    pub status: u16,
    pub headers: HeaderMap,
    pub text: String,
}

impl Api {
    pub fn new(url: &str, secret: &str) -> Self {
        Self { url: url.into(), secret: secret.into() }
    }

    pub fn request(&self, method: Method, path: &str) -> RequestBuilder {
        HTTP.request(method, format!("{}{path}", self.url)).bearer_auth(&self.secret)
    }

    pub async fn get(&self, path: &str) -> Reply {
        Reply::to(self.request(Method::GET, path)).await.unwrap()
    }

    /// `body` is a JSON value, or text to send as it is.
    pub async fn post(&self, path: &str, body: impl ToString) -> Reply {
        self.try_post(path, body).await.unwrap()
    }

    pub async fn put(&self, path: &str, body: impl ToString) -> Reply {
        Reply::to(self.request(Method::PUT, path).body(body.to_string())).await.unwrap()
    }

    pub async fn try_post(&self, path: &str, body: impl ToString) -> reqwest::Result<Reply> {
        let request = self.request(Method::POST, path).header(CONTENT_TYPE, "application/json");
        Reply::to(request.body(body.to_string())).await
    }
}

impl Reply {
    pub async fn to(request: RequestBuilder) -> reqwest::Result<Self> {
        let response = request.send().await?;
        let (status, headers) = (response.status().as_u16(), response.headers().clone());
        Ok(Self { status, headers, text: response.text().await? })
    }

    #[track_caller]
    pub fn expect(self, status: u16) -> Self {
        assert_eq!(self.status, status, "{}", self.text);
        self
    }

    #[track_caller]
    pub fn expect_replay(self) -> Intent {
        assert!(self.headers.get("idempotent-replayed").is_some_and(|value| value == "true"), "{self:?}");
        self.expect(200).read()
    }

    /// A 422 whose intent has a negative verdict for this reason.
    #[track_caller]
    pub fn expect_refusal(self, code: &str) -> Intent {
        let intent: Intent = self.expect(422).read();
        assert!(intent.state.is_negative(), "{intent:?}");
        assert_eq!(intent.reason.as_ref().map(|reason| reason.code.as_str()), Some(code), "{intent:?}");
        intent
    }

    /// A problem document with this status and code.
    #[track_caller]
    pub fn expect_problem(self, status: u16, code: &str) -> Value {
        let problem: Value = self.expect(status).read();
        assert_eq!(problem["code"], code, "{problem}");
        problem
    }

    #[track_caller]
    pub fn read<T: DeserializeOwned>(&self) -> T {
        serde_json::from_str(&self.text).unwrap_or_else(|error| panic!("{error} in {self:?}"))
    }
}
