//! Puts a plan on disk, and keeps the repairs that compile.

mod cargo;
mod compiler;

use anyhow::Result;

use super::plan::{Plan, Planner};
use super::threading::code::{Correction, Corrections};
use super::workspace::Workspace;
use crate::fix::change::Changes;
use crate::fix::disk::Disk;
use crate::fix::refusal::Refusal;
use crate::fix::splice::{Edit, Edits, original_offset};
use cargo::Problem;
use compiler::{Compiler, Subject};

/// How often a set of repairs is planned anew with what the compiler said. It reports callees,
/// captures and imports in separate passes, and a library before its users.
const ROUNDS: usize = 6;

/// Compiles the packages that `added` touches, first with the changes `before` and then with `after`.
pub fn try_out(
    before: &Changes,
    after: &Changes,
    added: &Changes,
    workspace: &Workspace,
    disk: &mut Disk,
) -> Result<Result<(), Refusal>> {
    let files = added.keys().filter_map(|it| workspace.file_at(it));
    let subjects = Vec::from_iter(files.filter_map(|file| {
        let editable = &workspace.editables[file.id.index()];
        let package = &workspace.packages[editable.membership.package];
        Some(Subject {
            manifest: package.manifest.as_deref()?,
            name: &package.name,
            features_matter: package.has_features,
            examples_matter: false,
        })
    }));
    if subjects.is_empty() {
        return Ok(Err(Refusal::NoManifest));
    }
    let in_rust = |all: &Changes| {
        all.clone()
            .into_iter()
            .filter(|it| workspace.file_at(&it.0).is_some())
            .collect()
    };
    disk.set(&in_rust(before))?;
    let compiler = Compiler::before_edits(&subjects)?;
    disk.set(&in_rust(after))?;
    let problem = compiler.new_problems()?.into_iter().next();
    Ok(problem.map_or(Ok(()), |it| Err(Refusal::BrokeBuild(it.message))))
}

impl Planner<'_, '_> {
    /// Returns what is on disk in the end.
    pub fn apply(&self, plan: Plan, disk: &mut Disk, notes: &mut Vec<String>) -> Result<Plan> {
        disk.ensure_clean(&self.workspace.changes(&plan.edits))?;
        let compiler = self.compiler_for(&plan)?;
        notes.extend_from_slice(&compiler.notes);
        self.apply_checked(plan, &compiler, disk)
    }

    /// Compiles what the plan can affect, as it is now.
    fn compiler_for(&self, plan: &Plan) -> Result<Compiler> {
        let editables = &self.workspace.editables;
        let edited = plan
            .edits
            .keys()
            .map(|&it| editables[it].membership.package);
        let affected = self.workspace.with_dependents(edited);
        let features_matter = editables.iter().enumerate().any(|(index, editable)| {
            let named = editable
                .outline
                .words
                .iter()
                .filter(|it| it.call_end.is_some() && plan.changed.contains(&*it.name))
                .map(|it| it.span);
            let edits = plan.edits.get(&index).into_iter().flatten();
            let edited = edits.map(Edit::span);
            named.chain(edited).any(|it| editable.is_conditional(it))
        });
        let subjects = affected.into_iter().filter_map(|index| {
            let package = &self.workspace.packages[index];
            let mut own = editables.iter().filter(|it| it.membership.package == index);
            Some(Subject {
                manifest: package.manifest.as_deref()?,
                name: &package.name,
                features_matter: package.has_features && features_matter,
                examples_matter: own.any(|it| plan.exported.iter().any(|name| it.documents(name))),
            })
        });
        Compiler::before_edits(&Vec::from_iter(subjects))
    }

    /// Leaves the largest part of the plan that was found to compile on disk, and returns it.
    fn apply_checked(&self, mut plan: Plan, compiler: &Compiler, disk: &mut Disk) -> Result<Plan> {
        let mut kept = Plan::default();
        let mut pending = vec![plan.repaired()];
        while let Some(group) = pending.pop() {
            let findings = [kept.repaired(), group.clone()].concat();
            match (
                self.attempt(&findings, kept.corrections.clone(), compiler, disk)?,
                &group[..],
            ) {
                (Ok(larger), _) => {
                    plan.outcomes.extend(larger.outcomes.clone());
                    kept = larger;
                }
                (Err(message), [only]) => {
                    let refusal = Refusal::BrokeBuild(message);
                    plan.outcomes.insert(*only, Err(refusal));
                }
                (Err(_), _) => pending.extend(
                    group
                        .chunks(group.len().div_ceil(2))
                        .rev()
                        .map(<[usize]>::to_vec),
                ),
            }
        }
        disk.set(&self.workspace.changes(&kept.edits))?;
        kept.outcomes = plan.outcomes;
        Ok(kept)
    }

    /// The plan for these findings if it can be made to compile, or else the compiler's message.
    fn attempt(
        &self,
        findings: &[usize],
        mut corrections: Corrections,
        compiler: &Compiler,
        disk: &mut Disk,
    ) -> Result<Result<Plan, String>> {
        let mut message = String::new();
        for _ in 0..ROUNDS {
            let plan = self.plan(findings, corrections.clone());
            disk.set(&self.workspace.changes(&plan.edits))?;
            let problems = compiler.new_problems()?;
            let Some(first) = problems.first() else {
                return Ok(Ok(plan));
            };
            message = self.describe(first, &plan.edits);
            corrections.extend(
                problems
                    .iter()
                    .flat_map(|it| self.corrections(it, &plan.edits)),
            );
            if corrections == plan.corrections {
                break;
            }
        }
        Ok(Err(message))
    }

    fn corrections(&self, problem: &Problem, edits: &Edits) -> Vec<(Correction, usize, usize)> {
        let correction = match problem.code.as_str() {
            "E0061" => Correction::Callee,
            "E0373" => Correction::Capture,
            "unused_imports" => Correction::Import,
            _ => return Vec::new(),
        };
        let places = self.original_places(problem, edits).into_iter();
        let corrections = places.map(|(file, start, end)| match correction {
            Correction::Capture => (correction, file, start),
            _ => (correction, file, end),
        });
        corrections.collect()
    }

    fn describe(&self, problem: &Problem, edits: &Edits) -> String {
        let Some(&(file, start, _)) = self.original_places(problem, edits).first() else {
            return problem.message.clone();
        };
        let editable = &self.workspace.editables[file];
        format!("{} ({})", problem.message, editable.place(start))
    }

    /// Each place as a file's index and a range in its text before the edits.
    fn original_places(&self, problem: &Problem, edits: &Edits) -> Vec<(usize, usize, usize)> {
        let place = |(path, start, end): &(std::path::PathBuf, usize, usize)| {
            let file = self.workspace.file_at(path)?.id.index();
            let editable = &self.workspace.editables[file];
            let mark = editable
                .encoding
                .encode(&editable.text, [])
                .len()
                .saturating_sub(editable.text.len());
            let edits = edits.get(&file).map_or(&[][..], Vec::as_slice);
            let [start, end] =
                [start, end].map(|it| original_offset(edits, it.saturating_sub(mark)));
            Some((file, start, end))
        };
        problem.places.iter().filter_map(place).collect()
    }
}
