//! `proposal`: the second operator's side of attestations and adjustments.

use crate::escalation;
use crate::operator::remote::{BULK_TIMEOUT, Console, Paging, any_case, facts, or_blank, paged, time};
use crate::order::print::{Printer, table};
use anyhow::Result;
use client::operator::{PageFilter, Proposal, ProposalFilter, ProposalStatus};

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Show what waits for a second operator, newest first
    List {
        /// Those that are no longer pending, too
        #[arg(long)]
        all: bool,
        #[arg(long, value_parser = any_case::<String>)]
        tenant: Option<String>,
        #[command(flatten)]
        paging: Paging,
    },
    /// Show a proposal with its effect and its evidence
    Show { id: i64 },
    /// List the intents that a proposal is about
    Intents {
        id: i64,
        #[command(flatten)]
        paging: Paging,
    },
    /// Apply another operator's proposal
    Approve {
        id: i64,
        /// What you checked
        #[arg(long)]
        reason: Option<String>,
    },
    /// Turn a proposal down, or withdraw your own
    Decline {
        id: i64,
        #[arg(long)]
        reason: String,
    },
}

pub async fn run(Args { action }: Args, Console { api, out, .. }: &Console) -> Result<()> {
    match action {
        Action::List { all, tenant, paging: Paging { limit, cursor } } => {
            let status = (!all).then_some(ProposalStatus::Pending);
            let filter = ProposalFilter { tenant, status, cursor, limit: Some(limit), ..Default::default() };
            let page = api.proposals(&filter).await?;
            let row = |it: &Proposal| {
                let (tenant, by) = (tenant_of(it), it.proposed_by.clone());
                [
                    it.id.to_string(),
                    it.status.to_string(),
                    tenant,
                    or_blank(it.reference),
                    by,
                    it.change.to_string(),
                ]
            };
            let heads = ["ID", "STATUS", "TENANT", "REF", "BY", "CHANGE"];
            out.show(&page, || paged(table(heads, page.proposals.iter().map(row)), &page.next_cursor))
        }
        Action::Show { id } => show(out, &api.proposal(id).await?),
        Action::Intents { id, paging: Paging { limit, cursor } } => {
            let page = api.proposed_intents(id, &PageFilter { cursor, limit: Some(limit) }).await?;
            out.show(&page, || paged(escalation::find::lines(&page.intents), &page.next_cursor))
        }
        Action::Approve { id, reason } => {
            show(out, &api.deadline(BULK_TIMEOUT).approve(id, &or_blank(reason)).await?)
        }
        Action::Decline { id, reason } => show(out, &api.decline(id, &reason).await?),
    }
}

fn tenant_of(proposal: &Proposal) -> String {
    proposal.tenant.as_deref().unwrap_or("(several)").into()
}

pub fn show(out: &Printer, proposal: &Proposal) -> Result<()> {
    let Proposal { id, proposed_by, .. } = proposal;
    let decided = proposal.decided_at.zip(proposal.decided_by.as_ref());
    let next = format!("Anyone but {proposed_by} can run `intent-ledger proposal approve {id}`.");
    let effect = proposal.effect.as_ref();
    let consequences = effect.into_iter().flat_map(|effect| {
        [effect.summary.clone()].into_iter().chain(effect.figures.iter().map(ToString::to_string))
    });
    let consequences = Vec::from_iter(consequences).join("\n");
    let next = match effect.and_then(|effect| effect.obstacle.as_ref()) {
        Some(obstacle) => format!("It cannot be approved: {obstacle}."),
        None => next,
    };
    let many = (proposal.intents > 1)
        .then(|| format!("{}; `intent-ledger proposal intents {id}` lists them", proposal.intents));
    out.show(proposal, || {
        facts([
            ("Proposal", format!("{id}, {}", proposal.status)),
            ("Tenant", tenant_of(proposal)),
            ("Account", or_blank(effect.and_then(|effect| effect.account.as_ref()))),
            ("Intents", or_blank(many)),
            ("Ref", or_blank(proposal.reference)),
            ("Incident", or_blank(proposal.incident)),
            ("Change", format!("{:#}", serde_json::json!(proposal.change))),
            ("Effect", consequences),
            ("Unusual", or_blank(effect.map(|effect| effect.warnings.join("\n")))),
            ("Evidence", proposal.evidence.clone()),
            ("Proposed", format!("{} by {proposed_by}", time(proposal.proposed_at))),
            ("Decided", or_blank(decided.map(|(at, by)| format!("{} by {by}", time(at))))),
            ("Note", or_blank(proposal.note.as_ref())),
            ("Next", or_blank((proposal.status == ProposalStatus::Pending).then_some(next))),
        ])
    })
}
