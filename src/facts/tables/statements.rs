//! A statement together with its file.

use super::index::TableRef;
use crate::ir::statement::{
    Condition, KeyKind, Object, Query, QueryId, Rows, Source, Statement, StatementId, Table,
    TableKind, Term, TermKind, Value, Verb,
};
use crate::ir::{File, Kind, Language, Node};

#[derive(Clone, Copy)]
pub struct StatementRef<'a> {
    pub verb: Verb,
    /// The table that it writes or the object that it defines, without a schema. A model's query
    /// writes the model. None also where a template or the program supplies the name.
    pub target: Option<&'a str>,
    /// Its first keyword or, in a host language, the first `Text` of its string.
    pub node: Node<'a>,
    pub outline: &'a Statement,
}

impl PartialEq for StatementRef<'_> {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.outline, other.outline)
    }
}

impl<'a> StatementRef<'a> {
    pub fn new(file: &'a File, id: StatementId) -> Self {
        let outline = file.sql.statement(id);
        let target = outline.target.as_ref();
        Self {
            verb: outline.verb,
            target: (target.filter(|it| it.kind != TableKind::Unknown)).map(|it| &*it.name),
            node: file.node(outline.node),
            outline,
        }
    }

    /// Every statement of a file, in the order of the text.
    pub fn all(file: &'a File) -> impl DoubleEndedIterator<Item = Self> {
        (0..file.sql.statements.len() as u32).map(|it| Self::new(file, StatementId(it)))
    }

    /// The statement that holds a node of SQL.
    pub(super) fn around(node: Node<'a>) -> Option<Self> {
        let id = node.file.sql.statement_at(node.span().start)?;
        node.is_sql().then(|| Self::new(node.file, id))
    }

    pub(super) fn in_string(string: Node<'a>) -> Vec<Self> {
        let (file, statements) = (string.file, &string.file.sql.statements);
        let around = if string.kind() == Kind::Text {
            usize::MAX
        } else {
            1
        };
        let wholes = string.self_and_ancestors().take(around);
        let joining = wholes.take_while(|it| !matches!(it.kind(), Kind::Block | Kind::Statements));
        let mut found = joining.map(|whole| {
            let span = whole.span();
            let first = statements.partition_point(|it| it.span.start < span.start);
            let inside =
                (first..statements.len()).take_while(|it| statements[*it].span.start <= span.end);
            let held = inside.filter(|it| statements[*it].string == Some(whole.id));
            held.map(|it| Self::new(file, StatementId(it as u32)))
                .collect::<Vec<_>>()
        });
        found.find(|it| !it.is_empty()).unwrap_or_default()
    }

    /// In a host language, the whole expression that makes its string.
    pub fn string(self) -> Option<Node<'a>> {
        self.outline.string.map(|it| self.node.file.node(it))
    }

    /// The tables, models and sources that it reads, without its common table expressions and the
    /// target of an `UPDATE`, `DELETE` or `MERGE`. A name that is not known stands as it is written.
    pub fn sources(self) -> impl Iterator<Item = &'a str> {
        self.source_tables().map(|it| &*it.name)
    }

    pub fn source_tables(self) -> impl Iterator<Item = &'a Table> + Clone {
        let sources = self.queries().flat_map(|it| &it.1.sources);
        sources.filter_map(|it| match &it.rows {
            Rows::Table(table) => Some(table),
            _ => None,
        })
    }

    /// The names of the columns that it writes, defines or selects, as far as it spells them.
    pub fn columns(self) -> Vec<&'a str> {
        let mut names: Vec<&str> = Vec::new();
        for (_, query) in self
            .queries()
            .filter(|(id, it)| it.is_result && it.head == *id)
        {
            let own = query
                .outputs
                .iter()
                .map(|it| &it.name)
                .filter(|_| query.columns.is_empty());
            for name in query.columns.iter().chain(own) {
                if !name.is_empty() && !names.contains(&&**name) {
                    names.push(name);
                }
            }
        }
        names
    }

    /// Whether it puts rows into its target or changes them.
    pub fn writes_rows(self) -> bool {
        match self.verb {
            Verb::Insert | Verb::Update | Verb::Merge | Verb::CreateView => true,
            Verb::Select | Verb::Fragment => self.target.is_some(),
            _ => false,
        }
    }

    /// Whether it is a query by itself, whose rows go to whoever runs it.
    pub fn is_bare_query(self) -> bool {
        let outline = self.outline;
        self.verb == Verb::Select
            && outline.target.is_none()
            && outline.object == Object::Other
            && outline.routine.is_none()
            && outline.enclosing.is_none()
    }

    /// Whether it is T-SQL's `SELECT @last = ..`.
    pub(super) fn sets_variables(self) -> bool {
        let first = self.queries().next().and_then(|it| it.1.outputs.first());
        first.is_some_and(|output| {
            let term = output.value.terms.first();
            term.is_some_and(|it| it.kind == TermKind::Named && it.name == output.name)
        })
    }

    /// Whether it gives one row of counts and extremes, as `select count(*), max(day)` does.
    pub fn only_counts(self) -> bool {
        let is_record = |it: &Term| match it.kind {
            TermKind::Column => !it.is_greatest && !it.is_least,
            kind => matches!(kind, TermKind::Star | TermKind::Query(_)) || it.is_given(),
        };
        let mut results = self.queries().map(|it| it.1).filter(|it| it.is_result);
        self.is_bare_query()
            && self.sources().next().is_some()
            && results.all(|query| {
                let mut terms = query.outputs.iter().flat_map(|it| &it.value.terms);
                query.width > 0 && !query.is_grouped && !terms.any(is_record)
            })
    }

    /// The definition of the function, procedure, task or trigger that runs it.
    pub fn routine(self) -> Option<Self> {
        self.outline.routine.map(|it| Self::new(self.node.file, it))
    }

    /// All the statements of the routine that runs it.
    pub fn routine_body(self) -> Option<impl Iterator<Item = Self>> {
        let routine = self.outline.routine?;
        let later = Self::all(self.node.file).skip(routine.index() + 1);
        Some(later.take_while(move |it| it.outline.routine == Some(routine)))
    }

    pub(super) fn enclosing(self) -> Option<Self> {
        self.outline
            .enclosing
            .map(|it| Self::new(self.node.file, it))
    }

    pub fn queries(self) -> impl Iterator<Item = (QueryId, &'a Query)> + Clone {
        let outline = &self.node.file.sql;
        self.outline
            .queries
            .iter()
            .map(|&id| (id, outline.query(id)))
    }

    /// Whether a comparison asks which days a model's own table has already, as an inner query's
    /// `from {{ this }} .. having max(day) = current_date` does.
    pub fn asks_if_done(self, comparison: Node) -> bool {
        let is_it = |it: &Condition| !it.is_ordering && comparison.span().contains(it.low.span);
        let is_own = |it: &Source| matches!(&it.rows, Rows::Table(table) if table.is_this);
        self.queries().any(|(_, query)| {
            !query.is_result
                && matches!(&query.sources[..], [only] if is_own(only))
                && query.conditions.iter().any(is_it)
        })
    }

    /// Whether an expression ranks rows, as `row_number() over (order by day)` does.
    pub fn ranks_within(self, expression: Node) -> bool {
        let queries = self.queries().filter(|it| it.1.outer.is_none());
        let mut keys = queries.flat_map(|it| &it.1.keys);
        keys.any(|it| it.kind == KeyKind::Rank && expression.span().contains(it.value.span))
    }

    /// Whether the node is part of what it ranks rows by.
    pub fn ranks_by(self, node: Node) -> bool {
        let mut keys = self.queries().flat_map(|it| &it.1.keys);
        keys.any(|it| it.kind == KeyKind::Rank && it.value.span.contains(node.span()))
    }

    /// Whether it is a `select now()` between the steps of a script.
    pub(super) fn marks_progress(self) -> bool {
        let file = self.node.file;
        let mut terms = self.values().flat_map(|it| &it.terms);
        let mut outputs = self.queries().flat_map(|it| &it.1.outputs);
        file.language == Language::Sql
            && file.sql.statements.len() > 1
            && self.is_bare_query()
            && self.sources().all(|it| it.eq_ignore_ascii_case("dual"))
            && terms.all(|it| it.kind == TermKind::Clock)
            && outputs.all(|it| it.name.is_empty())
    }

    /// Its outputs and the sides of its conditions.
    pub fn values(self) -> impl Iterator<Item = &'a Value> {
        self.queries().flat_map(|(_, query)| {
            let sides = query.conditions.iter().flat_map(|it| [&it.low, &it.high]);
            query.outputs.iter().map(|it| &it.value).chain(sides)
        })
    }

    pub(super) fn table(self) -> Option<TableRef<'a>> {
        TableRef::new(self.outline.target.as_ref()?, self.node.file)
    }

    /// The table that a column of a query comes from, if its qualifier or a lone source tells.
    pub(super) fn table_of(self, query: QueryId, column: &Term) -> Option<TableRef<'a>> {
        let sources = &self.node.file.sql.query(query).sources;
        let source = match &sources[..] {
            [only] => only,
            _ => (sources.iter()).find(|it| it.alias.eq_ignore_ascii_case(&column.qualifier))?,
        };
        match &source.rows {
            Rows::Table(table) => TableRef::new(table, self.node.file),
            Rows::Target => self.table(),
            Rows::Query(_) => None,
        }
    }
}
