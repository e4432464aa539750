//! All the code that a changed signature can break, found as the compiler finds it: from each
//! target's root through its `mod` declarations. Unlike `check`'s project it has the tests.

mod editable_file;
mod examples;
pub mod packages;

use std::collections::{BTreeSet, VecDeque};
use std::path::{Path, PathBuf};

use rustc_hash::{FxHashMap, FxHashSet};

use crate::fix::change::{Change, Changes};
use crate::fix::files::walk;
use crate::fix::splice::Edits;
use crate::ir::{File, FileId, Node};
use crate::lower::Origin;
use crate::lower::outline::{Module, lower_for_editing};
use crate::project::cargo::Dependency;
use crate::project::{encoding, guarded, relative, roots};
pub use editable_file::EditableFile;
use editable_file::Membership;
use packages::{Package, TargetKind, reachable};

#[derive(Default)]
pub struct Workspace {
    pub packages: Vec<Package>,
    /// `editables[i]` describes `files[i]`.
    pub files: Vec<File>,
    pub editables: Vec<EditableFile>,
    /// The modules that are not `pub`.
    pub private_modules: FxHashSet<String>,
    /// The files that more than one `mod` declaration includes.
    shared: FxHashSet<PathBuf>,
    by_path: FxHashMap<PathBuf, usize>,
}

struct Pending {
    absolute: PathBuf,
    module: String,
    /// Where the files of its modules are.
    folder: PathBuf,
    membership: Membership,
    /// The file that declares it.
    parent: Option<usize>,
}

impl Workspace {
    /// Loads the packages that hold `files`, and all that path dependencies join to them.
    pub fn around(files: &[PathBuf], here: &Path) -> Self {
        let mut workspace = Self::default();
        let paths = Vec::from_iter(roots::of(files, here).iter().flat_map(|it| walk(it)));
        let manifests = paths.iter().filter(|it| it.ends_with("Cargo.toml"));
        let mut packages = Vec::from_iter(manifests.filter_map(|it| Package::read(it)));
        let mut holders = BTreeSet::new();
        for file in files {
            let mut folders = file.ancestors();
            let manifest = folders.find_map(|it| Package::read(&it.join("Cargo.toml")));
            let holder = manifest.unwrap_or_else(|| Package::around_loose_file(file));
            let is_same = |it: &Package| it.folder == holder.folder && it.name == holder.name;
            holders.insert(packages.iter().position(is_same).unwrap_or_else(|| {
                packages.push(holder);
                packages.len() - 1
            }));
        }
        let mut loaded = BTreeSet::new();
        for holder in holders {
            if !loaded.contains(&holder) {
                let realm = reachable(&packages, [holder], |a, b| {
                    a.depends_on(b) || b.depends_on(a)
                });
                workspace.load_realm(&packages, &realm, holder as u32, here);
                loaded.extend(realm);
            }
        }
        workspace.packages = packages;
        workspace
    }

    /// A file that several crates include belongs to the first, and libraries come first.
    fn load_realm(
        &mut self,
        packages: &[Package],
        members: &BTreeSet<usize>,
        realm: u32,
        here: &Path,
    ) {
        let targets_of = |&it: &usize| packages[it].targets.iter().map(move |target| (it, target));
        let mut targets: Vec<_> = members.iter().flat_map(targets_of).collect();
        targets.sort_by_key(|(_, target)| target.kind);
        for (package, target) in targets {
            let mut pending = VecDeque::from([Pending {
                absolute: target.root.clone(),
                module: target.name.clone(),
                folder: target.root.parent().unwrap_or(here).into(),
                parent: None,
                membership: Membership {
                    package,
                    kind: target.kind,
                    is_root: true,
                    is_test: target.kind == TargetKind::Auxiliary,
                    is_conditional: false,
                    is_example: false,
                },
            }]);
            let renames = renames(&packages[package], packages);
            let first = self.editables.len();
            while let Some(next) = pending.pop_front() {
                let origin = Origin {
                    path: relative(&next.absolute, here),
                    module: next.module.clone(),
                    root: target.name.clone(),
                    submodules: next.module.clone(),
                    renames: renames.clone(),
                    ..Origin::default()
                };
                pending.extend(self.load_file(&next, &origin, realm));
                self.link(&next);
            }
            if target.kind == TargetKind::Library {
                for host in first..self.editables.len() {
                    self.load_examples(host, &renames, here);
                }
            }
        }
    }

    /// Adds the examples of a file's documentation, and of each page that it includes, as crates.
    fn load_examples(&mut self, host: usize, renames: &[(String, String)], here: &Path) {
        let (editable, realm) = (&self.editables[host], self.files[host].realm);
        let membership = Membership {
            kind: TargetKind::Auxiliary,
            is_test: true,
            is_example: true,
            ..editable.membership
        };
        let own = examples::in_comments(editable).map(|code| {
            let content = (editable.text.clone(), editable.encoding.clone());
            (editable.absolute.clone(), content, code)
        });
        let pages = examples::included_files(editable).into_iter();
        let pages = pages
            .filter(|it| !self.by_path.contains_key(it))
            .filter_map(|path| {
                let content = encoding::read(&path).ok()?;
                let code = examples::in_markdown(&content.0)?;
                Some((path, content, code))
            });
        for (absolute, (text, encoding), code) in Vec::from_iter(own.into_iter().chain(pages)) {
            let name = format!("<examples{}>", self.files.len());
            let origin = Origin {
                path: relative(&absolute, here),
                module: name.clone(),
                root: name.clone(),
                submodules: name,
                renames: renames.into(),
                ..Origin::default()
            };
            if let Ok((file, outline)) = guarded(|| lower_for_editing(&code, &origin)) {
                let editable = EditableFile {
                    absolute,
                    path: origin.path,
                    text,
                    encoding,
                    outline,
                    membership,
                };
                self.add(file, editable, realm);
            }
        }
    }

    fn add(&mut self, mut file: File, editable: EditableFile, realm: u32) {
        let index = self.files.len();
        (file.id, file.realm) = (FileId(index as u32), realm);
        self.by_path
            .entry(editable.absolute.clone())
            .or_insert(index);
        self.files.push(file);
        self.editables.push(editable);
    }

    /// Returns the modules that the file declares. The compiler reports a file that is unreadable.
    fn load_file(&mut self, it: &Pending, origin: &Origin, realm: u32) -> Vec<Pending> {
        if self.by_path.contains_key(&it.absolute) {
            self.shared.insert(it.absolute.clone());
            return Vec::new();
        }
        let Ok((text, encoding)) = encoding::read(&it.absolute) else {
            return Vec::new();
        };
        let Ok((file, outline)) = guarded(|| lower_for_editing(&text, origin)) else {
            return Vec::new();
        };
        let index = self.files.len();
        let editable = EditableFile {
            absolute: it.absolute.clone(),
            path: origin.path.clone(),
            membership: it.membership,
            text,
            encoding,
            outline,
        };
        let mut declared = Vec::new();
        for module in &editable.outline.modules {
            let outer = module.within.iter().map(|it| format!(".{it}"));
            let name = format!("{}{}.{}", it.module, String::from_iter(outer), module.name);
            if !module.is_public {
                self.private_modules.insert(name.clone());
            }
            declared.extend(module_files(it, module).map(|(absolute, folder)| Pending {
                absolute,
                folder,
                module: name.clone(),
                parent: Some(index),
                membership: Membership {
                    is_root: false,
                    is_test: editable.is_test(module.span),
                    is_conditional: editable.is_conditional(module.span),
                    ..it.membership
                },
            }));
        }
        self.add(file, editable, realm);
        declared
    }

    /// Makes a `mod` declaration mean the module under which its file was loaded.
    fn link(&mut self, it: &Pending) {
        let Some(((parent, &loaded), (holder, name))) =
            (it.parent.zip(self.by_path.get(&it.absolute))).zip(it.module.rsplit_once('.'))
        else {
            return;
        };
        let actual = self.files[loaded].scopes[0].module.clone();
        let scopes = self.files[parent].scopes.iter_mut();
        for scope in scopes.filter(|scope| scope.module == holder) {
            // A `use` may bind the name too. The declaration's path starts with the crate's name,
            // unless a `#[path]` leads out of the crate's folder.
            let root = holder.split('.').next().unwrap_or(holder);
            let named = (scope.imports.iter_mut()).filter(|it| it.name.as_deref() == Some(name));
            if let Some(import) = named.min_by_key(|it| !it.path.starts_with(root)) {
                import.path.clone_from(&actual);
            }
        }
    }

    pub fn changes(&self, edits: &Edits) -> Changes {
        let change = |(&file, edits): (&usize, &Vec<_>)| {
            let it = &self.editables[file];
            let change = Change {
                path: it.path.clone(),
                text: it.text.clone(),
                encoding: it.encoding.clone(),
                edits: edits.clone(),
            };
            (it.absolute.clone(), change)
        };
        edits.iter().map(change).collect()
    }

    pub fn file_at(&self, absolute: &Path) -> Option<&File> {
        Some(&self.files[*self.by_path.get(&absolute.canonicalize().ok()?)?])
    }

    pub fn is_shared(&self, absolute: &Path) -> bool {
        (absolute.canonicalize()).is_ok_and(|it| self.shared.contains(&it))
    }

    /// The file that takes another's edits. Examples in comments share their file with its code.
    pub fn host(&self, editable: usize) -> usize {
        self.by_path[&self.editables[editable].absolute]
    }

    pub fn editable(&self, node: Node) -> &EditableFile {
        &self.editables[node.file.id.index()]
    }

    pub fn package(&self, node: Node) -> &Package {
        &self.packages[self.editable(node).membership.package]
    }

    pub fn text(&self, node: Node) -> &str {
        let text = &self.editable(node).text;
        text.get(node.span().range()).unwrap_or_default()
    }

    pub fn is_test(&self, node: Node) -> bool {
        self.editable(node).is_test(node.span())
    }

    /// `path:line`
    pub fn place(&self, node: Node) -> String {
        self.editable(node).place(node.span().start as usize)
    }

    /// The packages, and those that depend on them.
    pub fn with_dependents(&self, packages: impl IntoIterator<Item = usize>) -> BTreeSet<usize> {
        reachable(&self.packages, packages, |it, other| other.depends_on(it))
    }
}

/// The files that a declaration can mean, each with the folder of its own modules.
fn module_files(holder: &Pending, module: &Module) -> impl Iterator<Item = (PathBuf, PathBuf)> {
    let inner = holder.folder.join(PathBuf::from_iter(&module.within));
    let beside = holder
        .absolute
        .parent()
        .filter(|_| module.within.is_empty());
    let named = module.files.iter().map(|file| {
        let file = beside.unwrap_or(&inner).join(file);
        let folder = file.parent().map(Path::to_owned).unwrap_or_default();
        (file, folder)
    });
    let mut candidates: Vec<_> = named.collect();
    let folder = inner.join(&module.name);
    let usual = [
        inner.join(format!("{}.rs", module.name)),
        folder.join("mod.rs"),
    ];
    if candidates.is_empty() {
        candidates.extend(usual.map(|file| (file, folder.clone())));
    }
    candidates.retain(|_| !module.is_inline);
    (candidates.into_iter()).filter_map(|(file, folder)| Some((file.canonicalize().ok()?, folder)))
}

/// The dependencies that code calls by another name than their library's.
fn renames(package: &Package, all: &[Package]) -> Vec<(String, String)> {
    let rename = |dependency: &Dependency| {
        let own = (all.iter()).find(|it| Some(&it.folder) == dependency.folder.as_ref());
        let library = own.and_then(|it| it.targets.first());
        let name = library.map_or(&dependency.package, |it| &it.name);
        (dependency.name.clone(), name.clone())
    };
    let dependencies = package.dependencies.iter();
    (dependencies.filter(|it| it.name != it.package).map(rename)).collect()
}
