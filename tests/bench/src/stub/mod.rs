//! A venue that accepts every order at once, on a thread of its own so that its CPU time shows apart.
//! It speaks the venue protocol to the ledger and `POST /order` to Restate, and swallows OTLP exports.

mod book;
pub mod fix;

use crate::trader::Tally;
use crate::usage::Part;
use anyhow::{Context, Result, bail};
use book::{Book, Command, JOURNAL};
use bytes::Bytes;
use domain::Ref;
use http_body_util::{BodyExt, Full};
use hyper::body::Incoming;
use hyper::header::{CONTENT_TYPE, HeaderValue};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Request, Response, StatusCode};
use hyper_util::rt::TokioIo;
use protocol::venue::{Commands, Questions};
use serde::Deserialize;
use std::convert::Infallible;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;
use tokio::net::TcpListener;
use tokio::sync::{oneshot, watch};
use tokio::time::{sleep, timeout};

pub struct StubVenue {
    pub url: String,
    pub fix_url: String,
    pub thread: Part,
    venue: Arc<Venue>,
    _stop_on_drop: oneshot::Sender<()>,
}

#[derive(Default)]
struct Venue {
    book: Mutex<Book>,
    feed_length: watch::Sender<usize>,
    delay_ms: AtomicU64,
    trace_exports: AtomicU64,
}

#[derive(Deserialize)]
struct PlainOrder<'a> {
    intent_id: &'a str,
}

impl StubVenue {
    pub async fn start() -> Result<Self> {
        let listener = runtime::http::bind(([127, 0, 0, 1], 0).into())?.into_std()?;
        let url = format!("http://{}", listener.local_addr()?);
        let fix_listener = runtime::http::bind(([127, 0, 0, 1], 0).into())?.into_std()?;
        let fix_url = format!("fix://{}", fix_listener.local_addr()?);
        let venue = Arc::new(Venue::default());
        let serving_fix = fix::serve(venue.clone(), fix_listener);
        let ((stop, stopped), (started, thread)) = (oneshot::channel(), oneshot::channel());
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let serving = venue.clone().serve(listener);
        std::thread::Builder::new().name("stub-venue".into()).spawn(move || {
            let _ = started.send(Part::this_thread());
            runtime.spawn(serving);
            runtime.spawn(serving_fix);
            runtime.block_on(stopped)
        })?;
        Ok(Self { url, fix_url, thread: thread.await??, venue, _stop_on_drop: stop })
    }

    pub fn arrivals(&self) -> Tally {
        self.venue.book().arrivals
    }

    /// An order then takes this long to show, in the answer and in the feed alike.
    pub fn delay_answers(&self, milliseconds: u64) {
        self.venue.delay_ms.store(milliseconds, Relaxed);
    }

    /// From now on, every order fills whole as it arrives, with a fee.
    pub fn fill_on_arrival(&self) {
        self.venue.book().fills_on_arrival = true;
    }

    /// Fills the oldest resting order, with a fee, and returns its ref. Only the feed tells of it.
    pub fn fill_oldest(&self) -> Result<Ref> {
        let mut book = self.venue.book();
        let reference = book.fill_oldest()?;
        self.venue.feed_length.send_replace(book.feed_length());
        Ok(reference)
    }

    pub fn open_orders(&self) -> usize {
        self.venue.book().open_orders()
    }

    /// See [`Book::fill`]. Returns the feed's new length.
    pub fn fill(&self, orders: usize, numbers: std::ops::Range<u32>) -> Result<u64> {
        let mut book = self.venue.book();
        book.fill(orders, numbers)?;
        self.venue.feed_length.send_replace(book.feed_length());
        Ok(book.feed_length() as u64)
    }

    pub fn trace_exports(&self) -> u64 {
        self.venue.trace_exports.load(Relaxed)
    }
}

impl Venue {
    fn book(&self) -> MutexGuard<'_, Book> {
        self.book.lock().unwrap_or_else(PoisonError::into_inner)
    }

    async fn serve(self: Arc<Self>, listener: std::net::TcpListener) -> Result<()> {
        let listener = TcpListener::from_std(listener)?;
        loop {
            let (stream, _) = listener.accept().await?;
            stream.set_nodelay(true)?;
            let venue = self.clone();
            let service = service_fn(move |request| venue.clone().respond(request));
            tokio::spawn(http1::Builder::new().serve_connection(TokioIo::new(stream), service));
        }
    }

    async fn respond(
        self: Arc<Self>,
        request: Request<Incoming>,
    ) -> Result<Response<Full<Bytes>>, Infallible> {
        let (status, body) = self.answer(request).await.unwrap_or_else(|error| {
            eprintln!("stub venue: {error:#}");
            (StatusCode::BAD_REQUEST, String::new())
        });
        let mut response = Response::new(Full::new(body.into()));
        *response.status_mut() = status;
        response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
        Ok(response)
    }

    async fn answer(&self, request: Request<Incoming>) -> Result<(StatusCode, String)> {
        let (head, body) = request.into_parts();
        let body = body.collect().await?.to_bytes();
        let parameter = |name: &str| {
            let mut pairs = head.uri.query()?.split('&').filter_map(|pair| pair.split_once('='));
            pairs.find(|(key, value)| *key == name && !value.is_empty()).map(|(_, value)| value)
        };
        let number = |name| parameter(name).map_or(Ok(0), str::parse::<usize>);
        let answer = match head.uri.path() {
            "/order" => {
                self.book().plain_order(serde_json::from_slice::<PlainOrder>(&body)?.intent_id.parse()?)
            }
            "/v1/info" => {
                format!(r#"{{{JOURNAL},"can_query":true,"can_fence":true,"can_void":true,"max_batch":1000}}"#)
            }
            "/v1/generation" => self.book().new_generation(),
            "/v1/commands" => self.commands(&body).await?,
            path @ ("/v1/query" | "/v1/fence") => {
                let questions: Questions = serde_json::from_slice(&body)?;
                self.book().probe(&questions.intents, path == "/v1/fence")?
            }
            "/v1/reports" => return Ok(self.reports(number("after")?, number("wait_ms")?).await),
            "/v1/snapshot" => {
                self.book().snapshot(parameter("tenant").context("no tenant")?, number("cursor")?)
            }
            "/v1/traces" => {
                self.trace_exports.fetch_add(1, Relaxed);
                String::new()
            }
            path => bail!("nothing is at {path}"),
        };
        Ok((StatusCode::OK, answer))
    }

    async fn commands(&self, body: &[u8]) -> Result<String> {
        let delay = Duration::from_millis(self.delay_ms.load(Relaxed));
        if !delay.is_zero() {
            sleep(delay).await;
        }
        let Commands::<Command> { commands } = serde_json::from_slice(body)?;
        let mut book = self.book();
        let answers = book.commands(&commands);
        self.feed_length.send_replace(book.feed_length());
        answers
    }

    async fn reports(&self, after: usize, wait_ms: usize) -> (StatusCode, String) {
        let mut length = self.feed_length.subscribe();
        let _ =
            timeout(Duration::from_millis(wait_ms as u64), length.wait_for(|length| *length != after)).await;
        match self.book().reports(after) {
            Some(page) => (StatusCode::OK, page),
            None => (StatusCode::GONE, format!(r#"{{{JOURNAL},"next":0}}"#)),
        }
    }
}
