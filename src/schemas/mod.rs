//! `intent-ledger schemas`: writes the files of `schemas/` from the code.

mod topics;
mod vectors;

use anyhow::{Context, Result};
use serde_json::json;
use std::fs;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Args {
    /// The directory to write to
    #[arg(default_value = "schemas")]
    dir: PathBuf,
}

pub fn run(Args { dir }: Args) -> Result<()> {
    let files = [
        ("client.openapi.json", intake::openapi()),
        ("operator.openapi.json", json!(console::openapi())),
        ("venue.openapi.json", json!(reference_venue::openapi())),
        ("hash-vectors.json", vectors::all()?),
    ];
    fs::create_dir_all(&dir).with_context(|| format!("cannot create {}", dir.display()))?;
    for (name, content) in files.into_iter().chain(topics::all()) {
        let path = dir.join(name);
        fs::write(&path, format!("{content:#}\n"))
            .with_context(|| format!("cannot write {}", path.display()))?;
    }
    Ok(())
}
