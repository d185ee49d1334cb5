//! Lock, decide in `domain`, write: the one transaction behind every decision.

mod load;
mod messages;
mod statement;
mod write;

pub(crate) use load::Decision;
pub(crate) use write::{open_incidents, post};

use crate::rows::{column, text};
use crate::{Result, Session, Store};
use domain::{Book, Catalog, Decided, Incident, IntentKey, Journal, Reply, Request, Signal, TenantId};
use protocol::topics::FeedPosition;
use sqlx::{PgConnection, query, query_scalar};
use std::sync::Arc;

/// What was committed, and the catalog that it was decided under.
pub struct Outcome {
    pub catalog: Arc<Catalog>,
    pub decided: Decided,
}

/// A batch of what venues have said.
#[derive(Default)]
pub struct News {
    pub signals: Vec<(IntentKey, Signal)>,
    pub incidents: Vec<Incident>,
    pub feeds: Vec<FeedAdvance>,
}

/// The signals beside it include every record of the feed between these positions.
#[derive(Clone)]
pub struct FeedAdvance {
    pub venue: String,
    pub journal: Journal,
    pub from: FeedPosition,
    pub to: FeedPosition,
}

impl Session {
    /// Answers clients' requests, each alone and in order, with one commit for all.
    pub async fn answer(&mut self, requests: &[Request]) -> Result<(Vec<Reply>, Outcome)> {
        attempt!(self, |db| answer(&self.store, db, requests))
    }

    /// `read` runs inside the transaction, so it sees the catalog and the moment that will apply.
    pub async fn hear(&mut self, mut read: impl FnMut(&Book) -> News + Send) -> Result<Outcome> {
        attempt!(self, |db| hear(&self.store, db, &mut read))
    }

    /// Sends the same signal to many intents, a batch at a time.
    pub async fn signal_each(&mut self, intents: &[IntentKey], signal: Signal) -> Result<()> {
        for batch in intents.chunks(1_000) {
            self.hear(|_| News { signals: column(batch, |key| (*key, signal.clone())), ..News::default() })
                .await?;
        }
        Ok(())
    }

    /// Looks at a batch of the intents whose time has come. `None` if there are none.
    pub async fn sweep(&mut self) -> Result<Option<Outcome>> {
        attempt!(self, |db| sweep(&self.store, db))
    }
}

async fn answer(store: &Store, db: &mut PgConnection, requests: &[Request]) -> Result<(Vec<Reply>, Outcome)> {
    let mut decision = Decision::begin(store, db, requests.iter().map(|request| request.key.tenant)).await?;
    decision.lock_intents(requests.iter().flat_map(Request::keys).collect()).await?;
    let retries = requests.iter().filter_map(|request| decision.book.retry_to_abandon(request)).collect();
    decision.lock_intents(retries).await?;
    let coverage = requests.iter().filter_map(|request| decision.book.coverage_needed(request)).collect();
    decision.lock_covered(coverage).await?;
    let funds = requests.iter().filter_map(|request| decision.book.funds_needed(request)).collect();
    decision.lock_balances(funds).await?;
    let replies = requests.iter().map(|request| decision.book.answer(request)).collect();
    Ok((replies, decision.commit().await?))
}

async fn hear(
    store: &Store,
    db: &mut PgConnection,
    read: &mut (impl FnMut(&Book) -> News + Send),
) -> Result<Outcome> {
    let mut decision = Decision::begin(store, db, []).await?;
    let news = read(&decision.book);
    decision.hear(&news.signals).await?;
    for incident in news.incidents {
        decision.book.open_incident(incident);
    }
    // Only from where the record stands: Kafka may have lost the page before (invariant 8). A `skip`
    // counts within its own page, so it cannot be compared with the end of another.
    const ADVANCE: &str = "
        UPDATE feed SET after = $5, skip = $6
        WHERE venue = $1 AND journal = $2 AND (after, skip) >= ($3, $4) AND (after, skip) < ($5, $6)
          AND ($4 = 0 OR after = $3)";
    for FeedAdvance { venue, journal, from, to } in &news.feeds {
        let advance = query(ADVANCE).bind(text(venue)).bind(journal);
        let advance =
            advance.bind(from.after as i64).bind(from.skip as i32).bind(to.after as i64).bind(to.skip as i32);
        advance.execute(&mut *decision.db).await?;
    }
    decision.commit().await
}

async fn sweep(store: &Store, db: &mut PgConnection) -> Result<Option<Outcome>> {
    let is_due = query_scalar("SELECT EXISTS (SELECT FROM watch WHERE due_at <= now())").fetch_one(&mut *db);
    if !is_due.await? {
        return Ok(None);
    }
    let tenants: Vec<TenantId> = store.catalog().tenants().map(|tenant| tenant.id).collect();
    let mut decision = Decision::begin(store, db, tenants).await?;
    let Some(due) = decision.lock_due().await? else {
        // Another replica has them.
        return decision.commit().await.map(|_| None);
    };
    for key in due {
        decision.book.hear(key, &Signal::Due);
    }
    decision.commit().await.map(Some)
}
