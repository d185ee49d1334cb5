use crate::support::*;
use intent_ledger_reference_venue::Settings;
use reqwest::Method;
use serde_json::json;
use std::fs;
use tempfile::tempdir;

#[tokio::test]
async fn a_restart_restores_everything_whatever_the_settings_and_faults_were() {
    let dir = tempdir().unwrap();
    let venue = Server::start(Settings { fee_rate: decimal("0.01"), ..settings(dir.path()) }).await;
    let (_, renewed) = venue.call(Method::POST, "/v1/generation", json!({})).await;
    venue.control.inject(|faults| (faults.no_dedup, faults.omit_records) = (true, 1)).await.unwrap();
    let resting = order(1, "buy", "1", "100");
    venue.send(&[resting.clone(), resting, order(2, "buy", "1", "64000")]).await;
    venue.control.fill("acme", reference(1), decimal("0.5"), None).await.unwrap();
    venue.control.append_to_feed(&json!({"not": "a record"})).await.unwrap();
    venue.ask("fence", 3).await;
    let before = (venue.feed().await, venue.get("/v1/snapshot?tenant=acme").await);
    venue.control.inject(|faults| faults.link_down = true).await.unwrap();
    venue.stop().await;
    assert!(!fs::read_to_string(dir.path().join("journal")).unwrap().contains(TOKEN));

    let venue = Server::start(Settings { house: false, ..settings(dir.path()) }).await;
    assert_eq!((venue.feed().await, venue.get("/v1/snapshot?tenant=acme").await), before);
    assert_eq!(venue.ask("query", 3).await, "fenced");
    assert_eq!(venue.control.arrivals_of(reference(1)).await.unwrap().orders, 2);
    assert!(venue.control.faults().await.unwrap().no_dedup);
    let current = with(order(4, "buy", "1", "64000"), json!({"generation": renewed["generation"]}));
    assert_eq!(venue.send(&[current]).await[0]["record"]["status"], "live");
}

#[tokio::test]
async fn a_torn_tail_is_dropped_and_damage_elsewhere_is_refused() {
    let dir = tempdir().unwrap();
    let path = dir.path().join("journal");
    let venue = Server::start(settings(dir.path())).await;
    venue.send(&[order(1, "buy", "1", "100")]).await;
    let acknowledged = fs::read(&path).unwrap().len();
    venue.send(&[order(2, "buy", "1", "100")]).await;
    venue.stop().await;
    let whole = fs::read(&path).unwrap();

    for torn_at in [acknowledged + 1, acknowledged + 50, whole.len() - 1] {
        fs::write(&path, &whole[..torn_at]).unwrap();
        let venue = Server::start(settings(dir.path())).await;
        venue.send(&[order(3, "buy", "1", "100")]).await;
        venue.stop().await;
        let venue = Server::start(settings(dir.path())).await;
        let refs: Vec<_> = venue.feed().await.iter().map(|record| record["ref"].clone()).collect();
        assert_eq!(refs, [json!(reference(1)), json!(reference(3))]);
        venue.stop().await;
    }

    for flipped in [0, acknowledged - 20, whole.len() - 20] {
        let mut damaged = whole.clone();
        damaged[flipped] ^= 1;
        fs::write(&path, &damaged).unwrap();
        assert!(Server::refusal(settings(dir.path())).await.contains("damaged at byte"));
        assert_eq!(fs::read(&path).unwrap(), damaged);
    }
}

#[tokio::test]
async fn a_directory_has_one_venue_and_its_own_journal_id() {
    let dirs = [tempdir().unwrap(), tempdir().unwrap()];
    let first = Server::start(settings(dirs[0].path())).await;
    let second = Server::start(settings(dirs[1].path())).await;
    assert_ne!(first.get("/v1/info").await.1["journal_id"], second.get("/v1/info").await.1["journal_id"]);
    assert!(Server::refusal(settings(dirs[0].path())).await.contains("another venue"));
}
