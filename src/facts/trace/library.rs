//! What a call out of sight does with a time, by its model.

use super::{State, StepKind, Walk, conditions, moves, operations, take, unknown};
use crate::catalog::{Fact, Lint, Model, Reason, Role, Topic, Words};
use crate::dataflow::{self, Edge};
use crate::facts::evidence::End;
use crate::facts::input::Input;
use crate::facts::time::{Decision, Time};
use crate::facts::{files, input, names, parameters, text};
use crate::ir::{Kind, Node, Operator, last_segment};
use crate::resolve::Program;

pub fn call<'a>(walk: &mut Walk<'_, '_, 'a>, mut state: State<'a>, call: Node<'a>) {
    let program = walk.facts.program;
    let is_receiver = call.receiver() == Some(state.node());
    state.value.is_day |= state.is_bare() && cuts_to_day(program, call);
    if state.value.is_day && state.is_bare() && !is_receiver && configures_engine(program, call) {
        walk.lost(state.at(call));
    }
    // The name of a temporary file may go on to name a lasting one.
    if program.knows(Fact::BaseNames, call) {
        state.value.labels = state.value.labels.without(Topic::Scratch);
        return walk.go(state.at(call));
    }
    match program.model(call) {
        _ if names::is_posted_to_people(program, call) => walk.harmless(state, Reason::Telemetry),
        Some(model) => modelled(walk, state, call, model),
        None if is_receiver => unknown::method(walk, state, call),
        None if state.value.time == Time::Timeout => walk.harmless(state, Reason::Pacing),
        None => unknown::function(walk, state, call),
    }
}

/// After `spark.conf.set("day", ..)` the engine reads that setting itself, as for `${day}` in a query.
fn configures_engine<'a>(program: &Program<'a>, call: Node<'a>) -> bool {
    let settings = call.receiver().filter(|it| it.child(0).is_some());
    settings.is_some_and(|it| program.topics(it.name()).has(Topic::Setting))
        && program.topics(call.name()).has(Topic::Store)
        && call
            .arguments()
            .next()
            .is_some_and(|it| it.kind() == Kind::Text)
}

/// `date()`, `to_date(now)`, or `strftime("%Y-%m-%d")` with no minutes in its pattern.
pub fn cuts_to_day<'a>(program: &Program<'a>, call: Node<'a>) -> bool {
    // `strftime(DAY_FORMAT)`
    let formats = Words::FormatCalls.occur_in(last_segment(call.name()));
    let constants =
        (call.arguments().filter(|_| formats)).flat_map(|it| dataflow::values(program, it));
    let mut patterns = call
        .children()
        .flat_map(|it| it.descendants().take(3))
        .chain(constants)
        .filter(|it| it.kind() == Kind::Text);
    let name = last_segment(call.name());
    name.starts_with(char::is_lowercase) && program.topics(name).has(Topic::Calendar)
        || patterns.any(|it| text::is_day_pattern(it.name()))
}

/// Whether the code around a call deals with its result being a failure.
pub fn handles_failure<'a>(program: &Program<'a>, call: Node<'a>) -> bool {
    call.parent().is_some_and(|parent| match parent.kind() {
        Kind::Propagate => true,
        Kind::Test | Kind::Match => {
            let mut parts = parent.children().flat_map(|it| it.descendants().take(2));
            parts.any(|it| it.is_target() && it.kind() == Kind::Call)
        }
        _ => {
            parent.receiver() == Some(call)
                && (program.knows(Fact::KeepType, parent)
                    || matches!(
                        program.role(parent),
                        Some(Role::Fallback | Role::Map | Role::IsPresent)
                    ))
        }
    })
}

pub fn through<'a>(walk: &mut Walk<'_, '_, 'a>, state: State<'a>, call: Node<'a>) {
    take(
        walk,
        state,
        dataflow::through_library(walk.facts.program, state.point, call),
    );
}

fn modelled<'a>(walk: &mut Walk<'_, '_, 'a>, state: State<'a>, call: Node<'a>, model: &'a Model) {
    let (facts, node, value) = (walk.facts, state.node(), state.value);
    let program = facts.program;
    let is_receiver = call.receiver() == Some(node);
    // A function's path may be written as a method of its module.
    let is_method = model.method.iter().any(|it| it == call.name());
    let mut operands = Vec::from_iter(
        call.children()
            .filter(|it| is_method || call.receiver() != Some(*it)),
    );
    // A unit may stand before the two times.
    if operands.len() > 2 && operands[0].kind() == Kind::Text && model.role != Role::Fallback {
        operands.remove(0);
    }
    let is_first = operands.first() == Some(&node);
    let is_meant = model
        .argument
        .is_none_or(|it| call.arguments().nth(it) == Some(node));
    let is_decision = value.decision.is_some();
    let is_row = state.is_dated() && state.is_in_record();
    let is_plain_date = !is_receiver && state.is_dated() && !state.is_in_record();
    match (model.role, operands.iter().copied().find(|it| *it != node)) {
        (Role::Harmless, _) if is_meant => {
            walk.harmless(state, model.reason.unwrap_or(Reason::Telemetry))
        }
        (Role::Sink, _) if model.except.iter().any(|it| node.is_keyword(it)) => {
            walk.harmless(state, Reason::Telemetry)
        }
        // A task's function is only named here. What it returns goes to the scheduler.
        (Role::Sink, _) if program.plays(call, Role::Task) && names_function(program, node) => {
            walk.lost(state)
        }
        // `frame.query(..)` hands the frame's columns on, and selects by its argument alone.
        (Role::Sink, _)
            if is_receiver && state.is_in_record() && model.lint == Some(Lint::Filter) =>
        {
            through(walk, state, call)
        }
        (Role::Sink, _)
            if model.lint == Some(Lint::Filter)
                && program.topics(node.name()).has(Topic::Location)
                && files::is_written_before(program, node) =>
        {
            walk.harmless(state, Reason::Unused)
        }
        (Role::Sink, _) if files::is_removed_after(program, node, call) => {
            walk.harmless(state, Reason::Unused)
        }
        (Role::Sink, _) => sink(walk, state, call, model.lint.filter(|_| is_meant)),
        (Role::Fault, _) if program.topics(call.name()).has(Topic::Source) => {
            through(walk, state, call)
        }
        (Role::Fault, _) if !is_receiver && state.is_dated() => sink(walk, state, call, model.lint),
        (Role::Print, _) => print(walk, state, call),
        // A failure that holds a whole record is routed somewhere, not just shown.
        (Role::Reject, _)
            if state.is_in_record() && (value.labels | value.context).has(Topic::Record) =>
        {
            walk.lost(state.at(call))
        }
        (Role::Require, _) if is_first && is_decision => {
            conditions::rejected_unless(walk, state, call)
        }
        (Role::Reject | Role::Require, _) => walk.harmless(state, Reason::Telemetry),
        (Role::Setting, _) => walk.harmless(state, Reason::Entry),
        (Role::Forget | Role::Injected, _) => walk.harmless(state, Reason::Unused),
        // A clock that was handed on is read here, so this is where the present enters.
        (Role::Calendar, _)
            if state.is_reading() && !call.children().any(|it| it == state.entry) =>
        {
            let state = walk
                .step(state, StepKind::Returned, call)
                .to(state.point.in_any_call().at(call));
            walk.go(state.entering_at(call));
        }
        (Role::Elapsed, _) if state.is_reading() => walk.go(state.as_time(Time::Elapsed).at(call)),
        (Role::Subtract, Some(other)) => operations::subtract(walk, state, call, other, is_first),
        (Role::Between, Some(other)) => operations::subtract(walk, state, call, other, !is_first),
        (Role::Add, Some(other)) => operations::add(walk, state, call, other),
        (Role::Compare, Some(column)) if is_plain_date && assigns(program, call) => {
            let state = state.named(facts, last_segment(column.name()));
            walk.go(state.as_column().with_input(|| Input::Unknown).at(call));
        }
        (Role::Compare, Some(other)) => operations::compare(walk, state, call, other),
        (Role::IsMissing | Role::IsPresent | Role::Compare, _) => {
            match conditions::outcome(state) {
                Some(outcome) => walk.go(outcome.at(call)),
                None => walk.harmless(state, Reason::Unused),
            }
        }
        (Role::Select, _) if !is_receiver && is_decision => conditions::selects(walk, state, call),
        (Role::Select, _)
            if is_plain_date && node.kind() != Kind::Closure && call.receiver().is_some() =>
        {
            sink(walk, state, call, Some(Lint::Filter))
        }
        // A comprehension over a range of dates is a loop over them.
        (Role::Map | Role::Select, _)
            if is_receiver
                && node.kind() == Kind::Operator(Operator::Range)
                && state.is_dated() =>
        {
            walk.end(state, node, End::Bound);
            through(walk, state, call);
        }
        // `filter_map`
        (Role::Map, _)
            if !is_receiver
                && value.decision == Some(Decision::OnData)
                && names::of_callee(program, call).has(Topic::Query) =>
        {
            conditions::selects(walk, state, call);
        }
        (Role::Map, _) if is_receiver && (is_decision || value.time.is_timer()) => {
            take(walk, state, dataflow::callbacks(program, state.point, call));
            walk.go(state.at(call));
        }
        (Role::Map, _) if !is_receiver => walk.go(state.joining(facts, call).at(call)),
        (Role::Entry, _) if is_plain_date => {
            let state = state
                .labelled(names::of_object(program, call))
                .with_input(|| input::in_function(facts, call));
            walk.end(state.labelled(Topic::Location.into()), call, End::Written);
        }
        (Role::Entry, _) if !is_receiver => operations::key_of_state(walk, state, call),
        (Role::Store, _)
            if !is_receiver
                && !state.is_dated()
                && call.arguments().len() > 1
                && call.arguments().next() == Some(node) =>
        {
            operations::key_of_state(walk, state, call);
        }
        (Role::Fallback, _) => fallback(walk, state, call, model, operands.first().copied()),
        (Role::Timeout, _)
            if value.via_unknown_call || state.is_in_record() || node.kind() == Kind::Closure =>
        {
            walk.go(state.at(call))
        }
        // A wait until this time is judged by what follows it.
        (Role::Sleep | Role::Timeout, _) if !is_receiver && state.is_reading() => {
            let time = if model.role == Role::Sleep {
                Time::Sleep
            } else {
                Time::Timeout
            };
            let state = walk.step(state, StepKind::Passed, call);
            walk.go(state.measuring(time).at(call));
        }
        (Role::Sleep | Role::Interval | Role::Timeout, _) if !is_receiver => {
            walk.harmless(state, Reason::Pacing)
        }
        // A model that goes by a method's name alone does not fit `client.replace(table, rows)`.
        (Role::Convert, _) if is_row && is_command(call) && !is_receiver => {
            walk.lost(state.joining(facts, call).at(call))
        }
        // `row.insert(connection)` puts the row into the database, and nothing into the row.
        (Role::Store, _) if is_receiver && is_row && saves_itself(program, call) => {
            walk.end(state, call, End::Emitted)
        }
        (Role::Convert, _) if is_receiver && state.is_bare() && model.argument.is_some() => {
            let alias = names::alias(program, call);
            let state = alias.map_or(state, |it| state.named(facts, it).as_column());
            through(walk, state, call)
        }
        (Role::Convert, _) if !is_receiver && !is_decision => operations::joined(walk, state, call),
        _ => through(walk, state, call),
    }
}

/// In `update(orders).set((state.eq(state), changed_at.eq(now)))`, each `eq` fills a column.
fn assigns<'a>(program: &Program<'a>, comparison: Node<'a>) -> bool {
    let call = comparison.ancestors().find(|it| it.kind() != Kind::Tuple);
    call.is_some_and(|it| program.knows(Fact::Assigns, it))
}

/// Whether a method is given several values, and nothing takes its result.
fn is_command(call: Node) -> bool {
    call.receiver().is_some() && call.arguments().len() > 1 && call.is_statement()
}

/// Whether a method that is named like a statement of SQL is given nothing but a connection.
fn saves_itself<'a>(program: &Program<'a>, call: Node<'a>) -> bool {
    let is_connection = |it: Node<'a>| {
        let topics = program.topics(it.name());
        program.plays(it, Role::Handle)
            || topics.has(Topic::Equipment) && !topics.has(Topic::Setting)
    };
    program.topics(call.name()).has(Topic::Statement)
        && call.arguments().len() == 1
        && call.arguments().all(is_connection)
}

/// `python_callable=load`
fn names_function<'a>(program: &Program<'a>, argument: Node<'a>) -> bool {
    let value = argument.child(0).filter(|_| argument.kind() == Kind::Named);
    value.is_some_and(|it| !it.is_call() && !program.callees(it).is_empty())
}

fn fallback<'a>(
    walk: &mut Walk<'_, '_, 'a>,
    state: State<'a>,
    call: Node<'a>,
    model: &Model,
    first: Option<Node<'a>>,
) {
    let (program, node) = (walk.facts.program, state.node());
    let default = model
        .default_argument
        .map_or(call.arguments().next_back(), |it| call.arguments().nth(it));
    if default != Some(node) {
        let is_mapped = call.receiver() == Some(node) && call.arguments().len() > 1;
        let mapped = if is_mapped {
            dataflow::callbacks(program, state.point, call)
        } else {
            Vec::new()
        };
        return if mapped.is_empty() {
            walk.go(state.at(call))
        } else {
            take(walk, state, mapped)
        };
    }
    if let Some(container) = call
        .receiver()
        .filter(|_| program.knows(Fact::KeepsDefault, call))
    {
        moves::moved(walk, state, state.point.written_to(container), Edge::Stored);
        return walk.go(state.at(call));
    }
    if let Some(state) = moves::standing_in(walk, state, first.filter(|it| *it != node).as_slice())
    {
        walk.go(state.at(call));
    }
}

/// A call that writes its arguments out, or does what `lint` reports with them.
fn sink<'a>(walk: &mut Walk<'_, '_, 'a>, state: State<'a>, call: Node<'a>, lint: Option<Lint>) {
    let facts = walk.facts;
    let commands = match parameters::follows_whole_query(facts, call) {
        true => (call.arguments().map(|it| text::commands(facts.program, it))).collect(),
        false => text::commands(facts.program, call),
    };
    let mut state = moves::as_argument(walk, state, call).joining(facts, call);
    // `Row { at: Set(now) }` fills a column of the row around it.
    let field = call.parent().filter(|it| it.kind() == Kind::Named);
    if let Some((field, row)) = field.zip(field.and_then(Node::parent))
        && row.kind() == Kind::Record
        && state.is_reading()
        && call.children().len() == 1
    {
        state = (state.named(facts, field.name()).as_column())
            .with_input(|| input::beside(facts, field, row));
    }
    let named = names::of_callee(facts.program, call);
    let state =
        state.labelled(named.only(Topic::Evict | Topic::Location) | commands.only(Topic::Evict));
    let is_query = commands.has(Topic::Query | Topic::Evict) && !commands.has(Topic::Store);
    let end = match lint.unwrap_or(Lint::Stamp) {
        Lint::Stamp if !is_query || state.is_in_record() => End::Written,
        Lint::Stamp | Lint::Filter => End::Bound,
        lint => End::Library(lint),
    };
    walk.end(
        if state.node().kind() == Kind::Named && !state.value.labels.has(Topic::Location) {
            state.as_column()
        } else {
            state
        },
        call,
        end,
    );
}

/// Standard output carries both a job's rows and its messages.
fn print<'a>(walk: &mut Walk<'_, '_, 'a>, state: State<'a>, call: Node<'a>) {
    let program = walk.facts.program;
    let destination = call.arguments().next().filter(|it| *it != state.node());
    let of_destination = destination
        .map(|it| names::of_object(program, it))
        .unwrap_or_default();
    let is_message = text::is_message(call) && !of_destination.has(Topic::Buffer);
    // The time alone on a line marks progress. `println!("1,{now}")` is a row.
    let has_fields =
        |it: Node| it.kind() == Kind::Text && it.name().contains([',', '\t', ';', '=']);
    let is_row = |it: Node| it.kind() == Kind::Template && it.children().any(has_fields);
    let is_alone = state.value.is_pure
        && !call.descendants().any(is_row)
        && state.is_reading()
        && call.arguments().len() == 1
        && !call.ancestors().any(|it| it.kind() == Kind::For);
    // So does a time that leads it, as in `print(now, step)`.
    let leads = call.arguments().len() > 1
        && call.arguments().next() == Some(state.node())
        && call.arguments().all(|it| it.kind() != Kind::Named)
        && state.is_reading()
        && !state.value.is_day;
    if is_message
        || leads
        || is_alone
        || of_destination.has(Topic::Telemetry | Topic::Logging | Topic::Measurement)
    {
        return walk.harmless(state, Reason::Telemetry);
    }
    walk.end(state.joining(walk.facts, call), call, End::Written);
}
