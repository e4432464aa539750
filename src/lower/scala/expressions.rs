//! Expressions other than calls and control flow.

use super::Lowerer;
use super::calls::PROCESS;
use crate::ir::{Declared, Kind, NodeId, Operator};
use crate::lower::jvm::{Part, Rule, Syntax, operator};

impl<'t> Lowerer<'t> {
    /// An expression that stands by itself, so that each `_` in it makes it a function.
    pub(super) fn value(&mut self, at: Syntax<'t>) -> NodeId {
        let outer = self.language.placeholders.len();
        let body = self.expression(at);
        let is_placeholder = matches!(self.builder.get(body).kind(), Kind::Local(_));
        if is_placeholder || self.language.placeholders.len() == outer {
            return body;
        }
        let mut children = Vec::new();
        for variable in self.language.placeholders.split_off(outer) {
            let pattern = self.absent(Kind::Local(variable), at);
            children.push(self.node(Kind::Parameter, at, &[pattern]));
        }
        children.push(body);
        self.node(Kind::Closure, at, &children)
    }

    pub(super) fn value_in(&mut self, owner: Syntax<'t>, part: Part) -> NodeId {
        match owner.part(part) {
            Some(part) => self.value(part),
            None => self.absent(Kind::Opaque, owner),
        }
    }

    pub(super) fn expression(&mut self, at: Syntax<'t>) -> NodeId {
        match at.rule() {
            Rule::Identifier | Rule::OperatorIdentifier => self.identifier(at),
            Rule::Wildcard => {
                let variable = self.builder.variable("_", Declared::new());
                self.language.placeholders.push(variable);
                self.node(Kind::Local(variable), at, &[])
            }
            Rule::String | Rule::CharacterLiteral => self.string(at),
            Rule::InterpolatedStringExpression => self.interpolation(at),
            Rule::IntegerLiteral | Rule::FloatingPointLiteral => {
                self.named(Kind::Number, at.text(), at, &[])
            }
            Rule::BooleanLiteral => self.node(Kind::Boolean(at.text() == "true"), at, &[]),
            Rule::NullLiteral => self.node(Kind::Nothing, at, &[]),
            Rule::Unit => self.node(Kind::Statements, at, &[]),
            Rule::ParenthesizedExpression => match at.only() {
                Some(inner) => self.value(inner),
                None => self.block(at, &at.recovered()),
            },
            Rule::AscriptionExpression | Rule::Vararg | Rule::MethodValue => {
                self.operand(at, at.first())
            }
            Rule::GenericFunction if at.word(Part::Function) == "classOf" => {
                let class = self.head_type(at.part(Part::TypeArguments));
                self.named(Kind::Path, &format!("{class}.class"), at, &[])
            }
            Rule::GenericFunction => self.operand(at, at.part(Part::Function)),
            Rule::TupleExpression => self.over_values(Kind::Tuple, at),
            Rule::FieldExpression | Rule::PostfixExpression => self.selection(at),
            Rule::CallExpression => self.call(at),
            Rule::InstanceExpression => self.instance(at),
            Rule::InfixExpression => self.infix(at),
            Rule::PrefixExpression => self.unary(at, at.first()),
            Rule::AssignmentExpression => self.assignment(at),
            Rule::LambdaExpression => self.lambda(at, Part::Parameters),
            Rule::ColonArgument if at.part(Part::LambdaStart).is_some() => {
                self.lambda(at, Part::LambdaStart)
            }
            Rule::ColonArgument => self.operand(at, at.first()),
            Rule::CaseBlock | Rule::IndentedCases => {
                self.closure_of_one(at, |this, subject| this.choice(at, subject, Some(at)))
            }
            Rule::Block | Rule::IndentedBlock => self.block(at, &at.recovered()),
            Rule::IfExpression => self.branch(at),
            Rule::MatchExpression => {
                let subject = self.operand(at, at.part(Part::Value));
                self.choice(at, subject, at.part(Part::Body))
            }
            Rule::TryExpression => self.attempt(at),
            Rule::ForExpression => self.comprehension(at),
            Rule::WhileExpression | Rule::DoWhileExpression => {
                let children = [Part::Condition, Part::Body].map(|it| self.value_in(at, it));
                self.node(Kind::While, at, &children)
            }
            Rule::ReturnExpression => self.over_values(Kind::Return, at),
            Rule::ThrowExpression => self.over_values(Kind::Throw, at),
            _ => {
                let children: Vec<_> = at.children().filter_map(|it| self.statement(it)).collect();
                self.node(Kind::Opaque, at, &children)
            }
        }
    }

    fn over_values(&mut self, kind: Kind, at: Syntax<'t>) -> NodeId {
        let children: Vec<_> = at.children().map(|it| self.value(it)).collect();
        self.node(kind, at, &children)
    }

    fn identifier(&mut self, at: Syntax<'t>) -> NodeId {
        match at.name() {
            "None" => self.node(Kind::Nothing, at, &[]),
            "this" | "super" => self.this(at),
            name if self.is_variable(name) => self.read(at),
            name => self.named(Kind::Path, &self.method_path(name), at, &[]),
        }
    }

    fn interpolation(&mut self, at: Syntax<'t>) -> NodeId {
        let literal = at.find(Rule::InterpolatedString).unwrap_or(at);
        let holes: Vec<_> = (literal.all(Rule::Interpolation))
            .map(|hole| {
                let inner = hole.first().map(|it| it.only().unwrap_or(it));
                (hole.span(), self.operand(hole, inner))
            })
            .collect();
        if !holes.is_empty() {
            return self.template(at, literal, &holes);
        }
        let text = self.string(literal);
        match at.word(Part::Interpolator) {
            // Spark and Flink write a column as `$"name"`.
            "$" => self.named(Kind::Call, "col", at, &[text]),
            _ => text,
        }
    }

    fn infix(&mut self, at: Syntax<'t>) -> NodeId {
        let symbol = at.word(Part::Operator);
        let (left, right) = (at.part(Part::Left), at.part(Part::Right));
        let is_name = |it: Syntax| it.rule() == Rule::Identifier || it.text().starts_with("this.");
        let kind = match (symbol, operator(symbol)) {
            (_, Some(operator)) => return self.binary(at, operator),
            // Adding a number is far more often counting than appending.
            ("+=", _)
                if right.is_some_and(|it| it.rule() == Rule::IntegerLiteral)
                    && left.is_some_and(is_name) =>
            {
                let operands = [left, right].map(|it| self.operand(at, it));
                let sum = self.node(Kind::Operator(Operator::Add), at, &operands);
                let target = self.operand(at, left);
                return self.node(Kind::Assign, at, &[target, sum]);
            }
            _ if self.runs_process(symbol) => {
                let command = self.operand(at, left);
                return self.named(Kind::Call, PROCESS, at, &[command]);
            }
            ("to" | "until", _) => Kind::Operator(Operator::Range),
            ("->" | "→", _) => Kind::Tuple,
            ("::" | ":::" | ":+" | "+:" | "++", _) => Kind::List,
            _ => {
                let mut children = vec![self.operand(at, left)];
                match right {
                    Some(list) if list.rule() == Rule::TupleExpression && symbol != "+=" => {
                        children.extend(self.arguments(list));
                    }
                    _ => children.push(self.operand(at, right)),
                }
                return self.named(Kind::Method, symbol, at, &children);
            }
        };
        // An entry with a literal key is a map of one, which names its value.
        if let Some(key) = left.filter(|it| kind == Kind::Tuple && it.rule() == Rule::String) {
            let value = self.operand(at, right);
            let entry = self.named(Kind::Named, key.text().trim_matches('"'), at, &[value]);
            return self.node(Kind::Record, at, &[entry]);
        }
        let operands = [left, right].map(|it| self.operand(at, it));
        self.node(kind, at, &operands)
    }

    fn assignment(&mut self, at: Syntax<'t>) -> NodeId {
        let value = self.value_in(at, Part::Right);
        let target = match at.part(Part::Left) {
            Some(element) if element.rule() == Rule::CallExpression => {
                let container = self.operand(element, element.part(Part::Function));
                let key = self.operand(element, element.inside(Part::Arguments).next());
                self.node(Kind::Index, element, &[container, key])
            }
            left => self.operand(at, left),
        };
        self.node(Kind::Assign, at, &[target, value])
    }

    fn lambda(&mut self, at: Syntax<'t>, head: Part) -> NodeId {
        self.scoped(|this| {
            let written = at.parts(head).flat_map(|it| match it.rule() {
                Rule::Bindings => it.children().collect(),
                Rule::Identifier | Rule::Wildcard => vec![it],
                _ => Vec::new(),
            });
            let mut children = Vec::new();
            for parameter in written {
                let name = parameter.part(Part::Name).unwrap_or(parameter);
                let pattern = this.declare(name, this.declared(parameter.part(Part::Type)));
                children.push(this.node(Kind::Parameter, parameter, &[pattern]));
            }
            let body: Vec<_> = at.parts(Part::Other).collect();
            children.push(match body[..] {
                [only] => this
                    .statement(only)
                    .unwrap_or_else(|| this.absent(Kind::Statements, at)),
                _ => this.block(at, &body),
            });
            this.node(Kind::Closure, at, &children)
        })
    }
}
