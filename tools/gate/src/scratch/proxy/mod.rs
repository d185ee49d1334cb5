//! A loopback proxy between the scratch ledger and the venue. It notes every message, loses or delays
//! those that a drill names, and hides whatever the venue did before the gate came.

mod fix;
mod http;

use crate::venue::TestVenue;
use anyhow::Result;
use domain::Ref;
use protocol::venue::{Answer, Command, Outcome};
use runtime::Shutdown;
use std::collections::HashMap;
use std::net::Ipv4Addr;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use store::Store;
use tokio::sync::watch;

/// The default is a healthy link.
#[derive(Clone, Copy, Default)]
pub struct Faults {
    /// Commands stop here, and the call fails. The drill may deliver them later.
    pub hold_commands: bool,
    /// Commands arrive, and the call fails.
    pub lose_answers: bool,
    /// Commands arrive, and their answers wait here.
    pub stall_answers: bool,
    /// Pages of the feed and of the snapshot wait here.
    pub stall_reports: bool,
    pub lose_queries: bool,
    pub lose_fences: bool,
    /// The snapshot shows a position that the ledger does not have or, over FIX, the venue knows no order.
    pub misstate_snapshot: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Call {
    Command,
    Query,
    Fence,
}

#[derive(Default)]
pub struct Traffic {
    /// Every request of the ledger, as it was written.
    pub requests: Vec<String>,
    commands: Vec<Command>,
    /// Over FIX, the message of each.
    pub fix_messages: HashMap<Ref, ::fix::Message>,
    /// Each item of each call, with the venue's answer if it got there and was given one.
    items: Vec<Item>,
}

struct Item {
    call: Call,
    reference: Ref,
    was_delivered: bool,
    answer: Option<Answer>,
}

impl Traffic {
    /// All that the ledger sent, delivered or not.
    pub fn commands(&self, reference: Ref) -> Vec<Command> {
        self.commands.iter().filter(|command| command.reference == reference).cloned().collect()
    }

    pub fn attempts(&self, call: Call, reference: Ref) -> usize {
        self.items(call, reference).count()
    }

    pub fn was_delivered(&self, call: Call, reference: Ref) -> bool {
        self.items(call, reference).any(|item| item.was_delivered)
    }

    pub fn answer(&self, call: Call, reference: Ref) -> Option<Answer> {
        self.items(call, reference).find_map(|item| item.answer.clone())
    }

    pub fn outcome(&self, call: Call, reference: Ref) -> Option<Outcome> {
        self.answer(call, reference).map(|answer| answer.outcome)
    }

    fn items(&self, call: Call, reference: Ref) -> impl Iterator<Item = &Item> {
        self.items.iter().filter(move |item| (item.call, item.reference) == (call, reference))
    }
}

pub struct Proxy {
    pub url: String,
    link: Arc<Link>,
    stop: Shutdown,
}

struct Link {
    venue: Arc<TestVenue>,
    /// Where the feed ended before the first drill.
    feed_start: u64,
    faults: watch::Sender<Faults>,
    traffic: Mutex<Traffic>,
}

impl Proxy {
    pub async fn before(venue: Arc<TestVenue>, store: &Store) -> Result<Self> {
        // Without a snapshot the feed is read from its beginning, and only the audit's control fails.
        let feed_start = venue.feed_end().await.unwrap_or(0);
        let link =
            Arc::new(Link { venue, feed_start, faults: Default::default(), traffic: Mutex::default() });
        let listener = runtime::http::bind((Ipv4Addr::LOCALHOST, 0).into())?;
        let (address, stop) = (listener.local_addr()?, Shutdown::new());
        let url = if let Some(venue) = link.venue.fix() {
            tokio::spawn(stop.clone().run_until_cancelled_owned(fix::serve(
                listener,
                link.clone(),
                venue.clone(),
                store.clone(),
            )));
            format!("fix://{address}")
        } else {
            tokio::spawn(runtime::http::serve(listener, http::routes(link.clone()), stop.clone()));
            format!("http://{address}")
        };
        Ok(Self { url, link, stop })
    }

    pub fn inject(&self, change: impl FnOnce(&mut Faults)) {
        self.link.faults.send_modify(change);
    }

    pub fn heal(&self) {
        self.inject(|faults| *faults = Faults::default());
    }

    pub fn traffic(&self) -> MutexGuard<'_, Traffic> {
        self.link.traffic()
    }
}

impl Drop for Proxy {
    fn drop(&mut self) {
        self.stop.cancel();
    }
}

impl Link {
    fn traffic(&self) -> MutexGuard<'_, Traffic> {
        self.traffic.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
