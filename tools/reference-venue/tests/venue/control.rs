use crate::support::*;
use domain::{Kind, Side};
use protocol::faults::{Counts, Faults, Garble, OwnOrder, ShiftPosition, Silence};
use protocol::venue::Outcome;
use reqwest::Method;
use serde_json::{Value, json};
use tempfile::{TempDir, tempdir};

async fn venue_with(change: impl FnOnce(&mut Faults)) -> (Server, TempDir) {
    let dir = tempdir().unwrap();
    let venue = Server::start(settings(dir.path())).await;
    venue.control.inject(change).await.unwrap();
    (venue, dir)
}

fn resting(number: u32) -> [Value; 1] {
    [order(number, "buy", "1", "100")]
}

#[tokio::test]
async fn a_dropped_answer_leaves_its_order_at_the_venue() {
    let (venue, _dir) = venue_with(|faults| faults.drop_answers = 1).await;
    assert!(venue.try_send(&resting(1)).await.is_err());
    assert_eq!(venue.send(&resting(1)).await[0]["outcome"], "duplicate");
    venue.send(&[with(order(1, "buy", "1", "100"), json!({"generation": "old"}))]).await;
    let counts = Counts { commands: 2, voided: 1, orders: 1, ..Counts::default() };
    assert_eq!(venue.control.arrivals_of(reference(1)).await.unwrap(), counts);
}

#[tokio::test]
async fn a_call_hangs_until_the_venue_is_healed() {
    let (venue, _dir) = venue_with(|faults| (faults.drop_answers, faults.silence) = (1, Silence::Hang)).await;
    let call = tokio::spawn(
        venue.request(Method::POST, "/v1/commands").json(&json!({"commands": resting(1)})).send(),
    );
    assert_eq!(venue.get("/v1/reports?wait_ms=30000").await.1["next"], 1);
    assert_eq!(venue.ask("query", 1).await, "found");
    assert!(!call.is_finished());
    venue.control.heal().await.unwrap();
    assert!(!call.await.unwrap().unwrap_err().is_timeout());
}

#[tokio::test]
async fn a_seed_decides_which_answers_are_dropped() {
    let mut runs = Vec::new();
    for _ in 0..2 {
        let (venue, _dir) = venue_with(|faults| (faults.drop_share, faults.seed) = (0.5, 7)).await;
        let mut answered = Vec::new();
        for number in 0..6 {
            answered.push(venue.try_send(&resting(number)).await.is_ok());
        }
        runs.push(answered);
    }
    assert!(runs[0] == runs[1] && runs[0].contains(&true) && runs[0].contains(&false));
}

#[tokio::test]
async fn an_answer_is_garbled_once() {
    let (venue, _dir) = venue_with(|_| {}).await;
    for (garble, status, has, lacks) in [
        (Garble::NoVersion, 200, "venue_order_id", "version"),
        (Garble::TooFew, 200, "answers", "outcome"),
        (Garble::Html, 200, "<title>", "answers"),
        (Garble::ServerError, 500, "", "answers"),
    ] {
        venue.control.inject(|faults| faults.garble = Some(garble)).await.unwrap();
        let response = venue.try_send(&resting(1)).await.unwrap();
        assert_eq!(response.status(), status);
        let body = response.text().await.unwrap();
        assert!(body.contains(has) && !body.contains(lacks), "{body}");
    }
    assert_eq!(venue.send(&resting(1)).await[0]["record"]["version"], 1);
}

#[tokio::test]
async fn a_held_command_is_judged_when_it_is_released() {
    let (venue, _dir) =
        venue_with(|faults| (faults.hold_commands, faults.hold_kind) = (2, Some(Kind::Cancel))).await;
    venue.send(&resting(1)).await;
    assert!(venue.try_send(&[cancel(2, 1)]).await.is_err());
    let held = Counts { commands: 1, held: 1, ..Counts::default() };
    assert_eq!(venue.control.arrivals_of(reference(2)).await.unwrap(), held);
    assert_eq!(venue.ask("fence", 2).await, "fenced");
    assert_eq!(venue.control.release().await.unwrap().answers[0].outcome, Outcome::Fenced);
    assert_eq!(venue.control.arrivals_of(reference(2)).await.unwrap(), Counts { held: 0, fences: 1, ..held });

    assert!(venue.try_send(&[cancel(3, 1)]).await.is_err());
    assert_eq!(venue.control.discard().await.unwrap().commands, 1);
    assert_eq!(venue.ask("query", 3).await, "not_found");
    assert_eq!(gist(&venue.control.orders().await.unwrap()[0]), "live v1 0 for 0");
}

#[tokio::test]
async fn probes_can_be_withheld_denied_or_unsupported() {
    let (venue, _dir) = venue_with(|faults| faults.withhold_probes = true).await;
    assert!(venue.request(Method::POST, "/v1/fence").json(&question(1)).send().await.is_err());
    venue.control.inject(|faults| (faults.withhold_probes, faults.deny_queries) = (false, 1)).await.unwrap();
    venue.send(&resting(1)).await;
    assert_eq!([venue.ask("query", 1).await, venue.ask("query", 1).await], ["not_found", "found"]);

    venue
        .control
        .inject(|faults| (faults.no_query, faults.no_fence, faults.no_void) = (true, true, true))
        .await
        .unwrap();
    for (path, ability) in
        [("/v1/query", "can_query"), ("/v1/fence", "can_fence"), ("/v1/generation", "can_void")]
    {
        assert_eq!(venue.call(Method::POST, path, question(1)).await.0, 501);
        assert_eq!(venue.get("/v1/info").await.1[ability], false);
    }
    venue.control.inject(|faults| faults.link_down = true).await.unwrap();
    assert_eq!((venue.get("/v1/info").await.0, venue.get("/readyz").await.0), (503, 503));
}

#[tokio::test]
async fn the_feed_can_be_withheld_thinned_and_trimmed() {
    let (venue, _dir) = venue_with(|faults| (faults.withhold_feed, faults.omit_records) = (true, 1)).await;
    venue.send(&[resting(1), resting(2)].concat()).await;
    assert!(venue.feed().await.is_empty());
    assert_eq!(venue.control.inject(|faults| faults.withhold_feed = false).await.unwrap(), Faults::default());
    assert_eq!(
        venue.feed().await.iter().map(|record| &record["ref"]).collect::<Vec<_>>(),
        [&json!(reference(2))]
    );

    venue.control.trim_feed().await.unwrap();
    let (status, gap) = venue.get("/v1/reports?after=0").await;
    assert_eq!((status, &gap["next"]), (410, &json!(1)));
    assert_eq!(venue.get("/v1/reports?after=1").await.0, 200);
}

#[tokio::test]
async fn the_venue_acts_on_its_own() {
    let (venue, _dir) = venue_with(|faults| faults.clock_skew_ms = 60_000).await;
    let soon = chrono::Utc::now() + chrono::TimeDelta::seconds(30);
    let answers = venue.send(&[with(order(1, "buy", "1", "100"), json!({"not_after": soon}))]).await;
    assert_eq!(answers[0]["record"]["reason"]["code"], "expired");

    let [tenant, account, instrument] = ["acme", "demo", "ETH-USD"].map(String::from);
    let own = OwnOrder { tenant, account, instrument, side: Side::Sell, quantity: decimal("2"), price: None };
    let record = venue.control.place_own(&own).await.unwrap();
    assert_eq!((gist(&record).as_str(), record.payload_hash), ("filled v1 2 for 6398", None));
    assert!(venue.control.fill("acme", record.reference, decimal("1"), None).await.is_err());
    assert_eq!(
        gist(&venue.control.bust("acme", record.reference, None).await.unwrap()),
        "canceled v2 0 for 0"
    );

    let OwnOrder { tenant, account, instrument, .. } = own;
    venue
        .control
        .shift_position(&ShiftPosition { tenant, account, instrument, by: decimal("0.5") })
        .await
        .unwrap();
    let (_, snapshot) = venue.get("/v1/snapshot?tenant=acme").await;
    assert_eq!((&snapshot["positions"][0]["net_quantity"], &snapshot["as_of"]), (&json!("0.5"), &json!(3)));
}

#[tokio::test]
async fn a_mistaken_fault_is_named_and_changes_nothing() {
    let (venue, _dir) = venue_with(|_| {}).await;
    for (name, value) in [("drop_answer", json!(1)), ("drop_share", json!(2)), ("garble", json!("xml"))] {
        let patch = json!({"delay_ms": 5, name: value});
        let (status, problem) = venue.call(Method::PATCH, "/control/faults", patch).await;
        assert_eq!((status, &problem["fields"]), (400, &json!([name])));
    }
    assert_eq!(venue.control.faults().await.unwrap(), Faults::default());
}
