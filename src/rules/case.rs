//! The questions that the table's rows ask of one end's evidence.

use super::{Effect, Harm};
use crate::catalog::{Lint, Reason, Role, Topic};
use crate::facts::actions::Action;
use crate::facts::defaults::Replaced;
use crate::facts::evidence::{End, Evidence, Readers};
use crate::facts::input::Input;
use crate::facts::jobs::Standing;
use crate::facts::lengths::DAY;
use crate::facts::queries::Query;
use crate::facts::selections::Kept;
use crate::facts::time::Time;
use crate::limits;

pub struct Case<'e> {
    pub evidence: &'e Evidence,
    pub harm: Option<Harm>,
}

impl std::ops::Deref for Case<'_> {
    type Target = Evidence;

    fn deref(&self) -> &Evidence {
        self.evidence
    }
}

impl Case<'_> {
    pub fn ends_as(&self, reason: Reason) -> bool {
        self.end == End::Harmless(reason)
    }

    pub fn has(&self, effect: Effect) -> bool {
        self.harm.is_some_and(|it| it.effect == effect)
    }

    pub fn query(&self, holds: fn(Query) -> bool) -> bool {
        self.query.is_some_and(holds)
    }

    /// Far from its read, or behind unknown code, a value may well be another one.
    pub fn is_output_seen(&self) -> bool {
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
    pub fn may_be_for_people(&self) -> bool {
        !self.is_in_small_project && (self.may_be_message || self.is_in_sentence())
    }

    /// Files, leases, logs and accounts are removed by their age more often than records are.
    pub fn may_remove_no_records(&self) -> bool {
        self.has(Effect::Evicts)
            && match self.query {
                Some(_) => !self.is_in_small_project,
                None => self.is_on_data() && self.end == End::Guard,
            }
    }

    pub fn is_input_unknown(&self) -> bool {
        // A pipeline that writes its day out dates whatever else it writes.
        let dates_output = self.is_day
            && self.is_output()
            && self.job == Standing::Pipeline
            && self.query.is_none()
            && !self.stands_in;
        // A record's missing time is filled with the moment, and a run's missing period with a day.
        let is_default_period = self.replaced == Replaced::Parameter
            && (self.is_day || self.time == Time::Cutoff)
            && !self.is_in_small_project;
        self.input == Input::Unknown && !dates_output
            || self.replaced == Replaced::Unlikely
            || is_default_period
    }

    fn is_filter(&self) -> bool {
        self.harm.is_some_and(|it| it.lint == Lint::Filter)
    }

    /// `where day <= current_date` ends a period, which in a backfill runs on past the as-of.
    /// `coalesce(ended_on, current_date)` only says that an interval has no end, and a query with
    /// parameters may well be told its end.
    pub fn ends_with_today(&self) -> bool {
        self.is_day && self.query(|it| it.is_in_file && !it.has_parameters) && !self.is_fallback
    }

    pub fn only_postpones(&self) -> bool {
        let is_short = self.seconds.is_some_and(|it| 0.0 < it && it < DAY);
        self.is_filter() && self.kept == Kept::Old && is_short
    }

    /// Leases, schedules and retries are compared with the present too. Unlike a look-back, they
    /// seldom count in whole days, and they act on what is old.
    pub fn compares_mere_moments(&self) -> bool {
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

    /// Every large program times its own leases, sessions and queues. Time that passes says more
    /// where it is seen to close a window or to limit a rate.
    pub fn compares_two_readings(&self) -> bool {
        self.is_on_clock()
            && !self.is_in_small_project
            && !self.is_day
            && self.time != Time::Cutoff
            && !self.names().has(Topic::Window | Topic::Rate)
    }

    /// Envelopes, failures and positions hold the moment at which they were made, just as records do.
    pub fn writes_mere_moment(&self) -> bool {
        let column = self.column.unwrap_or_default();
        let is_computed = self.query(|it| it.is_in_file) && !column.has(Topic::Time | Topic::AsOf);
        self.is_mere_moment()
            && self.is_output()
            && self.decision.is_none()
            && !self.stands_in
            && !self.is_in_small_project
            && self.readers != Readers::Deciding
            && (!column.has(Topic::EventTime | Topic::Calendar) || self.is_in_run_type)
            && !is_computed
    }

    /// A large project files what it has handled under the day on which it did so.
    pub fn only_arranges_files(&self) -> bool {
        self.moves_file && self.time == Time::Present && !self.is_in_small_project
    }

    /// Code puts the day into titles, notes and checkpoints as readily as into a record's own date.
    pub fn writes_mere_day(&self) -> bool {
        let own_dates =
            Topic::EventTime | Topic::RecordTime | Topic::Calendar | Topic::AsOf | Topic::Bound;
        self.has(Effect::Written)
            && self.time == Time::Present
            && self.is_day
            && self.is_output()
            && self.decision.is_none()
            && !self.is_in_small_project
            && !self.steers_task
            && self.query.is_none()
            && self.readers != Readers::Deciding
            && self.column.map_or(!self.is_plain, |it| !it.has(own_dates))
    }

    fn is_in_sentence(&self) -> bool {
        self.has(Effect::Written) && self.labels.has(Topic::Prose) && self.query.is_none()
    }

    pub fn is_seen(&self) -> bool {
        self.is_output_seen() && self.input >= Input::Assumed
    }

    pub fn only_reports(&self) -> bool {
        let guarded = &self.guarded;
        let waits = guarded.does_anywhere(Action::Wait) || guarded.does_anywhere(Action::Sleep);
        guarded.is_idle()
            && guarded.does_anywhere(Action::Report)
            && !waits
            && (self.end == End::Guard || self.time == Time::Interval)
    }

    /// Whether the moment of the run is written as it is, and nothing is seen to go by it.
    pub fn is_stamp_of_moment(&self) -> bool {
        self.harm.is_some_and(|it| it.lint == Lint::Stamp)
            && !self.is_day
            && self.readers != Readers::Deciding
    }

    /// A service's background task that stores what it did not make itself may well be ingesting.
    pub fn is_service_upkeep(&self) -> bool {
        let stores =
            self.end == End::Written && self.has(Effect::Written) && self.input >= Input::Unknown;
        self.job == Standing::ServiceTask && !stores
    }

    pub fn is_mere_moment(&self) -> bool {
        self.time == Time::Present && !self.is_day && self.source != Role::Id
    }

    /// Days, periods and missing times belong to data. Moments and lifetimes are in any program.
    fn is_about_dates(&self) -> bool {
        self.is_day || self.stands_in && self.hops <= 2 || self.selects_by_date()
    }

    /// Whether records are seen to be kept or dropped by a time that is counted back.
    fn looks_back(&self) -> bool {
        self.has(Effect::Selects) && self.time == Time::Cutoff && !self.stands_in
    }

    pub fn selects_by_date(&self) -> bool {
        self.is_filter() && (self.time == Time::Cutoff || self.query.is_some())
            || self.is_day && (self.time != Time::Present || self.query.is_some())
    }

    /// Whether the day of the run, or an age, names an output or is written beside records that are
    /// seen to be read.
    pub fn dates_input(&self) -> bool {
        (self.is_day || self.time == Time::Age)
            && !self.stands_in
            && self.end == End::Written
            && (self.input == Input::Yes || self.has(Effect::Names))
    }

    pub fn is_look_back_in_days(&self) -> bool {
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
    pub fn is_machinery(&self) -> bool {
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
    pub fn is_unique_name(&self) -> bool {
        let is_name = self.has(Effect::Names)
            || self.has(Effect::StandsIn)
                && self.labels.has(Topic::Location)
                && (self.column.is_none() || self.labels.has(Topic::Scratch));
        is_name && !self.is_day && !self.labels.has(Topic::Day) || self.source == Role::Id
    }

    /// The row's keys or its table say so, or else the names on the way of a mere moment.
    pub fn describes_the_run(&self) -> bool {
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
    pub fn may_be_load_time(&self) -> bool {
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
