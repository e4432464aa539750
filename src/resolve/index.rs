//! Tables of the project's declarations, keyed by realm and name.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Meaning, Program, Ref, TypeRef};
use crate::ir::{File, FunctionRole, Node, ScopeId, Shape, last_segment};

type ByName<'a, T> = FxHashMap<(u32, &'a str), Vec<T>>;

#[derive(Default)]
pub struct Index<'a> {
    module_names: FxHashMap<u32, FxHashSet<&'a str>>,
    /// The scopes that make up each module. A module that only holds others has none.
    pub modules: ByName<'a, (&'a File, ScopeId)>,
    /// Free functions, types and globals by module and name.
    pub declarations: FxHashMap<(u32, &'a str, &'a str), Vec<Meaning<'a>>>,
    /// The roots of all functions.
    pub functions: ByName<'a, Node<'a>>,
    pub types: ByName<'a, TypeRef<'a>>,
    pub types_with_field: ByName<'a, TypeRef<'a>>,
    /// The other names that imports give to a name.
    pub renames: ByName<'a, &'a str>,
    files_naming: ByName<'a, &'a File>,
    pub hierarchy: Hierarchy<'a>,
}

impl<'a> Index<'a> {
    pub fn new(files: &'a [File]) -> Self {
        let mut index = Self::default();
        for file in files {
            index.add_scopes(file);
            index.add_declarations(file);
            for name in file.names().iter().filter(|name| is_path(name)) {
                let key = (file.realm, last_segment(name));
                let files = index.files_naming.entry(key).or_default();
                if files.last().is_none_or(|last| last.id != file.id) {
                    files.push(file);
                }
            }
        }
        index
    }

    fn add_scopes(&mut self, file: &'a File) {
        for (id, scope) in file.scopes.iter().enumerate() {
            let scopes = self.modules.entry((file.realm, &scope.module)).or_default();
            scopes.push((file, ScopeId(id as u32)));
            let names = self.module_names.entry(file.realm).or_default();
            names.insert(&scope.module);
            names.extend(
                scope
                    .module
                    .match_indices('.')
                    .map(|(dot, _)| &scope.module[..dot]),
            );
            for import in &scope.imports {
                let original = last_segment(&import.path);
                if let Some(name) = import.name.as_deref().filter(|name| *name != original) {
                    let renames = self.renames.entry((file.realm, original)).or_default();
                    if !renames.contains(&name) {
                        renames.push(name);
                    }
                }
            }
        }
    }

    fn add_declarations(&mut self, file: &'a File) {
        let realm = file.realm;
        let mut declare = |scope: ScopeId, name: &'a str, meaning| {
            let key = (realm, file.scopes[scope.index()].module.as_str(), name);
            self.declarations.entry(key).or_default().push(meaning);
        };
        for function in &file.functions {
            if function.role == FunctionRole::TopLevel {
                continue;
            }
            let root = file.node(function.root);
            (self.functions.entry((realm, &function.name)).or_default()).push(root);
            if function.owner.is_none() {
                declare(function.home, &function.name, Meaning::Function(root));
            }
        }
        for item in &file.globals {
            declare(item.scope, &item.name, Meaning::Global(Ref { file, item }));
        }
        for item in &file.types {
            let declared = Ref { file, item };
            declare(item.scope, &item.name, Meaning::Type(declared));
            (self.types.entry((realm, &item.name)).or_default()).push(declared);
            for field in &item.fields {
                let holders = self.types_with_field.entry((realm, &field.name));
                holders.or_default().push(declared);
            }
        }
    }

    /// The module of this name, with the name's lifetime made the program's.
    pub fn module(&self, realm: u32, name: &str) -> Option<&'a str> {
        self.module_names.get(&realm)?.get(name).copied()
    }

    /// The files with a node whose name's last segment is `name`.
    pub fn files_naming<'s>(&'s self, realm: u32, name: &'s str) -> impl Iterator<Item = &'s File> {
        let by_name: &'s ByName<'s, &'s File> = &self.files_naming;
        by_name.get(&(realm, name)).into_iter().flatten().copied()
    }

    /// The nodes whose name's last segment is `name`.
    pub fn nodes_named(&self, realm: u32, name: &'a str) -> Vec<Node<'a>> {
        let files = self.files_naming.get(&(realm, name)).into_iter().flatten();
        files.flat_map(|it| it.nodes_named(name)).collect()
    }
}

fn is_path(name: &str) -> bool {
    !name.is_empty() && !name.contains(' ')
}

/// Which types extend which, and the methods that each declares.
#[derive(Default)]
pub struct Hierarchy<'a> {
    pub methods: FxHashMap<(TypeRef<'a>, &'a str), Vec<Node<'a>>>,
    pub constructors: FxHashMap<TypeRef<'a>, Vec<Node<'a>>>,
    /// Everything that a type itself declares.
    pub functions: FxHashMap<TypeRef<'a>, Vec<Node<'a>>>,
    pub owners: FxHashMap<Node<'a>, TypeRef<'a>>,
    supertypes: FxHashMap<TypeRef<'a>, Vec<TypeRef<'a>>>,
    subtypes: FxHashMap<TypeRef<'a>, Vec<TypeRef<'a>>>,
}

impl<'a> Hierarchy<'a> {
    pub fn new(program: &Program<'a>) -> Self {
        let mut hierarchy = Self::default();
        for file in program.files {
            for item in file.types.iter().filter(|it| it.shape != Shape::Alias) {
                for path in &item.supertypes {
                    hierarchy.extend(Ref { file, item }, program.type_at(file, item.scope, path));
                }
            }
            for function in &file.functions {
                let named = |path: &'a Option<String>| {
                    program.type_at(file, function.home, path.as_deref()?)
                };
                let Some(owner) = named(&function.owner) else {
                    continue;
                };
                let root = file.node(function.root);
                hierarchy.owners.insert(root, owner);
                hierarchy.functions.entry(owner).or_default().push(root);
                hierarchy.extend(owner, named(&function.implements));
                match function.role {
                    FunctionRole::TopLevel => continue,
                    FunctionRole::Constructor => {
                        hierarchy.constructors.entry(owner).or_default().push(root);
                    }
                    FunctionRole::Plain | FunctionRole::Abstract => {}
                }
                (hierarchy
                    .methods
                    .entry((owner, &function.name))
                    .or_default())
                .push(root);
            }
        }
        hierarchy
    }

    fn extend(&mut self, subtype: TypeRef<'a>, supertype: Option<TypeRef<'a>>) {
        let Some(supertype) = supertype.filter(|it| *it != subtype) else {
            return;
        };
        let known = self.supertypes.entry(subtype).or_default();
        if !known.contains(&supertype) {
            known.push(supertype);
            self.subtypes.entry(supertype).or_default().push(subtype);
        }
    }

    /// The type and all that it extends, nearest first.
    pub fn with_supertypes(&self, start: TypeRef<'a>) -> Vec<TypeRef<'a>> {
        reached(&self.supertypes, start)
    }

    /// The type and all that extend it, nearest first.
    pub fn with_subtypes(&self, start: TypeRef<'a>) -> Vec<TypeRef<'a>> {
        reached(&self.subtypes, start)
    }
}

/// `start` and all that the edges lead to from it, nearest first.
fn reached<'a>(
    edges: &FxHashMap<TypeRef<'a>, Vec<TypeRef<'a>>>,
    start: TypeRef<'a>,
) -> Vec<TypeRef<'a>> {
    let mut found = vec![start];
    let mut seen = FxHashSet::default();
    let mut next = 0;
    while let Some(current) = found.get(next) {
        let neighbours = edges.get(current).into_iter().flatten().copied();
        found.extend(neighbours.filter(|it| *it != start && seen.insert(*it)));
        next += 1;
    }
    found
}
