//! Chooses the repairs that can be made together.

use std::collections::{BTreeMap, BTreeSet};

use super::render::render;
use super::threading::Threading;
use super::threading::code::{Code, Corrections};
use super::workspace::Workspace;
use crate::fix::Options;
use crate::fix::eligibility::Eligibility;
use crate::fix::loops::Loops;
use crate::fix::refusal::Refusal;
use crate::fix::splice::Edits;
use crate::ir::Node;
use crate::resolve::Program;

pub struct Planner<'p, 'w> {
    pub workspace: &'w Workspace,
    pub program: &'p Program<'w>,
    pub eligibility: &'p Eligibility<'w>,
    pub options: &'p Options,
}

#[derive(Default)]
pub struct Plan {
    /// For each finding by its index: what is done, or why nothing is.
    pub outcomes: BTreeMap<usize, Result<String, Refusal>>,
    pub edits: Edits,
    /// The names of the functions whose signature changes.
    pub changed: BTreeSet<String>,
    /// Those of them that a library exports.
    pub exported: BTreeSet<String>,
    pub corrections: Corrections,
}

impl Plan {
    pub fn repaired(&self) -> Vec<usize> {
        let outcomes = self.outcomes.iter();
        outcomes.filter(|it| it.1.is_ok()).map(|it| *it.0).collect()
    }
}

impl Planner<'_, '_> {
    pub fn plan_all(&self) -> Plan {
        self.plan(
            &Vec::from_iter(0..self.eligibility.candidates.len()),
            Corrections::new(),
        )
    }

    pub fn plan(&self, findings: &[usize], corrections: Corrections) -> Plan {
        let texts = self.workspace.editables.iter().map(|it| &*it.text);
        let code = Code {
            workspace: self.workspace,
            program: self.program,
            options: self.options,
            eligibility: self.eligibility,
            corrections: &corrections,
            families: Default::default(),
            loops: Loops::new(self.program, texts.collect(), |it| {
                self.workspace.is_test(it)
            }),
        };
        let mut whole = Threading::default();
        let mut add = |index: usize| {
            let threading = Threading::of(self.eligibility.candidate(index)?, &code)?;
            let merged = whole.merged(&threading);
            let place = |it| self.workspace.place(it);
            (self.eligibility).ensure_none_frozen(|it| merged.route.freezes(it), place)?;
            whole = merged;
            Ok(threading.describe())
        };
        let outcomes = findings.iter().map(|&it| (it, add(it))).collect();
        let edits = render(&whole, &code);
        let name = |root: &Node| Some(root.function()?.name.clone());
        let exported = whole.exported(&code).iter().filter_map(name).collect();
        Plan {
            outcomes,
            edits,
            changed: whole.route.changed.keys().filter_map(name).collect(),
            exported,
            corrections: corrections.clone(),
        }
    }
}
