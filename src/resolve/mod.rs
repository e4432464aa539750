//! What names mean: imports, types, callees, callers, fields and the models that calls match.
//!
//! Answers are worked out when first asked for and then remembered, so only the code that a clock
//! value reaches is ever resolved.

mod calls;
mod fields;
mod index;
mod members;
mod memo;
mod models;
mod names;
mod parts;
mod surroundings;
mod types;
mod variables;

use std::cell::RefCell;
use std::hash::Hash;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use crate::catalog::{Catalog, Fact, Model, Topics};
use crate::ir::{File, FileId, Global, Import, Node, ScopeId, Type};
pub use calls::Target;
use index::Index;
pub use memo::{Memo, NodeMemo};
pub use names::Meaning;
use types::Inferred;
pub use variables::{reads_after, writes_before};

/// All of a project's files, ready to answer questions about each other.
pub struct Program<'a> {
    pub files: &'a [File],
    pub catalog: &'a Catalog,
    /// Files in which following a clock read ran into a bug in this program.
    pub failed: RefCell<Vec<FileId>>,
    /// The entries of clock values that ran out of steps before all of their ends were found.
    pub unfinished: RefCell<Vec<Node<'a>>>,
    index: Index<'a>,
    meanings: Memo<(FileId, ScopeId, &'a str), Rc<[Meaning<'a>]>>,
    imports: Memo<*const Import, Rc<[Meaning<'a>]>>,
    globs: Memo<(FileId, ScopeId), Rc<[Meaning<'a>]>>,
    node_meanings: NodeMemo<Rc<[Meaning<'a>]>>,
    types: NodeMemo<Rc<Inferred<'a>>>,
    targets: NodeMemo<Rc<[Target<'a>]>>,
    overrides: Memo<Node<'a>, Rc<[Node<'a>]>>,
    results: Memo<Node<'a>, Rc<[Node<'a>]>>,
    locals: Memo<Node<'a>, Rc<[Node<'a>]>>,
    reads_after: NodeMemo<Rc<[Node<'a>]>>,
    writes_before: NodeMemo<Rc<[Node<'a>]>>,
    calls_by_target: ByMeaning<'a, Node<'a>, usize>,
    reads_by_holder: ByMeaning<'a, TypeRef<'a>, Node<'a>>,
    values_by_holder: ByMeaning<'a, TypeRef<'a>, Node<'a>>,
    callers: Memo<Node<'a>, Rc<[Node<'a>]>>,
    mentions: Memo<(u32, &'a str), Rc<[Node<'a>]>>,
    field_reads: Memo<(TypeRef<'a>, &'a str), Rc<[Node<'a>]>>,
    field_values: Memo<(TypeRef<'a>, &'a str), Rc<[Node<'a>]>>,
    models: NodeMemo<Option<&'a Model>>,
    parts: NodeMemo<Rc<[&'a Model]>>,
    /// Whether a file has any of a list of the catalog's, which is known by its address.
    listed_in_file: Memo<(FileId, *const String), bool>,
    topics: RefCell<FxHashMap<SmolStr, Topics>>,
    inference_depth: std::cell::Cell<usize>,
}

/// For a realm and a name, its mentions grouped by what they mean. Hundreds of declarations may
/// share a name such as `new` or `id`, and each would otherwise go through all of its mentions.
type ByMeaning<'a, K, V> = Memo<(u32, &'a str), Rc<FxHashMap<K, Vec<V>>>>;

fn grouped<K: Eq + Hash, V>(pairs: impl Iterator<Item = (K, V)>) -> Rc<FxHashMap<K, Vec<V>>> {
    let mut groups: FxHashMap<K, Vec<V>> = FxHashMap::default();
    for (key, value) in pairs {
        groups.entry(key).or_default().push(value);
    }
    groups.into()
}

impl<'a> Program<'a> {
    /// `files[i].id` must be `i`.
    pub fn new(files: &'a [File], catalog: &'a Catalog) -> Self {
        let mut program = Self {
            files,
            catalog,
            failed: RefCell::default(),
            unfinished: RefCell::default(),
            index: Index::new(files),
            meanings: Memo::default(),
            imports: Memo::default(),
            globs: Memo::default(),
            node_meanings: NodeMemo::default(),
            types: NodeMemo::default(),
            targets: NodeMemo::default(),
            overrides: Memo::default(),
            results: Memo::default(),
            locals: Memo::default(),
            reads_after: NodeMemo::default(),
            writes_before: NodeMemo::default(),
            calls_by_target: Memo::default(),
            reads_by_holder: Memo::default(),
            values_by_holder: Memo::default(),
            callers: Memo::default(),
            mentions: Memo::default(),
            field_reads: Memo::default(),
            field_values: Memo::default(),
            models: NodeMemo::default(),
            parts: NodeMemo::default(),
            listed_in_file: Memo::default(),
            topics: RefCell::default(),
            inference_depth: 0.into(),
        };
        program.index.hierarchy = index::Hierarchy::new(&program);
        // Names were resolved above while no type had members yet.
        program.meanings = Memo::default();
        program.imports = Memo::default();
        program
    }

    /// What the words in a name suggest.
    pub fn topics(&self, name: &str) -> Topics {
        let mut known = self.topics.borrow_mut();
        known.get(name).copied().unwrap_or_else(|| {
            let topics = self.catalog.vocabulary.topics(name);
            known.insert(name.into(), topics);
            topics
        })
    }

    /// Whether a library's file says `fact` of the node's name.
    pub fn knows(&self, fact: Fact, node: Node) -> bool {
        self.catalog.knows(node.file.language, fact, node.name())
    }

    /// Every node in the realm whose name, or an import's other name for it, ends in `name`.
    fn mentions(&self, realm: u32, name: &'a str) -> Rc<[Node<'a>]> {
        self.mentions.get((realm, name), || {
            let renamed = self.index.renames.get(&(realm, name)).into_iter().flatten();
            let spellings = std::iter::once(name).chain(renamed.copied());
            spellings
                .flat_map(|spelling| self.index.nodes_named(realm, spelling))
                .collect()
        })
    }
}

/// One of a file's declarations, compared by identity.
pub struct Ref<'a, T> {
    pub file: &'a File,
    pub item: &'a T,
}

pub type TypeRef<'a> = Ref<'a, Type>;
pub type GlobalRef<'a> = Ref<'a, Global>;

impl<T> Clone for Ref<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Ref<'_, T> {}

impl<T> PartialEq for Ref<'_, T> {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.item, other.item)
    }
}

impl<T> Eq for Ref<'_, T> {}

impl<T> Hash for Ref<'_, T> {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        std::ptr::hash(self.item, state);
    }
}
