//! The ledger: five services and the console as processes of their own, on a fresh PostgreSQL.

use super::slow_link::SlowLink;
use super::{System, ensure_once_each};
use crate::bench::Bench;
use crate::http::Http;
use crate::load::{Pace, Window, drive};
use crate::stub::StubVenue;
use crate::trader::{ACCOUNTS, Tally, Trader, account, any_account};
use crate::usage::{Part, Parts};
use anyhow::{Context, Result, bail, ensure};
use client::faults::VenueControl;
use futures_util::future::try_join_all;
use futures_util::{StreamExt, TryStreamExt, stream};
use hyper::{Method, StatusCode};
use rig::{LedgerPlan, Postgres, ReferenceVenue, ScratchDir, Service};
use serde_json::json;
use sqlx::{PgPool, query_scalar, raw_sql};
use std::ops::Range;
use std::time::Duration;
use uuid::Uuid;

pub const TENANT: &str = "bench";
const LIMITED_TENANT: &str = "limited";
const JVM_WARM_UP: Duration = Duration::from_secs(40);

/// How a ledger differs from the default.
#[derive(Clone, Copy, Default)]
pub struct Setup {
    pub reference_venue: bool,
    pub spare_replicas: usize,
    /// Export spans, to the stub venue.
    pub tracing: bool,
    pub max_unknown: Option<u32>,
    /// Fund the tenant that is limited to 500 orders a second too.
    pub fund_limited_tenant: bool,
    /// Set every limit on orders and accounts, so high that the usual job reaches none.
    pub every_limit: bool,
    /// Reach the stub venue over FIX.
    pub fix: bool,
    /// Let ids belong to accounts, so that a key for one account may trade.
    pub ids_by_account: bool,
    /// The services reach PostgreSQL through a link that can be slowed.
    pub slow_link: bool,
}

enum Venue {
    Stub(StubVenue),
    Reference(Box<ReferenceVenue>),
}

/// The fields are in the order in which they stop.
pub struct Ledger {
    pub services: rig::Ledger,
    pub database: PgPool,
    pub limited_trader: Trader,
    pub operator_token: String,
    trader: Trader,
    venue: Venue,
    link: Option<SlowLink>,
    postgres: Postgres,
    kafka: Part,
    _data: ScratchDir,
}

impl Ledger {
    /// Returns it funded and warm.
    pub async fn start(bench: &Bench, setup: Setup) -> Result<Self> {
        let (binary, data) = (&bench.options.binary, ScratchDir::new("bench")?);
        let postgres = Postgres::start_with(
            &data.path().join("postgres"),
            &[("min_wal_size", "1GB"), ("max_connections", "100")],
        )
        .await?;
        let (venue_url, venue) = if setup.reference_venue {
            let venue = ReferenceVenue::launch(binary, data.path(), &["--house", "--control"]).await?;
            (venue.url(), Venue::Reference(venue.into()))
        } else {
            let venue = StubVenue::start().await?;
            (if setup.fix { &venue.fix_url } else { &venue.url }.clone(), Venue::Stub(venue))
        };
        let link = if setup.slow_link { Some(SlowLink::before(postgres.port()).await?) } else { None };
        let port = link.as_ref().map_or(postgres.port(), |link| link.port);
        let services = rig::Ledger::prepare(LedgerPlan {
            binary: binary.clone(),
            dir: data.path().into(),
            database_url: postgres.url().replace(&format!(":{}/", postgres.port()), &format!(":{port}/")),
            kafka: bench.kafka.address(),
            topic_prefix: format!("{}.", Uuid::new_v4().simple()),
            tenant_file: tenant_file(&venue_url, setup),
            replicas: 1 + setup.spare_replicas,
            env: Vec::from_iter(setup.tracing.then(|| ("OTEL_EXPORTER_OTLP_ENDPOINT".into(), venue_url))),
        })
        .await?;
        let ledger = Self {
            trader: trader_of(&services, TENANT).await?,
            limited_trader: trader_of(&services, LIMITED_TENANT).await?,
            operator_token: services.create_operator("bench").await?,
            database: PgPool::connect(&postgres.url()).await?,
            kafka: Part::of(&bench.kafka.broker),
            services,
            venue,
            link,
            postgres,
            _data: data,
        };
        ledger.recycle_log().await?;
        ledger.services.start().await?;
        ledger.fund(TENANT, 0..ACCOUNTS).await?;
        ledger.set_reference_price().await?;
        if setup.fund_limited_tenant {
            ledger.fund(LIMITED_TENANT, 0..ACCOUNTS).await?;
        }

        ledger.trader.place_many(ACCOUNTS.into(), any_account).await?;
        if !bench.kafka.is_warm.replace(true) {
            // The JVM compiles what it has run often, so a lone client, with its tiny batches, warms it soonest.
            let warm_up = Window::after(Duration::ZERO, (bench.options.window() * 8).min(JVM_WARM_UP));
            drive(Pace::Clients(1), warm_up, async || ledger.place().await).await?;
        }
        Ok(ledger)
    }

    /// A server that has run for a while reuses its log's files. A new one stops all commits to zero each.
    async fn recycle_log(&self) -> Result<()> {
        const FILL: &str =
            "SELECT pg_logical_emit_message(false, '', ''), pg_switch_wal() FROM generate_series(1, 64)";
        for step in [FILL, "CHECKPOINT"] {
            raw_sql(step).execute(&self.database).await?;
        }
        Ok(())
    }

    /// Stops every service in an orderly way.
    pub async fn stop(&self) -> Result<()> {
        self.trader.http.hang_up();
        try_join_all(self.services.replicas().iter().map(|replica| replica.terminate())).await.map(drop)
    }

    pub fn console(&self) -> Result<Http> {
        Http::new(&self.services.replica(Service::Console, 0).url(), Some(&self.operator_token))
    }

    /// It counts for a minute.
    pub async fn set_reference_price(&self) -> Result<()> {
        let console = self.console()?;
        let request = console.request(Method::PUT, &format!("/v1/tenants/{TENANT}/reference-prices"));
        console.send(request, r#"{"BTC-USD":"64000"}"#.to_owned()).await?.expect(StatusCode::OK).map(drop)
    }

    pub async fn fund(&self, tenant: &str, accounts: Range<u32>) -> Result<()> {
        let console = self.console()?;
        let path = format!("/v1/tenants/{tenant}/fundings");
        let fund = async |account: String| {
            let funding =
                json!({"funding_id": account, "account": account, "asset": "USD", "amount": "1000000000000"});
            console.post(&path, funding.to_string()).await?.expect(StatusCode::OK).map(drop)
        };
        stream::iter(accounts).map(account).map(Ok).try_for_each_concurrent(4, fund).await
    }

    /// Applies the usual tenant file, with `settings` added to its venue and `tables` at its end.
    pub async fn apply(&self, settings: &str, tables: &str) -> Result<()> {
        let usual = &self.services.plan().tenant_file;
        self.services
            .apply(&(usual.replace("[venues.bench]", &format!("[venues.bench]\n{settings}")) + tables))
            .await
    }

    pub async fn trader_of(&self, tenant: &str) -> Result<Trader> {
        trader_of(&self.services, tenant).await
    }

    pub fn stub(&self) -> Result<&StubVenue> {
        let Venue::Stub(stub) = &self.venue else { bail!("this ledger runs on the reference venue") };
        Ok(stub)
    }

    pub fn link_to_postgres(&self) -> Result<&SlowLink> {
        self.link.as_ref().context("this ledger reaches PostgreSQL directly")
    }

    pub fn venue_control(&self) -> Result<VenueControl> {
        let Venue::Reference(venue) = &self.venue else { bail!("this ledger runs on the stub venue") };
        Ok(VenueControl::new(&venue.url(), None))
    }

    pub fn metrics_endpoints(&self) -> Result<Vec<Http>> {
        self.services.replicas().iter().map(|replica| Http::new(&replica.ops_url(), None)).collect()
    }

    pub async fn count(&self, sql: &'static str) -> Result<u64> {
        Ok(query_scalar::<_, i64>(sql).fetch_one(&self.database).await?.try_into()?)
    }

    pub fn five_services(&self) -> Parts {
        let five = Service::ALL.into_iter().filter(|service| *service != Service::Console);
        Parts(five.map(|service| self.part(service)).collect())
    }

    fn part(&self, service: Service) -> (&'static str, Part) {
        (service.name(), Part::of(self.services.replica(service, 0)))
    }

    /// As [`System::verify`], where this many commands went out that no client waited for.
    pub async fn verify_with_unacknowledged(&self, unacknowledged: u64) -> Result<()> {
        let acknowledged: Tally =
            [&self.trader, &self.limited_trader].map(Trader::acknowledged).into_iter().sum();
        let arrived = self.arrivals().await?;
        if unacknowledged == 0 {
            ensure_once_each(arrived, acknowledged)?;
        }
        let expected = acknowledged.count + unacknowledged;
        ensure!(arrived.count == expected, "the venue saw {} commands, not {expected}", arrived.count);

        const INCIDENT: &str = "SELECT kind || ': ' || detail FROM incident LIMIT 1";
        match query_scalar::<_, String>(INCIDENT).fetch_optional(&self.database).await? {
            Some(incident) => bail!("the ledger opened an incident, {incident}"),
            None => Ok(()),
        }
    }

    async fn arrivals(&self) -> Result<Tally> {
        if let Venue::Stub(stub) = &self.venue {
            return Ok(stub.arrivals());
        }
        let arrivals = self.venue_control()?.arrivals().await?;
        arrivals.iter().try_fold(Tally::default(), |tally, arrival| match arrival.counts.commands {
            0 => Ok(tally),
            1 => Ok(tally.and(arrival.reference)),
            times => bail!("the command {} reached the venue {times} times", arrival.reference),
        })
    }
}

/// A service that complains may explain a figure, or a failure.
impl Drop for Ledger {
    fn drop(&mut self) {
        for replica in self.services.replicas() {
            let log = replica.log();
            let complaints = log.lines().filter(|line| {
                ["WARN", "ERROR", "error:", "panicked"].iter().any(|word| line.contains(word))
            });
            complaints.take(3).for_each(|line| eprintln!("{}: {line}", replica.service.name()));
        }
    }
}

impl System for Ledger {
    fn name(&self) -> &'static str {
        "ledger"
    }

    fn processes(&self) -> Parts {
        let shared = [("Kafka", self.kafka.clone()), ("Postgres", Part::Family(self.postgres.pid()))];
        Parts(Service::ALL.into_iter().map(|service| self.part(service)).chain(shared).collect())
    }

    fn parts(&self) -> Parts {
        self.processes().with_venue_and_load(match &self.venue {
            Venue::Stub(stub) => stub.thread.clone(),
            Venue::Reference(venue) => Part::of(venue),
        })
    }

    fn trader(&self) -> &Trader {
        &self.trader
    }

    async fn place(&self) -> Result<u64> {
        self.trader.place().await
    }

    async fn verify(&self) -> Result<()> {
        self.verify_with_unacknowledged(0).await
    }
}

async fn trader_of(services: &rig::Ledger, tenant: &str) -> Result<Trader> {
    let key = services.create_key(tenant).await?;
    Http::new(&services.replica(Service::Intake, 0).url(), Some(&key)).map(Trader::new)
}

/// The tables of a tenant that needs no funds and has a venue to itself, both called `name`.
pub fn tenant_with_own_venue(name: &str, url: &str) -> String {
    format!(
        "[venues.{name}]\nurl = '{url}'\n[tenants.{name}]\nsandbox = true\nenforce_funds = false\n\
         markets.BTC-USD = {{ venue = '{name}', tick = '0.01', lot = '0.00000001' }}\n"
    )
}

fn tenant_file(venue_url: &str, setup: Setup) -> String {
    let market = r#"markets.BTC-USD = { venue = "bench", tick = "0.01", lot = "0.00000001" }"#;
    let max_unknown = setup.max_unknown.map(|limit| format!("max_unknown = {limit}")).unwrap_or_default();
    let limited = r#"
        max_open_orders = 10000
        orders_per_second_per_account = 1000
        [tenants.bench.markets.BTC-USD]
        venue = "bench"
        tick = "0.01"
        lot = "0.00000001"
        min_notional = "1"
        max_notional = "1000000"
        max_quantity = "100"
        price_band = "0.1""#;
    let fix = if setup.fix { crate::stub::fix::SETTINGS } else { "" };
    let id_scope = if setup.ids_by_account { "id_scope = 'account'" } else { "" };
    let own_market = if setup.every_limit { limited } else { market };
    format!(
        r#"
        [venues.bench]
        url = "{venue_url}"
        {fix}

        [tenants.{TENANT}]
        sandbox = true
        {max_unknown}
        {id_scope}
        {own_market}

        [tenants.{LIMITED_TENANT}]
        sandbox = true
        {market}
        orders_per_second = 500
        "#
    )
}
