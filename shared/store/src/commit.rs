//! A commit counts only if PostgreSQL confirms it without a warning.
//!
//! If someone cancels a commit that waits for its synchronous standby, PostgreSQL warns and reports success,
//! although the standby may have no copy. A failover would then lose a receipt or a send permit. sqlx passes a
//! warning on only as a tracing event, so each commit runs under a subscriber that listens for one.

use crate::{Error, Result};
use sqlx::PgTransaction;
use std::cell::Cell;
use std::sync::LazyLock;
use tracing::instrument::WithSubscriber;
use tracing::{Dispatch, Event, Level, Subscriber};
use tracing_subscriber::filter::Targets;
use tracing_subscriber::layer::{Context, Layer, SubscriberExt};

tokio::task_local! {
    static WAS_WARNED: Cell<bool>;
}

static WARNING_LISTENER: LazyLock<Dispatch> = LazyLock::new(|| {
    let warnings = Targets::new().with_target("sqlx::postgres::notice", Level::WARN);
    Dispatch::new(tracing_subscriber::registry().with(warnings).with(NoteWarning))
});

struct NoteWarning;

impl<S: Subscriber> Layer<S> for NoteWarning {
    // The server translates its messages and sqlx drops their codes, so any warning has to count.
    fn on_event(&self, _: &Event<'_>, _: Context<'_, S>) {
        WAS_WARNED.try_with(|was_warned| was_warned.set(true)).ok();
    }
}

/// Runs a statement that commits.
pub(crate) async fn confirmed<T>(statement: impl Future<Output = sqlx::Result<T>>) -> Result<T> {
    let listen = async {
        let value = statement.with_subscriber(WARNING_LISTENER.clone()).await?;
        if WAS_WARNED.with(Cell::get) { Err(Error::CommitUnconfirmed) } else { Ok(value) }
    };
    WAS_WARNED.scope(Cell::new(false), listen).await
}

pub(crate) async fn commit(transaction: PgTransaction<'_>) -> Result<()> {
    confirmed(transaction.commit()).await
}
