//! Migrations. An applied file is checksummed: once released, it is never edited.

use crate::{Error, Result, Store};
use sqlx::migrate::{Migration, MigrationType, Migrator};
use sqlx::{SqlStr, query_scalar, raw_sql};

const MIGRATIONS: &[(&str, &str)] = &[
    ("catalog", include_str!("../migrations/1_catalog.sql")),
    ("intents", include_str!("../migrations/2_intents.sql")),
    ("operators", include_str!("../migrations/3_operators.sql")),
    ("gate", include_str!("../migrations/4_gate.sql")),
    ("trust", include_str!("../migrations/5_trust.sql")),
];

impl Store {
    /// Safe beside running replicas, and beside itself.
    pub async fn migrate(&self) -> Result<()> {
        let migrations = MIGRATIONS.iter().zip(1..).map(|((name, sql), version)| {
            Migration::new(version, (*name).into(), MigrationType::Simple, SqlStr::from_static(sql), false)
        });
        let mut migrator = Migrator::with_migrations(migrations.collect());
        // A connection of its own, because a failed migration keeps its lock until that closes.
        let mut db = self.connect().await?;
        raw_sql("SET statement_timeout = 0").execute(&mut db).await?;
        let applied = migrator.set_ignore_missing(true).run_direct(None, &mut db, false).await;
        applied.map_err(|error| Error::Link(error.to_string()))
    }

    /// Checks that the database is there, durable and migrated, and loads the catalog.
    pub async fn check(&self) -> Result<()> {
        const UNDEFINED_TABLE: &str = "42P01";
        let mut db = self.connect().await?;
        let latest =
            query_scalar::<_, Option<i64>>("SELECT max(version) FROM _sqlx_migrations WHERE success");
        match latest.fetch_one(&mut db).await.map_err(Error::from) {
            Ok(version) if version >= Some(MIGRATIONS.len() as i64) => self.refresh_catalog().await.map(drop),
            Ok(_) => Err(Error::NotMigrated),
            Err(Error::Refused { code, .. }) if code == UNDEFINED_TABLE => Err(Error::NotMigrated),
            Err(error) => Err(error),
        }
    }
}
