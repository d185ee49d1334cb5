//! Which images to run, and what the tests do to a container beyond starting it.

use sandbox::SandboxImage;
use std::time::{Duration, Instant};
use testcontainers::bollard::Docker;
use testcontainers::core::client::docker_client_instance;
use testcontainers::core::wait::ExitWaitStrategy;
use testcontainers::core::{ImageReference, Mount, WaitFor};
use testcontainers::runners::AsyncRunner;
use testcontainers::{ContainerAsync, ContainerRequest, GenericImage, Image, ImageExt};

pub const TIMEOUT: Duration = Duration::from_secs(180);

pub type Plan = ContainerRequest<GenericImage>;

pub fn postgres_image() -> Plan {
    image("DEPLOY_POSTGRES_IMAGE", "postgres:17")
}

pub fn kafka_image() -> Plan {
    image("DEPLOY_KAFKA_IMAGE", "apache/kafka:4.1.0")
}

pub fn ledger_image() -> Plan {
    restricted(image("DEPLOY_LEDGER_IMAGE", concat!("intent-ledger:", env!("CARGO_PKG_VERSION"))))
}

pub fn sandbox_image() -> SandboxImage {
    SandboxImage::from_env().unwrap()
}

fn image(variable: &str, default: &str) -> Plan {
    let name = std::env::var(variable).unwrap_or(default.into());
    let reference: ImageReference = name.parse().unwrap_or_else(|error| panic!("{variable}: {error}"));
    labeled(GenericImage::from(reference))
}

/// Whoever finds a container of a killed run can tell whose it is.
fn labeled<I: Image>(plan: impl Into<ContainerRequest<I>>) -> ContainerRequest<I> {
    let label = std::env::var("DEPLOY_LABEL").unwrap_or("intent-ledger.test-deploy=by-hand".into());
    let (key, value) = label.split_once('=').expect("DEPLOY_LABEL is KEY=VALUE");
    plan.into().with_label(key, value).with_startup_timeout(TIMEOUT)
}

/// As under Kubernetes' restricted level, with a read-only root. The user is the image's own.
pub fn restricted<I: Image>(plan: impl Into<ContainerRequest<I>>) -> ContainerRequest<I> {
    labeled(plan).with_readonly_rootfs(true).with_cap_drop("ALL").with_security_opt("no-new-privileges")
}

/// It outlasts a kill, and goes with the container.
pub fn data_volume() -> Mount {
    Mount::volume_mount("", "/data")
}

/// Runs a container to its end, which must be a success, and returns its standard output.
pub async fn run<I: Image>(plan: ContainerRequest<I>) -> String {
    let exit = WaitFor::exit(ExitWaitStrategy::new());
    let container = plan.with_ready_conditions(vec![exit]).start().await.unwrap();
    assert_eq!(container.exit_code().await.unwrap(), Some(0), "{}", logs(&container).await);
    String::from_utf8(container.stdout_to_vec().await.unwrap()).unwrap().trim().into()
}

/// SIGKILL, with no SIGTERM before it.
pub async fn kill<I: Image>(container: &ContainerAsync<I>) {
    docker().await.kill_container(container.id(), None).await.unwrap();
    until("the container has ended", async || !container.is_running().await.unwrap()).await;
    assert_eq!(container.exit_code().await.unwrap(), Some(137));
}

pub async fn docker() -> Docker {
    docker_client_instance().await.unwrap()
}

/// The last lines of each stream.
pub async fn logs<I: Image>(container: &ContainerAsync<I>) -> String {
    let streams = [container.stdout_to_vec().await, container.stderr_to_vec().await];
    let tails = streams.map(|stream| {
        let text = String::from_utf8_lossy(&stream.unwrap_or_default()).into_owned();
        let lines: Vec<_> = text.lines().collect();
        lines[lines.len().saturating_sub(20)..].join("\n")
    });
    tails.join("\n")
}

pub async fn eventually(mut holds: impl AsyncFnMut() -> bool) -> bool {
    let deadline = Instant::now() + TIMEOUT;
    while !holds().await {
        if Instant::now() > deadline {
            return false;
        }
        tokio::time::sleep(Duration::from_millis(100)).await;
    }
    true
}

pub async fn until(what: &str, holds: impl AsyncFnMut() -> bool) {
    assert!(eventually(holds).await, "gave up waiting until {what}");
}
