//! `event-time-cursor` within SQL: a condition keeps the rows after the point that a load has reached.

use rustc_hash::FxHashSet;

use super::cursors::{cursor_fault, ranked_output};
use super::lineage::Origin;
use super::parameters::sources_of;
use super::{Fault, Length, Order};
use crate::catalog::{Role, Words};
use crate::facts::tables::StatementRef;
use crate::ir::statement::{Condition, Query, QueryId, Rows, Table, Term, TermKind, Value, Verb};
use crate::ir::{File, Kind};
use crate::limits;

/// What holds, in one file, the point up to which a job has loaded.
pub struct Marks<'a> {
    file: &'a File,
    /// The queries for the greatest values in the table that the job writes.
    queries: FxHashSet<QueryId>,
    /// Their columns and the variables that are made from those, in lower case.
    names: FxHashSet<String>,
}

impl<'a> Order<'_, 'a> {
    pub fn lossy_cursors(&self, statement: StatementRef<'a>, marks: &Marks<'a>) -> Vec<Fault<'a>> {
        let is_mark = |it: &Value| marks.is_mark(it) || self.is_stored_mark(statement, it);
        let mut faults = Vec::new();
        for (id, query) in statement.queries() {
            let cursors: Vec<(&Condition, &Term, Option<Origin>)> = (query.conditions.iter())
                .filter(|it| it.is_ordering && is_mark(&it.low) && !marks.is_mark(&it.high))
                .filter_map(|it| Some((it, it.high.columns().next()?)))
                .map(|(it, column)| (it, column, self.origin(marks.file, id, column)))
                .collect();
            // A second cursor on an offset, an arrival or a change picks up what the first misses.
            let best = cursors.iter().map(|it| it.2).max().flatten();
            let Some(best) = best.filter(|_| cursors.iter().all(|it| it.2.is_some())) else {
                continue;
            };
            // `or updated_at > now() - 7` is an overlap too.
            let overlaps = |column: &Term| {
                let mut others = query
                    .conditions
                    .iter()
                    .filter(|it| it.is_ordering && !marks.is_mark(&it.low));
                others.any(|it| {
                    it.low.terms.iter().any(Term::is_look_back)
                        && it.high.columns().any(|it| it.name == column.name)
                })
            };
            if best != Origin::Event && cursors.iter().any(|it| overlaps(it.1)) {
                continue;
            }
            let judged = cursors.iter().filter(|it| it.2 == Some(best));
            let found =
                judged.filter_map(|it| self.sql_cursor(statement, marks, it.0, &it.1.name, best));
            // Several tables' changes are one decision about overlap.
            faults.extend(found.take(if best == Origin::Event { usize::MAX } else { 1 }));
        }
        faults.retain(|_| self.may_load(statement));
        faults
    }

    /// Whether the program gives a parameter what it has loaded under a key such as `last_run`.
    fn is_stored_mark(&self, statement: StatementRef<'a>, value: &Value) -> bool {
        let given = value.terms.iter().flat_map(|it| self.given(statement, it));
        self.backward_slice(given).into_iter().any(|load| {
            let mut keys = load.arguments().filter(|it| it.kind() == Kind::Text);
            keys.any(|it| !it.name().contains(' ') && Words::HighWaterMark.occur_in(it.name()))
                && self.plays(load, Role::Load)
        })
    }

    fn sql_cursor(
        &self,
        statement: StatementRef<'a>,
        marks: &Marks<'a>,
        condition: &'a Condition,
        time: &str,
        origin: Origin,
    ) -> Option<Fault<'a>> {
        let terms = sources_of(statement, &condition.low);
        let given = self.backward_slice(terms.iter().flat_map(|it| self.given(statement, it)));
        // A mark that is given from out of sight may have its overlap already.
        let is_seen = terms
            .iter()
            .any(|it| it.is_greatest || it.kind == TermKind::Column)
            || given.iter().any(|it| self.plays(*it, Role::Load));
        let later = (condition.high.terms.iter()).find(|it| it.kind == TermKind::Later);
        let in_query = terms.into_iter().find(|it| it.is_look_back()).or(later);
        let look_back =
            (in_query.map(|it| Length::Sql(&it.name))).or_else(|| self.look_back(&given));
        cursor_fault(marks.file.node(condition.node), time, origin, look_back)
            .filter(|_| is_seen || origin == Origin::Event)
    }

    pub fn may_load(&self, statement: StatementRef<'a>) -> bool {
        statement.verb != Verb::Delete && !self.tables.only_checks(statement)
    }
}

impl<'a> Marks<'a> {
    pub fn new(file: &'a File) -> Self {
        let (queries, names) = Default::default();
        let mut marks = Self {
            file,
            queries,
            names,
        };
        let mut written = None;
        // A script looks the mark up in a statement of its own, before it writes.
        for statement in StatementRef::all(file).rev() {
            if matches!(statement.verb, Verb::Insert | Verb::Merge) {
                written = statement
                    .outline
                    .target
                    .as_ref()
                    .map(|it| (it, statement.string()));
            }
            let written = written
                .filter(|it| it.1 == statement.string())
                .map(|it| it.0);
            for (id, query) in statement
                .queries()
                .filter(|it| reads_own_table(it.1, written))
            {
                if ranked_output(query).is_some() {
                    marks.queries.insert(id);
                }
                for output in query.outputs.iter().filter(|it| it.value.has_greatest()) {
                    marks.queries.insert(id);
                    marks.names.insert(output.name.to_ascii_lowercase());
                }
            }
        }
        for (name, value) in &file.sql.variables {
            if marks.is_mark(value) {
                marks.names.insert(name.to_ascii_lowercase());
            }
        }
        marks.names.remove("");
        marks
    }

    pub fn is_mark(&self, value: &Value) -> bool {
        self.is_mark_within(value, limits::SQL_NESTING)
    }

    fn is_mark_within(&self, value: &Value, depth: usize) -> bool {
        value.terms.iter().any(|term| match term.kind {
            TermKind::Query(id) => {
                let mut outputs = self.file.sql.query(id).outputs.iter();
                self.queries.contains(&id)
                    || depth > 0 && outputs.any(|it| self.is_mark_within(&it.value, depth - 1))
            }
            TermKind::Column | TermKind::Named | TermKind::Template => {
                let name = term.name.split('.').next().unwrap_or_default();
                self.names.contains(&name.to_ascii_lowercase())
                    || Words::HighWaterMark.occur_in(name)
            }
            _ => false,
        })
    }
}

fn reads_own_table(query: &Query, written: Option<&Table>) -> bool {
    match query.sources.first().map(|it| &it.rows) {
        Some(Rows::Table(table)) => {
            table.is_this || written.is_some_and(|it| it.name.eq_ignore_ascii_case(&table.name))
        }
        _ => false,
    }
}
