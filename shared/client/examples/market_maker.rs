//! A market maker that keeps one bid and one ask around a price, and leans against its position. If it dies, a dead
//! man's switch cancels its quotes, and no other order of the account.
//!
//!     intent-ledger dev
//!     export INTENT_LEDGER_URL=$(jq -r .api_url .dev/dev.json)
//!     export INTENT_LEDGER_API_KEY=$(jq -r .tenants.acme.api_key .dev/dev.json)
//!     cargo run -p intent-ledger-client --example market_maker -- demo BTC-USD 63995

use intent_ledger_client::{Client, Decimal, Event, Filter, Market, MarketStatus, Outcome, Request, Side};
use std::error::Error;
use std::time::Duration;
use tokio::time::timeout;

const RENEW_EVERY: Duration = Duration::from_secs(1);
const SWITCH_SECONDS: u64 = 5;
/// From the middle to each quote, in ticks.
const HALF_SPREAD: i64 = 200;
/// How many ticks both quotes move for each quote's worth of position.
const LEAN: i64 = 20;

type Result<T> = std::result::Result<T, Box<dyn Error + Send + Sync>>;

pub struct Bot {
    pub client: Client,
    pub account: String,
    pub market: String,
    /// Its orders, and no others, have this tag.
    pub tag: String,
    pub middle: Decimal,
    pub quantity: Decimal,
    /// How long its quotes outlive it.
    pub switch_seconds: u64,
}

impl Bot {
    pub async fn run(self) -> Result<()> {
        let markets = self.client.markets().await?;
        let market =
            markets.iter().find(|market| market.name == self.market).ok_or("there is no such market")?;
        if market.status != MarketStatus::Open {
            return Err(format!("the market is {}", market.status).into());
        }
        let mut events = self.client.events(Some(&self.account), None).await?;
        loop {
            // The switch comes first, so that no quote is ever out without it.
            self.client.cancel_all_after(&self.account, Some(&self.tag), self.switch_seconds).await?;
            self.replace_missing_quotes(market).await?;

            let an_order_closes = async {
                while let Event::Intent(intent) = events.next().await? {
                    if intent.venue_acknowledgment.is_some() && !intent.state.is_active() {
                        break;
                    }
                }
                Result::Ok(())
            };
            timeout(RENEW_EVERY, an_order_closes).await.unwrap_or(Ok(()))?;
        }
    }

    /// The ledger's listing has the orders that are still in doubt too, so a slow venue causes no second quote.
    async fn replace_missing_quotes(&self, market: &Market) -> Result<()> {
        let open =
            self.client.list_all(&Filter::default().account(&self.account).tag(&self.tag).open()).await?;
        if open.intents.len() >= 2 {
            return Ok(());
        }
        let position = self.client.positions(&self.account).await?.remove(&self.market).unwrap_or_default();
        let quotes_held = position.net_quantity.divide_down(&self.quantity, 0);
        let ticks = |count: i64| &market.tick * &count.into();
        let middle = &self.middle - &(&quotes_held * &ticks(LEAN));
        let quote = |side, price| {
            Request::limit(&self.account, &self.market, side, self.quantity.clone(), price)
                .post_only()
                .tag(&self.tag)
        };

        // A cancel_all covers only what was received before it, so one batch can replace both quotes.
        let requests = [
            Request::cancel_all(&self.account).tag(&self.tag),
            quote(Side::Buy, &middle - &ticks(HALF_SPREAD)),
            quote(Side::Sell, &middle + &ticks(HALF_SPREAD)),
        ];
        let replies = self.client.waiting(RENEW_EVERY).submit_batch(&requests).await;
        println!("Quoting around {middle}, with a position of {}.", position.net_quantity);
        for reply in replies {
            if let Outcome::Rejected(intent) = reply.outcome {
                eprintln!("Rejected: {}", intent.reason.map(|reason| reason.message).unwrap_or_default());
                tokio::time::sleep(RENEW_EVERY).await;
            }
        }
        Ok(())
    }
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let setting = |name| std::env::var(name).map_err(|_| format!("{name} is not set"));
    let [account, market, middle]: [String; 3] =
        Vec::from_iter(std::env::args().skip(1)).try_into().map_err(|_| "give ACCOUNT MARKET PRICE")?;
    let client = Client::new(&setting("INTENT_LEDGER_URL")?, &setting("INTENT_LEDGER_API_KEY")?)?;
    let (middle, quantity) = (middle.parse()?, "0.01".parse()?);
    Bot {
        client,
        account,
        market,
        tag: "market-maker".into(),
        middle,
        quantity,
        switch_seconds: SWITCH_SECONDS,
    }
    .run()
    .await
}
