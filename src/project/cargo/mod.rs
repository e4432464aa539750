//! Cargo's conventions: which crate and module a file is, and which crates can see each other.

mod manifest;

use std::path::{Path, PathBuf};

use super::relative;
use super::walk::Found;
use crate::lower::Origin;
pub use manifest::{Dependency, Manifest};

/// The folder of the workspace that the package or workspace in `folder` belongs to.
pub fn workspace_of(folder: &Path) -> &Path {
    let workspace = Manifest::of_workspace(folder);
    let found =
        workspace.and_then(|workspace| folder.ancestors().find(|it| *it == workspace.folder));
    found.unwrap_or(folder)
}

/// The nearest folder, from `path` upwards, that holds a `Cargo.toml`.
pub fn package_of(path: &Path) -> Option<&Path> {
    super::roots::around(path).find(|it| it.join("Cargo.toml").is_file())
}

/// The name of the binary or example whose root is `file`. A module of a library has none, and a
/// file outside any package goes by its stem.
pub fn target_name(file: &Path) -> Option<String> {
    let stem = file.file_stem()?.to_str()?;
    let folder = package_of(file);
    let manifest = folder.and_then(|it| Manifest::read(&it.join("Cargo.toml")));
    let Some((folder, manifest)) = folder.zip(manifest) else {
        return Some(stem.to_owned());
    };
    let mut listed = manifest.targets("bin").chain(manifest.targets("example"));
    let declared = listed
        .find_map(|(name, root)| name.filter(|_| root.canonicalize().is_ok_and(|it| it == file)));
    let below = relative(file, folder);
    let usual = match below.split('/').collect::<Vec<_>>()[..] {
        ["src", "main.rs"] => manifest.package_name(),
        ["src", "bin", name, "main.rs"] | ["examples", name, "main.rs"] => Some(name),
        ["src", "bin", _] => Some(stem),
        ["src", ..] => None,
        _ => Some(stem),
    };
    declared.or(usual).map(str::to_owned)
}

struct Package {
    folder: PathBuf,
    /// The name under which code imports its library.
    name: String,
    /// The folder that holds its root module.
    sources: PathBuf,
    root_file: Option<PathBuf>,
    realm: u32,
    /// Dependencies that go by another name than their package's.
    renames: Vec<(String, String)>,
}

pub struct Layout {
    root: PathBuf,
    /// Outer packages come before those inside them.
    packages: Vec<Package>,
    /// Folders outside any package that hold a `main.rs` or `lib.rs`.
    loose_crates: Vec<PathBuf>,
    loose_realm: u32,
}

impl Layout {
    /// Numbers its realms from `realms` on, and leaves that at the next free number.
    pub fn new(root: &Path, found: &Found, realms: &mut u32) -> Self {
        let paths = found.manifests_named("Cargo.toml");
        let mut manifests = Vec::from_iter(paths.filter_map(|it| Manifest::read(it)));
        manifests.sort_by(|a, b| a.folder.cmp(&b.folder));
        let groups = connected(&manifests);
        let loose_realm = *realms + manifests.len() as u32;
        let packages = (manifests.iter().zip(&groups)).filter_map(|(manifest, group)| {
            let root_file = manifest.library_path();
            let sources = root_file.as_deref().and_then(Path::parent);
            let workspace = workspace_among(&manifests, manifest).map(|it| &manifests[it]);
            let dependencies = manifest.dependencies(workspace).into_iter();
            let renamed = dependencies.filter(|it| it.name != it.package);
            Some(Package {
                folder: manifest.folder.clone(),
                name: manifest.library_name()?,
                sources: sources.map_or_else(|| manifest.folder.join("src"), Path::to_owned),
                root_file,
                realm: *realms + *group as u32,
                renames: renamed.map(|it| (it.name, it.package)).collect(),
            })
        });
        let is_root_file = |path: &&PathBuf| path.ends_with("main.rs") || path.ends_with("lib.rs");
        let root_files = found
            .sources
            .iter()
            .map(|it| &it.absolute)
            .filter(is_root_file);
        let layout = Self {
            root: root.into(),
            packages: packages.collect(),
            loose_crates: root_files
                .filter_map(|it| Some(it.parent()?.into()))
                .collect(),
            loose_realm,
        };
        *realms = loose_realm + 1;
        layout
    }

    /// A file's place among the modules, and its realm.
    pub fn place(&self, file: &Path) -> (Origin, u32) {
        let path = relative(file, &self.root);
        let package = self
            .packages
            .iter()
            .rev()
            .find(|it| file.starts_with(&it.folder));
        let realm = package.map_or(self.loose_realm, |it| it.realm);
        let library = package.filter(|it| {
            file.starts_with(&it.sources) && !file.starts_with(it.sources.join("bin"))
        });
        let mut origin = match library {
            Some(it) if it.root_file.as_deref() == Some(file) => {
                origin_in_crate(&it.name, "lib.rs", &path)
            }
            Some(it) => origin_in_crate(&it.name, &relative(file, &it.sources), &path),
            None => self.loose_origin(file, &path),
        };
        origin.renames = package.map(|it| it.renames.clone()).unwrap_or_default();
        (origin, realm)
    }

    /// A file outside any library belongs to the nearest `main.rs` or `lib.rs`, or is a program of
    /// its own, with its modules beside it.
    fn loose_origin(&self, file: &Path, path: &str) -> Origin {
        let name_of =
            |folder: &Path| format!("<{}>", relative(folder, &self.root).replace('.', "_"));
        let is_nearer = |folder: &&Path| !self.packages.iter().any(|it| it.sources == *folder);
        let mut folders = file.ancestors().skip(1).take_while(is_nearer);
        if let Some(folder) = folders.find(|it| self.loose_crates.iter().any(|root| root == it)) {
            return origin_in_crate(&name_of(folder), &relative(file, folder), path);
        }
        let mut origin = origin_in_crate(&name_of(&self.root), path, path);
        if let Some((siblings, _)) = origin
            .module
            .rsplit_once('.')
            .filter(|_| !path.ends_with("mod.rs"))
        {
            origin.submodules = siblings.into();
        }
        origin
    }
}

/// The origin of the file at `below_sources` in the crate `name`.
pub fn origin_in_crate(name: &str, below_sources: &str, path: &str) -> Origin {
    let stem = below_sources
        .rsplit_once('.')
        .map_or(below_sources, |(stem, _)| stem);
    let module = match stem.strip_suffix("/mod").unwrap_or(stem) {
        "lib" | "main" | "mod" => name.to_owned(),
        inner => format!("{name}.{}", inner.replace('.', "_").replace('/', ".")),
    };
    Origin {
        path: path.to_owned(),
        submodules: module.clone(),
        root: name.to_owned(),
        module,
        ..Origin::default()
    }
}

/// For each manifest, the index of one that stands for its whole group: a workspace's members
/// and whatever is joined to them by a path dependency.
fn connected(manifests: &[Manifest]) -> Vec<usize> {
    let mut groups: Vec<usize> = (0..manifests.len()).collect();
    for (index, manifest) in manifests.iter().enumerate() {
        let workspace = workspace_among(manifests, manifest);
        let dependencies = manifest.dependencies(workspace.map(|it| &manifests[it]));
        let normal = dependencies.iter().filter(|it| it.is_normal);
        let needed = normal.filter_map(|it| index_of(manifests, it.folder.as_ref()?));
        for other in workspace.into_iter().chain(needed) {
            let (from, to) = (groups[index], groups[other]);
            groups
                .iter_mut()
                .filter(|it| **it == from)
                .for_each(|it| *it = to);
        }
    }
    groups
}

/// The index of the nearest workspace around the package.
fn workspace_among(manifests: &[Manifest], package: &Manifest) -> Option<usize> {
    let mut around = (package.folder.ancestors()).filter_map(|it| index_of(manifests, it));
    around.find(|&it| manifests[it].is_workspace())
}

/// `manifests` are in the order of their folders.
fn index_of(manifests: &[Manifest], folder: &Path) -> Option<usize> {
    (manifests.binary_search_by_key(&folder, |it| &it.folder)).ok()
}
