//! The gate's evidence that PostgreSQL itself enforces invariant 1, whatever the services do.

use crate::rows::uuid;
use crate::{Error, Result, Store};
use domain::Ref;
use sqlx::query;

/// How PostgreSQL refused each attempt. `None` means that it would have allowed it.
pub struct IdentityWalls {
    pub second_row: Option<String>,
    pub other_hash: Option<String>,
}

impl Store {
    /// Tries to store an intent twice, and to change its hash. It commits neither.
    pub async fn try_identity_walls(&self, reference: Ref) -> Result<IdentityWalls> {
        let refusal = async |sql: &'static str| {
            let mut tx = self.pool.begin().await?;
            match query(sql).bind(uuid(reference.0)).execute(&mut *tx).await.map_err(Error::from) {
                Ok(_) => Ok(None),
                Err(Error::Refused { message, .. }) => Ok(Some(message)),
                Err(error) => Err(error),
            }
        };
        Ok(IdentityWalls {
            second_row: refusal("INSERT INTO intent SELECT * FROM intent WHERE ref = $1").await?,
            other_hash: refusal("UPDATE intent SET payload_hash = sha256(payload_hash) WHERE ref = $1")
                .await?,
        })
    }
}
