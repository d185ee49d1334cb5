//! Client streams. Each catches up from Postgres, then shares one reader of new events with the rest.
//! A stream that falls behind is dropped by that reader and catches up again, so a slow client costs
//! bounded memory and delays nobody.

mod follower;
mod frames;

pub use follower::{Hub, follow_events};
pub use frames::Position;

use crate::Intake;
use bytes::Bytes;
use domain::{AccountKey, TenantId};
use frames::Frame;
use std::sync::Arc;
use std::time::Duration;
use store::{EventCursor, EventPage};
use tokio::sync::{OwnedSemaphorePermit, mpsc};

const HEARTBEAT: Duration = Duration::from_secs(10);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Scope {
    pub tenant: TenantId,
    pub account: Option<AccountKey>,
}

pub struct Stream {
    intake: Arc<Intake>,
    scope: Scope,
    position: Position,
    live: Option<mpsc::Receiver<Frame>>,
    /// Where the live events begin, until the stream has read that far by itself.
    catch_up_to: Option<EventCursor>,
    _seat: OwnedSemaphorePermit,
}

impl Stream {
    /// `None` if this replica has all the streams that it takes.
    pub fn open(intake: Arc<Intake>, scope: Scope, position: Position) -> Option<Self> {
        let _seat = intake.streams.seats.clone().try_acquire_owned().ok()?;
        Some(Self { intake, scope, position, live: None, catch_up_to: None, _seat })
    }

    /// The next bytes to send. `None` ends the stream, and the client resumes it.
    pub async fn next(&mut self) -> Option<Bytes> {
        let shutdown = self.intake.shutdown.clone();
        match shutdown.run_until_cancelled(tokio::time::timeout(HEARTBEAT, self.next_events())).await? {
            Ok(events) => events.ok(),
            Err(_) => Some(Bytes::from_static(b":\n\n")),
        }
    }

    async fn next_events(&mut self) -> store::Result<Bytes> {
        loop {
            let frames = match &mut self.live {
                // Subscribing comes first, so that catching up leaves no gap before the live events.
                None => {
                    let (live_after, live) = self.intake.streams.subscribe(self.scope).await;
                    (self.live, self.catch_up_to) = (Some(live), Some(live_after));
                    continue;
                }
                Some(_) if self.catch_up_to.is_some() => self.catch_up().await?,
                Some(live) => {
                    let mut frames = Vec::new();
                    if live.recv_many(&mut frames, 256).await == 0 {
                        self.live = None;
                    }
                    frames.retain(|frame| frame.position > self.position);
                    self.position = frames.last().map_or(self.position, |frame| frame.position);
                    frames
                }
            };
            if !frames.is_empty() {
                return Ok(frames.iter().map(|frame| &*frame.bytes).collect::<Vec<_>>().concat().into());
            }
        }
    }

    async fn catch_up(&mut self) -> store::Result<Vec<Frame>> {
        let Intake { store, streams, .. } = &*self.intake;
        let _turn = streams.catching_up.acquire().await;
        let Scope { tenant, account } = self.scope;
        let EventPage::Rows(rows) = store
            .events_of(tenant, account.map(AccountKey::lane), self.position.row, self.position.is_at_end())
            .await?
        else {
            // What is waiting in the live channel may be from the lost history too.
            (self.position, self.live) = (Position::after(store.last_event(Some(tenant)).await?), None);
            return Ok(vec![Frame::reset(self.position)]);
        };
        let end = rows.last().map_or(self.position, |row| Position::after(row.cursor));
        let is_wanted =
            |_, position, owner| position > self.position && (account.is_none() || account == owner);
        let frames = frames::render(rows, is_wanted, async |keys| store.intents(&keys).await).await?;
        self.catch_up_to.take_if(|live_after| end.row >= *live_after || end.row == self.position.row);
        self.position = end;
        Ok(frames)
    }
}
