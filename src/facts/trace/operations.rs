//! What arithmetic, comparison, formatting and indexing make of a time.

use super::{State, StepKind, Walk, conditions, moves, open_ends};
use crate::catalog::{Fact, Reason, Role, Topic, Topics};
use crate::dataflow;
use crate::facts::evidence::End;
use crate::facts::input::{self, Input};
use crate::facts::time::{self, Decision, Operand, Reading, Time};
use crate::facts::{counts, names, parameters, selections, text};
use crate::ir::{Kind, Node, Operator};
use crate::limits;

pub fn operate<'a>(walk: &mut Walk<'_, '_, 'a>, state: State<'a>, operation: Node<'a>) {
    let is_left = operation.child(0) == Some(state.node());
    let (Kind::Operator(operator), Some(other)) = (
        operation.kind(),
        operation.children().find(|it| *it != state.node()),
    ) else {
        return walk.go(state.at(operation));
    };
    match operator {
        Operator::Add => add(walk, state, operation, other),
        Operator::Subtract => subtract(walk, state, operation, other, is_left),
        Operator::Less | Operator::Greater | Operator::Equal => {
            compare(walk, state, operation, other)
        }
        Operator::Or if state.is_reading() && !is_left => {
            if let Some(state) = moves::standing_in(walk, state, &[other]) {
                walk.go(state.at(operation));
            }
        }
        Operator::Scale if state.value.time == Time::Elapsed => {
            let is_slope = !is_left && is_change_in_input(walk, other);
            let state = if is_slope {
                state.as_time(Time::Slope).with_input(|| Input::Yes)
            } else {
                state
            };
            walk.go(state
                .labelled(names::of_expression(walk.facts.program, other))
                .at(operation));
        }
        // `range(2016, today.year + 1)` leaves no stored period out.
        Operator::Range if !is_left && state.is_reading() && state.value.time != Time::Cutoff => {
            walk.go(state.deciding(Decision::NotInFuture).at(operation))
        }
        // `rows |= {..}` and `folder / name`
        _ => joined(walk, state, operation),
    }
}

/// The value becomes part of a text, a path or a merged record.
pub fn joined<'a>(walk: &mut Walk<'_, '_, 'a>, state: State<'a>, whole: Node<'a>) {
    let state = if state.value.decision.is_none() {
        state.joining(walk.facts, whole)
    } else {
        state
    };
    walk.go(state.labelled(path_topics(walk, state, whole)).at(whole));
}

/// A name is temporary, or a log's, if the folder before it or the extension after it says so.
pub fn path_topics<'a>(walk: &Walk<'_, '_, 'a>, state: State<'a>, whole: Node<'a>) -> Topics {
    let (program, part) = (walk.facts.program, state.node());
    if !state.is_reading() || matches!(part.kind(), Kind::Named | Kind::Closure) {
        return Topics::default();
    }
    let folders =
        (whole.children().take_while(|it| *it != part)).map(|it| names::of_expression(program, it));
    let extension = whole
        .last_child()
        .filter(|it| it.kind() == Kind::Text)
        .and_then(|it| it.name().rsplit_once('.'));
    let is_log = extension.is_some_and(|it| program.topics(it.1).has(Topic::Logging));
    let topics: Topics = folders
        .filter(|it| it.has(Topic::Location))
        .chain(is_log.then_some(Topic::Telemetry | Topic::LogOutput))
        .collect();
    topics.only(Topic::Scratch | Topic::Telemetry | Topic::LogOutput)
}

/// Whether the value is a difference of two values from the input, such as two meter readings.
fn is_change_in_input<'a>(walk: &Walk<'_, '_, 'a>, value: Node<'a>) -> bool {
    let program = walk.facts.program;
    let roots = dataflow::values(program, value.chain().last().unwrap_or(value))
        .into_iter()
        .chain([value]);
    let mut differences = (roots.flat_map(|it| it.descendants().take(3)))
        .filter(|it| it.kind() == Kind::Operator(Operator::Subtract));
    differences.any(|it| {
        it.child(0)
            .is_some_and(|it| input::of(walk.facts, it) >= Input::Assumed)
    })
}

pub fn add<'a>(walk: &mut Walk<'_, '_, 'a>, state: State<'a>, sum: Node<'a>, other: Node<'a>) {
    let facts = walk.facts;
    let is_text = |it: Node| matches!(it.kind(), Kind::Text | Kind::Template);
    // A time that is added to data is joined to it as text.
    let is_appended = || {
        sum.kind() == Kind::Operator(Operator::Add)
            && sum.child(0) == Some(other)
            && state.value.is_calendar
            && time::operand(facts, state.node(), other, true) == Operand::Data
    };
    if !state.is_reading()
        || other.descendants().take(3).any(is_text)
        || is_appended()
        || time::reading(facts, other) == Reading::Yes
    {
        return joined(walk, state, sum);
    }
    let mut state = state
        .labelled(names::of_expression(facts.program, other))
        .at(sum);
    let is_negative = (other.descendants().take(limits::NEAR_ANCESTORS))
        .any(|it| it.kind() == Kind::Number && it.name().starts_with('-'));
    if state.value.time == Time::Present && other.name() != "0" {
        state.witness.offset = Some(other);
        state = state.as_time(if is_negative {
            Time::Cutoff
        } else {
            Time::Deadline
        });
    }
    walk.go(state);
}

pub fn subtract<'a>(
    walk: &mut Walk<'_, '_, 'a>,
    state: State<'a>,
    difference: Node<'a>,
    other: Node<'a>,
    is_left: bool,
) {
    let (facts, node) = (walk.facts, state.node());
    let labels = names::of_expression(facts.program, other);
    // `time - time % step` rounds a time down.
    if time::is_remainder(facts, other, node) || time::is_remainder(facts, node, other) {
        return walk.go(state.labelled(labels).at(difference));
    }
    // `today - timedelta(days=today.weekday())` is a date, although both sides come from the clock.
    let is_span = |it: Node<'a>| {
        it.kind() == Kind::Call
            && names::of_callee(facts.program, it).has(Topic::Span)
            && it.arguments().len() > 0
            && facts.program.callees(it).is_empty()
            && state.value.is_calendar
    };
    if !is_left && is_span(node) && time::reading(facts, other) == Reading::Yes {
        return walk.go(state.as_time(Time::Cutoff).at(difference));
    }
    let takes_span = is_left && names::of_callee(facts.program, difference).has(Topic::Earlier);
    let operand = match is_span(other) || takes_span && state.is_reading() {
        true => Operand::Span,
        false => time::operand(facts, node, other, state.value.is_calendar),
    };
    let moves_back = operand == Operand::Span && is_left && state.is_reading();
    let mut plain = state.at(difference);
    plain.value.is_checked = facts.program.knows(Fact::CheckedDifferences, difference)
        && operand != Operand::Epoch
        && !moves_back;
    let mut next = plain.labelled(labels);
    walk.go(match operand {
        _ if !state.is_reading() => next,
        Operand::Epoch => plain,
        _ if moves_back && other.name() == "0" => plain,
        // In `now + 1 day - period` neither span is the whole length.
        _ if moves_back && state.value.time == Time::Deadline => {
            next.witness.offset = None;
            next.as_time(Time::Cutoff)
        }
        _ if moves_back => {
            // In `now - 30 days - 1 second` the first span is the one to speak of.
            let first = *next.witness.offset.get_or_insert(other);
            if state.value.time == Time::Cutoff && !first.is_within(difference) {
                next.witness.later_offset = Some(other);
            }
            next.as_time(Time::Cutoff)
        }
        Operand::Clock => next.as_time(Time::Elapsed),
        _ if !state.value.is_calendar => next.as_time(Time::Elapsed),
        Operand::Span | Operand::Data => next.meeting(facts, other).as_time(Time::Age),
    });
}

pub fn compare<'a>(
    walk: &mut Walk<'_, '_, 'a>,
    state: State<'a>,
    comparison: Node<'a>,
    other: Node<'a>,
) {
    let (facts, node, value) = (walk.facts, state.node(), state.value);
    if value.decision.is_some() || value.time.is_timer() {
        return walk.go(state.at(comparison));
    }
    let is_equality = comparison.kind() == Kind::Operator(Operator::Equal)
        || facts.program.topics(comparison.name()).has(Topic::Identity);
    // An unknown function of an age that is held against a limit is still an age.
    let is_measured = value.time == Time::Age && comparison.is_ordering() && node.is_call();
    // `"error" in result` asks about a key or a label.
    let is_word = other.kind() == Kind::Text
        && value.time == Time::Age
        && !other.name().contains(|it: char| it.is_ascii_digit());
    let is_no_time = is_word
        || !state.is_bare() && !value.stands_in
        || value.via_unknown_call && !is_measured
        || other.kind() == Kind::Nothing;
    // Two readings or ids are equal only when they are the same one.
    let is_moment = !value.is_calendar || !value.is_day && (!value.is_pure || value.stands_in);
    let is_identity =
        is_equality && matches!(value.time, Time::Present | Time::Deadline) && is_moment
            || walk.model.role == Role::Id;
    // Code that divides by a span first makes sure that it is not zero.
    let guards_division = value.time == Time::Elapsed
        && other.name().parse::<f64>() == Ok(0.0)
        && !value.labels.has(Topic::Expiry | Topic::Flush);
    // `key in last_seen` says nothing about the times that the map holds as values.
    let is_lookup = |it: Node<'a>| {
        it.kind() == Kind::Index && it.child(0).is_some_and(|it| it.is_same_place(node))
    };
    let is_membership = || {
        comparison.kind() == Kind::Operator(Operator::Equal)
            && comparison.child(1) == Some(node)
            && comparison.root().descendants().any(is_lookup)
    };
    if is_no_time
        || is_identity
        || guards_division
        || value.time == Time::GroupNumber
        || is_membership()
    {
        return walk.harmless(state, Reason::Unused);
    }
    // `now > next_checkpoint` is a timer, however its first time was found.
    let is_timer = value.labels.has(Topic::Pacing) && value.column.is_none();
    if value.stands_in && !is_timer && time::reading(facts, other) != Reading::No {
        return walk.end(state, comparison, End::Written);
    }
    let is_constant = matches!(other.kind(), Kind::Number | Kind::Text);
    let decision = match value.time {
        _ if !value.is_calendar => Decision::OnClock,
        Time::Age => Decision::OnData,
        Time::Elapsed | Time::Limiter => Decision::OnClock,
        _ if is_constant || time::operand(facts, node, other, true) == Operand::Clock => {
            Decision::OnClock
        }
        _ if open_ends::ends_catch_up(facts.program, comparison, other) => Decision::NotInFuture,
        // One moment that is still ahead is more often a token's or a retry's than a record's.
        _ if (value.is_day
            || node.is_sql()
            || selections::is_for_each(facts.program, comparison))
            && selections::keeps_later(facts.program, node, comparison) =>
        {
            Decision::OnData
        }
        Time::Present if comparison.is_ordering() && !value.stands_in => Decision::NotInFuture,
        Time::Deadline if open_ends::stands_for_no_end(facts.program, node, comparison) => {
            Decision::NotInFuture
        }
        _ => Decision::OnData,
    };
    let mut state = state
        .labelled(names::of_expression(facts.program, other))
        .deciding(decision);
    match value.time {
        Time::Age | Time::Elapsed => state.witness.offset = Some(other),
        _ if decision == Decision::OnClock => state.witness.counterpart = Some(other),
        _ => state = state.meeting(facts, other),
    }
    let state = walk.step(state, StepKind::Compared, comparison);
    walk.go(state.at(comparison));
}

/// The text before a value often names it: `day={}`, `WHERE at > '{}'`.
pub fn interpolate<'a>(walk: &mut Walk<'_, '_, 'a>, mut state: State<'a>, template: Node<'a>) {
    let (facts, node) = (walk.facts, state.node());
    let program = facts.program;
    if state.value.is_in_state_object {
        return walk.harmless(state, Reason::Telemetry);
    }
    if let Some(key) = text::key_before(node) {
        state = state.named(facts, key);
    }
    if state.is_dated() && parameters::joined_into_statement(facts, node).is_some() {
        return walk.end(state.joining(facts, template), node, End::Written);
    }
    let (lead, commands) = (text::lead(node), text::commands(program, template));
    let compares = lead.trim_end_matches('=').ends_with(['<', '>']) && lead.contains(' ');
    if compares && state.is_dated() && commands.has(Topic::Query | Topic::Evict) {
        let state = walk.step(state, StepKind::Compared, node);
        return walk.end(
            state.labelled(commands.only(Topic::Evict)),
            template,
            End::Bound,
        );
    }
    let texts = template
        .children()
        .filter(|it| it.kind() == Kind::Text)
        .map(Node::name);
    if !text::is_prose(template) {
        let purposes = Topic::Scratch | Topic::Location | Topic::Telemetry;
        let named: Topics = texts.clone().map(|it| program.topics(it)).collect();
        state = state.labelled(named.only(purposes));
        if named.has(Topic::RunTable) && !texts.clone().any(|it| it.contains('/')) {
            state = state.labelled(Topic::LogOutput.into());
        }
        // `tmp_orders_{now}` is a name, of a table if not of a file.
        if named.has(Topic::Scratch) && !state.value.is_day {
            state = state.labelled(Topic::Location.into());
        }
        state = state.labelled(
            texts
                .filter(|it| it.contains('/') || text::ends_with_extension(it))
                .map(|_| Topic::Location.into())
                .collect(),
        );
    } else if !commands.has(Topic::Query | Topic::Store) {
        state = state.labelled(
            if text::is_sentence(template) {
                Topic::Prose
            } else {
                Topic::Measurement
            }
            .into(),
        );
    }
    // A parameter that a server ignores only keeps a cache from answering.
    if ["?_=", "&_="].iter().any(|it| lead.ends_with(it)) {
        state = state.labelled(Topic::Scratch.into());
    }
    state = state
        .labelled(path_topics(walk, state, template))
        .joining(facts, template)
        .copied_by(template);
    let mut values = template
        .children()
        .filter(|it| it.kind() != Kind::Text && *it != node);
    state.value.is_pure =
        state.value.is_pure && values.all(|it| time::reading(facts, it) != Reading::No);
    walk.go(state.to(state.point.flattened_into(template)));
}

/// The value is the key under which something is stored or looked up.
pub fn keyed<'a>(walk: &mut Walk<'_, '_, 'a>, state: State<'a>, index: Node<'a>) {
    if state.value.decision.is_some() {
        return conditions::selects(walk, state, index);
    }
    // `used[(user, minute)] <= LIMIT` counts per slice of real time.
    let limit = counts::limit_on(walk.facts, index, state.value.labels)
        .filter(|_| counts::is_counted(index));
    if conditions::counted(
        walk,
        state.to(state.point.flattened_into(index)),
        Vec::from_iter(limit),
    ) {
        return;
    }
    if !state.is_dated() {
        return key_of_state(walk, state, index);
    }
    match index.child(0).filter(|_| index.is_target()) {
        Some(container) => {
            let stored = index.binder().and_then(|it| it.child(1));
            let state = state.with_input(|| input::of_all(walk.facts, stored));
            moves::moved(
                walk,
                state,
                state.point.written_to(container),
                dataflow::Edge::Stored,
            );
        }
        // `prices.loc[cutoff:]`
        None if state.node().kind() == Kind::Operator(Operator::Range)
            && state.value.time == Time::Cutoff =>
        {
            walk.end(state, index, End::Bound)
        }
        None => {
            let mut found = state.at(index);
            found.value.is_pure = false;
            walk.go(found)
        }
    }
}

/// A span between readings, scaled down, numbers the window that a record falls into.
pub fn key_of_state<'a>(walk: &mut Walk<'_, '_, 'a>, state: State<'a>, at: Node<'a>) {
    let program = walk.facts.program;
    let is_scaled = state.node().kind() == Kind::Operator(Operator::Scale)
        && program.role(at) == Some(Role::Entry);
    match state.value.time {
        Time::Elapsed if is_scaled || state.value.labels.has(Topic::Window) => {
            walk.end(
                state.labelled(names::of_object(program, at)),
                at,
                End::GroupKey,
            );
        }
        _ => walk.harmless(state, Reason::Telemetry),
    }
}
