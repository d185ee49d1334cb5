//! The job's client: it places an order, waits for the venue's acknowledgment, and checks it.

use crate::http::{Http, Reply};
use anyhow::{Context, Result, ensure};
use domain::{Ref, State};
use futures_util::{TryStreamExt, stream};
use hyper::header::{AUTHORIZATION, HeaderValue};
use hyper::http::request::Builder;
use hyper::{Method, StatusCode};
use serde::Deserialize;
use serde::de::IgnoredAny;
use std::cell::Cell;
use std::iter::Sum;
use uuid::Uuid;

pub const ACCOUNTS: u32 = 1_000;

pub fn account(number: u32) -> String {
    format!("acct-{number:04}")
}

pub fn any_account() -> u32 {
    rand::random_range(0..ACCOUNTS)
}

/// About 200 bytes, and the same for both systems.
pub fn order(id: Uuid, account: u32, price: &str) -> String {
    format!(
        r#"{{"intent_id":"{id}","account":"acct-{account:04}","instrument":"BTC-USD","side":"buy","order_type":"limit","time_in_force":"gtc","quantity":"0.0125","price":"{price}"}}"#
    )
}

/// Below the reference venue's house bid, so the order rests there too.
pub const PRICE: &str = "63250.50";

/// A set of random ids in constant space: two tallies are equal only if they counted the same ids.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tally {
    pub count: u64,
    sum: u128,
}

impl Tally {
    pub fn and(self, id: Ref) -> Self {
        Self { count: self.count + 1, sum: self.sum.wrapping_add(u128::from_be_bytes(id.0)) }
    }
}

impl Sum for Tally {
    fn sum<I: Iterator<Item = Self>>(tallies: I) -> Self {
        tallies
            .fold(Self::default(), |a, b| Self { count: a.count + b.count, sum: a.sum.wrapping_add(b.sum) })
    }
}

/// As much of the ledger's reply as the checks need.
#[derive(Deserialize)]
pub struct Intent<'a> {
    pub intent_id: &'a str,
    #[serde(rename = "ref")]
    pub reference: Ref,
    pub state: State,
    pub venue_acknowledgment: Option<IgnoredAny>,
}

#[derive(Deserialize)]
struct BatchResults<'a> {
    #[serde(borrow)]
    results: Vec<BatchResult<'a>>,
}

#[derive(Deserialize)]
struct BatchResult<'a> {
    status: u16,
    #[serde(borrow)]
    body: Intent<'a>,
}

/// The stub venue's answer, which Restate passes on.
#[derive(Deserialize)]
struct PlainAnswer<'a> {
    id: &'a str,
    status: &'a str,
}

pub struct Trader {
    pub http: Http,
    acknowledged: Cell<Tally>,
}

impl Trader {
    pub fn new(http: Http) -> Self {
        Self { http, acknowledged: Cell::default() }
    }

    pub fn acknowledged(&self) -> Tally {
        self.acknowledged.get()
    }

    pub async fn place_on_restate(&self) -> Result<u64> {
        let id = Uuid::new_v4();
        let request =
            self.http.request(Method::POST, "/Orders/place").header("idempotency-key", id.to_string());
        let reply = self.http.send(request, order(id, any_account(), PRICE)).await?.expect(StatusCode::OK)?;
        let answer: PlainAnswer = reply.json()?;
        ensure!(answer.id.parse() == Ok(id) && answer.status == "live", "wrong answer: {}", reply.excerpt());
        self.count(Ref(id.into_bytes()));
        Ok(1)
    }

    pub async fn place(&self) -> Result<u64> {
        self.place_as(Uuid::new_v4(), any_account()).await
    }

    /// Yields 0 if the ledger turned the order away with 429.
    pub async fn place_as(&self, id: Uuid, account: u32) -> Result<u64> {
        self.placed(
            id,
            State::VenueConfirmedLive,
            self.submit("/v1/intents", order(id, account, PRICE)).await?,
        )
    }

    /// For a venue that fills each order on arrival.
    pub async fn place_filling(&self) -> Result<u64> {
        let id = Uuid::new_v4();
        let reply = self.submit("/v1/intents", order(id, any_account(), PRICE)).await?;
        self.placed(id, State::VenueConfirmedFilled, reply)
    }

    /// Asks only for a receipt, as a client does that learns of the acknowledgment from its stream.
    pub async fn place_followed(
        &self,
        id: Uuid,
        acknowledgment: impl Future<Output = Result<()>>,
    ) -> Result<u64> {
        let reply = self.http.post("/v1/intents", order(id, any_account(), PRICE)).await?;
        let reference = reply.expect(StatusCode::ACCEPTED)?.json::<Intent>()?.reference;
        acknowledgment.await?;
        self.count(reference);
        Ok(1)
    }

    /// With `key` in place of the trader's own.
    pub async fn place_with_key(&self, key: &str, account: u32) -> Result<u64> {
        let (id, mut request) = (Uuid::new_v4(), self.waiting_post("/v1/intents"));
        let headers = request.headers_mut().context("the request is malformed")?;
        headers.insert(AUTHORIZATION, format!("Bearer {key}").try_into()?);
        self.placed(id, State::VenueConfirmedLive, self.http.send(request, order(id, account, PRICE)).await?)
    }

    fn placed(&self, id: Uuid, expected: State, reply: Reply) -> Result<u64> {
        if reply.status == StatusCode::TOO_MANY_REQUESTS {
            return Ok(0);
        }
        self.check(id, expected, &reply.expect(StatusCode::ACCEPTED)?.json()?)?;
        Ok(1)
    }

    pub async fn place_batch(&self, size: u64, account: impl Fn() -> u32) -> Result<u64> {
        let ids: Vec<_> = (0..size).map(|_| Uuid::new_v4()).collect();
        let reply = self.submit("/v1/intents/batch", batch(&ids, account)).await?;
        if reply.status == StatusCode::TOO_MANY_REQUESTS {
            return Ok(0);
        }
        let reply = reply.expect(StatusCode::OK)?;
        let BatchResults { results } = reply.json()?;
        ensure!(results.len() == ids.len(), "{} results for {size} orders", results.len());
        for (id, result) in ids.into_iter().zip(results) {
            ensure!(result.status == 202, "an order of a batch got status {}", result.status);
            self.check(id, State::VenueConfirmedLive, &result.body)?;
        }
        Ok(size)
    }

    /// Places exactly `orders`, as quickly as it can.
    pub async fn place_many(&self, orders: u64, account: impl Fn() -> u32) -> Result<()> {
        let sizes = (0..orders).step_by(250).map(|placed| Ok((orders - placed).min(250)));
        let place = async |size| {
            ensure!(self.place_batch(size, &account).await? == size, "the ledger refused a batch");
            Ok(())
        };
        stream::iter(sizes).try_for_each_concurrent(4, place).await
    }

    /// Posts orders, and waits only for their receipts. Some may get a 429.
    pub async fn post_many(&self, orders: usize) -> Result<()> {
        for ids in Vec::from_iter((0..orders).map(|_| Uuid::new_v4())).chunks(1_000) {
            self.http.post("/v1/intents/batch", batch(ids, any_account)).await?.expect(StatusCode::OK)?;
        }
        Ok(())
    }

    /// Returns once the venue has applied the cancel.
    pub async fn cancel(&self, target: Uuid) -> Result<()> {
        let id = Uuid::new_v4();
        let body = format!(r#"{{"intent_id":"{id}","kind":"cancel","target":"{target}"}}"#);
        let reply = self.submit("/v1/intents", body).await?.expect(StatusCode::ACCEPTED)?;
        self.check(id, State::VenueConfirmedApplied, &reply.json()?)
    }

    pub async fn submit(&self, path: &str, body: String) -> Result<Reply> {
        self.http.send(self.waiting_post(path), body).await
    }

    fn waiting_post(&self, path: &str) -> Builder {
        self.http.request(Method::POST, path).header("prefer", HeaderValue::from_static("wait=50"))
    }

    /// Counts the intent if it is the one asked about, and the venue acknowledged it as `expected`.
    pub fn check(&self, id: Uuid, expected: State, intent: &Intent) -> Result<()> {
        ensure!(intent.intent_id.parse() == Ok(id), "the reply is about another intent");
        ensure!(intent.state == expected, "an intent is {:?}, not {expected:?}", intent.state);
        ensure!(intent.venue_acknowledgment.is_some(), "a confirmed intent has no acknowledgment");
        self.count(intent.reference);
        Ok(())
    }

    fn count(&self, id: Ref) {
        self.acknowledged.update(|tally| tally.and(id));
    }
}

pub fn batch(ids: &[Uuid], account: impl Fn() -> u32) -> String {
    let orders: Vec<_> = ids.iter().map(|id| order(*id, account(), PRICE)).collect();
    format!(r#"{{"intents":[{}]}}"#, orders.join(","))
}
