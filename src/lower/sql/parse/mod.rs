//! Text to a [`Document`]. Full SQL parsers refuse most templated files, so this one refuses none.

mod blocks;
mod boundaries;
mod clauses;
mod expressions;
mod jinja;
mod joins;
pub mod layers;
mod lexer;
#[cfg(test)]
mod properties;
mod prose;
mod tags;
mod targets;

use std::ops::Range;

pub use prose::{Likeness, likeness, starts_like_statement};

use super::syntax::{Body, Document, Expr, Form, Macro, span};
use super::words::WORDS;
use crate::ir::Span;
use crate::ir::statement::Arm;
use crate::limits;
use crate::lower::strings::with_plain_quotes;
use blocks::Blocks;
use clauses::Piece;
use jinja::Jinja;
use lexer::Lexeme;
use tags::TagKind;

/// Reads part of a text.
pub fn document(text: &str, range: Range<usize>) -> Document {
    let mut reader = Reader {
        text,
        depth: 0,
        macros: Vec::new(),
        arms: Vec::new(),
        problem: None,
    };
    Document {
        body: reader.body(range),
        macros: reader.macros,
        arms: reader.arms,
        problem: reader.problem,
    }
}

struct Reader<'t> {
    text: &'t str,
    /// How many brackets, blocks and strings of Jinja lie around the current place.
    depth: usize,
    macros: Vec<Macro>,
    arms: Vec<Arm>,
    problem: Option<(u32, &'static str)>,
}

impl Reader<'_> {
    fn body(&mut self, range: Range<usize>) -> Body {
        self.read(range, false)
    }

    /// The statement in a string, as in `EXECUTE 'DELETE FROM log WHERE at < now()'`.
    fn dynamic_statement(&mut self, string: Span) -> Option<Expr> {
        let content = self.text[string.range()]
            .strip_prefix('\'')?
            .strip_suffix('\'')?;
        let names_table = |word: &str| {
            ["from", "into", "set"]
                .iter()
                .any(|it| it.eq_ignore_ascii_case(word))
        };
        let is_statement = starts_like_statement(content)
            && content.split_whitespace().any(names_table)
            && WORDS.may_matter(content)
            && likeness(&with_plain_quotes(content, "''")) == Likeness::Statement;
        if !is_statement || self.depth >= limits::SQL_NESTING {
            return None;
        }
        let start = string.start as usize + 1;
        self.depth += 1;
        let body = self.read(start..start + content.len(), true);
        self.depth -= 1;
        let form = Form::Sql(body.into());
        Some(Expr { form, span: string })
    }

    fn read(&mut self, range: Range<usize>, is_in_string: bool) -> Body {
        let (base, text) = (range.start, &self.text[range]);
        let shifted = |it: Range<usize>| base + it.start..base + it.end;
        let tags = tags::find(text);
        let mut code = lexer::mask(text, &tags);
        if is_in_string {
            code = with_plain_quotes(&code, "''");
        }
        let lexed = lexer::lex(&code);
        // A Jinja string may hold half of a SQL string.
        if let Some(at) = lexed.unclosed.filter(|_| self.depth == 0) {
            let problem = "a quote or comment is never closed";
            self.problem.get_or_insert(((base + at) as u32, problem));
        }

        let mut blocks = Blocks::default();
        let mut tags = tags.iter().peekable();
        for token in lexed.tokens.into_iter().map(Some).chain([None]) {
            let range = token
                .as_ref()
                .map_or(text.len()..text.len(), |it| it.range.clone());
            let token_span = span(shifted(range.clone()));
            let mut outputs = Vec::new();
            while let Some(tag) = tags.next_if(|it| it.range.start < range.end) {
                let whole = span(shifted(tag.range.clone()));
                let inside = shifted(tag.inside(text));
                match tag.kind {
                    TagKind::Statement => blocks.statement(self, inside, whole),
                    // Any other output lands in a SQL comment.
                    TagKind::Output if token_span.contains(whole) => {
                        outputs.push(Jinja::new(self, inside).rest());
                    }
                    _ => {}
                }
            }
            let Some(token) = token else { break };
            let output = match outputs.len() {
                0 if token.lexeme == Lexeme::Text => self.dynamic_statement(token_span),
                0 => None,
                1 => outputs.pop(),
                _ => Some(Expr::other(outputs, token_span)),
            };
            let is_spelled = matches!(token.lexeme, Lexeme::Word | Lexeme::Symbol);
            let last_start = text.floor_char_boundary(range.end - 1);
            let piece = Piece {
                lexeme: token.lexeme,
                span: token_span,
                last_width: (range.end - last_start) as u32,
                text: if is_spelled { &code[range] } else { "" },
                output: output.map(Box::new),
            };
            blocks.push(self, piece);
        }
        blocks.finish(self)
    }

    fn too_deep(&mut self, at: u32) {
        self.problem
            .get_or_insert((at, "the code is nested too deeply"));
    }

    /// Whether both read the same variable, or call the same macro with the same key.
    fn is_same_hole(&self, a: &Expr, b: &Expr) -> bool {
        let key = |it: &Expr| match &it.form {
            Form::Name => Some((&self.text[it.span.range()], "")),
            Form::Macro { name, arguments } => match arguments.first()?.form {
                Form::Text(key) => Some((&self.text[name.range()], &self.text[key.range()])),
                _ => None,
            },
            _ => None,
        };
        key(a).is_some() && key(a) == key(b)
    }
}
