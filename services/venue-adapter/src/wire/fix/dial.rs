//! Connects to the venue whenever its schedule and the session's state allow.

use super::connection::{Connection, Ending};
use super::{Fix, State};
use crate::wire::disconnects;
use chrono::Utc;
use fix::Closed;
use protocol::operator::SessionState;
use runtime::{Backoff, Shutdown};
use std::sync::{MutexGuard, PoisonError};
use std::time::Duration;
use tokio::time::{Instant, sleep};

const POLL: Duration = Duration::from_secs(1);
const FIRST_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_PAUSE: Duration = Duration::from_secs(2);
/// Venues lock an account that keeps failing to log on.
const LONGEST_PAUSE_AFTER_REFUSAL: Duration = Duration::from_secs(30);
/// A replica that has failed for this long leaves the venue to one that may have a route to it, or the password.
const GIVE_UP_AFTER: Duration = Duration::from_secs(15);
const CHORES: Duration = Duration::from_secs(2);

/// It outlasts a turn as the leader.
#[derive(Default)]
pub struct Attempts {
    failures: u32,
    not_before: Option<Instant>,
}

/// Returns at `stop`, or when another replica should try.
pub async fn keep_dialing(link: &Fix, stop: &Shutdown) {
    let dial = async {
        let (mut backoff, mut failing_since) = (Backoff::new("keep a FIX session"), None);
        while !stop.is_cancelled()
            && failing_since.is_none_or(|since: Instant| since.elapsed() < GIVE_UP_AFTER)
        {
            match attempt(link, stop).await {
                Ok(Attempt::NotDue) => _ = stop.run_until_cancelled(sleep(POLL)).await,
                Ok(Attempt::Paused(pause)) => _ = stop.run_until_cancelled(sleep(pause.min(POLL))).await,
                Ok(Attempt::Failed) => _ = failing_since.get_or_insert(Instant::now()),
                Ok(Attempt::Ended) => {
                    disconnects(&link.venue).increment(u64::from(!stop.is_cancelled()));
                    failing_since = None;
                    backoff.succeeded();
                }
                Err(error) => backoff.failed(&error).await,
            }
        }
    };
    tokio::select! {
        () = dial => {}
        () = do_chores(link) => {}
    }
}

enum Attempt {
    /// The session is stopped, or outside its hours.
    NotDue,
    Paused(Duration),
    Failed,
    /// It was logged on for a time.
    Ended,
}

async fn attempt(link: &Fix, stop: &Shutdown) -> store::Result<Attempt> {
    let Fix { venue, dialect, store, .. } = link;
    let period = dialect.schedule.as_ref().map(|schedule| schedule.period(Utc::now()));
    if period == Some(None) {
        link.note_down(SessionState::OutsideHours, "it is outside the session's hours").await?;
        return Ok(Attempt::NotDue);
    }
    if !store.note_fix_state(venue, dialect, SessionState::Down, None).await? {
        link.state
            .send_replace(State::Down("the session is stopped until an operator sets its numbers".into()));
        return Ok(Attempt::NotDue);
    }
    if let Some(pause) = link.attempts().not_before.and_then(|at| at.checked_duration_since(Instant::now())) {
        return Ok(Attempt::Paused(pause));
    }

    // The session is claimed only with a connection in hand, because each Logon uses up a number.
    let connect = async {
        anyhow::Ok((
            link.address.token()?,
            runtime::tcp::connect(&link.address.url, dialect.client_certificate()).await?,
        ))
    };
    let (password, stream) = match stop.run_until_cancelled(connect).await {
        None => return Ok(Attempt::NotDue),
        Some(Ok(connected)) => connected,
        Some(Err(error)) => {
            link.pause_after_failure(LONGEST_PAUSE);
            link.note_down(SessionState::Down, &format!("{error:#}")).await?;
            return Ok(Attempt::Failed);
        }
    };
    let period = period.flatten();
    let Some(stored) = store.claim_fix_session(venue, dialect, period.as_ref().map(|it| it.start)).await?
    else {
        return Ok(Attempt::NotDue);
    };
    let connection = Connection::new(link, stored.clone(), password, period.map(|it| it.end));
    let Ending { had_logged_on, cause } = connection.run(stream, stop).await;

    let mut why = cause.as_ref().map_or_else(|error| format!("{error:#}"), Closed::to_string);
    if let Some(password) = password.filter(|password| !password.is_empty()) {
        // The venue's reason for a Logout may quote it.
        why = why.replace(password, "***");
    }
    link.state.send_replace(State::Down(why.clone()));
    link.feed_tail.send_replace(None);
    tracing::info!(venue, why, "the FIX connection has ended");
    if had_logged_on {
        link.attempts().failures = 0;
    }
    let was_refused = !had_logged_on && matches!(cause, Ok(Closed::LoggedOut { .. }));
    link.pause_after_failure(if was_refused { LONGEST_PAUSE_AFTER_REFUSAL } else { LONGEST_PAUSE });
    match cause {
        Ok(Closed::OutboundTooLow { .. }) => {
            runtime::retry("stop a FIX session", || store.stop_fix_session(&stored, &why, true)).await
        }
        Ok(Closed::InboundTooLow { .. } | Closed::ResetRefused) => {
            store.stop_fix_session(&stored, &why, false).await?
        }
        // The session is someone else's, and so is its state.
        Err(error) if matches!(error.downcast_ref(), Some(store::Error::NotOwner)) => {}
        _ => link.note_down(SessionState::Down, &why).await?,
    }
    Ok(if had_logged_on { Attempt::Ended } else { Attempt::Failed })
}

async fn do_chores(link: &Fix) {
    loop {
        sleep(CHORES).await;
        runtime::retry("tidy a FIX link", || async {
            let patience = link.store.catalog().venue(&link.venue).map(|venue| venue.escalate_after);
            link.store.prune_fix_feed(&link.venue).await?;
            link.store.report_missing_trades(&link.venue, patience.unwrap_or_default()).await
        })
        .await;
    }
}

impl Fix {
    async fn note_down(&self, state: SessionState, why: &str) -> store::Result<()> {
        self.state.send_replace(State::Down(why.into()));
        self.store.note_fix_state(&self.venue, &self.dialect, state, Some(why)).await.map(drop)
    }

    fn pause_after_failure(&self, longest: Duration) {
        let mut attempts = self.attempts();
        attempts.not_before =
            Some(Instant::now() + longest.min(FIRST_PAUSE * 2u32.pow(attempts.failures.min(10))));
        attempts.failures += 1;
    }

    fn attempts(&self) -> MutexGuard<'_, Attempts> {
        self.attempts.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
