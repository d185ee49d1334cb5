//! `tenant`: venues, tenants, markets and API keys.

mod difference;
mod duration;
pub mod file;
pub mod fix;
mod key;
mod table;
pub mod values;

use crate::database::Database;
use anyhow::{Context, Result, anyhow};
use file::TenantFile;
use std::io::Read;
use std::path::{Path, PathBuf};
use store::Store;
use store::tenants::{ApplyError, ApplyOptions, MarketKey};

const MAX_FILE_BYTES: u64 = 64 << 20;

#[derive(clap::Args)]
pub struct Tenant {
    #[command(subcommand)]
    action: Action,
    #[command(flatten)]
    database: Database,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Create and change venues, tenants and markets to match a file
    Apply {
        /// The tenant file, in TOML
        file: PathBuf,
        /// Show the difference and change nothing
        #[arg(long)]
        dry_run: bool,
        /// Apply it even though markets lose their gate results, and so take no orders until they pass again
        #[arg(long)]
        void_gate_results: bool,
    },
    /// Print every venue, tenant and market, as a tenant file
    List,
    /// Create, list and revoke API keys
    #[command(subcommand)]
    Key(key::Key),
}

impl Tenant {
    pub async fn run(self) -> Result<()> {
        match self.action {
            Action::Apply { file, dry_run, void_gate_results } => {
                let file = TenantFile::parse(&file.display().to_string(), &read(&file)?)?;
                apply(&self.database.connect().await?, &file, ApplyOptions { dry_run, void_gate_results })
                    .await
            }
            Action::List => {
                print!("{}", difference::as_file(self.database.connect().await?.setup().await?));
                Ok(())
            }
            Action::Key(key) => key.run(&self.database.connect().await?).await,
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
    let applied = store.apply(file.setup.clone(), options).await.map_err(|error| match &error {
        ApplyError::Market { market, .. } => file.mistake_in_market(market, &error),
        ApplyError::WouldVoid(markets) => anyhow!(
            "nothing was changed, because these markets would lose their gate results and stop taking orders:\n\
             {}Add --void-gate-results if that is meant.",
            listed(markets)
        ),
        ApplyError::Store(_) => error.into(),
    })?;
    let difference = difference::between(&applied.before, &applied.after);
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
    if !applied.stopped.is_empty() {
        println!("These markets stop taking orders:\n{}", listed(&applied.stopped));
    }
    println!("{}", if options.dry_run { "This was a dry run: nothing was changed." } else { "Applied." });
    Ok(())
}

fn listed(markets: &[MarketKey]) -> String {
    markets.iter().map(|(tenant, instrument)| format!("  {instrument} of {tenant}\n")).collect()
}
