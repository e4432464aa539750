//! The files that were not analysed in full, each with its reason.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;

use super::selection::Targets;
use super::walk::Found;
use super::{Project, Source};
use crate::ir::FileId;
use crate::lower::language_of;

pub struct Skipped {
    pub path: String,
    pub absolute: PathBuf,
    pub hosted_path: String,
    pub reason: String,
    /// Whether the file is sound, and only too much for the analysis.
    pub is_out_of_steps: bool,
}

/// A file that was read, and that the analysis could not finish.
pub struct Incomplete {
    pub file: FileId,
    pub reason: String,
    pub is_out_of_steps: bool,
}

impl Incomplete {
    /// For any other cause than a lack of steps.
    pub fn broken(file: FileId, reason: &str) -> Self {
        Self {
            file,
            reason: reason.to_owned(),
            is_out_of_steps: false,
        }
    }
}

impl Skipped {
    fn of(source: &Source, reason: String) -> Self {
        Self {
            path: source.path.clone(),
            absolute: source.absolute.clone(),
            hosted_path: source.hosted_path.clone(),
            reason,
            is_out_of_steps: false,
        }
    }
}

impl Project {
    /// Lists the files as skipped, apart from those that are listed already.
    pub fn mark_skipped(&mut self, files: impl IntoIterator<Item = Incomplete>) {
        for incomplete in files {
            let source = &self.sources[incomplete.file.index()];
            if source.is_selected && self.skipped.iter().all(|it| it.path != source.path) {
                self.skipped.push(Skipped {
                    is_out_of_steps: incomplete.is_out_of_steps,
                    ..Skipped::of(source, incomplete.reason)
                });
            }
        }
    }

    pub(super) fn skip(&mut self, source: &Source, reason: String) {
        self.skipped
            .extend(source.is_selected.then(|| Skipped::of(source, reason)));
    }

    /// `65 files in other languages not read (.go 5, .kt 60)`
    pub fn unread_summary(&self) -> Option<String> {
        let files = match self.unread.values().sum() {
            0 => return None,
            1 => "1 file in another language".to_owned(),
            count @ 2usize.. => format!("{count} files in other languages"),
        };
        let endings = (self.unread.iter()).map(|(ending, count)| format!(".{ending} {count}"));
        Some(format!(
            "{files} not read ({})",
            Vec::from_iter(endings).join(", ")
        ))
    }

    /// Lists the files that the command line names and that are not read. A hook names every staged
    /// file, so with `--force-exclude` only code is listed.
    pub(super) fn skip_named(
        &mut self,
        root: &Path,
        found: &Found,
        targets: &Targets,
        here: &Path,
    ) {
        let read = (self.sources.iter().map(|it| &it.absolute))
            .chain(self.skipped.iter().map(|it| &it.absolute));
        let read: FxHashSet<&PathBuf> = read.collect();
        let named = targets
            .paths
            .iter()
            .filter(|it| it.starts_with(root) && !it.is_dir());
        for path in Vec::from_iter(named.filter(|it| !read.contains(it))) {
            let reason = match found.unread.iter().find(|it| it.0 == *path) {
                Some((_, ending)) => format!("asof cannot read `.{ending}` code"),
                None if !targets.forced.contains(path) => continue,
                None if language_of(&path.to_string_lossy()).is_none() => {
                    "it is in no language that asof reads".into()
                }
                None => "it is too large for a configuration, or shows no system that asof knows, no SQL and no command".into(),
            };
            let source = self.source_at(path, root, targets, here);
            self.skip(&source, reason);
        }
    }
}
