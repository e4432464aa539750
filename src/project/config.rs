//! The project's settings. `docs/configuration.md` describes them for users.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use toml::Spanned;

use super::globs::{NameGlob, PathGlob};
use super::{Source, relative, source};
use crate::catalog::{Catalog, FILES, Level, Library, Lint, nearest};

/// Every configuration of a project, outermost first. Each governs the files below its folder.
#[derive(Default)]
pub struct Settings(Vec<Layer>);

struct Layer {
    folder: PathBuf,
    file: Source,
    table: Table,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case", default)]
struct Table {
    include: Option<Vec<PathGlob>>,
    exclude: Vec<PathGlob>,
    audit_columns: Vec<NameGlob>,
    error_score: Option<Percent>,
    baseline: Option<PathBuf>,
    jobs: Vec<String>,
    lints: BTreeMap<Lint, Setting>,
    overrides: Vec<Override>,
    /// Files of models, by language.
    models: BTreeMap<Spanned<String>, Vec<Spanned<PathBuf>>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Override {
    paths: Vec<PathGlob>,
    lints: BTreeMap<Lint, Setting>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "f64")]
struct Percent(u8);

impl TryFrom<f64> for Percent {
    type Error = String;

    fn try_from(number: f64) -> Result<Self, String> {
        match (0.0..=100.0).contains(&number) && number.fract() == 0.0 {
            true => Ok(Self(number as u8)),
            false => Err(format!(
                "a score is a whole number from 0 to 100, and this is {number}"
            )),
        }
    }
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Setting {
    #[serde(alias = "deny")]
    Error,
    #[serde(alias = "warn")]
    Warning,
    Note,
    #[serde(alias = "off")]
    Allow,
}

/// `Cargo.toml` or `pyproject.toml`, as far as it concerns us.
#[derive(Deserialize)]
struct Manifest {
    workspace: Option<Section>,
    package: Option<Section>,
    tool: Option<Tools>,
}

#[derive(Deserialize)]
struct Section {
    metadata: Option<Tools>,
}

#[derive(Deserialize)]
struct Tools {
    asof: Option<Table>,
}

impl Settings {
    /// Adds the settings among `manifests`. In one folder, `asof.toml` has the last word.
    pub(super) fn discover(&mut self, manifests: &[PathBuf], here: &Path) -> Result<()> {
        let is_toml = |it: &&PathBuf| it.extension().is_some_and(|it| it == "toml");
        let mut paths: Vec<&PathBuf> = manifests.iter().filter(is_toml).collect();
        paths.sort_by_key(|it| (it.parent(), it.ends_with("asof.toml")));
        let add = |path: &PathBuf| self.add(path, path.parent().unwrap_or(here), here);
        paths.into_iter().try_for_each(add)
    }

    /// Adds the settings in the file at `path`, for what lies below `folder`.
    pub(super) fn add(&mut self, path: &Path, folder: &Path, here: &Path) -> Result<()> {
        let is_manifest = path.ends_with("Cargo.toml") || path.ends_with("pyproject.toml");
        let tables = |file: &Source| -> Result<Vec<Table>> {
            if !is_manifest {
                return Ok(vec![parse(file)?]);
            }
            let manifest: Manifest = match parse(file) {
                // A template or a broken fixture is not ours to refuse.
                Err(_) if !mentions_settings(&file.text) => return Ok(Vec::new()),
                parsed => parsed?,
            };
            let sections = [manifest.workspace, manifest.package].into_iter().flatten();
            let tools = sections.filter_map(|it| it.metadata).chain(manifest.tool);
            Ok(tools.filter_map(|it| it.asof).collect())
        };
        let file = read(path, here)?;
        self.0.extend(tables(&file)?.into_iter().map(|table| Layer {
            folder: folder.into(),
            file: Source::new(file.path.clone(), file.text.clone(), false),
            table,
        }));
        Ok(())
    }

    pub(super) fn add_models(&self, catalog: &mut Catalog, here: &Path) -> Result<()> {
        let below = FILES.iter().map(|it| it.0.strip_prefix("lints/models/"));
        let folders: Vec<&str> = below.filter_map(|it| it?.split('/').next()).collect();
        for layer in &self.0 {
            for (language, paths) in &layer.table.models {
                let folder = match language.get_ref().as_str() {
                    "java" | "scala" => "jvm",
                    other => other,
                };
                ensure!(
                    folders.contains(&folder),
                    "{}: there is no language `{language}`; the nearest is `{}`",
                    locate(&layer.file, language.span().start),
                    nearest(folder, folders.iter().copied())
                );
                for path in paths {
                    let file = read(&layer.folder.join(path.get_ref()), here)
                        .with_context(|| locate(&layer.file, path.span().start))?;
                    // Parsing it here first puts the line and the nearest name in the error.
                    parse::<Library>(&file)?;
                    catalog.add_own(folder, Library::parse(&file.text).context(file.path)?);
                }
            }
        }
        Ok(())
    }

    /// Whether `file` is excluded. A pattern that excludes `named` itself, which the user asked
    /// for, does not count.
    pub(super) fn excludes(&self, file: &Path, named: Option<&Path>) -> bool {
        self.around(file).any(|(layer, below)| {
            let named = named.and_then(|it| it.strip_prefix(&layer.folder).ok());
            let is_excluded = (layer.table.exclude.iter())
                .any(|it| it.matches(below) && !named.is_some_and(|named| it.matches(named)));
            let is_included = (layer.table.include.as_ref())
                .is_none_or(|globs| globs.iter().any(|it| it.matches(below)));
            is_excluded || !is_included && named != Some(below)
        })
    }

    /// The level of a finding in `file` that would otherwise have `usual`; none if it is allowed.
    pub fn level(&self, lint: Lint, usual: Level, file: &Path) -> Option<Level> {
        let tables = self.around(file).flat_map(|(layer, below)| {
            let overrides = (layer.table.overrides.iter())
                .filter(move |it| it.paths.iter().any(|it| it.matches(below)));
            std::iter::once(&layer.table.lints).chain(overrides.map(|it| &it.lints))
        });
        match tables.filter_map(|it| it.get(&lint)).last() {
            None => Some(usual),
            Some(Setting::Error) => Some(Level::Error),
            Some(Setting::Warning) => Some(Level::Warning),
            Some(Setting::Note) => Some(Level::Note),
            Some(Setting::Allow) => None,
        }
    }

    /// The baseline that the outermost configuration with that key names.
    pub fn baseline(&self) -> Option<PathBuf> {
        (self.0.iter()).find_map(|it| Some(it.folder.join(it.table.baseline.as_ref()?)))
    }

    /// The jobs that any configuration names.
    pub(super) fn jobs(&self) -> Vec<String> {
        self.0.iter().flat_map(|it| it.table.jobs.clone()).collect()
    }

    /// Whether a configuration that governs `file` names jobs.
    pub(super) fn has_jobs_for(&self, file: &Path) -> bool {
        self.around(file).any(|it| !it.0.table.jobs.is_empty())
    }

    /// Whether a column of this name may hold the load time in `file`.
    pub fn is_audit_column(&self, name: &str, file: &Path) -> bool {
        let mut columns = self.around(file).flat_map(|it| &it.0.table.audit_columns);
        columns.any(|it| it.matches(name))
    }

    /// The least score of an error in `file`. The innermost configuration with that key wins.
    pub fn error_score(&self, file: &Path) -> u8 {
        let scores = self.around(file).filter_map(|it| it.0.table.error_score);
        scores.last().map_or(0, |it| it.0)
    }

    /// The layers that govern `file`, each with the file's path below its folder.
    fn around<'a>(&'a self, file: &'a Path) -> impl Iterator<Item = (&'a Layer, &'a Path)> {
        (self.0.iter()).filter_map(move |it| Some((it, file.strip_prefix(&it.folder).ok()?)))
    }
}

fn mentions_settings(manifest: &str) -> bool {
    let is_key = |line: &str| line.trim_start().starts_with("asof");
    manifest.contains(".asof") || manifest.lines().any(is_key)
}

fn read(path: &Path, here: &Path) -> Result<Source> {
    let shown = relative(path, here);
    let text = source::read(path).map_err(|reason| anyhow!("cannot read {shown}: {reason}"))?;
    Ok(Source::new(shown, text, false))
}

fn parse<T: DeserializeOwned>(file: &Source) -> Result<T> {
    toml::from_str(&file.text).map_err(|error| {
        let place = locate(file, error.span().map_or(0, |it| it.start));
        anyhow!("{place}: {}", with_nearest(error.message().trim()))
    })
}

fn locate(file: &Source, offset: usize) -> String {
    let position = file.position(offset as u32);
    format!("{}:{}:{}", file.path, position.line, position.column)
}

/// Rewrites serde's "unknown field `a`, expected one of `b`, `c`" to offer the nearest name.
fn with_nearest(message: &str) -> String {
    let kind = match message.split(" `").next() {
        Some("unknown field") => "key",
        Some("unknown variant") if message.contains(Lint::Stamp.name()) => "lint",
        Some("unknown variant") => "value",
        _ => return message.to_owned(),
    };
    let mut names = message.split('`').skip(1).step_by(2);
    let name = names.next().unwrap_or_default();
    let nearest = nearest(&name.to_lowercase(), names);
    format!("unknown {kind} `{name}`; the nearest is `{nearest}`")
}
