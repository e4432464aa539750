//! What a clock value picks up as it goes into a record, an object or a container, and comes out.

use super::moves::standing_in;
use super::{State, StepKind, Walk};
use crate::catalog::{Fact, Reason, Topic};
use crate::dataflow::{self, Point};
use crate::facts::evidence::End;
use crate::facts::input::{self, Input};
use crate::facts::time::Time;
use crate::facts::{Facts, counts, names, overwrites, rivals, settings};
use crate::ir::{FunctionRole, Kind, Node};
use crate::resolve::{Program, TypeRef};

/// A type that only holds a time, such as `Timestamp { seconds, nanos }`, is that time.
fn is_time_type(program: &Program, holder: TypeRef) -> bool {
    holder.item.fields.len() <= 2 && names::of_type(program, &holder.item.name).has(Topic::Instant)
}

/// Whether objects of the type are data, rather than the job's own state.
fn is_record<'a>(
    program: &Program<'a>,
    state: &State<'a>,
    holder: TypeRef<'a>,
    field: &'a str,
) -> bool {
    let of_type = names::of_type(program, &holder.item.name);
    program.is_serialized(holder)
        || of_type.has(Topic::Record)
        || program
            .topics(field)
            .has(Topic::RecordTime | Topic::EventTime)
            && !names::is_state(state.value.labels | of_type)
}

/// The value becomes a field of an object of the project's type, or a global.
fn in_field<'a>(
    walk: &mut Walk<'_, '_, 'a>,
    from: State<'a>,
    name: &'a str,
    holder: Option<TypeRef<'a>>,
) -> Option<State<'a>> {
    let (facts, write) = (walk.facts, from.node());
    let program = facts.program;
    let mut state = from.named(facts, name);
    if let Some(holder) = holder {
        let is_first_value = from.is_reading()
            && from.witness.hops == 0
            && from.value.is_calendar
            && (write.kind() == Kind::Named
                || write
                    .function()
                    .is_some_and(|it| it.role == FunctionRole::Constructor));
        let is_default = write
            .function()
            .is_some_and(|it| it.role == FunctionRole::TopLevel)
            && write.ancestors().all(|it| !it.is_call());
        let is_setting = |it: &String| {
            program
                .catalog
                .knows(write.file.language, Fact::SettingsBases, it)
        };
        let is_period = from.is_reading() && (from.value.is_day || from.value.time == Time::Cutoff);
        if write
            .function()
            .is_some_and(|it| it.role == FunctionRole::TopLevel)
            && holder.item.supertypes.iter().any(is_setting)
            || is_period
                && (is_first_value || is_default)
                && settings::is_set_later(facts, holder, write)
        {
            walk.harmless(state, Reason::Entry);
            return None;
        }
        if is_first_value && overwrites::is_always_overwritten(program, write.root(), name)
            || is_default && overwrites::is_always_named(program, holder, name)
        {
            walk.end(state, write, End::Overwritten);
            return None;
        }
        state = state.in_context(names::of_type(program, &holder.item.name));
        if is_record(program, &state, holder, name) {
            let keys = holder.item.fields.iter().map(|it| it.name.as_str());
            state = state.as_column().labelled(names::of_keys(program, keys));
        } else if program.topics(name).has(Topic::EventTime) {
            state = state.as_column();
        }
        state.value.is_in_run_type |=
            names::of_type(program, &holder.item.name).has(Topic::RunTable);
    }
    Some(walk.step(state, StepKind::Stored, write))
}

pub fn wrapped<'a>(
    walk: &mut Walk<'_, '_, 'a>,
    from: State<'a>,
    to: Point<'a>,
    key: Option<&'a str>,
    holder: Option<TypeRef<'a>>,
) -> Option<State<'a>> {
    let (facts, whole) = (walk.facts, to.node);
    let program = facts.program;
    let from = with_siblings(walk, from, to)?;
    let Some(key) = key else {
        // `(id, "failed", reason, now)` tells how a step went.
        let tells_outcome = whole
            .children()
            .any(|it| it.kind() == Kind::Text && program.topics(it.name()).has(Topic::Outcome));
        let of_run = tells_outcome.then_some(Topic::RunRow.into());
        return Some(from.labelled(of_run.unwrap_or_default()).to(to));
    };
    let Some(holder) = holder else {
        let entries = whole
            .children()
            .filter(|it| whole.kind() == Kind::Record && it.kind() == Kind::Named);
        let constants = entries
            .clone()
            .filter_map(|it| it.child(0))
            .filter(|it| it.kind() == Kind::Text && program.topics(it.name()).has(Topic::Signal));
        let of_keys = names::of_keys(program, entries.chain(constants).map(Node::name));
        let state = from
            .named(facts, key)
            .as_column()
            .labelled(of_keys | names::of_type(program, whole.name()).without(Topic::Time));
        let is_field = from.node().kind() == Kind::Named;
        return Some(
            if is_field {
                walk.step(state, StepKind::Stored, from.node())
            } else {
                state
            }
            .to(to),
        );
    };
    if is_time_type(program, holder) {
        return Some(from.to(to.taken_out()));
    }
    let mut state = in_field(walk, from, key, Some(holder))?;
    // The default of a field that a library decodes: `#[serde(default = "now")]`.
    if state.value.stands_in
        && whole
            .function()
            .is_some_and(|it| it.role == FunctionRole::TopLevel)
    {
        walk.end(state.with_input(|| Input::Yes), from.node(), End::Written);
    }
    let is_serialisable = program.is_serialized(holder);
    if !state.is_dated() {
        let is_result = matches!(state.value.time, Time::Slope | Time::GroupNumber)
            || state.value.time == Time::Elapsed
                && state.value.decision.is_none()
                && names::of_type(program, &holder.item.name).has(Topic::Window);
        if is_serialisable && is_result {
            walk.end(
                state,
                from.node(),
                if state.value.time == Time::Slope {
                    End::Written
                } else {
                    End::GroupKey
                },
            );
        }
        return None;
    }
    let is_read = dataflow::is_field_read(program, holder, key);
    state.value.is_in_state_object |=
        is_read && from.is_bare() && !is_record(program, &state, holder, key);
    state.value.is_serialisable |= is_serialisable && !state.value.is_in_state_object;
    // An object's own methods are reached through the field's reads.
    let is_own_object = to.is_write
        && whole.name() == "self"
        && to.leaving().is_none()
        && whole
            .function()
            .is_some_and(|it| it.role != FunctionRole::Constructor);
    (!is_own_object || !is_read || state.value.is_serialisable).then(|| state.to(to))
}

/// The state beside whatever else is in the record or container that it moves into.
fn with_siblings<'a>(
    walk: &mut Walk<'_, '_, 'a>,
    from: State<'a>,
    to: Point<'a>,
) -> Option<State<'a>> {
    let facts = walk.facts;
    if !to.is_write {
        return Some(from.joining(facts, to.node));
    }
    let state = from.labelled(names::of_chain(facts.program, to.node));
    let tested = rivals::tested_for_absence(facts.program, to.node)
        .filter(|_| from.node().parent().is_some_and(Node::is_call));
    let state = standing_in(walk, state, tested.as_slice())?;
    let is_object = to.node.name() == "self";
    // A constructor's other parameters become the other fields.
    let parameters = to
        .node
        .root()
        .parameters()
        .skip(1)
        .filter_map(|it| it.child(0));
    Some(match (state.is_dated(), is_object, to.leaving()) {
        (false, ..) => state,
        (_, true, Some(outside)) => {
            state.with_input(|| input::of_all(facts, outside.node.children()))
        }
        (_, true, None) => state.with_input(|| input::of_all(facts, parameters)),
        _ => state.with_input(|| input::of(facts, to.node)),
    })
}

pub fn stored<'a>(walk: &mut Walk<'_, '_, 'a>, from: State<'a>, to: Point<'a>) -> State<'a> {
    let program = walk.facts.program;
    let mut state = from.labelled(names::of_object(program, to.node));
    let is_whole =
        (from.node().parent()).is_some_and(|it| dataflow::replaces_receiver(program, it));
    state.value.is_pure &= is_whole || state.value.labels.has(Topic::Clock);
    // In `row[column] = now`, the rest of the row is beside it.
    if from.node().kind() == Kind::Index && state.is_dated() {
        state = state.with_input(|| input::of(walk.facts, to.node));
    }
    match from
        .node()
        .parent()
        .filter(|it| it.is_call() && !from.point.is_write)
    {
        Some(call) => state.joining(walk.facts, call).to(to),
        None => state.to(to),
    }
}

pub fn loaded<'a>(
    walk: &mut Walk<'_, '_, 'a>,
    from: State<'a>,
    to: Point<'a>,
    name: &'a str,
    holder: Option<TypeRef<'a>>,
) -> Option<State<'a>> {
    let (facts, read) = (walk.facts, to.node);
    if from.value.is_in_state_object || holder.is_some_and(|it| is_time_type(facts.program, it)) {
        return None;
    }
    let mut state = in_field(walk, from, name, holder)?;
    // A finished span that is kept is a measurement, unless it is spent or held against a limit.
    if holder.is_some() && state.value.time == Time::Elapsed && state.value.decision.is_none() {
        if counts::is_spent(facts, read) {
            state = state.labelled(Topic::Rate.into());
        } else if !(state.value.labels | state.value.context)
            .has(Topic::Rate | Topic::Window | Topic::Flush | Topic::Expiry)
        {
            walk.harmless(state, Reason::Telemetry);
            return None;
        }
    }
    // A clock that is kept in a field is read where the field is.
    state.value.is_pure &= facts.program.topics(name).has(Topic::Clock);
    state.value.is_loaded |= holder.is_some();
    if state.is_bare()
        && state.value.decision.is_none()
        && !state.value.stands_in
        && state.value.time != Time::Age
    {
        state.value.input = Input::No;
    }
    Some(walk.step(state.hopped(), StepKind::Loaded, read).to(to))
}

pub fn changes_loaded_row<'a>(walk: &Walk<'_, '_, 'a>, state: State<'a>) -> bool {
    let is_attribute = (state.node().parent()).is_some_and(|it| it.kind() == Kind::Field);
    state.point.is_write
        && is_attribute
        && state.is_dated()
        && input::of(walk.facts, state.node()) == Input::Yes
}

/// Whether a row of input is put into an object that a library made, or is itself such an object.
/// The library may store it with no further call, as a writer or an ORM does.
pub fn is_in_foreign_object<'a>(facts: &Facts<'_, 'a>, state: State<'a>) -> bool {
    let (program, object) = (facts.program, state.node());
    let is_foreign = |it: Node<'a>| it.kind() == Kind::Method && program.meaning(it).is_empty();
    state.point.is_write
        && !object.is_target()
        && state.value.input >= Input::Assumed
        && !state.value.is_in_state_object
        && (dataflow::values(program, object).into_iter()).any(is_foreign)
}
