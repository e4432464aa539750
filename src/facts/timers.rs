//! The code that runs when a timer fires.

use super::guards::following;
use super::rivals;
use super::time::Time;
use crate::catalog::{Fact, Topic};
use crate::ir::{Kind, Node};
use crate::resolve::Program;

/// The code that runs when the timer, which is the condition of `choice`, fires.
pub fn on_firing<'a>(
    program: &Program<'a>,
    timer: Node<'a>,
    choice: Node<'a>,
    time: Time,
) -> Vec<Node<'a>> {
    match (time, choice.kind()) {
        (Time::Timeout, Kind::Match) => {
            let is_given_up =
                |arm: &Node<'a>| arm.child(0).is_some_and(|it| is_given_up(program, it));
            let takes_rest = |arm: &Node| {
                arm.child(0)
                    .is_some_and(|it| it.kind() == Kind::Opaque && it.child(0).is_none())
            };
            let mut arms = Vec::from_iter(choice.children().skip(1).filter(is_given_up));
            if arms.is_empty() {
                arms.extend(choice.last_child().filter(takes_rest));
            }
            arms.into_iter().filter_map(Node::last_child).collect()
        }
        (Time::Timeout, Kind::Branch) => {
            let tests_failure = timer.child(0).is_some_and(|it| program.is_failure(it))
                || rivals::tests_for_absence(program, timer);
            Vec::from_iter(choice.child(if tests_failure { 1 } else { 2 }))
        }
        (_, Kind::Arm) => Vec::from_iter(choice.last_child()),
        (Time::Timeout, _) => Vec::new(),
        (_, Kind::For) => Vec::from_iter(choice.last_child()),
        _ => Vec::from_iter(choice.child(1)),
    }
}

/// The body of the loop that a wait, standing as a statement, paces.
pub fn paced_by<'a>(program: &Program<'a>, wait: Node<'a>, time: Time) -> Vec<Node<'a>> {
    // A hand-written stream polls its timer, and goes on once that is ready.
    if wait.descendants().any(|it| program.knows(Fact::Polls, it)) {
        return following(wait);
    }
    let is_tick = time == Time::Interval && wait.chain().any(|it| program.knows(Fact::Waits, it));
    let body = wait.parent().filter(|_| is_tick || time == Time::Sleep);
    Vec::from_iter(body.filter(|it| it.parent().is_some_and(|it| it.kind() == Kind::While)))
}

/// The handlers that run when a wait gives up by throwing.
pub fn timeout_handlers<'a>(program: &Program<'a>, wait: Node<'a>) -> Vec<Node<'a>> {
    let body = (wait.self_and_ancestors())
        .find(|it| it.parent().is_some_and(|it| it.kind() == Kind::Try) && it.position() == 0);
    let arms = body
        .and_then(Node::parent)
        .into_iter()
        .flat_map(|it| it.children().skip(1));
    let handlers = arms.filter(|arm| arm.child(0).is_some_and(|it| is_given_up(program, it)));
    handlers.filter_map(Node::last_child).collect()
}

/// The closures and functions that a scheduler is given to run.
pub fn scheduled<'a>(program: &Program<'a>, call: Node<'a>) -> Vec<Node<'a>> {
    let given = call.arguments().map(Node::without_keyword);
    let bodies = given.flat_map(|it| match it.kind() {
        Kind::Closure => vec![it],
        Kind::Path | Kind::Field if !program.callees(it).is_empty() => {
            program.callees(it).iter().map(|it| it.root).collect()
        }
        // A `Runnable` or a `TimerTask`.
        _ => {
            let types = program.type_of(it);
            let methods = types
                .project_types()
                .take(1)
                .flat_map(|it| program.functions_of(it));
            methods
                .copied()
                .filter(|it| it.function().is_some_and(|it| it.name == "run"))
                .collect()
        }
    });
    bodies.collect()
}

/// The code that an engine runs for a timer which a library's call sets or picks the clock of.
pub fn engine_callbacks<'a>(program: &Program<'a>, timer: Node<'a>) -> Vec<Node<'a>> {
    if let Some(scheduling) = timer.parent().filter(|it| it.is_call() && !timer.is_call()) {
        return scheduled(program, scheduling);
    }
    let owner = timer.function().and_then(|it| it.owner.as_ref());
    let methods =
        (timer.file.functions.iter()).filter(|it| owner.is_some() && it.owner.as_ref() == owner);
    let callbacks = methods.filter(|it| program.topics(&it.name).has(Topic::OnTimer));
    callbacks.map(|it| timer.file.node(it.root)).collect()
}

/// Whether a pattern matches a wait that ran out, and not one whose channel closed.
fn is_given_up<'a>(program: &Program<'a>, pattern: Node<'a>) -> bool {
    let cause = pattern.child(0).filter(|it| it.kind() == Kind::Path);
    program.is_failure(pattern) && cause.is_none_or(|it| program.topics(it.name()).has(Topic::Span))
}
