//! Statements and clauses: where a value ends up.

use super::{Emitter, Home, QUOTES};
use crate::ir::{FunctionRole, Kind, NodeId, Operator, Span, last_segment};
use crate::lower::sql::syntax::{Clause, ClauseKind, Expr, Form, Item};

/// From this many rows on, a `VALUES` list is a table of data whose rows are alike.
const MANY_ROWS: usize = 6;

impl<'d> Emitter<'_, 'd> {
    pub(super) fn statement(&mut self, clauses: &'d [Clause]) -> Vec<NodeId> {
        self.within(
            |it| it.statement = clauses,
            |this| {
                if let Some(time) = this.lone_time(clauses) {
                    return vec![time];
                }
                this.clauses(clauses)
            },
        )
    }

    /// `SELECT now()` hands the time to a program, where it cannot be followed.
    fn lone_time(&mut self, clauses: &'d [Clause]) -> Option<NodeId> {
        let [start, select] = clauses else {
            return None;
        };
        let [item] = &select.items[..] else {
            return None;
        };
        if self.is_file() || !start.items.is_empty() || select.kind != ClauseKind::Select {
            return None;
        }
        let value = self.values(&item.parts)?;
        let result = self.clause_call("result", value);
        self.over(Kind::Statements, &[result])
    }

    pub(super) fn clauses(&mut self, clauses: &'d [Clause]) -> Vec<NodeId> {
        use ClauseKind::*;
        let outer = self.context;
        let mut nodes = Vec::new();
        let mut columns = Vec::new();
        let has_rows = clauses.iter().any(|it| it.kind == From);
        for clause in clauses {
            match clause.kind {
                Insert | Replace | Merge => {
                    columns = self.written_columns(clause);
                    self.context.verb = Some(clause.kind);
                }
                Update | Delete | Define | Select | Conflict | DuplicateKey => {
                    self.context.verb = Some(clause.kind);
                }
                _ => {}
            }
            match clause.kind {
                Fragment => self.fragment(clause, &mut nodes),
                Select if self.context.is_scalar => nodes.extend(self.values(clause.parts())),
                Select if self.is_message(clauses) => {
                    let message = self.values(clause.parts());
                    nodes.extend(message.map(|it| self.clause_call("check", it)));
                }
                Select => self.select(clause, &columns, has_rows, &mut nodes),
                Where | On | Matched | NotMatched | Conflict => self.conditions(clause, &mut nodes),
                With | From | Update | Delete | Merge | Insert | Replace => {
                    self.tables(clause, &mut nodes);
                }
                GroupBy | OrderBy | Report => {
                    let name = if clause.kind == Report {
                        "check"
                    } else {
                        "column"
                    };
                    let is_vacuum = self.spells(clause.span, "vacuum");
                    if is_vacuum && clause.parts().any(|it| self.spells(it.span, "retain")) {
                        nodes.push(self.leaf(Kind::Call, "SQL.clause.retain", clause.span));
                    }
                    for item in &clause.items {
                        let value = self.values(&item.parts);
                        nodes.extend(value.map(|it| self.clause_call(name, it)));
                    }
                }
                Values => self.rows(clause, &columns, &mut nodes),
                Set | DuplicateKey | Declare => {
                    nodes.extend(clause.items.iter().filter_map(|it| self.assignment(it)));
                }
                Define => self.definitions(clause, &mut nodes),
            }
        }
        self.context = outer;
        nodes
    }

    fn fragment(&mut self, clause: &'d Clause, nodes: &mut Vec<NodeId>) {
        let is_statement = !self.context.is_scalar && !self.context.is_nested;
        if is_statement && self.is_set_list(clause) {
            return self.within(
                |it| it.verb = Some(ClauseKind::Update),
                |this| nodes.extend(clause.items.iter().filter_map(|it| this.assignment(it))),
            );
        }
        for item in &clause.items {
            // PL/pgSQL has one `DECLARE` before all its variables.
            let declares = || {
                let variable = self
                    .declared(item)
                    .filter(|it| it.span == item.parts[0].span);
                variable.is_some_and(|it| self.is_file() && self.is_read_later(it.span, false))
            };
            if is_statement && (item.parts.iter().any(|it| self.is_assignment(it)) || declares()) {
                nodes.extend(self.assignment(item));
            } else if item.alias.is_some() && is_statement {
                let value = self.named_item(item, item.alias);
                // A macro's columns are written where it is called.
                let is_returned = self.is_file();
                nodes.extend(value.map(|it| {
                    if is_returned {
                        it
                    } else {
                        self.clause_call("column", it)
                    }
                }));
            } else if is_statement && !self.is_file() {
                self.string_fragment(item, nodes);
            } else {
                nodes.extend(item.parts.iter().filter_map(|it| self.value(it)));
            }
        }
    }

    /// Whether a program's string is `a = now(), b = excluded.b`. Conditions have no commas.
    pub(super) fn is_set_list(&self, clause: &Clause) -> bool {
        let assigns = |item: &Item| match &item.parts[..] {
            [
                Expr {
                    form: Form::Binary(Operator::Equal, pair),
                    ..
                },
            ] => pair[0].column().is_some() && item.alias.is_none(),
            _ => false,
        };
        !self.is_file() && clause.items.len() > 1 && clause.items.iter().all(assigns)
    }

    fn string_fragment(&mut self, item: &'d Item, nodes: &mut Vec<NodeId>) {
        for part in &item.parts {
            let Some(value) = self.within(|it| it.is_scalar = true, |this| this.value(part)) else {
                continue;
            };
            let before = self.word_before(part.span);
            nodes.push(match part.form {
                Form::Binary(Operator::Less | Operator::Greater, _) | Form::Between(_) => {
                    self.condition_call(value)
                }
                _ if before.eq_ignore_ascii_case("default") => self.clause_call("set", value),
                _ => value,
            });
        }
    }

    fn select(
        &mut self,
        clause: &'d Clause,
        columns: &[Span],
        has_rows: bool,
        nodes: &mut Vec<NodeId>,
    ) {
        for (index, item) in clause.items.iter().enumerate() {
            // T-SQL's `SELECT @day = ..` sets a variable.
            if let Form::Binary(Operator::Equal, pair) = &item.parts[0].form
                && self.source(pair[0].span).starts_with('@')
            {
                nodes.extend(self.assignment(item));
                continue;
            }
            let inserted = columns
                .get(index)
                .filter(|_| columns.len() == clause.items.len());
            let name = inserted.copied().or_else(|| self.alias(item));
            let Some(value) = self.named_item(item, name) else {
                continue;
            };
            // When the present itself is selected beside a table's columns, it is written into the
            // rows. Any other time, such as the end of an open interval, is carried to the later
            // condition that reads it.
            let is_in_row = has_rows && self.is_present(&item.parts[0]);
            let carried = name.filter(|_| self.context.is_nested && !is_in_row);
            nodes.push(match carried.filter(|it| self.is_read_later(*it, true)) {
                Some(name) => self.carry(name, value, true),
                None => self.clause_call("column", value),
            });
        }
    }

    /// An item's name, with or without `AS`.
    pub(super) fn alias(&self, item: &Item) -> Option<Span> {
        let last = item.parts.last().filter(|_| item.parts.len() > 1);
        item.alias
            .or(last.filter(|it| !self.is_clock(it)).and_then(Expr::column))
    }

    fn named_item(&mut self, item: &'d Item, name: Option<Span>) -> Option<NodeId> {
        let alias = name.map(|it| self.source(it));
        let value = self.within(
            |it| (it.is_scalar, it.alias) = (true, alias),
            |this| this.values(&item.parts),
        )?;
        Some(self.named(alias, item.span(), value))
    }

    pub(super) fn named(&mut self, name: Option<&str>, span: Span, value: NodeId) -> NodeId {
        name.map_or(value, |name| self.node(Kind::Named, name, span, &[value]))
    }

    /// A write of a value. The clause's name says whether it stands in a file or in a string.
    pub(super) fn write_call(&mut self, value: NodeId) -> NodeId {
        self.clause_call(if self.is_file() { "column" } else { "set" }, value)
    }

    fn conditions(&mut self, clause: &'d Clause, nodes: &mut Vec<NodeId>) {
        let deletes = self.context.verb == Some(ClauseKind::Delete);
        for part in clause.parts() {
            let value = self.within(
                |it| (it.is_condition, it.is_scalar, it.alias) = (true, true, None),
                |this| this.value(part),
            );
            let Some(value) = value else { continue };
            // Deleting today's rows before writing them again is no expiry.
            let expires = deletes && part.descendants().any(|it| self.is_older_than_clock(it));
            nodes.push(match expires {
                true => self.clause_call("expire", value),
                false => self.condition_call(value),
            });
        }
    }

    fn is_older_than_clock(&self, comparison: &Expr) -> bool {
        match &comparison.form {
            Form::Binary(Operator::Less, pair) => self.has_clock(&pair[1]),
            Form::Binary(Operator::Greater, pair) => self.has_clock(&pair[0]),
            _ => false,
        }
    }

    /// An arm of a Jinja `if` can hold a bound whose comparison stands in another.
    pub(super) fn condition_call(&mut self, value: NodeId) -> NodeId {
        let filter = self.clause_call("where", value);
        self.clause_call("bound", filter)
    }

    fn tables(&mut self, clause: &'d Clause, nodes: &mut Vec<NodeId>) {
        let is_written = matches!(clause.kind, ClauseKind::Insert | ClauseKind::Replace);
        for part in clause.parts() {
            // The names in `INSERT INTO t (current_time)` are columns.
            if is_written && !self.written_columns(clause).is_empty() && !self.has_hole(part) {
                continue;
            }
            let value = self.within(
                |it| (it.is_scalar, it.is_nested, it.alias) = (false, true, None),
                |this| this.value(part),
            );
            nodes.extend(value.map(|it| match is_written {
                true => self.clause_call("column", it),
                false => self.condition_call(it),
            }));
        }
    }

    pub(super) fn table_name(&self, table: &Expr) -> &'d str {
        let name = match table.form {
            Form::Word { name, .. } | Form::Call { name, .. } => name,
            _ => table.span,
        };
        last_segment(self.source(name)).trim_matches(QUOTES)
    }

    pub(super) fn written_columns(&self, clause: &Clause) -> Vec<Span> {
        let is_list = |it: &&Expr| match it.form {
            Form::Call { name, .. } => !self.spells(name, "partition"),
            ref form => matches!(form, Form::Group(_)),
        };
        let Some([list]) = clause.parts().rfind(is_list).map(Expr::clauses) else {
            return Vec::new();
        };
        let names = list.items.iter().map(|it| it.parts[0].column());
        names.collect::<Option<_>>().unwrap_or_default()
    }

    fn rows(&mut self, clause: &'d Clause, columns: &[Span], nodes: &mut Vec<NodeId>) {
        let is_table = clause.items.len() >= MANY_ROWS;
        for row in clause.parts() {
            let is_call =
                matches!(row.form, Form::Call { name, .. } if self.lowercase(name) != "row");
            let ([cells], false) = (row.clauses(), is_call) else {
                let value = self.value(row);
                nodes.extend(value.map(|it| self.write_call(it)));
                continue;
            };
            for (index, cell) in cells.items.iter().enumerate() {
                let name = columns
                    .get(index)
                    .filter(|_| columns.len() == cells.items.len());
                let value = match self.repeated_value(cell).filter(|_| is_table) {
                    Some(key) => self.repetition(key, cell, name.copied()),
                    None => self.named_item(cell, name.copied()),
                };
                nodes.extend(value.map(|it| self.write_call(it)));
            }
        }
    }

    /// The name under which a cell is shared with its copies.
    fn repeated_value(&self, cell: &Item) -> Option<String> {
        let [value] = &cell.parts[..] else {
            return None;
        };
        let is_plain = self.is_file()
            && self.carriers.is_empty()
            && self.has_clock(value)
            && !self.has_hole(value);
        let text = is_plain.then(|| self.lowercase(value.span))?;
        Some(text.replace([' ', '\n', '.'], "_"))
    }

    /// Copies of one cell become calls of one function, so that they are reported as one cause.
    fn repetition(&mut self, key: String, cell: &'d Item, name: Option<Span>) -> Option<NodeId> {
        if let Home::File { private, .. } = self.home
            && !self.repeated.contains(&key)
        {
            let value = self.named_item(cell, None)?;
            self.function(&key, FunctionRole::Plain, private, &[value]);
            self.repeated.insert(key.clone());
        }
        let call = self.leaf(Kind::Call, &key, cell.span());
        Some(self.named(name.map(|it| self.source(it)), cell.span(), call))
    }
}
