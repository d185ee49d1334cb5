//! `venue sessions`, `venue set-numbers` and `venue reset`: FIX sessions.

use crate::operator::remote::{Console, any_case, or_blank};
use crate::order::print::table;
use anyhow::Result;
use client::operator::{Session, SessionChange, Sessions};

#[derive(clap::Args)]
pub struct List {}

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("numbers").required(true).multiple(true))]
pub struct SetNumbers {
    #[command(flatten)]
    session: Reset,
    /// The MsgSeqNum to expect next. A lower one has the venue resend its reports, and a higher one skips them for good
    #[arg(long, group = "numbers", value_name = "N")]
    next_inbound: Option<u64>,
    /// The MsgSeqNum to send next
    #[arg(long, group = "numbers", value_name = "N")]
    next_outbound: Option<u64>,
}

#[derive(clap::Args)]
pub struct Reset {
    /// The venue's name
    #[arg(value_parser = any_case::<String>)]
    venue: String,
    /// Why, for the record
    #[arg(long)]
    reason: String,
}

pub async fn list(_: List, console: &Console) -> Result<()> {
    show(&console.api.sessions().await?, console)
}

pub async fn set_numbers(
    SetNumbers { session, next_inbound, next_outbound }: SetNumbers,
    console: &Console,
) -> Result<()> {
    let change = SessionChange { next_inbound, next_outbound, reset: false, reason: session.reason };
    show(&console.api.change_session(&session.venue, &change).await?, console)
}

pub async fn reset(Reset { venue, reason }: Reset, console: &Console) -> Result<()> {
    let change = SessionChange { reset: true, reason, ..SessionChange::default() };
    show(&console.api.change_session(&venue, &change).await?, console)
}

fn show(all: &Sessions, Console { out, .. }: &Console) -> Result<()> {
    let row = |it: &Session| {
        let [inbound, outbound] = [it.next_inbound, it.next_outbound].map(|number| number.to_string());
        [
            it.venue.clone(),
            it.session_id.clone(),
            it.state.to_string(),
            inbound,
            outbound,
            or_blank(it.detail.as_ref()),
        ]
    };
    out.show(all, || {
        table(["VENUE", "SESSION", "STATE", "NEXT IN", "NEXT OUT", "WHY"], all.sessions.iter().map(row))
    })
}
