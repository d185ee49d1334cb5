//! The running venue: its state behind one lock, and the rule that nothing is shown before it is durable.

use crate::Settings;
use crate::journal::Journal;
use crate::state::State;
use anyhow::Context;
use protocol::problem::{Problem, ProblemCode};
use runtime::Shutdown;
use runtime::http::ApiError;
use std::sync::{Mutex, Weak, mpsc};
use std::time::Duration;
use tokio::sync::watch;
use tokio::task::{JoinHandle, spawn_blocking};

const EXPIRY_POLL: Duration = Duration::from_millis(100);

pub struct Venue {
    state: Mutex<State>,
    /// How many of this process's inputs are on disk.
    durable: watch::Receiver<u64>,
    shutdown: Shutdown,
}

impl Venue {
    /// Replays the journal and starts its writer, which ends when the venue is dropped or the disk fails.
    pub async fn open(
        settings: Settings,
        shutdown: Shutdown,
    ) -> anyhow::Result<(Self, JoinHandle<anyhow::Result<()>>)> {
        let (entries, to_write) = mpsc::channel();
        let (state, journal) = spawn_blocking(move || {
            let mut state = State::new(&settings, entries);
            let journal = Journal::open(&settings.data_dir, |input| state.replay(input))
                .with_context(|| format!("cannot open the journal in {}", settings.data_dir.display()))?;
            state.start(&settings);
            anyhow::Ok((state, journal))
        })
        .await??;
        tracing::info!(journal_id = state.engine().journal_id(), "the reference venue is open");
        let (written, durable) = watch::channel(0);
        let writer = spawn_blocking(move || journal.write(to_write, written));
        Ok((Self { state: Mutex::new(state), durable, shutdown }, writer))
    }

    /// Ends when the venue is dropped, which its journal's writer waits for.
    pub async fn keep_expiring_orders(venue: Weak<Self>) {
        while let Some(open) = venue.upgrade()
            && open.with(State::expire_orders).await.is_ok()
        {
            drop(open);
            tokio::time::sleep(EXPIRY_POLL).await;
        }
    }

    /// The only way to the state. The result is held back until all that it may reflect is on disk.
    pub async fn with<T>(&self, work: impl FnOnce(&mut State) -> T) -> Result<T, ApiError> {
        let (result, needed) = {
            let mut state = self.state.lock().expect("the engine does not panic");
            (work(&mut state), state.journaled())
        };
        match self.durable.clone().wait_for(|durable| *durable >= needed).await {
            Ok(_) => Ok(result),
            Err(_) => Err(Problem::new(ProblemCode::Unavailable, "the journal cannot be written").into()),
        }
    }

    /// Looks after every change until `look` finds something. Gives `None` at shutdown.
    pub async fn watch<T>(&self, mut look: impl FnMut(&mut State) -> Option<T>) -> Option<T> {
        let mut changes = self.durable.clone();
        loop {
            changes.mark_unchanged();
            if let Some(found) = self.with(&mut look).await.ok()? {
                return Some(found);
            }
            self.shutdown.run_until_cancelled(changes.changed()).await?.ok()?;
        }
    }
}
