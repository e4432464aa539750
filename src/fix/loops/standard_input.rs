//! The loops that take their items from standard input.

use rustc_hash::FxHashMap;

use super::{Loops, repeaters, unconditional_parts};
use crate::catalog::{Fact, Role, Words};
use crate::dataflow::{self, Edge, Point, Step};
use crate::ir::{Kind, Node, last_segment};
use crate::limits;

impl<'w> Loops<'_, 'w> {
    /// Whether the site runs for each line of standard input as it arrives. That input may be a file
    /// or a pipe that stays open for days, so one reading at the start cannot serve.
    pub fn follows_standard_input(&self, site: Node<'w>) -> bool {
        let sources = loop_sources(site);
        let origins = dataflow::reachable(sources.map(Point::new), limits::LINEAGE, |point| {
            let node = point.node;
            let is_whole = self.is_library_read(node);
            if is_whole || self.text(node).starts_with('[') {
                return Vec::new();
            }
            let assigned = node.binder().filter(|it| it.kind() == Kind::Assign);
            let channel = assigned.and_then(|it| it.child(1));
            if let Some(channel) = channel.filter(|it| self.program.plays(*it, Role::Channel)) {
                return self.sent_into(channel).map(Point::new).collect();
            }
            let defined = dataflow::definitions(self.program, point);
            let repetition = node.binder().filter(|it| it.kind() == Kind::For);
            let parts = node.children().chain(repetition.and_then(|it| it.child(1)));
            match defined.is_empty() {
                true => parts.map(|it| point.at(it)).collect(),
                false => defined,
            }
        });
        // `command.stdin(pipe)` and `child.stdin` belong to another process.
        origins.states.iter().map(|it| it.node).any(|it| {
            let is_of_variable = it.chain().last().is_some_and(|it| it.variable().is_some());
            Words::StandardInput.include(last_segment(it.name()))
                && matches!(it.kind(), Kind::Path | Kind::Field | Kind::Call)
                && !is_of_variable
        })
    }

    /// What a function of the project's reads is seen in its body, even if it is called `read`.
    pub(super) fn is_library_read(&self, node: Node<'w>) -> bool {
        node.is_call()
            && Words::WholeReads.include(last_segment(node.name()))
            && self.program.callees(node).is_empty()
    }

    /// The values that are sent into a channel, and the sources of the loops that send them.
    fn sent_into(&self, channel: Node<'w>) -> impl Iterator<Item = Node<'w>> {
        let sent = self.sent.get_or_init(|| {
            let nodes = self.program.files.iter().flat_map(|it| it.nodes());
            let sends = nodes
                .filter(|it| it.kind() == Kind::Method && self.program.knows(Fact::Sends, *it));
            let mut sent = FxHashMap::<_, Vec<_>>::default();
            for value in sends.filter_map(|it| it.arguments().next()) {
                for step in dataflow::successors(self.program, Point::new(value)) {
                    if let Step::Move(to, Edge::Sent(_)) = step {
                        sent.entry(to.node).or_default().push(value);
                    }
                }
            }
            sent
        });
        let values = sent.get(&channel).into_iter().flatten();
        values.flat_map(|&it| loop_sources(it).chain([it]))
    }
}

/// What the loops and closures around the site take their items from.
fn loop_sources(site: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    repeaters(site).flat_map(|it| match (it.kind(), it.child(0), it.child(1)) {
        (Kind::For, _, iterable) => Vec::from_iter(iterable),
        (Kind::While, Some(test), Some(body)) if test.kind() == Kind::Boolean(true) => {
            Vec::from_iter(unconditional_parts(body).filter(|it| it.is_call()))
        }
        (Kind::While, test, _) => Vec::from_iter(test),
        _ => Vec::from_iter(it.parent().and_then(Node::receiver)),
    })
}
