//! Defaults that are never taken, because production code always gives another value.

use super::time::{self, Reading};
use super::trace::{Flow, StepKind};
use super::{Facts, branches, defaults, rivals};
use crate::catalog::{Fact, Topic};
use crate::dataflow::{self, Edge, Point, Step, Use};
use crate::ir::{Kind, Node};
use crate::resolve::{Program, TypeRef};

/// Whether the function is the system's version of a clock that has another in production.
pub fn is_replaceable_clock<'a>(facts: &Facts<'_, 'a>, root: Node<'a>) -> bool {
    let program = facts.program;
    let mut rivals =
        (program.overridden(root).into_iter()).flat_map(|it| program.overrides(it).to_vec());
    rivals.any(|rival| {
        rival != root
            && rival.parameters().count() <= 1
            && dataflow::results(rival).all(|it| time::reading(facts, it) != Reading::Yes)
            && program
                .owner_of(rival)
                .is_some_and(|it| program.is_used(it))
    })
}

/// Whether every caller of the function that gives a new object's field its first value goes on to
/// set that field itself, as in `Invoice::new().issued(day)`, or there is no caller.
pub fn is_always_overwritten<'a>(program: &Program<'a>, factory: Node<'a>, field: &'a str) -> bool {
    let sets_field = |node: Node<'a>| {
        let is_write = |it: Node| {
            it.name() == field
                && (it.kind() == Kind::Named || it.kind() == Kind::Field && it.is_target())
        };
        let is_given = |it: Node<'a>| {
            it.parent()
                .and_then(Node::last_child)
                .filter(|_| it.kind() == Kind::Field)
                .or(it.child(0))
        };
        let takes_argument = |it: Node<'a>| {
            is_given(it).is_some_and(|it| {
                it.descendants()
                    .any(|it| it.variable().is_some() && it.name() != "self")
            })
        };
        is_write(node)
            || program.callees(node).iter().any(|it| {
                it.root
                    .descendants()
                    .any(|it| is_write(it) && takes_argument(it))
            })
    };
    let is_overwritten = |call: &Node<'a>| {
        let is_unconditional = |it: Node<'a>| {
            (it.ancestors().take_while(|around| !call.is_within(*around)))
                .all(|it| !matches!(it.kind(), Kind::Branch | Kind::Arm))
        };
        let (points, _) =
            dataflow::forward_slice(program, Point::new(*call), |point, step| match step {
                Step::Use(Use::Library(method)) | Step::Move(_, Edge::Passed(method))
                    if method.receiver() == Some(point.node) =>
                {
                    vec![Step::Move(point.at(method), Edge::Plain)]
                }
                Step::Move(_, Edge::Plain | Edge::Assigned) => vec![step],
                _ => Vec::new(),
            });
        // `Other { day: made.day }` copies the field, while `Own { day, ..made }` replaces it.
        let wholes = points.iter().filter(|it| it.node.kind() != Kind::Named);
        let users = wholes.filter_map(|it| it.node.parent());
        let mut setters = users.filter(|it| is_unconditional(*it));
        setters.any(|it| match it.kind() {
            Kind::Record => it.children().any(|it| it.is_keyword(field)),
            Kind::Field | Kind::Method => sets_field(it),
            _ => false,
        })
    };
    let callers = program.callers(factory);
    !callers.is_empty() && callers.iter().all(is_overwritten)
}

/// Whether a function has callers, and each of them gives a value to the parameter with this pattern.
pub fn is_always_given<'a>(program: &Program<'a>, pattern: Node<'a>) -> bool {
    let root = pattern.root();
    let Some(parameter) = pattern.parent().filter(|it| it.parent() == Some(root)) else {
        return false;
    };
    let gives = |&call: &Node<'a>| {
        call.is_call()
            && program
                .target_of(call, root)
                .argument(call, parameter)
                .is_some()
    };
    let callers = program.callers(root);
    !callers.is_empty() && callers.iter().all(gives) && program.possible_callers(root).is_empty()
}

/// Whether the clock is read only when an optional parameter is missing, and the callers on the
/// flow's way all give a value for it.
pub fn is_default_of_given<'a>(facts: &Facts<'_, 'a>, flow: &Flow<'a>) -> bool {
    let program = facts.program;
    let returns = (flow.steps.iter().skip(1)).filter(|it| it.kind == StepKind::Returned);
    let returns = Vec::from_iter(returns.map(|it| it.node));
    flow.uses().any(|read| {
        branches::is_left_out(facts, read, &|tested| {
            let Some(parameter) = optional_parameter(program, tested) else {
                return false;
            };
            let (root, callers) = (read.root(), program.callers(read.root()));
            let taker = returns.iter().find(|it| callers.contains(it));
            let calls = taker.map_or(&callers[..], std::slice::from_ref);
            let gives = |&call: &Node<'a>| {
                let argument = program.target_of(call, root).argument(call, parameter);
                call.is_call() && argument.is_some_and(|it| !may_be_missing(program, it))
            };
            !calls.is_empty() && calls.iter().all(gives)
        })
    })
}

/// The `Parameter` with a default that a variable still holds as it came.
fn optional_parameter<'a>(program: &Program<'a>, variable: Node<'a>) -> Option<Node<'a>> {
    let [write] = program.writes_before(variable)[..] else {
        return None;
    };
    write
        .function_parameter()
        .filter(|it| it.child(1).is_some())
}

/// A part of a record may be missing, unless the caller has put a default in its place already.
fn may_be_missing<'a>(program: &Program<'a>, argument: Node<'a>) -> bool {
    let value = argument.without_keyword();
    let writes = program.writes_before(value);
    let is_filled = |it: &Node<'a>| rivals::tested_for_absence(program, *it).is_some();
    let is_optional = |it: Node<'a>| {
        it.kind() == Kind::Nothing
            || it.is_target()
            || defaults::takes_part(program, it)
            || program.knows(Fact::Elements, it)
    };
    !writes.iter().any(is_filled)
        && dataflow::values(program, value)
            .into_iter()
            .any(|it| match it.kind() {
                Kind::Call => is_optional(it) || it.arguments().any(is_optional),
                _ => is_optional(it),
            })
}

/// Whether a type is made somewhere, and each time with a value for a field that has a default in
/// the type's body: `Pruner(clock=fixed)`.
pub fn is_always_named<'a>(program: &Program<'a>, holder: TypeRef<'a>, field: &str) -> bool {
    let makers = program.constructions(holder);
    let names_field = |call: &Node<'a>| call.arguments().any(|it| it.is_keyword(field));
    !makers.is_empty() && makers.iter().all(names_field)
}

/// Whether `calendar.set(year, month, day, hour, minute)` always runs between a write to a variable
/// and a read of it. With fewer arguments the calendar would keep the time of day. A setter such as
/// `setTime` counts too.
pub fn is_set_between<'a>(program: &Program<'a>, write: Node<'a>, read: Node<'a>) -> bool {
    let sets_all = |call: Node<'a>| {
        call.arguments().len() >= 5
            && call.arguments().all(|it| it.kind() != Kind::Text)
            && program.topics(call.name()).has(Topic::Store)
            && call.is_statement()
            && call < read
            && call.parent().is_some_and(|it| read.is_within(it))
    };
    let is_calendar = || (program.type_of(read).external_types()).any(|it| it.contains("Calendar"));
    let mut between = read.occurrences().filter(|it| write < *it && *it < read);
    read.file.language.is_jvm()
        && (between.any(|it| it.later_links().next().is_some_and(sets_all)) && is_calendar()
            || dataflow::is_replaced_between(program, write, read))
}

/// What setters may put in the place of a date between a write and a read:
/// `day` in `if (day != null) calendar.setTime(day)`.
pub fn perhaps_set_between<'a>(
    program: &Program<'a>,
    write: Node<'a>,
    read: Node<'a>,
) -> Vec<Node<'a>> {
    let setters = dataflow::setters(program, read).filter(|it| write < *it && *it < read);
    let others = setters.filter(|it| !write.is_within(*it));
    Vec::from_iter(others.filter_map(|it| it.arguments().next()))
}
