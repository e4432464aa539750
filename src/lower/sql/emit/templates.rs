//! Jinja's variables and calls.

use std::borrow::Cow;

use super::{Emitter, Home};
use crate::catalog::{Fact, Role};
use crate::ir::{Kind, NodeId, Span, VariableId};
use crate::lower::sql::syntax::{Body, Expr, Form, Statement};
use crate::lower::sql::words::{JINJA, WORDS};

/// Turns `snowflake__today` into `default__today`, because a dispatch may run any adapter's
/// version.
pub fn without_adapter(name: &str) -> Cow<'_, str> {
    match name.split_once("__") {
        Some((adapter, rest)) if WORDS.is_listed(Fact::Adapters, adapter) => {
            format!("default__{rest}").into()
        }
        _ => name.into(),
    }
}

impl<'d> Emitter<'_, 'd> {
    pub(super) fn statements(&mut self, body: &'d Body) -> Vec<NodeId> {
        let mut nodes = Vec::new();
        for statement in &body.statements {
            match statement {
                Statement::Set { targets, value } => nodes.extend(self.set(targets, value)),
                Statement::Import(name) => self.modules.push((self.source(*name), "")),
                Statement::Evaluate {
                    value,
                    is_condition,
                } => {
                    let Some(mut node) = self.value(value) else {
                        continue;
                    };
                    if *is_condition {
                        node = self.clause_call("where", node);
                    }
                    nodes.extend(self.over(Kind::Statements, &[node]));
                }
            }
        }
        nodes
    }

    fn set(&mut self, targets: &[Span], value: &'d Expr) -> Option<NodeId> {
        let target = *targets.last()?;
        let path = self.source(value.span);
        if matches!(value.form, Form::Name) && path.starts_with("modules.") {
            self.modules.push((self.source(target), path));
            return None;
        }
        let node = self.value(value);
        // `set state.day = ...` writes to a namespace, which then holds the value.
        let holder = targets.iter().find_map(|it| self.variable(*it));
        let variable = holder.unwrap_or_else(|| self.declare(targets[0]));
        for &other in targets[1..].iter().filter(|_| holder.is_none()) {
            self.variables.push((self.source(other), variable));
        }
        Some(self.assign(variable, target, node?))
    }

    /// A write that may or may not happen, so that it hides no other.
    pub(super) fn assign(&mut self, variable: VariableId, at: Span, value: NodeId) -> NodeId {
        let target = self.leaf(Kind::Local(variable), "", at);
        let write = self.node(Kind::Assign, "", at, &[target, value]);
        self.node(Kind::Statements, "", at, &[write])
    }

    pub(super) fn declare(&mut self, name: Span) -> VariableId {
        let name = self.source(name);
        let variable = self.builder.variable(name, Vec::new());
        self.variables.push((name, variable));
        variable
    }

    /// The variable that a dotted name starts with.
    pub(super) fn variable(&self, path: Span) -> Option<VariableId> {
        let head = self.source(path).split('.').next()?;
        let found = self.variables.iter().rev().find(|it| it.0 == head);
        found.map(|it| it.1)
    }

    /// `run_started_at`, if a dotted name starts with it or its like.
    pub(super) fn clock_variable(&self, path: Span) -> Option<&'d str> {
        let whole = self.source(path);
        let ends = whole.match_indices('.').map(|it| it.0).chain([whole.len()]);
        let mut heads = ends.map(|end| &whole[..end]);
        heads.find(|it| WORDS.is_listed(Fact::TemplateClocks, it))
    }

    /// A variable, with any attributes.
    pub(super) fn name(&mut self, path: Span) -> Option<NodeId> {
        if let Some(variable) = self.variable(path) {
            return Some(self.leaf(Kind::Local(variable), "", path));
        }
        let clock = self.clock_variable(path)?;
        Some(self.leaf(Kind::Call, &format!("{JINJA}.{clock}"), path))
    }

    pub(super) fn macro_call(
        &mut self,
        span: Span,
        name: Span,
        arguments: &'d [Expr],
    ) -> Option<NodeId> {
        if self.source(name).contains('.')
            && let Some(receiver) = self.name(name)
        {
            return Some(self.method(span, name, receiver, arguments));
        }
        let path = self.path(name);
        let role = WORDS.macro_role(&path);
        match (role, &*path, arguments) {
            (_, "return", _) => {
                let value = self.values(arguments)?;
                return Some(self.node(Kind::Return, "", span, &[value]));
            }
            (_, "config", _) => return self.config(span, arguments),
            // They name a table, and are the commonest calls by far.
            (_, "ref" | "source", _) | (_, "is_incremental", []) => return None,
            (Some(Role::Setting), _, [_, rest @ ..]) => {
                let mut nodes = vec![self.leaf(Kind::Call, &format!("{JINJA}.{path}"), span)];
                // Every setting but `as_of_or` takes its own name before its default.
                let default = self.values(if path == "as_of_or" { arguments } else { rest });
                nodes.extend(default.map(|it| self.clause_call("overridable", it)));
                return self.over(Kind::Opaque, &nodes);
            }
            _ => {}
        }
        let is_arithmetic = matches!(role, Some(Role::Add | Role::Subtract | Role::Between));
        let mut bare: Vec<&Expr> = (arguments.iter())
            .map(|argument| match &argument.form {
                Form::Keyword(_, value) if is_arithmetic => value,
                _ => argument,
            })
            .collect();
        if is_arithmetic && let Some(unit) = bare.iter().rposition(|it| self.is_unit(it)) {
            bare.remove(unit);
        }
        let mut nodes: Vec<NodeId> = bare.into_iter().map(|it| self.argument(it)).collect();
        let path = match self.home {
            Home::File { .. } => path,
            Home::String(_) => format!("{JINJA}.{path}").into(),
        };
        if role.is_some() || self.is_file() && !path.contains('.') {
            return Some(self.node(Kind::Call, &path, span, &nodes));
        }
        // The macro of a package that is out of sight puts its arguments into its SQL.
        nodes.push(self.leaf(Kind::Call, &path, span));
        self.over(Kind::Opaque, &nodes)
    }

    /// A callee's name, without the names that only lead to the project's own macros.
    fn path(&self, name: Span) -> Cow<'d, str> {
        let written = self.source(name);
        let Some((head, rest)) = written.split_once('.') else {
            return without_adapter(written);
        };
        let is_own = matches!(self.home, Home::File { package, .. } if package == head);
        match self.modules.iter().rev().find(|it| it.0 == head) {
            Some((_, "")) => rest.into(),
            Some((_, module)) => format!("{module}.{rest}").into(),
            None if is_own => without_adapter(rest),
            None => written.into(),
        }
    }

    fn argument(&mut self, argument: &'d Expr) -> NodeId {
        if let Form::Keyword(name, value) = &argument.form {
            let value = self.argument(value);
            return self.node(Kind::Named, self.source(*name), argument.span, &[value]);
        }
        match self.value(argument) {
            Some(value) => value,
            None if self.spells(argument.span, "none") => {
                self.leaf(Kind::Nothing, "", argument.span)
            }
            None => self.placeholder(argument),
        }
    }

    fn method(
        &mut self,
        span: Span,
        name: Span,
        receiver: NodeId,
        arguments: &'d [Expr],
    ) -> NodeId {
        let value = self.values(arguments);
        let stores = [".append", ".extend", ".update"]
            .iter()
            .any(|it| self.source(name).ends_with(it));
        let parts = match (self.variable(name), value) {
            (Some(variable), Some(value)) if stores => {
                let grown = self.node(Kind::Opaque, "", span, &[receiver, value]);
                vec![self.assign(variable, name, grown)]
            }
            _ => [receiver].into_iter().chain(value).collect(),
        };
        self.node(Kind::Opaque, "", span, &parts)
    }

    pub(super) fn dispatch(&mut self, span: Span, name: Span, arguments: &'d [Expr]) -> NodeId {
        let nodes: Vec<NodeId> = arguments.iter().map(|it| self.argument(it)).collect();
        self.node(
            Kind::Call,
            &format!("default__{}", self.source(name)),
            span,
            &nodes,
        )
    }

    /// Each keyword that a model knows is a call of its own, which also sees the other keywords.
    fn config(&mut self, span: Span, arguments: &'d [Expr]) -> Option<NodeId> {
        let mut nodes = Vec::new();
        for argument in arguments {
            let Form::Keyword(key, value) = &argument.form else {
                nodes.extend(self.value(argument));
                continue;
            };
            let path = format!("config.{}", self.source(*key));
            let mut children = match WORDS.macro_role(&path) {
                Some(Role::Fault) => vec![self.literal(value)],
                Some(_) => Vec::from_iter(self.value(value)),
                None => {
                    nodes.extend(self.value(value));
                    continue;
                }
            };
            let keys = self.bodies.last().map_or(&[][..], |it| &it.configured);
            for key in keys
                .iter()
                .map(|it| self.source(*it))
                .filter(|it| WORDS.is_asked_for(&path, it))
                .collect::<Vec<_>>()
            {
                children.push(self.leaf(Kind::Named, key, argument.span));
            }
            nodes.push(self.node(
                Kind::Call,
                &format!("{JINJA}.{path}"),
                argument.span,
                &children,
            ));
        }
        let judged: Vec<NodeId> = nodes
            .into_iter()
            .map(|it| self.filter_or_write(it))
            .collect();
        (!judged.is_empty()).then(|| self.node(Kind::Statements, "", span, &judged))
    }
}
