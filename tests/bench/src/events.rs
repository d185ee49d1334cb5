//! A client's side of the event stream.

use crate::http::Http;
use crate::trader::Intent;
use anyhow::{Context, Result, ensure};
use domain::State;
use http_body_util::BodyExt;
use hyper::body::Incoming;
use hyper::{Method, StatusCode};
use std::cell::RefCell;
use std::collections::HashMap;
use std::hash::Hash;
use tokio::sync::oneshot;
use tokio::task::unconstrained;
use uuid::Uuid;

pub struct Events {
    body: Incoming,
    unfinished: Vec<u8>,
}

impl Events {
    /// With an empty cursor, it begins where `path` says, or else now.
    pub async fn open(http: &Http, path: &str, cursor: &str) -> Result<Self> {
        let response = http.open(http.request(Method::GET, path).header("last-event-id", cursor)).await?;
        ensure!(response.status() == StatusCode::OK, "a stream answered {}", response.status());
        Ok(Self { body: response.into_body(), unfinished: Vec::new() })
    }

    /// A cursor from which a stream shows only what happens from now on.
    pub async fn cursor(http: &Http) -> Result<String> {
        Ok(http.get("/v1/intents?limit=1").await?.json::<protocol::client::Listing>()?.event_cursor)
    }

    /// Waits for an event, which must be about an intent.
    pub async fn first(mut self) -> Result<()> {
        loop {
            let frame = self.body.frame().await.context("a stream ended")??;
            self.unfinished.extend_from_slice(&frame.into_data().unwrap_or_default());
            let mut lines = self.unfinished.split_inclusive(|byte| *byte == b'\n');
            if let Some(data) = lines.find_map(|line| line.strip_prefix(b"data:")?.strip_suffix(b"\n")) {
                return serde_json::from_slice::<Intent>(data).map(drop).context("unexpected event");
            }
        }
    }

    /// Waits until the ledger ends the stream.
    pub async fn end(self) -> Result<()> {
        Ok(self.body.collect().await.map(drop)?)
    }

    /// Waits for more of the stream, and passes on the orders that it shows as live.
    pub async fn read(&mut self, mut live: impl FnMut(Uuid)) -> Result<()> {
        self.read_all(|intent| {
            if intent.state == State::VenueConfirmedLive {
                live(intent.intent_id.parse()?);
            }
            Ok(())
        })
        .await
    }

    async fn read_all(&mut self, mut each: impl FnMut(Intent) -> Result<()>) -> Result<()> {
        let frame = self.body.frame().await.context("a stream ended")??;
        self.unfinished.extend_from_slice(&frame.into_data().unwrap_or_default());
        let whole = self.unfinished.iter().rposition(|byte| *byte == b'\n').map_or(0, |last| last + 1);
        for data in
            str::from_utf8(&self.unfinished[..whole])?.lines().filter_map(|line| line.strip_prefix("data:"))
        {
            each(serde_json::from_str(data).with_context(|| format!("unexpected event: {data}"))?)?;
        }
        self.unfinished.drain(..whole);
        Ok(())
    }
}

/// Lets jobs wait for their events, on one stream of the whole tenant.
pub struct Follower<K> {
    /// What an event is awaited under, if it is of the awaited kind.
    key_of: fn(&Intent) -> Option<K>,
    waiting: RefCell<HashMap<K, oneshot::Sender<()>>>,
}

impl<K: Eq + Hash> Follower<K> {
    pub fn new(key_of: fn(&Intent) -> Option<K>) -> Self {
        Self { key_of, waiting: RefCell::default() }
    }

    /// An event counts from this call on, even before the future is polled.
    pub fn event(&self, key: K) -> impl Future<Output = Result<()>> {
        let (sender, event) = oneshot::channel();
        self.waiting.borrow_mut().insert(key, sender);
        async { Ok(event.await?) }
    }

    /// Keeps the stream open for as long as `work` takes.
    pub async fn follow_during<T>(&self, http: &Http, work: impl Future<Output = Result<T>>) -> Result<T> {
        let mut events = Events::open(http, "/v1/events", &Events::cursor(http).await?).await?;
        let wake = |intent: Intent| {
            if let Some(waiter) =
                (self.key_of)(&intent).and_then(|key| self.waiting.borrow_mut().remove(&key))
            {
                waiter.send(()).ok();
            }
            Ok(())
        };
        let follow = async {
            loop {
                events.read_all(wake).await?;
            }
        };
        tokio::select! {
            outcome = work => outcome,
            failure = unconstrained(follow) => failure,
        }
    }
}
