//! `fund`: a deposit or a withdrawal.

use crate::operator::remote::{Console, amount, any_case};
use anyhow::Result;
use client::operator::{Funded, Funding};
use domain::Decimal;

#[derive(clap::Args)]
pub struct Args {
    #[arg(value_parser = any_case::<String>)]
    tenant: String,
    /// It is created if need be
    account: String,
    /// Negative for a withdrawal
    #[arg(allow_negative_numbers = true, value_parser = amount)]
    amount: Decimal,
    asset: String,
    /// Repeating a funding under the same id moves no more money [default: a new one]
    #[arg(long)]
    id: Option<String>,
    /// Enter a withdrawal again that was paid out and then lost with the database's history
    #[arg(long, requires = "id")]
    lost: bool,
}

pub async fn run(
    Args { tenant, account, amount, asset, id, lost }: Args,
    Console { api, out, .. }: &Console,
) -> Result<()> {
    let funding_id = id.unwrap_or_else(new_id);
    let funding = Funding { funding_id, account, asset, amount };
    let funded = if lost {
        api.enter_lost_withdrawal(&tenant, &funding).await?
    } else {
        api.fund(&tenant, &funding).await?
    };
    let Funded { account, asset, amount, replayed, balance, .. } = &funded;
    let booked = if *replayed { "Already booked" } else { "Booked" };
    let (total, available) = (&balance.total, &balance.available);
    out.show(&funded, || {
        vec![format!("{booked}: {amount} {asset}. {account} has {total}, with {available} available.")]
    })
}

/// It is printed before the call, so that whoever gets no reply still has it.
pub fn new_id() -> String {
    let id = hex::encode(rand::random::<[u8; 16]>());
    eprintln!("If this gets no reply, repeat it with --id {id}");
    id
}
