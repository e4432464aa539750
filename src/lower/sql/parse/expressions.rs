//! Parses SQL expressions. A method that returns `None` has consumed no token.

use super::clauses::{Parser, Piece};
use super::lexer::Lexeme;
use crate::catalog::Fact;
use crate::ir::{Operator, Span};
use crate::limits;
use crate::lower::sql::syntax::{Clause, ClauseKind, Expr, Form, Item};
use crate::lower::sql::words::WORDS;

/// Whether the word stands between expressions and is never one itself.
pub fn is_connective(word: &str) -> bool {
    matches!(
        word,
        "and"
            | "or"
            | "not"
            | "as"
            | "when"
            | "then"
            | "else"
            | "end"
            | "in"
            | "is"
            | "between"
            | "distinct"
            | "union"
            | "all"
            | "into"
            | "default"
            | "return"
            | "do"
    )
}

impl Parser<'_> {
    pub fn comparison(&mut self) -> Option<Expr> {
        let left = self.sum()?;
        if self.peek(0) == "not" && matches!(self.peek(1), "between" | "in" | "like") {
            self.at += 1;
        }
        let operator = match self.peek(0) {
            "<" | "<=" => Operator::Less,
            ">" | ">=" => Operator::Greater,
            "=" | "==" | "!=" | "<>" | ":=" | "in" | "like" => Operator::Equal,
            "between" => return Some(self.between(left)),
            "=>" => {
                self.at += 1;
                let value = self.operand();
                let span = self.since(left.span);
                let form = Form::Keyword(left.span, value.into());
                return Some(Expr { form, span });
            }
            _ => return Some(left),
        };
        self.at += 1;
        Some(Expr::binary(operator, left, self.operand()))
    }

    fn between(&mut self, subject: Expr) -> Expr {
        self.at += 1;
        let low = self.operand();
        self.take("and");
        let high = self.operand();
        let span = self.since(subject.span);
        let form = Form::Between(Box::new([subject, low, high]));
        Expr { form, span }
    }

    /// What follows an operator. A fragment may end without it.
    fn operand(&mut self) -> Expr {
        self.sum().unwrap_or_else(|| self.missing())
    }

    fn missing(&self) -> Expr {
        Expr {
            form: Form::Parameter { is_named: false },
            span: self.pieces[self.at - 1].span,
        }
    }

    fn sum(&mut self) -> Option<Expr> {
        let mut left = self.product()?;
        for _ in 0..limits::SQL_CHAIN {
            let operator = match self.peek(0) {
                "+" => Some(Operator::Add),
                "-" => Some(Operator::Subtract),
                "||" => None,
                _ => break,
            };
            self.at += 1;
            let right = self.product().unwrap_or_else(|| self.missing());
            let span = left.span;
            left = match operator {
                Some(operator) => Expr::binary(operator, left, right),
                None => Expr::other(vec![left, right], span),
            };
        }
        Some(left)
    }

    fn product(&mut self) -> Option<Expr> {
        let mut left = self.postfixed()?;
        for _ in 0..limits::SQL_CHAIN {
            if !matches!(self.peek(0), "*" | "/" | "%") || matches!(self.peek(1), "," | ")") {
                break;
            }
            self.at += 1;
            let right = self.postfixed().unwrap_or_else(|| self.missing());
            left = Expr::binary(Operator::Scale, left, right);
        }
        Some(left)
    }

    fn postfixed(&mut self) -> Option<Expr> {
        let mut value = self.primary()?;
        for _ in 0..limits::SQL_CHAIN {
            let start = value.span;
            let is_word = self.lexeme(1) == Some(Lexeme::Word);
            let is_name = is_word || self.lexeme(1) == Some(Lexeme::Quoted);
            match self.peek(0) {
                "::" if is_word => {
                    let to = self.span(1);
                    self.at += 2;
                    if self.peek(0) == "(" {
                        self.enclosed();
                    }
                    let form = Form::Cast {
                        value: value.into(),
                        to,
                    };
                    let span = self.since(start);
                    value = Expr { form, span };
                }
                "at" if self.peek(1) == "time" && self.peek(2) == "zone" => {
                    self.at += 3;
                    self.primary();
                    value = Expr::other(vec![value], self.since(start));
                }
                // `{catalog}.{schema}.orders`
                "." if !is_name
                    && self.peek(2) == "."
                    && self.lexeme(1) != Some(Lexeme::Symbol) =>
                {
                    self.at += 1;
                    let parts = [value].into_iter().chain(self.primary());
                    value = Expr::other(parts.collect(), start);
                }
                mark @ ("." | ":" | "->") if is_word || is_name && mark == "." => {
                    let name = self.name(1);
                    self.at += 2;
                    let (form, span) = (
                        Form::Word {
                            name,
                            is_bare: false,
                        },
                        name,
                    );
                    value = Expr::other(vec![value, Expr { form, span }], start);
                }
                _ => break,
            }
        }
        Some(value)
    }

    fn primary(&mut self) -> Option<Expr> {
        if let Some(output) = self.pieces.get_mut(self.at)?.output.take() {
            self.at += 1;
            return Some(*output);
        }
        let form = match (self.lexeme(0)?, self.peek(0)) {
            (Lexeme::Word, "null" | "true" | "false") | (Lexeme::Number, _) => Form::Constant,
            (Lexeme::Word, "case") => return self.nested(|this| Some(this.case())),
            (Lexeme::Word, "interval") if self.peek(1) != "," => return self.amount(true),
            (Lexeme::Word, word) if is_connective(word) || self.keyword().is_some() => return None,
            (Lexeme::Word | Lexeme::Quoted, _) => return Some(self.named()),
            (Lexeme::Text, _) => Form::Text(self.name(0)),
            (Lexeme::NamedParameter, _) => Form::Parameter { is_named: true },
            (Lexeme::Placeholder | Lexeme::Output, _) => Form::Parameter { is_named: false },
            (Lexeme::Symbol, "*") => Form::Star,
            (Lexeme::Symbol, "-") => return self.amount(false),
            (Lexeme::Symbol, "(" | "[") => {
                let (clauses, span) = self.enclosed();
                let form = Form::Group(clauses);
                return Some(Expr { form, span });
            }
            (Lexeme::Symbol, _) => return None,
        };
        Some(self.leaf(form))
    }

    /// `INTERVAL n unit` or `-n`.
    fn amount(&mut self, is_interval: bool) -> Option<Expr> {
        self.nested(|this| {
            let start = this.span(0);
            this.at += 1;
            let value = this.primary().unwrap_or_else(|| this.missing());
            let has_unit = match this.lexeme(0) {
                Some(Lexeme::Word) => !is_connective(this.peek(0)) && this.keyword().is_none(),
                lexeme => lexeme == Some(Lexeme::Output),
            };
            this.at += usize::from(is_interval && has_unit);
            let is_negative = !is_interval || matches!(value.form, Form::Amount { .. });
            let (value, span) = (value.into(), this.since(start));
            let form = Form::Amount { value, is_negative };
            Some(Expr { form, span })
        })
    }

    fn case(&mut self) -> Expr {
        let start = self.span(0);
        self.at += 1;
        let mut parts = Vec::new();
        while self.at < self.pieces.len() && !self.take("end") {
            if matches!(self.peek(0), ")" | "]" | ";") || self.keyword().is_some() {
                break;
            }
            self.part(&mut parts);
        }
        Expr::other(parts, self.since(start))
    }

    /// A column, a call, or a literal with its type in front.
    fn named(&mut self) -> Expr {
        let (start, word) = (self.span(0), self.peek(0));
        let mut name = self.name(0);
        let mut is_bare =
            self.lexeme(0) == Some(Lexeme::Word) && !self.is_variable_named_as_clock();
        if word == "ttl" && self.is_time_to_live() {
            return self.time_to_live();
        }
        if word == "current" && matches!(self.peek(1), "date" | "time" | "timestamp") {
            return self.special_register();
        }
        self.at += 1;
        while self.peek(0) == "." && matches!(self.lexeme(1), Some(Lexeme::Word | Lexeme::Quoted)) {
            (name, is_bare) = (self.name(1), false);
            self.at += 2;
        }
        let is_type = matches!(
            word,
            "date" | "time" | "timestamp" | "timestamptz" | "datetime"
        );
        let form = if self.peek(0) == "(" && word == "ttl" && !self.is_definition {
            // CQL's `TTL(column)` only reads what a write has set.
            Form::Group(self.enclosed().0)
        } else if self.peek(0) == "(" {
            let (clauses, _) = self.enclosed();
            // `schema.now()` is the user's own function, so its whole name must match a model.
            call(start.to(name), word, clauses)
        } else if is_type && is_bare && self.lexeme(0) == Some(Lexeme::Text) {
            let text = Form::Text(self.name(0));
            let output = self.pieces[self.at].output.take();
            let literal = Box::new(self.leaf(text));
            let value = output.unwrap_or(literal);
            Form::Cast { value, to: name }
        } else {
            Form::Word { name, is_bare }
        };
        let span = self.since(start);
        Expr { form, span }
    }

    /// Redshift allows `DECLARE current_date timestamp` and `SELECT .. INTO current_date`.
    fn is_variable_named_as_clock(&self) -> bool {
        let is_named = match self.pieces[..self.at].last().map(|it| it.text) {
            Some(";" | "declare") => WORDS.is_listed(Fact::TypeWords, self.peek(1)),
            previous => previous == Some("into"),
        };
        is_named && WORDS.is_listed(Fact::BareWords, self.peek(0))
    }

    /// Db2's `CURRENT DATE`, as a call with no arguments.
    fn special_register(&mut self) -> Expr {
        let span = self.span(0).to(self.span(1));
        self.at += 2;
        let (kind, items) = (ClauseKind::Fragment, Vec::new());
        let clauses = vec![Clause { kind, span, items }];
        let form = Form::Call {
            name: span,
            clauses,
        };
        Expr { form, span }
    }

    /// `USING [TIMESTAMP t AND] TTL n`, or `TTL column + INTERVAL ...` in a definition.
    fn is_time_to_live(&self) -> bool {
        let mut rest = (1..10).map(|it| self.peek(it)).take_while(|it| *it != ",");
        let before = &self.pieces[self.at.saturating_sub(6)..self.at];
        let follows = |word: &str| before.last().is_some_and(|it| it.text == word);
        let is_stamped = |pair: &[Piece]| pair[0].text == "using" && pair[1].text == "timestamp";
        follows("using")
            || follows("and") && before.windows(2).any(is_stamped)
            || self.is_definition && rest.any(|it| it == "interval" || it.starts_with("tointerval"))
    }

    fn time_to_live(&mut self) -> Expr {
        let name = self.span(0);
        self.at += 1;
        let mut limit = self.nested(Self::sum).unwrap_or_else(|| self.missing());
        // `TO VOLUME 'cold'` and `RECOMPRESS CODEC(..)` keep the rows, but a later rule may not.
        while matches!(self.peek(0), "to" | "recompress") {
            self.at += if self.peek(0) == "to" { 2 } else { 1 };
            self.nested(Self::sum);
            if !self.take(",") {
                return limit;
            }
            limit = self.nested(Self::sum).unwrap_or_else(|| self.missing());
        }
        let parts = vec![limit];
        let clauses = vec![Clause {
            kind: ClauseKind::Fragment,
            span: name,
            items: vec![Item { parts, alias: None }],
        }];
        let span = self.since(name);
        let form = Form::Call { name, clauses };
        Expr { form, span }
    }
}

fn call(name: Span, word: &str, mut clauses: Vec<Clause>) -> Form {
    if word.ends_with("cast")
        && let [Clause { items, .. }] = &mut clauses[..]
        && let [
            Item {
                parts,
                alias: Some(to),
            },
        ] = &mut items[..]
        && parts.len() == 1
    {
        let value = parts.remove(0).into();
        return Form::Cast { value, to: *to };
    }
    Form::Call { name, clauses }
}
