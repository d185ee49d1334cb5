//! What the two images promise by themselves.

use crate::engine::{data_volume, ledger_image, restricted, run, sandbox_image};
use serde_json::Value;
use testcontainers::core::Mount;
use testcontainers::{GenericImage, ImageExt};

#[tokio::test]
async fn the_entrypoint_is_the_command() {
    let version = run(ledger_image().with_network("none").with_cmd(["--version"])).await;
    assert_eq!(version, concat!("intent-ledger ", env!("CARGO_PKG_VERSION")));
}

#[tokio::test]
async fn the_ledger_is_not_root_and_trusts_public_authorities() {
    let shell = |script: &str| {
        let plan = ledger_image().configure_image(|image: GenericImage| image.with_entrypoint("sh"));
        run(plan.with_network("none").with_cmd(["-c", script]))
    };
    assert_eq!(shell("echo $(id -u):$(id -g)").await, "65532:65532");
    assert!(shell("openssl verify /etc/ssl/certs/ISRG_Root_X1.pem").await.ends_with(": OK"));
}

#[tokio::test]
async fn the_gate_says_go_from_the_sandbox_image() {
    let plan = restricted(sandbox_image()).with_mount(data_volume()).with_mount(Mount::tmpfs_mount("/tmp"));
    let report = run(plan.with_network("none").with_cmd(["gate", "--json"])).await;
    let report: Value = serde_json::from_str(&report).unwrap();
    assert_eq!(report["verdict"], "go");
    assert_eq!(report["controls"].as_array().unwrap().len(), 13);
}
