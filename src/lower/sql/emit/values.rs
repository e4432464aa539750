//! SQL expressions other than calls.

use super::Emitter;
use super::outline::is_one_of;
use crate::catalog::{Fact, Role};
use crate::ir::{Kind, NodeId, Operator, Span};
use crate::lower::sql::syntax::{ClauseKind, Expr, Form};
use crate::lower::sql::words::{SQL, WORDS};

impl<'d> Emitter<'_, 'd> {
    pub(super) fn value(&mut self, expr: &'d Expr) -> Option<NodeId> {
        let node = match &expr.form {
            Form::Text(_) | Form::Constant | Form::Star => return None,
            Form::Word { name, .. } if self.is_clock(expr) => {
                let path = format!("{SQL}.{}", self.lowercase(*name));
                self.leaf(Kind::Call, &path, expr.span)
            }
            Form::Word { name, .. } => return self.carried(*name, expr.span),
            Form::Parameter { .. } => {
                let name = self.variable_name(expr.span).to_ascii_lowercase();
                let name = format!("variable.{name}");
                if WORDS.function(&name).next().is_none() {
                    return self.carried(expr.span, expr.span);
                }
                self.leaf(Kind::Call, &format!("{SQL}.{name}"), expr.span)
            }
            Form::Call { name, clauses } => self.call(expr, *name, clauses)?,
            Form::Cast { value, to } => {
                match self.dated_literal(value, &self.lowercase(*to), expr.span, None) {
                    Some(read) => read,
                    None => return self.value(value),
                }
            }
            Form::Group(clauses) => {
                let nodes = self.clauses(clauses);
                return self.around(expr.span, &nodes);
            }
            Form::Binary(operator, pair) => {
                return self.binary(expr, *operator, &pair[0], &pair[1]);
            }
            Form::Between(three) => return self.between(expr.span, three),
            Form::Amount { value, .. } => {
                let amount = self.value(value)?;
                return Some(self.node(Kind::Operator(Operator::Scale), "", expr.span, &[amount]));
            }
            Form::Fallback(pair) => {
                return match self.value(&pair[1]) {
                    Some(default) => Some(self.default_for(&pair[0], default)),
                    None => self.value(&pair[0]),
                };
            }
            Form::Keyword(name, value) => {
                let value = self.value(value)?;
                return Some(self.node(Kind::Named, self.source(*name), expr.span, &[value]));
            }
            Form::Other(parts) => return self.alternatives(expr.span, parts.iter()),
            Form::Sql(body) => {
                let nodes = self.within(
                    |it| (it.verb, it.is_scalar, it.is_nested) = (None, false, false),
                    |this| this.body(body),
                );
                return self.around(expr.span, &nodes);
            }
            Form::Name => self.name(expr.span)?,
            Form::Macro { name, arguments } => self.macro_call(expr.span, *name, arguments)?,
            Form::Dispatch { name, arguments } => self.dispatch(expr.span, *name, arguments),
        };
        let is_source = self.is_clock(expr) || matches!(expr.form, Form::Macro { .. });
        let arms = if is_source {
            self.defaults_at(expr.span)
        } else {
            Vec::new()
        };
        Some(
            arms.into_iter()
                .fold(node, |node, arm| self.default_for(&arm.preferred, node)),
        )
    }

    /// Whether the expression is itself a read of the clock, as far as the built-in models tell.
    pub(super) fn is_clock(&self, expr: &Expr) -> bool {
        let reads = |role: Role| role.is_source() && role != Role::Fault;
        match &expr.form {
            Form::Word { name, is_bare } => {
                *is_bare && WORDS.is_listed(Fact::BareWords, &self.lowercase(*name))
            }
            Form::Call { .. } => self.role(expr).is_some_and(reads),
            Form::Cast { value, to } => {
                self.clock_literal(value).is_some()
                    && WORDS
                        .function(&self.lowercase(*to))
                        .any(|it| !it.when.value.is_empty())
            }
            Form::Name => self.clock_variable(expr.span).is_some(),
            Form::Macro { name, .. } => {
                WORDS.macro_role(self.source(*name)).is_some_and(reads)
                    || self.clock_variable(*name).is_some()
            }
            _ => false,
        }
    }

    /// Whether it is a read of the clock, at most with a cast.
    pub(super) fn is_present(&self, expr: &Expr) -> bool {
        self.is_clock(expr)
            || matches!(&expr.form, Form::Cast { value, .. } if self.is_present(value))
    }

    pub(super) fn has_clock(&self, expr: &Expr) -> bool {
        expr.descendants().any(|it| self.is_clock(it))
    }

    pub(super) fn has_hole(&self, expr: &Expr) -> bool {
        expr.descendants().any(Expr::is_hole)
    }

    pub(super) fn clock_literal(&self, expr: &Expr) -> Option<&'static str> {
        match expr.form {
            Form::Text(content) => WORDS.clock_literal(self.source(content)),
            // PostgreSQL prints `current_date` in old definitions as `'now'::text::date`.
            Form::Cast { ref value, to } if self.spells(to, "text") => self.clock_literal(value),
            Form::Group(ref clauses) => match &clauses
                .iter()
                .flat_map(|it| it.parts())
                .take(2)
                .collect::<Vec<_>>()[..]
            {
                [only] if matches!(only.form, Form::Cast { .. }) => self.clock_literal(only),
                _ => None,
            },
            _ => None,
        }
    }

    /// `'today'` made into a date is a call of the type's function.
    fn dated_literal(
        &mut self,
        literal: &Expr,
        to: &str,
        span: Span,
        column: Option<Span>,
    ) -> Option<NodeId> {
        let word = self.clock_literal(literal)?;
        WORDS
            .function(to)
            .find(|it| it.when.value.iter().any(|it| it == word))?;
        let mut arguments = vec![self.leaf(Kind::Text, word, literal.span)];
        if let Some(column) = column {
            let name = self.leaf(Kind::Text, self.source(column), literal.span);
            arguments.push(self.node(Kind::Named, "column", literal.span, &[name]));
        }
        Some(self.node(Kind::Call, &format!("{SQL}.{to}"), span, &arguments))
    }

    /// Parts that values flow through. In `IF(@day IS NULL, now(), @day)` they are a default.
    pub(super) fn alternatives(
        &mut self,
        span: Span,
        parts: impl Iterator<Item = &'d Expr> + Clone,
    ) -> Option<NodeId> {
        let nodes: Vec<NodeId> = parts.clone().filter_map(|it| self.value(it)).collect();
        let whole = self.around(span, &nodes)?;
        let has_null = parts.clone().any(|it| self.spells(it.span, "null"));
        let mut holes = parts.filter(|it| it.is_hole());
        match (holes.next(), holes.next()) {
            (Some(tested), Some(used))
                if has_null
                    && self.source(tested.span) == self.source(used.span)
                    && self.is_setting(used) =>
            {
                Some(self.clause_call("overridable", whole))
            }
            _ => Some(whole),
        }
    }

    fn is_setting(&self, expr: &Expr) -> bool {
        match expr.form {
            Form::Parameter { is_named } => is_named && !self.is_local(expr.span),
            Form::Macro { name, .. } => WORDS.is_setting(self.source(name)),
            // A template's free variables are what its caller sets.
            Form::Name => !self.is_clock(expr) && self.variable(expr.span).is_none(),
            _ => false,
        }
    }

    /// `default`, as the value that is taken when `preferred` is not given.
    fn default_for(&mut self, preferred: &'d Expr, default: NodeId) -> NodeId {
        if self.is_setting(preferred) {
            return self.clause_call("overridable", default);
        }
        // Two arms may each be the other's default. Hiding the arms while the preferred value is
        // lowered keeps this from recursing for ever.
        let bodies = std::mem::take(&mut self.bodies);
        let value = self.value(preferred);
        self.bodies = bodies;
        let value = value.unwrap_or_else(|| self.placeholder(preferred));
        let span = self.builder.get(default).span();
        self.builder.node(Kind::Fallback, span, &[value, default])
    }

    /// In T-SQL's `EXEC load @day = @today`, an equation passes an argument by name.
    fn is_in_exec(&self) -> bool {
        let mut parts = self.context.statement.iter().flat_map(|it| it.parts());
        let is_exec = |it: &Expr| is_one_of(self.source(it.span), "exec execute");
        !self.context.is_condition && parts.next().is_some_and(is_exec)
    }

    fn binary(
        &mut self,
        whole: &'d Expr,
        operator: Operator,
        left: &'d Expr,
        right: &'d Expr,
    ) -> Option<NodeId> {
        if operator == Operator::Equal
            && !self.context.is_condition
            && let Some(option) = self.option(whole)
        {
            return Some(option);
        }
        if operator == Operator::Equal && self.is_in_exec() {
            let name = self.variable_name(left.span);
            let argument = self.value(right)?;
            let argument = self.node(Kind::Named, name, whole.span, &[argument]);
            return Some(self.node(Kind::Call, &format!("{SQL}.exec"), whole.span, &[argument]));
        }
        let values = match operator {
            Operator::Equal => [self.value(left), self.equated(right, left)],
            _ => [self.temporal(left), self.temporal(right)],
        };
        if values == [None, None] {
            return None;
        }
        if let [Some(first), Some(second)] = values {
            if matches!(
                operator,
                Operator::Less | Operator::Greater | Operator::Equal
            ) {
                return self.compare_each_with_data(whole, operator, [first, second]);
            }
            // The days from today to the end of its month depend on the date, unlike a measured span.
            if self.has_clock(left) && self.has_clock(right) {
                return self.around(whole.span, &[first, second]);
            }
        }
        let is_arithmetic = matches!(operator, Operator::Add | Operator::Subtract);
        let first = values[0].unwrap_or_else(|| self.operand(left, is_arithmetic));
        let second = match values[1] {
            Some(value) if is_arithmetic && right.is_hole() => {
                self.node(Kind::Operator(Operator::Scale), "", right.span, &[value])
            }
            Some(value) => value,
            None => self.operand(right, is_arithmetic),
        };
        Some(self.node(Kind::Operator(operator), "", whole.span, &[first, second]))
    }

    /// The right side of `=`. Whether `'today'` is a date there depends on the column's type, so
    /// the call names the column for its model to ask about.
    fn equated(&mut self, value: &'d Expr, other: &Expr) -> Option<NodeId> {
        let dated = (other.column())
            .and_then(|it| self.dated_literal(value, "timestamp", value.span, Some(it)));
        dated.or_else(|| self.value(value))
    }

    /// Compares two times as two separate tests, each against unknown data. As one comparison they
    /// would look like elapsed time, which a query never measures.
    fn compare_each_with_data(
        &mut self,
        whole: &'d Expr,
        operator: Operator,
        [first, second]: [NodeId; 2],
    ) -> Option<NodeId> {
        let [left, right] = [0, 1].map(|it| self.leaf(Kind::Opaque, "", whole.operands()[it].span));
        let sides = [[first, right], [left, second]];
        let sides = sides.map(|it| self.node(Kind::Operator(operator), "", whole.span, &it));
        self.around(whole.span, &sides)
    }

    /// A value where a time is expected, so that `'today'` is one.
    pub(super) fn temporal(&mut self, expr: &'d Expr) -> Option<NodeId> {
        let literal = self.dated_literal(expr, "timestamp", expr.span, None);
        literal.or_else(|| self.within(|it| it.is_scalar = true, |this| this.value(expr)))
    }

    fn between(&mut self, span: Span, [subject, low, high]: &'d [Expr; 3]) -> Option<NodeId> {
        let mut nodes = Vec::new();
        // The lower bound comes last, because the last read in a condition leads its finding.
        let tests = [
            (subject, high, Operator::Less),
            (high, subject, Operator::Greater),
            (low, subject, Operator::Less),
        ];
        for (side, other, operator) in tests {
            if let Some(value) = self.temporal(side) {
                let other = self.operand(other, false);
                nodes.push(self.node(Kind::Operator(operator), "", span, &[value, other]));
            }
        }
        self.around(span, &nodes)
    }

    /// What a time is combined or compared with. In SQL even a constant there selects data.
    pub(super) fn operand(&mut self, expr: &'d Expr, is_arithmetic: bool) -> NodeId {
        let is_amount = || expr.descendants().all(|it| it.column().is_none());
        match expr.form {
            Form::Word { name, .. } if is_arithmetic && self.is_declared_interval(name) => {
                self.leaf(Kind::Number, "", expr.span)
            }
            Form::Word { .. } => self.placeholder(expr),
            Form::Amount { .. } if is_arithmetic => self.placeholder(expr),
            _ if is_arithmetic && is_amount() => self.leaf(Kind::Number, "", expr.span),
            _ => self.leaf(Kind::Opaque, "", expr.span),
        }
    }

    /// A node for an expression that no clock is in.
    pub(super) fn placeholder(&mut self, expr: &'d Expr) -> NodeId {
        // Column names in a SQL file describe the data and not what the job does, so they are kept
        // only in an `UPDATE` or in a program's string.
        let keeps_name = !self.is_file() || self.context.verb == Some(ClauseKind::Update);
        match expr.form {
            Form::Amount { is_negative, .. } => {
                self.leaf(Kind::Number, if is_negative { "-" } else { "" }, expr.span)
            }
            Form::Constant | Form::Parameter { .. } => self.leaf(Kind::Number, "", expr.span),
            Form::Word { name, .. } if keeps_name => {
                self.leaf(Kind::Opaque, self.source(name), expr.span)
            }
            _ => self.leaf(Kind::Opaque, "", expr.span),
        }
    }

    /// A value as a model's `value` condition reads it.
    pub(super) fn literal(&mut self, expr: &Expr) -> NodeId {
        let text = match expr.form {
            Form::Text(content) => self.clock_literal(expr).unwrap_or(self.source(content)),
            Form::Constant => self.source(expr.span),
            Form::Word { name, .. } | Form::Keyword(name, _) => self.source(name),
            _ => "",
        };
        self.leaf(Kind::Text, text, expr.span)
    }
}
