//! A scheduled workflow of GitHub Actions as a script: the variables and steps of its jobs, in order.

use super::classes::is_chore_script;
use super::script::{Script, identifier};
use crate::ir::keys::{Entry, Form, Keys};
use crate::ir::last_segment;
use crate::lower::keys::{self, Format};
use crate::lower::strings::inside_quotes;

/// A workflow that no schedule starts builds or tests software, and gives nothing.
pub fn translate(text: &str) -> Option<Script> {
    let (keys, _) = keys::read(Format::Yaml, text);
    keys.below("on", "schedule").next()?;
    let mut script = Script::default();
    let mut entries = Vec::from_iter(keys.entries().iter().filter(|it| it.form == Form::Scalar));
    // A step's `env` is set before its `run`, even where it is written below it.
    entries.sort_by_cached_key(|it| {
        let owner = it.path.rsplit_once("env.").map(|it| it.0);
        let first = owner.and_then(|it| keys.below(it.trim_end_matches('.'), "run").next());
        (first.unwrap_or(it).key.start, owner.is_none())
    });
    for entry in entries {
        let (table, key) = entry.path.rsplit_once('.').unwrap_or_default();
        let start = script.code.len();
        match last_segment(table) {
            "env" => variable(&mut script, entry, text),
            _ if key == "run" && is_for_shell(&keys, table) => {
                let id = keys.below(table, "id").next().map_or("", |it| &it.value);
                step(&mut script, &Script::of_value(entry, text), id);
            }
            _ => continue,
        }
        if table.split('.').nth(1).is_some_and(is_chore_script) {
            script.chores.push(start..script.code.len());
        }
    }
    Some(script)
}

fn is_for_shell(keys: &Keys, step: &str) -> bool {
    let mut shells = keys.below(step, "shell");
    shells.all(|it| it.value.starts_with("bash") || it.value.starts_with("sh"))
}

/// Nothing runs a command in the value of a variable, so only its expressions matter.
fn variable(script: &mut Script, entry: &Entry, text: &str) {
    if !entry.value.contains("${{") || entry.value.contains("$(") {
        return;
    }
    let value = Script::of_value(entry, text);
    script.assign(last_segment(&entry.path), entry.key);
    script.add("\"");
    expand(script, &value, &value.code);
    script.add("\"\n");
}

fn step(script: &mut Script, source: &Script, id: &str) {
    for line in source.code.lines() {
        match handed_on(line, id) {
            Some((name, value)) => {
                script.assign(&name, source.start_of(line.trim_start()));
                script.add("\"");
                expand(script, source, value);
                script.add("\"");
            }
            None => expand(script, source, line),
        }
        script.add("\n");
    }
}

/// The variable that `echo "DAY=.." >> $GITHUB_ENV` gives to later steps, and its value.
fn handed_on<'l>(line: &'l str, step: &str) -> Option<(String, &'l str)> {
    let (printed, file) = line.trim().strip_prefix("echo ")?.rsplit_once(">>")?;
    let printed = printed.trim();
    let (name, value) = inside_quotes(printed).unwrap_or(printed).split_once('=')?;
    let file = file.split_whitespace().next()?;
    match file.trim_matches(|it: char| !it.is_alphabetic()) {
        "GITHUB_ENV" => Some((name.to_owned(), value)),
        "GITHUB_OUTPUT" => Some((format!("steps.{step}.outputs.{name}"), value)),
        _ => None,
    }
}

/// Adds text with `${{ .. }}` in it. In `${{ inputs.day || env.TODAY }}` the second is a default.
fn expand(script: &mut Script, source: &Script, mut text: &str) {
    while let Some((before, rest)) = text.split_once("${{")
        && let Some((expression, after)) = rest.split_once("}}")
    {
        script.copy(source, before);
        let quote = script.quote_to_leave();
        let (preferred, default) = expression.split_once("||").unwrap_or((expression, ""));
        script.add(&format!("{quote}${{{}", variable_of(preferred)));
        if !default.is_empty() {
            script.add(&format!(":-${{{}}}", variable_of(default)));
        }
        script.add(&format!("}}{quote}"));
        text = after;
    }
    script.copy(source, text);
}

/// An input of the workflow is the script's argument, since whoever starts a run can set it.
fn variable_of(expression: &str) -> String {
    let name = expression.trim();
    match name.contains("inputs.") || name.contains("client_payload.") {
        true => "1".into(),
        false => identifier(name.trim_start_matches("env.")),
    }
}
