use client::{Client, Outcome, Request, Side};
use std::time::Duration;

pub async fn buy(url: &str, api_key: &str) -> anyhow::Result<String> {
    let ledger = Client::new(url, api_key)?.waiting(Duration::from_secs(30));
    let order = Request::limit("demo", "BTC-USD", Side::Buy, "0.5".parse()?, "64000.10".parse()?);
    // Store order.id() here, to find the order again after a crash.
    Ok(match ledger.submit(&order).await.outcome {
        Outcome::Confirmed(intent) | Outcome::Rejected(intent) => intent.status_text,
        Outcome::NoVerdict(_) => format!("Being confirmed; ask again about {}", order.id()),
        Outcome::PastRetention(state) => format!("It ended as {state}"),
        Outcome::BadRequest(error) => return Err(error.into()),
    })
}
