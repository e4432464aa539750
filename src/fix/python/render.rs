//! Turns a threading into edits.

use std::collections::BTreeSet;

use super::code::Code;
use super::entries::{AS_OF, AsOf, Entry};
use super::imports::Imports;
use super::threading::Threading;
use super::{KNOWN, is_in};
use crate::dataflow;
use crate::facts::jobs::is_script_guard;
use crate::fix::change::{Change, Changes};
use crate::fix::splice::{self, Edit};
use crate::ir::{File, Kind, Node};
use crate::lower::python::outline::{Definition, Outline};

const NAIVE: &str = ".replace(tzinfo=None)";

struct Renderer<'r, 'c, 'w> {
    code: &'r Code<'c, 'w>,
    threading: &'r Threading<'w>,
    file: &'w File,
    text: &'c str,
    outline: &'r Outline,
    imports: Imports<'r>,
    edits: Vec<Edit>,
}

pub fn render<'w>(threading: &Threading<'w>, code: &Code<'_, 'w>) -> Changes {
    let render = |file: &'w File| {
        let (outline, text) = (code.outline(file).ok()?, code.text(file));
        let imports = Imports::new(file, outline, code);
        let edits = Vec::new();
        let edits = Renderer {
            code,
            threading,
            file,
            text,
            outline,
            imports,
            edits,
        }
        .finish();
        Some(Change::of(&code.sources[file.id.index()], edits))
    };
    let files = threading.files().into_iter();
    files
        .filter_map(|it| render(&code.program.files[it.index()]))
        .collect()
}

/// The template that stands in for a read, with the text of its argument.
pub fn replacement<'c, 'w>(
    read: Node<'w>,
    as_of: AsOf,
    code: &Code<'c, 'w>,
) -> Option<(&'static str, &'c str)> {
    let path = format!(".{}", code.library_path(read)?);
    let known = KNOWN
        .read
        .iter()
        .find(|it| it.path.iter().any(|it| path.ends_with(&format!(".{it}"))))?;
    // A comment within the read would be lost.
    let (text, span) = (code.text(read.file), read.span());
    if text[span.range()].contains('#') {
        return None;
    }
    if as_of == AsOf::Date {
        return path.ends_with(".date.today").then_some(("$", ""));
    }
    // Spark names a column that has no alias after its expression.
    let user = read.parent().map_or("", Node::name);
    if path.starts_with(".pyspark") && matches!(user, "select" | "groupBy" | "groupby" | "agg") {
        return None;
    }
    let argument = match Vec::from_iter(read.arguments())[..] {
        [] => return Some((known.bare.as_deref()?, "")),
        [only] if only.is_keyword("tz") || only.is_keyword("tzinfo") => only.child(0)?,
        [only] if only.kind() != Kind::Named => only,
        _ => return None,
    };
    // Without a zone the read is naive, and with one it is not.
    let values = dataflow::values(code.program, argument);
    let is_optional = |it: &Node| {
        it.kind() == Kind::Nothing
            || it
                .binder()
                .is_some_and(|it| it.child(1).is_some_and(|it| it.kind() == Kind::Nothing))
    };
    let may_be_none =
        values.iter().any(is_optional) || argument.occurrences().any(|it| is_optional(&it));
    let list = code
        .outline(read.file)
        .ok()?
        .calls
        .get(&read.span().end)?
        .list;
    let written = code.text(read.file)[list.content?.range()].trim_end_matches(',');
    let is_named = argument.parent() != Some(read);
    let written = written
        .split_once('=')
        .filter(|_| is_named)
        .map_or(written, |it| it.1.trim_start());
    let template = known
        .given
        .as_deref()
        .filter(|_| !may_be_none && !written.starts_with('*'))?;
    Some((template, written))
}

impl<'w> Renderer<'_, '_, 'w> {
    fn finish(mut self) -> Vec<Edit> {
        let (threading, file) = (self.threading, self.file.id);
        self.add_entries();
        let changed = BTreeSet::from_iter(threading.route.changed_functions());
        for root in changed.iter().filter(|it| it.file.id == file) {
            (self.code.definition(*root).into_iter()).for_each(|it| self.add_parameter(it));
        }
        let calls = BTreeSet::from_iter(threading.route.changed.values().flat_map(|it| &it.calls));
        for call in calls.iter().filter(|it| it.file.id == file) {
            self.add_argument(**call);
        }
        for read in Vec::from_iter(self.sites().filter(|it| !calls.contains(it))) {
            self.replace_read(read);
        }
        // New imports come first, also where a new function starts at the same place.
        [self.imports.edits(), self.edits].concat()
    }

    fn replace_read(&mut self, read: Node<'w>) {
        let as_of = self.threading.route.sites[&read].unwrap_or(AsOf::Aware);
        let Some((mut template, argument)) = replacement(read, as_of, self.code) else {
            return;
        };
        let (span, user) = (
            read.span(),
            read.parent().filter(|it| it.chain().nth(1) == Some(read)),
        );
        let ignores_zone = user.is_some_and(|it| match (it.name(), it.child(1)) {
            ("strftime", Some(format)) => {
                format.kind() == Kind::Text && !format.name().contains(['z', 'Z', 'c'])
            }
            (name, _) => is_in(&KNOWN.ignores_zone, name),
        });
        if ignores_zone {
            template = template.strip_suffix(NAIVE).unwrap_or(template);
        }
        // Before Python 3.12, an f-string cannot hold its own kind of quote.
        let mut around = self
            .outline
            .interpolations
            .iter()
            .filter(|it| it.contains(span));
        let is_quoted = around.any(|it| self.text[it.range()].ends_with('"'));
        let template = template.replace('"', if is_quoted { "'" } else { "\"" });
        let value = self.fill(&template, read).replace('#', argument);
        let kept = (read.arguments().next()).filter(|_| template.contains('#'));
        self.imports.forget(span, kept.map(Node::span));
        self.edits.push(Edit::replace(span.range(), value));
    }

    /// Puts the site's as-of in place of each `$`.
    fn fill(&mut self, template: &str, site: Node<'w>) -> String {
        let route = &self.threading.route;
        let as_of = match route.sites[&site] {
            _ if route.rounds.contains(&site) => format!("{}()", Entry::Environment.helper()),
            Some(AsOf::Datetime) if !template.starts_with("$.") => format!("{AS_OF}.astimezone()"),
            _ => AS_OF.into(),
        };
        self.imports
            .fill(&template.replace('$', &as_of), site.span().start)
    }

    fn sites(&self) -> impl Iterator<Item = Node<'w>> {
        let sites = self.threading.route.sites.keys().copied();
        sites.filter(|it| it.file.id == self.file.id)
    }

    fn add_parameter(&mut self, definition: &Definition) {
        let annotation = if definition.is_annotated {
            ": {datetime.datetime}"
        } else {
            ""
        };
        let parameter = self
            .imports
            .fill(&format!("{AS_OF}{annotation}"), definition.whole.start);
        let items = [(!definition.has_star).then_some("*"), Some(&parameter)];
        let items = Vec::from_iter(items.into_iter().flatten());
        let Some(rest) = definition.rest.map(|it| it as usize) else {
            return self.edits.extend(splice::append_in_python(
                self.text,
                definition.parameters,
                &items,
            ));
        };
        let inserted = items
            .iter()
            .map(|it| splice::add_above(self.text, rest, &format!("{it},")));
        self.edits.extend(inserted);
    }

    /// Passes the as-of, or without one the real clock.
    fn add_argument(&mut self, call: Node<'w>) {
        let value = match self.threading.route.sites.get(&call) {
            Some(_) => self.fill("$", call),
            None => self.imports.fill(&KNOWN.real_clock, call.span().start),
        };
        let Some(arguments) = self.outline.calls.get(&call.span().end) else {
            return;
        };
        if let Some(generator) = arguments.list.content.filter(|_| arguments.is_generator) {
            let (start, end) = (generator.start as usize, generator.end as usize);
            self.edits
                .extend([Edit::insert(start, "("), Edit::insert(end, ")")]);
        }
        let argument = format!("{AS_OF}={value}");
        self.edits.extend(splice::append_in_python(
            self.text,
            arguments.list,
            &[&argument],
        ));
    }

    /// Gives each entry point its variable, and the file the functions that those call.
    fn add_entries(&mut self) {
        let (mut helpers, mut variables, mut first) = (BTreeSet::new(), Vec::new(), u32::MAX);
        for (&root, &entry) in self
            .threading
            .entries
            .iter()
            .filter(|it| it.0.file.id == self.file.id)
        {
            let at = match self.code.definition(root) {
                Some(definition) => self.start_of_function(definition),
                None => self.start_of_script(root),
            };
            let argument = if entry == Entry::Dagster {
                "context"
            } else {
                ""
            };
            variables
                .extend(at.map(|at| (at, format!("{AS_OF} = {}({argument})", entry.helper()))));
            helpers.extend([Entry::Environment.helper(), entry.helper()]);
            first = first.min(at.unwrap_or(first));
        }
        for site in self.sites() {
            let template = replacement(site, AsOf::Aware, self.code).map_or("", |it| it.0);
            let names = KNOWN.helpers.keys().map(String::as_str);
            let each_round =
                (self.threading.route.rounds.get(&site)).map(|_| Entry::Environment.helper());
            for helper in names.filter(|it| template.contains(it)).chain(each_round) {
                helpers.insert(helper);
                first = first.min(site.span().start);
            }
        }
        helpers.retain(|it| self.file.functions.iter().all(|own| own.name != *it));
        let mut statements = self.outline.statements.iter();
        if let Some(statement) = statements
            .find(|it| first < it.end)
            .filter(|_| !helpers.is_empty())
        {
            self.add_helpers(&helpers, statement.start);
        }
        for (at, statement) in variables {
            let (at, indent) = (at as usize, splice::indentation(self.text, at as usize));
            self.edits.push(
                match splice::line_start(self.text, at) + indent.len() == at {
                    true => Edit::insert(
                        self.above_comments(at),
                        format!("{indent}{statement}{}", splice::line_break(self.text, at)),
                    ),
                    false => Edit::insert(at, format!("{statement}; ")),
                },
            );
        }
    }

    /// Defines the functions above the top-level statement that starts at the offset.
    fn add_helpers(&mut self, helpers: &BTreeSet<&str>, statement: u32) {
        let context = self.code.airflow_context().unwrap_or_default();
        let errors = match context {
            "airflow.sdk" => "RuntimeError",
            _ => "({airflow.exceptions.AirflowException}, RuntimeError)",
        };
        let sources = helpers.iter().map(|it| {
            KNOWN.helpers[*it]
                .replace("@CONTEXT@", context)
                .replace("@ERRORS@", errors)
                + "\n\n"
        });
        let mut text = self.imports.fill(&String::from_iter(sources), statement);
        if self.text.contains("\n\t") && !self.text.contains("\n    ") {
            text = text.replace("    ", "\t");
        }
        let at = self.above_comments(statement as usize);
        let blank_lines = self.text[self.text[..at].trim_end().len()..at]
            .matches('\n')
            .count();
        text.insert_str(0, &"\n".repeat(3usize.saturating_sub(blank_lines).min(2)));
        let text = text
            .replace('\r', "")
            .replace('\n', splice::line_break(self.text, at));
        self.edits.push(Edit::insert(at, text));
    }

    /// The first statement after those that set up the environment, unless an earlier one needs
    /// the as-of.
    fn start_of_function(&self, definition: &Definition) -> Option<u32> {
        let body = &definition.body;
        let first_use = body
            .iter()
            .position(|it| self.sites().any(|site| it.contains(site.span())));
        let last_setup = body[..first_use.unwrap_or(0)]
            .iter()
            .rposition(|statement| {
                let text = &self.text[statement.range()];
                KNOWN.sets_environment.iter().any(|it| text.contains(it))
            });
        Some(body.get(last_setup.map_or(0, |it| it + 1))?.start)
    }

    /// The first statement that needs the as-of, or the first under `if __name__ == "__main__"` if
    /// nothing else does.
    fn start_of_script(&self, root: Node<'w>) -> Option<u32> {
        let sites = (self.threading.route.threaded_sites()).filter(|it| it.root() == root);
        let holder = |site: &Node| {
            self.outline
                .statements
                .iter()
                .find(|it| it.contains(site.span()))
                .map(|it| it.start)
        };
        let is_guarded = |site: &Node| {
            site.self_and_ancestors()
                .any(|it| it.position() == 1 && it.parent().is_some_and(is_script_guard))
        };
        let holders =
            BTreeSet::from_iter(sites.filter_map(|it| Some((holder(&it)?, is_guarded(&it)))));
        let &(first, is_guarded) = holders.first()?;
        let inside = self
            .outline
            .branches
            .get(&first)
            .filter(|_| is_guarded && holders.len() == 1);
        Some(*inside.unwrap_or(&first))
    }

    /// The start of the line, or of the comments directly above it, which belong to it.
    fn above_comments(&self, offset: usize) -> usize {
        let mut start = splice::line_start(self.text, offset);
        let is_comment = |line: &str| {
            let marks_cell = ["# COMMAND", "# DBTITLE", "# MAGIC", "# %%", "#!"]
                .iter()
                .any(|it| line.starts_with(it));
            line.trim_start().starts_with('#')
                && !marks_cell
                && !line.contains("\"\"\"")
                && !line.contains("'''")
        };
        while start > 0 && is_comment(&self.text[splice::line_start(self.text, start - 1)..start]) {
            start = splice::line_start(self.text, start - 1);
        }
        if start == 0 {
            splice::line_start(self.text, offset)
        } else {
            start
        }
    }
}
