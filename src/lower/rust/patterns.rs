//! Patterns, which declare variables.

use syn::Pat;
use syn::spanned::Spanned;

use super::{Lowerer, name};
use crate::ir::{Declared, Kind, NodeId, Span};

impl Lowerer<'_> {
    pub(super) fn pattern(&mut self, pattern: &Pat) -> NodeId {
        self.pattern_part(pattern, self.locals.len())
    }

    pub(super) fn typed_pattern(&mut self, pattern: &Pat, written: &syn::Type) -> NodeId {
        let first = self.locals.len();
        let node = self.pattern(pattern);
        for index in first..self.locals.len() {
            let variable = self.locals[index].index();
            self.builder.file.variables[variable].declared = self.declared(written);
        }
        node
    }

    /// Declares a variable and returns the node that writes it.
    pub(super) fn bind(&mut self, name: &str, declared: Declared, at: Span) -> NodeId {
        let variable = self.builder.variable(name, declared);
        self.locals.push(variable);
        self.leaf(Kind::Local(variable), at)
    }

    /// `first` is where the whole pattern's variables start, as alternatives share them.
    fn pattern_part(&mut self, pattern: &Pat, first: usize) -> NodeId {
        match pattern {
            Pat::Ident(it) => {
                let whole = self.identifier_pattern(&it.ident, first);
                let Some((_, inner)) = &it.subpat else {
                    return whole;
                };
                let inner = self.pattern_part(inner, first);
                self.over(Kind::Opaque, whole, &[whole, inner])
            }
            Pat::Type(it) => self.typed_pattern(&it.pat, &it.ty),
            Pat::Reference(it) => self.pattern_part(&it.pat, first),
            Pat::Paren(it) => self.pattern_part(&it.pat, first),
            Pat::Guard(it) => self.pattern_part(&it.pat, first),
            Pat::Lit(it) => self.literal(&it.lit),
            Pat::Path(it) => self.path_expression(it),
            Pat::Tuple(it) => {
                let parts = self.pattern_parts(&it.elems, first);
                let at = self.span(it.paren_token.span.join());
                self.builder.node(Kind::Tuple, at, &parts)
            }
            Pat::Slice(it) => {
                let parts = self.pattern_parts(&it.elems, first);
                let at = self.span(it.bracket_token.span.join());
                self.builder.node(Kind::List, at, &parts)
            }
            Pat::Or(it) => match self.pattern_parts(&it.cases, first).as_slice() {
                parts @ [one, ..] => self.over(Kind::Opaque, *one, parts),
                [] => self.leaf(Kind::Opaque, self.span(it.span())),
            },
            Pat::TupleStruct(it) => {
                let parts = self.pattern_parts(&it.elems, first);
                let (path, at) = self.path(&it.path);
                self.builder.named(Kind::Call, &path, at, &parts)
            }
            Pat::Struct(it) => {
                let fields: Vec<NodeId> = (it.fields.iter())
                    .map(|field| {
                        let inner = self.pattern_part(&field.pat, first);
                        self.member(Kind::Named, &field.member, inner)
                    })
                    .collect();
                let (path, at) = self.path(&it.path);
                self.builder.named(Kind::Record, &path, at, &fields)
            }
            Pat::Wild(it) => self.leaf(Kind::Opaque, self.span(it.underscore_token.span)),
            Pat::Range(it) => self.range(it),
            other => self.leaf(Kind::Opaque, self.span(other.span())),
        }
    }

    fn pattern_parts<'p>(
        &mut self,
        parts: impl IntoIterator<Item = &'p Pat>,
        first: usize,
    ) -> Vec<NodeId> {
        (parts.into_iter())
            .map(|part| self.pattern_part(part, first))
            .collect()
    }

    fn identifier_pattern(&mut self, ident: &syn::Ident, first: usize) -> NodeId {
        let (name, at) = (name(ident), self.span(ident.span()));
        if name.starts_with(char::is_uppercase) {
            return self.name_or_nothing(&name, at);
        }
        match self.local(&name) {
            Some(variable) if self.locals[first..].contains(&variable) => {
                self.leaf(Kind::Local(variable), at)
            }
            _ => self.bind(&name, Declared::new(), at),
        }
    }
}
