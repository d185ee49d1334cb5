//! Reading a request's body in bounded time, and in bounded memory however many come at once.

use super::ApiError;
use axum::body::{Body, HttpBody};
use http_body_util::BodyExt;
use protocol::problem::{Problem, ProblemCode};
use std::collections::BTreeMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::ops::Deref;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;
use tokio::time::{Instant, timeout_at};

/// A body has this long, and a second more for each [`SLOWEST_RATE`] bytes that have come.
const HEAD_START: Duration = Duration::from_secs(10);
const SLOWEST_RATE: usize = 32 << 10;
/// A body up to this size needs no room, so no flood of large ones keeps out an order or a cancel.
const SMALL: usize = 16 << 10;
const ROOM_FOR_A_SENDER: usize = 32 << 20;
const ROOM_FOR_ALL: usize = 256 << 20;

/// The bytes that each sender's large bodies take in this process.
static TAKEN: Mutex<BTreeMap<u64, usize>> = Mutex::new(BTreeMap::new());

/// It counts against its sender's room until it is dropped.
pub struct WholeBody {
    bytes: Vec<u8>,
    room: Option<Room>,
}

impl Deref for WholeBody {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.bytes
    }
}

/// The whole body, if it has at most `limit` bytes, arrives in time and `sender` has room for it.
pub async fn read_body(mut body: Body, limit: usize, sender: impl Hash) -> Result<WholeBody, ApiError> {
    let (started, announced) = (Instant::now(), body.size_hint().exact());
    let announced = announced.map(|length| usize::try_from(length).unwrap_or(usize::MAX));
    let mut whole = WholeBody { bytes: Vec::new(), room: None };
    let admit = |whole: &mut WholeBody, length: usize| {
        if length > limit {
            return Err(Problem::new(ProblemCode::TooLarge, format!("the body is over {limit} bytes")).into());
        }
        if length > SMALL && whole.room.is_none() {
            let most = announced.unwrap_or(limit);
            whole.room = Some(Room::take(&sender, most)?);
            whole.bytes.reserve_exact(most - whole.bytes.len());
        }
        Ok::<_, ApiError>(())
    };

    admit(&mut whole, announced.unwrap_or(0))?;
    loop {
        let deadline = started + HEAD_START + Duration::from_secs((whole.bytes.len() / SLOWEST_RATE) as u64);
        let too_slow = |_| Problem::new(ProblemCode::RequestTimeout, "the body came too slowly");
        let Some(frame) = timeout_at(deadline, body.frame()).await.map_err(too_slow)? else { break };
        let broken = |_| Problem::new(ProblemCode::InvalidRequest, "the body is cut short or badly framed");
        let data = frame.map_err(broken)?.into_data().unwrap_or_default();
        let length = whole.bytes.len() + data.len();
        admit(&mut whole, length)?;
        whole.bytes.extend_from_slice(&data);
    }
    if let Some(room) = &mut whole.room {
        whole.bytes.shrink_to_fit();
        room.shrink_to(whole.bytes.len());
    }
    Ok(whole)
}

struct Room {
    sender: u64,
    bytes: usize,
}

impl Room {
    fn take(sender: &impl Hash, bytes: usize) -> Result<Self, ApiError> {
        let sender = BuildHasherDefault::<DefaultHasher>::new().hash_one(sender);
        let mut taken = taken();
        let (own, all) = (taken.get(&sender).unwrap_or(&0), taken.values().sum::<usize>());
        if own + bytes > ROOM_FOR_A_SENDER || all + bytes > ROOM_FOR_ALL {
            let detail = "too many large requests are under way; repeat this one later";
            return Err(Problem::new(ProblemCode::Overloaded, detail).into());
        }
        *taken.entry(sender).or_default() += bytes;
        Ok(Self { sender, bytes })
    }

    fn shrink_to(&mut self, bytes: usize) {
        let mut taken = taken();
        let own = taken.entry(self.sender).or_default();
        *own -= std::mem::replace(&mut self.bytes, bytes) - bytes;
        if *own == 0 {
            taken.remove(&self.sender);
        }
    }
}

impl Drop for Room {
    fn drop(&mut self) {
        self.shrink_to(0);
    }
}

fn taken() -> MutexGuard<'static, BTreeMap<u64, usize>> {
    TAKEN.lock().unwrap_or_else(PoisonError::into_inner)
}
