//! Commands, pipes and redirects. Each word is handed to a call that says what it is to its command.

use tree_sitter::Node as Syntax;

use super::classes::{Class, is_inline_clock, names_period};
use super::survey::variables;
use super::words::spelled;
use super::{Lowerer, date};
use crate::ir::{Kind, NodeId, WATCHED_COMMAND};
use crate::lower::trees::{children, descendants};

/// What takes a command's output.
#[derive(Clone, Copy, PartialEq, PartialOrd, Eq, Ord)]
pub enum Reader {
    Other,
    Program,
    Job,
}

impl<'t> Lowerer<'_, 't> {
    pub(super) fn pipeline(&mut self, it: Syntax<'t>) -> Option<NodeId> {
        let stages = children(it);
        let reader = self.reader(stages.get(1..).unwrap_or_default());
        let values = Vec::from_iter(stages.iter().filter_map(|stage| match stage.kind() {
            "command" => self.command(*stage, &[], reader),
            "redirected_statement" => self.redirected(*stage, reader),
            _ => self.statement(*stage),
        }));
        self.over(Kind::Opaque, it, &values)
    }

    /// The weightiest of the later stages of a pipe.
    fn reader(&self, stages: &[Syntax<'t>]) -> Reader {
        let commands =
            (stages.iter()).filter_map(|it| descendants(*it).find(|it| it.kind() == "command"));
        let readers = commands.map(|it| match self.classify(it).0 {
            Class::Job => Reader::Job,
            Class::Program => Reader::Program,
            _ => Reader::Other,
        });
        readers.max().unwrap_or(Reader::Other)
    }

    pub(super) fn redirected(&mut self, it: Syntax<'t>, reader: Reader) -> Option<NodeId> {
        let parts = children(it);
        let (body, redirects) = parts.split_first()?;
        // The grammar gives the redirects of `a && b > c` to the whole list.
        let links = if body.kind() == "list" {
            children(*body)
        } else {
            vec![*body]
        };
        let (last, earlier) = links.split_last()?;
        if last.kind() != "command" {
            return self.statement(*body);
        }
        let mut nodes = Vec::from_iter(earlier.iter().filter_map(|it| self.statement(*it)));
        // What follows the start of a here-document on its line lies within it.
        let following = redirects
            .iter()
            .filter(|it| it.kind() == "heredoc_redirect");
        let following = Vec::from_iter(
            following
                .flat_map(|it| children(*it))
                .filter(|it| matches!(it.kind(), "pipeline" | "command")),
        );
        let reader = reader.max(self.reader(&following));
        nodes.extend(self.command(*last, redirects, reader));
        nodes.extend(following.iter().filter_map(|it| self.statement(*it)));
        // `2>/dev/null` leaves the output where it was.
        let is_diverted = redirects
            .iter()
            .any(|it| self.source(*it).starts_with(['>', '1', '&']));
        self.over(
            if is_diverted {
                Kind::Statements
            } else {
                Kind::Opaque
            },
            it,
            &nodes,
        )
    }

    pub(super) fn command(
        &mut self,
        it: Syntax<'t>,
        redirects: &[Syntax<'t>],
        reader: Reader,
    ) -> Option<NodeId> {
        let (mut class, words) = self.classify(it);
        let (name, arguments) = words.split_first()?;
        let name = self.source(*name);
        if date::is_date(name) {
            return self.date(it, arguments);
        }
        if let Some(read) = self.other_clock(it, name, arguments) {
            return Some(match reader {
                Reader::Job => self.pass_to("job.period", it, read),
                Reader::Program if name == "find" => self.pass_to("program.period", it, read),
                _ => read,
            });
        }
        if name == "read" {
            return self.read(it, arguments, redirects);
        }
        let is_captured = it
            .parent()
            .is_some_and(|it| it.kind() == "command_substitution");
        let may_be_sourced = self.has_sources
            && is_captured
            && class == Class::Unknown
            && variables(it, self.text).next().is_none()
            && !date::is_read_in(it, self.text);
        if self.survey.functions.contains(name) || may_be_sourced {
            let values = Vec::from_iter(arguments.iter().map(|word| {
                self.word(*word, true)
                    .unwrap_or_else(|| self.node(Kind::Opaque, "", *word, &[]))
            }));
            return Some(self.node(Kind::Call, &name.replace('.', "_"), it, &values));
        }
        if reader == Reader::Job && matches!(class, Class::Filter | Class::Files | Class::Selector)
        {
            class = Class::Job;
        }
        let writes_rows = redirects.iter().any(|it| self.writes_table(*it));
        let mut nodes = Vec::new();
        let mut option = String::new();
        let own = children(it);
        let prefixes = own.iter().filter(|it| it.kind() == "variable_assignment");
        for word in prefixes.chain(arguments) {
            let text = spelled(*word, self.text);
            let key = text
                .split_once(['=', ':'])
                .map(|it| it.0)
                .filter(|it| !it.contains(['/', '$']));
            let is_key = |key: &&str| !text[key.len()..].starts_with("://") && !key.contains(" ");
            let part = match self.use_of_word(class, key.filter(is_key).unwrap_or(&option), *word) {
                "job.argument" | "job.period" | "program.argument" | "program.period"
                | "program.edge"
                    if self.is_entry && matches!(class, Class::Job | Class::Program) =>
                {
                    "entry.argument"
                }
                part => part,
            };
            let value = self.word(
                *word,
                matches!(class, Class::Job | Class::Unknown | Class::Program),
            );
            nodes.extend(value.map(|value| match class {
                Class::Filter if writes_rows => self.pass_to("program.row", *word, value),
                Class::Filter => value,
                Class::Selector if writes_rows || reader == Reader::Program => {
                    self.pass_to("program.period", *word, value)
                }
                _ => self.pass_to(part, *word, value),
            }));
            option = if text.starts_with('-') && !text.contains('=') {
                text
            } else {
                String::new()
            };
        }
        let own = own.iter().filter(|it| it.kind().ends_with("redirect"));
        let redirects = own.chain(redirects).flat_map(|it| match it.kind() {
            "heredoc_redirect" => children(*it),
            _ => vec![*it],
        });
        for redirect in Vec::from_iter(redirects) {
            nodes.extend(self.redirect(class, redirect, it));
        }
        nodes.extend(self.environment(class));
        if class == Class::Job && !nodes.is_empty() {
            nodes.push(self.node(Kind::Call, "Shell.job.run", it, &[]));
        }
        if class == Class::Job && !nodes.is_empty() && self.only_watches(it) {
            return Some(self.node(Kind::Statements, WATCHED_COMMAND, it, &nodes));
        }
        // What a job answers is made from its query, as the newest time in a table is.
        match class == Class::Filter || class == Class::Job && is_captured {
            true => self.over(Kind::Opaque, it, &nodes),
            false => self.over(Kind::Statements, it, &nodes),
        }
    }

    fn date(&mut self, it: Syntax<'t>, arguments: &[Syntax<'t>]) -> Option<NodeId> {
        let values = Vec::from_iter(arguments.iter().filter_map(|it| self.word(*it, false)));
        let Some(clock) = date::clock(arguments, self.text) else {
            return self.over(Kind::Opaque, it, &values);
        };
        Some(self.clock(clock, it, &values))
    }

    /// `printf '%(%F)T'`, `find -mtime -1` and `$(python -c ..)` read the clock as `date` does.
    fn other_clock(&mut self, it: Syntax<'t>, name: &str, words: &[Syntax<'t>]) -> Option<NodeId> {
        let spellings = Vec::from_iter(words.iter().map(|it| spelled(*it, self.text)));
        let clock = match (name, &spellings[..]) {
            ("printf", _) => date::printed_clock(&spellings),
            ("find", _) => date::recent_files(&spellings),
            (_, [option, code]) if is_inline_clock(name, option, code) => {
                let is_value = self.classify(it).0 == Class::Filter;
                is_value.then(|| date::inline_clock(code))
            }
            _ => None,
        };
        let read = self.clock(clock?, it, &[]);
        Some(match words {
            [_, target, ..] if spellings[0] == "-v" => self.assign(*target, read, it),
            _ => read,
        })
    }

    fn clock(&mut self, name: &str, at: Syntax<'t>, values: &[NodeId]) -> NodeId {
        let read = self.node(Kind::Call, name, at, values);
        match self.is_default {
            true => self.pass_to("caller.default", at, read),
            false => read,
        }
    }

    fn redirect(&mut self, class: Class, it: Syntax<'t>, command: Syntax<'t>) -> Option<NodeId> {
        let written = self.source(it);
        let is_run = matches!(class, Class::Job | Class::Program);
        let line = self.text[command.end_byte()..]
            .lines()
            .next()
            .unwrap_or_default();
        let part = match it.kind() {
            "heredoc_body" | "herestring_redirect" if class == Class::Job => "job.argument",
            "heredoc_body" | "herestring_redirect" => "chore.argument",
            "file_redirect" if !is_run || self.is_side_file(it) => "chore.argument",
            "file_redirect" if written.starts_with('<') => "program.argument",
            "file_redirect" if written.starts_with('>') && !line.contains("2>&1") => {
                "program.output"
            }
            "file_redirect" => "chore.argument",
            _ => return None,
        };
        let word = if it.kind() == "heredoc_body" {
            it
        } else {
            children(it).pop()?
        };
        let value = self.word(word, class == Class::Job)?;
        Some(self.pass_to(part, word, value))
    }

    /// A job may read the exported variables that are named as a period is.
    fn environment(&mut self, class: Class) -> Vec<NodeId> {
        let mut names = self.exported.clone();
        names.retain(|it| {
            matches!(class, Class::Job | Class::Program)
                && !self.is_in_function
                && names_period(self.source(*it))
        });
        let read = |name: Syntax<'t>| {
            let value = self.variable(self.source(name), name);
            self.pass_to("program.argument", name, value)
        };
        names.into_iter().map(read).collect()
    }
}
