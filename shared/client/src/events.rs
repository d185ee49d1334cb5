//! The event stream. It reconnects by itself, and resumes after the last event that it gave out.

use crate::transport::FIRST_PAUSE;
use crate::{Client, Error, Filter};
use domain::Timestamp;
use protocol::client::Intent;
use reqwest::{RequestBuilder, Response};
use std::time::Duration;
use tokio::time::{sleep, timeout};

/// The ledger sends comments on a quiet stream, so a silence this long is a dead connection.
pub(crate) const SILENCE: Duration = Duration::from_secs(45);

#[derive(Clone, Debug)]
pub enum Event {
    /// An intent as one change left it.
    Intent(Box<Intent>),
    /// Changes were missed: the cursor is past retention or from lost history. List again, and
    /// follow from that listing's `event_cursor`.
    Reset,
}

pub struct Events {
    client: Client,
    account: Option<String>,
    cursor: Option<String>,
    /// Where it begins, until it has a cursor.
    from: Option<Timestamp>,
    response: Option<Response>,
    unread: Vec<u8>,
    frame: Frame,
}

/// The lines of one server-sent event so far.
#[derive(Default)]
struct Frame {
    id: Option<String>,
    name: String,
    data: String,
}

impl Client {
    /// Follows one account or the whole tenant, from now or after a cursor: a listing's
    /// `event_cursor`, or an earlier stream's [`Events::cursor`].
    pub async fn events(&self, account: Option<&str>, after: Option<&str>) -> Result<Events, Error> {
        self.open_events(account, after, None).await
    }

    /// Begins with the changes that were made at this time, so that a new service can catch up.
    pub async fn events_from(&self, account: Option<&str>, from: Timestamp) -> Result<Events, Error> {
        self.open_events(account, None, Some(from)).await
    }

    async fn open_events(
        &self,
        account: Option<&str>,
        after: Option<&str>,
        from: Option<Timestamp>,
    ) -> Result<Events, Error> {
        let mut events = Events {
            from,
            client: self.clone(),
            account: account.map(Into::into),
            cursor: after.map(Into::into),
            response: None,
            unread: Vec::new(),
            frame: Frame::default(),
        };
        events.connect().await?;
        Ok(events)
    }
}

impl Events {
    /// Waits for the next event. It fails if the ledger is away for longer than the client's
    /// deadline; after that, or after the future is dropped, the next call loses nothing.
    pub async fn next(&mut self) -> Result<Event, Error> {
        loop {
            if let Some(event) = self.take_event()? {
                return Ok(event);
            }
            let Some(response) = &mut self.response else {
                sleep(FIRST_PAUSE).await;
                self.connect().await?;
                continue;
            };
            match timeout(SILENCE, response.chunk()).await {
                Ok(Ok(Some(chunk))) => self.unread.extend(chunk),
                _ => self.disconnect(),
            }
        }
    }

    /// Where a later stream should resume. `None` just after a reset.
    pub fn cursor(&self) -> Option<&str> {
        self.cursor.as_deref()
    }

    async fn connect(&mut self) -> Result<(), Error> {
        // Without a cursor, a connection that broke before its first event would leave a gap.
        if self.cursor.is_none() && self.from.is_none() {
            self.cursor = Some(self.client.list(&Filter::default().limit(1)).await?.event_cursor);
        }
        let cursor = self.cursor.as_deref().unwrap_or_default();
        if !cursor.bytes().all(|byte| byte.is_ascii_graphic()) {
            return Err(Error::Invalid("the cursor is not one that the ledger gave".into()));
        }
        let (account, from) = ([("account", &self.account)], [("from", self.from)]);
        let finish = |call: RequestBuilder| call.header("last-event-id", cursor).query(&account).query(&from);
        self.response = Some(self.client.attempts().open("events", finish).await?);
        Ok(())
    }

    fn disconnect(&mut self) {
        (self.response, self.unread, self.frame) = Default::default();
    }

    fn take_event(&mut self) -> Result<Option<Event>, Error> {
        while let Some(end) = self.unread.iter().position(|&byte| byte == b'\n') {
            let line: Vec<u8> = self.unread.drain(..=end).collect();
            let line = String::from_utf8_lossy(&line);
            match line.split_once(':').map(|(field, value)| (field, value.trim())) {
                Some(("id", id)) => self.frame.id = Some(id.into()),
                Some(("event", name)) => self.frame.name = name.into(),
                Some(("data", data)) => self.frame.data.push_str(data),
                Some(_) => {}
                None => {
                    if let Some(event) = self.end_frame()? {
                        return Ok(Some(event));
                    }
                }
            }
        }
        Ok(None)
    }

    fn end_frame(&mut self) -> Result<Option<Event>, Error> {
        let Frame { id, name, data } = std::mem::take(&mut self.frame);
        if name == "reset" {
            self.cursor = id;
            return Ok(Some(Event::Reset));
        }
        let Ok(intent) = (!data.is_empty()).then(|| serde_json::from_str(&data)).transpose() else {
            self.disconnect();
            return Err(Error::Unexpected(200));
        };
        self.cursor = id.or(self.cursor.take());
        Ok(intent.map(Event::Intent))
    }
}
