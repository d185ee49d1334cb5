//! `dev`: the whole ledger in one process, with whatever it needs and was not given.

mod banner;
mod directory;
mod info;
mod readiness;
mod sandbox;
mod settings;
mod task_group;

pub use info::DevInfo;
pub use settings::Dev;

use crate::database::patiently;
use crate::startup_listener::StartupListener;
use anyhow::{Context, Result, anyhow};
use bus::Bus;
use directory::DevDirectory;
use info::DevTenant;
use protocol::topics::Topic;
use rig::{MockKafka, Postgres};
use settings::url_of;
use std::io::Write;
use std::sync::Arc;
use store::Store;
use task_group::TaskGroup;

/// What `dev` has started, in the order in which it is stopped.
#[derive(Default)]
struct Running {
    ledger: TaskGroup,
    venue: TaskGroup,
    postgres: Option<Postgres>,
    kafka: Option<Arc<MockKafka>>,
}

impl Dev {
    pub async fn run(self) -> Result<()> {
        let directory = DevDirectory::lock(&self.data_dir).await?;
        let shutdown = runtime::shutdown_on_signals();
        let telemetry = runtime::telemetry::init("dev", self.log_format)?;
        runtime::raise_open_file_limit();

        let mut running = Running::default();
        let until_failure = async {
            self.start(&directory, &mut running).await?;
            Err(running.failure().await)
        };
        let outcome = shutdown.run_until_cancelled(until_failure).await.unwrap_or(Ok(()));
        directory.withdraw();
        let stopped = running.stop().await;
        telemetry.flush().await;
        outcome.and(stopped)
    }

    async fn start(&self, directory: &DevDirectory, running: &mut Running) -> Result<()> {
        let bus = self.bus(running).await?;
        let mut kept = directory.kept()?;
        kept.choose_secrets()?;
        let api = kept.listen("--listen", self.listen, 8080)?;
        let console = kept.listen("--console-listen", self.console_listen, 8081)?;
        let (api_url, console_url) = (url_of(&api)?, url_of(&console)?);
        let (api, console) = (StartupListener::start(api)?, StartupListener::start(console)?);
        let venue_url = match &self.venue_url {
            Some(url) => setup::values::url(url).map_err(|complaint| anyhow!("--venue-url {complaint}"))?,
            None => running.start_venue(directory, kept.listen("--venue-listen", self.venue_listen, 0)?)?,
        };
        let dialect = setup::fix::for_address("--venue-fix", &venue_url, self.venue_fix.as_deref(), None)?;
        directory.keep(&kept)?;

        let database_url = match &self.database_url {
            Some(url) => url.clone(),
            None => running.postgres.insert(Postgres::start(&directory.path().join("postgres")).await?).url(),
        };
        let database = store::Settings { database_url };
        let store = Store::new(&database)?;
        migrate(&store).await?;
        sandbox::create(&store, &kept, &venue_url, dialect.as_ref()).await?;
        kept.venue_url = Some(venue_url.clone());
        directory.keep(&kept)?;
        // The last run's word on the link says nothing about this one.
        patiently(|| store.note_link(sandbox::VENUE, None)).await?;

        let (ledger, own) = (&mut running.ledger, |connections| own_store(&database, connections));
        if let Some(kafka) = running.kafka.clone() {
            ledger.start("mock broker", keep_topics(kafka, store.clone(), ledger.shutdown()));
        }
        ledger.start("relay", relay::run(own(relay::CONNECTIONS).await?, bus.clone(), ledger.shutdown()));
        ledger.start(
            "dispatcher",
            dispatcher::run(own(dispatcher::CONNECTIONS).await?, bus.clone(), ledger.shutdown()),
        );
        ledger.start(
            "venue adapter",
            venue_adapter::run(own(venue_adapter::CONNECTIONS).await?, bus.clone(), ledger.shutdown()),
        );
        ledger.start(
            "reconciler",
            reconciler::run(own(reconciler::CONNECTIONS).await?, bus.clone(), ledger.shutdown()),
        );
        let obstacle = tokio::select! {
            obstacle = readiness::wait(&store, &bus) => obstacle,
            failure = running.failure() => return Err(failure),
        };

        // These come last, so that /readyz and dev.json tell the same story.
        let (ledger, own) = (&mut running.ledger, own(intake::CONNECTIONS).await?);
        ledger.start("intake", intake::run(own, bus, api.into_listener()?, ledger.shutdown()));
        let settings = console::Settings { open_metrics: true, ..self.console.clone() };
        ledger.start("console", console::run(store, settings, console.into_listener()?, ledger.shutdown()));
        let info = DevInfo {
            api_url,
            console_url,
            venue_url,
            operator_token: kept.operator_token,
            database_url: database.database_url,
            tenants: kept.api_keys.into_iter().map(|(name, api_key)| (name, DevTenant { api_key })).collect(),
        };
        directory.announce(&info)?;
        // The ledger runs on if nobody reads this.
        let _ = writeln!(
            std::io::stdout(),
            "{}",
            banner::banner(self, &info, directory.path(), obstacle.as_deref())
        );
        Ok(())
    }

    async fn bus(&self, running: &mut Running) -> Result<Bus> {
        let Some(kafka) = &self.kafka else {
            let mock = running.kafka.insert(Arc::new(MockKafka::start().await?));
            mock.create_topics(Topic::all([sandbox::VENUE])).await?;
            return Ok(Bus::new(bus::Settings::new(&mock.address()))?.without_groups());
        };
        let topic_prefix = self.topic_prefix.clone().unwrap_or_default();
        Bus::new(bus::Settings { topic_prefix, ..bus::Settings::new(kafka) })
    }
}

/// The services cannot create topics in the mock broker, so this creates those of any venue that is added.
async fn keep_topics(kafka: Arc<MockKafka>, store: Store, shutdown: runtime::Shutdown) -> Result<()> {
    let keep = async {
        loop {
            let catalog = runtime::retry("read the catalog", || store.refresh_venues()).await.catalog;
            kafka.create_topics(Topic::all(catalog.venues().map(|venue| venue.name.as_str()))).await?;
            tokio::time::sleep(std::time::Duration::from_millis(500)).await;
        }
    };
    shutdown.run_until_cancelled(keep).await.unwrap_or(Ok(()))
}

/// A database that was given may still be starting.
async fn migrate(store: &Store) -> Result<()> {
    let answers = || async {
        match store.check().await {
            Err(store::Error::NotMigrated) => Ok(()),
            checked => checked,
        }
    };
    patiently(answers).await?;
    store.migrate().await.context("cannot migrate the database")
}

/// A pool for each service, as under `serve`, so that none can starve another.
async fn own_store(database: &store::Settings, connections: store::Connections) -> Result<Store> {
    let store = Store::with_connections(database, connections)?;
    patiently(|| store.check()).await?;
    Ok(store)
}

impl Running {
    /// Returns its URL.
    fn start_venue(&mut self, directory: &DevDirectory, listener: tokio::net::TcpListener) -> Result<String> {
        let url = url_of(&listener)?;
        let settings = reference_venue::Settings {
            data_dir: directory.path().join("venue"),
            tokens: Vec::new(),
            control: true,
            house: true,
            fee_rate: domain::Decimal::zero(),
            fee_asset: "USD".into(),
        };
        self.venue.start("reference venue", reference_venue::run(settings, listener, self.venue.shutdown()));
        Ok(url)
    }

    async fn failure(&mut self) -> anyhow::Error {
        tokio::select! {
            failure = self.ledger.failure() => failure,
            failure = self.venue.failure() => failure,
        }
    }

    async fn stop(self) -> Result<()> {
        let services = self.ledger.stop().await.and(self.venue.stop().await);
        let Some(postgres) = self.postgres else { return services };
        services.and(postgres.stop().await)
    }
}
