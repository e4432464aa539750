//! Jinja's statements. An `if` or `for` can cut SQL anywhere, so all its arms are read one after
//! another as if they were all written out. A macro or a captured block is SQL by itself.

use std::ops::Range;

use super::clauses::{Parser, Piece};
use super::jinja::Jinja;
use super::lexer::Lexeme;
use super::{Reader, boundaries, targets};
use crate::catalog::columns;
use crate::ir::Span;
use crate::ir::statement::{Arm, Test};
use crate::limits;
use crate::lower::sql::syntax::{Body, DefaultArm, Expr, Form, Macro, Statement};
use crate::lower::sql::words::WORDS;

#[derive(Default)]
pub struct Blocks<'c> {
    current: Block<'c>,
    /// The blocks around the current one, each with what it opened.
    outer: Vec<(Block<'c>, Opened)>,
}

#[derive(Default)]
struct Block<'c> {
    pieces: Vec<Piece<'c>>,
    body: Body,
    choices: Vec<Choice>,
}

enum Opened {
    Macro(Macro),
    Set(Vec<Span>),
    /// `call statement('name')` and its like.
    Call(Expr),
}

/// An `if` that is still open.
#[derive(Default)]
struct Choice {
    conditions: Vec<Expr>,
    tests: Vec<Test>,
    /// The start of each arm in the text, among the pieces and among the statements.
    arms: Vec<(u32, usize, usize)>,
}

impl<'c> Blocks<'c> {
    pub fn push(&mut self, reader: &Reader, piece: Piece<'c>) {
        if let Some(Form::Macro { name, arguments }) = piece.output.as_ref().map(|it| &it.form)
            && &reader.text[name.range()] == "config"
        {
            let keywords = arguments.iter().filter_map(|it| match it.form {
                Form::Keyword(key, _) => Some(key),
                _ => None,
            });
            self.current.body.configured.extend(keywords);
        }
        self.current.pieces.push(piece);
    }

    pub fn statement(&mut self, reader: &mut Reader, inside: Range<usize>, whole: Span) {
        let text = reader.text;
        let mut tag = Jinja::new(reader, inside.clone());
        let keyword = tag.peek(0);
        let rest = tag.advance().end as usize..inside.end;
        let block = &mut self.current;
        let opened = match keyword {
            "macro" | "test" | "materialization" => {
                let name = tag.advance();
                let parameters = if tag.take("(") {
                    tag.list(")")
                } else {
                    Vec::new()
                };
                Opened::Macro(Macro {
                    name,
                    parameters,
                    body: Body::default(),
                    is_test: keyword == "test",
                })
            }
            "set" | "for" | "with" => {
                let mut targets = Vec::new();
                while !matches!(tag.peek(0), "=" | "in" | "|" | "") {
                    let is_name = tag
                        .peek(0)
                        .starts_with(|it: char| it.is_alphabetic() || it == '_');
                    targets.extend(Some(tag.advance()).filter(|_| is_name));
                }
                if tag.take("=") || tag.take("in") || keyword != "set" {
                    let value = tag.rest();
                    return block
                        .body
                        .statements
                        .push(Statement::Set { targets, value });
                }
                Opened::Set(targets)
            }
            "call" => Opened::Call(tag.rest()),
            "do" => return block.evaluate(tag.rest(), false),
            "import" => {
                tag.advance();
                let alias = tag.take("as").then(|| Statement::Import(tag.advance()));
                return block.body.statements.extend(alias);
            }
            "if" | "elif" => {
                let condition = (tag.rest(), targets::test(text, rest));
                return block.arm(keyword == "if", Some(condition), whole);
            }
            "else" => return block.arm(false, None, whole),
            "endif" => return block.close_choice(reader, whole),
            "endmacro" | "endtest" | "endmaterialization" | "endset" | "endcall" => {
                return self.close(reader, whole);
            }
            _ => return,
        };
        if reader.depth >= limits::SQL_NESTING {
            return reader.too_deep(whole.start);
        }
        reader.depth += 1;
        self.outer.push((std::mem::take(&mut self.current), opened));
    }

    pub fn finish(mut self, reader: &mut Reader) -> Body {
        while let Some((_, opened)) = self.outer.last() {
            let at = match opened {
                Opened::Macro(it) => it.name,
                Opened::Set(targets) => targets.first().copied().unwrap_or_default(),
                Opened::Call(call) => call.span,
            };
            (reader.problem).get_or_insert((at.start, "a Jinja block is never closed"));
            self.close(reader, at);
        }
        self.current.finish(reader)
    }

    fn close(&mut self, reader: &mut Reader, tag: Span) {
        let Some((outer, opened)) = self.outer.pop() else {
            return;
        };
        let inner = std::mem::replace(&mut self.current, outer);
        let span = inner.pieces.first().map_or(tag, |it| it.span.to(tag));
        let body = inner.finish(reader);
        reader.depth -= 1;
        let captured = |body| Expr {
            form: Form::Sql(Box::new(body)),
            span,
        };
        let (targets, value) = match opened {
            Opened::Macro(header) => return reader.macros.push(Macro { body, ..header }),
            Opened::Set(targets) => (targets, captured(body)),
            Opened::Call(call) => {
                self.current.evaluate(call, false);
                return self.current.evaluate(captured(body), false);
            }
        };
        (self.current.body.statements).push(Statement::Set { targets, value });
    }
}

impl Block<'_> {
    fn finish(mut self, reader: &mut Reader) -> Body {
        let mut parser = Parser::new(self.pieces, reader.depth);
        // The arms of a Jinja `if` are read one after another, and each may hold a whole query.
        parser.finds_boundaries = self.body.statements.is_empty();
        parser.is_t_sql = boundaries::is_t_sql(&parser.pieces, reader.text);
        self.body.clauses = parser.clauses(false);
        if let Some(at) = parser.too_deep {
            reader.too_deep(at);
        }
        self.body
    }

    fn evaluate(&mut self, value: Expr, is_condition: bool) {
        (self.body.statements).push(Statement::Evaluate {
            value,
            is_condition,
        });
    }

    fn arm(&mut self, is_first: bool, condition: Option<(Expr, Test)>, tag: Span) {
        let (condition, test) = condition.unzip();
        if is_first {
            self.choices.push(Choice::default());
        } else {
            // Keeps the end of one arm from being read together with the start of the next.
            self.pieces.push(Piece {
                lexeme: Lexeme::Symbol,
                span: tag,
                text: "",
                last_width: 1,
                output: None,
            });
        }
        if let Some(condition) = &condition {
            self.evaluate(condition.clone(), true);
        }
        if let Some(choice) = self.choices.last_mut() {
            choice.conditions.extend(condition);
            choice.tests.extend(test);
            (choice.arms).push((tag.end, self.pieces.len(), self.body.statements.len()));
        }
    }

    /// Finds the arms that are only taken when a value is not given.
    fn close_choice(&mut self, reader: &mut Reader, tag: Span) {
        let Some(mut choice) = self.choices.pop() else {
            return;
        };
        if choice.arms.len() > limits::SQL_CHAIN || self.choices.len() > limits::SQL_CHAIN {
            return;
        }
        (choice.arms).push((tag.start, self.pieces.len(), self.body.statements.len()));
        for (index, pair) in choice.arms.windows(2).enumerate() {
            let earlier = &choice.tests[..index.min(choice.tests.len())];
            let test = targets::arm(earlier, choice.tests.get(index));
            let (start, end) = (pair[0].0, pair[1].0);
            let span = Span { start, end };
            reader.arms.extend(test.map(|test| Arm { span, test }));
        }
        let tested: Vec<&Expr> = (choice.conditions.iter().flat_map(Expr::descendants))
            .filter(|it| it.is_hole())
            .take(limits::SQL_CHAIN)
            .collect();
        let arms: Vec<(Span, Option<Expr>, Option<Expr>)> = (choice.arms.windows(2))
            .map(|pair| {
                let [
                    (start, pieces, statements),
                    (end, pieces_end, statements_end),
                ] = [pair[0], pair[1]];
                let pieces = &self.pieces[pieces..pieces_end];
                let statements = &self.body.statements[statements..statements_end];
                let used = used_value(reader, &tested, pieces, statements);
                (
                    Span { start, end },
                    used,
                    filled_variable(reader, &tested, statements),
                )
            })
            .collect();
        for (index, (span, used, filled)) in arms.iter().enumerate() {
            // In a chain of `elif`s only the `else` can be a default, since every other arm has a
            // condition of its own.
            let is_otherwise = arms.len() == 2 || index == choice.conditions.len();
            let elsewhere = arms
                .iter()
                .find_map(|it| it.1.as_ref())
                .filter(|_| is_otherwise);
            let preferred = filled.as_ref().or(elsewhere).filter(|_| used.is_none());
            let preferred = preferred.filter(|it| filled.is_some() || !span.contains(it.span));
            self.body.defaults.extend(preferred.map(|it| DefaultArm {
                span: *span,
                preferred: it.clone(),
            }));
        }
    }
}

/// The value that an arm puts to use, if the condition asks whether it is given.
fn used_value(
    reader: &Reader,
    tested: &[&Expr],
    pieces: &[Piece],
    statements: &[Statement],
) -> Option<Expr> {
    let is_setting = |it: &Expr| match it.form {
        Form::Macro { name, .. } => WORDS.is_setting(&reader.text[name.range()]),
        _ => false,
    };
    let is_switch = |it: &Expr| {
        is_setting(it)
            || matches!(it.form, Form::Name) && !reader.text[it.span.range()].contains('.')
    };
    let has_switch = tested.iter().any(|it| is_switch(it));
    if has_switch && let Some(piece) = pieces.iter().find(|it| it.lexeme == Lexeme::NamedParameter)
    {
        let form = Form::Parameter { is_named: true };
        let span = piece.span;
        return Some(Expr { form, span });
    }
    let assigned = statements.iter().filter_map(|it| match it {
        Statement::Set { value, .. } => Some(value),
        _ => None,
    });
    // `now() - interval '{{ days }}' day` uses a value too, but not as the time.
    let is_amount = |index: usize| {
        let mut before = pieces[index.saturating_sub(2)..index].iter();
        before.any(|it| matches!(it.text, "interval" | "-"))
    };
    let outputs = (pieces.iter().enumerate())
        .filter_map(|(index, it)| it.output.as_deref().filter(|_| !is_amount(index)));
    let tests_setting = tested.iter().any(|it| is_setting(it));
    let mut values = outputs.chain(assigned).flat_map(Expr::descendants);
    let used = values.find(|value| {
        tests_setting && is_setting(value) && is_time(reader, value)
            || tested.iter().any(|it| reader.is_same_hole(it, value))
    });
    used.cloned()
}

fn is_time(reader: &Reader, setting: &Expr) -> bool {
    let key = setting.operands().first();
    key.is_some_and(|it| columns::mentions_time(&reader.text[it.span.range()]))
}

/// `day` in `{% if day is none %}{% set day = ... %}`.
fn filled_variable(reader: &Reader, tested: &[&Expr], statements: &[Statement]) -> Option<Expr> {
    let mut targets = statements.iter().flat_map(|it| match it {
        Statement::Set { targets, .. } => &targets[..],
        _ => &[],
    });
    targets.find_map(|target| {
        let name = &reader.text[target.range()];
        let variable = tested
            .iter()
            .find(|it| &reader.text[it.span.range()] == name);
        variable.map(|it| (*it).clone())
    })
}
