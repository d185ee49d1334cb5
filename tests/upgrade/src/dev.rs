//! The directory of `intent-ledger dev`, which holds a cluster, the venue's journal and the sandbox's keys.

use crate::stage::eventually;
use anyhow::{Result, ensure};
use rig::Process;
use serde_json::Value;
use std::path::Path;
use std::process::Command;

pub async fn directory_opens(released: &Path, binary: &Path, home: &Path) -> Result<()> {
    std::fs::create_dir_all(home)?;
    let mut seen = Vec::new();
    for (binary, id) in [(released, "before"), (binary, "after")] {
        let command = |line: &str| {
            let mut command = Command::new(binary);
            command.env_clear().envs(std::env::var_os("PATH").map(|path| ("PATH", path))).env("HOME", home);
            command.current_dir(home).args(line.split(' '));
            command
        };
        let dev = command("dev --listen 127.0.0.1:0 --console-listen 127.0.0.1:0");
        let dev = Process::new(dev, home.join(format!("{id}.log")))?;
        dev.spawn()?;
        eventually(async || {
            ensure!(dev.log().contains("Ctrl-C stops"), "dev has not started:\n{}", dev.log_tail(20));
            Ok(())
        })
        .await?;

        for id in [id, "before"] {
            let output = command(&format!("order place buy 0.5 BTC-USD --price 64000 --id {id}")).output()?;
            ensure!(output.status.success(), "{output:?}");
        }
        let info: Value = serde_json::from_slice(&std::fs::read(home.join(".dev/dev.json"))?)?;
        let first_order = command("order get before --json").output()?.stdout;
        let first_order: Value = serde_json::from_slice(&first_order)?;
        seen.push((info["tenants"].clone(), info["operator_token"].clone(), first_order));
        dev.terminate().await?;
    }
    ensure!(
        crate::check::keeps(&serde_json::json!(seen[0]), &serde_json::json!(seen[1])),
        "dev changed: {seen:?}"
    );
    Ok(())
}
