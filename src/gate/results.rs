//! `gate status` and `gate accept`: the results that a ledger has recorded.

use super::settings;
use crate::operator::remote::{Console, time};
use crate::order::print::table;
use anyhow::Result;
use protocol::gate::{MarketGate, RiskAcceptance};

#[derive(clap::Subcommand)]
pub enum Results {
    /// Show each market's recorded result, and whether it takes orders
    Status,
    /// Accept the risk of a failed control, in your own name. The verdict stays No-Go
    Accept {
        #[arg(long, value_parser = settings::tenant_name)]
        tenant: String,
        /// Such as BTC-USD
        #[arg(long)]
        market: String,
        #[arg(long, value_name = "N", value_parser = settings::control)]
        control: u8,
        /// What can go wrong, and why that is acceptable
        #[arg(long)]
        reason: String,
    },
}

impl Results {
    pub async fn run(self, Console { api, out, .. }: &Console) -> Result<()> {
        match self {
            Self::Status => {
                let gates = api.gates().await?;
                out.show(&gates, || lines(&gates.markets))
            }
            Self::Accept { tenant, market, control, reason } => {
                let gate = [api.accept_risk(&tenant, &market, &RiskAcceptance { control, reason }).await?];
                out.show(&gate[0], || lines(&gate))
            }
        }
    }
}

fn lines(markets: &[MarketGate]) -> Vec<String> {
    let row = |it: &MarketGate| {
        let failures =
            it.result.iter().flat_map(|result| result.failures()).map(|(control, risk)| match risk {
                Some(risk) => format!("{} (accepted by {})", control.number, risk.operator),
                None => control.number.to_string(),
            });
        [
            it.tenant.clone(),
            it.instrument.clone(),
            if it.takes_orders { "yes" } else { "no" }.into(),
            it.standing().into(),
            it.result
                .as_ref()
                .map_or(String::new(), |result| format!("{} by {}", time(result.at), result.operator)),
            Vec::from_iter(failures).join(", "),
        ]
    };
    table(
        ["TENANT", "MARKET", "TAKES ORDERS", "GATE", "RECORDED", "FAILED CONTROLS"],
        markets.iter().map(row),
    )
}
