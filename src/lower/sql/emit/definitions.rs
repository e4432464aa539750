//! Assignments, variables, options and the definitions of tables.

use super::outline::is_one_of;
use super::{Carrier, Emitter};
use crate::catalog::Fact;
use crate::ir::{Kind, NodeId, Operator, Span};
use crate::limits;
use crate::lower::sql::syntax::{Clause, ClauseKind, Expr, Form, Item};
use crate::lower::sql::words::{SQL, WORDS};

impl<'d> Emitter<'_, 'd> {
    /// The variable in `@day date = ..`, `day constant date := ..` or `day date default ..`.
    pub(super) fn declared(&self, item: &'d Item) -> Option<&'d Expr> {
        let mut pairs = item.parts.iter().take(3).zip(&item.parts[1..]);
        let (variable, _) = pairs.find(|(variable, next)| {
            matches!(variable.form, Form::Parameter { .. })
                || matches!(variable.form, Form::Word { .. }) && self.is_type(next)
        })?;
        let has_value = |it: &Expr| {
            matches!(it.form, Form::Binary(Operator::Equal, _)) || self.spells(it.span, "default")
        };
        let is_after = |it: &&Expr| it.span.start > variable.span.start;
        (item.parts.iter().filter(is_after).any(has_value)).then_some(variable)
    }

    /// Whether the part is a type's name, with or without `= value` after it.
    pub(super) fn is_type(&self, part: &Expr) -> bool {
        match part.operands().first().unwrap_or(part).form {
            Form::Word { name, .. } | Form::Call { name, .. } => {
                WORDS.is_listed(Fact::TypeWords, &self.lowercase(name))
            }
            _ => false,
        }
    }

    /// `name := value`, or `NEW.name = value` in a trigger.
    pub(super) fn is_assignment(&self, part: &Expr) -> bool {
        let Form::Binary(Operator::Equal, pair) = &part.form else {
            return false;
        };
        self.gap(pair[0].span, pair[1].span).contains(":=")
            || self.lowercase(pair[0].span).starts_with("new.")
    }

    /// `column = value`, or a variable's declaration.
    pub(super) fn assignment(&mut self, item: &'d Item) -> Option<NodeId> {
        let is_equation = |it: &Expr| matches!(it.form, Form::Binary(Operator::Equal, _));
        let (target, parts): (&Expr, Vec<&Expr>) = match item.parts.iter().position(is_equation) {
            Some(index) => {
                if let Some(option) = self.option(&item.parts[index]) {
                    return Some(option);
                }
                let pair = item.parts[index].operands();
                let target = self.declared(item).unwrap_or(&pair[0]);
                (
                    target,
                    pair[1..].iter().chain(&item.parts[index + 1..]).collect(),
                )
            }
            None if item.parts.len() == 1 => {
                let value = self.value(&item.parts[0])?;
                return Some(self.write_call(value));
            }
            None => {
                let target = self.declared(item).unwrap_or(&item.parts[0]);
                (target, item.parts[1..].iter().collect())
            }
        };
        let name = target.column().unwrap_or(target.span);
        let alias = Some(self.variable_name(name));
        // `SET @text = @text + ..` does not yet put the variable to use.
        let own = self.carriers.get(&self.carrier_key(name));
        let unread =
            own.and_then(|own| self.unread.iter().find(|it| it.0 == own.variable).copied());
        let value = self.within(
            |it| (it.is_scalar, it.alias) = (true, alias),
            |this| this.values(parts),
        )?;
        self.unread
            .extend(unread.filter(|it| !self.unread.contains(it)));
        if self.is_missing_parameter(target.span) && !self.is_local(target.span) {
            return Some(self.clause_call("overridable", value));
        }
        let is_column = self.source(target.span).contains('.')
            || self.context.verb.is_some_and(|it| {
                matches!(
                    it,
                    ClauseKind::Update | ClauseKind::Conflict | ClauseKind::DuplicateKey
                )
            });
        if !is_column && (self.is_read_later(name, false) || self.is_never_read(name)) {
            return Some(self.carry(name, value, false));
        }
        let value = self.named(alias, item.span(), value);
        Some(self.write_call(value))
    }

    /// Whether the head of the nearest procedure before a name lists it, and no second time. Beside
    /// another time, a default should follow from that one.
    pub(super) fn is_routines_parameter(&self, name: Span) -> bool {
        let is_apart = |it: char| !it.is_alphanumeric() && it != '_';
        let before = self.gap(Span::default(), name).rsplit(is_apart);
        let (mut is_listed, mut times) = (false, 0);
        for word in before
            .filter(|it| !it.is_empty())
            .take(limits::ROUTINE_WORDS)
        {
            match word {
                _ if is_one_of(word, "procedure proc") => return is_listed && times <= 1,
                _ if is_one_of(word, "begin declare as is") => (is_listed, times) = (false, 0),
                _ if is_one_of(word, "date datetime timestamp timestamptz") => times += 1,
                _ => is_listed |= word.eq_ignore_ascii_case(self.source(name)),
            }
        }
        false
    }

    /// Whether the target stands as in `IF @day IS NULL SET @day = ..`, and is named only once before
    /// that in its routine, which is in the list of parameters.
    fn is_missing_parameter(&self, target: Span) -> bool {
        let is_apart = |it: char| it.is_whitespace() || "(),;".contains(it);
        let before = self.gap(Span::default(), target).rsplit(is_apart);
        let mut words =
            (before.filter(|it| !it.is_empty())).skip_while(|it| is_one_of(it, "set then begin"));
        let name = self.source(target);
        let is_tested = ["null", "is", name, "if"].into_iter().all(|wanted| {
            words
                .next()
                .is_some_and(|it| it.eq_ignore_ascii_case(wanted))
        });
        let routine = words.take_while(|it| !is_one_of(it, "procedure proc function"));
        is_tested && routine.filter(|it| it.eq_ignore_ascii_case(name)).count() == 1
    }

    /// Whether the column or variable is named again further on. With `only_conditions`, only a
    /// `WHERE` or an `ON` counts.
    pub(super) fn is_read_later(&self, name: Span, only_conditions: bool) -> bool {
        let wanted = self.variable_name(name);
        let is_read = |it: &Expr| {
            let read = it.column().unwrap_or(it.span);
            matches!(it.form, Form::Word { .. } | Form::Parameter { .. })
                && read.start > name.end
                && self.variable_name(read).eq_ignore_ascii_case(wanted)
        };
        let top = self.bodies.last().into_iter().flat_map(|it| &it.clauses);
        let inner = (top.clone().flat_map(Clause::descendants)).flat_map(Expr::clauses);
        let mut counted = (top.chain(inner))
            .filter(|it| !only_conditions || matches!(it.kind, ClauseKind::Where | ClauseKind::On));
        counted.any(|clause| clause.descendants().any(is_read))
    }

    pub(super) fn variable_name(&self, span: Span) -> &'d str {
        self.source(span).trim_start_matches(['@', '$', ':'])
    }

    /// `@day` is never the column `day`, while `:day` and `$day` may be declared without their marks.
    pub(super) fn carrier_key(&self, span: Span) -> String {
        let name = self.source(span).trim_start_matches(['$', ':']);
        name.to_ascii_lowercase()
    }

    pub(super) fn carry(&mut self, name: Span, value: NodeId, is_column: bool) -> NodeId {
        let spelled = self.variable_name(name);
        let known = self.carriers.get(&self.carrier_key(name)).copied();
        let variable = match known {
            Some(known) => known.variable,
            None => self.builder.variable(spelled, Vec::new()),
        };
        if known.is_none() && !is_column && !self.is_never_read(name) {
            self.unread.push((variable, name));
        }
        let carrier = Carrier {
            variable,
            is_column,
        };
        self.carriers.insert(self.carrier_key(name), carrier);
        self.assign(variable, name, value)
    }

    /// A variable that is named again, but in syntax that was not understood, counts as written.
    pub(super) fn hidden_reads(&mut self) -> Vec<NodeId> {
        let unread = std::mem::take(&mut self.unread).into_iter();
        let writes = unread.map(|(variable, name)| {
            let read = self.leaf(Kind::Local(variable), "", name);
            let value = self.named(Some(self.variable_name(name)), name, read);
            self.write_call(value)
        });
        writes.collect()
    }

    /// The read of a variable or column that was given a time earlier in the text.
    pub(super) fn carried(&mut self, name: Span, whole: Span) -> Option<NodeId> {
        if self.carriers.is_empty() && self.columns.is_empty() {
            return None;
        }
        let key = self.carrier_key(name);
        if self.columns.has(&key) && !self.context.is_scalar {
            let read = self.column_read(name)?;
            let is_lookup = self.word_before(whole).eq_ignore_ascii_case("of");
            return Some(self.clause_call(if is_lookup { "as_of" } else { "window" }, read));
        }
        let carrier = self
            .carriers
            .get(&key)
            .filter(|it| !it.is_column || self.context.is_condition)?;
        let variable = carrier.variable;
        self.unread.retain(|it| it.0 != variable);
        Some(self.leaf(Kind::Local(variable), "", whole))
    }

    /// `name = value`, where a model knows the name as a table's or a job's option.
    pub(super) fn option(&mut self, equation: &'d Expr) -> Option<NodeId> {
        let [key, value] = equation.operands() else {
            return None;
        };
        let key = match key.form {
            Form::Text(content) => content,
            Form::Word { .. } => key.span,
            _ => return None,
        };
        let name = format!("option.{}", self.lowercase(key));
        WORDS.function(&name).next()?;
        let value = self.literal(value);
        Some(self.node(
            Kind::Call,
            &format!("{SQL}.{name}"),
            equation.span,
            &[value],
        ))
    }

    /// `CREATE` and `ALTER`. Outside a query, a clock there is a column's default or a constraint.
    pub(super) fn definitions(&mut self, clause: &'d Clause, nodes: &mut Vec<NodeId>) {
        let before = [None].into_iter().chain(clause.parts().map(Some));
        for (part, previous) in clause.parts().zip(before) {
            let word = previous.and_then(Expr::column).map(|it| self.lowercase(it));
            let purpose = match word.as_deref() {
                // `PROCEDURE load(day date DEFAULT current_date)`
                Some("function" | "procedure") => Some("overridable"),
                Some("starts" | "ends") => Some("schedule"),
                _ => None,
            };
            if let Some(purpose) = purpose {
                let value = self.within(|it| it.is_scalar = true, |this| this.value(part));
                nodes.extend(value.map(|it| self.clause_call(purpose, it)));
                continue;
            }
            let is_modelled =
                matches!(part.form, Form::Call { name, .. } if self.is_modelled(name));
            match part.clauses() {
                [list] if !is_modelled && !self.is_constraint(part) => {
                    let table = self.table_name(match part.form {
                        Form::Call { .. } => part,
                        _ => previous.unwrap_or(part),
                    });
                    self.columns.add_table(table);
                    for item in &list.items {
                        self.within(
                            |it| it.target = Some(table),
                            |this| this.column_definition(item, nodes),
                        );
                    }
                }
                _ => nodes.extend(self.definition_part(part)),
            }
        }
    }

    fn column_definition(&mut self, item: &'d Item, nodes: &mut Vec<NodeId>) {
        let name = item.parts[0].column().filter(|_| item.parts.len() > 1);
        if let (Some(name), [column, value]) = (name, &item.parts[..])
            && self
                .gap(column.span, value.span)
                .trim()
                .eq_ignore_ascii_case("as")
            && matches!(value.form, Form::Call { name, .. } if self.spells(name, "proctime"))
        {
            return nodes.extend(self.computed_column(name, value));
        }
        let rest = item.parts.iter().skip(usize::from(name.is_some()));
        let (constraints, others): (Vec<&Expr>, Vec<&Expr>) =
            rest.partition(|it| self.is_constraint(it));
        nodes.extend(
            constraints
                .into_iter()
                .filter_map(|it| self.definition_part(it)),
        );
        if let Some(value) = self.within(|it| it.is_scalar = true, |this| this.values(others)) {
            let value = self.named(name.map(|it| self.source(it)), item.span(), value);
            nodes.push(self.write_call(value));
        }
    }

    fn definition_part(&mut self, part: &'d Expr) -> Option<NodeId> {
        let is_query = part.clauses().len() > 1;
        let value = self.within(|it| it.is_scalar = !is_query, |this| this.value(part))?;
        Some(match self.is_constraint(part) {
            true => self.condition_call(value),
            false => self.write_call(value),
        })
    }

    fn is_constraint(&self, part: &Expr) -> bool {
        matches!(part.form, Form::Call { name, .. } if self.spells(name, "check"))
    }
}
