//! `escalation bulk`: one action on many escalations.

use crate::operator::remote::{BULK_TIMEOUT, Console, any_case};
use crate::proposal;
use anyhow::{Result, anyhow};
use client::operator::{BulkAssignment, BulkFence, BulkRequery, Selection};
use domain::{Kind, Ref, Timestamp, time_or_date};

#[derive(clap::Subcommand)]
pub enum Action {
    /// Give them to an operator
    Assign {
        /// [default: nobody]
        #[arg(long, value_name = "OPERATOR")]
        to: Option<String>,
        #[command(flatten)]
        which: Which,
    },
    /// Ask their venues about them now
    Requery {
        #[arg(long, default_value = "", hide_default_value = true)]
        reason: String,
        #[command(flatten)]
        which: Which,
    },
    /// Propose that their venue has none of them, and will refuse each for ever
    Fence {
        /// Who at the venue said it, when, and where the second operator can check
        #[arg(long)]
        evidence: String,
        #[command(flatten)]
        which: Which,
    },
}

#[derive(clap::Args)]
pub struct Which {
    #[arg(value_name = "REF", required_unless_present = "all", value_parser = reference)]
    refs: Vec<Ref>,
    /// Every escalation that the other options match
    #[arg(long, conflicts_with = "refs")]
    all: bool,
    #[command(flatten)]
    filter: Filter,
    /// Only those that had escalated by this time
    #[arg(long, value_name = "TIME", value_parser = time_or_date)]
    escalated_by: Option<Timestamp>,
}

#[derive(clap::Args)]
pub struct Filter {
    #[arg(long, value_parser = any_case::<String>)]
    pub venue: Option<String>,
    /// place, cancel or amend
    #[arg(long, value_parser = any_case::<Kind>)]
    pub kind: Option<Kind>,
    /// An operator, or "(nobody)"
    #[arg(long, value_parser = any_case::<String>)]
    pub assignee: Option<String>,
}

fn reference(text: &str) -> Result<Ref> {
    Ref::echoed(text).ok_or_else(|| anyhow!("must be a whole ref"))
}

pub async fn run(action: Action, tenant: Option<String>, Console { api, out, .. }: &Console) -> Result<()> {
    let api = api.deadline(BULK_TIMEOUT);
    let select = |Which { refs, all, filter: Filter { venue, kind, assignee }, escalated_by }| Selection {
        refs: (!all).then_some(refs),
        all,
        tenant,
        venue,
        kind,
        assignee,
        escalated_by,
    };
    match action {
        Action::Assign { to, which } => {
            let done = api.assign_many(&BulkAssignment { select: select(which), assignee: to }).await?;
            out.show(&done, || vec![format!("Assigned: {}.", done.count)])
        }
        Action::Requery { reason, which } => {
            let done = api.requery_many(&BulkRequery { select: select(which), reason }).await?;
            out.show(&done, || vec![format!("Queries queued: {}.", done.count)])
        }
        Action::Fence { evidence, which } => {
            proposal::show(out, &api.fence_many(&BulkFence { select: select(which), evidence }).await?)
        }
    }
}
