//! Which file a Python import means.
//!
//! That depends on `sys.path`, which no file records. So each module is named by its whole path,
//! below a root that no library can be called, and each absolute import is then linked to the
//! folder that best explains it. One that no folder explains is a library's.

use std::sync::LazyLock;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::catalog::BUILT_IN;
use crate::ir::{File, Kind, Language, last_segment};
use crate::lower::Origin;

const ROOT: &str = "~";

/// Folders that build tools and schedulers put on `sys.path`.
const SOURCE_ROOTS: &[&str] = &["dags", "lib", "plugins", "python", "src"];

/// A project's `time.py` is never what `import time` means.
const STANDARD_MODULES: &str = "argparse asyncio calendar collections csv dataclasses datetime email \
    functools gzip io json logging os pathlib queue random sched shutil sys tempfile threading time \
    timeit types typing uuid";

/// `path` is below the project's root, with `/`.
pub fn origin(path: &str) -> Origin {
    let ending = path.rsplit_once('.').filter(|it| !it.1.contains('/'));
    let stem = ending.map_or(path, |(stem, _)| stem);
    let module = format!("{ROOT}/{stem}").replace('.', "_").replace('/', ".");
    let (package, name) = module.rsplit_once('.').unwrap_or_default();
    Origin {
        path: path.to_owned(),
        module: if name == "__init__" { package } else { &module }.to_owned(),
        root: ROOT.to_owned(),
        submodules: package.to_owned(),
        ..Origin::default()
    }
}

/// For each Python file, a path to put in the place of each of its imports.
#[derive(Default)]
pub struct Links(Vec<Vec<Option<String>>>);

/// Rewrites the imports of the project's own modules to those modules' full names. Returns what
/// they were.
pub fn link(files: &mut [File]) -> Links {
    let mut trees: FxHashMap<u32, Tree> = FxHashMap::default();
    let python = || files.iter().filter(|it| it.language == Language::Python);
    for file in python() {
        trees.entry(file.realm).or_default().add(file);
    }
    let mut links = Links(python().map(|it| trees[&it.realm].links(it)).collect());
    links.swap(files);
    links
}

impl Links {
    /// Exchanges its paths with those of the imports, so that a second call undoes the first.
    pub fn swap(&mut self, files: &mut [File]) {
        let python = (files.iter_mut()).filter(|it| it.language == Language::Python);
        for (file, links) in python.zip(&mut self.0) {
            let imports = file.scopes.iter_mut().flat_map(|scope| &mut scope.imports);
            for (import, link) in imports.zip(links) {
                if let Some(path) = link {
                    std::mem::swap(&mut import.path, path);
                }
            }
        }
    }
}

#[derive(Default)]
struct Tree<'a> {
    /// Files, and folders with an `__init__.py`, by their full names.
    modules: FxHashMap<&'a str, &'a File>,
    /// Every module, and every folder above one.
    entries: FxHashSet<&'a str>,
    /// The folders that hold an entry of each name, in the order of their paths.
    holders: FxHashMap<&'a str, Vec<&'a str>>,
}

/// How well a full name explains an import.
#[derive(Clone, Copy, PartialEq)]
enum Fit {
    /// A module has the name, as a library could too.
    Name,
    /// The module also has the member that is imported.
    Member,
}

impl<'a> Tree<'a> {
    fn add(&mut self, file: &'a File) {
        let mut entry = file.scopes[0].module.as_str();
        self.modules.insert(entry, file);
        while let Some((folder, name)) = entry.rsplit_once('.')
            && self.entries.insert(entry)
        {
            self.holders.entry(name).or_default().push(folder);
            entry = folder;
        }
    }

    /// The full name for each of the file's imports, in order.
    fn links(&self, file: &File) -> Vec<Option<String>> {
        // In `import a.b`, it is `a.b` that shows which folder `a` is.
        let of_longer = |name: &str| {
            let mut longer = file
                .imports()
                .filter(|it| it.name.as_ref() == Some(&it.path));
            longer.find_map(|it| {
                let rest = (it.path.strip_prefix(name)).filter(|it| it.starts_with('.'))?;
                let full = self.full_name(file, &it.path)?;
                full.strip_suffix(rest).map(str::to_owned)
            })
        };
        file.imports()
            .map(|it| of_longer(&it.path).or_else(|| self.full_name(file, &it.path)))
            .collect()
    }

    fn full_name(&self, importer: &File, path: &str) -> Option<String> {
        let (first, rest) = path.split_once('.').unwrap_or((path, ""));
        if first == ROOT || STANDARD_MODULES.split_whitespace().any(|it| it == first) {
            return None;
        }
        let own = importer.scopes[0].module.as_str();
        let holders = self.holders.get(first).into_iter().flatten();
        let candidates = holders.filter_map(|&folder| {
            let full = format!("{folder}.{path}");
            let fit = self.fit(importer, &full, rest.is_empty())?;
            let shared = shared_segments(own, folder);
            let is_above = shared == folder.split('.').count();
            let is_package = self.modules.contains_key(folder);
            let is_source_root = SOURCE_ROOTS.contains(&last_segment(folder));
            let is_on_path = is_source_root || is_above && !is_package;
            let is_plausible = is_on_path || is_above || fit == Fit::Member;
            let rank = (is_on_path || is_above, shared, is_above, is_on_path);
            is_plausible.then_some((rank, full))
        });
        let best = candidates.rev().max_by_key(|(rank, _)| *rank);
        best.map(|(_, full)| full).or_else(|| {
            // The project's root may itself be the package that its files import from.
            let full = format!("{ROOT}.{rest}");
            let is_inside = self.modules.contains_key(ROOT)
                && self.fit(importer, &full, false) == Some(Fit::Member);
            is_inside.then_some(full)
        })
    }

    fn fit(&self, importer: &File, full: &str, is_one_word: bool) -> Option<Fit> {
        let other = |name| self.modules.get(name).filter(|it| it.id != importer.id);
        if let Some(module) = other(full) {
            if is_one_word && self.lacks_what_is_used(importer, module) {
                return None;
            }
            return Some(if is_one_word { Fit::Name } else { Fit::Member });
        }
        if is_one_word {
            return None;
        }
        if self.entries.contains(full) {
            return Some(Fit::Name);
        }
        let (module, member) = full.rsplit_once('.')?;
        let file = other(module)?;
        if has_member(file, member) {
            return Some(Fit::Member);
        }
        let mut imports = file.scopes[0].imports.iter();
        (imports.any(|it| it.name.is_none()) && !is_modelled(last_segment(module)))
            .then_some(Fit::Name)
    }

    /// Whether a module that is named like a library lacks something that the importer takes from
    /// it: `plugins/pandas` is not what `import pandas as pd` means if it has no `Timestamp`.
    fn lacks_what_is_used(&self, importer: &File, module: &File) -> bool {
        let full = module.scopes[0].module.as_str();
        let name = last_segment(full);
        if !is_modelled(name) {
            return false;
        }
        let imports = importer.imports().filter(|it| it.path == name);
        let aliases = Vec::from_iter(imports.filter_map(|it| it.name.as_deref()));
        let mut used = importer.nodes().filter_map(|node| match node.kind() {
            Kind::Method | Kind::Field => aliases
                .contains(&node.child(0)?.name())
                .then(|| node.name()),
            Kind::Path | Kind::Call => {
                let mut segments = node.name().split('.');
                aliases
                    .contains(&segments.next()?)
                    .then(|| segments.next())?
            }
            _ => None,
        });
        used.any(|it| !has_member(module, it) && !self.entries.contains(&*format!("{full}.{it}")))
    }
}

fn has_member(file: &File, member: &str) -> bool {
    file.functions.iter().any(|it| it.name == member)
        || file.types.iter().any(|it| it.name == member)
        || file.globals.iter().any(|it| it.name == member)
        || (file.scopes[0].imports.iter()).any(|it| it.name.as_deref() == Some(member))
}

/// Whether a built-in model describes a library of this name.
fn is_modelled(name: &str) -> bool {
    static LIBRARIES: LazyLock<FxHashSet<&str>> = LazyLock::new(|| {
        let models = BUILT_IN.models_in("python").iter();
        let paths = models.flat_map(|it| {
            it.path
                .iter()
                .filter(|it| it.contains('.'))
                .chain(&it.imports)
        });
        paths.filter_map(|it| it.split('.').next()).collect()
    });
    LIBRARIES.contains(name)
}

fn shared_segments(a: &str, b: &str) -> usize {
    let pairs = a.split('.').zip(b.split('.'));
    pairs.take_while(|(a, b)| a == b).count()
}
