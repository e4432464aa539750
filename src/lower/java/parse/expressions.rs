//! Expressions, by precedence climbing.

use super::types::primitive;
use super::{Parsed, Parser, Start};
use crate::lower::jvm::{Part, Rule};

/// An operator between two operands, from the one that binds least.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Precedence {
    Assignment,
    Or,
    And,
    BitOr,
    BitXor,
    BitAnd,
    Equality,
    Relation,
    Shift,
    Sum,
    Product,
}

impl Parser<'_> {
    pub(super) fn expression(&mut self) -> Parsed {
        self.nested(|it| {
            if it.starts_lambda() {
                return it.lambda();
            }
            let start = it.start();
            it.operation()?;
            if it.eat("?") {
                return it.ternary(start);
            }
            match it.operator() {
                Some((Precedence::Assignment, length)) => it.assignment(start, length),
                _ => Some(()),
            }
        })
    }

    fn ternary(&mut self, start: Start) -> Parsed {
        self.mark(Part::Condition);
        self.part(Part::Consequence, Self::expression)?;
        self.expect(":")?;
        self.part(Part::Alternative, Self::expression)?;
        self.finish(start, Rule::TernaryExpression)
    }

    fn assignment(&mut self, start: Start, operator_length: usize) -> Parsed {
        let places = [Rule::Identifier, Rule::FieldAccess, Rule::ArrayAccess];
        places.contains(&self.nodes.last()?.rule).then_some(())?;
        self.take_operator(operator_length)?;
        self.part(Part::Right, Self::expression)?;
        self.finish(start, Rule::AssignmentExpression)
    }

    fn starts_lambda(&self) -> bool {
        self.token(0).opens_lambda || self.is_name(0) && self.peek(1) == "->"
    }

    fn lambda(&mut self) -> Parsed {
        let start = self.start();
        match (self.peek(0), self.peek(2)) {
            ("(", "," | ")") => self.list(Rule::Other, ["(", ")"], Self::identifier)?,
            ("(", _) => self.parameters()?,
            _ => self.identifier()?,
        }
        self.mark(Part::Parameters);
        self.expect("->")?;
        match self.peek(0) {
            "{" => self.part(Part::Body, Self::block)?,
            _ => self.part(Part::Body, Self::expression)?,
        }
        self.finish(start, Rule::LambdaExpression)
    }

    /// An expression that is no lambda, assignment or ternary.
    pub(super) fn operation(&mut self) -> Parsed {
        self.binding_tighter_than(Precedence::Assignment)
    }

    fn binding_tighter_than(&mut self, outer: Precedence) -> Parsed {
        let start = self.start();
        self.unary()?;
        while let Some((precedence, length)) = self.operator().filter(|it| it.0 > outer) {
            if self.eat("instanceof") {
                self.instance_test(start)?;
                continue;
            }
            self.take_operator(length)?;
            self.binding_tighter_than(precedence)?;
            self.mark(Part::Right);
            self.finish(start, Rule::BinaryExpression)?;
        }
        Some(())
    }

    /// The operator that comes next, and how many tokens it has.
    fn operator(&self) -> Option<(Precedence, usize)> {
        let precedence = match self.peek(0) {
            "=" | "+=" | "-=" | "*=" | "/=" | "%=" | "&=" | "|=" | "^=" | "<<=" => {
                Precedence::Assignment
            }
            "||" => Precedence::Or,
            "&&" => Precedence::And,
            "|" => Precedence::BitOr,
            "^" => Precedence::BitXor,
            "&" => Precedence::BitAnd,
            "==" | "!=" => Precedence::Equality,
            "<" | "<=" | "instanceof" => Precedence::Relation,
            "<<" => Precedence::Shift,
            "+" | "-" => Precedence::Sum,
            "*" | "/" | "%" => Precedence::Product,
            ">" => return Some(self.operator_of_angles()),
            _ => return None,
        };
        Some((precedence, 1))
    }

    /// `>`, `>>` or `>>>`, with or without `=`.
    fn operator_of_angles(&self) -> (Precedence, usize) {
        let is_joined = |ahead: usize, sign| {
            self.peek(ahead) == sign
                && self.token(ahead).start == self.token(0).start + ahead as u32
        };
        let angles = (0..3).take_while(|it| is_joined(*it, ">")).count();
        match (angles, is_joined(angles, "=")) {
            (1, has_equals) => (Precedence::Relation, 1 + usize::from(has_equals)),
            (_, true) => (Precedence::Assignment, angles + 1),
            (_, false) => (Precedence::Shift, angles),
        }
    }

    /// Takes the operator after a left operand.
    fn take_operator(&mut self, length: usize) -> Parsed {
        self.mark(Part::Left);
        let start = self.start();
        self.next += length;
        self.finish(start, Rule::Token)?;
        self.mark(Part::Operator);
        Some(())
    }

    /// What follows `instanceof`.
    fn instance_test(&mut self, start: Start) -> Parsed {
        self.mark(Part::Left);
        self.eat("final");
        let pattern = self.start();
        self.part(Part::Right, Self::written_type)?;
        if self.peek(0) == "(" {
            self.record_pattern(pattern)?;
            self.mark(Part::Pattern);
        } else if self.is_name(0) {
            self.name()?;
        }
        self.finish(start, Rule::InstanceofExpression)
    }

    fn unary(&mut self) -> Parsed {
        let start = self.start();
        let (rule, part) = match self.peek(0) {
            "+" | "-" | "!" | "~" => (Rule::UnaryExpression, Part::Operand),
            "++" | "--" => (Rule::UpdateExpression, Part::Other),
            "(" if self.attempt(Self::cast_type) => (Rule::CastExpression, Part::Value),
            "switch" => return self.switch(),
            _ => return self.chain(),
        };
        self.next += usize::from(rule != Rule::CastExpression);
        match rule == Rule::CastExpression && self.starts_lambda() {
            true => self.lambda()?,
            false => self.nested(Self::unary)?,
        }
        self.mark(part);
        self.finish(start, rule)
    }

    /// `(a) - b` is a difference, and `(int) -b` a cast.
    fn cast_type(&mut self) -> Parsed {
        self.expect("(")?;
        let is_primitive = primitive(self.peek(0)).is_some();
        self.separated("&", Self::written_type)?;
        self.expect(")")?;
        let starts_operand = self.token(0).rule != Rule::Token
            || matches!(self.peek(0), "(" | "!" | "~" | "new" | "switch")
            || primitive(self.peek(0)).is_some();
        (is_primitive || starts_operand).then_some(())
    }

    /// A primary expression with its fields, calls and indexes.
    fn chain(&mut self) -> Parsed {
        let start = self.start();
        self.primary()?;
        loop {
            let link = self.peek(0);
            if !matches!(link, "." | "[" | "::" | "++" | "--") {
                return Some(());
            }
            self.next += 1;
            match link {
                "." => self.selection(start)?,
                "[" => {
                    self.mark(Part::Array);
                    self.part(Part::Index, Self::expression)?;
                    self.expect("]")?;
                    self.finish(start, Rule::ArrayAccess)?;
                }
                "::" => {
                    self.type_arguments()?;
                    self.expect("new").or_else(|| self.identifier())?;
                    self.finish(start, Rule::MethodReference)?;
                }
                _ => self.finish(start, Rule::UpdateExpression)?,
            }
        }
    }

    /// What follows a dot.
    fn selection(&mut self, start: Start) -> Parsed {
        if self.eat("class") {
            return self.finish(start, Rule::ClassLiteral);
        }
        if self.peek(0) == "new" {
            return self.creation(start);
        }
        self.mark(Part::Object);
        if self.eat("super") {
            self.expect(".")?;
        }
        self.type_arguments()?;
        if self.peek(1) == "(" {
            return self.invocation(start);
        }
        match self.peek(0) {
            "this" => self.leaf(Rule::This)?,
            _ => self.identifier()?,
        }
        self.mark(Part::Field);
        self.finish(start, Rule::FieldAccess)
    }

    fn invocation(&mut self, start: Start) -> Parsed {
        self.name()?;
        self.arguments()?;
        self.finish(start, Rule::MethodInvocation)
    }

    pub(super) fn arguments(&mut self) -> Parsed {
        self.list(Rule::Other, ["(", ")"], Self::expression)?;
        self.mark(Part::Arguments);
        Some(())
    }

    fn primary(&mut self) -> Parsed {
        let start = self.start();
        match (self.token(0).rule, self.peek(0)) {
            (Rule::Identifier, _) if self.peek(1) == "(" => self.invocation(start),
            (Rule::Identifier, _) if self.may_start_type() && self.type_as_operand() => Some(()),
            (Rule::Token, "(") => self.parenthesised(),
            (Rule::Token, "new") => self.creation(start),
            (Rule::Token, _) => self.type_as_operand().then_some(()),
            (rule, _) => self.leaf(rule),
        }
    }

    /// Whether the names that come next go on as only a type, or a comparison, does.
    fn may_start_type(&self) -> bool {
        let length = self.dotted_length();
        let after = (self.peek(length), self.peek(length + 1));
        matches!(after, ("<", _) | ("[", "]") | (".", "class"))
    }

    /// Takes the type in `int[].class` or `List<Order>::new`.
    fn type_as_operand(&mut self) -> bool {
        self.attempt(|it| {
            it.written_type()?;
            matches!((it.peek(0), it.peek(1)), ("::", _) | (".", "class")).then_some(())
        })
    }

    pub(super) fn parenthesised(&mut self) -> Parsed {
        let start = self.start();
        self.expect("(")?;
        self.expression()?;
        self.expect(")")?;
        self.finish(start, Rule::ParenthesizedExpression)
    }

    fn creation(&mut self, start: Start) -> Parsed {
        self.expect("new")?;
        self.annotations()?;
        self.type_arguments()?;
        self.part(Part::Type, Self::element_type)?;
        if self.peek(0) == "[" {
            return self.array_creation(start);
        }
        self.arguments()?;
        if self.peek(0) == "{" {
            self.class_body()?;
        }
        self.finish(start, Rule::ObjectCreationExpression)
    }

    /// What follows the type of the elements.
    fn array_creation(&mut self, start: Start) -> Parsed {
        if self.dimensions() {
            (self.peek(0) == "{").then(|| self.part(Part::Value, Self::initialiser))??;
        }
        while !self.dimensions() && self.eat("[") {
            self.expression()?;
            self.expect("]")?;
        }
        self.finish(start, Rule::ArrayCreationExpression)
    }
}
