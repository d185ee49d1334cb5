//! Accounts whose balance is locked from outside the ledger. A decision gives up on a lock after a moment. The next
//! one then looks for such accounts, and leaves them out for as long as they stay locked.

use crate::rows::{account_key, column};
use crate::{Result, lock};
use domain::AccountKey;
use sqlx::{PgConnection, query_scalar};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use uuid::Uuid;

#[derive(Default)]
pub(crate) struct LockedAccounts {
    known: Mutex<Vec<Uuid>>,
    has_met_a_lock: AtomicBool,
}

impl LockedAccounts {
    pub fn suspect(&self) {
        self.has_met_a_lock.store(true, Relaxed);
    }

    /// Usually there are none, and it asks PostgreSQL nothing.
    pub async fn read(&self, db: &mut PgConnection) -> Result<Vec<AccountKey>> {
        let known = lock(&self.known).clone();
        let locked = if self.has_met_a_lock.swap(false, Relaxed) {
            query_scalar!(r#"SELECT DISTINCT account_key AS "key!" FROM locked_account"#)
                .fetch_all(db)
                .await?
        } else if known.is_empty() {
            return Ok(Vec::new());
        } else {
            query_scalar!(
                r#"SELECT DISTINCT account_key AS "key!" FROM locked_account WHERE account_key = ANY ($1)"#,
                &known
            )
            .fetch_all(db)
            .await?
        };
        if locked.len() > known.len() {
            tracing::warn!(
                accounts = locked.len(),
                "balances are locked from outside, so their accounts wait"
            );
        }
        lock(&self.known).clone_from(&locked);
        Ok(column(&locked, |key| account_key(*key)))
    }
}
