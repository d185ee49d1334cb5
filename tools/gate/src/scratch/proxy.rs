//! A loopback proxy between the scratch ledger and the venue. It notes every message, loses or delays
//! those that a drill names, and hides whatever the venue did before the gate came.

use crate::venue::TestVenue;
use anyhow::{Context, Result};
use axum::Router;
use axum::extract::{Query, State};
use axum::http::{Method, StatusCode, Uri};
use domain::Ref;
use protocol::venue::{Answer, Answers, Command, Commands, Outcome, Questions};
use runtime::Shutdown;
use serde::Deserialize;
use serde_json::{Value, json};
use std::net::Ipv4Addr;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use tokio::sync::watch;

/// The default is a healthy link.
#[derive(Clone, Copy, Default)]
pub struct Faults {
    /// Commands stop here, and the call fails. The drill may deliver them later.
    pub hold_commands: bool,
    /// Commands arrive, and the call fails.
    pub lose_answers: bool,
    /// Commands arrive, and their answers wait here.
    pub stall_answers: bool,
    /// Pages of the feed and of the snapshot wait here.
    pub stall_reports: bool,
    pub lose_queries: bool,
    pub lose_fences: bool,
    /// The snapshot shows a position that the ledger does not have.
    pub misstate_position: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Call {
    Command,
    Query,
    Fence,
}

#[derive(Default)]
pub struct Traffic {
    /// Every request of the ledger, as it was written.
    pub requests: Vec<String>,
    commands: Vec<Command>,
    /// Each item of each call, with the venue's answer if it got there and was given one.
    items: Vec<Item>,
}

struct Item {
    call: Call,
    reference: Ref,
    was_delivered: bool,
    answer: Option<Answer>,
}

impl Traffic {
    /// All that the ledger sent, delivered or not.
    pub fn commands(&self, reference: Ref) -> Vec<Command> {
        self.commands.iter().filter(|command| command.reference == reference).cloned().collect()
    }

    pub fn attempts(&self, call: Call, reference: Ref) -> usize {
        self.items(call, reference).count()
    }

    pub fn was_delivered(&self, call: Call, reference: Ref) -> bool {
        self.items(call, reference).any(|item| item.was_delivered)
    }

    pub fn answer(&self, call: Call, reference: Ref) -> Option<Answer> {
        self.items(call, reference).find_map(|item| item.answer.clone())
    }

    pub fn outcome(&self, call: Call, reference: Ref) -> Option<Outcome> {
        self.answer(call, reference).map(|answer| answer.outcome)
    }

    fn items(&self, call: Call, reference: Ref) -> impl Iterator<Item = &Item> {
        self.items.iter().filter(move |item| (item.call, item.reference) == (call, reference))
    }
}

pub struct Proxy {
    pub url: String,
    link: Arc<Link>,
    stop: Shutdown,
}

struct Link {
    venue: Arc<TestVenue>,
    /// Where the feed ended before the first drill.
    feed_start: u64,
    faults: watch::Sender<Faults>,
    traffic: Mutex<Traffic>,
}

#[derive(Deserialize)]
struct FeedQuery {
    after: u64,
    wait_ms: u64,
}

type Reply = (StatusCode, String);

impl Proxy {
    pub async fn before(venue: Arc<TestVenue>) -> Result<Self> {
        // Without a snapshot the feed is read from its beginning, and only the audit's control fails.
        let feed_start = venue.snapshot_page("").await.map_or(0, |page| page.as_of);
        let link =
            Arc::new(Link { venue, feed_start, faults: Default::default(), traffic: Mutex::default() });
        let listener = runtime::http::bind((Ipv4Addr::LOCALHOST, 0).into())?;
        let (url, stop) = (format!("http://{}", listener.local_addr()?), Shutdown::new());
        let routes = Router::new().fallback(relay).with_state(link.clone());
        tokio::spawn(runtime::http::serve(listener, routes, stop.clone()));
        Ok(Self { url, link, stop })
    }

    pub fn inject(&self, change: impl FnOnce(&mut Faults)) {
        self.link.faults.send_modify(change);
    }

    pub fn heal(&self) {
        self.inject(|faults| *faults = Faults::default());
    }

    pub fn traffic(&self) -> MutexGuard<'_, Traffic> {
        self.link.traffic()
    }
}

impl Drop for Proxy {
    fn drop(&mut self) {
        self.stop.cancel();
    }
}

async fn relay(State(link): State<Arc<Link>>, method: Method, uri: Uri, body: String) -> Reply {
    link.traffic().requests.push(format!("{method} {uri} {body}"));
    let path = uri.to_string();
    let reply = match uri.path() {
        "/v1/commands" => link.commands(&path, body).await,
        "/v1/query" => link.questions(Call::Query, &path, body).await,
        "/v1/fence" => link.questions(Call::Fence, &path, body).await,
        "/v1/reports" => link.feed(&uri).await,
        "/v1/snapshot" => link.snapshot(&path).await,
        "/v1/info" | "/v1/generation" => link.forward(method, &path, body).await,
        _ => Ok((StatusCode::NOT_FOUND, String::new())),
    };
    reply.unwrap_or((StatusCode::BAD_GATEWAY, String::new()))
}

impl Link {
    async fn commands(&self, path: &str, body: String) -> Result<Reply> {
        let Commands::<Command> { commands } = serde_json::from_str(&body)?;
        let refs = Vec::from_iter(commands.iter().map(|command| command.reference));
        self.venue.remember(&commands);
        self.traffic().commands.extend(commands);
        let faults = *self.faults.borrow();
        let reply = self.deliver(Call::Command, &refs, faults.hold_commands, path, body).await;
        self.pass(|faults| faults.stall_answers).await?;
        reply.filter(|_| !faults.lose_answers).context("lost")
    }

    async fn questions(&self, call: Call, path: &str, body: String) -> Result<Reply> {
        let Questions { intents } = serde_json::from_str(&body)?;
        let refs = Vec::from_iter(intents.iter().map(|question| question.reference));
        let faults = *self.faults.borrow();
        let is_lost = if call == Call::Query { faults.lose_queries } else { faults.lose_fences };
        self.deliver(call, &refs, is_lost, path, body).await.context("lost")
    }

    async fn deliver(
        &self,
        call: Call,
        refs: &[Ref],
        is_lost: bool,
        path: &str,
        body: String,
    ) -> Option<Reply> {
        let reply = if is_lost { None } else { self.forward(Method::POST, path, body).await.ok() };
        let answers = reply.as_ref().and_then(|(_, body)| serde_json::from_str::<Answers>(body).ok());
        let mut answers = answers.into_iter().flat_map(|reply| reply.answers);
        let item = |&reference| Item { call, reference, was_delivered: !is_lost, answer: answers.next() };
        self.traffic().items.extend(refs.iter().map(item));
        reply
    }

    async fn feed(&self, uri: &Uri) -> Result<Reply> {
        let Query(FeedQuery { after, wait_ms }) = Query::try_from_uri(uri)?;
        let path = format!("/v1/reports?after={}&wait_ms={wait_ms}", after.max(self.feed_start));
        let (status, page) = self.page(&path, "reports").await?;
        Ok((status, page.to_string()))
    }

    async fn snapshot(&self, path: &str) -> Result<Reply> {
        let (status, mut page) = self.page(path, "open_orders").await?;
        let order = &self.venue.order;
        let phantom =
            json!({"account": order.account, "instrument": order.instrument, "net_quantity": order.quantity});
        if let Some(Value::Array(positions)) = page.get_mut("positions") {
            *positions = Vec::from_iter(self.faults.borrow().misstate_position.then_some(phantom));
        }
        Ok((status, page.to_string()))
    }

    /// Of the list `records`, it keeps those that the scratch ledger sent.
    async fn page(&self, path: &str, records: &str) -> Result<(StatusCode, Value)> {
        let (status, body) = self.forward(Method::GET, path, String::new()).await?;
        self.pass(|faults| faults.stall_reports).await?;
        let mut page: Value = serde_json::from_str(&body)?;
        if let Some(Value::Array(records)) = page.get_mut(records) {
            let traffic = self.traffic();
            records.retain(|record| {
                Ref::deserialize(&record["ref"]).is_ok_and(|it| !traffic.commands(it).is_empty())
            });
        }
        Ok((status, page))
    }

    async fn forward(&self, method: Method, path: &str, body: String) -> Result<Reply> {
        let reply = self.venue.api.call(method, path, body).await?;
        Ok((StatusCode::from_u16(reply.status)?, reply.value))
    }

    async fn pass(&self, is_stalled: impl Fn(&Faults) -> bool) -> Result<()> {
        Ok(self.faults.subscribe().wait_for(|faults| !is_stalled(faults)).await.map(drop)?)
    }

    fn traffic(&self) -> MutexGuard<'_, Traffic> {
        self.traffic.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
