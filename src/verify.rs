//! `verify`: checks the books of a running ledger.

use crate::database::Database;
use crate::order::print::Printer;
use anyhow::Result;
use indicatif::{ProgressBar, ProgressStyle};
use std::process::ExitCode;
use store::verify::{Difference, Findings, PARTS};

#[derive(clap::Args)]
#[command(after_help = "It changes nothing and holds up no order. It exits with 1 if anything differs.")]
pub struct Args {
    #[command(flatten)]
    database: Database,
}

pub async fn run(Args { database }: Args) -> Result<ExitCode> {
    let (store, out) = (database.connect().await?, Printer { json: false });
    let style = ProgressStyle::with_template("{wide_bar} {percent}% of the accounts, {eta} left")?;
    let progress = ProgressBar::new(PARTS).with_style(style);
    let (mut findings, mut differences) = (Findings::default(), 0);
    for part in 0..PARTS {
        store.verify(part, &mut findings).await?;
        for Difference { account, words } in std::mem::take(&mut findings.differences) {
            let tenant =
                store.catalog().tenant(account.tenant).map(|tenant| tenant.name.clone()).unwrap_or_default();
            let name = store.account_name(account).await?.map(|name| format!("{name} ")).unwrap_or_default();
            progress
                .suspend(|| out.lines([format!("{tenant}, account {name}({}): {words}.", account.key)]))?;
            differences += 1;
        }
        progress.inc(1);
    }
    progress.finish_and_clear();
    let Findings { balances, positions, orders, .. } = findings;
    out.lines([format!(
        "Balances: {balances}. Positions: {positions}. Orders: {orders}. Differences: {differences}."
    )])?;
    Ok(if differences == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
