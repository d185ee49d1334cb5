//! A running sandbox, and the clients that reach it.

use crate::image::{SandboxImage, Tenant, setting};
use client::Client;
use client::faults::{ControlError, VenueControl};
use client::operator::OperatorClient;
use serde::Deserialize;
use std::time::Duration;
use testcontainers::core::{CmdWaitFor, ExecCommand};
use testcontainers::runners::AsyncRunner;
use testcontainers::{ContainerAsync, ContainerRequest, ImageExt, TestcontainersError};

type Result<T, E = TestcontainersError> = std::result::Result<T, E>;

const NETWORK_VARIABLE: &str = "INTENT_LEDGER_SANDBOX_NETWORK";
const START_LIMIT: Duration = Duration::from_secs(120);

/// Dropping it removes the container.
pub struct Sandbox {
    container: ContainerAsync<SandboxImage>,
    info: Info,
}

/// The sandbox's `dev.json`.
#[derive(Deserialize)]
struct Info {
    api_url: String,
    console_url: String,
    venue_url: String,
    operator_token: String,
    tenants: Tenants,
}

#[derive(Deserialize)]
struct Tenants {
    acme: Key,
    globex: Key,
}

#[derive(Deserialize)]
struct Key {
    api_key: String,
}

impl Sandbox {
    /// Returns once an order can reach the venue.
    pub async fn start() -> Result<Self> {
        Self::start_with(SandboxImage::from_env()?).await
    }

    /// Takes a [`SandboxImage`], with any of [`ImageExt`]'s settings. Unless those name a network, it is
    /// the one in `INTENT_LEDGER_SANDBOX_NETWORK`, or else the engine's default.
    pub async fn start_with(request: impl Into<ContainerRequest<SandboxImage>>) -> Result<Self> {
        let mut request = request.into();
        if let (None, Some(network)) = (request.network(), setting(NETWORK_VARIABLE)) {
            request = request.with_network(network);
        }
        let shares_host = request.network() == Some("host");
        if shares_host {
            // No port is mapped there, so the sandbox picks free ones, and keeps to loopback.
            for listener in ["LISTEN", "CONSOLE_LISTEN", "VENUE_LISTEN"] {
                request = request.with_env_var(format!("INTENT_LEDGER_DEV_{listener}"), "127.0.0.1:0");
            }
        }
        let limit = request.startup_timeout().unwrap_or(START_LIMIT);
        let container = request.with_startup_timeout(limit).start().await?;

        let mut info = read_info(&container).await?;
        if !shares_host {
            for url in [&mut info.api_url, &mut info.console_url, &mut info.venue_url] {
                let mapped = container.get_endpoint(port_of(url)?).await;
                *url = format!("http://{}", mapped.map_err(TestcontainersError::other)?);
            }
        }
        Ok(Self { container, info })
    }

    /// The SDK, as the tenant `acme`.
    pub fn client(&self) -> Client {
        self.client_of(Tenant::Acme)
    }

    pub fn client_of(&self, tenant: Tenant) -> Client {
        Client::new(self.api_url(), self.api_key(tenant)).expect("the sandbox has checked its keys")
    }

    pub fn operator(&self) -> OperatorClient {
        OperatorClient::new(self.console_url(), self.operator_token())
            .expect("the sandbox has checked its token")
    }

    /// Every fault, and the counts of what has arrived.
    pub fn venue(&self) -> VenueControl {
        VenueControl::new(self.venue_url(), None)
    }

    /// The venue carries out the next call, and does not answer it. Its feed and queries are silent too,
    /// so the order stays UNKNOWN until [`heal`](Self::heal).
    pub async fn drop_next_answer(&self) -> Result<(), ControlError> {
        let venue = self.venue();
        let injected = venue.inject(|faults| {
            faults.drop_answers = 1;
            faults.withhold_feed = true;
            faults.withhold_probes = true;
        });
        injected.await.map(drop)
    }

    /// Ends every fault of the venue.
    pub async fn heal(&self) -> Result<(), ControlError> {
        self.venue().heal().await
    }

    /// As this process reaches it, like the other URLs.
    pub fn api_url(&self) -> &str {
        &self.info.api_url
    }

    pub fn console_url(&self) -> &str {
        &self.info.console_url
    }

    pub fn venue_url(&self) -> &str {
        &self.info.venue_url
    }

    pub fn api_key(&self, tenant: Tenant) -> &str {
        match tenant {
            Tenant::Acme => &self.info.tenants.acme.api_key,
            Tenant::Globex => &self.info.tenants.globex.api_key,
        }
    }

    pub fn operator_token(&self) -> &str {
        &self.info.operator_token
    }

    /// To pause it, read its logs, or run a command in it.
    pub fn container(&self) -> &ContainerAsync<SandboxImage> {
        &self.container
    }
}

async fn read_info(container: &ContainerAsync<SandboxImage>) -> Result<Info> {
    let command = ExecCommand::new(["sh", "-c", r#"cat "$INTENT_LEDGER_DEV_DIR/dev.json""#]);
    let mut output = container.exec(command.with_cmd_ready_condition(CmdWaitFor::exit_code(0))).await?;
    serde_json::from_slice(&output.stdout_to_vec().await?).map_err(TestcontainersError::other)
}

fn port_of(url: &str) -> Result<u16> {
    let port = url.rsplit_once(':').and_then(|(_, port)| port.parse().ok());
    port.ok_or_else(|| TestcontainersError::other("the sandbox gave an address without a port"))
}
