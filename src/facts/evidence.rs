//! Everything that is known about one end of one clock value, as plain data for the rules.

use super::actions::Action;
use super::defaults::Replaced;
use super::guards::Guarded;
use super::input::Input;
use super::jobs::Standing;
use super::queries::Query;
use super::selections::Kept;
use super::time::{Decision, Time};
use super::trace::State;
use super::{Facts, ends, tables};
use crate::catalog::{Level, Lint, Reason, Role, Topic, Topics};
use crate::ir::Node;

/// What becomes of the value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum End {
    /// It reaches something that cannot change the output, or nothing.
    Harmless(Reason),
    /// It is the default of a parameter or a field, to which every caller gives another value.
    Overwritten,
    /// The read or the end lies in code that never runs.
    Unreachable,
    /// It is given to a modelled write, or is yielded or returned as a job's result.
    Written,
    /// It is given to an unknown call with a name such as `send` or `save`.
    Emitted,
    /// It limits what a modelled query, listing or deletion covers.
    Bound,
    /// It does so in an unknown call, going by the names.
    UnknownQuery,
    /// It decides which elements of a collection are kept.
    Predicate,
    /// It decides which way a branch goes.
    Guard,
    /// It is a timer that fires.
    Fires,
    /// It is a span that numbers or measures a group.
    GroupKey,
    /// It is a library's call that does, by itself, what this lint reports.
    Fault(Lint),
    /// It is given to a library's call that does so with it.
    Library(Lint),
    /// It goes where the analysis cannot follow.
    Lost,
}

/// What else in the project reads the column that the value fills.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Readers {
    #[default]
    None,
    /// An incremental load resumes from it, or it picks the newest copy of a row.
    Cursor,
    /// A partition, key, group, join or filter.
    Deciding,
}

#[derive(Clone, Copy)]
pub struct Evidence {
    pub end: End,
    /// The role of the call that read the clock.
    pub source: Role,
    /// The most severe level that its model allows.
    pub ceiling: Level,
    pub time: Time,
    pub decision: Option<Decision>,
    /// Whether writing it out makes the output depend on the day of the run.
    pub is_dated: bool,
    pub is_calendar: bool,
    pub is_day: bool,
    pub stands_in: bool,
    pub replaced: Replaced,
    pub via_unknown_call: bool,
    pub is_in_record: bool,
    pub is_in_run_type: bool,
    /// Whether it is read in a method of a logging library's formatter or handler.
    pub is_in_logger: bool,
    /// Whether it lies in a model that dbt leaves idle, or in a folder of test fixtures or of code that no longer runs.
    pub is_retired: bool,
    pub is_in_state_object: bool,
    pub is_loaded: bool,
    /// Whether only a field's type links the read to the end, which lies in another file or job.
    pub is_linked_by_type: bool,
    /// Whether it is the time alone, and has been given to no unknown code.
    pub is_plain: bool,
    /// Whether the function that reads the clock reads no records, and makes values up at random.
    pub is_made_up: bool,
    /// Whether it starts a scheduled job that neither catches up nor reads the period of a run.
    pub is_unused_start: bool,
    /// Whether a flag that asks for a backfill leaves the read or the end out.
    pub is_live_only: bool,
    /// Whether its file runs a program that dumps a database.
    pub is_in_backup: bool,
    /// Whether it is printed, or handed to a scheduler for another task, and so may be a message.
    pub may_be_message: bool,
    /// Whether it is given to a scheduler's task, all of whose work it steers.
    pub steers_task: bool,
    /// Whether it is given to a call that makes a folder, or moves or copies a whole file.
    pub moves_file: bool,
    /// Whether it decides which work is done: it tests the calendar in a scheduler's task, or stands
    /// in a comparison with a variable of a SQL script.
    pub decides_work: bool,
    pub holds_handles: bool,
    /// Whether it is held against the time at which a file was last changed.
    pub meets_file_time: bool,
    /// Whether a part of the date, such as the hour, is compared with a constant.
    pub tests_calendar: bool,
    /// How many calls and fields lie between the entry and the end.
    pub hops: u8,
    pub guarded: Guarded,
    pub input: Input,
    pub job: Standing,
    /// Whether only programs reach it that are seen to store nothing.
    pub stores_nothing: bool,
    /// Whether a job that the user named reaches it.
    pub is_chosen: bool,
    /// Whether its path names it as code that looks after the pipeline, such as `admin/`.
    pub is_upkeep: bool,
    /// Whether the read or the end lies a few calls below where its job takes records in.
    pub is_near_records: bool,
    /// Whether the project has so few files of code that all of them serve one purpose.
    pub is_in_small_project: bool,
    /// Whether its query only checks data, or what it selects is only logged or printed.
    pub is_only_shown: bool,
    /// The SQL statement that the value is in, or is a parameter of.
    pub query: Option<Query>,
    /// Whether the script or migration that it stands in still runs.
    pub script: tables::Standing,
    pub kept: Kept,
    /// How far a moment is moved, or the limit on an age, if that is known.
    pub seconds: Option<f64>,
    /// Whether it is the default for a missing value, as in `coalesce(ended_on, current_date)`.
    pub is_fallback: bool,
    pub readers: Readers,
    /// Whether the configuration lists its column in `audit-columns`.
    pub is_audit_column: bool,
    /// The configuration's `error-score`, or else 0.
    pub error_score: u8,
    /// What the name of the column that it fills suggests, if it fills a known one.
    pub column: Option<Topics>,
    /// What the variables, fields, keys and library calls on its way suggest.
    pub labels: Topics,
    /// What the functions, types and files on its way and around it suggest.
    pub context: Topics,
}

impl Evidence {
    /// What the walk itself knows at an end.
    pub fn new(
        state: &State,
        source: Role,
        ceiling: Option<Level>,
        end: End,
        guarded: Guarded,
    ) -> Self {
        let value = &state.value;
        Self {
            end,
            source,
            ceiling: ceiling.unwrap_or(Level::Error),
            time: value.time,
            decision: value.decision,
            is_dated: state.is_dated(),
            is_calendar: value.is_calendar,
            is_day: value.is_day,
            stands_in: value.stands_in,
            replaced: value.replaced,
            via_unknown_call: value.via_unknown_call,
            is_in_record: state.is_in_record(),
            is_in_run_type: value.is_in_run_type,
            is_in_logger: false,
            is_retired: false,
            is_in_state_object: value.is_in_state_object,
            is_loaded: value.is_loaded,
            is_linked_by_type: false,
            is_plain: value.is_pure && !value.via_unknown_call && state.is_bare(),
            is_made_up: false,
            is_unused_start: false,
            is_live_only: false,
            is_in_backup: false,
            may_be_message: false,
            steers_task: false,
            decides_work: false,
            moves_file: false,
            holds_handles: value.holds_handles,
            meets_file_time: false,
            tests_calendar: state.tests_calendar(),
            hops: state.witness.hops,
            guarded,
            input: value.input.max(guarded.input),
            job: Standing::Unknown,
            stores_nothing: false,
            is_chosen: false,
            is_upkeep: false,
            is_near_records: true,
            is_in_small_project: true,
            is_only_shown: false,
            query: None,
            script: tables::Standing::Live,
            kept: Kept::Unknown,
            seconds: None,
            is_fallback: false,
            readers: Readers::None,
            is_audit_column: false,
            error_score: 0,
            column: None,
            labels: value.labels,
            context: value.context,
        }
    }

    /// The evidence at a fault of order, which is a missing fact and no flow of the clock.
    pub fn of_fault<'a>(facts: &Facts<'_, 'a>, node: Node<'a>, lint: Lint) -> Self {
        Self {
            ceiling: facts.program.catalog.page(lint).level,
            is_dated: false,
            input: Input::Yes,
            job: facts.jobs.reaching(node).standing,
            script: facts.tables.standing(node),
            is_retired: ends::is_retired(facts, node),
            ..Self::new(
                &State::at_read(node),
                Role::Fault,
                None,
                End::Fault(lint),
                Guarded::default(),
            )
        }
    }

    /// What all the names suggest.
    pub fn names(&self) -> Topics {
        self.labels | self.context
    }

    /// Whether the value decides something by time passing, and not by a time from data.
    pub fn is_on_clock(&self) -> bool {
        self.decision == Some(Decision::OnClock)
    }

    pub fn is_on_data(&self) -> bool {
        matches!(
            self.decision,
            Some(Decision::OnData | Decision::NotInFuture)
        )
    }

    /// `if row.at < cutoff { continue }` filters, unless the rest of the loop only removes.
    pub fn skips_by_its_time(&self) -> bool {
        let only_evicts = self.guarded.does_anywhere(Action::Evict) && !self.guarded.passes_on();
        self.is_on_data()
            && self.guarded.does(Action::Skip)
            && !self.guarded.topics.has(Topic::Evict)
            && !only_evicts
    }

    pub fn is_output(&self) -> bool {
        matches!(self.end, End::Written | End::Emitted)
    }
}
