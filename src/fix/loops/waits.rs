//! A job that waits, as for a file to arrive, must read the present afterwards, as it did before.

use super::{Loops, repeaters};
use crate::catalog::Words;
use crate::dataflow;
use crate::ir::{Kind, Node};
use crate::limits;

impl<'w> Loops<'_, 'w> {
    /// Whether the site's function may wait before it gets there, by itself or in a call.
    pub fn follows_wait(&self, site: Node<'w>) -> bool {
        // A closure that is kept in a variable may be called anywhere below.
        let is_kept = |it: Node| {
            it.kind() == Kind::Closure && it.parent().is_some_and(|it| it.kind() == Kind::Assign)
        };
        let runs_later = site.ancestors().any(is_kept);
        let is_earlier = |it: &Node<'w>| {
            let mut closures = it.ancestors().filter(|it| it.kind() == Kind::Closure);
            *it != site
                && (runs_later || it.span().end <= site.span().end)
                && closures.all(|it| site.is_within(it) || !is_spawned(it))
        };
        let calls = |code: Node<'w>| code.descendants().filter(|it| it.is_call());
        let earlier = Vec::from_iter(calls(site.root()).filter(is_earlier));
        let callees = |call: Node<'w>| self.bodies(call, 1);
        let reached = dataflow::reachable(
            earlier.iter().copied().flat_map(callees),
            limits::CALLERS,
            |root| calls(root).flat_map(callees).collect(),
        );
        let mut all = (earlier.into_iter()).chain(reached.states.into_iter().flat_map(calls));
        all.any(|it| self.is_wait(it))
    }

    /// A back-off between attempts, or a pause between pages, is part of the work instead.
    pub(super) fn is_wait(&self, call: Node<'w>) -> bool {
        let handles_failure = |it: Node| {
            it.kind() == Kind::Arm && it.parent().is_some_and(|it| it.kind() == Kind::Try)
        };
        let is_blocking = || {
            matches!(
                (call.kind(), call.name()),
                (Kind::Call, "input") | (Kind::Method, "wait")
            ) && self.program.targets(call).is_empty()
        };
        (self.waits_for_timer(call) || is_blocking())
            && !call.ancestors().any(handles_failure)
            && !repeaters(call).next().is_some_and(goes_through_portions)
    }
}

/// `for page in pages`, or `while attempts < 3`.
pub(super) fn goes_through_portions(repetition: Node) -> bool {
    let header = repetition.children().rev().skip(1);
    (header.flat_map(Node::descendants)).any(|it| Words::Portions.occur_in(it.name()))
}

fn is_spawned(closure: Node) -> bool {
    (closure.parent()).is_some_and(|it| Words::Spawns.occur_in(it.name()))
}
