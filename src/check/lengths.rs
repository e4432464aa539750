//! A length of time in words, for messages: `Duration::from_secs(2 * 60 * 60)` is "2 hours".

use super::places::Places;
use crate::catalog::{Topic, Words};
use crate::dataflow;
use crate::facts::Facts;
use crate::facts::lengths::{DAY, literal, unit_in_name};
use crate::facts::trace::Flow;
use crate::ir::{Kind, Node, last_segment};
use crate::order::Length;

/// The span that was added to or taken from a flow's value, in words or else by the user's name for
/// it. A bare number says nothing, so it gives none.
pub fn of<'a>(flow: &Flow<'a>, facts: &Facts<'_, 'a>, places: &Places) -> Option<String> {
    let span = flow
        .offset
        .filter(|it| !moves_start_of_period(*it, flow, facts))?;
    let length = facts
        .lengths
        .of_flow(flow)
        .filter(|it| it.number != 0.0 || !it.is_default);
    if length.as_ref().is_some_and(|it| it.number == 0.0) {
        return None;
    }
    // What an age is compared with may be any number, unless it is named as a length.
    let lengths = Topic::Span | Topic::Expiry | Topic::Flush | Topic::Window | Topic::Limit;
    let is_length = flow.evidence.time.is_instant()
        || (span.descendants().map(Node::name))
            .any(|it| facts.program.topics(it).has(lengths) || unit_in_name(it).is_some());
    let quoted = || {
        places
            .quote(span)
            .filter(|_| is_length)
            .filter(|it| it.contains(char::is_alphabetic) && !it.eq_ignore_ascii_case("`interval`"))
    };
    length.and_then(|it| it.in_words()).or_else(quoted)
}

/// A day before the first of the month is not a day before the present.
fn moves_start_of_period<'a>(span: Node<'a>, flow: &Flow<'a>, facts: &Facts<'_, 'a>) -> bool {
    let is_number = |it: Node| it.without_keyword().kind() == Kind::Number;
    let starts_period = |call: Node<'a>| {
        let name = last_segment(call.name());
        let arguments = Vec::from_iter(call.arguments());
        match arguments[..] {
            // `date(today.year, today.month, 1)`
            [year, _, day] if Words::Year.occur_in(year.name()) => is_number(day),
            // `date_trunc('month', now())`, which the front end may leave without a name
            _ if call.is_sql() => {
                let text = facts.lengths.text(call);
                let function = text.split_once('(').map_or("", |it| it.0);
                Words::PeriodCuts.occur_in(function)
                    && literal::unit(text).is_some_and(|it| it > DAY)
            }
            // `withDayOfMonth(1)` and `with_day(1)`
            _ if Words::PeriodCuts.occur_in(name) => {
                unit_in_name(name).is_some_and(|it| it > DAY)
                    || unit_in_name(name) == Some(DAY) && arguments.into_iter().any(is_number)
            }
            // `replace(day=1)`
            _ => (arguments.iter()).any(|it| it.is_keyword("day") && is_number(*it)),
        }
    };
    let operands = span.parent().into_iter().flat_map(Node::children);
    let moved = operands.filter(|it| *it != span);
    flow.evidence.time.is_instant()
        && (dataflow::backward_slice(facts.program, moved, None).into_iter()).any(starts_period)
}

/// A cursor's look-back, in words or else as the user wrote it.
pub fn spelled<'a>(length: Length<'a>, facts: &Facts<'_, 'a>) -> Option<String> {
    let (length, text) = match length {
        Length::Sql(text) => (
            literal::measure(text).or_else(|| literal::loosely(text)),
            text.trim_start_matches('-'),
        ),
        Length::Code(span) => {
            let outer = span
                .parent()
                .and_then(|it| unit_in_name(last_segment(it.name())));
            let length = facts
                .lengths
                .of_node(span)
                .map(|it| it.or_unit(outer).or_hint());
            (length, facts.lengths.text(span))
        }
    };
    match length {
        Some(length) => length
            .spelled()
            .or(Some(format!("by {}", length.number.abs()))),
        None => (text.len() <= 48 && !text.contains('\n') && text.contains(char::is_alphabetic))
            .then(|| format!("by `{text}`")),
    }
}
