//! `serve`: one service in a process.

use crate::database;
use crate::startup_listener::StartupListener;
use anyhow::{Context, Result, ensure};
use bus::Bus;
use runtime::Shutdown;
use runtime::http::{self, bind};
use runtime::telemetry::{self, LogFormat};
use std::net::SocketAddr;
use std::num::NonZeroU8;
use store::{Connections, Store};
use tokio::net::TcpListener;

#[derive(clap::Args)]
#[command(subcommand_value_name = "SERVICE", subcommand_help_heading = "Services")]
pub struct Serve {
    #[command(subcommand)]
    service: Service,
    /// How logs are written to standard error; RUST_LOG sets their level
    #[arg(long, env = "INTENT_LEDGER_LOG_FORMAT", default_value = "json", ignore_case = true, global = true)]
    log_format: LogFormat,
    /// Threads that run the service; one is fastest unless it has several cores to itself
    #[arg(long, env = "INTENT_LEDGER_THREADS", default_value = "1", global = true, value_name = "N")]
    pub threads: NonZeroU8,
}

#[derive(clap::Subcommand)]
enum Service {
    /// Serve the client API
    Intake {
        /// Where the client API listens
        #[arg(long, env = "INTENT_LEDGER_LISTEN", default_value = "127.0.0.1:8080", value_name = "ADDR")]
        listen: SocketAddr,
        #[command(flatten)]
        stage: Stage,
    },
    /// Publish the outbox to Kafka
    Relay(Stage),
    /// Claim received intents
    Dispatcher(Stage),
    /// Send commands to the venues, and read their feeds
    VenueAdapter(Stage),
    /// Record what the venues say, and resolve doubt
    Reconciler(Stage),
    /// Serve the operator API and its pages
    Console {
        /// Where the console listens
        #[arg(long, env = "INTENT_LEDGER_LISTEN", default_value = "127.0.0.1:8081", value_name = "ADDR")]
        listen: SocketAddr,
        #[command(flatten)]
        base: Base,
        #[command(flatten)]
        settings: console::Settings,
    },
    /// Run a matching engine that speaks the venue protocol
    ReferenceVenue {
        /// Where the venue listens
        #[arg(long, env = "INTENT_LEDGER_LISTEN", default_value = "127.0.0.1:9000", value_name = "ADDR")]
        listen: SocketAddr,
        #[command(flatten)]
        settings: reference_venue::Settings,
    },
}

/// The settings of each service on an order's path.
#[derive(clap::Args)]
struct Stage {
    #[command(flatten)]
    base: Base,
    #[command(flatten)]
    bus: bus::Settings,
}

/// The settings of each service of the ledger.
#[derive(clap::Args)]
struct Base {
    #[command(flatten)]
    database: store::Settings,
    /// Where /healthz, /readyz and /metrics are served [default: nowhere]
    #[arg(long, env = "INTENT_LEDGER_OPS_LISTEN", value_name = "ADDR")]
    ops_listen: Option<SocketAddr>,
    /// The most connections to PostgreSQL for reads [default: 1 to 3, by service]
    #[arg(long, env = "INTENT_LEDGER_READ_CONNECTIONS", value_name = "N")]
    read_connections: Option<NonZeroU8>,
    /// Its /metrics has the gauges that are read from Postgres.
    #[arg(skip)]
    has_state_gauges: bool,
}

/// What a stage is not ready without, besides being able to commit. One venue, tenant or topic is never among it.
#[derive(Clone, Copy)]
struct Needs {
    kafka: bool,
    reads: bool,
}

impl Needs {
    /// It gives receipts without Kafka, and while a tenant's listings occupy the connections for reads.
    const INTAKE: Self = Self { kafka: false, reads: false };
    const DISPATCHER: Self = Self { kafka: true, reads: false };
    const ALL: Self = Self { kafka: true, reads: true };
}

impl Serve {
    pub async fn run(self) -> Result<()> {
        let name = self.service.name();
        let telemetry = telemetry::init(name, self.log_format)?;
        runtime::raise_open_file_limit();
        tracing::info!(service = name, version = env!("CARGO_PKG_VERSION"), "starting");
        check_authorities()?;
        let result = self.service.run(runtime::shutdown_on_signals()).await;
        telemetry.flush().await;
        result
    }
}

impl Service {
    fn name(&self) -> &'static str {
        match self {
            Self::Intake { .. } => "intake",
            Self::Relay(_) => "relay",
            Self::Dispatcher(_) => "dispatcher",
            Self::VenueAdapter(_) => "venue-adapter",
            Self::Reconciler(_) => "reconciler",
            Self::Console { .. } => "console",
            Self::ReferenceVenue { .. } => "reference-venue",
        }
    }

    async fn run(self, shutdown: Shutdown) -> Result<()> {
        match self {
            Self::Intake { listen, stage } => {
                let listener = StartupListener::start(listen_on(listen)?)?;
                let intake = async |store, bus, shutdown| {
                    intake::run(store, bus, listener.into_listener()?, shutdown).await
                };
                stage.run(intake, intake::CONNECTIONS, Needs::INTAKE, shutdown).await
            }
            Self::Relay(stage) => stage.run(relay::run, relay::CONNECTIONS, Needs::ALL, shutdown).await,
            Self::Dispatcher(stage) => {
                stage.run(dispatcher::run, dispatcher::CONNECTIONS, Needs::DISPATCHER, shutdown).await
            }
            Self::VenueAdapter(stage) => {
                stage.run(venue_adapter::run, venue_adapter::CONNECTIONS, Needs::ALL, shutdown).await
            }
            Self::Reconciler(stage) => {
                stage.run(reconciler::run, reconciler::CONNECTIONS, Needs::ALL, shutdown).await
            }
            Self::Console { listen, base, settings } => {
                let base = Base { has_state_gauges: true, ..base };
                let listener = StartupListener::start(listen_on(listen)?)?;
                base.run(
                    async |store, shutdown| {
                        console::run(store, settings, listener.into_listener()?, shutdown).await
                    },
                    console::CONNECTIONS,
                    |store: Store| async move { store.refresh_venues().await.is_ok() },
                    shutdown,
                )
                .await
            }
            Self::ReferenceVenue { listen, settings } => {
                reference_venue::run(settings, listen_on(listen)?, shutdown).await
            }
        }
    }
}

impl Stage {
    async fn run(
        self,
        service: impl AsyncFnOnce(Store, Bus, Shutdown) -> Result<()>,
        connections: Connections,
        needs: Needs,
        shutdown: Shutdown,
    ) -> Result<()> {
        let bus = Bus::new(self.bus)?;
        let try_kafka = || async {
            match bus.try_settings().await {
                Err(wrong @ bus::Error::WrongSetting(_)) => Ok(Err(wrong)),
                other => other.map(Ok),
            }
        };
        // Before the service is ready, so that a rollout with a wrong setting replaces nothing.
        let first_try = try_kafka().await;
        // Later on, it would only mean that the brokers are starting one by one.
        if let Err(wrong @ bus::Error::TooFewBrokers { .. }) = first_try {
            return Err(wrong.into());
        }
        let first_try = first_try.ok().transpose()?;
        let probed = bus.clone();
        let can_work = move |store: Store| {
            let bus = probed.clone();
            async move {
                let has_kafka = async { !needs.kafka || bus.is_reachable().await };
                let can_read = async { !needs.reads || store.refresh_venues().await.is_ok() };
                tokio::join!(store.can_commit(), can_read, has_kafka) == (true, true, true)
            }
        };
        let service = async |store, stop| service(store, bus.clone(), stop).await;
        let service = self.base.run(service, connections, can_work, shutdown.clone());
        let mut service = std::pin::pin!(service);
        if first_try.is_none() {
            // The service runs without Kafka, whose first word can still end it.
            tokio::select! {
                ended = &mut service => return ended,
                verdict = runtime::retry("reach Kafka", try_kafka) => if let Err(wrong) = verdict {
                    shutdown.cancel();
                    return service.await.and(Err(wrong.into()));
                },
            }
        }
        service.await
    }
}

impl Base {
    async fn run<F: Future<Output = bool> + Send>(
        self,
        service: impl AsyncFnOnce(Store, Shutdown) -> Result<()>,
        connections: Connections,
        can_work: impl Fn(Store) -> F + Clone + Send + Sync + 'static,
        shutdown: Shutdown,
    ) -> Result<()> {
        let for_reads = self.read_connections.map_or(connections.for_reads, |count| count.get().into());
        let store = Store::with_connections(&self.database, Connections { for_reads, ..connections })?;
        let (started, has_started) = tokio::sync::watch::channel(false);
        if let Some(address) = self.ops_listen {
            let metrics =
                if self.has_state_gauges { console::metrics(store.clone()) } else { http::metrics() };
            let (store, shutdown) = (store.clone(), shutdown.clone());
            let is_ready = move || {
                let (check, is_running) =
                    (can_work(store.clone()), *has_started.borrow() && !shutdown.is_cancelled());
                async move { is_running && check.await }
            };
            let routes = http::with_fallbacks(http::health(is_ready).merge(metrics));
            // It stays up while the service finishes its work.
            tokio::spawn(http::serve(listen_on(address)?, routes, Shutdown::new()));
        }
        let Some(checked) = shutdown.run_until_cancelled(database::patiently(|| store.check())).await else {
            return Ok(());
        };
        checked?;
        started.send_replace(true);
        service(store, shutdown).await
    }
}

/// OpenSSL passes over a file that it cannot use, and every server would then seem to be at fault.
fn check_authorities() -> Result<()> {
    let Some(path) = std::env::var_os("SSL_CERT_FILE").filter(|path| !path.is_empty()) else { return Ok(()) };
    let pem =
        std::fs::read(&path).with_context(|| format!("SSL_CERT_FILE: cannot read {}", path.display()))?;
    let is_usable = reqwest::Certificate::from_pem_bundle(&pem).is_ok_and(|found| !found.is_empty());
    ensure!(is_usable, "SSL_CERT_FILE: {} does not hold PEM certificates", path.display());
    Ok(())
}

fn listen_on(address: SocketAddr) -> Result<TcpListener> {
    let listener = bind(address)?;
    tracing::info!(address = %listener.local_addr()?, "listening");
    Ok(listener)
}
