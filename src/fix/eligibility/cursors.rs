//! Load times, which must not be backdated because a later load resumes from them.

use std::collections::BTreeSet;

use super::Assessor;
use super::columns::Column;
use super::grain;
use super::uses::Uses;
use crate::catalog::{Topic, Words};
use crate::dataflow;
use crate::facts::evidence::Readers;
use crate::facts::tables::StatementRef;
use crate::facts::trace::StepKind;
use crate::fix::refusal::Refusal;
use crate::ir::{Kind, Node};
use crate::rules::Judged;

impl<'a> Assessor<'_, 'a> {
    pub(super) fn ensure_no_cursor(
        &self,
        uses: &Uses<'a>,
        flows: &[&Judged<'a>],
    ) -> Result<(), Refusal> {
        let mut read = (flows.iter()).filter(|it| it.evidence.readers == Readers::Cursor);
        let seen = read.find_map(|it| it.column.zip(it.reader));
        let mut names = uses.names.iter().map(|it| (it.0, flows[0].entry));
        let found = seen
            .or_else(|| self.column_among(&self.columns().cursors, uses, flows))
            .or_else(|| names.find(|it| Words::LoadCursor.occur_in(it.0)));
        found.map_or(Ok(()), |(column, node)| {
            let (column, place) = (column.to_owned(), self.analysis.place(node));
            Err(Refusal::Cursor { column, place })
        })
    }

    /// In a warehouse, other tools read a load time to see how fresh a table is and where to resume.
    pub(super) fn ensure_no_load_time(&self, flows: &[&Judged<'a>]) -> Result<(), Refusal> {
        for flow in flows.iter().filter(|it| it.verdict.level().is_some()) {
            let column = flow.column.unwrap_or_default();
            // A day that is not named after the load is the day that the row is about.
            let text = &self.analysis.source(flow.entry).text;
            let is_day = flow.evidence.is_day || grain::is_written_as_day(flow.entry, text);
            match flow
                .reader
                .filter(|_| flow.evidence.readers == Readers::Cursor)
            {
                Some(reader) if flow.is_load_time() || !is_day => {
                    let (column, place) = (column.into(), self.analysis.place(reader));
                    return Err(Refusal::Cursor { column, place });
                }
                _ if !flow.is_load_time() => {}
                _ if is_day && !self.program.topics(column).has(Topic::LoadTime) => {}
                _ => return Err(Refusal::LoadTime(column.into())),
            }
        }
        Ok(())
    }

    /// The column that the value goes under, unless that is seen to be another table's. A value that
    /// is bound by position may have no name, and then any load time of a statement near it counts.
    pub(super) fn column_among(
        &self,
        columns: &[Column<'a>],
        uses: &Uses<'a>,
        flows: &[&Judged<'a>],
    ) -> Option<(&'a str, Node<'a>)> {
        let harms = || (flows.iter()).filter(|it| it.verdict.reported_harm().is_some());
        let unplaced = harms().filter(|it| it.table.and(it.column).is_none());
        let direct = unplaced.filter(|it| it.steps.iter().all(|it| it.kind != StepKind::Stored));
        let roots = BTreeSet::from_iter(direct.flat_map(|it| [it.entry.root(), it.end.root()]));
        let parts = roots.into_iter().flat_map(Node::descendants);
        let texts = parts.flat_map(|it| match it.kind() {
            Kind::Path => dataflow::values(self.program, it),
            _ => vec![it],
        });
        let statements = (texts.filter(|it| it.kind() == Kind::Text))
            .flat_map(|it| self.analysis.facts.tables.statements_in(it));
        let writes = statements.filter(|it| it.writes_rows());
        let is_load_time = |name: &&'a str| {
            let topics = self.program.topics(name);
            topics.has(Topic::LoadTime)
                || name.ends_with("_at") && topics.has(Topic::Time) && !topics.has(Topic::EventTime)
        };
        let listed = writes.flat_map(|statement: StatementRef<'a>| {
            let names = statement.columns().into_iter().filter(is_load_time);
            names.map(move |it| (it, statement.target))
        });
        let tables: Option<BTreeSet<&str>> = harms().map(|it| it.table).collect();
        let table = tables
            .filter(|it| it.len() == 1)
            .and_then(|it| it.first().copied());
        // Without a table, a name such as `timestamp` is too common to say anything.
        let names = uses.names.iter().map(|it| it.0);
        let named = names.filter(|it| table.is_some() || is_load_time(it));
        let filled = harms().filter_map(|it| Some((it.column?, Some(it.table?))));
        let mut candidates = named.map(|it| (it, table)).chain(filled).chain(listed);
        candidates.find_map(|(name, table)| {
            let is_it = |it: &&Column| {
                let holds = |table: &str| it.tables.iter().any(|it| it.eq_ignore_ascii_case(table));
                it.name.eq_ignore_ascii_case(name)
                    && (it.tables.is_empty() || table.is_none_or(holds))
            };
            Some((name, columns.iter().find(is_it)?.place))
        })
    }
}
