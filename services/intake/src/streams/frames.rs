//! Events as they go on the wire, and their ids.

use bytes::Bytes;
use domain::{AccountKey, Intent, IntentKey, TenantId};
use protocol::client;
use std::collections::HashMap;
use std::{fmt, str::FromStr};
use store::{EventCursor, EventRow};

/// Everything up to the event at `index` of `row` has been seen.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position {
    pub row: EventCursor,
    index: u16,
}

impl Position {
    pub fn after(row: EventCursor) -> Self {
        Self { row, index: u16::MAX }
    }

    pub fn is_at_end(self) -> bool {
        self == Self::after(self.row)
    }
}

impl fmt::Display for Position {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}-{}-{:x}", self.row.seq, self.index, self.row.stamp)
    }
}

impl FromStr for Position {
    type Err = ();

    fn from_str(text: &str) -> Result<Self, ()> {
        let [seq, index, stamp] = text.split('-').collect::<Vec<_>>()[..] else { return Err(()) };
        let row = EventCursor {
            seq: seq.parse().map_err(drop)?,
            stamp: i64::from_str_radix(stamp, 16).map_err(drop)?,
        };
        Ok(Self { row, index: index.parse().map_err(drop)? })
    }
}

#[derive(Clone)]
pub struct Frame {
    pub position: Position,
    pub owner: Option<(TenantId, Option<AccountKey>)>,
    pub bytes: Bytes,
}

impl Frame {
    pub fn reset(position: Position) -> Self {
        Self { position, owner: None, bytes: format!("event: reset\nid: {position}\ndata: {{}}\n\n").into() }
    }
}

/// An event holds no client id, so each wanted one is joined with its intent's row.
pub async fn render(
    rows: Vec<EventRow>,
    is_wanted: impl Fn(TenantId, Position, Option<AccountKey>) -> bool,
    read_intents: impl AsyncFnOnce(Vec<IntentKey>) -> store::Result<Vec<Intent>>,
) -> store::Result<Vec<Frame>> {
    let mut wanted = Vec::new();
    for EventRow { cursor, tenant, changes } in rows {
        for (change, index) in changes.into_iter().zip(0..) {
            let position = Position { row: cursor, index };
            if is_wanted(tenant, position, change.account_key) {
                wanted.push((position, IntentKey { tenant, reference: change.reference }, change));
            }
        }
    }
    if wanted.is_empty() {
        return Ok(Vec::new());
    }
    let intents = read_intents(wanted.iter().map(|(_, key, _)| *key).collect()).await?;
    let intents: HashMap<_, _> = intents.iter().filter(|it| !it.erased).map(|it| (it.key, it)).collect();

    let frames = wanted.into_iter().filter_map(|(position, key, mut change)| {
        let mut event = client::Intent::from(*intents.get(&key)?);
        let owner = Some((key.tenant, change.account_key));
        event.fill = change.fill.take();
        event.apply(change);
        let data = serde_json::to_string(&event).ok()?;
        Some(Frame { position, owner, bytes: format!("id: {position}\ndata: {data}\n\n").into() })
    });
    Ok(frames.collect())
}
