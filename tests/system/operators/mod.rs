//! The operator API and its commands.

mod attesting;
mod running;
mod strangers;

use crate::world::{Submitted, Tenant, World, seconds_from_now, until};
use client::operator::{Attestation, EscalationFilter, OperatorClient};
use serde_json::{Value, json};

/// Its venue cannot fence, so a command that is held back stays UNKNOWN.
pub async fn world_without_fences() -> World {
    World::with(|setup| setup.faults.no_fence = true).await
}

/// Submits an intent that the venue holds back, and waits for its escalation.
pub async fn escalate(world: &World, tenant: &Tenant, mut body: Value) -> Submitted {
    if body["kind"] != "cancel" {
        // Or the venue would reject it as expired when a slow test releases it.
        body["not_after"] = json!(seconds_from_now(3_600));
    }
    world.venue.inject(|faults| faults.hold_commands = 1).await;
    let intent = tenant.place(body).await;
    let alice = alice(world);
    until("it is escalated", async || {
        let queue = alice.escalations(&EscalationFilter::default()).await.unwrap().escalations;
        queue.iter().any(|entry| entry.reference == intent.reference)
    })
    .await;
    intent
}

pub fn alice(world: &World) -> OperatorClient {
    with_token(world, &world.operator.secret)
}

fn with_token(world: &World, token: &str) -> OperatorClient {
    OperatorClient::new(&world.operator.url, token).unwrap()
}

/// The token from `intent-ledger operator WORDS`.
pub async fn token(world: &World, words: &str) -> String {
    world.ledger.run(&Vec::from_iter(["operator"].into_iter().chain(words.split(' ')))).await.unwrap()
}

/// Runs a command that calls the operator API, and returns its output.
pub async fn command(world: &World, token: &str, words: &str) -> String {
    let connection = ["--console-url", &world.operator.url, "--token", token];
    world.ledger.run(&Vec::from_iter(words.split(' ').chain(connection))).await.unwrap()
}

fn fence() -> Attestation {
    Attestation {
        fence: true,
        record: None,
        evidence: "Ticket 4471 at the venue".into(),
        confirm_unusual: false,
    }
}

#[track_caller]
fn status_of<T: std::fmt::Debug>(refused: Result<T, client::Error>) -> u16 {
    refused.unwrap_err().status().unwrap()
}
