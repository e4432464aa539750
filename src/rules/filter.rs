//! `relative-date-filter`: data is selected relative to the present.
//!
//! Comparing data with today's date matters unless it is seen to lead to nothing.

use super::{Effect, Pattern, guessed, seen};
use crate::catalog::{Role, Topic};
use crate::facts::actions::Action::{Drain, Leave, Skip, Sleep};
use crate::facts::evidence::{End, Evidence, Readers};
use crate::facts::input::Input;
use crate::facts::selections::Kept;
use crate::facts::time::{Decision, Time};

pub const PATTERNS: &[Pattern] = &[
    seen("bounds-a-query", |it| {
        // A file that is named for this very moment is the run's own.
        let is_own_file = it.labels.has(Topic::Location)
            && it.time == Time::Present
            && !it.is_day
            && !it.labels.has(Topic::Day | Topic::Bound);
        (it.end == End::Bound && it.is_dated && it.source != Role::Id && !is_own_file)
            .then(|| bound(it))
    }),
    seen("selects", |it| {
        (it.end == End::Predicate && (it.is_on_data() || it.tests_calendar)).then(|| selection(it))
    }),
    seen("keeps-or-drops", |it| {
        let stops_at_age = it.guarded.cuts_loop_short
            && matches!(it.time, Time::Cutoff | Time::Age)
            && it.input >= Input::Assumed;
        let decides = it.guarded.passes_on() && it.guarded.input != Input::No
            || it.guarded.drops()
            || stops_at_age;
        (compares_data(it) && decides).then(|| selection(it))
    }),
    // What is counted back from the present and handed on, in no column, starts a period.
    seen("cutoff-is-handed-on", |it| {
        let is_bound = it.column.is_none_or(|column| {
            column.has(Topic::Bound)
                || column.has(Topic::Attribute | Topic::RunTime) && it.query.is_none()
                || !column.has(Topic::Time | Topic::Day)
        });
        // A column of a query bounds nothing, unless it is named so or another query goes by it.
        let is_stored = it.column.zip(it.query).is_some_and(|(column, query)| {
            query.changes_rows || !column.has(Topic::Bound) && it.readers != Readers::Deciding
        });
        (is_cutoff(it) && it.is_output() && is_bound && !is_stored).then_some(Effect::Bounds)
    }),
    // Whatever a call that fetches does with a day that is counted back, it is a period's start.
    seen("starts-a-period", |it| {
        (it.end == End::UnknownQuery && is_cutoff(it) && it.is_day).then_some(Effect::Bounds)
    }),
    // `table.query(Key("day").between(start, today))`
    seen("given-as-a-condition", |it| {
        (it.end == End::UnknownQuery && it.decision == Some(Decision::OnData))
            .then_some(Effect::Bounds)
    }),
    guessed("bounds-an-unknown-query", |it| {
        (it.end == End::UnknownQuery && it.source != Role::Id).then(|| bound(it))
    }),
    guessed("decides-other-code", |it| {
        // `if args.day > today: raise` checks an argument, and no record.
        let checks_setting = it.guarded.only_rejects()
            && it.decision == Some(Decision::NotInFuture)
            && it.input < Input::Assumed;
        (compares_data(it) && !it.guarded.is_idle() && !checks_setting).then(|| selection(it))
    }),
    // `while day > today - 30: days.append(day)`
    guessed("walks-a-period", |it| {
        let walks = it.end == End::Guard && it.guarded.is_loop && it.guarded.passes_on();
        (walks && it.is_day && it.time == Time::Cutoff).then_some(Effect::Bounds)
    }),
    // `if now.hour() < 6 { continue }`
    guessed("tests-the-calendar", |it| {
        let decides = it.guarded.does(Skip)
            || it.guarded.does(Leave) && it.guarded.passes_on()
            || it.guarded.passes_on() && !it.guarded.does(Drain)
            || it.is_day
                && !it.guarded.is_idle()
                && (it.decides_work || !it.guarded.only_rejects());
        (it.end == End::Guard && it.tests_calendar && decides).then_some(Effect::Selects)
    }),
    // A scheduler picks the next tasks by what this one returns.
    guessed("picks-tasks", |it| {
        (it.end == End::Lost && it.tests_calendar && it.is_day && it.decides_work)
            .then_some(Effect::Selects)
    }),
    guessed("decides-out-of-sight", |it| {
        (it.end == End::Lost && it.is_on_data()).then_some(Effect::Selects)
    }),
    guessed("cutoff-out-of-sight", |it| {
        (it.end == End::Lost && is_cutoff(it)).then_some(Effect::Bounds)
    }),
];

fn compares_data(it: &Evidence) -> bool {
    it.end == End::Guard && it.is_on_data() && !it.guarded.does(Sleep)
}

fn is_cutoff(it: &Evidence) -> bool {
    it.is_dated && it.time == Time::Cutoff && it.decision.is_none()
}

fn bound(it: &Evidence) -> Effect {
    match it.time == Time::Present
        && !it.labels.has(Topic::Location)
        && !it.is_day
        && it.kept != Kept::Recent
        || it.decision == Some(Decision::NotInFuture) && it.query.is_none()
    {
        true => Effect::Caps,
        false => Effect::Bounds,
    }
}

fn selection(it: &Evidence) -> Effect {
    match it.decision {
        Some(Decision::NotInFuture) => Effect::Caps,
        _ => Effect::Selects,
    }
}
