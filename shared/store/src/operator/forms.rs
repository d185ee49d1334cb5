//! The forms that browsers have sent. They are in the database because a second tap may reach another replica.

use crate::rows::uuid;
use crate::{Result, Store};
use sqlx::{query, query_scalar};

/// The same for each arrival of one form.
pub type FormId = [u8; 16];

pub enum FormState {
    /// The caller is to carry it out, and then call [`Store::finish_form`].
    New,
    UnderWay,
    Done,
}

impl Store {
    /// A form that is done gets its confirmation shown once more, since a browser drops the answer to the first tap.
    pub async fn begin_form(&self, id: FormId) -> Result<FormState> {
        let insert = query!("INSERT INTO form_submission (id) VALUES ($1) ON CONFLICT DO NOTHING", uuid(id));
        if insert.execute(&self.pool).await?.rows_affected() == 1 {
            return Ok(FormState::New);
        }
        let repeat = query!(
            "UPDATE form_submission SET is_shown = false WHERE id = $1 AND confirmation IS NOT NULL",
            uuid(id)
        );
        let is_done = repeat.execute(&self.pool).await?.rows_affected() == 1;
        Ok(if is_done { FormState::Done } else { FormState::UnderWay })
    }

    /// `None` if it was refused, so that it can be sent again.
    pub async fn finish_form(&self, id: FormId, confirmation: Option<&str>) -> Result<()> {
        let statement = match confirmation {
            Some(words) => {
                query!("UPDATE form_submission SET confirmation = $2 WHERE id = $1", uuid(id), words)
            }
            None => query!("DELETE FROM form_submission WHERE id = $1", uuid(id)),
        };
        statement.execute(&self.pool).await?;
        Ok(())
    }

    /// It is given once, since it may no longer be true when the page is loaded again.
    pub async fn take_confirmation(&self, id: FormId) -> Result<Option<String>> {
        let take = query_scalar!(
            "UPDATE form_submission SET is_shown = true WHERE id = $1 AND NOT is_shown RETURNING confirmation",
            uuid(id)
        );
        Ok(take.fetch_optional(&self.pool).await?.flatten())
    }
}
