//! How much of a time is left after a call or a division.

use crate::catalog::Words;
use crate::dataflow;
use crate::ir::{Kind, Node, Operator};
use crate::resolve::Program;

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Grain {
    /// A minute or more, which a run's readings share anyway.
    Coarse,
    Seconds,
    /// It is still a time.
    Whole,
    Subsecond,
}

/// The grain of what a method makes of its receiver.
pub fn after_method<'a>(grain: Grain, call: Node<'a>, program: &Program<'a>) -> Grain {
    let name = call.name();
    let pattern = (call.arguments().next()).filter(|_| Words::FormatCalls.occur_in(name));
    match pattern {
        _ if grain == Grain::Coarse => grain,
        Some(pattern) => {
            let text = |it: Node<'a>| it.descendants().find(|it| it.kind() == Kind::Text);
            let values = dataflow::values(program, pattern).into_iter();
            let grains = values.map(|it| text(it).map_or(grain, |it| of_pattern(it.name())));
            grains.max().unwrap_or(grain)
        }
        None if Words::AdjustCalls.occur_in(name) => grain,
        None if Words::SubsecondCuts.occur_in(name) => Grain::Subsecond,
        None if Words::SecondCuts.occur_in(name) => Grain::Seconds,
        None if Words::CoarseCuts.occur_in(name) => Grain::Coarse,
        None => grain,
    }
}

/// Seconds that are divided by 60 or more, or by a constant, are coarse.
pub fn after_operation(grain: Grain, operand: Node, operation: Node, source: &str) -> Grain {
    let is_scaled = grain == Grain::Seconds && operation.kind() == Kind::Operator(Operator::Scale);
    let Some(divisor) = operation.child(1).filter(|it| is_scaled && *it != operand) else {
        return grain;
    };
    // The IR does not tell a division from a product.
    let between = source.get(operand.span().end as usize..divisor.span().start as usize);
    let is_large = divisor.name().parse().ok().is_none_or(|it: f64| it >= 60.0);
    match between.is_some_and(|it| it.contains('/')) && is_large {
        true => Grain::Coarse,
        false => grain,
    }
}

/// The cuts to a day that the trace does not see in a template: `{{ run_started_at.date() }}`,
/// a pattern without hours, and a cast of the tag's text, as in `{{ now() }}::date`.
pub fn is_written_as_day(read: Node, source: &str) -> bool {
    let line = |start: u32| source[start as usize..].lines().next().unwrap_or_default();
    let (tag, _) = line(read.span().start).split_once("}}").unwrap_or_default();
    let after = (line(read.span().end).trim_start_matches([' ', '}'])).to_ascii_lowercase();
    tag.split(['.', '(']).any(|it| it == "date")
        || tag.contains("%d") && !tag.contains("%H")
        || after.starts_with("as date)")
        || (after.strip_prefix("::date")).is_some_and(|it| !it.starts_with(char::is_alphanumeric))
}

/// The grain of a strftime pattern, or of a description for the time crate.
fn of_pattern(pattern: &str) -> Grain {
    let is_flag = |it: char| it.is_ascii_digit() || ".-_".contains(it);
    let letters: String = (pattern.split('%').skip(1))
        .filter_map(|it| it.trim_start_matches(is_flag).chars().next())
        .collect();
    if letters.contains(['f', 'N', '+']) || pattern.contains("[subsecond") {
        Grain::Subsecond
    } else if letters.contains(['S', 'T', 's', 'X', 'c', 'r'])
        || pattern.contains("[second")
        || pattern.contains("[unix")
    {
        Grain::Seconds
    } else {
        Grain::Coarse
    }
}
