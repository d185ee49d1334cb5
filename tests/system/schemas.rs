//! `schemas/` is what the code generates.

use crate::world::BINARY;
use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::process::Command;

fn files_in(dir: &Path) -> BTreeMap<String, String> {
    let read = |entry: fs::DirEntry| {
        (entry.file_name().into_string().unwrap(), fs::read_to_string(entry.path()).unwrap_or_default())
    };
    fs::read_dir(dir).unwrap().map(|entry| read(entry.unwrap())).collect()
}

#[test]
fn no_file_is_changed_missing_or_extra() {
    let dir = tempfile::tempdir().unwrap();
    assert!(Command::new(BINARY).arg("schemas").arg(dir.path()).status().unwrap().success());
    let generated = files_in(dir.path());
    let mut committed = files_in(&Path::new(env!("CARGO_MANIFEST_DIR")).join("schemas"));
    committed.remove("README.md");

    assert_eq!(Vec::from_iter(committed.keys()), Vec::from_iter(generated.keys()));
    for (name, content) in generated {
        assert!(committed[&name] == content, "schemas/{name} is out of date: run `cargo run -- schemas`");
    }
}
