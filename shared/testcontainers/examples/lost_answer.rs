//! A venue fills an order and loses its answer. The retry sends nothing, and the fill is found.

use intent_ledger_testcontainers::client::{Request, Side, State};
use intent_ledger_testcontainers::{ACCOUNT, Sandbox};
use std::time::Duration;

const TIMEOUT: Duration = Duration::from_secs(60);

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let sandbox = Sandbox::start().await?;
    let client = sandbox.client().waiting(TIMEOUT);
    let order = Request::limit(ACCOUNT, "BTC-USD", Side::Buy, "0.5".parse()?, "64000".parse()?);

    sandbox.drop_next_answer().await?;
    let first = client.submit(&order).await;
    assert_eq!(first.outcome.intent().map(|intent| intent.state), Some(State::Unknown));
    assert!(client.submit(&order).await.replayed);

    sandbox.heal().await?;
    let verdict = client.verdict(order.id(), TIMEOUT).await;
    let intent = verdict.intent().ok_or("the ledger did not answer")?;
    assert_eq!(intent.state, State::VenueConfirmedFilled);
    assert_eq!(sandbox.venue().arrivals_of(intent.reference).await?.commands, 1);

    println!("The order was UNKNOWN, then filled, and it reached the venue once.");
    Ok(())
}
