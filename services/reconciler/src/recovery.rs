//! The first step after lost history: whatever is unsettled may have been sent (invariant 12).
//! Each venue's adapter then voids old commands and has the feed replayed.

use crate::telemetry;
use std::time::Duration;
use store::Store;

const CHECK: Duration = Duration::from_millis(500);
const STANDBY_CHECK: Duration = Duration::from_secs(5);

pub async fn run(store: &Store) {
    loop {
        runtime::retry("check the database's history", || recover_if_lost(store)).await;
        tokio::time::sleep(CHECK).await;
    }
}

/// Only a warning can be given beforehand, since PostgreSQL's replication is not the ledger's to set.
pub async fn warn_of_asynchronous_standby(store: &Store) {
    let mut was_asynchronous = false;
    loop {
        let is_asynchronous = runtime::retry("check the standbys", || store.standby_is_asynchronous()).await;
        if is_asynchronous && !was_asynchronous {
            tracing::warn!(
                "a standby streams from PostgreSQL and none is synchronous, so a failover could lose receipts, \
                 send permits and withdrawals; set synchronous_standby_names"
            );
        }
        was_asynchronous = is_asynchronous;
        tokio::time::sleep(STANDBY_CHECK).await;
    }
}

async fn recover_if_lost(store: &Store) -> store::Result<()> {
    if store.refresh_catalog().await?.intact {
        return Ok(());
    }
    let in_transit = store.intents_in_transit().await?;
    tracing::warn!(intents = in_transit.len(), "history may be lost; every unsettled intent becomes UNKNOWN");
    for batch in in_transit.chunks(1_000) {
        telemetry::trace_doubts(&store.presume_sent(batch).await?);
    }
    store.begin_replay().await
}
