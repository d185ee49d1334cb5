//! What is generated from the definitions of the flags.

use crate::world::BINARY;
use std::process::Command;

fn printed_by(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn the_reference_is_up_to_date_whatever_is_set() {
    let printed = printed_by(Command::new(BINARY).arg("settings").env("INTENT_LEDGER_KAFKA_PASSWORD", "set"));
    let committed = std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/docs/settings.md"));
    assert!(committed.unwrap() == printed, "out of date: run `cargo run -- settings > docs/settings.md`");
}

#[test]
fn bash_completes_a_flag_of_a_service() {
    let press_tab = r#"eval "$("$0" completions bash)"
        COMP_WORDS=(intent-ledger serve relay --kafka-c) COMP_CWORD=3
        [[ $(complete -p intent-ledger) =~ -F\ ([^ ]+) ]]
        "${BASH_REMATCH[1]}" intent-ledger --kafka-c relay
        echo "${COMPREPLY[@]}""#;
    let offered = printed_by(Command::new("bash").args(["-c", press_tab, BINARY]));
    assert_eq!(offered.trim(), "--kafka-ca-file --kafka-cert-file");
}
