//! `completions`: a script that teaches a shell the commands and flags.

use anyhow::Result;
use clap::CommandFactory;
use std::io::Write;

#[derive(clap::Args)]
pub struct Args {
    shell: clap_complete::Shell,
}

pub fn run(Args { shell }: Args) -> Result<()> {
    // The generator panics if it cannot write.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut crate::Command::command(), env!("CARGO_BIN_NAME"), &mut script);
    // For bash it spells the hyphen in our name in two ways, so that no subcommand would be completed.
    let script = String::from_utf8(script)?.replace("intent__subcmd__ledger", "intent__ledger");
    Ok(std::io::stdout().write_all(script.as_bytes())?)
}
