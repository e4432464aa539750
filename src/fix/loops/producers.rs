//! Time passes between the rounds of a loop also if whatever makes its items waits or has no end.

use super::{Loops, repeaters};
use crate::catalog::Words;
use crate::dataflow::{self, Point};
use crate::ir::{Kind, Node, last_segment};
use crate::limits;
use crate::resolve::Meaning;

/// The methods by which a type of the project's is iterated.
const ITERATION_METHODS: [&str; 5] = ["next", "__next__", "__iter__", "__anext__", "__aiter__"];

impl<'w> Loops<'_, 'w> {
    /// Whether the items come from a generator, an iterator or a queue that waits or has no end.
    pub fn has_lasting_producer(&self, source: Node<'w>) -> bool {
        let is_ending = |it: Node| {
            let name = last_segment(it.name());
            it.is_call() && (Words::EndingAdapters.include(name) || name == "islice")
        };
        let mut all = self.producers(source, |_| false);
        all.any(|it| self.waits_for_item(it))
            || (self.producers(source, is_ending)).any(|it| self.never_ends(it))
    }

    /// `itertools.count()`, which like `0..` leaves it to the loop's body to end it.
    pub(super) fn counts_for_ever(&self, source: Node<'w>) -> bool {
        let is_count =
            |it: &Meaning| matches!(it, Meaning::External(path) if path == "itertools.count");
        let values = dataflow::values(self.program, source);
        (values.iter()).any(|it| it.is_call() && self.program.meaning(*it).iter().any(is_count))
    }

    /// `jobs.get()`, or the `jobs.get` in `iter(jobs.get, None)`.
    pub(super) fn reads_queue(&self, node: Node<'w>) -> bool {
        let is_queue = |queue: Node<'w>| {
            let mut values = dataflow::values(self.program, queue);
            values.retain(|it| it.is_call());
            (values.iter()).any(|it| it.name().ends_with("Queue"))
                || (self.program.type_of(queue).external_types()).any(|it| it.ends_with("Queue"))
        };
        matches!(node.kind(), Kind::Method | Kind::Field)
            && node.name() == "get"
            && node.child(0).is_some_and(is_queue)
    }

    /// The expressions that are asked for an item when the source is.
    fn producers(
        &self,
        source: Node<'w>,
        stops_at: impl Fn(Node<'w>) -> bool,
    ) -> impl Iterator<Item = Node<'w>> {
        let is_collected = |it: Node<'w>| {
            self.is_library_read(it)
                || it.kind() == Kind::Call && it.name() == "next"
                || self.text(it).starts_with('[')
        };
        let earlier = |point: Point<'w>| {
            let node = point.node;
            let yields = self.yields(node);
            let mut found = if stops_at(node) {
                Vec::new()
            } else if !yields.is_empty() {
                let inside = point.entering(node);
                let loops = yields.iter().flat_map(|it| repeaters(*it));
                let iterables = (loops.filter(|it| it.kind() == Kind::For)).map(|it| it.child(1));
                let delegates =
                    (yields.iter()).filter(|it| self.text(**it).starts_with("yield from"));
                let sources = iterables.chain(delegates.map(|it| it.child(0)));
                sources.flatten().map(|it| inside.at(it)).collect()
            } else if node.is_call() && self.program.callees(node).is_empty() {
                node.children().map(|it| point.at(it)).collect()
            } else if node.binder().is_some_and(|it| it.kind() == Kind::For) {
                // An item of another loop has been produced already.
                Vec::new()
            } else {
                dataflow::definitions(self.program, point)
            };
            found.retain(|it| !is_collected(it.node));
            found
        };
        let start = (!is_collected(source)).then(|| Point::new(source));
        let reached = dataflow::reachable(start, limits::LINEAGE, earlier);
        reached.states.into_iter().map(|it| it.node)
    }

    fn waits_for_item(&self, producer: Node<'w>) -> bool {
        let waits = |code: Node<'w>| {
            code.descendants().any(|it| {
                self.is_wait(it)
                    || self.receives_for_ever(it)
                    || self.callee_waits(it, limits::ACTION_DEPTH)
            })
        };
        let is_iterated = |it: &Node<'w>| {
            (it.function()).is_some_and(|it| ITERATION_METHODS.contains(&it.name.as_str()))
        };
        let mut code = Vec::from_iter(self.yields(producer).into_iter().map(Node::root));
        code.dedup();
        match producer.kind() {
            // `repeat_with(|| sleep(PAUSE))`
            Kind::Closure => return self.always_waits_in_closure(producer),
            // `iter(poll, None)`
            Kind::Path | Kind::Field => {
                code.extend(self.program.callees(producer).iter().map(|it| it.root));
            }
            _ => {}
        }
        if let Some(Meaning::Type(class)) = self.program.type_of(producer).head() {
            let methods = self.program.functions_of(*class).iter().copied();
            code.extend(methods.filter(is_iterated));
        }
        code.into_iter().any(waits) || self.receives_for_ever(producer)
    }

    fn always_waits_in_closure(&self, closure: Node<'w>) -> bool {
        (closure.last_child()).is_some_and(|it| self.always_waits(it, limits::ACTION_DEPTH))
    }

    fn never_ends(&self, producer: Node<'w>) -> bool {
        let is_endless = |it: Node<'w>| match it.kind() {
            Kind::While => self.runs_until_stopped(it),
            Kind::For => {
                it.child(1).is_some_and(|it| self.counts_for_ever(it)) && !self.has_exit(it)
            }
            _ => false,
        };
        // `"-".repeat(3)` and `repeat(row, 3)` end.
        let repeats = self.is_library_call(producer, Words::EndlessIterators)
            && producer.children().len() == 1;
        repeats || (self.yields(producer).into_iter().flat_map(repeaters)).any(is_endless)
    }

    /// The `yield`s of the generator that the node calls.
    fn yields(&self, call: Node<'w>) -> Vec<Node<'w>> {
        let parts = self.bodies(call, 1).flat_map(Node::descendants);
        parts.filter(|it| it.kind() == Kind::Yield).collect()
    }

    pub(super) fn text(&self, node: Node) -> &str {
        &self.texts[node.file.id.index()][node.span().range()]
    }
}
