//! Turns flows into findings and cleared uses.

mod baseline;
pub mod directives;
mod faults;
mod fingerprint;
mod fold;
mod frameworks;
mod help;
pub mod jobs;
pub mod judged;
mod lengths;
pub mod places;
mod settings;
mod suppressions;
#[cfg(test)]
mod tests;
pub mod units;
mod uses;
mod wording;

use rustc_hash::FxHashSet;

use crate::catalog::{Catalog, Level, Lint, Reason};
use crate::facts::Facts;
use crate::ir::{FileId, Node, Span};
use crate::project::{Incomplete, Position, Project};
use crate::resolve::Program;
use crate::rules::{self, Consequence};
pub use baseline::Baseline;
pub use fingerprint::digest;
use places::Places;
use units::Unit;

#[derive(Default)]
pub struct Report {
    /// Errors first, then by consequence and by place.
    pub findings: Vec<Finding>,
    pub cleared: Vec<Cleared>,
    /// Findings that a comment allows.
    pub suppressed: Vec<Finding>,
    /// How many findings a baseline accepted.
    pub baselined: usize,
    /// How many of its entries match nothing.
    pub stale: usize,
    /// How many errors and warnings lie outside the chosen jobs.
    pub outside_jobs: usize,
    /// Files with a clock read whose analysis panicked.
    pub failed: Vec<FileId>,
    /// The clock values that ran out of steps before all of their ends were found, in order.
    pub unfinished: Vec<Place>,
}

/// A place where the present enters, and the effect that it has.
pub struct Finding {
    pub lint: Lint,
    pub level: Level,
    /// The row of the table that set its level.
    pub because: &'static str,
    /// In a large project, the score that the table asked for.
    pub score: Option<rules::Score>,
    /// The pattern that found its effect.
    pub pattern: &'static str,
    pub consequence: Consequence,
    /// The names of the jobs that reach it.
    pub jobs: Vec<String>,
    /// The column that it fills, if that is known.
    pub column: Option<String>,
    pub message: String,
    pub help: String,
    /// The same for the same fault, wherever in its file it moves.
    pub fingerprint: String,
    /// What else an earlier release may have known it by.
    pub aliases: fingerprint::Aliases,
    pub place: Place,
    /// From each contributing read to the effect.
    pub trace: Vec<Place>,
    /// Further places with the same cause.
    pub also: Vec<Place>,
    /// How many of those were findings of their own before they were folded into this one.
    pub folded: usize,
}

pub struct Cleared {
    pub place: Place,
    pub reason: Reason,
    pub because: &'static str,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place {
    pub file: FileId,
    pub span: Span,
    pub start: Position,
    /// One past the last character.
    pub end: Position,
    pub label: String,
}

/// Analyses the whole project, and reports on its selected files with one finding for each unit.
pub fn check(project: &Project, catalog: &Catalog) -> Report {
    let mut report = check_all(project, catalog);
    report.narrow(project);
    report
}

/// Reports on every file that is not excluded, selected or not.
pub fn check_all(project: &Project, catalog: &Catalog) -> Report {
    let program = Program::new(&project.files, catalog);
    report(&Facts::new(&program, project), project)
}

fn report(facts: &Facts, project: &Project) -> Report {
    report_on(facts, project, &judged::all(facts, project))
}

fn report_on<'a>(facts: &Facts<'_, 'a>, project: &Project, flows: &[rules::Judged<'a>]) -> Report {
    let (program, catalog) = (facts.program, facts.program.catalog);
    let places = Places(&project.sources);
    let (units, cleared) = units::sort_out(flows);
    let mut findings = Vec::from_iter(units.iter().map(|it| finding(it, facts, &places)));
    let faults = crate::order::find(facts, flows).into_iter();
    findings.extend(faults.filter_map(|it| faults::finding(it, facts, &places)));
    findings.extend(settings::findings(facts, &places));
    findings.sort_by(|a, b| (&a.place, a.lint).cmp(&(&b.place, b.lint)));
    // A suppressed copy takes no number, so adding one leaves the others' fingerprints alone.
    let suppressed = suppressions::apply(&mut findings, project, catalog);
    fingerprint::tell_copies_apart(&mut findings);
    findings.retain_mut(|it| {
        let source = &project.sources[it.place.file.index()];
        let level = project.settings.level(it.lint, it.level, &source.absolute);
        it.level = level.unwrap_or(it.level);
        level.is_some() && !source.is_excluded
    });
    findings.sort_by(|a, b| {
        (a.level, a.consequence, &a.place).cmp(&(b.level, b.consequence, &b.place))
    });

    let mut cleared: Vec<Cleared> = (cleared.into_iter())
        .map(|(node, (reason, because))| Cleared {
            because,
            place: places.of(node, String::new()),
            reason,
        })
        .collect();
    cleared.sort_by(|a, b| a.place.cmp(&b.place));
    // A value that is reported already needs no word about its further uses.
    let reported = flows
        .iter()
        .filter(|it| it.verdict.level().is_some_and(|it| it < Level::Note));
    let reported: FxHashSet<Node> = reported.map(|it| it.entry).collect();
    let unfinished = program
        .unfinished
        .take()
        .into_iter()
        .filter(|it| !reported.contains(it));
    let mut unfinished = Vec::from_iter(unfinished.map(|it| places.of(it, String::new())));
    unfinished.sort();
    unfinished.dedup();
    Report {
        findings,
        cleared,
        suppressed,
        baselined: 0,
        stale: 0,
        outside_jobs: 0,
        failed: program.failed.take(),
        unfinished,
    }
}

fn finding<'a>(unit: &Unit<'_, 'a>, facts: &Facts<'_, 'a>, places: &Places) -> Finding {
    let (flow, program) = (unit.main, facts.program);
    let usual = program.catalog.page(unit.lint).level;
    Finding {
        lint: unit.lint,
        level: flow.verdict.level().map_or(usual, |it| it.max(usual)),
        because: flow.verdict.because,
        score: flow.score(facts),
        pattern: flow.verdict.harm.map_or("", |it| it.pattern),
        consequence: rules::consequence(unit.lint, flow.is_load_time()),
        jobs: jobs::names(facts, flow.entry),
        column: flow.column.map(str::to_owned),
        message: wording::message(flow, facts, places),
        help: help::help(unit, facts, places),
        fingerprint: fingerprint::of(unit),
        aliases: fingerprint::aliases(unit),
        place: places.of(flow.entry, wording::entry_label(flow)),
        trace: wording::trace(unit, places),
        folded: 0,
        also: (uses::of(unit, program).into_iter())
            .map(|it| places.of(it, "it is put to use here".into()))
            .collect(),
    }
}

impl Finding {
    /// Whether any of its places is in a selected file: an edit to a helper can cause it too.
    pub fn is_selected(&self, project: &Project) -> bool {
        (self.places()).any(|it| project.sources[it.file.index()].is_selected)
    }

    /// Its own place, and those of its trace and its other uses.
    pub fn places(&self) -> impl Iterator<Item = &Place> {
        std::iter::once(&self.place)
            .chain(&self.trace)
            .chain(&self.also)
    }
}

impl Report {
    /// Keeps what concerns the selected files.
    pub fn narrow(&mut self, project: &Project) {
        self.findings.retain(|it| it.is_selected(project));
        self.suppressed.retain(|it| it.is_selected(project));
        (self.cleared).retain(|it| project.sources[it.place.file.index()].is_selected);
    }

    /// The files that the analysis did not finish, each with the reason.
    pub fn skipped(&self) -> Vec<Incomplete> {
        const OUT_OF_STEPS: &str =
            "a clock value ran out of steps before all of its uses were found";
        const BUG: &str = "a bug in asof stopped the analysis of a clock read";
        let failed = self.failed.iter().map(|it| Incomplete::broken(*it, BUG));
        let by_file = self.unfinished.chunk_by(|a, b| a.file == b.file);
        let unfinished = by_file.map(|places| {
            let line = places[0].start.line;
            let others = match places.len() - 1 {
                0 => String::new(),
                1 => ", as did one more in this file".to_owned(),
                count => format!(", as did {count} more in this file"),
            };
            Incomplete {
                file: places[0].file,
                reason: format!("line {line}: {OUT_OF_STEPS}{others}"),
                is_out_of_steps: true,
            }
        });
        failed.chain(unfinished).collect()
    }

    pub fn count(&self, level: Level) -> usize {
        self.findings.iter().filter(|it| it.level == level).count()
    }
}
