//! Assignments, conditions, loops and functions.

use tree_sitter::Node as Syntax;

use super::commands::Reader;
use super::date::is_date;
use super::survey::{is_argument, is_local, variables};
use super::{Home, Lowerer};
use crate::ir::{Builder, Function, FunctionRole, Kind, NodeId};
use crate::limits;
use crate::lower::trees::{children, descendants};

impl<'t> Lowerer<'_, 't> {
    pub(super) fn statements(&mut self, parent: Syntax<'t>) -> Vec<NodeId> {
        let parts = children(parent).into_iter();
        parts.filter_map(|it| self.step(it)).collect()
    }

    /// A statement whose output nothing here captures. The caller of a function may.
    fn step(&mut self, it: Syntax<'t>) -> Option<NodeId> {
        let node = self.statement(it)?;
        let prints = matches!(it.kind(), "command" | "pipeline");
        if !self.is_captured || !prints {
            return Some(node);
        }
        let result = self.node(Kind::Return, "", it, &[node]);
        self.conditional(it, &[result])
    }

    /// A node whose value is what the statement prints.
    pub(super) fn statement(&mut self, it: Syntax<'t>) -> Option<NodeId> {
        self.nested(|this| match it.kind() {
            "command" => this.command(it, &[], Reader::Other),
            "redirected_statement" => this.redirected(it, Reader::Other),
            "pipeline" => this.pipeline(it),
            "variable_assignment" => this.assignment(it),
            "declaration_command" => this.declaration(it),
            "function_definition" if matches!(this.home, Home::File) => this.function(it),
            "if_statement" | "list" => this.choice(it),
            "for_statement" => this.for_loop(it),
            "elif_clause" | "else_clause" | "case_item" | "do_group" => {
                let body = this.statements(it);
                this.conditional(it, &body)
            }
            "command_substitution" | "string" | "concatenation" => this.word(it, false),
            _ => {
                let body = this.statements(it);
                this.over(Kind::Statements, it, &body)
            }
        })
    }

    pub(super) fn nested(
        &mut self,
        lower: impl FnOnce(&mut Self) -> Option<NodeId>,
    ) -> Option<NodeId> {
        self.depth += 1;
        let node = (self.depth < limits::SHELL_NESTING).then(|| lower(self));
        self.depth -= 1;
        node?
    }

    /// Code that may or may not run.
    fn conditional(&mut self, at: Syntax, body: &[NodeId]) -> Option<NodeId> {
        let body = self.over(Kind::Statements, at, body)?;
        let condition = self.node(Kind::Opaque, "", at, &[]);
        Some(self.node(Kind::Branch, "", at, &[condition, body]))
    }

    fn assignment(&mut self, it: Syntax<'t>) -> Option<NodeId> {
        let (target, written) = (
            it.child_by_field_name("name")?,
            it.child_by_field_name("value")?,
        );
        let name = self.source(target.child_by_field_name("name").unwrap_or(target));
        let mut value = self
            .word(written, true)
            .unwrap_or_else(|| self.node(Kind::Opaque, "", written, &[]));
        let is_overridden = (self.survey.settable.get(name)).is_some_and(|at| *at > it.end_byte());
        if is_overridden || self.is_tested_before(it, name) {
            value = self.pass_to("caller.default", written, value);
        }
        self.spellings.insert(name, written);
        let is_added = self.text[target.end_byte()..].starts_with('+');
        let target = self.variable(name, target);
        let assignment = self.node(Kind::Assign, "", it, &[target, value]);
        match is_added {
            true => self.conditional(it, &[assignment]),
            false => Some(assignment),
        }
    }

    pub(super) fn assign(&mut self, name: Syntax<'t>, value: NodeId, at: Syntax) -> NodeId {
        (self.survey.assigned).insert(self.source(name), at.byte_range());
        let target = self.variable(self.source(name), name);
        self.node(Kind::Assign, "", at, &[target, value])
    }

    /// `read year month <<< "$(date '+%Y %m')"` gives each variable a part of the value.
    pub(super) fn read(
        &mut self,
        it: Syntax<'t>,
        words: &[Syntax<'t>],
        redirects: &[Syntax<'t>],
    ) -> Option<NodeId> {
        let own = children(it);
        let input = (own.iter().chain(redirects)).find(|it| it.kind().ends_with("redirect"))?;
        let value = self.word(children(*input).pop()?, false)?;
        let is_name = |it: &&Syntax| it.kind() == "word" && !self.source(**it).starts_with('-');
        let names = Vec::from_iter(words.iter().filter(is_name).copied());
        let (first, others) = names.split_first()?;
        let mut nodes = vec![self.assign(*first, value, it)];
        for name in others {
            let value = self.variable(self.source(*first), *name);
            nodes.push(self.assign(*name, value, it));
        }
        self.over(Kind::Statements, it, &nodes)
    }

    /// Whether an assignment is one of several ways to a variable that the caller can set.
    fn is_tested_before(&self, assignment: Syntax, name: &str) -> bool {
        let around = std::iter::successors(assignment.parent(), Syntax::parent);
        let mut choices = around.take(limits::NEAR_ANCESTORS);
        choices.any(|it| {
            let test = (it.named_child(0)).filter(|it| it.end_byte() <= assignment.start_byte());
            let is_choice = matches!(it.kind(), "if_statement" | "list" | "case_statement");
            let test = test.filter(|test| is_choice && (it.kind() != "list" || is_test(*test)));
            test.is_some_and(|test| {
                self.survey.settable.contains_key(name)
                    || variables(test, self.text).any(|it| it == name)
            })
        })
    }

    fn declaration(&mut self, it: Syntax<'t>) -> Option<NodeId> {
        for part in children(it) {
            let name = part.child_by_field_name("name").unwrap_or(part);
            if self.is_in_function && is_local(it, self.text) {
                self.declare(self.source(name));
            } else if self.source(it).starts_with("export") {
                self.exported.push(name);
            }
        }
        let assignments = self.statements(it);
        self.over(Kind::Statements, it, &assignments)
    }

    /// `if` and `&&`. An `if` that asks whether there are arguments, and runs a job either way, has
    /// a default on one side.
    fn choice(&mut self, it: Syntax<'t>) -> Option<NodeId> {
        let parts = children(it);
        let (test, rest) = parts.split_first()?;
        let first = self.step(*test);
        let mut tested = variables(*test, self.text);
        let otherwise = rest.last().filter(|it| it.kind() == "else_clause");
        let is_given = |it: &str| is_argument(it) || self.survey.settable.contains_key(it);
        let is_default = otherwise.is_some()
            && !self.is_in_function
            && tested.any(|it| it == "#" || is_given(it))
            && rest
                .iter()
                .flat_map(|it| variables(*it, self.text))
                .any(is_given);
        let outer = self.is_default;
        self.is_default |= is_default;
        let body = Vec::from_iter(rest.iter().filter_map(|it| self.step(*it)));
        self.is_default = outer;
        let nodes = Vec::from_iter(first.into_iter().chain(self.conditional(it, &body)));
        self.over(Kind::Statements, it, &nodes)
    }

    fn for_loop(&mut self, it: Syntax<'t>) -> Option<NodeId> {
        let parts = children(it);
        let [name, words @ .., body] = &parts[..] else {
            return None;
        };
        let values = Vec::from_iter(words.iter().filter_map(|it| self.word(*it, false)));
        let value = self.node(Kind::Opaque, "", *name, &values);
        let mut nodes = vec![self.assign(*name, value, *name)];
        nodes.extend(self.statement(*body));
        self.over(Kind::Statements, it, &nodes)
    }

    fn function(&mut self, it: Syntax<'t>) -> Option<NodeId> {
        let (name, body) = (
            it.child_by_field_name("name")?,
            it.child_by_field_name("body")?,
        );
        let outer = std::mem::take(&mut self.variables);
        let was_in_function = std::mem::replace(&mut self.is_in_function, true);
        // What only prints a date is there for a caller to capture, perhaps in another script.
        let mut commands = descendants(body).filter(|it| it.kind() == "command_name");
        self.is_captured = self.survey.captured.contains(self.source(name))
            || commands.all(|it| is_date(self.source(it)));
        let positions = ["1", "2", "3", "4", "5", "6", "7", "8", "9"];
        let used = Vec::from_iter(variables(body, self.text));
        let count = positions
            .iter()
            .rposition(|it| used.contains(it))
            .map_or(0, |it| it + 1);
        let mut parts = Vec::from_iter(positions[..count].iter().map(|position| {
            let pattern = self.variable(position, name);
            self.node(Kind::Parameter, "", name, &[pattern])
        }));
        let statements = Vec::from_iter(self.statement(body));
        parts.push(self.node(Kind::Statements, "", body, &statements));
        (self.variables, self.is_in_function) = (outer, was_in_function);
        self.is_captured = false;
        let function = Function {
            name: self.source(name).replace('.', "_"),
            home: Builder::TOP,
            scope: Builder::TOP,
            role: FunctionRole::Plain,
            owner: None,
            implements: None,
            has_receiver: false,
            is_public: false,
            returns: Vec::new(),
            root: parts[0],
        };
        self.builder
            .function(function, self.span(it.byte_range()), &parts);
        None
    }
}

fn is_test(it: Syntax) -> bool {
    descendants(it)
        .take(3)
        .any(|it| it.kind() == "test_command" || it.kind() == "command")
}
