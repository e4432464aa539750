//! One end's evidence as the table's rows ask about it: whether its input and output are seen.

use std::cell::OnceCell;

use super::score::Scorer;
use super::{Effect, Harm};
use crate::catalog::{Lint, Reason, Topic};
use crate::facts::actions::Action;
use crate::facts::defaults::Replaced;
use crate::facts::evidence::{End, Evidence};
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
    /// Only a flow of the clock has one.
    pub scorer: Option<Scorer<'e>>,
    /// Its score, once a row has asked for it.
    pub percent: OnceCell<Option<u8>>,
}

impl std::ops::Deref for Case<'_> {
    type Target = Evidence;

    fn deref(&self) -> &Evidence {
        self.evidence
    }
}

impl<'e> Case<'e> {
    pub fn new(evidence: &'e Evidence, harm: Option<Harm>, scorer: Option<Scorer<'e>>) -> Self {
        Self {
            evidence,
            harm,
            scorer,
            percent: OnceCell::new(),
        }
    }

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

    /// Unknown code gives a day back as a day, but may make anything of a moment.
    pub fn is_obscured(&self) -> bool {
        self.via_unknown_call && !self.is_day && !self.is_in_small_project
    }

    /// A large program also writes to people.
    pub fn may_be_for_people(&self) -> bool {
        !self.is_in_small_project && (self.may_be_message || self.is_in_sentence())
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
            || self.meets_file_time && self.end == End::Guard && !self.guarded.drops()
    }

    pub fn is_filter(&self) -> bool {
        self.harm.is_some_and(|it| it.lint == Lint::Filter)
    }

    /// `where day <= current_date` ends a period, which in a backfill runs on past the as-of.
    /// `coalesce(ended_on, current_date)` only says that an interval has no end, and a query with
    /// parameters may well be told its end.
    pub fn ends_with_today(&self) -> bool {
        self.is_day
            && self.time == Time::Present
            && self.query(|it| it.is_in_file && !it.has_parameters)
            && !self.is_fallback
    }

    pub fn only_postpones(&self) -> bool {
        let is_short = self.seconds.is_some_and(|it| 0.0 < it && it < DAY);
        self.is_filter() && self.kept == Kept::Old && is_short
    }

    fn is_in_sentence(&self) -> bool {
        let is_written = self.has(Effect::Written) || self.has(Effect::Bounds) && self.is_output();
        is_written && self.labels.has(Topic::Prose) && self.query.is_none()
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

    /// Whether records are seen to be kept or dropped by a time that is counted back.
    fn looks_back(&self) -> bool {
        self.has(Effect::Selects) && self.time == Time::Cutoff && !self.stands_in
    }

    pub fn is_look_back_in_days(&self) -> bool {
        self.is_day
            && self.time == Time::Cutoff
            && (self.has(Effect::Bounds) || self.has(Effect::Selects))
            && self.job == Standing::Pipeline
            && !self.is_output_seen()
            && !matches!(self.end, End::Lost | End::Guard)
            && self.hops <= limits::CERTAIN_HOPS
            && !self.may_be_for_people()
            && !self.stands_in
            && self.replaced != Replaced::Unlikely
            && !self.query(|it| it.only_answers)
    }
}
