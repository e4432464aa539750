//! `CREATE`, `ALTER`, `DROP`, and the other statements that no clause's keyword starts.

use super::{Outliner, holds_query, is_one_of};
use crate::ir::statement::{Filled, KeyKind, Object, QueryId, UpsertKind, Verb};
use crate::lower::sql::syntax::{Clause, ClauseKind, Expr, Form, Item};

const ROUTINES: &str = "function procedure proc task event trigger";
const OTHER_OBJECTS: &str = "index schema database sequence type stage role user extension policy";
/// The words that start an entry of a table's definition which is not a column.
const CONSTRAINTS: &str = "constraint primary unique foreign check index key watermark like period";

impl<'d> Outliner<'_, '_, 'd> {
    /// Outlines a `CREATE`, `ALTER`, `DROP`, `TRUNCATE` or `COPY`, and returns whether the
    /// statement was one of them.
    pub(super) fn definition(&mut self, clauses: &'d [Clause], result: QueryId) -> bool {
        let is_head = |it: &Clause| it.kind == ClauseKind::Define && !it.items.is_empty();
        if let Some(index) = clauses.iter().position(is_head) {
            self.define(&clauses[index..], result);
            return true;
        }
        let parts: Vec<&Expr> = clauses[0]
            .parts()
            .skip_while(|it| self.is_word(it, "begin go"))
            .collect();
        let name = || parts[1..].iter().find(|it| !self.is_word(it, "table only"));
        match parts
            .first()
            .filter(|_| clauses[0].kind == ClauseKind::Fragment)
        {
            Some(first) if self.is_word(first, "drop") => {
                let (object, name) = self.object(&clauses[0]);
                self.set_verb(Verb::Drop, name.map(|it| self.table(it)));
                let statement = self.current();
                (statement.object, statement.replaces) = (object, true);
            }
            Some(first) if self.is_word(first, "truncate") => {
                self.set_verb(Verb::Delete, name().map(|it| self.table(it)));
            }
            Some(first) if self.is_word(first, "copy") && clauses.len() > 1 => {
                let (table, list) = (name().map(|it| self.table(it)), parts.last());
                self.set_verb(Verb::Insert, table);
                self.query(result).columns = list.map(|it| self.names_in(it)).unwrap_or_default();
                self.clauses(&clauses[1..], result);
            }
            _ => return false,
        }
        true
    }

    /// What the clause defines or drops, and the expression that names it.
    pub(super) fn object(&self, clause: &'d Clause) -> (Object, Option<&'d Expr>) {
        let is_kind = |it: &Expr| {
            let kinds = ["table view stream", ROUTINES, OTHER_OBJECTS];
            it.column().is_some() && kinds.iter().any(|words| self.is_word(it, words))
        };
        let Some(index) = clause.parts().take(8).position(is_kind) else {
            return (Object::Other, None);
        };
        let has = |words: &str| (clause.parts().take(index + 1)).any(|it| self.is_word(it, words));
        let object = match () {
            _ if has(ROUTINES) => Object::Routine,
            _ if has("policy") => Object::Policy,
            _ if has("index") => Object::Index,
            _ if has(OTHER_OBJECTS) => Object::Other,
            _ if has("view dynamic materialized live") => Object::View,
            _ if has("temp temporary volatile") => Object::TemporaryTable,
            _ => Object::Table,
        };
        let mut rest = clause.parts().skip(index + 1);
        (
            object,
            rest.find(|it| !self.is_word(it, "if exists only concurrently")),
        )
    }

    /// Whether a `CREATE` or `ALTER` is not part of the one before, as `ALTER COLUMN` is.
    pub(super) fn starts_definition(&self, previous: &Clause, clause: &'d Clause) -> bool {
        !previous.items.is_empty() && self.object(clause).1.is_some()
    }

    /// Whether `INSERT`, `UPDATE` or `DELETE` says when a trigger fires.
    pub(super) fn is_event(&self, clause: &Clause) -> bool {
        let before = self.emitter.word_before(clause.span);
        is_one_of(before, "before after of or for") || before.ends_with(',')
    }

    fn define(&mut self, clauses: &'d [Clause], result: QueryId) {
        let head = &clauses[0];
        let (object, name) = self.object(head);
        let has = |words: &str| head.parts().any(|it| self.is_word(it, words));
        let is_alter = self.emitter.spells(head.span, "alter");
        let select = clauses.iter().position(|it| it.kind == ClauseKind::Select);
        let is_query = select.is_some() || head.parts().any(|it| self.is_body(it, name));
        let verb = match object {
            Object::Routine | Object::Policy | Object::Index | Object::Other if !is_alter => {
                Verb::CreateOther
            }
            _ if is_query => Verb::CreateView,
            _ if is_alter => Verb::Alter,
            _ => Verb::CreateTable,
        };
        let replaces = match verb {
            // `ALTER TASK t MODIFY AS` and `ALTER PROCEDURE p AS` give a new body.
            Verb::Alter => object == Object::Routine && has("modify begin"),
            _ => !has("exists"),
        };
        let is_unique_index = object == Object::Index && has("unique");
        let after = |words: &str| {
            let parts = clauses.iter().flat_map(Clause::parts);
            let mut rest = parts.skip_while(|it| !self.is_word(it, words)).skip(1);
            rest.find(|it| !self.is_word(it, "function procedure only"))
        };
        let (on, executes) = (after("on"), after("execute"));
        let target = if is_unique_index { on } else { name };
        self.set_verb(verb, target.map(|it| self.table(it)));
        let [fires_on, executes] = [on, executes].map(|it| it.map(|it| self.table(it)));
        let statement = self.current();
        (statement.object, statement.replaces) = (object, replaces);
        match object {
            Object::Routine => {
                (statement.fires_on, statement.executes) = (fires_on, executes);
                // `FOR EACH ROW BEGIN NEW.changed_at := ...`
                clauses.iter().for_each(|it| self.loose(it, result));
            }
            Object::Policy | Object::Index | Object::Other => {
                let list = clauses
                    .iter()
                    .flat_map(Clause::parts)
                    .find(|it| !it.clauses().is_empty());
                if let Some(list) = list.filter(|_| is_unique_index) {
                    self.read_target(result, "");
                    self.key(KeyKind::Unique, list, result);
                }
            }
            _ if verb == Verb::Alter => self.alter(clauses, name, result),
            _ => {
                let (options, query) = clauses.split_at(select.unwrap_or(clauses.len()));
                self.table_options(options, name, result);
                let list = head.parts().skip_while(|it| !is_same(it, name)).take(2);
                let list = list.filter(|it| !holds_query(it)).find(|it| {
                    !it.clauses().is_empty()
                        && (is_same(it, name) || matches!(it.form, Form::Group(_)))
                });
                match list {
                    Some(list) if is_query => self.query(result).columns = self.names_in(list),
                    Some(list) => self.columns(list, result),
                    None => {}
                }
                self.clauses(query, result);
            }
        }
    }

    /// Whether the part is the query of a view, in brackets.
    fn is_body(&self, part: &Expr, name: Option<&Expr>) -> bool {
        holds_query(part) && !is_same(part, name)
    }

    /// What stands between a table's name and its query.
    fn table_options(&mut self, clauses: &'d [Clause], name: Option<&'d Expr>, result: QueryId) {
        let keys = self.target_query();
        let mut has_with = false;
        // An engine such as `ReplacingMergeTree` keeps one row for each value of its `ORDER BY`.
        let mut merges_rows = false;
        for clause in clauses {
            let keyword = self
                .text(clause.span)
                .split_whitespace()
                .next()
                .unwrap_or_default();
            for item in &clause.items {
                if is_one_of(keyword, "partition") {
                    self.key(KeyKind::Partition, &item.parts[0], keys);
                } else if is_one_of(keyword, "order") && merges_rows {
                    self.key(KeyKind::Unique, &item.parts[0], keys);
                }
                for (index, part) in item.parts.iter().enumerate() {
                    let before = item.parts[..index].last();
                    has_with |= part.column().is_some() && self.is_word(part, "with");
                    if before.is_some_and(|it| self.is_word(it, "partitioned")) {
                        self.key(KeyKind::Partition, part, keys);
                    } else if let Some(engine) = self.replacing_engine(part) {
                        merges_rows = true;
                        self.upsert(UpsertKind::Engine, "replacing", engine.span, keys, false);
                        if !engine.clauses().is_empty() {
                            self.key(KeyKind::Rank, engine, keys);
                        }
                    } else if self.is_body(part, name) {
                        let first = index.saturating_sub(usize::from(has_with));
                        self.bracketed(&item.parts[first..=index], result);
                    }
                }
            }
        }
    }

    fn replacing_engine(&self, part: &'d Expr) -> Option<&'d Expr> {
        part.operands().iter().find(|it| match it.form {
            Form::Word { name, .. } | Form::Call { name, .. } => {
                self.emitter.lowercase(name).ends_with("replacingmergetree")
            }
            _ => false,
        })
    }

    fn columns(&mut self, list: &'d Expr, result: QueryId) {
        self.read_target(result, "");
        for clause in list.clauses() {
            // A keyword such as `SET` in a column's definition starts no new column.
            let skipped = usize::from(clause.kind != ClauseKind::Fragment);
            for item in clause.items.iter().skip(skipped) {
                self.column(&item.parts, item, result);
            }
        }
    }

    /// A column's definition, or a constraint.
    fn column(&mut self, parts: &'d [Expr], item: &Item, result: QueryId) {
        let Some((first, rest)) = parts.split_first() else {
            return;
        };
        let is_key = parts.iter().any(|it| self.is_word(it, "primary unique"));
        if self.is_word(first, CONSTRAINTS) {
            let list = parts.iter().find(|it| !it.clauses().is_empty());
            if let Some(list) = list.filter(|_| is_key) {
                self.key(KeyKind::Unique, list, result);
            }
            return;
        }
        let Some(name) = first.column() else { return };
        if is_key {
            // T-SQL needs no comma between the last column and `PRIMARY KEY (id)`.
            let list = rest.iter().find(|it| {
                it.column().is_none() && self.is_word(it, "key unique clustered nonclustered")
            });
            self.key(KeyKind::Unique, list.unwrap_or(first), result);
        }
        // The other words are the type and its options.
        let is_computed = |it: &&Expr| {
            self.emitter.is_clock(it)
                || it.column().is_none() && !self.is_word(it, "check references")
        };
        let computed: Vec<&Expr> = rest.iter().filter(is_computed).collect();
        let update = rest.iter().find(|it| self.is_word(it, "update"));
        let is_on_update = update.is_some_and(|update| {
            let mut before = computed
                .iter()
                .filter(|it| it.span.end <= update.span.start);
            !before.any(|it| self.emitter.has_clock(it))
        });
        let has_default = self.emitter.lowercase(item.span()).contains("default");
        let mut value = self.value(computed, result);
        let filled = match () {
            _ if is_on_update && value.has_clock() => Filled::OnUpdate,
            _ if has_default || !value.terms.is_empty() => Filled::Default,
            _ => Filled::Statement,
        };
        value.span = self.emitter.place(first.span.to(item.span()));
        self.output(self.text(name), filled, value, result);
    }

    /// The column and the value in T-SQL's `ADD CONSTRAINT c DEFAULT (getdate()) FOR loaded_at`.
    fn default_for(&self, item: &'d Item) -> Option<(&'d str, &'d Expr)> {
        let found = item.parts.windows(3).find(|it| {
            is_one_of(self.text(it[1].span), "for")
                && it[0].column().is_none_or(|_| self.emitter.is_clock(&it[0]))
        })?;
        Some((self.text(found[2].column()?), &found[0]))
    }

    fn alter(&mut self, clauses: &'d [Clause], name: Option<&'d Expr>, result: QueryId) {
        self.read_target(result, "");
        let is_noise = |it: &Expr| self.is_word(it, "add modify change drop column if exists");
        let mut changes = Vec::new();
        for clause in clauses.iter().filter(|it| it.kind == ClauseKind::Define) {
            for item in &clause.items {
                let after_name = item.parts.iter().position(|it| is_same(it, name));
                let parts = &item.parts[after_name.map_or(0, |it| it + 1)..];
                let start = parts
                    .iter()
                    .take_while(|it| is_noise(it) && it.column().is_some());
                changes.push((item, parts.split_at(start.count())));
            }
        }
        for (item, (verbs, parts)) in changes {
            if let Some((column, default)) = self.default_for(item) {
                let value = self.value([default], result);
                self.output(column, Filled::Default, value, result);
                continue;
            }
            let has = |parts: &[Expr], words: &str| parts.iter().any(|it| self.is_word(it, words));
            let (drops, restates) = (has(verbs, "drop"), has(verbs, "modify change"));
            // The parser skips the word `DEFAULT`, so `DROP DEFAULT` arrives as `DROP` alone.
            let sets_default = parts.len() > 1 && has(&parts[1..2], "set");
            let drops_default = parts.len() == 2 && has(&parts[1..], "drop");
            let column = parts.first().and_then(Expr::column).map(|it| self.text(it));
            if drops || restates || sets_default || drops_default {
                self.current().redefined.extend(column.map(Into::into));
            }
            match parts {
                _ if drops || drops_default => {}
                [list] if self.is_word(list, "add columns") => self.columns(list, result),
                _ => self.column(parts, item, result),
            }
        }
    }
}

fn is_same(part: &Expr, other: Option<&Expr>) -> bool {
    other.is_some_and(|it| std::ptr::eq(it, part))
}
