//! `tenant key`

use anyhow::{Context, Result, ensure};
use domain::TenantId;
use store::tenants::{KeyListing, new_secret};
use store::{ApiKey, Store};

#[derive(clap::Subcommand)]
pub enum Key {
    /// Make a key and print it. It cannot be shown again
    Create {
        tenant: String,
        /// What the key is for
        #[arg(long, value_parser = super::values::one_line)]
        label: Option<String>,
        /// The key can read, and cannot submit or abandon
        #[arg(long)]
        read_only: bool,
    },
    /// Show a tenant's keys, without their secrets
    List { tenant: String },
    /// End a key for good
    Revoke {
        tenant: String,
        /// As `tenant key list` shows it
        id: i32,
    },
}

impl Key {
    pub async fn run(self, store: &Store) -> Result<()> {
        match self {
            Self::Create { tenant, label, read_only } => {
                let key = ApiKey { tenant: id_of(store, &tenant).await?, can_trade: !read_only };
                let secret = new_secret("ilk");
                let id = store.add_api_key(&secret, key, &label.unwrap_or_default()).await?;
                eprintln!("Key {} of {tenant}. It cannot be shown again.", id.context("the key exists")?);
                println!("{secret}");
            }
            Self::List { tenant } => {
                print!("{}", table(&store.api_keys(id_of(store, &tenant).await?).await?))
            }
            Self::Revoke { tenant, id } => {
                ensure!(
                    store.revoke_api_key(id_of(store, &tenant).await?, id).await?,
                    "{tenant} has no key {id}"
                );
                println!("Key {id} of {tenant} is revoked.");
            }
        }
        Ok(())
    }
}

async fn id_of(store: &Store, name: &str) -> Result<TenantId> {
    let catalog = store.refresh_venues().await?.catalog;
    let id = catalog.tenant_named(&name.to_ascii_lowercase()).map(|tenant| tenant.id);
    id.with_context(|| format!("there is no tenant `{name}`; `intent-ledger tenant list` shows them"))
}

fn table(keys: &[KeyListing]) -> String {
    let row = |[id, access, created, revoked, label]: [&str; 5]| {
        format!("{id:<6}{access:<8}{created:<22}{revoked:<22}{label}\n")
    };
    let time = |at: domain::Timestamp| at.to_rfc3339_opts(chrono::SecondsFormat::Secs, true);
    let mut table = row(["ID", "ACCESS", "CREATED", "REVOKED", "LABEL"]);
    for key in keys {
        let access = if key.can_trade { "trade" } else { "read" };
        let revoked = key.revoked_at.map_or("-".into(), time);
        table += &row([&key.id.to_string(), access, &time(key.created_at), &revoked, &key.label]);
    }
    table
}
