//! `settings`: prints docs/settings.md from the definitions of the flags.

use anyhow::Result;
use clap::{Arg, CommandFactory};
use std::io::Write;

const OPENING: &str = include_str!("opening.txt");
const CLOSING: &str = include_str!("closing.txt");

/// A table's row, and the commands that take its flag.
type Setting = (String, Vec<String>);

pub fn run() -> Result<()> {
    let mut settings = Vec::new();
    for command in crate::Command::command().get_subcommands() {
        collect(command, command.get_name(), &mut settings);
    }
    let mut page = OPENING.to_owned();
    while let Some((_, commands)) = settings.first().cloned() {
        page += &format!("\n## `{}`\n\n", commands.join("`, `"));
        page += "| Flag and variable | Default | Meaning |\n|---|---|---|\n";
        page.extend(settings.extract_if(.., |(_, takers)| *takers == commands).map(|(row, _)| row));
    }
    Ok(write!(std::io::stdout(), "{page}\n{CLOSING}")?)
}

fn collect(command: &clap::Command, path: &str, settings: &mut Vec<Setting>) {
    let is_setting =
        |arg: &&Arg| !arg.is_hide_set() && (arg.get_env().is_some() || path.starts_with("serve"));
    for row in command.get_arguments().filter(is_setting).map(row) {
        match settings.iter_mut().find(|(known, _)| *known == row) {
            Some((_, commands)) => commands.push(path.into()),
            None => settings.push((row, vec![path.into()])),
        }
    }
    for subcommand in command.get_subcommands() {
        collect(subcommand, &format!("{path} {}", subcommand.get_name()), settings);
    }
}

fn row(arg: &Arg) -> String {
    let takes_value = arg.get_action().takes_values();
    let value = arg.get_value_names().filter(|_| takes_value).map(|names| format!(" {}", names[0]));
    let mut names = format!("`--{}{}`", arg.get_long().unwrap_or_default(), value.unwrap_or_default());
    names.extend(arg.get_env().map(|variable| format!("<br>`{}`", variable.display())));

    let help = arg.get_help().map(ToString::to_string).unwrap_or_default().replace('|', "\\|");
    let described = help.strip_suffix(']').and_then(|help| help.split_once(" [default: "));
    let (meaning, default) = match (described, arg.get_default_values().first()) {
        (Some((meaning, default)), _) => (meaning, default.into()),
        (None, Some(value)) if !value.is_empty() => (&*help, format!("`{}`", value.display())),
        _ if arg.is_required_set() => (&*help, "required".into()),
        _ => (&*help, if takes_value { "none" } else { "off" }.into()),
    };
    let choices = Vec::from_iter(arg.get_possible_values().iter().map(|choice| choice.get_name().to_owned()));
    let choices =
        (takes_value && !choices.is_empty()).then(|| format!(" One of `{}`.", choices.join("`, `")));
    format!("| {names} | {default} | {}.{} |\n", meaning.trim_end_matches('.'), choices.unwrap_or_default())
}
