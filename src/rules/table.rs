//! The one table that turns evidence into a level, or into a reason for clearing a clock use.
//! The first row that holds decides. `docs/levels.md` explains each row to users, and
//! `benches/rows.py` counts and scores them.

use super::Outcome::{self, Clear, Report};
use super::case::Case;
use super::{Effect, Verdict, is_load_time};
use crate::catalog::Level::{Error, Note, Warning};
use crate::catalog::Reason::{Audit, Auth, Entry, Injected, Pacing, Scratch, Telemetry, Unused};
use crate::catalog::{Lint, Topic};
use crate::facts::evidence::End;
use crate::facts::input::Input;
use crate::facts::jobs::Standing;
use crate::facts::tables;
use crate::facts::time::Time;

pub struct Row {
    pub name: &'static str,
    pub outcome: Outcome,
    holds: fn(&Case) -> bool,
}

const fn row(name: &'static str, outcome: Outcome, holds: fn(&Case) -> bool) -> Row {
    Row {
        name,
        outcome,
        holds,
    }
}

#[rustfmt::skip]
pub const ROWS: &[Row] = &[
    // The value is seen to end where it cannot matter.
    row("settable-default",     Clear(Entry),     |it| it.ends_as(Entry)),
    row("replaceable-clock",    Clear(Injected),  |it| it.ends_as(Injected)),
    row("signs-in",             Clear(Auth),      |it| it.ends_as(Auth)),
    row("only-waits",           Clear(Pacing),    |it| it.ends_as(Pacing)),
    row("seeds-or-labels",      Clear(Scratch),   |it| it.ends_as(Scratch)),
    row("only-reported",        Clear(Telemetry), |it| it.ends_as(Telemetry)),
    row("unused",               Clear(Unused),    |it| it.ends_as(Unused)),
    row("overwritten",          Clear(Unused),    |it| it.end == End::Overwritten),
    row("never-runs",           Clear(Unused),    |it| it.end == End::Unreachable),
    row("formats-a-log",        Clear(Telemetry), |it| it.is_in_logger),
    row("audit-column",         Clear(Audit),     |it| it.ends_as(Audit) || it.is_audit_column && it.has(Effect::Written)),
    row("holds-handles",        Clear(Pacing),    |it| it.holds_handles),
    row("idle-engine-timer",    Clear(Pacing),    |it| it.end == End::Fault(Lint::Timer) && it.guarded.is_idle() && !it.guarded.is_empty()),
    row("result-only-shown",    Clear(Telemetry), |it| it.is_only_shown),
    row("access-policy",        Clear(Auth),      |it| it.query(|it| it.is_policy)),
    row("partial-index",        Clear(Unused),    |it| it.query(|it| it.is_index)),
    row("default-never-taken",  Clear(Unused),    |it| it.query(|it| it.is_unused_default)),
    row("outside-production",   Clear(Scratch),   |it| it.script == tables::Standing::OutsideProduction),
    row("superseded-migration", Clear(Unused),    |it| it.script == tables::Standing::Superseded),
    row("temporary-name",       Clear(Scratch),   |it| it.labels.has(Topic::Scratch) && !it.labels.has(Topic::Bound) && (it.column.is_none() && it.labels.has(Topic::Location) && (it.has(Effect::Names) || !it.is_day) || !it.is_seen())),

    // Something is out of sight, and the names say what it is.
    row("named-as-credential",  Clear(Auth),      |it| it.is_about_credentials()),
    row("named-as-telemetry",   Clear(Telemetry), |it| it.is_about_telemetry()),
    row("named-as-pacing",      Clear(Pacing),    |it| it.is_about_pacing()),

    // No pattern found it to act on data.
    row("guards-only-reports",  Clear(Telemetry), |it| it.harm.is_none() && it.only_reports()),
    row("acts-on-no-data",      Clear(Pacing),    |it| it.harm.is_none() && (it.decision.is_some() || it.time.is_timer() || matches!(it.time, Time::Deadline | Time::Limiter) || it.end == End::Fires)),
    row("measured-span",        Clear(Telemetry), |it| it.harm.is_none()),

    // The job or the input is refuted, but the time is still written or decides something.
    row("service-only",         Report(Note),     |it| it.job == Standing::Service),
    row("tool-only",            Report(Note),     |it| it.job == Standing::Tool),
    row("service-task",         Report(Note),     |it| it.is_service_upkeep()),
    row("handler-stamp",        Report(Note),     |it| it.job == Standing::Ingest && it.is_stamp_of_moment() && !it.labels.has(Topic::Arrival)),
    row("one-off-script",       Report(Note),     |it| matches!(it.script, tables::Standing::OneOff | tables::Standing::Analysis)),
    row("stores-nothing",       Report(Note),     |it| it.stores_nothing),
    row("start-never-used",     Report(Note),     |it| it.is_unused_start),
    row("names-a-backup",       Report(Note),     |it| it.is_in_backup && it.query.is_none() && it.time != Time::Cutoff),
    row("made-up-rows",         Report(Note),     |it| it.is_made_up && !matches!(it.end, End::Bound | End::UnknownQuery)),
    row("no-input",             Report(Note),     |it| it.input == Input::No),
    row("describes-the-run",    Report(Note),     |it| it.describes_the_run()),
    row("lost-span",            Report(Note),     |it| it.has(Effect::Unknown) && !it.is_calendar),
    row("uncalled-helper",      Report(Note),     |it| it.has(Effect::Unknown) && (it.is_plain && it.job != Standing::Pipeline || it.context.has(Topic::Clock))),
    row("lost-moment",          Report(Note),     |it| it.has(Effect::Unknown) && !it.is_in_small_project && it.is_mere_moment()),
    row("unused-trigger",       Report(Note),     |it| it.query(|it| it.is_unused_trigger)),
    row("far-machinery",        Report(Note),     |it| it.is_machinery() || it.end == End::Fault(Lint::Zone) && !it.is_near_records),
    row("removes-old-files",    Report(Note),     |it| it.has(Effect::Evicts) && it.meets_file_time),
    row("unseen-upkeep",        Report(Note),     |it| it.is_upkeep && !it.is_day && !it.is_seen() && !it.has(Effect::Evicts)),
    row("library-note",         Report(Note),     |it| it.ceiling == Note),

    // The data changes, but only mildly.
    row("load-time",            Report(Warning),  |it| it.harm.is_some_and(|harm| is_load_time(it, harm))),
    row("unique-name",          Report(Warning),  |it| it.is_unique_name()),
    row("names-a-log",          Report(Warning),  |it| it.has(Effect::Names) && it.labels.has(Topic::LogOutput)),
    row("batch-boundary",       Report(Warning),  |it| it.has(Effect::Flushes)),
    row("upper-bound",          Report(Warning),  |it| it.has(Effect::Caps) && !it.ends_with_today()),
    row("minimum-age",          Report(Warning),  |it| it.only_postpones()),
    row("library-warning",      Report(Warning),  |it| it.ceiling == Warning),
    row("live-mode-only",       Report(Warning),  |it| it.is_live_only),

    // The code may well be no part of what is replayed.
    row("named-as-upkeep",      Report(Warning),  |it| it.is_upkeep),
    row("retired-code",         Report(Warning),  |it| it.is_retired),

    // Whatever is out of sight, such uses are faults more often than not.
    row("likely-fault",         Report(Error),    |it| it.is_likely()),
    row("day-counted-back",     Report(Error),    |it| it.is_look_back_in_days() && !it.is_unlikely()),

    // One of the three links is unknown.
    row("column-not-taken",     Report(Warning),  |it| it.query(|it| it.is_left_behind)),
    row("query-only-answers",   Report(Warning),  |it| it.query(|it| it.only_answers) || it.query(|it| it.only_counts) && !it.is_in_small_project),
    row("may-be-message",       Report(Warning),  |it| it.may_be_for_people()),
    row("removed-by-age",       Report(Warning),  |it| it.may_remove_no_records()),
    row("output-unknown",       Report(Warning),  |it| !it.is_output_seen() || it.is_obscured()),
    row("input-unknown",        Report(Warning),  |it| it.is_input_unknown()),
    row("job-unknown",          Report(Warning),  |it| it.job >= Standing::Unknown),
    row("no-caller",            Report(Warning),  |it| it.job == Standing::Exported && !it.is_in_small_project),
    row("far-from-records",     Report(Warning),  |it| !it.is_near_records && !it.selects_by_date() && !it.dates_input()),
    row("moment-compared",      Report(Warning),  |it| it.compares_mere_moments()),
    row("column-unknown",       Report(Warning),  |it| it.may_be_load_time()),
    row("unread-moment",        Report(Warning),  |it| it.writes_mere_moment()),
    row("time-passing",         Report(Warning),  |it| it.compares_two_readings()),
    row("unread-day",           Report(Warning),  |it| it.writes_mere_day()),

    // All three are seen, but a large project also holds code that nobody replays.
    row("unlikely-fault",       Report(Warning),  |it| it.is_unlikely()),

    row("job-input-output",     Report(Error),    |_| true),
];

pub fn decide(case: &Case) -> Verdict {
    let row = (ROWS.iter().find(|row| (row.holds)(case))).expect("the last row always holds");
    Verdict {
        outcome: row.outcome,
        because: row.name,
        harm: case.harm,
        is_scored: case.percent.get().is_some_and(Option::is_some),
    }
}
