//! `venue check` and the gate over FIX, against a venue that takes a ClOrdID twice.

use super::{USUAL, start_engine};
use crate::dev::Home;
use crate::gate::failures;
use rig::ScratchDir;
use serde_json::json;

#[tokio::test]
async fn the_check_and_the_gate_report_what_a_fix_venue_does() {
    let (dir, home) = (ScratchDir::new("fix-gate").unwrap(), Home::new());
    let engine = start_engine(dir.path(), "4.4", &["--fee-rate", "0.001"]).await;
    engine.post("/price", json!({"symbol": "BTC-USD", "available": "0.001"})).await;
    let run = |args: &[&str], keys: &str| home.command().args(args).args(["--fix", keys]).output().unwrap();

    let keys = format!("{USUAL}, features = ['stop', 'gtd', 'day', 'quote_quantity']");
    let check = run(&["venue", "check", &engine.url(), "--fill-price", "60000"], &keys);
    let printed = String::from_utf8_lossy(&check.stdout);
    let expected =
        ["All 11 checks passed", "One was partial", "The fees were 0.06 USD", "takes a repeated ClOrdID"];
    assert!(check.status.success() && expected.iter().all(|words| printed.contains(words)), "{check:?}");

    let gate = run(&["gate", "--json", "--venue-url", &engine.url()], USUAL);
    let failed = failures(&gate);
    assert!(
        matches!(&failed[..], [(5, repeat), (9, fence)] if repeat.contains("became a second order") && fence.contains("cannot fence")),
        "{failed:#?}"
    );
    assert!(String::from_utf8_lossy(&gate.stdout).contains("Fills were not tested"));
    let orders = engine.0.get("/orders").await.unwrap();
    assert!(orders.as_array().unwrap().iter().all(|order| order["status"] != "new"), "{orders}");
}
