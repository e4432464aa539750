//! Says what happens to the user's data, in the user's own names.

use super::places::Places;
use super::units::Unit;
use super::{Place, lengths};
use crate::catalog::{Lint, Role, Topic};
use crate::facts::Facts;
use crate::facts::defaults::{self, Missing};
use crate::facts::evidence::Readers;
use crate::facts::time::Time;
use crate::facts::trace::{Flow, Step, StepKind};
use crate::ir::{Kind, Node, last_segment};
use crate::rules::{Effect, Judged};

pub fn message<'a>(flow: &Judged<'a>, facts: &Facts<'_, 'a>, places: &Places) -> String {
    let Some(harm) = flow.verdict.reported_harm() else {
        return "the present goes where the analysis cannot follow it".into();
    };
    let sink = facts
        .program
        .model(flow.end)
        .filter(|it| it.role == Role::Sink);
    if let Some(message) = sink.and_then(|it| it.message.clone()) {
        return message;
    }
    let column =
        (flow.column.filter(|it| it.contains(char::is_alphabetic))).map(|column| {
            match flow.table {
                Some(table) => format!("`{table}.{column}`"),
                None => format!("`{column}`"),
            }
        });
    let rows = flow
        .table
        .filter(|it| it.contains(char::is_alphabetic))
        .map_or("records".into(), |it| format!("rows of `{it}`"));
    let own_time = (flow.compared_column.map(|it| format!("`{it}`"))).or_else(|| {
        let is_named = |it: &Node| {
            !matches!(
                it.kind(),
                Kind::Nothing | Kind::Number | Kind::Text | Kind::Template | Kind::Boolean(_)
            )
        };
        let counterpart = flow.counterpart.filter(is_named)?;
        if let Some(given) = given_to_macro(counterpart, flow, facts, places) {
            return Some(format!("`{given}`"));
        }
        let quoted = places.quote(counterpart)?;
        (!quoted.eq_ignore_ascii_case("`null`")
            && !quoted.starts_with("`\"")
            && quoted.contains(char::is_alphabetic))
        .then_some(quoted)
    });
    let length = lengths::of(flow, facts, places);
    let after = length
        .as_ref()
        .map_or("by".into(), |it| format!("after {it} on"));
    let bound = match (&length, flow.evidence.time) {
        (Some(length), Time::Deadline) if length.starts_with("`-") => {
            format!("the present minus `{}", &length[2..])
        }
        (Some(length), Time::Deadline) => format!("the present plus {length}"),
        (Some(length), _) => format!("the present minus {length}"),
        (None, Time::Present) if flow.evidence.is_day => "the day of the run".into(),
        (None, Time::Present) => "the moment of the run".into(),
        (None, _) => "a time counted from the present".into(),
    };
    match (harm.effect, column) {
        (Effect::Modelled, _) => flow.model.message.clone().unwrap_or_default(),
        (_, Some(column)) if flow.is_load_time() => {
            format!("{column} holds the time at which its row was loaded")
        }
        (Effect::Written, column) if harm.lint == Lint::EventTime => {
            let column = column.map(|it| format!(" ({it})")).unwrap_or_default();
            format!("the moment of reading becomes the record's event time{column}")
        }
        (Effect::Written, _) if flow.model.role == Role::Id => {
            "an id that holds the time of the run is written to the output".into()
        }
        (Effect::Written, _) if flow.evidence.steers_task => {
            "a task is given a value from the machine's clock".into()
        }
        (Effect::Written, column) if is_request(flow.end, facts) => {
            let column = column.map(|it| format!(" as {it}")).unwrap_or_default();
            format!("a value from the machine's clock is sent in a request{column}")
        }
        (Effect::Written, Some(column)) if flow.evidence.readers == Readers::Deciding => {
            format!(
                "{column} comes from the machine's clock, and rows are grouped, joined or selected by it"
            )
        }
        (Effect::Written, Some(column)) => {
            format!("{column} is written with a value from the machine's clock")
        }
        (Effect::Written, None) => {
            "a value from the machine's clock is written to the output".into()
        }
        (Effect::Selects, _) if flow.evidence.decides_work => {
            "the day of the run decides which work is done".into()
        }
        (Effect::Names, _) => "the time of the run decides where the output goes".into(),
        (Effect::StandsIn, _) => stand_in(flow, own_time, facts),
        (Effect::Bounds | Effect::Selects, _)
            if harm.effect == Effect::Selects || own_time.is_some() =>
        {
            let time = own_time.unwrap_or_else(|| "their time".into());
            format!("{rows} are kept or dropped by comparing {time} with {bound}")
        }
        (Effect::Bounds | Effect::Selects, _) => {
            format!("the {rows} that are read are bounded by {bound}")
        }
        (Effect::Caps, _) => format!("the {rows} that are kept are bounded by {bound}"),
        (Effect::Closes, _) => {
            format!("records are grouped or emitted {after} the machine's clock")
        }
        (Effect::Flushes, _) => format!("batches are cut {after} the machine's clock"),
        (Effect::Evicts, _) if flow.table.is_some() => {
            format!("{rows} expire {after} the machine's clock")
        }
        (Effect::Evicts, _) => format!("entries expire {after} the machine's clock"),
        (Effect::Refreshes, _) => format!("looked-up data is reloaded {after} the machine's clock"),
        (Effect::Divides, _) => {
            "a change in the data is divided by how long it took to arrive".into()
        }
        (Effect::Limits | Effect::Unknown, _) => {
            "a count per real time decides what happens to records".into()
        }
    }
}

/// What the present takes the place of. Only a part of a record is called its event time.
fn stand_in<'a>(flow: &Flow<'a>, time: Option<String>, facts: &Facts<'_, 'a>) -> String {
    let missing = flow.counterpart;
    // The call in `row.get("at", now())` is no name for what is missing.
    let time = time.filter(|_| !missing.is_some_and(|it| flow.entry.is_within(it)));
    let kind = missing.map_or(Missing::RecordsTime, |it| {
        defaults::missing(facts.program, it, flow.evidence.labels)
    });
    let name = |otherwise: &str| time.unwrap_or_else(|| otherwise.into());
    match kind {
        Missing::RecordsTime => {
            let time = name("a time of their own");
            format!("records without {time} get the present as their event time")
        }
        Missing::Argument => format!(
            "when {} is not given, the present takes its place",
            name("a time")
        ),
        Missing::Other => format!(
            "when {} is missing, the present takes its place",
            name("a time")
        ),
    }
}

/// `post(url, json=..)` may store what it sends, or only ask by it.
fn is_request<'a>(call: Node<'a>, facts: &Facts<'_, 'a>) -> bool {
    let sends = |it: Node| (facts.program.topics(last_segment(it.name()))).has(Topic::Upload);
    sends(call) && (call.arguments()).any(|it| it.kind() == Kind::Named && sends(it))
}

/// The column that a macro's caller names for a parameter: `day` in `{{ recent('day') }}`.
fn given_to_macro<'a, 'p>(
    column: Node<'a>,
    flow: &Flow<'a>,
    facts: &Facts<'_, 'a>,
    places: &'p Places,
) -> Option<&'p str> {
    let root = Some(column.root()).filter(|it| it.file.language.is_query())?;
    let name = places.text(column).trim_matches(['{', '}', '-', ' ']);
    let is_it = |it: &Node| it.child(0).is_some_and(|it| it.name() == name);
    let parameter = root.parameters().find(is_it)?;
    let callers = facts.program.callers(root);
    let call = flow
        .steps
        .iter()
        .find(|it| callers.contains(&it.node))?
        .node;
    let argument = (facts.program.target_of(call, root)).argument(call, parameter)?;
    let given = places
        .text(argument.without_keyword())
        .trim_matches(['\'', '"']);
    let is_in_name = |it: char| it.is_alphanumeric() || "_.".contains(it);
    Some(given).filter(|it| !it.is_empty() && it.chars().all(is_in_name))
}

pub fn entry_label(flow: &Flow) -> String {
    let label = match flow.model.role {
        Role::Interval | Role::Sleep | Role::Timeout => "this timer runs on the machine's clock",
        Role::Limiter => "this limiter counts on the machine's clock",
        Role::Fault => "this runs on the machine's clock",
        Role::Elapsed | Role::Monotonic => "real time is measured here",
        _ => "the present enters here",
    };
    label.into()
}

/// The way from each read to the effect, with no place twice.
pub fn trace(unit: &Unit, places: &Places) -> Vec<Place> {
    let mut trace: Vec<Place> = Vec::new();
    let end = places.of(unit.main.end, effect_label(unit.main).into());
    for flow in unit.flows() {
        for step in &flow.steps {
            let place = places.of(step.node, step_label(*step, flow));
            let is_same = |it: &Place| (it.file, it.span) == (place.file, place.span);
            let is_end = is_same(&end) && step.kind != StepKind::Read;
            if !is_end && !trace.iter().any(is_same) {
                trace.push(place);
            }
        }
    }
    if !trace
        .iter()
        .any(|it| (it.file, it.span) == (end.file, end.span))
    {
        trace.push(end);
    }
    let reader = unit
        .main
        .reader
        .filter(|_| unit.main.evidence.readers == Readers::Deciding);
    trace.extend(reader.map(|it| places.of(it, "and this goes by that column".into())));
    trace
}

fn step_label(step: Step, flow: &Flow) -> String {
    let name = last_segment(step.node.name());
    match step.kind {
        StepKind::Read | StepKind::Returned if step.node == flow.entry => entry_label(flow),
        StepKind::Read => match step.node.function().filter(|it| !it.name.is_empty()) {
            Some(function) => format!("`{}` reads the clock", function.name),
            None => "the clock is read here".into(),
        },
        StepKind::Returned => format!("`{name}` returns it"),
        StepKind::Passed => format!("it is passed to `{name}`"),
        StepKind::Stored => {
            let is_named = matches!(step.node.kind(), Kind::Named | Kind::Field | Kind::Path);
            let column = flow.name.filter(|_| !is_named);
            format!("it is kept in `{}`", column.unwrap_or(name))
        }
        StepKind::Loaded => format!("`{name}` is read here"),
        StepKind::Default => "it stands in for a missing time".into(),
        StepKind::Compared => "it is tested here".into(),
    }
}

fn effect_label(flow: &Judged) -> &'static str {
    match flow.verdict.harm.map_or(Effect::Unknown, |it| it.effect) {
        Effect::Unknown => "and is lost from sight here",
        Effect::Written | Effect::StandsIn | Effect::Modelled => "and becomes part of the output",
        Effect::Names => "and names the output",
        Effect::Bounds => "and bounds what is read",
        Effect::Selects | Effect::Caps => "and decides which records are kept",
        Effect::Closes => "and closes the group",
        Effect::Flushes => "and cuts the batch",
        Effect::Evicts => "and decides what expires",
        Effect::Refreshes => "and reloads the data",
        Effect::Divides => "and the rate becomes part of the output",
        Effect::Limits => "and decides what happens to the record",
    }
}
