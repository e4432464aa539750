//! Replaces the present with the time of the record at hand. Only Rust writes down enough of a
//! time's type, its zone included, to know that one can stand in for the other.

use crate::catalog::{Reason, Topic};
use crate::check::units::Unit;
use crate::facts::input::{self, Input};
use crate::facts::time::{self, Reading};
use crate::fix::splice::Edit;
use crate::fix::{Analysis, rust};
use crate::ir::{Kind, Node};
use crate::resolve::Meaning;

/// Every read of the finding must have a record's time, or a span would mix two clocks.
pub fn use_in<'a>(unit: &Unit<'_, 'a>, analysis: Analysis<'_, 'a>) -> Option<(String, Vec<Edit>)> {
    let mut edits = Vec::new();
    for flow in unit.flows() {
        let read = flow.steps[0].node;
        let mut uses = analysis.flows.iter().filter(|it| it.steps[0].node == read);
        let needs_real_clock = uses.any(|it| {
            it.is_load_time()
                || [Reason::Auth, Reason::Audit, Reason::Pacing]
                    .iter()
                    .any(|reason| it.verdict.is_cleared_as(*reason))
        });
        if needs_real_clock
            || read != flow.entry
            || read.kind() != Kind::Call
            || read.file.id != unit.main.entry.file.id
        {
            return None;
        }
        let [(record, field)] = times_at(read, analysis)[..] else {
            return None;
        };
        // `order.placed_at > now - WEEK` would hold for every order.
        let is_own =
            |it: Node| it.name() == field && it.child(0).is_some_and(|it| it.name() == record);
        if flow
            .counterpart
            .is_some_and(|it| it.descendants().any(is_own))
        {
            return None;
        }
        edits.push(Edit::replace(
            read.span().range(),
            format!("{record}.{field}"),
        ));
    }
    Some((
        format!("used the record's own time, `{}`", edits.first()?.text),
        edits,
    ))
}

/// The fields of the read's type in the input records that are in scope, as (variable, field).
fn times_at<'a>(read: Node<'a>, analysis: Analysis<'_, 'a>) -> Vec<(&'a str, &'a str)> {
    let (facts, program) = (analysis.facts, analysis.facts.program);
    let mut found = Vec::new();
    for variable in rust::visible_variables(read)
        .into_iter()
        .filter(|it| it.name() != "self")
    {
        let Some(&Meaning::Type(record)) = program.type_of(variable).head() else {
            continue;
        };
        let topics = program.topics(&record.item.name);
        if input::of(facts, variable) == Input::No
            || topics.has(Topic::Setting | Topic::Holder | Topic::Window)
            || may_be_moved(variable, read, &analysis.source(read).text)
        {
            continue;
        }
        for field in &record.item.fields {
            let written = program.written(record.file, record.item.scope, &field.declared);
            let types = Vec::from_iter(written.iter().flat_map(|it| it.external_types()));
            let mut given = record.file.nodes().filter(|it| it.is_keyword(&field.name));
            let is_bare = field
                .declared
                .first()
                .is_some_and(|it| !matches!(&**it, "Option" | "Vec"));
            if is_bare
                && rust::has_type_of(read, &types, program)
                && given.all(|it| time::reading(facts, it) == Reading::No)
            {
                found.push((variable.name(), field.name.as_str()));
            }
        }
    }
    found
}

/// After `store(order)` or `order.into()`, the fields of an owned record are gone.
fn may_be_moved(variable: Node, read: Node, text: &str) -> bool {
    let moves = |it: Node| match it.parent() {
        Some(user) if user.receiver() == Some(it) => user.name().starts_with("into"),
        Some(user) if user.kind() == Kind::Field => false,
        _ => !text[..it.span().start as usize].ends_with('&'),
    };
    let is_earlier = |it: &Node| *it != variable && it.span().end <= read.span().start;
    !text[variable.span().end as usize..].starts_with(": &")
        && variable.occurrences().filter(is_earlier).any(moves)
}
