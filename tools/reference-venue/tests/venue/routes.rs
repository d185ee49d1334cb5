use crate::support::*;
use intent_ledger_reference_venue::{Settings, openapi};
use reqwest::Method;
use serde_json::json;
use tempfile::tempdir;

#[tokio::test]
async fn a_bad_command_is_rejected_alone() {
    let dir = tempdir().unwrap();
    let venue = Server::start(settings(dir.path())).await;
    let good = |number| order(number, "buy", "1", "100");
    let bad = [
        json!("text"),
        with(good(2), json!({"ref": "short"})),
        with(good(3), json!({"side": "sideways"})),
        with(good(4), json!({"quantity": "1e999999999"})),
        with(good(5), json!({"quantity": "-1"})),
        with(good(6), json!({"price": null})),
        with(good(7), json!({"instrument": ""})),
        with(good(8), json!({"kind": "cancel_all"})),
        amend(9, 1, 1, json!({})),
    ];
    let batch = [&[good(1)], &bad[..], &[with(good(10), json!({"a_later_field": 1}))]].concat();
    let answers = venue.send(&batch).await;
    assert_eq!(answers.len(), batch.len());
    for (command, answer) in batch.iter().zip(&answers) {
        assert_eq!(answer["ref"], command["ref"].as_str().unwrap_or_default());
        match bad.contains(command) {
            true => assert_eq!(answer["record"]["reason"]["code"], "invalid_command", "{command}"),
            false => assert_eq!(answer["record"]["status"], "live"),
        }
    }

    let again = venue.send(&[good(3), with(good(1), json!({"side": "sideways"}))]).await;
    assert_eq!(again[0]["record"]["status"], "rejected", "a rejection sticks");
    assert_eq!(again[1]["record"]["status"], "live", "a bad repeat is no verdict on the first");
    assert_eq!(venue.call(Method::POST, "/v1/commands", json!([])).await.0, 400);
    assert_eq!(venue.try_send(&vec![good(1); 1_001]).await.unwrap().status(), 413);
}

#[tokio::test]
async fn each_token_has_its_own_feed_and_a_wait_ends_with_its_next_record() {
    let dir = tempdir().unwrap();
    let mut venue = Server::start(settings(dir.path())).await;
    venue.send(&[order(1, "buy", "1", "63995")]).await;
    assert_eq!(venue.get("/v1/reports?after=1&wait_ms=5").await.1["next"], 1);
    let waiting = tokio::spawn(venue.request(Method::GET, "/v1/reports?after=1&wait_ms=60000").send());

    venue.token = "second-ledger";
    assert_eq!(venue.ask("query", 1).await, "not_found");
    venue.send(&[order(2, "sell", "0.25", "63995")]).await;
    assert_eq!(venue.feed().await.len(), 1);
    let (_, snapshot) = venue.get("/v1/snapshot?tenant=acme&cursor=").await;
    assert_eq!(
        (&snapshot["open_orders"], &snapshot["positions"][0]["net_quantity"]),
        (&json!([]), &json!("-0.25"))
    );

    let page: serde_json::Value = waiting.await.unwrap().unwrap().json().await.unwrap();
    assert_eq!((&page["reports"][0]["status"], &page["next"]), (&json!("partial"), &json!(2)));
    let (status, beyond) = venue.get("/v1/reports?after=7&wait_ms=60000").await;
    assert_eq!((status, &beyond["next"]), (410, &json!(0)));
}

#[tokio::test]
async fn tokens_are_checked_if_there_are_any_and_control_is_off_unless_asked_for() {
    let dir = tempdir().unwrap();
    let mut venue = Server::start(settings(dir.path())).await;
    venue.token = "wrong";
    for (path, status) in [("/v1/info", 401), ("/control/faults", 401), ("/healthz", 200), ("/readyz", 200)] {
        assert_eq!(venue.get(path).await.0, status, "{path}");
    }
    venue.stop().await;

    let mut venue = Server::start(Settings { tokens: vec![], control: false, ..settings(dir.path()) }).await;
    venue.token = "any";
    assert_eq!(venue.get("/v1/info").await.1["can_fence"], true);
    assert_eq!(venue.get("/control/faults").await.0, 404);
}

#[test]
fn the_openapi_document_has_the_protocol_and_every_schema_that_it_names() {
    let document = json!(openapi());
    let paths = document["paths"].as_object().unwrap();
    assert!(paths.len() == 7 && paths.keys().all(|path| path.starts_with("/v1/")));
    for mention in document.to_string().split("\"#/components/schemas/").skip(1) {
        let name = mention.split('"').next().unwrap();
        assert!(document["components"]["schemas"][name].is_object(), "{name} is missing");
    }
}
