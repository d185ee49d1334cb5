//! What `dev` says once it is ready. It shows no key, token or database URL.

use super::info::{DevInfo, INFO_FILE};
use super::sandbox::ACCOUNT;
use super::settings::Dev;
use std::path::Path;

pub fn banner(dev: &Dev, info: &DevInfo, directory: &Path, obstacle: Option<&str>) -> String {
    let DevInfo { api_url, console_url, venue_url, .. } = info;
    let headline = obstacle
        .map_or("is ready.".into(), |obstacle| format!("is running, but no order goes out yet: {obstacle}."));
    let venue = if dev.venue_url.is_some() { "" } else { " (the reference venue, with fault controls)" };
    let database = if dev.database_url.is_some() { "as given" } else { "a private server" };
    let kafka = dev.kafka.as_deref().unwrap_or("a broker inside this process");
    let (secrets, command) = (directory.join(INFO_FILE), own_command());
    let secrets = secrets.display();
    format!(
        "
The Order Intent Ledger {headline}

  Client API   {api_url}
  Console      {console_url}
  Venue        {venue_url}{venue}
  PostgreSQL   {database}
  Kafka        {kafka}
  Tenants      acme and globex, each with BTC-USD, ETH-USD and the funded account {ACCOUNT}
  Keys         {secrets}

Place an order from another terminal:

  {command} order place buy 0.5 BTC-USD --price 65000

Ctrl-C stops everything, and the next start picks up from here.
"
    )
}

/// As this program was called, since it may not be on PATH.
fn own_command() -> String {
    let called = std::env::args_os().next().unwrap_or_default();
    let path = std::path::absolute(&called).ok().filter(|_| called.as_encoded_bytes().contains(&b'/'));
    let command = path.map_or("intent-ledger".into(), |path| path.display().to_string());
    let is_plain = command.chars().all(|c| c.is_alphanumeric() || "/._-".contains(c));
    if is_plain { command } else { format!("'{}'", command.replace('\'', r"'\''")) }
}
