//! `tenant key`

use crate::database::Database;
use crate::expiry::Expiry;
use crate::operator::remote::{Access, any_case, time};
use crate::order::print::Printer;
use anyhow::{Context, Result};
use client::operator::{CreatedKey, KeyFilter, Keys, NewKey, OperatorClient};
use protocol::client::MAX_PAGE;
use store::Store;
use store::operator::{ADMINISTRATOR, Page};

#[derive(clap::Subcommand)]
pub enum Key {
    /// Make a key and print it. It cannot be shown again
    Create {
        #[arg(value_parser = any_case::<String>)]
        tenant: String,
        /// What the key is for
        #[arg(long, value_parser = setup::values::one_line)]
        label: Option<String>,
        /// The key can read, and cannot submit or abandon
        #[arg(long)]
        read_only: bool,
        /// The key reaches only this account
        #[arg(long)]
        account: Option<String>,
        #[command(flatten)]
        expiry: Expiry,
    },
    /// Show a tenant's keys, without their secrets
    List {
        #[arg(value_parser = any_case::<String>)]
        tenant: String,
        /// Only the keys for this account
        #[arg(long)]
        account: Option<String>,
    },
    /// End a key for good, and its streams
    Revoke {
        #[arg(value_parser = any_case::<String>)]
        tenant: String,
        /// As `tenant key list` shows it
        id: i32,
    },
}

impl Key {
    pub async fn run(self, database: Database, access: &Access) -> Result<()> {
        let (Self::Create { tenant: name, .. }
        | Self::List { tenant: name, .. }
        | Self::Revoke { tenant: name, .. }) = &self;
        let (name, out) = (name.clone(), Printer { json: access.json });
        let ledger = if access.is_given() && !database.is_given() {
            Ledger::Api(access.console()?.api, name.clone())
        } else {
            let store = database.connect().await?;
            let tenant = store.refresh_venues().await?.catalog.tenant_named(&name).cloned();
            let missing = || format!("there is no tenant `{name}`; `intent-ledger tenant list` shows them");
            Ledger::Database(store, tenant.with_context(missing)?.into())
        };
        match self {
            Self::Create { label, read_only, account, expiry, .. } => {
                let key = NewKey {
                    label: label.unwrap_or_default(),
                    read_only,
                    account,
                    expires_at: expiry.time(),
                };
                let created = ledger.create(&key).await?;
                eprintln!("Key {} of {name}. It cannot be shown again.", created.id);
                out.show(&created, || vec![created.key.clone()])
            }
            Self::List { account, .. } => {
                let mut all = ledger.page(&account, None).await?;
                while let Some(cursor) = all.next_cursor.take() {
                    let page = ledger.page(&account, Some(cursor)).await?;
                    all.keys.extend(page.keys);
                    all.next_cursor = page.next_cursor;
                }
                out.show(&all, || lines(&all))
            }
            Self::Revoke { id, .. } => {
                let key =
                    ledger.revoke(id).await.with_context(|| format!("cannot revoke key {id} of {name}"))?;
                out.show(&key, || vec![format!("Key {id} of {name} is revoked.")])
            }
        }
    }
}

/// The way to one tenant's keys. A new ledger has no operator yet, and a platform's staff have no database password.
enum Ledger {
    Api(OperatorClient, String),
    Database(Store, Box<domain::Tenant>),
}

impl Ledger {
    async fn create(&self, key: &NewKey) -> Result<CreatedKey> {
        Ok(match self {
            Self::Api(api, tenant) => api.create_key(tenant, key).await?,
            Self::Database(store, tenant) => store.create_key(ADMINISTRATOR, tenant, key, None).await?,
        })
    }

    async fn page(&self, account: &Option<String>, cursor: Option<String>) -> Result<Keys> {
        Ok(match self {
            Self::Api(api, tenant) => {
                api.keys(tenant, &KeyFilter { account: account.clone(), cursor, limit: None }).await?
            }
            Self::Database(store, tenant) => {
                let page = Page { cursor: cursor.map(|cursor| cursor.parse()).transpose()?, limit: MAX_PAGE };
                store.keys(tenant.id, account.as_ref().map(|name| tenant.salt.account(name)), page).await?
            }
        })
    }

    async fn revoke(&self, id: i32) -> Result<client::operator::Key> {
        Ok(match self {
            Self::Api(api, tenant) => api.revoke_key(tenant, id).await?,
            Self::Database(store, tenant) => store.revoke_key(ADMINISTRATOR, tenant.id, id).await?,
        })
    }
}

/// The columns for expiry and account appear only if some key has either.
fn lines(Keys { keys, .. }: &Keys) -> Vec<String> {
    let has_limits = keys.iter().any(|key| key.expires_at.is_some() || key.account_key.is_some());
    let line = |[id, access, created, revoked, expires, account, label]: [String; 7]| {
        let limits = if has_limits { format!("{expires:<22}{account:<32}  ") } else { String::new() };
        format!("{id:<5} {access:<8}{created:<22}{revoked:<22}{limits}{label}")
    };
    let row = |key: &client::operator::Key| {
        let or_dash = |value: Option<String>| value.unwrap_or("-".into());
        [
            key.id.to_string(),
            if key.read_only { "read" } else { "trade" }.into(),
            time(key.created_at),
            or_dash(key.revoked_at.map(time)),
            or_dash(key.expires_at.map(time)),
            or_dash(key.account.clone().or(key.account_key.map(|key| key.to_string()))),
            key.label.clone(),
        ]
    };
    let heads = ["ID", "ACCESS", "CREATED", "REVOKED", "EXPIRES", "ACCOUNT", "LABEL"].map(String::from);
    [heads].into_iter().chain(keys.iter().map(row)).map(line).collect()
}
