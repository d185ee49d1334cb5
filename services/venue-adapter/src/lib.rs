//! The only service that talks to venues. For each one it sends commands under a permit, passes on
//! queries and fences, and, in one replica at a time, follows its feed, resyncs it and audits it.

mod leader;
mod link;
mod prober;
mod reporter;
mod sender;
mod wire;

use bus::Bus;
use domain::DbState;
use domain::Venue;
use link::Link;
use protocol::topics::Call;
use runtime::Shutdown;
use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;
use store::Store;
use tokio::sync::watch;
use tokio::task::JoinSet;
use wire::{Address, Http, Wire};

const CATALOG_POLL: Duration = Duration::from_millis(500);

pub async fn run(store: Store, bus: Bus, shutdown: Shutdown) -> anyhow::Result<()> {
    let refresh =
        || shutdown.run_until_cancelled(runtime::retry("read the catalog", || store.refresh_catalog()));
    let Some(first) = refresh().await else { return Ok(()) };
    let db_state = watch::Sender::<DbState>::new(first);
    runtime::telemetry::mark_running("venue-adapter");
    let producer = bus.producer(store.clone());
    let mut running: HashMap<String, (Address, Shutdown)> = HashMap::new();
    let mut tasks = JoinSet::new();

    while let Some(latest) = refresh().await {
        db_state.send_replace(latest.clone());
        for venue @ Venue { name, .. } in latest.catalog.venues() {
            let address = Address::of(venue);
            if running.get(name).is_some_and(|(served, _)| *served == address) {
                continue;
            }
            let stop = shutdown.child_token();
            let wire = Http::new(address.clone())?;
            let link = Link::new(name, wire, store.clone(), producer.clone(), db_state.clone());
            tasks.spawn(serve(Arc::new(link), bus.clone(), stop.clone()));
            if let Some((_, outdated)) = running.insert(name.clone(), (address, stop)) {
                outdated.cancel();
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

async fn serve(link: Arc<Link<impl Wire>>, bus: Bus, stop: Shutdown) {
    // An alert on an increase would miss the first count of a counter that appears with it.
    let counters = [Call::Command, Call::Query, Call::Fence].map(|call| link.calls(call));
    counters.into_iter().chain([link.audits("failed")]).for_each(|counter| counter.increment(0));
    tokio::join!(
        stop.run_until_cancelled(link.keep_checking()),
        sender::run(&link, &bus, &stop),
        prober::run(&link, &bus, &stop),
        leader::run(&link, &stop),
    );
}
