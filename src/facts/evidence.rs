//! Everything that is known about one end of one clock value, as plain data for the rules.

use super::actions::Action;
use super::defaults::Replaced;
use super::guards::Guarded;
use super::input::{self, Input};
use super::jobs::{Reach, Standing};
use super::queries::{self, Query};
use super::selections::{self, Kept};
use super::time::{Decision, Time};
use super::trace::{Flow, State};
use super::{Facts, modes, names, tables};
use crate::catalog::{Fact, Level, Lint, Reason, Role, Topic, Topics};
use crate::ir::{File, Kind, Node, last_segment};
use crate::limits;
use crate::resolve::{Program, TypeRef};

/// What becomes of the value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum End {
    /// It reaches something that cannot change the output, or nothing.
    Harmless(Reason),
    /// It is the default of a parameter or a field, to which every caller gives another value.
    Overwritten,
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
    pub holds_handles: bool,
    /// Whether a part of the date, such as the hour, is compared with a constant.
    pub tests_calendar: bool,
    /// How many calls and fields lie between the entry and the end.
    pub hops: u8,
    pub guarded: Guarded,
    pub input: Input,
    pub job: Standing,
    /// Whether only programs reach it that are seen to store nothing.
    pub stores_nothing: bool,
    /// Whether its path names it as code that looks after the pipeline, such as `admin/`.
    pub is_upkeep: bool,
    /// Whether the read or the end lies a few calls below where its job takes records in.
    pub is_near_records: bool,
    /// Whether the project has so few files of code that all of them serve one purpose.
    pub is_in_small_project: bool,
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
            moves_file: false,
            holds_handles: value.holds_handles,
            tests_calendar: state.tests_calendar(),
            hops: state.witness.hops,
            guarded,
            input: value.input.max(guarded.input),
            job: Standing::Unknown,
            stores_nothing: false,
            is_upkeep: false,
            is_near_records: true,
            is_in_small_project: true,
            query: None,
            script: tables::Standing::Live,
            kept: Kept::Unknown,
            seconds: None,
            is_fallback: false,
            readers: Readers::None,
            is_audit_column: false,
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
            is_retired: is_retired(facts, node),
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

/// Asks the questions that only matter for an end that may do harm, which lies at `at`.
pub fn complete<'a>(facts: &Facts<'_, 'a>, flow: &mut Flow<'a>, at: Node<'a>) {
    let (program, entry) = (facts.program, flow.entry);
    if matches!(flow.evidence.end, End::Harmless(_) | End::Overwritten) {
        return;
    }
    let model_field = class_field(facts, at)
        .filter(|_| matches!(flow.evidence.end, End::Written | End::Fault(Lint::Stamp)));
    flow.column = model_field.map(|it| it.1).or(flow.column);
    // What a scheduler's task is given steers all of its work, and is no column.
    flow.evidence.steers_task = flow.evidence.end == End::Written && program.plays(at, Role::Task);
    flow.column = flow.column.filter(|_| !flow.evidence.steers_task);
    let column = flow.column;
    let it = &mut flow.evidence;
    it.column = column.map(|it| program.topics(it));
    it.context |= names::around(program, entry) | names::of_function(program, at);
    it.is_retired = is_retired(facts, entry);
    it.is_in_logger = names::of_bases(program, entry).has(Topic::LogOutput);
    if !it.is_dated && it.decision.is_none() && it.end == End::Lost {
        return;
    }
    let (from, to) = (facts.jobs.reaching(entry), facts.jobs.reaching(at));
    let is_known = |it: &Reach| !it.is_partial && !it.jobs.is_empty();
    let spans_jobs = it.is_loaded
        && is_known(&from)
        && is_known(&to)
        && from
            .jobs
            .iter()
            .all(|job| to.jobs.binary_search(job).is_err());
    it.is_linked_by_type = spans_jobs || it.is_loaded && entry.file.id != at.file.id;
    it.job = match spans_jobs {
        true => from.standing,
        false => from.standing.max(to.standing),
    };
    it.is_near_records = [entry, at].iter().any(|it| facts.jobs.is_near_records(*it));
    it.is_in_small_project = facts.jobs.is_small();
    if !it.is_in_small_project && !facts.jobs.is_chosen(at) {
        let selects = matches!(
            it.end,
            End::Bound | End::UnknownQuery | End::Predicate | End::Guard
        );
        it.stores_nothing = selects
            && it.is_calendar
            && it.job == Standing::Pipeline
            && facts.jobs.stores_nothing(at);
        it.is_upkeep = names::of_path(program, entry).has(Topic::Upkeep);
    }
    it.moves_file = it.end == End::Written && program.knows(Fact::MovesFiles, at);
    it.is_fallback = (entry.parent()).is_some_and(|it| program.role(it) == Some(Role::Fallback));
    it.is_made_up = it.decision.is_none() && input::is_made_up(facts, entry);
    it.is_unused_start = it.end == End::Bound
        && program.plays(at, Role::Job)
        && ![entry, at].iter().any(|it| uses_period(program, it.file));
    it.may_be_message = program.role(at) == Some(Role::Print)
        || at.kind() == Kind::Method && program.topics(at.name()).has(Topic::Handover);
    if it.is_dated {
        it.is_live_only = [entry, at].iter().any(|it| modes::is_live_only(facts, *it));
        it.is_in_backup = column.is_none() && modes::is_backup(facts, entry);
    }
    it.input = match it.end {
        // What such a call reads, groups or keeps is input by its nature.
        End::Bound | End::Fault(_) | End::Library(_) => Input::Yes,
        _ if it.steers_task => Input::Yes,
        // A name or a key holds no record, but what is written under it may.
        End::Written | End::Emitted if it.labels.has(Topic::Location) && column.is_none() => {
            it.input.max(input::in_function(facts, at))
        }
        // What a callback gives back stands for the record that it was given.
        End::Written
            if !at.is_call()
                && at
                    .root()
                    .parameters()
                    .any(|it| facts.jobs.is_input_parameter(it)) =>
        {
            it.input.max(Input::Unknown)
        }
        // A day dates whatever else the job writes.
        End::Written if it.is_day && it.job == Standing::Pipeline && it.input == Input::Unknown => {
            input::in_function(facts, at)
        }
        End::UnknownQuery if it.is_day && it.time == Time::Cutoff || it.is_on_data() => Input::Yes,
        End::UnknownQuery | End::GroupKey => it.input.max(Input::Unknown),
        End::Lost if !it.is_in_record => it.input.max(Input::Unknown),
        _ if it.stands_in
            || it.decision.is_some()
            || it.time == Time::Cutoff
            || it.time == Time::Limiter
            || it.time == Time::GroupNumber
            || it.tests_calendar
            || it.is_day && it.job <= Standing::Unknown =>
        {
            it.input.max(Input::Unknown)
        }
        _ => it.input,
    };
    // An ORM fills a model's column wherever the model's rows are made.
    if let Some((model, _)) = model_field {
        let makers = program
            .constructions(model)
            .into_iter()
            .take(limits::WRITERS);
        let facts_of = |call: Node<'a>| {
            (
                facts.jobs.reaching(call).standing,
                input::of_all(facts, call.arguments()).max(Input::Unknown),
            )
        };
        (it.job, it.input) = makers
            .map(facts_of)
            .min_by_key(|it| it.0)
            .unwrap_or((it.job.max(Standing::Unknown), Input::Unknown));
        it.labels |= names::of_keys(program, model.item.fields.iter().map(|it| it.name.as_str()));
    }
    // `dateadd(day, -var("days"), now())` goes back, although it is written as a sum.
    let goes_back = || {
        facts
            .lengths
            .of_flow(flow)
            .is_some_and(|it| it.number < 0.0)
    };
    if flow.evidence.time == Time::Deadline && goes_back() {
        flow.evidence.time = Time::Cutoff;
    }
    flow.evidence.kept = selections::kept(program, flow);
    let it = &flow.evidence;
    let is_moved =
        matches!(it.time, Time::Cutoff | Time::Age) || it.time == Time::Deadline && it.is_output();
    if is_moved && !it.is_day && it.kept != Kept::Recent {
        flow.evidence.seconds = facts.lengths.of_flow(flow).and_then(|it| it.seconds());
    }
    queries::describe(facts, flow, at);
    super::shell::describe(facts, flow, at);
}

fn is_retired<'a>(facts: &Facts<'_, 'a>, node: Node<'a>) -> bool {
    facts.jobs.is_idle_model(node.file) || names::is_retired(facts.program, node)
}

/// Whether a scheduled job's file asks for missed periods to be run, or reads the period of a run.
fn uses_period<'a>(program: &Program<'a>, file: &'a File) -> bool {
    file.nodes().any(|it| {
        let topics = program.topics(it.name());
        let is_true = it
            .child(0)
            .is_some_and(|it| it.kind() == Kind::Boolean(true));
        topics.has(Topic::RunPeriod) || topics.has(Topic::CatchUp) && is_true
    })
}

/// The type and field that a call declares in the body of a class.
fn class_field<'a>(facts: &Facts<'_, 'a>, call: Node<'a>) -> Option<(TypeRef<'a>, &'a str)> {
    let target = call
        .parent()
        .filter(|it| it.kind() == Kind::Assign)?
        .child(0)?;
    let holder = *facts.program.field_holders(target).first()?;
    (target.kind() == Kind::Path).then(|| (holder, last_segment(target.name())))
}

/// The call that declares a field in the body of a class: `Field(..)` in `at: datetime = Field(..)`.
pub fn declaration_of_field<'a>(facts: &Facts<'_, 'a>, field: Node<'a>) -> Option<Node<'a>> {
    let call = field
        .binder()?
        .child(1)
        .filter(|it| it.is_call() && facts.program.role(*it) == Some(Role::Convert))?;
    class_field(facts, call).map(|_| call)
}
