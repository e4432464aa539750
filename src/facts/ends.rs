//! The questions that are asked once a value has reached an end that may do harm: which column it
//! fills, which jobs reach it, and whether it meets input.

use super::defaults::Replaced;
use super::evidence::{End, Evidence};
use super::input::{self, Input};
use super::jobs::{Reach, Standing};
use super::lengths::DAY;
use super::selections::{self, Kept};
use super::time::{Decision, Time};
use super::trace::Flow;
use super::{Facts, branches, generators, modes, names, overwrites, queries, results, shell};
use crate::catalog::{Fact, Lint, Reason, Role, Topic};
use crate::dataflow;
use crate::ir::{File, Kind, Node, last_segment};
use crate::limits;
use crate::resolve::{Program, TypeRef};

/// Completes the evidence of a flow that ends at `at`.
pub fn complete<'a>(facts: &Facts<'_, 'a>, flow: &mut Flow<'a>, at: Node<'a>) {
    let (program, entry, end) = (facts.program, flow.entry, flow.evidence.end);
    if matches!(end, End::Harmless(_) | End::Overwritten) {
        return;
    }
    if flow.uses().chain([at]).any(branches::never_runs) {
        flow.evidence.end = End::Unreachable;
        return;
    }
    if flow.evidence.is_calendar && flow.uses().any(|it| modes::is_default_way(facts, it)) {
        flow.evidence.end = End::Harmless(Reason::Entry);
        return;
    }
    let orm_field =
        class_field(facts, at).filter(|_| matches!(end, End::Written | End::Fault(Lint::Stamp)));
    // What a scheduler's task is given steers all of its work, and is no column.
    let steers_task = end == End::Written && program.plays(at, Role::Task);
    flow.column = (orm_field.map(|it| it.1).or(flow.column)).filter(|_| !steers_task);
    let it = &mut flow.evidence;
    it.steers_task = steers_task;
    it.column = flow.column.map(|it| program.topics(it));
    it.context |= names::around(program, entry) | names::of_function(program, at);
    it.is_retired = is_retired(facts, entry);
    it.is_in_logger = names::of_bases(program, entry).has(Topic::LogOutput);
    if !it.is_dated && it.decision.is_none() && end == End::Lost {
        return;
    }
    add_job(facts, it, entry, at);
    add_purpose(facts, it, entry, at);
    it.input = input_at(facts, it, at);
    if let Some((model, _)) = orm_field {
        add_makers(facts, it, model);
    }
    it.meets_file_time = (flow.counterpart).is_some_and(|it| is_file_time(program, it));
    if overwrites::is_default_of_given(facts, flow) {
        flow.evidence.replaced = Replaced::Unlikely;
    }
    add_period(facts, flow);
    queries::describe(facts, flow, at);
    shell::describe(facts, flow, at);
}

/// What runs the read and the end.
fn add_job<'a>(facts: &Facts<'_, 'a>, it: &mut Evidence, entry: Node<'a>, at: Node<'a>) {
    let (jobs, program) = (&facts.jobs, facts.program);
    let (from, to) = (jobs.reaching(entry), jobs.reaching(at));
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
    it.is_near_records = [entry, at].iter().any(|it| jobs.is_near_records(*it));
    it.is_in_small_project = jobs.is_small();
    it.is_chosen = jobs.is_chosen(at);
    if !it.is_chosen {
        // What a small program prints may be its result, unless it has a way to tell people.
        let alerts = || (at.file.names().iter()).any(|it| program.topics(it).has(Topic::Notice));
        let selects = matches!(
            it.end,
            End::Bound | End::UnknownQuery | End::Predicate | End::Guard
        );
        it.stores_nothing = (selects || at.is_sql())
            && it.is_calendar
            && it.job == Standing::Pipeline
            && (!it.is_in_small_project || facts.alerts.get(at.file.id, alerts))
            // A helper that many jobs share may store for the others.
            && (jobs.stores_nothing(at) || !it.is_loaded && jobs.stores_nothing(entry));
        it.is_upkeep = !it.is_in_small_project && names::of_path(program, entry).has(Topic::Upkeep);
    }
}

/// The signs that the present is meant, or is no part of any record.
fn add_purpose<'a>(facts: &Facts<'_, 'a>, it: &mut Evidence, entry: Node<'a>, at: Node<'a>) {
    let program = facts.program;
    it.decides_work = it.tests_calendar && facts.jobs.is_task(entry.root());
    it.is_only_shown = it.end == End::Predicate
        && !at.is_sql()
        && !at.is_statement()
        && results::is_result_only_shown(facts, at);
    it.moves_file = it.end == End::Written && program.knows(Fact::MovesFiles, at);
    it.is_fallback = (entry.parent()).is_some_and(|it| program.role(it) == Some(Role::Fallback));
    it.is_made_up = it.decision.is_none() && generators::is_made_up(facts, entry);
    it.is_unused_start = it.end == End::Bound
        && program.plays(at, Role::Job)
        && ![entry, at]
            .iter()
            .any(|it| (facts.period_uses).get(it.file.id, || uses_period(program, it.file)));
    it.may_be_message = program.role(at) == Some(Role::Print)
        || at.kind() == Kind::Method && program.topics(at.name()).has(Topic::Handover);
    if it.is_dated {
        it.is_live_only = [entry, at].iter().any(|it| modes::is_live_only(facts, *it));
        it.is_in_backup = it.column.is_none() && modes::is_backup(facts, entry);
    }
}

/// Whether the value meets input, given what it has met on its way.
fn input_at<'a>(facts: &Facts<'_, 'a>, it: &Evidence, at: Node<'a>) -> Input {
    match it.end {
        // A job that skips missed periods meets its start only when someone asks for an older one.
        End::Bound if facts.program.plays(at, Role::Job) && skips_missed(facts.program, at) => {
            Input::Unknown
        }
        // What such a call reads, groups or keeps is input by its nature.
        End::Bound | End::Fault(_) | End::Library(_) => Input::Yes,
        _ if it.steers_task => Input::Yes,
        // A name or a key holds no record, but what is written under it may.
        End::Written | End::Emitted if it.labels.has(Topic::Location) && it.column.is_none() => {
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
    }
}

/// An ORM fills a model's column wherever the model's rows are made.
fn add_makers<'a>(facts: &Facts<'_, 'a>, it: &mut Evidence, model: TypeRef<'a>) {
    let program = facts.program;
    let makers = program.constructions(model).into_iter();
    let links = makers.take(limits::WRITERS).map(|call| {
        let input = input::of_all(facts, call.arguments()).max(Input::Unknown);
        (facts.jobs.reaching(call).standing, input)
    });
    let unseen = (it.job.max(Standing::Unknown), Input::Unknown);
    (it.job, it.input) = links.min_by_key(|it| it.0).unwrap_or(unseen);
    it.labels |= names::of_keys(program, model.item.fields.iter().map(|it| it.name.as_str()));
}

/// Which way and how far the value is moved, and which records it keeps.
fn add_period<'a>(facts: &Facts<'_, 'a>, flow: &mut Flow<'a>) {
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
    flow.evidence.kept = selections::kept(facts.program, flow);
    let it = &flow.evidence;
    // `day <= current_date + 1` only leaves room for time zones.
    let is_near = || {
        let seconds = facts.lengths.of_flow(flow).and_then(|it| it.seconds());
        seconds.is_some_and(|it| it <= DAY)
    };
    if it.time == Time::Deadline && it.kept == Kept::Old && it.is_on_data() && is_near() {
        flow.evidence.decision = Some(Decision::NotInFuture);
        return;
    }
    let is_moved =
        matches!(it.time, Time::Cutoff | Time::Age) || it.time == Time::Deadline && it.is_output();
    if is_moved && !it.is_day && it.kept != Kept::Recent {
        flow.evidence.seconds = facts.lengths.of_flow(flow).and_then(|it| it.seconds());
    }
}

/// The machine's clock dates a file that a replay writes, so its age is real time in a replay too.
fn is_file_time<'a>(program: &Program<'a>, time: Node<'a>) -> bool {
    let mut values = dataflow::values(program, time).into_iter();
    values.any(|it| names::of_expression(program, it).has(Topic::FileTime))
}

pub fn is_retired<'a>(facts: &Facts<'_, 'a>, node: Node<'a>) -> bool {
    facts.jobs.is_idle_model(node.file) || names::is_retired(facts.program, node)
}

/// Whether a scheduled job's file asks for missed periods to be run, or reads the period of a run.
fn uses_period<'a>(program: &Program<'a>, file: &'a File) -> bool {
    file.nodes().any(|it| {
        let topics = program.topics(it.name());
        let is_true = it
            .child(0)
            .is_some_and(|it| it.kind() == Kind::Boolean(true));
        let is_read = match it.kind() {
            Kind::Text => !it.name().contains(' ') || it.name().contains("{{"),
            kind => kind != Kind::Named && !it.is_target(),
        };
        topics.has(Topic::RunPeriod) && is_read || topics.has(Topic::CatchUp) && is_true
    })
}

/// `DAG(.., catchup=False)` or `schedule=None`, also by way of `**settings`.
fn skips_missed<'a>(program: &Program<'a>, job: Node<'a>) -> bool {
    let given = dataflow::backward_slice(program, job.arguments(), None);
    let mut settings = given.iter().filter(|it| it.kind() == Kind::Named);
    settings.any(
        |it| match (program.topics(it.name()), it.without_keyword().kind()) {
            (name, value) if name.has(Topic::CatchUp) => value != Kind::Boolean(true),
            (name, value) => name.has(Topic::Schedule) && value == Kind::Nothing,
        },
    )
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
