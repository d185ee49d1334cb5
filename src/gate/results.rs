//! `gate status`, `gate accept` and `gate withdraw`: the results that a ledger has recorded.

use super::settings;
use crate::operator::remote::{Console, time};
use crate::order::print::table;
use anyhow::Result;
use protocol::gate::{GateScope, MarketGate, RiskAcceptance};

#[derive(clap::Subcommand)]
pub enum Results {
    /// Show each market's recorded result, and whether it takes orders
    Status,
    /// Accept the risk of a failed control, in your own name. The verdict stays No-Go
    Accept {
        #[command(flatten)]
        risk: Risk,
        /// What can go wrong, and why that is acceptable
        #[arg(long)]
        reason: String,
    },
    /// Withdraw the acceptance of a risk. The markets stop taking new orders
    Withdraw(Risk),
}

#[derive(clap::Args)]
pub struct Risk {
    /// For every market at this venue
    #[arg(long, required_unless_present = "tenant", value_parser = settings::tenant_name)]
    venue: Option<String>,
    /// For every market of this tenant
    #[arg(long, value_parser = settings::tenant_name)]
    tenant: Option<String>,
    /// For only this market, such as BTC-USD
    #[arg(long, requires = "tenant")]
    market: Option<String>,
    #[arg(long, value_name = "N", value_parser = settings::control)]
    control: u8,
}

impl Risk {
    fn scope(&self) -> GateScope {
        GateScope { venue: self.venue.clone(), tenant: self.tenant.clone(), instrument: self.market.clone() }
    }
}

impl Results {
    pub async fn run(self, Console { api, out, .. }: &Console) -> Result<()> {
        let gates = match &self {
            Self::Status => api.gates().await?,
            Self::Accept { risk, reason } => {
                api.accept_risks(
                    &risk.scope(),
                    &RiskAcceptance { control: risk.control, reason: reason.clone() },
                )
                .await?
            }
            Self::Withdraw(risk) => api.withdraw_risks(&risk.scope(), risk.control).await?,
        };
        match (self, gates.markets.as_slice()) {
            (Self::Accept { risk, .. } | Self::Withdraw(risk), [only]) if risk.market.is_some() => {
                out.show(only, || lines(&gates.markets))
            }
            _ => out.show(&gates, || lines(&gates.markets)),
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
