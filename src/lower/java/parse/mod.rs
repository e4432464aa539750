//! A recursive-descent parser for well-formed Java, many times as fast as tree-sitter.
//!
//! Its nodes have the kinds and fields of tree-sitter's grammar. It recovers from nothing: a file
//! with a syntax error, or with rare syntax such as a module declaration, is left to tree-sitter.

mod declarations;
mod expressions;
mod statements;
#[cfg(test)]
mod tests;
mod tokens;
mod types;

use crate::ir::Span;
use crate::limits;
use crate::lower::jvm::{Finished, Part, Rule, Tree};
use tokens::Token;

pub fn file(text: &str) -> Option<Tree<'_>> {
    let tokens = tokens::of(text)?;
    let mut parser = Parser {
        nodes: Vec::with_capacity(tokens.len()),
        tokens: &tokens,
        next: 0,
        depth: 0,
    };
    parser.file()?;
    Tree::from_finished(text, &parser.nodes)
}

/// `None` means that the tokens are not what was asked for.
type Parsed = Option<()>;

struct Parser<'t> {
    /// The last one is empty, and is never taken.
    tokens: &'t [Token<'t>],
    next: usize,
    nodes: Vec<Finished>,
    depth: usize,
}

/// Where a node begins. A chain such as `a.b().c()` finishes several nodes from one start.
#[derive(Clone, Copy)]
struct Start {
    token: usize,
    node: usize,
}

impl<'t> Parser<'t> {
    fn token(&self, ahead: usize) -> &Token<'t> {
        &self.tokens[(self.next + ahead).min(self.tokens.len() - 1)]
    }

    fn peek(&self, ahead: usize) -> &'t str {
        self.token(ahead).text
    }

    fn is_name(&self, ahead: usize) -> bool {
        self.token(ahead).rule == Rule::Identifier
    }

    #[inline]
    fn eat(&mut self, text: &str) -> bool {
        let is_next = self.peek(0) == text;
        self.next += usize::from(is_next);
        is_next
    }

    #[inline]
    fn expect(&mut self, text: &str) -> Parsed {
        self.eat(text).then_some(())
    }

    fn start(&self) -> Start {
        Start {
            token: self.next,
            node: self.nodes.len(),
        }
    }

    /// Makes a node of the tokens and nodes since `start`.
    fn finish(&mut self, start: Start, rule: Rule) -> Parsed {
        let last = self.tokens[start.token..self.next].last()?;
        self.nodes.push(Finished {
            rule,
            part: Part::Other,
            span: Span {
                start: self.tokens[start.token].start,
                end: last.start + last.text.len() as u32,
            },
            first: start.node as u32,
        });
        Some(())
    }

    /// Makes a node of the next token.
    fn leaf(&mut self, rule: Rule) -> Parsed {
        let start = self.start();
        self.next += usize::from(!self.peek(0).is_empty());
        self.finish(start, rule)
    }

    /// Says what the node that was finished last is to its parent.
    fn mark(&mut self, part: Part) {
        if let Some(last) = self.nodes.last_mut() {
            last.part = part;
        }
    }

    /// Parses a part of the node at hand. An empty statement leaves no node to mark.
    fn part(&mut self, part: Part, parse: fn(&mut Self) -> Parsed) -> Parsed {
        let before = self.nodes.len();
        parse(self)?;
        if self.nodes.len() > before {
            self.mark(part);
        }
        Some(())
    }

    /// Takes nothing unless `parse` succeeds.
    fn attempt(&mut self, parse: fn(&mut Self) -> Parsed) -> bool {
        let start = self.start();
        let is_parsed = parse(self).is_some();
        if !is_parsed {
            self.next = start.token;
            self.nodes.truncate(start.node);
        }
        is_parsed
    }

    /// Every cycle of the grammar passes through here, so that no text can overflow the stack.
    fn nested(&mut self, parse: fn(&mut Self) -> Parsed) -> Parsed {
        (self.depth < limits::JAVA_DESCENT).then_some(())?;
        self.depth += 1;
        let parsed = parse(self);
        self.depth -= 1;
        parsed
    }

    /// One or more of something.
    fn separated(&mut self, separator: &str, parse: fn(&mut Self) -> Parsed) -> Parsed {
        parse(self)?;
        while self.eat(separator) {
            parse(self)?;
        }
        Some(())
    }

    /// Brackets around a list with commas. Only braces allow a comma at the end.
    fn list(&mut self, rule: Rule, brackets: [&str; 2], parse: fn(&mut Self) -> Parsed) -> Parsed {
        let (start, [open, close]) = (self.start(), brackets);
        self.expect(open)?;
        let mut has_more = self.peek(0) != close;
        while has_more {
            parse(self)?;
            has_more = self.eat(",") && (close != "}" || self.peek(0) != close);
        }
        self.expect(close)?;
        self.finish(start, rule)
    }

    /// Braces around any number of something.
    fn braces(&mut self, rule: Rule, parse: fn(&mut Self) -> Parsed) -> Parsed {
        let start = self.start();
        self.expect("{")?;
        while !self.eat("}") {
            self.nested(parse)?;
        }
        self.finish(start, rule)
    }

    fn identifier(&mut self) -> Parsed {
        self.is_name(0).then_some(())?;
        self.leaf(Rule::Identifier)
    }

    fn name(&mut self) -> Parsed {
        self.part(Part::Name, Self::identifier)
    }

    /// How many tokens the `a.b.c` that comes next has.
    fn dotted_length(&self) -> usize {
        let mut length = usize::from(self.is_name(0));
        while length > 0 && self.peek(length) == "." && self.is_name(length + 1) {
            length += 2;
        }
        length
    }

    /// The name of a package, an import or an annotation.
    fn dotted_name(&mut self) -> Parsed {
        let start = self.start();
        self.next += self.dotted_length();
        self.finish(start, Rule::ScopedIdentifier)
    }
}
