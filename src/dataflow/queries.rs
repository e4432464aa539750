//! Whole searches that need no state of their own.

use super::setters::leaves_first_value;
use super::{Edge, Point, Step, Use, definitions, predecessors, reachable, successors};
use crate::ir::{Kind, Node};
use crate::limits;
use crate::resolve::Program;

/// The expressions that a value may be, with variables, fields and helpers looked through.
pub fn values<'a>(program: &Program<'a>, value: Node<'a>) -> Vec<Node<'a>> {
    let mut ends = Vec::new();
    reachable([Point::new(value)], limits::LINEAGE, |point| {
        let earlier = definitions(program, point);
        ends.extend(earlier.is_empty().then_some(point.node));
        earlier
    });
    ends
}

/// The values, and all that they are computed from. With a `caller`, their function is taken to
/// run for that call alone.
pub fn backward_slice<'a>(
    program: &Program<'a>,
    values: impl IntoIterator<Item = Node<'a>>,
    caller: Option<Node<'a>>,
) -> Vec<Node<'a>> {
    let start = |node| caller.into_iter().fold(Point::new(node), Point::entering);
    let reached = reachable(values.into_iter().map(start), limits::LINEAGE, |point| {
        let mut earlier = match point.node.kind() {
            Kind::Local(_) => predecessors(program, point),
            _ => definitions(program, point),
        };
        earlier.extend(point.node.children().map(|it| point.at(it)));
        earlier
            .into_iter()
            .map(|it| it.flattened_into(it.node))
            .collect()
    });
    reached.states.into_iter().map(|it| it.node).collect()
}

/// Follows a value forwards. `interpret` gives the steps to take in place of each step that the
/// program offers, so it can stop at a move or go on through a use. Returns the points reached,
/// and whether the budget was enough.
pub fn forward_slice<'a>(
    program: &Program<'a>,
    start: Point<'a>,
    mut interpret: impl FnMut(Point<'a>, Step<'a>) -> Vec<Step<'a>>,
) -> (Vec<Point<'a>>, bool) {
    let reached = reachable([start], limits::LINEAGE, |point| {
        let steps = successors(program, point).into_iter();
        let moves = steps.flat_map(|it| interpret(point, it));
        Vec::from_iter(moves.filter_map(|it| match it {
            Step::Move(next, _) => Some(next),
            Step::Use(_) => None,
        }))
    });
    (reached.states, reached.is_complete)
}

/// The methods that are called on the value, or on what they make of it. A setter counts only if
/// it surely replaces the value.
pub fn methods_called_on<'a>(program: &Program<'a>, value: Node<'a>) -> Vec<Node<'a>> {
    let (points, _) = forward_slice(program, Point::new(value), |point, step| match step {
        Step::Use(Use::Library(call)) | Step::Move(_, Edge::Passed(call))
            if call.receiver() == Some(point.node) =>
        {
            vec![Step::Move(point.at(call), Edge::Plain)]
        }
        Step::Move(_, Edge::Wrapped { .. }) => Vec::new(),
        step => vec![step],
    });
    let nodes = points.into_iter().map(|it| it.node);
    let methods = nodes.filter(|it| matches!(it.kind(), Kind::Method | Kind::Field));
    Vec::from_iter(methods.filter(|it| !leaves_first_value(program, *it)))
}
