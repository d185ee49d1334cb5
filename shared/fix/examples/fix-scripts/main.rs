//! Plays a directory of QuickFIX session scripts against the session layer, as acceptor. See `scripts/fix-scripts`.

mod acceptor;
mod player;
mod script;

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{env, fs, io};

use intent_ledger_fix::{Config, Role, Version};
use script::Script;

fn main() -> ExitCode {
    let Some(directory) = env::args_os().nth(1).map(PathBuf::from) else {
        eprintln!("Usage: fix-scripts DIR");
        return ExitCode::from(2);
    };
    let scripts = match read_scripts(&directory) {
        Ok(scripts) => scripts,
        Err(error) => {
            eprintln!("Cannot read the scripts in {}: {error}", directory.display());
            return ExitCode::from(2);
        }
    };
    let mut passed = 0;
    for script in &scripts {
        match player::play(script, config_for(script, &scripts)) {
            Ok(()) => passed += 1,
            Err(cause) => println!("FAIL {}: {cause}", script.name),
        }
    }
    println!("{passed} of {} pass", scripts.len());
    if passed == scripts.len() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

fn read_scripts(directory: &Path) -> io::Result<Vec<Script>> {
    let mut scripts = Vec::new();
    for entry in fs::read_dir(directory)? {
        let path = entry?.path();
        if path.extension().is_some_and(|extension| extension == "def") {
            let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
            scripts.push(Script { name, bytes: fs::read(&path)? });
        }
    }
    if scripts.is_empty() {
        return Err(io::Error::other("there is no .def file"));
    }
    scripts.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(scripts)
}

/// A script that expects only a disconnect does not say who the acceptor is. Then the other scripts do, so that
/// its Logon is refused for the reason that it tests.
fn config_for(script: &Script, all: &[Script]) -> Config {
    let version = script.version();
    let mut others = all.iter().filter_map(Script::acceptor);
    script
        .acceptor()
        .or_else(|| others.find(|config| version.is_none_or(|version| version == config.version)))
        .unwrap_or_else(|| Config::new(Role::Acceptor, version.unwrap_or(Version::Fix44), "ISLD", "TW"))
}
