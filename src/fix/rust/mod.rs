//! The backend for Rust: threads an as-of time from `main` to the reads.
//!
//! `threading` finds the way through `workspace`, and `render` writes the edits. `plan` joins those
//! steps, and `apply` tries the result on the compiler.

mod apply;
mod clocks;
mod drivers;
mod plan;
mod render;
mod threading;
mod workspace;

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::Result;

use super::disk::Disk;
use super::eligibility::{self, Chain, Eligibility};
use super::{Analysis, Options, Refusal, Repairs};
use crate::check::Finding;
use crate::ir::{Language, Node};
use crate::resolve::Program;
pub use apply::try_out;
use clocks::{Clock, Read};
use plan::Planner;
pub use threading::in_scope::visible_variables;
use workspace::Workspace;

pub fn workspace_of(findings: &[&Finding], analysis: Analysis, here: &Path) -> Workspace {
    let path = |it: &&Finding| &analysis.project.sources[it.place.file.index()].absolute;
    let files = BTreeSet::from_iter(findings.iter().map(path).cloned());
    match files.is_empty() {
        true => Workspace::default(),
        false => Workspace::around(&Vec::from_iter(files), here),
    }
}

/// Unless the options forbid it, the repairs are on the disk afterwards, and have compiled.
pub(super) fn repair(
    findings: &[&Finding],
    analysis: Analysis,
    workspace: &Workspace,
    options: &Options,
    disk: &mut Disk,
    notes: &mut Vec<String>,
) -> Result<Repairs> {
    let planner = Planner {
        workspace,
        program: &Program::new(&workspace.files, analysis.facts.program.catalog),
        eligibility: &assess(findings, analysis, workspace),
        options,
    };
    let mut plan = planner.plan_all();
    if options.compiles() && !plan.edits.is_empty() {
        plan = planner.apply(plan, disk, notes)?;
    }
    Ok(Repairs {
        changes: workspace.changes(&plan.edits),
        outcomes: plan.outcomes,
    })
}

/// Whether a value whose written type mentions these paths can take the place of the read.
pub fn has_type_of<'a>(read: Node<'a>, types: &[&str], program: &Program<'a>) -> bool {
    let read = Read::at(read, program).filter(|it| it.replacement == "$" && it.clock.is_copy());
    read.is_some_and(|it| Clock::of_type(types) == Some(it.clock))
}

/// The eligibility of the findings, with the workspace's nodes in place of the project's.
fn assess<'a, 'w>(
    findings: &[&Finding],
    analysis: Analysis<'_, 'a>,
    workspace: &'w Workspace,
) -> Eligibility<'w> {
    let in_workspace = |node: Node<'a>| {
        let source = analysis.source(node);
        let is_same = |it: &Node| {
            it.span() == node.span()
                && std::mem::discriminant(&it.kind()) == std::mem::discriminant(&node.kind())
                && it.function().is_some()
                && workspace.editable(*it).text == source.text
        };
        let file = workspace.file_at(&source.absolute);
        (file.and_then(|it| it.nodes().find(is_same))).ok_or_else(|| Refusal::OffLimits {
            path: source.path.clone(),
            because: "no target of its package includes with `mod`",
        })
    };
    let mut eligibility = eligibility::assess(findings, Language::Rust, analysis);
    let is_unknown = |it: &Chain<'a>| Read::at(it[0], analysis.facts.program).is_none();
    for candidate in &mut eligibility.candidates {
        if let Some(it) = candidate.iter().find(|it| it.chains.iter().any(is_unknown)) {
            *candidate = Err(Refusal::NotAReading(it.help.clone()));
        }
    }
    eligibility.translate(in_workspace)
}
