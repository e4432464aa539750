//! Chooses the clock reads that matter to the files being edited.
//!
//! Following every read is most of the time that a large project takes. A draft follows only these,
//! so the edited files are answered first. The whole analysis then runs, and has the last word.

use std::collections::BTreeSet;
use std::path::PathBuf;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::{Node, Span};
use crate::project::Project;
use crate::resolve::Program;
use crate::rules::Judged;

/// Where each read went in the last whole analysis, by its file and span.
#[derive(Default)]
pub struct Reaches(FxHashMap<(PathBuf, Span), Reach>);

#[derive(Default)]
struct Reach {
    /// The files on its ways to harm, where a suppression or a related read may stand.
    files: FxHashSet<PathBuf>,
    /// The functions that may return it to a call that has just been typed, by file and name.
    helpers: FxHashSet<(PathBuf, String)>,
}

impl Reaches {
    pub fn of<'a>(flows: &[Judged<'a>], program: &Program<'a>, project: &Project) -> Self {
        let path = |node: Node| &project.sources[node.file.id.index()].absolute;
        let mut reaches = Self::default();
        for flow in flows {
            let read = flow.steps[0].node;
            let reach = reaches
                .0
                .entry((path(read).clone(), read.span()))
                .or_default();
            if flow.verdict.level().is_some() {
                let nodes = flow.steps.iter().map(|it| it.node).chain([flow.end]);
                reach.files.extend(nodes.map(path).cloned());
            }
            // A new call of the entry's own function makes no new entry, unless it is the first call.
            let is_returned =
                |it: &Node<'a>| *it != flow.entry || program.callers(it.root()).is_empty();
            let helpers = flow.uses().filter(is_returned);
            (reach.helpers).extend(helpers.filter_map(|it| function_of(it, project)));
        }
        reaches
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }

    /// A test of whether a read is in an edited file, reaches one, or is in a helper that one calls.
    pub fn concerning<'a>(
        &'a self,
        edited: &'a BTreeSet<PathBuf>,
        program: &Program,
        project: &'a Project,
    ) -> impl Fn(Node) -> bool + use<'a> {
        let files = program.files.iter().zip(&project.sources);
        let files = files.filter(|it| edited.contains(&it.1.absolute));
        let mut called = FxHashSet::default();
        for node in files.flat_map(|it| it.0.nodes()) {
            for target in program.targets(node).iter() {
                let overrides = program.overrides(target.root);
                let roots = overrides.iter().chain([&target.root]);
                called.extend(roots.filter_map(|it| function_of(*it, project)));
            }
        }
        move |read| {
            let path = &project.sources[read.file.id.index()].absolute;
            // An unknown read is new: another program has changed its file since the last analysis.
            edited.contains(path)
                || self
                    .0
                    .get(&(path.clone(), read.span()))
                    .is_none_or(|reach| {
                        edited.iter().any(|it| reach.files.contains(it))
                            || !reach.helpers.is_disjoint(&called)
                    })
        }
    }
}

/// The function that holds a node, in terms that outlast an edit.
fn function_of(node: Node, project: &Project) -> Option<(PathBuf, String)> {
    let path = &project.sources[node.file.id.index()].absolute;
    Some((path.clone(), node.function()?.name.clone()))
}
