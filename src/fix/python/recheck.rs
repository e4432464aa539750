//! Analyses the repaired code again, in memory, in place of a compiler.

use std::collections::BTreeSet;

use super::code::{Modules, copy, lowered};
use super::entries::as_of_parameter;
use super::threading::Threading;
use crate::catalog::{Level, Lint};
use crate::check;
use crate::fix::Analysis;
use crate::fix::change::{Change, Changes, place};
use crate::fix::threading::title;
use crate::ir::{FileId, Node};
use crate::lower::python::outline;
use crate::project::{Project, Source};
use crate::resolve::Program;

/// The first file that the changes harm, and how.
pub fn problem(
    changes: &Changes,
    threading: &Threading,
    modules: &Modules,
    analysis: Analysis,
) -> Option<(FileId, String)> {
    let (before, catalog) = (&modules.project, analysis.facts.program.catalog);
    let files = || before.files.iter().zip(&before.sources);
    let changed =
        || files().filter_map(|(file, source)| Some((file.id, changes.get(&source.absolute)?)));
    changed().next()?;
    for (file, change) in changed() {
        if change.has_overlap() || outline::of(&change.edited_text()).is_err() {
            return Some((file, format!("{} would not parse", change.path)));
        }
    }
    let project = |count: usize, changes: &Changes| {
        let text = |it: &Source| {
            changes
                .get(&it.absolute)
                .map_or(it.text.clone(), Change::edited_text)
        };
        let sources = files()
            .take(count)
            .map(|(file, it)| (copy(it, text(it)), file.path.clone(), file.realm));
        lowered(sources.collect())
    };

    let after = project(usize::MAX, changes);
    let program = Program::new(&after.files, catalog);
    let functions = threading.route.changed_functions();
    let functions = BTreeSet::from_iter(functions.map(|it| (it.file.id, title(it))));
    let roots = after
        .files
        .iter()
        .flat_map(|file| file.functions.iter().map(|it| file.node(it.root)));
    for root in roots.filter(|it| {
        as_of_parameter(*it).is_some() && functions.contains(&(it.file.id, title(*it)))
    }) {
        let lacks = |it: &&Node| it.is_call() && !it.arguments().any(|it| it.is_keyword("as_of"));
        if let Some(call) = program.callers(root).iter().find(lacks) {
            let source = &before.sources[call.file.id.index()];
            let (change, offset) = (changes.get(&source.absolute), call.span().start as usize);
            let offset = change.map_or(offset, |it| it.offset_before(offset));
            let place = place(&source.path, &source.text, offset);
            return Some((
                call.file.id,
                format!("the call at {place} would lack `as_of`"),
            ));
        }
    }

    let errors = |project: &Project| {
        let mut counts = vec![0; modules.first_test];
        let findings = check::check_all(project, catalog).findings.into_iter();
        for finding in findings.filter(|it| it.level == Level::Error && it.lint != Lint::Untraced) {
            counts[finding.place.file.index()] += 1;
        }
        counts
    };
    let [old, new] = [&Changes::new(), changes].map(|it| errors(&project(modules.first_test, it)));
    let worse = (0..old.len()).find(|&it| new[it] > old[it])?;
    let path = &before.sources[worse].path;
    Some((
        FileId(worse as u32),
        format!("{path} would have more errors than before"),
    ))
}
