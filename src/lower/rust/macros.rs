//! The arguments of macros, which syn leaves as tokens.
//!
//! A macro's grammar is its own, so this reads whatever is an expression or a `key: value` pair
//! and steps over the rest.

use proc_macro2::{Delimiter, Group, Spacing, TokenStream, TokenTree};
use syn::ext::IdentExt;
use syn::parse::discouraged::Speculative;
use syn::parse::{ParseStream, Parser};
use syn::{Expr, Token};

use super::{Lowerer, name, span};
use crate::ir::{Kind, NodeId, Operator, Span, last_segment};

impl Lowerer<'_> {
    pub(super) fn macro_call(&mut self, call: &syn::Macro) -> NodeId {
        let (path, at) = self.path(&call.path);
        let at = at.to(self.span(call.delimiter.span().close()));
        let tokens = || call.tokens.clone();
        let macro_name = last_segment(&path);
        let special = match macro_name {
            "select" | "select_biased" => self.race(tokens(), at),
            "matches" => self.pattern_test(tokens(), at),
            _ => None,
        };
        if let Some(node) = special {
            return node;
        }
        let is_block = matches!(call.delimiter, syn::MacroDelimiter::Brace(_));
        let arguments = match is_block.then(|| syn::Block::parse_within.parse2(tokens())) {
            Some(Ok(statements)) if statements.len() > 1 || macro_name.ends_with("stream") => {
                let body = self.statements(&statements, at);
                vec![self.builder.node(Kind::Closure, at, &[body])]
            }
            _ => self.macro_arguments(tokens()),
        };
        match macro_name {
            "vec" => self.builder.node(Kind::List, at, &arguments),
            "panic" | "unreachable" | "todo" | "unimplemented" => {
                self.builder.node(Kind::Throw, at, &arguments)
            }
            "join" | "try_join" => self.builder.node(Kind::Tuple, at, &arguments),
            "format" | "format_args" | "concat" => {
                self.builder.node(Kind::Template, at, &arguments)
            }
            _ => self
                .builder
                .named(Kind::Call, &(path + "!"), at, &arguments),
        }
    }

    /// A macro among items: `lazy_static!`, `thread_local!`, `cfg_if!` and the like.
    pub(super) fn item_macro(&mut self, call: &syn::Macro) {
        if !self.items_in_tokens(call.tokens.clone()) {
            let node = self.macro_call(call);
            let body = self.over(Kind::Statements, node, &[node]);
            self.top_level(&self.path_text(&call.path), body);
        }
    }

    /// Lowers the tokens if they are items, or the branches of an `if` that holds items.
    fn items_in_tokens(&mut self, tokens: TokenStream) -> bool {
        let tokens: Vec<TokenTree> = tokens.into_iter().collect();
        let is_word = |token: &TokenTree, word| matches!(token, TokenTree::Ident(it) if it == word);
        if tokens.first().is_some_and(|first| is_word(first, "if")) {
            for token in tokens {
                if let TokenTree::Group(group) = token
                    && group.delimiter() == Delimiter::Brace
                {
                    self.items_in_tokens(group.stream());
                }
            }
            return true;
        }
        let without_ref = tokens.into_iter().filter(|token| !is_word(token, "ref"));
        let parsed = syn::parse2::<syn::File>(without_ref.collect());
        parsed.map(|file| self.items(&file.items)).is_ok()
    }

    /// Reads the tokens as arguments, and joins a format string with the values that it names.
    pub(super) fn macro_arguments(&mut self, tokens: TokenStream) -> Vec<NodeId> {
        let arguments = self.loose_tokens(tokens);
        self.with_template(arguments)
    }

    pub(super) fn loose_tokens(&mut self, tokens: TokenStream) -> Vec<NodeId> {
        let mut nodes = Vec::new();
        let read_all = |input: ParseStream| {
            while !input.is_empty() {
                let key = key(input);
                let Some(value) = self.loose_value(input)? else {
                    continue;
                };
                nodes.push(match key {
                    Some((key, at)) => self.builder.named(Kind::Named, &key, at, &[value]),
                    None => value,
                });
            }
            Ok(())
        };
        // Any token is accepted, so the only error is running out of them after a key.
        read_all.parse2(tokens).ok();
        nodes
    }

    /// Takes at least one token.
    fn loose_value(&mut self, input: ParseStream) -> syn::Result<Option<NodeId>> {
        // Sigils, such as the `%` and `?` of tracing's fields.
        if input.peek(Token![%]) || input.peek(Token![?]) {
            input.parse::<TokenTree>()?;
        }
        if !input.peek(Token![,]) && !starts_map(input) {
            let attempt = input.fork();
            if let Ok(expression) = attempt.parse::<Expr>() {
                input.advance_to(&attempt);
                return Ok(Some(self.expression(&expression)));
            }
        }
        Ok(match input.parse()? {
            TokenTree::Group(group) => Some(self.loose_group(&group)),
            TokenTree::Ident(ident) => {
                let variable = self.local(&name(&ident));
                variable.map(|it| self.leaf(Kind::Local(it), self.span(ident.span())))
            }
            _ => None,
        })
    }

    fn loose_group(&mut self, group: &Group) -> NodeId {
        let children = self.loose_tokens(group.stream());
        let kind = match group.delimiter() {
            Delimiter::Brace => Kind::Record,
            Delimiter::Bracket => Kind::List,
            _ => Kind::Opaque,
        };
        self.builder.node(kind, self.span(group.span()), &children)
    }

    /// `matches!(subject, pattern if guard)`
    fn pattern_test(&mut self, tokens: TokenStream, at: Span) -> Option<NodeId> {
        let grammar = |input: ParseStream| {
            let subject: Expr = input.parse()?;
            input.parse::<Token![,]>()?;
            let pattern = syn::Pat::parse_multi_with_leading_vert(input)?;
            let guard = match input.parse::<Option<Token![if]>>()? {
                Some(_) => Some(input.parse::<Expr>()?),
                None => None,
            };
            input.parse::<Option<Token![,]>>()?;
            Ok((subject, pattern, guard))
        };
        let (subject, pattern, guard) = grammar.parse2(tokens).ok()?;
        Some(self.scoped(|this| {
            let subject = this.expression(&subject);
            let pattern = this.pattern(&pattern);
            let test = this.builder.node(Kind::Test, at, &[pattern, subject]);
            let Some(guard) = guard else { return test };
            let operands = [test, this.expression(&guard)];
            (this.builder).node(Kind::Operator(Operator::And), at, &operands)
        }))
    }

    /// `select!` as tokio, futures and crossbeam spell it.
    fn race(&mut self, tokens: TokenStream, at: Span) -> Option<NodeId> {
        let arms: Vec<NodeId> = (race_arms.parse2(tokens).ok()?.into_iter())
            .map(|arm| self.scoped(|this| this.race_arm(arm)))
            .collect();
        Some(self.builder.node(Kind::Race, at, &arms))
    }

    fn race_arm(&mut self, arm: RaceArm) -> NodeId {
        let awaited = match self.loose_tokens(arm.awaited).as_slice() {
            [only] if self.builder.get(*only).name() == "default" => {
                let (at, span) = (self.span_of(*only), self.builder.get(*only).child(0));
                let span = Vec::from_iter(span.map(|it| it.id));
                self.builder.named(Kind::Call, "select.default", at, &span)
            }
            [only] => *only,
            several => self.builder.node(Kind::Opaque, arm.arrow, several),
        };
        let pattern = match syn::Pat::parse_multi_with_leading_vert.parse2(arm.pattern) {
            Ok(pattern) => self.pattern(&pattern),
            Err(_) => self.leaf(Kind::Opaque, arm.arrow),
        };
        let body = self.expression(&arm.body);
        (self.builder).node(Kind::Arm, arm.arrow, &[pattern, awaited, body])
    }
}

struct RaceArm {
    pattern: TokenStream,
    /// What the arm waits for, and its precondition if it has one.
    awaited: TokenStream,
    arrow: Span,
    body: Expr,
}

fn race_arms(input: ParseStream) -> syn::Result<Vec<RaceArm>> {
    let mut arms = Vec::new();
    while !input.is_empty() {
        let mut head: Vec<TokenTree> = Vec::new();
        while !input.peek(Token![=>]) {
            match input.parse()? {
                TokenTree::Punct(punct) if punct.as_char() == ';' => head.clear(),
                token => head.push(token),
            }
        }
        let arrow = span(input.parse::<Token![=>]>()?.spans[0]);
        let body = Expr::parse_with_earlier_boundary_rule(input)?;
        input.parse::<Option<Token![,]>>()?;
        let is =
            |token: &TokenTree, sign| matches!(token, TokenTree::Punct(it) if it.as_char() == sign);
        let thin_arrow = (head.windows(2)).position(|pair| is(&pair[0], '-') && is(&pair[1], '>'));
        let (pattern, awaited) = match (head.iter().position(|it| is(it, '=')), thin_arrow) {
            (Some(equals), _) => (&head[..equals], &head[equals + 1..]),
            (None, Some(arrow)) => (&head[arrow + 2..], &head[..arrow]),
            (None, None) => (&head[..0], &head[..]),
        };
        arms.push(RaceArm {
            pattern: pattern.iter().cloned().collect(),
            awaited: awaited.iter().cloned().collect(),
            arrow,
            body,
        });
    }
    Ok(arms)
}

/// Takes `"key":`, `"key" =>`, `key:` or `dotted.key =` if that comes next.
fn key(input: ParseStream) -> Option<(String, Span)> {
    let ahead = input.fork();
    let (key, at) = if ahead.peek(syn::LitStr) {
        let text: syn::LitStr = ahead.parse().ok()?;
        (text.value(), text.span())
    } else {
        ahead.cursor().ident()?;
        let mut ident = syn::Ident::parse_any(&ahead).ok()?;
        while ahead.peek(Token![.]) && ahead.peek2(syn::Ident) {
            ahead.parse::<Token![.]>().ok()?;
            ident = ahead.parse().ok()?;
        }
        if !ahead.peek(Token![=]) && !ahead.peek(Token![:]) || ahead.peek(Token![=>]) {
            return None;
        }
        (name(&ident), ident.span())
    };
    if ahead.peek(Token![=>]) {
        ahead.parse::<Token![=>]>().ok()?;
    } else if ahead.peek(Token![=]) && !ahead.peek(Token![==]) {
        ahead.parse::<Token![=]>().ok()?;
    } else if ahead.peek(Token![:]) && !ahead.peek(Token![::]) {
        ahead.parse::<Token![:]>().ok()?;
    } else {
        return None;
    }
    input.advance_to(&ahead);
    Some((key, span(at)))
}

/// Whether `{ key: ...` comes next, which is no block.
fn starts_map(input: ParseStream) -> bool {
    let Some((inside, _, _)) = input.cursor().group(Delimiter::Brace) else {
        return false;
    };
    let after_key = inside.token_tree().and_then(|(_, rest)| rest.punct());
    after_key.is_some_and(|(sign, _)| sign.as_char() == ':' && sign.spacing() == Spacing::Alone)
}
