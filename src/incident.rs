//! `incident`: where the ledger and a venue disagreed, or either lost data.

use crate::operator::remote::{Console, Paging, amount, any_case, facts, or_blank, paged, time};
use crate::order::print::{Printer, table};
use crate::proposal;
use anyhow::{Context, Result, ensure};
use client::operator::{Adjustment, IncidentFilter, IncidentReport, IncidentStatus};
use domain::{Decimal, IncidentKind};
use std::collections::BTreeMap;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Show incidents, newest first
    List {
        /// open, resolved or all
        #[arg(long, default_value = "open", value_parser = any_case::<IncidentStatus>)]
        status: IncidentStatus,
        #[arg(long, value_parser = any_case::<IncidentKind>)]
        kind: Option<IncidentKind>,
        #[arg(long, value_parser = any_case::<String>)]
        tenant: Option<String>,
        #[arg(long, value_parser = any_case::<String>)]
        venue: Option<String>,
        #[command(flatten)]
        paging: Paging,
    },
    /// Show an incident with its evidence, its orders and the runbook's steps
    Show { id: i64 },
    /// Close an incident. This moves no money and lifts no halt
    Resolve {
        id: i64,
        /// What the cause was, and what was done
        #[arg(long, alias = "note")]
        reason: String,
    },
    /// Propose to bring a position to the venue's figure, for a second operator to approve
    Adjust {
        /// A `position_mismatch` that names a position
        id: i64,
        /// Also add this to the account's total, such as USD=-650.25; repeat it for more
        #[arg(long = "balance", value_name = "ASSET=AMOUNT", value_parser = movement)]
        balances: Vec<(String, Decimal)>,
        /// Why the venue's figure is right, and where the second operator can check
        #[arg(long)]
        evidence: String,
        /// Propose it although it leaves a balance below zero
        #[arg(long)]
        confirm_unusual: bool,
    },
}

pub async fn run(Args { action }: Args, Console { api, out, .. }: &Console) -> Result<()> {
    match action {
        Action::List { status, kind, tenant, venue, paging: Paging { limit, cursor } } => {
            let (status, limit) = (Some(status), Some(limit));
            let page = api
                .incidents(&IncidentFilter { status, kind, tenant, venue, reference: None, cursor, limit })
                .await?;
            let row = |it: &IncidentReport| {
                let (resolved, tenant) = (or_blank(it.resolved_at.map(time)), or_blank(it.tenant.as_ref()));
                [
                    it.id.to_string(),
                    it.kind.to_string(),
                    time(it.opened_at),
                    resolved,
                    tenant,
                    it.detail.clone(),
                ]
            };
            let heads = ["ID", "KIND", "OPENED", "RESOLVED", "TENANT", "DETAIL"];
            out.show(&page, || paged(table(heads, page.incidents.iter().map(row)), &page.next_cursor))
        }
        Action::Show { id } => show(out, &api.incident(id).await?),
        Action::Resolve { id, reason } => show(out, &api.resolve(id, &reason).await?),
        Action::Adjust { id, balances: given, evidence, confirm_unusual } => {
            let incident = api.incident(id).await?;
            let (tenant, closing) =
                incident.adjustment().context("this is not the open incident of a position")?;
            let balances = BTreeMap::from_iter(given.iter().cloned());
            ensure!(balances.len() == given.len(), "--balance names one asset twice");
            proposal::show(
                out,
                &api.adjust(tenant, &Adjustment { balances, evidence, confirm_unusual, ..closing }).await?,
            )
        }
    }
}

fn movement(text: &str) -> Result<(String, Decimal)> {
    let (asset, change) = text.split_once('=').context("must be ASSET=AMOUNT")?;
    Ok((asset.trim().into(), amount(change)?))
}

fn show(out: &Printer, incident: &IncidentReport) -> Result<()> {
    let resolved = incident.resolved_at.zip(incident.resolved_by.as_ref());
    out.show(incident, || {
        facts([
            ("Incident", format!("{}, {}", incident.id, incident.kind)),
            ("Opened", time(incident.opened_at)),
            ("Venue", or_blank(incident.venue.as_ref())),
            ("Tenant", or_blank(incident.tenant.as_ref())),
            ("Ref", or_blank(incident.reference)),
            ("Detail", incident.detail.clone()),
            ("Compared", or_blank(incident.position.as_ref().map(|gap| time(gap.compared_at)))),
            (
                "Orders",
                incident
                    .orders
                    .iter()
                    .map(|it| format!("{}  {}  {}\n", it.reference, it.state, it.terms()))
                    .collect(),
            ),
            ("Evidence", or_blank(incident.evidence.as_ref())),
            ("Resolved", or_blank(resolved.map(|(at, by)| format!("{} by {by}", time(at))))),
            ("Resolution", or_blank(incident.resolution.as_ref())),
            ("Runbook", or_blank(incident.runbook.as_ref())),
        ])
    })
}
