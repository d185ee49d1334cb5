//! A price-time matching engine behind the venue protocol.
//!
//! `http` takes a call to `venue`, which lets it at the `state`. That writes each input to the
//! `journal` and hands it to the pure `engine`.

pub mod engine;
mod faults;
mod http;
mod journal;
mod received;
mod state;
mod tally;
mod throttle;
mod venue;

pub use http::openapi;

use domain::Decimal;
use runtime::Shutdown;
use std::path::PathBuf;
use std::sync::Arc;
use tokio::net::TcpListener;
use venue::Venue;

#[derive(Clone, clap::Args)]
pub struct Settings {
    /// The directory of the journal. An empty one starts a new journal.
    #[arg(long, env = "INTENT_LEDGER_VENUE_DATA_DIR", value_name = "DIR")]
    pub data_dir: PathBuf,
    /// A bearer token to accept; give one for each ledger. Without any, every caller is accepted.
    #[arg(
        long = "token",
        env = "INTENT_LEDGER_VENUE_TOKENS",
        value_name = "TOKEN",
        value_delimiter = ',',
        hide_env_values = true
    )]
    pub tokens: Vec<String>,
    /// Serve /control, which injects faults. For tests only.
    #[arg(long)]
    pub control: bool,
    /// Quote BTC-USD and ETH-USD at fixed prices, in any quantity.
    #[arg(long)]
    pub house: bool,
    /// The share of a fill's notional that each side pays in the quote asset, such as 0.001.
    #[arg(long, default_value = "0", value_name = "RATE")]
    pub fee_rate: Decimal,
    /// The asset of the fees for a symbol that is not BASE-QUOTE or BASE/QUOTE.
    #[arg(long, default_value = "USD", value_name = "ASSET")]
    pub fee_asset: String,
}

/// Serves until `shutdown`, or until the journal cannot be written.
pub async fn run(settings: Settings, listener: TcpListener, shutdown: Shutdown) -> anyhow::Result<()> {
    let rate = &settings.fee_rate;
    anyhow::ensure!(
        !rate.is_negative() && *rate < Decimal::from(1) && rate.fits(18),
        "--fee-rate must be at least 0 and below 1, with at most 18 decimals"
    );
    domain::check_market_name(&settings.fee_asset).map_err(|error| anyhow::anyhow!("--fee-asset {error}"))?;
    anyhow::ensure!(settings.tokens.iter().all(|token| !token.trim().is_empty()), "a --token is empty");

    let (venue, mut writer) = Venue::open(settings.clone(), shutdown.clone()).await?;
    let venue = Arc::new(venue);
    tokio::spawn(Venue::keep_expiring_orders(Arc::downgrade(&venue)));
    tokio::select! {
        () = runtime::http::serve(listener, http::router(venue, &settings), shutdown) => writer.await?,
        failure = &mut writer => failure?,
    }
}
