//! Carries a form out once, however often it arrives.

use super::fields::Fields;
use super::perform::perform;
use crate::failure::Failure;
use crate::service::OperatorService;
use protocol::problem::{Problem, ProblemCode};
use sha2::{Digest, Sha256};
use std::sync::Arc;
use std::time::{Duration, Instant};
use store::operator::{FormId, FormState, new_secret};

/// For the first arrival to finish. That takes longer only if its replica has died.
const PATIENCE: Duration = Duration::from_secs(30);
const RECHECK: Duration = Duration::from_millis(50);

pub struct Submitted {
    pub id: FormId,
    pub secret: Option<String>,
}

/// It runs as a task of its own, because a second tap makes the browser drop the first request.
pub async fn submit(service: Arc<OperatorService>, form: Fields) -> Result<Submitted, Failure> {
    tokio::spawn(async move { submit_once(&service, &form).await })
        .await
        .unwrap_or_else(|_| Err(unfinished()))
}

async fn submit_once(service: &OperatorService, form: &Fields) -> Result<Submitted, Failure> {
    let (id, store, started) = (id_of(&service.operator.name, form), &service.store, Instant::now());
    loop {
        match store.begin_form(id).await? {
            FormState::New => break,
            FormState::Done => return Ok(Submitted { id, secret: None }),
            FormState::UnderWay if started.elapsed() > PATIENCE => return Err(unfinished()),
            FormState::UnderWay => tokio::time::sleep(RECHECK).await,
        }
    }
    let done = perform(service, form).await;
    store.finish_form(id, done.as_ref().ok().map(|done| done.confirmation.as_str())).await?;
    Ok(Submitted { id, secret: done?.secret })
}

/// Each page gives its forms a random `once`, so the same words from another page are another form.
fn id_of(operator: &str, form: &Fields) -> FormId {
    let once = form.given("once").unwrap_or_else(|| new_secret("form"));
    let digest = Sha256::digest(serde_json::json!([operator, form.with(&[("once", &once)])]).to_string());
    std::array::from_fn(|index| digest[index])
}

fn unfinished() -> Failure {
    Problem::new(ProblemCode::Unavailable, "this form did not finish; check whether it took effect").into()
}
