//! Walks a project's folders, honouring `.gitignore`.

use std::collections::BTreeSet;
use std::io::Read;
use std::path::{Path, PathBuf};

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use rustc_hash::FxHashSet;
use walkdir::WalkDir;

use super::{roots, scope, source};
use crate::ir::Language;
use crate::limits;
use crate::lower::{language_of, languages};

#[derive(Default)]
pub struct Found {
    /// In the order of their paths.
    pub sources: Vec<SourceFile>,
    /// Every file with a name in [`roots::manifest_names`], also in folders that are left out.
    pub manifests: Vec<PathBuf>,
    /// Those of the manifests that lie among the files that are read.
    pub configurations: Vec<PathBuf>,
    pub unreadable: Vec<(PathBuf, String)>,
    pub left_out: Vec<PathBuf>,
    /// Code in languages that asof cannot read, each with its ending.
    pub unread: Vec<(PathBuf, String)>,
}

pub struct SourceFile {
    pub absolute: PathBuf,
    pub language: Language,
    /// Whether it is wanted even if its text shows it to be a test or generated.
    pub is_forced: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Inclusion {
    Included,
    /// Counted, but not read.
    LeftOut,
    /// Entered only on the way to a named path.
    Ignored,
}

/// What holds for everything in one folder.
struct Folder {
    inclusion: Inclusion,
    rules: Gitignore,
    /// The depth of the outermost folder whose `.gitignore` applies here.
    first_rules: usize,
    is_jvm_package: bool,
    /// Whether the user asked for tests by naming their folder.
    wants_tests: bool,
}

/// How far a walk goes, beyond what the folders themselves say.
#[derive(Default)]
pub struct Extent {
    /// Files that an editor holds and that are not on disk yet.
    pub unwritten: Vec<PathBuf>,
    /// Whether the folders inside the root are passed over.
    pub is_shallow: bool,
}

/// Whatever is in `forced` is found even where it would be left out or ignored.
pub fn walk(root: &Path, forced: &BTreeSet<PathBuf>, extent: &Extent) -> Found {
    let mut found = Found::default();
    let mut folders: Vec<Folder> = Vec::new();
    let mut links = BTreeSet::new();
    let mut entries = WalkDir::new(root).sort_by_file_name().into_iter();
    while let Some(entry) = entries.next() {
        let entry = match entry {
            Ok(entry) => entry,
            Err(error) => {
                let folder = folders.get(error.depth()).or(folders.last());
                if folder.is_none_or(|it| it.inclusion == Inclusion::Included) {
                    let reason = error.io_error().map(ToString::to_string);
                    let reason = reason.unwrap_or_else(|| error.to_string());
                    let path = error.path().unwrap_or(root);
                    found.unreadable.push((path.into(), reason));
                }
                continue;
            }
        };
        folders.truncate(entry.depth());
        let path = entry.path();
        if !entry.file_type().is_dir() {
            links.extend(entry.path_is_symlink().then(|| path.to_owned()));
            found.add(path, &folders, forced);
            continue;
        }
        let folder = enter(&folders, path, forced.contains(path));
        let is_ignored =
            folder.inclusion == Inclusion::Ignored && !forced.iter().any(|it| it.starts_with(path));
        if is_ignored || extent.is_shallow && entry.depth() > 0 {
            entries.skip_current_dir();
        }
        folders.push(folder);
        for file in (extent.unwritten.iter()).filter(|it| it.parent() == Some(path)) {
            found.add(file, &folders, forced);
        }
    }
    if !extent.unwritten.is_empty() {
        found.sources.sort_by(|a, b| a.absolute.cmp(&b.absolute));
    }
    // A link to a file that is read anyway would report each of its faults twice.
    let read = FxHashSet::from_iter(found.sources.iter().map(|it| &it.absolute));
    links.retain(|link| read.contains(&link.canonicalize().unwrap_or_default()));
    found.sources.retain(|it| !links.contains(&it.absolute));
    found
}

impl Found {
    pub fn manifests_named<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a PathBuf> {
        self.manifests.iter().filter(move |it| it.ends_with(name))
    }

    /// Sorts a file of the last of `folders` into its list.
    fn add(&mut self, path: &Path, folders: &[Folder], forced: &BTreeSet<PathBuf>) {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let Some(around) = folders.last() else {
            return;
        };
        if roots::manifest_names().any(|it| it == name) {
            self.manifests.push(path.into());
            if around.inclusion == Inclusion::Included {
                self.configurations.push(path.into());
            }
        }
        let is_named = forced.contains(path);
        let is_wanted = || is_named || inclusion(folders, path, false) == Inclusion::Included;
        let mut spelled = path.to_string_lossy();
        if !name.contains('.') && language_of(&spelled).is_none() && is_wanted() {
            spelled = format!("{spelled}.{}", ending_of_script(path).unwrap_or_default()).into();
        }
        let Some(language) = language_of(&spelled) else {
            let ending = languages::unread_ending(&spelled).filter(|_| is_wanted());
            self.unread.extend(ending.map(|it| (path.into(), it)));
            return;
        };
        // Hidden settings are those of tools, and a large file is data.
        let is_large = || {
            path.metadata()
                .is_ok_and(|it| it.len() > limits::CONFIGURATION_BYTES)
        };
        if language == Language::Config && (!is_wanted() || name.starts_with('.') || is_large()) {
            return;
        }
        match inclusion(folders, path, false) {
            Inclusion::Ignored if !is_named => {}
            Inclusion::LeftOut if !is_named => self.left_out.push(path.into()),
            _ => {
                self.sources.push(SourceFile {
                    is_forced: is_named || around.wants_tests,
                    absolute: path.into(),
                    language,
                });
            }
        }
    }
}

fn ending_of_script(path: &Path) -> Option<&'static str> {
    let mut head = Vec::new();
    // Opening a FIFO would wait for a writer.
    let file = path.is_file().then(|| std::fs::File::open(path))?.ok()?;
    file.take(128).read_to_end(&mut head).ok()?;
    languages::ending_of_script(&String::from_utf8_lossy(&head))
}

fn enter(folders: &[Folder], path: &Path, is_forced: bool) -> Folder {
    let usual = inclusion(folders, path, true);
    let around = folders.last();
    let is_test_folder = usual == Inclusion::LeftOut && scope::is_left_out_folder(path);
    Folder {
        inclusion: if is_forced {
            Inclusion::Included
        } else {
            usual
        },
        rules: rules_in(path),
        // The rule that ignores a named folder, such as `*`, would also ignore all that it holds.
        first_rules: match around {
            Some(around) if !is_forced || usual != Inclusion::Ignored => around.first_rules,
            _ => folders.len(),
        },
        is_jvm_package: around
            .is_some_and(|it| it.is_jvm_package || scope::starts_jvm_packages(path)),
        wants_tests: is_forced && is_test_folder || around.is_some_and(|it| it.wants_tests),
    }
}

fn rules_in(folder: &Path) -> Gitignore {
    let Ok(text) = source::read(&folder.join(".gitignore")) else {
        return Gitignore::empty();
    };
    let mut builder = GitignoreBuilder::new(folder);
    for line in text.lines() {
        // Git, too, passes over a pattern that it cannot read.
        builder.add_line(None, line).ok();
    }
    builder.build().unwrap_or_else(|_| Gitignore::empty())
}

fn inclusion(folders: &[Folder], path: &Path, is_folder: bool) -> Inclusion {
    let Some(around) = folders.last() else {
        return Inclusion::Included;
    };
    let applicable = folders[around.first_rules..].iter().rev();
    let mut verdicts = applicable.map(|it| it.rules.matched(path, is_folder));
    if (verdicts.find(|it| !it.is_none())).is_some_and(|it| it.is_ignore()) {
        return Inclusion::Ignored;
    }
    match (around.inclusion, is_folder) {
        (inclusion, _) if around.is_jvm_package => inclusion,
        (inclusion, _) if scope::leads_to_workflow(path) => inclusion,
        _ if path.parent().is_some_and(scope::leads_to_workflow) => Inclusion::Ignored,
        (_, true) if scope::is_tool_folder(path) => Inclusion::Ignored,
        (Inclusion::Included, true) if scope::is_left_out_folder(path) => Inclusion::LeftOut,
        (Inclusion::Included, false) if !around.wants_tests && scope::is_left_out_file(path) => {
            Inclusion::LeftOut
        }
        (inclusion, _) => inclusion,
    }
}
