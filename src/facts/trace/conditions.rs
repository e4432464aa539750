//! Decisions and timers, up to the code that they control.

use super::{State, StepKind, Walk};
use crate::catalog::{Lint, Reason, Role, Topic};
use crate::dataflow::{self, Edge, Point, Step, Use};
use crate::facts::actions::{Act, Action};
use crate::facts::evidence::End;
use crate::facts::guards::{self, Guarded};
use crate::facts::input::Input;
use crate::facts::time::{Decision, Time};
use crate::facts::{answers, counts, input, names, printed, text, timers};
use crate::ir::{Kind, Node, Operator};
use crate::resolve::Program;

/// The value is the condition or subject of `choice`, or what it iterates over.
pub fn condition<'a>(walk: &mut Walk<'_, '_, 'a>, state: State<'a>, choice: Node<'a>) {
    let (program, node, value) = (walk.facts.program, state.node(), state.value);
    let decided = outcome(state);
    // `match now.hour() { 0..6 => .. }` and `case MONDAY =>`
    let listed = || {
        let mut patterns = choice.children().skip(1).filter_map(|arm| arm.child(0));
        let is_amount = |it: &Node| match it.kind() {
            Kind::Path | Kind::Opaque => {
                value.is_day && it.child(0).is_none() && it.parent() != choice.last_child()
            }
            kind => matches!(kind, Kind::Number | Kind::Operator(Operator::Range)),
        };
        (patterns.find(is_amount)).filter(|_| state.is_bare() && !value.via_unknown_call)
    };
    match (choice.kind(), decided) {
        (Kind::Test, Some(decided)) => walk.go(decided.at(choice)),
        _ if value.time.is_timer() => fired(
            walk,
            state,
            choice,
            &timers::on_firing(program, node, choice, value.time),
        ),
        // The rounds of a loop over a range of dates are the periods that a job processes.
        (Kind::For, _) if node.kind() == Kind::Operator(Operator::Range) && state.is_dated() => {
            walk.end(state, node, End::Bound)
        }
        (Kind::For, _) => {}
        (Kind::Arm, Some(decided)) => {
            // A failed guard falls through to the next arm.
            let around = choice.parent().unwrap_or(choice);
            let next = around
                .child(choice.position() + 1)
                .filter(|_| around.kind() == Kind::Match);
            guard(
                walk,
                decided,
                around,
                &Vec::from_iter([choice].into_iter().chain(next)),
            );
        }
        (_, Some(decided)) => guard(
            walk,
            decided,
            choice,
            &Vec::from_iter(choice.children().skip(1)),
        ),
        (Kind::Match, None) if listed().is_some() => {
            let mut state = walk.step(state, StepKind::Compared, node);
            state.witness.counterpart = listed()
                .filter(|_| value.is_day)
                .or(state.witness.counterpart);
            condition(walk, state.deciding(decision_on(value.time)), choice);
        }
        (Kind::Branch | Kind::While, None) => walk.harmless(state, Reason::Unused),
        _ => {}
    }
}

/// The decision that it is to ask whether the value is there: a wait was given up, a limiter
/// refused, a difference of times was negative.
pub fn outcome(state: State<'_>) -> Option<State<'_>> {
    let value = state.value;
    if value.decision.is_some() || value.time.is_timer() {
        return Some(state);
    }
    (value.is_checked && state.is_bare()).then(|| state.deciding(decision_on(value.time)))
}

fn decision_on(time: Time) -> Decision {
    match time {
        Time::Age => Decision::OnData,
        _ => Decision::OnClock,
    }
}

fn guard<'a>(walk: &mut Walk<'_, '_, 'a>, state: State<'a>, choice: Node<'a>, ways: &[Node<'a>]) {
    let facts = walk.facts;
    // Where the ways only answer, with a constant, the answer is the same decision.
    let mut answers = answers::given(choice, ways, state.value.time == Time::Age);
    if state.value.decision != Some(Decision::OnClock) {
        answers.extend(answers::marks(facts, ways));
    }
    answers.iter().for_each(|it| walk.go(state.at(*it)));
    let bodies = ways.iter().filter_map(|it| {
        if it.kind() == Kind::Arm {
            it.last_child()
        } else {
            Some(*it)
        }
    });
    let (acts, mut guarded) = guards::of_choice(facts, choice, &Vec::from_iter(bodies));
    match state.value.decision {
        Some(Decision::OnClock) => ticks(walk, state, choice, End::Guard, &acts),
        _ if printed::is_only_output(facts, choice, &acts) => guarded.emits_input(),
        _ => {}
    }
    guarded.releases_tested = guards::releases_tested(state.node(), &acts);
    let own = |action| {
        acts.iter()
            .filter(move |it| it.action == action && it.depth == 0 && it.at.is_within(choice))
    };
    let reset = own(Action::Reset)
        .chain(own(Action::Evict))
        .next()
        .and_then(|it| it.at.child(0));
    if reset.is_some_and(|it| {
        counted(
            walk,
            state,
            counts::limits_on_place(facts, it, state.value.labels),
        )
    }) {
        return;
    }
    let count = own(Action::Count).next().and_then(|it| it.at.child(0));
    if let Some(count) = count.filter(|_| state.value.time == Time::Elapsed) {
        let mut number = state
            .as_time(Time::GroupNumber)
            .to(state.point.written_to(count));
        (number.value.decision, number.value.is_pure) = (None, false);
        walk.go(number);
    }
    let acts_too = [
        Action::Evict,
        Action::Drain,
        Action::Flush,
        Action::Emit,
        Action::Collect,
    ]
    .into_iter()
    .any(|it| own(it).next().is_some());
    if answers.is_empty() || acts_too {
        walk.guarding(state, choice, End::Guard, &acts, guarded);
    }
}

/// Goes on as a limiter's decision at each comparison of a count that the clock resets.
pub fn counted<'a>(
    walk: &mut Walk<'_, '_, 'a>,
    state: State<'a>,
    comparisons: Vec<Node<'a>>,
) -> bool {
    if state.value.time == Time::Limiter {
        return false;
    }
    for &comparison in &comparisons {
        let limit = state.labelled(names::of_expression(walk.facts.program, comparison));
        let mut limit = walk
            .step(limit, StepKind::Compared, comparison)
            .as_time(Time::Limiter)
            .deciding(Decision::OnClock)
            .at(comparison);
        if state.node().root() != comparison.root() {
            limit.point = limit.point.in_any_call();
        }
        walk.go(limit);
    }
    !comparisons.is_empty()
}

/// The function fails at `check` when the decision goes one way.
pub fn rejected_unless<'a>(walk: &mut Walk<'_, '_, 'a>, state: State<'a>, check: Node<'a>) {
    walk.guarding(state, check, End::Guard, &[], Guarded::rejecting());
}

/// The decision is the predicate of `retain`, `filter` or the like.
pub fn selects<'a>(walk: &mut Walk<'_, '_, 'a>, state: State<'a>, call: Node<'a>) {
    let (facts, labels) = (walk.facts, state.value.labels);
    let program = facts.program;
    let collection = call
        .receiver()
        .or_else(|| call.children().find(|it| *it != state.node()));
    let mut limits = collection
        .map(|it| counts::limits_on_place(facts, it, labels))
        .unwrap_or_default();
    limits.extend(counts::limit_on(facts, call, labels));
    if state.value.decision == Some(Decision::OnClock) && counted(walk, state, limits) {
        return;
    }
    let subject = collection.map(|it| names::of_object(program, it).without(Topic::Measurement));
    let mut state = state
        .labelled(subject.unwrap_or_default())
        // A builder's query is run at the end of its chain, as in `orders.filter(..).load(db)`.
        .with_input(|| {
            match call
                .chain_end()
                .chain()
                .any(|it| program.plays(it, Role::Input))
            {
                true => Input::Yes,
                false => input::of_all(facts, collection),
            }
        });
    // To drop entries from the object's own state is to evict them.
    let is_state = collection.is_some_and(|it| it.chain().any(|it| it.name() == "self"));
    if is_state && names::of_callee(program, call).has(Topic::Evict) {
        state = state.labelled(Topic::Evict.into());
    }
    let mut guarded = Guarded::default();
    if !is_state && state.value.decision != Some(Decision::OnClock) && is_written(program, call) {
        guarded.emits_input();
        // Whether they are input is known from the collection.
        guarded.input = Input::No;
    }
    walk.guarding(state, call, End::Predicate, &[], guarded);
}

/// Whether the records that a call selects are written out, without being kept as state first.
fn is_written<'a>(program: &Program<'a>, selection: Node<'a>) -> bool {
    let mut is_written = false;
    dataflow::forward_slice(program, Point::new(selection), |point, step| match step {
        Step::Use(Use::Library(call)) => {
            let verb = names::of_callee(program, call);
            let writes = match program.model(call) {
                Some(model) => {
                    model.role == Role::Sink && model.lint.is_none_or(|it| it == Lint::Stamp)
                }
                None => verb.has(Topic::Emit),
            };
            let commands = || text::commands(program, call);
            is_written |= writes && !(verb | commands()).has(Topic::Evict);
            dataflow::through_library(program, point, call)
        }
        Step::Move(
            _,
            Edge::Loaded {
                holder: Some(_), ..
            },
        ) => Vec::new(),
        step => vec![step],
    });
    is_written
}

/// A scheduler runs the functions that it is given, and a wait that gives up by throwing runs the
/// handlers around it.
pub fn timer_set<'a>(walk: &mut Walk<'_, '_, 'a>, state: State<'a>) {
    let (program, call) = (walk.facts.program, state.node());
    let regions = match walk.model.role {
        Role::Interval | Role::Sleep => timers::scheduled(program, call),
        Role::Timeout => timers::timeout_handlers(program, call),
        _ => return,
    };
    if !regions.is_empty() {
        fired(walk, state, call, &regions);
    }
}

/// A wait that stands as a statement paces the loop around it.
pub fn pause<'a>(walk: &mut Walk<'_, '_, 'a>, state: State<'a>) {
    let regions = timers::paced_by(walk.facts.program, state.node(), state.value.time);
    if regions.is_empty() || state.point.is_write {
        return walk.harmless(state, Reason::Pacing);
    }
    let (acts, mut guarded) =
        guards::of_timer(walk.facts, state.node(), &regions, state.value.time);
    guarded.is_loop = regions.iter().any(|it| state.node().is_within(*it));
    walk.guarding(state, state.node(), End::Fires, &acts, guarded);
}

fn fired<'a>(walk: &mut Walk<'_, '_, 'a>, state: State<'a>, at: Node<'a>, regions: &[Node<'a>]) {
    let (acts, guarded) = guards::of_timer(walk.facts, at, regions, state.value.time);
    ticks(walk, state, at, End::Fires, &acts);
    walk.guarding(state, at, End::Fires, &acts, guarded);
}

/// A count that goes up as time passes is a clock too, and decides the branches that test it.
fn ticks<'a>(
    walk: &mut Walk<'_, '_, 'a>,
    state: State<'a>,
    at: Node<'a>,
    end: End,
    acts: &[Act<'a>],
) {
    let facts = walk.facts;
    let is_own = |it: &&Act<'a>| it.action == Action::Count && it.depth == 0 && it.at.is_within(at);
    let counts = acts.iter().filter(is_own).filter_map(|it| it.at.child(0));
    for branch in counts.flat_map(|it| counts::draining_at(facts, it)) {
        let ways = Vec::from_iter(branch.children().skip(1));
        let (acts, guarded) = guards::of_choice(facts, branch, &ways);
        let state = walk.step(state, StepKind::Compared, branch.child(0).unwrap_or(branch));
        walk.guarding(state, branch, end, &acts, guarded);
    }
}
