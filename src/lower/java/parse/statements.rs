//! Statements, switches and patterns.

use super::{Parsed, Parser, Start};
use crate::lower::jvm::{Part, Rule};

impl Parser<'_> {
    pub(super) fn block(&mut self) -> Parsed {
        self.braces(Rule::Block, Self::statement)
    }

    pub(super) fn statement(&mut self) -> Parsed {
        let start = self.start();
        let rule = match self.peek(0) {
            ";" => return self.expect(";"),
            "{" => return self.block(),
            "switch" => return self.switch(),
            "for" => return self.for_loop(start),
            "try" => return self.try_statement(start),
            "if" => {
                self.condition()?;
                self.inner_statement(Part::Consequence)?;
                if self.eat("else") {
                    self.inner_statement(Part::Alternative)?;
                }
                return self.finish(start, Rule::IfStatement);
            }
            "while" => {
                self.condition()?;
                self.inner_statement(Part::Body)?;
                return self.finish(start, Rule::WhileStatement);
            }
            "synchronized" => {
                self.condition()?;
                self.block()?;
                return self.finish(start, Rule::SynchronizedStatement);
            }
            "do" => {
                self.next += 1;
                self.inner_statement(Part::Body)?;
                (self.peek(0) == "while").then(|| self.condition())??;
                self.expect(";")?;
                return self.finish(start, Rule::DoStatement);
            }
            "return" => Rule::ReturnStatement,
            "throw" => Rule::ThrowStatement,
            "break" => Rule::BreakStatement,
            "continue" => Rule::ContinueStatement,
            "assert" => Rule::AssertStatement,
            "yield" if !matches!(self.peek(1), "=" | ".") => Rule::YieldStatement,
            _ => return self.statement_without_keyword(start),
        };
        self.next += 1;
        if self.peek(0) != ";" {
            self.expression()?;
        }
        if rule == Rule::AssertStatement && self.eat(":") {
            self.expression()?;
        }
        self.expect(";")?;
        self.finish(start, rule)
    }

    fn inner_statement(&mut self, part: Part) -> Parsed {
        self.part(part, |it| it.nested(Self::statement))
    }

    /// A keyword, and the expression in parentheses after it.
    fn condition(&mut self) -> Parsed {
        self.next += 1;
        self.part(Part::Condition, Self::parenthesised)
    }

    fn statement_without_keyword(&mut self, start: Start) -> Parsed {
        if self.peek(1) == ":" {
            self.identifier()?;
            self.next += 1;
            self.nested(Self::statement)?;
            return self.finish(start, Rule::LabeledStatement);
        }
        self.modifiers()?;
        if self.declared_type().is_some() {
            return self.type_declaration(start);
        }
        if self.variable_type() {
            return self.variables(start, Rule::LocalVariableDeclaration);
        }
        (self.next == start.token).then(|| self.expression())??;
        self.expect(";")?;
        self.finish(start, Rule::ExpressionStatement)
    }

    /// Takes a type if a variable's name follows it.
    fn variable_type(&mut self) -> bool {
        self.attempt(|it| it.type_part().filter(|()| it.is_name(0)))
    }

    fn for_loop(&mut self, start: Start) -> Parsed {
        self.next += 1;
        self.expect("(")?;
        let header = self.start();
        self.modifiers()?;
        let is_declared = self.variable_type();
        let rule = if is_declared && self.peek(1) == ":" {
            self.name()?;
            self.next += 1;
            self.part(Part::Value, Self::expression)?;
            self.expect(")")?;
            Rule::EnhancedForStatement
        } else {
            if is_declared {
                self.variables(header, Rule::LocalVariableDeclaration)?;
                self.mark(Part::Init);
            } else {
                self.expressions_until(";", Part::Init)?;
            }
            self.expressions_until(";", Part::Condition)?;
            self.expressions_until(")", Part::Update)?;
            Rule::ForStatement
        };
        self.inner_statement(Part::Body)?;
        self.finish(start, rule)
    }

    fn expressions_until(&mut self, end: &str, part: Part) -> Parsed {
        let mut has_more = self.peek(0) != end;
        while has_more {
            self.part(part, Self::expression)?;
            has_more = self.eat(",");
        }
        self.expect(end)
    }

    fn try_statement(&mut self, start: Start) -> Parsed {
        self.next += 1;
        let has_resources = self.peek(0) == "(";
        if has_resources {
            self.part(Part::Resources, Self::resources)?;
        }
        self.part(Part::Body, Self::block)?;
        (has_resources || matches!(self.peek(0), "catch" | "finally")).then_some(())?;
        while self.peek(0) == "catch" {
            self.catch_clause()?;
        }
        let clause = self.start();
        if self.eat("finally") {
            self.block()?;
            self.finish(clause, Rule::FinallyClause)?;
        }
        self.finish(start, Rule::TryStatement)
    }

    fn resources(&mut self) -> Parsed {
        let start = self.start();
        self.expect("(")?;
        while !self.eat(")") {
            let resource = self.start();
            self.modifiers()?;
            if self.variable_type() {
                self.name()?;
                self.expect("=")?;
                self.part(Part::Value, Self::expression)?;
            } else {
                self.eat("this");
                self.eat(".");
                self.dotted_name()?;
            }
            self.finish(resource, Rule::Other)?;
            (self.eat(";") || self.peek(0) == ")").then_some(())?;
        }
        self.finish(start, Rule::Other)
    }

    fn catch_clause(&mut self) -> Parsed {
        let start = self.start();
        self.next += 1;
        self.expect("(")?;
        let parameter = self.start();
        self.modifiers()?;
        let types = self.start();
        self.separated("|", Self::written_type)?;
        self.finish(types, Rule::CatchType)?;
        self.name()?;
        self.finish(parameter, Rule::Other)?;
        self.expect(")")?;
        self.part(Part::Body, Self::block)?;
        self.finish(start, Rule::CatchClause)
    }

    pub(super) fn switch(&mut self) -> Parsed {
        let start = self.start();
        self.condition()?;
        self.braces(Rule::Other, Self::arm)?;
        self.mark(Part::Body);
        self.finish(start, Rule::SwitchExpression)
    }

    fn arm(&mut self) -> Parsed {
        let start = self.start();
        if !self.eat("default") {
            self.expect("case")?;
            self.case_label()?;
        }
        self.finish(start, Rule::SwitchLabel)?;
        if self.eat("->") {
            self.arm_result()?;
        } else {
            self.expect(":")?;
            while !matches!(self.peek(0), "case" | "default" | "}") {
                self.statement()?;
            }
        }
        self.finish(start, Rule::Other)
    }

    fn arm_result(&mut self) -> Parsed {
        let start = self.start();
        if matches!(self.peek(0), "{" | "throw") {
            return self.statement();
        }
        self.expression()?;
        self.expect(";")?;
        self.finish(start, Rule::ExpressionStatement)
    }

    /// Its expressions are only operations, or `case A -> b` would start a lambda.
    fn case_label(&mut self) -> Parsed {
        let start = self.start();
        if self.attempt(Self::pattern) {
            self.finish(start, Rule::Pattern)?;
        } else {
            self.separated(",", |it| it.expect("default").or_else(|| it.operation()))?;
        }
        let guard = self.start();
        if self.eat("when") {
            self.operation()?;
            self.finish(guard, Rule::Guard)?;
        }
        Some(())
    }

    /// `Order order`, `Order(var id, _)` or `_`.
    pub(super) fn pattern(&mut self) -> Parsed {
        let start = self.start();
        if self.eat("_") {
            return self.finish(start, Rule::Other);
        }
        self.written_type()?;
        if self.peek(0) != "(" {
            self.identifier()?;
            return self.finish(start, Rule::Other);
        }
        self.record_pattern(start)
    }

    /// What follows the type.
    pub(super) fn record_pattern(&mut self, start: Start) -> Parsed {
        let component = |it: &mut Self| it.nested(Self::pattern);
        self.list(Rule::RecordPatternBody, ["(", ")"], component)?;
        self.finish(start, Rule::RecordPattern)
    }
}
