//! Upper bounds that are moved away from the present, and still only let more in as time passes.

use crate::catalog::Role;
use crate::dataflow;
use crate::ir::{Kind, Node, Operator};
use crate::resolve::Program;

/// `coalesce(ended_on, now() + interval '1 year') > day`
pub fn stands_for_no_end<'a>(program: &Program<'a>, value: Node<'a>, comparison: Node<'a>) -> bool {
    value.is_sql() && program.role(value) == Some(Role::Fallback) && is_greater(value, comparison)
}

/// `while day <= yesterday: ..; day += ONE_DAY`, where `day` does not come from the clock.
pub fn ends_catch_up<'a>(program: &Program<'a>, comparison: Node<'a>, day: Node<'a>) -> bool {
    let is_logic = |it: &Node| matches!(it.kind(), Kind::Operator(Operator::And | Operator::Not));
    let around = comparison.ancestors().find(|it| !is_logic(it));
    let Some(repeated) = around.filter(|it| it.kind() == Kind::While) else {
        return false;
    };
    let writes = day.occurrences().filter(|it| it.is_within(repeated));
    let steps = Vec::from_iter(writes.filter_map(Node::assigned_value));
    let mut values = steps.iter().flat_map(|it| dataflow::values(program, *it));
    !steps.is_empty() && !is_greater(day, comparison) && values.all(|it| steps_forward(program, it))
}

/// Whether the value is the later side of a `<` or a `>`.
fn is_greater(value: Node, comparison: Node) -> bool {
    match comparison.kind() {
        Kind::Operator(Operator::Greater) => value.position() == 0,
        Kind::Operator(Operator::Less) => value.position() == 1,
        _ => false,
    }
}

fn steps_forward<'a>(program: &Program<'a>, value: Node<'a>) -> bool {
    let is_negative = |it: Node| it.kind() == Kind::Number && it.name().starts_with('-');
    (value.kind() == Kind::Operator(Operator::Add) || program.role(value) == Some(Role::Add))
        && !value.descendants().any(is_negative)
}
