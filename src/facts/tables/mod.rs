//! What the program's SQL does with tables and columns, in SQL files and in strings alike.
//!
//! Columns link only through tables and dbt's `ref` and `source`, never by their names alone.

mod index;
mod migrations;
mod numbered;
mod readers;
mod standing;
mod statements;
#[cfg(test)]
mod tests;

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

use rustc_hash::FxHashMap;

pub use crate::ir::statement::{Filled, Verb};
use crate::ir::statement::{Output, QueryId, Term, TermKind, Value};
use crate::ir::{File, Node};
use crate::resolve::Program;
use index::{Index, TableRef};
pub use readers::ColumnUse;
pub use standing::{Standing, is_incremental};
pub use statements::StatementRef;

pub struct Tables<'a> {
    files: &'a [File],
    index: OnceCell<Index<'a>>,
    history: OnceCell<migrations::History<'a>>,
    macro_calls: OnceCell<MacroCalls<'a>>,
    readers: RefCell<FxHashMap<readers::Stored<'a>, Readers<'a>>>,
}

/// By realm and name.
type MacroCalls<'a> = FxHashMap<(u32, &'a str), Vec<Node<'a>>>;
type Readers<'a> = Rc<[(Node<'a>, ColumnUse)]>;

#[derive(Clone, Copy)]
pub struct Column<'a> {
    /// None for a query that only returns its rows, and where a template supplies the name.
    pub table: Option<&'a str>,
    /// Empty if nothing names it, as in `INSERT INTO unseen VALUES (now())`.
    pub name: &'a str,
    /// Whether a statement fills it here, or its `DEFAULT`, its `ON UPDATE` or a trigger.
    pub filled: Filled,
    origin: Origin<'a>,
}

#[derive(Clone, Copy)]
enum Origin<'a> {
    Output(&'a File, QueryId, &'a Output),
    Table(TableRef<'a>),
}

/// A value that a program gives to a statement.
#[derive(Clone, Copy)]
pub enum Parameter<'p> {
    /// From 0, so `$2` is 1. It counts `?`, `$n` and `%s`, or `{}` if the statement has none.
    Position(usize),
    /// `:name`, `@name`, `%(name)s` or `{name}`.
    Name(&'p str),
    /// A value that is joined into the string, as `day` is in `f"... where day = '{day}'"`.
    Joined(Node<'p>),
}

#[derive(Clone, Copy)]
pub enum ParameterUse<'a> {
    Fills(Column<'a>),
    Compared(Column<'a>, Bound),
}

/// What a value is to the column that it is compared with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bound {
    /// `column > value`
    Lower,
    /// `column < value`
    Upper,
    Equal,
}

impl Column<'_> {
    /// Whether it is `now() - max(at)` over all rows.
    pub fn is_freshness(self) -> bool {
        self.has_over_all_rows(|it| it.kind == TermKind::Lag)
    }

    /// Whether it has such a term, and is computed once and not for each group or partition.
    pub fn has_over_all_rows(self, is_wanted: impl Fn(&Term) -> bool) -> bool {
        let Origin::Output(file, query, output) = self.origin else {
            return false;
        };
        let query = file.sql.query(query);
        !query.is_grouped && query.keys.is_empty() && output.value.terms.iter().any(is_wanted)
    }
}

impl<'a> Tables<'a> {
    pub fn new(program: &Program<'a>) -> Self {
        Self {
            files: program.files,
            index: OnceCell::new(),
            history: OnceCell::new(),
            macro_calls: OnceCell::new(),
            readers: RefCell::default(),
        }
    }

    /// The statement that a node of SQL stands in, or that a string holds. Of several statements in
    /// one string, it is the first that writes rows, if one does.
    pub fn statement_of(&self, node: Node<'a>) -> Option<StatementRef<'a>> {
        if let Some(statement) = StatementRef::around(node) {
            return Some(statement);
        }
        let held = self.statements_in(node);
        let writing = held.iter().find(|it| it.writes_rows());
        writing.or(held.first()).copied()
    }

    /// The statements in a string, given any of its `Text` nodes or the expression that joins them.
    pub fn statements_in(&self, string: Node<'a>) -> Vec<StatementRef<'a>> {
        StatementRef::in_string(string)
    }

    /// The column that the value at a node of SQL is written to or selected as.
    pub fn column_of(&self, node: Node<'a>) -> Option<Column<'a>> {
        let (mut statement, span) = (StatementRef::around(node)?, node.span());
        loop {
            let holding = statement.queries().filter_map(|(id, query)| {
                let after = (query.outputs).partition_point(|it| it.value.span.start <= span.start);
                let output = query.outputs[..after].last()?;
                output.value.span.contains(span).then_some((id, output))
            });
            if let Some((id, output)) = holding.max_by_key(|it| it.1.value.span.start) {
                return Some(self.column_at(node.file, id, output));
            }
            // A macro takes its SQL as a string: `{{ dateadd('day', 1, 'now()') }} AS due`.
            statement = statement
                .enclosing()
                .filter(|_| statement.verb == Verb::Fragment)?;
        }
    }

    /// A column of a dbt model in the file's project, if any query refers to that model.
    pub fn column_of_model(&self, file: &File, model: &str, name: &'a str) -> Option<Column<'a>> {
        Some(Column::of(self.index().model(file, model)?, name))
    }

    /// The column that a parameter fills or, failing that, the first that it is compared with.
    pub fn column_of_parameter(
        &self,
        statement: StatementRef<'a>,
        parameter: Parameter,
    ) -> Option<ParameterUse<'a>> {
        let file = statement.node.file;
        let is_bound = |it: &Term| matches!(it.kind, TermKind::Bound(_));
        let has_bound = statement.values().flat_map(|it| &it.terms).any(is_bound);
        let is_it = |term: &Term| match (parameter, term.kind) {
            (Parameter::Position(wanted), TermKind::Bound(position)) => position == wanted,
            (Parameter::Position(wanted), TermKind::Hole(at, _)) => !has_bound && at == wanted,
            (Parameter::Name(name), TermKind::Named) => name.eq_ignore_ascii_case(&term.name),
            (Parameter::Joined(node), TermKind::Hole(_, value)) => value == Some(node.id),
            _ => false,
        };
        let holds = |value: &Value| value.terms.iter().any(is_it);
        let filled = statement.queries().find_map(|(id, query)| {
            let output = query.outputs.iter().find(|it| holds(&it.value))?;
            Some(ParameterUse::Fills(self.column_at(file, id, output)))
        });
        filled.or_else(|| {
            statement.queries().find_map(|(id, query)| {
                query.conditions.iter().find_map(|it| {
                    let (other, bound) = match (holds(&it.low), holds(&it.high)) {
                        (true, _) => (&it.high, Bound::Lower),
                        (_, true) => (&it.low, Bound::Upper),
                        _ => return None,
                    };
                    let bound = if it.is_ordering { bound } else { Bound::Equal };
                    let term = other.columns().next()?;
                    let table = statement.table_of(id, term);
                    let table = table.unwrap_or(TableRef::named("", file));
                    Some(ParameterUse::Compared(Column::of(table, &term.name), bound))
                })
            })
        })
    }

    /// The statements that write rows into a table. Superseded ones are left out.
    pub fn writers(&self, table: &str) -> Vec<StatementRef<'a>> {
        let (schema, name) = table.rsplit_once('.').unwrap_or(("", table));
        let all = self.index().targeting(name).iter().copied();
        all.filter(|it| it.table().is_some_and(|it| it.fits_schema(schema)))
            .filter(|it| it.writes_rows() && !self.is_superseded(*it))
            .collect()
    }

    /// The statements that add rows to the column's table and leave the column to its default.
    pub fn writers_omitting(&self, column: Column<'a>) -> Vec<StatementRef<'a>> {
        let omits = |statement: &StatementRef<'a>, table: TableRef<'a>| {
            let mut results = statement
                .queries()
                .filter(|(id, it)| it.is_result && it.head == *id);
            let lacks =
                |names: &[Box<str>]| !names.iter().any(|it| it.eq_ignore_ascii_case(column.name));
            match (statement.verb, results.next()) {
                (Verb::Merge, _) => {
                    results.any(|(_, it)| !it.columns.is_empty() && lacks(&it.columns))
                }
                (Verb::Insert, Some((_, query))) if !query.columns.is_empty() => {
                    lacks(&query.columns)
                }
                // Without a list, a row that is too short leaves the last columns out.
                (Verb::Insert, Some((_, query))) => {
                    let mut defined = self.index().columns_of(table, None).iter();
                    let place = defined.position(|it| it.name.eq_ignore_ascii_case(column.name));
                    let has_star = query.outputs.iter().any(Output::is_star);
                    !has_star && query.width > 0 && place.is_some_and(|it| it >= query.width)
                }
                _ => false,
            }
        };
        let mut found = Vec::new();
        for table in self.tables_of(column) {
            let writers = self.index().targeting(table.name).iter();
            let same =
                writers.filter(|it| it.table().is_some_and(|it| self.index().is_same(table, it)));
            found.extend(same.filter(|it| omits(it, table) && !self.is_superseded(**it)));
        }
        found
    }

    /// Whether the statement writes nothing and looks at data only to check it: an assertion, or a
    /// query that asks only how far behind a table is.
    pub fn only_checks(&self, statement: StatementRef<'a>) -> bool {
        if statement.outline.is_assertion || statement.marks_progress() {
            return true;
        }
        let Some((_, query)) = statement.queries().filter(|it| it.1.is_result).last() else {
            return false;
        };
        let has =
            |kind| (query.outputs.iter().flat_map(|it| &it.value.terms)).any(|it| it.kind == kind);
        // How old a whole table's newest row is, in a query that fills no table.
        let terms = || statement.values().flat_map(|it| &it.terms);
        let is_freshness = statement.outline.target.is_none()
            && statement
                .queries()
                .all(|it| !it.1.is_grouped && it.1.keys.is_empty())
            && (statement.queries().flat_map(|it| &it.1.outputs))
                .any(|it| it.value.terms.iter().any(|it| it.kind == TermKind::Lag))
            && terms().all(|it| it.kind != TermKind::Clock);
        statement.verb == Verb::Select
            && !query.is_grouped
            && match &query.outputs[..] {
                _ if is_freshness => true,
                [only] if only.name.is_empty() && has(TermKind::Failure) => true,
                outputs => outputs.len() <= 3 && has(TermKind::Lag) && !has(TermKind::Clock),
            }
    }

    /// The values in all of a statement's queries, each with the name of the column that it fills.
    pub fn outputs(
        &self,
        statement: StatementRef<'a>,
    ) -> impl Iterator<Item = (&'a str, &'a Value)> {
        statement.queries().flat_map(move |(id, query)| {
            let named =
                move |it: &'a Output| (self.name_of(statement.node.file, id, it), &it.value);
            query.outputs.iter().map(named)
        })
    }

    fn column_at(&self, file: &'a File, query: QueryId, output: &'a Output) -> Column<'a> {
        let mut column = Column {
            table: None,
            name: self.name_of(file, query, output),
            filled: output.filled,
            origin: Origin::Output(file, query, output),
        };
        column.table = self.tables_of(column).first().map(|it| it.name);
        column
    }

    /// The name that an output has outside its query: from a list of columns, from the definition of
    /// the table that it is inserted into, or from the first branch of its `UNION`.
    fn name_of(&self, file: &'a File, id: QueryId, output: &'a Output) -> &'a str {
        let query = file.sql.query(id);
        let head = file.sql.query(query.head);
        let statement = StatementRef::new(file, query.statement);
        if query.outputs.iter().take(query.width).any(Output::is_star) {
            return &output.name;
        }
        if head.columns.len() == query.width {
            return head.columns.get(output.position).unwrap_or(&output.name);
        }
        let is_positional = statement.verb == Verb::Insert
            && head.columns.is_empty()
            && statement
                .queries()
                .next()
                .is_some_and(|it| it.0 == query.head);
        let table = statement.table().filter(|_| is_positional);
        let defined = table.and_then(|it| {
            self.index()
                .columns_of(it, Some(output))
                .get(output.position)
        });
        let is_branch = query.head != id && head.width == query.width;
        let first = head.outputs.get(output.position).filter(|_| is_branch);
        &defined.or(first).unwrap_or(output).name
    }

    /// The tables that hold the column. One trigger's function may serve several.
    fn tables_of(&self, column: Column<'a>) -> Vec<TableRef<'a>> {
        let (file, query) = match column.origin {
            Origin::Table(table) => return vec![table],
            Origin::Output(file, query, _) => (file, query),
        };
        let statement = StatementRef::new(file, file.sql.query(query).statement);
        match column.filled {
            Filled::Trigger => self
                .index()
                .triggered_by(statement.routine().unwrap_or(statement)),
            _ => Vec::from_iter(statement.table()),
        }
    }

    fn index(&self) -> &Index<'a> {
        self.index.get_or_init(|| Index::new(self.files))
    }
}

impl<'a> Column<'a> {
    fn of(table: TableRef<'a>, name: &'a str) -> Self {
        Self {
            table: Some(table.name).filter(|it| !it.is_empty()),
            name,
            filled: Filled::Statement,
            origin: Origin::Table(table),
        }
    }
}
