//! `tenant`: venues, tenants, markets and API keys.

mod key;

use crate::database::Database;
use crate::operator::remote::{Access, any_case};
use anyhow::{Context, Result, anyhow};
use protocol::operator::TenantOptions;
use setup::{MarketKey, TenantFile, difference};
use std::io::Read;
use std::path::{Path, PathBuf};
use store::Store;
use store::operator::ADMINISTRATOR;
use store::tenants::{ApplyError, ApplyOptions};

const MAX_FILE_BYTES: u64 = 64 << 20;

#[derive(clap::Args)]
pub struct Tenant {
    #[command(subcommand)]
    action: Action,
    #[command(flatten)]
    database: Database,
    #[command(flatten)]
    access: Access,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Create and change venues, tenants and markets to match a file
    Apply {
        /// The tenant file, in TOML
        file: PathBuf,
        #[command(flatten)]
        options: Options,
    },
    /// Create or change one tenant, through the operator API
    Put {
        #[arg(value_parser = any_case::<String>)]
        tenant: String,
        /// Its table of the tenant file, as JSON
        file: PathBuf,
        #[command(flatten)]
        options: Options,
    },
    /// Print one tenant as JSON, through the operator API
    Show {
        #[arg(value_parser = any_case::<String>)]
        tenant: String,
    },
    /// Print every venue, tenant and market, as a tenant file
    List,
    /// Create, list and revoke API keys, in the database or, given only --console-url, through the operator API
    #[command(subcommand)]
    Key(key::Key),
}

#[derive(clap::Args)]
struct Options {
    /// Show the result and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Apply it even though markets lose their gate results, and so take no orders until they pass again
    #[arg(long)]
    void_gate_results: bool,
}

impl Tenant {
    pub async fn run(self) -> Result<()> {
        match self.action {
            Action::Apply { file, options: Options { dry_run, void_gate_results } } => {
                let file = TenantFile::parse(&file.display().to_string(), &read(&file)?)?;
                apply(
                    &self.database.connect().await?,
                    &file,
                    ApplyOptions { dry_run, void_gate_results, longest_wait: None },
                )
                .await
            }
            Action::List => {
                print!("{}", difference::as_file(self.database.connect().await?.setup().await?));
                Ok(())
            }
            Action::Put { tenant, file, options: Options { dry_run, void_gate_results } } => {
                let text = read(&file)?;
                let table = serde_json::from_str(text.trim_start_matches('\u{feff}'));
                let table = table.with_context(|| format!("{} is not JSON", file.display()))?;
                let options = TenantOptions { dry_run, void_gate_results };
                println!("{:#}", self.access.console()?.api.put_tenant(&tenant, table, &options).await?);
                Ok(())
            }
            Action::Show { tenant } => {
                println!("{:#}", self.access.console()?.api.tenant(&tenant).await?);
                Ok(())
            }
            Action::Key(key) => key.run(self.database, &self.access).await,
        }
    }
}

fn read(path: &Path) -> Result<String> {
    let mut file = std::fs::File::open(path)
        .with_context(|| format!("cannot open {}", path.display()))?
        .take(MAX_FILE_BYTES);
    let mut text = String::new();
    file.read_to_string(&mut text).with_context(|| format!("cannot read {}", path.display()))?;
    anyhow::ensure!(file.limit() > 0, "{} must be smaller than 64 MiB", path.display());
    Ok(text)
}

async fn apply(store: &Store, file: &TenantFile, options: ApplyOptions) -> Result<()> {
    let applied = store.apply(ADMINISTRATOR, file.setup.clone(), options).await.map_err(|error| match &error {
        ApplyError::Market { market, .. } => file.mistake_in_market(market, &error),
        ApplyError::WouldVoid(markets) => anyhow!(
            "nothing was changed, because these markets would lose their gate results and stop taking orders:\n\
             {}Add --void-gate-results if that is meant.",
            listed(markets)
        ),
        ApplyError::IdScope { .. } | ApplyError::Busy | ApplyError::Store(_) => error.into(),
    })?;
    let difference = String::from_iter(applied.differences.into_values());
    if difference.is_empty() {
        println!("No changes.");
        return Ok(());
    }
    print!("{difference}");
    if !applied.voided.is_empty() {
        println!(
            "These markets lose their gate results, which needs --void-gate-results:\n{}",
            listed(&applied.voided)
        );
    }
    if !applied.opened.is_empty() {
        println!("These markets get their venue's Go, and need no drill:\n{}", listed(&applied.opened));
    }
    if !applied.stopped.is_empty() {
        println!("These markets stop taking orders:\n{}", listed(&applied.stopped));
    }
    println!("{}", if options.dry_run { "This was a dry run: nothing was changed." } else { "Applied." });
    Ok(())
}

fn listed(markets: &[MarketKey]) -> String {
    markets.iter().map(|(tenant, instrument)| format!("  {instrument} of {tenant}\n")).collect()
}
