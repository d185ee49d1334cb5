//! What the commands that call the operator API share.

use crate::dev::DevInfo;
use crate::order::print::Printer;
use anyhow::{Context, Result, anyhow};
use client::operator::{MAX_AMOUNT_DIGITS, OperatorClient};
use domain::{Decimal, DecimalError, Timestamp};
use std::fmt::Display;
use std::str::FromStr;
use std::time::Duration;

const TIMEOUT: Duration = Duration::from_secs(10);
/// For a call that may work on thousands of intents.
pub const BULK_TIMEOUT: Duration = Duration::from_secs(60);

/// A subcommand's own arguments, and how it reaches the console.
#[derive(clap::Args)]
#[group(skip)]
pub struct Remote<T: clap::Args> {
    #[command(flatten)]
    pub own: T,
    #[command(flatten)]
    pub access: Access,
}

#[derive(clap::Args)]
#[group(skip)]
pub struct Access {
    /// The console's URL [default: the running `dev`]
    #[arg(
        long,
        global = true,
        env = "INTENT_LEDGER_CONSOLE_URL",
        hide_env_values = true,
        value_name = "URL"
    )]
    console_url: Option<String>,
    /// Your operator token [default: the running `dev`'s]
    #[arg(long, global = true, env = "INTENT_LEDGER_OPERATOR_TOKEN", hide_env_values = true)]
    token: Option<String>,
    /// Print JSON
    #[arg(long, global = true)]
    pub json: bool,
}

pub struct Console {
    pub url: String,
    pub api: OperatorClient,
    pub out: Printer,
}

impl<T: clap::Args> Remote<T> {
    pub async fn run(self, command: impl AsyncFnOnce(T, &Console) -> Result<()>) -> Result<()> {
        command(self.own, &self.access.console()?).await
    }
}

impl Access {
    pub fn is_given(&self) -> bool {
        self.console_url.is_some()
    }

    pub fn console(&self) -> Result<Console> {
        let (url, token) = match self.console_url.clone() {
            Some(url) => (
                url,
                self.token.clone().context("--console-url needs --token or INTENT_LEDGER_OPERATOR_TOKEN")?,
            ),
            None => {
                let dev =
                    DevInfo::find().map_err(|why| anyhow!("{why:#}; or give --console-url and --token"))?;
                (dev.console_url, self.token.clone().unwrap_or(dev.operator_token))
            }
        };
        let api = OperatorClient::new(&url, &token)?.deadline(TIMEOUT);
        Ok(Console { url, api, out: Printer { json: self.json } })
    }
}

#[derive(clap::Args)]
pub struct Paging {
    /// The most rows to show
    #[arg(long, default_value = "50")]
    pub limit: u32,
    /// Continue from an earlier page
    #[arg(long)]
    pub cursor: Option<String>,
}

/// A table's lines, and how to get the next page.
pub fn paged(mut lines: Vec<String>, next_cursor: &Option<String>) -> Vec<String> {
    lines.extend(next_cursor.iter().map(|cursor| format!("There are more: add --cursor {cursor}")));
    lines
}

/// A line for each fact that has a value. A value of several lines is indented.
pub fn facts<const N: usize>(facts: [(&str, String); N]) -> Vec<String> {
    let lines = facts.iter().flat_map(|(name, value)| {
        let names = std::iter::once(*name).chain(std::iter::repeat(""));
        names.zip(value.lines()).map(|(name, line)| format!("{name:<16}{line}"))
    });
    lines.collect()
}

pub fn or_blank(value: Option<impl Display>) -> String {
    value.map(|value| value.to_string()).unwrap_or_default()
}

pub fn time(at: Timestamp) -> String {
    at.to_rfc3339_opts(chrono::SecondsFormat::Secs, true)
}

/// For names that the ledger keeps in lower case.
pub fn any_case<T: FromStr<Err: Display>>(text: &str) -> Result<T, String> {
    text.trim().to_lowercase().parse().map_err(|error: T::Err| error.to_string())
}

pub fn amount(text: &str) -> Result<Decimal, DecimalError> {
    Decimal::parse(text.trim().trim_start_matches('+'), MAX_AMOUNT_DIGITS)
}
