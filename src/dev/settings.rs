//! The settings of `dev`, and how they meet what its directory has kept.
//!
//! Its variables are not those of `serve`, so a shell that points at a real ledger gets no sandbox there.

use super::directory::Kept;
use super::info::{DEFAULT_DIR, DIR_VARIABLE};
use anyhow::{Context, Result, anyhow, ensure};
use runtime::telemetry::LogFormat;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr, ToSocketAddrs};
use std::num::NonZeroU8;
use std::path::PathBuf;
use store::operator::new_secret;
use tokio::net::TcpListener;

const PRESETS: &str = "To choose the secrets, set INTENT_LEDGER_DEV_ACME_KEY, INTENT_LEDGER_DEV_GLOBEX_KEY \
                       and INTENT_LEDGER_DEV_OPERATOR_TOKEN.";

#[derive(clap::Args)]
#[command(after_help = PRESETS)]
pub struct Dev {
    /// Where everything is kept
    #[arg(long, env = DIR_VARIABLE, default_value = DEFAULT_DIR, value_name = "DIR")]
    pub(super) data_dir: PathBuf,
    /// Where the client API listens; port 0 picks one [default: as last time, or 127.0.0.1:8080]
    #[arg(long, env = "INTENT_LEDGER_DEV_LISTEN", value_parser = address, value_name = "ADDR")]
    pub(super) listen: Option<SocketAddr>,
    /// Where the console listens [default: as last time, or 127.0.0.1:8081]
    #[arg(long, env = "INTENT_LEDGER_DEV_CONSOLE_LISTEN", value_parser = address, value_name = "ADDR")]
    pub(super) console_listen: Option<SocketAddr>,
    #[command(flatten)]
    pub(super) console: console::Settings,
    /// Where the reference venue listens [default: as last time, or 127.0.0.1:0]
    #[arg(long, env = "INTENT_LEDGER_DEV_VENUE_LISTEN", value_parser = address, value_name = "ADDR")]
    pub(super) venue_listen: Option<SocketAddr>,
    /// Use this PostgreSQL in place of a private one
    #[arg(long, env = "INTENT_LEDGER_DEV_DATABASE_URL", hide_env_values = true, value_name = "URL")]
    pub(super) database_url: Option<String>,
    /// Use this Kafka in place of a broker inside the process
    #[arg(long, env = "INTENT_LEDGER_DEV_KAFKA", value_name = "HOST:PORT")]
    pub(super) kafka: Option<String>,
    /// Put before the name of every topic, so that ledgers can share a Kafka
    #[arg(long, env = "INTENT_LEDGER_DEV_TOPIC_PREFIX", requires = "kafka", value_name = "PREFIX")]
    pub(super) topic_prefix: Option<String>,
    /// Use this venue in place of the reference venue
    #[arg(long, env = "INTENT_LEDGER_DEV_VENUE_URL", hide_env_values = true, value_name = "URL")]
    pub(super) venue_url: Option<String>,
    /// If that venue speaks FIX, the inside of its `fix` table
    #[arg(long, env = "INTENT_LEDGER_DEV_VENUE_FIX", requires = "venue_url", value_name = "KEYS")]
    pub(super) venue_fix: Option<String>,
    /// How logs are written to standard error; RUST_LOG sets their level
    #[arg(long, env = "INTENT_LEDGER_LOG_FORMAT", default_value = "text", ignore_case = true)]
    pub(super) log_format: LogFormat,
    /// Threads that run the services
    #[arg(long, env = "INTENT_LEDGER_THREADS", default_value = "1", value_name = "N")]
    pub threads: NonZeroU8,
}

fn address(text: &str) -> Result<SocketAddr, &'static str> {
    let addresses = text.to_socket_addrs().into_iter().flatten();
    addresses.min_by_key(SocketAddr::is_ipv6).ok_or("it must be HOST:PORT, such as 127.0.0.1:8080")
}

impl Kept {
    pub fn choose_secrets(&mut self) -> Result<()> {
        for tenant in ["acme", "globex"] {
            let key = self.api_keys.entry(tenant.into()).or_default();
            choose_secret(key, &format!("INTENT_LEDGER_DEV_{}_KEY", tenant.to_uppercase()), "ilk")?;
        }
        ensure!(self.api_keys["acme"] != self.api_keys["globex"], "acme and globex cannot have the same key");
        choose_secret(&mut self.operator_token, "INTENT_LEDGER_DEV_OPERATOR_TOKEN", "ilo")
    }

    /// Port 0 stands for the port of the last run while that is free, and else for a new one.
    pub fn listen(&mut self, flag: &str, given: Option<SocketAddr>, usual_port: u16) -> Result<TcpListener> {
        let last = self.addresses.get(flag).copied();
        let wanted = given.or(last).unwrap_or((Ipv4Addr::LOCALHOST, usual_port).into());
        let on_port = |port| runtime::http::bind(SocketAddr::new(wanted.ip(), port));
        let listener = if given.map_or(usual_port, |given| given.port()) == 0 {
            match last.map(|last| on_port(last.port())) {
                Some(Ok(listener)) => Ok(listener),
                _ => on_port(rig::lasting_port()?),
            }
        } else {
            on_port(wanted.port())
        };
        let listener = listener.map_err(|error| anyhow!("{error}; give another address with {flag}"))?;
        self.addresses.insert(flag.into(), listener.local_addr()?);
        Ok(listener)
    }
}

fn choose_secret(secret: &mut String, variable: &str, prefix: &str) -> Result<()> {
    if let Some(preset) = std::env::var_os(variable).filter(|preset| !preset.is_empty()) {
        let is_token =
            |text: &&str| (1..=256).contains(&text.len()) && text.chars().all(|c| c.is_ascii_graphic());
        let preset = preset.to_str().map(str::trim).filter(is_token);
        *secret =
            preset.with_context(|| format!("{variable} must be 1 to 256 visible ASCII characters"))?.into();
    } else if secret.is_empty() {
        *secret = new_secret(prefix);
    }
    Ok(())
}

/// As a client on this machine reaches it.
pub fn url_of(listener: &TcpListener) -> Result<String> {
    let mut address = listener.local_addr()?;
    if address.ip().is_unspecified() {
        address.set_ip(if address.is_ipv4() {
            Ipv4Addr::LOCALHOST.into()
        } else {
            Ipv6Addr::LOCALHOST.into()
        });
    }
    Ok(format!("http://{address}"))
}
