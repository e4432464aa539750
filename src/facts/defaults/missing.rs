//! What a message may call the value that the present stands in for.

use super::{is_own_parameter, takes_part};
use crate::catalog::{Topic, Topics, Words};
use crate::facts::{names, rivals};
use crate::ir::Node;
use crate::resolve::Program;

pub enum Missing {
    RecordsTime,
    Argument,
    /// A cursor, an object's state, or something whose names do not tell.
    Other,
}

/// `labels` are what the names on the present's own way suggest.
pub fn missing<'a>(program: &Program<'a>, value: Node<'a>, labels: Topics) -> Missing {
    if value.is_sql() {
        return Missing::RecordsTime;
    }
    let topics = names::of_expression(program, value);
    let is_part =
        rivals::own_field(value).is_none() && value.descendants().any(|it| takes_part(program, it));
    let named = rivals::own_field(value).map_or(topics | labels, |it| program.topics(it));
    let is_own_time = named.has(Topic::RecordTime | Topic::EventTime);
    let is_state = topics.has(Topic::Pacing | Topic::Bound | Topic::RunTable)
        || Words::LoadCursor.occur_in(value.name());
    if !is_part && is_own_parameter(program, &[value]) {
        Missing::Argument
    } else if !is_state && (is_part || is_own_time) {
        Missing::RecordsTime
    } else {
        Missing::Other
    }
}
