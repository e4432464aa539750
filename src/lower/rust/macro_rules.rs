//! `macro_rules!` definitions, lowered as one function for each rule.

use proc_macro2::{Delimiter, Group, Ident, TokenStream, TokenTree};
use syn::parse::Parser;

use super::{Lowerer, name};
use crate::ir::{Declared, FunctionRole, Kind, NodeId};

impl Lowerer<'_> {
    pub(super) fn macro_definition(&mut self, ident: &Ident, definition: &syn::Macro) {
        let groups: Vec<Group> = (definition.tokens.clone().into_iter())
            .filter_map(|token| match token {
                TokenTree::Group(group) => Some(group),
                _ => None,
            })
            .collect();
        for rule in groups.chunks_exact(2) {
            self.scoped(|this| this.macro_rule(ident, &rule[0], &rule[1]));
        }
    }

    fn macro_rule(&mut self, ident: &Ident, matcher: &Group, body: &Group) {
        let home = self.scope;
        let mut function = self.bare_function(name(ident) + "!", FunctionRole::Plain);
        let mut metavariables = Vec::new();
        collect_metavariables(matcher.stream(), &mut metavariables);
        let mut children: Vec<NodeId> = (metavariables.iter())
            .map(|it| {
                let pattern = self.bind(&name(it), Declared::new(), self.span(it.span()));
                self.over(Kind::Parameter, pattern, &[pattern])
            })
            .collect();

        let (tokens, at) = (without_dollars(body.stream()), self.span(body.span()));
        children.push(match syn::Block::parse_within.parse2(tokens.clone()) {
            Ok(statements) => self.statements(&statements, at),
            Err(_) => {
                let parts = self.loose_tokens(tokens);
                self.builder.node(Kind::Opaque, at, &parts)
            }
        });
        function.scope = std::mem::replace(&mut self.scope, home);
        self.builder.function(function, at, &children);
    }
}

fn is_dollar(token: &TokenTree) -> bool {
    matches!(token, TokenTree::Punct(sign) if sign.as_char() == '$')
}

fn collect_metavariables(matcher: TokenStream, found: &mut Vec<Ident>) {
    let mut after_dollar = false;
    for token in matcher {
        let was_dollar = std::mem::replace(&mut after_dollar, is_dollar(&token));
        match token {
            TokenTree::Ident(ident) if was_dollar => found.push(ident),
            TokenTree::Group(group) => collect_metavariables(group.stream(), found),
            _ => {}
        }
    }
}

/// Writes `$x` as `x`, and a repetition as one round of it.
fn without_dollars(body: TokenStream) -> TokenStream {
    let is_repeat = |token: &TokenTree| matches!(token, TokenTree::Punct(sign) if "*+?".contains(sign.as_char()));
    let mut plain = TokenStream::new();
    let mut tokens = body.into_iter().peekable();
    while let Some(token) = tokens.next() {
        match token {
            TokenTree::Group(group) => {
                let mut inner = Group::new(group.delimiter(), without_dollars(group.stream()));
                inner.set_span(group.span());
                plain.extend([TokenTree::Group(inner)]);
            }
            _ if !is_dollar(&token) => plain.extend([token]),
            _ => {
                let is_round = |token: &TokenTree| matches!(token, TokenTree::Group(it) if it.delimiter() == Delimiter::Parenthesis);
                if let Some(TokenTree::Group(round)) = tokens.next_if(is_round) {
                    plain.extend(without_dollars(round.stream()));
                    tokens.find(is_repeat);
                }
            }
        }
    }
    plain
}
