//! Expressions and statements.

use syn::spanned::Spanned;
use syn::{BinOp, Expr, Lit, Stmt};

use super::{Lowerer, name};
use crate::ir::{Kind, NodeId, Operator, Span};

impl Lowerer<'_> {
    pub(super) fn block(&mut self, block: &syn::Block) -> NodeId {
        self.statements(&block.stmts, self.span(block.brace_token.span.join()))
    }

    pub(super) fn statements(&mut self, statements: &[Stmt], at: Span) -> NodeId {
        let items: Vec<&syn::Item> = (statements.iter())
            .filter_map(|statement| match statement {
                Stmt::Item(item) => Some(item),
                _ => None,
            })
            .collect();
        if !items.is_empty() {
            self.nested_items(items);
        }
        let children: Vec<NodeId> = self.scoped(|this| {
            let lowered = statements.iter().filter_map(|it| this.statement(it));
            lowered.collect()
        });
        let kind = match statements.last() {
            Some(Stmt::Expr(_, None)) => Kind::Block,
            Some(Stmt::Macro(it)) if it.semi_token.is_none() => Kind::Block,
            _ => Kind::Statements,
        };
        self.builder.node(kind, at, &children)
    }

    fn statement(&mut self, statement: &Stmt) -> Option<NodeId> {
        match statement {
            Stmt::Local(local) if !self.drops(&local.attrs) => self.declaration(local),
            Stmt::Macro(it) if !self.drops(&it.attrs) => Some(self.macro_call(&it.mac)),
            Stmt::Expr(Expr::Block(it), _) if self.drops(&it.attrs) => None,
            Stmt::Expr(expression, _) => Some(self.expression(expression)),
            _ => None,
        }
    }

    fn declaration(&mut self, local: &syn::Local) -> Option<NodeId> {
        let at = self.span(local.let_token.span);
        let Some(init) = &local.init else {
            let target = self.pattern(&local.pat);
            let nothing = self.leaf(Kind::Opaque, at);
            return Some(self.builder.node(Kind::Assign, at, &[target, nothing]));
        };
        let value = self.expression(&init.expr);
        let otherwise = init.diverge.as_ref().map(|(_, it)| self.expression(it));
        let target = self.pattern(&local.pat);
        let Some(otherwise) = otherwise else {
            return Some(self.builder.node(Kind::Assign, at, &[target, value]));
        };
        let test = self.builder.node(Kind::Test, at, &[target, value]);
        let then = self.leaf(Kind::Statements, at);
        Some(
            self.builder
                .node(Kind::Branch, at, &[test, then, otherwise]),
        )
    }

    pub(super) fn expression(&mut self, expression: &Expr) -> NodeId {
        match expression {
            Expr::Path(it) => self.path_expression(it),
            Expr::Lit(it) => self.literal(&it.lit),
            Expr::Call(it) => self.call(it),
            Expr::MethodCall(it) => {
                let mut children = vec![self.expression(&it.receiver)];
                children.extend(it.args.iter().map(|it| self.expression(it)));
                let at = self.span(it.paren_token.span.close());
                (self.builder).named(Kind::Method, &name(&it.method), at, &children)
            }
            Expr::Field(it) => {
                let base = self.expression(&it.base);
                self.member(Kind::Field, &it.member, base)
            }
            Expr::Index(it) => {
                let at = it.bracket_token.span.close();
                self.compound(Kind::Index, at, [&*it.expr, &*it.index])
            }
            Expr::Macro(it) => self.macro_call(&it.mac),
            Expr::Struct(it) => self.record(it),
            Expr::Tuple(it) if it.elems.is_empty() => {
                self.leaf(Kind::Nothing, self.span(it.paren_token.span.join()))
            }
            Expr::Tuple(it) => self.compound(Kind::Tuple, it.paren_token.span.join(), &it.elems),
            Expr::Array(it) => self.compound(Kind::List, it.bracket_token.span.join(), &it.elems),
            Expr::Repeat(it) => {
                self.compound(Kind::List, it.bracket_token.span.join(), [&*it.expr])
            }
            Expr::Binary(it) => self.binary(it),
            Expr::Range(it) => self.range(it),
            Expr::Unary(it) => match it.op {
                syn::UnOp::Not(not) => {
                    self.compound(Kind::Operator(Operator::Not), not.span, [&*it.expr])
                }
                _ => self.expression(&it.expr),
            },
            Expr::Try(it) => self.compound(Kind::Propagate, it.question_token.span, [&*it.expr]),
            Expr::Paren(it) => {
                let inner = self.expression(&it.expr);
                if !self.builder.get(inner).is_call() {
                    self.builder
                        .widen(inner, self.span(it.paren_token.span.join()));
                }
                inner
            }
            Expr::Await(it) => self.expression(&it.base),
            Expr::Cast(it) => self.expression(&it.expr),
            Expr::Group(it) => self.expression(&it.expr),
            Expr::Reference(it) => self.expression(&it.expr),
            Expr::RawAddr(it) => self.expression(&it.expr),
            Expr::Assign(it) => {
                let value = self.expression(&it.right);
                let target = self.expression(&it.left);
                self.over(Kind::Assign, target, &[target, value])
            }
            Expr::Let(it) => {
                let subject = self.expression(&it.expr);
                let pattern = self.pattern(&it.pat);
                (self.builder).node(
                    Kind::Test,
                    self.span(it.let_token.span),
                    &[pattern, subject],
                )
            }
            Expr::Closure(it) => self.closure(it),
            Expr::Async(it) => {
                let body = self.block(&it.block);
                (self.builder).node(Kind::Closure, self.span(it.async_token.span), &[body])
            }
            Expr::Block(it) => self.block(&it.block),
            Expr::Unsafe(it) => self.block(&it.block),
            Expr::Const(it) => self.block(&it.block),
            Expr::TryBlock(it) => self.block(&it.block),
            other => self.control_flow(other),
        }
    }

    fn control_flow(&mut self, expression: &Expr) -> NodeId {
        match expression {
            Expr::If(it) => {
                let mut children = self
                    .scoped(|this| vec![this.expression(&it.cond), this.block(&it.then_branch)]);
                children.extend(it.else_branch.as_ref().map(|(_, it)| self.expression(it)));
                (self.builder).node(Kind::Branch, self.span(it.if_token.span), &children)
            }
            Expr::Match(it) => {
                let mut children = vec![self.expression(&it.expr)];
                children.extend(it.arms.iter().map(|arm| self.arm(arm)));
                let at = self
                    .span(it.match_token.span)
                    .to(self.span(it.brace_token.span.close()));
                self.builder.node(Kind::Match, at, &children)
            }
            Expr::ForLoop(it) => self.scoped(|this| {
                let iterable = this.expression(&it.expr);
                let children = [this.pattern(&it.pat), iterable, this.block(&it.body)];
                (this.builder).node(Kind::For, this.span(it.for_token.span), &children)
            }),
            Expr::While(it) => self.scoped(|this| {
                let children = [this.expression(&it.cond), this.block(&it.body)];
                (this.builder).node(Kind::While, this.span(it.while_token.span), &children)
            }),
            Expr::Loop(it) => {
                let at = self.span(it.loop_token.span);
                let children = [self.leaf(Kind::Boolean(true), at), self.block(&it.body)];
                self.builder.node(Kind::While, at, &children)
            }
            Expr::Return(it) => {
                self.compound(Kind::Return, it.return_token.span, it.expr.as_deref())
            }
            Expr::Yield(it) => self.compound(Kind::Yield, it.yield_token.span, it.expr.as_deref()),
            Expr::Break(it) => self.compound(Kind::Break, it.break_token.span, it.expr.as_deref()),
            Expr::Continue(it) => self.leaf(Kind::Continue, self.span(it.continue_token.span)),
            Expr::Verbatim(tokens) => {
                let children = self.loose_tokens(tokens.clone());
                (self.builder).node(Kind::Opaque, self.span(tokens.span()), &children)
            }
            other => self.leaf(Kind::Opaque, self.span(other.span())),
        }
    }

    fn compound<'e>(
        &mut self,
        kind: Kind,
        at: proc_macro2::Span,
        parts: impl IntoIterator<Item = &'e Expr>,
    ) -> NodeId {
        let children: Vec<NodeId> = parts.into_iter().map(|it| self.expression(it)).collect();
        self.builder.node(kind, self.span(at), &children)
    }

    pub(super) fn path_expression(&mut self, path: &syn::ExprPath) -> NodeId {
        if let Some(ident) = path.path.get_ident().filter(|_| path.qself.is_none()) {
            return self.identifier(&name(ident), self.span(ident.span()));
        }
        let (path, at) = self.value_path(path);
        self.builder.named(Kind::Path, &path, at, &[])
    }

    pub(super) fn identifier(&mut self, name: &str, at: Span) -> NodeId {
        match self.local(name) {
            Some(variable) => self.leaf(Kind::Local(variable), at),
            None => self.name_or_nothing(name, at),
        }
    }

    pub(super) fn name_or_nothing(&mut self, name: &str, at: Span) -> NodeId {
        match name {
            "None" => self.leaf(Kind::Nothing, at),
            _ => self.builder.named(Kind::Path, name, at, &[]),
        }
    }

    pub(super) fn literal(&mut self, literal: &Lit) -> NodeId {
        let at = self.span(literal.span());
        match literal {
            Lit::Str(it) => self.builder.named(Kind::Text, &it.value(), at, &[]),
            Lit::Int(it) => (self.builder).named(Kind::Number, it.base10_digits(), at, &[]),
            Lit::Float(it) => (self.builder).named(Kind::Number, it.base10_digits(), at, &[]),
            Lit::Bool(it) => self.leaf(Kind::Boolean(it.value), at),
            _ => self.leaf(Kind::Text, at),
        }
    }

    /// A `Field` or `Named` node over `inner`.
    pub(super) fn member(&mut self, kind: Kind, member: &syn::Member, inner: NodeId) -> NodeId {
        let (name, at) = match member {
            syn::Member::Named(ident) => (name(ident), ident.span()),
            syn::Member::Unnamed(position) => (position.index.to_string(), position.span),
        };
        self.builder.named(kind, &name, self.span(at), &[inner])
    }

    fn call(&mut self, call: &syn::ExprCall) -> NodeId {
        let close = self.span(call.paren_token.span.close());
        if let Expr::Path(path) = &*call.func {
            let (path, at) = self.value_path(path);
            if self.local(&path).is_none() {
                let arguments: Vec<NodeId> =
                    call.args.iter().map(|it| self.expression(it)).collect();
                return (self.builder).named(Kind::Call, &path, at.to(close), &arguments);
            }
        }
        let parts = std::iter::once(&*call.func).chain(&call.args);
        self.compound(Kind::Invoke, call.paren_token.span.close(), parts)
    }

    fn record(&mut self, record: &syn::ExprStruct) -> NodeId {
        let mut children = Vec::new();
        for field in &record.fields {
            let value = self.expression(&field.expr);
            children.push(self.member(Kind::Named, &field.member, value));
        }
        children.extend(record.rest.as_deref().map(|rest| self.expression(rest)));
        let (path, at) = self.path(&record.path);
        let at = at.to(self.span(record.brace_token.span.close()));
        self.builder.named(Kind::Record, &path, at, &children)
    }

    pub(super) fn range(&mut self, range: &syn::ExprRange) -> NodeId {
        let at = match range.limits {
            syn::RangeLimits::HalfOpen(dots) => dots.spans[0],
            syn::RangeLimits::Closed(dots) => dots.spans[0],
        };
        let ends = range
            .start
            .as_deref()
            .into_iter()
            .chain(range.end.as_deref());
        self.compound(Kind::Operator(Operator::Range), at, ends)
    }

    fn binary(&mut self, binary: &syn::ExprBinary) -> NodeId {
        let (operator, assigns) = match binary.op {
            BinOp::Add(_) => (Operator::Add, false),
            BinOp::Sub(_) => (Operator::Subtract, false),
            BinOp::Lt(_) | BinOp::Le(_) => (Operator::Less, false),
            BinOp::Gt(_) | BinOp::Ge(_) => (Operator::Greater, false),
            BinOp::Eq(_) | BinOp::Ne(_) => (Operator::Equal, false),
            BinOp::And(_) => (Operator::And, false),
            BinOp::Or(_) => (Operator::Or, false),
            BinOp::AddAssign(_) => (Operator::Add, true),
            BinOp::SubAssign(_) => (Operator::Subtract, true),
            BinOp::BitAndAssign(_) => (Operator::And, true),
            BinOp::BitOrAssign(_) => (Operator::Or, true),
            BinOp::MulAssign(_) | BinOp::DivAssign(_) | BinOp::RemAssign(_) => {
                (Operator::Scale, true)
            }
            BinOp::BitXorAssign(_) | BinOp::ShlAssign(_) | BinOp::ShrAssign(_) => {
                (Operator::Scale, true)
            }
            _ => (Operator::Scale, false),
        };
        let operands = [
            self.expression(&binary.left),
            self.expression(&binary.right),
        ];
        let value = self.over(Kind::Operator(operator), operands[0], &operands);
        if !assigns {
            return value;
        }
        let target = self.second_copy(operands[0]);
        self.over(Kind::Assign, value, &[target, value])
    }

    /// The place that `x += 1` writes. Its calls are not repeated, as they run only once.
    fn second_copy(&mut self, place: NodeId) -> NodeId {
        let place = self.builder.get(place);
        let (kind, at, name) = (place.kind(), place.span(), place.name().to_owned());
        match (kind, place.child(0).map(|base| base.id)) {
            (Kind::Local(_), _) => self.leaf(kind, at),
            (Kind::Path, _) => self.builder.named(kind, &name, at, &[]),
            (Kind::Field, Some(base)) => {
                let base = self.second_copy(base);
                self.builder.named(kind, &name, at, &[base])
            }
            (Kind::Index | Kind::Method | Kind::Propagate, Some(base)) => {
                let children = [self.second_copy(base), self.leaf(Kind::Opaque, at)];
                self.builder.node(Kind::Index, at, &children)
            }
            _ => self.leaf(Kind::Opaque, at),
        }
    }

    fn closure(&mut self, closure: &syn::ExprClosure) -> NodeId {
        self.scoped(|this| {
            let mut children = Vec::new();
            for input in &closure.inputs {
                let pattern = this.pattern(input);
                children.push(this.over(Kind::Parameter, pattern, &[pattern]));
            }
            children.push(this.expression(&closure.body));
            (this.builder).node(
                Kind::Closure,
                this.span(closure.inputs_begin.span),
                &children,
            )
        })
    }

    fn arm(&mut self, arm: &syn::Arm) -> NodeId {
        self.scoped(|this| {
            let pattern = this.pattern(&arm.pat);
            let guard = this.guard(&arm.pat, pattern);
            let body = this.expression(&arm.body);
            this.over(Kind::Arm, pattern, &[pattern, guard, body])
        })
    }

    pub(super) fn guard(&mut self, written: &syn::Pat, pattern: NodeId) -> NodeId {
        match written {
            syn::Pat::Guard(guarded) => self.expression(&guarded.guard),
            _ => self.leaf(Kind::Nothing, self.span_of(pattern)),
        }
    }
}
