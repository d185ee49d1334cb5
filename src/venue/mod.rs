//! `venue`: the venues' conformance, links, halts and retirement.

mod check;
pub mod halt;
mod retire;
mod session;

use crate::operator::remote::{Console, Remote, or_blank, time};
use crate::order::print::table;
use anyhow::Result;
use client::operator::VenueStatus;

#[derive(clap::Subcommand)]
pub enum Venue {
    /// Test whether a venue keeps to the venue protocol
    Check(Box<check::Check>),
    /// Show each venue's link, and the halts in force
    Status(Remote<Status>),
    /// Stop new orders and amends at a venue. Cancels go on
    Halt(Remote<halt::HaltArgs>),
    /// Lift a venue's halt
    Resume(Remote<halt::ResumeArgs>),
    /// Show each FIX session's state and sequence numbers
    Sessions(Remote<session::List>),
    /// Set a FIX session's sequence numbers, and log on again
    SetNumbers(Remote<session::SetNumbers>),
    /// Reset a FIX session's numbers on both sides. Reports that the ledger has not read are lost
    Reset(Remote<session::Reset>),
    /// Take a venue out of use, and disable its markets. Applying it again brings it back
    Retire(retire::Retire),
}

#[derive(clap::Args)]
pub struct Status {}

impl Venue {
    pub async fn run(self) -> Result<()> {
        match self {
            Self::Check(check) => check.run().await,
            Self::Status(remote) => remote.run(status).await,
            Self::Halt(remote) => remote.run(halt::halt).await,
            Self::Resume(remote) => remote.run(halt::resume).await,
            Self::Sessions(remote) => remote.run(session::list).await,
            Self::SetNumbers(remote) => remote.run(session::set_numbers).await,
            Self::Reset(remote) => remote.run(session::reset).await,
            Self::Retire(retire) => retire.run().await,
        }
    }
}

async fn status(_: Status, Console { api, out, .. }: &Console) -> Result<()> {
    let (venues, halts) = (api.venues().await?.venues, api.halts().await?.halts);
    let yes = |is_so| if is_so { "yes" } else { "no" }.to_owned();
    let row = |it: &VenueStatus| {
        let link = it.link_up_since.map_or(if it.retired { "retired" } else { "down" }.into(), |since| {
            format!("up since {}", time(since))
        });
        let journal = or_blank(it.journal_id.as_ref());
        [it.venue.clone(), link, yes(it.in_sync), yes(it.can_query), yes(it.can_fence), journal]
    };
    out.show(&serde_json::json!({"venues": venues, "halts": halts}), || {
        let heads = ["VENUE", "LINK", "IN SYNC", "QUERIES", "FENCES", "JOURNAL"];
        [table(heads, venues.iter().map(row)), vec![String::new()], halt::lines(&halts)].concat()
    })
}
