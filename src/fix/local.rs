//! The repairs that lie within the file of their finding and change no signature. Reports carry
//! them, and an editor offers them. They are worked out from the project's texts in memory.

use std::collections::BTreeMap;

use super::splice::Edit;
use super::{Analysis, python, selection, sql};
use crate::catalog::Lint;
use crate::check::{Finding, Place};
use crate::ir::{FileId, Language, Span};
use crate::project::Source;

pub struct Repair {
    pub description: String,
    /// Places in the finding's file, in order and apart, each with its new text.
    pub edits: Vec<(Place, String)>,
}

#[derive(Default)]
pub struct Repairs(BTreeMap<(FileId, Span, Lint), Repair>);

impl Repairs {
    pub fn of(&self, finding: &Finding) -> Option<&Repair> {
        self.0.get(&key(finding))
    }
}

fn key(finding: &Finding) -> (FileId, Span, Lint) {
    (finding.place.file, finding.place.span, finding.lint)
}

/// `findings` must be all of a report's, before they are folded: a read that also serves one which
/// is missing counts as suppressed, and keeps the real clock.
pub fn repairs(findings: &[Finding], analysis: Analysis) -> Repairs {
    let mut all = Repairs::default();
    for language in [Language::Sql, Language::Python] {
        let is_wanted = |it: &&Finding| {
            matches!(it.lint, Lint::Stamp | Lint::Filter)
                && analysis.project.files[it.place.file.index()].language == language
                && it.is_selected(analysis.project)
                && selection::is_about_a_reading(it, analysis.project)
        };
        let own = Vec::from_iter(findings.iter().filter(is_wanted));
        let planned = match language {
            Language::Sql => sql::local(&own, analysis),
            _ => python::local(&own, analysis),
        };
        for (finding, mut repairs) in own.into_iter().zip(planned) {
            let source = &analysis.project.sources[finding.place.file.index()];
            let change = repairs
                .changes
                .remove(&source.absolute)
                .filter(|_| repairs.changes.is_empty());
            let description = repairs.outcomes.into_values().flatten().next();
            if let Some((change, description)) = change.zip(description) {
                let edits = joined(change.edits).into_iter();
                let edits = edits
                    .map(|it| (place(finding.place.file, source, it.span()), it.text))
                    .collect();
                all.0.insert(key(finding), Repair { description, edits });
            }
        }
    }
    all
}

/// Editors disagree on the order of edits that touch.
fn joined(edits: Vec<Edit>) -> Vec<Edit> {
    let join = |run: &[Edit]| {
        let text = String::from_iter(run.iter().map(|it| &*it.text));
        Edit::replace(run[0].range.start..run[run.len() - 1].range.end, text)
    };
    let runs = edits.chunk_by(|a, b| a.range.end == b.range.start);
    runs.map(join).collect()
}

fn place(file: FileId, source: &Source, span: Span) -> Place {
    Place {
        file,
        span,
        start: source.position(span.start),
        end: source.position(span.end),
        label: String::new(),
    }
}
