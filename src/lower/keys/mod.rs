//! The front end for configuration: YAML, JSON, TOML, properties, HOCON, HCL and Logstash.
//!
//! [`read`] gives any of them as key paths with places. [`lower`] keeps a file only if its content
//! shows a system of `lints/keys`, SQL, or a command that reads the clock.

mod blocks;
mod code;
mod hcl;
mod json;
mod properties;
#[cfg(test)]
mod tests;
mod toml;
mod yaml;

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::AhoCorasick;

use super::{Lowered, languages, line_at, templates};
use crate::catalog::systems::SYSTEMS;
use crate::ir::keys::{Entry, Form, Keys, joined};
use crate::ir::{Builder, Language, Span, last_segment};
use crate::limits;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Yaml,
    Json,
    Toml,
    Properties,
    Hcl,
    /// HOCON or Logstash, which share the ending `.conf`.
    Blocks,
}

impl Format {
    pub fn of(file_name: &str) -> Option<Self> {
        Some(match &*super::ending(file_name)? {
            "yaml" | "yml" => Self::Yaml,
            "json" => Self::Json,
            "toml" => Self::Toml,
            "properties" => Self::Properties,
            "tf" | "tfvars" | "hcl" => Self::Hcl,
            "conf" | "hocon" | "logstash" => Self::Blocks,
            _ => return None,
        })
    }
}

/// The offset at which a parser gave up, and why.
type Problem = (usize, String);

/// As many of a text's keys as can be read, and why the rest cannot.
pub fn read(format: Format, text: &str) -> (Keys, Option<String>) {
    let (entries, problem) = entries(format, text, true);
    let problem = problem.map(|(at, why)| format!("line {}: {why}", line_at(text, at as u32)));
    (Keys::new(entries), problem)
}

/// Likewise, but a bracket of YAML may close at the indentation of its key, as Python's parser allows.
pub fn read_leniently(format: Format, text: &str) -> (Keys, Option<String>) {
    let strict = read(format, text);
    if strict.1.is_none() || format != Format::Yaml {
        return strict;
    }
    // A space takes the place of the line's end before it, so that every offset holds.
    let starts = text
        .split('\n')
        .map(|it| if it.trim() == "]" { " " } else { "\n" });
    let joined = String::from_iter(starts.zip(text.split('\n')).flat_map(|it| [it.0, it.1]));
    Some(read(format, &joined[1..]))
        .filter(|it| it.1.is_none())
        .unwrap_or(strict)
}

/// A file that has nothing to do with a pipeline gets no keys and no problem, even if it is broken.
pub fn lower(text: &str, path: &str) -> Lowered {
    of_pipeline(text, path).unwrap_or_else(|| Lowered {
        file: Builder::new(Language::Config, "").finish(),
        problem: None,
    })
}

/// Whether the file is in a format of keys, and holds a word of a known system or of code.
pub fn is_worth_parsing(text: &str, path: &str) -> bool {
    Format::of(path).is_some() && !mentioned_in(text).is_empty()
}

fn of_pipeline(text: &str, path: &str) -> Option<Lowered> {
    let mut systems = mentioned_in(text);
    // The settings in a workflow are those of a test.
    let format =
        Format::of(path).filter(|_| !systems.is_empty() && !languages::is_workflow(path))?;
    let (keys, problem) = read(format, text);
    systems.retain(|it| {
        SYSTEMS
            .get(*it)
            .is_some_and(|it| it.is_configured_by(&keys))
    });
    let is_known = !systems.is_empty();
    // A dotted key is too special to stand in a file by chance.
    let has_reported_key = || {
        let rules = SYSTEMS.iter().flat_map(|it| &it.rules);
        (rules.flat_map(|it| &it.key)).any(|it| it.contains('.') && text.contains(it.as_str()))
    };
    let problem = problem.filter(|_| is_known && !text.contains("{{") || has_reported_key());
    let (mut file, has_code) = code::lower(&keys, text);
    file.keys = keys;
    (is_known || has_code || problem.is_some()).then_some(Lowered { file, problem })
}

/// The indexes of the systems whose words the text holds. The one after the last stands for code.
fn mentioned_in(text: &str) -> BTreeSet<usize> {
    static WORDS: LazyLock<(AhoCorasick, Vec<usize>)> = LazyLock::new(|| {
        let systems = SYSTEMS.iter().enumerate();
        let words =
            systems.flat_map(|(index, it)| it.words.iter().map(move |it| (it.as_str(), index)));
        let (words, owners): (Vec<_>, _) = words
            .chain(code::WORDS.map(|it| (it, SYSTEMS.len())))
            .unzip();
        let finder = AhoCorasick::builder()
            .ascii_case_insensitive(true)
            .build(words);
        (finder.expect("a few dozen words fit"), owners)
    });
    let (finder, owners) = &*WORDS;
    finder
        .find_overlapping_iter(text)
        .map(|it| owners[it.pattern().as_usize()])
        .collect()
}

/// The keys of an object in JavaScript, without the members that it computes: `schema: vars.raw`.
pub fn of_script_object(text: &str, path: &str, range: Range<usize>) -> Keys {
    let mut object = text[range.clone()].to_owned();
    for _ in 0..limits::COMPUTED_MEMBERS {
        let (entries, problem) = entries(Format::Json, &object, false);
        let Some((at, _)) = problem else {
            let entries = entries.into_iter();
            return Keys::new(
                entries
                    .map(|it| moved(it, path, range.start as u32))
                    .collect(),
            );
        };
        let at = object.floor_char_boundary(at);
        let start = object[..at]
            .rfind([',', '{', '[', '\n'])
            .map_or(0, |it| it + 1);
        let end = match object[at..].find([',', '}', ']', '\n']) {
            Some(length) => at + length + usize::from(object[at + length..].starts_with(',')),
            None => break,
        };
        object.replace_range(start..end, &" ".repeat(end - start));
    }
    Keys::default()
}

/// The keys of parts of a text, each with its path, its format and its place.
pub fn of_parts(text: &str, parts: impl Iterator<Item = (String, Format, Range<usize>)>) -> Keys {
    let entries = parts.flat_map(|(path, format, range)| {
        let (entries, _) = entries(format, &text[range.clone()], false);
        (entries.into_iter()).map(move |it| moved(it, &path, range.start as u32))
    });
    Keys::new(entries.collect())
}

fn entries(format: Format, text: &str, is_outermost: bool) -> (Vec<Entry>, Option<Problem>) {
    let parse = |text: &str| {
        let mut out = Entries::default();
        let result = match format {
            Format::Yaml => yaml::read(text, &mut out),
            Format::Json => json::read(text, &mut out),
            Format::Toml => toml::read(text, &mut out),
            Format::Properties => properties::read(text, &mut out),
            Format::Hcl => hcl::read(text, &mut out),
            Format::Blocks => blocks::read(text, &mut out),
        };
        (out.0, result.err())
    };
    let mut parsed = parse(text);
    if parsed.1.is_some()
        && let Cow::Owned(masked) = templates::masked(text, templates::Mask::Number)
    {
        parsed = parse(&masked);
        // A rule may ask what a template says.
        for entry in parsed.0.iter_mut().filter(|it| it.form != Form::Table) {
            let written = text.get(entry.span.range()).unwrap_or_default();
            if written.contains("{{") && !written.contains('\n') {
                entry.value = written.trim_matches(['"', '\'']).to_owned();
            }
        }
    }
    if is_outermost {
        let held = Vec::from_iter(parsed.0.iter().flat_map(|it| held_in(it, text)));
        parsed.0.extend(held);
        let named = Vec::from_iter(parsed.0.windows(2).filter_map(named_value));
        parsed.0.extend(named);
    }
    parsed
}

/// The settings in a string: a whole file, as in a ConfigMap, or one `-Dkey=value` of a list.
fn held_in(entry: &Entry, text: &str) -> Vec<Entry> {
    let written = text.get(entry.span.range()).unwrap_or_default();
    if entry.form == Form::Table {
        return Vec::new();
    }
    if !written.contains('\n') {
        let is_element = last_segment(&entry.path).starts_with(|it: char| it.is_ascii_digit());
        let setting = entry.value.split_once('=').filter(|_| is_element);
        let setting = setting.filter(|it| !it.0.contains(' '));
        return Vec::from_iter(setting.map(|(key, value)| Entry {
            path: joined(&entry.path, key.trim_start_matches("-D")),
            value: value.to_owned(),
            ..entry.clone()
        }));
    }
    let is_object = written.trim_start().starts_with('{');
    // Compose also lists a variable as `NAME=value`.
    let names = [
        Some(&*entry.path),
        entry.value.split_once('=').map(|it| it.0),
    ];
    let is_properties = (names.iter().flatten()).any(|it| it.ends_with("_PROPERTIES"));
    let format = (Format::of(&entry.path).or(is_object.then_some(Format::Json)))
        .or(is_properties.then_some(Format::Properties));
    let held = format.map(|it| entries(it, written, false).0).into_iter();
    (held
        .flatten()
        .map(|it| moved(it, &entry.path, entry.span.start)))
    .collect()
}

/// `{name: a, value: b}` as `a: b`.
fn named_value(pair: &[Entry]) -> Option<Entry> {
    let [name, value] = pair else { return None };
    let table = value.path.strip_suffix(".value")?;
    let is_name = matches!(name.path.strip_prefix(table)?, ".name" | ".key");
    is_name.then(|| Entry {
        path: joined(table, &name.value),
        key: name.span,
        ..value.clone()
    })
}

fn moved(entry: Entry, table: &str, by: u32) -> Entry {
    let shifted = |it: Span| Span {
        start: it.start + by,
        end: it.end + by,
    };
    Entry {
        path: joined(table, &entry.path),
        key: shifted(entry.key),
        span: shifted(entry.span),
        ..entry
    }
}

/// What a format's reader fills.
#[derive(Default)]
struct Entries(Vec<Entry>);

/// A key's path, and where the key is written.
#[derive(Clone, Default)]
struct Key {
    path: String,
    at: Range<usize>,
}

impl Key {
    /// dbt marks a setting with `+`.
    fn child(&self, name: &str, at: Range<usize>) -> Self {
        let path = joined(&self.path, name.trim_start_matches('+'));
        Self { path, at }
    }

    fn element(&self, position: usize, at: Range<usize>) -> Self {
        self.child(&position.to_string(), at)
    }
}

impl Entries {
    fn add(&mut self, key: &Key, form: Form, value: &str, at: Range<usize>) -> Result<(), Problem> {
        if key.path.len() > limits::KEY_PATH_BYTES || self.0.len() >= limits::KEYS {
            return Err((at.start, "it has too many keys, or too long ones".into()));
        }
        let span = |it: Range<usize>| Span {
            start: it.start as u32,
            end: it.end as u32,
        };
        self.0.extend((!key.path.is_empty()).then(|| Entry {
            path: key.path.clone(),
            key: span(key.at.clone()),
            form,
            value: value.to_owned(),
            span: span(at),
        }));
        Ok(())
    }

    fn table(&mut self, key: &Key) -> Result<(), Problem> {
        self.add(key, Form::Table, "", key.at.clone())
    }

    fn scalar(&mut self, key: &Key, value: &str, at: Range<usize>) -> Result<(), Problem> {
        self.add(key, Form::Scalar, value, at)
    }
}
