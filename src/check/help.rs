//! The repair that fits a finding.
//!
//! A stamp or filter wants one as-of time from the job's entry point. The other lints want each
//! record's own time: one as-of for six months of input would only hide them.

use super::frameworks;
use super::places::Places;
use super::units::Unit;
use crate::catalog::{Lint, Topic, Words, snake_case};
use crate::facts::Facts;
use crate::facts::evidence::Readers;
use crate::facts::input::{self, Input};
use crate::facts::time::{self, Reading};
use crate::facts::trace::{Flow, Step, StepKind};
use crate::ir::{FunctionRole, Kind, Node};
use crate::limits;
use crate::resolve::{Program, TypeRef};

const CURSOR: &str = "an incremental load resumes from this column or picks the newest row by it, so keep it on the \
    real clock: an earlier time would hide these rows. List it in `audit-columns`, \
    and give the data's own time another column";

const VERSION: &str = "this column tells which copy of a row is the newer, so do not backdate it: \
    a backfill's rows would lose against the stored ones. Take it from the record's own version or \
    time of change, or keep it on the real clock and list it in `audit-columns`";

const END: &str = "the period's end is required too, `start <= time < end`, since stored input goes on past the as-of";

pub fn help<'a>(unit: &Unit<'_, 'a>, facts: &Facts<'_, 'a>, places: &Places) -> String {
    let (flow, program) = (unit.main, facts.program);
    let column = flow.column.unwrap_or_default();
    if unit.lint == Lint::Stamp && Words::VersionColumn.include(&snake_case(column)) {
        return VERSION.into();
    }
    if flow.evidence.readers == Readers::Cursor
        && (flow.is_load_time() || unit.lint == Lint::Stamp && !flow.evidence.is_day)
    {
        return CURSOR.into();
    }
    let own_time = || match record_time(unit, facts) {
        Some(field) => format!("the record's own time (`{field}`)"),
        None => "the record's own time".to_owned(),
    };
    let as_of = || match frameworks::without_parameters(flow, facts) {
        Some(advice) => advice.to_owned(),
        None => with_specific(pass_as_of(flow, program), unit, facts, places),
    };
    let general = match unit.lint {
        _ if flow.is_load_time() => {
            return format!(
                "if it is meant to record the load, add \"{column}\" to `audit-columns` in the configuration; otherwise {}",
                as_of()
            );
        }
        Lint::Stamp => return as_of(),
        Lint::Filter => return format!("{}; {END}", as_of()),
        Lint::Timer => format!("close and emit by {}", own_time()),
        Lint::Rate => format!("count per window of {}", own_time()),
        Lint::Expiry => format!("measure age by {}", own_time()),
        Lint::EventTime if flow.counterpart.is_some() => {
            "reject or set aside a record that has no time, or take one that was stored with it"
                .into()
        }
        Lint::EventTime => format!("use {}", own_time()),
        Lint::Untraced | Lint::UnusedSuppression => {
            format!("if it reaches the output, {}", pass_as_of(flow, program))
        }
        Lint::Upsert
        | Lint::Cursor
        | Lint::LostTime
        | Lint::Watermark
        | Lint::LateData
        | Lint::Zone
        | Lint::OpenWindow => super::faults::advice(unit.lint).1.into(),
    };
    with_specific(general, unit, facts, places)
}

/// Adds the repair in the terms of the library, the job's framework or the language.
fn with_specific<'a>(
    general: String,
    unit: &Unit<'_, 'a>,
    facts: &Facts<'_, 'a>,
    places: &Places,
) -> String {
    let specific = frameworks::advice(unit.main, unit.lint, facts, places);
    Vec::from_iter([general.as_str()].into_iter().chain(specific)).join("; ")
}

fn pass_as_of<'a>(flow: &Flow<'a>, program: &Program<'a>) -> String {
    let mut chain = callers(flow.entry.root(), program);
    // A helper that only returns the present is replaced. One that computes with it needs the as-of.
    let works = |root: &Node<'a>| {
        let is_step = |it: &Step| it.kind == StepKind::Compared && it.node.root() == *root;
        flow.steps.iter().any(is_step) || flow.offset.is_some_and(|it| it.root() == *root)
    };
    let helpers: Vec<Node> = flow
        .uses()
        .map(Node::root)
        .skip_while(|it| !works(it))
        .collect();
    chain.extend(helpers.into_iter().rev().skip(1));
    let names: Vec<&str> = (chain.iter().filter_map(|root| root.function()))
        .filter(|function| function.role != FunctionRole::TopLevel)
        .map(|function| function.name.as_str())
        .collect();
    match names[..] {
        [] | ["main"] => "take the time from an `as_of` that the job's user can set".into(),
        [only] => format!("pass `as_of` to `{only}`"),
        _ => format!("pass `as_of` down {}", names.join(" → ")),
    }
}

/// The shortest chain of callers from `main`, or else from any function that nothing calls.
fn callers<'a>(root: Node<'a>, program: &Program<'a>) -> Vec<Node<'a>> {
    // Each function with the index of the one that it calls, and its distance.
    let mut found = vec![(root, 0, 1)];
    let mut seen = rustc_hash::FxHashSet::from_iter([root]);
    let mut top = None;
    let mut next = 0;
    while let Some(&(function, _, length)) = found.get(next).filter(|_| next < limits::CALLERS) {
        if function.function().is_some_and(|it| it.name == "main") {
            top = Some(next);
            break;
        }
        let calls = program.callers(function);
        if calls.is_empty() || length == limits::CALLER_CHAIN {
            top = top.or(Some(next));
        }
        for caller in calls
            .iter()
            .map(|call| call.root())
            .filter(|_| length < limits::CALLER_CHAIN)
        {
            if found.len() >= limits::CALLERS {
                break;
            }
            if seen.insert(caller) {
                found.push((caller, next, length + 1));
            }
        }
        next += 1;
    }
    let indexes = std::iter::successors(top.or(Some(0)), |&it| (it > 0).then(|| found[it].1));
    indexes.map(|index| found[index].0).collect()
}

/// `event.occurred_at`, for a record of the input near the finding that has a time which no clock set.
fn record_time<'a>(unit: &Unit<'_, 'a>, facts: &Facts<'_, 'a>) -> Option<String> {
    let program = facts.program;
    let on_trail = |name: &str| {
        unit.flows()
            .flat_map(|it| &it.steps)
            .any(|it| it.node.name() == name)
    };
    let mut roots = vec![unit.main.end.root(), unit.main.entry.root()];
    roots.extend(
        unit.flows()
            .flat_map(|it| &it.steps)
            .map(|step| step.node.root()),
    );
    roots.extend(
        program
            .callers(unit.main.end.root())
            .iter()
            .map(|it| it.root())
            .take(3),
    );
    let owner = program.owner_of(unit.main.entry.root());
    let file = unit.main.entry.file;
    let siblings = file.functions.iter().map(|it| file.node(it.root));
    roots.extend(siblings.filter(|it| owner.is_some() && program.owner_of(*it) == owner));

    let variables = (roots.into_iter().flat_map(Node::descendants))
        .filter(|it| matches!(it.kind(), Kind::Local(_)) && it.name() != "self" && it.is_target());
    let candidates = variables.flat_map(|variable| {
        let inferred = program.type_of(variable);
        let holder = inferred
            .project_types()
            .next()
            .filter(|it| inferred.is_exact && is_input_record(facts, variable, *it));
        let is_itself = matches!(inferred.head(), Some(crate::resolve::Meaning::Type(_)));
        holder
            .into_iter()
            .flat_map(|it| it.item.fields.iter().map(move |field| (it, field)))
            .filter_map(move |(holder, field)| {
                let topics = program.topics(&field.name);
                let is_time = topics.has(Topic::Time | Topic::EventTime)
                    && !topics.has(Topic::Span | Topic::Expiry | Topic::Attribute | Topic::AsOf)
                    && !snake_case(&field.name).starts_with("last_")
                    && !is_from_clock(facts, holder, &field.name);
                let is_record = program.topics(&holder.item.name).has(Topic::Record)
                    || program.is_serialized(holder);
                let rank = (
                    !topics.has(Topic::EventTime),
                    !is_record,
                    topics.has(Topic::LoadTime),
                );
                let base = if is_itself {
                    variable.name()
                } else {
                    &holder.item.name
                };
                is_time.then_some((rank, base, field.name.as_str()))
            })
    });
    let usable = candidates.filter(|(_, base, field)| {
        !on_trail(field)
            || unit.lint == Lint::EventTime && !on_trail(base) && unit.main.name != Some(field)
    });
    let (_, base, field) = usable.min_by_key(|(rank, ..)| *rank)?;
    Some(format!("{base}.{field}"))
}

/// Settings and the job's own state have times too, which say nothing about the record at hand.
fn is_input_record<'a>(facts: &Facts<'_, 'a>, variable: Node<'a>, holder: TypeRef<'a>) -> bool {
    let program = facts.program;
    let topics = program.topics(&holder.item.name);
    let is_own = topics.has(
        Topic::Setting
            | Topic::Holder
            | Topic::Window
            | Topic::Buffer
            | Topic::Rate
            | Topic::Expiry,
    ) && !topics.has(Topic::Record);
    // The search for input is the costly part, and most types have no time to offer.
    let mut fields = holder.item.fields.iter();
    !is_own
        && fields.any(|it| program.topics(&it.name).has(Topic::Time | Topic::EventTime))
        && input::of(facts, variable) != Input::No
}

fn is_from_clock<'a>(facts: &Facts<'_, 'a>, holder: TypeRef<'a>, field: &'a str) -> bool {
    let program = facts.program;
    let is_its_own =
        |it: &Node<'a>| it.is_keyword(field) && program.field_holders(*it).contains(&holder);
    let given = holder.file.nodes().filter(is_its_own);
    let uses = program.field_reads(holder, field);
    let written = (uses.iter().take(1)).flat_map(|it| program.values_of_place(*it).to_vec());
    given
        .chain(written)
        .any(|it| time::reading(facts, it) != Reading::No)
}
