//! Calls of SQL's functions. A function without a model only passes its arguments on, because SQL's
//! `lag` and `log` must not be judged by their names as a program's functions are.

use super::Emitter;
use crate::catalog::{Fact, Model, Role};
use crate::ir::{Kind, NodeId, Operator, Span};
use crate::lower::sql::syntax::{Clause, ClauseKind, Expr, Form, Item};
use crate::lower::sql::words::{SQL, WORDS};

impl<'d> Emitter<'_, 'd> {
    pub(super) fn call(
        &mut self,
        call: &'d Expr,
        name: Span,
        clauses: &'d [Clause],
    ) -> Option<NodeId> {
        let (first, rest) = clauses.split_first()?;
        // In `EXISTS (SELECT ...)` and `FILTER (WHERE ...)` the name is a keyword, not a function.
        let is_query = |it: &Clause| {
            matches!(
                it.kind,
                ClauseKind::Select | ClauseKind::Values | ClauseKind::Where | ClauseKind::Insert
            )
        };
        if rest.iter().any(is_query) {
            let nodes = self.clauses(clauses);
            return self.around(call.span, &nodes);
        }
        let path = |this: &Self| format!("{SQL}.{}", this.lowercase(name));
        let Some(model) = self.model(name, clauses) else {
            if first.items.is_empty() && rest.is_empty() {
                // The project's own models may know it.
                return Some(self.leaf(Kind::Call, &path(self), call.span));
            }
            return self.unknown_call(call.span, clauses);
        };
        let is_arithmetic = matches!(model.role, Role::Add | Role::Subtract | Role::Between);
        let mut items: Vec<&Item> = first.items.iter().collect();
        if is_arithmetic && items.len() > 2 {
            let unit = items.iter().position(|it| self.is_unit(&it.parts[0]));
            unit.map(|it| items.remove(it));
        }
        let reads_clock = |item: &&Item| item.parts.iter().any(|it| self.has_clock(it));
        if model.role == Role::Between && items.iter().all(reads_clock) {
            return self.unknown_call(call.span, clauses);
        }
        let is_window = WORDS.is_listed(Fact::WindowFunctions, &self.lowercase(name));
        let values: Vec<Option<NodeId>> = (items.iter())
            .map(|item| match item.parts[0].column() {
                Some(column) if is_window && !self.is_clock(&item.parts[0]) => {
                    self.column_read(column)
                }
                // In `t.{{ name }}` the template supplies a column's name, not the value.
                Some(_)
                    if model.role == Role::Fallback
                        && item.parts.len() == 2
                        && self.has_hole(&item.parts[1]) =>
                {
                    None
                }
                _ if is_arithmetic && item.parts.len() == 1 => self.temporal(&item.parts[0]),
                _ => self.within(|it| it.is_scalar = true, |this| this.values(&item.parts)),
            })
            .collect();
        let mut nodes = Vec::from_iter(self.values(rest.iter().flat_map(Clause::parts)));
        let stands_alone = model.role.is_source() || model.role == Role::Setting;
        if stands_alone || values.iter().any(Option::is_some) {
            let arguments: Vec<NodeId> = (items.iter().zip(values))
                .map(|(item, value)| match (value, model.role) {
                    (Some(value), _) => value,
                    (None, Role::Fallback) => self.preferred(&item.parts[0]),
                    (None, Role::Add | Role::Subtract) => self.operand(&item.parts[0], true),
                    (None, Role::Between) => self.operand(&item.parts[0], false),
                    (None, _) => self.literal(&item.parts[0]),
                })
                .collect();
            nodes.push(self.node(Kind::Call, &path(self), call.span, &arguments));
        }
        match nodes[..] {
            // An aggregate is wrapped in an opaque node, so that a comparison with its result is
            // not taken for a measurement of elapsed time.
            [only] if model.role != Role::Select => Some(only),
            _ => self.around(call.span, &nodes),
        }
    }

    fn unknown_call(&mut self, span: Span, clauses: &'d [Clause]) -> Option<NodeId> {
        // In `OVER (ORDER BY arrived)` a computed column orders the rows.
        let orders = clauses.iter().any(|it| it.kind == ClauseKind::OrderBy);
        let parts = clauses
            .iter()
            .flat_map(|clause| clause.parts().map(move |it| (clause, it)));
        let parts = parts.filter(|(clause, part)| !self.is_one_partition(clause, part));
        let parts: Vec<&Expr> = parts.map(|it| it.1).collect();
        self.within(
            |it| it.is_scalar &= !orders,
            |this| this.alternatives(span, parts.iter().copied()),
        )
    }

    /// A window's `PARTITION BY getdate()` puts all rows together, on any day.
    fn is_one_partition(&self, clause: &Clause, key: &Expr) -> bool {
        clause.kind == ClauseKind::OrderBy
            && self.lowercase(clause.span).starts_with("partition")
            && self.is_clock(key)
            && key.clauses().iter().all(|it| it.items.is_empty())
            && self.role(key).is_none_or(|it| it == Role::Calendar)
    }

    pub(super) fn is_modelled(&self, function: Span) -> bool {
        WORDS.function(&self.lowercase(function)).next().is_some()
    }

    pub(super) fn role(&self, call: &Expr) -> Option<Role> {
        let Form::Call { name, clauses } = &call.form else {
            return None;
        };
        self.model(*name, clauses).map(|it| it.role)
    }

    /// The model whose conditions on the number and the values of arguments hold.
    fn model(&self, name: Span, arguments: &[Clause]) -> Option<&'static Model> {
        let items = &arguments.first()?.items;
        WORDS.function(&self.lowercase(name)).find(|model| {
            let (when, count) = (&model.when, items.len());
            let text = |part: &Expr| match part.form {
                Form::Text(content) => Some(self.source(content)),
                _ => None,
            };
            let is_listed_keyword = |item: &Item| match item.parts[0].form {
                Form::Keyword(name, _) => when.value.iter().any(|it| self.spells(name, it)),
                _ => false,
            };
            let mut literals = (items.iter().map(|it| &it.parts[0]))
                .filter_map(|it| self.clock_literal(it).or_else(|| text(it)));
            (when.at_least..=when.at_most.unwrap_or(count)).contains(&count)
                && (when.value.is_empty()
                    || items.iter().any(is_listed_keyword)
                    || literals.any(|it| when.value.iter().any(|value| value == it)))
        })
    }

    pub(super) fn is_unit(&self, argument: &Expr) -> bool {
        let (Form::Word { name, .. } | Form::Text(name)) = argument.form else {
            return false;
        };
        WORDS.is_listed(Fact::Units, self.lowercase(name).trim_end_matches('s'))
    }

    /// Whether the variable is read from a row, as in `SELECT @closed = closed_at FROM tickets`.
    fn is_selected_into(&self, variable: &Expr) -> bool {
        let clauses = self.bodies.last().into_iter().flat_map(|it| &it.clauses);
        let selects = clauses.filter(|it| it.kind == ClauseKind::Select);
        selects
            .flat_map(Clause::parts)
            .any(|part| match part.operands() {
                [target, value] => {
                    matches!(part.form, Form::Binary(Operator::Equal, _))
                        && self.spells(target.span, self.source(variable.span))
                        && value
                            .descendants()
                            .any(|it| it.column().is_some() && !self.is_clock(it))
                }
                _ => false,
            })
    }

    /// An argument of `COALESCE` that no clock is in.
    fn preferred(&mut self, expr: &'d Expr) -> NodeId {
        // A column that keeps its name is a field of the row. Under another, it is a new value.
        let alias = self.context.alias.unwrap_or_default();
        let name = expr.column().map(|it| self.source(it));
        if let Some(name) = name.filter(|it| it.eq_ignore_ascii_case(alias)) {
            let record = self.leaf(Kind::Opaque, "", expr.span);
            return self.node(Kind::Field, name, expr.span, &[record]);
        }
        // The parameters of an `INSERT` or `UPDATE` are a record's fields.
        let is_given = |it: &Expr| match it.form {
            Form::Parameter { is_named } => {
                is_named && !self.is_selected_into(it) && !self.is_local(it.span)
            }
            Form::Text(content) => self.source(content).starts_with("${"),
            ref form => matches!(form, Form::Name),
        };
        let is_setting = !matches!(
            self.context.verb,
            Some(ClauseKind::Insert | ClauseKind::Update)
        ) && match expr.column() {
            Some(name) => self.is_routines_parameter(name),
            None => {
                expr.descendants().any(is_given)
                    && expr.descendants().all(|it| it.column().is_none())
            }
        };
        match is_setting {
            true => self.leaf(Kind::Call, &format!("{SQL}.clause.parameter"), expr.span),
            false => self.placeholder(expr),
        }
    }
}
