//! `escalation`: intents that have stayed UNKNOWN. Nothing here sends one, or declares its outcome.

use crate::operator::remote::{Console, Paging, any_case, facts, or_blank, paged, time};
use crate::order::print::table;
use crate::{actions, proposal};
use anyhow::{Context, Result, anyhow, bail};
use client::operator::{
    Attestation, EscalationFilter, IntentDetail, IntentSummary, MAX_BODY_BYTES, OperatorClient,
};
use domain::{Record, Ref, Step};
use std::io::Read;
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
    /// Only this tenant's
    #[arg(long, global = true, value_parser = any_case::<String>)]
    tenant: Option<String>,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Show the queue, oldest first
    List {
        #[arg(long, value_parser = any_case::<String>)]
        venue: Option<String>,
        #[arg(long, value_parser = any_case::<String>)]
        assignee: Option<String>,
        #[command(flatten)]
        paging: Paging,
    },
    /// Show any intent, with its history
    Show {
        /// Its ref, or the client's id
        intent: String,
    },
    /// Ask the venue about an intent now
    Requery {
        intent: String,
        #[arg(long)]
        reason: Option<String>,
    },
    /// Give an intent to an operator
    Assign {
        intent: String,
        /// [default: nobody]
        operator: Option<String>,
    },
    /// Add a comment to the record
    Comment { intent: String, text: String },
    /// Print a record of this intent, with blanks for what the venue said
    Draft { intent: String },
    /// Enter what the venue said out of band, for a second operator to approve
    #[command(group = clap::ArgGroup::new("word").required(true))]
    Attest {
        intent: String,
        /// The venue does not have the intent, and will refuse it for ever
        #[arg(long, group = "word")]
        fence: bool,
        /// The venue's record, as JSON; `escalation draft` begins one
        #[arg(long, group = "word", value_name = "FILE")]
        record: Option<PathBuf>,
        /// Who at the venue said it, when, and where the second operator can check
        #[arg(long)]
        evidence: String,
    },
}

pub async fn run(Args { action, tenant }: Args, Console { api, out, .. }: &Console) -> Result<()> {
    let find = async |id: &str| find_intent(api, id, tenant.as_deref()).await;
    let done = |intent: IntentSummary, what: &str| out.show(&intent, || vec![what.into()]);
    match action {
        Action::List { venue, assignee, paging: Paging { limit, cursor } } => {
            let filter = EscalationFilter { tenant, venue, assignee, cursor, limit: Some(limit) };
            let queue = api.escalations(&filter).await?;
            out.show(&queue, || {
                let heads = ["REF", "TENANT", "UNKNOWN SINCE", "INTENT", "HELD", "ASSIGNEE", "LAST SIGNAL"];
                let mut lines = table(heads, queue.escalations.iter().map(row));
                lines.push(format!("{} in all.", queue.total));
                paged(lines, &queue.next_cursor)
            })
        }
        Action::Show { intent } => {
            let (tenant, reference) = find(&intent).await?;
            let detail = api.intent(&tenant, reference).await?;
            out.show(&detail, || describe(&detail))
        }
        Action::Requery { intent, reason } => {
            let (tenant, reference) = find(&intent).await?;
            done(api.requery(&tenant, reference, &or_blank(reason)).await?, "The venue is being asked.")
        }
        Action::Assign { intent, operator } => {
            let (tenant, reference) = find(&intent).await?;
            let assigned = api.assign(&tenant, reference, operator.as_deref()).await?;
            done(assigned, &format!("Assigned to {}.", operator.as_deref().unwrap_or("nobody")))
        }
        Action::Comment { intent, text } => {
            let (tenant, reference) = find(&intent).await?;
            done(api.comment(&tenant, reference, &text).await?, "Recorded.")
        }
        Action::Draft { intent } => {
            let (tenant, reference) = find(&intent).await?;
            let draft = api.intent(&tenant, reference).await?.record_draft;
            let draft = draft.context("the intent is neither UNKNOWN nor open, so it takes no record")?;
            println!("{draft:#}");
            Ok(())
        }
        Action::Attest { intent, fence, record, evidence } => {
            let record = record.as_deref().map(read_record).transpose()?;
            let (tenant, reference) = find(&intent).await?;
            proposal::show(
                out,
                &api.attest(&tenant, reference, &Attestation { record, fence, evidence }).await?,
            )
        }
    }
}

/// The tenant and the ref of the one intent that has this ref or id.
pub async fn find_intent(api: &OperatorClient, id: &str, tenant: Option<&str>) -> Result<(String, Ref)> {
    match api.search(id, tenant).await?.as_slice() {
        [] => bail!("no intent has this ref or id"),
        [only] => Ok((only.tenant.clone(), only.reference)),
        several => {
            let names: Vec<_> =
                several.iter().map(|it| format!("{} of {}", it.reference, it.tenant)).collect();
            bail!("this id names several intents, so give a ref: {}", names.join(", "))
        }
    }
}

fn read_record(path: &Path) -> Result<Box<Record>> {
    let mut json = String::new();
    std::fs::File::open(path)
        .and_then(|file| file.take(MAX_BODY_BYTES as u64).read_to_string(&mut json))
        .with_context(|| format!("cannot read {}", path.display()))?;
    let record = Record::parse(json.trim_start_matches('\u{feff}'));
    record.map(Box::new).map_err(|why| anyhow!("{} is not a venue's record: {why}", path.display()))
}

fn row(intent: &IntentSummary) -> [String; 7] {
    [
        intent.reference.to_string(),
        intent.tenant.clone(),
        time(intent.changed_at),
        intent.terms(),
        or_blank(intent.held.as_ref()),
        or_blank(intent.assignee.as_ref()),
        or_blank(intent.signals.last().map(|signal| &signal.what)),
    ]
}

fn describe(detail: &IntentDetail) -> Vec<String> {
    let intent = &detail.summary;
    let attested = if detail.attested { ", attested" } else { "" };
    let signals =
        intent.signals.iter().map(|it| format!("{}  {}\n", time(it.at), it.what.replace('\n', " ")));
    let proposals = detail.proposals.iter().map(|it| format!("{}  {}  {}\n", it.id, it.status, it.change));
    let incidents = detail.incidents.iter().map(|it| format!("{}  {}\n", it.id, it.kind));
    let mut lines = facts([
        ("Ref", intent.reference.to_string()),
        ("Tenant", intent.tenant.clone()),
        ("Intent id", or_blank(detail.intent_id.as_ref())),
        ("Account", or_blank(detail.account.as_ref())),
        ("Intent", intent.terms()),
        ("Target", or_blank(intent.target)),
        ("State", format!("{}{attested}", intent.state)),
        ("Reason", or_blank(detail.reason.as_ref().map(|it| format!("{}: {}", it.code, it.message)))),
        ("Held", or_blank(intent.held.as_ref())),
        ("Venue", or_blank(intent.venue.as_ref())),
        ("Payload hash", or_blank(intent.payload_hash)),
        ("Intake receipt", time(intent.received_at)),
        ("Send permit", or_blank(intent.permit_at.map(time))),
        ("Escalated", or_blank(intent.escalated_at.map(time))),
        ("Acknowledgment", or_blank(detail.venue_acknowledgment.as_ref().map(|it| serde_json::json!(it)))),
        ("Trace", or_blank(detail.trace_id.as_ref())),
        ("Assignee", or_blank(intent.assignee.as_ref())),
        ("Signals", signals.collect()),
        ("Proposals", proposals.collect()),
        ("Incidents", incidents.collect()),
    ]);
    let step = |step: &Step| {
        let fill = step.fill.as_ref().map(|fill| format!("{} at {}", fill.quantity, fill.price));
        [
            time(step.at),
            step.state.to_string(),
            step.claim_epoch.to_string(),
            step.basis.to_string(),
            or_blank(fill),
        ]
    };
    lines.push(String::new());
    lines.extend(table(["TIME", "STATE", "EPOCH", "BASIS", "FILL"], detail.steps.iter().map(step)));
    if !detail.actions.is_empty() {
        lines.push(String::new());
        lines.extend(actions::lines(&detail.actions));
    }
    lines
}
