//! Tests pass source text to [`check`]. A comment that starts with `~` is what its line expects:
//! `//~ wall-clock-stamp` for an error, `//~ wall-clock-stamp warning` or `//~ cleared pacing`.
//! Every finding must be marked; cleared uses need not be.

mod advice;
mod cases;
mod catalog;
mod configuration;
mod cursors;
mod defaults;
mod jvm;
mod large;
mod levels;
mod links;
mod messages;
mod order;
mod properties;
mod purposes;
mod python;
mod reach;
mod rust;
mod scores;
mod shell;
mod sql;
mod values;
mod windows;
mod zones;

use std::collections::BTreeSet;
use std::sync::LazyLock;

use super::{Place, Report};
use crate::catalog::Catalog;
use crate::project::Project;

/// Without weights every score is 50, which sets no level. So new weights change only `scores`.
static CATALOG: LazyLock<Catalog> = LazyLock::new(|| {
    let mut catalog = Catalog::built_in().unwrap();
    catalog.weights.clear();
    catalog
});

/// Checks Rust text.
#[track_caller]
pub fn check(text: &str) {
    check_files(&[("lib.rs", text)]);
}

#[track_caller]
pub fn check_python(text: &str) {
    check_files(&[("job.py", text)]);
}

/// Checks Rust text, in which no clock use may be cleared.
#[track_caller]
pub fn check_with_none_cleared(text: &str) {
    check(text);
    assert!(report(&[("lib.rs", text)]).cleared.is_empty());
}

#[track_caller]
pub fn check_files(files: &[(&str, &str)]) {
    let problems = mismatches(files);
    assert!(problems.is_empty(), "\n{}", problems.join("\n"));
}

pub fn report(files: &[(&str, &str)]) -> Report {
    super::check(&Project::in_memory(files), &CATALOG)
}

fn mismatches(files: &[(&str, &str)]) -> Vec<String> {
    let report = report(files);
    let line = |place: &Place, what: String| (place.file.index(), place.start.line, what);
    let found: BTreeSet<_> = (report.findings.iter())
        .map(|it| {
            line(
                &it.place,
                format!("{} {}", it.lint, it.level).replace(" error", ""),
            )
        })
        .collect();
    let cleared: BTreeSet<_> = (report.cleared.iter())
        .map(|it| line(&it.place, format!("cleared {}", it.reason)))
        .collect();
    let mut expected = BTreeSet::new();
    for (file, (_, text)) in files.iter().enumerate() {
        for (index, line) in text.lines().enumerate() {
            let mark = ["//~ ", "#~ ", "--~ "]
                .iter()
                .find_map(|it| line.split_once(it));
            let marks = mark.into_iter().flat_map(|(_, marks)| marks.split(", "));
            expected.extend(marks.map(|it| (file, index + 1, it.trim().to_owned())));
        }
    }
    let describe = |problem: &str, (file, line, what): &(usize, usize, String)| {
        let (path, text) = files[*file];
        let is_here = |it: &Place| (it.file.index(), it.start.line) == (*file, *line);
        let findings = report.findings.iter().filter(|it| is_here(&it.place));
        let cleared = report.cleared.iter().filter(|it| is_here(&it.place));
        let here: Vec<String> = (findings.map(|it| format!("{} {}", it.pattern, it.because)))
            .chain(cleared.map(|it| format!("cleared {} {}", it.reason, it.because)))
            .collect();
        let code = text.lines().nth(line - 1).unwrap().trim();
        format!("{path}:{line}: {problem} `{what}` {here:?}: {code}")
    };
    let missing = expected
        .difference(&found)
        .filter(|it| !cleared.contains(it));
    (missing.map(|it| describe("missing", it)))
        .chain(
            found
                .difference(&expected)
                .map(|it| describe("unexpected", it)),
        )
        .collect()
}
