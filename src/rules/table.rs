//! The one table that turns evidence into a level, or into a reason for clearing a clock use.
//! The first row that holds decides. `docs/levels.md` explains each row to users, and
//! `benches/rows.py` counts and scores them.

use super::Outcome::{self, Clear, Report};
use super::{Effect, Harm, Verdict, is_load_time};
use crate::catalog::Level::{Error, Note, Warning};
use crate::catalog::Reason::{Audit, Auth, Entry, Injected, Pacing, Scratch, Telemetry, Unused};
use crate::catalog::{Lint, Reason, Role, Topic, Topics};
use crate::facts::actions::Action;
use crate::facts::evidence::{End, Evidence, Readers};
use crate::facts::input::Input;
use crate::facts::jobs::Standing;
use crate::facts::lengths::DAY;
use crate::facts::queries::Query;
use crate::facts::selections::Kept;
use crate::facts::tables;
use crate::facts::time::Time;
use crate::limits;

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
    row("formats-a-log",        Clear(Telemetry), |it| it.is_in_logger),
    row("audit-column",         Clear(Audit),     |it| it.ends_as(Audit) || it.is_audit_column && it.has(Effect::Written)),
    row("holds-handles",        Clear(Pacing),    |it| it.holds_handles),
    row("idle-engine-timer",    Clear(Pacing),    |it| it.end == End::Fault(Lint::Timer) && it.guarded.is_idle() && !it.guarded.is_empty()),
    row("result-only-shown",    Clear(Telemetry), |it| it.query(|it| it.is_only_shown)),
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
    row("service-task",         Report(Note),     |it| it.job == Standing::ServiceTask),
    row("handler-stamp",        Report(Note),     |it| it.job == Standing::Ingest && it.is_stamp_of_moment() && !it.labels.has(Topic::Arrival)),
    row("one-off-script",       Report(Note),     |it| matches!(it.script, tables::Standing::OneOff | tables::Standing::Analysis)),
    row("start-never-used",     Report(Note),     |it| it.is_unused_start),
    row("names-a-backup",       Report(Note),     |it| it.is_in_backup && it.query.is_none() && it.time != Time::Cutoff),
    row("made-up-rows",         Report(Note),     |it| it.is_made_up && !it.has(Effect::Bounds)),
    row("no-input",             Report(Note),     |it| it.input == Input::No),
    row("describes-the-run",    Report(Note),     |it| it.describes_the_run()),
    row("lost-span",            Report(Note),     |it| it.has(Effect::Unknown) && !it.is_calendar),
    row("uncalled-helper",      Report(Note),     |it| it.has(Effect::Unknown) && (it.is_plain && it.job != Standing::Pipeline || it.context.has(Topic::Clock))),
    row("lost-moment",          Report(Note),     |it| it.has(Effect::Unknown) && !it.is_in_small_project && it.is_mere_moment()),
    row("unused-trigger",       Report(Note),     |it| it.query(|it| it.is_unused_trigger)),
    row("far-machinery",        Report(Note),     |it| it.is_machinery() || it.end == End::Fault(Lint::Zone) && !it.is_near_records),
    row("library-note",         Report(Note),     |it| it.ceiling == Note),

    // The data changes, but only mildly.
    row("load-time",            Report(Warning),  |it| it.harm.is_some_and(|harm| is_load_time(it, harm))),
    row("unique-name",          Report(Warning),  |it| it.is_unique_name()),
    row("batch-boundary",       Report(Warning),  |it| it.has(Effect::Flushes)),
    row("upper-bound",          Report(Warning),  |it| it.has(Effect::Caps) && !it.ends_with_today()),
    row("minimum-age",          Report(Warning),  |it| it.only_postpones()),
    row("library-warning",      Report(Warning),  |it| it.ceiling == Warning),
    row("live-mode-only",       Report(Warning),  |it| it.is_live_only),

    // The code may well be no part of what is replayed.
    row("named-as-upkeep",      Report(Warning),  |it| it.is_upkeep),
    row("stores-nothing",       Report(Warning),  |it| it.stores_nothing),

    // Whatever else is out of sight, a job has no other use for a day that is counted back.
    row("day-counted-back",     Report(Error),    |it| it.is_look_back_in_days()),

    // One of the three links is unknown.
    row("column-not-taken",     Report(Warning),  |it| it.query(|it| it.is_left_behind)),
    row("query-only-answers",   Report(Warning),  |it| it.query(|it| it.only_answers)),
    row("may-be-message",       Report(Warning),  |it| it.may_be_for_people()),
    row("removed-by-age",       Report(Warning),  |it| it.may_remove_no_records()),
    row("output-unknown",       Report(Warning),  |it| !it.is_output_seen()),
    row("input-unknown",        Report(Warning),  |it| it.is_input_unknown()),
    row("job-unknown",          Report(Warning),  |it| it.job >= Standing::Unknown),
    row("no-caller",            Report(Warning),  |it| it.job == Standing::Exported && !it.is_in_small_project),
    row("input-assumed",        Report(Warning),  |it| it.input == Input::Assumed && !it.is_in_small_project && it.is_stamp_of_moment()),
    row("retired-code",         Report(Warning),  |it| it.is_retired),
    row("far-from-records",     Report(Warning),  |it| !it.is_near_records && !it.selects_by_date() && !it.dates_input()),
    row("moment-compared",      Report(Warning),  |it| it.compares_mere_moments()),
    row("column-unknown",       Report(Warning),  |it| it.may_be_load_time()),
    row("unread-moment",        Report(Warning),  |it| it.is_unread_moment()),
    row("moment-carried",       Report(Warning),  |it| it.carries_mere_moment()),

    row("job-input-output",     Report(Error),    |_| true),
];

pub fn decide(evidence: &Evidence, harm: Option<Harm>) -> Verdict {
    let case = Case { evidence, harm };
    let row = (ROWS.iter().find(|row| (row.holds)(&case))).expect("the last row always holds");
    Verdict {
        outcome: row.outcome,
        because: row.name,
        harm,
    }
}

struct Case<'e> {
    evidence: &'e Evidence,
    harm: Option<Harm>,
}

impl std::ops::Deref for Case<'_> {
    type Target = Evidence;

    fn deref(&self) -> &Evidence {
        self.evidence
    }
}

impl Case<'_> {
    fn ends_as(&self, reason: Reason) -> bool {
        self.end == End::Harmless(reason)
    }

    fn has(&self, effect: Effect) -> bool {
        self.harm.is_some_and(|it| it.effect == effect)
    }

    fn query(&self, holds: fn(Query) -> bool) -> bool {
        self.query.is_some_and(holds)
    }

    /// Far from its read, or behind unknown code, a value may well be another one.
    fn is_output_seen(&self) -> bool {
        let is_doubtful = self.via_unknown_call && self.hops > 1
            || self.is_in_state_object
            || self.query(|it| it.only_answers || it.is_left_behind)
            || self.is_linked_by_type && !self.looks_back() && (!self.stands_in || self.hops > 2)
            || self.hops > limits::CERTAIN_HOPS
            || self.may_be_for_people()
            || self.may_remove_no_records();
        self.harm.is_some_and(|it| it.is_seen) && !is_doubtful
    }

    /// A large program also writes to people.
    fn may_be_for_people(&self) -> bool {
        !self.is_in_small_project && (self.may_be_message || self.is_in_sentence())
    }

    /// Files, leases, logs and accounts are removed by their age more often than records are.
    fn may_remove_no_records(&self) -> bool {
        self.has(Effect::Evicts)
            && match self.query {
                Some(_) => !self.is_in_small_project,
                None => self.is_on_data() && self.end == End::Guard,
            }
    }

    fn is_input_unknown(&self) -> bool {
        // A pipeline that writes its day out dates whatever else it writes.
        let dates_output = self.is_day
            && self.is_output()
            && self.job == Standing::Pipeline
            && self.query.is_none()
            && !self.stands_in;
        // Helpers that parse a run's date fall back on today, and their callers are seldom all seen.
        let is_default_day = self.stands_in && self.is_day && self.hops > 1;
        self.input == Input::Unknown && !dates_output
            || self.stands_in_for_argument
            || is_default_day && !self.is_in_small_project
    }

    fn is_filter(&self) -> bool {
        self.harm.is_some_and(|it| it.lint == Lint::Filter)
    }

    /// `where day <= current_date` ends a period, which in a backfill runs on past the as-of.
    /// `coalesce(ended_on, current_date)` only says that an interval has no end, and a query with
    /// parameters may well be told its end.
    fn ends_with_today(&self) -> bool {
        self.is_day && self.query(|it| it.is_in_file && !it.has_parameters) && !self.is_fallback
    }

    fn only_postpones(&self) -> bool {
        let is_short = self.seconds.is_some_and(|it| 0.0 < it && it < DAY);
        self.is_filter() && self.kept == Kept::Old && is_short
    }

    /// Leases, schedules and retries are compared with the present too. Unlike a look-back, they
    /// seldom count in whole days, and they act on what is old.
    fn compares_mere_moments(&self) -> bool {
        let looks_back = match self.kept {
            Kept::Recent => true,
            Kept::Old => false,
            Kept::Unknown => self.seconds.is_some_and(|it| it >= DAY),
        };
        self.is_filter()
            && !self.is_in_small_project
            && !self.is_day
            && !looks_back
            && !self.query(|it| it.is_in_file)
    }

    /// Envelopes, failures and positions hold the moment at which they were made, just as records do.
    fn carries_mere_moment(&self) -> bool {
        self.is_mere_moment()
            && !self.is_plain
            && !self.stands_in
            && self.hops > 0
            && self.is_output()
            && !self.is_in_small_project
    }

    fn is_unread_moment(&self) -> bool {
        let is_in_row = self.is_in_record
            || self
                .column
                .is_some_and(|it| it.has(Topic::Time | Topic::AsOf));
        self.is_stamp_of_moment()
            && self.is_mere_moment()
            && self.decision.is_none()
            && is_in_row
            && !self.is_in_small_project
    }

    fn is_in_sentence(&self) -> bool {
        self.has(Effect::Written) && self.labels.has(Topic::Prose) && self.query.is_none()
    }

    fn is_seen(&self) -> bool {
        self.is_output_seen() && self.input >= Input::Assumed
    }

    /// The names that may speak. None overrules what is seen, and those in a query describe its
    /// data. Only the names at a library's cache or timer can tell what it is used for.
    fn hints(&self) -> Topics {
        match self.end {
            _ if self.query(|it| it.is_in_file) => Topics::default(),
            End::Fault(_) => self.labels,
            // What is due by now, and what is renewed after a while, is told only by its name.
            _ if self.has(Effect::Caps) => self.names(),
            _ if self.is_seen()
                && self.is_on_clock()
                && !self.labels.has(Topic::Window | Topic::Rate) =>
            {
                self.labels.only(Topic::Auth | Topic::Token)
            }
            _ if self.is_seen() && self.time == Time::Deadline && self.is_output() => {
                self.labels.only(Topic::Auth | Topic::Prose)
            }
            // A lag that drops no record may only choose how it is reported.
            End::Guard if self.is_seen() && self.time == Time::Age && !self.guarded.drops() => {
                self.labels.only(Topic::Telemetry)
            }
            _ if self.is_seen() => Topics::default(),
            // Whatever sets a timer is a scheduler.
            End::Fires if self.guarded.input >= Input::Assumed => {
                self.names().without(Topic::Lifecycle)
            }
            _ => self.names(),
        }
    }

    fn is_about_credentials(&self) -> bool {
        let hints = self.hints();
        let is_lifetime = hints.has(Topic::Expiry)
            || self.time == Time::Deadline
            || self.end == End::Fault(Lint::Expiry)
            || self.decision.is_some();
        let renews =
            self.guarded.topics.has(Topic::Auth | Topic::Token) && hints.has(Topic::Expiry);
        // Code about logins may be a pipeline whose records are logins.
        let is_data = hints.has(Topic::Record)
            || self
                .column
                .is_some_and(|it| it.has(Topic::LoadTime | Topic::EventTime));
        renews
            || hints.has(Topic::Auth) && (is_lifetime || !is_data || self.labels.has(Topic::Auth))
            || hints.has(Topic::Access) && !is_data
            || hints.has(Topic::Token)
                && is_lifetime
                && !(self.labels.has(Topic::Rate) && self.decision.is_some())
    }

    fn is_about_telemetry(&self) -> bool {
        let hints = self.hints();
        let is_weak = !self.is_output_seen() || self.time == Time::Age || self.end == End::GroupKey;
        let is_measurement = hints.has(Topic::Measurement)
            && !hints.has(Topic::Record)
            && is_weak
            && self.decision.is_none();
        !self.stands_in
            && (hints.has(Topic::Telemetry | Topic::LogOutput | Topic::Prose | Topic::Notice)
                || is_measurement)
    }

    fn is_about_pacing(&self) -> bool {
        let hints = self.hints();
        // A word such as `wait` does not undo the sight of a batch being sent.
        let sends_batch = self.guarded.does(Action::Flush)
            || self.guarded.does(Action::Drain) && self.end == End::Fires && !self.guarded.is_loop
            || self.is_output_seen() && self.guarded.topics.has(Topic::Buffer);
        let is_row = self.stands_in
            || self.is_in_record && hints.has(Topic::Record) && self.time == Time::Present;
        let is_wait = self.time == Time::Age
            && !self.is_day
            && self.column.is_none()
            && self.decision.is_none()
            && hints.has(Topic::Span)
            && !hints.has(Topic::Record | Topic::Expiry);
        !sends_batch
            && !is_row
            && (is_wait
                || hints.has(Topic::Pacing)
                || hints.has(Topic::Lifecycle) && !hints.has(Topic::Record))
    }

    fn only_reports(&self) -> bool {
        let guarded = &self.guarded;
        let waits = guarded.does_anywhere(Action::Wait) || guarded.does_anywhere(Action::Sleep);
        guarded.is_idle()
            && guarded.does_anywhere(Action::Report)
            && !waits
            && (self.end == End::Guard || self.time == Time::Interval)
    }

    /// Whether the moment of the run is written as it is, and nothing is seen to go by it.
    fn is_stamp_of_moment(&self) -> bool {
        self.harm.is_some_and(|it| it.lint == Lint::Stamp)
            && !self.is_day
            && self.readers != Readers::Deciding
    }

    fn is_mere_moment(&self) -> bool {
        (self.time == Time::Present || self.is_shifted_moment() && self.end == End::Written)
            && !self.is_day
            && self.source != Role::Id
    }

    /// Days, periods and missing times belong to data. Moments and lifetimes are in any program.
    fn is_about_dates(&self) -> bool {
        self.is_day || self.stands_in && self.hops <= 2 || self.selects_by_date()
    }

    /// Whether records are seen to be kept or dropped by a time that is counted back.
    fn looks_back(&self) -> bool {
        self.has(Effect::Selects) && self.time == Time::Cutoff && !self.stands_in
    }

    fn selects_by_date(&self) -> bool {
        self.is_filter() && (self.time == Time::Cutoff || self.query.is_some())
            || self.is_day && (self.time != Time::Present || self.query.is_some())
    }

    /// Whether the day of the run, or an age, is written beside records that are seen to be read.
    fn dates_input(&self) -> bool {
        (self.is_day || self.time == Time::Age)
            && !self.stands_in
            && self.end == End::Written
            && self.input == Input::Yes
    }

    fn is_look_back_in_days(&self) -> bool {
        self.is_day
            && self.time == Time::Cutoff
            && (self.has(Effect::Bounds) || self.has(Effect::Selects))
            && self.job == Standing::Pipeline
            && !self.is_output_seen()
            && !matches!(self.end, End::Lost | End::Guard)
            && self.hops <= limits::CERTAIN_HOPS
            && !self.is_retired
            && !self.query(|it| it.only_answers)
    }

    /// Every large program sweeps its own tables and drains its own queues, and keeps time for
    /// its leases, retries and peers.
    fn is_machinery(&self) -> bool {
        let machinery = Topic::Lifecycle | Topic::Pacing | Topic::Telemetry | Topic::Auth;
        let is_upkeep = match self.harm.map(|it| it.pattern) {
            Some("takes-and-emits") => self.end == End::Fires,
            Some("decides-other-code") => self.input < Input::Yes,
            pattern => pattern == Some("evicts"),
        };
        !self.is_near_records
            && !self.is_about_dates()
            && self.harm.is_none_or(|it| it.pattern != "flushes")
            && (is_upkeep || self.names().has(machinery | Topic::Signal))
    }

    /// A name or an id is meant to differ from run to run, unless it holds only the day.
    fn is_unique_name(&self) -> bool {
        let is_name = self.has(Effect::Names)
            || self.has(Effect::StandsIn)
                && self.labels.has(Topic::Location)
                && (self.column.is_none() || self.labels.has(Topic::Scratch));
        is_name && !self.is_day && !self.labels.has(Topic::Day) || self.source == Role::Id
    }

    /// The row's keys or its table say so, or else the names on the way of a mere moment.
    fn describes_the_run(&self) -> bool {
        // The day in a task's settings tells the task what to work on.
        let steers = self.end == End::Bound || self.end == End::Lost && self.is_day;
        let is_in_run_row = self.labels.has(Topic::RunRow) && (self.query.is_some() || !steers);
        let is_named_so = self.is_named_as_report()
            || self.is_named_as_run_time()
            || self.is_in_run_type && (!self.is_seen() || self.column.is_none());
        is_in_run_row
            || self.query(|it| it.is_freshness)
            || is_named_so && self.is_stamp_of_moment() && !self.query(|it| it.is_in_file)
    }

    /// `log_dir / f"{now}.log"`, or `stats["started"] = now`.
    fn is_named_as_report(&self) -> bool {
        let column = self.column.unwrap_or_default();
        self.labels.has(Topic::Telemetry)
            && (self.time != Time::Present || !column.has(Topic::Telemetry))
            || self.labels.has(Topic::Scratch) && self.labels.has(Topic::Location)
            || self.names().has(Topic::Measurement | Topic::Telemetry)
                && column.has(Topic::RunTime | Topic::Bound)
    }

    /// `{"finished": now}` in a large project.
    fn is_named_as_run_time(&self) -> bool {
        let is_named_so = match self.column {
            Some(column) => column.has(Topic::RunTime | Topic::RunField),
            None => {
                self.labels.has(Topic::RunTime)
                    && !self.labels.has(Topic::Location)
                    && self.has(Effect::Written)
            }
        };
        is_named_so && !self.labels.has(Topic::Calendar) && !self.is_in_small_project
    }

    /// Whether the moment of the run fills a column whose name and readers are out of sight.
    fn may_be_load_time(&self) -> bool {
        let is_named_so = self.labels.has(Topic::LoadTime)
            && !self.labels.has(Topic::EventTime | Topic::RecordTime);
        let is_in_row = !self.is_in_small_project
            || self.is_in_record
            || self.query.is_some()
            || self.via_unknown_call;
        let is_stamp =
            self.harm.is_some_and(|it| it.lint == Lint::Stamp) && self.has(Effect::Written);
        (is_stamp && (is_in_row || self.labels.has(Topic::LoadTime))
            || self.has(Effect::StandsIn) && is_named_so && self.labels.has(Topic::Change))
            && self.column.is_none()
            && self.time == Time::Present
            && self.decision.is_none()
            && !self.is_day
            && self.source != Role::Id
    }
}
