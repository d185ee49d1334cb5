//! `tenant`: venues, tenants, markets and API keys.

mod difference;
mod duration;
pub mod file;
mod key;
pub mod values;

use crate::database::Database;
use anyhow::{Context, Result};
use file::TenantFile;
use std::io::Read;
use std::path::{Path, PathBuf};
use store::Store;
use store::tenants::ApplyError;

const MAX_FILE_BYTES: u64 = 16 << 20;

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
            Action::Apply { file, dry_run } => {
                let file = TenantFile::parse(&file.display().to_string(), &read(&file)?)?;
                apply(&self.database.connect().await?, &file, dry_run).await
            }
            Action::List => {
                print!("{}", difference::as_file(&self.database.connect().await?.setup().await?));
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
    anyhow::ensure!(file.limit() > 0, "{} must be smaller than 16 MiB", path.display());
    Ok(text)
}

async fn apply(store: &Store, file: &TenantFile, dry_run: bool) -> Result<()> {
    let applied = store.apply(file.setup.clone(), dry_run).await.map_err(|error| match &error {
        ApplyError::Binding { market, .. } => file.mistake_in_binding(market, &error),
        ApplyError::Store(_) => error.into(),
    })?;
    match difference::between(&applied.before, &applied.after) {
        difference if difference.is_empty() => println!("No changes."),
        difference if dry_run => println!("{difference}This was a dry run: nothing was changed."),
        difference => println!("{difference}Applied."),
    }
    Ok(())
}
