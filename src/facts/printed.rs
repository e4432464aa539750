//! Sentences that are a job's result. `Invoice 17 is overdue` is a message beside a job's rows, and
//! the row itself in a job that writes nothing else.

use super::Facts;
use super::actions::{self, Act, Action};
use super::input::{self, Input};
use crate::catalog::Role;
use crate::ir::{Kind, Node};
use crate::resolve::writes_before;

/// Whether the acts of a choice print the record at hand, in a small job that has no other output.
pub fn is_only_output<'a>(facts: &Facts<'_, 'a>, choice: Node<'a>, acts: &[Act<'a>]) -> bool {
    let is_round = |it: &Node| it.is_loop() || it.kind() == Kind::Closure;
    let Some(round) = choice.ancestors().find(is_round) else {
        return false;
    };
    let is_of_record = |it: Node<'a>| {
        it.variable().is_some()
            && writes_before(it).iter().all(|it| it.is_within(round))
            && input::of(facts, it) >= Input::Assumed
    };
    let prints_record = |it: &Act<'a>| {
        it.depth == 0
            && facts.program.role(it.at) == Some(Role::Print)
            && it
                .at
                .arguments()
                .flat_map(Node::descendants)
                .any(is_of_record)
    };
    facts.jobs.is_small() && acts.iter().any(prints_record) && !has_other_output(facts, choice)
}

/// Whether any function of the file, or one that calls this code, sends or gathers something.
fn has_other_output<'a>(facts: &Facts<'_, 'a>, inside: Node<'a>) -> bool {
    let own = inside
        .file
        .functions
        .iter()
        .map(|it| inside.file.node(it.root));
    let callers = facts.program.callers(inside.root());
    let roots = Vec::from_iter(own.chain(callers.iter().map(|it| it.root())));
    let is_output = |it: &Act<'a>| match it.action {
        Action::Emit | Action::Flush => true,
        Action::Collect => it.inner.root() == inside.root(),
        _ => false,
    };
    actions::of(facts, &roots).iter().any(is_output)
}
