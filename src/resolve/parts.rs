//! The additive roles that a call, a variable or a function plays.
//!
//! A call has at most one model that says what it does to a value. Besides that it may play any
//! number of *parts* in a job, such as reading its input or registering a callback.

use std::rc::Rc;

use super::models::{ends_with, full_name, is_spelling, starts_with};
use super::{Meaning, Program, TypeRef};
use crate::catalog::{Model, Role};
use crate::ir::{File, FunctionRole, Kind, Node, ScopeId, last_segment};

impl<'a> Program<'a> {
    /// Whether a node plays an additive role. A function's root plays those of its annotations,
    /// its base types and the types in its signature.
    pub fn plays(&self, node: Node<'a>, role: Role) -> bool {
        self.parts(node).any(|it| it.role.implies(role))
            || match role {
                Role::Handle => self.is_handle(node),
                Role::Input => self.is_declared_query(node),
                _ => false,
            }
    }

    /// The additive models that match a node, apart from those whose conditions follow values.
    pub fn parts(&self, node: Node<'a>) -> impl Iterator<Item = &'a Model> + use<'a> {
        let all = self.matching(node);
        (0..all.len())
            .map(move |index| all[index])
            .filter(|it| !it.when.follow_values())
    }

    /// The additive models that match a node if their conditions that follow values hold too.
    pub fn matching(&self, node: Node<'a>) -> Rc<[&'a Model]> {
        self.parts.list(node, || match node.kind() {
            Kind::Call | Kind::Method | Kind::Path | Kind::Field => {
                let matches = |it: &&Model| self.is_named(it, node) && self.holds(&it.when, node);
                self.parts_named(node.file, node.name())
                    .filter(matches)
                    .collect()
            }
            Kind::Local(_) => {
                let declared = node.variable().map_or(&[][..], |it| &it.declared);
                let mut found = self.parts_of_type(node, declared);
                found.retain(|it| self.holds(&it.when, node));
                found
            }
            Kind::Function(_) => self.parts_of_function(node),
            _ => Vec::new(),
        })
    }

    /// The additive models that a name could match, by itself or as `*Word`.
    pub fn parts_named(&self, file: &File, name: &str) -> impl Iterator<Item = &'a Model> {
        let (catalog, language) = (self.catalog, file.language);
        let name = last_segment(name);
        let by_word = name.rfind(char::is_uppercase).map(|at| &name[at..]);
        let by_word = by_word.map(|word| catalog.parts_ending(language, word));
        (catalog.parts_named(language, name)).chain(by_word.into_iter().flatten())
    }

    fn is_named(&self, model: &Model, node: Node<'a>) -> bool {
        let is_path = |meaning: &Meaning<'a>| {
            let path = match meaning {
                Meaning::External(path) => Some(path.clone()),
                // The project's own `CopyOperator` is an operator if it extends one.
                Meaning::Type(holder) if model.path.iter().any(|it| it.starts_with('*')) => {
                    let mut bases = self.library_supertypes(*holder).into_iter();
                    bases.find(|it| is_from(model, it))
                }
                Meaning::Function(root) if model.is_own => full_name(*root),
                _ => None,
            };
            path.is_some_and(|path| {
                model.path.iter().any(|it| match it.strip_prefix('*') {
                    Some(word) => path.ends_with(word) && self.uses_library(model, node.file),
                    None => is_spelling(node, &path, it),
                })
            })
        };
        self.is_method(model, node)
            || !model.path.is_empty() && self.meaning(node).iter().any(is_path)
    }

    fn is_method(&self, model: &Model, node: Node<'a>) -> bool {
        let is_listed = |names: &[String]| names.iter().any(|it| it == node.name());
        let is_listed = match node.kind() {
            Kind::Method => is_listed(&model.method),
            Kind::Field => is_listed(&model.method) || is_listed(&model.field),
            _ => false,
        };
        let Some(base) = node.child(0).filter(|_| is_listed && model.base.is_empty()) else {
            return false;
        };
        let of_base = self.type_of(base);
        let is_own = matches!(of_base.head(), Some(Meaning::Type(_)));
        (model.is_own || !is_own)
            && (of_base.external_types().any(|it| is_from(model, it))
                || self.uses_library(model, node.file))
    }

    /// The models whose `types` include one of those that are written at `node`.
    fn parts_of_type(&self, node: Node<'a>, written: &'a [Box<str>]) -> Vec<&'a Model> {
        let mut found: Vec<&Model> = (written.iter())
            .flat_map(|it| self.catalog.parts_named(node.file.language, it))
            .filter(|it| !it.types.is_empty())
            .collect();
        let function = node.function().filter(|_| !found.is_empty());
        let inferred = function.and_then(|it| self.written(node.file, it.scope, written));
        let paths = || inferred.iter().flat_map(|it| it.external_types());
        found.retain(|model| paths().any(|path| self.is_type_of(model, path, node.file)));
        found
    }

    fn parts_of_function(&self, root: Node<'a>) -> Vec<&'a Model> {
        let Some(function) = root.function() else {
            return Vec::new();
        };
        let mut found: Vec<&Model> = root.annotations().flat_map(|it| self.parts(it)).collect();
        let variables = (root.parameters().filter_map(|it| it.child(0)))
            .flat_map(Node::descendants)
            .flat_map(|it| self.parts(it));
        let by_type = variables.chain(self.parts_of_type(root, &function.returns));
        found.extend(by_type.filter(|it| matches!(it.role, Role::Handler | Role::Callback)));
        if !matches!(function.role, FunctionRole::Plain | FunctionRole::Abstract) {
            return found;
        }
        for base in self.library_bases(root) {
            found.extend(self.parts_named(root.file, &base).filter(|model| {
                let is_base = |it: &String| match it.strip_prefix('*') {
                    Some(word) => base.ends_with(word),
                    None => ends_with(&base, it),
                };
                let is_listed = match model.method.is_empty() {
                    true => function.is_public,
                    false => model.method.contains(&function.name),
                };
                is_listed && model.base.iter().any(is_base) && is_from(model, &base)
            }));
        }
        found
    }

    /// The full names of the libraries' types and traits that may have declared a method.
    pub fn library_bases(&self, root: Node<'a>) -> Vec<String> {
        let Some(function) = root.function() else {
            return Vec::new();
        };
        match self.owner_of(root) {
            Some(owner) if root.file.language.inherits_methods() => self.library_supertypes(owner),
            _ => (function.implements.iter())
                .flat_map(|it| self.external_paths(root.file, function.home, it))
                .collect(),
        }
    }

    /// The full names of the libraries' types that a type extends, directly or not.
    pub fn library_supertypes(&self, holder: TypeRef<'a>) -> Vec<String> {
        let lineage = self.index.hierarchy.with_supertypes(holder).into_iter();
        let of_one = |it: TypeRef<'a>| {
            let written = it.item.supertypes.iter();
            written.flat_map(move |path| self.external_paths(it.file, it.item.scope, path))
        };
        lineage.flat_map(of_one).collect()
    }

    fn external_paths(&self, file: &'a File, scope: ScopeId, path: &'a str) -> Vec<String> {
        let meanings = self.lookup(file, scope, path);
        let paths = meanings.iter().filter_map(Meaning::as_external);
        paths.map(str::to_owned).collect()
    }

    /// Whether a value's type is a handle's, or is known only as the result of a call that makes one.
    fn is_handle(&self, value: Node<'a>) -> bool {
        let inferred = self.type_of(value);
        let Some(Meaning::External(path)) = inferred.head() else {
            return false;
        };
        let mut models = self.catalog.parts_named(value.file.language, path);
        models.any(|model| {
            let makes_it = || model.path.iter().any(|it| ends_with(path, it));
            model.role == Role::Handle
                && model.when.is_empty()
                && (self.is_type_of(model, path, value.file) || makes_it())
        })
    }

    /// Whether a call runs a method that a library implements, as in a Spring Data repository.
    fn is_declared_query(&self, call: Node<'a>) -> bool {
        let is_query = |root: Node<'a>| {
            (root.function()).is_some_and(|it| it.role == FunctionRole::Abstract)
                && self.parts(root).any(|it| it.role == Role::Input)
        };
        call.kind() == Kind::Method && self.targets(call).iter().any(|it| is_query(it.root))
    }

    /// Whether a type with this full name is one of the model's. A bare name needs the library in use.
    fn is_type_of(&self, model: &Model, path: &str, file: &File) -> bool {
        model.types.iter().any(|name| match name.contains('.') {
            true => ends_with(path, name),
            false => {
                path.split('.').any(|it| it == name)
                    && (is_from(model, path) || self.uses_library(model, file))
            }
        })
    }

    fn uses_library(&self, model: &Model, file: &File) -> bool {
        model.imports.is_empty() || self.uses_module(file, &model.imports)
    }
}

fn is_from(model: &Model, path: &str) -> bool {
    model.imports.is_empty() || model.imports.iter().any(|it| starts_with(path, it))
}
