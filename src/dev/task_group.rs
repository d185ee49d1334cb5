//! Services as tasks that stop together.

use anyhow::{Context, Error, Result, anyhow};
use runtime::Shutdown;
use std::time::Duration;
use tokio::task::JoinSet;

const STOP_LIMIT: Duration = Duration::from_secs(15);

#[derive(Default)]
pub struct TaskGroup {
    tasks: JoinSet<Result<&'static str>>,
    shutdown: Shutdown,
}

impl TaskGroup {
    pub fn shutdown(&self) -> Shutdown {
        self.shutdown.child_token()
    }

    pub fn start(&mut self, name: &'static str, service: impl Future<Output = Result<()>> + Send + 'static) {
        self.tasks
            .spawn(async move { service.await.map(|()| name).with_context(|| format!("the {name} failed")) });
    }

    /// Why a service ended before it was told to.
    pub async fn failure(&mut self) -> Error {
        match self.tasks.join_next().await {
            Some(Ok(Ok(name))) => anyhow!("the {name} ended unasked"),
            Some(Ok(Err(error))) => error,
            Some(Err(panic)) => panic.into(),
            None => std::future::pending().await,
        }
    }

    pub async fn stop(mut self) -> Result<()> {
        self.shutdown.cancel();
        let mut outcome = Ok(());
        let join = async {
            while let Some(ended) = self.tasks.join_next().await {
                if let Err(error) = ended.unwrap_or_else(|panic| Err(panic.into())) {
                    outcome = Err(error);
                }
            }
        };
        tokio::time::timeout(STOP_LIMIT, join).await.context("a service did not stop in time")?;
        outcome
    }
}
