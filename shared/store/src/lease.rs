//! Lets replicas take turns. A lease only saves work and keeps order; the permit alone guards a send.

use crate::{DbConnection, Result, Store};
use sqlx::query;
use std::time::{Duration, Instant};
use uuid::Uuid;

const TERM: Duration = Duration::from_secs(3);
const RENEWAL: Duration = Duration::from_millis(750);

pub struct Lease {
    name: String,
    holder: Uuid,
    connection: DbConnection,
    asked: Option<(Instant, bool)>,
}

impl Store {
    pub fn lease(&self, name: impl Into<String>) -> Lease {
        Lease { name: name.into(), holder: Uuid::new_v4(), connection: self.connection(), asked: None }
    }
}

impl Lease {
    /// Whether it is this replica's turn. Call it at least once a second; most calls cost nothing.
    pub async fn hold(&mut self) -> Result<bool> {
        if let Some((_, is_held)) = self.asked.filter(|(at, _)| at.elapsed() < RENEWAL) {
            return Ok(is_held);
        }
        let at = Instant::now();
        let taken = retry_on_conflict!(self.connection, |db| async {
            let take = query!(
                "INSERT INTO lease (name, holder, expires_at) VALUES ($1, $2, now() + $3)
                 ON CONFLICT (name) DO UPDATE SET holder = $2, expires_at = excluded.expires_at
                 WHERE lease.holder = $2 OR lease.expires_at < now()",
                self.name,
                self.holder,
                TERM as _,
            );
            Ok(take.execute(db).await?)
        })?;
        self.asked = Some((at, taken.rows_affected() == 1));
        Ok(taken.rows_affected() == 1)
    }

    /// Lets another replica take over without waiting out the term.
    pub async fn release(mut self) -> Result<()> {
        retry_on_conflict!(self.connection, |db| async {
            query!("DELETE FROM lease WHERE name = $1 AND holder = $2", self.name, self.holder)
                .execute(db)
                .await?;
            Ok(())
        })
    }
}
