//! Operators, and sums that turn out to build strings.

use super::{Dialect, Lowerer, Part, Rule, Syntax};
use crate::ir::{Kind, NodeId, Operator};

/// What a binary operator of either language does, Spark's column operators included.
pub fn operator(symbol: &str) -> Option<Operator> {
    Some(match symbol {
        "+" => Operator::Add,
        "-" => Operator::Subtract,
        "*" | "/" | "%" | "<<" | ">>" | ">>>" | "&" | "|" | "^" => Operator::Scale,
        "<" | "<=" => Operator::Less,
        ">" | ">=" => Operator::Greater,
        "==" | "!=" | "===" | "=!=" | "!==" | "<=>" => Operator::Equal,
        "&&" => Operator::And,
        "||" => Operator::Or,
        _ => return None,
    })
}

impl<'t, L: Dialect> Lowerer<'t, L> {
    pub fn binary(&mut self, at: Syntax<'t>, operator: Operator) -> NodeId {
        if operator == Operator::Add {
            return self.sum(at);
        }
        let operands = [Part::Left, Part::Right].map(|part| self.operand(at, at.part(part)));
        if self.builder.get(operands[1]).kind() != Kind::Nothing {
            return self.node(Kind::Operator(operator), at, &operands);
        }
        // `Equal` stands for both signs, and beside `null` it is taken to test for a gap.
        if at.word(Part::Operator) == "!=" {
            return self.named(Kind::Call, "java.util.Objects.nonNull", at, &operands[..1]);
        }
        // As in a `Test`, what is tested for comes first.
        self.node(Kind::Operator(operator), at, &[operands[1], operands[0]])
    }

    /// `a + b + "text" + c` adds up to its first string, and joins from there on.
    fn sum(&mut self, at: Syntax<'t>) -> NodeId {
        let is_sum = |it: &Syntax| it.rule() == at.rule() && it.word(Part::Operator) == "+";
        let mut terms = Vec::new();
        let mut rest = Some(at);
        while let Some(sum) = rest.filter(is_sum) {
            terms.push(sum.part(Part::Right));
            rest = sum.part(Part::Left);
        }
        let mut parts = vec![self.operand(at, rest)];
        for term in terms.into_iter().rev() {
            let term = self.operand(at, term);
            match parts[..] {
                [total] if !self.is_string(total) && !self.is_string(term) => {
                    parts[0] = self.pair(Kind::Operator(Operator::Add), [total, term]);
                }
                _ => parts.push(term),
            }
        }
        match parts[..] {
            [total] => total,
            _ => self.node(Kind::Template, at, &parts),
        }
    }

    fn is_string(&self, node: NodeId) -> bool {
        let node = self.builder.get(node);
        let is_declared_so =
            |declared: &[Box<str>]| matches!(declared, [only] if &**only == "String");
        matches!(node.kind(), Kind::Text | Kind::Template)
            || node
                .variable()
                .is_some_and(|it| is_declared_so(&it.declared))
    }

    /// `!x`, `-x` and the like. A negative number is one literal.
    pub fn unary(&mut self, at: Syntax<'t>, operand: Option<Syntax<'t>>) -> NodeId {
        let numbers = [Rule::DecimalIntegerLiteral, Rule::IntegerLiteral];
        if operand.is_some_and(|it| numbers.contains(&it.rule())) {
            return self.named(Kind::Number, at.text(), at, &[]);
        }
        let operand = self.operand(at, operand);
        let operator = match at.text().starts_with('!') {
            true => Operator::Not,
            false => Operator::Scale,
        };
        self.node(Kind::Operator(operator), at, &[operand])
    }
}
