//! Rebuilds orders' totals from their fills, and balances from their movements.

use crate::checker::{VenueOrder, number, read};
use crate::stage::{Stage, TENANTS};
use anyhow::{Context, Result, bail};
use bigdecimal::{BigDecimal, Zero};
use rig::Service;
use serde::Deserialize;
use std::collections::HashMap;
use std::time::Duration;

const LONGEST_EXPORT: Duration = Duration::from_secs(300);

#[derive(Deserialize)]
struct Fills {
    fills: Vec<Fill>,
    next_cursor: Option<String>,
}

#[derive(Deserialize)]
struct Fill {
    #[serde(rename = "ref")]
    reference: String,
    quantity: String,
    notional: String,
    fees: HashMap<String, String>,
}

#[derive(Debug, Default, PartialEq)]
struct Totals {
    quantity: BigDecimal,
    notional: BigDecimal,
    /// With no zeros.
    fees: HashMap<String, BigDecimal>,
}

impl Totals {
    fn add(
        &mut self,
        quantity: Option<&str>,
        notional: Option<&str>,
        fees: &HashMap<String, String>,
    ) -> Result<()> {
        self.quantity += number(quantity)?;
        self.notional += number(notional)?;
        for (asset, fee) in fees {
            *self.fees.entry(asset.clone()).or_default() += number(Some(fee))?;
        }
        self.fees.retain(|_, fee| !fee.is_zero());
        Ok(())
    }
}

/// The orders whose fills do not add up to the venue's figures.
pub async fn wrong_fills(stage: &Stage, orders: &[VenueOrder]) -> Result<Vec<String>> {
    let mut sums = HashMap::<String, Totals>::new();
    for tenant in 0..TENANTS.len() {
        let mut cursor = Some(String::new());
        while let Some(after) = cursor {
            let page: Fills = read(stage, tenant, &format!("fills?limit=1000&cursor={after}")).await?;
            for Fill { reference, quantity, notional, fees } in page.fills {
                sums.entry(reference).or_default().add(Some(&quantity), Some(&notional), &fees)?;
            }
            cursor = page.next_cursor;
        }
    }

    let mut wrong = Vec::new();
    for order in orders {
        let (sum, mut due) = (sums.remove(&order.reference).unwrap_or_default(), Totals::default());
        due.add(order.filled_quantity.as_deref(), order.filled_notional.as_deref(), &order.fees)?;
        wrong.extend(
            (sum != due).then(|| format!("the fills of {} make {sum:?}, not {due:?}", order.reference)),
        );
    }
    wrong.extend(
        sums.keys().map(|reference| format!("{reference} has fills, and the venue has no such order")),
    );
    Ok(wrong)
}

/// An account's movements added up by asset. They come as one file, since there are three for each fill.
pub async fn moved(stage: &Stage, tenant: usize, account: &str) -> Result<HashMap<String, BigDecimal>> {
    let url = format!("{}/v1/movements?account={account}", stage.url_of(Service::Intake, 0));
    let request = stage.http.get(url).bearer_auth(&stage.keys[tenant]).header("accept", "text/csv");
    let file = request.timeout(LONGEST_EXPORT).send().await?.error_for_status()?.text().await?;

    let mut sums = HashMap::<String, BigDecimal>::new();
    for line in file.lines().skip(1) {
        // No name in a run needs quotes.
        let [_at, _account, asset, amount, ..] = Vec::from_iter(line.split(','))[..] else {
            bail!("`{line}` is no movement");
        };
        *sums.entry(asset.into()).or_default() += number(Some(amount)).with_context(|| line.to_owned())?;
    }
    Ok(sums)
}
