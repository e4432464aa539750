//! `wall-clock-stamp`: the present is written into a record, a key or a path.

use super::{Effect, Harm, Pattern, guessed, seen};
use crate::catalog::{Lint, Role, Topic};
use crate::facts::evidence::{End, Evidence, Readers};
use crate::facts::time::Time;

/// In seconds.
const WIDEST_ZONE_OFFSET: f64 = 14.0 * 3600.0;

pub const PATTERNS: &[Pattern] = &[
    seen("written", |it| {
        let is_looked_up =
            it.source == Role::Id && matches!(it.end, End::Bound | End::UnknownQuery);
        (it.is_dated && (it.is_output() || is_looked_up)).then(|| effect(it))
    }),
    guessed("lost-in-a-record", |it| {
        let of_output =
            Topic::Record | Topic::Location | Topic::Emit | Topic::LoadTime | Topic::Source;
        let is_data = it.is_in_record || it.names().has(of_output) && it.time != Time::Deadline;
        (it.is_dated && it.end == End::Lost && is_data).then(|| effect(it))
    }),
];

fn effect(it: &Evidence) -> Effect {
    match it.labels.has(Topic::Location) && it.column.is_none() {
        true => Effect::Names,
        false => Effect::Written,
    }
}

/// Whether the value is a column that only records when its row was loaded.
///
/// The moment of the run, in a column that no partition, key, group, join or filter reads, changes
/// nothing else about the data, whatever language its name is in. It is more than that when it is
/// cut down to a day, or is named as the record's own time.
pub fn is_load_time(it: &Evidence, harm: Harm) -> bool {
    let column = it.column.unwrap_or_default();
    let is_named_so = column.has(Topic::LoadTime | Topic::Arrival | Topic::Change);
    let is_own_time = it.is_day
        || it.stands_in
        || column.has(
            Topic::EventTime | Topic::RecordTime | Topic::Calendar | Topic::AsOf | Topic::Span,
        );
    // `now() - event_time AS sync_lag` says how late the row was loaded.
    let is_lag = it.time == Time::Age && !it.is_day && column.has(Topic::Telemetry);
    // `now() + interval 4 hour AS updated_at` is that moment in another zone.
    let is_local = is_named_so
        && matches!(it.time, Time::Deadline | Time::Cutoff)
        && it.seconds.is_some_and(|it| it.abs() <= WIDEST_ZONE_OFFSET);
    matches!(harm.lint, Lint::Stamp | Lint::EventTime)
        && matches!(harm.effect, Effect::Written | Effect::StandsIn)
        && it.column.is_some()
        && (it.time == Time::Present || is_lag || is_local)
        && it.decision.is_none()
        && it.source != Role::Id
        && !matches!(it.end, End::Library(_))
        && it.readers != Readers::Deciding
        && (is_named_so || is_lag || !is_own_time || it.readers == Readers::Cursor)
}
