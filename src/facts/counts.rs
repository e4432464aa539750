//! Counts that the clock resets or trims, which are rates where they meet a limit, and counts of
//! the clock's own ticks.

use super::actions::{self, Act, Action};
use super::{Facts, names};
use crate::catalog::{Role, Topic, Topics};
use crate::ir::{Kind, Node, Operator};
use crate::resolve::reads_after;

/// The comparisons that hold a variable or field, or its length, against a limit. `labels` are the
/// names that the clock's value passed on its way to resetting it.
pub fn limits_on_place<'a>(
    facts: &Facts<'_, 'a>,
    object: Node<'a>,
    labels: Topics,
) -> Vec<Node<'a>> {
    let program = facts.program;
    let Some(place) = object
        .chain()
        .find(|it| matches!(it.kind(), Kind::Local(_) | Kind::Field))
    else {
        return Vec::new();
    };
    let is_rate = (labels | names::of_function(program, place)).has(Topic::Rate);
    let mut reads = Vec::from_iter(
        place
            .root()
            .descendants()
            .filter(|it| it.is_same_place(place)),
    );
    reads.extend(
        program
            .reads_of_place(place)
            .into_iter()
            .filter(|it| is_rate && it.root() != place.root()),
    );
    reads
        .into_iter()
        .filter_map(|it| limit_on(facts, it, labels))
        .collect()
}

/// The comparison that holds `count`, or its length, against a limit.
pub fn limit_on<'a>(facts: &Facts<'_, 'a>, count: Node<'a>, labels: Topics) -> Option<Node<'a>> {
    let program = facts.program;
    let amount = count
        .parent()
        .filter(|it| program.role(*it) == Some(Role::Forget))
        .unwrap_or(count);
    let variable = (amount
        .parent()
        .filter(|it| it.kind() == Kind::Assign && it.child(1) == Some(amount)))
    .and_then(|it| it.child(0));
    let mut holders = variable.into_iter().flat_map(reads_after).chain([amount]);
    let (amount, comparison) =
        holders.find_map(|it| Some((it, it.parent().filter(|it| it.is_ordering())?)))?;
    let limit = comparison.children().find(|it| *it != amount)?;
    let of_limit = names::of_expression(program, limit);
    let named = of_limit | names::of_expression(program, count);
    let is_capacity =
        named.has(Topic::Buffer) || (named | labels).has(Topic::Flush | Topic::Expiry);
    let is_limit =
        of_limit.has(Topic::Limit) || limit.name().parse::<f64>().is_ok_and(|it| it > 1.0);
    // A size that is compared in order to trim the collection is a capacity.
    let trims = comparison
        .ancestors()
        .take(2)
        .filter(|it| matches!(it.kind(), Kind::Branch | Kind::While))
        .any(|it| {
            let acts = actions::of(facts, &Vec::from_iter(it.child(1)));
            acts.iter()
                .any(|it| it.action == Action::Evict && it.depth == 0)
        });
    let is_rate = (of_limit | labels).has(Topic::Rate) || is_limit && !is_capacity;
    (is_rate && !trims).then_some(comparison)
}

/// Whether a field is spent one by one, as a limiter's allowance is: `self.left -= 1`.
pub fn is_spent<'a>(facts: &Facts<'_, 'a>, field: Node<'a>) -> bool {
    facts.program.reads_of_place(field).iter().any(|read| {
        let difference = read
            .parent()
            .filter(|it| it.kind() == Kind::Operator(Operator::Subtract));
        let target = difference
            .filter(|it| it.last_child().is_some_and(|it| it.kind() == Kind::Number))
            .and_then(|it| it.parent()?.child(0));
        target.is_some_and(|it| it.is_target() && it.is_same_place(*read))
    })
}

/// Whether the function adds one to an entry of the container that `entry` is looked up in.
pub fn is_counted(entry: Node) -> bool {
    let is_same = |it: Node| {
        it.kind() == Kind::Index
            && it
                .child(0)
                .zip(entry.child(0))
                .is_some_and(|(a, b)| a.is_same_place(b))
    };
    let adds_one = |it: Node| {
        it.kind() == Kind::Operator(Operator::Add)
            && it.last_child().is_some_and(|it| it.name() == "1")
    };
    let mut assignments = entry
        .root()
        .descendants()
        .filter(|it| it.kind() == Kind::Assign);
    assignments.any(|it| it.child(0).is_some_and(is_same) && it.child(1).is_some_and(adds_one))
}

/// The branches that take or flush what has accumulated once a count is high enough:
/// `if ticks >= 60 { emit(window.drain()) }`.
pub fn draining_at<'a>(facts: &Facts<'_, 'a>, count: Node<'a>) -> Vec<Node<'a>> {
    let mut reads = Vec::from_iter(
        count
            .root()
            .descendants()
            .filter(|it| it.is_same_place(count)),
    );
    reads.extend(facts.program.reads_of_place(count));
    let branch_of = |read: Node<'a>| {
        let mut around = read.ancestors();
        let choice = around.find(|it| !matches!(it.kind(), Kind::Operator(_)))?;
        (choice.kind() == Kind::Branch && read.is_within(choice.child(0)?)).then_some(choice)
    };
    let mut branches = Vec::from_iter(reads.into_iter().filter_map(branch_of));
    branches.sort();
    branches.dedup();
    branches.retain(|branch| {
        let acts = actions::of(facts, &Vec::from_iter(branch.children().skip(1)));
        let drains = |it: &Act| it.depth <= 1 && matches!(it.action, Action::Drain | Action::Flush);
        !count.is_within(*branch) && acts.iter().any(drains)
    });
    branches
}
