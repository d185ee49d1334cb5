//! `halt` and `resume`, of a venue, a tenant, a market or an account.

use crate::operator::remote::{Console, any_case, or_blank, time};
use crate::order::print::table;
use anyhow::Result;
use client::operator::{Halt, Resumption, Scope};

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("scope").required(true))]
pub struct Args {
    /// A whole venue
    #[arg(group = "scope", value_parser = any_case::<String>)]
    venue: Option<String>,
    /// A tenant, at every venue
    #[arg(long, group = "scope", value_parser = any_case::<String>)]
    tenant: Option<String>,
    /// Only this market of the tenant
    #[arg(long, requires = "tenant", conflicts_with = "venue", value_name = "INSTRUMENT")]
    market: Option<String>,
    /// Only this account of the tenant. Withdrawals from it are refused too
    #[arg(long, requires = "tenant", conflicts_with_all = ["venue", "market"])]
    account: Option<String>,
    /// Why, for the record
    #[arg(long)]
    reason: String,
}

#[derive(clap::Args)]
#[group(skip)]
pub struct HaltArgs {
    #[command(flatten)]
    covered: Args,
    /// Also cancel the open orders that it covers
    #[arg(long)]
    cancel_open: bool,
}

#[derive(clap::Args)]
#[group(skip)]
pub struct ResumeArgs {
    #[command(flatten)]
    covered: Args,
    /// The halt to lift, as `venue status` shows it [default: the only one]
    #[arg(long, value_name = "ID")]
    halt: Option<i64>,
}

impl Args {
    fn scope(&self) -> Scope {
        match (self.tenant.clone(), self.market.clone(), self.account.clone()) {
            (Some(tenant), Some(instrument), _) => Scope::Market { tenant, instrument },
            (Some(tenant), None, Some(account)) => Scope::Account { tenant, account },
            (Some(tenant), None, None) => Scope::Tenant { tenant },
            (None, ..) => Scope::Venue { venue: or_blank(self.venue.as_ref()) },
        }
    }
}

pub async fn halt(
    HaltArgs { covered, cancel_open }: HaltArgs,
    Console { api, out, .. }: &Console,
) -> Result<()> {
    let (scope, reason) = (covered.scope(), &covered.reason);
    let in_force = if cancel_open {
        api.halt_and_cancel(&scope, reason).await?
    } else {
        api.halt(&scope, reason).await?
    };
    out.show(&in_force, || lines(&in_force.halts))
}

pub async fn resume(
    ResumeArgs { covered, halt }: ResumeArgs,
    Console { api, out, .. }: &Console,
) -> Result<()> {
    let in_force = api.lift(&covered.scope(), &Resumption { reason: covered.reason, halt }).await?;
    out.show(&in_force, || lines(&in_force.halts))
}

pub fn lines(halts: &[Halt]) -> Vec<String> {
    if halts.is_empty() {
        return vec!["Nothing is halted.".into()];
    }
    let row = |halt: &Halt| {
        [
            halt.id.to_string(),
            halt.scope.to_string(),
            time(halt.since),
            halt.set_by.clone(),
            or_blank(halt.reason.as_ref()),
        ]
    };
    table(["ID", "HALTED", "SINCE", "BY", "REASON"], halts.iter().map(row))
}
