//! The client guide's examples, taken from the page and run.

mod example;

use crate::world::{BINARY, World};
use domain::{Kind, State};
use std::path::Path;
use tokio::process::Command;

const GUIDE: &str = include_str!("../../docs/client-guide.md");

/// The language and the text of each fenced block.
fn blocks() -> impl Iterator<Item = (&'static str, &'static str)> {
    GUIDE.split("```").skip(1).step_by(2).map(|block| block.split_once('\n').unwrap())
}

/// Apart from spacing, with `…` standing for any text.
fn matches(shown: &str, printed: &str) -> bool {
    let [shown, printed] = [shown, printed].map(|text| text.split_whitespace().collect::<String>());
    let mut pieces = shown.split('…');
    let (first, last) = (pieces.next().unwrap(), pieces.next_back());
    let Some(last) = last else { return first == printed };
    let middle = printed.strip_prefix(first).and_then(|rest| rest.strip_suffix(last));
    middle.and_then(|middle| pieces.try_fold(middle, |rest, piece| Some(rest.split_once(piece)?.1))).is_some()
}

#[tokio::test]
async fn each_example_prints_what_the_guide_shows() {
    let world = World::start().await;
    let of = |wanted| blocks().filter(move |(language, _)| *language == wanted).map(|(_, text)| text);
    let mut scripts = of("sh");
    let preamble = scripts.next().unwrap();
    assert_eq!(of("sh").count(), of("text").count() + 1, "each example shows its output");

    let path =
        format!("{}:{}", Path::new(BINARY).parent().unwrap().display(), std::env::var("PATH").unwrap());
    for (script, shown) in scripts.zip(of("text")) {
        let mut shell = Command::new("bash");
        shell.args(["-euc", &format!("{preamble}{script}")]).env_clear().env("PATH", &path);
        shell
            .env("INTENT_LEDGER_URL", &world.acme.api.url)
            .env("INTENT_LEDGER_API_KEY", &world.acme.api.secret);
        let output = shell.env("INTENT_LEDGER_ACCOUNT", "demo").output().await.unwrap();
        let printed = String::from_utf8_lossy(&output.stdout);
        assert!(output.status.success(), "{script}{output:?}");
        assert!(matches(shown, &printed), "{script}\nprinted\n{printed}\nand not\n{shown}");
    }

    assert_eq!(of("rust").collect::<Vec<_>>(), [include_str!("client_guide/example.rs")]);
    assert_eq!(example::buy(&world.acme.api.url, &world.acme.api.secret).await.unwrap(), "Filled");
    world.finish().await;
}

#[test]
fn the_guide_has_the_wording_of_every_state() {
    for state in State::ALL {
        let row = GUIDE.lines().find(|line| line.starts_with(&format!("| `{state}` |")));
        let wording = row.unwrap_or_else(|| panic!("{state} has no row")).split('|').nth(2).unwrap();
        for kind in [Kind::Place, Kind::Cancel] {
            assert!(wording.contains(state.status_text(kind)), "{state}: {wording}");
        }
    }
}
