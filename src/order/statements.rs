//! `unguarded-upsert` in SQL: a statement overwrites a stored row with one that may be older.

use super::conditions::field_name;
use super::periods::is_plain_date;
use super::upserts::is_unique;
use super::versions::with_dropped_version;
use super::{Fault, Order};
use crate::catalog::{Lint, Role, Topic, Words, columns, snake_case};
use crate::dataflow;
use crate::facts::tables::StatementRef;
use crate::ir::statement::{
    Condition, KeyKind, Output, Query, Rows, Term, TermKind, Upsert, UpsertKind, Value, Verb,
};
use crate::ir::{Kind, Node, SQL};

impl<'a> Order<'_, 'a> {
    pub fn unguarded_upserts(&self, statement: StatementRef<'a>) -> Vec<Fault<'a>> {
        let file = statement.node.file;
        let judge = |upsert: &Upsert| {
            let action = file.sql.query(upsert.query);
            let time = match upsert.kind {
                UpsertKind::Update
                    if is_guarded(statement, upsert, action)
                        || is_recomputed(statement, action) =>
                {
                    None
                }
                UpsertKind::Update => match self.overwritten_time(statement, action) {
                    None => return self.without_version(statement, upsert),
                    time => time,
                },
                UpsertKind::Replace => self.replaced_time(statement, action),
                UpsertKind::Engine => unused_version(statement, action),
            };
            let time = time.filter(|it| {
                !self.is_given_the_present(statement, it) && !self.is_copy_of_table(statement, it)
            })?;
            let fault = self.statement_fault(Lint::Upsert, file.node(upsert.node), time)?;
            let Some(string) = statement.string() else {
                return Some(fault);
            };
            let runs = self.runs_of(string).into_iter();
            Some(self.capped_in_large_project(
                fault,
                time,
                runs.flat_map(Node::arguments).chain([string]),
            ))
        };
        let upserts = statement.outline.upserts.iter().filter_map(judge);
        upserts.chain(self.unguarded_update(statement)).collect()
    }

    /// A time of change is surely no part of the row's key. An event's time may be, unless the
    /// table's definition shows the key.
    fn replaced_time(&self, statement: StatementRef<'a>, row: &'a Query) -> Option<&'a str> {
        let definition = statement.target.and_then(|it| self.definition_of(it));
        let names = match (&row.columns[..], definition) {
            ([], Some(definition)) => definition.columns(),
            (listed, _) => Vec::from_iter(listed.iter().map(|it| &**it)),
        };
        let times = (names.iter().copied())
            .filter(|it| columns::is_version(it) && !self.is_stamped(statement, it));
        let time = times.min_by_key(|it| columns::is_event_time(it))?;
        if !columns::is_event_time(time) {
            return Some(time);
        }
        let keys = definition?.queries().flat_map(|it| &it.1.keys);
        let mut key = (keys.filter(|it| it.kind == KeyKind::Unique))
            .flat_map(|it| it.value.columns())
            .peekable();
        let is_entity = key.peek().is_some() && !key.any(|it| is_unique(&it.name));
        // A bare `id` is as often the event's own, and then the row is only written again.
        let is_state =
            (names.iter().chain(&statement.target)).any(|it| Words::CurrentState.occur_in(it));
        (is_entity && is_state && self.dates_state(time, &names)).then_some(time)
    }

    fn definition_of(&self, table: &'a str) -> Option<StatementRef<'a>> {
        self.definitions.get(table, || {
            let mut statements = self.program.files.iter().flat_map(StatementRef::all);
            let is_it = |name: &str| name.eq_ignore_ascii_case(table);
            statements.find(|it| it.verb == Verb::CreateTable && it.target.is_some_and(is_it))
        })
    }

    /// Whether the column tells which of two states of a row is the newer. `created_at` is the same
    /// in both, and `opened_at` beside `closed_at` is one attribute among others.
    fn dates_state(&self, time: &'a str, row: &[&'a str]) -> bool {
        let is_creation = |name: &'a str| {
            self.program.topics(name).has(Topic::LoadTime) || Words::Creation.occur_in(name)
        };
        let is_other = |name: &&'a str| {
            columns::mentions_time(name)
                && !name.eq_ignore_ascii_case(time)
                && !is_creation(name)
                && !Words::Arrival.occur_in(name)
                && !is_plain_date(name)
        };
        let is_own = |word| Words::TimeColumn.include(word) || Words::CurrentState.include(word);
        let joined = snake_case(time);
        let is_plain = joined.split('_').next().is_some_and(is_own)
            || self.program.topics(time).has(Topic::EventTime);
        columns::orders_states(time)
            && (!columns::is_event_time(time)
                || is_plain
                || !is_creation(time) && !row.iter().any(is_other))
    }

    /// Whether the program writes rows that it has just read whole from another table, or the
    /// greatest time in one. A table's present content is never older than its copy.
    fn is_copy_of_table(&self, statement: StatementRef<'a>, time: &str) -> bool {
        let file = statement.node.file;
        let reads_all = |other: StatementRef<'a>| {
            let mut conditions = other.queries().flat_map(|it| &it.1.conditions);
            other.verb == Verb::Select
                && (self.tables.outputs(other)).any(|it| it.0.eq_ignore_ascii_case(time))
                && !other.sources().any(|it| Some(it) == statement.target)
                && !conditions.any(|it| {
                    it.low
                        .terms
                        .iter()
                        .chain(&it.high.terms)
                        .any(Term::is_given)
                })
        };
        statement.string().is_some()
            && statement.sources().next().is_none()
            && StatementRef::all(file).any(reads_all)
            && self
                .candidates(file, |it| it.role == Role::Consumer)
                .is_empty()
    }

    /// The message and the repair stand in the model of the kind of clause.
    pub fn statement_fault(&self, lint: Lint, node: Node<'a>, time: &str) -> Option<Fault<'a>> {
        let model = self
            .program
            .parts(node)
            .find(|it| it.role == Role::Clause)?;
        let mut fault = Fault::new(lint, node, model, "");
        fault.message = fault.message.replace("{time}", time);
        Some(fault)
    }

    /// The time or version that the action copies from the incoming row.
    fn overwritten_time(&self, statement: StatementRef<'a>, action: &'a Query) -> Option<&'a str> {
        let copied: Vec<&Output> = match action.outputs.iter().any(Output::is_star) {
            true => incoming(statement, action)
                .flat_map(|it| &it.outputs)
                .collect(),
            false => (action.outputs.iter())
                .filter(|it| is_copied(statement, it) || compares(&it.value))
                .collect(),
        };
        let names = Vec::from_iter(copied.into_iter().map(|it| &*it.name));
        if names
            .iter()
            .all(|it| is_compared_in_source(statement, action, it))
        {
            return None;
        }
        (names.iter().copied())
            .filter(|it| self.dates_state(it, &names) && !self.is_stamped(statement, it))
            .filter(|it| !columns::is_event_time(it) || !is_row_of_event(statement, action, it))
            // A time of change says more about a row's age than a time of creation does.
            .min_by_key(|it| columns::is_event_time(it))
    }

    /// The action copies other columns, and the version of the incoming row goes unused.
    fn without_version(&self, statement: StatementRef<'a>, upsert: &Upsert) -> Option<Fault<'a>> {
        let file = statement.node.file;
        let action = file.sql.query(upsert.query);
        action.outputs.iter().find(|it| is_copied(statement, it))?;
        let is_dropped = |name: &&str| {
            columns::orders_states(name)
                && !columns::is_event_time(name)
                && !self.is_stamped(statement, name)
                && !self.is_given_the_present(statement, name)
                && !action
                    .outputs
                    .iter()
                    .any(|it| it.name.eq_ignore_ascii_case(name))
        };
        let keys = incoming(statement, action).flat_map(|it| &it.keys);
        let ranked = (keys.filter(|it| it.kind == KeyKind::Rank)).flat_map(|it| it.value.columns());
        let offered = self.tables.outputs(statement).filter(|it| it.1.is_copy);
        let mut in_query = offered.map(|it| it.0).chain(ranked.map(|it| &*it.name));
        let in_program = || {
            let string = statement.string()?;
            let runs = self.runs_of(string);
            // A prepared statement is given its values one by one.
            let setters = runs
                .iter()
                .flat_map(|it| dataflow::methods_called_on(self.program, *it));
            let arguments = runs
                .iter()
                .copied()
                .chain(setters)
                .flat_map(Node::arguments);
            let given = self.nearby_parts(arguments.chain([string]));
            let write = runs.first().copied().unwrap_or(string);
            let (record, version) = self.dropped_version(&given, write)?;
            let is_named = |name: &str| snake_case(name) == snake_case(version);
            let is_used = given.iter().any(|it| field_name(*it).is_some_and(is_named));
            (!is_used && !self.is_guarded(write)).then_some((Some(record), version))
        };
        let (record, version) =
            (in_query.find(is_dropped).map(|it| (None, it))).or_else(in_program)?;
        let fault = self.statement_fault(Lint::Upsert, file.node(upsert.node), version)?;
        Some(with_dropped_version(fault, record, version))
    }

    /// Whether the statement itself fills the column from the clock.
    fn is_stamped(&self, statement: StatementRef<'a>, column: &str) -> bool {
        let is_named_now = |value: &Value| {
            value.is_copy && (value.columns()).any(|it| Words::PresentVariable.occur_in(&it.name))
        };
        self.tables.outputs(statement).any(|(name, value)| {
            name.eq_ignore_ascii_case(column) && (value.has_clock() || is_named_now(value))
        })
    }

    /// No older row can arrive if the column is given the present. What is bound is often out of
    /// sight, so where the function reads the present or takes it, that counts as the `updated_at`.
    fn is_given_the_present(&self, statement: StatementRef<'a>, time: &str) -> bool {
        if statement.string().is_none() {
            return false;
        }
        let filled = (self.tables.outputs(statement)).filter(|it| it.0.eq_ignore_ascii_case(time));
        let bound = (filled.flat_map(|it| &it.1.terms)).filter_map(|it| self.given(statement, it));
        let parts = self.field_slice(bound);
        let is_read = |it: &Node<'a>| self.program.plays(*it, Role::Input);
        if self.has_clock(&parts) && !parts.iter().any(is_read) {
            return true;
        }
        if !Words::Change.occur_in(time) {
            return false;
        }
        let is_parameter = |it: Node| it.binder().is_some_and(|it| it.kind() == Kind::Parameter);
        let mut function = statement.node.root().descendants();
        if function.any(|it| Words::PresentVariable.include(it.name()) && is_parameter(it)) {
            return true;
        }
        let runs = statement
            .string()
            .map(|it| self.runs_of(it))
            .unwrap_or_default();
        let given = self.backward_slice(runs.into_iter().flat_map(Node::arguments));
        let is_load_time = |it: Node| {
            let mut named = it.ancestors().filter_map(|it| match it.kind() {
                Kind::Assign => it.child(0),
                kind => (kind == Kind::Named).then_some(it),
            });
            named.any(|it| Words::Arrival.occur_in(it.name()))
        };
        statement.node.root().descendants().chain(given).any(|it| {
            self.program.role(it) == Some(Role::Calendar)
                && !it.name().starts_with(SQL)
                && !is_load_time(it)
        })
    }
}

/// With a time in its key, a row is one period's result, and writing it again is the point. So it
/// is with a result that the statement computes afresh from many stored rows.
fn is_recomputed(statement: StatementRef, action: &Query) -> bool {
    key_of(statement, action).any(|it| columns::fixes_record(&it.name))
        || statement.queries().any(|it| it.1.is_grouped)
}

/// The columns by which the stored row is found.
fn key_of<'a>(statement: StatementRef<'a>, action: &'a Query) -> impl Iterator<Item = &'a Term> {
    let merge = action.outer.map(|it| statement.node.file.sql.query(it));
    let matches = merge.into_iter().flat_map(|it| &it.conditions);
    let keys = (matches.filter(|it| it.is_join && !it.is_ordering))
        .flat_map(|it| [&it.low, &it.high])
        .chain(action.keys.iter().map(|it| &it.value));
    keys.flat_map(Value::columns)
}

/// Whether each row is one event, whose time never changes: `blocks.block_time`, or any time in a
/// row whose key is an `event_id`.
fn is_row_of_event(statement: StatementRef, action: &Query, time: &str) -> bool {
    let (time, table) = (
        snake_case(time),
        snake_case(statement.target.unwrap_or_default()),
    );
    let subject = table.rsplit('_').next().map(|it| it.trim_end_matches('s'));
    key_of(statement, action).any(|it| Words::UniqueKey.occur_in(&it.name))
        || time.split_once('_').is_some_and(|it| Some(it.0) == subject)
}

/// The queries that a `MERGE` takes its rows from.
fn incoming<'a>(
    statement: StatementRef<'a>,
    action: &Query,
) -> impl Iterator<Item = &'a Query> + use<'a> {
    let outline = &statement.node.file.sql;
    let sources = (action.outer.into_iter()).flat_map(|it| &outline.query(it).sources);
    sources.filter_map(|it| match it.rows {
        Rows::Query(id) => Some(outline.query(id)),
        _ => None,
    })
}

/// Whether a `MERGE`'s source reads the target too, and has already taken the greater of two values.
fn is_compared_in_source(statement: StatementRef, action: &Query, column: &str) -> bool {
    let mut offered = incoming(statement, action).flat_map(|it| &it.outputs);
    statement.sources().any(|it| Some(it) == statement.target)
        && offered.any(|it| it.name.eq_ignore_ascii_case(column) && compares(&it.value))
}

/// Whether the column takes the incoming value. `coalesce(stored.first, excluded.first)` does not.
fn is_copied(statement: StatementRef, output: &Output) -> bool {
    let value = &output.value;
    let is_stored = |it: &Term| {
        let mut sources = statement.queries().flat_map(|it| &it.1.sources);
        statement
            .target
            .is_some_and(|target| target.eq_ignore_ascii_case(&it.qualifier))
            || sources.any(|source| {
                matches!(source.rows, Rows::Target)
                    && !source.alias.is_empty()
                    && source.alias == it.qualifier
            })
    };
    value.is_copy
        && !value.has_clock()
        && !compares(value)
        && !value.terms.first().is_some_and(is_stored)
}

pub fn compares(value: &Value) -> bool {
    (value.terms.iter()).any(|it| it.kind == TermKind::Ordering || it.is_greatest)
}

/// Whether anything compares the two rows' times, or could do so out of sight.
fn is_guarded(statement: StatementRef, upsert: &Upsert, action: &Query) -> bool {
    // `version = greatest(..)` protects only itself, and not the columns that are copied beside it.
    let is_partial = action.outputs.iter().any(|it| is_copied(statement, it))
        && (action.outputs.iter().filter(|it| compares(&it.value))).all(|it| {
            Words::VersionColumn.include(&snake_case(&it.name))
                || Words::Change.occur_in(&it.name) && it.value.columns().count() > 1
        });
    // `excluded.amount > 0` compares no two rows.
    let is_between_rows =
        |it: &Condition| it.is_ordering && !it.low.terms.is_empty() && !it.high.terms.is_empty();
    let has_time = |side: &Value| side.columns().any(|it| columns::is_version(&it.name));
    // A guard in a `MERGE`'s own `ON` is none: it makes the older row count as new.
    let sources = statement
        .queries()
        .map(|it| it.1)
        .filter(|it| it.outer.is_none() || !it.is_result);
    let mut earlier = sources.flat_map(|query| {
        (query.conditions.iter()).filter(|it| it.is_ordering && !(it.is_join && query.is_result))
    });
    upsert.has_hole
        || !is_partial && action.outputs.iter().any(|it| compares(&it.value))
        || (action.conditions.iter())
            .any(|it| is_between_rows(it) || compares(&it.low) || compares(&it.high))
        || earlier.any(|it| has_time(&it.low) && has_time(&it.high))
}

/// The version that the rows of a `ReplacingMergeTree` have, if neither the engine nor a key has one.
fn unused_version<'a>(table: StatementRef<'a>, keys: &Query) -> Option<&'a str> {
    let is_versioned = keys.keys.iter().any(|key| {
        (key.value.columns()).any(|it| key.kind == KeyKind::Rank || columns::is_version(&it.name))
    });
    let defined = &table.queries().next().filter(|_| !is_versioned)?.1.outputs;
    let mut names = (defined.iter().filter(|it| !it.value.has_clock())).map(|it| &*it.name);
    names.find(|it| columns::orders_states(it) && !columns::is_event_time(it))
}
