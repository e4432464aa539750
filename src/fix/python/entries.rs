//! Where an as-of comes from: the function's own variable, the environment, or the scheduler's run.

use super::KNOWN;
use super::code::{Code, imports};
use crate::catalog::Role;
use crate::dataflow::reachable;
use crate::facts::jobs::is_script_guard;
use crate::fix::Refusal;
use crate::fix::change::place;
use crate::fix::threading::title;
use crate::ir::{File, Node, Span, last_segment};
use crate::limits;

pub const AS_OF: &str = "as_of";

/// How an entry point gets the as-of. Each has its function in `lints/fix/python.toml`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Entry {
    Environment,
    Airflow,
    Dagster,
}

/// The type of the variable `as_of`.
#[derive(Clone, Copy, PartialEq)]
pub enum AsOf {
    /// A `datetime` with a zone, as `fix` passes it.
    Aware,
    /// A `datetime` in any zone, or in none.
    Datetime,
    Date,
}

impl Entry {
    pub fn helper(self) -> &'static str {
        match self {
            Self::Environment => "as_of_from_env",
            Self::Airflow => "as_of_from_run",
            Self::Dagster => "as_of_from_partition",
        }
    }
}

impl<'w> Code<'_, 'w> {
    /// The `as_of` that the function, or the module's top-level code, has at the site. Fails if the
    /// name is in use for something that cannot stand in.
    pub fn as_of_in(&self, root: Node<'w>, site: Node<'w>) -> Result<Option<AsOf>, Refusal> {
        let (outline, text) = (self.outline(root.file)?, self.text(root.file));
        let holder = |span: Span| {
            (outline
                .definitions
                .iter()
                .rfind(|it| it.whole.contains(span)))
            .map(|it| it.name)
        };
        let own = self.definition(root).map(|it| it.name);
        let is_made = |span: Span| text[span.end as usize..].starts_with(" = as_of_from_");
        let mut bindings = outline
            .bindings
            .iter()
            .filter(|it| it.1 == AS_OF)
            .map(|it| it.0);
        let in_scope = Vec::from_iter(bindings.clone().filter(|it| holder(*it) == own));
        let parameter = as_of_parameter(root);
        let required = parameter
            .filter(|it| it.child(1).is_none())
            .and_then(|it| it.child(0)?.variable());
        let is_threaded = || {
            self.definition(root).is_some_and(|it| it.has_star)
                && self.files_with("def as_of_from_").next().is_some()
        };
        let found = match (&in_scope[..], required.map(|it| &it.declared[..])) {
            ([], _) => None,
            (&[only], None) if is_made(only) && only.end < site.span().start => Some(AsOf::Aware),
            ([_], Some([])) if is_threaded() => Some(AsOf::Aware),
            ([_], Some([written])) => match last_segment(written) {
                "datetime" if is_threaded() => Some(AsOf::Aware),
                "datetime" => Some(AsOf::Datetime),
                "date" => Some(AsOf::Date),
                _ => None,
            },
            _ => None,
        };
        let is_doubtful =
            || !is_threaded() && parameter.is_some_and(|it| self.is_given_no_as_of(it));
        let found = found.filter(|_| !is_doubtful());
        let of_module = bindings.find(|it| holder(*it).is_none() && !is_made(*it));
        match (found, in_scope.first().copied().or(of_module)) {
            (None, Some(other)) => {
                let path = &self.sources[root.file.id.index()].path;
                Err(Refusal::other_as_of(place(
                    path,
                    text,
                    other.start as usize,
                )))
            }
            _ => Ok(found),
        }
    }

    /// How the function gets the as-of if the outside world starts it. Its signature then stays.
    pub fn entry(&self, root: Node<'w>, site: Node<'w>) -> Result<Option<Entry>, Refusal> {
        let outside_task = || Err(Refusal::OutsideTask(self.place(site)));
        let Some(function) = root.function().filter(|it| !it.name.is_empty()) else {
            let is_guarded = site.ancestors().any(is_script_guard);
            return match !is_guarded && self.is_loaded_by_scheduler(root.file) {
                true => outside_task(),
                false => Ok(Some(Entry::Environment)),
            };
        };
        let fixed = |by: &str| {
            Err(Refusal::FixedSignature {
                function: title(root),
                by: by.into(),
            })
        };
        let callers = self.program.callers(root);
        let callers = || callers.iter().copied().filter(|it| !self.is_test(it.file));
        let keywords =
            callers().filter_map(|it| it.parent().filter(|it| it.is_keyword("python_callable")));
        let operators = keywords.filter_map(|it| Some(it.parent()?.name().to_owned()));
        let runs = |it: &Node<'w>| {
            [Role::Task, Role::Job]
                .iter()
                .any(|role| self.program.plays(*it, *role))
        };
        let decorators = root
            .annotations()
            .filter(runs)
            .filter_map(|it| self.library_path(it));
        let bases = self
            .program
            .library_bases(root)
            .into_iter()
            .filter(|_| runs(&root));
        let runners = Vec::from_iter(
            decorators
                .chain(bases)
                .chain(operators.map(|it| format!("airflow.{it}"))),
        );
        let parameters =
            Vec::from_iter(root.parameters().filter_map(|it| Some(it.child(0)?.name())));
        let is_isolated = |it: &&String| {
            let kind = last_segment(it).to_ascii_lowercase();
            kind.contains("sensor") || KNOWN.isolated_tasks.iter().any(|it| kind.contains(it))
        };
        if let Some(runner) = runners.iter().find(is_isolated) {
            return fixed(last_segment(runner));
        }
        if let Some(runner) = runners.first() {
            let is_partitioned = self.text(root.file).contains("partition");
            return match (
                runner.split('.').next().unwrap_or_default(),
                last_segment(runner),
            ) {
                (_, "dag" | "task_group" | "job" | "graph" | "graph_asset") => outside_task(),
                ("airflow", _) if self.may_import_airflow(root.file) => Ok(Some(Entry::Airflow)),
                ("dagster", "asset" | "multi_asset")
                    if is_partitioned && parameters.contains(&"context") =>
                {
                    Ok(Some(Entry::Dagster))
                }
                ("dagster", "asset" | "multi_asset" | "op") if !is_partitioned => {
                    Ok(Some(Entry::Environment))
                }
                ("prefect", "flow") | ("luigi", _) => Ok(Some(Entry::Environment)),
                ("prefect", "task") => Ok(None),
                _ => fixed(runner),
            };
        }
        let is_free = function.owner.is_none() && self.enclosing(root).is_none();
        let is_main = is_free
            && function.name == "main"
            && callers().all(|it| self.definition(it.root()).is_none());
        let takes_event = matches!(parameters[..], [event, context] if event.ends_with("event") && context.ends_with("context"));
        let is_cloud_function = is_free && (takes_event || function.name == "lambda_handler");
        let is_entry = is_main || is_cloud_function || self.program.plays(root, Role::EntryPoint);
        Ok(is_entry.then_some(Entry::Environment))
    }

    /// The module that has `get_current_context` in the project's version of Airflow.
    pub fn airflow_context(&self) -> Option<&'static str> {
        let uses = |module: &str| {
            self.files()
                .flat_map(File::imports)
                .any(|it| it.path.starts_with(module))
        };
        let is_second = [
            "airflow.decorators",
            "airflow.operators.python.",
            "airflow.providers",
        ]
        .into_iter()
        .any(uses);
        (uses("airflow.sdk").then_some("airflow.sdk"))
            .or(is_second.then_some("airflow.operators.python"))
    }

    /// A module that also runs without Airflow must not come to need it.
    fn may_import_airflow(&self, file: &'w File) -> bool {
        let mut importers = self.importers(file);
        self.airflow_context().is_some()
            && (imports(file, "airflow")
                || !file.nodes().any(is_script_guard)
                    && importers.all(|it| imports(it, "airflow") || self.is_test(it)))
    }

    fn is_loaded_by_scheduler(&self, file: &'w File) -> bool {
        let files = self.program.files;
        let importers = reachable([file.id], limits::CALLERS, |it| {
            self.facts.jobs.importers_of(&files[it.index()]).to_vec()
        });
        let mut all = importers
            .states
            .iter()
            .map(|it| &files[it.index()])
            .filter(|it| !self.is_test(it));
        all.any(|file| {
            ["airflow", "dagster", "prefect"]
                .iter()
                .any(|it| imports(file, it))
        })
    }
}

pub fn as_of_parameter(root: Node<'_>) -> Option<Node<'_>> {
    (root.parameters()).find(|it| it.child(0).is_some_and(|it| it.name() == AS_OF))
}
