//! What a browser holds in place of a token. A pass dies with the token that it came from.

use super::people::operator;
use crate::catalog::digest;
use crate::rows::Columns;
use crate::tenants::new_secret;
use crate::{Result, Store};
use protocol::operator::Operator;
use sqlx::query;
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

macro_rules! issue_from {
    ($tokens:literal) => {
        concat!(
            "WITH source (id) AS (",
            $tokens,
            ") INSERT INTO operator_pass (digest, token_id, is_link, expires_at)
             SELECT $2, id, $3, now() + $4 FROM source JOIN operator_token USING (id) WHERE revoked_at IS NULL"
        )
    };
}

impl Store {
    /// The pass's secret, or `None` if the token is unknown or revoked.
    pub async fn issue_pass(&self, token: &str, pass: Pass) -> Result<Option<String>> {
        self.issue(issue_from!("SELECT id FROM operator_token WHERE digest = $1"), token, pass).await
    }

    /// A session's secret, or `None` if the link is used or too old.
    pub async fn redeem_link(&self, link: &str) -> Result<Option<String>> {
        const SQL: &str = issue_from!(
            "DELETE FROM operator_pass WHERE digest = $1 AND is_link AND expires_at > now() RETURNING token_id"
        );
        self.issue(SQL, link, Pass::Session).await
    }

    pub async fn operator_in_session(&self, session: &str) -> Result<Option<Operator>> {
        const SQL: &str = "
            SELECT name, role, tenants
            FROM operator_pass p JOIN operator_token t ON t.id = token_id JOIN operator ON name = operator
            WHERE p.digest = $1 AND NOT is_link AND expires_at > now() AND revoked_at IS NULL";
        let row = query(SQL).bind(digest(session)).fetch_optional(&self.pool).await?;
        row.map(|row| operator(&mut Columns::of(&row))).transpose()
    }

    pub async fn end_session(&self, session: &str) -> Result<()> {
        query("DELETE FROM operator_pass WHERE digest = $1")
            .bind(digest(session))
            .execute(&self.pool)
            .await?;
        Ok(())
    }

    async fn issue(&self, sql: &'static str, source: &str, pass: Pass) -> Result<Option<String>> {
        query("DELETE FROM operator_pass WHERE expires_at <= now()").execute(&self.pool).await?;
        let secret = new_secret("ilp");
        let insert = query(sql).bind(digest(source)).bind(digest(&secret)).bind(pass == Pass::Link);
        let inserted = insert.bind(pass.lifetime()).execute(&self.pool).await?;
        Ok((inserted.rows_affected() == 1).then_some(secret))
    }
}
