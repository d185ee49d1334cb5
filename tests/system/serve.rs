//! How a service starts.

use crate::world::{Api, BINARY};
use rig::{Port, Postgres, Process};
use std::process::Command;

#[tokio::test]
async fn a_service_is_alive_while_it_waits_for_the_schema_and_ready_without_kafka() {
    let dir = tempfile::tempdir().unwrap();
    let postgres = Postgres::start(dir.path()).await.unwrap();
    let [public, ops, no_kafka] = [(); 3].map(|()| Port::reserve().unwrap());
    let command = || {
        let mut command = Command::new(BINARY);
        command.env_clear().env("INTENT_LEDGER_DATABASE_URL", postgres.url());
        command
    };
    let mut serve = command();
    serve.args(["serve", "intake", "--kafka", &no_kafka.address().to_string()]);
    serve.args(["--listen", &public.address().to_string(), "--ops-listen", &ops.address().to_string()]);
    let intake = Process::new(serve, dir.path().join("intake.log")).unwrap();
    let status = async |port: &Port, path| Api::new(&port.url(), "no key").get(path).await.status;

    intake.spawn().unwrap();
    for port in [&public, &ops] {
        intake.answers(&format!("{}/healthz", port.url())).await.unwrap();
        assert_eq!(status(port, "/readyz").await, 503);
    }
    assert_eq!(status(&public, "/v1/intents").await, 503);

    assert!(command().arg("migrate").output().unwrap().status.success());
    for port in [&public, &ops] {
        intake.answers(&format!("{}/readyz", port.url())).await.unwrap();
    }
    assert_eq!((status(&ops, "/metrics").await, status(&public, "/metrics").await), (200, 404));
}
