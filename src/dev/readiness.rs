//! Whether an order would reach the sandbox's venue.

use super::sandbox::VENUE;
use bus::Bus;
use domain::DbState;
use protocol::topics::Topic;
use std::time::{Duration, Instant};
use store::Store;

/// For a Kafka or a venue that was given, and may well be down.
const SHORT_WAIT: Duration = Duration::from_secs(5);
/// For a venue that answers, and may have a long feed to read to its end.
const LONG_WAIT: Duration = Duration::from_secs(30);

/// Waits until orders can flow, or returns what stands in their way.
pub async fn wait(store: &Store, bus: &Bus) -> Option<String> {
    let started = Instant::now();
    let topics = Topic::all([VENUE]);
    let kafka_answers = runtime::retry("reach Kafka", || bus.ensure_topics(&topics));
    if tokio::time::timeout(2 * SHORT_WAIT, kafka_answers).await.is_err() {
        return Some("Kafka does not answer".into());
    }
    loop {
        let (obstacle, timeout) = match store.refresh_catalog().await {
            Ok(db_state) => obstacle(&db_state)?,
            Err(error) => (error.to_string(), LONG_WAIT),
        };
        if started.elapsed() >= timeout {
            return Some(obstacle);
        }
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
}

fn obstacle(db_state: &DbState) -> Option<(String, Duration)> {
    let venue = db_state.catalog.venue(VENUE)?;
    let (what, timeout) = if venue.link_up_since.is_none() {
        ("does not answer", SHORT_WAIT)
    } else if venue.halted {
        ("is halted until an operator resumes it", Duration::ZERO)
    } else if !venue.can_send(db_state) {
        ("is not in sync yet", LONG_WAIT)
    } else {
        return None;
    };
    Some((format!("the venue `{VENUE}` {what}"), timeout))
}
