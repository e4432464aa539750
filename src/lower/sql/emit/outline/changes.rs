//! The clauses that insert, update and delete rows, and that set variables.

use super::{Outliner, holds_query, is_one_of};
use crate::ir::Operator;
use crate::ir::statement::{Filled, KeyKind, Object, QueryId, UpsertKind, Verb};
use crate::lower::sql::syntax::{Clause, ClauseKind, Expr, Form, Item};

impl<'d> Outliner<'_, '_, 'd> {
    pub(super) fn insert(&mut self, clause: &'d Clause, query: QueryId) {
        let is_modifier = |it: &&Expr| self.is_word(it, "overwrite table ignore");
        let name = clause.parts().find(|it| !is_modifier(it));
        self.set_verb(Verb::Insert, name.map(|it| self.table(it)));
        self.query(query).columns = self.listed_columns(clause);
        if clause.kind == ClauseKind::Replace {
            self.upsert(UpsertKind::Replace, "replace", clause.span, query, false);
        }
        for part in clause.parts() {
            if holds_query(part) {
                let branch = self.branch(query);
                self.clauses(part.clauses(), branch);
            } else if self.is_word(part, "partition") {
                // Hive's `PARTITION (day = ...)` both fills a column and partitions by it.
                let keys = self.target_query();
                self.query(keys).is_result = true;
                for item in part.clauses().iter().flat_map(|it| &it.items) {
                    let first = &item.parts[0];
                    self.key(
                        KeyKind::Partition,
                        first.operands().first().unwrap_or(first),
                        keys,
                    );
                    self.assignment(item, keys);
                }
            }
        }
    }

    /// `SELECT .. INTO #recent` and `INTO mart.recent` make a table, as does a bare name that no
    /// variable has.
    pub(super) fn select_into(&mut self, clause: &'d Clause) {
        let Some([.., before, name]) = clause.items.last().map(|it| &it.parts[..]) else {
            return;
        };
        let gap = self.emitter.gap(before.span, name.span).trim_end();
        let is_temporary = gap.ends_with('#');
        let mut words = gap.trim_end_matches('#').split_whitespace();
        let written = self.emitter.lowercase(name.span);
        let is_table = || match written.contains(['.', '[']) {
            _ if is_temporary => true,
            true => !written.starts_with("new."),
            false => !self.emitter.may_be_variable(name.span),
        };
        let is_into = words.next_back().is_some_and(|it| is_one_of(it, "into"));
        if is_into && is_table() && name.column().is_some() && self.current().verb == Verb::Select {
            self.set_verb(Verb::CreateView, Some(self.table(name)));
            self.current().object = match is_temporary {
                true => Object::TemporaryTable,
                false => Object::Table,
            };
        }
    }

    /// Whether a query has an `INTO`, be it for a table, a file or variables.
    pub(super) fn has_into(&self, clauses: &[Clause]) -> bool {
        let items = clauses.iter().flat_map(|it| &it.items);
        items.flat_map(|it| it.parts.windows(2)).any(|pair| {
            let gap = self.emitter.gap(pair[0].span, pair[1].span);
            is_one_of(gap.trim(), "into")
        })
    }

    pub(super) fn listed_columns(&self, clause: &Clause) -> Vec<Box<str>> {
        let columns = self.emitter.written_columns(clause).into_iter();
        columns.map(|it| self.text(it).into()).collect()
    }

    /// The head of an `UPDATE`, `DELETE` or `MERGE`.
    pub(super) fn change(&mut self, clause: &'d Clause, next: Option<&'d Clause>, query: QueryId) {
        let verb = match clause.kind {
            ClauseKind::Update => Verb::Update,
            ClauseKind::Delete => Verb::Delete,
            _ => Verb::Merge,
        };
        let from = next.filter(|it| it.kind == ClauseKind::From);
        let item = clause.items.first().or_else(|| from?.items.first());
        let table = item.map(|it| self.table(&it.parts[0]));
        let alias = item.and_then(|it| self.table_alias(it));
        self.read_target(
            query,
            alias.or(table.as_ref().map(|it| &*it.name)).unwrap_or(""),
        );
        self.set_verb(verb, table);
    }

    /// Outlines the `ON CONFLICT`, `ON DUPLICATE KEY` or `WHEN [NOT] MATCHED` that starts
    /// `clauses`, and returns the query to which the clauses after it belong.
    pub(super) fn action(&mut self, clauses: &'d [Clause], query: QueryId) -> QueryId {
        use ClauseKind::*;
        let head = &clauses[0];
        let action = match head.kind {
            Conflict | DuplicateKey => self.target_query(),
            _ => {
                let merge = self.query(query).outer.unwrap_or(query);
                self.new_query(None, Some(merge))
            }
        };
        self.query(action).is_result = true;
        match head.kind {
            Conflict => (head.parts().take(1)).for_each(|it| self.key(KeyKind::Unique, it, action)),
            DuplicateKey => self.assignments(head, action),
            _ => self.conditions(head, action),
        }
        let name = match head.kind {
            Conflict => "on_conflict",
            DuplicateKey => "on_duplicate_key",
            Matched => "merge",
            _ => return action,
        };
        let rest = clauses[1..]
            .iter()
            .take_while(|it| matches!(it.kind, Update | Set | Where | On));
        let has_hole = [head]
            .into_iter()
            .chain(rest)
            .flat_map(Clause::parts)
            .any(Expr::is_hole);
        self.upsert(UpsertKind::Update, name, head.span, action, has_hole);
        action
    }

    pub(super) fn assignments(&mut self, clause: &'d Clause, query: QueryId) {
        for item in &clause.items {
            self.assignment(item, query);
        }
    }

    /// `column = value`, `(a, b) = (...)`, `SET *`, or a variable's declaration.
    pub(super) fn assignment(&mut self, item: &'d Item, query: QueryId) {
        let first = &item.parts[0];
        let is_equation = |it: &Expr| matches!(it.form, Form::Binary(Operator::Equal, _));
        let Some(index) = item.parts.iter().position(is_equation) else {
            if matches!(first.form, Form::Star) {
                return self.selected(item, &item.parts, query);
            }
            let value = self.value(&item.parts[1..], query);
            return self.assign(first.span, value);
        };
        let (target, right) = item.parts[index].operands().split_at(1);
        let target = match first.is_hole() {
            true => first,
            false => self.emitter.declared(item).unwrap_or(&target[0]),
        };
        let mut value = self.value(right.iter().chain(&item.parts[index + 1..]), query);
        value.span = self.emitter.place(item.span());
        let is_trigger = self.emitter.lowercase(target.span).starts_with("new.");
        let is_column = self.current().verb != Verb::Fragment
            || self.query(query).outer.is_some()
            || !self.query(query).sources.is_empty();
        if target.is_hole() || !(is_trigger || is_column || self.host.is_some()) {
            return self.assign(target.span, value);
        }
        let filled = if is_trigger {
            Filled::Trigger
        } else {
            Filled::Statement
        };
        for name in target.descendants().filter_map(Expr::column) {
            self.output(self.text(name), filled, value.clone(), query);
        }
    }
}
