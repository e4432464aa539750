//! Removes the findings that a comment allows, and reports the comments that allow nothing.

use rustc_hash::FxHashMap;

use super::directives::{self, Directive, Scope};
use super::{Finding, Place, fingerprint};
use crate::catalog::{Catalog, Level, Lint};
use crate::ir::{File, FileId};
use crate::project::Project;
use crate::rules;

/// One lint of one comment.
struct Suppression<'a> {
    directive: &'a Directive<'a>,
    name: &'a str,
    /// The lint, or why the comment has no effect.
    lint: Result<Lint, String>,
    is_used: bool,
}

type ByFile<'a> = FxHashMap<FileId, Vec<Suppression<'a>>>;

/// Returns the findings that were removed.
pub fn apply(findings: &mut Vec<Finding>, project: &Project, catalog: &Catalog) -> Vec<Finding> {
    let directives: Vec<(&File, Vec<Directive>)> = (project.files.iter().zip(&project.sources))
        .map(|(file, source)| (file, directives::find(source, file)))
        .filter(|it| !it.1.is_empty())
        .collect();
    let mut by_file: ByFile = (directives.iter())
        .map(|(file, found)| (file.id, found.iter().flat_map(suppressions).collect()))
        .collect();
    let removed = (findings.extract_if(.., |it| suppress(it, &mut by_file))).collect();

    let mut unused: Vec<Finding> = (directives.iter())
        .flat_map(|(file, _)| by_file[&file.id].iter().map(move |it| (it, *file)))
        .filter_map(|(suppression, file)| unused(suppression, file, project, catalog))
        .collect();
    unused.retain(|it| !suppress(it, &mut by_file));
    findings.extend(unused);
    removed
}

fn suppressions<'a>(directive: &'a Directive<'a>) -> impl Iterator<Item = Suppression<'a>> {
    let names = directive
        .lints
        .unwrap_or_default()
        .split(',')
        .map(str::trim);
    names.map(move |name| Suppression {
        directive,
        name,
        lint: match name.parse() {
            _ if name.is_empty() => Err("this suppression names no lint".into()),
            Ok(_) if !directive.has_reason => Err(format!(
                "this suppression of `{name}` gives no reason, so it has no effect"
            )),
            parsed => parsed,
        },
        is_used: false,
    })
}

/// Whether a comment allows the finding. Each one that does is marked as used.
fn suppress(finding: &Finding, by_file: &mut ByFile) -> bool {
    let mut is_allowed = false;
    for place in finding.places() {
        // A wide scope must not hide the faults of other code that only pass through it.
        let is_entry = *place == finding.place;
        let is_read = finding.trace.first() == Some(place);
        for suppression in by_file.get_mut(&place.file).into_iter().flatten() {
            let covers = match &suppression.directive.scope {
                Scope::Lines(lines) => lines.contains(&place.start.line),
                Scope::Function(lines) => {
                    lines.contains(&place.start.line) && (is_entry || is_read)
                }
                Scope::File => is_entry,
            };
            // What a comment was written for may be a note by now, perhaps of a better fitting lint.
            suppression.is_used |=
                covers && finding.level == Level::Note && suppression.lint.is_ok();
            if covers && suppression.lint == Ok(finding.lint) {
                (suppression.is_used, is_allowed) = (true, true);
            }
        }
    }
    is_allowed
}

fn unused(it: &Suppression, file: &File, project: &Project, catalog: &Catalog) -> Option<Finding> {
    let source = &project.sources[file.id.index()];
    // Its finding may lie in the part of the file that could not be read.
    let is_partial = || project.skipped.iter().any(|it| it.path == source.path);
    let (message, help) = match &it.lint {
        _ if it.is_used || it.directive.is_doubtful => return None,
        Ok(lint) if *lint == Lint::UnusedSuppression || is_partial() => return None,
        Ok(lint) => (
            format!("this suppression matches no `{lint}` finding"),
            "remove it, or move it to the line that the finding points at",
        ),
        Err(problem) => (problem.clone(), "write `asof: allow(LINT): reason`"),
    };
    let (lint, span) = (Lint::UnusedSuppression, it.directive.span);
    let place = Place {
        file: file.id,
        span,
        start: source.position(span.start),
        end: source.position(span.end),
        label: "this allows nothing".into(),
    };
    Some(Finding {
        lint,
        level: catalog.page(lint).level,
        because: "unused-suppression",
        score: None,
        pattern: "",
        consequence: rules::consequence(lint, false),
        jobs: Vec::new(),
        column: None,
        aliases: fingerprint::Aliases::default(),
        message,
        help: help.into(),
        fingerprint: fingerprint::digest(&[lint.name(), &file.path, it.name]),
        trace: vec![place.clone()],
        place,
        also: Vec::new(),
        folded: 0,
    })
}
