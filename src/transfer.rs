//! `transfer`: money from one account to another.

use crate::operator::remote::{Console, amount, any_case};
use anyhow::Result;
use client::operator::{Transfer, Transferred};
use domain::Decimal;

#[derive(clap::Args)]
pub struct Args {
    #[arg(value_parser = any_case::<String>)]
    tenant: String,
    from: String,
    /// It is created if need be
    to: String,
    #[arg(value_parser = amount)]
    amount: Decimal,
    asset: String,
    /// Repeating a transfer under the same id moves no more money [default: a new one]
    #[arg(long)]
    id: Option<String>,
}

pub async fn run(
    Args { tenant, from, to, amount, asset, id }: Args,
    Console { api, out, .. }: &Console,
) -> Result<()> {
    let transfer = Transfer { transfer_id: id.unwrap_or_else(crate::fund::new_id), from, to, asset, amount };
    let done = api.transfer(&tenant, &transfer).await?;
    let Transferred { from, to, asset, amount, replayed, from_balance, to_balance, .. } = &done;
    let booked = if *replayed { "Already booked" } else { "Booked" };
    out.show(&done, || {
        vec![format!(
            "{booked}: {amount} {asset}. {from} has {}, and {to} has {}.",
            from_balance.total, to_balance.total
        )]
    })
}
