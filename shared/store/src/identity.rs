//! The gate's evidence that PostgreSQL itself enforces invariant 1, whatever the services do.

use crate::rows::uuid;
use crate::{Error, Result, Store};
use domain::Ref;
use sqlx::postgres::PgArguments;
use sqlx::query::Query;
use sqlx::{Postgres, query};

/// How PostgreSQL refused each attempt. `None` means that it would have allowed it.
pub struct IdentityRefusals {
    pub second_row: Option<String>,
    pub other_hash: Option<String>,
}

impl Store {
    /// Tries to store an intent twice, and to change its hash. It commits neither.
    pub async fn try_to_break_identity(&self, reference: Ref) -> Result<IdentityRefusals> {
        let reference = uuid(reference.0);
        let second_row = query!("INSERT INTO intent SELECT * FROM intent WHERE ref = $1", reference);
        let other_hash =
            query!("UPDATE intent SET payload_hash = sha256(payload_hash) WHERE ref = $1", reference);
        Ok(IdentityRefusals {
            second_row: self.refusal_of(second_row).await?,
            other_hash: self.refusal_of(other_hash).await?,
        })
    }

    async fn refusal_of(&self, statement: Query<'_, Postgres, PgArguments>) -> Result<Option<String>> {
        let mut tx = self.pool.begin().await?;
        match statement.execute(&mut *tx).await.map_err(Error::from) {
            Ok(_) => Ok(None),
            Err(Error::Refused { message, .. }) => Ok(Some(message)),
            Err(error) => Err(error),
        }
    }
}
