//! What the rest of a script or procedure says about one of its variables or statements.

use rustc_hash::FxHashSet;

use super::Emitter;
use super::mentions::{Mentions, first_word};
use super::outline::is_one_of;
use crate::catalog::Role;
use crate::ir::{Operator, Span};
use crate::lower::sql::syntax::{Clause, ClauseKind, Expr, Form, Item};

impl<'d> Emitter<'_, 'd> {
    /// Whether T-SQL declares the variable, and the file names it only to set it.
    ///
    /// A mention in a string counts, for dynamic SQL. MySQL's `@day` is never declared and outlives
    /// its file. A template, an included file or a file of nothing but settings has readers elsewhere.
    pub(super) fn is_never_read(&self, variable: Span) -> bool {
        let name = self.source(variable);
        let may_be_local = name.starts_with('@') && self.is_file();
        if !may_be_local || !self.mentions().is_whole || !self.changes_tables() {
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
        declarations > 0 && self.mentions().count_marked(&name[1..]) == declarations + assignments
    }

    /// Whether the script declares the variable, and has put nothing from outside into it so far.
    pub(super) fn is_local(&self, variable: Span) -> bool {
        use ClauseKind::*;
        let is_routine = |it: &Expr| is_one_of(self.source(it.span), "procedure proc function");
        let mut locals = FxHashSet::default();
        let mut clauses = self.top_clauses().peekable();
        while let Some(clause) = clauses.next_if(|it| it.span.start <= variable.start) {
            match clause.kind {
                Define if clause.parts().any(is_routine) => locals.clear(),
                Select if clauses.peek().is_some_and(|it| it.kind == From) => {}
                Declare | Fragment | Set | Select => {
                    let items = clause.items.iter();
                    for item in items.take_while(|it| it.span().end <= variable.start) {
                        self.track_local(clause.kind, item, &mut locals);
                    }
                }
                _ => {}
            }
        }
        locals.contains(&self.carrier_key(variable))
    }

    /// Adds a variable that the item declares, and removes one that it fills from outside.
    fn track_local(&self, kind: ClauseKind, item: &Item, locals: &mut FxHashSet<String>) {
        let is_equation = |it: &&Expr| matches!(it.form, Form::Binary(Operator::Equal, _));
        let equation = item.parts.iter().find(is_equation).map(Expr::operands);
        // PL/pgSQL has one `DECLARE` before all its variables.
        let declares = kind == ClauseKind::Declare
            || kind == ClauseKind::Fragment && item.parts.get(1).is_some_and(|it| self.is_type(it));
        let (target, value) = match equation {
            Some(pair) if declares => (&item.parts[0], &pair[1..]),
            Some(pair) => (&pair[0], &pair[1..]),
            None if declares => (&item.parts[0], item.parts.get(2..).unwrap_or_default()),
            None => return,
        };
        let key = self.carrier_key(target.span);
        if declares {
            locals.insert(key.clone());
        }
        let is_from_outside = |it: &Expr| match it.form {
            // T-SQL's variables have a mark, so a word there is none.
            Form::Word { .. } if key.starts_with('@') || self.is_clock(it) => false,
            Form::Word { .. } | Form::Parameter { .. } => {
                !locals.contains(&self.carrier_key(it.span))
            }
            _ => it.is_hole() || self.role(it) == Some(Role::Setting),
        };
        let parts = || value.iter().flat_map(Expr::descendants);
        let reads_table = (parts().flat_map(Expr::clauses)).any(|it| it.kind == ClauseKind::From);
        // The text may have sqlcmd's `'$(day)'` or a shell's `'${day}'`.
        let is_substituted = self.source(item.span()).contains(['$', '{']);
        if !reads_table && (is_substituted || parts().any(is_from_outside)) {
            locals.remove(&key);
        }
    }

    pub(super) fn may_be_variable(&self, name: Span) -> bool {
        (self.mentions()).may_be_variable(self.source(name), name.start as usize)
    }

    fn mentions(&self) -> &Mentions {
        self.mentions.get_or_init(|| Mentions::new(self.text))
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
