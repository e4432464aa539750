//! The terms of an expression: columns, parameters, clocks and subqueries.

use super::{Outliner, holds_query, is_one_of};
use crate::catalog::Role;
use crate::ir::statement::{KeyKind, QueryId, Rows, Source, Term, TermKind, Value};
use crate::ir::{Operator, Span};
use crate::lower::sql::emit::QUOTES;
use crate::lower::sql::syntax::{Body, Clause, ClauseKind, Expr, Form};

impl<'d> Outliner<'_, '_, 'd> {
    /// Collects the terms of `parts`. Any windows and filters among them are added to `query`.
    pub(super) fn value(
        &mut self,
        parts: impl IntoIterator<Item = &'d Expr>,
        query: QueryId,
    ) -> Value {
        let mut terms = Vec::new();
        let mut span: Option<Span> = None;
        let mut is_copy = false;
        for part in parts {
            is_copy |= span.is_none() && self.is_copy(part);
            span = Some(span.map_or(part.span, |it| it.to(part.span)));
            self.add_terms(part, query, &mut terms);
        }
        let span = span.map(|it| self.emitter.place(it)).unwrap_or_default();
        Value {
            span,
            terms,
            is_copy,
        }
    }

    fn is_copy(&self, expr: &Expr) -> bool {
        match &expr.form {
            Form::Word { .. } | Form::Parameter { .. } | Form::Group(_) => true,
            Form::Cast { value, .. } => self.is_copy(value),
            Form::Call { clauses, .. } if self.emitter.role(expr) == Some(Role::Fallback) => {
                (clauses.iter().flat_map(Clause::parts).take(1)).any(|it| self.is_copy(it))
            }
            // MySQL's name for a column of the incoming row.
            _ => self.is_word(expr, "values"),
        }
    }

    pub(super) fn query_term(&mut self, id: QueryId) -> Term {
        let is_greatest = self
            .query(id)
            .outputs
            .iter()
            .any(|it| it.value.has_greatest());
        Term {
            is_greatest,
            ..Term::new(TermKind::Query(id), "")
        }
    }

    fn add_terms(&mut self, expr: &'d Expr, query: QueryId, terms: &mut Vec<Term>) {
        if self.emitter.is_clock(expr) {
            terms.push(Term::new(TermKind::Clock, ""));
            if expr.column().is_some() {
                return;
            }
        }
        let role = self.emitter.role(expr);
        let before = terms.len();
        match &expr.form {
            Form::Word { name, .. } => {
                let (start, end) = (expr.span.start, name.start);
                let mut before = self.text(Span { start, end }).rsplit('.').skip(1);
                let qualifier = before.next().unwrap_or_default().trim_matches(QUOTES);
                terms.push(Term {
                    qualifier: qualifier.into(),
                    ..Term::new(TermKind::Column, self.text(*name))
                });
            }
            Form::Parameter { is_named } => terms.extend(self.parameter(expr.span, *is_named)),
            Form::Text(content) if self.host.is_some() => self.quoted_parameters(*content, terms),
            // Hive and Spark put a variable into a string: `'${run_date}'`.
            Form::Text(content) if self.text(*content).starts_with("${") => {
                terms.extend(self.parameter(*content, true));
            }
            Form::Sql(_) => self.template_terms(expr, terms),
            Form::Call { .. } | Form::Group(_) if holds_query(expr) => {
                let inner = self.new_query(None, Some(query));
                self.clauses(expr.clauses(), inner);
                // `EXISTS (SELECT * ..)` reads no column, unless an `EXCEPT` compares the rows.
                let mut selects = expr
                    .clauses()
                    .iter()
                    .filter(|it| it.kind == ClauseKind::Select);
                if self.is_word(expr, "exists") && selects.nth(1).is_none() {
                    self.query(inner).outputs.retain(|it| !it.is_star());
                }
                terms.push(self.query_term(inner));
            }
            Form::Call { name, clauses } => {
                let first = terms.len();
                self.call(self.text(*name), clauses, query, terms);
                match role {
                    Some(Role::Between) => mark_lag(&mut terms[first..]),
                    Some(Role::Reject) => terms.push(Term::new(TermKind::Failure, "")),
                    _ => {}
                }
            }
            Form::Binary(
                operator @ (Operator::Less | Operator::Greater | Operator::Subtract),
                pair,
            ) => {
                let first = terms.len();
                pair.iter().for_each(|it| self.add_terms(it, query, terms));
                mark_lag(&mut terms[first..]);
                if *operator != Operator::Subtract {
                    terms.push(Term::new(TermKind::Ordering, ""));
                }
            }
            Form::Keyword(name, value) => {
                self.given_to(Some(self.text(*name)), |this| {
                    this.add_terms(value, query, terms)
                });
            }
            Form::Group(clauses) => self.call("", clauses, query, terms),
            // A macro that is given a table reads it.
            _ if self.reference(expr).is_some() => {
                let (rows, alias) = (Rows::Table(self.table(expr)), Box::default());
                let given = self.new_query(None, None);
                self.query(given).sources.push(Source { rows, alias });
            }
            form => {
                let name = match form {
                    Form::Name => Some(expr.span),
                    Form::Macro { name, .. } | Form::Dispatch { name, .. } => Some(*name),
                    _ => None,
                };
                terms.extend(name.map(|it| Term::new(TermKind::Template, self.text(it))));
                for operand in expr.operands() {
                    self.add_terms(operand, query, terms);
                }
            }
        }
        terms.extend(self.setting(expr));
        if terms.len() > before {
            terms.extend(self.shift(expr));
        }
    }

    fn call(&mut self, name: &str, clauses: &'d [Clause], query: QueryId, terms: &mut Vec<Term>) {
        let first = terms.len();
        for clause in clauses {
            match clause.kind {
                ClauseKind::OrderBy => self.arrangement(clause, query, true),
                ClauseKind::Where => self.conditions(clause, query),
                _ => {
                    // `day` in `date_trunc(day, placed_at)` and `extract(day from placed_at)`.
                    let has_unit =
                        !name.is_empty() && (clause.items.len() > 1 || clauses.len() > 1);
                    let is_unit = |it: &Expr| it.column().is_some() && self.emitter.is_unit(it);
                    let unit =
                        (clause.items.iter()).position(|it| has_unit && is_unit(&it.parts[0]));
                    for (index, item) in clause.items.iter().enumerate() {
                        if index == 1 && is_one_of(name, "argmax argmin arg_max max_by min_by") {
                            self.key(KeyKind::Rank, &item.parts[0], query);
                        } else if Some(index) != unit || !is_about_time(name) {
                            (item.parts.iter()).for_each(|it| self.add_terms(it, query, terms));
                        }
                    }
                }
            }
        }
        if name.eq_ignore_ascii_case("max") {
            (terms[first..].iter_mut()).for_each(|it| it.is_greatest = true);
        } else if name.eq_ignore_ascii_case("min") {
            (terms[first..].iter_mut()).for_each(|it| it.is_least = true);
        } else if name.eq_ignore_ascii_case("greatest") {
            terms.push(Term::new(TermKind::Ordering, ""));
        }
    }

    fn parameter(&self, span: Span, is_named: bool) -> Option<Term> {
        let written = self.text(span);
        if is_named {
            let name = written.strip_suffix(")s").unwrap_or(written);
            let name = name.trim_matches(['@', '$', ':', '%', '(', '{', '}', '\'']);
            return Some(Term::new(TermKind::Named, name));
        }
        let number = written.trim_matches(['$', '?', '{', '}']).parse::<usize>();
        let kind = match number {
            Ok(number) if written.starts_with('{') => TermKind::Hole(number, None),
            Ok(number) => TermKind::Bound(number.saturating_sub(1)),
            Err(_) => self.placeholder_at(span.start)?,
        };
        Some(Term::new(kind, ""))
    }

    fn placeholder_at(&self, at: u32) -> Option<TermKind> {
        let [bound, holes] = &self.placeholders;
        if let Ok(position) = bound.binary_search(&at) {
            return Some(TermKind::Bound(position));
        }
        let position = holes.binary_search(&at).ok()?;
        let joined = self.host?.holes;
        let value = joined.binary_search_by_key(&at, |it| it.0).ok();
        Some(TermKind::Hole(position, value.map(|it| joined[it].1)))
    }

    /// A program also puts values between quotes: `'{}'`, `'%s'` and `'{day}'`.
    fn quoted_parameters(&self, content: Span, terms: &mut Vec<Term>) {
        let text = self.text(content);
        for (offset, _) in text.match_indices(['{', '%']) {
            let kind = self.placeholder_at(content.start + offset as u32);
            let name = (text[offset + 1..]
                .trim_start_matches('(')
                .split_once(['}', ')']))
            .map(|it| it.0)
            .filter(|it| !it.is_empty() && it.chars().all(|it| it.is_alphanumeric() || it == '_'));
            let named = name.map(|it| Term::new(TermKind::Named, it));
            terms.extend(kind.map(|it| Term::new(it, "")).or(named));
        }
    }

    /// Finds the parameters that only their order tells apart.
    pub(super) fn number_placeholders(&mut self, body: &Body) {
        let mut found: [Vec<u32>; 2] = Default::default();
        for expr in body.clauses.iter().flat_map(Clause::descendants) {
            let (text, start) = (self.text(expr.span), expr.span.start);
            let marks: &[&str] = match expr.form {
                Form::Parameter { .. } if text.len() <= 2 && text != "?1" => {
                    &["?", "%s", "%d", "{}"]
                }
                Form::Text(_) | Form::Word { is_bare: false, .. } => &["%s", "{}"],
                _ => continue,
            };
            for mark in marks {
                let offsets = text.match_indices(mark).map(|it| start + it.0 as u32);
                found[usize::from(*mark == "{}")].extend(offsets);
            }
        }
        found.iter_mut().for_each(|it| it.sort_unstable());
        self.placeholders = found;
    }
}

/// In `now() - max(loaded_at)`, or a comparison of the two, the clock only measures lag.
fn mark_lag(terms: &mut [Term]) {
    if terms.iter().any(|it| it.is_greatest) {
        let clocks = terms
            .iter_mut()
            .filter(|it| it.kind == TermKind::Clock && !it.is_greatest);
        clocks.for_each(|it| it.kind = TermKind::Lag);
    }
}

/// Whether a function of this name may take a unit of time, as `coalesce(day, 0)` does not.
fn is_about_time(function: &str) -> bool {
    let function = function.to_ascii_lowercase();
    ["trunc", "add", "diff", "part", "extract", "sub", "last_day"]
        .iter()
        .any(|it| function.contains(it))
}
