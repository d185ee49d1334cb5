//! `console`: opens the pages, signed in. The link works once and briefly; the token never enters a URL.

use crate::operator::remote::Console;
use anyhow::Result;
use serde_json::json;
use std::io::{IsTerminal, stdout};
use std::process::{Command, Stdio};

const OPENER: &str = if cfg!(target_os = "macos") { "open" } else { "xdg-open" };

#[derive(clap::Args)]
pub struct Args {
    /// Only print the link, as when the output is not a terminal
    #[arg(long)]
    print: bool,
}

pub async fn run(Args { print }: Args, Console { url, api, out }: &Console) -> Result<()> {
    let link = api.sign_in_link().await?;
    let url = format!("{}{}", url.trim_end_matches('/'), link.path);
    eprintln!("This link signs one browser in, within {} seconds:", link.expires_in_seconds);
    out.show(&json!({"url": url}), || vec![url.clone()])?;
    if !print && stdout().is_terminal() {
        let opened = Command::new(OPENER).arg(&url).stdout(Stdio::null()).stderr(Stdio::null()).spawn();
        if let Err(error) = opened {
            eprintln!("Open it yourself: {OPENER} did not start ({error}).");
        }
    }
    Ok(())
}
