//! What kind a command is and what its words are to it, going by `lints/commands.toml`.

use std::sync::LazyLock;

use serde::Deserialize;
use tree_sitter::Node as Syntax;

use super::survey::variables;
use super::words::spelled;
use super::{Lowerer, date};
use crate::catalog::{self, snake_case};
use crate::ir::keys::Keys;
use crate::limits;
use crate::lower::trees::{children, descendants};

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct Commands {
    jobs: Vec<String>,
    programs: Vec<String>,
    files: Vec<String>,
    copies: Vec<String>,
    launchers: Vec<String>,
    filters: Vec<String>,
    selectors: Vec<String>,
    inline_clocks: Vec<String>,
    inline_notices: Vec<String>,
    chores: Vec<String>,
    chore_scripts: Vec<String>,
    periods: Vec<String>,
    edges: Vec<String>,
    outputs: Vec<String>,
    labels: Vec<String>,
    side_files: Vec<String>,
    reports: Vec<String>,
    schedules: Vec<String>,
}

static COMMANDS: LazyLock<Commands> = LazyLock::new(|| catalog::table("lints/commands.toml"));

#[derive(Clone, Copy, PartialEq)]
pub enum Class {
    Job,
    Program,
    Files,
    Launcher,
    Filter,
    Selector,
    Chore,
    Unknown,
}

pub fn is_known(command: &str) -> bool {
    class(command, "") != Class::Unknown
}

fn class(command: &str, next: &str) -> Class {
    let it = &*COMMANDS;
    let lists = [
        (&it.jobs, Class::Job),
        (&it.programs, Class::Program),
        (&it.files, Class::Files),
        (&it.chores, Class::Chore),
        (&it.launchers, Class::Launcher),
        (&it.filters, Class::Filter),
        (&it.selectors, Class::Selector),
    ];
    let name = command.rsplit('/').next().unwrap_or(command);
    let mut name = name
        .trim_matches(['"', '\'', '$', '{', '}'])
        .to_ascii_lowercase();
    if command.contains('$') {
        let ends = ["_bin", "_binary", "_cmd"];
        name = ends
            .iter()
            .fold(&*name, |name, it| name.trim_end_matches(it))
            .replace('_', "-");
    }
    let is_it = |entry: &String| *entry == name || entry.split_once(' ') == Some((&name, next));
    let listed = lists.into_iter().find(|it| it.0.iter().any(is_it));
    let is_script = command.contains('/') || name.ends_with(".sh") || name.ends_with(".py");
    listed.map_or(
        if is_script {
            Class::Program
        } else {
            Class::Unknown
        },
        |it| it.1,
    )
}

/// Whether the name of a script says that it builds, deploys or the like.
pub fn is_chore_script(path: &str) -> bool {
    mentions(
        path.rsplit('/').next().unwrap_or(path),
        &COMMANDS.chore_scripts,
    )
}

/// Whether a configuration starts its commands by the clock.
pub fn has_schedule(keys: &Keys) -> bool {
    COMMANDS
        .schedules
        .iter()
        .any(|it| keys.ending(it).next().is_some())
}

/// Whether it is `python -c` or the like, with code that reads the clock.
pub fn is_inline_clock(command: &str, option: &str, code: &str) -> bool {
    class(command, "") == Class::Program
        && matches!(option, "-c" | "-e")
        && COMMANDS.inline_clocks.iter().any(|it| code.contains(it))
}

/// Whether an option or a variable is named like `--day`, and not like `BUILD_DATE`.
pub fn names_period(name: &str) -> bool {
    mentions(name, &COMMANDS.periods) && !mentions(name, &COMMANDS.labels)
}

/// Whether an option or a variable only labels a run, as `--name` and `$description` do.
fn is_label(name: &str) -> bool {
    mentions(name, &COMMANDS.labels) && !mentions(name, &COMMANDS.periods)
}

/// `"Report for $day"` is meant for people.
fn is_sentence(text: &str) -> bool {
    let is_word = |it: &&str| it.len() > 1 && it.chars().all(char::is_alphabetic);
    text.split(' ').filter(is_word).count() >= 2 && !text.contains(['=', '<', '>', '/'])
}

/// Whether a word of the text is on the list.
fn mentions(text: &str, list: &[String]) -> bool {
    let mut names = text.split(|it: char| !it.is_ascii_alphabetic());
    names.any(|name| {
        snake_case(name)
            .split('_')
            .any(|word| list.iter().any(|it| it == word))
    })
}

impl<'t> Lowerer<'_, 't> {
    /// The class of the command that really runs, and its name and arguments.
    pub(super) fn classify(&self, command: Syntax<'t>) -> (Class, Vec<Syntax<'t>>) {
        let mut cursor = command.walk();
        let mut words = Vec::from_iter(command.child_by_field_name("name"));
        words.extend(command.children_by_field_name("argument", &mut cursor));
        let at = |index: usize| words.get(index).map_or("", |it| self.source(*it));
        let own = match class(at(0), at(1)) {
            Class::Launcher => {
                let classes = (1..words.len()).map(|it| match at(it).contains(['=', ':', ' ']) {
                    true => Class::Unknown,
                    false => class(at(it), at(it + 1)),
                });
                let mut known =
                    classes.filter(|it| ![Class::Unknown, Class::Launcher].contains(it));
                known.next().unwrap_or(Class::Unknown)
            }
            Class::Unknown if self.is_scheduled => Class::Program,
            own => own,
        };
        let has = |is_it: fn(&str) -> bool| (1..words.len()).any(|it| is_it(at(it)));
        let is_captured = command
            .parent()
            .is_some_and(|it| it.kind() == "command_substitution");
        let script = [at(0), at(1)]
            .into_iter()
            .map(|it| it.trim_matches(['"', '\'']))
            .find(|it| it.ends_with(".sh") || it.ends_with(".py"));
        let own = match own {
            // `$(python -c "..")` computes a value.
            Class::Program if is_captured && matches!(at(1), "-c" | "-e") => Class::Filter,
            Class::Program
                if at(1) == "-c" && COMMANDS.inline_notices.iter().any(|it| at(2).contains(it)) =>
            {
                Class::Chore
            }
            Class::Program if script.is_some_and(is_chore_script) => Class::Chore,
            // A request with a method of its own tells a server to do something.
            Class::Files if has(|it| it.starts_with("-X") || it == "--request") => Class::Chore,
            Class::Program | Class::Files | Class::Unknown if self.does_chores(command) => {
                Class::Chore
            }
            own => own,
        };
        (own, words)
    }

    fn does_chores(&self, at: Syntax) -> bool {
        self.chores.iter().any(|it| it.contains(&at.start_byte()))
    }

    /// Whether all that the script does is to start one other script.
    pub(super) fn is_wrapper(&self, root: Syntax<'t>) -> bool {
        let commands = descendants(root).filter(|it| it.kind() == "command");
        let mut working = commands
            .map(|it| self.classify(it))
            .filter(|(class, words)| {
                let name = words.first().map_or("", |it| self.source(*it));
                !matches!(class, Class::Filter | Class::Chore)
                    && !date::is_date(name)
                    && !matches!(name, "set" | "exit" | "pwd" | "source" | ".")
            });
        let is_script = |it: &Syntax| spelled(*it, self.text).ends_with(".sh");
        let first = working.next();
        first.is_some_and(|it| it.0 == Class::Program && it.1.iter().take(2).any(is_script))
            && working.next().is_none()
    }

    /// Whether what the command prints goes into a report for people, or into a variable that is
    /// compared with a number.
    pub(super) fn only_watches(&self, command: Syntax<'t>) -> bool {
        let around = Vec::from_iter(std::iter::successors(command.parent(), Syntax::parent));
        let is_report = |redirect: &Syntax<'t>| {
            let mut paths = self
                .with_values(*redirect)
                .into_iter()
                .map(|it| spelled(it, self.text));
            paths.any(|path| COMMANDS.reports.iter().any(|it| path.ends_with(it)))
        };
        let is_tested = |name: &str| {
            let mut tests = around.last().into_iter().flat_map(|it| descendants(*it));
            tests.any(|it| {
                it.kind() == "test_command"
                    && [" -gt ", " -ge ", " -lt ", " -le ", " -eq ", " -ne "]
                        .iter()
                        .any(|operator| self.source(it).contains(operator))
                    && variables(it, self.text).any(|it| it == name)
            })
        };
        let taken = around.iter().find_map(|it| match it.kind() {
            "pipeline" => Some(false),
            "variable_assignment" => Some(is_tested(self.source(it.child_by_field_name("name")?))),
            "redirected_statement" => {
                let mut redirects = children(*it).into_iter().skip(1);
                Some(is_report(
                    &redirects.find(|it| self.source(*it).starts_with('>'))?,
                ))
            }
            _ => None,
        });
        taken.unwrap_or(false)
    }

    /// What a word is to its command. `option` is the option or key that it is the value of.
    pub(super) fn use_of_word(&self, class: Class, option: &str, word: Syntax<'t>) -> &'static str {
        let is = |list| mentions(option, list);
        let is_period = names_period(option);
        let is_output = is(&COMMANDS.outputs) && !is_period;
        let is_edge = || {
            let mut periods = COMMANDS.periods.iter().map(std::slice::from_ref);
            periods.all(|it| !mentions(option, it) || COMMANDS.edges.contains(&it[0]))
        };
        let spellings = self
            .with_values(word)
            .into_iter()
            .map(|it| spelled(it, self.text));
        let spellings = Vec::from_iter(spellings);
        let is_data_path = || {
            // With spaces in it, it is more often a message, or a program for `awk` or the like.
            spellings.iter().any(|it| it.contains('/'))
                && !spellings.iter().any(|it| it.contains(' '))
                && !self.is_side_file(word)
        };
        let is_aside = || match is_output || spellings.iter().any(|it| it.contains(['/', '.'])) {
            true => self.is_side_file(word),
            false => is_label(self.source(word)),
        };
        let is_prose = || option != "-c" && spellings.iter().any(|it| is_sentence(it));
        match class {
            Class::Chore | Class::Filter | Class::Selector => "chore.argument",
            _ if is_label(option) => "chore.argument",
            Class::Job if is_output => "job.output",
            Class::Job if is_period => "job.period",
            Class::Job => "job.argument",
            Class::Files | Class::Unknown
                if self.is_recipe && !(is_period && option.starts_with("--")) =>
            {
                "chore.argument"
            }
            _ if is_period && is_edge() => "program.edge",
            _ if is_period => "program.period",
            Class::Program if is_prose() || is_aside() => "chore.argument",
            _ if is_data_path() && self.holds_moment(word) => "program.label",
            Class::Program if is_output => "program.output",
            Class::Program => "program.argument",
            Class::Files if is_data_path() && self.is_destination(word) => "program.output",
            Class::Files | Class::Unknown if is_data_path() => "program.argument",
            _ => "chore.argument",
        }
    }

    /// Whether it is the last word of a command that copies.
    fn is_destination(&self, word: Syntax<'t>) -> bool {
        let words = word.parent().map(children).unwrap_or_default();
        let copies = |it: &Syntax<'t>| COMMANDS.copies.iter().any(|verb| verb == self.source(*it));
        words.last() == Some(&word) && words.iter().any(copies)
    }

    /// Whether a redirect sends rows to a file of data.
    pub(super) fn writes_table(&self, redirect: Syntax<'t>) -> bool {
        let path = self.written_out(redirect);
        let is_table = [".csv", ".tsv", ".jsonl"]
            .iter()
            .any(|it| path.contains(it));
        path.starts_with('>')
            && is_table
            && !self.does_chores(redirect)
            && !self.is_side_file(redirect)
    }

    pub(super) fn is_side_file(&self, word: Syntax<'t>) -> bool {
        let written = self.written_out(word).replace(".out", ".log");
        mentions(&written, &COMMANDS.side_files)
    }

    /// Whether the moment of the run is part of the word, which then differs in every run anyway.
    fn holds_moment(&self, word: Syntax<'t>) -> bool {
        let mut values = self.with_values(word).into_iter();
        values.any(|it| date::reads_in(it, self.text).any(|it| it == date::MOMENT))
    }

    /// The word, and after it the values of its variables as they are written.
    fn written_out(&self, word: Syntax<'t>) -> String {
        Vec::from_iter(self.with_values(word).into_iter().map(|it| self.source(it))).join(" ")
    }

    /// The word, the latest values of its variables, and those of theirs.
    fn with_values(&self, word: Syntax<'t>) -> Vec<Syntax<'t>> {
        let (mut values, mut next) = (vec![word], 0);
        while let Some(&value) = values.get(next).filter(|_| next < limits::SMALL_EXPRESSION) {
            for value in variables(value, self.text).filter_map(|it| self.spellings.get(it)) {
                if !values.contains(value) {
                    values.push(*value);
                }
            }
            next += 1;
        }
        values
    }
}
