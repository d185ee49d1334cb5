//! The first step after lost history: whatever is unsettled may have been sent (invariant 12).
//! Each venue's adapter then voids old commands and has the feed replayed.

use crate::telemetry;
use std::time::Duration;
use store::Store;

const CHECK: Duration = Duration::from_millis(500);

pub async fn run(store: &Store) {
    loop {
        runtime::retry("check the database's history", || recover_if_lost(store)).await;
        tokio::time::sleep(CHECK).await;
    }
}

async fn recover_if_lost(store: &Store) -> store::Result<()> {
    if store.refresh_catalog().await?.intact {
        return Ok(());
    }
    let in_transit = store.intents_in_transit().await?;
    tracing::warn!(intents = in_transit.len(), "history may be lost; every unsettled intent becomes UNKNOWN");
    let mut session = store.session();
    for batch in in_transit.chunks(1_000) {
        telemetry::trace_doubts(&session.presume_sent(batch).await?);
    }
    store.begin_replay().await
}
