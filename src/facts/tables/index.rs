//! Which statements name each table, and when two names mean one table.

use rustc_hash::FxHashMap;

use super::StatementRef;
use crate::ir::statement::{Object, Output, QueryId, Rows, Source, Table, TableKind, Verb};
use crate::ir::{File, FileId};

/// A table's name, as one file means it.
#[derive(Clone, Copy)]
pub struct TableRef<'a> {
    pub name: &'a str,
    pub schema: &'a str,
    pub kind: TableKind,
    pub file: &'a File,
}

/// A query that reads a table as one of its sources.
#[derive(Clone, Copy)]
pub struct Read<'a> {
    pub table: TableRef<'a>,
    pub query: QueryId,
    pub source: &'a Source,
}

/// All keys are in lower case.
#[derive(Default)]
pub struct Index<'a> {
    reads: FxHashMap<String, Vec<Read<'a>>>,
    targets: FxHashMap<String, Vec<StatementRef<'a>>>,
    /// Each file's `CREATE TABLE` for a name.
    definitions: FxHashMap<String, Vec<StatementRef<'a>>>,
    /// The tables whose triggers execute a function.
    triggers: FxHashMap<String, Vec<TableRef<'a>>>,
    /// The tables that a file creates, and whether they are temporary.
    created: FxHashMap<(FileId, String), bool>,
}

impl<'a> TableRef<'a> {
    pub fn new(table: &'a Table, file: &'a File) -> Option<Self> {
        (table.kind != TableKind::Unknown).then_some(Self {
            name: &table.name,
            schema: &table.schema,
            kind: table.kind,
            file,
        })
    }

    /// From `orders` or `sales.orders`.
    pub fn named(path: &'a str, file: &'a File) -> Self {
        let mut segments = path.rsplit('.');
        Self {
            name: segments.next().unwrap_or(path),
            schema: segments.next().unwrap_or_default(),
            kind: TableKind::Plain,
            file,
        }
    }

    /// A name without a schema may be in any.
    pub fn fits_schema(self, schema: &str) -> bool {
        self.schema.is_empty() || schema.is_empty() || self.schema.eq_ignore_ascii_case(schema)
    }
}

impl<'a> Index<'a> {
    pub fn new(files: &'a [File]) -> Self {
        let mut index = Self::default();
        for statement in files.iter().flat_map(StatementRef::all) {
            index.add(statement);
        }
        index
    }

    fn add(&mut self, statement: StatementRef<'a>) {
        let (file, outline) = (statement.node.file, statement.outline);
        if let Some(name) = statement.target.map(key) {
            let creates = matches!(statement.verb, Verb::CreateTable | Verb::CreateView);
            let is_temporary = outline.object == Object::TemporaryTable;
            if creates && (outline.replaces || is_temporary) {
                self.created.insert((file.id, name.clone()), is_temporary);
            }
            if statement.verb == Verb::CreateTable {
                self.definitions
                    .entry(name.clone())
                    .or_default()
                    .push(statement);
            }
            self.targets.entry(name).or_default().push(statement);
        }
        if let (Some(table), Some(function)) = (&outline.fires_on, &outline.executes) {
            let tables = self.triggers.entry(key(&function.name)).or_default();
            tables.extend(TableRef::new(table, file));
        }
        for (query, outline) in statement.queries() {
            for source in &outline.sources {
                let table = match &source.rows {
                    Rows::Table(table) => TableRef::new(table, file),
                    Rows::Target => statement.table(),
                    Rows::Query(_) => None,
                };
                if let Some(table) = table {
                    let reads = self.reads.entry(key(table.name)).or_default();
                    reads.push(Read {
                        table,
                        query,
                        source,
                    });
                }
            }
        }
    }

    /// Whether a table that is written as `written` is the one that is meant by `other`.
    pub fn is_same(&self, written: TableRef, other: TableRef) -> bool {
        let is_one_project = written.file.realm == other.file.realm;
        match (written.kind, other.kind) {
            (TableKind::Model, TableKind::Model) => is_one_project,
            // A source is what a dbt project does not build itself.
            (TableKind::Model, TableKind::Source) => !is_one_project,
            (_, TableKind::Model) => false,
            _ if !written.fits_schema(other.schema) => false,
            _ if written.file.id == other.file.id => true,
            // Two scripts that each create `source` have a table each.
            _ => {
                let created = |it: TableRef| self.created.get(&(it.file.id, key(it.name)));
                !matches!(
                    (created(written), created(other)),
                    (Some(_), Some(_)) | (Some(true), _) | (_, Some(true))
                )
            }
        }
    }

    pub fn reads(&self, table: TableRef<'a>) -> impl Iterator<Item = Read<'a>> {
        let reads = self.reads.get(&key(table.name)).into_iter().flatten();
        reads
            .copied()
            .filter(move |it| self.is_same(table, it.table))
    }

    /// The model of this name in the file's project, as a query that reads it means it.
    pub fn model(&self, file: &File, name: &str) -> Option<TableRef<'a>> {
        let mut tables = self.reads.get(&key(name))?.iter().map(|it| it.table);
        tables.find(|it| it.kind == TableKind::Model && it.file.realm == file.realm)
    }

    /// The statements whose target has this name, in any schema.
    pub fn targeting(&self, name: &str) -> &[StatementRef<'a>] {
        self.targets.get(&key(name)).map_or(&[], |it| it)
    }

    /// The columns in the table's `CREATE TABLE`. Of several, it takes the one in the same file, or
    /// else the last one that has `selected` in its place.
    pub fn columns_of(&self, table: TableRef<'a>, selected: Option<&Output>) -> &'a [Output] {
        let agrees = |columns: &[Output]| {
            let pair = selected.and_then(|it| Some((it, columns.get(it.position)?)));
            pair.is_some_and(|(a, b)| a.name.eq_ignore_ascii_case(&b.name))
        };
        let definitions = self.definitions.get(&key(table.name)).into_iter().flatten();
        let lists = definitions
            .filter(|it| it.table().is_some_and(|it| self.is_same(it, table)))
            .filter_map(|it| Some((it.node.file.id, &it.queries().next()?.1.outputs[..])));
        let best = lists.max_by_key(|(file, columns)| (*file == table.file.id, agrees(columns)));
        best.map_or(&[], |it| it.1)
    }

    /// The tables on which a trigger, or a trigger's function, runs.
    pub fn triggered_by(&self, routine: StatementRef<'a>) -> Vec<TableRef<'a>> {
        let own = routine.outline.fires_on.as_ref();
        let own = own.and_then(|it| TableRef::new(it, routine.node.file));
        let others = routine.target.and_then(|it| self.triggers.get(&key(it)));
        own.into_iter()
            .chain(others.into_iter().flatten().copied())
            .collect()
    }
}

fn key(name: &str) -> String {
    name.to_ascii_lowercase()
}
