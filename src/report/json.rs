//! The JSON report. Its fields are a promise to users: add to them, and change none.

use std::collections::BTreeMap;
use std::io::{self, Write};

use serde::Serialize;

use super::View;
use crate::catalog::{Level, Lint, Reason};
use crate::check;
use crate::rules::{Consequence, Score};

#[derive(Serialize)]
struct Report<'a> {
    version: u32,
    findings: Vec<Finding<'a>>,
    cleared: Vec<Cleared<'a>>,
    skipped: Vec<Skipped<'a>>,
    unread: &'a BTreeMap<String, usize>,
    summary: Summary,
}

#[derive(Serialize)]
pub struct Finding<'a> {
    lint: Lint,
    family: &'a str,
    level: Level,
    because: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    score: Option<&'a Score>,
    pattern: &'a str,
    consequence: Consequence,
    jobs: &'a [String],
    message: &'a str,
    help: &'a str,
    fingerprint: &'a str,
    #[serde(flatten)]
    range: Range<'a>,
    trace: Vec<Labelled<'a>>,
    also: Vec<Labelled<'a>>,
    repair: Option<Repair<'a>>,
}

#[derive(Serialize)]
struct Repair<'a> {
    description: &'a str,
    edits: Vec<Edit<'a>>,
}

#[derive(Serialize)]
struct Edit<'a> {
    #[serde(flatten)]
    range: Range<'a>,
    text: &'a str,
}

#[derive(Serialize)]
pub struct Range<'a> {
    path: &'a str,
    line: usize,
    column: usize,
    end_line: usize,
    end_column: usize,
}

#[derive(Serialize)]
pub struct Labelled<'a> {
    #[serde(flatten)]
    range: Range<'a>,
    label: &'a str,
}

#[derive(Serialize)]
struct Cleared<'a> {
    #[serde(flatten)]
    range: Range<'a>,
    reason: Reason,
    because: &'a str,
}

#[derive(Serialize)]
pub struct Skipped<'a> {
    path: &'a str,
    reason: &'a str,
}

#[derive(Serialize)]
struct Summary {
    files: usize,
    errors: usize,
    warnings: usize,
    notes: usize,
    left_out: usize,
    excluded: usize,
    suppressed: usize,
    baselined: usize,
    outside_jobs: usize,
    stale_baseline_entries: usize,
}

pub fn write(view: &View, out: &mut dyn Write) -> io::Result<()> {
    let report = Report {
        version: 1,
        findings: view
            .report
            .findings
            .iter()
            .map(|it| finding(view, it))
            .collect(),
        cleared: (view.report.cleared.iter())
            .map(|it| Cleared {
                range: range(view, &it.place),
                reason: it.reason,
                because: it.because,
            })
            .collect(),
        skipped: skipped(view),
        unread: &view.project.unread,
        summary: Summary {
            files: view.checked_files(),
            errors: view.report.count(Level::Error),
            warnings: view.report.count(Level::Warning),
            notes: view.report.count(Level::Note),
            left_out: view.project.left_out,
            excluded: view.project.excluded,
            suppressed: view.report.suppressed.len(),
            baselined: view.report.baselined,
            outside_jobs: view.report.outside_jobs,
            stale_baseline_entries: view.report.stale,
        },
    };
    super::text::write_json(&report, out)
}

pub fn finding<'a>(view: &'a View, finding: &'a check::Finding) -> Finding<'a> {
    let labelled = |place| labelled(view, place);
    Finding {
        lint: finding.lint,
        family: &view.catalog.page(finding.lint).family,
        level: finding.level,
        because: finding.because,
        score: finding.score.as_ref().filter(|_| view.show_scores),
        pattern: finding.pattern,
        consequence: finding.consequence,
        jobs: &finding.jobs,
        message: &finding.message,
        help: &finding.help,
        fingerprint: &finding.fingerprint,
        range: range(view, &finding.place),
        trace: finding.trace.iter().map(labelled).collect(),
        also: finding.also.iter().map(labelled).collect(),
        repair: view.repairs.of(finding).map(|repair| Repair {
            description: &repair.description,
            edits: (repair.edits.iter())
                .map(|(place, text)| Edit {
                    range: range(view, place),
                    text,
                })
                .collect(),
        }),
    }
}

pub fn labelled<'a>(view: &'a View, place: &'a check::Place) -> Labelled<'a> {
    Labelled {
        range: range(view, place),
        label: &place.label,
    }
}

pub fn skipped<'a>(view: &'a View) -> Vec<Skipped<'a>> {
    let files = view.project.skipped.iter().map(|it| Skipped {
        path: &it.path,
        reason: &it.reason,
    });
    files.collect()
}

pub fn range<'a>(view: &'a View, place: &check::Place) -> Range<'a> {
    Range {
        path: view.path(place),
        line: place.start.line,
        column: place.start.column,
        end_line: place.end.line,
        end_column: place.end.column,
    }
}
