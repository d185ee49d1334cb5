//! The proxy for a venue that speaks the venue protocol.

use super::{Call, Faults, Item, Link};
use anyhow::{Context, Result};
use axum::Router;
use axum::extract::{Query, State};
use axum::http::{Method, StatusCode, Uri};
use domain::Ref;
use protocol::venue::{Answers, Command, Commands, Questions};
use serde::Deserialize;
use serde_json::{Value, json};
use std::sync::Arc;

#[derive(Deserialize)]
struct FeedQuery {
    after: u64,
    wait_ms: u64,
}

type Reply = (StatusCode, String);

pub(super) fn routes(link: Arc<Link>) -> Router {
    Router::new().fallback(relay).with_state(link)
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
            *positions = Vec::from_iter(self.faults.borrow().misstate_snapshot.then_some(phantom));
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
        let reply = self.venue.api()?.call(method, path, body).await?;
        Ok((StatusCode::from_u16(reply.status)?, reply.value))
    }

    async fn pass(&self, is_stalled: impl Fn(&Faults) -> bool) -> Result<()> {
        Ok(self.faults.subscribe().wait_for(|faults| !is_stalled(faults)).await.map(drop)?)
    }
}
