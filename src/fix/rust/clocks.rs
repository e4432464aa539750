//! The types that an as-of can have. `lints/fix/clocks.toml` lists them.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;

use crate::catalog::Role;
use crate::ir::Node;
use crate::resolve::{Meaning, Program};

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Clock {
    name: String,
    pub library: String,
    #[serde(rename = "type")]
    pub written: String,
    #[serde(default)]
    pub now: String,
    #[serde(default)]
    reads: BTreeMap<String, String>,
    #[serde(default = "plain_to_system")]
    to_system: String,
    #[serde(default)]
    pub from_system: String,
    #[serde(default = "plain_inferred")]
    pub inferred: String,
    #[serde(default)]
    into: BTreeMap<String, String>,
    #[serde(default)]
    pub dates: Vec<String>,
    carrier: Option<String>,
    #[serde(default)]
    parses: bool,
}

fn plain_to_system() -> String {
    "{std::time::SystemTime}::from($)".into()
}

fn plain_inferred() -> String {
    "$.into()".into()
}

static CLOCKS: LazyLock<Vec<Clock>> = LazyLock::new(|| {
    let table: BTreeMap<String, Vec<Clock>> = crate::catalog::table("lints/fix/clocks.toml");
    table.into_values().flatten().collect()
});

/// What replaces `date.elapsed()`, up to the date.
pub const AGE: &str = "$.duration_since(";

/// A call that reads the calendar.
pub struct Read {
    pub clock: &'static Clock,
    /// What stands in its place.
    pub replacement: &'static str,
    /// The path by which the reading crate reaches the library, which may be a re-export.
    pub library_path: String,
}

impl PartialEq for Clock {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

impl Clock {
    pub fn system() -> &'static Self {
        &CLOCKS[0]
    }

    /// The clock that a type is, given the full paths that it mentions.
    pub fn of_type(mentions: &[&str]) -> Option<&'static Self> {
        CLOCKS.iter().find(|clock| {
            let names: Vec<&str> = clock.name.split(' ').collect();
            names.len() == mentions.len()
                && (names.iter().zip(mentions)).all(|(name, path)| {
                    crate::ir::last_segment(path) == *name && clock.prefix_in(path).is_some()
                })
        })
    }

    /// The date that a chain of calls, such as `naive_utc.date`, makes of this clock's reading.
    pub fn date_after(&self, calls: &str) -> Option<&'static Self> {
        self.of_same_library()
            .find(|it| it.dates.iter().any(|it| it == calls))
    }

    pub fn is_copy(&self) -> bool {
        self.carrier.is_none()
    }

    /// The type in which a value of this one is best handed down.
    pub fn carrier(&'static self) -> &'static Self {
        self.of_same_library()
            .find(|it| Some(&it.name) == self.carrier.as_ref())
            .unwrap_or(self)
    }

    /// The template that makes a `target` of this type. With `is_argument` the compiler knows the
    /// target's type, so that the template need not name it.
    pub fn conversion(&self, target: &Self, is_argument: bool) -> String {
        if self == target {
            return "$".into();
        }
        let direct = self.into.get(&target.name);
        if let Some(direct) = direct.filter(|_| self.library == target.library) {
            return direct.clone();
        }
        let from_system = if is_argument {
            &target.inferred
        } else {
            &target.from_system
        };
        from_system.replace('$', &self.to_system)
    }

    /// The functions that read an as-of of this type from the environment.
    pub fn entry_functions(&self) -> String {
        let template = match self.parses {
            true => include_str!("entry/library.rs.in"),
            false => include_str!("entry/std.rs.in"),
        };
        let body = match self == Self::system() {
            true => template
                .replace("let time = ", "")
                .replace(";\n            @CONVERTED@", ""),
            false => template.replace("@CONVERTED@", &self.inferred.replace('$', "time")),
        };
        let body = body
            .replace("@TYPE@", &self.written)
            .replace("@NOW@", &self.now);
        body.replace("@STD@", "{std::}")
    }

    fn of_same_library(&self) -> impl Iterator<Item = &'static Self> {
        CLOCKS.iter().filter(|it| it.library == self.library)
    }

    /// The start of `path`, up to this clock's library. `time` is also a module of other libraries.
    fn prefix_in<'p>(&self, path: &'p str) -> Option<&'p str> {
        let start = match path.find(&format!(".{}.", self.library)) {
            _ if path.starts_with(&format!("{}.", self.library)) => 0,
            Some(dot) if !path.starts_with("std.") => dot + 1,
            _ => return None,
        };
        Some(&path[..start + self.library.len()])
    }
}

impl Read {
    pub fn at<'a>(node: Node<'a>, program: &Program<'a>) -> Option<Self> {
        if program.role(node) == Some(Role::Elapsed) {
            let clock = Clock::system();
            return Some(Self {
                clock,
                replacement: AGE,
                library_path: clock.library.clone(),
            });
        }
        program.meaning(node).iter().find_map(|meaning| {
            let Meaning::External(path) = meaning else {
                return None;
            };
            CLOCKS.iter().find_map(|clock| {
                let mut reads = clock.reads.iter();
                let (_, replacement) = reads.find(|(end, _)| path.ends_with(&format!(".{end}")))?;
                Some(Self {
                    library_path: clock.prefix_in(path)?.replace('.', "::"),
                    clock,
                    replacement,
                })
            })
        })
    }
}
