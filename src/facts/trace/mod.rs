//! Follows each clock value to its ends, and gathers the evidence at each. It decides nothing.
//!
//! `dataflow` moves the value. The files here say what each move and each use makes of a *time*.

mod conditions;
mod library;
mod moves;
mod open_ends;
mod operations;
mod reads;
mod records;
mod state;
mod unknown;

use std::panic::{AssertUnwindSafe, catch_unwind};

use rustc_hash::FxHashMap;

use super::actions::Act;
use super::evidence::{End, Evidence};
use super::guards::Guarded;
use super::time::Decision;
use super::{Facts, ends};
use crate::catalog::{Model, Reason};
use crate::dataflow::{self, Use, Worklist};
use crate::ir::Node;
use crate::limits;
pub use state::State;

/// One way from a clock to an end.
pub struct Flow<'a> {
    /// Where the present enters: the read itself, or the outermost call of a helper that returns it.
    pub entry: Node<'a>,
    /// From the read onwards, without the end.
    pub steps: Vec<Step<'a>>,
    pub end: Node<'a>,
    /// The model of the read.
    pub model: &'a Model,
    pub evidence: Evidence,
    /// The column that the value fills, or else the last name that it went under.
    pub name: Option<&'a str>,
    /// The table that it is written to or selects from.
    pub table: Option<&'a str>,
    pub column: Option<&'a str>,
    /// The column that a query compares it with.
    pub compared_column: Option<&'a str>,
    /// The span that was added to or taken from it.
    pub offset: Option<Node<'a>>,
    /// The span that a later statement took from it as well.
    pub later_offset: Option<Node<'a>>,
    /// What it was compared with or stands in for.
    pub counterpart: Option<Node<'a>>,
    /// Where its column is grouped, joined or filtered by.
    pub reader: Option<Node<'a>>,
}

impl<'a> Flow<'a> {
    /// The read, and each call of a helper that returns it, up to the entry.
    pub fn uses(&self) -> impl Iterator<Item = Node<'a>> {
        let count = self.steps.iter().position(|step| step.node == self.entry);
        let steps = self.steps.iter().take(count.unwrap_or(0) + 1);
        let uses = steps.filter(|step| matches!(step.kind, StepKind::Read | StepKind::Returned));
        uses.map(|step| step.node)
    }
}

#[derive(Clone, Copy, PartialEq)]
pub struct Step<'a> {
    pub node: Node<'a>,
    pub kind: StepKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StepKind {
    Read,
    /// A call returns the value.
    Returned,
    /// The value is an argument of a call.
    Passed,
    /// The value is written to a field or global.
    Stored,
    /// The value is read from a field or global.
    Loaded,
    /// The value stands in for a missing one.
    Default,
    Compared,
}

/// Takes an end. It may answer with a number of hops, beyond which the entry needs no more ends.
pub type OnEnd<'f, 'a> = &'f mut dyn FnMut(Flow<'a>) -> Option<u8>;

/// Finds the ends of the values that these nodes give, nearest first for each.
pub fn trace<'a>(facts: &Facts<'_, 'a>, sources: &[(Node<'a>, &'a Model)], on_end: OnEnd<'_, 'a>) {
    for &(read, model) in sources {
        let walk = Walk::new(facts, read, model, on_end);
        if catch_unwind(AssertUnwindSafe(|| walk.run())).is_err() {
            facts.program.failed.borrow_mut().push(read.file.id);
        }
    }
}

/// The search from one read.
struct Walk<'w, 'p, 'a> {
    facts: &'w Facts<'p, 'a>,
    model: &'a Model,
    worklist: Worklist<state::Key<'a>, state::Witness<'a>>,
    /// The hops of the state at hand.
    hops: u8,
    /// Each step with the index of the one before it.
    trail: Vec<(Step<'a>, Option<usize>)>,
    entries: FxHashMap<Node<'a>, Progress<'a>>,
    on_end: OnEnd<'w, 'a>,
}

/// How far the search from one entry has come.
struct Progress<'a> {
    first: State<'a>,
    /// The first date that came out of unknown code, or went into its object.
    obscured: Option<State<'a>>,
    steps: usize,
    /// How many ways led on from those steps, to places that were new or not.
    moves: usize,
    is_given_up: bool,
    /// How many of its ends were not harmless by themselves.
    ends: usize,
    /// Whether any of its ends shows a use for the value.
    is_used: bool,
    /// The least number of hops that `on_end` has answered with.
    wanted_hops: u8,
}

impl<'w, 'p, 'a> Walk<'w, 'p, 'a> {
    fn new(
        facts: &'w Facts<'p, 'a>,
        read: Node<'a>,
        model: &'a Model,
        on_end: OnEnd<'w, 'a>,
    ) -> Self {
        let (node, kind) = (read, StepKind::Read);
        Self {
            facts,
            model,
            worklist: Worklist::new(),
            hops: 0,
            trail: vec![(Step { node, kind }, None)],
            entries: FxHashMap::default(),
            on_end,
        }
    }

    fn run(mut self) {
        let read = self.trail[0].0.node;
        reads::start(&mut self, State::at_read(read));
        while let Some((key, witness)) = self.worklist.pop() {
            let state = State::from_parts(key, witness);
            let facts = self.facts;
            let progress = self.progress(state);
            progress.steps += 1;
            if progress.obscured.is_none()
                && state.is_dated()
                && (state.value.via_unknown_call || records::is_in_foreign_object(facts, state))
            {
                progress.obscured = Some(state);
            }
            let is_settled =
                witness.hops > progress.wanted_hops && progress.steps > limits::STEPS_TO_ALL_ENDS;
            if is_settled || progress.is_given_up || progress.ends >= limits::ENDS_PER_ENTRY {
                continue;
            }
            let is_spent = progress.steps >= limits::STEPS_PER_ENTRY
                || progress.moves >= limits::MOVES_PER_ENTRY;
            progress.is_given_up = is_spent;
            self.hops = witness.hops;
            if is_spent || witness.hops > state.most_hops() {
                self.lost(state);
            } else {
                advance(&mut self, state);
            }
        }
        // A value that every path let fall, such as an unread part of a tuple, is still listed.
        // One that went into unknown code first is not known to be unused.
        let mut entries = Vec::from_iter(std::mem::take(&mut self.entries));
        entries.sort_by_key(|it| it.0);
        for (entry, progress) in entries {
            if progress.is_given_up {
                self.facts.program.unfinished.borrow_mut().push(entry);
            }
            match progress.obscured.filter(|_| progress.ends == 0) {
                Some(obscured) if !progress.is_used => self.lost(obscured),
                _ => self.harmless(progress.first, Reason::Unused),
            }
        }
    }

    fn progress(&mut self, state: State<'a>) -> &mut Progress<'a> {
        self.entries.entry(state.entry).or_insert(Progress {
            first: state,
            obscured: None,
            steps: 0,
            moves: 0,
            is_given_up: false,
            ends: 0,
            is_used: false,
            wanted_hops: u8::MAX,
        })
    }

    fn go(&mut self, state: State<'a>) {
        let is_far = state.witness.hops > self.hops;
        self.worklist.push(state.key(), state.witness, is_far);
    }

    /// Adds a step to the state's trail.
    fn step(&mut self, mut state: State<'a>, kind: StepKind, node: Node<'a>) -> State<'a> {
        self.trail
            .push((Step { node, kind }, Some(state.witness.step)));
        state.witness.step = self.trail.len() - 1;
        state
    }

    fn harmless(&mut self, state: State<'a>, reason: Reason) {
        self.end(state, state.node(), End::Harmless(reason));
    }

    fn lost(&mut self, state: State<'a>) {
        match state.value.is_in_state_object {
            true => self.harmless(state, Reason::Unused),
            false => self.end(state, state.node(), End::Lost),
        }
    }

    fn end(&mut self, state: State<'a>, at: Node<'a>, end: End) {
        self.guarding(state, at, end, &[], Guarded::default());
    }

    /// An end at which the value controls `acts`.
    fn guarding(
        &mut self,
        state: State<'a>,
        at: Node<'a>,
        end: End,
        acts: &[Act<'a>],
        guarded: Guarded,
    ) {
        let indexes = std::iter::successors(Some(state.witness.step), |&it| self.trail[it].1);
        let mut steps = Vec::from_iter(indexes.map(|it| self.trail[it].0));
        steps.reverse();
        let effect = acts
            .iter()
            .filter(|it| it.action.moves_data() && guarded.does(it.action));
        let effect = effect
            .min_by_key(|it| it.action as u8)
            .filter(|_| state.value.decision != Some(Decision::OnData));
        let mut flow = Flow {
            entry: state.entry,
            steps,
            end: effect.map_or(at, |it| it.at),
            model: self.model,
            evidence: Evidence::new(&state, self.model.role, self.model.level, end, guarded),
            name: state.value.column.or(state.value.name),
            table: None,
            column: state.value.column,
            compared_column: None,
            offset: state.witness.offset,
            later_offset: state.witness.later_offset,
            counterpart: state.witness.counterpart,
            reader: None,
        };
        ends::complete(self.facts, &mut flow, at);
        let wanted_hops = (self.on_end)(flow).unwrap_or(u8::MAX);
        let may_harm = state.is_dated() || state.value.decision.is_some();
        let progress = self.progress(state);
        progress.ends += usize::from(may_harm && !matches!(end, End::Harmless(_)));
        progress.is_used |= end != End::Harmless(Reason::Unused);
        progress.wanted_hops = progress.wanted_hops.min(wanted_hops);
    }
}

fn advance<'a>(walk: &mut Walk<'_, '_, 'a>, state: State<'a>) {
    if let Some(state) = moves::before_leaving(walk, state) {
        let steps = dataflow::successors(walk.facts.program, state.point);
        walk.progress(state).moves += steps.len();
        take(walk, state, steps);
    }
}

fn take<'a>(walk: &mut Walk<'_, '_, 'a>, state: State<'a>, steps: Vec<dataflow::Step<'a>>) {
    for step in steps {
        match step {
            dataflow::Step::Move(to, edge) => moves::moved(walk, state, to, edge),
            dataflow::Step::Use(how) => used(walk, state, how),
        }
    }
}

fn used<'a>(walk: &mut Walk<'_, '_, 'a>, state: State<'a>, how: Use<'a>) {
    match how {
        Use::Dropped if state.value.time.is_timer() => conditions::pause(walk, state),
        Use::Dropped if state.value.via_unknown_call || state.value.is_serialisable => {
            walk.lost(state)
        }
        // An ORM saves the changes to a row that it has loaded, with no further call.
        Use::Dropped if records::changes_loaded_row(walk, state) => walk.lost(state),
        Use::Dropped => walk.harmless(state, Reason::Unused),
        Use::Thrown => walk.harmless(state, Reason::Telemetry),
        Use::Condition(choice) => conditions::condition(walk, state, choice),
        Use::Operand(operation) => operations::operate(walk, state, operation),
        Use::Interpolated(template) => operations::interpolate(walk, state, template),
        Use::Key(index) => operations::keyed(walk, state, index),
        Use::Library(call) => library::call(walk, state, call),
        Use::Returned => moves::leaves_project(walk, state),
        Use::Yielded(at) => walk.end(state, at, End::Written),
        // A job changes a record that its caller goes on with.
        Use::Escaped
            if state.is_in_record()
                && !state.value.is_in_state_object
                && state.node().name() != "self"
                && state.node().variable().is_some() =>
        {
            walk.end(state, state.node(), End::Written);
        }
        Use::Escaped => match ends::declaration_of_field(walk.facts, state.node()) {
            Some(call) => walk.end(state, call, End::Written),
            None => walk.lost(state),
        },
    }
}
