//! Operators and their tokens.

use super::actions::{ADMINISTRATOR, NewAction};
use super::{ActionError, ActionResult, new_secret};
use crate::catalog::digest;
use crate::rows::{parse, text};
use crate::{Result, Store};
use domain::Timestamp;
use protocol::operator::{Operator, Verb};
use protocol::problem::{Problem, ProblemCode};
use sqlx::{PgConnection, query, query_as, query_scalar};
use std::collections::HashMap;

/// An operator, with the tokens that are neither revoked nor expired.
pub struct Member {
    pub operator: Operator,
    pub tokens: Vec<Token>,
}

pub struct Token {
    pub id: i32,
    pub created_at: Timestamp,
    pub expires_at: Option<Timestamp>,
}

impl Store {
    /// Returns the operator's token: `preset`, or a new one. With a `preset` it can be repeated.
    pub async fn create_operator(
        &self,
        operator: &Operator,
        preset: Option<&str>,
        expires_at: Option<Timestamp>,
    ) -> ActionResult<String> {
        let Operator { name, role, tenants } = operator;
        let mut tx = self.pool.begin().await?;
        check(&mut tx, operator).await?;
        let insert = query!(
            "INSERT INTO operator (name, role, tenants) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING",
            name,
            text(role),
            tenants.as_deref()
        );
        if insert.execute(&mut *tx).await?.rows_affected() == 1 {
            NewAction::new(ADMINISTRATOR, Verb::CreateOperator, describe(operator)).write(&mut tx).await?;
        } else if preset.is_none() {
            return Err(ActionError::conflict(format!("operator {name} already exists")));
        }
        let token = preset.map_or_else(|| new_secret("ilo"), Into::into);
        keep_token(&mut tx, name, &token, expires_at).await?;
        crate::commit(tx).await?;
        Ok(token)
    }

    /// Replaces the role and the tenants. It binds from the operator's next request.
    pub async fn change_operator(&self, operator: &Operator) -> ActionResult<()> {
        let Operator { name, role, tenants } = operator;
        let mut tx = self.pool.begin().await?;
        check(&mut tx, operator).await?;
        lock(&mut tx, name).await?;
        query!(
            "UPDATE operator SET role = $2, tenants = $3 WHERE name = $1",
            name,
            text(role),
            tenants.as_deref()
        )
        .execute(&mut *tx)
        .await?;
        NewAction::new(ADMINISTRATOR, Verb::ChangeOperator, describe(operator)).write(&mut tx).await?;
        Ok(crate::commit(tx).await?)
    }

    /// One more token for the same person.
    pub async fn issue_token(&self, name: &str, expires_at: Option<Timestamp>) -> ActionResult<String> {
        let token = new_secret("ilo");
        let mut tx = self.pool.begin().await?;
        lock(&mut tx, name).await?;
        keep_token(&mut tx, name, &token, expires_at).await?;
        crate::commit(tx).await?;
        Ok(token)
    }

    /// Revokes one token, or all, and says how many that was.
    pub async fn revoke_tokens(&self, name: &str, only: Option<i32>) -> ActionResult<usize> {
        let mut tx = self.pool.begin().await?;
        lock(&mut tx, name).await?;
        let revoked = query_scalar!(
            "UPDATE operator_token SET revoked_at = now()
             WHERE operator = $1 AND id = coalesce($2, id) AND revoked_at IS NULL RETURNING id",
            name,
            only,
        )
        .fetch_all(&mut *tx)
        .await?;
        if only.is_some() && revoked.is_empty() {
            return Err(ActionError::no_such(&format!("token in use by {name}")));
        }
        for id in &revoked {
            NewAction::new(ADMINISTRATOR, Verb::RevokeToken, format!("token {id} of {name}"))
                .write(&mut tx)
                .await?;
        }
        crate::commit(tx).await?;
        Ok(revoked.len())
    }

    /// By name.
    pub async fn operators(&self) -> Result<Vec<Member>> {
        let operators = query_as!(OperatorRow, "SELECT name, role, tenants FROM operator ORDER BY name")
            .fetch_all(&self.pool)
            .await?;
        let mut tokens = HashMap::<_, Vec<_>>::new();
        let in_use = query!(
            r#"SELECT operator AS "operator!", id AS "id!", created_at AS "created_at!", expires_at
               FROM valid_token ORDER BY id"#
        );
        for row in in_use.fetch_all(&self.pool).await? {
            tokens.entry(row.operator).or_default().push(Token {
                id: row.id,
                created_at: row.created_at,
                expires_at: row.expires_at,
            });
        }
        let member = |row: OperatorRow| {
            Ok(Member { tokens: tokens.remove(&row.name).unwrap_or_default(), operator: row.decode()? })
        };
        operators.into_iter().map(member).collect()
    }

    /// `None` if the token is unknown, revoked or expired.
    pub async fn operator_with_token(&self, token: &str) -> Result<Option<Operator>> {
        let row = query_as!(
            OperatorRow,
            "SELECT name, role, tenants FROM valid_token JOIN operator ON name = operator WHERE digest = $1",
            &digest(token),
        );
        row.fetch_optional(&self.pool).await?.map(OperatorRow::decode).transpose()
    }
}

pub(super) struct OperatorRow {
    pub name: String,
    pub role: String,
    pub tenants: Option<Vec<String>>,
}

impl OperatorRow {
    pub fn decode(self) -> Result<Operator> {
        Ok(Operator { name: self.name, role: parse(&self.role)?, tenants: self.tenants })
    }
}

async fn lock(db: &mut PgConnection, name: &str) -> ActionResult<()> {
    let row = query!("SELECT name FROM operator WHERE name = $1 FOR NO KEY UPDATE", name)
        .fetch_optional(db)
        .await?;
    row.map(drop).ok_or_else(|| ActionError::no_such("operator"))
}

async fn check(db: &mut PgConnection, operator: &Operator) -> ActionResult<()> {
    // One case only, or "Ana" could approve what "ana" proposed.
    let is_plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || "._-@+".contains(c);
    if !(1..=64).contains(&operator.name.len()) || !operator.name.chars().all(is_plain) {
        return Err(Problem::invalid("name", "must be 1 to 64 of a-z, 0-9 and . _ - @ +").into());
    }
    let missing = query_scalar!(
        r#"SELECT unnest($1::text[]) AS "name!" EXCEPT SELECT name FROM tenant"#,
        operator.tenants.as_deref()
    );
    match missing.fetch_optional(db).await? {
        Some(name) => Err(ActionError::new(ProblemCode::NotFound, format!("there is no tenant {name}"))),
        None => Ok(()),
    }
}

fn describe(Operator { name, role, tenants }: &Operator) -> String {
    let tenants = tenants.as_ref().map_or("every tenant".into(), |tenants| tenants.join(", "));
    format!("{name}, with the role {role} on {tenants}")
}

async fn keep_token(
    db: &mut PgConnection,
    name: &str,
    token: &str,
    expires_at: Option<Timestamp>,
) -> ActionResult<()> {
    let until = super::keys::describe_expiry(expires_at)?;
    let kept = query_scalar!(
        "INSERT INTO operator_token (operator, digest, expires_at) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING RETURNING id",
        name,
        &digest(token),
        expires_at,
    )
    .fetch_optional(&mut *db)
    .await?;
    let Some(id) = kept else { return Ok(()) };
    Ok(NewAction::new(ADMINISTRATOR, Verb::IssueToken, format!("token {id} of {name}{until}"))
        .write(db)
        .await?)
}
