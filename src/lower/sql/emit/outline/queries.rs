//! The clauses of queries.

use super::{Outliner, holds_query, is_one_of};
use crate::ir::statement::{
    Condition, Filled, Key, KeyKind, Output, QueryId, Rows, Source, Table, TableKind, Term,
    TermKind, Value, Verb,
};
use crate::ir::{Operator, Span};
use crate::lower::sql::emit::QUOTES;
use crate::lower::sql::syntax::{Clause, ClauseKind, Expr, Form, Item};

/// Words that may follow a table's name and are not its alias.
const AFTER_TABLE: &str = "left right inner outer full cross natural asof anti semi any global \
    lateral limit offset fetch for final sample tablesample window except intersect minus with \
    settings returning pivot unpivot emit array go";

impl<'d> Outliner<'_, '_, 'd> {
    /// Adds the clauses to `query`, and to new branches of it.
    pub(super) fn clauses(&mut self, clauses: &'d [Clause], mut query: QueryId) {
        use ClauseKind::*;
        let scope = self.named_queries.len();
        let mut is_merge = false;
        for (index, clause) in clauses.iter().enumerate() {
            let previous = index.checked_sub(1).map(|it| &clauses[it]);
            let is_action =
                previous.is_some_and(|it| matches!(it.kind, Matched | NotMatched | Conflict));
            match clause.kind {
                Fragment | With | Define | Report => self.loose(clause, query),
                Select => {
                    query = self.branch(query);
                    if self.query(query).is_result {
                        self.set_verb(Verb::Select, None);
                        self.select_into(clause);
                    }
                    (clause.items.iter()).for_each(|it| self.selected(it, &it.parts, query));
                }
                On if previous.is_some_and(|it| it.kind == Select && it.items.is_empty()) => {
                    self.distinct_on(clause, query);
                }
                From => self.sources(clause, query),
                On | Where => self.conditions(clause, query),
                GroupBy | OrderBy => {
                    self.query(query).is_grouped |= clause.kind == GroupBy;
                    self.arrangement(clause, query, false);
                }
                Values => self.rows(clause, query),
                Insert if is_merge => self.query(query).columns = self.listed_columns(clause),
                Insert | Replace => self.insert(clause, query),
                Update | Delete if is_action => {}
                Update | Delete | Merge => {
                    is_merge = clause.kind == Merge;
                    self.change(clause, clauses.get(index + 1), query);
                }
                Matched | NotMatched | Conflict | DuplicateKey => {
                    query = self.action(&clauses[index..], query);
                }
                Set | Declare => self.assignments(clause, query),
            }
        }
        self.named_queries.truncate(scope);
    }

    /// The query itself if it has selected nothing yet, or else its next branch.
    pub(super) fn branch(&mut self, query: QueryId) -> QueryId {
        let current = self.query(query);
        let (width, head, outer) = (current.width, current.head, current.outer);
        match width {
            0 => query,
            _ => self.new_query(Some(head), outer),
        }
    }

    /// Common table expressions, queries in brackets, and pieces of a statement.
    pub(super) fn loose(&mut self, clause: &'d Clause, query: QueryId) {
        if self.emitter.is_set_list(clause) {
            return self.assignments(clause, query);
        }
        for item in &clause.items {
            if item.parts.iter().any(holds_query) {
                self.bracketed(&item.parts, query);
            } else if item.alias.is_some()
                || self.host.is_some() && self.is_word(&item.parts[0], "max")
            {
                self.selected(item, &item.parts, query);
            } else if item.parts.iter().any(|it| self.emitter.is_assignment(it)) {
                self.assignment(item, query);
            } else {
                for part in &item.parts {
                    match part.form {
                        Form::Binary(..) | Form::Between(_) => self.condition(part, false, query),
                        _ => drop(self.value([part], query)),
                    }
                }
            }
        }
    }

    /// Each query among the parts is named by `name AS`, or else is a branch of `query`.
    pub(super) fn bracketed(&mut self, parts: &'d [Expr], query: QueryId) {
        for (index, part) in parts.iter().enumerate() {
            let before = parts[..index].last();
            let name = before.filter(|it| {
                let mut between = self.emitter.gap(it.span, part.span).split_whitespace();
                between.any(|it| is_one_of(it, "as"))
            });
            match name {
                _ if !holds_query(part) => drop(self.value([part], query)),
                Some(name) => {
                    let named = self.new_query(None, None);
                    self.query(named).columns = self.names_in(name);
                    let name = self.emitter.table_name(name);
                    self.clauses(part.clauses(), named);
                    self.named_queries.push((name, named));
                }
                None => {
                    let branch = self.branch(query);
                    self.clauses(part.clauses(), branch);
                }
            }
        }
    }

    pub(super) fn selected(&mut self, item: &'d Item, parts: &'d [Expr], query: QueryId) {
        let is_star = |it: &Expr| match it.form {
            Form::Macro { name, .. } => self.text(name).ends_with("star"),
            ref form => matches!(form, Form::Star),
        };
        if let Some(index) = parts.iter().take(2).position(is_star) {
            let mut term = Term::new(TermKind::Star, "");
            let qualifier = parts[..index].first().and_then(Expr::column);
            term.qualifier = qualifier.map_or("", |it| self.text(it)).into();
            let span = self.emitter.place(parts[index].span);
            let terms = vec![term];
            return self.output(
                "",
                Filled::Statement,
                Value {
                    span,
                    terms,
                    is_copy: true,
                },
                query,
            );
        }
        let (alias, parts) = match (item.alias, self.emitter.alias(item)) {
            (None, Some(bare)) if parts.len() > 1 => (Some(bare), &parts[..parts.len() - 1]),
            (alias, _) => (alias, parts),
        };
        let own = match parts {
            [only] if !self.emitter.is_clock(only) => match &only.form {
                Form::Cast { value, .. } => value.column(),
                _ => only.column(),
            },
            _ => None,
        };
        let destination = alias.map(|it| self.text(it));
        let mut value = self.given_to(destination, |this| this.value(parts, query));
        value.span = self.emitter.place(item.span());
        // `SELECT @mark = max(...)` names its result too.
        let variable = parts.first().and_then(|it| match &it.form {
            Form::Binary(Operator::Equal, pair) if pair[0].is_hole() => Some(pair[0].span),
            _ => None,
        });
        let name = alias
            .or(own)
            .or(variable)
            .map_or("", |it| self.emitter.variable_name(it));
        self.output(name, Filled::Statement, value, query);
    }

    pub(super) fn output(&mut self, name: &str, filled: Filled, value: Value, query: QueryId) {
        let query = self.query(query);
        query.outputs.push(Output {
            name: name.into(),
            position: query.width,
            filled,
            value,
        });
        query.width += 1;
    }

    /// PostgreSQL's `SELECT DISTINCT ON (key) a, b`, which reads as an `ON` clause.
    fn distinct_on(&mut self, clause: &'d Clause, query: QueryId) {
        for (index, item) in clause.items.iter().enumerate() {
            let (keys, parts) = item.parts.split_at(usize::from(index == 0));
            (keys.iter()).for_each(|it| self.key(KeyKind::Group, it, query));
            self.selected(item, parts, query);
        }
    }

    fn rows(&mut self, clause: &'d Clause, query: QueryId) {
        for row in clause.parts() {
            let Some(cells) = row.clauses().first() else {
                continue;
            };
            self.query(query).width = 0;
            for cell in &cells.items {
                let value = self.value(&cell.parts, query);
                match value.terms.is_empty() {
                    true => self.query(query).width += 1,
                    false => self.output("", Filled::Statement, value, query),
                }
            }
        }
    }

    /// `a` and `b` in `name (a, b)`.
    pub(super) fn names_in(&self, list: &Expr) -> Vec<Box<str>> {
        let items = list.clauses().iter().flat_map(|it| &it.items);
        let names = items.filter_map(|it| it.parts[0].column());
        names.map(|it| self.text(it).into()).collect()
    }

    fn sources(&mut self, clause: &'d Clause, query: QueryId) {
        let is_using = self.emitter.spells(clause.span, "using");
        for item in &clause.items {
            let (first, rest) = (&item.parts[0], &item.parts[1..]);
            match &first.form {
                Form::Group(_) if is_using && !holds_query(first) => {
                    self.key(KeyKind::Join, first, query);
                }
                // `(VALUES (1, 2)) AS pairs (a, b)`
                _ if let Some(list) = rest.first().filter(|it| self.is_column_list(it))
                    && holds_query(first) =>
                {
                    let alias = self.emitter.table_name(list);
                    self.subquery(first, alias, self.names_in(list), query);
                }
                _ => self.source(first, self.table_alias(item), query),
            }
            // `FROM a UNION ALL (SELECT ...)`
            for part in rest.iter().filter(|it| holds_query(it)) {
                let branch = self.branch(query);
                self.clauses(part.clauses(), branch);
            }
        }
    }

    fn source(&mut self, expr: &'d Expr, alias: Option<&str>, query: QueryId) {
        match &expr.form {
            _ if holds_query(expr) => {
                self.subquery(expr, alias.unwrap_or_default(), Vec::new(), query)
            }
            Form::Group(clauses) => {
                for clause in clauses {
                    match clause.kind {
                        ClauseKind::On => self.conditions(clause, query),
                        _ => self.sources(clause, query),
                    }
                }
            }
            Form::Call { .. } => self.table_function(expr, query),
            _ if self.is_word(expr, "dual lateral") => {}
            _ => {
                let table = self.table(expr);
                let is_bare = table.kind == TableKind::Plain && table.schema.is_empty();
                let mut named = self.named_queries.iter().rev();
                let named = named.find(|it| is_bare && it.0.eq_ignore_ascii_case(&table.name));
                let alias = alias.unwrap_or(&table.name).into();
                let rows = named.map_or(Rows::Table(table), |it| Rows::Query(it.1));
                self.query(query).sources.push(Source { rows, alias });
            }
        }
    }

    fn subquery(&mut self, expr: &'d Expr, alias: &str, columns: Vec<Box<str>>, query: QueryId) {
        let inner = self.new_query(None, None);
        self.query(inner).columns = columns;
        self.clauses(expr.clauses(), inner);
        let (rows, alias) = (Rows::Query(inner), alias.into());
        self.query(query).sources.push(Source { rows, alias });
    }

    fn is_column_list(&self, expr: &Expr) -> bool {
        matches!(expr.form, Form::Call { .. })
            && !holds_query(expr)
            && !self.is_word(expr, AFTER_TABLE)
    }

    /// Flink's `TUMBLE(TABLE clicks, ...)` reads a table, and `read_csv('a.csv')` one without a name.
    fn table_function(&mut self, call: &'d Expr, query: QueryId) {
        let items = (call.descendants().flat_map(Expr::clauses)).flat_map(|it| &it.items);
        let mut tables =
            items.filter(|it| it.parts.len() > 1 && self.is_word(&it.parts[0], "table"));
        if let Some(item) = tables.next() {
            return self.source(&item.parts[1], None, query);
        }
        self.value([call], query);
        let name = self.emitter.table_name(call);
        let makes_rows = "unnest flatten explode table sequence range numbers generator \
            generate_series generate_date_array";
        if !is_one_of(name, makes_rows) {
            let (mut table, alias) = (self.table(call), name.into());
            table.kind = TableKind::Unknown;
            let rows = Rows::Table(table);
            self.query(query).sources.push(Source { rows, alias });
        }
    }

    pub(super) fn table_alias(&self, item: &Item) -> Option<&'d str> {
        let second = item
            .parts
            .get(1)
            .filter(|it| !self.is_word(it, AFTER_TABLE));
        let name = item.alias.or(second.and_then(Expr::column));
        name.map(|it| self.text(it))
    }

    pub(super) fn table(&self, expr: &Expr) -> Table {
        let table = |kind, schema: &str, name: &str| Table {
            name: name.into(),
            schema: schema.into(),
            kind,
            is_this: self.text(expr.span) == "this",
        };
        let written = match &expr.form {
            Form::Word { .. } => self.text(expr.span),
            Form::Call { name, .. } | Form::Text(name) => self.text(*name),
            Form::Name if self.text(expr.span) == "this" && self.model.is_some() => {
                return table(TableKind::Model, "", self.model.unwrap_or_default());
            }
            _ if let Some((kind, name)) = self.reference(expr) => return table(kind, "", name),
            // `{schema}.orders` and `my-project.sales.orders`
            Form::Other(_) | Form::Binary(..)
                if let Some(last) = expr.operands().last().filter(|it| it.column().is_some()) =>
            {
                self.text(last.span)
            }
            _ => return table(TableKind::Unknown, "", self.text(expr.span)),
        };
        let mut segments = written.rsplit('.').map(|it| it.trim_matches(QUOTES));
        let (name, schema) = (segments.next().unwrap_or(""), segments.next().unwrap_or(""));
        let is_given = |it: &str| it.contains(['{', '%', '$']);
        match is_given(name) {
            true => table(TableKind::Unknown, "", name),
            false => table(
                TableKind::Plain,
                if is_given(schema) { "" } else { schema },
                name,
            ),
        }
    }

    pub(super) fn conditions(&mut self, clause: &'d Clause, query: QueryId) {
        let mut parts = clause.parts().peekable();
        while let Some(part) = parts.next() {
            // `IS NULL` asks whether there is a time, not which.
            let is_null = |it: &&Expr| self.emitter.spells(it.span, "null");
            if parts.next_if(is_null).is_none() {
                self.condition(part, clause.kind == ClauseKind::On, query);
            }
        }
    }

    fn condition(&mut self, test: &'d Expr, is_join: bool, query: QueryId) {
        let is_strict = match test.operands() {
            [left, right] => !self.emitter.gap(left.span, right.span).contains('='),
            _ => false,
        };
        let mut add = |low: Option<&'d Expr>, high: &'d Expr, is_ordering: bool| {
            let (low, high) = (self.value(low, query), self.value([high], query));
            let node = match is_ordering {
                true => self.order_call("resume", test.span),
                false => self.anchor(test.span),
            };
            // Only the host program can show whether the parameter is a high-water mark.
            let is_given = self.host.is_some() && low.terms.iter().any(Term::is_parameter);
            if is_ordering && is_given && matches!(test.form, Form::Binary(..)) {
                self.order_call("after", test.span);
            }
            self.query(query).conditions.push(Condition {
                low,
                high,
                is_ordering,
                is_strict,
                is_join,
                node,
            });
        };
        match (&test.form, test.operands()) {
            (Form::Binary(Operator::Less, _), [low, high])
            | (Form::Binary(Operator::Greater, _), [high, low]) => add(Some(low), high, true),
            (Form::Binary(Operator::Equal, _), [left, right]) => add(Some(left), right, false),
            (Form::Between(_), [subject, low, high]) => {
                add(Some(low), subject, true);
                add(Some(subject), high, true);
            }
            (Form::Group(clauses), _) if !holds_query(test) => {
                for part in clauses.iter().flat_map(Clause::parts) {
                    self.condition(part, is_join, query);
                }
            }
            (Form::Constant | Form::Text(_), _) => {}
            _ => add(None, test, false),
        }
    }

    /// `GROUP BY`, `ORDER BY` and their like, in a query or in a window.
    pub(super) fn arrangement(&mut self, clause: &'d Clause, query: QueryId, is_window: bool) {
        let keyword = self.text(clause.span).split_whitespace().next();
        for item in &clause.items {
            let is_descending = item.parts.iter().any(|it| self.is_word(it, "desc"));
            let kind = match keyword.unwrap_or_default() {
                word if is_one_of(word, "group partition") => KeyKind::Group,
                word if is_one_of(word, "order") && (is_window || is_descending) => KeyKind::Rank,
                _ => continue,
            };
            self.key(kind, &item.parts[0], query);
        }
    }

    pub(super) fn key(&mut self, kind: KeyKind, expr: &'d Expr, query: QueryId) {
        let ordinal = self.text(expr.span).parse::<usize>().ok();
        let outputs = &self.query(query).outputs;
        let value = match ordinal.and_then(|it| outputs.get(it.checked_sub(1)?)) {
            Some(output) => output.value.clone(),
            None => self.value([expr], query),
        };
        self.add_key(kind, value, expr.span, query);
    }

    pub(super) fn add_key(&mut self, kind: KeyKind, value: Value, at: Span, query: QueryId) {
        let node = self.anchor(at);
        self.query(query).keys.push(Key { kind, value, node });
    }
}
