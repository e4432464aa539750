//! What a function does, with all that it calls. These are the only walks forwards.

use rustc_hash::FxHashSet;

use super::Jobs;
use crate::catalog::{Fact, Role, Topic};
use crate::facts::names;
use crate::ir::{File, FunctionRole, Kind, Language, Node};
use crate::limits;
use crate::resolve::Meaning;

impl<'a> Jobs<'_, 'a> {
    /// Whether any of this code is seen to read records.
    pub(super) fn reads_records(&self, from: &[Node<'a>]) -> bool {
        self.search(from, |it| self.is_read(it)) == Some(true)
    }

    /// Whether a program reads records, or uses a library through which it could do so unseen.
    pub(super) fn may_read_records(&self, main: Node<'a>) -> bool {
        let may_read = |node: Node<'a>| {
            let is_root = node.parent().is_none();
            // `Store.read(path)`, where `Store` is out of sight.
            let is_named_read = || {
                // Each wildcard import gives it another meaning.
                let is_external = |it: &Meaning| matches!(it, Meaning::External(_));
                node.is_call()
                    && !self.program.meaning(node).is_empty()
                    && self.program.meaning(node).iter().all(is_external)
                    && self.program.role(node).is_none()
                    && names::of_callee(self.program, node).has(Topic::Receive)
            };
            self.is_read(node)
                || is_named_read()
                || matches!(
                    self.runner(node),
                    Some(Role::Callback | Role::Task | Role::Job)
                )
                || is_root && !self.has_only_known_imports(node.file)
        };
        self.search(&self.entry_functions(main), may_read) != Some(false)
    }

    /// All that a program starts with, an inherited `main` included.
    pub(super) fn entry_functions(&self, main: Node<'a>) -> Vec<Node<'a>> {
        let mut roots = self.mains_beside(main);
        let owner = (self.program.owner_of(main)).filter(|_| main.file.language == Language::Scala);
        let lineage = owner
            .into_iter()
            .flat_map(|it| self.program.with_supertypes(it));
        roots.extend(lineage.flat_map(|it| self.program.functions_of(it)));
        roots
    }

    fn is_read(&self, node: Node<'a>) -> bool {
        match node.kind() {
            Kind::Text => is_query(node.name()),
            _ => self.program.plays(node, Role::Input),
        }
    }

    fn has_only_known_imports(&self, file: &'a File) -> bool {
        let is_known = |path: &str| {
            let mut segments = path.split('.').take(limits::LIBRARY_SEGMENTS);
            segments.any(|it| (self.program.catalog).knows(file.language, Fact::KnownLibraries, it))
        };
        let mut imports = self.program.imports_of(file).into_iter();
        imports.all(|it| !matches!(it, Meaning::External(path) if !is_known(&path)))
    }

    /// Whether the code, or any that it runs, has a wanted node. There is no answer if the search
    /// runs out of steps.
    pub(super) fn search(
        &self,
        from: &[Node<'a>],
        is_wanted: impl Fn(Node<'a>) -> bool,
    ) -> Option<bool> {
        let mut bodies = from.to_vec();
        let mut seen: FxHashSet<Node> = from.iter().copied().collect();
        let is_in_handler = from
            .iter()
            .any(|it| self.runner(*it) == Some(Role::Handler));
        let mut next = 0;
        while let Some(&body) = bodies.get(next) {
            if next == limits::JOB_FUNCTIONS {
                return None;
            }
            next += 1;
            let mut pending = vec![body];
            while let Some(node) = pending.pop() {
                // A program only registers its handlers.
                if !is_in_handler && self.runner(node) == Some(Role::Handler) {
                    pending.extend(node.receiver());
                    continue;
                }
                if is_wanted(node) {
                    return Some(true);
                }
                pending.extend(node.children());
                bodies.extend(self.run_by(node).into_iter().filter(|it| seen.insert(*it)));
            }
        }
        Some(false)
    }

    /// The functions that a node calls or passes on, or whose object or global it uses.
    fn run_by(&self, node: Node<'a>) -> Vec<Node<'a>> {
        let program = self.program;
        if !matches!(
            node.kind(),
            Kind::Call | Kind::Method | Kind::Path | Kind::Field | Kind::Record
        ) {
            return Vec::new();
        }
        let mut found = Vec::new();
        for target in program.targets(node).iter() {
            found.push(target.root);
            found.extend_from_slice(&program.overrides(target.root));
        }
        let namesakes = program.functions_named(node);
        if (1..=limits::POSSIBLE_CALLERS).contains(&namesakes.len()) && program.is_unlinked(node) {
            found.extend(namesakes);
        }
        for meaning in program.meaning(node).iter() {
            match meaning {
                Meaning::Type(holder) => {
                    let lineage = program.with_supertypes(*holder).into_iter();
                    let methods = lineage.flat_map(|it| program.functions_of(it));
                    found.extend(methods.filter(|it| !program.library_bases(**it).is_empty()));
                }
                Meaning::Global(global) => found.extend(initialisers(global.file)),
                Meaning::Field(holder) => found.extend(initialisers(holder.file)),
                _ => {}
            }
        }
        found
    }
}

fn initialisers(file: &File) -> impl Iterator<Item = Node<'_>> {
    let functions = file.functions.iter();
    (functions.filter(|it| it.role == FunctionRole::TopLevel)).map(|it| file.node(it.root))
}

/// Whether a string is SQL that works on stored rows, or names a file of SQL.
fn is_query(text: &str) -> bool {
    let has = |wanted: &str| (text.split_whitespace()).any(|it| it.eq_ignore_ascii_case(wanted));
    text.ends_with(".sql")
        || has("from") && (has("select") || has("delete"))
        || has("set") && has("update")
}
