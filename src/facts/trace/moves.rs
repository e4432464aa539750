//! What a clock value picks up as it moves through variables and calls: names, and the role of a default.

use super::records::{loaded, stored, wrapped};
use super::{State, StepKind, Walk, conditions};
use crate::catalog::{Lint, Reason, Role, Topic};
use crate::dataflow::{self, Edge, Point};
use crate::facts::defaults::{self, Preferred};
use crate::facts::evidence::End;
use crate::facts::input::{self, Input};
use crate::facts::names;
use crate::facts::overwrites;
use crate::facts::rivals;
use crate::facts::time::Time;
use crate::ir::{FunctionRole, Kind, Node, Operator};
use crate::limits;
use crate::resolve::Program;

/// What happens at a point before the value leaves it. Returns nothing if it goes no further.
pub fn before_leaving<'a>(walk: &mut Walk<'_, '_, 'a>, state: State<'a>) -> Option<State<'a>> {
    let (facts, node) = (walk.facts, state.node());
    let program = facts.program;
    if node.kind() == Kind::Named
        || state.point.is_write && node.variable().is_some() && node.is_target()
    {
        return Some(state.named(facts, node.name()));
    }
    let Some(parent) = node.parent().filter(|_| !state.point.is_write) else {
        return Some(state);
    };
    if parent.kind() == Kind::Propagate && state.value.decision.is_some() {
        conditions::rejected_unless(walk, state, parent);
        return None;
    }
    if !parent.is_call() || parent.is_target() || !state.is_reading() {
        return Some(state);
    }
    if defaults::completes_date(facts, node, parent) {
        let mut state = walk
            .step(state, StepKind::Default, parent)
            .with_input(|| input::beside(facts, node, parent));
        state.value.stands_in = true;
        return Some(state);
    }
    standing_in(
        walk,
        state,
        rivals::twin_argument(program, node, parent).as_slice(),
    )
}

pub fn moved<'a>(walk: &mut Walk<'_, '_, 'a>, from: State<'a>, to: Point<'a>, edge: Edge<'a>) {
    let (facts, node) = (walk.facts, from.node());
    let program = facts.program;
    let is_timeout = from.value.time == Time::Timeout;
    let next = match edge {
        Edge::Plain => plain(walk, from, to),
        Edge::Assigned
            if from.is_reading()
                && from.value.is_day
                && defaults::is_set_in_loop(facts, to.node) =>
        {
            return walk.harmless(from, Reason::Entry);
        }
        Edge::Chosen | Edge::Assigned | Edge::Defaulted => {
            let mut from = from;
            // A constant that holds the present is as good a default as the read itself.
            from.value.is_pure |= edge == Edge::Defaulted;
            let rivals = if from.is_reading() {
                rivals::of(program, node, to.node, edge)
            } else {
                Vec::new()
            };
            match standing_in(walk, from, &rivals) {
                Some(_)
                    if edge == Edge::Defaulted && overwrites::is_always_given(program, to.node) =>
                {
                    return walk.end(from, node, End::Overwritten);
                }
                next => next.map(|it| it.to(to)),
            }
        }
        // What a pattern takes out of a decision or a finished wait is no longer about the clock.
        Edge::Unpacked
            if from.value.decision.is_some()
                || is_timeout
                || node.kind() == Kind::Operator(Operator::Range) =>
        {
            None
        }
        Edge::Unpacked => {
            let mut next = from.to(to);
            next.value.is_checked = false;
            Some(next)
        }
        Edge::Wrapped { key, holder } => wrapped(walk, from, to, key, holder),
        Edge::Stored => Some(stored(walk, from, to)),
        Edge::Loaded { name, holder } => loaded(walk, from, to, name, holder),
        // A wait that is given up is judged where it is made: helpers pass results on unread.
        Edge::Passed(_) | Edge::Result if is_timeout => return walk.harmless(from, Reason::Pacing),
        Edge::Passed(call) | Edge::Sent(call) => {
            let from = if call.receiver() == Some(node) {
                from
            } else {
                as_argument(walk, from, call)
            };
            let state = from.in_context(names::of_callee(program, call));
            Some(walk.step(state, StepKind::Passed, call).hopped().to(to))
        }
        Edge::Result => result(walk, from, to),
        Edge::Returned => Some(from.to(to)),
        Edge::ReturnedToAny => Some(returned(walk, from, to)),
    };
    if let Some(next) = next {
        walk.go(next);
    }
}

fn plain<'a>(walk: &mut Walk<'_, '_, 'a>, from: State<'a>, to: Point<'a>) -> Option<State<'a>> {
    let program = walk.facts.program;
    let mut next = from.to(to);
    match to.node.kind() {
        Kind::Field if from.is_bare() && !to.is_write => {
            if program.role(to.node) == Some(Role::Forget) {
                return None;
            }
            if from.value.via_unknown_call {
                walk.lost(from);
                return None;
            }
            next.value.is_day |= program
                .topics(to.node.name())
                .has(Topic::Calendar | Topic::Days);
        }
        Kind::List if !to.is_write => {
            next = from.joining(walk.facts, to.node).copied_by(to.node).to(to);
            // A template's list of days is no default for whatever is added to it later.
            next.value.is_pure &= !to.node.file.language.is_query();
        }
        // A calendar that is given another time keeps its zone.
        Kind::Local(_)
            if walk.model.lint != Some(Lint::Zone)
                && overwrites::is_set_between(program, from.node(), to.node) =>
        {
            walk.harmless(from, Reason::Unused);
            return None;
        }
        Kind::Local(_) if from.value.time == Time::Present && to.node.file.language.is_jvm() => {
            let mut earlier = to
                .node
                .occurrences()
                .filter(|it| (from.node()..to.node).contains(it));
            if earlier.any(|it| is_moved_back(program, it)) {
                next = next.as_time(Time::Cutoff);
            }
        }
        _ => {}
    }
    if from.point.is_write && to.node.variable().is_some() {
        let given = overwrites::perhaps_set_between(program, from.node(), to.node);
        next = standing_in(walk, next.at(from.node()), &given)?.to(next.point);
    }
    if !from.is_bare() && next.is_bare() {
        (next.value.is_in_state_object, next.value.is_serialisable) = (false, false);
    }
    Some(next)
}

/// Whether a statement adds a negative amount to the date in a variable: `day.add(DATE, -7)`.
fn is_moved_back<'a>(program: &Program<'a>, variable: Node<'a>) -> bool {
    let is_negative = |it: Node| match it.kind() {
        Kind::Text => false,
        kind => it.name().starts_with('-') || kind == Kind::Operator(Operator::Subtract),
    };
    variable.parent().is_some_and(|call| {
        call.receiver() == Some(variable)
            && call.is_statement()
            && program.topics(call.name()).has(Topic::Store)
            && call.arguments().next_back().is_some_and(is_negative)
    })
}

/// The state of a value that stands in for `preferred`, or nothing if that is its end.
pub fn standing_in<'a>(
    walk: &mut Walk<'_, '_, 'a>,
    mut state: State<'a>,
    preferred: &[Node<'a>],
) -> Option<State<'a>> {
    let (facts, node, value) = (walk.facts, state.node(), state.value);
    // A constant that holds the day is as good a default for a setting as the read itself.
    let is_constant = node.kind() == Kind::Path && value.is_day;
    if preferred.is_empty()
        || !state.is_reading()
        || !value.is_calendar
        || value.stands_in
        || !value.is_pure && !is_constant
    {
        return Some(state);
    }
    let is_text = (node.descendants().take(limits::NEAR_ANCESTORS))
        .any(|it| it.kind() == Kind::Template && it.children().len() > 1);
    let owner = facts.program.owner_of(node.root());
    let is_in_clock = owner.is_some_and(|it| {
        facts.program.topics(&it.item.name).has(Topic::Clock) && it.item.fields.len() <= 2
    });
    match defaults::preferred(facts, preferred, value.time) {
        Preferred::Setting
            if state.point.leaving().is_some()
                && rivals::share_parameter(facts.program, node, preferred)
                || defaults::overrides_setting(facts, node, preferred) =>
        {
            return Some(state);
        }
        Preferred::Setting => walk.harmless(state, Reason::Entry),
        _ if !value.is_pure => return Some(state),
        Preferred::Data if is_in_clock => walk.harmless(state, Reason::Injected),
        Preferred::Data if walk.model.role != Role::Id && !is_text => {
            state = state.with_input(|| input::of_all(facts, preferred.iter().copied()));
            state.value.stands_in = true;
            state.value.replaced = defaults::replaced(facts.program, preferred, value.is_day);
            state.witness.counterpart = preferred
                .iter()
                .copied()
                .find(|it| it.kind() != Kind::Nothing);
            return Some(walk.step(state, StepKind::Default, node.parent().unwrap_or(node)));
        }
        _ => return Some(state),
    }
    None
}

/// The state with what a key among a call's other arguments says: `put("day", now)`.
pub fn as_argument<'a>(walk: &Walk<'_, '_, 'a>, mut state: State<'a>, call: Node<'a>) -> State<'a> {
    let program = walk.facts.program;
    let node = state.node();
    let before = call.arguments().take_while(|it| *it != node);
    let positional = before.clone().filter(|it| it.kind() != Kind::Named);
    let keys = positional.flat_map(|it| it.descendants().take(3));
    // What stands before a path is its bucket or folder, and no key.
    let is_path = state.value.labels.has(Topic::Location) && node.kind() != Kind::Named;
    // In `select("id", now.alias("at"))` each argument is a column of its own.
    let has_no_key = is_path || names::alias(program, node).is_some();
    let keys = keys.filter(|it| it.kind() == Kind::Text && !it.name().contains(' ') && !has_no_key);
    // In `Parameter("since", "TIMESTAMP", at)` the capitals spell a type.
    if let Some(key) = keys.max_by_key(|it| it.name().contains(char::is_lowercase)) {
        state = state.named(walk.facts, key.name());
        if key
            .name()
            .chars()
            .all(|it| it.is_alphanumeric() || it == '_')
        {
            state = state.as_column();
        }
    }
    // A constant among the first arguments often says where the others go.
    let constants = before.filter(|it| {
        it.chain()
            .all(|it| matches!(it.kind(), Kind::Path | Kind::Field))
    });
    let of_constants: crate::catalog::Topics = constants
        .map(|it| names::of_expression(program, it))
        .collect();
    state.labelled(of_constants.only(Topic::Scratch | Topic::Telemetry))
}

fn result<'a>(walk: &mut Walk<'_, '_, 'a>, from: State<'a>, to: Point<'a>) -> Option<State<'a>> {
    let (facts, root) = (walk.facts, to.node);
    let name = root.function().map_or("", |it| &it.name);
    let state = from.in_context(names::of_verb(facts.program, name));
    if from.tests_calendar() && facts.jobs.is_task(root) {
        walk.lost(from);
        return None;
    }
    if let Some(call) = to.leaving().filter(|_| from.is_reading())
        && defaults::is_helpers_default(facts, from.node(), call.node)
    {
        walk.harmless(state, Reason::Entry);
        return None;
    }
    if to.leaving().is_some() || !from.is_reading() {
        return Some(state.to(to));
    }
    let state = standing_in(
        walk,
        state,
        &rivals::of(facts.program, from.node(), root, Edge::Result),
    )?;
    if state.value.is_pure && overwrites::is_replaceable_clock(facts, root) {
        walk.harmless(state, Reason::Injected);
        return None;
    }
    // The end of a flow that leaves the project is the returned expression.
    if facts.program.callers(root).is_empty() {
        leaves_project(walk, state);
        return None;
    }
    Some(state.to(to))
}

/// A helper that returns the time alone is a clock, which is judged at each call.
fn returned<'a>(walk: &mut Walk<'_, '_, 'a>, from: State<'a>, to: Point<'a>) -> State<'a> {
    let (program, call) = (walk.facts.program, to.node);
    let mut state = walk.step(from, StepKind::Returned, call).hopped().to(to);
    // The key under which a helper looks something up tells what it holds.
    for key in call.arguments().filter(|it| it.kind() == Kind::Text) {
        state = state.labelled(names::of_expression(program, key).only(Topic::Auth));
    }
    let value = from.value;
    if value.is_pure
        && value.wrappers < limits::WRAPPERS
        && !from.is_in_record()
        && !value.via_unknown_call
        && !value.stands_in
    {
        state = state.entering_at(call);
        state.value.wrappers += 1;
    }
    state
}

/// The value is returned by a function that nothing in the project calls. That is the output of
/// the job which the function is, if the value is a record, a name or the answer to a callback.
pub fn leaves_project<'a>(walk: &mut Walk<'_, '_, 'a>, state: State<'a>) {
    let (program, root, value) = (walk.facts.program, state.node().root(), state.value);
    let Some(function) = root
        .function()
        .filter(|it| it.role != FunctionRole::TopLevel && it.name != "main")
    else {
        return super::used(walk, state, dataflow::Use::Dropped);
    };
    let at = if state.node() == root {
        dataflow::results(root).last().unwrap_or(root)
    } else {
        state.node()
    };
    // Every class has these, whatever becomes of its objects.
    if program.topics(&function.name).has(Topic::Identity) {
        return walk.harmless(state, Reason::Unused);
    }
    let is_filter =
        program.topics(&function.name).has(Topic::Query) && program.plays(root, Role::Callback);
    if is_filter && value.decision.is_some() && state.is_bare() {
        return walk.end(state.with_input(|| Input::Yes), at, End::Predicate);
    }
    let is_plain = state.is_dated()
        && value.decision.is_none()
        && !value.is_in_state_object
        && !program.topics(&function.name).has(Topic::Display);
    let answers_callback = function.implements.is_some() && root.parameters().count() > 1;
    let is_row = state.is_in_record()
        || state.witness.hops == 0
            && value.time == Time::Present
            && (!value.is_pure || !state.is_bare());
    let gives_event_time =
        state.is_reading() && names::of_function(program, root).has(Topic::EventTime);
    let makes_event =
        function.role == FunctionRole::Constructor && value.labels.has(Topic::EventTime);
    let parameters = root
        .parameters()
        .skip(function.has_receiver.into())
        .filter_map(|it| it.child(0));
    let state = match answers_callback || gives_event_time {
        true => state.with_input(|| input::of_all(walk.facts, parameters)),
        // The unseen caller of a `default()`, or of an event's constructor, fills in the other fields.
        false if (function.implements.is_some() || makes_event) && state.is_in_record() => {
            state.with_input(|| Input::Unknown)
        }
        false => state,
    };
    if gives_event_time {
        walk.end(state, at, End::Library(Lint::EventTime));
    } else if is_plain
        && state.witness.hops <= limits::RETURNED_HOPS
        && (value.stands_in
            || state.is_in_record()
            || (is_row || answers_callback) && !value.via_unknown_call)
    {
        walk.end(state, at, End::Written);
    } else {
        walk.lost(state.at(at));
    }
}
