//! The sandbox, through the testcontainers module.

use crate::engine::{TIMEOUT, data_volume, docker, kill, restricted, sandbox_image, until};
use crate::traders::buy_one;
use client::operator::OperatorClient;
use client::{Client, State};
use sandbox::{ACCOUNT, Sandbox, SandboxImage, Tenant};
use testcontainers::bollard::models::HealthStatusEnum;
use testcontainers::core::ExecCommand;
use testcontainers::{ContainerRequest, ImageExt};

fn plan(image: SandboxImage) -> ContainerRequest<SandboxImage> {
    restricted(image).with_mount(data_volume())
}

/// Returns the order's id.
async fn fill_an_order(client: &Client) -> String {
    let order = buy_one(ACCOUNT);
    let _ = client.submit(&order).await;
    let verdict = client.verdict(order.id(), TIMEOUT).await;
    assert_eq!(verdict.intent().map(|intent| intent.state), Some(State::VenueConfirmedFilled), "{verdict:?}");
    order.id().into()
}

async fn output_of(sandbox: &Sandbox, command: &[&str]) -> String {
    let mut result = sandbox.container().exec(ExecCommand::new(command.iter().copied())).await.unwrap();
    String::from_utf8(result.stdout_to_vec().await.unwrap()).unwrap()
}

async fn becomes_healthy(sandbox: &Sandbox) {
    let docker = docker().await;
    until("the sandbox is healthy", async || {
        let state = docker.inspect_container(sandbox.container().id(), None).await.unwrap().state.unwrap();
        state.health.unwrap().status == Some(HealthStatusEnum::HEALTHY)
    })
    .await;
}

#[tokio::test]
async fn preset_secrets_work_and_two_sandboxes_share_nothing() {
    let preset = sandbox_image().with_api_key(Tenant::Globex, "our-key").with_operator_token("our-token");
    let (one, other) =
        tokio::join!(Sandbox::start_with(plan(preset)), Sandbox::start_with(plan(sandbox_image())));
    let (one, other) = (one.unwrap(), other.unwrap());

    let id = fill_an_order(&Client::new(one.api_url(), "our-key").unwrap()).await;
    OperatorClient::new(one.console_url(), "our-token").unwrap().whoami().await.unwrap();
    one.client_of(Tenant::Globex).get(&id).await.unwrap();
    assert_eq!(one.client().get(&id).await.unwrap_err().status(), Some(404));

    let stranger = Client::new(other.api_url(), "our-key").unwrap();
    assert_eq!(stranger.get(&id).await.unwrap_err().status(), Some(401));
    assert!(other.venue().arrivals().await.unwrap().is_empty());
    other.operator().whoami().await.unwrap();
}

#[tokio::test]
async fn a_killed_sandbox_comes_back_healthy_with_its_orders_and_stops_cleanly() {
    let sandbox = Sandbox::start_with(plan(sandbox_image())).await.unwrap();
    assert_eq!(output_of(&sandbox, &["id", "-u"]).await.trim(), "65532");
    becomes_healthy(&sandbox).await;
    let id = fill_an_order(&sandbox.client()).await;

    kill(sandbox.container()).await;
    sandbox.container().start().await.unwrap();
    becomes_healthy(&sandbox).await;
    // From inside, since a restart changes mapped ports.
    let history = output_of(&sandbox, &["intent-ledger", "order", "history", &id]).await;
    assert!(history.contains("VENUE_CONFIRMED_FILLED"), "{history}");

    sandbox.container().stop_with_timeout(Some(60)).await.unwrap();
    assert_eq!(sandbox.container().exit_code().await.unwrap(), Some(0));
}

#[tokio::test]
async fn a_failed_start_names_its_cause() {
    let bad_key = sandbox_image().with_api_key(Tenant::Acme, "two words");
    let error = Sandbox::start_with(plan(bad_key)).await.err().unwrap().to_string();
    assert!(error.contains("INTENT_LEDGER_DEV_ACME_KEY must be"), "{error}");
    assert!(!error.contains("two words"));
}
