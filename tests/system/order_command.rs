//! `intent-ledger order`, as a person and as a script would use it.

use crate::client_api::in_time;
use crate::world::{BINARY, World, buy, with};
use rig::{Port, Service};
use serde_json::{Value, json};
use std::process::Stdio;
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::Command;

fn command(url: &str, api_key: &str, line: &str) -> Command {
    let mut command = Command::new(BINARY);
    command.env_clear().env("INTENT_LEDGER_URL", url).env("INTENT_LEDGER_API_KEY", api_key);
    command.env("INTENT_LEDGER_ACCOUNT", "demo").arg("order").args(line.split(' ')).kill_on_drop(true);
    command
}

fn as_acme(world: &World, line: &str) -> Command {
    command(&world.acme.api.url, &world.acme.api.secret, line)
}

/// All that it prints, standard output first.
async fn exits(code: i32, mut command: Command) -> String {
    let output = command.output().await.unwrap();
    assert_eq!(output.status.code(), Some(code), "{output:?}");
    String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
}

pub async fn json_of(world: &World, code: i32, line: &str) -> Value {
    let printed = exits(code, as_acme(world, &format!("{line} --json"))).await;
    serde_json::from_str(printed.lines().next().unwrap()).unwrap()
}

#[tokio::test]
async fn an_order_lives_its_whole_life_from_the_terminal() {
    let world = World::start().await;
    let place = "place BUY 0.5 BTC-USD --price 60000 --id a/b?c";
    let placed = json_of(&world, 0, place).await;
    assert_eq!((&placed["state"], &placed["replayed"]), (&json!("VENUE_CONFIRMED_LIVE"), &json!(false)));
    assert_eq!(json_of(&world, 0, place).await["replayed"], true);
    assert_eq!(
        json_of(&world, 1, &place.replace("0.5", "0.6")).await["problem"]["fields"],
        json!(["quantity"])
    );
    assert_eq!(json_of(&world, 0, "balances").await["balances"]["USD"]["held"], "30000");
    assert_eq!(json_of(&world, 0, "abandon a/b?c").await["state"], "VENUE_CONFIRMED_LIVE");

    let amend = "amend a/b?c --expected-version 1 --price 60100";
    assert_eq!(json_of(&world, 0, amend).await["outcome"], "confirmed");
    assert_eq!(json_of(&world, 3, amend).await["reason"]["code"], "version_mismatch");
    let open = exits(0, as_acme(&world, "list --state open")).await;
    assert!(open.lines().count() == 2 && open.contains("a/b?c"), "{open}");
    exits(0, as_acme(&world, "cancel a/b?c")).await;
    assert_eq!(json_of(&world, 0, "get a/b?c").await["state"], "VENUE_CONFIRMED_CANCELED");
    let history = exits(0, as_acme(&world, "history a/b?c")).await;
    let (steps, trail) = history.split_once("\n\n").unwrap();
    assert!(steps.lines().last().unwrap().contains("VENUE_CONFIRMED_CANCELED"), "{history}");
    assert!(trail.trim_end().ends_with("cancel a/b?c: Applied"), "{history}");

    assert_eq!(json_of(&world, 0, "place sell 1 BTC-USD --market").await["state"], "VENUE_CONFIRMED_FILLED");
    exits(0, as_acme(&world, "place sell 1 BTC-USD --price 70000 --post-only")).await;
    exits(0, as_acme(&world, "cancel-all BTC-USD")).await;
    assert_eq!(json_of(&world, 0, "list --state open").await["intents"], json!([]));
    world.finish().await;
}

#[tokio::test]
async fn no_verdict_has_its_own_exit_code_and_the_printed_id_is_safe_to_repeat() {
    let world = World::start().await;
    world.venue.accept_then_go_silent().await;
    let place = "place buy 0.5 BTC-USD --price 60000";
    let doubt = exits(4, as_acme(&world, &format!("{place} --wait 1"))).await;
    assert!(doubt.contains("Intake receipt") && doubt.contains("Venue acknowledgment  none yet"), "{doubt}");
    let id = doubt.lines().next().unwrap().strip_prefix("Intent id").unwrap().trim();

    world.venue.speak_again().await;
    let verdict = exits(0, as_acme(&world, &format!("{place} --id {id}"))).await;
    assert!(verdict.contains("a replay") && verdict.contains("VENUE_CONFIRMED_LIVE"), "{verdict}");
    assert_eq!(world.venue.control.orders().await.unwrap().len(), 1);

    assert_eq!(json_of(&world, 4, "get unseen").await["outcome"], "no_verdict");
    assert_eq!(json_of(&world, 3, "abandon unseen").await["reason"]["code"], "abandoned");
    world.finish().await;
}

#[tokio::test]
async fn with_no_ledger_the_id_comes_first_and_no_secret_is_printed() {
    let nobody = Port::reserve().unwrap();
    let line = "place buy 1 BTC-USD --price 1 --id mine --timeout 0.3";
    let printed = exits(4, command(&nobody.url(), "the-secret-key", line)).await;
    assert!(printed.starts_with("Intent id             mine\nNo verdict"), "{printed}");
    assert!(!printed.contains("the-secret-key") && !printed.contains("127.0.0.1"), "{printed}");
    assert!(!exits(0, command(&nobody.url(), "the-secret-key", "--help")).await.contains("the-secret-key"));

    // A forgotten price must not turn into a market order, nor a comma into another amount.
    assert!(exits(2, command(&nobody.url(), "key", "place buy 1 BTC-USD")).await.contains("--price"));
    assert!(
        exits(2, command(&nobody.url(), "key", "place buy 0,5 BTC-USD --market")).await.contains("point")
    );
}

#[tokio::test]
async fn watch_survives_a_restart_and_escapes_other_peoples_text() {
    let world = World::start().await;
    let mut watch = as_acme(&world, "watch");
    watch.env_remove("INTENT_LEDGER_ACCOUNT").stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut watch = watch.spawn().unwrap();
    let mut notices = BufReader::new(watch.stderr.take().unwrap()).lines();
    assert!(notices.next_line().await.unwrap().unwrap().starts_with("Watching"));

    world.ledger.replica(Service::Intake, 0).restart().await.unwrap();
    let reordering = with(buy("1", "1"), json!({"account": "a\u{202e}b"}));
    world.acme.submit(reordering).await.expect_refusal("insufficient_funds");
    let mut lines = BufReader::new(watch.stdout.take().unwrap()).lines();
    let line = in_time(lines.next_line()).await.unwrap().unwrap();
    assert!(line.contains("REJECTED_PRE_DISPATCH") && line.ends_with(r"account a\u{202e}b"), "{line}");

    let printed = exits(4, as_acme(&world, "get \u{1b}[2J")).await;
    assert!(!printed.contains('\u{1b}') && printed.contains(r"\u{1b}[2J"), "{printed}");
}
