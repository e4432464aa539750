//! Tells a loop that works through its input from one that lasts as long as a service does.

mod polling;
mod producers;
mod standard_input;
mod waits;

use std::cell::OnceCell;

use rustc_hash::FxHashMap;

use crate::catalog::{Role, Words};
use crate::dataflow::{self, Point};
use crate::ir::{Kind, Node, Operator, last_segment};
use crate::limits;
use crate::resolve::{Meaning, Program};
pub use polling::Frequency;

pub struct Loops<'c, 'w> {
    program: &'c Program<'w>,
    /// The text of each file.
    texts: Vec<&'c str>,
    is_test: Box<dyn Fn(Node) -> bool + 'c>,
    has_service: OnceCell<bool>,
    /// The values that are sent into each channel.
    sent: OnceCell<FxHashMap<Node<'w>, Vec<Node<'w>>>>,
}

impl<'c, 'w> Loops<'c, 'w> {
    pub fn new(
        program: &'c Program<'w>,
        texts: Vec<&'c str>,
        is_test: impl Fn(Node) -> bool + 'c,
    ) -> Self {
        Self {
            program,
            texts,
            is_test: Box::new(is_test),
            has_service: OnceCell::new(),
            sent: OnceCell::new(),
        }
    }

    pub fn is_endless(&self, repetition: Node<'w>) -> bool {
        let header = repetition.child(usize::from(repetition.kind() == Kind::For));
        let Some((header, body)) = header.zip(repetition.last_child()) else {
            return false;
        };
        let mut calls = body
            .descendants()
            .filter(|it| it.is_call() || it.kind() == Kind::Race);
        let waits = |it: Node<'w>| {
            it.kind() == Kind::Race
                || self.is_library_call(it, Words::Sleeps)
                || self.is_library_call(it, Words::Serves)
                || self.callee_waits(it, limits::ACTION_DEPTH)
        };
        let is_open_range = header.kind() == Kind::Operator(Operator::Range)
            && self.texts[header.file.id.index()][header.span().range()].ends_with("..");
        if header.kind() == Kind::Boolean(true) || is_open_range || self.counts_for_ever(header) {
            return !self.has_exit(repetition)
                || self.is_menu(body)
                || calls.any(|it| waits(it) || self.receives_for_ever(it) || is_stop_flag(it));
        }
        let is_counted = repetition.kind() == Kind::For
            || matches!(
                header.kind(),
                Kind::Test | Kind::Operator(Operator::Less | Operator::Greater)
            );
        let is_retested = repetition.kind() == Kind::While;
        self.is_endless_source(header)
            || is_retested
                && header
                    .descendants()
                    .any(|it| self.callee_serves(it, limits::ACTION_DEPTH))
            || match is_counted {
                true => self.takes_samples(repetition, body),
                false => header.descendants().any(is_stop_flag) || calls.any(waits),
            }
    }

    /// A loop that waits in each round sees time pass, however few its rounds are. One over standard
    /// input reads the clock for each line anyway.
    fn takes_samples(&self, repetition: Node<'w>, body: Node<'w>) -> bool {
        !waits::goes_through_portions(repetition)
            && self.always_waits(body, limits::ACTION_DEPTH)
            && !self.follows_standard_input(body)
    }

    pub fn is_endless_recursion(&self, root: Node<'w>, calls: &[Node<'w>]) -> bool {
        calls.iter().any(|it| it.root() == root) && self.always_waits(root, limits::ACTION_DEPTH)
    }

    fn callee_waits(&self, call: Node<'w>, depth: u8) -> bool {
        self.callee_serves(call, depth)
            || self
                .bodies(call, depth)
                .any(|it| self.always_waits(it, depth - 1))
    }

    /// Whether a function of the project's that the call runs waits for the outside world.
    fn callee_serves(&self, call: Node<'w>, depth: u8) -> bool {
        let mut parts = self.bodies(call, depth).flat_map(unconditional_parts);
        parts.any(|it| self.is_library_call(it, Words::Serves) || self.callee_serves(it, depth - 1))
    }

    /// A wait under a condition or in a loop of its own is rather a back-off.
    fn always_waits(&self, code: Node<'w>, depth: u8) -> bool {
        unconditional_parts(code).any(|part| {
            self.waits_for_timer(part)
                || self
                    .bodies(part, depth)
                    .any(|it| self.always_waits(it, depth - 1))
        })
    }

    fn waits_for_timer(&self, call: Node<'w>) -> bool {
        self.is_library_call(call, Words::Sleeps) || self.is_library_call(call, Words::Ticks)
 // `stop.wait(60)`
 || call.name() == "wait" && self.program.role(call) == Some(Role::Sleep)
    }

    fn bodies(&self, call: Node<'w>, depth: u8) -> impl Iterator<Item = Node<'w>> {
        let callees = (depth > 0 && call.is_call()).then(|| self.program.callees(call));
        callees.into_iter().flatten().map(|it| it.root)
    }

    /// A loop that asks a person what to do runs for as long as they like.
    fn is_menu(&self, body: Node<'w>) -> bool {
        let callees = body
            .descendants()
            .filter(|it| it.kind() == Kind::Call)
            .flat_map(|it| self.program.callees(it));
        let parts: Vec<Node> = body
            .descendants()
            .chain(callees.flat_map(|it| it.root.descendants()))
            .collect();
        let is_prompt = |it: &Node<'w>| {
            self.program.role(*it) == Some(Role::Print)
                && it
                    .descendants()
                    .skip(1)
                    .all(|it| matches!(it.kind(), Kind::Text | Kind::Template))
        };
        let is_answer = |read: &Node<'w>| {
            let mut prompts = parts.iter().filter(|it| is_prompt(it));
            prompts.any(|it| it.root() != read.root() || it < read)
        };
        parts
            .iter()
            .any(|it| Words::StandardInput.include(last_segment(it.name())) && is_answer(it))
    }

    fn has_exit(&self, repetition: Node<'w>) -> bool {
        repetition.descendants().any(|it| match it.kind() {
            Kind::Break => {
                let after =
                    &self.texts[it.file.id.index()][it.span().start as usize + "break".len()..];
                repeaters(it).next() == Some(repetition) || after.trim_start().starts_with('\'')
            }
            Kind::Return => repeaters(it)
                .take_while(|it| *it != repetition)
                .all(|it| it.kind() != Kind::Closure),
            _ => false,
        })
    }

    /// Whether a source of items is the outside world: connections, ticks, a subscription.
    pub fn is_endless_source(&self, source: Node<'w>) -> bool {
        let parts = || {
            let read = source.descendants().filter(|it| !it.is_target());
            read.take(limits::LOOP_HEADER)
        };
        let starts = parts().filter(|it| it.variable().is_some() || it.kind() == Kind::Call);
        let earlier = |point: Point<'w>| match point.node.kind() {
            Kind::Field | Kind::Path | Kind::Method => Vec::new(),
            _ => dataflow::definitions(self.program, point),
        };
        let origins = dataflow::reachable(starts.map(Point::new), limits::LINEAGE, earlier);
        let origins = Vec::from_iter(origins.states.into_iter().map(|it| it.node));
        let is_socket = |it: Node<'w>| {
            let inferred = self.program.type_of(it);
            it.variable().is_some()
                && inferred
                    .external_types()
                    .any(|it| Words::Sockets.occur_in(it))
        };
        let mut adapters = source
            .chain()
            .take_while(|it| !Words::EndingAdapters.include(it.name()));
        adapters.any(|it| self.is_library_call(it, Words::EndlessIterators))
            || self.has_lasting_producer(source)
            || parts()
                .chain(origins.iter().flat_map(|it| it.arguments()))
                .any(is_socket)
            || parts()
                .chain(origins.iter().flat_map(|it| it.chain()))
                .any(|it| {
                    self.is_library_call(it, Words::Serves)
                        || it.variable().is_some() && Words::Serves.include(it.name())
                        || self.receives_for_ever(it)
                })
    }

    /// A channel between a job's threads closes. One in a program that serves may not, and one that
    /// is fed between waits is as slow as its sender.
    fn receives_for_ever(&self, node: Node<'w>) -> bool {
        let serves = |it: Node<'w>| match it.kind() {
            Kind::While => self.runs_until_stopped(it),
            Kind::Method if matches!(it.name(), "put" | "put_nowait" | "send") => {
                let mut rounds = repeaters(it).filter(|it| it.is_loop());
                rounds.any(|it| it.descendants().any(|it| self.is_wait(it)))
            }
            _ => self.is_library_call(it, Words::Serves),
        };
        (Words::ChannelReads.occur_in(node.name()) || self.reads_queue(node))
            && *self.has_service.get_or_init(|| {
                let mut nodes = self.program.files.iter().flat_map(|it| it.nodes());
                nodes.any(|it| serves(it) && !(self.is_test)(it))
            })
    }

    /// Whether a `While` has no way out, or goes on until a flag tells it to stop.
    fn runs_until_stopped(&self, repetition: Node<'w>) -> bool {
        repetition.child(0).is_some_and(|test| match test.kind() {
            Kind::Boolean(true) => !self.has_exit(repetition),
            _ => test.descendants().any(is_stop_flag),
        })
    }

    fn is_library_call(&self, node: Node<'w>, words: Words) -> bool {
        let is_listed = |it: &Meaning| matches!(it, Meaning::External(path) if words.include(path.split('.').next().unwrap_or(path)));
        let is_of_library = || self.program.meaning(node).iter().any(is_listed);
        node.is_call()
            && (words.include(last_segment(node.name())) && self.program.targets(node).is_empty()
                || node.kind() == Kind::Call && is_of_library())
    }
}

/// The loops and closures that run the node, innermost first.
pub fn repeaters(node: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    node.self_and_ancestors().filter_map(|it| {
        it.parent().filter(|parent| match parent.kind() {
            Kind::For => parent.last_child() == Some(it),
            kind => matches!(kind, Kind::While | Kind::Closure),
        })
    })
}

/// The nodes that are reached whenever the code runs to its end.
fn unconditional_parts(code: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    let mut pending = vec![code];
    std::iter::from_fn(move || {
        let node = pending.pop()?;
        let reached = match node.kind() {
            Kind::For | Kind::While | Kind::Closure => 0,
            Kind::Branch | Kind::Match => 1,
            _ => usize::MAX,
        };
        pending.extend(node.children().take(reached));
        Some(node)
    })
}

fn is_stop_flag(node: Node) -> bool {
    let flag = node
        .receiver()
        .filter(|_| node.name() == "load")
        .unwrap_or(node);
    flag.kind() != Kind::Text
        && Words::StopFlag.occur_in(flag.name())
        && !flag.name().ends_with(".exit")
}
