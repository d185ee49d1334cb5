//! What the console does every few seconds.

use super::samples::take_samples;
use crate::{Result, Store};
use sqlx::query;

impl Store {
    /// It uses one connection for all, since the pool would keep a second one open for good.
    pub async fn do_console_chores(&self) -> Result<()> {
        let mut db = self.pool.acquire().await?;
        take_samples(&mut db).await?;
        // Finding that a proposal is overtaken takes a look at each of its intents, so the finding is stored.
        query!("UPDATE proposal p SET status = 'overtaken' WHERE status = 'pending' AND present_status(p) = 'overtaken'")
            .execute(&mut *db)
            .await?;
        query!("DELETE FROM form_submission WHERE at < now() - interval '1 day'").execute(&mut *db).await?;
        Ok(())
    }
}
