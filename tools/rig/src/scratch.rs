//! A temporary directory that is cleared away however its owner ends.

use anyhow::{Context, Result};
use std::fs::DirBuilder;
use std::io::Write;
use std::os::unix::fs::DirBuilderExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

/// An input that ends without a line means that the owner died. A `Postgres` outlives its parent, so
/// each one in the directory is then stopped here.
const JANITOR: &str = r#"
    trap '' HUP
    if ! read -r _; then
        find "$0" -name postmaster.pid -exec head -n 1 {} ';' | while read -r pid; do kill -QUIT "$pid"; done
        sleep 1
    fi
    rm -rf "$0""#;

/// Drop it after whatever runs in it.
pub struct ScratchDir {
    path: PathBuf,
    janitor: Child,
}

impl ScratchDir {
    pub fn new(purpose: &str) -> Result<Self> {
        let name = format!("intent-ledger-{purpose}.{:016x}", rand::random::<u64>());
        let path = std::path::absolute(std::env::temp_dir())?.join(name);
        let made = DirBuilder::new().mode(0o700).create(&path);
        made.with_context(|| format!("cannot make {}", path.display()))?;
        let mut janitor = Command::new("sh");
        janitor.args(["-c", JANITOR]).arg(&path).stdin(Stdio::piped()).stderr(Stdio::null()).process_group(0);
        Ok(Self { path, janitor: janitor.spawn().context("cannot run sh")? })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }
}

impl Drop for ScratchDir {
    fn drop(&mut self) {
        // If either fails, the directory is left to the system.
        let _ = self.janitor.stdin.take().map(|mut input| input.write_all(b"\n"));
        let _ = self.janitor.wait();
    }
}
