//! What lies around a flow. It is gathered only for a flow that gets a score.
//!
//! The names of the project's functions and types give no words.

use std::collections::BTreeSet;

use super::trace::Flow;
use super::{Facts, branches};
use crate::catalog::snake_case;
use crate::ir::{Kind, Node};
use crate::limits;

/// Each word is in lower case and in the singular, as far as an `s` shows a plural.
pub struct Surroundings<'a> {
    /// Those in the paths of the entry and the end, and in the tables of the end's statement.
    pub of_place: BTreeSet<String>,
    /// Those in the statements of the entry and the end, and in the value's own name.
    pub of_code: BTreeSet<String>,
    pub language: &'static str,
    /// The topics of those paths and tables, of the names on the value's way, and of its column.
    pub place_topics: Vec<&'a str>,
    pub topics: Vec<&'a str>,
    pub column_topics: Vec<&'a str>,
    /// Whether the clock is read only where a parameter is not given.
    pub is_optional: bool,
}

pub fn of<'a>(facts: &Facts<'_, 'a>, flow: &Flow<'a>) -> Surroundings<'a> {
    let nodes = [flow.entry, flow.end];
    let paths = nodes.map(|it| it.file.path.rsplit_once('.').unwrap_or_default().0);
    let statement = facts.tables.statement_of(flow.end).into_iter();
    let tables = statement.flat_map(|it| it.sources().chain(it.target));
    let places = Vec::from_iter(paths.into_iter().chain(tables).chain(flow.table));
    let names = [flow.name, flow.column, flow.compared_column];
    let code = nodes.into_iter().flat_map(|it| names_beside(facts, it));
    let keys = |topics| Vec::from_iter(facts.program.catalog.vocabulary.keys(topics));
    let is_parameter = |it: Node<'a>| {
        (facts.program.writes_before(it).iter()).any(|it| it.function_parameter().is_some())
    };
    Surroundings {
        is_optional: (flow.uses()).any(|it| branches::is_left_out(facts, it, &is_parameter)),
        language: flow.entry.file.language.name(),
        place_topics: keys(places.iter().map(|it| facts.program.topics(it)).collect()),
        topics: keys(flow.evidence.labels),
        column_topics: keys(flow.evidence.column.unwrap_or_default()),
        of_place: split(places.into_iter()),
        of_code: split(code.chain(names.into_iter().flatten())),
    }
}

/// The names and short texts in the widest expression or statement around the node that is still small.
fn names_beside<'a>(facts: &Facts<'_, 'a>, node: Node<'a>) -> Vec<&'a str> {
    let is_small = |it: &Node| it.descendants().nth(limits::SCORED_NODES).is_none();
    let is_inside = |it: &Node| !matches!(it.kind(), Kind::Block | Kind::Statements);
    let wider = node
        .ancestors()
        .take_while(|it| is_inside(it) && is_small(it));
    let is_telling = |it: &Node<'a>| match it.kind() {
        Kind::Call | Kind::Method | Kind::Path => facts.program.callees(*it).is_empty(),
        Kind::Record | Kind::Function(_) => false,
        _ => it.name().len() <= limits::SCORED_TEXT,
    };
    let parts = wider.last().unwrap_or(node).descendants();
    let telling = parts.take(limits::SCORED_NODES).filter(is_telling);
    telling.map(Node::name).collect()
}

fn split<'n>(names: impl Iterator<Item = &'n str>) -> BTreeSet<String> {
    let mut words = BTreeSet::new();
    for name in names.map(snake_case) {
        let singulars = name.split('_').map(|word| match word.strip_suffix('s') {
            Some(stem) if stem.len() > 2 && !stem.ends_with(['s', 'u']) => stem,
            _ => word,
        });
        words.extend(singulars.filter(|it| it.len() > 1).map(str::to_owned));
    }
    words
}
