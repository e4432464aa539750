//! Which statement of SQL a program gives a value to, and what the statement does with it.

use super::Facts;
use super::evidence::End;
use super::tables::{Parameter, ParameterUse, StatementRef, Verb};
use super::time::{self, Reading};
use super::trace::Flow;
use crate::catalog::Role;
use crate::dataflow::{self, Point};
use crate::ir::statement::TermKind;
use crate::ir::{Kind, Node};
use crate::limits;
use crate::resolve::Program;

/// The statement that a program gives the value to at `at`, and what the statement does with it.
pub fn as_parameter<'a>(
    facts: &Facts<'_, 'a>,
    flow: &Flow<'a>,
    at: Node<'a>,
) -> Option<(StatementRef<'a>, Option<ParameterUse<'a>>)> {
    let (program, tables) = (facts.program, &facts.tables);
    if let Some((statement, used)) = joined_into_statement(facts, at) {
        return Some((statement, Some(used)));
    }
    if !at.is_call()
        || !matches!(
            flow.evidence.end,
            End::Written | End::Emitted | End::Bound | End::UnknownQuery
        )
    {
        return None;
    }
    let makers = at
        .chain()
        .last()
        .into_iter()
        .flat_map(|it| dataflow::values(program, it))
        .flat_map(Node::chain);
    let calls = at.chain().chain(makers).filter(|it| it.is_call());
    let firsts = calls.filter_map(|it| Some((it, it.arguments().next()?)));
    let mut strings = firsts.flat_map(|(call, first)| {
        (strings_of(program, first).into_iter()).map(move |it| (call, it))
    });
    let (run, statement) =
        strings.find_map(|(call, it)| Some((call, *tables.statements_in(it).first()?)))?;
    if run != at && is_whole_query(statement) && program.role(at) == Some(Role::Sink) {
        return None;
    }
    let is_it = |it: &Node<'a>| time::reading(facts, *it) != Reading::No;
    // Of several readings, the one that this flow comes from.
    let position_among = |values: &[Node<'a>]| {
        let is_own = |it: &Node<'a>| {
            is_it(it) && dataflow::backward_slice(program, [*it], None).contains(&flow.entry)
        };
        let first = values.iter().position(is_it)?;
        let has_others = values[first + 1..].iter().any(is_it);
        let own = has_others.then(|| values.iter().position(is_own));
        own.flatten().or(Some(first))
    };
    // JDBC's `setTimestamp(2, at)` counts from one.
    let index = at
        .arguments()
        .next()
        .and_then(|it| it.name().parse::<usize>().ok()?.checked_sub(1));
    let given = Vec::from_iter(at.arguments().skip((run == at).into()));
    let position = match given[..] {
        [_, _, ..] if run != at && index.is_some() => index,
        // In `query(sql).bind(id).bind(at)`, each call fills the next parameter.
        _ if run != at
            && at.chain().any(|it| it == run)
            && given.len() == 1
            && at.name() != "execute" =>
        {
            Some(
                at.chain()
                    .skip(1)
                    .filter(|it| it.name() == at.name())
                    .count(),
            )
        }
        [list] => (rows_of(program, list).into_iter())
            .find_map(|it| position_among(&Vec::from_iter(it.children()))),
        _ => position_among(&given),
    };
    let by_name = flow
        .column
        .and_then(|it| tables.column_of_parameter(statement, Parameter::Name(it)));
    let by_position = || tables.column_of_parameter(statement, Parameter::Position(position?));
    Some((statement, by_name.or_else(by_position)))
}

/// Whether the call works on the result of a query, as in `sql("select ..").withColumn(..)`.
pub fn follows_whole_query<'a>(facts: &Facts<'_, 'a>, call: Node<'a>) -> bool {
    let strings = call.chain().skip(1).filter_map(|it| it.arguments().next());
    let mut statements = strings.flat_map(|it| facts.tables.statements_in(it));
    statements.any(is_whole_query)
}

/// Whether it is a `SELECT` with no placeholder that a later call could fill.
fn is_whole_query(statement: StatementRef) -> bool {
    let mut terms = statement.values().flat_map(|it| &it.terms);
    statement.verb == Verb::Select
        && !terms.any(|it| matches!(it.kind, TermKind::Named | TermKind::Bound(_)))
}

/// The list of a statement's parameters or, where there is one for each of many rows, their tuples.
fn rows_of<'a>(program: &Program<'a>, list: Node<'a>) -> Vec<Node<'a>> {
    let is_tuple = |it: &Node| it.kind() == Kind::Tuple && !it.is_target();
    let is_one_row = |it: &&Node<'a>| {
        !matches!(it.kind(), Kind::Index | Kind::Method)
            && it.children().len() > 0
            && !it.children().all(|it| is_tuple(&it))
    };
    match dataflow::values(program, list).first().filter(is_one_row) {
        Some(row) => vec![*row],
        None => (dataflow::backward_slice(program, [list], None).into_iter())
            .filter(is_tuple)
            .collect(),
    }
}

/// The strings that a value may be, also inside a library's wrapper such as `text(sql)`.
pub fn strings_of<'a>(program: &Program<'a>, value: Node<'a>) -> Vec<Node<'a>> {
    let is_wrapper = |it: Node<'a>| match program.role(it) {
        Some(role) => role == Role::Convert,
        None => !program.plays(it, Role::Input),
    };
    let unwrapped = |it: Node<'a>| match it.arguments().next().or(it.receiver()) {
        Some(inner) if is_wrapper(it) => dataflow::values(program, inner),
        _ if it.binder().is_some_and(|it| it.kind() == Kind::For) => listed_strings(program, it),
        _ => vec![it],
    };
    let values = dataflow::values(program, value).into_iter();
    values.flat_map(unwrapped).collect()
}

/// What `sql` is in `for sql, label in [("select ..", "orders"), ..]`.
fn listed_strings<'a>(program: &Program<'a>, variable: Node<'a>) -> Vec<Node<'a>> {
    let reached = dataflow::reachable([Point::new(variable)], limits::LINEAGE, |point| {
        dataflow::predecessors(program, point)
    });
    let nodes = reached.states.into_iter().map(|it| it.node);
    Vec::from_iter(nodes.filter(|it| matches!(it.kind(), Kind::Text | Kind::Template)))
}

/// Like `as_parameter`, for a value that is formatted into the statement's own text.
pub fn joined_into_statement<'a>(
    facts: &Facts<'_, 'a>,
    value: Node<'a>,
) -> Option<(StatementRef<'a>, ParameterUse<'a>)> {
    let string = value.parent().filter(|it| it.kind() == Kind::Template)?;
    let first = string.children().find(|it| it.kind() == Kind::Text)?;
    let mut statements = facts.tables.statements_in(first).into_iter();
    statements.find_map(|it| {
        Some((
            it,
            facts
                .tables
                .column_of_parameter(it, Parameter::Joined(value))?,
        ))
    })
}
