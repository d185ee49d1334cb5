//! `venue retire`.

use crate::database::Database;
use crate::operator::remote::any_case;
use anyhow::{Context, Result};

#[derive(clap::Args)]
pub struct Retire {
    /// It must have no open orders and no unsettled intents
    #[arg(value_parser = any_case::<String>)]
    venue: String,
    /// Retire it although it is not in sync. This opens an incident, which keeps its tenants' withdrawals waiting
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    database: Database,
}

impl Retire {
    pub async fn run(self) -> Result<()> {
        let (store, venue) = (self.database.connect().await?, self.venue);
        let retired = store
            .retire_venue(&venue, self.force)
            .await
            .with_context(|| format!("cannot retire `{venue}`"))?;
        println!("`{venue}` is retired. Markets disabled: {}.", retired.markets_disabled);
        println!(
            "Take it and its markets out of the tenant file, or the next `tenant apply` will bring it back."
        );
        if retired.was_forced {
            println!("It was not in sync. Its tenants' withdrawals wait until the new incident is resolved.");
        }
        Ok(())
    }
}
