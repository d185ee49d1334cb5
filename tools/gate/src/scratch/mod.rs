//! The gate's own ledger: a private PostgreSQL, topics of its own, and the services as child processes.

mod broker;
mod client;
mod proxy;

pub use client::{Client, Submitted};
pub use proxy::Call;

use crate::api::Api;
use crate::wait::eventually;
use crate::{Plan, TestVenue};
use anyhow::{Context, Result, ensure};
use broker::Broker;
use chrono::{TimeDelta, Utc};
use domain::{Ref, Timestamp};
use protocol::venue::Info;
use proxy::Proxy;
use rig::{Ledger, LedgerPlan, Postgres, Replica, ScratchDir, Service};
use serde_json::{Value, json};
use std::sync::Arc;
use store::Store;

pub const VENUE: &str = "under-test";
/// The services whose replicas compete in a drill. The others run once.
const PAIRED: [Service; 3] = [Service::Intake, Service::Dispatcher, Service::VenueAdapter];

/// The fields are dropped in this order: the processes first, their directory last.
pub struct Scratch {
    pub ledger: Ledger,
    /// The tenant, at the first intake and at the second.
    pub client: Client,
    pub second_client: Client,
    /// Another tenant, which has no market and so never reaches the venue.
    pub stranger: Client,
    pub venue: Arc<TestVenue>,
    pub abilities: Info,
    pub proxy: Proxy,
    pub broker: Broker,
    pub store: Store,
    /// Planted in every client id.
    pub marker: String,
    /// Far off, so that the venue has no reason to refuse a late command but the one under test.
    not_after: Timestamp,
    _postgres: Postgres,
    pub dir: ScratchDir,
}

impl Scratch {
    pub async fn start(plan: &Plan) -> Result<Self> {
        let venue = plan.venue.clone();
        let abilities = venue.info().await.context("The venue does not answer its link check")?.value;
        let dir = ScratchDir::new("gate")?;
        let data = dir.path().join("postgres");
        let postgres = Postgres::start_with(&data, &[("shared_buffers", "32MB")]).await?;
        let store = Store::new(&store::Settings { database_url: postgres.url() })?;
        let proxy = Proxy::before(venue.clone(), &store).await?;
        let broker = Broker::start(plan.kafka.as_deref(), VENUE, &store).await?;

        let (tenant, stranger) = (&venue.order.tenant, format!("other-{:x}", rand::random::<u32>()));
        let ledger = Ledger::prepare(LedgerPlan {
            binary: plan.binary.clone(),
            dir: dir.path().into(),
            database_url: postgres.url(),
            kafka: broker.settings.kafka.clone(),
            topic_prefix: broker.settings.topic_prefix.clone(),
            tenant_file: tenant_file(plan, &proxy.url, &stranger),
            replicas: 2,
            env: [("RUST_LOG".into(), "trace".into())].into(),
        })
        .await?;
        let (key, strangers_key) = tokio::try_join!(ledger.create_key(tenant), ledger.create_key(&stranger))?;
        let client = |number, key| Api::new(&ledger.replica(Service::Intake, number).url(), key).map(Client);
        let scratch = Self {
            client: client(0, &key)?,
            second_client: client(1, &key)?,
            stranger: client(0, &strangers_key)?,
            store,
            marker: format!("planted{:x}", rand::random::<u64>()),
            not_after: Utc::now() + TimeDelta::minutes(10),
            ledger,
            venue,
            abilities,
            proxy,
            broker,
            _postgres: postgres,
            dir,
        };
        scratch.restore().await?;
        eventually(async || scratch.has_met_the_venue().await).await?;
        Ok(scratch)
    }

    async fn has_met_the_venue(&self) -> Result<()> {
        let db = self.store.refresh_catalog().await?;
        let has_met = db.catalog.venue(VENUE).is_some_and(|venue| venue.can_send(&db));
        ensure!(has_met, "The ledger could not get a journal id and a generation from the venue.");
        Ok(())
    }

    pub fn replicas(&self) -> impl Iterator<Item = &Replica> {
        let replicas =
            |service| self.ledger.replicas_of(service).take(1 + usize::from(PAIRED.contains(&service)));
        Service::ALL.into_iter().flat_map(replicas)
    }

    /// Ends every fault, and starts whatever is not running.
    pub async fn restore(&self) -> Result<()> {
        self.proxy.heal();
        self.replicas().try_for_each(|replica| replica.spawn())?;
        futures_util::future::try_join_all(self.replicas().map(Replica::ready)).await.map(drop)
    }

    /// `kill -9` of every replica.
    pub fn kill(&self, service: Service) {
        self.ledger.replicas_of(service).for_each(|replica| replica.kill());
    }

    pub async fn stop(self) -> Result<()> {
        drop(self.ledger);
        self.broker.remove().await
    }

    /// The test order, under a new id.
    pub fn order(&self) -> Value {
        let order = &self.venue.order;
        json!({
            "intent_id": self.new_id(), "account": order.account, "instrument": order.instrument, "side": "buy",
            "order_type": "limit", "quantity": order.quantity, "price": order.price, "not_after": self.not_after,
        })
    }

    pub fn cancel(&self, target: &Submitted, expected_version: Option<u64>) -> Value {
        json!({"intent_id": self.new_id(), "kind": "cancel", "target": target.id, "expected_version": expected_version})
    }

    pub fn amend(&self, target: &Submitted, expected_version: u64, ticks: i64) -> Value {
        json!({
            "intent_id": self.new_id(), "kind": "amend", "target": target.id, "not_after": self.not_after,
            "expected_version": expected_version, "price": self.venue.order.price_up(ticks),
        })
    }

    fn new_id(&self) -> String {
        format!("{}-{:x}", self.marker, rand::random::<u64>())
    }

    /// The one command that the ledger may have sent for an intent.
    pub fn sent_once(&self, reference: Ref) -> Result<protocol::venue::Command> {
        let mut commands = self.proxy.traffic().commands(reference);
        ensure!(commands.len() == 1, "The ledger sent {reference} {} times, not once.", commands.len());
        Ok(commands.remove(0))
    }
}

/// The market is named by its symbol. A tenant's name needs no quoting, and a JSON string is also a TOML one.
fn tenant_file(plan: &Plan, url: &str, stranger: &str) -> String {
    let (tenant, instrument) = (&plan.venue.order.tenant, json!(plan.venue.order.instrument));
    let (base, quote) = (json!(plan.market.contract.base), json!(plan.market.contract.quote));
    let settlement = plan.market.contract.settlement;
    let (tick, lot) = (&plan.market.tick, &plan.market.lot);
    // Over FIX only the answer timeout shows that a message was lost, and the drills lose several.
    let fix = plan
        .fix_table
        .as_ref()
        .map(|table| format!("answer_timeout = '3s'\nfix = {table}\n"))
        .unwrap_or_default();
    format!(
        "[venues.{VENUE}]\nurl = '{url}'\naudit_interval = '1s'\n{fix}\
         [tenants.{stranger}]\nsandbox = true\n\
         [tenants.{tenant}]\nsandbox = true\nenforce_funds = false\n\
         [tenants.{tenant}.markets.{instrument}]\nvenue = '{VENUE}'\ntick = '{tick}'\nlot = '{lot}'\n\
         base = {base}\nquote = {quote}\nsettlement = '{settlement}'\n"
    )
}
