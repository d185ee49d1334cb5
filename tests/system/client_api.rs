//! The client API's small print, through plain HTTP.

mod reading;
mod streams;
mod submitting;

use std::time::Duration;

/// Fails the test if a read that should end does not.
pub async fn in_time<T>(read: impl Future<Output = T>) -> T {
    tokio::time::timeout(Duration::from_secs(60), read).await.expect("gave up waiting")
}
