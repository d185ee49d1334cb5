//! `actions`: the append-only record of what operators did.

use crate::operator::remote::{Console, Paging, any_case, or_blank, paged, time};
use crate::order::print::table;
use anyhow::Result;
use client::operator::{Action, ActionFilter, Verb};

#[derive(clap::Args)]
pub struct Args {
    /// Only those on this tenant
    #[arg(long, value_parser = any_case::<String>)]
    tenant: Option<String>,
    /// Only this operator's
    #[arg(long, value_parser = any_case::<String>)]
    operator: Option<String>,
    /// Only this kind, such as halt or approve
    #[arg(long, value_parser = any_case::<Verb>)]
    kind: Option<Verb>,
    /// From this date or time, in UTC
    #[arg(long)]
    from: Option<String>,
    /// Before this date or time
    #[arg(long)]
    to: Option<String>,
    #[command(flatten)]
    paging: Paging,
}

pub async fn run(
    Args { tenant, operator, kind, from, to, paging }: Args,
    Console { api, out, .. }: &Console,
) -> Result<()> {
    let Paging { limit, cursor } = paging;
    let page = api
        .actions(&ActionFilter {
            tenant,
            operator,
            verb: kind,
            from,
            to,
            cursor,
            limit: Some(limit),
            ..Default::default()
        })
        .await?;
    out.show(&page, || paged(lines(&page.actions), &page.next_cursor))
}

pub fn lines(actions: &[Action]) -> Vec<String> {
    let row = |action: &Action| {
        let subject = format!("{} {}", or_blank(action.reference), action.subject).trim().into();
        let (tenant, note) = (or_blank(action.tenant.as_ref()), or_blank(action.note.as_ref()));
        [time(action.at), action.operator.clone(), action.verb.to_string(), tenant, subject, note]
    };
    table(["TIME", "OPERATOR", "ACTION", "TENANT", "SUBJECT", "WHY"], actions.iter().map(row))
}
