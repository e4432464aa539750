//! Replaces the reads that stamp or filter with an as-of time that the job's user can set.
//!
//! `selection` picks the findings, and `eligibility` asks whether a finding's reading may be frozen.
//! A backend, `sql`, `python` or `rust`, then finds the way for the as-of and writes the edits.
//! `disk` or `patch` puts the result out.

mod change;
mod disk;
mod eligibility;
mod files;
pub mod local;
mod loops;
mod patch;
mod python;
mod refusal;
mod rust;
mod selection;
mod splice;
mod sql;
mod threading;
mod unsafe_fixes;

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Context, Result};

use crate::catalog::{Catalog, Lint};
use crate::check::jobs::{Outside, check_flows};
use crate::check::{Finding, Report, judged};
use crate::facts::Facts;
use crate::ir::{Language, Node};
use crate::project::{Project, Source, guarded, relative};
use crate::resolve::Program;
use crate::rules::Judged;
use change::Changes;
use disk::Disk;
pub use refusal::Refusal;

#[derive(clap::Args, Clone)]
pub struct Options {
    /// Print the repairs as a patch, and write and compile nothing
    #[arg(long)]
    pub diff: bool,

    /// Edit files that have uncommitted changes
    #[arg(long, alias = "allow-staged")]
    pub allow_dirty: bool,

    /// Change the signatures that a library exports
    #[arg(long)]
    pub allow_api_changes: bool,

    /// Do not run `cargo check` on repaired Rust code
    #[arg(long)]
    pub no_verify: bool,

    /// Also make the repairs that change a live run: end open periods, and use a record's own time
    #[arg(long)]
    pub unsafe_fixes: bool,

    /// With --diff, compile the Rust repairs to settle which function a call means, and take them back
    #[arg(long, requires = "diff", conflicts_with = "no_verify")]
    pub ask_compiler: bool,

    /// The files that an earlier round of this run has edited.
    #[arg(skip)]
    pub edited: Vec<PathBuf>,
}

impl Options {
    fn compiles(&self) -> bool {
        (!self.diff || self.ask_compiler) && !self.no_verify
    }
}

/// What `check` has worked out about a project.
#[derive(Clone, Copy)]
pub struct Analysis<'s, 'a> {
    pub project: &'s Project,
    pub facts: &'s Facts<'s, 'a>,
    pub flows: &'s [Judged<'a>],
}

/// Checks the project, and gives `then` the report while the analysis behind it is still there.
pub fn with_analysis<T>(
    project: &Project,
    catalog: &Catalog,
    then: impl FnOnce(Analysis, Report, Outside) -> T,
) -> Result<T> {
    let program = Program::new(&project.files, catalog);
    let facts = &Facts::new(&program, project);
    facts.jobs.ensure_known()?;
    let flows = &judged::all(facts, project);
    let (report, outside) = check_flows(facts, project, flows);
    Ok(then(
        Analysis {
            project,
            facts,
            flows,
        },
        report,
        outside,
    ))
}

impl<'s> Analysis<'s, '_> {
    fn source(self, node: Node) -> &'s Source {
        &self.project.sources[node.file.id.index()]
    }

    /// `path:line`
    fn place(self, node: Node) -> String {
        change::place_of(self.source(node), node)
    }

    fn in_language<'f>(self, findings: &[&'f Finding], language: Language) -> Vec<&'f Finding> {
        let is_in = |it: &&Finding| self.project.files[it.place.file.index()].language == language;
        findings.iter().copied().filter(is_in).collect()
    }
}

/// What a backend makes of its findings.
#[derive(Default)]
struct Repairs {
    /// For each finding by its index: what is done, or why nothing is.
    outcomes: BTreeMap<usize, Result<String, Refusal>>,
    changes: Changes,
}

#[derive(Default)]
pub struct Fixed<'f> {
    /// Each finding that was taken up, with what was done or why nothing was.
    pub outcomes: Vec<(&'f Finding, Result<String, Refusal>)>,
    /// How many notes were left because only services and tools reach them.
    pub outside_pipelines: usize,
    /// How many stamps and filters are in languages that have no backend, by language.
    pub unsupported: BTreeMap<Language, usize>,
    /// How many more findings `--unsafe-fixes` would repair.
    pub unsafe_repairs: usize,
    pub changed_files: Vec<PathBuf>,
    /// Empty unless it was asked for.
    pub patch: Vec<u8>,
    pub notes: Vec<String>,
}

impl<'f> Fixed<'f> {
    fn take(&mut self, findings: &[&'f Finding], repairs: Repairs, changes: &mut Changes) {
        changes.extend(repairs.changes);
        (self.outcomes).extend(findings.iter().copied().zip(repairs.outcomes.into_values()));
    }
}

/// Repairs what it can of the findings.
pub fn fix<'f>(all: &'f [Finding], analysis: Analysis, options: &Options) -> Result<Fixed<'f>> {
    let mut fixed = Fixed::default();
    let findings = selection::choose(all, analysis, &mut fixed);
    let here = std::env::current_dir().and_then(|it| it.canonicalize());
    let here = here.context("cannot read the working directory")?;
    let mut changes = Changes::new();
    let in_sql = analysis.in_language(&findings, Language::Sql);
    fixed.take(&in_sql, sql::repair(&in_sql, analysis), &mut changes);
    let in_python = analysis.in_language(&findings, Language::Python);
    let repairs = python::repair(&in_python, analysis, options, &here);
    fixed.take(&in_python, repairs, &mut changes);

    let mut in_rust = analysis.in_language(&findings, Language::Rust);
    let windows = all
        .iter()
        .filter(|it| it.lint == Lint::OpenWindow && options.unsafe_fixes);
    let windows = analysis.in_language(&Vec::from_iter(windows), Language::Rust);
    let workspace = rust::workspace_of(&[&*in_rust, &windows].concat(), analysis, &here);
    let is_shared = |it: &Source| workspace.is_shared(&it.absolute);
    fixed.outside_pipelines +=
        selection::keep_to_pipelines(&mut in_rust, Language::Rust, analysis, &is_shared);

    // Rust's repairs are tried on disk, so the others are written only once those are settled.
    let mut disk = Disk::new(options.allow_dirty, &options.edited);
    let written = guarded(|| {
        if !options.diff || options.ask_compiler {
            disk::interrupt::defer();
        }
        if !options.diff {
            disk.ensure_clean(&changes)?;
        }
        let notes = &mut fixed.notes;
        let repairs = rust::repair(&in_rust, analysis, &workspace, options, &mut disk, notes)?;
        fixed.take(&in_rust, repairs, &mut changes);
        for repair in unsafe_fixes::find(all, &fixed, analysis) {
            let Some(more) = repair.added_to(&changes).filter(|_| options.unsafe_fixes) else {
                fixed.unsafe_repairs += usize::from(!options.unsafe_fixes);
                continue;
            };
            let outcome = match repair.language == Language::Rust && options.compiles() {
                true => rust::try_out(&changes, &more, &repair.changes, &workspace, &mut disk)?,
                false => Ok(()),
            };
            if outcome.is_ok() {
                changes = more;
            }
            fixed
                .outcomes
                .retain(|it| !std::ptr::eq(it.0, repair.finding));
            (fixed.outcomes).push((repair.finding, outcome.map(|()| repair.description)));
        }
        match options.diff {
            true => disk.set(&Changes::new()),
            false => disk.set(&changes),
        }
    });
    (written.map_err(anyhow::Error::msg).flatten()).map_err(|it| disk.give_up(it))?;

    if options.diff {
        let holds_all = |folder: &&std::path::Path| changes.keys().all(|it| it.starts_with(folder));
        let base = here.ancestors().find(holds_all).unwrap_or(&here);
        if base != here {
            let folder = relative(base, &here);
            (fixed.notes).push(format!("apply the patch in the folder {folder}"));
        }
        fixed.patch = patch::patch(&changes, base);
    }
    fixed.changed_files = changes.into_keys().collect();
    fixed.outcomes.sort_by_key(|it| &it.0.place);
    Ok(fixed)
}

/// Visits all that `step` reaches from `start`, until it refuses a node.
fn try_reach<'w>(
    start: Node<'w>,
    mut step: impl FnMut(Node<'w>) -> Result<Vec<Node<'w>>, Refusal>,
) -> Result<(), Refusal> {
    let mut worklist = crate::dataflow::Worklist::new();
    worklist.push(start, (), false);
    while let Some((node, ())) = worklist.pop() {
        (step(node)?.into_iter()).for_each(|it| worklist.push(it, (), false));
    }
    Ok(())
}
