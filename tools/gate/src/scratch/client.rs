//! A tenant of the scratch ledger, calling the client API as any client would.

use crate::api::{Api, Seen};
use crate::wait::eventually;
use anyhow::Result;
use domain::{Ref, State};
use protocol::client::{History, Intent};
use serde_json::Value;

pub struct Client(pub Api);

/// An intent that the ledger has recorded.
pub struct Submitted {
    pub id: String,
    pub reference: Ref,
    pub request: Value,
    pub receipt: Seen<Intent>,
}

impl Client {
    pub async fn post(&self, request: &Value) -> Result<Seen<String>> {
        self.0.post("/v1/intents", request).await
    }

    pub async fn submit(&self, request: Value) -> Result<Submitted> {
        let receipt = self.post(&request).await?.read::<Intent>(&[200, 202, 422])?;
        let id = receipt.intent_id.clone().unwrap_or_default();
        Ok(Submitted { id, reference: receipt.reference, request, receipt })
    }

    /// Sends the same request again, and requires the same intent.
    pub async fn replay(&self, intent: &Submitted) -> Result<Seen<Intent>> {
        let replay = self.post(&intent.request).await?.read::<Intent>(&[200, 422])?;
        replay.require(replay.reference == intent.reference, "the intent that was recorded first")?;
        Ok(replay)
    }

    pub async fn look_up(&self, intent: &Submitted) -> Result<Seen<String>> {
        self.0.get(&format!("/v1/intents/{}", intent.id)).await
    }

    pub async fn read(&self, intent: &Submitted) -> Result<Seen<Intent>> {
        self.look_up(intent).await?.read(&[200])
    }

    pub async fn history(&self, intent: &Submitted) -> Result<Seen<History>> {
        self.0.get(&format!("/v1/intents/{}/history", intent.id)).await?.read(&[200])
    }

    pub async fn is_now(&self, intent: &Submitted, state: State) -> Result<Seen<Intent>> {
        let seen = self.read(intent).await?;
        seen.require(seen.state == state, format_args!("the state {state}"))?;
        Ok(seen)
    }

    pub async fn verdict(&self, intent: &Submitted) -> Result<Seen<Intent>> {
        self.verdict_or(intent, None).await
    }

    /// Waits for `state`, and fails at once on any other verdict.
    pub async fn reaches(&self, intent: &Submitted, state: State) -> Result<Seen<Intent>> {
        let seen = self.verdict_or(intent, Some(state)).await?;
        seen.require(seen.state == state, format_args!("the state {state}"))?;
        Ok(seen)
    }

    async fn verdict_or(&self, intent: &Submitted, state: Option<State>) -> Result<Seen<Intent>> {
        let expected = state.map_or("a verdict".into(), |state| format!("the state {state}"));
        eventually(async || {
            let seen = self.read(intent).await?;
            seen.require(Some(seen.state) == state || !seen.state.is_unsettled(), &expected)?;
            Ok(seen)
        })
        .await
    }

    pub async fn settles(&self, request: Value, state: State) -> Result<(Submitted, Seen<Intent>)> {
        let intent = self.submit(request).await?;
        let seen = self.reaches(&intent, state).await?;
        Ok((intent, seen))
    }
}
