//! Tells which of the compiler's errors and warnings the edits caused.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use super::cargo::{self, Extent, Outcome, Problem};

/// A package that the edits can break.
pub struct Subject<'s> {
    pub manifest: &'s Path,
    pub name: &'s str,
    pub features_matter: bool,
    pub examples_matter: bool,
}

pub struct Compiler {
    builds: Vec<Build>,
    /// What could not be checked.
    pub notes: Vec<String>,
}

/// One way to compile one package, and what came of it before any edit.
struct Build {
    manifest: PathBuf,
    extent: Extent,
    before: Outcome,
}

impl Compiler {
    /// Compiles the packages as they are.
    pub fn before_edits(subjects: &[Subject]) -> Result<Self> {
        let (mut builds, mut notes) = (Vec::new(), Vec::new());
        for subject in subjects {
            let name = subject.name;
            let build = |extent| {
                anyhow::Ok(Build {
                    before: cargo::compile(subject.manifest, extent)?,
                    manifest: subject.manifest.into(),
                    extent,
                })
            };
            let usual = build(Extent::AllTargets)?;
            if !usual.before.succeeded {
                let plain = build(Extent::Plain)?;
                if !plain.before.succeeded {
                    let error = plain.before.problems.iter().find(|it| it.is_error);
                    bail!(
                        "`{name}` does not compile as it is, so no repair can be checked: {}\nmake `cargo check` pass, or pass --no-verify",
                        error.map_or(&plain.before.complaint, |it| &it.message)
                    );
                }
                notes.push(format!("some tests, examples or benchmarks of `{name}` did not compile before, so they are checked only for new errors"));
                builds.push(plain);
            }
            builds.push(usual);
            let extras = [
                (
                    subject.features_matter,
                    Extent::AllFeatures,
                    format!(
                        "`{name}` did not compile with all features before, so code behind them is checked only for new errors"
                    ),
                ),
                (
                    subject.examples_matter,
                    Extent::Examples,
                    format!(
                        "not all documentation examples of `{name}` could be checked: run `cargo test --doc`"
                    ),
                ),
            ];
            for (_, extent, note) in extras.into_iter().filter(|it| it.0) {
                let extra = build(extent)?;
                notes.extend((!extra.before.succeeded).then_some(note));
                builds.push(extra);
            }
        }
        Ok(Self { builds, notes })
    }

    /// The errors, or else the warnings, that the first build to have any did not have before.
    pub fn new_problems(&self) -> Result<Vec<Problem>> {
        for build in &self.builds {
            let Outcome {
                succeeded,
                mut problems,
                complaint,
            } = cargo::compile(&build.manifest, build.extent)?;
            for old in &build.before.problems {
                let is_same = |it: &Problem| {
                    (&it.code, &it.message) == (&old.code, &old.message)
                        && it.places.first().map(|it| &it.0) == old.places.first().map(|it| &it.0)
                };
                problems
                    .iter()
                    .position(is_same)
                    .map(|it| problems.remove(it));
            }
            if problems.iter().any(|it| it.is_error) {
                problems.retain(|it| it.is_error);
            } else if build.before.succeeded && !succeeded {
                problems = vec![Problem::error(complaint)];
            }
            if !problems.is_empty() {
                return Ok(problems);
            }
        }
        Ok(Vec::new())
    }
}
