//! Lets replicas take turns. A lease only saves work and keeps order; the permit alone guards a send.

use crate::{Result, Session, Store};
use sqlx::query;
use std::time::{Duration, Instant};
use uuid::Uuid;

const TERM: Duration = Duration::from_secs(3);
const RENEWAL: Duration = Duration::from_millis(750);

pub struct Lease {
    name: String,
    holder: Uuid,
    session: Session,
    asked: Option<(Instant, bool)>,
}

impl Store {
    pub fn lease(&self, name: impl Into<String>) -> Lease {
        Lease { name: name.into(), holder: Uuid::new_v4(), session: self.session(), asked: None }
    }
}

impl Lease {
    /// Whether it is this replica's turn. Call it at least once a second; most calls cost nothing.
    pub async fn hold(&mut self) -> Result<bool> {
        const SQL: &str = "
            INSERT INTO lease VALUES ($1, $2, now() + $3)
            ON CONFLICT (name) DO UPDATE SET holder = $2, expires_at = excluded.expires_at
            WHERE lease.holder = $2 OR lease.expires_at < now()";
        if let Some((_, is_held)) = self.asked.filter(|(at, _)| at.elapsed() < RENEWAL) {
            return Ok(is_held);
        }
        let at = Instant::now();
        let taken = attempt!(self.session, |db| async {
            Ok(query(SQL).bind(&self.name).bind(self.holder).bind(TERM).execute(db).await?)
        })?;
        self.asked = Some((at, taken.rows_affected() == 1));
        Ok(taken.rows_affected() == 1)
    }

    /// Lets another replica take over without waiting out the term.
    pub async fn release(mut self) -> Result<()> {
        const SQL: &str = "DELETE FROM lease WHERE name = $1 AND holder = $2";
        attempt!(self.session, |db| async {
            Ok(query(SQL).bind(&self.name).bind(self.holder).execute(db).await.map(drop)?)
        })
    }
}
