//! The calls that record something. Each is safe to repeat.

use crate::transport::{Answer, Attempts, segment};
use crate::{Client, Error, Reply, Request};
use domain::Timestamp;
use protocol::client::{BatchResults, CancelAllAfter, MAX_BATCH, Switch};
use reqwest::Method;
use serde::Serialize;

impl Client {
    /// Submits an intent, and repeats it under the same id after a 429, a 5xx or no reply.
    pub async fn submit(&self, request: &Request) -> Reply {
        let mut attempts = self.attempts();
        let answer = attempts.call(Method::POST, "intents", |call| call.json(request)).await;
        Reply::of(answer, attempts.in_doubt())
    }

    /// One reply for each request, in order. Each is judged alone, and only those that were turned
    /// away for now are repeated. More than 1,000 go as several batches, one after another.
    pub async fn submit_batch(&self, requests: &[Request]) -> Vec<Reply> {
        let mut replies = Vec::with_capacity(requests.len());
        for batch in requests.chunks(MAX_BATCH) {
            replies.extend(self.submit_one_batch(batch).await);
        }
        replies
    }

    /// "Not unless it has already gone out." `Rejected` means that the intent will never be sent.
    pub async fn abandon(&self, id: &str) -> Reply {
        let mut attempts = self.attempts();
        let answer = match segment(id) {
            Ok(id) => attempts.call(Method::POST, &format!("intents/{id}/abandon"), |call| call).await,
            Err(error) => Err(error),
        };
        Reply::of(answer, attempts.in_doubt())
    }

    /// A dead man's switch. Unless this is repeated within `seconds`, the ledger cancels the account's orders, or those
    /// with `tag`. Returns when that will be. 0 seconds disarms it.
    pub async fn cancel_all_after(
        &self,
        account: &str,
        tag: Option<&str>,
        seconds: u64,
    ) -> Result<Option<Timestamp>, Error> {
        let path = format!("accounts/{}/cancel-all-after", segment(account)?);
        let body = CancelAllAfter { seconds, tag: tag.map(Into::into) };
        let answer = self.attempts().call(Method::PUT, &path, |call| call.json(&body)).await?;
        Ok(answer.read::<Switch>()?.fires_at)
    }

    async fn submit_one_batch(&self, requests: &[Request]) -> Vec<Reply> {
        let mut attempts = self.attempts();
        let mut replies = post_batch(&mut attempts, &requests.iter().collect::<Vec<_>>()).await;
        loop {
            let (slots, again): (Vec<_>, Vec<_>) = replies
                .iter_mut()
                .zip(requests)
                .filter(|(reply, _)| reply.outcome.error().is_some_and(Error::is_transient))
                .unzip();
            if again.is_empty() || !attempts.pause().await {
                return replies;
            }
            for (slot, reply) in slots.into_iter().zip(post_batch(&mut attempts, &again).await) {
                *slot = reply;
            }
        }
    }
}

async fn post_batch(attempts: &mut Attempts<'_>, intents: &[&Request]) -> Vec<Reply> {
    #[derive(Serialize)]
    struct Batch<'a> {
        intents: &'a [&'a Request],
    }

    let answer = attempts.call(Method::POST, "intents/batch", |call| call.json(&Batch { intents })).await;
    let in_doubt = attempts.in_doubt();
    match answer.and_then(|answer| answer.read()) {
        Ok(BatchResults { results }) if results.len() == intents.len() => results
            .into_iter()
            .map(|item| Answer {
                status: item.status,
                replayed: item.status == 200,
                body: item.body.get().into(),
            })
            .map(|answer| Reply::of(Ok(answer), in_doubt))
            .collect(),
        other => vec![Reply::of(Err(other.err().unwrap_or(Error::Unexpected(200))), in_doubt); intents.len()],
    }
}
