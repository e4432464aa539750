//! Expressions.

use super::Lowerer;
use crate::ir::{Kind, NodeId};
use crate::lower::jvm::{Part, Rule, Syntax, dotted, operator};

impl<'t> Lowerer<'t> {
    pub(super) fn expression(&mut self, at: Syntax<'t>) -> NodeId {
        match at.rule() {
            Rule::Identifier => self.read(at),
            Rule::This | Rule::Super => {
                let this = self.this(at);
                self.builder.widen(this, at.span());
                this
            }
            Rule::StringLiteral | Rule::CharacterLiteral => self.string(at),
            Rule::DecimalIntegerLiteral
            | Rule::DecimalFloatingPointLiteral
            | Rule::HexIntegerLiteral
            | Rule::OctalIntegerLiteral
            | Rule::BinaryIntegerLiteral => self.named(Kind::Number, at.text(), at, &[]),
            Rule::True => self.node(Kind::Boolean(true), at, &[]),
            Rule::False => self.node(Kind::Boolean(false), at, &[]),
            Rule::NullLiteral => self.node(Kind::Nothing, at, &[]),
            Rule::ClassLiteral => {
                let path = format!("{}.class", self.head_type(at.first()));
                self.named(Kind::Path, &path, at, &[])
            }
            Rule::ParenthesizedExpression if at.only().is_some() => self.operand(at, at.first()),
            Rule::CastExpression => self.operand(at, at.part(Part::Value)),
            Rule::FieldAccess => self.field_access(at),
            Rule::ArrayAccess => self.over_parts(Kind::Index, at, [Part::Array, Part::Index]),
            Rule::MethodInvocation => self.invocation(at),
            Rule::ObjectCreationExpression => {
                let path = self.head_type(at.part(Part::Type));
                let arguments = self.arguments(at);
                match at.find(Rule::ClassBody) {
                    Some(body) => self.anonymous_class(at, path, &arguments, body),
                    None => self.named(Kind::Call, &path, at, &arguments),
                }
            }
            Rule::ArrayCreationExpression => match at.part(Part::Value) {
                Some(elements) => self.expression(elements),
                None => self.node(Kind::List, at, &[]),
            },
            Rule::ArrayInitializer => self.over_children(Kind::List, at),
            Rule::LambdaExpression => self.lambda(at),
            Rule::MethodReference => self.method_reference(at),
            Rule::AssignmentExpression | Rule::UpdateExpression => self.assignment(at),
            Rule::BinaryExpression => match operator(at.word(Part::Operator)) {
                Some(operator) => self.binary(at, operator),
                None => self.over_parts(Kind::Opaque, at, [Part::Left, Part::Right]),
            },
            Rule::UnaryExpression => self.unary(at, at.part(Part::Operand)),
            Rule::TernaryExpression => {
                let parts = [Part::Condition, Part::Consequence, Part::Alternative];
                self.over_parts(Kind::Branch, at, parts)
            }
            Rule::InstanceofExpression => {
                let subject = self.operand(at, at.part(Part::Left));
                let pattern = match at.part(Part::Pattern) {
                    Some(pattern) => self.pattern(pattern),
                    None => self.binding(at, at.part(Part::Right)),
                };
                self.node(Kind::Test, at, &[pattern, subject])
            }
            Rule::SwitchExpression => self.switch(at),
            _ => self.block(Kind::Opaque, at, at.children()),
        }
    }

    fn over_parts<const N: usize>(
        &mut self,
        kind: Kind,
        at: Syntax<'t>,
        parts: [Part; N],
    ) -> NodeId {
        let children = parts.map(|part| self.operand(at, at.part(part)));
        self.node(kind, at, &children)
    }

    pub(super) fn over_children(&mut self, kind: Kind, at: Syntax<'t>) -> NodeId {
        let children: Vec<_> = at.children().map(|it| self.expression(it)).collect();
        self.node(kind, at, &children)
    }

    pub(super) fn arguments(&mut self, call: Syntax<'t>) -> Vec<NodeId> {
        call.inside(Part::Arguments)
            .map(|it| self.expression(it))
            .collect()
    }

    fn field_access(&mut self, at: Syntax<'t>) -> NodeId {
        let (object, name) = (at.part(Part::Object), at.word(Part::Field));
        match object.and_then(|it| self.holder_path(it)) {
            Some(outer) if name == "this" => self.named(Kind::Path, &outer, at, &[]),
            Some(holder) => self.named(Kind::Path, &format!("{holder}.{name}"), at, &[]),
            None => {
                let object = self.operand(at, object);
                self.named(Kind::Field, name, at, &[object])
            }
        }
    }

    fn invocation(&mut self, at: Syntax<'t>) -> NodeId {
        let (object, name) = (at.part(Part::Object), at.word(Part::Name));
        if let Some(template) = self.format_call(at, object, name) {
            return template;
        }
        let holder = match object {
            Some(object) if object.rule() == Rule::Super => Some(self.supertype()),
            Some(object) => self.holder_path(object),
            None => None,
        };
        let path = match (holder, object) {
            (Some(holder), _) => format!("{holder}.{name}"),
            (None, None) => self.method_path(name),
            (None, Some(object)) => {
                let mut children = vec![self.expression(object)];
                children.extend(self.arguments(at));
                return self.named(Kind::Method, name, at, &children);
            }
        };
        if let Some(map) = self.map_literal(at, &path) {
            return map;
        }
        let arguments = self.arguments(at);
        self.named(Kind::Call, &path, at, &arguments)
    }

    /// `Map.of("day", day)` is a record. A dotted key is a library's setting, which models look for
    /// in the call.
    fn map_literal(&mut self, at: Syntax<'t>, path: &str) -> Option<NodeId> {
        let arguments = Vec::from_iter(at.inside(Part::Arguments));
        let is_entry = |pair: &[Syntax]| matches!(pair, [key, _] if key.rule() == Rule::StringLiteral && !key.text().contains('.'));
        if !path.ends_with("Map.of") || arguments.is_empty() || !arguments.chunks(2).all(is_entry) {
            return None;
        }
        let entries = Vec::from_iter(arguments.chunks(2).map(|pair| {
            let value = self.expression(pair[1]);
            self.named(
                Kind::Named,
                pair[0].text().trim_matches('"'),
                pair[0],
                &[value],
            )
        }));
        Some(self.node(Kind::Record, at, &entries))
    }

    /// `String.format("..", values)` and `"..".formatted(values)`.
    fn format_call(
        &mut self,
        at: Syntax<'t>,
        object: Option<Syntax<'t>>,
        name: &str,
    ) -> Option<NodeId> {
        let mut arguments = at.inside(Part::Arguments);
        let literal = match name {
            "format" if object?.text() == "String" => arguments.next(),
            "formatted" => object,
            _ => None,
        };
        let literal = literal.filter(|it| it.rule() == Rule::StringLiteral)?;
        let values: Vec<_> = arguments.map(|it| self.expression(it)).collect();
        Some(self.formatted(at, literal, &values))
    }

    /// A lambda, or the one method of an anonymous class.
    pub(super) fn lambda(&mut self, at: Syntax<'t>) -> NodeId {
        self.scoped(|this| {
            let mut children = this.parameters(at);
            children.push(match at.part(Part::Body) {
                Some(body) => this.statement(body),
                None => this.absent(Kind::Statements, at),
            });
            this.node(Kind::Closure, at, &children)
        })
    }

    fn method_reference(&mut self, at: Syntax<'t>) -> NodeId {
        let name = at
            .text()
            .rsplit([':', '>'])
            .next()
            .unwrap_or_default()
            .trim();
        let Some(object) = at.first() else {
            return self.node(Kind::Opaque, at, &[]);
        };
        let holder = match object.rule() {
            Rule::This | Rule::Super => return self.named(Kind::Path, name, at, &[]),
            Rule::GenericType | Rule::ArrayType | Rule::ScopedTypeIdentifier => {
                Some(self.head_type(Some(object)))
            }
            _ => self.holder_path(object),
        };
        match holder {
            // How many arguments the constructor gets is not written here.
            Some(holder) => self.named(Kind::Path, &format!("{holder}.{name}"), at, &[]),
            None => self.closure_of_one(at, |this, argument| {
                let object = this.expression(object);
                this.named(Kind::Method, name, at, &[object, argument])
            }),
        }
    }

    /// `a = b`, `a += b` and `a++`.
    fn assignment(&mut self, at: Syntax<'t>) -> NodeId {
        let left = at.first();
        let (symbol, mut value) = match at.rule() {
            Rule::UpdateExpression => ("+", self.named(Kind::Number, "1", at, &[])),
            _ => (
                at.word(Part::Operator).trim_end_matches('='),
                self.operand(at, at.part(Part::Right)),
            ),
        };
        // Lowering the target a second time must not repeat a call inside it.
        let is_plain = |it: &Syntax| {
            dotted(*it).is_some()
                || it
                    .part(Part::Object)
                    .is_some_and(|it| it.rule() == Rule::This)
        };
        if let Some((operator, left)) = operator(symbol).zip(left.filter(is_plain)) {
            let before = self.expression(left);
            value = self.pair(Kind::Operator(operator), [before, value]);
        }
        let target = self.operand(at, left);
        self.node(Kind::Assign, at, &[target, value])
    }
}
