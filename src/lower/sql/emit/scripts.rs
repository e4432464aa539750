//! What the rest of a script or procedure says about one of its variables or statements.

use super::Emitter;
use super::outline::is_one_of;
use crate::ir::{Operator, Span};
use crate::lower::sql::syntax::{Clause, ClauseKind, Expr, Form, Item};

impl<'d> Emitter<'_, 'd> {
    /// Whether T-SQL declares the variable, and the file names it only to set it.
    ///
    /// A mention in a string counts, for dynamic SQL. MySQL's `@day` is never declared and outlives
    /// its file. A template, an included file or a file of nothing but settings has readers elsewhere.
    pub(super) fn is_never_read(&self, variable: Span) -> bool {
        let name = self.source(variable);
        let is_whole = self.is_file() && !self.text.contains('{') && !self.text.contains(":r ");
        if !name.starts_with('@') || !is_whole || !self.changes_tables() {
            return false;
        }
        let sets = |item: &&Item| {
            let first = &item.parts[0];
            let is_equation = matches!(first.form, Form::Binary(Operator::Equal, _));
            is_equation && self.spells(first.operands()[0].span, name)
        };
        let (mut declarations, mut assignments) = (0, 0);
        for clause in self.top_clauses() {
            let items = clause.items.iter();
            match clause.kind {
                ClauseKind::Declare => {
                    declarations += items
                        .filter(|it| self.spells(it.parts[0].span, name))
                        .count();
                }
                ClauseKind::Set | ClauseKind::Select => assignments += items.filter(sets).count(),
                _ => {}
            }
        }
        let marked = self
            .text
            .match_indices('@')
            .map(|it| &self.text[it.0 + 1..]);
        let mentions = marked.filter(|it| first_word(it).eq_ignore_ascii_case(&name[1..]));
        declarations > 0 && mentions.count() == declarations + assignments
    }

    /// Whether a variable, a parameter or a column of this name has the type `interval`.
    pub(super) fn is_declared_interval(&self, name: Span) -> bool {
        let heads = self
            .top_clauses()
            .filter(|it| it.kind == ClauseKind::Define);
        let lists = heads.flat_map(Clause::parts).flat_map(Expr::clauses);
        let declarations = (self.top_clauses().chain(lists))
            .filter(|it| matches!(it.kind, ClauseKind::Declare | ClauseKind::Fragment));
        let mut pairs = declarations
            .flat_map(|it| &it.items)
            .flat_map(|it| it.parts.windows(2).take(2));
        pairs.any(|pair| {
            self.spells(pair[0].span, self.source(name))
                && is_one_of(first_word(self.source(pair[1].span)), "interval")
        })
    }

    /// Whether the statement only prints a sentence between the steps of a load, as MySQL's
    /// `SELECT CONCAT(@started, ': writing rows')` does.
    pub(super) fn is_message(&self, statement: &[Clause]) -> bool {
        let [start, select] = statement else {
            return false;
        };
        let [item] = &select.items[..] else {
            return false;
        };
        let texts = || {
            select.descendants().filter_map(|it| match it.form {
                Form::Text(content) => Some(self.source(content)),
                _ => None,
            })
        };
        // Neither a format such as `%Y-%m-%d %H`, nor a piece of a query.
        let is_prose = |text: &str| {
            let is_word = |it: &str| it.len() > 4 && it.chars().all(char::is_alphabetic);
            text.contains(' ') && text.split([' ', ':']).any(is_word)
        };
        let is_code = |text: &str| {
            text.contains(['=', '<', '>', ';', '\''])
                || text
                    .split(' ')
                    .any(|it| is_one_of(it, "select where between call exec"))
        };
        (start.kind, select.kind) == (ClauseKind::Fragment, ClauseKind::Select)
            && std::ptr::eq(statement, self.context.statement)
            && self.is_file()
            && item.alias.is_none()
            && matches!(&item.parts[..], [only] if self.is_concatenation(only))
            && texts().any(is_prose)
            && !texts().any(is_code)
            && select.descendants().all(|it| it.clauses().len() <= 1)
            && self.changes_tables()
    }

    fn is_concatenation(&self, expr: &Expr) -> bool {
        match expr.form {
            Form::Call { name, .. } => self.spells(name, "concat"),
            ref form => matches!(form, Form::Binary(Operator::Add, _)),
        }
    }

    fn changes_tables(&self) -> bool {
        use ClauseKind::*;
        (self.top_clauses()).any(|it| matches!(it.kind, Insert | Replace | Update | Delete | Merge))
    }

    fn top_clauses(&self) -> impl Iterator<Item = &'d Clause> + use<'d> {
        let body = self.bodies.last().copied();
        body.into_iter().flat_map(|it| &it.clauses)
    }
}

fn first_word(text: &str) -> &str {
    let mut words = text.split(|it: char| !it.is_alphanumeric() && it != '_');
    words.next().unwrap_or_default()
}
