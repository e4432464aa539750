//! Reads and lowers the files that a walk found, in parallel.

use std::panic::{AssertUnwindSafe, catch_unwind};

use rayon::prelude::*;

use super::encoding::{self, Decoded, Encoding};
use super::{Project, Source, scope};
use crate::ir::{FileId, Language};
use crate::lower::{self, Lowered, Origin, keys};

/// A file that is about to be read.
pub struct Candidate {
    /// All but its text.
    pub source: Source,
    pub placement: Placement,
}

/// What a file's path says about it.
pub struct Placement {
    pub language: Language,
    pub origin: Origin,
    pub realm: u32,
    /// Whether it is wanted even if it turns out to be a test or generated.
    pub is_forced: bool,
    /// Whether it lies under a path of the command line.
    pub is_asked_for: bool,
}

/// A file that has been read.
pub struct Read {
    pub source: Source,
    pub placement: Placement,
    pub outcome: Outcome,
}

pub enum Outcome {
    Lowered(Box<Lowered>),
    LeftOut,
    /// It is in a format of configuration, and has nothing to do with a pipeline.
    Unrelated,
    Failed(String),
}

/// What a project does not keep of a [`Read`].
pub enum Remainder {
    /// The project took the file and its source. The text says why part of the file is missing.
    Taken(Placement, Option<String>),
    /// The project took nothing.
    Whole(Box<Read>),
}

impl Project {
    pub(super) fn read(&mut self, candidates: Vec<Candidate>) {
        let keeps = self.keeps_configurations;
        let reads = candidates.into_par_iter().map(|candidate| {
            let decoded = encoding::read(&candidate.source.absolute);
            let mut read = candidate.lower(decoded);
            if read.is_unused_configuration() && !keeps {
                read.source.text = String::new();
            }
            read
        });
        for remainder in self.take_in(reads.collect()) {
            if let Remainder::Whole(read) = remainder
                && read.is_unused_configuration()
                && !read.source.text.is_empty()
            {
                self.sources.push(read.source);
            }
        }
    }

    /// Adds the files that are part of a pipeline, and counts or lists the others.
    pub(super) fn take_in(&mut self, reads: Vec<Read>) -> Vec<Remainder> {
        let mut test_modules: Vec<(u32, String)> = Vec::new();
        for read in &reads {
            if let Outcome::Lowered(lowered) = &read.outcome {
                let modules = lowered.file.test_modules.iter().cloned();
                test_modules.extend(modules.map(|it| (read.placement.realm, it)));
            }
        }
        let is_test = |placement: &Placement| {
            test_modules.iter().any(|(realm, module)| {
                let rest = placement.origin.module.strip_prefix(module.as_str());
                *realm == placement.realm
                    && rest.is_some_and(|it| it.is_empty() || it.starts_with('.'))
            })
        };
        let take = |read: Read| {
            match read.outcome {
                Outcome::Lowered(lowered)
                    if read.placement.is_forced || !is_test(&read.placement) =>
                {
                    return self.add(read.source, read.placement, *lowered);
                }
                Outcome::Unrelated => {}
                Outcome::Failed(ref reason) => self.skip(&read.source, reason.clone()),
                _ => self.left_out += usize::from(read.source.is_selected),
            }
            Remainder::Whole(Box::new(read))
        };
        reads.into_iter().map(take).collect()
    }

    fn add(&mut self, source: Source, placement: Placement, lowered: Lowered) -> Remainder {
        let Lowered { mut file, problem } = lowered;
        let is_configuration = placement.language == Language::Config;
        self.excluded +=
            usize::from(is_configuration && placement.is_asked_for && source.is_excluded);
        if let Some(reason) = &problem {
            self.skip(&source, reason.clone());
        }
        (file.id, file.realm) = (FileId(self.files.len() as u32), placement.realm);
        self.files.push(file);
        self.sources.push(source);
        Remainder::Taken(placement, problem)
    }
}

impl Read {
    fn is_unused_configuration(&self) -> bool {
        self.placement.language == Language::Config
            && matches!(self.outcome, Outcome::Unrelated | Outcome::LeftOut)
    }
}

impl Placement {
    /// Whether one text has the same outcome in both.
    pub fn lowers_like(&self, other: &Self) -> bool {
        (self.language, &self.origin, self.is_forced)
            == (other.language, &other.origin, other.is_forced)
    }
}

impl Candidate {
    pub fn lower(self, decoded: Decoded) -> Read {
        let (mut source, placement) = (self.source, self.placement);
        source.set_text(String::new(), Encoding::default());
        let outcome = match decoded {
            Ok((text, encoding)) => {
                source.set_text(text, encoding);
                lower(&source.text, &placement)
            }
            Err(_) if placement.language == Language::Config => Outcome::Unrelated,
            Err(reason) => Outcome::Failed(reason),
        };
        Read {
            source,
            placement,
            outcome,
        }
    }
}

fn lower(text: &str, placement: &Placement) -> Outcome {
    let is_configuration = placement.language == Language::Config;
    let is_left_out = scope::is_generated(text) && !placement.is_forced;
    // A generated configuration is counted on its words alone, which spares parsing it.
    if is_left_out && (!is_configuration || keys::is_worth_parsing(text, &placement.origin.path)) {
        return Outcome::LeftOut;
    }
    match guarded(|| lower::lower(placement.language, text, &placement.origin)) {
        Ok(lowered) if is_configuration && lowered.file.functions.is_empty() => Outcome::Unrelated,
        Ok(_) if is_left_out => Outcome::LeftOut,
        Ok(lowered) => Outcome::Lowered(Box::new(lowered)),
        Err(reason) => Outcome::Failed(reason),
    }
}

/// Runs `work`, and turns a panic into a reason that a user can report.
pub fn guarded<T>(work: impl FnOnce() -> T) -> Result<T, String> {
    catch_unwind(AssertUnwindSafe(work)).map_err(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str);
        let text = text.or(panic.downcast_ref::<&str>().copied());
        format!(
            "a bug in asof stopped the analysis: {}",
            text.unwrap_or("no message")
        )
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_panic_becomes_a_reason() {
        let reason = super::guarded(|| Vec::<u8>::new().remove(3)).unwrap_err();
        assert!(reason.contains("a bug in asof") && reason.contains("index"));
    }
}
