//! Calls, selections and `new`.

use super::Lowerer;
use crate::ir::{Kind, NodeId};
use crate::lower::jvm::{Part, Rule, Syntax};

/// What `sys.process` makes of a string or a sequence in order to run it.
pub(super) const PROCESS: &str = "scala.sys.process.Process";

impl<'t> Lowerer<'t> {
    /// `f(a)(b) { c }` is one call, as its definition has one list of parameters.
    pub(super) fn call(&mut self, at: Syntax<'t>) -> NodeId {
        let mut lists = Vec::new();
        let mut callee = at;
        while matches!(callee.rule(), Rule::CallExpression | Rule::GenericFunction)
            && let Some(function) = callee.part(Part::Function)
        {
            lists.extend(callee.part(Part::Arguments));
            callee = function;
        }
        lists.reverse();
        if callee.rule() == Rule::FieldExpression && self.runs_process(callee.word(Part::Field)) {
            return self.selection(callee);
        }
        let (kind, name, receiver) = match callee.rule() {
            Rule::Identifier if callee.text() == "this" => {
                (Kind::Call, self.class().path.clone(), None)
            }
            Rule::Identifier if !self.is_variable(callee.name()) => {
                (Kind::Call, self.method_path(callee.name()), None)
            }
            Rule::FieldExpression => {
                let (object, name) = (callee.part(Part::Value), callee.word(Part::Field));
                match (object, object.and_then(|it| self.holder(it))) {
                    (_, Some(holder)) if name == "apply" => (Kind::Call, holder, None),
                    (_, Some(holder)) => (Kind::Call, format!("{holder}.{name}"), None),
                    (Some(literal), _) if name == "format" && literal.rule() == Rule::String => {
                        let values = self.all_arguments(&lists);
                        return self.formatted(at, literal, &values);
                    }
                    _ => (
                        Kind::Method,
                        name.to_owned(),
                        Some(self.operand(callee, object)),
                    ),
                }
            }
            _ if callee.rule() == at.rule() => return self.node(Kind::Opaque, at, &[]),
            _ => (Kind::Invoke, String::new(), Some(self.expression(callee))),
        };
        let arguments = self.all_arguments(&lists);
        let is_lookup =
            matches!(arguments[..], [key] if self.builder.get(key).kind() == Kind::Text);
        let kind = if kind == Kind::Invoke && is_lookup {
            Kind::Index
        } else {
            kind
        };
        let children: Vec<_> = receiver.into_iter().chain(arguments).collect();
        self.named(kind, &name, at, &children)
    }

    fn all_arguments(&mut self, lists: &[Syntax<'t>]) -> Vec<NodeId> {
        let lowered = lists.iter().flat_map(|&list| match list.rule() {
            Rule::Arguments => self.arguments(list),
            _ => vec![self.value(list)],
        });
        lowered.collect()
    }

    pub(super) fn arguments(&mut self, list: Syntax<'t>) -> Vec<NodeId> {
        let lowered = list
            .children()
            .map(|argument| match argument.part(Part::Left) {
                Some(key)
                    if argument.rule() == Rule::AssignmentExpression
                        && key.rule() == Rule::Identifier =>
                {
                    let value = self.value_in(argument, Part::Right);
                    self.named(Kind::Named, key.name(), argument, &[value])
                }
                _ => self.value(argument),
            });
        lowered.collect()
    }

    /// `a.b` or `a b`: a field, until [`super::tell_calls_from_fields`] finds that it is none.
    pub(super) fn selection(&mut self, at: Syntax<'t>) -> NodeId {
        let object = at.first();
        let name = at.children().last().map_or("", Syntax::name);
        if let Some(holder) = object.and_then(|it| self.holder(it)) {
            return self.named(Kind::Path, &format!("{holder}.{name}"), at, &[]);
        }
        let object = self.operand(at, object);
        if name == "asInstanceOf" {
            return object;
        }
        if matches!(
            name,
            "!" | "!!" | "!<" | "!!<" | "lazyLines" | "lazyLines_!" | "lineStream"
        ) {
            return self.named(Kind::Call, PROCESS, at, &[object]);
        }
        let position = name
            .strip_prefix('_')
            .and_then(|it| it.parse::<usize>().ok());
        let position = position.map(|it| it.saturating_sub(1).to_string());
        self.named(
            Kind::Field,
            position.as_deref().unwrap_or(name),
            at,
            &[object],
        )
    }

    /// `command ! logger`, which elsewhere sends an actor a message.
    pub(super) fn runs_process(&self, method: &str) -> bool {
        let mut imports = self.builder.file.imports();
        matches!(method, "!" | "!!") && imports.any(|it| it.path.contains("sys.process"))
    }

    fn holder(&mut self, object: Syntax) -> Option<String> {
        match object.text() {
            "super" => Some(self.supertype()),
            _ => self.holder_path(object),
        }
    }

    pub(super) fn instance(&mut self, at: Syntax<'t>) -> NodeId {
        let written = at.first().filter(|it| it.rule() != Rule::TemplateBody);
        let path = self.head_type(written);
        // In `new Base(x) with Mixin`, the arguments are part of the type.
        let applied = written.into_iter().flat_map(|it| it.descendants().take(3));
        let applied = applied
            .filter(|it| it.rule() == Rule::AppliedConstructorType)
            .take(1);
        let inner = applied.flat_map(|it| it.all(Rule::Arguments));
        let lists: Vec<_> = inner.chain(at.parts(Part::Arguments)).collect();
        let arguments = self.all_arguments(&lists);
        let refinement = written.and_then(|it| it.find(Rule::Refinement));
        match at.find(Rule::TemplateBody).or(refinement) {
            Some(body) => self.anonymous_class(at, path, &arguments, body),
            None => self.named(Kind::Call, &path, at, &arguments),
        }
    }
}
