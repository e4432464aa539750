//! Calls, and the built-in ones that the IR has a node for.

use ruff_python_ast::{self as ast, Expr};
use ruff_text_size::Ranged;

use super::{Binding, Lowerer, dotted};
use crate::ir::{Kind, NodeId, Operator};
use crate::limits;

impl<'a> Lowerer<'a> {
    pub fn call(&mut self, call: &'a ast::ExprCall) -> NodeId {
        match &*call.func {
            Expr::Attribute(method) => self.method(call, method),
            Expr::Name(name) => self.call_by_name(call, &name.id),
            _ => self.invoke(call),
        }
    }

    fn call_by_name(&mut self, call: &'a ast::ExprCall, name: &str) -> NodeId {
        let class = self.as_receiver(&call.func).filter(|it| it.is_class);
        let class = class.map(|it| self.builder.file.types[it.class].name.clone());
        let (kind, name) = match (self.binding(name), name) {
            _ if class.is_some() => (Kind::Call, class.as_deref().unwrap_or(name)),
            (Some(Binding::Variable(_)), _) => return self.invoke(call),
            (None, "dict") => (Kind::Record, ""),
            (None, "range") => (Kind::Operator(Operator::Range), ""),
            _ => (Kind::Call, name),
        };
        self.with_arguments(kind, name, call, None, 0)
    }

    fn invoke(&mut self, call: &'a ast::ExprCall) -> NodeId {
        let callee = self.expression(&call.func);
        self.with_arguments(Kind::Invoke, "", call, Some(callee), 0)
    }

    fn method(&mut self, call: &'a ast::ExprCall, method: &'a ast::ExprAttribute) -> NodeId {
        let name = method.attr.as_str();
        let special = match name {
            "format" => self.format_call(call, &method.value),
            "get" => self.lookup(call, &method.value),
            _ => None,
        };
        if let Some(node) = special {
            return node;
        }
        let class = self.receiver.map(|it| &self.builder.file.types[it.class]);
        let is_stored_function = self.as_receiver(&method.value).is_some()
            && class.is_some_and(|it| it.fields.iter().any(|field| field.name == name));
        if is_stored_function {
            return self.invoke(call);
        }
        let bases = class.map_or(&[][..], |it| &it.supertypes);
        let is_super = (method.value.as_call_expr())
            .and_then(|it| it.func.as_name_expr())
            .is_some_and(|it| it.id == "super");
        // `Base.method(self, x)` is `super().method(x)`.
        let passes_receiver = dotted(&method.value).is_some_and(|it| bases.contains(&it))
            && (call.arguments.args.first()).is_some_and(|it| self.as_receiver(it).is_some());
        let receiver = match bases.first().filter(|_| is_super).cloned() {
            Some(base) => self.named(Kind::Path, &base, &*method.value, &[]),
            None => self.expression(&method.value),
        };
        let skipped = usize::from(passes_receiver);
        self.with_arguments(Kind::Method, name, call, Some(receiver), skipped)
    }

    /// `row.get("key", default)` on a variable takes that one entry out, as `row["key"]` does.
    fn lookup(&mut self, call: &'a ast::ExprCall, map: &'a Expr) -> Option<NodeId> {
        let (key, default) = match &call.arguments.args[..] {
            [key] => (key, None),
            [key, default] => (key, Some(default)),
            _ => return None,
        };
        let is_key = !(key.as_string_literal_expr()?.value.to_str()).contains(['/', ':']);
        let path = dotted(map)?;
        let is_variable = self.is_variable(path.split('.').next()?);
        let is_own_method = self.as_receiver(map).is_some();
        if !is_key || !is_variable || is_own_method || !call.arguments.keywords.is_empty() {
            return None;
        }
        let entry = self.holding(Kind::Index, call, [map, key]);
        Some(default.map_or(entry, |default| {
            let default = self.expression(default);
            self.node(Kind::Fallback, call, &[entry, default])
        }))
    }

    fn with_arguments(
        &mut self,
        kind: Kind,
        name: &str,
        call: &'a ast::ExprCall,
        first: Option<NodeId>,
        skipped: usize,
    ) -> NodeId {
        let mut children = Vec::from_iter(first);
        children.extend(self.expressions(call.arguments.args.iter().skip(skipped)));
        for keyword in &call.arguments.keywords {
            let value = self.expression(&keyword.value);
            children.push(match &keyword.arg {
                Some(key) => self.named(Kind::Named, key, keyword, &[value]),
                None if kind == Kind::Record => value,
                // `**options` fills no parameter by position.
                None => self.node(Kind::Named, keyword, &[value]),
            });
        }
        if kind == Kind::Method && matches!(name, "query" | "eval") {
            self.variables_in_query(call, &mut children);
        }
        self.named(kind, name, call, &children)
    }

    /// `frame.query("time > @cutoff")` reads the caller's variable `cutoff`, and `@pd.Timestamp.now()`
    /// calls what the caller has imported.
    fn variables_in_query(&mut self, call: &ast::ExprCall, out: &mut Vec<NodeId>) {
        let Some(Expr::StringLiteral(query)) = call.arguments.args.first() else {
            return;
        };
        for marked in query.value.to_str().split('@').skip(1) {
            let (name, rest) = split_name(marked);
            if self.is_variable(name) {
                let value = self.name(name, self.span(query));
                out.push(self.named(Kind::Named, name, query, &[value]));
            } else if let Some(value) = self.call_in_query(name, rest, query) {
                out.push(self.node(Kind::Named, query, &[value]));
            }
        }
    }

    /// The call that `first` and `rest` spell, as `pd` and `.Timestamp('now')` do.
    fn call_in_query(&mut self, first: &str, rest: &str, at: &impl Ranged) -> Option<NodeId> {
        let (path, arguments) = rest.strip_prefix('.')?.split_once('(')?;
        let mut names = Vec::from_iter(path.split('.'));
        if names.len() > limits::NEAR_ANCESTORS || names.iter().any(|it| split_name(it).0 != *it) {
            return None;
        }
        let (method, argument) = (names.pop()?, arguments.split([',', ')']).next()?);
        let mut children = vec![self.name(first, self.span(at))];
        for field in names {
            children = vec![self.named(Kind::Field, field, at, &children)];
        }
        if argument.starts_with(['\'', '"']) {
            children.push(self.named(Kind::Text, argument.trim_matches(['\'', '"']), at, &[]));
        }
        Some(self.named(Kind::Method, method, at, &children))
    }

    fn is_variable(&self, name: &str) -> bool {
        (self.binding(name)).is_some_and(|it| it != Binding::Declaration)
    }
}

/// The name that a text starts with, and the rest.
fn split_name(text: &str) -> (&str, &str) {
    let end = text.find(|it: char| !it.is_alphanumeric() && it != '_');
    text.split_at(end.unwrap_or(text.len()))
}
