//! `escalation`: intents that have stayed UNKNOWN. Nothing here sends one, or declares its outcome.

mod bulk;
mod describe;
pub mod find;

use crate::operator::remote::{Console, Paging, any_case, or_blank, paged, time};
use crate::order::print::table;
use crate::proposal;
use anyhow::{Context, Result, anyhow};
use client::operator::{Attestation, EscalationFilter, IntentSummary, MAX_BODY_BYTES};
use describe::describe;
use domain::Record;
use find::find_intent;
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
    /// Show the queue: cancels first, and then the oldest
    List {
        #[command(flatten)]
        filter: bulk::Filter,
        #[command(flatten)]
        paging: Paging,
    },
    /// Assign, query or fence many at once
    #[command(subcommand)]
    Bulk(bulk::Action),
    /// Find intents by a ref or its start, a client's id, a venue's order id or an account
    Find { text: String },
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
        /// Propose a record that was refused for its unusual figures, such as an overfill
        #[arg(long)]
        confirm_unusual: bool,
    },
}

pub async fn run(Args { action, tenant }: Args, console: &Console) -> Result<()> {
    let Console { api, out, .. } = console;
    let find = async |id: &str| find_intent(api, id, tenant.as_deref()).await;
    let done = |intent: IntentSummary, what: &str| out.show(&intent, || vec![what.into()]);
    match action {
        Action::Bulk(action) => bulk::run(action, tenant, console).await,
        Action::Find { text } => find::run(&text, tenant.as_deref(), console).await,
        Action::List { filter: bulk::Filter { venue, kind, assignee }, paging: Paging { limit, cursor } } => {
            let filter = EscalationFilter { tenant, venue, kind, assignee, cursor, limit: Some(limit) };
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
            done(
                api.requery(&tenant, reference, &or_blank(reason)).await?,
                "A query for the venue is queued.",
            )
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
            let draft = draft
                .context("the intent is not UNKNOWN, open, disputed or attested, so it takes no record")?;
            println!("{draft:#}");
            Ok(())
        }
        Action::Attest { intent, fence, record, evidence, confirm_unusual } => {
            let record = record.as_deref().map(read_record).transpose()?;
            let (tenant, reference) = find(&intent).await?;
            proposal::show(
                out,
                &api.attest(&tenant, reference, &Attestation { record, fence, evidence, confirm_unusual })
                    .await?,
            )
        }
    }
}

fn read_record(path: &Path) -> Result<Box<Record>> {
    let mut json = String::new();
    std::fs::File::open(path)
        .and_then(|file| file.take(MAX_BODY_BYTES as u64).read_to_string(&mut json))
        .with_context(|| format!("cannot read {}", path.display()))?;
    let record = Record::parse_typed(json.trim_start_matches('\u{feff}'));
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
