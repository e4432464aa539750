//! Which other values the code takes in place of a value when it can, so that the value is a default.

use super::names;
use crate::catalog::{Role, Topic};
use crate::dataflow::{self, Edge};
use crate::ir::{Kind, Node, Operator};
use crate::limits;
use crate::resolve::{Program, reads_after, writes_before};

/// The values that the code takes in place of `value` when it can, as `value` moves to `next`.
pub fn of<'a>(program: &Program<'a>, value: Node<'a>, next: Node<'a>, edge: Edge) -> Vec<Node<'a>> {
    match edge {
        Edge::Chosen => {
            let pattern = value
                .child(0)
                .filter(|_| value.kind() == Kind::Arm && next.kind() == Kind::Match);
            let is_one_case = pattern.is_some_and(|it| {
                matches!(
                    it.kind(),
                    Kind::Call | Kind::Path | Kind::Record | Kind::Text
                ) && !program.is_failure(it)
            });
            let ways = next
                .children()
                .skip(matches!(next.kind(), Kind::Branch | Kind::Match).into());
            let is_clock = names::of_function(program, next).has(Topic::Clock);
            // Both ways of `at if is_time(at) else parse(at)` hold the same value.
            let is_same = |way: Node<'a>| {
                let variables = converted_variable(way).zip(converted_variable(value));
                variables.is_some_and(|(one, other)| one.is_same_place(other))
            };
            ways.filter(|it| *it != value && (!is_one_case || is_clock))
                .flat_map(leaves)
                .filter(|it| !is_same(*it))
                .collect()
        }
        Edge::Defaulted => vec![next],
        Edge::Assigned if is_capped(next) || is_converted_in_place(value, next) => Vec::new(),
        Edge::Assigned => Vec::from_iter(
            other_writes(next, false)
                .into_iter()
                .chain(tested_for_absence(program, next)),
        ),
        Edge::Result => {
            let others =
                dataflow::results(next).filter(|it| !value.is_within(*it) && !it.is_within(value));
            others.flat_map(leaves).collect()
        }
        _ => Vec::new(),
    }
}

/// `at` in `at` and in `parse(at)`.
pub fn converted_variable(value: Node<'_>) -> Option<Node<'_>> {
    let only_argument = value
        .arguments()
        .next()
        .filter(|_| value.arguments().len() == 1);
    Some(only_argument.unwrap_or(value)).filter(|it| it.variable().is_some())
}

/// After `at = at.isoformat()` the variable holds the same time as before.
fn is_converted_in_place<'a>(value: Node<'a>, target: Node<'a>) -> bool {
    let is_literal = |it: Node| matches!(it.without_keyword().kind(), Kind::Text | Kind::Number);
    let subject = match value.kind() {
        Kind::Call => converted_variable(value),
        _ => (value.chain().last())
            .filter(|_| value.chain().flat_map(Node::arguments).all(is_literal)),
    };
    target.variable().is_some() && subject.is_some_and(|it| it.is_same_place(target))
}

/// `if at > now: at = now` only replaces a time from the future, which no stored record has.
fn is_capped(target: Node) -> bool {
    let mut around = target.ancestors().take(limits::NEAR_ANCESTORS);
    let branch = around.find(|it| it.kind() == Kind::Branch);
    let taken = branch.filter(|it| it.child(1).is_some_and(|it| target.is_within(it)));
    let sides = taken
        .and_then(|it| it.child(0))
        .and_then(|test| match test.kind() {
            Kind::Operator(Operator::Greater) => test.child(0).zip(test.child(1)),
            Kind::Operator(Operator::Less) => test.child(1).zip(test.child(0)),
            _ => None,
        });
    sides.is_some_and(|(later, limit)| later.is_same_place(target) && limit.kind() != Kind::Number)
}

/// Whether the value and its rivals are all worked out from one parameter, as the starts of an
/// hourly and of a daily period are. None of them is then a default for the others.
pub fn share_parameter<'a>(program: &Program<'a>, value: Node<'a>, rivals: &[Node<'a>]) -> bool {
    let sources = |node: Node<'a>| {
        let mut slice = dataflow::backward_slice(program, [node], None);
        slice.retain(|it| it.function_parameter().is_some() && it.root() == value.root());
        slice
    };
    let is_time = |it: &Node<'a>| program.topics(it.name()).has(Topic::Time | Topic::Clock);
    let mut own = sources(value).into_iter().filter(is_time);
    own.any(|it| rivals.iter().all(|rival| sources(*rival).contains(&it)))
}

/// The expressions that can be a node's value.
fn leaves(node: Node<'_>) -> Vec<Node<'_>> {
    match node.kind() {
        Kind::Block | Kind::Arm => node.last_child().map(leaves).unwrap_or_default(),
        Kind::Branch | Kind::Match => node.children().skip(1).flat_map(leaves).collect(),
        Kind::Statements | Kind::Return | Kind::Throw | Kind::Continue | Kind::Break => Vec::new(),
        _ => vec![node],
    }
}

/// What else a reader of `target` may find there: the other side of an `if`, an override, a parameter.
pub fn other_writes(target: Node<'_>, in_other_loops: bool) -> Vec<Node<'_>> {
    let mut rivals: Vec<Node> = match target.kind() {
        Kind::Local(_) => (reads_after(target).into_iter().take(limits::NAMESAKES))
            .flat_map(writes_before)
            .collect(),
        _ => (target.root().descendants())
            .filter(|it| it.is_same_place(target) && it.is_target())
            .collect(),
    };
    // A variable that a loop updates is state, not a choice between two values.
    let round = |node: Node<'_>| node.ancestors().find(|it| it.is_loop()).map(|it| it.id);
    rivals.retain(|it| *it != target && (round(*it) != round(target)) == in_other_loops);
    rivals.sort();
    rivals.dedup();
    let values = rivals
        .into_iter()
        .filter_map(|write| match write.binder()? {
            binder if binder.kind() == Kind::Assign => binder
                .child(1)
                .filter(|value| !value.descendants().any(|it| it.is_same_place(write))),
            _ => Some(write),
        });
    values.collect()
}

/// `row.at` in `if row.at is None: row.at = now()`.
pub fn tested_for_absence<'a>(program: &Program<'a>, place: Node<'a>) -> Option<Node<'a>> {
    let variable = place.chain().last().filter(|it| it.variable().is_some())?;
    let branch = place
        .ancestors()
        .take(limits::NEAR_ANCESTORS)
        .find(|it| it.kind() == Kind::Branch)?;
    let condition = branch
        .child(0)
        .filter(|it| !place.is_within(*it) && tests_for_absence(program, *it))?;
    // `if not is_same(old, row)` asks about something else.
    let is_for_helper = |it: Node<'a>| {
        let mut around = it.ancestors().take_while(|it| *it != branch);
        around.any(|it| it.arguments().len() > 1 && !program.callees(it).is_empty())
    };
    // An object's fields have little to do with each other: `if not self.paused: self.seen = now()`.
    let is_other_field = |it: Node<'a>| {
        let fields = own_field(it).zip(own_field(place));
        fields
            .is_some_and(|(tested, set)| tested != set && !program.topics(tested).has(Topic::Time))
    };
    (condition.descendants()).find(|it| {
        (it.chain().last()).is_some_and(|it| it.kind() == variable.kind())
            && !is_for_helper(*it)
            && !is_other_field(it.chain_end())
    })
}

/// `seen` in `self.seen[key]`.
pub fn own_field(place: Node<'_>) -> Option<&str> {
    let object = place.chain().last().filter(|it| it.name() == "self")?;
    let field = object.parent().filter(|it| it.kind() == Kind::Field)?;
    Some(field.name())
}

pub fn tests_for_absence<'a>(program: &Program<'a>, condition: Node<'a>) -> bool {
    match condition.kind() {
        Kind::Operator(Operator::Not) => true,
        Kind::Operator(Operator::Or) => condition
            .children()
            .any(|it| tests_for_absence(program, it)),
        Kind::Operator(Operator::Equal) | Kind::Test => {
            condition.children().any(|it| it.kind() == Kind::Nothing)
        }
        _ => program.role(condition) == Some(Role::IsMissing),
    }
}

/// The argument in the same place of the same call, on the other side of a test for absence:
/// `at` in `if at is None: send(now()) else: send(at)`.
pub fn twin_argument<'a>(
    program: &Program<'a>,
    argument: Node<'a>,
    call: Node<'a>,
) -> Option<Node<'a>> {
    let side = (call.ancestors().take(2))
        .find(|it| it.parent().is_some_and(|it| it.kind() == Kind::Branch))?;
    let choice = side
        .parent()
        .filter(|_| side.position() > 0 && call.receiver() != Some(argument))?;
    let is_about_absence = |it: &Node<'a>| {
        it.kind() == Kind::Nothing
            || matches!(program.role(*it), Some(Role::IsMissing | Role::IsPresent))
    };
    choice.child(0)?.descendants().find(is_about_absence)?;
    let other = choice.children().skip(1).find(|it| *it != side)?;
    let shape = |it: Node<'a>| (it.kind(), it.name(), it.children().len());
    (other.descendants().find(|it| shape(*it) == shape(call)))?.child(argument.position())
}
