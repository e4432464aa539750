//! Whether a time that is written only tells when the job ran, and dates no record.

use super::Effect;
use super::case::Case;
use crate::catalog::{Lint, Role, Topic};
use crate::facts::evidence::{End, Readers};
use crate::facts::time::Time;

impl Case<'_> {
    /// The row's keys or its table say so, or else the names on the way of a mere moment.
    pub fn describes_the_run(&self) -> bool {
        // The day in a task's settings tells the task what to work on.
        let steers = matches!(self.end, End::Bound | End::UnknownQuery)
            || self.end == End::Lost && (self.is_day || self.time == Time::Cutoff);
        let is_in_run_row = self.labels.has(Topic::RunRow) && (self.query.is_some() || !steers);
        let is_named_so = self.is_named_as_report()
            || self.is_named_as_run_time()
            || self.is_in_run_type && (!self.is_seen() || self.column.is_none());
        // `Offset { line, timestamp }` tells how far the job has come.
        let is_position = self.is_in_run_type
            && self.is_mere_moment()
            && self.has(Effect::Written)
            && !self.is_output_seen();
        is_in_run_row
            || is_position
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

    /// A name or an id is meant to differ from run to run, unless it holds only the day.
    pub fn is_unique_name(&self) -> bool {
        let is_name = self.has(Effect::Names)
            || self.has(Effect::StandsIn)
                && self.labels.has(Topic::Location)
                && (self.column.is_none() || self.labels.has(Topic::Scratch));
        is_name && !self.is_day && !self.labels.has(Topic::Day) || self.source == Role::Id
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

    /// Whether the moment of the run is written as it is, and nothing is seen to go by it.
    pub fn is_stamp_of_moment(&self) -> bool {
        self.harm.is_some_and(|it| it.lint == Lint::Stamp)
            && !self.is_day
            && self.readers != Readers::Deciding
    }

    pub fn is_mere_moment(&self) -> bool {
        self.time == Time::Present && !self.is_day && self.source != Role::Id
    }
}
