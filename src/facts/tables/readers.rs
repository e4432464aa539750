//! Follows a column through queries, views and tables to the places that select or arrange rows by it.

use std::rc::Rc;

use rustc_hash::FxHashSet;

use super::index::TableRef;
use super::{Column, Origin, StatementRef, Tables, standing};
use crate::catalog::Words;
use crate::ir::statement::{
    Condition, Filled, KeyKind, Output, Query, QueryId, Rows, Source, TableKind, Term, TermKind,
    Value, Verb,
};
use crate::ir::{File, FileId, Kind, Node};
use crate::limits;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum ColumnUse {
    Partition,
    /// A primary or unique key.
    Key,
    Group,
    Join,
    Filter,
    /// An incremental load resumes from it, or a check asks how fresh it is.
    Cursor,
    /// It picks the latest of several rows.
    Version,
}

impl ColumnUse {
    /// Whether the column's values decide what the rows of the output are, and not only their order.
    pub fn decides(self) -> bool {
        !matches!(self, Self::Cursor | Self::Version)
    }
}

/// A column of a table, as the file, kind, schema and name of the table and its own name.
pub type Stored<'a> = (FileId, TableKind, &'a str, &'a str, &'a str);

/// A column that holds the value, or something computed from it.
#[derive(Clone, Copy)]
struct Carrier<'a> {
    holder: Holder<'a>,
    name: &'a str,
    /// Whether the value went through `max`.
    is_greatest: bool,
}

#[derive(Clone, Copy)]
enum Holder<'a> {
    Table(TableRef<'a>),
    Query(&'a File, QueryId),
}

struct Search<'t, 'a> {
    tables: &'t Tables<'a>,
    pending: Vec<Carrier<'a>>,
    seen: FxHashSet<(Stored<'a>, Option<QueryId>, bool)>,
    found: Vec<(Node<'a>, ColumnUse)>,
}

impl<'a> Tables<'a> {
    /// Every place that arranges or selects rows by the column, or by a value made from it. Places
    /// in superseded migrations, in analyses and outside production are left out.
    pub fn readers(&self, column: Column<'a>) -> Vec<(Node<'a>, ColumnUse)> {
        let mut search = Search::new(self);
        match column.origin {
            Origin::Output(file, query, output) if column.filled != Filled::Trigger => {
                search.output(file, query, output, false);
                search.macro_calls(file, query, column.name);
            }
            _ => (self.tables_of(column).into_iter())
                .for_each(|it| search.reach(Holder::Table(it), column.name, false)),
        }
        // Many statements may write one column, so what lies past a table is remembered.
        while let Some(carrier) = search.pending.pop() {
            match carrier.holder {
                Holder::Table(_) => search.found.extend(self.past_table(carrier).iter()),
                Holder::Query(..) => search.step(carrier),
            }
        }
        search.finish()
    }

    /// Whether the column is made in an inner query, and no other query takes it or goes by it.
    pub fn is_left_behind(&self, column: Column<'a>) -> bool {
        let Origin::Output(file, query, output) = column.origin else {
            return false;
        };
        let mut search = Search::new(self);
        search.output(file, query, output, false);
        while let Some(carrier) = search.pending.pop() {
            match carrier.holder {
                Holder::Query(_, id) if is_inner(file.sql.query(id)) => search.step(carrier),
                _ => return false,
            }
        }
        search.found.is_empty()
    }

    fn past_table(&self, start: Carrier<'a>) -> Rc<[(Node<'a>, ColumnUse)]> {
        let key = start.key().0;
        if let Some(known) = self.readers.borrow().get(&key) {
            return known.clone();
        }
        let mut search = Search::new(self);
        search.reach(start.holder, start.name, false);
        while let Some(carrier) = search.pending.pop() {
            search.step(carrier);
        }
        let found: Rc<[_]> = search.finish().into();
        self.readers.borrow_mut().insert(key, found.clone());
        found
    }
}

impl<'a> Carrier<'a> {
    fn key(self) -> (Stored<'a>, Option<QueryId>, bool) {
        let (stored, query) = match self.holder {
            Holder::Table(it) => ((it.file.id, it.kind, it.schema, it.name, self.name), None),
            Holder::Query(file, id) => ((file.id, TableKind::Unknown, "", "", self.name), Some(id)),
        };
        (stored, query, self.is_greatest)
    }
}

impl<'t, 'a> Search<'t, 'a> {
    fn new(tables: &'t Tables<'a>) -> Self {
        Self {
            tables,
            pending: Vec::new(),
            seen: FxHashSet::default(),
            found: Vec::new(),
        }
    }

    fn finish(mut self) -> Vec<(Node<'a>, ColumnUse)> {
        self.found.sort();
        self.found.dedup();
        self.found
    }

    fn reach(&mut self, holder: Holder<'a>, name: &'a str, is_greatest: bool) {
        let carrier = Carrier {
            holder,
            name,
            is_greatest,
        };
        if self.seen.len() < limits::COLUMN_LINEAGE && self.seen.insert(carrier.key()) {
            self.pending.push(carrier);
        }
    }

    fn output(&mut self, file: &'a File, query: QueryId, output: &'a Output, is_greatest: bool) {
        let name = self.tables.name_of(file, query, output);
        self.reach(
            Holder::Query(file, file.sql.query(query).head),
            name,
            is_greatest,
        );
    }

    /// The columns that a macro selects belong to the queries that call it.
    fn macro_calls(&mut self, file: &'a File, query: QueryId, name: &'a str) {
        let statement = StatementRef::new(file, file.sql.query(query).statement);
        if statement.target.is_some() || name.is_empty() {
            return;
        }
        for call in self.tables.macro_calls(statement.node) {
            let holder = match self.tables.column_of(*call).map(|it| it.origin) {
                Some(Origin::Output(file, id, _)) => {
                    Some(Holder::Query(file, file.sql.query(id).head))
                }
                _ => StatementRef::around(*call)
                    .and_then(StatementRef::table)
                    .map(Holder::Table),
            };
            if let Some(holder) = holder {
                self.reach(holder, name, false);
            }
        }
    }

    fn step(&mut self, carrier: Carrier<'a>) {
        let (file, id) = match carrier.holder {
            Holder::Query(file, id) => (file, id),
            Holder::Table(table) => {
                for read in self.tables.index().reads(table) {
                    self.read(read.table.file, read.query, &read.source.alias, carrier);
                }
                return;
            }
        };
        let query = file.sql.query(id);
        let statement = StatementRef::new(file, query.statement);
        if let Some(table) = statement.table().filter(|_| query.is_result) {
            self.reach(Holder::Table(table), carrier.name, carrier.is_greatest);
        }
        if let Some(outer) = query.outer {
            let is_it = |it: &Term| it.kind == TermKind::Query(id);
            self.uses(file, outer, &is_it, carrier);
        }
        for (reader, outline) in statement.queries().filter(|_| !query.is_result) {
            for source in &outline.sources {
                if matches!(source.rows, Rows::Query(it) if it == id) {
                    self.read(file, reader, &source.alias, carrier);
                }
            }
        }
    }

    /// A query has the carrier's table or query as the source `alias`.
    fn read(&mut self, file: &'a File, id: QueryId, alias: &str, carrier: Carrier<'a>) {
        let query = file.sql.query(id);
        let is_of_source =
            |it: &Term| it.qualifier.is_empty() || it.qualifier.eq_ignore_ascii_case(alias);
        let is_it = |it: &Term| {
            it.kind == TermKind::Column
                && it.name.eq_ignore_ascii_case(carrier.name)
                && is_of_source(it)
        };
        self.uses(file, id, &is_it, carrier);
        if (query.outputs.iter()).any(|it| it.is_star() && is_of_source(&it.value.terms[0])) {
            self.reach(
                Holder::Query(file, query.head),
                carrier.name,
                carrier.is_greatest,
            );
        }
        // A subquery, or an action of a `MERGE`, sees the sources around it.
        let statement = StatementRef::new(file, query.statement);
        for (inner, outline) in statement.queries().filter(|it| it.1.outer == Some(id)) {
            let is_outer =
                |it: &Term| is_it(it) && (!it.qualifier.is_empty() || outline.sources.is_empty());
            self.uses(file, inner, &is_outer, carrier);
        }
    }

    /// What a query does with the terms that hold the carrier's value.
    fn uses(
        &mut self,
        file: &'a File,
        id: QueryId,
        is_it: &dyn Fn(&Term) -> bool,
        carrier: Carrier<'a>,
    ) {
        let query = file.sql.query(id);
        let mut aliases = Vec::new();
        for output in &query.outputs {
            if let Some(term) = output.value.terms.iter().find(|it| is_it(it)) {
                self.output(file, id, output, carrier.is_greatest || term.is_greatest);
                aliases.push(&*output.name);
            }
        }
        let is_alias = |it: &Term| {
            let is_bare = it.kind == TermKind::Column && it.qualifier.is_empty();
            is_bare
                && aliases
                    .iter()
                    .any(|alias| alias.eq_ignore_ascii_case(&it.name))
        };
        let term_in = |value: &'a Value| value.terms.iter().find(|it| is_it(it) || is_alias(it));
        for key in query.keys.iter().filter(|it| term_in(&it.value).is_some()) {
            let used = match key.kind {
                KeyKind::Partition => ColumnUse::Partition,
                KeyKind::Unique => ColumnUse::Key,
                // A long `GROUP BY` lists every column that the query only passes on.
                KeyKind::Group if key.value.is_copy && query.keys.len() > limits::GROUP_KEYS => {
                    continue;
                }
                KeyKind::Group => ColumnUse::Group,
                KeyKind::Join => ColumnUse::Join,
                KeyKind::Rank => ColumnUse::Version,
            };
            self.add(file.node(key.node), used);
        }
        for condition in query
            .conditions
            .iter()
            .filter(|it| !is_retention(file, query, it))
        {
            for (side, is_high) in [(&condition.low, false), (&condition.high, true)] {
                if let Some(term) = term_in(side) {
                    let is_greatest = carrier.is_greatest || term.is_greatest;
                    let used = comparison(file, query, condition, is_high, is_greatest);
                    self.add(file.node(condition.node), used);
                }
            }
        }
    }

    fn add(&mut self, node: Node<'a>, used: ColumnUse) {
        if self.tables.standing(node) == standing::Standing::Live {
            self.found.push((node, used));
        }
    }
}

/// Whether it is a common table expression or stands in a `FROM`.
fn is_inner(query: &Query) -> bool {
    !query.is_result && query.outer.is_none()
}

/// Whether it is the `loaded_at < now() - interval '30 days'` of a `DELETE`. That is reported by
/// itself, as an expiry.
fn is_retention(file: &File, query: &Query, condition: &Condition) -> bool {
    let cutoff = &condition.high;
    file.sql.statement(query.statement).verb == Verb::Delete
        && query.is_result
        && condition.is_ordering
        && condition.low.is_copy
        && cutoff.has_clock()
        && cutoff.columns().next().is_none()
        && cutoff.terms.iter().any(Term::is_look_back)
}

/// Whether `other` is a column in which one of the query's sources gives the `max` of `own`.
fn is_greatest_of(file: &File, query: &Query, other: &Value, own: &Value) -> bool {
    let ([other], [own]) = (&other.terms[..], &own.terms[..]) else {
        return false;
    };
    let is_meant = |it: &&Source| {
        other.qualifier.is_empty() || other.qualifier.eq_ignore_ascii_case(&it.alias)
    };
    let inner = query
        .sources
        .iter()
        .filter(is_meant)
        .filter_map(|it| match it.rows {
            Rows::Query(id) => Some(file.sql.query(id)),
            _ => None,
        });
    (inner.flat_map(|it| &it.outputs))
        .filter(|it| it.name.eq_ignore_ascii_case(&other.name))
        .flat_map(|it| it.value.columns())
        .any(|it| it.is_greatest && it.name.eq_ignore_ascii_case(&own.name))
}

/// What a condition does with the column on its high or its low side.
fn comparison(
    file: &File,
    query: &Query,
    condition: &Condition,
    is_high: bool,
    is_greatest: bool,
) -> ColumnUse {
    let (own, other) = match is_high {
        true => (&condition.high, &condition.low),
        false => (&condition.low, &condition.high),
    };
    let has =
        |value: &Value, name: &str| value.columns().any(|it| it.name.eq_ignore_ascii_case(name));
    let has_end = || {
        let mut orderings = query.conditions.iter().filter(|it| it.is_ordering);
        orderings.any(|it| own.columns().any(|column| has(&it.low, &column.name)))
    };
    // `loaded_at > ?` with no end picks up where the caller stopped, and so does an incremental run.
    let is_open_ended = || {
        let is_given = other.terms.iter().any(Term::is_given);
        is_given && !other.has_clock() && !has_end()
            || standing::is_incremental(file.node(condition.node))
    };
    let is_newest = is_greatest
        || is_mark(file, other, limits::CONDITION_HOPS)
        || is_greatest_of(file, query, other, own);
    match condition.is_ordering {
        true if is_newest || is_high && is_open_ended() => ColumnUse::Cursor,
        true if own.columns().any(|it| has(other, &it.name)) => ColumnUse::Version,
        false if is_newest => ColumnUse::Version,
        _ if condition.is_join && other.columns().next().is_some() => ColumnUse::Join,
        _ => ColumnUse::Filter,
    }
}

/// Whether the value is the greatest of a column, or is named as the point that a load has reached.
fn is_mark(file: &File, value: &Value, hops: u8) -> bool {
    value.terms.iter().any(|term| match term.kind {
        TermKind::Query(id) if hops > 0 => {
            let query = file.sql.query(id);
            let named = query.sources.iter().filter_map(|it| match it.rows {
                Rows::Query(inner) => Some(file.sql.query(inner)),
                _ => None,
            });
            let mut outputs = named.chain([query]).flat_map(|it| &it.outputs);
            outputs.any(|it| is_mark(file, &it.value, hops - 1))
        }
        _ => term.is_greatest || Words::HighWaterMark.occur_in(&term.name),
    })
}

impl<'a> Tables<'a> {
    /// The calls of the Jinja macro that holds the node.
    pub(super) fn macro_calls(&self, node: Node<'a>) -> &[Node<'a>] {
        let function = node.function().filter(|_| node.file.language.is_query());
        let Some(function) = function.filter(|it| !it.name.is_empty()) else {
            return &[];
        };
        let calls = self.macro_calls.get_or_init(|| {
            let mut calls: super::MacroCalls = Default::default();
            let files = self.files.iter().filter(|it| it.language.is_query());
            for call in files
                .flat_map(File::nodes)
                .filter(|it| it.kind() == Kind::Call)
            {
                if !call.name().contains('.') {
                    calls
                        .entry((call.file.realm, call.name()))
                        .or_default()
                        .push(call);
                }
            }
            calls
        });
        calls
            .get(&(node.file.realm, &*function.name))
            .map_or(&[], |it| it)
    }
}
