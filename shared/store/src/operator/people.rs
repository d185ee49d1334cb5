//! Operators and their tokens.

use super::actions::Line;
use super::{Acted, ActionError};
use crate::catalog::digest;
use crate::rows::{Columns, text};
use crate::tenants::new_secret;
use crate::{Result, Store};
use domain::Timestamp;
use protocol::operator::{Operator, Verb};
use protocol::problem::{Problem, ProblemCode};
use sqlx::{PgConnection, query, query_scalar};

/// Operators are managed with the database's own credentials, so the record has no person to name.
/// No operator can have this name.
const ADMINISTRATOR: &str = "(database)";

/// An operator, with the tokens that are not revoked.
pub struct Member {
    pub operator: Operator,
    pub tokens: Vec<Token>,
}

pub struct Token {
    pub id: i32,
    pub created_at: Timestamp,
}

impl Store {
    /// Returns the operator's token: `preset`, or a new one. With a `preset` it can be repeated.
    pub async fn create_operator(&self, operator: &Operator, preset: Option<&str>) -> Acted<String> {
        const SQL: &str =
            "INSERT INTO operator (name, role, tenants) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING";
        let Operator { name, role, tenants } = operator;
        let mut tx = self.pool.begin().await?;
        check(&mut tx, operator).await?;
        if query(SQL).bind(name).bind(text(role)).bind(tenants).execute(&mut *tx).await?.rows_affected() == 1
        {
            Line::new(ADMINISTRATOR, Verb::CreateOperator, describe(operator)).write(&mut tx).await?;
        } else if preset.is_none() {
            return Err(ActionError::conflict(format!("operator {name} already exists")));
        }
        let token = preset.map_or_else(|| new_secret("ilo"), Into::into);
        keep_token(&mut tx, name, &token).await?;
        crate::commit(tx).await?;
        Ok(token)
    }

    /// Replaces the role and the tenants. It binds from the operator's next request.
    pub async fn change_operator(&self, operator: &Operator) -> Acted<()> {
        const SQL: &str = "UPDATE operator SET role = $2, tenants = $3 WHERE name = $1";
        let Operator { name, role, tenants } = operator;
        let mut tx = self.pool.begin().await?;
        check(&mut tx, operator).await?;
        lock(&mut tx, name).await?;
        query(SQL).bind(name).bind(text(role)).bind(tenants).execute(&mut *tx).await?;
        Line::new(ADMINISTRATOR, Verb::ChangeOperator, describe(operator)).write(&mut tx).await?;
        Ok(crate::commit(tx).await?)
    }

    /// One more token for the same person.
    pub async fn issue_token(&self, name: &str) -> Acted<String> {
        let token = new_secret("ilo");
        let mut tx = self.pool.begin().await?;
        lock(&mut tx, name).await?;
        keep_token(&mut tx, name, &token).await?;
        crate::commit(tx).await?;
        Ok(token)
    }

    /// Revokes one token, or all, and says how many that was.
    pub async fn revoke_tokens(&self, name: &str, only: Option<i32>) -> Acted<usize> {
        const SQL: &str = "
            UPDATE operator_token SET revoked_at = now()
            WHERE operator = $1 AND id = coalesce($2, id) AND revoked_at IS NULL RETURNING id";
        let mut tx = self.pool.begin().await?;
        lock(&mut tx, name).await?;
        let revoked: Vec<i32> = query_scalar(SQL).bind(name).bind(only).fetch_all(&mut *tx).await?;
        if only.is_some() && revoked.is_empty() {
            return Err(ActionError::no_such(&format!("token in use by {name}")));
        }
        for id in &revoked {
            Line::new(ADMINISTRATOR, Verb::RevokeToken, format!("token {id} of {name}"))
                .write(&mut tx)
                .await?;
        }
        crate::commit(tx).await?;
        Ok(revoked.len())
    }

    /// By name.
    pub async fn operators(&self) -> Result<Vec<Member>> {
        const SQL: &str = "
            SELECT name, role, tenants, coalesce(ids, '{}'), coalesce(times, '{}') FROM operator o, LATERAL (
                SELECT array_agg(id ORDER BY id) ids, array_agg(created_at ORDER BY id) times
                FROM operator_token WHERE operator = o.name AND revoked_at IS NULL) t
            ORDER BY name";
        let member = |mut row: Columns| {
            let (operator, ids, times): (_, Vec<_>, Vec<_>) = (operator(&mut row)?, row.get()?, row.get()?);
            let tokens = ids.into_iter().zip(times).map(|(id, created_at)| Token { id, created_at });
            Ok(Member { operator, tokens: tokens.collect() })
        };
        query(SQL).fetch_all(&self.pool).await?.iter().map(Columns::of).map(member).collect()
    }

    /// `None` if the token is unknown or revoked.
    pub async fn operator_with_token(&self, token: &str) -> Result<Option<Operator>> {
        const SQL: &str = "
            SELECT name, role, tenants FROM operator_token JOIN operator ON name = operator
            WHERE digest = $1 AND revoked_at IS NULL";
        let row = query(SQL).bind(digest(token)).fetch_optional(&self.pool).await?;
        row.map(|row| operator(&mut Columns::of(&row))).transpose()
    }
}

/// `name, role, tenants`
pub(super) fn operator(row: &mut Columns) -> Result<Operator> {
    Ok(Operator { name: row.get()?, role: row.parse()?, tenants: row.get()? })
}

async fn lock(db: &mut PgConnection, name: &str) -> Acted<()> {
    let row = query("SELECT FROM operator WHERE name = $1 FOR NO KEY UPDATE").bind(name).fetch_optional(db);
    row.await?.map(drop).ok_or_else(|| ActionError::no_such("operator"))
}

async fn check(db: &mut PgConnection, operator: &Operator) -> Acted<()> {
    const MISSING: &str = "SELECT unnest($1::text[]) EXCEPT SELECT name FROM tenant";
    // One case only, or "Ana" could approve what "ana" proposed.
    let is_plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || "._-@+".contains(c);
    if !(1..=64).contains(&operator.name.len()) || !operator.name.chars().all(is_plain) {
        return Err(Problem::invalid("name", "must be 1 to 64 of a-z, 0-9 and . _ - @ +").into());
    }
    match query_scalar::<_, String>(MISSING).bind(&operator.tenants).fetch_optional(db).await? {
        Some(name) => Err(ActionError::new(ProblemCode::NotFound, format!("there is no tenant {name}"))),
        None => Ok(()),
    }
}

fn describe(Operator { name, role, tenants }: &Operator) -> String {
    let tenants = tenants.as_ref().map_or("every tenant".into(), |tenants| tenants.join(", "));
    format!("{name}, who may {role} on {tenants}")
}

async fn keep_token(db: &mut PgConnection, name: &str, token: &str) -> Result<()> {
    const SQL: &str =
        "INSERT INTO operator_token (operator, digest) VALUES ($1, $2) ON CONFLICT DO NOTHING RETURNING id";
    let kept = query_scalar::<_, i32>(SQL).bind(name).bind(digest(token)).fetch_optional(&mut *db).await?;
    let Some(id) = kept else { return Ok(()) };
    Line::new(ADMINISTRATOR, Verb::IssueToken, format!("token {id} of {name}")).write(db).await
}
