//! `prices`: a tenant's reference prices.

use crate::operator::remote::{Console, amount, any_case, time};
use crate::order::print::table;
use anyhow::{Context, Result};
use client::operator::NewPrices;
use domain::Decimal;

#[derive(clap::Args)]
pub struct Args {
    #[arg(value_parser = any_case::<String>)]
    tenant: String,
    /// Prices to set, such as BTC-USD=64000. Each counts for 60 s [default: show them all]
    #[arg(value_name = "MARKET=PRICE", value_parser = market_and_price)]
    prices: Vec<(String, Decimal)>,
}

fn market_and_price(text: &str) -> Result<(String, Decimal)> {
    let (market, price) = text.rsplit_once('=').context("must be MARKET=PRICE, such as BTC-USD=64000")?;
    Ok((market.trim().into(), amount(price).map_err(anyhow::Error::msg)?))
}

pub async fn run(Args { tenant, prices }: Args, Console { api, out, .. }: &Console) -> Result<()> {
    let shown = if prices.is_empty() {
        api.reference_prices(&tenant).await?
    } else {
        api.set_reference_prices(&tenant, &NewPrices(prices.into_iter().collect())).await?
    };
    let rows =
        shown.prices.iter().map(|(market, it)| [market.clone(), it.price.to_string(), time(it.expires_at)]);
    out.show(&shown, || table(["MARKET", "PRICE", "COUNTS UNTIL"], rows))
}
