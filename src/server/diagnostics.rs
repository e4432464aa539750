//! Findings as the protocol's diagnostics.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};

use lsp_types::{
    Diagnostic, DiagnosticRelatedInformation, DiagnosticSeverity, Location, Position, Range, Uri,
};
use rustc_hash::FxHashMap;

use super::analysis::Analysis;
use super::documents::{Document, Documents};
use super::lines::Lines;
use super::uris;
use crate::catalog::Level;
use crate::check::{Finding, Place};
use crate::ir::FileId;

/// An analysis, with its places as the editor names them.
pub struct View<'a> {
    pub analysis: &'a Analysis,
    documents: &'a Documents,
    first_opened: &'a (Uri, PathBuf),
    files: Vec<OnceCell<(Uri, Lines<'a>)>>,
}

/// The diagnostics of each file that has any, in the project at `root`.
pub fn all(view: &View, root: &Path) -> FxHashMap<Uri, Vec<Diagnostic>> {
    let mut all: FxHashMap<Uri, Vec<Diagnostic>> = FxHashMap::default();
    let project = &view.analysis.live.project;
    for finding in &view.analysis.report.findings {
        let file = finding.place.file;
        let is_shown = match view.document(file) {
            Some(document) => document.root == root,
            None => finding.level != Level::Note,
        };
        if is_shown {
            let diagnostics = all.entry(view.uri(file).clone()).or_default();
            diagnostics.push(view.diagnostic(finding));
        }
    }
    for skipped in &project.skipped {
        if let Some(document) = view.documents.get(&skipped.absolute) {
            let diagnostics = all.entry(document.uri.clone()).or_default();
            diagnostics.push(of_skipped(&skipped.reason));
        }
    }
    all
}

/// A file without findings must not look clean if part of it was not read.
fn of_skipped(reason: &str) -> Diagnostic {
    let number = reason
        .strip_prefix("line ")
        .and_then(|it| it.split([':', ' ']).next());
    let line = number.and_then(|it| it.parse::<u32>().ok()?.checked_sub(1));
    let start = Position::new(line.unwrap_or(0), 0);
    Diagnostic {
        range: Range::new(start, start),
        severity: Some(DiagnosticSeverity::Information),
        code: Some(String::from("skipped").into()),
        source: Some("asof".into()),
        message: format!("this file is not analysed in full: {reason}").into(),
        ..Diagnostic::default()
    }
}

impl<'a> View<'a> {
    pub fn new(
        analysis: &'a Analysis,
        documents: &'a Documents,
        first_opened: &'a (Uri, PathBuf),
    ) -> Self {
        let files = analysis
            .live
            .project
            .sources
            .iter()
            .map(|_| OnceCell::new());
        Self {
            analysis,
            documents,
            first_opened,
            files: files.collect(),
        }
    }

    pub fn diagnostic(&self, finding: &Finding) -> Diagnostic {
        let replay = &self.analysis.live.catalog.page(finding.lint).replay;
        let (message, help) = (&finding.message, &finding.help);
        let related = finding.trace.iter().chain(&finding.also).map(|place| {
            let location = Location::new(self.uri(place.file).clone(), self.range(place));
            DiagnosticRelatedInformation::new(location, place.label.clone())
        });
        Diagnostic {
            range: self.range(&finding.place),
            severity: Some(match finding.level {
                Level::Error => DiagnosticSeverity::Error,
                Level::Warning => DiagnosticSeverity::Warning,
                Level::Note => DiagnosticSeverity::Hint,
            }),
            code: Some(finding.lint.to_string().into()),
            source: Some("asof".into()),
            message: format!("{message}\nin a replay: {replay}\nhelp: {help}").into(),
            related_information: Some(related.collect()),
            ..Diagnostic::default()
        }
    }

    pub fn range(&self, place: &Place) -> Range {
        self.lines(place.file).range(place.span)
    }

    pub fn uri(&self, file: FileId) -> &Uri {
        &self.file(file).0
    }

    pub fn lines(&self, file: FileId) -> &Lines<'a> {
        &self.file(file).1
    }

    fn document(&self, file: FileId) -> Option<&'a Document> {
        let source = &self.analysis.live.project.sources[file.index()];
        self.documents.get(&source.absolute)
    }

    fn file(&self, file: FileId) -> &(Uri, Lines<'a>) {
        let source = &self.analysis.live.project.sources[file.index()];
        self.files[file.index()].get_or_init(|| match self.document(file) {
            Some(document) => (document.uri.clone(), Lines::new(&document.text)),
            None => {
                let uri =
                    uris::beside(&self.first_opened.0, &self.first_opened.1, &source.absolute);
                (uri, Lines::new(&source.text))
            }
        })
    }
}
