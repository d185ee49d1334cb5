//! Migrations. An applied file is checksummed: once released, it is never edited.

use crate::{Error, Result, Store};
use sqlx::{migrate, query_scalar, raw_sql};

impl Store {
    /// Safe beside running replicas, and beside itself.
    pub async fn migrate(&self) -> Result<()> {
        // A connection of its own, because a failed migration keeps its lock until that closes.
        let mut db = self.connect().await?;
        raw_sql("SET statement_timeout = 0").execute(&mut db).await?;
        let applied = migrate!().set_ignore_missing(true).run_direct(None, &mut db, false).await;
        applied.map_err(|error| Error::Migration(error.to_string()))
    }

    /// Checks that the database is there, durable and migrated.
    pub async fn check(&self) -> Result<()> {
        const UNDEFINED_TABLE: &str = "42P01";
        let mut db = self.connect().await?;
        let wanted = migrate!().iter().map(|migration| migration.version).max();
        // sqlx makes this table itself, so the schema that statements are checked against lacks it.
        let latest =
            query_scalar::<_, Option<i64>>("SELECT max(version) FROM _sqlx_migrations WHERE success");
        match latest.fetch_one(&mut db).await.map_err(Error::from) {
            Ok(version) if version >= wanted => Ok(()),
            Ok(_) => Err(Error::NotMigrated),
            Err(Error::Refused { code, .. }) if code == UNDEFINED_TABLE => Err(Error::NotMigrated),
            Err(error) => Err(error),
        }
    }
}
