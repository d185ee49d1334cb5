//! The ledger under test, its two venues, and the proxy before its database.

use crate::Options;
use crate::fix::{self, Fix};
use crate::kafka::Kafka;
use anyhow::{Context, Result};
use client::faults::VenueControl;
use rig::{Ledger, LedgerPlan, Postgres, Proxy, ReferenceVenue, ScratchDir, Service};
use serde_json::{Value, json};
use sqlx::{Connection, PgConnection};
use std::path::PathBuf;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;
use tokio::sync::Mutex;

pub const TENANTS: [&str; 2] = ["acme", "globex"];
pub const ACCOUNTS: [&str; 4] = ["a", "b", "c", "d"];
pub const FUNDING: &str = "1000000000";
pub const FEE_RATE: &str = "0.001";
/// The account of the orders that check order and isolation.
pub const PROBE_ACCOUNT: &str = "probe";
/// The tenant at index 1 has every limit, and this one on each account's open orders.
pub const MAX_OPEN_ORDERS: usize = 100;
pub const PERPETUAL: &str = "BTC perp";
/// Its multiplier is 10.
pub const OPTION: &str = "BTC-26MAR27-90000-C";
/// The venue `limited` allows more than the ledger is told, because a fault can hold up one call and not the next.
const COMMANDS_PER_SECOND: (u32, u32) = (100, 200);

/// The fields are in the order in which they stop.
pub struct Stage {
    pub ledger: Ledger,
    /// The venue `sandbox`, which has BTC-USD and most of the faults.
    pub venue: ReferenceVenue,
    pub control: VenueControl,
    /// The venue `limited`, which has ETH-USD and a rate limit.
    pub limited_venue: ReferenceVenue,
    pub limited_control: VenueControl,
    /// In a run over FIX it is the venue `sandbox`, and has every market.
    pub fix: Option<Fix>,
    pub kafka: Kafka,
    pub http: reqwest::Client,
    /// One for each of [`TENANTS`].
    pub keys: Vec<String>,
    /// Two, since an attestation takes two.
    pub operators: [String; 2],
    /// It rises when a backup begins and again when it has been restored, so history may be lost while it is odd.
    pub restore_steps: AtomicU32,
    pub database_link: Proxy,
    /// With its directory.
    postgres: Mutex<(Option<Postgres>, PathBuf)>,
    dir: ScratchDir,
}

impl Stage {
    pub async fn set(options: &Options) -> Result<Self> {
        let dir = ScratchDir::new("chaos")?;
        let postgres = Postgres::start(&dir.path().join("postgres")).await?;
        let flags = ["--house", "--control", "--fee-rate", FEE_RATE];
        let venue = ReferenceVenue::launch(&options.binary, dir.path(), &flags).await?;
        let control = VenueControl::new(&venue.url(), None);
        control.inject(|faults| faults.no_dedup = true).await?;
        let limited_venue =
            ReferenceVenue::launch(&options.binary, &dir.path().join("limited"), &flags).await?;
        let (limited_control, (setting, limit)) =
            (VenueControl::new(&limited_venue.url(), None), COMMANDS_PER_SECOND);
        limited_control
            .inject(|faults| (faults.no_dedup, faults.commands_per_second) = (true, Some(limit)))
            .await?;

        let direct = format!("127.0.0.1:{}", postgres.port());
        let (database_link, kafka) = (Proxy::before(&direct).await?, Kafka::new(&options.kafka));
        let mut tenant_file = format!(
            "[venues.sandbox]\nurl = '{}'\n[venues.limited]\nurl = '{}'\ncommands_per_second = {setting}\n",
            venue.url(),
            limited_venue.url()
        );
        let fix = if options.fix { Some(Fix::start(dir.path()).await?) } else { None };
        tenant_file = fix.as_ref().map_or(tenant_file, Fix::table);
        tenant_file.extend([0, 1].map(|index| tenant_tables(TENANTS[index], index == 1, options.fix)));
        let ledger = Ledger::prepare(LedgerPlan {
            binary: options.binary.clone(),
            dir: dir.path().into(),
            database_url: postgres.url().replace(&direct, &database_link.address().to_string()),
            kafka: options.kafka.clone(),
            topic_prefix: kafka.prefix.clone(),
            tenant_file,
            replicas: 2,
            env: Vec::new(),
        })
        .await?;
        let stage = Self {
            keys: vec![ledger.create_key(TENANTS[0]).await?, ledger.create_key(TENANTS[1]).await?],
            operators: [ledger.create_operator("chaos").await?, ledger.create_operator("second").await?],
            restore_steps: AtomicU32::new(0),
            http: reqwest::Client::builder().no_proxy().timeout(Duration::from_secs(60)).build()?,
            postgres: Mutex::new((Some(postgres), dir.path().join("postgres"))),
            fix,
            ledger,
            venue,
            control,
            limited_venue,
            limited_control,
            kafka,
            database_link,
            dir,
        };
        stage.ledger.start().await?;
        stage.fund().await?;
        Ok(stage)
    }

    async fn fund(&self) -> Result<()> {
        let accounts = || ACCOUNTS.into_iter().chain([PROBE_ACCOUNT]);
        for (tenant, account) in TENANTS.into_iter().flat_map(|tenant| accounts().map(move |it| (tenant, it)))
        {
            for asset in ["USD", "BTC", "ETH", "CALL"] {
                let id = format!("{account} {asset}");
                let funding =
                    json!({"funding_id": id, "account": account, "asset": asset, "amount": FUNDING});
                self.act(0, &format!("tenants/{tenant}/fundings"), funding).await?;
            }
        }
        Ok(())
    }

    /// A POST to the operator API, by one of the two operators.
    pub async fn act(&self, operator: usize, path: &str, body: Value) -> Result<Value> {
        let request = self.http.post(format!("{}/v1/{path}", self.url_of(Service::Console, 0)));
        Ok(request
            .bearer_auth(&self.operators[operator])
            .json(&body)
            .send()
            .await?
            .error_for_status()?
            .json()
            .await?)
    }

    pub async fn read_as_operator(&self, path: &str) -> Result<Value> {
        let request = self.http.get(format!("{}/v1/{path}", self.url_of(Service::Console, 0)));
        Ok(request.bearer_auth(&self.operators[0]).send().await?.error_for_status()?.json().await?)
    }

    pub fn url_of(&self, service: Service, replica: usize) -> String {
        self.ledger.replica(service, replica).url()
    }

    /// Around the proxy.
    pub async fn connect(&self) -> Result<PgConnection> {
        let url = self.postgres.lock().await.0.as_ref().map(Postgres::url).unwrap_or_default();
        Ok(PgConnection::connect(&url).await?)
    }

    pub async fn crash_postgres(&self) -> Result<()> {
        let (postgres, dir) = &mut *self.postgres.lock().await;
        if let Some(running) = postgres.take() {
            running.crash().await?;
        }
        *postgres = Some(Postgres::start(dir).await?);
        Ok(())
    }

    /// Takes a backup, and goes back to it once `meanwhile` is over.
    pub async fn restore_postgres(&self, meanwhile: impl Future<Output = ()>) -> Result<()> {
        let (postgres, dir) = &mut *self.postgres.lock().await;
        let step = self.restore_steps.fetch_add(1, Ordering::Relaxed);
        let (running, copy) =
            (postgres.take().context("it is running")?, self.dir.path().join(format!("copy-{step}")));
        running.backup_to(&copy).await?;
        meanwhile.await;
        running.crash().await?;
        std::fs::remove_dir_all(std::mem::replace(dir, copy))?;
        self.database_link
            .point_at(format!("127.0.0.1:{}", postgres.insert(Postgres::start(dir).await?).port()));
        self.restore_steps.fetch_add(1, Ordering::Relaxed);
        Ok(())
    }

    /// A run that failed leaves its logs.
    pub async fn strike(self, has_passed: bool) -> Result<()> {
        self.ledger.replicas().iter().for_each(|replica| replica.kill());
        if !has_passed {
            let logs = self.dir.path().with_added_extension("logs");
            std::fs::create_dir(&logs)?;
            for replica in self.ledger.replicas() {
                std::fs::copy(replica.log_path(), logs.join(replica.name()))?;
            }
            eprintln!("The logs are in {}", logs.display());
        }
        self.kafka.delete_topics().await.map(drop)
    }
}

fn tenant_tables(name: &str, has_limits: bool, is_fix: bool) -> String {
    let (mut tables, mut limits) = (format!("[tenants.{name}]\nsandbox = true\n"), "");
    if has_limits {
        tables += &format!("max_open_orders = {MAX_OPEN_ORDERS}\norders_per_second_per_account = 200\n");
        limits = "min_notional = 70\nmax_notional = 600\nmax_quantity = '0.0095'\nprice_band = '0.0001'";
    }
    if is_fix {
        // With no fences, what a cut line loses stays UNKNOWN until operators come to it.
        tables += "max_unknown = 100000\n";
    }
    let markets = [
        ("BTC-USD", "BTC-USD", "sandbox", limits),
        ("ETH-USD", "ETH-USD", "limited", ""),
        (PERPETUAL, "BTC-PERP", "sandbox", "base = 'BTC'\nquote = 'USD'\nsettlement = 'external'"),
        (OPTION, OPTION, "sandbox", "base = 'CALL'\nquote = 'USD'\nmultiplier = 10"),
    ];
    for ((market, symbol, venue, settings), fix_symbol) in markets.into_iter().zip(fix::SYMBOLS) {
        let (symbol, venue) = if is_fix { (fix_symbol, "sandbox") } else { (symbol, venue) };
        tables += &format!(
            "[tenants.{name}.markets.'{market}']\nvenue = '{venue}'\nsymbol = '{symbol}'\ntick = '0.01'\nlot = '0.0001'\n\
             fee_allowance = '{FEE_RATE}'\n{settings}\n"
        );
    }
    tables
}
