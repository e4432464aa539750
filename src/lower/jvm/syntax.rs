//! A compact syntax tree, with the kinds and fields of tree-sitter's grammars as enums.
//!
//! Copying tree-sitter's tree in one pass is far cheaper than asking it for each child. Depth is
//! capped here, so that nothing after it can overflow the stack.

use std::cell::RefCell;

use super::rules::{Part, Rule};
use crate::ir::{Language, Span};
use crate::limits;
use crate::lower::line_at;

/// A tree-sitter language with its numeric ids translated.
pub struct Grammar {
    language: tree_sitter::Language,
    rules: Vec<Rule>,
    parts: Vec<Part>,
}

impl Grammar {
    pub fn new(language: tree_sitter::Language) -> Self {
        let rule = |id| match language.node_kind_for_id(id) {
            Some(name) if language.node_kind_is_named(id) => Rule::named(name),
            _ => Rule::Token,
        };
        let part = |id| Part::named(language.field_name_for_id(id).unwrap_or_default());
        Self {
            rules: (0..language.node_kind_count() as u16).map(rule).collect(),
            parts: (0..=language.field_count() as u16).map(part).collect(),
            language,
        }
    }
}

/// Nodes in source order, each followed by its descendants.
pub struct Tree<'t> {
    text: &'t str,
    entries: Vec<Entry>,
    /// Why part of the text could not be understood, if any could not.
    pub problem: Option<String>,
}

#[derive(Clone)]
struct Entry {
    rule: Rule,
    part: Part,
    span: Span,
    /// The index after its last descendant.
    end: u32,
}

impl Entry {
    fn new(node: &Finished, end: u32) -> Self {
        Self {
            rule: node.rule,
            part: node.part,
            span: node.span,
            end,
        }
    }
}

/// One of a list of nodes in which each follows its descendants.
pub struct Finished {
    pub rule: Rule,
    pub part: Part,
    pub span: Span,
    /// The index of its first descendant, or else its own.
    pub first: u32,
}

thread_local!(static PARSER: RefCell<tree_sitter::Parser> = RefCell::default());

impl<'t> Tree<'t> {
    /// The tree of a parser that finishes children before their parent, unless it is too deep.
    pub fn from_finished(text: &'t str, nodes: &[Finished]) -> Option<Self> {
        let mut entries = vec![Entry::new(nodes.first()?, 0); nodes.len()];
        // The first descendant of each ancestor of the node at hand.
        let mut around: Vec<u32> = Vec::new();
        for (index, node) in (0..nodes.len() as u32).zip(nodes).rev() {
            while around.pop_if(|first| *first > index).is_some() {}
            let depth = Some(around.len()).filter(|it| *it < limits::JVM_NESTING)? as u32;
            // In source order, a node's ancestors move in front of it and its descendants behind it.
            entries[(node.first + depth) as usize] = Entry::new(node, index + depth + 1);
            around.push(node.first);
        }
        Some(Self {
            text,
            entries,
            problem: None,
        })
    }

    pub fn parse(language: Language, grammar: &Grammar, text: &'t str) -> Self {
        let parsed = PARSER.with_borrow_mut(|parser| {
            parser.set_language(&grammar.language).ok()?;
            let parsed = parser.parse(text, None)?;
            if !parsed.root_node().has_error() {
                return Some(parsed);
            }
            let again = parser.parse(super::respell::respelled(language, text), None);
            again
                .filter(|it| !it.root_node().has_error())
                .or(Some(parsed))
        });
        let mut tree = Self {
            text,
            entries: Vec::with_capacity(text.len() / 16),
            problem: None,
        };
        match parsed {
            Some(parsed) => tree.copy(grammar, &parsed),
            None => tree.problem = Some("the parser could not be started".to_owned()),
        }
        tree
    }

    pub fn root(&self) -> Option<Syntax<'_>> {
        let index = 0;
        (!self.entries.is_empty()).then_some(Syntax { tree: self, index })
    }

    fn copy(&mut self, grammar: &Grammar, parsed: &tree_sitter::Tree) {
        let is_broken = parsed.root_node().has_error();
        let mut cursor = parsed.walk();
        let mut open: Vec<usize> = Vec::new();
        loop {
            let node = cursor.node();
            let rule = grammar.rules.get(usize::from(node.kind_id()));
            let rule = rule.copied().unwrap_or(Rule::Error);
            if is_broken && (node.is_error() || node.is_missing()) {
                self.complain(
                    node.start_byte(),
                    "a syntax error; the code around it was checked",
                );
            }
            let part = || {
                cursor
                    .field_id()
                    .map(|id| grammar.parts[usize::from(id.get())])
            };
            let part = part().unwrap_or(Part::Other);
            let is_wanted = match rule {
                Rule::Token => part == Part::Operator,
                Rule::Comment | Rule::LineComment | Rule::BlockComment | Rule::EndMarker => false,
                _ => true,
            };
            if is_wanted {
                let (start, end) = (node.start_byte() as u32, node.end_byte() as u32);
                let index = self.entries.len();
                self.entries.push(Entry {
                    rule,
                    part,
                    span: Span { start, end },
                    end: index as u32 + 1,
                });
                if open.len() >= limits::JVM_NESTING {
                    self.complain(
                        node.start_byte(),
                        "code nested too deeply; the rest was checked",
                    );
                } else if cursor.goto_first_child() {
                    open.push(index);
                    continue;
                }
            }
            while !cursor.goto_next_sibling() {
                let Some(finished) = open.pop() else {
                    return;
                };
                self.entries[finished].end = self.entries.len() as u32;
                cursor.goto_parent();
            }
        }
    }

    fn complain(&mut self, at: usize, what: &str) {
        let line = || line_at(self.text, at as u32);
        (self.problem).get_or_insert_with(|| format!("line {} has {what}", line()));
    }
}

/// A node of a [`Tree`]. Comments are left out, and so are tokens other than operators.
#[derive(Clone, Copy)]
pub struct Syntax<'t> {
    tree: &'t Tree<'t>,
    index: u32,
}

impl<'t> Syntax<'t> {
    fn entry(self) -> &'t Entry {
        &self.tree.entries[self.index as usize]
    }

    pub fn rule(self) -> Rule {
        self.entry().rule
    }

    /// What it is to its parent.
    pub fn role(self) -> Part {
        self.entry().part
    }

    pub fn span(self) -> Span {
        self.entry().span
    }

    pub fn text(self) -> &'t str {
        self.text_at(self.span())
    }

    pub fn text_at(self, span: Span) -> &'t str {
        self.tree.text.get(span.range()).unwrap_or_default()
    }

    pub fn children(self) -> impl Iterator<Item = Self> + Clone {
        let within = move |index| (index < self.entry().end).then_some(Self { index, ..self });
        std::iter::successors(within(self.index + 1), move |it| within(it.entry().end))
    }

    /// This node and all below it.
    pub fn descendants(self) -> impl Iterator<Item = Self> {
        (self.index..self.entry().end).map(move |index| Self { index, ..self })
    }

    pub fn first(self) -> Option<Self> {
        self.children().next()
    }

    /// Its child, if it has exactly one.
    pub fn only(self) -> Option<Self> {
        self.first().filter(|it| it.entry().end == self.entry().end)
    }

    pub fn parts(self, part: Part) -> impl Iterator<Item = Self> + Clone {
        self.children().filter(move |it| it.role() == part)
    }

    pub fn part(self, part: Part) -> Option<Self> {
        self.parts(part).next()
    }

    /// The children of one of its parts.
    pub fn inside(self, part: Part) -> impl Iterator<Item = Self> + Clone {
        self.parts(part).flat_map(Self::children)
    }

    pub fn all(self, rule: Rule) -> impl Iterator<Item = Self> + Clone {
        self.children().filter(move |it| it.rule() == rule)
    }

    pub fn find(self, rule: Rule) -> Option<Self> {
        self.all(rule).next()
    }

    /// The text of one of its parts, or nothing. Scala's backticks are no part of a name.
    pub fn word(self, part: Part) -> &'t str {
        self.part(part).map_or("", Self::name)
    }

    pub fn name(self) -> &'t str {
        self.text().trim_matches('`')
    }

    /// Whether `keyword` is among the modifiers of a declaration.
    pub fn is(self, keyword: &str) -> bool {
        let has_it = |it: Self| {
            it.text()
                .split([' ', '\t', '\r', '\n', '['])
                .any(|it| it == keyword)
        };
        self.all(Rule::Modifiers).any(has_it)
    }

    /// Its children, with those of the parts that did not parse in their place.
    pub fn recovered(self) -> Vec<Self> {
        let mut found = Vec::new();
        for child in self.children() {
            match child.rule() {
                Rule::Error => found.extend(child.recovered()),
                _ => found.push(child),
            }
        }
        found
    }
}
