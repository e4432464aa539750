//! Expressions, apart from calls and strings.

use ruff_python_ast::visitor::Visitor;
use ruff_python_ast::{self as ast, CmpOp, Expr, UnaryOp};
use ruff_text_size::Ranged;

use super::bindings::Bindings;
use super::{Lowerer, dotted};
use crate::ir::{Kind, NodeId, Operator};

impl<'a> Lowerer<'a> {
    pub fn expression(&mut self, expression: &'a Expr) -> NodeId {
        match expression {
            Expr::Name(it) => self.name(&it.id, self.span(it)),
            Expr::Attribute(it) => {
                let base = self.expression(&it.value);
                let is_property = it.ctx.is_load() && self.survey.properties.contains(&*it.attr);
                let kind = if is_property {
                    Kind::Method
                } else {
                    Kind::Field
                };
                self.named(kind, &it.attr, it, &[base])
            }
            Expr::Subscript(it) => self.holding(Kind::Index, it, [&*it.value, &*it.slice]),
            Expr::Call(it) => self.call(it),
            Expr::BinOp(it) => self.template_operation(it).unwrap_or_else(|| {
                let kind = Kind::Operator(arithmetic(it.op));
                self.holding(kind, it, [&*it.left, &*it.right])
            }),
            Expr::UnaryOp(it) => match it.op {
                UnaryOp::USub if it.operand.is_number_literal_expr() => self.number(it),
                UnaryOp::USub | UnaryOp::UAdd => {
                    self.holding(Kind::Operator(Operator::Scale), it, [&*it.operand])
                }
                UnaryOp::Not | UnaryOp::Invert => {
                    self.holding(Kind::Operator(Operator::Not), it, [&*it.operand])
                }
            },
            Expr::BoolOp(it) => {
                let operands = self.expressions(&it.values);
                let operator = if it.op.is_and() {
                    Operator::And
                } else {
                    Operator::Or
                };
                self.joined(operator, it, operands)
            }
            Expr::Compare(it) => self.comparison(it),
            Expr::If(it) => self.holding(Kind::Branch, it, [&*it.test, &*it.body, &*it.orelse]),
            Expr::Named(it) => {
                let value = self.expression(&it.value);
                let parts = [self.assign(&it.target, value), self.again(&it.target)];
                self.node(Kind::Block, it, &parts)
            }
            Expr::Lambda(it) => self.lambda(it),
            Expr::Tuple(it) => self.holding(Kind::Tuple, it, &it.elts),
            Expr::List(it) => self.holding(Kind::List, it, &it.elts),
            Expr::Set(it) => self.holding(Kind::List, it, &it.elts),
            Expr::Dict(it) => {
                let mut entries = Vec::new();
                for item in &it.items {
                    self.entry(item.key.as_ref(), &item.value, &mut entries);
                }
                self.node(Kind::Record, it, &entries)
            }
            Expr::ListComp(ast::ExprListComp {
                elt, generators, ..
            })
            | Expr::SetComp(ast::ExprSetComp {
                elt, generators, ..
            })
            | Expr::Generator(ast::ExprGenerator {
                elt, generators, ..
            }) => self.comprehension(expression, generators, None, elt),
            Expr::DictComp(it) => {
                self.comprehension(expression, &it.generators, it.key.as_deref(), &it.value)
            }
            Expr::Await(it) => self.expression(&it.value),
            Expr::Yield(it) => self.wrapping(Kind::Yield, it, it.value.as_deref()),
            Expr::YieldFrom(it) => self.wrapping(Kind::Yield, it, Some(&it.value)),
            Expr::Starred(it) => self.wrapping(Kind::Opaque, it, Some(&it.value)),
            Expr::Slice(it) => {
                let ends = [&it.lower, &it.upper, &it.step].into_iter().flatten();
                self.holding(Kind::Operator(Operator::Range), it, ends.map(|it| &**it))
            }
            Expr::StringLiteral(_) | Expr::FString(_) | Expr::TString(_) => self.string(expression),
            Expr::BytesLiteral(it) => {
                let bytes: Vec<u8> = it.value.bytes().collect();
                self.named(Kind::Text, &String::from_utf8_lossy(&bytes), it, &[])
            }
            Expr::NumberLiteral(it) => self.number(it),
            Expr::BooleanLiteral(it) => self.node(Kind::Boolean(it.value), it, &[]),
            Expr::NoneLiteral(_) | Expr::EllipsisLiteral(_) => {
                self.node(Kind::Nothing, expression, &[])
            }
            Expr::IpyEscapeCommand(it) => self.line_magic(&it.value, it.range()),
        }
    }

    pub fn expressions(&mut self, all: impl IntoIterator<Item = &'a Expr>) -> Vec<NodeId> {
        all.into_iter().map(|it| self.expression(it)).collect()
    }

    pub fn holding(
        &mut self,
        kind: Kind,
        at: &impl Ranged,
        parts: impl IntoIterator<Item = &'a Expr>,
    ) -> NodeId {
        let parts = self.expressions(parts);
        self.node(kind, at, &parts)
    }

    pub fn wrapping(&mut self, kind: Kind, at: &impl Ranged, value: Option<&'a Expr>) -> NodeId {
        self.holding(kind, at, value)
    }

    /// A second use of a value that is written once. Only a name can be read twice: a call that
    /// was lowered twice would be reported twice.
    pub fn again(&mut self, value: &'a Expr) -> NodeId {
        match dotted(value) {
            Some(_) => self.expression(value),
            None => self.node(Kind::Opaque, value, &[]),
        }
    }

    fn number(&mut self, number: &impl Ranged) -> NodeId {
        let spelling = &self.cell.code[number.range()];
        self.named(Kind::Number, spelling, number, &[])
    }

    fn joined(&mut self, operator: Operator, at: &impl Ranged, operands: Vec<NodeId>) -> NodeId {
        let join = |left, right| self.over(Kind::Operator(operator), &[left, right]);
        let whole = operands.into_iter().reduce(join);
        whole.unwrap_or_else(|| self.node(Kind::Opaque, at, &[]))
    }

    /// `a < b < c` is `a < b and b < c`.
    fn comparison(&mut self, comparison: &'a ast::ExprCompare) -> NodeId {
        let mut tests = Vec::new();
        let mut previous = None;
        for (operator, right) in comparison.ops.iter().zip(&comparison.comparators) {
            let left = match previous.replace(right) {
                Some(middle) => self.again(middle),
                None => self.expression(&comparison.left),
            };
            // `Equal` stands for both signs, and beside `None` it is taken to test for a gap.
            if matches!(operator, CmpOp::IsNot | CmpOp::NotEq) && right.is_none_literal_expr() {
                tests.push(self.named(Kind::Call, "operator.is_not_none", comparison, &[left]));
                continue;
            }
            let operator = match operator {
                CmpOp::Lt | CmpOp::LtE => Operator::Less,
                CmpOp::Gt | CmpOp::GtE => Operator::Greater,
                _ => Operator::Equal,
            };
            let mut operands = [left, self.expression(right)];
            // pandas reads a string as a time where a column is held against it, and `"now"` is one.
            let text = right.as_string_literal_expr().map(|it| it.value.to_str());
            if operator != Operator::Equal && matches!(text, Some("now" | "today")) {
                operands[1] = self.named(Kind::Call, "pandas.Timestamp", right, &operands[1..]);
            }
            tests.push(self.over(Kind::Operator(operator), &operands));
        }
        self.joined(Operator::And, comparison, tests)
    }

    /// An entry whose key is computed is spread into the record, key and value alike.
    fn entry(&mut self, key: Option<&'a Expr>, value: &'a Expr, out: &mut Vec<NodeId>) {
        if let Some(Expr::StringLiteral(key)) = key {
            let value = self.expression(value);
            return out.push(self.named(Kind::Named, key.value.to_str(), key, &[value]));
        }
        out.extend(self.expressions(key.into_iter().chain([value])));
    }

    /// `[f(x) for x in xs if p(x)]` is `xs.filter(lambda x: p(x)).map(lambda x: f(x))`.
    fn comprehension(
        &mut self,
        whole: &'a Expr,
        generators: &'a [ast::Comprehension],
        key: Option<&'a Expr>,
        element: &'a Expr,
    ) -> NodeId {
        let Some((generator, inner)) = generators.split_first() else {
            let Some(key) = key else {
                return self.expression(element);
            };
            let mut entries = Vec::new();
            self.entry(Some(key), element, &mut entries);
            return self.over(Kind::Record, &entries);
        };
        let mut source = self.expression(&generator.iter);
        for test in &generator.ifs {
            let closure = self.for_each(&generator.target, |it| it.expression(test));
            source = self.named(Kind::Method, "filter", test, &[source, closure]);
        }
        let closure = self.for_each(&generator.target, |it| {
            it.comprehension(whole, inner, key, element)
        });
        self.named(Kind::Method, "map", whole, &[source, closure])
    }

    fn for_each(&mut self, target: &'a Expr, body: impl FnOnce(&mut Self) -> NodeId) -> NodeId {
        let frame = self.frame(&Bindings::of_function(None, |it| it.visit_expr(target)));
        self.frames.push(frame);
        // Only names can be lowered once for each clause without repeating a call.
        let is_call = |it: &Expr| it.is_call_expr() || it.is_subscript_expr();
        let pattern = match ast::helpers::any_over_expr(target, is_call) {
            true => self.node(Kind::Opaque, target, &[]),
            false => self.expression(target),
        };
        let parts = [self.over(Kind::Parameter, &[pattern]), body(self)];
        self.frames.pop();
        self.over(Kind::Closure, &parts)
    }
}

pub fn arithmetic(operator: ast::Operator) -> Operator {
    match operator {
        ast::Operator::Add => Operator::Add,
        ast::Operator::Sub => Operator::Subtract,
        _ => Operator::Scale,
    }
}
