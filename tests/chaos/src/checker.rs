//! Compares what clients were told, and can now read, with what the venue has. It uses the public APIs
//! and its own arithmetic, and nothing of the ledger's.

use crate::Report;
use crate::clients::{GUARDED, Intent, LIFETIME_SECONDS, Told};
use crate::entries::{moved, wrong_fills};
use crate::stage::{ACCOUNTS, FEE_RATE, FUNDING, MAX_OPEN_ORDERS, OPTION, Stage, TENANTS};
use anyhow::Result;
use bigdecimal::BigDecimal;
use rig::Service;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use std::collections::{HashMap, HashSet};
use std::time::{Duration, Instant};

const UNSETTLED: [&str; 3] = ["RECEIVED", "DISPATCHING", "UNKNOWN"];
const NEVER_AN_ORDER: [&str; 3] = ["REJECTED_PRE_DISPATCH", "NOT_ACCEPTED_FENCED", "VENUE_REJECTED"];
const ESTIMATED: &str = "trades that it has not reported";
const SETTLING: Duration = Duration::from_secs(180);

#[derive(Deserialize)]
pub struct VenueOrder {
    tenant: String,
    #[serde(rename = "ref")]
    pub reference: String,
    account: String,
    instrument: String,
    status: String,
    side: Option<String>,
    quantity: Option<String>,
    price: Option<String>,
    pub filled_quantity: Option<String>,
    pub filled_notional: Option<String>,
    #[serde(default)]
    pub fees: HashMap<String, String>,
}

impl VenueOrder {
    fn is_open(&self) -> bool {
        self.status == "live" || self.status == "partial"
    }
}

#[derive(Deserialize)]
struct Listing {
    intents: Vec<Intent>,
    next_cursor: Option<String>,
}

pub async fn check(stage: &Stage, told: Vec<Told>) -> Result<Report> {
    // After this no order is left to expire, and no switch to fire, between two reads of one comparison.
    tokio::time::sleep(Duration::from_secs(LIFETIME_SECONDS.into())).await;
    stage.control.end_day().await?;
    stage.limited_control.end_day().await?;
    let deadline = Instant::now() + SETTLING;
    loop {
        while !is_settled(stage).await && Instant::now() < deadline {
            if let Some(fix) = &stage.fix {
                crate::fix::work_escalations(stage, fix).await?;
            }
            tokio::time::sleep(Duration::from_millis(500)).await;
        }
        // A cancel that failed may be waiting out its back-off, and the last records may still be in the feed.
        let report = compare(stage, &told).await?;
        if report.violations.is_empty() || Instant::now() >= deadline {
            return Ok(report);
        }
        tokio::time::sleep(Duration::from_secs(2)).await;
    }
}

async fn compare(stage: &Stage, told: &[Told]) -> Result<Report> {
    let (mut orders, incidents) = (venue_orders(stage).await?, incidents(stage).await?);
    take_estimates(stage, &mut orders, &incidents).await?;
    let mut report = Report { violations: wrong_balances(stage, &orders).await?, ..Report::default() };
    report.violations.extend(wrong_fills(stage, &orders).await?);
    // After a restore the ledger adopts what the venue has, whatever the limit.
    for account in ACCOUNTS.into_iter().filter(|_| stage.fix.is_none()) {
        let open =
            orders.iter().filter(|it| (&*it.tenant, &*it.account) == (TENANTS[1], account) && it.is_open());
        report
            .violations
            .extend((open.count() > MAX_OPEN_ORDERS).then(|| format!("{account} has too many open orders")));
    }

    let arrivals = arrivals(stage).await?;
    let repeats = arrivals.iter().filter(|(_, count)| **count > 1);
    report.violations.extend(repeats.map(|(reference, count)| format!("{reference} arrived {count} times")));
    let at_venue: HashMap<_, _> =
        orders.iter().map(|order| (order.reference.as_str(), order.status.as_str())).collect();
    let mut listed = HashMap::new();
    for tenant in 0..TENANTS.len() {
        let intents = list(stage, tenant).await?;
        report
            .violations
            .extend(survivors(&intents).map(|reference| format!("{reference} outlived its cancel")));
        for intent in intents {
            let Intent { reference, state, .. } = &intent;
            let is_order = intent.kind == "place";
            let agrees = match at_venue.get(reference.as_str()) {
                _ if UNSETTLED.contains(&state.as_str()) => false,
                _ if state == "REJECTED_PRE_DISPATCH" => {
                    arrivals.get(reference).is_none_or(|count| *count == 0)
                }
                Some(&"rejected") => state == "VENUE_REJECTED",
                Some(status) => *state == format!("VENUE_CONFIRMED_{}", status.to_uppercase()),
                None => !is_order || NEVER_AN_ORDER.contains(&state.as_str()),
            };
            let complaint = || {
                let (kind, why) = (&intent.kind, intent.reason.as_ref().map(|reason| &reason.code));
                let theirs = at_venue.get(reference.as_str());
                format!("the {kind} {reference} is {state} ({why:?}), and the venue has {theirs:?}")
            };
            report.violations.extend((!agrees).then(complaint));
            *if is_order {
                let why = intent.reason.as_ref().map(|reason| format!(" ({})", reason.code));
                report.orders.entry(state.clone() + &why.unwrap_or_default()).or_default()
            } else {
                &mut report.other_intents
            } += 1;
            listed.insert(intent.reference, (tenant, intent.intent_id, intent.state));
        }
    }

    let unlisted = at_venue.keys().filter(|reference| !listed.contains_key(**reference));
    report.violations.extend(unlisted.map(|reference| format!("only the venue has {reference}")));
    for Told { tenant, intent: Intent { intent_id, reference, state: said, .. } } in told {
        let is_final =
            !UNSETTLED.contains(&said.as_str()) && !said.ends_with("LIVE") && !said.ends_with("PARTIAL");
        // An order that was adopted over FIX has no id.
        let is_same = |id: &Option<String>| id == intent_id || (id.is_none() && stage.fix.is_some());
        match listed.get(reference).filter(|(owner, id, _)| owner == tenant && is_same(id)) {
            None => report.violations.push(format!("the receipt of {reference} is lost")),
            Some((.., state)) if is_final && state != said => {
                report
                    .violations
                    .push(format!("a client was told that {reference} is {said}, and it is {state}"));
            }
            Some(_) => {}
        }
    }
    let is_expected = if stage.fix.is_some() { follows_from_a_fix_fault } else { is_about_a_misreport };
    for incident in incidents.iter().filter(|it| !is_expected(it)) {
        let [kind, tenant, reference, detail, evidence] = ["kind", "tenant", "ref", "detail", "evidence"]
            .map(|name| incident[name].as_str().unwrap_or_default());
        // The database is gone once the run has ended, so this is all that there is to go by.
        let intent = stage
            .read_as_operator(&format!("tenants/{tenant}/intents/{reference}"))
            .await
            .unwrap_or_default();
        report.violations.push(format!(
            "incident {kind} about {reference}: {detail}\n    evidence: {evidence}\n    intent: {} {} {} {}",
            intent["kind"], intent["reason"], intent["steps"], intent["fix_messages"]
        ));
    }
    Ok(report)
}

async fn arrivals(stage: &Stage) -> Result<HashMap<String, u32>> {
    if let Some(fix) = &stage.fix {
        return fix.arrivals().await;
    }
    let all = [stage.control.arrivals().await?, stage.limited_control.arrivals().await?].concat();
    Ok(all
        .iter()
        .map(|it| (it.reference.to_string(), it.counts.commands + it.counts.voided + it.counts.refused))
        .collect())
}

/// A FIX venue that is killed can lose a trade's report. The ledger must then have its quantity, and an incident that
/// says that it has estimated the rest. That estimate is taken here.
async fn take_estimates(stage: &Stage, orders: &mut [VenueOrder], incidents: &[Value]) -> Result<()> {
    for incident in incidents.iter().filter(|it| it["detail"].to_string().contains(ESTIMATED)) {
        let Some(order) = orders.iter_mut().find(|order| incident["ref"] == order.reference) else {
            continue;
        };
        let path = format!("tenants/{}/intents/{}", order.tenant, order.reference);
        let mut booked = stage.read_as_operator(&path).await?["venue_acknowledgment"].take();
        order.filled_notional = serde_json::from_value(booked["filled_notional"].take())?;
        order.fees = serde_json::from_value(booked["fees"].take())?;
    }
    Ok(())
}

/// The refs of the orders that are open although a cancel of theirs was admitted, or their switch has run out.
fn survivors(intents: &[Intent]) -> impl Iterator<Item = &str> {
    let cancels = intents.iter().filter(|it| it.kind == "cancel" && it.state != "REJECTED_PRE_DISPATCH");
    let targets: HashSet<_> = cancels.filter_map(|cancel| cancel.payload.as_ref()?.target.as_ref()).collect();
    let open = intents.iter().filter(|it| it.state.ends_with("LIVE") || it.state.ends_with("PARTIAL"));
    let is_guarded =
        |it: &Intent| it.payload.as_ref().is_some_and(|payload| payload.tag.as_deref() == Some(GUARDED));
    open.filter(move |it| is_guarded(it) || it.intent_id.as_ref().is_some_and(|id| targets.contains(id)))
        .map(|it| it.reference.as_str())
}

/// A misreported record should open an incident. Nothing else in a run over HTTP should.
fn is_about_a_misreport(incident: &Value) -> bool {
    let is_misreported = |record: &Value| {
        let is_free = record["filled_notional"] == "0" && record["filled_quantity"] != "0";
        record["instrument"].as_str().is_some_and(|symbol| symbol.starts_with("XBTC-Z"))
            || record["account"] == "someone else"
            || record["price"] == "0"
            || is_free
    };
    let record = serde_json::from_str(incident["evidence"].as_str().unwrap_or_default()).ok();
    // The evidence alone cannot show that a side is wrong.
    let is_due =
        incident["detail"].to_string().contains("`side`") || record.as_ref().is_some_and(is_misreported);
    incident["kind"] == "record_conflict" && is_due
}

/// A restore loses orders and amends, so the venue has more than the ledger expects until their clients retry.
fn follows_from_a_fix_fault(incident: &Value) -> bool {
    let conflicts =
        [ESTIMATED, "was not sent again", "No amend, trim or split explains", "beyond its limit price"];
    ["history_lost", "sequence_mismatch", "order_adopted"].iter().any(|kind| incident["kind"] == *kind)
        || conflicts.iter().any(|words| incident["detail"].to_string().contains(words))
}

async fn incidents(stage: &Stage) -> Result<Vec<Value>> {
    let (mut all, mut cursor) = (Vec::new(), Some(String::new()));
    while let Some(after) = cursor {
        let page = stage.read_as_operator(&format!("incidents?limit=1000{after}")).await?;
        all.extend(page["incidents"].as_array().into_iter().flatten().cloned());
        cursor = page["next_cursor"].as_str().map(|next| format!("&cursor={next}"));
    }
    Ok(all)
}

async fn get<T: DeserializeOwned>(stage: &Stage, url: &str, secret: &str) -> Result<T> {
    Ok(stage.http.get(url).bearer_auth(secret).send().await?.error_for_status()?.json().await?)
}

pub async fn read<T: DeserializeOwned>(stage: &Stage, tenant: usize, path: &str) -> Result<T> {
    get(stage, &format!("{}/v1/{path}", stage.url_of(Service::Intake, 0)), &stage.keys[tenant]).await
}

async fn is_settled(stage: &Stage) -> bool {
    for (tenant, state) in (0..TENANTS.len()).flat_map(|tenant| UNSETTLED.map(|state| (tenant, state))) {
        let page = read::<Listing>(stage, tenant, &format!("intents?state={state}&limit=1")).await;
        if !page.is_ok_and(|page| page.intents.is_empty()) {
            return false;
        }
    }
    true
}

async fn list(stage: &Stage, tenant: usize) -> Result<Vec<Intent>> {
    let (mut all, mut cursor) = (Vec::new(), Some(String::new()));
    while let Some(after) = cursor {
        let page: Listing = read(stage, tenant, &format!("intents?limit=1000&cursor={after}")).await?;
        all.extend(page.intents);
        cursor = page.next_cursor;
    }
    Ok(all)
}

async fn venue_orders(stage: &Stage) -> Result<Vec<VenueOrder>> {
    #[derive(Deserialize)]
    struct Orders {
        orders: Vec<VenueOrder>,
    }
    if let Some(fix) = &stage.fix {
        return fix.orders().await;
    }
    let mut all = Vec::new();
    for venue in [&stage.venue, &stage.limited_venue] {
        let orders = stage.http.get(format!("{}/control/orders", venue.url())).timeout(SETTLING).send();
        all.extend(orders.await?.error_for_status()?.json::<Orders>().await?.orders);
    }
    Ok(all)
}

pub fn number(text: Option<&str>) -> Result<BigDecimal> {
    Ok(text.unwrap_or("0").parse()?)
}

async fn wrong_balances(stage: &Stage, orders: &[VenueOrder]) -> Result<Vec<String>> {
    let mut wrong = Vec::new();
    for (tenant, account) in (0..TENANTS.len()).flat_map(|tenant| ACCOUNTS.map(|account| (tenant, account))) {
        let funded = (number(Some(FUNDING))?, number(None)?);
        // The total and the held amount of each asset.
        let mut due = HashMap::from(["USD", "BTC", "ETH", "CALL"].map(|asset| (asset, funded.clone())));
        for order in orders.iter().filter(|order| order.tenant == TENANTS[tenant] && order.account == account)
        {
            let (filled, notional) =
                (number(order.filled_quantity.as_deref())?, number(order.filled_notional.as_deref())?);
            let unfilled =
                if order.is_open() { number(order.quantity.as_deref())? - &filled } else { number(None)? };
            let fee = number(order.fees.get("USD").map(String::as_str))?;
            let (base_asset, multiplier) =
                if order.instrument == OPTION { ("CALL", 10u32) } else { (&order.instrument[..3], 1) };
            let notional: BigDecimal = notional * multiplier;
            let (quote, base) = if order.instrument == "BTC-PERP" {
                ((-fee, number(None)?), Default::default())
            } else if order.side.as_deref() == Some("buy") {
                let held =
                    unfilled * number(order.price.as_deref())? * multiplier * (number(Some(FEE_RATE))? + 1);
                ((-notional - fee, held), (filled, number(None)?))
            } else {
                ((notional - fee, number(None)?), (-filled, unfilled))
            };
            for (asset, (total, held)) in [("USD", quote), (base_asset, base)] {
                let sums = due.entry(asset).or_default();
                *sums = (&sums.0 + total, &sums.1 + held);
            }
        }
        let mut moved = moved(stage, tenant, account).await?;
        let whose = format!("{}/{account}", TENANTS[tenant]);
        for (asset, (total, _)) in &due {
            let sum = moved.remove(*asset).unwrap_or_default();
            wrong.extend(
                (sum != *total).then(|| format!("{asset} movements of {whose} make {sum}, not {total}")),
            );
        }
        wrong.extend(moved.keys().map(|asset| format!("{whose} has movements in {asset}")));

        let shown: Value = read(stage, tenant, &format!("accounts/{account}/balances")).await?;
        let parts = due
            .into_iter()
            .flat_map(|(asset, (total, held))| [(asset, "total", total), (asset, "held", held)]);
        for (asset, part, due) in parts {
            let shown = number(shown["balances"][asset][part].as_str())?;
            wrong.extend((shown != due).then(|| format!("{asset} {part} of {whose} is {shown}, not {due}")));
        }
    }
    Ok(wrong)
}
