//! Runs the retention clocks of the tenants that have set any.

use domain::Keep;
use std::time::Duration;
use store::{Clock, Store};
use tokio::time::{Instant, sleep};

const CHECK: Duration = Duration::from_secs(2);
/// A check that took long may only have been stalled.
const LONGEST_REST: Duration = Duration::from_secs(30);

pub async fn run(store: &Store) {
    let mut backoff = runtime::Backoff::new("expire old details");
    loop {
        let started = Instant::now();
        match expire_some(store).await {
            // Resting as long as it worked leaves room for orders.
            Ok(true) => sleep(started.elapsed()).await,
            Ok(false) => {
                backoff.succeeded();
                sleep((50 * started.elapsed()).clamp(CHECK, LONGEST_REST)).await;
            }
            Err(error) => backoff.failed(&error).await,
        }
    }
}

/// One batch for each clock. True if there may be more.
async fn expire_some(store: &Store) -> store::Result<bool> {
    let mut has_more = false;
    let catalog = store.refresh_catalog().await?.catalog;
    for tenant in catalog.tenants() {
        let kept = tenant.retention;
        for (clock, keep) in
            [(Clock::PersonalData, kept.personal_data), (Clock::AuditDetail, kept.audit_detail)]
        {
            if let Some(Keep::For(age)) = keep {
                has_more |= store.expire(tenant.id, clock, age).await?;
            }
        }
    }
    Ok(has_more)
}
