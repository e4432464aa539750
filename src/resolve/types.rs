//! A light inference of types: enough to link methods and fields, and no more.
//!
//! A type is the list of named types that it mentions, so generics need no substitution.

use std::rc::Rc;

use super::memo::provisional;
use super::{Meaning, Program, TypeRef};
use crate::catalog::{Fact, Role};
use crate::ir::{File, FunctionRole, Kind, Node, ScopeId, Shape, last_segment};
use crate::limits;

#[derive(Clone, Default)]
pub struct Inferred<'a> {
    /// Each is a `Meaning::Type` or a `Meaning::External`.
    pub mentions: Vec<Meaning<'a>>,
    /// Whether the first mention is the value's own type, and not just something inside it.
    pub is_exact: bool,
}

impl<'a> Inferred<'a> {
    fn exactly(meaning: Meaning<'a>) -> Self {
        Self {
            mentions: vec![meaning],
            is_exact: true,
        }
    }

    pub fn head(&self) -> Option<&Meaning<'a>> {
        self.mentions.first().filter(|_| self.is_exact)
    }

    pub fn project_types(&self) -> impl Iterator<Item = TypeRef<'a>> {
        self.mentions.iter().filter_map(Meaning::as_type)
    }

    pub fn external_types(&self) -> impl Iterator<Item = &str> {
        self.mentions.iter().filter_map(Meaning::as_external)
    }

    /// The type of something that holds this value, or is made from it.
    fn loosened(&self) -> Self {
        Self {
            mentions: self.mentions.clone(),
            is_exact: false,
        }
    }

    /// The type of an element: `T` for a library's `Vec<T>` or `HashMap<String, T>`.
    fn element(&self) -> Self {
        match (self.head(), &self.mentions[..]) {
            (Some(Meaning::External(_)), [_, only] | [_, Meaning::External(_), only]) => {
                Self::exactly(only.clone())
            }
            _ => self.loosened(),
        }
    }
}

impl<'a> Program<'a> {
    pub fn type_of(&self, node: Node<'a>) -> Rc<Inferred<'a>> {
        let depth = self.inference_depth.get();
        if depth >= limits::INFERENCE_DEPTH {
            return provisional();
        }
        self.inference_depth.set(depth + 1);
        let inferred = self.types.get(node, || self.infer(node));
        self.inference_depth.set(depth);
        inferred
    }

    fn infer(&self, node: Node<'a>) -> Option<Rc<Inferred<'a>>> {
        match node.kind() {
            Kind::Local(_) => self.variable_type(node),
            Kind::Field => self.field_type(node).or_else(|| self.named_type(node)),
            Kind::Path | Kind::Record => self.named_type(node),
            Kind::Call | Kind::Method => self.result_type(node),
            Kind::Index => Some(self.type_of(node.child(0)?).element().into()),
            Kind::List => Some(self.type_of(node.child(0)?).loosened().into()),
            Kind::Propagate | Kind::Block | Kind::Arm | Kind::Closure | Kind::Named => {
                Some(self.type_of(node.last_child()?))
            }
            Kind::Branch | Kind::Match => self.first_known(node.children().skip(1)),
            Kind::Fallback | Kind::Try | Kind::Operator(_) => self.first_known(node.children()),
            _ => None,
        }
    }

    fn first_known(&self, nodes: impl Iterator<Item = Node<'a>>) -> Option<Rc<Inferred<'a>>> {
        (nodes.map(|it| self.type_of(it))).find(|it| !it.mentions.is_empty())
    }

    /// What a written type means in a scope. Wrappers such as `Option` and `Arc` are left out.
    pub fn written(
        &self,
        file: &'a File,
        scope: ScopeId,
        paths: &'a [Box<str>],
    ) -> Option<Rc<Inferred<'a>>> {
        let mut mentions = Vec::new();
        for path in paths {
            if self.catalog.knows(file.language, Fact::Wrappers, path) {
                continue;
            }
            let meanings = self.lookup(file, scope, path);
            let is_type = |it: &&Meaning| matches!(it, Meaning::Type(_) | Meaning::External(_));
            let Some(meaning) = meanings.iter().find(is_type) else {
                continue;
            };
            mentions.extend(self.unaliased(meaning.clone()).into_iter().next());
            if let Meaning::Type(alias) = meaning
                && alias.item.shape == Shape::Alias
            {
                let inner = alias.item.supertypes.iter().skip(1);
                let inner = inner.filter_map(|it| self.type_at(alias.file, alias.item.scope, it));
                mentions.extend(inner.map(Meaning::Type));
            }
        }
        let is_exact = true;
        (!mentions.is_empty()).then(|| Inferred { mentions, is_exact }.into())
    }

    fn variable_type(&self, node: Node<'a>) -> Option<Rc<Inferred<'a>>> {
        let declared = &node.variable()?.declared;
        if !declared.is_empty() {
            return self.written(node.file, node.function()?.scope, declared);
        }
        if node.is_target() {
            return self.pattern_type(node);
        }
        self.first_known(self.writes_before(node).iter().copied())
    }

    /// The type of the value that a part of a pattern receives.
    fn pattern_type(&self, part: Node<'a>) -> Option<Rc<Inferred<'a>>> {
        let parent = part.parent()?;
        match parent.kind() {
            Kind::Assign | Kind::Test => Some(self.type_of(parent.child(1)?)),
            Kind::For => Some(self.type_of(parent.child(1)?).element().into()),
            Kind::Arm => match parent.parent()? {
                choice if choice.kind() == Kind::Match => Some(self.type_of(choice.child(0)?)),
                _ => Some(self.type_of(parent.child(1)?)),
            },
            Kind::Parameter => {
                let closure = parent.parent().filter(|it| it.kind() == Kind::Closure)?;
                let receiver = closure.parent()?.receiver().filter(|it| *it != closure)?;
                Some(self.type_of(receiver).element().into())
            }
            Kind::Named => self.field_type(parent),
            Kind::Call if self.knows(Fact::Wrappers, parent) => self.pattern_type(parent),
            Kind::Call => {
                let variant = self.constructed_type(parent)?;
                let field = variant.item.fields.get(part.position())?;
                self.written(variant.file, variant.item.scope, &field.declared)
            }
            _ => Some(self.pattern_type(parent)?.loosened().into()),
        }
    }

    fn field_type(&self, node: Node<'a>) -> Option<Rc<Inferred<'a>>> {
        let holder = *self.field_holders(node).first()?;
        let name = last_segment(node.name());
        let field = holder.item.fields.iter().find(|it| it.name == name)?;
        self.written(holder.file, holder.item.scope, &field.declared)
            .or_else(|| self.assigned_type(holder.file, name))
    }

    /// The type of what a file assigns to a field or global that declares none.
    fn assigned_type(&self, file: &'a File, name: &'a str) -> Option<Rc<Inferred<'a>>> {
        let mentions = self.mentions(file.realm, name);
        let own = mentions.iter().filter(|it| it.file.id == file.id);
        self.first_known(own.filter_map(|it| it.assigned_value()))
    }

    fn named_type(&self, node: Node<'a>) -> Option<Rc<Inferred<'a>>> {
        match self.meaning(node).first()? {
            Meaning::Global(global) => self
                .written(global.file, global.item.scope, &global.item.declared)
                .or_else(|| self.assigned_type(global.file, &global.item.name)),
            Meaning::Field(_) => self.field_type(node),
            meaning @ Meaning::Type(_) => Some(Inferred::exactly(meaning.clone()).into()),
            meaning @ Meaning::External(_) if node.kind() == Kind::Record => {
                Some(Inferred::exactly(meaning.clone()).into())
            }
            _ => None,
        }
    }

    /// The project's type that a `Call`, `Method` or `Record` constructs or takes apart.
    pub fn constructed_type(&self, node: Node<'a>) -> Option<TypeRef<'a>> {
        self.type_among(&self.meaning(node))
    }

    fn result_type(&self, call: Node<'a>) -> Option<Rc<Inferred<'a>>> {
        if let Some(constructed) = self.constructed_type(call) {
            return Some(Inferred::exactly(Meaning::Type(constructed)).into());
        }
        if let Some(target) = self.targets(call).first() {
            let function = target.root.function()?;
            let written = self.written(target.root.file, function.scope, &function.returns);
            let is_bodied = function.returns.is_empty() && function.role == FunctionRole::Plain;
            return written.or_else(|| {
                let body = target.root.last_child().filter(|_| is_bodied)?;
                let returns = body.descendants().filter(|it| it.kind() == Kind::Return);
                self.first_known(returns.filter_map(|it| it.child(0)).chain([body]))
            });
        }
        if let Some(Meaning::External(path)) = self.meaning(call).first() {
            let is_wrapper = |it| self.catalog.knows(call.file.language, Fact::Wrappers, it);
            if path.rsplit('.').take(2).any(is_wrapper) {
                return Some(self.type_of(call.arguments().next()?));
            }
            return Some(Inferred::exactly(Meaning::External(path.clone())).into());
        }
        let Some(receiver) = call.receiver() else {
            return Some(Inferred::exactly(Meaning::Type(self.holder_type(call)?)).into());
        };
        let of_receiver = self.type_of(receiver);
        if self.knows(Fact::KeepType, call) {
            return Some(of_receiver);
        }
        if self.knows(Fact::Elements, call) {
            return Some(of_receiver.element().into());
        }
        match (self.role(call), call.arguments().next_back()) {
            (Some(Role::Map), Some(function)) => Some(self.type_of(function).loosened().into()),
            _ => Some(of_receiver.loosened().into()),
        }
    }

    /// `T` in a call of `T.f`, whose `f` may come from a derive.
    fn holder_type(&self, call: Node<'a>) -> Option<TypeRef<'a>> {
        let (holder, _) = call.name().rsplit_once('.')?;
        self.type_at(call.file, call.function()?.scope, holder)
    }
}
