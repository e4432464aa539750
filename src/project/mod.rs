//! Finds a project's source files, reads them and lowers them. All of `check`'s I/O is here.

pub mod cargo;
mod changes;
mod config;
mod dbt;
pub mod encoding;
mod globs;
mod jvm;
mod live;
pub mod python;
mod read;
pub mod roots;
pub mod scope;
mod selection;
mod skipped;
mod source;
mod walk;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::catalog::Catalog;
use crate::ir::{File, FileId, Language};
use crate::lower::{self, Origin};
pub use changes::Changes;
pub use config::Settings;
pub use live::{Live, Unsaved};
pub use read::guarded;
use read::{Candidate, Placement};
use selection::Targets;
pub use selection::{JobChoice, Selection};
pub use skipped::{Incomplete, Skipped};
pub use source::{Position, Source, read as read_text};
use walk::{Extent, Found};

#[derive(Default)]
pub struct Project {
    /// `sources[i]` is the text of `files[i]`.
    pub sources: Vec<Source>,
    pub files: Vec<File>,
    pub settings: Settings,
    /// Whether `sources` goes on after `files`, with the configurations that `check` has no use for.
    pub keeps_configurations: bool,
    /// The jobs that the command line, or else the configuration, chooses.
    pub jobs: Vec<String>,
    /// Whether it is the configuration that chose them.
    pub are_jobs_configured: bool,
    /// The folders that were walked.
    pub roots: Vec<PathBuf>,
    /// Selected files that could not be analysed in full.
    pub skipped: Vec<Skipped>,
    /// How many selected files were left out as tests, examples, vendored or generated code.
    pub left_out: usize,
    /// How many selected files the configuration excludes.
    pub excluded: usize,
    /// How many selected files hold code in a language that asof cannot read, by ending.
    pub unread: BTreeMap<String, usize>,
}

/// What is known of a project before its sources are read.
struct Survey {
    candidates: Vec<Candidate>,
    catalog: Catalog,
    targets: Targets,
    walks: Vec<(PathBuf, Found)>,
}

/// For each of the files found under `root`, its place among the modules and its realm.
/// `realms` is the next free realm.
fn place_files(root: &Path, found: &Found, realms: &mut u32) -> Vec<(Origin, u32)> {
    let layout = cargo::Layout::new(root, found, realms);
    let builds = jvm::Layout::new(root, found, realms);
    let python_realm = std::mem::replace(realms, *realms + 1);
    // An unreadable `dbt_project.yml` is reported when it is read as a source.
    let read = |path: &Path| source::read(path).unwrap_or_default();
    let manifests = found.manifests_named(crate::lower::sql::settings::FILE_NAME);
    let dbt = dbt::Layout::new(root, manifests, read, realms);
    let place = |file: &walk::SourceFile| match file.language {
        Language::Rust => layout.place(&file.absolute),
        Language::Sql | Language::Config | Language::Shell => dbt.place(&file.absolute),
        Language::Python => (
            python::origin(&relative(&file.absolute, root)),
            python_realm,
        ),
        Language::Java | Language::Scala => builds.place(&file.absolute),
    };
    found.sources.iter().map(place).collect()
}

/// The examples and the like that were left out, though the user chose them as jobs.
fn left_out_jobs(names: &[String], found: &Found, root: &Path, here: &Path) -> Vec<PathBuf> {
    let chosen = |file: &PathBuf| {
        let is_rust = file.extension().is_some_and(|it| it == "rs");
        let is_example = is_rust && file.iter().any(|it| it == "examples") && !names.is_empty();
        let target = is_example.then(|| cargo::target_name(file)).flatten();
        let is_meant = |name: &String| {
            target.as_ref() == Some(name) || [root, here].iter().any(|it| it.join(name) == *file)
        };
        // A `main.rs` has its modules beside it.
        let whole = file.parent().filter(|_| file.ends_with("main.rs"));
        (names.iter().any(is_meant)).then(|| whole.unwrap_or(file).to_owned())
    };
    found.left_out.iter().filter_map(chosen).collect()
}

impl Project {
    /// Loads every project that the selection touches, with its settings, and the catalog with the
    /// project's own models.
    pub fn open(selection: &Selection) -> Result<(Self, Catalog)> {
        Self::open_jobs(selection, &JobChoice::default())
    }

    /// Likewise, with these jobs in place of the configuration's if there are any.
    pub fn open_jobs(selection: &Selection, jobs: &JobChoice) -> Result<(Self, Catalog)> {
        Self::load(Self::default(), selection, jobs)
    }

    /// Likewise, with the text of every file of configuration at the end of `sources`.
    pub fn open_with_configurations(
        selection: &Selection,
        jobs: &JobChoice,
    ) -> Result<(Self, Catalog)> {
        let project = Self {
            keeps_configurations: true,
            ..Self::default()
        };
        Self::load(project, selection, jobs)
    }

    fn load(mut project: Self, selection: &Selection, jobs: &JobChoice) -> Result<(Self, Catalog)> {
        let here = std::env::current_dir().and_then(|it| it.canonicalize());
        let here = here.context("cannot read the working directory")?;
        let survey = project.survey(selection, jobs, &here, &Extent::default())?;
        if survey.candidates.iter().any(|it| it.source.is_selected) {
            project.read(survey.candidates);
            project.link();
        }
        project.ensure_input(selection, &survey.targets, &here)?;
        for (root, found) in &survey.walks {
            project.skip_named(root, found, &survey.targets, &here);
        }
        Ok((project, survey.catalog))
    }

    /// Finds the files and reads the settings.
    fn survey(
        &mut self,
        selection: &Selection,
        jobs: &JobChoice,
        here: &Path,
        extent: &Extent,
    ) -> Result<Survey> {
        let mut targets = selection.targets(here)?;
        let mut walks: Vec<(PathBuf, Found)> = (roots::of(&targets.paths, here).into_iter())
            .map(|root| (root.clone(), walk::walk(&root, &targets.forced, extent)))
            .collect();
        for (root, found) in &walks {
            self.configure(selection, root, found, here)?;
            self.roots.push(root.clone());
        }
        self.are_jobs_configured = jobs.names.is_empty();
        self.jobs = match self.are_jobs_configured {
            true => self.settings.jobs(),
            false => jobs.names.clone(),
        };
        for (root, found) in &mut walks {
            let chosen = left_out_jobs(&self.jobs, found, root, here);
            if !chosen.is_empty() {
                targets.forced.extend(chosen);
                *found = walk::walk(root, &targets.forced, extent);
            }
        }
        let mut catalog = Catalog::built_in()?;
        self.settings.add_models(&mut catalog, here)?;

        let mut candidates = Vec::new();
        let mut realms = 0;
        for (root, found) in &walks {
            let mut source_at = |path: &Path| self.source_at(path, root, &targets, here);
            let unreadable = found.unreadable.iter();
            let unreadable: Vec<_> = unreadable.map(|it| (source_at(&it.0), &it.1)).collect();
            let places = place_files(root, found, &mut realms);
            candidates.extend(
                (found.sources.iter().zip(places)).map(|(file, (origin, realm))| Candidate {
                    source: source_at(&file.absolute),
                    placement: Placement {
                        language: file.language,
                        is_forced: file.is_forced,
                        is_asked_for: targets.holding(&file.absolute).is_some(),
                        origin,
                        realm,
                    },
                }),
            );
            for (source, reason) in unreadable {
                self.skip(&source, reason.clone());
            }
            for (path, ending) in &found.unread {
                if targets.holding(path).is_some() && !self.settings.excludes(path, None) {
                    *self.unread.entry(ending.clone()).or_default() += 1;
                }
            }
            let left_out = found.left_out.iter();
            self.left_out += left_out.filter_map(|it| targets.holding(it)).count();
        }
        Ok(Survey {
            candidates,
            catalog,
            targets,
            walks,
        })
    }

    /// Settles what no file could tell by itself, and returns what that replaced.
    fn link(&mut self) -> (python::Links, lower::Links) {
        self.name_targets(cargo::target_name);
        (python::link(&mut self.files), lower::link(&mut self.files))
    }

    fn configure(
        &mut self,
        selection: &Selection,
        root: &Path,
        found: &Found,
        here: &Path,
    ) -> Result<()> {
        let Some(path) = &selection.config else {
            return self.settings.discover(&found.configurations, here);
        };
        let path =
            (path.canonicalize()).with_context(|| format!("cannot read {}", path.display()))?;
        self.settings.add(&path, root, here)
    }

    /// A source without its text. It is counted if it is excluded.
    fn source_at(&mut self, path: &Path, root: &Path, targets: &Targets, here: &Path) -> Source {
        let target = targets.holding(path);
        let named = target.filter(|it| targets.forced.contains(*it));
        let is_excluded = self.settings.excludes(path, named);
        // A configuration is counted once its content shows it to be a pipeline's.
        let is_code = || lower::language_of(&path.to_string_lossy()) != Some(Language::Config);
        self.excluded += usize::from(is_excluded && target.is_some() && is_code());
        let is_selected = target.is_some() && !is_excluded;
        let mut source = Source::new(relative(path, here), String::new(), is_selected);
        (source.absolute, source.is_excluded) = (path.into(), is_excluded);
        if roots::is_repository(root) {
            source.hosted_path = relative(path, root);
        }
        source
    }

    fn name_targets(&mut self, name_of: impl Fn(&Path) -> Option<String>) {
        for (file, source) in self.files.iter().zip(&mut self.sources) {
            let has_main = || file.functions.iter().any(|it| it.name == "main");
            let is_program = file.language == Language::Rust && has_main();
            source.target = is_program.then(|| name_of(&source.absolute)).flatten();
        }
    }

    /// Whether only the chosen jobs count in a file. A configuration governs only its own folder.
    pub fn is_narrowed(&self, file: FileId) -> bool {
        let path = &self.sources[file.index()].absolute;
        !self.jobs.is_empty() && (!self.are_jobs_configured || self.settings.has_jobs_for(path))
    }

    /// The files at or below a path, which starts at the working directory or the project's root.
    pub fn files_at(&self, path: &str) -> Vec<FileId> {
        let parts = Path::new(path).components();
        let path: PathBuf = parts.filter(|it| it.as_os_str() != ".").collect();
        let is_at = |(file, source): &(&File, &Source)| {
            let spellings = [file.path.as_ref(), source.path.as_ref(), &*source.absolute];
            !path.as_os_str().is_empty() && spellings.iter().any(|it| it.starts_with(&path))
        };
        let files = self.files.iter().zip(&self.sources);
        files.filter(is_at).map(|it| it.0.id).collect()
    }

    /// Checking nothing is an error, except for a hook that was handed only excluded files.
    fn ensure_input(&self, selection: &Selection, targets: &Targets, here: &Path) -> Result<()> {
        let has_input = self.sources.iter().any(|it| it.is_selected) || !self.skipped.is_empty();
        let are_files = targets.paths.iter().all(|it| !it.is_dir());
        let are_excluded = are_files || self.left_out + self.excluded > 0;
        let apart_from = match (self.excluded, self.left_out) {
            (0, 0) => "",
            (0, _) => ", apart from tests, examples, vendored and generated code",
            _ => ", apart from those that the configuration excludes",
        };
        let unread = self.unread_summary().map(|it| format!("; {it}"));
        ensure!(
            has_input || selection.force_exclude && are_excluded,
            "found no supported source file in {}{apart_from}{}",
            targets.describe(here),
            unread.unwrap_or_default()
        );
        Ok(())
    }

    /// A project of texts that are not on disk, as (path, text), all in one crate.
    #[cfg(test)]
    pub fn in_memory(texts: &[(&str, &str)]) -> Self {
        let mut project = Self::default();
        let root = Path::new("/in-memory");
        let paths = Vec::from_iter(texts.iter().map(|it| root.join(it.0)));
        let read = |path: &Path| {
            let index = paths.iter().position(|it| it == path);
            index.map(|it| texts[it].1.to_owned()).unwrap_or_default()
        };
        let manifests = paths
            .iter()
            .filter(|it| it.ends_with(lower::sql::settings::FILE_NAME));
        let dbt = dbt::Layout::new(root, manifests, read, &mut 0);
        for &(path, text) in texts {
            let language = lower::language_of(path).expect("the path has a known extension");
            let origin = match language {
                Language::Python => python::origin(path),
                Language::Sql | Language::Config | Language::Shell => {
                    let (mut origin, realm) = dbt.place(&root.join(path));
                    // A file with no `dbt_project.yml` is taken for a model all the same.
                    if realm == 0 {
                        origin.root = "job".into();
                    }
                    origin
                }
                _ => cargo::origin_in_crate("job", path, path),
            };
            let mut lowered = lower::lower(language, text, &origin);
            assert_eq!(lowered.problem, None, "{path} does not parse");
            lowered.file.id = FileId(project.files.len() as u32);
            project.files.push(lowered.file);
            project
                .sources
                .push(Source::new(path.into(), text.into(), true));
        }
        python::link(&mut project.files);
        lower::link(&mut project.files);
        project.name_targets(|it| Some(it.file_stem()?.to_str()?.to_owned()));
        project
    }
}

/// `path` as seen from the folder `from`, with `/` and no `./`. Both are absolute.
pub fn relative(path: &Path, from: &Path) -> String {
    let shared = (path.components().zip(from.components()))
        .take_while(|(a, b)| a == b)
        .count();
    let up = from.components().skip(shared).map(|_| "..".into());
    let down = path
        .components()
        .skip(shared)
        .map(|it| it.as_os_str().to_string_lossy());
    up.chain(down).collect::<Vec<_>>().join("/")
}
