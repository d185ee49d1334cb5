//! The only service that talks to venues. Each venue has one leader among the replicas, which sends commands under a
//! permit, passes on queries and fences, follows the venue's feed, resyncs it and audits it.

mod answers;
mod leader;
mod link;
mod prober;
mod reporter;
mod sender;
mod wire;

use bus::Bus;
use domain::DbState;
use link::{Link, Shared};
use protocol::topics::Call;
use runtime::Shutdown;
use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;
use store::{Connections, Store};
use tokio::sync::{Mutex, watch};
use tokio::task::JoinSet;
use wire::{Address, Fix, Http, Wire};

pub const CONNECTIONS: Connections = Connections { for_batches: 2, for_reads: 2 };
const CATALOG_POLL: Duration = Duration::from_millis(500);

pub async fn run(store: Store, bus: Bus, shutdown: Shutdown) -> anyhow::Result<()> {
    let Some(first) = refresh(&store, &shutdown).await else { return Ok(()) };
    runtime::telemetry::mark_running("venue-adapter");
    let shared = Arc::new(Shared {
        producer: bus.producer(store.clone()),
        leases: store.leases(),
        db_state: watch::Sender::new(first),
        audit_rest: Mutex::default(),
        store,
        bus,
    });
    shared.leases.keep_during(follow_catalog(&shared, &shutdown)).await
}

/// `None` at the shutdown.
async fn refresh(store: &Store, shutdown: &Shutdown) -> Option<DbState> {
    shutdown.run_until_cancelled(runtime::retry("read the catalog", || store.refresh_venues())).await
}

/// Keeps a link to each venue that is in use.
async fn follow_catalog(shared: &Arc<Shared>, shutdown: &Shutdown) -> anyhow::Result<()> {
    let mut running: HashMap<String, (Address, Shutdown)> = HashMap::new();
    let mut tasks = JoinSet::new();
    while let Some(latest) = refresh(&shared.store, shutdown).await {
        shared.db_state.send_replace(latest.clone());
        let wanted: HashMap<_, _> =
            latest.catalog.active_venues().map(|venue| (&venue.name, Address::of(venue))).collect();
        for (_, (_, outdated)) in running.extract_if(|name, (address, _)| wanted.get(name) != Some(address)) {
            outdated.cancel();
        }
        for (name, address) in wanted {
            if !running.contains_key(name) {
                let (store, stop) = (shared.store.clone(), shutdown.child_token());
                match address.link_settings.as_deref().map(serde_json::from_str) {
                    None => {
                        let wire = Http::new(name, address.clone(), store)?;
                        tasks.spawn(serve(Link::new(name, wire, shared), stop.clone()));
                    }
                    Some(Ok(dialect)) => {
                        let wire = Fix::new(name, address.clone(), dialect, store);
                        tasks.spawn(serve(Link::new(name, wire, shared), stop.clone()));
                    }
                    Some(Err(_)) => {
                        tracing::error!(venue = name, "its `fix` settings are from a later release")
                    }
                }
                running.insert(name.clone(), (address, stop));
            }
        }
        while let Some(ended) = tasks.try_join_next() {
            ended?;
        }
        shutdown.run_until_cancelled(tokio::time::sleep(CATALOG_POLL)).await;
    }
    tasks.join_all().await;
    Ok(())
}

async fn serve<W: Wire>(link: Link<W>, stop: Shutdown) {
    let link = Arc::new(link);
    // An alert on an increase would miss the first count of a counter that appears with it.
    let counters = [Call::Command, Call::Query, Call::Fence].map(|call| link.calls(call));
    counters
        .into_iter()
        .chain([link.audits("failed"), link.refusals(), wire::disconnects(&link.name)])
        .for_each(|counter| counter.increment(0));
    if W::IS_EXCLUSIVE {
        leader::run(&link, &stop).await;
    } else {
        tokio::join!(stop.run_until_cancelled(link.keep_checking()), leader::run(&link, &stop));
    }
}
