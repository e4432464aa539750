//! `wall-clock-expiry`: state or rows are dropped after real time.

use super::{Effect, Pattern, guessed, seen};
use crate::catalog::{Lint, Topic};
use crate::facts::actions::Action::{
    Drain, Emit, Evict, Flush, Other, Refresh, Reject, Skip, Sleep,
};
use crate::facts::evidence::{End, Evidence};
use crate::facts::input::Input;
use crate::facts::selections::Kept;
use crate::facts::time::Time;

pub const PATTERNS: &[Pattern] = &[
    seen("evicts", |it| {
        (is_guard(it) && it.guarded.does(Evict)).then_some(Effect::Evicts)
    }),
    seen("retains", |it| {
        // Records that were just read are filtered, even by a length that is called `RETENTION`.
        let is_state = it.input < Input::Yes || it.labels.has(Topic::Holder | Topic::Buffer);
        // So are those that are written out or are fresh input, even in a function called `cleanup`.
        let is_filter = it.guarded.passes_on() || !is_state && it.kept == Kept::Recent;
        let names = if is_filter { it.labels } else { it.names() };
        let is_named_so = (names.has(Topic::Evict) || is_state && names.has(Topic::Expiry))
            && !it.labels.has(Topic::Query);
        (it.end == End::Predicate
            && (it.is_on_clock() && !it.tests_calendar || is_named_so && it.query.is_none()))
        .then_some(Effect::Evicts)
    }),
    seen("returns-while-fresh", |it| {
        (is_guard(it)
            && it.is_on_clock()
            && it.guarded.returns_kept_value
            && !it.guarded.does(Reject))
        .then_some(Effect::Evicts)
    }),
    seen("deletes", |it| {
        (it.end == End::Bound && it.is_dated && it.labels.has(Topic::Evict))
            .then_some(Effect::Evicts)
    }),
    seen("given-as-a-lifetime", |it| {
        (it.end == End::Library(Lint::Expiry) || is_written_lifetime(it)).then_some(Effect::Evicts)
    }),
    // An engine's timer that is answered by clearing state, and emits nothing.
    seen("timer-only-clears", |it| {
        let does = |action| it.guarded.does_anywhere(action);
        let only_clears =
            (does(Drain) || does(Evict)) && !(does(Emit) || does(Flush) || does(Other));
        let is_named_so =
            it.labels.has(Topic::Expiry) && !it.labels.has(Topic::Window | Topic::Flush);
        (it.end == End::Fault(Lint::Timer) && (only_clears || is_named_so))
            .then_some(Effect::Evicts)
    }),
    guessed("reloads", |it| {
        let is_periodic = it.end == End::Fires
            && it.time == Time::Interval
            && (it.labels | it.guarded.topics).has(Topic::Expiry);
        let reloads =
            it.guarded.does(Refresh) || it.labels.has(Topic::Refresh) && !it.guarded.is_idle();
        ((is_guard(it) && it.is_on_clock() || is_periodic) && reloads).then_some(Effect::Refreshes)
    }),
    guessed("named-as-a-lifetime", |it| {
        let is_named_so =
            (it.labels | it.context.only(Topic::Evict)).has(Topic::Expiry | Topic::Evict);
        let drops_record = it.is_on_data() && (it.guarded.does(Reject) || it.guarded.does(Skip));
        (is_guard(it) && is_named_so && !it.guarded.is_idle() && !drops_record)
            .then_some(Effect::Evicts)
    }),
    guessed("lifetime-out-of-sight", |it| {
        let is_limit = it.decision.is_some() || it.is_dated && it.time != Time::Present;
        let is_unseen =
            matches!(it.end, End::Lost | End::UnknownQuery) || it.is_output() && it.is_on_clock();
        let named = if it.time == Time::Cutoff && it.decision.is_none() {
            Topic::Evict.into()
        } else {
            Topic::Expiry | Topic::Evict
        };
        (is_limit && is_unseen && it.names().has(named)).then_some(Effect::Evicts)
    }),
];

fn is_guard(it: &Evidence) -> bool {
    // A loop that works until its time is up expires nothing, unless removing is all that it does.
    let is_time_limit = it.guarded.is_loop && !it.guarded.topics.has(Topic::Evict | Topic::Refresh);
    it.end == End::Guard
        && it.time != Time::Limiter
        && !it.tests_calendar
        && !it.guarded.does(Sleep)
        && !it.skips_by_its_time()
        && !is_time_limit
}

/// `expires_at = now + TTL`
fn is_written_lifetime(it: &Evidence) -> bool {
    it.is_output() && it.is_dated && it.time == Time::Deadline && it.labels.has(Topic::Expiry)
}
