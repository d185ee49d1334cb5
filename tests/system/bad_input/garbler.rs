//! Stands between the ledger and the venue, and spoils the replies to chosen calls.

use super::deeply_nested;
use crate::world::{TenantFile, World, until};
use axum::Router;
use axum::body::{Body, Bytes};
use axum::extract::State;
use axum::http::{Method, StatusCode, Uri};
use futures_util::stream;
use serde_json::Value;
use std::collections::HashMap;
use std::convert::Infallible;
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Garbage {
    NotJson,
    Empty,
    Truncated,
    Nested,
    /// Every field is null.
    Nulls,
    /// Every list is null, which is garbage only where the list has to have items.
    NullLists,
    /// The true reply, after more spaces than any reply may have.
    Oversized,
    Endless,
    Dripping,
}

impl Garbage {
    pub const IN_ANY_REPLY: [Self; 8] = [
        Self::NotJson,
        Self::Empty,
        Self::Truncated,
        Self::Nested,
        Self::Nulls,
        Self::Oversized,
        Self::Endless,
        Self::Dripping,
    ];

    /// A drip ends with `lasts`, which spares the test the wait for one more timeout.
    fn instead_of(self, reply: Bytes, lasts: Weak<()>) -> Body {
        static SPACES: [u8; 1 << 20] = [b' '; 1 << 20];
        let spaces = std::iter::repeat(Bytes::from_static(&SPACES));
        let with_nulls = |is_spoiled: fn(&Value) -> bool| {
            let mut fields: serde_json::Map<_, _> = serde_json::from_slice(&reply).unwrap_or_default();
            fields.values_mut().filter(|value| is_spoiled(value)).for_each(|value| *value = Value::Null);
            Value::from(fields).to_string().into()
        };
        match self {
            Self::NotJson => Body::from(&b"\xff\0<html>"[..]),
            Self::Empty => Body::empty(),
            Self::Truncated => reply.slice(..reply.len().saturating_sub(1)).into(),
            Self::Nested => deeply_nested().into(),
            Self::Nulls => with_nulls(|_| true),
            Self::NullLists => with_nulls(Value::is_array),
            Self::Oversized => {
                Body::from_stream(stream::iter(spaces.take(64).chain([reply]).map(Ok::<_, Infallible>)))
            }
            Self::Endless => Body::from_stream(stream::iter(spaces.map(Ok::<_, Infallible>))),
            Self::Dripping => Body::from_stream(stream::unfold(lasts, async |lasts| {
                tokio::time::sleep(Duration::from_millis(100)).await;
                lasts.upgrade().map(|_| (Ok::<_, Infallible>(" "), lasts))
            })),
        }
    }
}

struct Spoiled {
    garbage: Garbage,
    replies: usize,
    lasts: Arc<()>,
}

pub struct Garbler {
    venue_url: String,
    client: reqwest::Client,
    /// By call, such as `query`.
    spoiled: Mutex<HashMap<String, Spoiled>>,
}

impl Garbler {
    /// Returns once the ledger calls the venue through it.
    pub async fn before_venue(world: &World, file: &TenantFile) -> Arc<Self> {
        let client = reqwest::Client::builder().no_proxy().pool_max_idle_per_host(0).build().unwrap();
        let garbler =
            Arc::new(Self { venue_url: world.venue.process.url(), client, spoiled: Mutex::default() });
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let router = Router::new().fallback(pass_on).with_state(garbler.clone());
        tokio::spawn(axum::serve(listener, router).into_future());

        // It has no lists, so this changes nothing.
        garbler.spoil(&["info"], Garbage::NullLists);
        world.ledger.apply(&file.text(&url)).await.unwrap();
        garbler.is_asked_again("info").await;
        garbler.behave();
        garbler
    }

    /// The venue still gets these calls, and acts on them.
    pub fn spoil(&self, calls: &[&str], garbage: Garbage) {
        *self.spoiled.lock().unwrap() = calls
            .iter()
            .map(|call| (call.to_string(), Spoiled { garbage, replies: 0, lasts: Arc::default() }))
            .collect();
    }

    pub fn behave(&self) {
        self.spoiled.lock().unwrap().clear();
    }

    /// Waits until the ledger has had the present garbage in reply to this call, and has come back for more.
    pub async fn is_asked_again(&self, call: &str) {
        let garbage = self.spoiled.lock().unwrap()[call].garbage;
        let what = format!("`{call}` is repeated after {garbage:?}");
        until(&what, async || self.spoiled.lock().unwrap()[call].replies >= 2).await;
    }
}

async fn pass_on(
    State(garbler): State<Arc<Garbler>>,
    method: Method,
    uri: Uri,
    body: Bytes,
) -> (StatusCode, Body) {
    let ask = async {
        let response =
            garbler.client.request(method, format!("{}{uri}", garbler.venue_url)).body(body).send().await?;
        reqwest::Result::Ok((response.status(), response.bytes().await?))
    };
    let Ok((status, reply)) = ask.await else { return (StatusCode::BAD_GATEWAY, Body::empty()) };
    let mut spoiled = garbler.spoiled.lock().unwrap();
    let Some(Spoiled { garbage, replies, lasts }) = spoiled.get_mut(uri.path().trim_start_matches("/v1/"))
    else {
        return (status, reply.into());
    };
    *replies += 1;
    (status, garbage.instead_of(reply, Arc::downgrade(lasts)))
}
