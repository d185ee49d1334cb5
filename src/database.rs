//! How a command reaches the ledger's database.

use crate::dev::DevInfo;
use anyhow::{Context, Result, anyhow};
use store::Store;

#[derive(clap::Args)]
pub struct Database {
    /// PostgreSQL, as postgres://USER:PASSWORD@HOST:PORT/DATABASE [default: that of a running `dev`]
    #[arg(
        long,
        env = "INTENT_LEDGER_DATABASE_URL",
        hide_env_values = true,
        global = true,
        value_name = "URL"
    )]
    database_url: Option<String>,
}

impl Database {
    pub fn is_given(&self) -> bool {
        self.database_url.is_some()
    }

    /// Checked.
    pub async fn connect(self) -> Result<Store> {
        let store = self.store()?;
        store.check().await.context("cannot use the database")?;
        Ok(store)
    }

    /// Does not connect yet.
    pub fn store(self) -> Result<Store> {
        let database_url = match self.database_url {
            Some(url) => url,
            None => {
                DevInfo::find()
                    .map_err(|why| anyhow!("no --database-url is given, and {why:#}"))?
                    .database_url
            }
        };
        Ok(Store::new(&store::Settings { database_url })?)
    }
}

/// Repeats `attempt` until it succeeds, or fails in a way that waiting cannot mend.
pub async fn patiently<T, F: Future<Output = store::Result<T>>>(attempt: impl Fn() -> F) -> store::Result<T> {
    let settle = || async {
        match attempt().await {
            Err(error) if !error.is_fatal() => Err(error),
            settled => Ok(settled),
        }
    };
    runtime::retry("reach the database", settle).await
}
