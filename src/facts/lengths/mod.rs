//! How long a span of time is, wherever and however it is written.
//!
//! `code` evaluates the IR. SQL and configuration are text: `variables` fills it in, and `literal`
//! reads the result.

mod amount;
mod code;
pub mod literal;
mod options;
mod variables;

use std::cell::{Cell, OnceCell, RefCell};
use std::sync::LazyLock;

use serde::Deserialize;

use super::trace::{Flow, StepKind};
use crate::dataflow;
use crate::ir::keys::Keys;
use crate::ir::statement::TermKind;
use crate::ir::{FileId, Kind, Node, Operator, Span, last_segment};
use crate::limits;
use crate::lower::keys::{self, Format};
use crate::project::Source;
use crate::resolve::Program;
pub use amount::{DAY, Length, MONTH, YEAR, unit_in_name, unit_of_word};
pub use variables::{Filled, Scope, expression, next_argument};

pub static WORDS: LazyLock<Words> = LazyLock::new(|| crate::catalog::table("lints/lengths.toml"));

/// `lints/lengths.toml` says what each list is for.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Words {
    filler: Vec<String>,
    days_first: Vec<String>,
    in_days: Vec<String>,
    conversions: Vec<String>,
    fallbacks: Vec<String>,
    getters: Vec<String>,
    seconds: Vec<String>,
    pub load_times: Vec<String>,
    pub starts: Vec<String>,
    pub ends: Vec<String>,
    pub subjects: Vec<String>,
}

pub struct Lengths<'p, 'a> {
    program: &'p Program<'a>,
    sources: &'p [Source],
    /// The keys of each source, once they are asked for.
    keys: OnceCell<Vec<OnceCell<Keys>>>,
    /// The sources whose keys could be read only in part, and why.
    pub unparsed: RefCell<Vec<(FileId, String)>>,
    /// The sources in a format of configuration.
    configurations: OnceCell<Vec<FileId>>,
    dbt_projects: OnceCell<Vec<FileId>>,
    assignments: RefCell<variables::Assignments>,
    /// What is left of the budget of the question at hand.
    steps: Cell<usize>,
    /// The expressions whose values are being worked out, so that a cycle ends at once.
    open: RefCell<Vec<Node<'a>>>,
}

impl<'p, 'a> Lengths<'p, 'a> {
    pub fn new(program: &'p Program<'a>, sources: &'p [Source]) -> Self {
        Self {
            program,
            sources,
            keys: OnceCell::new(),
            unparsed: RefCell::default(),
            configurations: OnceCell::new(),
            dbt_projects: OnceCell::new(),
            assignments: RefCell::default(),
            steps: Cell::new(0),
            open: RefCell::default(),
        }
    }

    /// The value of an expression of code.
    pub fn of_node(&self, node: Node<'a>) -> Option<Length> {
        self.steps.set(limits::LENGTH_STEPS);
        self.evaluate(dataflow::Point::new(node))
    }

    /// SQL or a setting, with the values of its variables in their place.
    pub fn fill(&self, text: &str, scope: Scope) -> Filled {
        self.steps.set(limits::LENGTH_STEPS);
        self.filled(text, scope)
    }

    /// The span that was added to a flow's value, taken from it or compared with its age.
    pub fn of_flow(&self, flow: &Flow<'a>) -> Option<Length> {
        let span = flow.offset?;
        let operation = span.parent()?;
        if span.is_sql() {
            return self.in_sql(flow, span, operation);
        }
        // `minusDays(7)`, `age.num_days() > 7` and `time.time() - 60` give the unit outside the number.
        let beside = operation
            .arguments()
            .filter(|it| *it != span && it.kind() != Kind::Named);
        let mut names = [operation].into_iter().chain(beside);
        let own = names.find_map(|it| unit_in_name(last_segment(it.name())));
        let is_in_days = WORDS
            .in_days
            .iter()
            .any(|it| it == last_segment(operation.name()));
        let own = own.or(is_in_days.then_some(DAY));
        self.steps.set(limits::LENGTH_STEPS);
        let start = self
            .call_around(flow)
            .into_iter()
            .fold(dataflow::Point::new(span), dataflow::Point::entering);
        let length = self.evaluate(start)?.or_unit(own).or_hint();
        let length = match length.unit {
            Some(_) => length,
            None => length.or_unit(self.unit_of_clock(flow, span, operation)),
        };
        let length = self.with_later_terms(length, operation);
        match flow.later_offset {
            Some(later) => {
                length.combined('+', self.of_node(later).filter(|it| it.unit.is_some())?)
            }
            None => Some(length),
        }
    }

    /// The call through which a flow enters or leaves the helper that moves it, as `days_ago(7)`.
    pub fn call_around(&self, flow: &Flow<'a>) -> Option<Node<'a>> {
        let helper = flow.offset?.root();
        let calls = flow
            .steps
            .iter()
            .filter(|it| matches!(it.kind, StepKind::Returned | StepKind::Passed));
        let runs_it = |call: &Node<'a>| {
            self.program
                .callees(*call)
                .iter()
                .any(|it| it.root == helper)
        };
        calls.map(|it| it.node).find(runs_it)
    }

    fn unit_of_clock(&self, flow: &Flow<'a>, span: Node<'a>, operation: Node<'a>) -> Option<f64> {
        let sides = operation.children().filter(|it| *it != span);
        let sides = Vec::from_iter(sides.flat_map(|it| dataflow::values(self.program, it)));
        let reads = flow.steps.iter().filter(|it| it.kind == StepKind::Read);
        let mut nodes = (sides
            .iter()
            .flat_map(|it| it.descendants().take(limits::LENGTH_STEPS)))
        .chain(reads.map(|it| it.node));
        let unit = nodes.find_map(|it| {
            let name = last_segment(it.name());
            unit_in_name(name).or(WORDS.seconds.iter().any(|it| it == name).then_some(1.0))
        })?;
        // `currentTimeMillis() / 1000 - 60`
        let mut parts = sides
            .iter()
            .flat_map(|it| it.descendants().take(limits::LENGTH_STEPS));
        let scaling = parts.find(|it| it.kind() == Kind::Operator(Operator::Scale));
        let Some((left, right)) = scaling.and_then(|it| it.child(0).zip(it.child(1))) else {
            return Some(unit);
        };
        let clock = Length {
            hint: Some(unit),
            ..Length::new(1.0)
        };
        clock
            .combined(self.sign(left, right)?, self.of_node(right)?)?
            .hint
    }

    /// `now - 14 days + 5 minutes` goes back by less than 14 days.
    fn with_later_terms(&self, mut length: Length, operation: Node<'a>) -> Length {
        let mut inner = operation;
        while let Some(outer) = inner.parent().filter(|it| it.child(0) == Some(inner))
            && operation.kind() == Kind::Operator(Operator::Subtract)
            && let Kind::Operator(sign @ (Operator::Add | Operator::Subtract)) = outer.kind()
            && let Some(term) = outer.child(1).and_then(|it| self.of_node(it))
            && let Some(sum) =
                (length.clone()).combined(if sign == Operator::Add { '-' } else { '+' }, term)
        {
            (length, inner) = (sum, outer);
        }
        length
    }

    fn in_sql(&self, flow: &Flow<'a>, span: Node<'a>, operation: Node<'a>) -> Option<Length> {
        let scope = Scope {
            user: flow.entry.file.id,
            ..Scope::at(span.file.id, span.span())
        };
        let mut amount = self.fill(self.text(span), scope);
        if let Some(given) = self.with_arguments(flow, span, scope) {
            amount = given;
        }
        if let Some(value) = self.hole_in(span).and_then(|it| self.of_node(it)) {
            let text = ["%s", "%d", "{}"]
                .into_iter()
                .fold(self.text(span).to_owned(), |text, it| {
                    text.replace(it, &value.number.to_string())
                });
            amount = self.fill(&text, scope);
            amount.is_default |= value.is_default;
            amount.defined.extend(value.defined);
        }
        // The front end takes `interval \'7\' day` in a string of Jinja apart.
        let escaped = || {
            let rest = self.sources[span.file.id.index()]
                .text
                .get(span.span().start as usize..)?;
            Some(expression(rest))
                .filter(|it| it.contains("\\'"))
                .and_then(literal::measure)
        };
        let length = amount.measure().or_else(escaped)?;
        if length.unit.is_some() {
            return Some(length);
        }
        // `dateadd(day, -7, now())` and `datediff(hour, placed, now()) < 6`
        let around = self.fill(self.text(operation), scope).text;
        let is_bare = matches!(
            operation.kind(),
            Kind::Operator(Operator::Add | Operator::Subtract)
        );
        let lower = around.to_ascii_lowercase();
        // `year(now()) - 2` and `extract(month from now()) - 1` count in the part that they take.
        let function = lower.split('(').next().unwrap_or_default().trim();
        let part = function.trim_start_matches("to").trim_start_matches('_');
        let takes_part = matches!(function, "extract" | "datepart")
            || function.starts_with("date_part")
            || matches!(part, "year" | "quarter" | "month" | "week")
            || lower.contains("'yyyy'");
        let named = literal::unit(&around).filter(|_| !is_bare || takes_part);
        let in_seconds = ["unix", "epoch"].iter().any(|it| lower.contains(it));
        let in_days = flow.evidence.is_day || lower.contains("date");
        let usual = if in_seconds {
            Some(1.0)
        } else {
            in_days.then_some(DAY)
        };
        Some(length.or_unit(named).or_unit(usual))
    }

    /// A span in a macro, with what a caller gives for its parameters. Of several callers, the one
    /// with the shortest length counts.
    fn with_arguments(&self, flow: &Flow<'a>, span: Node<'a>, scope: Scope) -> Option<Filled> {
        let (root, text) = (span.root(), self.text(span));
        let calls = match self.call_around(flow) {
            Some(call) => vec![call],
            None if text.contains("{{") => self.program.callers(root).to_vec(),
            None => return None,
        };
        let for_call = |call: Node<'a>| {
            let target = self.program.target_of(call, root);
            let replaced = root.parameters().fold(text.to_owned(), |text, parameter| {
                let name = parameter.child(0).map_or("", Node::name);
                let given = target.argument(call, parameter).map(|it| {
                    let written = self.text(it);
                    let keyword = written.split_once('=').filter(|_| it.kind() == Kind::Named);
                    keyword
                        .map_or(written, |it| it.1)
                        .trim_matches([' ', '\'', '"'])
                });
                let Some(given) = given.filter(|_| !name.is_empty()) else {
                    return text;
                };
                let value = format!("{{{{ {given} }}}}");
                (text.replace(&format!("{{{{ {name} }}}}"), &value))
                    .replace(&format!("{{{{{name}}}}}"), &value)
            });
            let user = call.file.id;
            self.fill(&replaced, Scope { user, ..scope })
        };
        let size = |it: &Filled| {
            it.measure()
                .map_or(-1.0, |it| it.seconds().unwrap_or(it.number.abs()))
        };
        let filled = calls.into_iter().take(limits::WRITERS).map(for_call);
        filled.min_by(|a, b| size(a).total_cmp(&size(b)))
    }

    /// What the host program joins into the condition around a node, if that is one value.
    fn hole_in(&self, node: Node<'a>) -> Option<Node<'a>> {
        let conditions = node.file.sql.queries.iter().flat_map(|it| &it.conditions);
        let mut sides = conditions.flat_map(|it| [&it.low, &it.high]);
        let side = sides.find(|it| it.span.contains(node.span()))?;
        let mut holes = side.terms.iter().filter_map(|it| match it.kind {
            TermKind::Hole(_, value) => value,
            _ => None,
        });
        let only = holes.next().filter(|_| holes.next().is_none())?;
        Some(node.file.node(only))
    }

    /// The keys of a source, which has none unless it is or holds a configuration.
    pub fn keys(&self, file: FileId) -> &Keys {
        let lowered = self.program.files.get(file.index()).map(|it| &it.keys);
        if let Some(keys) = lowered.filter(|it| !it.entries().is_empty()) {
            return keys;
        }
        let all =
            (self.keys).get_or_init(|| self.sources.iter().map(|_| OnceCell::new()).collect());
        let source = &self.sources[file.index()];
        let read = |format| {
            let (keys, problem) = keys::read_leniently(format, &source.text);
            self.unparsed
                .borrow_mut()
                .extend(problem.map(|it| (file, it)));
            keys
        };
        all[file.index()].get_or_init(|| Format::of(&source.path).map(read).unwrap_or_default())
    }

    pub fn text(&self, node: Node) -> &'p str {
        self.text_at(node.file.id, node.span())
    }

    pub fn text_at(&self, file: FileId, span: Span) -> &'p str {
        let text = &self.sources[file.index()].text;
        text.get(span.range()).unwrap_or_default()
    }

    /// Takes a step from the budget, if one is left.
    fn step(&self) -> Option<()> {
        self.steps.set(self.steps.get().checked_sub(1)?);
        Some(())
    }
}
