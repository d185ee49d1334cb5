//! Fills, fees and a partial fill. They need a price at which the venue may trade, so they are tested on request.

use crate::api::Seen;
use crate::venue::TestVenue;
use crate::wait::eventually;
use anyhow::{Context, Result};
use domain::{Decimal, Instruction, Record, RecordStatus, Side, TimeInForce};
use protocol::venue::{Command, Outcome};
use std::time::Duration;

pub const NOT_TESTED: &str = "Fills were not tested";
/// How long a marketable order is given to trade, before it is taken to rest.
const MATCHING: Duration = Duration::from_secs(1);

/// Buys twice the test quantity. If that rests, a second account sells half of it. Returns what was seen, in words.
pub async fn check(venue: &TestVenue) -> Result<String> {
    let Some(price) = &venue.order.fill_price else {
        return Ok(format!("{NOT_TESTED}: give --fill-price to let the venue trade."));
    };
    let (mut buy, mut sell, quantity) = (venue.terms(), venue.terms(), &venue.order.quantity * &2.into());
    (buy.price, buy.quantity) = (Some(price.clone()), Some(quantity.clone()));
    (sell.price, sell.side, sell.time_in_force) = (Some(price.clone()), Side::Sell, TimeInForce::Ioc);
    sell.account += "-2";
    let [buy, sell] =
        [buy, sell].map(|terms| Command { instruction: Instruction::Place(terms), ..venue.place() });

    let start = venue.feed_end().await?;
    venue.send(&buy).await?.with_record(Outcome::Accepted)?;
    tokio::time::sleep(MATCHING).await;
    let has_traded = |record: &Record| record.filled_quantity.as_ref().is_some_and(Decimal::is_positive);
    if !venue.versions(buy.reference, start).await?.iter().any(has_traded) {
        venue.send(&sell).await?;
    }
    venue.send(&venue.cancel(buy.reference, None)).await?;
    let versions = eventually(async || {
        let versions = venue.versions(buy.reference, start).await?;
        versions.require(
            versions.last().is_some_and(|it| !it.status.state().is_open()),
            "a record that closes the order",
        )?;
        Ok(versions)
    });
    let versions = versions.await?;
    let Some(last) = versions.last().filter(|last| has_traded(last)) else {
        return Ok(format!("{NOT_TESTED}: nothing traded at {price}."));
    };
    check_totals(&versions, &quantity, price).context("the venue's fills do not add up")?;

    let was_partial =
        versions.iter().any(|it| has_traded(it) && it.filled_quantity.as_ref() < Some(&quantity));
    let fees = versions.iter().rev().find_map(|it| it.fees.as_ref()).into_iter().flatten();
    let fees = Vec::from_iter(fees.map(|(asset, fee)| format!("{fee} {}", crate::api::shown(asset))));
    Ok(format!(
        "The fills of {} add up. {} {}",
        last.filled_quantity.clone().unwrap_or_default(),
        if was_partial {
            "One was partial."
        } else {
            "A partial fill was not tested: the order filled at once."
        },
        if fees.is_empty() {
            "No fee was reported.".into()
        } else {
            format!("The fees were {}.", fees.join(" and "))
        },
    ))
}

fn check_totals(versions: &Seen<Vec<Record>>, quantity: &Decimal, limit: &Decimal) -> Result<()> {
    let (mut filled, mut notional, mut seen) = (Decimal::zero(), Decimal::zero(), Vec::new());
    for record in versions.iter() {
        if let Some(fill) = record.last_fill.as_ref().filter(|fill| !seen.contains(&&fill.fill_id)) {
            versions.require(fill.price <= *limit, "no fill beyond the order's limit")?;
            filled += &fill.quantity;
            notional += &(&fill.quantity * &fill.price);
            seen.push(&fill.fill_id);
        }
        versions.require(
            record.filled_quantity.as_ref() == Some(&filled),
            "a filled quantity that is the sum of the fills",
        )?;
        // Venues round a notional to cents.
        let error = (&record.filled_notional.clone().unwrap_or_default() - &notional).abs();
        versions
            .require(&error * &100.into() <= notional, "a filled notional that is the sum over the fills")?;
        let fits = match record.status {
            RecordStatus::Live => filled.is_zero(),
            RecordStatus::Partial => filled.is_positive() && filled < *quantity,
            RecordStatus::Filled => filled == *quantity,
            _ => filled < *quantity,
        };
        versions.require(fits, format_args!("a status that fits {filled} filled of {quantity}"))?;
    }
    Ok(())
}
