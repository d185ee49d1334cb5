//! FIX sessions, as operators see and set them.

use super::actions::NewAction;
use super::{ActionError, ActionResult};
use crate::rows::parse;
use crate::{Result, Store};
use protocol::operator::{Session, SessionChange, SessionState, Verb};
use sqlx::{query, query_file};

impl Store {
    pub async fn fix_sessions(&self) -> Result<Vec<Session>> {
        let rows = query!(
            r#"SELECT venue, session_id, state, detail, next_inbound, next_outbound, reset_wanted, checked_at,
                 checked_at < now() - interval '60 s' AS "is_stale!"
               FROM fix_session JOIN venue ON name = fix_session.venue WHERE fix IS NOT NULL AND NOT retired ORDER BY name"#
        );
        let sessions = rows.fetch_all(&self.pool).await?.into_iter().map(|row| {
            let state = parse(&row.state)?;
            let is_abandoned = row.is_stale && state != SessionState::Stopped;
            Ok(Session {
                venue: row.venue,
                session_id: row.session_id,
                state: if is_abandoned { SessionState::Down } else { state },
                detail: if is_abandoned {
                    Some("no venue adapter is looking after it".into())
                } else {
                    row.detail
                },
                next_inbound: row.next_inbound as u64,
                next_outbound: row.next_outbound as u64,
                reset_wanted: row.reset_wanted,
                checked_at: row.checked_at,
            })
        });
        sessions.collect()
    }

    pub async fn change_fix_session(
        &self,
        by: &str,
        venue: &str,
        change: &SessionChange,
    ) -> ActionResult<()> {
        let number = |number: Option<u64>| number.map(|number| number as i64);
        let (inbound, outbound) = (number(change.next_inbound), number(change.next_outbound));
        let mut tx = self.pool.begin().await?;
        let set = query_file!("sql/set_fix_numbers.sql", venue, inbound, outbound, change.reset);
        if set.execute(&mut *tx).await?.rows_affected() == 0 {
            return Err(ActionError::no_such("FIX session"));
        }
        let subject = format!("of venue {venue}: {change}");
        NewAction::new(by, Verb::SetNumbers, subject).because(&change.reason).write(&mut tx).await?;
        Ok(crate::commit(tx).await?)
    }
}
