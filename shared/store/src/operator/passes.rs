//! What a browser holds in place of a token. A pass dies with the token that it came from.

use super::new_secret;
use super::people::OperatorRow;
use crate::catalog::digest;
use crate::{Result, Store};
use protocol::operator::Operator;
use sqlx::{query, query_as, query_scalar};
use std::time::Duration;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pass {
    Session,
    /// It can be exchanged for a session, once.
    Link,
}

impl Pass {
    pub fn lifetime(self) -> Duration {
        match self {
            Self::Session => Duration::from_hours(12),
            Self::Link => Duration::from_mins(1),
        }
    }
}

impl Store {
    /// The pass's secret, or `None` if the token is unknown, revoked or expired.
    pub async fn issue_pass(&self, token: &str, pass: Pass) -> Result<Option<String>> {
        let token_id = query_scalar!("SELECT id FROM operator_token WHERE digest = $1", &digest(token));
        self.issue(token_id.fetch_optional(&self.pool).await?, pass).await
    }

    /// A session's secret, or `None` if the link is used or too old.
    pub async fn redeem_link(&self, link: &str) -> Result<Option<String>> {
        let token_id = query_scalar!(
            "DELETE FROM operator_pass WHERE digest = $1 AND is_link AND expires_at > now() RETURNING token_id",
            &digest(link),
        );
        self.issue(token_id.fetch_optional(&self.pool).await?, Pass::Session).await
    }

    pub async fn operator_in_session(&self, session: &str) -> Result<Option<Operator>> {
        let row = query_as!(
            OperatorRow,
            "SELECT name, role, tenants
             FROM operator_pass p JOIN valid_token t ON t.id = token_id JOIN operator ON name = operator
             WHERE p.digest = $1 AND NOT is_link AND p.expires_at > now()",
            &digest(session),
        );
        row.fetch_optional(&self.pool).await?.map(OperatorRow::decode).transpose()
    }

    pub async fn end_session(&self, session: &str) -> Result<()> {
        query!("DELETE FROM operator_pass WHERE digest = $1", &digest(session)).execute(&self.pool).await?;
        Ok(())
    }

    async fn issue(&self, token_id: Option<i32>, pass: Pass) -> Result<Option<String>> {
        query!("DELETE FROM operator_pass WHERE expires_at <= now()").execute(&self.pool).await?;
        let secret = new_secret("ilp");
        let insert = query!(
            "INSERT INTO operator_pass (digest, token_id, is_link, expires_at)
             SELECT $2, id, $3, now() + $4 FROM valid_token WHERE id = $1",
            token_id,
            &digest(&secret),
            pass == Pass::Link,
            pass.lifetime() as _,
        );
        Ok((insert.execute(&self.pool).await?.rows_affected() == 1).then_some(secret))
    }
}
