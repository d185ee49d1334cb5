//! A ledger for one test: its own database, topics, venue and processes.
//!
//! The tenants `acme` and `globex` trade BTC-USD and ETH-USD, each with the account `demo`, which holds
//! 1,000,000 USD and 100 BTC. The venue does not deduplicate. Its house bids 63990 and asks 64000 for
//! BTC, so a buy at 60000 rests. Helpers panic when they fail, and a failed test prints the logs' tails.

mod api;
mod commits;
mod database;
mod kafka;
mod messages;
mod operators;
mod reconciliation;
mod setup;
mod tenant;
mod venue;
mod wait;

pub use api::{Api, Reply};
pub use database::start_empty as new_postgres;
pub use kafka::{Kafka, client_config};
pub use setup::{Setup, TenantFile};
pub use tenant::{Submitted, Tenant, buy, decimal, new_id, patient, seconds_from_now, sell, with};
pub use venue::Venue;
pub use wait::{eventually, until};

use protocol::operator::Operator;
use rig::{Ledger, LedgerPlan, Port, Postgres, Proxy, ScratchDir, Service};
use serde_json::json;
use sqlx::postgres::{PgPool, PgPoolOptions};
use std::sync::Mutex;

pub const BINARY: &str = env!("CARGO_BIN_EXE_intent-ledger");

/// The fields are dropped in this order: the processes first, their directory last.
pub struct World {
    pub acme: Tenant,
    pub globex: Tenant,
    /// The operator API, as the operator `alice`, an `admin`.
    pub operator: Api,
    pub ledger: Ledger,
    pub venue: Venue,
    pub kafka: Kafka,
    /// Goes straight to PostgreSQL, around any proxy.
    pub db: PgPool,
    /// `None` while it is down.
    pub postgres: Option<Postgres>,
    _postgres_port: Port,
    database_link: Option<Proxy>,
    kafka_link: Option<Proxy>,
    fundings: Mutex<Vec<reconciliation::Funding>>,
    pub dir: ScratchDir,
}

impl World {
    pub async fn start() -> Self {
        Self::with(|_| {}).await
    }

    /// `World::with(|setup| setup.replicas = 2)`.
    pub async fn with(change: impl FnOnce(&mut Setup)) -> Self {
        let mut setup = Setup::default();
        change(&mut setup);
        let kafka = Kafka::new();
        let dir = ScratchDir::new("world").unwrap();
        let (data, port) = (dir.path().join("postgres"), Port::reserve().unwrap());
        let (postgres, venue) =
            tokio::join!(database::start_new(&data, &port), Venue::start(dir.path(), &setup));

        let (mut database_url, mut brokers) = (postgres.url(), kafka.broker.clone());
        let (mut database_link, mut kafka_link) = (None, None);
        if setup.database_proxy {
            let direct = format!("127.0.0.1:{}", postgres.port());
            let proxy = database_link.insert(Proxy::before(&direct).await.unwrap());
            database_url = database_url.replace(&direct, &proxy.address().to_string());
        }
        if setup.kafka_proxy {
            brokers = kafka_link.insert(Proxy::before_kafka(&brokers).await.unwrap()).address().to_string();
        }
        let plan = LedgerPlan {
            binary: BINARY.into(),
            dir: dir.path().into(),
            database_url,
            kafka: brokers,
            topic_prefix: kafka.prefix.clone(),
            tenant_file: setup.file.text(&venue.url_for_ledger()),
            replicas: setup.replicas,
            env: setup.env.iter().map(|(name, value)| (name.to_string(), value.clone())).collect(),
        };
        let ledger = Ledger::prepare(plan).await.unwrap();
        let (acme, globex) =
            tokio::try_join!(ledger.create_key("acme"), ledger.create_key("globex")).unwrap();
        let store = store::Store::new(&store::Settings { database_url: postgres.url() }).unwrap();
        let alice = store.create_operator(&Operator::unlimited("alice"), None, None).await.unwrap();
        let api = |service, secret: &str| Api::new(&ledger.replica(service, 0).url(), secret);
        let world = Self {
            acme: Tenant::new("acme", api(Service::Intake, &acme)),
            globex: Tenant::new("globex", api(Service::Intake, &globex)),
            operator: api(Service::Console, &alice),
            db: PgPoolOptions::new().max_connections(3).connect_lazy(&postgres.url()).unwrap(),
            fundings: Mutex::default(),
            ledger,
            venue,
            kafka,
            postgres: Some(postgres),
            _postgres_port: port,
            database_link,
            kafka_link,
            dir,
        };
        world.open_for_trading().await;
        world
    }

    async fn open_for_trading(&self) {
        self.ledger.start().await.unwrap();
        for tenant in [&self.acme, &self.globex] {
            self.fund(tenant, "USD", "1000000").await;
            self.fund(tenant, "BTC", "100").await;
        }
        let is_linked = "SELECT count(*) FROM venue WHERE name = 'sandbox' AND link_up_since IS NOT NULL \
                         AND (generation IS NOT NULL OR NOT can_void) AND synced_boot = pg_postmaster_start_time()";
        until("the ledger has met the venue", async || self.count(is_linked).await == 1).await;
    }

    /// Funds the account that `tenant` trades for, and notes it for [`Self::finish`].
    pub async fn fund(&self, tenant: &Tenant, asset: &str, amount: &str) {
        let funding =
            json!({"funding_id": new_id(), "account": tenant.account, "asset": asset, "amount": amount});
        self.operator.post(&format!("/v1/tenants/{}/fundings", tenant.name), &funding).await.expect(200);
        let balance_key = (tenant.name.clone(), tenant.account.clone(), asset.into());
        self.fundings.lock().unwrap().push((balance_key, decimal(amount)));
    }

    /// Applies another tenant file. The services follow a moment later.
    pub async fn apply(&self, file: &TenantFile) {
        self.ledger.apply(&file.text(&self.venue.url_for_ledger())).await.unwrap();
    }

    /// `kill -9` of every replica of a service. `world.ledger.start()` brings them back.
    pub fn kill(&self, service: Service) {
        self.ledger.replicas_of(service).for_each(|replica| replica.kill());
    }

    /// SIGTERM to every replica of a service, whose successors then need not wait for it.
    pub async fn stop(&self, service: Service) {
        for replica in self.ledger.replicas_of(service) {
            assert!(replica.terminate().await.unwrap().success(), "{} did not exit cleanly", replica.name());
        }
    }

    pub async fn crash_postgres(&mut self) {
        self.postgres.take().expect("it is running").crash().await.unwrap();
    }

    /// On the same data and port as before.
    pub async fn start_postgres(&mut self) {
        self.postgres = Some(Postgres::start(&self.dir.path().join("postgres")).await.unwrap());
    }

    /// Goes straight to PostgreSQL, around any proxy.
    pub fn store(&self) -> store::Store {
        let database_url = self.postgres.as_ref().expect("it is running").url();
        store::Store::new(&store::Settings { database_url }).unwrap()
    }

    pub async fn metric(&self, name: &str, labels: &[(&str, &str)]) -> f64 {
        self.ledger.metric(name, labels).await.unwrap()
    }

    /// Waits until a counter has reached `least`.
    pub async fn counts(&self, least: u32, name: &str, labels: &[(&str, &str)]) {
        let what = format!("{name}{labels:?} reaches {least}");
        until(&what, async || self.metric(name, labels).await >= least.into()).await;
    }

    /// The one number that a query gives.
    pub async fn count(&self, sql: &'static str) -> i64 {
        sqlx::query_scalar(sql).fetch_one(&self.db).await.unwrap()
    }

    pub fn database_link(&self) -> &Proxy {
        self.database_link.as_ref().expect("set `database_proxy`")
    }

    pub fn kafka_link(&self) -> &Proxy {
        self.kafka_link.as_ref().expect("set `kafka_proxy`")
    }
}

impl Drop for World {
    fn drop(&mut self) {
        if std::thread::panicking() {
            let services = self.ledger.replicas().iter().map(|replica| &**replica);
            for process in services.chain([&*self.venue.process]) {
                eprintln!("--- {}\n{}", process.name(), process.log_tail(15));
            }
        }
    }
}
